"""Where the VM puts a class's fields, and what is in its vtable."""

from typing import NamedTuple

from jvmjit._runtime import lib
from jvmjit.frontend.classfile import Access
from jvmjit.frontend.descriptors import BYTES_OF_LETTER
from jvmjit.vm.layout import Layout

from ..java_names import dotted, java_type
from .text import Lines


class _Row(NamedTuple):
    offset: int
    size: int
    what: str


def _fields_of(layout: Layout, static: bool) -> list[_Row]:
    owner = dotted(layout.classfile.name)
    return [
        _Row(
            layout.fields.offsets[field.index],
            BYTES_OF_LETTER[field.descriptor[0]],
            f"{java_type(field.descriptor)} {owner}.{field.name}",
        )
        for field in layout.classfile.fields
        if field.is_static == static
    ]


def _list_rows(rows: list[_Row]) -> Lines:
    yield "  offset  size"
    for offset, size, what in sorted(rows):
        yield f"  {offset:6}  {size:4}  {what}"


def _list_instance(layout: Layout) -> Lines:
    end = layout.fields.end
    padding = -end % 8
    rows = [_Row(0, lib.HEADER_SIZE, "(header)")]
    rows += [row for each in layout.supertypes for row in _fields_of(each, static=False)]
    rows += [_Row(offset, size, "(gap)") for offset, size in layout.fields.gaps]
    if padding:
        rows.append(_Row(end, padding, "(padding)"))
    rows.sort()
    # What neither a field nor a gap accounts for is the hidden slot of a few JDK classes.
    for row, following in zip(rows.copy(), [*rows[1:], _Row(end + padding, 0, "")], strict=True):
        if size := following.offset - row.offset - row.size:
            rows.append(_Row(row.offset + row.size, size, "(used by the VM)"))
    yield f"Instance layout: {end + padding} bytes"
    yield from _list_rows(rows)


def _list_vtable(layout: Layout) -> Lines:
    yield f"Vtable: {len(layout.vtable)} slots"
    for number, slot in enumerate(layout.vtable):
        method = slot.method
        remark = " (abstract)" if method.access & Access.ABSTRACT else ""
        if slot.is_conflict:
            remark = " (conflicting defaults)"
        yield f"  {number:6}  {dotted(method.owner.name)}.{method.name}{method.descriptor}{remark}"


def list_layout(layout: Layout) -> Lines:
    if statics := _fields_of(layout, static=True):
        yield "Static fields, in the Class object:"
        yield from _list_rows(statics)
    if not layout.classfile.is_interface:
        yield from _list_instance(layout)
        yield from _list_vtable(layout)
