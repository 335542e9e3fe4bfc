"""LLVM IR for reading: one function, with Java's names and without most annotations."""

import re
from collections.abc import Sequence

from jvmjit.codegen.line_tables import tags_of_nodes

from ..java_names import java_type
from .cold_paths import settled
from .model import Line
from .records import THREAD_FIELDS
from .ssa_listing import java_name
from .tagging import Tag

_NOISE = re.compile(
    r", ![\w.]+ !\d+| !dbg !\d+|, align \d+| #\d+|\s+; preds = .*|\b(?:notail|dso_local) "
    r'| \[ "deopt"\(.*\) \]| local_unnamed_addr| comdat| nonnull| noundef| dereferenceable\(\d+\)'
)
_THREAD_FIELD = re.compile(
    r"ptr addrspace\(256\) (?:inttoptr \(i64 (\d+) to ptr addrspace\(256\)\)|null)"
)
_ADDRESS = re.compile(r"ptrtoint \(ptr (@m\.\d+) to i\d+\)")
_RUNTIME_FUNCTION = re.compile(r'@"(\w+):[^"]*"')
_LABEL = r'[\w.$-]+|"[^"]*"'


def _alias_name(place: object) -> str:
    is_letter = isinstance(place, str) and len(place) == 1
    if is_letter:
        return "Object[]" if place == "L" else java_type(f"[{place}")
    return java_name(place)


class LlvmListing:
    def __init__(
        self, title: str, steps: Sequence[str], alias_classes: Sequence[object], tags: Sequence[Tag]
    ) -> None:
        self._title, self._steps, self._tags = title, steps, tags
        self._alias_names = list(map(_alias_name, alias_classes))

    def _tidied(self, text: str) -> str:
        text = _ADDRESS.sub(r"\1", _NOISE.sub("", text))
        text = _THREAD_FIELD.sub(lambda m: "ptr %" + THREAD_FIELDS[int(m[1] or 0)], text)
        text = _RUNTIME_FUNCTION.sub(r"@\1", text)
        return re.sub(
            r"@m(?:\.(\d+))?\b(?!\w)",
            lambda m: "@" + (self._steps[int(m[1])] if m[1] else self._title),
            text,
        )

    def _accessed(self, module: str) -> dict[str, str]:
        """What each alias tag stands for."""
        places = dict(re.findall(r'^(!\d+) = !\{!"place(\d+)"', module, re.MULTILINE))
        tags = re.findall(r"^(!\d+) = !\{(!\d+), \2, i64 0\}", module, re.MULTILINE)
        return {tag: self._alias_names[int(places[node])] for tag, node in tags if node in places}

    def lines(self, module: str) -> list[Line]:
        """Of a module, or of just its function, as LLVM prints it."""
        function = re.search(r"^define [^\n]* @m\(.*?^\}", module, re.MULTILINE | re.DOTALL)
        assert function
        numbers, accessed = tags_of_nodes(module), self._accessed(module)
        head, *body, end = filter(None, function[0].split("\n"))
        blocks: dict[str, list[Line]] = {}
        successors: dict[str, list[str]] = {}
        label = ""
        for text in body:
            if text.lstrip().startswith("#dbg"):
                continue
            if start := re.match(f"({_LABEL}):", text):
                label = start[1]
            successors.setdefault(label, []).extend(re.findall(f"label %({_LABEL})", text))
            notes = dict(re.findall(r"!(dbg|tbaa) (!\d+)", text))
            comment = f"  ; {accessed[notes['tbaa']]}" if notes.get("tbaa") in accessed else ""
            tag = self._tags[numbers.get(notes.get("dbg", ""), 0)]
            blocks.setdefault(label, []).append(tag.line(self._tidied(text) + comment))
        return [Line(self._tidied(head)), *settled(blocks, successors), Line(end)]
