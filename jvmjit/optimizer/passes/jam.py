"""Runs several iterations of an outer loop side by side, as lanes, through its inner loops.

An inner loop that adds up a sum waits for each addition, or is too short to vectorise. The sums of
neighbouring outer iterations are independent, so they can share that wait, and vector registers.
No sum changes its order.

The outer loop's body must be a *head* that only reads, and whose branches go the same way in every
lane, and then a *tail* without loops or calls. The heads run together, and then the tails in their
order. That is safe if no tail writes what a head reads, which guards check. A guard that fails in
the heads goes on in the first lane, which is all that Java has begun. The original loop follows,
for the iterations that are left over.
"""

import copy
from collections.abc import Callable, Iterable
from typing import NamedTuple

from jvmjit._runtime import lib
from jvmjit.frontend.descriptors import INT, LONG, VOID, Kind

from ..compilation import Compilation
from ..ir import MIN_INT, NO_OVERFLOW, Block, Check, Effect, Node
from ..loops import Counter, Loop, find_loops

_SCALAR_LANES, _VECTOR_LANES = 4, 8
_FEWEST_TRIPS = 24
_LARGEST_HEAD, _LARGEST_TAIL = 40, 24  # in operations that each lane has of its own
_BOOKKEEPING = frozenset(("state", "virtual", "pin", "phi", "refine", "jump", "branch"))
_STORES = {"load_element": "store_element", "load_field": "store_field"}


class Refusal(Exception):
    """Its message tells the user why a loop is left alone."""


class Plan(NamedTuple):
    head: list[Block]
    tail: list[Block]
    varying: set[Node]  # from lane to lane
    consecutive: set[Node]  # those among them that are one more in each lane
    stores: list[Node]
    lane_count: int


def _nodes(blocks: Iterable[Block]) -> list[Node]:
    return [node for block in blocks for node in (*block.phis, *block.nodes)]


def _dependents(nodes: list[Node], sources: Iterable[Node]) -> set[Node]:
    """States are left out, since the heads use only the first lane's."""
    found, size = set(sources), 0
    while len(found) > size:
        size = len(found)
        for node in nodes:
            if node.op not in ("state", "virtual") and not found.isdisjoint(node.args):
                found.add(node)
    return found


def _consecutive(nodes: list[Node], counter: Node, varying: set[Node]) -> set[Node]:
    found = {counter}
    for node in nodes:
        orders = {"iadd": (node.args, node.args[::-1]), "isub": (node.args,)}.get(node.op, ())
        if any(a in found and b not in varying for a, b in orders):
            found.add(node)
    return found


def _is_shared_range_check(guard: Node | None, consecutive: set[Node], varying: set[Node]) -> bool:
    test = guard.args[0] if guard and guard.op == "guard" and guard.info.expected else None
    return bool(
        test
        and (test.op, test.info) == ("compare", "ult")
        and test.args[0] in consecutive
        and test.args[1].op == "length"
        and test.args[1] not in varying
    )


def _reads_neighbours(node: Node, consecutive: set[Node], varying: set[Node]) -> bool:
    return (
        node.op == "load_element"
        and node.args[0] not in varying
        and _is_shared_range_check(node.args[2], consecutive, varying)
        and node.args[2].args[0].args[0] is node.args[1]
    )


def _split(loop: Loop, inner: list[Loop]) -> tuple[list[Block], list[Block]]:
    """The head and the tail, which starts where the last inner loop ends."""
    last = max(block.number for each in inner for block in each.blocks)
    nest = max(inner, key=lambda each: (each.blocks[-1].number == last, len(each.blocks)))
    exits = {way for block in nest.blocks for way in block.successors} - nest.members
    start = exits.pop()
    tail = [block for block in loop.blocks if start.dominates(block)]
    leaves = any(not loop.members.issuperset(block.successors) for block in loop.blocks[1:])
    ends_in_tail = len(loop.latches) == 1 and loop.latches[0] in tail
    if exits or leaves or not ends_in_tail or any(each.header in tail for each in inner):
        raise Refusal("it has more than one way through")
    return [block for block in loop.blocks if block not in tail], tail


def _safe_stores(loop: Loop, head: list[Node], tail: list[Node]) -> list[Node]:
    """The tail's, if they are all the effects and guards can keep the heads apart from them."""
    harmless = Effect.PURE, Effect.READ, Effect.CHECK
    stores = [node for node in tail if node.op in _STORES.values()]
    for node in *head, *tail:
        if node.effect not in harmless and node.op not in _BOOKKEEPING and node not in stores:
            raise Refusal("it calls or allocates, or its inner loop writes")
    for load, store in ((a, b) for a in head for b in stores if _may_overlap(a, b)):
        target = store.args[0]
        if store.op == "store_field" or not loop.is_invariant(target):
            raise Refusal("it may write what the next iteration reads")
        if load.args[0].base is target.base:
            raise Refusal("it writes the array that it reads")
    return stores


def _may_overlap(load: Node, store: Node) -> bool:
    return _STORES.get(load.op) == store.op and load.info == store.info


def _plan(loop: Loop, counter: Counter, inner: list[Loop]) -> Plan | None:
    """None if there would be nothing to gain."""
    sums = [phi for each in inner for phi in each.header.phis]
    changing = _dependents(_nodes(loop.blocks), [counter.phi])
    if changing.isdisjoint(sums) or counter.step != 1 or loop.trips < _FEWEST_TRIPS:
        return None
    head_blocks, tail_blocks = _split(loop, inner)
    head, tail = _nodes(head_blocks), _nodes(tail_blocks)
    stores = _safe_stores(loop, head, tail)
    carried = set(loop.header.phis) - {counter.phi}
    if _dependents(head, carried) != carried:
        raise Refusal("its inner loop uses a result of the iteration before")
    varying = _dependents(head[len(loop.header.phis) :], [counter.phi])
    if any(block.nodes[-1] in varying for block in head_blocks[1:]):
        raise Refusal("its inner loop branches differently in each iteration")
    for nodes, largest in (varying, _LARGEST_HEAD), (tail, _LARGEST_TAIL):
        if sum(node.op not in _BOOKKEEPING for node in nodes) > largest:
            raise Refusal("it is too large")
    consecutive = _consecutive(head, counter.phi, varying)
    loads = [
        node
        for node in _nodes(block for each in inner if each.is_innermost for block in each.blocks)
        if node.effect is Effect.READ and node in varying
    ]
    if loads and all(_reads_neighbours(load, consecutive, varying) for load in loads):
        return Plan(head_blocks, tail_blocks, varying, consecutive, stores, _VECTOR_LANES)
    # LLVM vectorises a sum of integers by itself.
    if any(phi.kind in "FD" for phi in varying.intersection(sums)):
        return Plan(head_blocks, tail_blocks, varying, consecutive, stores, _SCALAR_LANES)
    return None


class _Jammer:
    def __init__(self, c: Compilation, loop: Loop, counter: Counter, plan: Plan) -> None:
        self._graph, self._loop, self._counter, self._plan = c.graph, loop, counter, plan
        self._lanes: list[dict[Node, Node]] = [{} for _ in range(plan.lane_count)]
        self._unfinished: list[tuple[Node, dict[Node, Node]]] = []  # they may name later nodes
        assert loop.header.own_state
        self._state = loop.header.own_state

    def _copy(self, node: Node, block: Block, values: dict[Node, Node]) -> Node:
        clone = values[node] = copy.copy(node)
        clone.block, clone.args = block, [values.get(arg, arg) for arg in node.args]
        clone.state = node.state and values.get(node.state, node.state)
        (block.phis if node.op == "phi" else block.nodes).append(clone)
        if node.op in ("phi", "virtual"):
            self._unfinished.append((node, values))
        return clone

    def _copy_blocks(
        self, blocks: list[Block], copy_node: Callable[[Node, Block], object]
    ) -> list[Block]:
        """With the edges among them."""
        clones = {block: Block(block.frequency / len(self._lanes)) for block in blocks}
        for block, clone in clones.items():
            clone.is_protected = block.is_protected
            clone.predecessors = [clones[each] for each in block.predecessors if each in clones]
            clone.successors = [clones[each] for each in block.successors if each in clones]
            for node in *block.phis, *block.nodes:
                copy_node(node, clone)
            clone.entry_state = block.entry_state and self._lanes[0][block.entry_state]
        for node, values in self._unfinished:
            values[node].args = [values.get(arg, arg) for arg in node.args]
        self._unfinished.clear()
        return list(clones.values())

    def _add(self, block: Block, op: str, kind: Kind, *args: Node, info: object = None) -> Node:
        return block.add(Node(op, kind, args, info))

    def _guard(self, block: Block, test: Node, expected: bool, original: Node) -> Node:
        assert self._state.position
        check = Check(expected, lib.TRAP_REORDERED, self._state.position)
        guard = self._add(block, "guard", VOID, test, info=check)
        guard.state = self._lanes[0][self._state]
        guard.position, guard.bci = original.position, original.bci
        return guard

    def _all_below(self, block: Block, first: Node, limit: Node, comparison: str) -> Node:
        """Whether each lane's value is below the limit, given the first lane's."""
        integer, last = self._graph.integer, len(self._lanes) - 1
        least = 0 if comparison == "ult" else MIN_INT
        clamped = self._add(block, "machine", INT, limit, integer(least + last), info="max")
        lowered = self._add(block, "iadd", INT, clamped, integer(-last))
        return self._add(block, "compare", INT, first, lowered, info=comparison)

    def _keep_apart(self, load: Node, block: Block, values: dict[Node, Node]) -> None:
        for store in self._plan.stores:
            if _may_overlap(load, store):
                array = values.get(load.args[0], load.args[0])
                is_same = self._add(block, "compare", INT, array, store.args[0], info="eq")
                self._guard(block, is_same, False, load)

    def _copy_for_lane(self, node: Node, block: Block, lane: int) -> None:
        values = self._lanes[lane]
        self._keep_apart(node, block, values)
        if _reads_neighbours(node, self._plan.consecutive, self._plan.varying):
            # In 64 bits, LLVM can see that the elements are next to each other.
            start = self._add(block, "i2l", LONG, self._lanes[0][node.args[1]])
            offset = self._graph.constant(LONG, lane)
            index = self._add(block, "ladd", LONG, start, offset, info=NO_OVERFLOW)
            self._copy(node, block, values).args[1] = index
        elif node.op == "guard" and lane:
            values[node] = self._guard(block, values[node.args[0]], node.info.expected, node)
        else:
            self._copy(node, block, values)

    def _copy_head_node(self, node: Node, block: Block) -> None:
        plan, first, counter = self._plan, self._lanes[0], self._counter
        if node.block is self._loop.header and node.op == "phi":
            first[node] = block.add_phi(node.kind, [node.args[0]])
            first[node].type = node.type
        elif node is self._loop.header.nodes[-1]:
            limit = counter.limit
            self._add(
                block, "branch", VOID, self._all_below(block, first[counter.phi], limit, "lt")
            )
        elif _is_shared_range_check(node, plan.consecutive, plan.varying):
            index, length = (first.get(arg, arg) for arg in node.args[0].args)
            first[node] = self._guard(
                block, self._all_below(block, index, length, "ult"), True, node
            )
        elif node in plan.varying:
            for lane in range(len(self._lanes)):
                self._copy_for_lane(node, block, lane)
            return
        else:
            self._keep_apart(node, block, first)
            self._copy(node, block, first)
        for lane, values in enumerate(self._lanes):
            if node is counter.phi and lane:
                values[node] = self._add(block, "iadd", INT, first[node], self._graph.integer(lane))
            elif node in first:
                values[node] = first[node]

    def _copy_tail(self, lane: int) -> list[Block]:
        """The head's states describe the first lane, so the others go back to their own start."""
        values, header = self._lanes[lane], self._loop.header
        own_state = [node for node in header.nodes if node.op == "virtual" or node is self._state]

        def copy_node(node: Node, block: Block) -> None:
            if lane and node is self._plan.tail[0].nodes[0]:
                for part in own_state:
                    self._copy(part, block, values)
            clone = self._copy(node, block, values)
            if lane and node.state and node.state.block in self._plan.head:
                clone.state = values[self._state]

        return self._copy_blocks(self._plan.tail, copy_node)

    def _next_values(self, lane: int) -> dict[Node, Node]:
        values, header = self._lanes[lane], self._loop.header
        carried = [phi for phi in header.phis if phi is not self._counter.phi]
        return {phi: values.get(phi.args[1], phi.args[1]) for phi in carried}

    def jam(self) -> None:
        loop, plan, first, count = self._loop, self._plan, self._lanes[0], len(self._lanes)
        head = self._copy_blocks(plan.head, self._copy_head_node)
        header, last = head[0], head[plan.head.index(plan.tail[0].predecessors[0])]
        way = plan.tail[0].predecessors[0].successors.index(plan.tail[0])
        for lane in range(count):
            self._lanes[lane] |= self._next_values(lane - 1) if lane else {}
            tail = self._copy_tail(lane)
            last.successors.insert(way, tail[0])
            tail[0].predecessors = [last]
            last, way = tail[plan.tail.index(loop.latches[0])], 0
        counter = first[self._counter.phi]
        counter.args.append(
            last.add_before_end(Node("iadd", INT, [counter, self._graph.integer(count)]))
        )
        for phi, value in self._next_values(count - 1).items():
            first[phi].args.append(value)
        loop.preheader.successors, header.predecessors = [header], [loop.preheader]
        last.link(header)
        self._leave_the_rest(header)

    def _leave_the_rest(self, jammed_header: Block) -> None:
        loop, first = self._loop, self._lanes[0]
        between = Block(loop.preheader.frequency)
        between.entry_state, between.is_protected = first[self._state], loop.preheader.is_protected
        jammed_header.link(between)
        between.add(Node("jump", VOID))
        between.successors, loop.header.predecessors[0] = [loop.header], between
        for phi in loop.header.phis:
            phi.args[0] = first[phi]
        share = len(self._lanes) / 2 / loop.trips
        for block in loop.blocks:
            block.frequency *= share


def _try_to_jam(c: Compilation, loop: Loop, inner: list[Loop]) -> bool:
    counter, state = loop.counter(), loop.header.own_state
    if not (counter and state and state.position):
        return False
    try:
        plan = _plan(loop, counter, inner)
        if plan and c.has_trapped(state.position, lib.TRAP_REORDERED):
            raise Refusal("a check has failed in one of them")
    except Refusal as reason:
        c.note("loop", state.position, "outer loop", "one iteration at a time", str(reason))
        return False
    if plan:
        _Jammer(c, loop, counter, plan).jam()
        reason_text = f"{plan.lane_count} iterations share the inner loop"
        c.note("loop", state.position, "outer loop", "jammed", reason_text)
    return bool(plan)


def jam_loops(c: Compilation) -> bool:
    """Whether it has jammed any. The lanes then repeat each other's invariant nodes."""
    loops, jammed = find_loops(c.graph) if c.speculates else [], list[Loop]()
    for loop in loops:
        inner = [each for each in loops if each is not loop and each.header in loop.members]
        if inner and not any(each in jammed for each in inner) and _try_to_jam(c, loop, inner):
            jammed.append(loop)
    if jammed:
        c.graph.order()
    return bool(jammed)
