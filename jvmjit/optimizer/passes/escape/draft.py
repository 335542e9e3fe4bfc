"""The graph as one walk would leave it, and the objects that the walk follows.

An object's name is the node that stands for it: its allocation, or a phi that has taken it over.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from jvmjit.frontend.descriptors import KIND_OF_LETTER, REFERENCE, VOID, Kind

from ...compilation import Compilation
from ...ir import Block, Effect, Node, ObjectType, Shape

Place = tuple[int, str]  # offset, letter


class Virtual(NamedTuple):
    shape: Shape  # its type, length and locks
    values: dict[Place, Node]  # names; zero where there is none


class Limit(NamedTuple):
    """An object must be real: always, or in one loop. With a place, only that changes there."""

    name: Node
    header: Block | None = None
    place: Place | None = None


class Escape(NamedTuple):
    user: Node | None  # None at the end of a block
    is_held: bool  # by the object that the user needs
    frequency: float


class Draft:
    def __init__(
        self, c: Compilation, limits: dict[Limit, None], last_uses: dict[Node, int]
    ) -> None:
        self.c = c
        # Ordered, so that the result does not depend on addresses.
        self.limits, self.new_limits = limits, dict[Limit, None]()
        self.blocks: dict[Block, DraftBlock] = {}
        self.arguments: dict[Node, list[Node]] = {}
        self.origins: dict[Node, list[Node]] = {}  # the allocations behind each name
        self.escapes: dict[Node, Escape] = {}  # by allocation, the most frequent
        self._aliases: dict[Node, Node] = {}
        self._last_uses = dict(last_uses)

    def start(self, block: Block) -> DraftBlock:
        self.blocks[block] = DraftBlock(self, block)
        return self.blocks[block]

    def add_limit(self, limit: Limit) -> None:
        self.new_limits[limit] = None

    def alias(self, node: Node, target: Node) -> None:
        self._aliases[node] = target
        self._last_uses[target] = max(self._last_uses.get(target, 0), self._last_uses.get(node, 0))

    def name(self, node: Node) -> Node:
        return self._aliases.get(node, node)

    def is_needed_from(self, block: Block, name: Node) -> bool:
        return self._last_uses.get(name, 0) >= block.number

    def zero(self, place: Place) -> Node:
        return self.c.graph.constant(KIND_OF_LETTER[place[1]], 0)

    def value_at(self, virtual: Virtual, place: Place) -> Node:
        return virtual.values.get(place) or self.zero(place)


def reachable(names: Iterable[Node], blocks: Sequence[DraftBlock]) -> dict[Node, None]:
    """The objects among the names, and those that their fields hold in any of the blocks."""
    found: dict[Node, None] = {}
    pending = list(names)
    for name in pending:
        if name not in found and name in blocks[0].draft.origins:
            found[name] = None
            for block in blocks:
                pending += block.fields_of(name)
    return found


def _ends_earlier_states(user: Node | None) -> bool:
    """Whether no guard after this node can go back to a state before it."""
    return (
        user is not None
        and user.effect in (Effect.WRITE, Effect.BARRIER)
        and not (user.op == "runtime_call" and user.state)
    )


class DraftBlock:
    """A block's new contents so far. Once it has been walked, this is its end."""

    def __init__(self, draft: Draft, block: Block) -> None:
        self.draft, self.block = draft, block
        self.phis: list[Node] = []
        self.nodes: list[Node] = []  # without the last
        self.objects: dict[Node, Virtual | Node] = {}  # by name: its fields, or the real object

    def emit(self, node: Node) -> Node:
        self.nodes.append(node)
        return node

    def add_phi(self, kind: Kind, args: Sequence[Node]) -> Node:
        self.phis.append(Node("phi", kind, args))
        return self.phis[-1]

    def virtual(self, name: Node) -> Virtual | None:
        found = self.objects.get(name)
        return found if isinstance(found, Virtual) else None

    def fields_of(self, name: Node) -> Iterable[Node]:
        virtual = self.virtual(name)
        return virtual.values.values() if virtual else ()

    def unshared(self, name: Node, others: Iterable[Node]) -> Virtual | None:
        """The object, if it is virtual and nothing else leads to it, so that it may be renamed."""
        virtual = self.virtual(name)
        if not virtual or virtual.shape.locks:
            return None
        return None if name in reachable([*others, *self.fields_of(name)], [self]) else virtual

    def _can_allocate(self, virtual: Virtual, user: Node | None) -> bool:
        # A trap to an earlier state would lock a new copy, and leave this one locked for good.
        if virtual.shape.locks and not _ends_earlier_states(user):
            return False
        # Without a state, an OutOfMemoryError could not reach its handler.
        return bool(user.state or not user.is_protected) if user else not self.block.is_protected

    def real(self, name: Node, user: Node | None = None, holders: Sequence[Node] = ()) -> Node:
        """The value itself, which a virtual object must first be allocated to have."""
        draft, graph, found = self.draft, self.draft.c.graph, self.objects.get(name, name)
        if not isinstance(found, Virtual):
            return found
        if name in holders or not self._can_allocate(found, user):
            for origin in draft.origins[name]:
                draft.add_limit(Limit(origin))
            self.objects[name] = name  # this walk is lost, and only looks for more limits
            return name
        for origin in draft.origins[name]:
            if (
                origin not in draft.escapes
                or draft.escapes[origin].frequency < self.block.frequency
            ):
                draft.escapes[origin] = Escape(user, bool(holders), self.block.frequency)
        shape = found.shape
        assert shape.type
        values = {
            place: self.real(value, user, [*holders, name])
            for place, value in found.values.items()
            if value is not draft.zero(place)
        }
        made = self.objects[name] = self.emit(
            Node(
                "allocate",
                REFERENCE,
                [graph.record(shape.type), graph.integer(shape.length), *values.values()],
                shape._replace(places=tuple(values)),
            )
        )
        made.type = ObjectType.of(shape.type, is_exact=True)
        made.position, made.state = draft.origins[name][0].position, user.state if user else None
        for _ in range(shape.locks):
            self.emit(Node("enter_monitor", VOID, [made])).position = made.position
        return made

    def use_real_arguments(self, node: Node) -> None:
        self.draft.arguments[node] = [self.real(self.draft.name(arg), node) for arg in node.args]
