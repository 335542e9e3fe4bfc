"""Chooses the compiled code that the samples fell in, and inspects it."""

import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from ..inspection import Code, Inspection, Inspector
from ..messages import ToolError
from ..method_names import MethodName, MethodPattern
from .event_log import Event, EventLog
from .profile import name_in, shown

_MOST_INSPECTORS = 4
_CODES_PER_INSPECTOR = 5  # fewer are not worth a process


class HotCode(NamedTuple):
    inspection: Inspection
    samples: list[Event]  # whose innermost frame is in it


def physical_frame(log: EventLog, sample: Event) -> Iterator[Event]:
    """The sample's innermost frame, and those that it is inlined in."""
    for frame in log.stack(sample):
        yield frame
        if not frame.get("inlined"):
            return


def _samples_by_code(log: EventLog, codes: Sequence[Code]) -> dict[Code, list[Event]]:
    addresses = {event["code"]: event["address"] for event in log.events["install"]}
    by_address = {code.start: code for code in codes}
    # A baseline frame does not tell which of its method's two copies it is in.
    baseline: dict[MethodName, Code] = {
        shown(code.method): code
        for code in sorted(codes, key=lambda code: code.entry == "call")
        if code.tier == "baseline"
    }
    found = defaultdict(list)
    for sample in log.events["sample"]:
        frame = next(log.stack(sample), None)
        if not frame or sample["in"] not in ("baseline", "optimized", "runtime"):
            continue
        if frame["tier"] == "baseline":
            code = baseline.get(name_in(frame))
        else:
            code = by_address.get(addresses.get(frame.get("code"), 0))
        if code:
            found[code].append(sample)
    return found


def _sharpen(log: EventLog, hot: HotCode) -> None:
    """The runtime knows positions only at calls. Here each instruction has one."""
    lines = [line for line in hot.inspection.assembly if line.place and line.offset is not None]
    last_id = max(log.frames, default=0)
    for sample in hot.samples:
        row = bisect_right(lines, sample.get("offset", -1), key=lambda line: line.offset or 0)
        if not row or not (innermost := lines[row - 1].place):
            continue
        *_, outermost = physical_frame(log, sample)
        sample["frame"] = outermost.get("caller", 0)
        for (holder, name, descriptor), bci, _, caller in reversed(list(innermost.chain())):
            last_id += 1
            log.frames[last_id] = outermost | {
                "caller": sample["frame"],
                "class": holder,
                "method": name,
                "descriptor": descriptor,
                "bci": bci,
                "inlined": caller is not None,
            }
            sample["frame"] = last_id


def _inspect(snapshot: Path, source_path: list[str], codes: list[Code]) -> list[Inspection]:
    found: list[Inspection] = []
    while len(found) < len(codes):
        with Inspector.of_run(snapshot, source_path) as inspector:
            try:
                for code in codes[len(found) :]:
                    found.append(inspector.inspect(code))
            except ToolError as error:  # its process may be gone, so the rest get a new one
                found.append(Inspection(code, caveat=str(error)))
    return found


def hot_code(
    log: EventLog,
    snapshot: Path,
    source_path: list[str],
    count: int,
    also: Sequence[MethodPattern],
) -> list[HotCode]:
    """The hottest first. The log's samples in them are given their exact frames."""
    with Inspector.of_run(snapshot) as inspector:
        codes = inspector.codes
    samples = _samples_by_code(log, codes)
    ranked = sorted(samples, key=lambda code: (-len(samples[code]), code.tier != "optimized"))
    # One sample is chance, and listing takes as long as compiling did.
    chosen = ([code for code in ranked if len(samples[code]) > 1] or ranked)[:count]
    chosen += [
        code
        for code in reversed(codes)
        if code.has_run and code not in chosen and any(each.matches(code.method) for each in also)
    ]
    processors = len(os.sched_getaffinity(0))
    ways = min(processors, _MOST_INSPECTORS, len(chosen) // _CODES_PER_INSPECTOR) or 1
    with ThreadPoolExecutor(ways) as pool:
        shares = pool.map(lambda i: _inspect(snapshot, source_path, chosen[i::ways]), range(ways))
        inspections = {each.code.number: each for share in shares for each in share}
    found = [HotCode(inspections[code.number], samples[code]) for code in chosen]
    for hot in found:
        _sharpen(log, hot)
    return found
