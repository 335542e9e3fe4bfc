"""Field and method descriptors (JVMS 4.3), and the kinds of value that bytecode computes with."""

import re
from functools import lru_cache
from typing import NamedTuple

# A kind is a computational type (JVMS 2.11.1), written as its descriptor letter.
Kind = str
INT, LONG, FLOAT, DOUBLE, REFERENCE, VOID = "IJFDLV"

KIND_OF_LETTER: dict[str, Kind] = dict(zip("ZBCSIJFDL[V", "IIIIIJFDLLV", strict=True))
BYTES_OF_LETTER = dict(zip("ZBCSIJFDL[", (1, 1, 2, 2, 4, 8, 4, 8, 4, 4), strict=True))
PRIMITIVE_NAMES = {
    "Z": "boolean",
    "B": "byte",
    "C": "char",
    "S": "short",
    "I": "int",
    "J": "long",
    "F": "float",
    "D": "double",
}
MAX_ARGUMENT_WORDS = 255  # JVMS 4.3.3

_FIELD_TYPE = re.compile(r"\[*(?:[ZBCSIJFDV]|L[^;]+;)")


class Signature(NamedTuple):
    parameters: tuple[str, ...]
    result: str
    parameter_kinds: str
    result_kind: Kind


@lru_cache(maxsize=1 << 15)
def signature(descriptor: str) -> Signature:
    """Split a well-formed method descriptor."""
    *parameters, result = _FIELD_TYPE.findall(descriptor)
    kinds = "".join([KIND_OF_LETTER[parameter[0]] for parameter in parameters])
    return Signature(tuple(parameters), result, kinds, KIND_OF_LETTER[result[0]])


def storage_letter(descriptor: str) -> str:
    """The letter that says how a value is stored: arrays are references like any other."""
    return REFERENCE if descriptor[0] == "[" else descriptor[0]


def width(kind: Kind) -> int:
    """How many local variables or stack words a value takes."""
    return 2 if kind in "JD" else 1


def words(kinds: str) -> int:
    """The sum of these kinds' widths. Void takes nothing."""
    return len(kinds) + kinds.count(LONG) + kinds.count(DOUBLE) - kinds.count(VOID)


def package_of(class_name: str) -> str:
    return class_name.rpartition("/")[0]
