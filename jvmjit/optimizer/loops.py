"""Finds the loops of a graph, and the counters that bound them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from .ir import Block, Graph, Node


class Counter(NamedTuple):
    """A loop that goes on while `phi` has not passed `limit`."""

    phi: Node
    first: Node
    step: int
    limit: Node
    includes_limit: bool
    body: Block  # the header's successor in the loop


@dataclass(eq=False)
class Loop:
    header: Block
    latches: list[Block]
    members: set[Block]
    blocks: list[Block]  # in the graph's order
    is_innermost: bool

    @property
    def preheader(self) -> Block:
        assert self.header.dominator
        return self.header.dominator

    @property
    def trips(self) -> float:
        return self.header.frequency / max(self.preheader.frequency, 1e-30)

    @property
    def test(self) -> Node | None:
        """The comparison that the header branches on."""
        end = self.header.nodes[-1]
        return end.args[0] if end.op == "branch" and end.args[0].op == "compare" else None

    def nodes(self) -> list[Node]:
        """Without the phis."""
        return [node for block in self.blocks for node in block.nodes]

    def is_invariant(self, node: Node) -> bool:
        return node.block not in self.members

    def runs_every_time(self, block: Block) -> bool:
        return all(block.dominates(latch) for latch in self.latches)

    def step_of(self, phi: Node) -> int | None:
        """By how much each iteration changes one of the header's phis."""
        if (
            phi.op != "phi"
            or phi.block is not self.header
            or phi.kind not in "IJ"
            or len(set(phi.args[1:])) != 1
        ):
            return None
        step, value = 0, phi.args[1]
        while value.op[1:] in ("add", "sub") and value.args[1].op == "constant":
            step += value.args[1].value * (1 if value.op[1:] == "add" else -1)
            value = value.args[0]
        return step if value is phi and 0 < abs(step) < 1 << 20 else None

    def counter(self) -> Counter | None:
        test, inside = self.test, [block in self.members for block in self.header.successors]
        if not test or test.info not in ("lt", "le") or sum(inside) != 1:
            return None
        low, high = test.args if inside[0] else test.args[::-1]
        includes_limit = (test.info == "le") == inside[0]
        for phi, limit, direction in (low, high, 1), (high, low, -1):
            step = self.step_of(phi)
            if step and step * direction > 0 and phi.kind == "I" and self.is_invariant(limit):
                body = self.header.successors[not inside[0]]
                return Counter(phi, phi.args[0], step, limit, includes_limit, body)
        return None


def find_loops(graph: Graph) -> list[Loop]:
    """Inner ones first. A header's first predecessor is its only one outside the loop."""
    loops: list[Loop] = []
    for header in reversed(graph.blocks):
        latches = [block for block in header.predecessors if block.number >= header.number]
        if not latches:
            continue
        members, pending = {header}, list(latches)
        while pending:
            block = pending.pop()
            if block not in members:
                members.add(block)
                pending += block.predecessors
        blocks = sorted(members, key=lambda block: block.number)
        is_innermost = not any(loop.header in members for loop in loops)
        loops.append(Loop(header, latches, members, blocks, is_innermost))
    return loops
