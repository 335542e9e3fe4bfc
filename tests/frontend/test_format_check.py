from collections.abc import Callable
from itertools import combinations
from pathlib import Path

import pytest
from linking import ACCEPTED, OBJECT, hotspot_outcomes, our_outcome

from jvmjit.frontend.classfile import Access, ReferenceKind, Tag, parse
from jvmjit.frontend.classwriter import ClassWriter, PoolWriter, u2
from jvmjit.frontend.errors import ClassFormatError
from jvmjit.frontend.format_attributes import recognized_attribute
from jvmjit.frontend.format_check import check_format

OK, BAD = ACCEPTED, "ClassFormatError"
INTERFACE = Access.INTERFACE | Access.ABSTRACT
# An attribute's name and its two-byte fields. A string stands for the index of that text, and a
# string that starts with # for the index of that class.
Spec = tuple[str | int, ...]


def attributes(pool: PoolWriter, specs: tuple[Spec, ...]) -> list[tuple[str, bytes]]:
    def value(field: str | int) -> int:
        if isinstance(field, int):
            return field
        return pool.class_(field[1:]) if field.startswith("#") else pool.text(field)

    return [(str(name), u2(*map(value, fields))) for name, *fields in specs]


def with_entry(add: Callable[[PoolWriter], object], version: int = 69) -> bytes:
    writer = ClassWriter("Sample", version=version)
    add(writer.pool)
    return writer.to_bytes()


def with_text(data: bytes, version: int = 69) -> bytes:
    return with_entry(lambda pool: pool.raw(Tag.UTF8, u2(len(data)) + data), version)


def with_class(name: str, version: int = 69) -> bytes:
    return with_entry(lambda pool: pool.class_(name), version)


def with_handle(kind: int, name: str, interface: bool = False, version: int = 69) -> bytes:
    return with_entry(
        lambda p: p.method_handle(kind, p.method("A", name, "()V", interface)), version
    )


def with_attributes(*specs: Spec, version: int = 69, access: int = 0) -> bytes:
    writer = ClassWriter("Sample", access=access, version=version)
    writer.attributes += attributes(writer.pool, specs)
    return writer.to_bytes()


def with_field(name: str, descriptor: str, *specs: Spec, access: int = Access.STATIC) -> bytes:
    writer = ClassWriter("Sample")
    writer.add_field(access, name, descriptor, attributes(writer.pool, specs))
    return writer.to_bytes()


def with_method(name: str, descriptor: str, *specs: Spec, version: int = 69) -> bytes:
    writer = ClassWriter("Sample", version=version)
    code = writer.add_method(Access.STATIC, name, descriptor, attributes(writer.pool, specs))
    code.emit("aconst_null").emit("athrow")
    return writer.to_bytes()


def with_code_attributes(*specs: Spec, version: int = 69) -> bytes:
    writer = ClassWriter("Sample", version=version)
    code = writer.add_method(Access.STATIC, "run", "(I)V").emit("return")
    code.attributes += attributes(writer.pool, specs)
    return writer.to_bytes()


def with_twin_fields(first: str, second: str) -> bytes:
    writer = ClassWriter("Sample")
    writer.add_field(0, "twin", first)
    writer.add_field(0, "twin", second)
    return writer.to_bytes()


VARIABLE = (0, 1, "x", "I", 0)
INNER = ("#A", "#B", "A", 0)
CASES = {
    "zero byte": (BAD, with_text(b"a\0")),
    "encoded zero and lone surrogate": (OK, with_text(b"\xc0\x80\xed\xa0\x80")),
    "four-byte character": (BAD, with_text("\U0001f600".encode())),
    "cut character": (BAD, with_text(b"\xe2\x82")),
    "padded character": (BAD, with_text(b"\xc1\x81", 48)),
    "padded character in 47": (OK, with_text(b"\xc1\x81", 47)),
    "dotted class": (BAD, with_class("a.B")),
    "empty package": (BAD, with_class("a//B")),
    "trailing slash": (BAD, with_class("a/")),
    "odd class name": (OK, with_class("1-<(")),
    "odd class name in 48": (BAD, with_class("a-b", 48)),
    "255 dimensions": (OK, with_class("[" * 255 + "I")),
    "256 dimensions": (BAD, with_class("[" * 256 + "I")),
    "array of void": (BAD, with_class("[V")),
    "string of a class": (BAD, with_entry(lambda p: p.raw(Tag.STRING, u2(p.class_("A"))))),
    "half of a long": (BAD, with_entry(lambda p: p.raw(Tag.STRING, u2(p.long(1) + 1)))),
    "module entry": (BAD, with_entry(lambda p: p.raw(Tag.MODULE, u2(p.text("m"))))),
    "method type in 50": (BAD, with_entry(lambda p: p.method_type("()V"), 50)),
    "method type of a field": (BAD, with_entry(lambda p: p.method_type("I"))),
    "field with parameters": (BAD, with_entry(lambda p: p.field("A", "f", "()V"))),
    "reference to <clinit>": (BAD, with_entry(lambda p: p.method("A", "<clinit>", "()V"))),
    "<init> with a result": (BAD, with_entry(lambda p: p.method("A", "<init>", "()I"))),
    "bootstrap is no handle": (BAD, with_entry(lambda p: p.dynamic(1, [], "m", "()V"))),
    "no bootstraps": (
        BAD,
        with_entry(lambda p: p.raw(Tag.DYNAMIC, u2(0, p.name_and_type("c", "I")))),
    ),
    "handle of kind 0": (BAD, with_handle(0, "m")),
    "getter of a method": (BAD, with_handle(ReferenceKind.GET_FIELD, "m")),
    "constructor handle": (OK, with_handle(ReferenceKind.NEW_INVOKE_SPECIAL, "<init>")),
    "special handle of <init>": (BAD, with_handle(ReferenceKind.INVOKE_SPECIAL, "<init>")),
    "static interface handle": (OK, with_handle(ReferenceKind.INVOKE_STATIC, "m", True, 52)),
    "static interface handle in 51": (BAD, with_handle(ReferenceKind.INVOKE_STATIC, "m", True, 51)),
    "module": ("NoClassDefFoundError", with_attributes(access=Access.MODULE)),
    "module flag in 52": (OK, with_attributes(access=Access.MODULE, version=52)),
    "no superclass": (BAD, ClassWriter("Sample", None).to_bytes()),
    "array superclass": (BAD, ClassWriter("Sample", "[I").to_bytes()),
    "same interface twice": (BAD, ClassWriter("Sample", OBJECT, ["java/util/List"] * 2).to_bytes()),
    "duplicate field": (BAD, with_twin_fields("I", "I")),
    "overloaded field": (OK, with_twin_fields("I", "J")),
    "angle brackets in a field name": (OK, with_field("<f>", "I")),
    "void field": (BAD, with_field("f", "V")),
    "wrong constant": (BAD, with_field("f", "I", ("ConstantValue", "text"))),
    "ignored constant": (OK, with_field("f", "I", ("ConstantValue", 999), access=0)),
    "angle brackets in a method name": (BAD, with_method("<m>", "()V")),
    "255 argument words": (OK, with_method("m", f"({'J' * 127}I)V")),
    "256 argument words": (BAD, with_method("m", f"({'J' * 128})V")),
    "<clinit> with a parameter": (BAD, with_method("<clinit>", "(I)V", version=51)),
    "<clinit> with a parameter in 50": (OK, with_method("<clinit>", "(I)V", version=50)),
    "two Exceptions attributes": (BAD, with_method("m", "()V", *[("Exceptions", 0)] * 2)),
    "exception is no class": (BAD, with_method("m", "()V", ("Exceptions", 1, "A"))),
    "short parameter table": (BAD, with_method("m", "()V", ("MethodParameters", 0x100))),
    "line past the code": (BAD, with_code_attributes(("LineNumberTable", 1, 1, 7))),
    "variable": (OK, with_code_attributes(("LocalVariableTable", 1, *VARIABLE))),
    "wide variable": (BAD, with_code_attributes(("LocalVariableTable", 1, 0, 1, "x", "J", 0))),
    "variable twice": (BAD, with_code_attributes(("LocalVariableTable", 2, *VARIABLE * 2))),
    "variable twice in 48": (
        OK,
        with_code_attributes(("LocalVariableTable", 2, *VARIABLE * 2), version=48),
    ),
    "stray generic variable": (
        BAD,
        with_code_attributes(
            ("LocalVariableTable", 1, *VARIABLE), ("LocalVariableTypeTable", 1, 0, 1, "y", "T", 0)
        ),
    ),
    "unknown attribute": (OK, with_attributes(("Unknown", 999), ("Unknown",))),
    "two source files": (BAD, with_attributes(("SourceFile", "a"), ("SourceFile", "b"))),
    "long Deprecated": (BAD, with_attributes(("Deprecated", 0))),
    "bad signature index": (BAD, with_attributes(("Signature", 999), version=49)),
    "bad signature index in 48": (OK, with_attributes(("Signature", 999), version=48)),
    "no enclosing class": (BAD, with_attributes(("EnclosingMethod", 0, 0))),
    "inner class": (OK, with_attributes(("InnerClasses", 1, *INNER))),
    "inner class twice": (BAD, with_attributes(("InnerClasses", 2, *INNER * 2))),
    "inner class of itself": (BAD, with_attributes(("InnerClasses", 1, "#A", "#A", 0, 0))),
    "inner module": (
        "NoClassDefFoundError",
        with_attributes(("InnerClasses", 1, *INNER[:3], Access.MODULE)),
    ),
    "host and members": (BAD, with_attributes(("NestHost", "#A"), ("NestMembers", 0))),
    "bad host in 54": (OK, with_attributes(("NestHost", 999), version=54)),
    "permits nothing": (OK, with_attributes(("PermittedSubclasses", 0))),
    "final and sealed": (
        BAD,
        with_attributes(("PermittedSubclasses", 1, "#A"), access=Access.FINAL),
    ),
    "record": (OK, with_attributes(("Record", 1, "x", "I", 1, "Signature", 0, 2, "T"))),
    "record signature": (BAD, with_attributes(("Record", 1, "x", "I", 1, "Signature", 0, 2, 0))),
    "record of void": (BAD, with_attributes(("Record", 1, "x", "V", 0))),
}


def flag_samples() -> dict[str, bytes]:
    """Each pair of flags, on each kind of declaration, around the versions where rules changed."""
    bits = [0, *(1 << n for n in range(15))]
    samples = {}
    for version in 48, 49, 52, 61:
        for first, second in combinations(bits, 2):
            flags = first | second
            samples[f"{version} class {flags:x}"] = with_attributes(version=version, access=flags)
            for access in 0, INTERFACE:
                usual = Access.PUBLIC if access else 0
                writer = ClassWriter("Sample", access=access, version=version)
                constant = usual and usual | Access.STATIC | Access.FINAL
                writer.add_field(flags ^ constant, "f", "I")
                samples[f"{version} field {access:x} {flags:x}"] = writer.to_bytes()
                for name in "m", "<init>", "<clinit>":
                    writer = ClassWriter("Sample", access=access, version=version)
                    code = writer.add_method(flags ^ usual, name, "()V")
                    if name == "<clinit>" or not flags & (Access.ABSTRACT | Access.NATIVE):
                        code.emit("aconst_null").emit("athrow")
                    samples[f"{version} {name} {access:x} {flags:x}"] = writer.to_bytes()
    return samples


@pytest.mark.parametrize("title", CASES)
def test_outcome(title: str) -> None:
    expected, data = CASES[title]
    assert our_outcome(data) == expected


def test_hotspot_agrees(jdk: Path, compile_java: Callable[..., Path]) -> None:
    samples = {title: data for title, (_, data) in CASES.items()} | flag_samples()
    outcomes = {title: our_outcome(data) for title, data in samples.items()}
    assert outcomes == hotspot_outcomes(jdk, compile_java, samples)


def test_parameter_names_are_left_to_reflection() -> None:
    writer = ClassWriter("Sample")
    writer.add_method(Access.NATIVE, "m", "(I)V", [("MethodParameters", b"\1" + u2(999, 0))])
    check_format(parse(writer.to_bytes()))
    writer.add_method(Access.NATIVE, "n", "(I)V", [("MethodParameters", b"\2" + u2(0, 0))])
    with pytest.raises(ClassFormatError, match="Wrong MethodParameters attribute length"):
        check_format(parse(writer.to_bytes()))


@pytest.mark.parametrize(("version", "is_recognized"), [(54, False), (55, True)])
def test_attributes_newer_than_the_class_are_hidden(version: int, is_recognized: bool) -> None:
    classfile = parse(with_attributes(("NestHost", "#A"), version=version))
    assert bool(recognized_attribute(classfile, classfile, "NestHost")) == is_recognized
