"""Lays out the control-flow graph of a method's SSA."""

from collections.abc import Sequence
from typing import Any

import graphlay

from ..inspection import Block

_MOST_BLOCKS = 150  # more cannot be read, and take long to lay out
_WIDTH_OF_CHARACTER, _HEIGHT = 6.4, 22
_OPTIONS = {
    "direction": "topbottom",
    "effort": "fast",
    "spacing": {"layer_gap": 20, "node_gap": 16, "dummy_gap": 10, "port_gap": 10, "stub": 6},
}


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
    graph, order = graphlay.Graph(), {block.name: number for number, block in enumerate(kept)}
    for block in kept:
        graph.node(block.name, width=len(_label(block)) * _WIDTH_OF_CHARACTER + 12, height=_HEIGHT)
    # Blocks are in reverse postorder. Back edges are laid out reversed, so loops read downwards.
    are_back = []
    for source, block in enumerate(kept):
        for target in dict.fromkeys(order[name] for name in block.successors if name in order):
            graph.edge(min(source, target), max(source, target))
            are_back.append(target <= source)
    layout = graphlay.layout(graph, options=_OPTIONS)
    return {
        "bounds": layout.bounds,
        "left_out": len(blocks) - len(kept),
        "blocks": [
            {"name": block.name, "label": _label(block), "frequency": block.frequency}
            | node["center"]
            | node["size"]
            for block, node in zip(kept, layout.nodes, strict=True)
        ],
        "edges": [
            {"is_back": is_back, "points": edge["points"][:: -1 if is_back else 1]}
            for edge, is_back in zip(layout.edges, are_back, strict=True)
        ],
    }
