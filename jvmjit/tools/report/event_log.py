"""Reads the event log of a run, in bounded memory however long the run was."""

import json
import math
import mmap
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Event = dict[str, Any]

# Only these grow with the length of a run. Beyond the limit, every nth is kept.
_LIMITS = {"sample": 50_000, "gc": 5_000, "thread": 50_000}


@dataclass
class EventLog:
    events: defaultdict[str, list[Event]] = field(default_factory=lambda: defaultdict(list))
    frames: dict[int, Event] = field(default_factory=dict)  # by id, callers first
    counts: Counter[str] = field(default_factory=Counter)  # of all events, kept or not
    gc_seconds: float = 0.0
    seconds: float = 0.0

    def stack(self, sample: Event) -> Iterator[Event]:
        """Innermost first."""
        number = sample.get("frame")
        while number:
            yield self.frames[number]
            number = self.frames[number].get("caller")


def _lines_backwards(path: Path) -> Iterator[bytes]:
    """Without a last line that a killed process left unfinished."""
    if not path.stat().st_size:
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        end = data.rfind(b"\n")
        while end > 0:
            start = data.rfind(b"\n", 0, end)
            yield data[start + 1 : end]
            end = start


def _kind_of(line: bytes) -> str:
    """It is the value of the first field, so the line need not be parsed."""
    return line.split(b'"', 4)[3].decode()


def read_log(path: Path) -> EventLog:
    """Backwards, so that by the time a frame comes it is known whether a kept sample needs it."""
    log = EventLog()
    log.counts.update(map(_kind_of, _lines_backwards(path)))
    strides = {kind: math.ceil(log.counts[kind] / limit) for kind, limit in _LIMITS.items()}
    seen: Counter[str] = Counter()
    wanted_frames: set[int | None] = set()
    sampled_threads: set[int] = set()
    for event in map(json.loads, _lines_backwards(path)):
        kind = event["event"]
        log.seconds = max(log.seconds, event["time"])
        log.gc_seconds += event["duration"] if kind == "gc" else 0
        seen[kind] += 1
        if kind == "frame":
            if event["id"] in wanted_frames:
                log.frames[event["id"]] = event
                wanted_frames.add(event.get("caller"))
        elif kind == "thread":
            if event["thread"] in sampled_threads or strides[kind] == 1:
                log.events[kind].append(event)
        elif seen[kind] % strides.get(kind, 1) == 0:
            log.events[kind].append(event)
            if kind == "sample":
                wanted_frames.add(event.get("frame"))
                sampled_threads.add(event["thread"])
    log.frames = dict(reversed(log.frames.items()))
    for events in log.events.values():
        events.sort(key=lambda event: event["time"])
    return log
