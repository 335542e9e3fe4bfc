"""Removes branches whose two ways do nothing, and joins blocks that always follow each other.

Inlined methods that return a condition leave such branches, which hide a loop's test. A way whose
`pin` still proves something is not empty, so nothing loses the test that it depends on.
"""

from jvmjit.frontend.descriptors import VOID

from ..compilation import Compilation
from ..ir import Block, Node


def _skip_empty_branch(block: Block) -> None:
    if block.nodes[-1].op != "branch":
        return
    first, second = block.successors
    if any(len(way.nodes) > 1 or way.nodes[0].op != "jump" for way in (first, second)):
        return
    meeting = first.successors[0]
    if second.successors[0] is meeting and len(meeting.predecessors) == 2 and not meeting.phis:
        block.nodes.pop()
        block.add(Node("jump", VOID))
        block.successors, meeting.predecessors = [meeting], [block]
        first.nodes = second.nodes = []


def _absorb_successor(block: Block) -> bool:
    follower = block.successors[0] if block.nodes[-1].op == "jump" else None
    if not follower or len(follower.predecessors) > 1 or follower.phis:
        return False
    block.nodes.pop()
    for node in follower.nodes:
        block.add(node)
    block.successors, follower.nodes = follower.successors, []
    block.entry_state, block.is_protected = follower.entry_state, follower.is_protected
    for successor in block.successors:
        successor.predecessors[successor.predecessors.index(follower)] = block
    return True


def straighten(c: Compilation) -> None:
    for block in reversed(c.graph.blocks):
        while block.nodes:
            _skip_empty_branch(block)
            if not _absorb_successor(block):
                break
    c.graph.order()
