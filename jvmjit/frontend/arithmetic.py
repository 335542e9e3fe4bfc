"""The pure operations on values, each with its meaning as a Python expression.

The interpreter pastes the expressions into translated methods, and the optimiser evaluates them to
fold constants. Integers are signed, and a float is a Python float that fits 32 bits.
"""

import math
import struct
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from .descriptors import Kind
from .opcodes import BY_NAME

Number = int | float

_FLOAT, _DOUBLE = struct.Struct("<f"), struct.Struct("<d")


def to_float(value: float) -> float:
    try:
        rounded: float = _FLOAT.unpack(_FLOAT.pack(value))[0]
    except OverflowError:
        return math.copysign(math.inf, value)
    return rounded


def long_to_float(value: int) -> float:
    """Going through a double would round twice, so what a double drops is kept as one odd bit."""
    size = abs(value)
    if size >= 1 << 53:
        size = size & ~0x7FF | (0x800 if size & 0x7FF else 0)
    return to_float(math.copysign(size, value))


def quotient(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def remainder(a: int, b: int) -> int:
    return a % abs(b) if a >= 0 else -(-a % abs(b))


def divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def float_remainder(a: float, b: float) -> float:
    return math.fmod(a, b) if b and not math.isinf(a) else math.nan


def truncate(value: float, limit: int) -> int:
    """To an integer from -limit to limit - 1, saturating (JVMS 6.5, d2i)."""
    if -limit < value < limit:
        return int(value)
    if math.isnan(value):
        return 0
    return -limit if value < 0 else limit - 1


def to_bits(kind: Kind, value: Number) -> int:
    """A value as the signed 64-bit word that carries it in a call."""
    if kind in "FD":
        return int.from_bytes(
            (_FLOAT if kind == "F" else _DOUBLE).pack(value), "little", signed=True
        )
    return int(value)


def from_bits(kind: Kind, bits: int) -> Number:
    if kind in "FD":
        layout = _FLOAT if kind == "F" else _DOUBLE
        value: float = layout.unpack_from((bits & (1 << 64) - 1).to_bytes(8, "little"))[0]
        return value
    if kind == "L":
        return bits & 0xFFFFFFFF
    sign = 1 << (63 if kind == "J" else 31)
    return (bits + sign & 2 * sign - 1) - sign


HELPERS: dict[str, Any] = {
    helper.__name__: helper
    for helper in (
        *(to_float, long_to_float, quotient, remainder, divide, float_remainder, truncate),
        *(to_bits, from_bits, float),
    )
}


class Operation(NamedTuple):
    operands: str
    result: Kind
    expression: str  # of {0} and {1}, which are atoms or in brackets


def _expressions() -> dict[str, str]:
    table = {"i2l": "{0}", "f2d": "{0}", "i2d": "float({0})", "l2d": "float({0})"}
    table |= {"i2f": "to_float({0})", "d2f": "to_float({0})", "l2f": "long_to_float({0})"}
    table |= {"i2c": "{0}&65535", "i2b": "({0}+128&255)-128", "i2s": "({0}+32768&65535)-32768"}
    for prefix, bits in ("i", 32), ("l", 64):
        sign, mask, shift = 1 << bits - 1, (1 << bits) - 1, f"({{1}}&{bits - 1})"
        wrapping = {
            "add": "{0}+{1}",
            "sub": "{0}-{1}",
            "mul": "{0}*{1}",
            "neg": "-{0}",
            "div": "quotient({0},{1})",
            "shl": f"({{0}}<<{shift})",
            "ushr": f"(({{0}}&{mask})>>{shift})",
        }
        table |= {
            prefix + verb: f"({text}+{sign}&{mask})-{sign}" for verb, text in wrapping.items()
        }
        table |= {prefix + "and": "{0}&{1}", prefix + "or": "{0}|{1}", prefix + "xor": "{0}^{1}"}
        table |= {prefix + "rem": "remainder({0},{1})", prefix + "shr": f"{{0}}>>{shift}"}
        table |= {f"{source}2{prefix}": f"truncate({{0}},{sign})" for source in "fd"}
    table["l2i"] = "({0}+2147483648&4294967295)-2147483648"
    table["lcmp"] = "({0}>{1})-({0}<{1})"
    for prefix, rounding in ("f", "to_float({})"), ("d", "{}"):
        exact = {"add": "{0}+{1}", "sub": "{0}-{1}", "mul": "{0}*{1}", "div": "divide({0},{1})"}
        table |= {prefix + verb: rounding.format(text) for verb, text in exact.items()}
        table |= {prefix + "rem": "float_remainder({0},{1})", prefix + "neg": "-{0}"}
        table[prefix + "cmpl"] = "1 if {0}>{1} else 0 if {0}=={1} else -1"
        table[prefix + "cmpg"] = "-1 if {0}<{1} else 0 if {0}=={1} else 1"
    return table


OPERATIONS = {
    name: Operation(BY_NAME[name].pops, BY_NAME[name].pushes, expression)
    for name, expression in _expressions().items()
}

COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "ge": ">=", "gt": ">", "le": "<="}


@cache
def evaluator(expression: str) -> Callable[..., Number]:
    function: Callable[..., Number] = eval(
        f"lambda a, b=0, c=0: {expression.format(*'abc')}", HELPERS
    )
    return function
