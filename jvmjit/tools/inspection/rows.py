"""Lays an inspection out as rows of text, each with a style."""

import difflib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from ..messages import ToolError, counted, printable
from .model import Call, Decision, Inspection, Line, Pass, Place

Stage = Literal["ssa", "llvm", "llvm-opt", "asm"]
# The first four are languages.
Style = Literal["ssa", "llvm", "llvm-opt", "asm", "title", "source", "faint", "good", "bad"]
_TOPICS = {"loop": "Loops", "check": "Checks", "allocation": "Allocations"}
_DIFF_STYLES: dict[str, Style] = {"+": "good", "-": "bad"}
_DEEPEST_CHAIN = 3


class Row(NamedTuple):
    style: Style
    text: str
    margin: str = ""


def title_rows(found: Inspection) -> Iterator[Row]:
    code = found.code
    traps = f", {counted(code.trap_count, 'trap', 'traps')}" * bool(code.trap_count)
    yield Row("title", f"; {code.method.in_java}: {code.label}; {code.size} bytes{traps}")
    if found.caveat:
        yield Row("bad", f"; {found.caveat}")


def _commentary(found: Inspection, place: Place) -> str:
    """Where it is, through which calls, and what the source says there."""
    names, text = list(map(str, place.chain())), found.methods.get(place.method)
    if len(names) > _DEEPEST_CHAIN:
        names[_DEEPEST_CHAIN - 1 : -1] = ["..."]
    source = text.source.get(place.line or 0, "") if text else ""
    return f"{' < '.join(names)}  {' '.join(source.split())}".rstrip()


def _is_label(line: Line) -> bool:
    return not line.text.startswith(" ")


def listing_rows(found: Inspection, stage: Stage, with_cold: bool = False) -> Iterator[Row]:
    """With a comment wherever the source line changes."""
    listings = {"ssa": found.ssa, "llvm": found.llvm, "llvm-opt": found.llvm_optimized}
    lines = found.assembly if stage == "asm" else listings[stage]
    if not lines:
        raise ToolError(f"{found.code.method}: {found.caveat or 'baseline code has no SSA'}")
    indent, shown = " " * 8 if stage == "asm" else "  ", None
    for is_folded, run in groupby(lines, lambda line: line.is_cold and not with_cold):
        if is_folded:
            hidden = list(run)
            if stage == "asm" or any(map(_is_label, hidden)):
                yield Row(
                    "faint", f"{indent}; ... {counted(len(hidden), 'cold line', 'cold lines')}"
                )
            continue
        for line in run:
            place = line.place and line.place._replace(bci=0)
            if line.place and place != shown and not _is_label(line):
                shown = place
                yield Row("source", f"{indent}; {_commentary(found, line.place)}")
            yield Row(stage, line.text, "" if line.offset is None else f"{line.offset:6x}")


def diff_rows(passes: Iterable[Pass], with_cold: bool) -> Iterator[Row]:
    """A diff for each pass that changed something."""
    texts = [
        (name, [line.text for line in lines if with_cold or not line.is_cold])
        for name, lines in passes
    ]
    for (_, before), (name, after) in pairwise(texts):
        if before != after:
            yield from (Row("faint", ""), Row("title", f"; after {name}"))
        for text in list(difflib.unified_diff(before, after, lineterm="", n=2))[2:]:
            yield Row(_DIFF_STYLES.get(text[0], "faint"), "@@" if text[0] == "@" else text)


def _verdict(decision: Decision) -> tuple[Style, str]:
    words = f"{decision.subject} {decision.outcome}: {decision.reason}"
    return "good" if decision.is_optimized else "bad", words


def _call_rows(calls: Sequence[Call], depth: int = 1) -> Iterator[Row]:
    for decision, inner in calls:
        yield Row(*_verdict(decision), f"{'  ' * depth}{decision.place}  ")
        yield from _call_rows(inner, depth + 1)


def decision_rows(found: Inspection) -> Iterator[Row]:
    if found.code.tier == "baseline":
        yield Row("faint", "; baseline code inlines nothing, and keeps every check and allocation")
    for topic, heading in _TOPICS.items():
        by_line: defaultdict[str, Counter[tuple[Style, str]]] = defaultdict(Counter)
        for each in found.decisions:
            if each.topic == topic:
                by_line[_commentary(found, each.place) if each.place else ""][_verdict(each)] += 1
        if by_line:
            yield from (Row("faint", ""), Row("title", heading))
        for line, verdicts in by_line.items():
            yield Row("source", "  " + line)
            for (style, words), count in verdicts.items():
                yield Row(style, f"    {words}" + f" ({count} times)" * (count > 1))
    if found.calls:
        yield from (Row("faint", ""), Row("title", "Calls"), *_call_rows(found.calls))


def raw_text(found: Inspection, stage: Stage) -> str:
    raws = {"llvm": found.raw_llvm, "llvm-opt": found.raw_llvm_optimized, "asm": found.raw_assembly}
    if stage == "ssa":
        raise ToolError("the SSA has no raw form; choose the stage llvm or llvm-opt")
    if not raws[stage]:
        raise ToolError(f"{found.code.method}: {found.caveat}")
    title = plain([next(title_rows(found))])
    return title.replace(";", "#" if stage == "asm" else ";", 1) + raws[stage]


def plain(rows: Iterable[Row]) -> str:
    return "".join(printable(row.margin + row.text) + "\n" for row in rows)
