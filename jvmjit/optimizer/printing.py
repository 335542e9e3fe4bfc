"""The SSA form as text."""

from collections.abc import Sequence

from .compilation import Decision
from .facts import Group
from .ir import Check, Graph, Node, Position, Shape


def _detail(node: Node) -> str:
    info = node.info
    if isinstance(info, Check):
        return "" if info.expected else "not"
    if isinstance(info, Shape):
        return f"{info.type}" + "".join(f" +{offset}" for offset, _ in info.places)
    if node.op == "state":
        return " < ".join(
            f"{frame.method.declared.name}@{frame.entry & 0xFFFFFF}" for frame in info
        )
    return "" if info is None or isinstance(info, Group) else str(info)


def graph_text(graph: Graph) -> str:
    numbers = {node: number for number, node in enumerate(graph.nodes())}

    def name(node: Node) -> str:
        return f"v{numbers.get(node, '?')}" if node.block else str(node.info)

    lines = []
    for block in graph.blocks:
        sources = " ".join(f"b{each.number}" for each in block.predecessors)
        lines.append(
            f"b{block.number}:  ; x{block.frequency:.3g}" + f", from {sources}" * bool(sources)
        )
        for node in *block.phis, *block.nodes:
            parts = [node.op, _detail(node), ", ".join(map(name, node.args))]
            parts += [f"else {name(node.state)}"] if node.state else []
            parts += [f"-> b{each.number}" for each in block.successors if node is block.nodes[-1]]
            has_name = node.kind != "V" or node.op in ("state", "guard", "pin")
            lines.append("  " + f"{name(node)} = " * has_name + " ".join(filter(None, parts)))
    return "\n".join(lines) + "\n"


def _place(position: Position) -> str:
    method = position.method.declared
    lines = [line for bci, line in method.line_numbers() if bci <= position.bci]
    return f"{method.name}:{lines[-1]}" if lines else f"{method.name}@{position.bci}"


def decisions_text(decisions: Sequence[Decision]) -> str:
    """Indented by how deeply each place is inlined."""
    lines = []
    for topic, position, text in decisions:
        place, depth = _place(position) if position else "", 0
        while position and (position := position.caller):
            depth += 1
        lines.append(f"{'  ' * depth}{place} {topic}: {text}\n")
    return "".join(lines)
