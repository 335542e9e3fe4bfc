"""The constant pool (JVMS 4.4) as text. Nothing here assumes that the format check passed."""

import math
import struct
from contextlib import suppress

from jvmjit.frontend.classfile import ConstantPool, ReferenceKind, Tag
from jvmjit.frontend.errors import ClassFormatError

from .text import Lines, commented

_TAG_NAMES: dict[int, str] = {tag: tag.name.title().replace("_", "") for tag in Tag}
_MEMBERS = Tag.FIELD, Tag.METHOD, Tag.INTERFACE_METHOD
_DYNAMICS = Tag.DYNAMIC, Tag.INVOKE_DYNAMIC
_NUMBERS = Tag.INTEGER, Tag.FLOAT, Tag.LONG, Tag.DOUBLE
_REFERENCE_KINDS: dict[int, str] = {
    kind: "REF_" + kind.name[0].lower() + kind.name.title().replace("_", "")[1:]
    for kind in ReferenceKind
}


def _shortest_single(value: float) -> float:
    """The double with the fewest digits that is the same `float`."""
    for digits in range(1, 10):
        rounded = float(f"{value:.{digits}g}")
        with suppress(OverflowError):
            if struct.pack(">f", rounded) == struct.pack(">f", value):
                return rounded
    return value


def _number(tag: int, value: float) -> str:
    if tag in (Tag.INTEGER, Tag.LONG):
        return f"{value}l" if tag == Tag.LONG else str(value)
    if math.isfinite(value):
        digits = repr(_shortest_single(value) if tag == Tag.FLOAT else value)
    else:
        digits = "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    return digits + ("f" if tag == Tag.FLOAT else "d")


def _member(pool: ConstantPool, index: int) -> str:
    return "{}.{}:{}".format(*pool.member(index))


def _value(pool: ConstantPool, index: int) -> str:
    entry, tag = pool.entry(index, *range(1, max(Tag) + 1)), pool.tags[index]
    if tag == Tag.UTF8:
        return pool.text(index).replace("\\", "\\\\")
    if tag in _NUMBERS:
        return _number(tag, pool.number(index))
    if tag in _MEMBERS:
        return _member(pool, index)
    if tag in _DYNAMICS:
        return "#{}:{}:{}".format(*pool.dynamic(index))
    if tag == Tag.NAME_AND_TYPE:
        return ":".join(pool.name_and_type(index))
    if tag == Tag.METHOD_HANDLE:
        return f"{_REFERENCE_KINDS.get(entry[0], entry[0])} {_member(pool, entry[1])}"
    return pool.text(entry[0]).replace("\\", "\\\\")


def constant(pool: ConstantPool, index: int) -> str:
    try:
        return _value(pool, index)
    except ClassFormatError:
        return f"<invalid #{index}>"


def tagged_constant(pool: ConstantPool, index: int) -> str:
    tag = pool.tags[index] if index < len(pool) else Tag.UNUSED
    return f"{_TAG_NAMES[tag]} {constant(pool, index)}" if tag else constant(pool, index)


def reference(pool: ConstantPool, index: int) -> str:
    return commented(f"#{index}", constant(pool, index))


def _operands(tag: int, entry: tuple[int, ...]) -> str:
    if tag == Tag.METHOD_HANDLE:
        return "{}:#{}".format(*entry)
    return ("." if tag in _MEMBERS else ":").join([f"#{index}" for index in entry])


def list_pool(pool: ConstantPool) -> Lines:
    width = len(str(len(pool))) + 1
    for index, tag in enumerate(pool.tags):
        if not tag:
            continue
        name = _TAG_NAMES[tag] + ("ref" if tag in _MEMBERS else "")
        start = f"{f'#{index}':>{width}} = {name:18} "
        if tag == Tag.UTF8 or tag in _NUMBERS:
            yield start + constant(pool, index)
        else:
            yield commented(start + _operands(tag, pool.entries[index]), constant(pool, index))
