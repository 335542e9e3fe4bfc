"""The StackMapTable attribute (JVMS 4.7.4) as it is written: each frame as a change to the last."""

from jvmjit.frontend.classfile import Reader
from jvmjit.frontend.errors import ClassFormatError

from .constants import constant
from .text import Lines, commented

_SIMPLE_ITEMS = "top", "int", "float", "double", "long", "null", "uninitialized this"
_OBJECT_ITEM, _UNINITIALIZED_ITEM = 7, 8
_ONE_ITEM, _RESERVED, _ONE_ITEM_EXTENDED, _SAME_EXTENDED, _FULL = 64, 128, 247, 251, 255


def _item(reader: Reader) -> str:
    item = reader.u1()
    if item == _OBJECT_ITEM:
        return constant(reader.pool, reader.u2())
    if item == _UNINITIALIZED_ITEM:
        return f"uninitialized {reader.u2()}"
    if item > _UNINITIALIZED_ITEM:
        raise ClassFormatError(f"Unknown verification type {item}")
    return _SIMPLE_ITEMS[item]


def _items(reader: Reader, count: int) -> str:
    return "[" + ", ".join([_item(reader) for _ in range(count)]) + "]"


def _change(reader: Reader, form: int) -> str:
    if form < _ONE_ITEM or form == _SAME_EXTENDED:
        return "same"
    if form <= _ONE_ITEM_EXTENDED:
        return f"same locals, stack {_items(reader, 1)}"
    if form < _SAME_EXTENDED:
        return f"chop {_SAME_EXTENDED - form}"
    if form < _FULL:
        return f"append {_items(reader, form - _SAME_EXTENDED)}"
    return f"locals {_items(reader, reader.u2())}, stack {_items(reader, reader.u2())}"


def list_stack_map(reader: Reader) -> Lines:
    bci = -1
    for _ in range(reader.u2()):
        form = reader.u1()
        if _RESERVED <= form < _ONE_ITEM_EXTENDED:
            raise ClassFormatError(f"Reserved frame type {form}")
        bci += 1 + (form % _ONE_ITEM if form < _RESERVED else reader.u2())
        yield commented(f"at {bci}: {_change(reader, form)}", f"frame type {form}")
