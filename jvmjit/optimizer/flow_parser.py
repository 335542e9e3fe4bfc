"""Turns a method's bytecode into SSA, block by block.

What the profile has never seen becomes a trap. A check that has failed before becomes a branch to
the code that throws.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

from jvmjit._runtime import lib
from jvmjit.frontend.descriptors import INT, REFERENCE, VOID, Kind
from jvmjit.frontend.emitter import Emitter
from jvmjit.frontend.semantics import emit_block
from jvmjit.records.views import MethodView

from . import unrolling
from .block_order import BlockOrder, Visit
from .builder import Builder, Condition, DeadEnd, Path
from .compilation import Unsupported
from .ir import ANY, NON_NULL, Block, Frame, Node, ObjectType, Position

_RARELY = 1e-4


class Edge(NamedTuple):
    path: Path
    values: dict[int, Node]  # by slot
    depth: int  # of the stack


class LoopHeader(NamedTuple):
    block: Block
    phis: dict[int, Node]  # by slot
    monitors: tuple[Node, ...]


class FlowParser(Emitter[Node]):
    """The control flow. `Parser` adds the operations."""

    def __init__(
        self, b: Builder, method: MethodView, caller: FlowParser | None, entry: int
    ) -> None:
        super().__init__(method.flow)
        self.b, self.c, self.method, self.caller = b, b.c, method, caller
        self.profile = b.c.profile(method)
        self.depth: int = caller.depth + 1 if caller else 0
        self.locals: dict[int, Node] = {}
        self.returns: list[tuple[Path, Node | None]] = []
        self._caller_position = b.position if caller else None
        self._order = BlockOrder(self.flow, entry)
        self._visit = self._order.entry
        self._edges: dict[Visit, list[Edge]] = {}
        self._loop_headers: dict[Visit, LoopHeader] = {}
        self._was_decided = False  # the last branch
        self._stack_before: list[Node] = []
        self._entry_frequency = b.path.block.frequency
        self._predecessor_counts = dict.fromkeys(self.flow.blocks, 0)
        for block in self.flow.blocks.values():
            for successor in set(block.successors):
                self._predecessor_counts[successor] += 1

    def parse(self, values: dict[int, Node], depth: int = 0) -> None:
        self._edges[self._order.entry] = [Edge(self.b.path, values, depth)]
        self._parse_visits(self._order.visits)

    def _parse_visits(self, visits: Sequence[Visit]) -> None:
        for visit in visits:
            changed = self._order.changed_slots(visit) if visit in self._edges else None
            if changed is not None and self.c.settings.uses("unroll"):
                self._unroll(visit, changed)
            if visit in self._edges:
                self._parse_block(visit, changed)

    def _parse_block(self, visit: Visit, changed_by_loop: set[int] | None = None) -> None:
        self._visit = visit
        with contextlib.suppress(DeadEnd):
            self._enter_block()
            if changed_by_loop is not None:
                self._enter_loop(changed_by_loop)
            emit_block(self, self.block)

    def _unroll(self, header: Visit, changed: set[int]) -> None:
        """Parses iterations as straight code, for as long as the loop's test is decided."""
        body = self._order.members(header)
        blocks = [self.flow.blocks[start] for start, _ in body]
        size = sum(block.instructions[-1].end - block.start for block in blocks)
        for _ in range(unrolling.MOST_ROUNDS):
            edges = self._edges.get(header, [])
            if not (
                edges
                and size <= min(unrolling.LARGEST_BODY, unrolling.BUDGET - self.b.unrolled_bytes)
                and all(unrolling.has_known_end(blocks[0], edge.values, changed) for edge in edges)
            ):
                return
            self.b.unrolled_bytes += size
            self._parse_block(header)
            is_decided = self._was_decided
            self._parse_visits(body[1:])
            for visit in body:
                self._loop_headers.pop(visit, None)
            if not is_decided:
                return

    def position_at(self, bci: int) -> Position:
        return Position(self.method, bci, self._caller_position)

    def before_throwing(self) -> None:
        self._stack_before = list(self.stack)
        self.resume_building()

    def resume_building(self) -> None:
        self.b.position = self.position_at(self.reported_bci)
        self.b.emitter = self
        self.b.capture_state, self.b.is_protected = self._capture_state, self.is_protected

    def _live_values(self, bci: int, stack: Sequence[Node]) -> dict[int, Node]:
        values = dict(enumerate(stack, self.flow.stack_base))
        for slot, kind in self.flow.variables(self.flow.live_before(bci)):
            values[slot] = self.load(slot, kind)
        return values

    def _capture_state(self) -> Node:
        frames, args = [], list[Node]()
        parser: FlowParser | None = self
        while parser:
            is_calling = parser is not self
            stack = parser.stack if is_calling else self._stack_before
            values = parser._live_values(parser.bci, stack)
            entry = parser.bci | is_calling * lib.ENTRY_AFTER_CALL
            frames.append(
                Frame(parser.method, entry, tuple(values), parser.flow.stack_base + len(stack))
            )
            args += [value.base for value in values.values()]
            parser = parser.caller
        return self.b.add("state", VOID, *args, info=tuple(frames))

    def is_reached(self, start: int) -> bool:
        return (
            bool(self.profile.counts[start])
            or not (self.c.speculates and self.c.settings.uses("prune"))
            or (start, lib.TRAP_UNREACHED) in self.profile.traps
            or start in (0, self._order.entry.start)
        )

    def _enter_block(self) -> None:
        b, edges = self.b, self._edges.pop(self._visit)
        self.block = self.flow.blocks[self._visit.start]
        self.bci = self.block.start
        slots = list(edges[0].values)
        joined = b.join(
            [edge.path for edge in edges], [[edge.values[slot] for edge in edges] for slot in slots]
        )
        self._set_values(dict(zip(slots, joined, strict=True)), edges[0].depth)
        b.path.block.frequency = min(b.path.block.frequency, self._most_frequent())
        if not self.is_reached(self.bci):
            b.trap(lib.TRAP_UNREACHED, self.position_at(self.bci))

    def _most_frequent(self) -> float:
        """Errors in the shares of a loop's exits would otherwise multiply from loop to loop."""
        if not self.profile.invocations:
            return self._entry_frequency * 100
        return self._entry_frequency * max(
            self.profile.counts[self.bci] / self.profile.invocations, 1
        )

    def _set_values(self, values: dict[int, Node], depth: int) -> None:
        base = self.flow.stack_base
        self.locals = values
        self.stack = [values[slot] for slot in range(base, base + depth)]
        self.before_throwing()

    def _enter_loop(self, changed: set[int]) -> None:
        b, counts = self.b, self.profile.counts
        before = b.path.block
        before.entry_state = self._capture_state()
        before.entry_state.position = self.position_at(self.bci)
        repeats = sum(
            min(counts[start], counts[self.bci])
            for start, block in self.flow.blocks.items()
            if start >= self.bci and self.bci in block.successors
        )
        trips = counts[self.bci] / max(counts[self.bci] - repeats, 1) if counts[self.bci] else 10
        header = Block(min(before.frequency * trips, self._most_frequent()))
        before.is_protected = self.is_protected
        before.jump(header)
        b.forget_memory()
        b.path.block, b.path.state = header, None
        phis = {
            slot: header.add_phi(value.kind, [b.refined(value)])
            for slot, value in self.locals.items()
            if slot in changed or slot >= self.flow.stack_base
        }
        self._loop_headers[self._visit] = LoopHeader(header, phis, b.path.monitors)
        self._set_values(self.locals | phis, len(self.stack))
        header.own_state = self._capture_state()
        header.own_state.position = self.position_at(self.bci)

    @property
    def is_protected(self) -> bool:
        """Whether an exception here would meet a handler in this compilation."""
        return bool(self.block.landing) or bool(self.caller and self.caller.is_protected)

    def jump(self, target: int) -> None:
        self._jump_with(target, self.stack)

    def _jump_with(self, target: int, stack: Sequence[Node]) -> None:
        visit, path = self._order.follow(self._visit, target), self.b.path
        values = self._live_values(target, stack)
        path.block.is_protected = self.is_protected
        if visit in self._loop_headers:
            header, phis, monitors = self._loop_headers[visit]
            if path.monitors[: len(monitors)] != monitors:
                raise Unsupported("a loop leaves a monitor that it did not enter")
            path.block.jump(header)
            for slot, phi in phis.items():
                phi.args.append(self.b.refined(values[slot]))
        else:
            self._edges.setdefault(visit, []).append(Edge(path, values, len(stack)))

    def _edge_counts(self, targets: Sequence[int]) -> list[float]:
        """A target with several predecessors gets a share of what the others leave."""
        counts = self.profile.counts
        shared = [target for target in targets if self._predecessor_counts[target] > 1]
        rest = max(
            counts[self.block.start]
            - sum(counts[target] for target in targets if target not in shared),
            0,
        )
        total = sum(counts[target] for target in shared) or 1
        return [
            0.5 + (rest * counts[target] / total if target in shared else counts[target])
            for target in targets
        ]

    def branch(
        self, condition: str, left: Node, right: Node, target: int, otherwise: int | None
    ) -> None:
        b = self.b
        test = b.test(condition, b.refined(left), b.refined(right))
        truth = b.truth(test)
        self._was_decided = truth is not None
        ways: list[tuple[Path, int | None]]
        if truth is not None:
            ways = [(b.path, target if truth else otherwise)]
        elif otherwise is None:
            ways = list(zip(b.split(test, 0.5), (target, None), strict=True))
        elif (
            self.is_reached(target) != self.is_reached(otherwise)
            and self._visit not in self._loop_headers
        ):
            likely, unseen = (target, otherwise) if self.is_reached(target) else (otherwise, target)
            self._guard_against(unseen, (test[0], test[1] == (likely == target)))
            ways = [(b.path, likely)]
        else:
            taken, not_taken = self._edge_counts((target, otherwise))
            ways = list(
                zip(b.split(test, taken / (taken + not_taken)), (target, otherwise), strict=True)
            )
        for b.path, way in ways:
            if way is None:
                self.leave_throwing(self.stack[-1])
            else:
                self.jump(way)

    def _guard_against(self, unseen: int, condition: Condition) -> None:
        """Without an earlier state to go back to, the trap goes on at the unseen block."""
        b, bci, earlier = self.b, self.bci, self.b.path.state
        self.bci, self._stack_before = unseen, self.stack
        b.guard(condition, lib.TRAP_UNREACHED, self.position_at(unseen))
        self.bci, b.path.state = bci, earlier

    def switch(self, value: Node, cases: Sequence[tuple[int, int]], default: int) -> None:
        b = self.b
        if value.op == "constant":
            self.jump(dict(cases).get(value.value, default))
            return
        targets = list(dict.fromkeys([default, *(target for _, target in cases)]))
        numbers = {target: number for number, target in enumerate(targets)}
        b.end("switch", value, info=[(case, numbers[target]) for case, target in cases])
        counts = self._edge_counts(targets)
        for b.path, target in zip(
            [b.fork(count / sum(counts)) for count in counts], targets, strict=True
        ):
            self.jump(target)

    def leave(self, result: Node | None) -> None:
        if self.caller:
            self.b.path.block.is_protected = self.caller.is_protected
            self.returns.append((self.b.path, result))
        else:
            self.b.end("return", *[result] if result else [])

    def leave_throwing(self, exception: Node) -> None:
        if self.caller:
            self.caller.deliver(exception)
        else:
            self.b.end("throw", exception)

    def deliver(self, exception: Node) -> None:
        """Sends an exception from the current instruction to its handlers."""
        if self.block.landing:
            self._jump_with(self.block.landing.start, [exception])
        else:
            self.leave_throwing(exception)

    def throw_if(self, condition: Condition, exception: Callable[[], Node]) -> None:
        b, truth = self.b, self.b.truth(condition)
        if truth is False:
            return
        b.path, rest = (b.path, None) if truth else b.split(condition, _RARELY)
        self.deliver(exception())
        if rest is None:
            raise DeadEnd
        b.path = rest

    def take_exception(self) -> Node:
        return self.b.add("runtime_call", REFERENCE, info="take_exception", type=NON_NULL)

    def checked_call(self, name: str, kind: Kind, *args: Node, type: ObjectType = ANY) -> Node:
        """Calls a runtime function that returns 0 after throwing."""
        result = self.b.add(
            "runtime_call", kind, *args, info=name, type=type._replace(is_non_null=False)
        )
        self.throw_if(self.b.test("eq", result, self.constant(kind, 0)), self.take_exception)
        return self.b.refined(result)

    def check(self, condition: Condition, thrower: str, *args: Node) -> Node:
        """Returns the proof that the condition holds. If not, the runtime function throws."""
        b = self.b
        if b.truth(condition) or (
            self.c.speculates and not self.c.has_trapped(b.position, lib.TRAP_EXCEPTION)
        ):
            return b.guard(condition, lib.TRAP_EXCEPTION)

        def exception() -> Node:
            b.add("runtime_call", INT, *args, info=thrower)
            return self.take_exception()

        self.throw_if((condition[0], not condition[1]), exception)
        return b.guard(condition, lib.TRAP_EXCEPTION)

    def load(self, slot: int, kind: Kind) -> Node:
        value = self.locals.get(slot)
        return self.b.refined(value) if value and value.kind == kind else self.constant(kind, 0)

    def store(self, slot: int, value: Node) -> None:
        self.locals[slot] = value
