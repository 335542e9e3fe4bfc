"""What the passes of one compilation share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from jvmjit.records.profile import Profile
from jvmjit.records.views import MethodView

from .constants import Constants
from .facts import Facts
from .ir import Graph, Position
from .settings import Settings


class Unsupported(Exception):
    """The method stays in the baseline tier."""


class Decision(NamedTuple):
    topic: str
    position: Position | None
    text: str


@dataclass
class Compilation:
    method: MethodView
    entry: int
    settings: Settings
    constants: Constants
    facts: Facts
    speculates: bool  # on the profile; without one, every path is compiled
    load_profile: Callable[[MethodView], Profile] = Profile
    # Whether the constant at a path has had this value in every run.
    is_steady: Callable[[tuple[int, ...], int], bool] = lambda path, value: True
    cpu_features: frozenset[str] = frozenset()  # as LLVM names them
    graph: Graph = field(default_factory=Graph)
    profiles: dict[MethodView, Profile] = field(default_factory=dict)
    inlined_calls: dict[MethodView, float] = field(default_factory=dict)  # for each entry
    is_abridged: bool = False  # a larger budget would inline more
    decisions: list[Decision] = field(default_factory=list)

    def profile(self, method: MethodView) -> Profile:
        if method not in self.profiles:
            self.profiles[method] = self.load_profile(method)
        return self.profiles[method]

    def has_trapped(self, position: Position, reason: int) -> bool:
        return (position.bci, reason) in self.profile(position.method).traps

    def note(self, topic: str, position: Position | None, text: str) -> None:
        self.decisions.append(Decision(topic, position, text))
