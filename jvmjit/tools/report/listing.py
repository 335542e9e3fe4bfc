"""One piece of compiled code as the page needs it: its panes, with what links their lines."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from os.path import commonprefix
from typing import Any

from ..inspection import Call, Decision, Line, MethodText, Place
from ..messages import counted, printable
from ..method_names import MethodName
from .event_log import EventLog
from .flow_graph import flow_graph
from .highlighting import Spans, java_spans, line_spans, tidy
from .hot_code import HotCode, physical_frame
from .profile import Profile, name_in, shown

Row = dict[str, Any]

_BASELINE_CAVEAT = (
    "baseline code has no SSA: it inlines nothing, and keeps every check and allocation"
)


def _row(spans: Spans, **fields: object) -> Row:
    return {"spans": spans} | {name: value for name, value in fields.items() if value is not None}


def _tightened(bytecode: str) -> str:
    """Without the bci and packages, and with a constant in place of its number in the pool."""
    words = re.sub(r"^ {0,4}\d+:|#\d+(, \d+)? +// \w+", "", bytecode).split()
    if words[1:] and not words[0].startswith("ldc"):
        words[1] = re.sub(r"\b(?:[a-z]\w*/)+", "", words[1])
    return " " + " ".join(words)


def _why_no_source(text: MethodText) -> str:
    if text.source_file and any(line.place and line.place.line for line in text.bytecode):
        return f"{tidy(text.source_file)} was not found: see --source-path"
    return "has no line numbers"


class Listing:
    """Methods are numbered as in the profile, and places here."""

    def __init__(self, hot: HotCode, log: EventLog, profile: Profile) -> None:
        self._hot, self._profile = hot, profile
        self._places: dict[Place, int] = {}
        stacks = [
            [(name_in(frame), frame["bci"]) for frame in physical_frame(log, sample)]
            for sample in hot.samples
        ]
        self._stacks = Counter(map(frozenset, stacks))
        self.own_samples = Counter(stack[0][0] for stack in stacks)

    def _number(self, method: MethodName) -> int:
        return self._profile.number_of(shown(method))

    def _place(self, place: Place | None) -> int | None:
        if place and place not in self._places:
            self._place(place.caller)
            self._places[place] = len(self._places)
        return self._places[place] if place else None

    def _heat(
        self, method: MethodName, text: MethodText
    ) -> tuple[Counter[int], Counter[int | None]]:
        """By bci and by line, with what is inlined there."""
        name, by_bci, by_line = shown(method), Counter[int](), Counter[int | None]()
        line_of = {line.place.bci: line.place.line for line in text.bytecode if line.place}
        for stack, count in self._stacks.items():
            bcis = {bci for each, bci in stack if each == name}
            by_bci.update(dict.fromkeys(bcis, count))
            by_line.update(dict.fromkeys(map(line_of.get, bcis), count))
        return by_bci, by_line

    def _java_rows(self, method: MethodName, text: MethodText) -> tuple[list[Row], list[Row]]:
        number, (by_bci, by_line) = self._number(method), self._heat(method, text)
        heading = _row([("", printable(method.short))], heading=number)
        lines = [line.expandtabs(4) for line in text.source.values()]
        indent = len(commonprefix([line[: -len(line.lstrip())] for line in lines if line.strip()]))
        source = [
            _row(spans, method=number, line=line, margin=line, samples=by_line[line])
            for line, spans in zip(
                text.source, java_spans([each[indent:] for each in lines]), strict=True
            )
        ]
        bytecode = [
            _row(
                line_spans("bytecode", _tightened(words)),
                margin=place.bci if words.startswith(f"{place.bci:5}:") else "",
                method=number,
                bci=place.bci,
                line=place.line,
                samples=by_bci[place.bci],
            )
            for words, place, *_ in text.bytecode
            if place
        ]
        if not source:
            note = "comment", f"  {_why_no_source(text)}"
            return [heading | {"spans": [*heading["spans"], note]}], [heading, *bytecode]
        return [heading, *source], [heading, *bytecode]

    def _code_rows(self, language: str, lines: Sequence[Line]) -> list[Row]:
        offsets = Counter(sample.get("offset", -1) for sample in self._hot.samples)
        return [
            _row(
                [("", tidy(text))] if is_cold else line_spans(language, text),
                place=self._place(place),
                is_cold=(is_cold and not offsets[offset]) or None,
                margin=None if offset is None else f"{offset:x}",
                samples=offsets[offset] or None,
            )
            for text, place, is_cold, offset in lines
        ]

    def _ssa_rows(self) -> Iterator[Row]:
        for block in self._hot.inspection.blocks:
            for row in self._code_rows("ssa", block.lines):
                yield row | {"block": block.name}

    def _decision(self, decision: Decision) -> Row:
        words = {
            name: printable(getattr(decision, name)) for name in ("subject", "outcome", "reason")
        }
        return decision._asdict() | words | {"place": self._place(decision.place)}

    def _calls(self, calls: Sequence[Call], depth: int = 0) -> Iterator[Row]:
        for decision, inner in calls:
            yield self._decision(decision) | {"depth": depth}
            yield from self._calls(inner, depth + 1)

    def label(self) -> str:
        code = self._hot.inspection.code
        figures = [counted(len(self._hot.samples), "sample", "samples"), f"{code.size:,} bytes"]
        if code.trap_count:
            figures.append(counted(code.trap_count, "trap", "traps"))
        return f"{printable(code.method.short)}: {code.label} ({', '.join(figures)})"

    def data(self) -> dict[str, Any]:
        found = self._hot.inspection
        java = [self._java_rows(method, text) for method, text in found.methods.items()]
        panes = {
            "Source": [row for source, _ in java for row in source],
            "Bytecode": [row for _, bytecode in java for row in bytecode],
            "SSA": list(self._ssa_rows()),
            "Raw LLVM IR": self._code_rows("llvm", found.llvm if found.ssa else []),
            "LLVM IR": self._code_rows("llvm", found.llvm_optimized),
            "Assembly": self._code_rows("asm", found.assembly),
        }
        return {
            "samples": len(self._hot.samples),
            "caveat": printable(found.caveat or ("" if found.blocks else _BASELINE_CAVEAT)),
            "panes": panes,
            "calls": list(self._calls(found.calls)),
            "decisions": list(map(self._decision, found.decisions)),
            "graph": flow_graph(found.blocks),
            "places": [
                {
                    "method": self._number(method),
                    "bci": bci,
                    "line": line,
                    "caller": self._place(caller),
                }
                for method, bci, line, caller in self._places
            ],
        }
