"""Lays out the control-flow graph of a method's SSA."""

import json
from collections.abc import Sequence
from typing import Any

import pygraphviz  # type: ignore[import-untyped]

from ..inspection import Block

_MOST_BLOCKS = 150  # more cannot be read, and take long to lay out
_WIDTH_OF_CHARACTER, _HEIGHT = 6.4, 22
_POINTS_PER_INCH = 72
_SPACING = {"ranksep": 0.25, "nodesep": 0.2}  # in inches


def _label(block: Block) -> str:
    times = f"{block.frequency:,.0f}" if block.frequency >= 10 else f"{block.frequency:.2g}"
    return f"{block.name}  \N{MULTIPLICATION SIGN}{times}"


def flow_graph(blocks: Sequence[Block]) -> dict[str, Any] | None:
    """Cold blocks are left out, and in a large method the rarest too."""
    warm = [block for block in blocks if not block.lines[0].is_cold]
    often = {each.name for each in sorted(warm, key=lambda block: -block.frequency)[:_MOST_BLOCKS]}
    kept = [block for block in warm if block.name in often]
    if not kept:
        return None
    order = {block.name: number for number, block in enumerate(kept)}
    widths = [len(_label(block)) * _WIDTH_OF_CHARACTER + 12 for block in kept]
    graph = pygraphviz.AGraph(directed=True, strict=False, **_SPACING)
    graph.node_attr.update(shape="box", label="", fixedsize=True, height=_HEIGHT / _POINTS_PER_INCH)
    for number, width in enumerate(widths):
        graph.add_node(number, width=width / _POINTS_PER_INCH)
    # Blocks are in reverse postorder. Back edges are laid out reversed, so loops read downwards.
    for source, block in enumerate(kept):
        for target in dict.fromkeys(order[name] for name in block.successors if name in order):
            way = "back" if target <= source else "forward"
            graph.add_edge(min(source, target), max(source, target), dir="none", comment=way)
    layout = json.loads(graph.draw(format="json0", prog="dot"))
    *_, width, height = map(float, layout["bb"].split(","))

    def points(text: str) -> list[dict[str, float]]:
        """Graphviz counts upwards."""
        pairs = (pair.split(",") for pair in text.split())
        return [{"x": float(x), "y": height - float(y)} for x, y in pairs]

    def curve(edge: dict[str, str]) -> dict[str, Any]:
        is_back, path = edge["comment"] == "back", points(edge["pos"])
        return {"is_back": is_back, "curve": path[::-1] if is_back else path}

    return {
        "width": width,
        "height": height,
        "left_out": len(blocks) - len(kept),
        "blocks": [
            {"name": block.name, "label": _label(block), "frequency": block.frequency}
            | {"width": size, "height": _HEIGHT, **points(node["pos"])[0]}
            for block, size, node in zip(kept, widths, layout["objects"], strict=True)
        ],
        "edges": [curve(edge) for edge in layout.get("edges", ())],
    }
