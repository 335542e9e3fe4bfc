"""The operations that the JDK has methods for and bytecode has no instructions for."""

from collections.abc import Sequence

from jvmjit.frontend.descriptors import Kind

from ..arithmetic import TYPES
from ..function import FunctionBuilder

# By name: the intrinsic for integers, with its extra argument, and the one for floating point.
_INTRINSICS = {
    "abs": ("abs, i1 false", "fabs"),
    "min": ("smin", "minimum"),
    "max": ("smax", "maximum"),
    "bitCount": ("ctpop", ""),
    "numberOfLeadingZeros": ("ctlz, i1 false", ""),
    "numberOfTrailingZeros": ("cttz, i1 false", ""),
    "reverseBytes": ("bswap", ""),
    "reverse": ("bitreverse", ""),
    **{name: ("", name) for name in ("sqrt", "fma", "floor", "ceil", "rint")},
}
_FUNCTIONS = {"pow": "java_pow", **{name: name for name in ("sin", "cos", "tan", "exp", "log")}}
_HIGH_PRODUCTS = {"multiplyHigh": "sext", "unsignedMultiplyHigh": "zext"}


def machine_operation(
    out: FunctionBuilder, name: str, result: Kind, kind: Kind, operands: Sequence[str]
) -> str:
    t = TYPES[kind]
    if name in ("to_bits", "from_bits"):
        return out.value(f"bitcast {t} {operands[0]} to {TYPES[result]}")
    if name in _FUNCTIONS:
        # LLVM would fold calls with its own library, whose results another tier might not get.
        arguments = [(t, operand) for operand in operands]
        return out.runtime_call(
            _FUNCTIONS[name], t, *arguments, attributes="nobuiltin willreturn memory(none)"
        )
    if name in _HIGH_PRODUCTS:
        widen = _HIGH_PRODUCTS[name] + " i64 {{{}}} to i128"
        steps = (
            widen.format(0),
            widen.format(1),
            "mul i128 {a}, {b}",
            "lshr i128 {c}, 64",
            "trunc i128 {d} to i64",
        )
        return out.expand(steps, operands)
    intrinsic, comma, extra = _INTRINSICS[name][kind in "FD"].partition(",")
    suffix = {"F": "f32", "D": "f64"}.get(kind, t)
    listed = ", ".join(f"{t} {each}" for each in operands)
    value = out.value(f"call {t} @llvm.{intrinsic}.{suffix}({listed}{comma}{extra})")
    return value if result == kind else out.value(f"trunc i64 {value} to i32")
