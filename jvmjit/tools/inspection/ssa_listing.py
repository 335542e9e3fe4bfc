"""The SSA after each pass, with Java's names, and names for values that last from pass to pass."""

import re
from collections.abc import Sequence

from jvmjit._runtime import ffi
from jvmjit.optimizer import ir
from jvmjit.optimizer.printing import graph_lines, node_detail
from jvmjit.records.views import ClassView, FieldView, MethodView

from .cold_paths import hot_blocks
from .model import Block, Line, Pass
from .records import method_name, place_of, short_class_name

_RARE = 1e-3  # times for each entry
_TRAP_REASONS: dict[int, str] = {
    number: name.removeprefix("TRAP_").lower()
    for number, name in ffi.typeof("TrapReason").elements.items()
}
_PLACEHOLDER = re.compile("\0(\\d+)\0")


def java_name(value: object) -> str:
    if isinstance(value, MethodView):
        return method_name(value.record).short
    if isinstance(value, FieldView):
        return f"{java_name(value.holder)}.{value.name}"
    return short_class_name(value.name) if isinstance(value, ClassView) else str(value)


def _detail(node: ir.Node) -> str:
    info = node.info
    if isinstance(info, ir.Check):
        return f"[{_TRAP_REASONS[info.reason]}]" + " not" * (not info.expected)
    if isinstance(info, ir.Shape):
        return node_detail(node).replace(str(info.type), java_name(info.type), 1)
    if node.op in ("call", "enter_monitor", "exit_monitor", "instance_of"):
        return ""
    return java_name(info) if isinstance(info, FieldView | MethodView) else node_detail(node)


def node_positions(graph: ir.Graph, start: ir.Position) -> dict[ir.Node | ir.Block, ir.Position]:
    """What a pass has added counts as part of what comes before it, or else of its block."""
    found: dict[ir.Node | ir.Block, ir.Position] = {}
    for block in graph.blocks:
        own = {
            node: node.position if node.bci is None else node.position._replace(bci=node.bci)
            for node in block.nodes
            if node.position
        }
        before = block.predecessors[0].nodes[-1] if block.predecessors else block
        last = found[block] = next(iter(own.values()), None) or found.get(before, start)
        for node in *block.phis, *block.nodes:
            last = found[node] = own.get(node, last)
    return found


def cold_blocks(graph: ir.Graph) -> set[ir.Block]:
    def is_rare(block: ir.Block) -> bool:
        return block.frequency < _RARE or any(
            node.op in ("throw", "unreachable")
            or (node.op == "runtime_call" and node.info == "take_exception")
            for node in block.nodes
        )

    successors = {block: block.successors for block in graph.blocks}
    rare = set(filter(is_rare, graph.blocks))
    return set(graph.blocks) - hot_blocks([graph.entry], successors, rare)


class SsaListings:
    """Names are only given at the end, so that the last listing agrees with the LLVM IR."""

    def __init__(self, start: ir.Position) -> None:
        self._start = start
        self._numbers: dict[ir.Node | ir.Block, int] = {}
        self._passes: list[Pass] = []
        self._blocks: dict[ir.Block, list[Line]] = {}

    def _placeholder(self, item: ir.Node | ir.Block) -> str:
        if isinstance(item, ir.Node) and not (item := item.resolved()).block:
            is_null = item.op == "constant" and item.kind == "L"
            return "null" if is_null else java_name(item.info).replace("\0", "")
        return f"\0{self._numbers.setdefault(item, len(self._numbers))}\0"

    def add(self, name: str, graph: ir.Graph) -> None:
        positions, cold = node_positions(graph, self._start), cold_blocks(graph)
        self._blocks = {block: [] for block in graph.blocks}
        for text, block, node in graph_lines(graph, self._placeholder, _detail):
            is_cold = block in cold or bool(node and node.op in ("state", "virtual", "pin"))
            place = place_of(positions[node]) if node else None
            self._blocks[block].append(Line(text, place, is_cold))
        self._passes.append(Pass(name, [line for each in self._blocks.values() for line in each]))

    def finish(self, graph: ir.Graph) -> tuple[list[Pass], list[Block]]:
        """For the graph as it was last added."""
        blocks = [*graph.blocks, *(each for each in self._numbers if isinstance(each, ir.Block))]
        final = [node for node in graph.nodes() if node in self._numbers]
        nodes = [*final, *(each for each in self._numbers if isinstance(each, ir.Node))]
        by_letter: dict[str, Sequence[ir.Node | ir.Block]] = {"b": blocks, "v": nodes}
        names = {
            str(self._numbers[item]): f"{letter}{number}"
            for letter, items in by_letter.items()
            for number, item in enumerate(dict.fromkeys(items))
        }

        def named(lines: list[Line]) -> list[Line]:
            return [
                line._replace(text=_PLACEHOLDER.sub(lambda m: names.get(m[1], m[0]), line.text))
                for line in lines
            ]

        passes = [Pass(name, named(lines)) for name, lines in self._passes]
        return passes, [
            Block(
                f"b{block.number}",
                block.frequency,
                [f"b{each.number}" for each in block.successors],
                named(lines),
            )
            for block, lines in self._blocks.items()
        ]
