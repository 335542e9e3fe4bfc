"""The SSA form as text."""

from collections.abc import Callable, Iterator, Sequence

from jvmjit._runtime import lib

from .compilation import Decision
from .facts import Group
from .ir import Block, Check, Graph, Node, Position, Shape


def node_detail(node: Node) -> str:
    info = node.info
    if isinstance(info, Check):
        return "" if info.expected else "not"
    if isinstance(info, Shape):
        return f"{info.type}" + "".join(f" +{offset}" for offset, _ in info.places)
    if node.op == "state":
        return " < ".join(
            f"{frame.method.declared.name}@{frame.entry & ~lib.ENTRY_AFTER_CALL}" for frame in info
        )
    return "" if info is None or isinstance(info, Group) else str(info)


def graph_lines(
    graph: Graph, name: Callable[[Node | Block], str], detail: Callable[[Node], str] = node_detail
) -> Iterator[tuple[str, Block, Node | None]]:
    """Each line, with the block and the node that it shows."""
    for block in graph.blocks:
        sources = " ".join(map(name, block.predecessors))
        note = f"x{block.frequency:.3g}" + f", from {sources}" * bool(sources)
        yield f"{name(block)}:  ; {note}", block, None
        for node in *block.phis, *block.nodes:
            parts = [node.op, detail(node), ", ".join(map(name, node.args))]
            parts += [f"else {name(node.state)}"] if node.state else []
            parts += [f"-> {name(each)}" for each in block.successors if node is block.nodes[-1]]
            has_name = node.kind != "V" or node.op in ("state", "guard", "pin")
            yield "  " + f"{name(node)} = " * has_name + " ".join(filter(None, parts)), block, node


def graph_text(graph: Graph) -> str:
    numbers = {node: number for number, node in enumerate(graph.nodes())}

    def name(item: Node | Block) -> str:
        if isinstance(item, Block):
            return f"b{item.number}"
        return f"v{numbers.get(item, '?')}" if item.block else str(item.info)

    return "".join(text + "\n" for text, _, _ in graph_lines(graph, name))


def _place(position: Position) -> str:
    method = position.method.declared
    lines = [line for bci, line in method.line_numbers() if bci <= position.bci]
    return f"{method.name}:{lines[-1]}" if lines else f"{method.name}@{position.bci}"


def decisions_text(decisions: Sequence[Decision]) -> str:
    """Indented by how deeply each place is inlined."""
    lines = []
    for topic, position, subject, outcome, reason in decisions:
        place, depth = _place(position) if position else "", 0
        while position and (position := position.caller):
            depth += 1
        lines.append(f"{'  ' * depth}{place} {topic}: {subject}: {outcome}, {reason}\n")
    return "".join(lines)
