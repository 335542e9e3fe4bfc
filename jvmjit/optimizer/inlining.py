"""Decides which calls to inline. The more often a call runs, the more of the budget it may use."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jvmjit._runtime import lib
from jvmjit.records.views import MethodView

from .block_order import BlockOrder
from .compilation import Unsupported

if TYPE_CHECKING:
    from .flow_parser import FlowParser

_FORCED_DEPTH = 60
_COLD, _RARE = 0.002, 0.05  # calls for each entry to the compiled code, or each turn of its loop


def _size_that_ran(p: FlowParser, target: MethodView) -> int:
    counts = p.c.profile(target).counts
    return sum(
        block.instructions[-1].end - start
        for start, block in target.flow.blocks.items()
        if counts[start] or not p.c.speculates
    )


def _compiled_size(target: MethodView) -> int:
    return max(
        (
            code.size
            for code in target.codes()
            if code.tier == lib.TIER_OPTIMIZED and code.entry == lib.ENTRY_NORMAL
        ),
        default=0,
    )


def _structural_objection(p: FlowParser, target: MethodView) -> str | None:
    if not p.c.settings.uses("inline"):
        return "inlining is off"
    if not target.declared.code or target.record.binding == lib.BINDING_VM:
        return "no bytecode"
    if target.flags & lib.MEMBER_DONT_INLINE:
        return "marked @DontInline"
    if len(target.declared.code.bytecode) > 8 * p.c.settings.hot_size:
        return "too large"
    if not p.c.profile(target).invocations and p.c.speculates:
        return "has never run"
    try:
        BlockOrder(target.flow, target.flow.prologue.start)
    except Unsupported as reason:
        return str(reason)
    return None


def objection_to_inlining(p: FlowParser, target: MethodView) -> str | None:
    if objection := _structural_objection(p, target):
        return objection
    settings, b = p.c.settings, p.b
    if p.depth >= _FORCED_DEPTH or b.node_count > 4 * settings.node_budget:
        return "the compilation is too large"
    if target.flags & lib.MEMBER_FORCE_INLINE:
        return None
    callers: list[MethodView] = []
    parser: FlowParser | None = p
    while parser:
        callers += [parser.method] * (not parser.method.flags & lib.MEMBER_FORCE_INLINE)
        parser = parser.caller
    if callers.count(target) > settings.max_recursion:
        return "recursive"
    size, share = _size_that_ran(p, target), b.path.block.frequency / b.unit_frequency
    if size <= settings.trivial_size // 3:
        return None
    if len(callers) > settings.max_depth:
        return "too deep"
    if share < _COLD:
        return "cold"
    if b.node_count > settings.node_budget * min(0.4 + share**0.5 / 2, 2) * (
        1.5 if size <= settings.trivial_size else 1
    ):
        return "over budget"
    if size <= settings.trivial_size:
        return None
    if share < _RARE:
        return "rarely called"
    if size > settings.hot_size:
        return "too large"
    return (
        "already compiled to much code" if _compiled_size(target) > settings.compiled_size else None
    )
