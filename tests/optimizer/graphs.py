"""Reads graphs from text that is much like printing.py's, with stand-ins for the VM's records.

    loop:                        a block; `loop: x0.5` gives its frequency
      i = phi 0, next            arguments: names, classes, 5, 5L or null
      t = compare lt i, n        a word before the arguments is the node's detail
      g = guard t else s
      branch t -> body out

A block's predecessors are in the order of the text. A state at the end of a block is the state of
the loop that the block leads to, and one at the start of a block with phis is that loop header's.
A guard's detail is `not`, `ready` or nothing.
"""

import re
from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any

from jvmjit._runtime import lib
from jvmjit.frontend.arithmetic import OPERATIONS
from jvmjit.optimizer.compilation import Compilation
from jvmjit.optimizer.constants import Constants
from jvmjit.optimizer.facts import Group
from jvmjit.optimizer.ir import Block, Check, Frame, Graph, Node, ObjectType, Position, Shape
from jvmjit.optimizer.observations import Observations
from jvmjit.optimizer.printing import graph_text
from jvmjit.optimizer.settings import Settings


class StandIn(SimpleNamespace):
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __repr__(self) -> str:
        return self.name

    def is_subtype_of(self, other: "StandIn") -> bool:
        return self is other


def _class(name: str, letter: str = "") -> StandIn:
    record = StandIn(kind=lib.CLASS_PRIMITIVE_ARRAY if letter else lib.CLASS_INSTANCE, depth=1)
    return StandIn(name=name, record=record, is_final=False, element=letter, letter=letter)


def _field(name: str, holder: str, offset: int, letter: str) -> StandIn:
    return StandIn(name=name, holder=CLASSES[holder], offset=offset, letter=letter, access=0)


CLASSES = {"Cell": _class("Cell"), "Other": _class("Other"), "Ints": _class("Ints", "I")}
FIELDS = {
    "x": _field("x", "Cell", 8, "I"),
    "next": _field("next", "Cell", 12, "L"),
    "y": _field("y", "Other", 12, "I"),
}
_METHOD = StandIn(
    name="m",
    holder=CLASSES["Cell"],
    declared=StandIn(name="m"),
    flow=StandIn(blocks={0: StandIn(bci=0)}),
)
_POSITION = Position(_METHOD, 0, None)
_KINDS = {
    **{name: operation.result for name, operation in OPERATIONS.items()},
    **dict.fromkeys(("compare", "length", "ready", "class_of", "instance_of", "subtype"), "I"),
    **dict.fromkeys(("allocate", "refine", "virtual", "mirror"), "L"),
}
_LINE = re.compile(r"(?:(\w+) = )?(\w+)(.*?)(?: else (\w+))?(?: -> (.*))?")


def _node(op: str, details: list[str]) -> Node:
    node = Node(op, _KINDS.get(op, "V"))
    node.position, detail = _POSITION, details[0] if details else None
    match op:
        case "parameter" | "load_element":
            node.kind = node.info = detail
        case "load_field" | "store_field":
            node.info = FIELDS[detail]
            node.kind = node.info.letter if op == "load_field" else "V"
        case "allocate" | "virtual":
            places = tuple((FIELDS[name].offset, FIELDS[name].letter) for name in details[1:])
            node.info = Shape(places, CLASSES[detail])
        case "refine":
            known = ObjectType(is_non_null=True)
            node.type = ObjectType.of(CLASSES[detail]) if detail else known
        case "guard":
            reason = lib.TRAP_NOT_READY if detail == "ready" else lib.TRAP_EXCEPTION
            node.info = Check(detail != "not", reason, _POSITION)
        case "state":
            node.info = (Frame(_METHOD, 0, (), 0),)
        case "atomic":
            node.kind, node.info = "I", ("I", detail)
        case "ready":
            node.info = Group(0, 1)
        case _:
            node.info = False if op == "instance_of" else detail
    return node


def _constant(graph: Graph, word: str) -> Node:
    if word in CLASSES:
        return graph.record(CLASSES[word])
    if word == "null":
        return graph.constant("L", 0)
    return graph.constant("J" if word.endswith("L") else "I", int(word.removesuffix("L")))


def parse(text: str) -> Graph:
    graph, lines = Graph(), [line.strip() for line in text.strip().splitlines()]
    block = graph.entry
    blocks = {
        label: Block(float(frequency.strip(" x") or 1))
        for label, colon, frequency in (line.partition(":") for line in lines)
        if colon
    }
    names: dict[str, Node] = {}
    arguments: dict[Node, list[str]] = {}
    for line in lines:
        if ":" in line:
            block = blocks[line.partition(":")[0]]
            continue
        name, op, rest, state, targets = _LINE.fullmatch(line).groups()
        first, *others = rest.split(",")
        details = first.split()
        words = [details.pop()] if details and op != "parameter" else []
        node = block.add_phi("V", []) if op == "phi" else block.add(_node(op, details))
        names[name], node.state = node, names[state] if state else None
        arguments[node] = words + [word.strip() for word in others]
        if op == "state" and block.phis and len(block.nodes) == 1:
            block.own_state = node
        for target in (targets or "").split():
            block.link(blocks[target])
            if len(block.nodes) > 1 and block.nodes[-2].op == "state":
                block.entry_state = block.nodes[-2]
    for node, words in arguments.items():
        node.args = [names.get(word) or _constant(graph, word) for word in words]
        if node.op in ("phi", "machine", "choose"):
            node.kind = node.args[0].kind
    graph.order()
    return graph


def _text(graph: Graph) -> str:
    graph.order()
    return re.sub(r"x[\d.e+-]+(?=,|\n)", "", graph_text(graph))


def optimized(
    text: str,
    *passes: Callable[[Compilation], None],
    traps: Iterable[int] = (),
    disabled: Iterable[str] = (),
) -> Graph:
    """`traps` are the reasons for which the method has trapped before."""
    profile: Any = StandIn(traps={(0, reason) for reason in traps})
    facts: Any = StandIn(is_subtype=StandIn.is_subtype_of)
    c = Compilation(_METHOD, 0, Settings(frozenset(disabled)), Observations(Constants(None)), True)
    c.facts, c.profile = facts, lambda method: profile
    c.graph = parse(text)
    for run in passes:
        run(c)
    return c.graph


def check(
    before: str, after: str, *passes: Callable[[Compilation], None], traps: Iterable[int] = ()
) -> None:
    assert _text(optimized(before, *passes, traps=traps)) == _text(parse(after))
