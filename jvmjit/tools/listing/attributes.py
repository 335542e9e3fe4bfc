"""Attributes (JVMS 4.7) as text. One that is unknown or malformed is shown as bytes."""

from collections.abc import Callable, Iterable

from jvmjit.frontend.classfile import Attribute, ConstantPool, Reader
from jvmjit.frontend.errors import ClassFormatError

from ..java_names import java_type
from . import annotations
from .constants import constant, reference, tagged_constant
from .stack_maps import list_stack_map
from .text import INNER_CLASS_FLAGS, ORIGIN_FLAGS, FlagNames, Lines, flag_words, hex_dump, indented

_PARAMETER_FLAGS = ORIGIN_FLAGS | {0x10: "final"}
_MODULE_FLAGS = ORIGIN_FLAGS | {0x20: "open"}
_REQUIRES_FLAGS = ORIGIN_FLAGS | {0x20: "transitive", 0x40: "static"}


def _text(reader: Reader) -> str:
    return constant(reader.pool, reader.u2())


def _optional(reader: Reader, prefix: str = "") -> str:
    index = reader.u2()
    return prefix + constant(reader.pool, index) if index else ""


def _flagged(reader: Reader, names: FlagNames, text: str) -> str:
    """The text, after the flags that come next."""
    return " ".join([*flag_words(reader.u2(), names), text])


def _nothing(reader: Reader) -> Iterable[str]:
    return ()


def _one_name(reader: Reader) -> Lines:
    yield _text(reader)


def _names(reader: Reader) -> Lines:
    for index in reader.u2_list():
        yield constant(reader.pool, index)


def _constant_value(reader: Reader) -> Lines:
    yield tagged_constant(reader.pool, reader.u2())


def _debug_extension(reader: Reader) -> Lines:
    yield from reader.take(len(reader.data)).decode(errors="replace").splitlines()


def _line_numbers(reader: Reader) -> Lines:
    for _ in range(reader.u2()):
        yield "line {1}: {0}".format(*reader.u2s(2))


def _variables(reader: Reader) -> Lines:
    yield "Start  Length  Slot  Name             Signature"
    for _ in range(reader.u2()):
        start, length = reader.u2s(2)
        name, signature = _text(reader), _text(reader)
        yield f"{start:5}  {length:6}  {reader.u2():4}  {name:16} {signature}"


def _parameters(reader: Reader) -> Lines:
    for _ in range(reader.u1()):
        yield _flagged(reader, _PARAMETER_FLAGS, _optional(reader) or "<no name>")


def _inner_classes(reader: Reader) -> Lines:
    for _ in range(reader.u2()):
        inner, outer, name = _text(reader), _optional(reader, " of "), _optional(reader)
        yield _flagged(reader, INNER_CLASS_FLAGS, f"{name or '<no name>'} = {inner}{outer}")


def _enclosing_method(reader: Reader) -> Lines:
    yield _text(reader) + _optional(reader, ".")


def _bootstrap_methods(reader: Reader) -> Lines:
    for number in range(reader.u2()):
        yield f"{number}: {reference(reader.pool, reader.u2())}"
        for index in reader.u2_list():
            yield f"   {reference(reader.pool, index)}"


def _record(reader: Reader) -> Lines:
    for _ in range(reader.u2()):
        name, descriptor = _text(reader), _text(reader)
        yield f"{java_type(descriptor)} {name};"
        yield f"  descriptor: {descriptor}"
        yield from indented(list_attributes(reader.pool, reader.attributes()))


def _module(reader: Reader) -> Lines:
    """JVMS 4.7.25."""
    yield _flagged(reader, _MODULE_FLAGS, f"module {_text(reader)}") + _optional(reader, "@")
    for _ in range(reader.u2()):
        yield (
            "requires " + _flagged(reader, _REQUIRES_FLAGS, _text(reader)) + _optional(reader, "@")
        )
    for verb in "exports", "opens":
        for _ in range(reader.u2()):
            package = _flagged(reader, ORIGIN_FLAGS, _text(reader))
            friends = ", ".join(_names(reader))
            yield f"{verb} {package} to {friends}" if friends else f"{verb} {package}"
    for service in _names(reader):
        yield f"uses {service}"
    for _ in range(reader.u2()):
        yield f"provides {_text(reader)} with {', '.join(_names(reader))}"


_ONE_LINERS: dict[str, Callable[[Reader], Iterable[str]]] = {
    **dict.fromkeys(("Deprecated", "Synthetic"), _nothing),
    **dict.fromkeys(("SourceFile", "Signature", "NestHost"), _one_name),
    **dict.fromkeys(("ModuleMainClass", "ModuleTarget"), _one_name),
    "ConstantValue": _constant_value,
    "EnclosingMethod": _enclosing_method,
    "AnnotationDefault": annotations.list_default,
}
_LISTERS = _ONE_LINERS | {
    **dict.fromkeys(("Exceptions", "NestMembers", "PermittedSubclasses", "ModulePackages"), _names),
    **dict.fromkeys(("LocalVariableTable", "LocalVariableTypeTable"), _variables),
    "SourceDebugExtension": _debug_extension,
    "LineNumberTable": _line_numbers,
    "StackMapTable": list_stack_map,
    "MethodParameters": _parameters,
    "InnerClasses": _inner_classes,
    "BootstrapMethods": _bootstrap_methods,
    "Record": _record,
    "Module": _module,
    "RuntimeVisibleAnnotations": annotations.list_annotations,
    "RuntimeInvisibleAnnotations": annotations.list_annotations,
    "RuntimeVisibleParameterAnnotations": annotations.list_parameter_annotations,
    "RuntimeInvisibleParameterAnnotations": annotations.list_parameter_annotations,
    "RuntimeVisibleTypeAnnotations": annotations.list_type_annotations,
    "RuntimeInvisibleTypeAnnotations": annotations.list_type_annotations,
}


def list_bytes(attribute: Attribute, remark: str) -> Lines:
    yield f"{attribute.name}: <{remark}>"
    yield from indented(hex_dump(attribute.data))


def _list_attribute(pool: ConstantPool, attribute: Attribute) -> Iterable[str]:
    name, reader = attribute.name, Reader(pool, attribute)
    if name not in _LISTERS:
        return list_bytes(attribute, f"unknown attribute of length {len(attribute.data)}")
    try:
        lines = list(_LISTERS[name](reader))
    except ClassFormatError as error:
        return list_bytes(attribute, f"malformed: {error}")
    except RecursionError:
        return list_bytes(attribute, "nested too deeply to show")
    if not reader.at_end:
        return list_bytes(attribute, "malformed: extra bytes at the end")
    if name in _ONE_LINERS:
        return [f"{name}: {lines[0] if lines else 'true'}"]
    return [f"{name}:", *indented(lines)]


def list_attributes(pool: ConstantPool, attributes: Iterable[Attribute]) -> Lines:
    for attribute in attributes:
        yield from _list_attribute(pool, attribute)
