"""Reads the attributes (JVMS 4.7) that several of the runtime's answers depend on."""

from typing import NamedTuple

from jvmjit.frontend.classfile import Attributed, ClassFile, Reader
from jvmjit.frontend.format_attributes import recognized_attribute


class InnerClass(NamedTuple):
    """JVMS 4.7.6."""

    inner_index: int
    outer_index: int
    name_index: int
    access: int


def read_attribute(classfile: ClassFile, holder: Attributed, name: str) -> Reader | None:
    attribute = recognized_attribute(classfile, holder, name)
    return Reader(classfile.pool, attribute) if attribute else None


def inner_classes(classfile: ClassFile) -> list[InnerClass]:
    """Empty, as on HotSpot, if the chain of this class's outer classes has no end."""
    reader = read_attribute(classfile, classfile, "InnerClasses")
    rows = [InnerClass(*reader.u2s(4)) for _ in range(reader.u2())] if reader else []
    outer_of = {row.inner_index: row.outer_index for row in rows}
    index = classfile.this_index
    for _ in range(len(rows) + 1):
        if not (index := outer_of.get(index, 0)):
            return rows
    return []


def own_inner_class(classfile: ClassFile) -> InnerClass | None:
    """The row that describes the class itself, if it is nested."""
    for row in inner_classes(classfile):
        if row.inner_index and classfile.pool.class_name(row.inner_index) == classfile.name:
            return row
    return None


def annotation_types(classfile: ClassFile, holder: Attributed) -> list[str]:
    """The descriptors of those that are visible at run time (JVMS 4.7.16)."""
    reader = read_attribute(classfile, holder, "RuntimeVisibleAnnotations")
    return [_read_annotation(reader) for _ in range(reader.u2())] if reader else []


def _read_annotation(reader: Reader) -> str:
    descriptor = reader.pool.text(reader.u2())
    for _ in range(reader.u2()):
        reader.u2()
        _skip_element_value(reader)
    return descriptor


def _skip_element_value(reader: Reader) -> None:
    tag = chr(reader.u1())
    if tag == "@":
        _read_annotation(reader)
    elif tag == "[":
        for _ in range(reader.u2()):
            _skip_element_value(reader)
    else:
        reader.take(4 if tag == "e" else 2)
