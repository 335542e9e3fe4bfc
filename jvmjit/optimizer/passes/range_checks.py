"""Replaces the range checks of a counted loop by checks of the first and last index before it.

An index must be `scale * counter + offset` with invariant ints. Java computes that modulo 2^32; the
predicates compute it in 64 bits, where it cannot overflow. If it is in range at both ends, it is
so in between, where the two agree. The loop then uses the 64-bit index, which LLVM can vectorise.
"""

from functools import cached_property
from typing import NamedTuple

from jvmjit._runtime import lib
from jvmjit.frontend.descriptors import INT, LONG

from ..compilation import Compilation
from ..ir import MAX_INT, MIN_INT, NO_OVERFLOW, Block, Node
from ..loops import Counter, Loop, find_loops
from ..predicates import Preheader

FEWEST_TRIPS = 3  # below this, the predicates cost more than the checks


class Linear(NamedTuple):
    scale: Node
    offset: Node


class Ends(NamedTuple):
    """A counter's first and last values, as longs."""

    first: Node
    last: Node
    is_empty: Node  # whether the body never runs


def _range_test(node: Node) -> Node | None:
    """The comparison of an index with a length, if the node is a range check."""
    if node.op != "guard" or not node.info.expected:
        return None
    test = node.args[0]
    return test if (test.op, test.info) == ("compare", "ult") and test.args[0].kind == INT else None


class _LoopRanges:
    def __init__(self, c: Compilation, loop: Loop, counter: Counter) -> None:
        self._c, self._loop, self._counter = c, loop, counter
        self._before = Preheader(c, loop)
        self._wide: dict[Node, Linear] = {}  # the index of each check that has gone, in longs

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

    @cached_property
    def _ends(self) -> Ends:
        """Also makes sure that the counter does not wrap."""
        add, counter = self._before.add, self._counter
        sign, size = (1 if counter.step > 0 else -1), abs(counter.step)

        def long(value: int) -> Node:
            return self._c.graph.constant(LONG, value)

        first, limit = add("i2l", LONG, counter.first), add("i2l", LONG, counter.limit)
        last = bound = add("ladd", LONG, limit, long(0 if counter.includes_limit else -sign))
        distance = add("lsub", LONG, *(bound, first)[::sign])
        if size > 1:
            steps = add("ldiv", LONG, distance, long(size))
            last = add("ladd", LONG, first, add("lmul", LONG, steps, long(counter.step)))
        if size > 1 or counter.includes_limit:
            beyond = add("ladd", LONG, bound, long(counter.step))
            ordered = (beyond, long(MAX_INT)) if sign > 0 else (long(MIN_INT), beyond)
            self._before.require(add("compare", INT, *ordered, info="le"), lib.TRAP_PREDICATE)
        # A step that comes before the test is also taken after the last iteration.
        stepped = counter.phi.args[1]
        if stepped.args[0] is counter.phi and counter.body.dominates(stepped.block):
            stepped.info = NO_OVERFLOW
        return Ends(first, last, add("compare", INT, distance, long(0), info="lt"))

    def _replace(self, guard: Node, test: Node, reason: int) -> bool:
        """Whether a predicate could take the range check's place."""
        add, (checked, length) = self._before.add, test.args
        # The predicate also passes for an empty loop, so the load must stay inside.
        if self._loop.is_invariant(checked) or not self._loop.is_invariant(length):
            return False
        index = self._linear(checked)
        if not index:
            return False
        first, last, is_empty = self._ends
        scale, offset = self._wide[guard] = Linear(*(add("i2l", LONG, part) for part in index))
        if length.op != "length":
            # An int compared without sign: a negative length lets everything below it pass.
            length = add("machine", INT, length, self._c.graph.integer(0), info="max")
        limit = add("i2l", LONG, length)

        def fits(end: Node) -> Node:
            wide = add("ladd", LONG, add("lmul", LONG, end, scale), offset)
            return add("compare", INT, wide, limit, info="ult")

        holds = add("ior", INT, add("iand", INT, fits(first), fits(last)), is_empty)
        guard.replacement = self._before.require(holds, reason)
        how = "the first and last index are checked before the loop"
        self._c.note("check", guard.position, "range check", "hoisted", how)
        return True

    def _why_kept(self, test: Node, reason: int | None) -> str:
        if not self._loop.is_invariant(test.args[1]):
            return "the array may be another one in each iteration"
        if reason is None:
            return "few iterations reach it, or a check before the loop has failed"
        if self._loop.is_invariant(test.args[0]):
            return "the index is fixed, but the check could not leave the loop"
        return "the index is not of the form a * i + b in the loop's counter i"

    def _widen(self, access: Node, block: Block) -> None:
        """One check may stand for several lanes, whose indexes are a constant further on."""
        index, guard = access.args[1:3]
        checked, (scale, offset) = guard.args[0].args[0], self._wide[guard]
        start, lane = index.args if index.op == "ladd" else (index, None)
        if (start.args[0] if start.op == "i2l" else start) is not checked:
            return
        counter = block.add(Node("i2l", LONG, [self._counter.phi]))
        index = block.add(Node("lmul", LONG, [counter, scale], NO_OVERFLOW))
        for term in filter(None, (offset, lane)):
            index = block.add(Node("ladd", LONG, [index, term], NO_OVERFLOW))
        access.args[1] = index

    def remove_checks(self) -> None:
        loop, counter = self._loop, self._counter
        for block in loop.blocks:
            reason = self._before.reason_for(block) if counter.body.dominates(block) else None
            nodes, block.nodes = block.nodes, []
            for node in nodes:
                if test := _range_test(node):
                    if reason is not None and self._replace(node, test, reason):
                        continue
                    self._c.kept_checks.setdefault(node, self._why_kept(test, reason))
                elif node.op in ("load_element", "store_element") and node.args[2] in self._wide:
                    self._widen(node, block)
                block.add(node)
        loop.header.is_bounded = bool(self._wide)


def remove_range_checks(c: Compilation) -> None:
    for loop in find_loops(c.graph):
        if (counter := loop.counter()) and loop.trips > FEWEST_TRIPS:
            _LoopRanges(c, loop, counter).remove_checks()
    c.graph.apply_replacements()
