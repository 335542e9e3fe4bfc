"""Adds checks before a loop that stand for checks inside it.

A predicate that fails traps to the loop's start, where nothing has happened yet, and the loop then
runs with its own checks. So it is always safe, and an exception comes exactly where Java says.
"""

from typing import Any

from jvmjit._runtime import lib
from jvmjit.frontend.descriptors import VOID, Kind

from .compilation import Compilation
from .ir import Block, Check, Node
from .loops import Loop
from .rewrites import rewrite

_BOLD_SHARE = 0.05  # of the iterations, that a check must run in


class Preheader:
    def __init__(self, c: Compilation, loop: Loop) -> None:
        self._c, self._loop, self._block = c, loop, loop.preheader
        self._state = self._block.entry_state

    def add(self, op: str, kind: Kind, *args: Node, info: Any = None) -> Node:
        node = Node(op, kind, args, info)
        return rewrite(self._c, node) or self._block.add_before_end(node)

    def reason_for(self, block: Block) -> int | None:
        """The trap for a predicate that stands for a check in that block; None if it is unwise."""
        loop, position = self._loop, self._state.position if self._state else None
        if (
            not position
            or not self._c.speculates
            or self._c.has_trapped(position, lib.TRAP_PREDICATE)
        ):
            return None
        reason: int = lib.TRAP_PREDICATE if loop.runs_every_time(block) else lib.TRAP_BOLD_PREDICATE
        is_rare = block.frequency < loop.header.frequency * _BOLD_SHARE
        is_too_bold = is_rare or self._c.has_trapped(position, reason)
        return None if reason == lib.TRAP_BOLD_PREDICATE and is_too_bold else reason

    def adopt(self, guard: Node, reason: int) -> Node:
        assert self._state and self._state.position
        if guard.info.reason != lib.TRAP_REORDERED:
            guard.info = Check(guard.info.expected, reason, self._state.position)
        guard.state = self._state
        return self._block.add_before_end(guard)

    def require(self, condition: Node, reason: int) -> Node:
        assert self._state and self._state.position
        return self.adopt(
            Node("guard", VOID, [condition], Check(True, reason, self._state.position)), reason
        )
