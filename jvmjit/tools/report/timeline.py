"""Words the log's events for the page's timeline and its list of events."""

from collections.abc import Iterator
from typing import NamedTuple

from ..messages import printable
from .event_log import Event, EventLog
from .profile import Profile, name_in

LANES = "classes", "cache misses", "cache hits", "compiles", "set aside", "traps", "collections"


class Mark(NamedTuple):
    lane: str
    time: float
    duration: float
    kind: str  # its colour
    text: str
    name: int = -1  # of its method, in the profile


def _megabytes(size: int) -> str:
    return f"{size / 2**20:.1f} MB"


def _code_marks(log: EventLog, profile: Profile) -> Iterator[Mark]:
    def mark(lane: str, event: Event, kind: str, detail: str) -> Mark:
        name, duration = name_in(event), event.get("duration", 0)
        entry = f", loop at bci {event['loop']}" if "loop" in event else ""
        entry += ", resumable" * event.get("resumable", False)
        text = f"{name.holder}.{name.name} ({event['tier']}{entry}){detail}"
        # A compilation is logged when it ends.
        return Mark(lane, event["time"] - duration, duration, kind, text, profile.number_of(name))

    for event in log.events["compile"]:
        kind, detail = (event["tier"], "") if event["succeeded"] else ("trap", ": not compiled")
        yield mark("compiles", event, kind, detail)
    for event in log.events["install"]:
        if event["cached"]:
            yield mark("cache hits", event, event["tier"], f": {event['size']} bytes")
    for event in log.events["unfit"]:
        yield mark("set aside", event, "runtime", ": it assumes what does not hold yet")
    for event in log.events["trap"]:
        place = f"bci {event['bci']} of {event['at'].rpartition('(')[0]}"
        yield mark(
            "traps", event, "trap", f": trap {event['count']}, {event['reason']}, at {place}"
        )


def marks(log: EventLog, profile: Profile) -> list[Mark]:
    found = list(_code_marks(log, profile))
    for event in log.events["class"]:
        source = f" from {event['source']}" if "source" in event else ""
        found.append(Mark("classes", event["time"], 0, "library", event["class"] + source))
    for event in log.events["table"]:
        text = f"Python made a {event['kind']} table"
        found.append(Mark("cache misses", event["time"], event["duration"], "front end", text))
    for event in log.events["gc"]:
        text = f"{event['kind']}: {_megabytes(event['before'])} to {_megabytes(event['after'])}"
        found.append(Mark("collections", event["time"], event["duration"], "collector", text))
    found.sort(key=lambda mark: mark.time)
    return [mark._replace(text=printable(mark.text)) for mark in found]
