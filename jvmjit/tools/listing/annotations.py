"""Annotations (JVMS 4.7.16 to 4.7.22), each on one line and written as in Java."""

from jvmjit.frontend.classfile import Reader, Tag
from jvmjit.frontend.errors import ClassFormatError

from ..java_names import java_type
from .constants import constant
from .text import Lines

# Tables 4.7.20-A to C: what is annotated, and the size in bytes of each field of `target_info`.
_PARAMETER, _OFFSET = {"index": 1}, {"offset": 2}
_BOUND, _ARGUMENT = _PARAMETER | {"bound": 1}, _OFFSET | {"argument": 1}
_TARGETS: dict[int, tuple[str, dict[str, int]]] = {
    0x00: ("CLASS_TYPE_PARAMETER", _PARAMETER),
    0x01: ("METHOD_TYPE_PARAMETER", _PARAMETER),
    0x10: ("CLASS_EXTENDS", {"index": 2}),
    0x11: ("CLASS_TYPE_PARAMETER_BOUND", _BOUND),
    0x12: ("METHOD_TYPE_PARAMETER_BOUND", _BOUND),
    0x13: ("FIELD", {}),
    0x14: ("METHOD_RETURN", {}),
    0x15: ("METHOD_RECEIVER", {}),
    0x16: ("METHOD_FORMAL_PARAMETER", _PARAMETER),
    0x17: ("THROWS", {"index": 2}),
    0x40: ("LOCAL_VARIABLE", {"start": 2, "length": 2, "slot": 2}),
    0x41: ("RESOURCE_VARIABLE", {"start": 2, "length": 2, "slot": 2}),
    0x42: ("EXCEPTION_PARAMETER", {"handler": 2}),
    0x43: ("INSTANCEOF", _OFFSET),
    0x44: ("NEW", _OFFSET),
    0x45: ("CONSTRUCTOR_REFERENCE", _OFFSET),
    0x46: ("METHOD_REFERENCE", _OFFSET),
    0x47: ("CAST", _ARGUMENT),
    0x48: ("CONSTRUCTOR_INVOCATION_TYPE_ARGUMENT", _ARGUMENT),
    0x49: ("METHOD_INVOCATION_TYPE_ARGUMENT", _ARGUMENT),
    0x4A: ("CONSTRUCTOR_REFERENCE_TYPE_ARGUMENT", _ARGUMENT),
    0x4B: ("METHOD_REFERENCE_TYPE_ARGUMENT", _ARGUMENT),
}
_PATH_STEPS = {0: "ARRAY", 1: "INNER_TYPE", 2: "WILDCARD", 3: "TYPE_ARGUMENT({})"}


def _text(reader: Reader) -> str:
    return constant(reader.pool, reader.u2())


def _element_value(reader: Reader) -> str:
    tag = chr(reader.u1())
    match tag:
        case "@":
            return _annotation(reader)
        case "[":
            return "{" + ", ".join([_element_value(reader) for _ in range(reader.u2())]) + "}"
        case "e":
            return f"{java_type(_text(reader))}.{_text(reader)}"
        case "c":
            return java_type(_text(reader)) + ".class"
        case "s":
            return '"' + _text(reader).replace('"', '\\"') + '"'
        case "Z" | "C":
            (value,) = reader.pool.entry(reader.u2(), Tag.INTEGER)
            return f"'{chr(value & 0xFFFF)}'" if tag == "C" else "true" if value else "false"
        case "B" | "S" | "I" | "J" | "F" | "D":
            return _text(reader)
    raise ClassFormatError(f"Unknown element tag {ord(tag)}")


def _annotation(reader: Reader) -> str:
    name = java_type(_text(reader))
    pairs = [f"{_text(reader)}={_element_value(reader)}" for _ in range(reader.u2())]
    return f"@{name}({', '.join(pairs)})" if pairs else f"@{name}"


def list_default(reader: Reader) -> Lines:
    yield _element_value(reader)


def list_annotations(reader: Reader) -> Lines:
    for _ in range(reader.u2()):
        yield _annotation(reader)


def list_parameter_annotations(reader: Reader) -> Lines:
    for number in range(reader.u1()):
        for annotation in list_annotations(reader):
            yield f"parameter {number}: {annotation}"


def list_type_annotations(reader: Reader) -> Lines:
    for _ in range(reader.u2()):
        kind = reader.u1()
        if kind not in _TARGETS:
            raise ClassFormatError(f"Unknown annotation target {kind}")
        target, fields = _TARGETS[kind]
        for _ in range(reader.u2() if target.endswith("_VARIABLE") else 1):
            for name, size in fields.items():
                target += f" {name}={int.from_bytes(reader.take(size))}"
        path = [_PATH_STEPS.get(reader.u1(), "?").format(reader.u1()) for _ in range(reader.u1())]
        if path:
            target += f" path=[{', '.join(path)}]"
        yield f"{target}: {_annotation(reader)}"
