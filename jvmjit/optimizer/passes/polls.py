"""Lets the collector stop every loop, without a poll in the inner loops that count.

A poll keeps LLVM from vectorising. So a counted inner loop has none if it is short and an array
bounds it, and is otherwise cut into strips, with a poll between them. The header's test is made
once more where a strip ends, so the header must have no effects.
"""

from jvmjit.frontend.descriptors import INT, LONG, VOID

from ..compilation import Compilation
from ..ir import MAX_INT, MIN_INT, Block, Effect, Node, Position
from ..loops import Counter, Loop, find_loops
from ..rewrites import int_range

_STRIP_LENGTH = 16384
_FEW_TRIPS = 256
_SHORTEST_STRIP = 8


def _poll(c: Compilation, loop: Loop) -> Node:
    poll, state = Node("poll", VOID), loop.preheader.entry_state
    position = state.position if state and state.position else Position(c.method, 0, None)
    poll.position = position._replace(bci=position.method.flow.blocks[position.bci].bci)
    return poll


def _cut_into_strips(c: Compilation, loop: Loop, counter: Counter) -> None:
    header, before, graph = loop.header, loop.preheader, c.graph
    end = header.nodes[-1]
    stays_if_true = header.successors[0] is counter.body
    way_out = header.successors[stays_if_true]
    poll = _poll(c, loop)
    outer, decide = Block(before.frequency), Block(before.frequency)
    again = Block(before.frequency / 100)
    before.successors, outer.predecessors = [outer], [before]
    for phi in header.phis:
        phi.args[0] = outer.add_phi(phi.kind, [phi.args[0], phi])
    start = outer.add(Node("i2l", LONG, [counter.phi.args[0]]))
    stride = graph.constant(LONG, counter.step * _STRIP_LENGTH)
    ends = (
        outer.add(Node("ladd", LONG, [start, stride])),
        outer.add(Node("i2l", LONG, [counter.limit])),
    )
    nearer = outer.add(Node("machine", LONG, ends, "min" if counter.step > 0 else "max"))
    strip_limit = outer.add(Node("l2i", INT, [nearer]))
    outer.add(Node("jump", VOID))
    outer.successors, header.predecessors[0] = [header], outer

    test = end.args[0]
    decide.add(Node("branch", VOID, [decide.add(Node("compare", INT, test.args, test.info))]))
    in_strip = [counter.phi if arg is counter.phi else strip_limit for arg in test.args]
    end.args[0] = header.add_before_end(Node("compare", INT, in_strip, test.info))
    header.successors[stays_if_true], decide.predecessors = decide, [header]
    decide.successors = [again, way_out] if stays_if_true else [way_out, again]
    again.predecessors, way_out.predecessors = [decide], [decide]
    again.add(poll)
    again.jump(outer)


def _is_short(loop: Loop, counter: Counter) -> bool:
    if counter.first.op == counter.limit.op == "constant":
        return bool(abs(counter.limit.value - counter.first.value) <= _STRIP_LENGTH)
    return loop.header.is_bounded and loop.trips < _FEW_TRIPS


def _may_wrap(loop: Loop, counter: Counter) -> bool:
    """Then the loop may never end. The predicates for its range checks rule that out."""
    reach = abs(counter.step) - (not counter.includes_limit)
    low, high = int_range(counter.limit)
    return not loop.header.is_bounded and (
        high + reach > MAX_INT if counter.step > 0 else low - reach < MIN_INT
    )


def _can_repeat(header: Block) -> bool:
    return all(
        node.effect in (Effect.PURE, Effect.READ) or node.op in ("state", "virtual", "pin")
        for node in header.nodes[:-1]
    )


def insert_polls(c: Compilation) -> None:
    for loop in find_loops(c.graph):
        has_calls = any(node.op in ("call", "runtime_call") for node in loop.nodes())
        counter = loop.counter() if loop.is_innermost and not has_calls else None
        if counter and not _may_wrap(loop, counter):
            if _is_short(loop, counter):
                continue
            if loop.trips > _SHORTEST_STRIP and _can_repeat(loop.header):
                _cut_into_strips(c, loop, counter)
                continue
        for latch in loop.latches:
            latch.add_before_end(_poll(c, loop))
    c.graph.order()
