"""The SSA form.

A node is an operation with arguments. Constants and records belong to no block. A check is a
`guard`, which takes a trap to its `state` if it fails; what it proves is carried by `refine` nodes
and by the loads that name it, so a node may move wherever its arguments are available.

No edge leads from a block with several successors to one with several predecessors.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, NamedTuple

from jvmjit.frontend.arithmetic import Number, to_bits
from jvmjit.frontend.descriptors import INT, VOID, Kind
from jvmjit.records.views import ClassView, MethodView

if TYPE_CHECKING:
    from .constants import ConstantObject

MIN_INT, MAX_INT = -(2**31), 2**31 - 1
STAYS = "stays"  # the `info` of a refinement that matters even if its type adds nothing
NO_OVERFLOW = "no_overflow"  # the `info` of arithmetic that is proved not to wrap


class Effect(Enum):
    PURE = auto()  # the same arguments give the same value
    READ = auto()  # of memory that can change; it may be dropped
    FRESH = auto()  # it may be dropped, but neither moved nor merged
    CHECK = auto()
    WRITE = auto()  # of one field or one kind of array element
    BARRIER = auto()  # it may change anything, or show the changes of other threads
    KEPT = auto()  # it stays, but changes nothing that Java code can read


# Each with its arguments; its `info`. Arithmetic is named as in frontend.arithmetic, and is pure.
EFFECTS: dict[str, Effect] = {
    "constant": Effect.PURE,  # ; the value
    "record": Effect.PURE,  # ; a class or method, whose address it is
    "compare": Effect.PURE,  # a, b; eq, lt, le or ult
    "choose": Effect.PURE,  # condition, value if true, value if false
    "machine": Effect.PURE,  # operands; the name of an instruction that bytecode lacks
    "refine": Effect.PURE,  # value, the guard or pin that proves its type; STAYS or None
    "ready": Effect.PURE,  # ; a group of facts
    "class_of": Effect.PURE,  # object
    "length": Effect.PURE,  # array
    "mirror": Effect.PURE,  # class
    "mirrored": Effect.PURE,  # mirror
    "record_field": Effect.PURE,  # record, any proof; struct, field, letter
    "subtype": Effect.PURE,  # class, class
    "instance_of": Effect.PURE,  # object, class; the answer for null
    "select": Effect.PURE,  # class; the resolved method
    "site_constant": Effect.PURE,  # proof; the step of a method's data, the word
    "site_address": Effect.PURE,  # ; the same
    "fixed_load": Effect.PURE,  # constant object, proof; offset, letter
    "current_thread": Effect.PURE,
    "load_field": Effect.READ,  # object; field
    "load_element": Effect.READ,  # array, index, proof; letter
    "parameter": Effect.FRESH,  # ; its number, or its slot when a loop is entered
    "phi": Effect.FRESH,
    "pin": Effect.FRESH,  # stands for having reached its block
    "state": Effect.FRESH,  # the frames' values; Frames, innermost first
    "virtual": Effect.FRESH,  # an object's values, for a state; Shape
    "allocate": Effect.FRESH,  # class, length, first values; Shape
    "exception": Effect.FRESH,  # call
    "read_raw": Effect.FRESH,  # base, offset; letter
    "read_call": Effect.FRESH,  # arguments; the name of a runtime function that only reads
    "kernel": Effect.FRESH,  # longs, each reference followed by an offset; the kernel's name
    "guard": Effect.CHECK,  # condition; Check
    "store_field": Effect.WRITE,  # object, value; field
    "store_element": Effect.WRITE,  # array, index, proof, value; letter
    "copy": Effect.WRITE,  # source, index, target, index, length; letter
    "publish": Effect.KEPT,  # object whose final fields are set
    "keep_alive": Effect.KEPT,  # object
    "poll": Effect.KEPT,
    "check_stack": Effect.KEPT,
    "call": Effect.BARRIER,  # method, arguments; whether it is followed by `exception`
    "runtime_call": Effect.BARRIER,  # arguments; the function's name
    "writing_kernel": Effect.BARRIER,  # as for a kernel
    "load_raw": Effect.BARRIER,  # base, offset; RawAccess
    "store_raw": Effect.BARRIER,  # base, offset, value; RawAccess
    "atomic": Effect.BARRIER,  # base, offset, operands; letter, operation
    "fence": Effect.BARRIER,  # ; order
    "enter_monitor": Effect.BARRIER,  # object; whether the thread holds it besides
    "exit_monitor": Effect.BARRIER,  # the same
    **dict.fromkeys(("jump", "branch", "switch", "return", "throw", "unreachable"), Effect.KEPT),
}


class ObjectType(NamedTuple):
    bound: ClassView | None = None
    is_exact: bool = False
    is_non_null: bool = False
    element: str = ""  # the storage letter of its elements, if it is known to be an array

    @staticmethod
    def of(bound: ClassView, is_exact: bool = False, is_non_null: bool = True) -> ObjectType:
        return ObjectType(
            bound, is_exact or bound.is_final, is_non_null, bound.letter if bound.element else ""
        )

    @staticmethod
    def declared(descriptor: str) -> ObjectType:
        return ObjectType(element=descriptor[1].replace("[", "L")) if descriptor[0] == "[" else ANY


ANY, NON_NULL = ObjectType(), ObjectType(is_non_null=True)


class Position(NamedTuple):
    method: MethodView
    bci: int
    caller: Position | None


class Check(NamedTuple):
    expected: bool
    reason: int  # a TrapReason
    position: Position  # where a failure is recorded


class RawAccess(NamedTuple):
    letter: str
    order: str = ""  # as LLVM names it; empty for a plain access
    is_field: bool = False  # a volatile one, and not Unsafe's

    def __str__(self) -> str:
        return f"{self.letter} {self.order}".rstrip()


class Frame(NamedTuple):
    method: MethodView
    entry: int
    slots: tuple[int, ...]
    result_slot: int


class Shape(NamedTuple):
    places: tuple[tuple[int, str], ...] = ()  # offset and letter of each value
    type: ClassView | None = None
    length: int = 0
    locks: int = 0


class Node:
    __slots__ = (
        "args",
        "bci",
        "block",
        "constant",
        "effect",
        "info",
        "is_protected",
        "kind",
        "op",
        "position",
        "replacement",
        "state",
        "type",
    )

    def __init__(self, op: str, kind: Kind, args: Sequence[Node] = (), info: Any = None) -> None:
        self.op, self.kind, self.args, self.info = op, kind, list(args), info
        self.effect = EFFECTS.get(op, Effect.PURE)
        self.type = ANY
        self.constant: ConstantObject | None = None
        self.state: Node | None = None  # to go on from if a guard fails, or an allocation
        self.position: Position | None = None
        self.bci: int | None = None  # for the tools; `position` only follows what can throw
        self.is_protected = False  # an exception here would meet a handler
        self.block: Block | None = None
        self.replacement: Node | None = None

    @property
    def base(self) -> Node:
        """The value itself, without what has been proved of it."""
        node = self
        while node.op == "refine":
            node = node.args[0]
        return node

    @property
    def value(self) -> Any:
        """A constant's number, else None."""
        return self.info if self.op == "constant" else None

    def resolved(self) -> Node:
        node = self
        while node.replacement:
            node = node.replacement
        return node

    def resolve_inputs(self) -> None:
        for i, arg in enumerate(self.args):
            if arg.replacement:
                self.args[i] = arg.resolved()

    def key(self) -> tuple[Any, ...]:
        """Equal for pure nodes that have the same value."""
        if self.op == "refine":
            return self.op, self.type, *self.args
        return self.op, self.info, *[arg.base if arg.op == "refine" else arg for arg in self.args]


class Block:
    __slots__ = (
        "dominator",
        "entry_state",
        "frequency",
        "is_bounded",
        "is_protected",
        "nodes",
        "number",
        "own_state",
        "phis",
        "predecessors",
        "successors",
    )

    def __init__(self, frequency: float) -> None:
        self.frequency = frequency  # for each entry to the compiled code
        self.phis: list[Node] = []
        self.nodes: list[Node] = []  # the last one ends it
        self.predecessors: list[Block] = []
        # Of a branch: if true, if false. Of a switch: the default first.
        self.successors: list[Block] = []
        self.number = -1
        self.dominator: Block | None = None
        self.is_protected = False  # an exception at its end would meet a handler
        self.is_bounded = False  # a loop header whose counter indexes an array
        self.entry_state: Node | None = None  # of the loop that it leads to
        self.own_state: Node | None = None  # of a loop header, at the start of each iteration

    def add(self, node: Node) -> Node:
        node.block = self
        self.nodes.append(node)
        return node

    def add_before_end(self, node: Node) -> Node:
        node.block = self
        self.nodes.insert(-1, node)
        return node

    def add_phi(self, kind: Kind, args: Sequence[Node]) -> Node:
        phi = Node("phi", kind, args)
        phi.block = self
        self.phis.append(phi)
        return phi

    def link(self, successor: Block) -> None:
        self.successors.append(successor)
        successor.predecessors.append(self)

    def jump(self, successor: Block) -> None:
        self.add(Node("jump", VOID))
        self.link(successor)

    def remove_predecessor(self, predecessor: Block) -> None:
        index = self.predecessors.index(predecessor)
        del self.predecessors[index]
        for phi in self.phis:
            del phi.args[index]

    def dominates(self, other: Block | None) -> bool:
        while other and other.number > self.number:
            other = other.dominator
        return other is self


class Graph:
    def __init__(self) -> None:
        self.entry = Block(1)
        self.blocks = [self.entry]  # in reverse postorder, after `order`
        self._floating: dict[Any, Node] = {}

    def constant(self, kind: Kind, value: Number) -> Node:
        key = kind, to_bits(kind, value)
        if key not in self._floating:
            self._floating[key] = Node(
                "constant", kind, info=(float if kind in "FD" else int)(value)
            )
        return self._floating[key]

    def integer(self, value: int) -> Node:
        return self.constant(INT, value)

    def record(self, view: ClassView | MethodView) -> Node:
        if view not in self._floating:
            self._floating[view] = Node("record", INT, info=view)
        return self._floating[view]

    def nodes(self) -> Iterator[Node]:
        for block in self.blocks:
            yield from block.phis
            yield from block.nodes

    def apply_replacements(self) -> None:
        for node in self.nodes():
            node.resolve_inputs()

    def order(self) -> None:
        """Drops unreachable blocks, numbers the rest and finds their dominators."""
        postorder, seen = [], {self.entry}
        work = [(self.entry, iter(self.entry.successors))]
        while work:
            successor = next(work[-1][1], None)
            if successor is None:
                postorder.append(work.pop()[0])
            elif successor not in seen:
                seen.add(successor)
                # What is visited last comes first in the order.
                rarest_first = sorted(successor.successors, key=lambda block: block.frequency)
                work.append((successor, iter(rarest_first)))
        self.blocks = postorder[::-1]
        for number, block in enumerate(self.blocks):
            block.number = number
            for predecessor in [each for each in block.predecessors if each not in seen]:
                block.remove_predecessor(predecessor)
        for block in self.blocks[1:]:
            # The graph is reducible, so the edges that go forward decide.
            common, *others = [each for each in block.predecessors if each.number < block.number]
            for other in others:
                while not common.dominates(other):
                    assert common.dominator
                    common = common.dominator
            block.dominator = common
