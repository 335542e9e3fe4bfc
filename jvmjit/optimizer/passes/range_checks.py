"""Replaces the range checks of a counted loop by checks of the first and last index before it.

An index must be `scale * counter + offset` with invariant ints. Java computes that modulo 2^32; the
predicates compute it in 64 bits, where it cannot overflow. If it is in range at both ends, it is
so in between, where the two agree. The loop then uses the 64-bit index, which LLVM can vectorise.
"""

from typing import NamedTuple

from jvmjit._runtime import lib
from jvmjit.frontend.descriptors import INT, LONG

from ..compilation import Compilation
from ..ir import Block, Node
from ..loops import Counter, Loop, find_loops
from ..predicates import Preheader

_MAX_INT = 2**31 - 1
FEWEST_TRIPS = 3  # below this, the predicates cost more than the checks


class Linear(NamedTuple):
    scale: Node
    offset: Node


class _LoopRanges:
    def __init__(self, c: Compilation, loop: Loop, counter: Counter) -> None:
        self._c, self._loop, self._counter = c, loop, counter
        self._before = Preheader(c, loop)
        self._ends: tuple[Node, Node, Node] | None = None

    def _linear(self, node: Node, depth: int = 6) -> Linear | None:
        graph, add, counter = self._c.graph, self._before.add, self._counter
        if self._loop.is_invariant(node):
            return Linear(graph.integer(0), node)
        if (step := self._loop.step_of(node)) and step % counter.step == 0 and node.kind == INT:
            scale = graph.integer(step // counter.step)
            start = (
                graph.integer(0)
                if node is counter.phi
                else add("isub", INT, node.args[0], add("imul", INT, counter.first, scale))
            )
            return Linear(scale, start)
        if node.op not in ("iadd", "isub", "imul", "ishl") or not depth:
            return None
        a, b = (self._linear(arg, depth - 1) for arg in node.args)
        if not a or not b:
            return None
        if node.op in ("iadd", "isub"):
            return Linear(
                add(node.op, INT, a.scale, b.scale), add(node.op, INT, a.offset, b.offset)
            )
        if node.op == "imul" and a.scale.value == 0:
            a, b = b, a
        if b.scale.value != 0:
            return None
        return Linear(add(node.op, INT, a.scale, b.offset), add(node.op, INT, a.offset, b.offset))

    def _counter_ends(self) -> tuple[Node, Node, Node]:
        """The counter's first and last values as longs, and whether the body never runs."""
        if not self._ends:
            add, counter = self._before.add, self._counter
            sign, size = (1 if counter.step > 0 else -1), abs(counter.step)

            def long(value: int) -> Node:
                return self._c.graph.constant(LONG, value)

            first = add("i2l", LONG, counter.first)
            bound = add(
                "ladd",
                LONG,
                add("i2l", LONG, counter.limit),
                long(0 if counter.includes_limit else -sign),
            )
            distance = add("lsub", LONG, *(bound, first)[::sign])
            last = (
                bound
                if size == 1
                else add(
                    "ladd",
                    LONG,
                    first,
                    add("lmul", LONG, add("ldiv", LONG, distance, long(size)), long(counter.step)),
                )
            )
            if size > 1 or counter.includes_limit:
                beyond = add("ladd", LONG, bound, long(counter.step))
                ordered = (beyond, long(_MAX_INT)) if sign > 0 else (long(-_MAX_INT - 1), beyond)
                self._before.require(add("compare", INT, *ordered, info="le"), lib.TRAP_PREDICATE)
            self._ends = first, last, add("compare", INT, distance, long(0), info="lt")
            # A step that comes before the test is also taken after the last iteration.
            stepped = counter.phi.args[1]
            if stepped.args[0] is counter.phi and counter.body.dominates(stepped.block):
                stepped.info = "no_overflow"
        return self._ends

    def _predicate(self, index: Linear, length: Node, reason: int) -> tuple[Node, Node, Node]:
        add, (first, last, is_empty) = self._before.add, self._counter_ends()
        scale, offset = (add("i2l", LONG, part) for part in index)
        # An int compared without sign: a negative length lets everything below it pass.
        limit = add(
            "i2l",
            LONG,
            add("machine", INT, length, self._c.graph.integer(0), info="max")
            if length.op != "length"
            else length,
        )
        tests = [
            add(
                "compare",
                INT,
                add("ladd", LONG, add("lmul", LONG, end, scale), offset),
                limit,
                info="ult",
            )
            for end in (first, last)
        ]
        return (
            self._before.require(add("ior", INT, add("iand", INT, *tests), is_empty), reason),
            scale,
            offset,
        )

    def _why_kept(self, test: Node, reason: int | None) -> str:
        if not self._loop.is_invariant(test.args[1]):
            return "the array may be another one in each iteration"
        if reason is None:
            return "few iterations reach it, or a check before the loop has failed"
        if self._loop.is_invariant(test.args[0]):
            return "the index is fixed, but the check could not leave the loop"
        return "the index is not of the form a * i + b in the loop's counter i"

    def _widen(self, access: Node, block: Block, checked: Node, scale: Node, offset: Node) -> None:
        """One check may stand for several lanes, whose indexes are a constant further on."""
        index = access.args[1]
        start, lane = index.args if index.op == "ladd" else (index, None)
        if (start.args[0] if start.op == "i2l" else start) is not checked:
            return
        counter = block.add(Node("i2l", LONG, [self._counter.phi]))
        index = block.add(Node("lmul", LONG, [counter, scale], "no_overflow"))
        for term in filter(None, (offset, lane)):
            index = block.add(Node("ladd", LONG, [index, term], "no_overflow"))
        access.args[1] = index

    def remove_checks(self) -> None:
        loop, counter = self._loop, self._counter
        wide: dict[Node, tuple[Node, Node, Node]] = {}  # by guard: its index, scale and offset
        for block in loop.blocks:
            reason = self._before.reason_for(block) if counter.body.dominates(block) else None
            nodes, block.nodes = block.nodes, []
            for node in nodes:
                test = node.args[0] if node.op == "guard" and node.info.expected else node
                if (
                    test is not node
                    and test.op == "compare"
                    and test.info == "ult"
                    and test.args[0].kind == INT
                ):
                    index = (
                        self._linear(test.args[0])
                        if reason is not None
                        and loop.is_invariant(test.args[1])
                        # The predicate also passes for an empty loop, so the load must stay inside.
                        and not loop.is_invariant(test.args[0])
                        else None
                    )
                    if index and reason is not None:
                        self._c.note(
                            "check",
                            node.position,
                            "range check",
                            "hoisted",
                            "the first and last index are checked before the loop",
                        )
                        node.replacement, *parts = self._predicate(index, test.args[1], reason)
                        wide[node] = test.args[0], parts[0], parts[1]
                        continue
                    self._c.kept_checks.setdefault(node, self._why_kept(test, reason))
                if node.op in ("load_element", "store_element") and node.args[2] in wide:
                    self._widen(node, block, *wide[node.args[2]])
                block.add(node)
        loop.header.is_bounded = bool(wide)


def remove_range_checks(c: Compilation) -> None:
    for loop in find_loops(c.graph):
        if (counter := loop.counter()) and loop.trips > FEWEST_TRIPS:
            _LoopRanges(c, loop, counter).remove_checks()
    for node in c.graph.nodes():
        node.resolve_inputs()
