"""What optimised code tells the runtime where it stops: its position, and at a trap its state.

The collector scans optimised frames conservatively. But LLVM may keep only an address outside an
array, such as `a - 8 * n`, so each safepoint names the arrays that are still to be indexed.
"""

from typing import Any

from jvmjit._runtime import lib
from jvmjit.frontend.descriptors import BYTES_OF_LETTER, REFERENCE
from jvmjit.optimizer.facts import Facts
from jvmjit.optimizer.ir import Block, Graph, Node, Position

from ..function import Unit

SAFEPOINTS = frozenset(("call", "runtime_call", "allocate", "poll", "check_stack", "enter_monitor"))
_BASES = {
    "load_element": (0,),
    "store_element": (0,),
    "copy": (0, 2),
    "keep_alive": (0,),
    **dict.fromkeys(("read_raw", "load_raw", "store_raw", "atomic"), (0,)),
}


def _bases(node: Node) -> list[Node]:
    """An access at a constant offset stays inside its object."""
    if node.op in ("kernel", "writing_kernel"):
        return [arg.base for arg in node.args if arg.kind == REFERENCE and arg.base.block]
    if node.op not in _BASES or (
        node.op not in ("copy", "keep_alive") and node.args[1].op == "constant"
    ):
        return []
    return [node.args[i].base for i in _BASES[node.op] if node.args[i].base.block]


def bases_at_safepoints(graph: Graph) -> dict[Node, list[Node]]:
    live_out: dict[Block, set[Node]] = {block: set() for block in graph.blocks}
    pending = [
        (base, block) for block in graph.blocks for node in block.nodes for base in _bases(node)
    ]
    live_in: set[tuple[Node, Block]] = set()
    phis: set[Node] = set()
    while pending:
        base, block = pending.pop()
        if base.block is not block and (base, block) not in live_in:
            live_in.add((base, block))
            inputs = [base] * len(block.predecessors)
        elif base.block is block and base.op == "phi" and base not in phis:
            phis.add(base)
            inputs = [arg.base for arg in base.args]
        else:
            continue
        for value, source in zip(inputs, block.predecessors, strict=True):
            if value.block:
                live_out[source].add(value)
                pending.append((value, source))
    order = {node: number for number, node in enumerate(graph.nodes())}
    found = {}
    for block, live in live_out.items():
        for node in reversed(block.nodes):
            live.discard(node)
            if node.op in SAFEPOINTS:
                found[node] = sorted(live, key=order.__getitem__)
            live.update(_bases(node))
    return found


class Descriptions:
    """Fills in a unit's positions and traps."""

    def __init__(self, unit: Unit, facts: Facts) -> None:
        self._unit, self._facts = unit, facts
        self._numbers: dict[Position, int] = {}

    def position(self, position: Position) -> int:
        if position not in self._numbers:
            caller = self.position(position.caller) + 1 if position.caller else 0
            self._numbers[position] = len(self._unit.positions)
            self._unit.positions.append((self._facts.name(position.method), position.bci, caller))
        return self._numbers[position]

    def trap(self, state: Node) -> tuple[int, list[Node]]:
        """The trap's number, and the values to pass to it."""
        arguments: dict[Node, int] = {}
        virtuals: dict[Node, int] = {}
        objects: list[dict[str, Any]] = []

        def describe(value: Node) -> int:
            value = value.base
            if value.op != "virtual":
                return arguments.setdefault(value, len(arguments))
            if value not in virtuals:
                shape, virtuals[value] = value.info, lib.STATE_VIRTUAL | len(objects)
                objects.append(
                    described := {
                        "type": self._facts.name(shape.type),
                        "length": shape.length,
                        "locks": shape.locks,
                    }
                )
                described["fields"] = [
                    (offset, BYTES_OF_LETTER[letter], letter == REFERENCE, describe(arg))
                    for (offset, letter), arg in zip(shape.places, value.args, strict=True)
                ]
            return virtuals[value]

        values = iter(state.args)
        frames = [
            {
                "method": self._facts.name(frame.method),
                "entry": frame.entry,
                "slot_count": frame.method.flow.slot_count,
                "result_slot": frame.result_slot,
                "values": [
                    (slot, describe(value))
                    for slot, value in zip(frame.slots, values, strict=False)
                    if value.value != 0 or value.kind in "FD"
                ],
            }
            for frame in state.info
        ]
        self._unit.traps.append(
            {"argument_count": len(arguments), "objects": objects, "frames": frames}
        )
        return len(self._unit.traps) - 1, list(arguments)
