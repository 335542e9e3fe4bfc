"""An InnerClasses attribute that contradicts itself is ignored just when HotSpot ignores it."""

from collections.abc import Callable
from pathlib import Path

from jvm import Jvm

from jvmjit.frontend.classfile import Access, Tag, parse
from jvmjit.frontend.classwriter import ClassWriter, u2
from jvmjit.vm.attributes import own_inner_class

PROBE = """public class Probe {
    public static void main(String[] names) throws Exception {
        for (String name : names) System.out.println((Class.forName(name).getModifiers() & 8) != 0);
    }
}"""
# Rows of inner and outer, beside the one that puts the class itself in A.
# A small letter is a second pool entry for the same class.
IS_BELIEVED = {
    "": True,
    "AB BC": True,
    "AB aC": True,
    "AB BA": False,
    "BC CB": False,
    "aA": False,
    "AB bA": False,
    "BA BC": False,
}


def class_with_rows(name: str, rows: str) -> bytes:
    writer = ClassWriter(name)
    pool = writer.pool
    fields = [pool.class_(name), pool.class_("A"), 0, Access.STATIC]
    for inner, outer in rows.split():
        fields += pool.class_(inner), pool.class_(outer), 0, 0
    writer.attributes.append(("InnerClasses", u2(len(fields) // 4, *fields)))
    data = writer.to_bytes()
    for letter in "ab":
        text = bytes([Tag.UTF8]) + u2(1) + letter.encode()
        data = data.replace(text, text.upper())
    return data


def test_hotspot_agrees(hotspot: Jvm, compile_java: Callable[..., Path]) -> None:
    folder, ours = compile_java({"Probe": PROBE}), {}
    names = [f"Sample{number}" for number in range(len(IS_BELIEVED))]
    for name, rows in zip(names, IS_BELIEVED, strict=True):
        data = class_with_rows(name, rows)
        (folder / f"{name}.class").write_bytes(data)
        ours[rows] = own_inner_class(parse(data)) is not None
    theirs = [word == "true" for word in hotspot.output("-cp", folder, "Probe", *names).split()]
    assert dict(zip(IS_BELIEVED, theirs, strict=True)) == ours == IS_BELIEVED
