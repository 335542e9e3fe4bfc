"""Partial escape analysis: keeps a new object's fields in variables until other code can see it.

The object is allocated at that point, with the values it has by then, and on the paths where that
never happens it is not allocated at all. Until then no other thread can lock it, so its monitor is
a count. States describe it, so that a trap can still make it.

A walk assumes the best of each loop. Where that proves wrong it notes a limit and the next walk
starts again. The graph changes only after a walk that has needed no new limit.
"""

from jvmjit.frontend.descriptors import REFERENCE

from ...compilation import Compilation
from ...ir import Block, Node
from ...loops import find_loops
from .draft import Draft, Limit
from .joins import LoopEntry, merge
from .nodes import visit
from .reasons import note_allocations

_MAX_WALKS = 12


def _last_uses(c: Compilation) -> dict[Node, int]:
    """The number of the last block that needs each reference, counting a loop as a whole."""
    loops, last = find_loops(c.graph), dict[Node, int]()
    for block in c.graph.blocks:
        uses = [(arg, block) for node in block.nodes for arg in node.args]
        for phi in block.phis:
            uses += zip(phi.args, block.predecessors, strict=True)
        for value, user in uses:
            if value.kind == REFERENCE and value.block:
                ends = [
                    loop.blocks[-1].number
                    for loop in loops
                    if user in loop.members and value.block not in loop.members
                ]
                last[value] = max(last.get(value, 0), user.number, *ends)
    return last


def _walk(draft: Draft) -> None:
    loops: dict[Block, LoopEntry] = {}
    for block in draft.c.graph.blocks:
        here, sources = draft.start(block), block.predecessors
        if any(source.number >= block.number for source in sources):
            loops[block] = LoopEntry(here, draft.blocks[sources[0]])
        elif len(sources) > 1 or block.phis:
            merge(here, [draft.blocks[source] for source in sources])
        elif sources:
            here.objects |= draft.blocks[sources[0]].objects
        for node in block.nodes[:-1]:
            visit(here, node)
        here.use_real_arguments(block.nodes[-1])
        for successor in block.successors:
            if successor in loops:
                loops[successor].close(here)


def _apply(draft: Draft) -> None:
    for node, arguments in draft.arguments.items():
        node.args = arguments
    for block, drafted in draft.blocks.items():
        block.phis, block.nodes = drafted.phis, [*drafted.nodes, block.nodes[-1]]
        for node in *block.phis, *block.nodes:
            node.block = block


def analyze_escapes(c: Compilation) -> None:
    if not any(node.op == "allocate" for node in c.graph.nodes()):
        return
    limits, last_uses = dict[Limit, None](), _last_uses(c)
    for _ in range(_MAX_WALKS):
        draft = Draft(c, limits, last_uses)
        _walk(draft)
        if not draft.new_limits:
            note_allocations(draft)
            _apply(draft)
            return
        limits |= draft.new_limits
