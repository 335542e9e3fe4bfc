"""Puts the page together. Its data is packed, and a listing is unpacked only when it is shown."""

import base64
import gzip
import hashlib
import json
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import PurePath
from typing import Any

import jinja2

from ..messages import printable
from ..method_names import MethodName
from .event_log import EventLog
from .hot_code import HotCode
from .listing import Listing
from .profile import KINDS, Profile, shown
from .timeline import LANES, marks

_SCRIPTS = "common", "timeline", "hot_methods", "flame_graph", "code", "event_list", "main"
_COLD_SHARE = 0.2


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text("utf-8")


def _packed(data: object) -> str:
    text = json.dumps(data, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), 5)).decode()


def _figures(log: EventLog, status: int) -> Iterator[tuple[str, str]]:
    yield "elapsed", f"{log.seconds:.2f} s"
    for event in log.events["exit"]:
        yield "CPU", f"{event['cpu_time']:.2f} s"
    yield f"in {log.counts['gc']:,} collections", f"{log.gc_seconds * 1000:,.0f} ms"
    yield "classes", f"{log.counts['class']:,}"
    yield "compiled", f"{log.counts['compile']:,}"
    yield "from the cache", f"{sum(each['cached'] for each in log.events['install']):,}"
    for event in log.events["exit"]:
        yield "traps", f"{event['traps']:,}"
    yield "exit status", str(status)


def notices(log: EventLog) -> Iterator[str]:
    """What a reader must know so as not to be misled."""
    samples = log.events["sample"]
    in_python = sum(sample["in"] in ("interpreted", "front end") for sample in samples)
    if in_python > _COLD_SHARE * len(samples):
        yield (
            f"{in_python / len(samples):.0%} of this run was in Python, which a warm cache saves."
            " For a warm profile, run `jvmjit-tool cache wait` and make the report again."
        )
    if not log.events["exit"]:
        yield "The VM did not reach its exit, so the last events and the compiled code are missing."
    if lost := sum(event["lost_samples"] for event in log.events["exit"]):
        yield f"{lost:,} samples were lost, because the log could not be written fast enough."
    for kind, noun in ("sample", "samples"), ("gc", "collections"):
        if (kept := len(log.events[kind])) < log.counts[kind]:
            yield f"{kept:,} of the {log.counts[kind]:,} {noun} are shown, evenly spread."


def _listings_of(
    hot: Sequence[HotCode], listings: Sequence[Listing]
) -> dict[MethodName, list[int]]:
    """For each method, the listings that have it, those in which it is hottest first."""
    found = defaultdict(list)
    for number, (inspection, _) in enumerate(hot):
        for method in inspection.methods or [inspection.code.method]:
            found[shown(method)].append(number)
    return {
        name: sorted(numbers, key=lambda number: -listings[number].own_samples[name])
        for name, numbers in found.items()
    }


def _overview(
    log: EventLog, profile: Profile, listings_of: dict[MethodName, list[int]]
) -> dict[str, Any]:
    hottest = [each.name for each in profile.hottest(len(profile.names))]
    first = next((name for name in [*hottest, *listings_of] if name in listings_of), None)
    return {
        "seconds": log.seconds,
        "kinds": KINDS,
        "lanes": LANES,
        "marks": [mark._asdict() for mark in marks(log, profile)],
        "threads": {
            each["thread"]: printable(each.get("name", "")) for each in log.events["thread"]
        },
        "listings_of": {profile.number_of(name): numbers for name, numbers in listings_of.items()},
        "first_method": profile.number_of(first) if first else -1,
        "calls": [call._asdict() for call in profile.calls],
        "samples": [
            {
                "time": each["time"],
                "thread": each["thread"],
                "leaf": leaf,
                "kind": KINDS.index(each["in"]),
            }
            for each, leaf in zip(profile.samples, profile.leaves, strict=True)
        ],
        "names": [name._asdict() for name in profile.names],  # last, since the others add to them
    }


def render_page(
    log: EventLog, profile: Profile, hot: Sequence[HotCode], java_arguments: list[str], status: int
) -> str:
    listings = [Listing(each, log, profile) for each in hot]
    packed = {f"listing-{number}": _packed(each.data()) for number, each in enumerate(listings)}
    overview = _overview(log, profile, _listings_of(hot, listings))
    packed["run"] = _packed(overview | {"listings": [each.label() for each in listings]})
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    main = next((event.get("main") for event in log.events["start"]), None) or "jvmjit"
    template = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(
        _asset("page.html")
    )
    return template.render(
        title=printable(PurePath(main).name),
        command=printable(shlex.join(["jvmjit", *java_arguments])),
        figures=_figures(log, status),
        notices=notices(log),
        packed=packed,
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
