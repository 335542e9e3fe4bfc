"""Reads the attributes (JVMS 4.7) that several of the runtime's answers depend on."""

from graphlib import CycleError, TopologicalSorter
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
    """Empty, as on HotSpot, if an entry has two rows or any class turns out to enclose itself."""
    reader = read_attribute(classfile, classfile, "InnerClasses")
    rows = [InnerClass(*reader.u2s(4)) for _ in range(reader.u2())] if reader else []
    name_of = classfile.pool.class_name
    outers = {
        name_of(row.inner_index): [name_of(row.outer_index)] if row.outer_index else []
        for row in reversed(rows)  # the first row for a name counts
    }
    try:
        TopologicalSorter(outers).prepare()
    except CycleError:
        return []
    return rows if len({row.inner_index for row in rows}) == len(rows) else []


def own_inner_class(classfile: ClassFile) -> InnerClass | None:
    """The row that describes the class itself, if it is nested."""
    for row in inner_classes(classfile):
        if classfile.pool.class_name(row.inner_index) == classfile.name:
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
