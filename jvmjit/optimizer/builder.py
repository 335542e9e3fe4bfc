"""Adds nodes to the graph, folding each against what is known on the path that leads to it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn, TypeVar

from jvmjit._runtime import lib
from jvmjit.frontend.descriptors import INT, REFERENCE, VOID, Kind
from jvmjit.frontend.emitter import Emitter
from jvmjit.records.steps import Step
from jvmjit.records.views import ClassView, FieldView, MethodView

from .compilation import Compilation
from .facts import Group
from .inlining import Inliner
from .ir import ANY, STAYS, Block, Check, Effect, Node, ObjectType, Position
from .rewrites import CONDITIONS, rewrite

K = TypeVar("K")
V = TypeVar("V")

Condition = tuple[Node, bool]  # a 0 or 1, and which of them means true
_NEGATIONS = {"ne": ("eq", False), "gt": ("le", False), "ge": ("lt", False)}
_FLOAT_TESTS = {"fcmpl": -1, "dcmpl": -1, "fcmpg": 1, "dcmpg": 1}  # the answer for NaN


class DeadEnd(Exception):
    """Control does not go on from here."""


class Truth(NamedTuple):
    value: bool
    proof: Node


class Location(NamedTuple):
    place: FieldView | str  # or the letter of an array's elements
    holder: Node
    subscript: Node | None = None
    is_fixed: bool = False  # calls cannot change it


@dataclass
class Path:
    """What is known at the end of a block."""

    block: Block
    group: Group
    pure: dict[tuple[Any, ...], Node] = field(default_factory=dict)  # by key
    refinements: dict[Node, Node] = field(default_factory=dict)  # the best of each value
    truths: dict[Node, Truth] = field(default_factory=dict)  # by condition
    memory: dict[Location, Node] = field(default_factory=dict)
    # Nothing visible has happened since this state, so every check may go back to it.
    state: Node | None = None
    monitors: tuple[Node, ...] = ()  # that it is known to hold, innermost last

    def fork(self, block: Block) -> Path:
        tables = dict(self.pure), dict(self.refinements), dict(self.truths), dict(self.memory)
        return Path(block, self.group, *tables, self.state, self.monitors)

    def refined(self, value: Node) -> Node:
        return self.refinements.get(value.base, value)


def _common(tables: Sequence[dict[K, V]]) -> dict[K, V]:
    result = tables[0]
    for table in tables[1:]:
        result = {key: value for key, value in result.items() if table.get(key) is value}
    return result


def _is_refined_from(value: Node, other: Node) -> bool:
    while value is not other and value.op == "refine":
        value = value.args[0]
    return value is other


def _is_cast_since(value: Node, earlier: Node) -> bool:
    """Whether a refinement between the two stands for a class, be it one that is not known."""
    while value is not earlier:
        if value.info == STAYS or value.type.bound is not earlier.type.bound:
            return True
        value = value.args[0]
    return False


def _common_refinements(paths: Sequence[Path]) -> dict[Node, Node]:
    """A test that is known to hold is not made again, so the refinement from it must stay."""
    common = {}
    for base, shared in paths[0].refinements.items():
        for path in paths[1:]:
            while not _is_refined_from(path.refined(base), shared):
                shared = shared.args[0]
        common[base] = shared
    return common


def _either_type(values: Sequence[Node]) -> ObjectType:
    types = [value.type for value in values if value.value != 0] or [ANY]
    first = types[0]
    is_same = all(each.bound is first.bound for each in types)
    return ObjectType(
        first.bound if is_same else None,
        is_same and all(each.is_exact for each in types),
        all(value.type.is_non_null for value in values),
        first.element if all(each.element == first.element for each in types) else "",
    )


class Builder:
    def __init__(self, c: Compilation, inliner: Inliner) -> None:
        self.inliner = inliner
        self.c, self.graph, self.facts = c, c.graph, c.facts
        self.path = Path(c.graph.entry, c.facts.first_group)
        self.node_count = self.unrolled_bytes = 0
        self.unit_frequency = 1.0  # against which a call counts as frequent
        # The parser of the innermost method keeps these current.
        self.position = Position(c.method, 0, None)
        self.is_protected = False
        self.capture_state: Callable[[], Node]
        self.emitter: Emitter[Node] | None = None
        self._parents: dict[Group, Group] = {}
        self._ready_guards: dict[Group, Node] = {}

    def add(
        self, op: str, kind: Kind, *args: Node, info: Any = None, type: ObjectType = ANY
    ) -> Node:
        node = Node(op, kind, args, info)
        node.type = type
        path = self.path
        if node.effect is Effect.PURE:
            if simpler := rewrite(self.c, node):
                return self.refined(simpler)
            key = node.key()
            if key in path.pure:
                return self.refined(path.pure[key])
            path.pure[key] = node
        elif node.effect in (Effect.WRITE, Effect.BARRIER):
            path.state = None
            if node.effect is Effect.BARRIER:
                self.forget_memory()
        node.position, node.is_protected = self.position, self.is_protected
        node.bci = self.emitter.bci if self.emitter else None
        self.node_count += 1
        return path.block.add(node)

    def forget_memory(self, letter: str = "") -> None:
        """Forgets one kind of array element, or else all that can change."""
        self.path.memory = {
            location: value
            for location, value in self.path.memory.items()
            if (location.place != letter if letter else location.is_fixed)
        }

    def refined(self, value: Node) -> Node:
        return self.path.refined(value)

    def record(self, view: ClassView | MethodView) -> Node:
        self.require(self.facts.name(view))
        return self.graph.record(view)

    def proof(self) -> Node:
        """Something that keeps a load behind the guard of the current group of facts."""
        return self._ready_guards.get(self.path.group, self.graph.integer(0))

    def require(self, step: Step, time: int = 0) -> None:
        """Assumes a fact that came true at that time."""
        group, frequency = self.path.group, self.path.block.frequency
        if time > group.time:
            if group is self.facts.first_group or frequency < group.frequency / 2:
                outer, group = group, Group(time, frequency)
                guard = self.guard((self.add("ready", INT, info=group), True), lib.TRAP_NOT_READY)
                self._parents[group], self._ready_guards[group] = outer, guard
                self.path.group = group
            group.time = time
        group.steps.add(step)

    def test(self, condition: str, a: Node, b: Node) -> Condition:
        """Looks through three-way comparisons and booleans."""
        condition, sense = _NEGATIONS.get(condition, (condition, True))
        is_sign_test = b.value == 0 and condition != "ult"
        if is_sign_test and a.op in _FLOAT_TESTS:
            if condition != "eq" and _FLOAT_TESTS[a.op] < 0:
                opposite = "le" if condition == "lt" else "lt"  # NaN fails it, and so passes
                return self.add("compare", INT, *a.args[::-1], info=opposite), not sense
            a, b = a.args
        elif is_sign_test and a.op == "lcmp":
            a, b = a.args
        elif condition == "eq" and a.kind == INT and b.value in (0, 1):
            if a.op == "ixor" and a.args[0].op in CONDITIONS and a.args[1].value == 1:
                return a.args[0], sense != bool(b.value)
            if a.op in CONDITIONS:
                return a, sense == bool(b.value)
        elif condition == "eq" and a.constant and b.constant:
            is_same = a.constant.copy == b.constant.copy
            kind = lib.STEP_CHECK_EQUAL if is_same else lib.STEP_CHECK_UNEQUAL
            self.require(self.facts.steps.add(kind, a.constant.step, b.constant.step))
            return self.graph.integer(is_same), sense
        return self.add("compare", INT, a, b, info=condition), sense

    def truth(self, condition: Condition) -> bool | None:
        node, sense = condition
        if node.op == "constant":
            return bool(node.value) == sense
        known = self.path.truths.get(node)
        return known.value == sense if known else None

    def as_value(self, condition: Condition) -> Node:
        node, sense = condition
        return node if sense else self.add("ixor", INT, node, self.graph.integer(1))

    def _refine(
        self, value: Node, refined: ObjectType, proof: Node, info: str | None = None
    ) -> None:
        node = self.add("refine", REFERENCE, self.refined(value), proof, info=info, type=refined)
        node.constant = value.constant
        self.path.refinements[value.base] = node

    def keep_after(self, value: Node, proof: Node, known: ObjectType) -> None:
        """Holds its uses back, where the verifier knows more of its class than `known` says."""
        self._refine(value, known, proof, STAYS)

    def assume_type(self, value: Node, bound: ClassView, proof: Node) -> None:
        old = self.refined(value).type.bound
        if not old or not self.facts.is_subtype(old, bound):
            self._refine(value, ObjectType.of(bound), proof)

    def _learn(self, node: Node, truth: bool, proof: Node) -> None:
        self.path.truths[node] = Truth(truth, proof)
        if node.op == "compare" and node.info == "eq":
            a, b = node.args
            if a.kind == REFERENCE and b.value == 0 and not truth:
                self._refine(a, self.refined(a).type._replace(is_non_null=True), proof)
            elif a.op == "class_of" and b.op == "record" and truth:
                self._refine(a.args[0], ObjectType.of(b.info, is_exact=True), proof)
        elif node.op == "instance_of" and truth:
            value, target = node.args
            old = self.refined(value).type
            is_non_null = old.is_non_null or not node.info
            new = (
                ObjectType.of(target.info, is_non_null=is_non_null)
                if target.op == "record"
                else old
            )
            if old.is_exact or (
                old.bound and new.bound and new.bound.is_interface and not old.bound.is_interface
            ):
                new = old
            self._refine(value, new._replace(is_non_null=is_non_null), proof)

    def state(self) -> Node:
        if not self.path.state:
            self.path.state = self.capture_state()
        return self.path.state

    def guard(self, condition: Condition, reason: int, position: Position | None = None) -> Node:
        """Traps unless the condition holds. Returns the proof that it does."""
        node, sense = condition
        truth = self.truth(condition)
        if truth:
            return node if node.op == "constant" else self.path.truths[node].proof
        if truth is not None:
            node, sense = self.graph.integer(0), True
        state = self.state()
        guard = self.add("guard", VOID, node, info=Check(sense, reason, position or self.position))
        guard.state = state
        if truth is not None:
            self.end("unreachable")
            raise DeadEnd
        self._learn(node, sense, guard)
        return guard

    def trap(self, reason: int, position: Position | None = None) -> NoReturn:
        self.guard((self.graph.integer(0), True), reason, position)
        raise AssertionError

    def end(self, op: str, *args: Node, info: Any = None) -> None:
        node = self.path.block.add(Node(op, VOID, args, info))
        node.position, node.bci = self.position, self.emitter.bci if self.emitter else None

    def fork(self, probability: float) -> Path:
        """A path to a new successor of the current block."""
        path = self.path.fork(Block(self.path.block.frequency * probability))
        self.path.block.link(path.block)
        return path

    def split(self, condition: Condition, probability: float) -> tuple[Path, Path]:
        """Ends the block with a branch. Returns the paths for when it holds and when not."""
        node, sense = condition
        self.end("branch", node)
        probability = min(max(probability if sense else 1 - probability, 1e-6), 1 - 1e-6)
        paths = self.fork(probability), self.fork(1 - probability)
        for truth, self.path in zip((True, False), paths, strict=True):
            self._learn(node, truth, self.path.block.add(Node("pin", VOID)))
        return paths if sense else (paths[1], paths[0])

    def _outermost(self, a: Group, b: Group) -> Group:
        chain = [a]
        while chain[-1] in self._parents:
            chain.append(self._parents[chain[-1]])
        while b not in chain:
            b = self._parents[b]
        return b

    def _as_condition(self, paths: Sequence[Path], values: Sequence[Node]) -> Condition | None:
        """Recognises `condition ? 1 : 0`."""
        if values[0].kind != INT or [value.value for value in values] not in ([0, 1], [1, 0]):
            return None
        first, second = (path.block.predecessors for path in paths)
        if len(first) != 1 or first != second or first[0].nodes[-1].op != "branch":
            return None
        fork, first_is_one = first[0], bool(values[0].value)
        return fork.nodes[-1].args[0], (fork.successors[0] is paths[0].block) == first_is_one

    def _rejoined(self, paths: Sequence[Path], base: Node) -> Node:
        """If each path has proved a class for it in its own way, its uses must stay after them."""
        shared, values = self.refined(base), [path.refined(base) for path in paths]
        if shared.block is not self.path.block and all(
            _is_cast_since(value, shared) for value in values
        ):
            either = _either_type(values)
            self.keep_after(base, self.add("pin", VOID), either if either.bound else shared.type)
        return self.refined(base)

    def join(self, paths: Sequence[Path], columns: Sequence[Sequence[Node]]) -> list[Node]:
        """Goes on where the paths meet. Each column has a value from each path, and becomes one."""
        if len(paths) == 1:
            self.path = paths[0]
            return [column[0] for column in columns]
        block, group = Block(sum(path.block.frequency for path in paths)), paths[0].group
        for path in paths:
            path.block.jump(block)
            group = self._outermost(group, path.group)
        state = paths[0].state if all(path.state is paths[0].state for path in paths) else None
        self.path = Path(
            block,
            group,
            _common([path.pure for path in paths]),
            _common_refinements(paths),
            _common([path.truths for path in paths]),
            _common([path.memory for path in paths]),
            state,
        )
        if all(path.monitors == paths[0].monitors for path in paths):
            self.path.monitors = paths[0].monitors
        joined = []
        for column in columns:
            if all(value.base is column[0].base for value in column):
                joined.append(self._rejoined(paths, column[0].base))
            elif condition := self._as_condition(paths, column):
                joined.append(self.as_value(condition))
            else:
                values = [path.refined(value) for path, value in zip(paths, column, strict=True)]
                joined.append(block.add_phi(column[0].kind, values))
                joined[-1].type = _either_type(values) if column[0].kind == REFERENCE else ANY
        return joined
