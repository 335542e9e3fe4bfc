"""Mathematics, bit operations and boxes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jvmjit.frontend.descriptors import INT, LONG, REFERENCE
from jvmjit.records.views import MethodView

from .. import objects
from ..constants import BOXES
from ..ir import Node
from .registry import Declined, intrinsic

if TYPE_CHECKING:
    from ..parser import Parser

_MATH = (
    "sqrt",
    "abs",
    "min",
    "max",
    "fma",
    "floor",
    "ceil",
    "rint",
    "multiplyHigh",
    "unsignedMultiplyHigh",
)
_BITS = ("bitCount", "numberOfLeadingZeros", "numberOfTrailingZeros", "reverseBytes", "reverse")


@intrinsic("java/lang/Math", *_MATH, "sin", "cos", "tan", "exp", "log", "pow")
@intrinsic("java/lang/StrictMath", *_MATH)
@intrinsic("java/lang/Integer", *_BITS)
@intrinsic("java/lang/Long", *_BITS)
def _machine_operation(p: Parser, method: MethodView, *arguments: Node) -> Node:
    if method.declared.name == "pow" and arguments[1].value == 2:
        return p.compute("dmul", arguments[0], arguments[0])
    return p.b.add(
        "machine", method.declared.signature.result_kind, *arguments, info=method.declared.name
    )


@intrinsic("java/lang/Float", "floatToRawIntBits", "intBitsToFloat")
@intrinsic("java/lang/Double", "doubleToRawLongBits", "longBitsToDouble")
def _reinterpret(p: Parser, method: MethodView, value: Node) -> Node:
    kind = method.declared.signature.result_kind
    return p.b.add("machine", kind, value, info="to_bits" if kind in (INT, LONG) else "from_bits")


def _box(p: Parser, method: MethodView, value: Node, *others: Node) -> Node:
    """Remembers what the box holds, so that one that is only unboxed again is not made at all."""
    from ..calls import inline_or_call

    if value.kind == REFERENCE:
        raise Declined
    box = inline_or_call(p, method, [value], REFERENCE)
    assert box
    p.b.assume_type(box, method.holder, p.b.add("pin", "V"))
    objects.remember_field(p.b, box, method.holder.field("value"), value)
    return p.b.refined(box)


for _name in BOXES:
    intrinsic(_name, "valueOf")(_box)
