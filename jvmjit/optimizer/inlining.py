"""Decides which calls to inline.

A call's merit is how often it runs for each byte that it would add. Calls are met in program order,
so if the budget runs out, the graph is built again, asking for enough merit to make it last.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from jvmjit._runtime import lib
from jvmjit.records.views import MethodView

from .block_order import BlockOrder
from .compilation import Compilation, Unsupported
from .ir import Node

if TYPE_CHECKING:
    from .flow_parser import FlowParser

_MAX_DEPTH = 60
_MAX_NODES = 6000
_TINY_SIZE = 10  # no larger than the call


class Inliner:
    def __init__(self, c: Compilation, least_merit: float, budget: float) -> None:
        self._c, self._least_merit, self._room = c, least_merit, budget
        self._candidates: list[tuple[float, int]] = []  # merit, size
        self._best_refused = 0.0

    def _size_that_ran(self, target: MethodView) -> int:
        counts = self._c.profile(target).counts
        return sum(
            block.instructions[-1].end - start
            for start, block in target.flow.blocks.items()
            if counts[start] or not self._c.speculates
        )

    def _structural_objection(self, target: MethodView) -> str | None:
        c = self._c
        if not c.settings.uses("inline"):
            return "inlining is off"
        if not target.declared.code or c.seen.is_bound_to_vm(target):
            return "it is native"
        if c.settings.is_replaced(target):
            return "--jit-replace gives its code"
        if target.flags & lib.MEMBER_DONT_INLINE:
            return "marked @DontInline"
        if len(target.declared.code.bytecode) > 8 * c.settings.largest_callee:
            return f"too large: {len(target.declared.code.bytecode)} bytes"
        if not c.profile(target).invocations and c.speculates:
            return "has never run"
        try:
            BlockOrder(target.flow, target.flow.prologue.start)
        except Unsupported as reason:
            return str(reason)
        return None

    def decide(
        self, p: FlowParser, target: MethodView, arguments: Sequence[Node]
    ) -> tuple[bool, str]:
        """Whether to inline it, and why."""
        if objection := self._structural_objection(target):
            return False, objection
        settings, b = self._c.settings, p.b
        if p.depth >= _MAX_DEPTH or b.node_count > _MAX_NODES:
            return False, "the compilation is too large"
        if target.flags & lib.MEMBER_FORCE_INLINE:
            return True, "marked @ForceInline"
        size = self._size_that_ran(target)
        recursion, parser = 0, p
        while parser.caller:
            recursion, parser = recursion + (parser.method is target), parser.caller
        if recursion + (parser.method is target) > settings.max_recursion + (
            size <= settings.small_callee
        ):
            return False, "recursive"
        if size <= _TINY_SIZE:
            return True, f"tiny: {size} bytes"
        if size > settings.largest_callee:
            return False, f"too large: {size} bytes have run, over {settings.largest_callee}"
        if (
            size > settings.small_callee
            and not any(argument.base.op == "allocate" for argument in arguments)
            and self._c.seen.compiled_size(target) > settings.largest_compiled_callee
        ):
            return False, "already compiled to much code"
        calls = b.path.block.frequency / b.unit_frequency
        figures = f"{size} bytes, {calls:.3g} calls per entry"
        size -= _TINY_SIZE // 2  # the call goes
        merit = calls / size
        if merit < self._least_merit:
            return False, "too rare for its size: " + figures
        self._candidates.append((merit, size))
        # A small callee often takes or returns an object that then need not be allocated.
        if size > self._room + (size <= settings.small_callee) * settings.inlining_budget / 2:
            self._best_refused = max(self._best_refused, merit)
            return False, "over the inlining budget: " + figures
        self._room -= size
        return True, "frequent enough: " + figures

    @property
    def has_run_out(self) -> bool:
        return self._best_refused > 0

    def better_least_merit(self) -> float | None:
        """None if the calls that were left out are no better than those that would stay."""
        room = self._c.settings.inlining_budget * 0.8  # for the callees that have not been seen
        for merit, size in sorted(self._candidates, reverse=True):
            room -= size
            if room < 0:
                return merit * 1.01 if self._best_refused > 1.5 * merit else None
        return None
