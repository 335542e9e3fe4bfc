"""Merges the samples into a tree of calls, and finds the hottest methods."""

from collections import Counter
from typing import NamedTuple

from ..messages import printable
from ..method_names import MethodName
from .event_log import Event, EventLog

# What a frame or a sample is coloured by. The first seven are the log's values of `in`.
KINDS = (
    *("interpreted", "baseline", "optimized", "front end", "collector", "runtime", "library"),
    *("inlined", "native"),
)
ROOT = -1


def shown(name: MethodName) -> MethodName:
    """The log and the inspector spell hidden classes and surrogates differently."""
    holder = name.holder.replace("/0x", "+0x")
    return MethodName(printable(holder), printable(name.name), printable(name.descriptor))


def name_in(event: Event) -> MethodName:
    return shown(MethodName(event["class"], event["method"], event["descriptor"]))


class Call(NamedTuple):
    caller: int
    name: int
    kind: int


class HotMethod(NamedTuple):
    name: MethodName  # without a holder if it is something that the VM did
    own: Counter[str]  # samples, by what ran
    total: int


def _activity(sample: Event) -> str | None:
    """A name for time that is not the innermost method's own."""
    if sample["in"] == "library":
        return " ".join(filter(None, (sample.get("library", "library"), sample.get("symbol"))))
    if sample["in"] in ("front end", "collector") or "frame" not in sample:
        return str(sample["in"])
    return None


class Profile:
    def __init__(self, log: EventLog) -> None:
        self.names: dict[MethodName, int] = {}
        self.calls: dict[Call, int] = {}  # callers first
        self.samples = log.events["sample"]
        by_frame = {0: ROOT}
        for number, frame in log.frames.items():
            kind = "inlined" if frame.get("inlined") else frame["tier"]
            by_frame[number] = self._call(by_frame[frame.get("caller", 0)], name_in(frame), kind)
        self.leaves = [self._leaf(each, by_frame[each.get("frame", 0)]) for each in self.samples]

    def number_of(self, name: MethodName) -> int:
        return self.names.setdefault(name, len(self.names))

    def _call(self, caller: int, name: MethodName, kind: str) -> int:
        call = Call(caller, self.number_of(name), KINDS.index(kind))
        return self.calls.setdefault(call, len(self.calls))

    def _leaf(self, sample: Event, call: int) -> int:
        if activity := _activity(sample):
            return self._call(call, MethodName("", f"[{activity}]", ""), sample["in"])
        return call

    def hottest(self, count: int) -> list[HotMethod]:
        """By their own time."""
        calls, names = list(self.calls), list(self.names)
        own: dict[int, Counter[str]] = {}
        for sample, leaf in zip(self.samples, self.leaves, strict=True):
            own.setdefault(calls[leaf].name, Counter())[sample["in"]] += 1
        totals: Counter[int] = Counter()
        for number, weight in Counter(self.leaves).items():
            on_stack = set()
            while number != ROOT:
                number, name, _ = calls[number]
                on_stack.add(name)
            totals.update(dict.fromkeys(on_stack, weight))
        ranked = sorted(own, key=lambda name: -own[name].total())
        return [HotMethod(names[name], own[name], totals[name]) for name in ranked[:count]]
