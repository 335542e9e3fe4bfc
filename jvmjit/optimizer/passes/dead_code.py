"""Removes the nodes whose values nothing needs.

An allocation is among them: all that a program could notice of it is an OutOfMemoryError, which no
program can count on.
"""

from ..compilation import Compilation
from ..ir import Effect, Node

_DROPPABLE = (Effect.PURE, Effect.READ, Effect.FRESH)


def remove_dead_code(c: Compilation, keeps_states: bool = False) -> None:
    """`keeps_states` is for the later passes that add guards and allocations, which need them."""
    graph = c.graph
    pending = [node for node in graph.nodes() if node.effect not in _DROPPABLE]
    if keeps_states:
        pending += filter(None, (s for b in graph.blocks for s in (b.entry_state, b.own_state)))
    live: set[Node] = set(pending)
    while pending:
        node = pending.pop()
        if not keeps_states and node.op not in ("guard", "allocate"):
            node.state = None
        for used in (*node.args, node.state) if node.state else node.args:
            if used not in live:
                live.add(used)
                pending.append(used)
    for block in graph.blocks:
        block.phis = [phi for phi in block.phis if phi in live]
        block.nodes = [node for node in block.nodes if node in live]
