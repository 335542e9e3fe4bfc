"""An intrinsic takes the parser, the method and the arguments, and returns the result.
To have the method called after all, it raises Declined before any side effect."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from jvmjit._runtime import lib
from jvmjit.records.views import MethodView

from ..builder import Condition
from ..ir import Node

if TYPE_CHECKING:
    from ..parser import Parser

Intrinsic = Callable[..., Node | None]
_INTRINSICS: dict[tuple[str, str], Intrinsic] = {}
_WITH_KERNELS: set[Intrinsic] = set()


class Declined(Exception):
    pass


def intrinsic(holder: str, *names: str) -> Callable[[Intrinsic], Intrinsic]:
    """A name may end in a descriptor."""

    def register(function: Intrinsic) -> Intrinsic:
        _INTRINSICS.update({(holder, name): function for name in names})
        return function

    return register


def kernel_intrinsic(holder: str, *names: str) -> Callable[[Intrinsic], Intrinsic]:
    """One that is faster than the method's bytecode even if it is not inlined."""

    def register(function: Intrinsic) -> Intrinsic:
        _WITH_KERNELS.add(function)
        return intrinsic(holder, *names)(function)

    return register


def _intrinsic_of(target: MethodView) -> Intrinsic | None:
    holder, declared = target.holder.name, target.declared
    return _INTRINSICS.get((holder, declared.name)) or _INTRINSICS.get(
        (holder, declared.name + declared.descriptor)
    )


def has_kernel(target: MethodView) -> bool:
    return _intrinsic_of(target) in _WITH_KERNELS


def speculate(p: Parser, *conditions: Condition) -> Node:
    """Guards the usual case. Once that has failed at this call, the method is called instead."""
    b = p.b
    if (
        False in map(b.truth, conditions)
        or not p.c.speculates
        or p.c.has_trapped(b.position, lib.TRAP_INTRINSIC)
    ):
        raise Declined
    return [b.guard(condition, lib.TRAP_INTRINSIC) for condition in conditions][-1]


def non_null(p: Parser, value: Node) -> Node:
    if not p.b.refined(value).type.is_non_null:
        speculate(p, p.b.test("ne", value, p.constant("L", 0)))
    return p.b.refined(value)


def expand_intrinsic(
    p: Parser, target: MethodView, arguments: Sequence[Node]
) -> tuple[bool, Node | None]:
    function = _intrinsic_of(target)
    if not function or not target.holder.is_boot or not p.c.settings.uses("intrinsics"):
        return False, None
    if p.c.settings.is_replaced(target):
        return False, None
    try:
        result = function(p, target, *arguments)
    except Declined:
        return False, None
    p.c.note("inline", p.b.position, target, "intrinsic", "the compiler has its own code for it")
    return True, result
