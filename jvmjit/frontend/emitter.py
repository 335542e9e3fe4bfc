"""What a tier must be able to do, for `semantics` to say what each instruction means."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import Enum, auto
from typing import Generic, NamedTuple, Protocol, TypeVar

from .arithmetic import Number
from .classfile import ReferenceKind
from .descriptors import Kind
from .flow import Block, Flow


class Use(Enum):
    """How an instruction uses a constant; the runtime's SiteUse says what each links to."""

    CLASS = auto()
    NEW = auto()
    ARRAY_CLASS = auto()
    CONSTANT = auto()
    DYNAMIC = auto()
    GET_FIELD = auto()
    PUT_FIELD = auto()
    GET_STATIC = auto()
    PUT_STATIC = auto()
    STATIC = auto()
    SPECIAL = auto()
    VIRTUAL = auto()
    INTERFACE = auto()
    HANDLE = auto()
    INDY = auto()

    __hash__ = object.__hash__  # Enum's own is written in Python


DISPATCHED_USES = frozenset((Use.VIRTUAL, Use.INTERFACE))  # the receiver selects the method


class Site(NamedTuple):
    use: Use
    entry: int  # in the constant pool


class Value(Protocol):
    @property
    def kind(self) -> Kind: ...


V = TypeVar("V", bound=Value)


class Emitter(ABC, Generic[V]):
    """Operations make the checks that the JVMS asks of the instruction, and link its site.

    A `letter` says how a value is stored, as in a descriptor. A target is the start of a block,
    which gets the stack as it is.
    """

    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        self.block: Block = flow.prologue
        self.bci = flow.prologue.start
        self.stack: list[V] = []

    def pop_many(self, count: int) -> list[V]:
        first = len(self.stack) - count
        values = self.stack[first:]
        del self.stack[first:]
        return values

    @property
    def reported_bci(self) -> int:
        return self.block.bci if self.block.is_added else self.bci

    @abstractmethod
    def before_throwing(self) -> None:
        """Comes before an instruction that can throw or reach a safepoint, with its operands."""

    @abstractmethod
    def constant(self, kind: Kind, value: Number) -> V: ...
    @abstractmethod
    def load(self, slot: int, kind: Kind) -> V: ...
    @abstractmethod
    def store(self, slot: int, value: V) -> None: ...
    @abstractmethod
    def compute(self, operation: str, *operands: V) -> V: ...
    @abstractmethod
    def check_divisor(self, divisor: V) -> V: ...

    def share(self, value: V) -> V:
        """Comes before a value is duplicated."""
        return value

    @abstractmethod
    def load_constant(self, site: Site, kind: Kind) -> V: ...
    @abstractmethod
    def own_mirror(self) -> V: ...
    @abstractmethod
    def load_field(self, site: Site, letter: str, holder: V | None) -> V: ...
    @abstractmethod
    def store_field(self, site: Site, letter: str, holder: V | None, value: V) -> None: ...

    @abstractmethod
    def array_length(self, array: V) -> V: ...
    @abstractmethod
    def load_element(self, letter: str, array: V, index: V) -> V: ...
    @abstractmethod
    def store_element(self, letter: str, array: V, index: V, value: V) -> None:
        """The letter B stands for boolean arrays too, which keep only the lowest bit."""

    @abstractmethod
    def new_instance(self, site: Site) -> V: ...
    @abstractmethod
    def new_array(self, element: Site | str, length: V) -> V: ...
    @abstractmethod
    def new_multi_array(self, site: Site, lengths: Sequence[V]) -> V: ...
    @abstractmethod
    def instance_of(self, site: Site, value: V) -> V:
        """Null passes or fails these two without linking the site."""

    @abstractmethod
    def check_cast(self, site: Site, value: V) -> V: ...
    @abstractmethod
    def check_null(self, value: V) -> V: ...
    @abstractmethod
    def enter_monitor(self, value: V) -> None: ...
    @abstractmethod
    def exit_monitor(self, value: V) -> None: ...

    @abstractmethod
    def invoke(self, site: Site, arguments: Sequence[V], result: Kind) -> V | None: ...
    @abstractmethod
    def invoke_basic(self, arguments: Sequence[V], result: Kind) -> V | None:
        """Calls the code of the method handle that is the first argument."""

    @abstractmethod
    def invoke_member(
        self, how: ReferenceKind, member_name: V, arguments: Sequence[V], result: Kind
    ) -> V | None: ...

    @abstractmethod
    def jump(self, target: int) -> None: ...
    @abstractmethod
    def branch(self, condition: str, left: V, right: V, target: int, otherwise: int | None) -> None:
        """With no `otherwise`, the exception that is on the stack leaves the method."""

    @abstractmethod
    def switch(self, value: V, cases: Sequence[tuple[int, int]], default: int) -> None: ...
    @abstractmethod
    def leave(self, result: V | None) -> None: ...
    @abstractmethod
    def leave_throwing(self, exception: V) -> None: ...
