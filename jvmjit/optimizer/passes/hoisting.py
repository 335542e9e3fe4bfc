"""Moves out of a loop its invariant pure nodes and guards, and loads of what it leaves alone.

A load may only go where its arguments are, which include the proofs that it cannot fault. It stays
if the loop has a call, a monitor or a volatile access, through which a write could come. A guard
that leaves becomes a predicate.
"""

from typing import Any

from jvmjit._runtime import lib

from ..compilation import Compilation
from ..constants import is_immutable
from ..ir import Block, Effect, Node
from ..loops import Loop, find_loops
from ..predicates import Preheader

# Division faults on 0, and does not name the guard against it.
_PINNED = frozenset(("idiv", "irem", "ldiv", "lrem"))
_COLD_SHARE = 0.02


def _can_leave(node: Node, written: set[Any], has_barrier: bool) -> bool:
    if node.effect is Effect.PURE:
        return node.op not in _PINNED or bool(node.args[1].value)
    if node.effect is not Effect.READ or node.info in written:
        return False
    return not has_barrier or (
        node.op == "load_field" and is_immutable(node.info) and not node.info.is_static
    )


def _awaits_facts(node: Node) -> bool:
    return node.op == "guard" and node.info.reason == lib.TRAP_NOT_READY


def _names_a_record(node: Node) -> bool:
    """Until its facts hold, a record's address may be 0."""
    return node.op == "select" or any(arg.op == "record" for arg in node.args)


def _reason_to_leave(node: Node, reason: int | None) -> int | None:
    """The trap that a guard would take before the loop, given its block's. None if it stays."""
    if node.op != "guard" or node.args[0].op == "constant":
        return None
    if _awaits_facts(node):
        return lib.TRAP_NOT_READY if reason == lib.TRAP_PREDICATE else None
    return reason


def _hoist_from(c: Compilation, loop: Loop) -> None:
    nodes = loop.nodes()
    written = {node.info for node in nodes if node.effect is Effect.WRITE}
    has_barrier = any(node.effect is Effect.BARRIER for node in nodes)
    preheader = Preheader(c, loop)
    unready: set[Block] = set()  # after a guard for facts that stays in the loop
    for block in loop.blocks:
        is_cold = block.frequency < loop.header.frequency * _COLD_SHARE
        reason, kept = preheader.reason_for(block), []
        if block.dominator in unready:
            unready.add(block)
        for node in block.nodes:
            if (
                is_cold
                or not all(loop.is_invariant(arg) for arg in node.args)
                or (block in unready and _names_a_record(node))
            ):
                kept.append(node)
            elif _can_leave(node, written, has_barrier):
                loop.preheader.add_before_end(node)
            elif (trap := _reason_to_leave(node, reason)) is not None:
                preheader.adopt(node, trap)
            else:
                kept.append(node)
            if node.block is block and _awaits_facts(node):
                unready.add(block)
        block.nodes = kept


def hoist_invariants(c: Compilation) -> None:
    for loop in find_loops(c.graph):
        _hoist_from(c, loop)
