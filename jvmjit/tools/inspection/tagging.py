"""Tells for each line of a unit's IR what it is there for."""

import re
from typing import NamedTuple

from jvmjit.codegen.baseline import BaselineEmitter
from jvmjit.codegen.function import FunctionBuilder
from jvmjit.codegen.optimized.heap_access import LIKELY, UNLIKELY
from jvmjit.optimizer import ir
from jvmjit.optimizer.loops import Loop

from .cold_paths import hot_blocks
from .model import Line, Place
from .records import place_of
from .ssa_listing import cold_blocks, node_positions

_COLD_IN_BASELINE = re.compile(r"(null|zero|pending|caught|tick|replace|overflow)-?\d*")


class Tag(NamedTuple):
    place: Place | None = None
    is_cold: bool = False
    loop: Loop | None = None  # the innermost

    def line(self, text: str, offset: int | None = None) -> Line:
        return Line(text, self.place, self.is_cold, offset)


class TracedBaselineEmitter(BaselineEmitter):
    """The origin of each line is its bci."""

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if name == "bci" and hasattr(self, "out"):
            self.out.attribute_to(value)

    def _emit_exits(self) -> None:
        self.out.attribute_to(None)
        super()._emit_exits()


def _usual_targets(branch: str, targets: list[str]) -> list[str]:
    if branch.endswith(LIKELY):
        return targets[:1]
    return targets[1:] if branch.endswith(UNLIKELY) else targets


def _tagged(out: FunctionBuilder, tags: dict[int, Tag], first: Tag) -> list[tuple[str, Tag]]:
    blocks: dict[str, list[tuple[str, Tag]]] = {"entry": []}
    successors: dict[str, list[str]] = {}
    tag, label = first, "entry"
    for number, lines in enumerate(out.lines):
        tag = tags.get(number, tag)
        for text in lines.split("\n"):
            if text.endswith(":"):
                label = text[:-1]
            elif targets := re.findall(r"label %([\w-]+)", text):
                successors[label] = _usual_targets(text, targets)
            blocks.setdefault(label, []).append((text, tag))
    cold = {
        label
        for label, lines in blocks.items()
        if _COLD_IN_BASELINE.fullmatch(label) or lines[-1][1].is_cold
    }
    hot = hot_blocks(["entry"], successors, cold)
    return [
        (text, tag._replace(is_cold=label not in hot))
        for label, lines in blocks.items()
        for text, tag in lines
    ]


def tag_baseline(out: FunctionBuilder, start: ir.Position) -> list[tuple[str, Tag]]:
    first = Tag(place_of(start))
    tags = {
        number: first if bci is None else Tag(place_of(start._replace(bci=bci)))
        for number, bci in out.origins.items()
    }
    return _tagged(out, tags, first)


def tag_optimized(
    out: FunctionBuilder, graph: ir.Graph, loops: list[Loop], start: ir.Position
) -> list[tuple[str, Tag]]:
    positions, cold = node_positions(graph, start), cold_blocks(graph)
    loop_of = {block: loop for loop in reversed(loops) for block in loop.blocks}
    # LLVM knows a loop by the branch that leads into it.
    entered = {loop.preheader.nodes[-1]: loop for loop in loops}
    first, tags = Tag(place_of(start)), {}
    for number, origin in out.origins.items():
        block = origin.block if isinstance(origin, ir.Node) else origin
        tags[number] = first
        if block and origin in positions:
            loop = entered.get(origin) or loop_of.get(block)
            tags[number] = Tag(place_of(positions[origin]), block in cold, loop)
    return _tagged(out, tags, first)
