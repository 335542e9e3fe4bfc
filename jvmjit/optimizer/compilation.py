"""What the passes of one compilation share."""

from dataclasses import dataclass, field
from typing import NamedTuple

from jvmjit.records.views import MethodView

from .facts import Facts
from .ir import Graph, Node, Position
from .observations import Counts, Observations
from .settings import Settings


class Unsupported(Exception):
    """The method stays in a lower tier."""


class Decision(NamedTuple):
    topic: str
    position: Position | None
    subject: object  # a view, or words
    outcome: str
    reason: str


@dataclass
class Compilation:
    method: MethodView
    entry: int
    settings: Settings
    seen: Observations
    speculates: bool  # on the profile; without one, every path is compiled
    cpu_features: frozenset[str] = frozenset()  # as LLVM names them
    graph: Graph = field(default_factory=Graph)
    profiles: dict[MethodView, Counts] = field(default_factory=dict)
    inlined_calls: dict[MethodView, float] = field(default_factory=dict)  # for each entry
    is_abridged: bool = False  # a larger budget would inline more
    decisions: list[Decision] = field(default_factory=list)
    kept_checks: dict[Node, str] = field(default_factory=dict)  # why a pass left a guard in a loop
    facts: Facts = field(init=False)

    def __post_init__(self) -> None:
        self.facts = Facts(self.method.holder)

    def profile(self, method: MethodView) -> Counts:
        if method not in self.profiles:
            self.profiles[method] = Counts(self.seen, method)
        return self.profiles[method]

    def has_trapped(self, position: Position, reason: int) -> bool:
        return (position.bci, reason) in self.profile(position.method).traps

    def note(
        self, topic: str, position: Position | None, subject: object, outcome: str, reason: str
    ) -> None:
        self.decisions.append(Decision(topic, position, subject, outcome, reason))
