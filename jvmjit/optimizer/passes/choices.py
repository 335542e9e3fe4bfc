"""Computes both ways of a small branch that goes either way, and chooses between the results.

A mispredicted branch costs more than a few loads. Those are safe to do early when nothing that they
use is proved by the branch, which is so if the way has no `pin` left. LLVM cannot know that.
"""

from jvmjit.frontend.descriptors import VOID

from ..compilation import Compilation
from ..ir import Block, Effect, Node

_LEAST_SHARE = 0.15
_MOST_NODES = 4  # on each way
_CHEAP_VERBS = (
    "add",
    "sub",
    "mul",
    "neg",
    "and",
    "or",
    "xor",
    "shl",
    "shr",
    "ushr",
    "2l",
    "2i",
    "2b",
    "2c",
    "2s",
)
_CHEAP = frozenset(
    (
        "compare",
        "choose",
        "load_field",
        "load_element",
        *(prefix + verb for prefix in "il" for verb in _CHEAP_VERBS),
    )
)


def _is_cheap(node: Node) -> bool:
    return node.op in _CHEAP or (node.op == "machine" and node.info in ("min", "max", "abs"))


def _place(store: Node) -> tuple[object, ...]:
    """Without an element's proof, since that of either way will do."""
    return store.op, store.info, store.args[0].base, *store.args[1:-1][:1]


def _convert(block: Block) -> None:
    end, ways = block.nodes[-1], block.successors
    if end.op != "branch" or any(way.nodes[-1].op != "jump" for way in ways):
        return
    meeting, bodies = ways[0].successors[0], [way.nodes[:-1] for way in ways]
    frequencies = [way.frequency for way in ways]
    if ways[1].successors[0] is not meeting or min(frequencies) < sum(frequencies) * _LEAST_SHARE:
        return
    stores = [
        body.pop() for body in bodies if body and body[-1].op in ("store_field", "store_element")
    ]
    if stores and (len(stores) == 1 or _place(stores[0]) != _place(stores[1])):
        return
    if any(len(body) > _MOST_NODES or not all(map(_is_cheap, body)) for body in bodies):
        return
    # Without a load or a store, LLVM decides for itself.
    if not stores and not any(node.effect is Effect.READ for body in bodies for node in body):
        return

    def choose(a: Node, b: Node) -> Node:
        return a if a is b else block.add(Node("choose", a.kind, [end.args[0], a, b]))

    block.nodes.pop()
    for node in *bodies[0], *bodies[1]:
        block.add(node)
    if stores:
        stores[0].args[-1] = choose(*(store.args[-1] for store in stores))
        block.add(stores[0])
    kept, dropped = (meeting.predecessors.index(way) for way in ways)
    for phi in meeting.phis:
        phi.args[kept] = choose(phi.args[kept], phi.args[dropped])
    block.add(Node("jump", VOID))
    block.successors, meeting.predecessors[kept] = [meeting], block
    meeting.remove_predecessor(ways[1])


def convert_branches(c: Compilation) -> None:
    if c.speculates:
        for block in reversed(c.graph.blocks):
            _convert(block)
        c.graph.order()
