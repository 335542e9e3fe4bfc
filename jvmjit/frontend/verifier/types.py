"""Verification types (JVMS 4.10.1.2) and frames.

A type is a string, so that whole stacks compare in one step. A class or array type is its
descriptor. Inference merges classes by joining their descriptors: `LA;LB;` is "A or B", which
needs no class loaded. A frame has one type per word, and a long or double is two.
"""

from typing import NamedTuple

from ..descriptors import DOUBLE, FLOAT, INT, LONG
from ..errors import ClassFormatError

Type = str

TOP = "top"
NULL = "null"
SECOND_HALF = "second half"
UNINITIALIZED = "uninitialized "  # followed by the offset of the `new`
UNINITIALIZED_THIS = UNINITIALIZED + "this"
RETURN_ADDRESS = "return address "  # followed by the offset of the subroutine
OBJECT = "Ljava/lang/Object;"
THROWABLE = "Ljava/lang/Throwable;"
OBJECT_ARRAY = "[" + OBJECT

# Types that instructions ask for, but no value has.
ANY_REFERENCE = "a reference"
ANY_ARRAY = "an array"
BYTE_OR_BOOLEAN_ARRAY = "a byte or boolean array"

# Locals have one extra slot, which holds this once a constructor may return and TOP until then.
# Frames then compare and merge flagThisUninit (JVMS 4.10.1.4) like any other local.
CONSTRUCTED = "constructed"

REFERENCE_INITIALS = frozenset(("L", "[", NULL[0], UNINITIALIZED[0]))
MAX_DIMENSIONS = 255

_PRIMITIVE_WORDS: dict[str, list[Type]] = {
    **{letter: [INT] for letter in "ZBCSI"},
    FLOAT: [FLOAT],
    LONG: [LONG, SECOND_HALF],
    DOUBLE: [DOUBLE, SECOND_HALF],
    "V": [],
}
_PRIMITIVE_NAMES = {INT: "integer", FLOAT: "float", LONG: "long", DOUBLE: "double"}


class Rejection(Exception):
    """Why code is unsafe. Whoever knows the place turns it into a VerifyError."""


class MisplacedOffset(ClassFormatError):
    """A table does not fit the code. Unlike other format errors, it lets version 50 fall back."""


class Frame(NamedTuple):
    """Frames share their lists, so neither is ever changed in place."""

    locals: list[Type]
    stack: list[Type]


def words_of(descriptor: str) -> list[Type]:
    """The words of a value with this descriptor. The list must not be changed."""
    words = _PRIMITIVE_WORDS.get(descriptor)
    return [descriptor] if words is None else words


def class_type(name: str) -> Type:
    return name if name[0] == "[" else f"L{name};"


def class_names(classes: Type) -> list[str]:
    return classes[1:-1].split(";L")


def dimensions(array: Type) -> int:
    return len(array) - len(array.lstrip("["))


def merge(first: Type, second: Type) -> Type:
    """The type of a value that has one of two types (JVMS 4.10.2.2); TOP if it is unusable."""
    if first == second:
        return first
    initials = first[0] + second[0]
    if initials == "LL":
        if OBJECT in (first, second):
            return OBJECT
        names = {*class_names(first), *class_names(second)}
        return "".join([f"L{name};" for name in sorted(names)])
    if initials == "[[":
        component = merge(first[1:], second[1:])
        return OBJECT if component == TOP else "[" + component
    if initials in ("L[", "[L"):
        return OBJECT
    if first == NULL and second[0] in "L[":
        return second
    if second == NULL and first[0] in "L[":
        return first
    return TOP


def describe(described: Type) -> str:
    if described[0] not in "L[":
        return _PRIMITIVE_NAMES.get(described, described)
    element = described.lstrip("[")
    if element[0] != "L":
        return f"'{described}'"
    brackets = described.removesuffix(element)
    names = class_names(element)
    return " or ".join([f"'{brackets}L{name};'" if brackets else f"'{name}'" for name in names])
