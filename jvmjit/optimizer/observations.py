"""All that the optimiser learns from a running program, other than what class keys fix.

The answers are kept in the order in which they were asked for. They are small, and are stored with
the code, so that the tools can repeat its compilation exactly in a later run. Whatever can change
while a program runs must therefore be read here and nowhere else.
"""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from jvmjit._runtime import lib
from jvmjit.frontend.descriptors import BYTES_OF_LETTER, INT, LONG, REFERENCE
from jvmjit.records.memory import VIEWS
from jvmjit.records.profile import Profile, Receivers
from jvmjit.records.views import ClassView, MethodView, class_view

from .constants import Constants

T = TypeVar("T")


class Observations:
    def __init__(
        self,
        constants: Constants,
        hot_since: int = 0,
        load_profile: Callable[[MethodView], Profile] = Profile,
        is_steady: Callable[[tuple[int, ...], int], bool] = lambda path, value: True,
    ) -> None:
        self._constants, self._hot_since = constants, hot_since
        self._load_profile, self._is_steady = load_profile, is_steady
        self.answers: dict[Hashable, Any] = {}
        self.profiles: dict[MethodView, Profile] = {}
        self._numbers: dict[int, int] = {0: 0, lib.NOT_COPIED: lib.NOT_COPIED}  # of the copies
        self._addresses: dict[int, int] = {}

    def _ask(self, question: Hashable, look: Callable[[], T]) -> T:
        """`look` must not ask anything itself, since a replay does not call it."""
        if question not in self.answers:
            self.answers[question] = look()
        answer: T = self.answers[question]
        return answer

    def _profile(self, method: MethodView) -> Profile:
        if method not in self.profiles:
            self.profiles[method] = self._load_profile(method)
        return self.profiles[method]

    def _lateness(self, time: int) -> int:
        """How long after the method was hot a fact came true."""
        return max(time - self._hot_since, 0)

    def counts(self, method: MethodView) -> dict[int, int]:
        """By the start of each block."""
        starts = method.layout.counters
        counts = self._ask(
            ("counts", method), lambda: [self._profile(method).counts[each] for each in starts]
        )
        return dict(zip(starts, counts, strict=True))

    def traps(self, method: MethodView) -> frozenset[tuple[int, int]]:
        return frozenset(self._ask(("traps", method), lambda: sorted(self._profile(method).traps)))

    def linked(self, method: MethodView, bci: int, view: Callable[[int], T]) -> T | None:
        def look() -> T | None:
            address = self._profile(method).linked(bci)
            return view(address) if address else None

        return self._ask(("linked", method, method.layout.sites[bci], view), look)

    def linked_at(self, method: MethodView, bci: int) -> int:
        return self._ask(
            ("linked at", method, method.layout.sites[bci]),
            lambda: self._lateness(self._profile(method).linked_at(bci)),
        )

    def receivers(self, method: MethodView, bci: int) -> Receivers:
        def look() -> tuple[list[tuple[ClassView, int]], int]:
            counts, others = self._profile(method).receivers(bci)
            return [row for row in counts.items() if row[0].record.mirror], others

        rows, others = self._ask(("receivers", method, bci), look)
        return Receivers(dict(rows), others)

    def required_interface(self, method: MethodView, bci: int) -> ClassView | None:
        def look() -> ClassView | None:
            address = self._profile(method).required_interface(bci)
            return class_view(address) if address else None

        return self._ask(("interface", method, bci), look)

    def is_word_set(self, method: MethodView, word: int) -> bool:
        return self._ask(("word", method, word), lambda: bool(self._profile(method).words[word]))

    def resolved_class(self, user: ClassView, entry: int) -> ClassView:
        return self._ask(("entry", user, entry), lambda: class_view(user.record.resolved[entry]))

    def defined_at(self, klass: ClassView) -> int:
        return self._ask(("defined at", klass), lambda: self._lateness(klass.record.defined_at))

    def is_initialized(self, klass: ClassView) -> bool:
        return self._ask(("initialized", klass), lambda: self._constants.is_initialized(klass))

    def array_of(self, element: ClassView) -> ClassView | None:
        return self._ask(("array", element), lambda: element.array)

    def is_bound_to_vm(self, method: MethodView) -> bool:
        return self._ask(("bound", method), lambda: bool(method.record.binding == lib.BINDING_VM))

    def compiled_size(self, method: MethodView) -> int:
        wanted = lib.TIER_OPTIMIZED, lib.ENTRY_NORMAL
        return self._ask(
            ("size", method),
            lambda: max(
                (code.size for code in method.codes() if (code.tier, code.entry) == wanted),
                default=0,
            ),
        )

    def is_steady(self, path: tuple[int, ...], value: int) -> bool:
        """Whether the constant at a path has had this value in every run."""
        return self._ask(("steady", path, value), lambda: self._is_steady(path, value))

    # Constant objects are known by numbers, which unlike their addresses are small.

    def _numbered(self, address: int | None) -> int:
        number = self._numbers.setdefault(address or 0, len(self._numbers))
        self._addresses[number] = address or 0
        return number

    def _peek(self, copy: int, offset: int, letter: str) -> Any:
        return VIEWS[letter][(self._addresses[copy] + offset) // BYTES_OF_LETTER[letter]]

    def mirror(self, klass: ClassView) -> int:
        return self._ask(
            ("mirror", klass), lambda: self._numbered(self._constants.copy_at(klass.address))
        )

    def site_object(self, method: MethodView, word: int) -> int:
        return self._ask(
            ("object", method, word),
            lambda: self._numbered(self._constants.copy_at(self._profile(method).data + 4 * word)),
        )

    def read(self, copy: int, offset: int, letter: str) -> Any:
        def look() -> Any:
            value = self._peek(copy, offset, letter)
            return self._numbered(value) if letter == REFERENCE else value

        return self._ask(("read", copy, offset, letter), look)

    def class_of(self, copy: int) -> ClassView:
        return self._ask(("class", copy), lambda: class_view(self._peek(copy, 0, INT)))

    def hidden_record(self, copy: int, view: Callable[[int], T]) -> T:
        """The class of a mirror, or the method of a ResolvedMethodName."""
        return self._ask(
            ("hidden", copy), lambda: view(self._peek(copy, lib.HIDDEN_SLOT_OFFSET, LONG))
        )


class Counts:
    """The part of a method's profile that every use of it needs."""

    def __init__(self, seen: Observations, method: MethodView) -> None:
        self.counts, self.traps = seen.counts(method), seen.traps(method)
        self.invocations = self.counts[method.flow.prologue.start]
