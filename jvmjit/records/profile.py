"""What the lower tiers have seen a method do."""

from typing import Any, NamedTuple

from jvmjit._runtime import lib

from .memory import WORDS, address_of, record
from .views import ClassView, MethodView, class_view


class Receivers(NamedTuple):
    counts: dict[ClassView, int]
    others: int


class Profile:
    """A copy, so that one compilation sees one state."""

    def __init__(self, method: MethodView) -> None:
        self.method = method
        self.data = address_of(method.record.data)
        size = method.layout.size
        self.words: list[int] = (
            WORDS[self.data // 4 : self.data // 4 + size].tolist() if self.data else [0] * size
        )
        self.traps: set[tuple[int, int]] = set()  # bci, reason
        trap = method.record.traps
        while trap:
            self.traps.add((trap.bci, trap.reason))
            trap = trap.next
        self.counts = {start: self.words[word] for start, word in method.layout.counters.items()}
        if not method.flow.blocks[0].is_loop_header:
            self.counts[0] = self.invocations
        self.stored_receivers: dict[int, Receivers] = {}  # by bci, from earlier runs

    @property
    def invocations(self) -> int:
        return self.counts[self.method.flow.prologue.start]

    def linked(self, bci: int) -> int:
        return self.words[self.method.layout.sites[bci]]

    def linked_at(self, bci: int) -> int:
        return self.words[self.method.layout.sites[bci] - 1]

    def dispatch_site(self, bci: int) -> Any:
        return record("DispatchSite", self.data + 4 * self.method.layout.sites[bci])

    def required_interface(self, bci: int) -> int:
        address: int = self.dispatch_site(bci).interface if self.data else 0
        return address

    def receivers(self, bci: int) -> Receivers:
        stored = self.stored_receivers.get(bci, Receivers({}, 0))
        if not self.data:
            return stored
        site, counts = self.dispatch_site(bci), dict(stored.counts)
        for row in site.receivers[0 : lib.RECEIVER_ROWS]:
            if row.type > lib.CLAIMED_ROW:
                counts[class_view(row.type)] = counts.get(class_view(row.type), 0) + row.count + 1
        return Receivers(counts, site.other_receivers + stored.others)
