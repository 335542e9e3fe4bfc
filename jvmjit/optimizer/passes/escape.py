"""Partial escape analysis: keeps a new object's fields in variables until something else can see it.

The object is allocated at that point, with the values it has by then, and on the paths where that
never happens it is not allocated at all. Until then no other thread can lock it, so its monitor is a
count. States describe it, so that a trap can still make it.

The walk assumes the best of each loop. Where that proves wrong it notes a limit and starts again,
and it changes the graph only once it has got through.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from jvmjit._runtime import lib
from jvmjit.frontend.descriptors import BYTES_OF_LETTER, INT, KIND_OF_LETTER, REFERENCE, VOID

from ..compilation import Compilation
from ..ir import Block, Node, Shape
from ..loops import find_loops

_MAX_ELEMENTS = 16
_MAX_WALKS = 12

Place = tuple[int, str]  # offset, letter


class Virtual(NamedTuple):
    shape: Shape  # its type, length and locks
    values: dict[Place, Node]


# By the node that stands for the object: its fields, or the node that has allocated it.
Objects = dict[Node, Virtual | Node]


def _last_uses(c: Compilation) -> dict[Node, int]:
    """The number of the last block that needs each reference, counting a loop as a whole."""
    loops, last = find_loops(c.graph), dict[Node, int]()
    for block in c.graph.blocks:
        uses = [(arg, block) for node in block.nodes for arg in node.args]
        uses += [
            use for phi in block.phis for use in zip(phi.args, block.predecessors, strict=True)
        ]
        for value, user in uses:
            if value.kind == REFERENCE and value.block:
                ends = [
                    loop.blocks[-1].number
                    for loop in loops
                    if user in loop.members and value.block not in loop.members
                ]
                last[value] = max(last.get(value, 0), user.number, *ends)
    return last


class _Walk:
    def __init__(self, c: Compilation, limits: set[Any], last_uses: dict[Node, int]) -> None:
        self._c, self._limits, self._last_uses = c, limits, dict(last_uses)
        self._aliases: dict[Node, Node] = {}
        self._origins: dict[Node, list[Node]] = {}  # the allocations behind each virtual object
        self._objects: Objects = {}
        self._at_end: dict[Block, Objects] = {}
        self._loop_entries: dict[Block, tuple[Objects, dict[Node, Node]]] = {}
        self._nodes: dict[Block, list[Node]] = {}
        self._phis: dict[Block, list[Node]] = {}
        self._arguments: dict[Node, list[Node]] = {}
        self._block = c.graph.entry

    def _alias(self, node: Node, target: Node) -> None:
        self._aliases[node] = target
        self._last_uses[target] = max(self._last_uses.get(target, 0), self._last_uses.get(node, 0))

    def _name(self, node: Node) -> Node:
        return self._aliases.get(node, node)

    def _virtual(self, name: Node) -> Virtual | None:
        found = self._objects.get(name)
        return found if isinstance(found, Virtual) else None

    def _emit(self, node: Node) -> Node:
        self._nodes[self._block].append(node)
        return node

    def _zero(self, place: Place) -> Node:
        return self._c.graph.constant(KIND_OF_LETTER[place[1]], 0)

    def _real(self, name: Node, user: Node | None, open_: frozenset[Node] = frozenset()) -> Node:
        """The value itself, which a virtual object must first be allocated to have."""
        found = self._objects.get(name, name)
        if not isinstance(found, Virtual):
            return found
        is_protected = (
            self._block.is_protected if user is None else user.info is True and user.op == "call"
        )
        if name in open_ or (is_protected and not (user and user.state)):
            self._limits.update(self._origins[name])
            return name
        shape, graph = found.shape, self._c.graph
        values = {
            place: self._real(value, user, open_ | {name})
            for place, value in found.values.items()
            if value is not self._zero(place)
        }
        assert shape.type
        made = Node(
            "allocate",
            REFERENCE,
            [graph.record(shape.type), graph.integer(shape.length), *values.values()],
            shape._replace(places=tuple(values)),
        )
        made.type, made.position, made.state = (
            name.type,
            self._origins[name][0].position,
            user.state if user else None,
        )
        self._objects[name] = self._emit(made)
        for _ in range(shape.locks):
            self._emit(Node("enter_monitor", VOID, [made])).position = made.position
        return made

    def _described(self, name: Node, described: dict[Node, Node]) -> Node:
        found = self._objects.get(name, name)
        if not isinstance(found, Virtual):
            return found
        if name not in described:
            node = described[name] = self._emit(
                Node("virtual", REFERENCE, info=found.shape._replace(places=tuple(found.values)))
            )
            node.args = [self._described(value, described) for value in found.values.values()]
        return described[name]

    def _place(self, node: Node, virtual: Virtual, args: list[Node]) -> Place | None:
        if node.op.endswith("field"):
            return node.info.offset, node.info.letter
        if node.op.endswith("raw"):
            # A volatile field, which no other thread can see yet. Unsafe may mean anything.
            return (args[1].value, node.info[0]) if node.info[2:] == ("field",) else None
        index = args[1].value
        is_inside = index is not None and 0 <= index < virtual.shape.length
        return (
            (lib.ARRAY_BASE + index * BYTES_OF_LETTER[node.info], node.info) if is_inside else None
        )

    def _replacement(self, node: Node, args: list[Node], virtual: Virtual) -> Node | None:
        """What a node yields whose first argument is virtual; None if the object escapes there."""
        graph, shape, name = self._c.graph, virtual.shape, args[0]
        assert shape.type
        match node.op:
            case "refine" | "publish":
                return name
            case "class_of":
                return graph.record(shape.type)
            case "length":
                return graph.integer(shape.length)
            case "instance_of":
                return self._emit(Node("subtype", INT, [graph.record(shape.type), args[1]]))
            case "enter_monitor" | "exit_monitor":
                self._objects[name] = Virtual(
                    shape._replace(locks=shape.locks + (1 if node.op == "enter_monitor" else -1)),
                    virtual.values,
                )
                return name
            case "load_field" | "load_element" | "load_raw" if place := self._place(
                node, virtual, args
            ):
                return virtual.values.get(place) or self._zero(place)
            case "store_field" | "store_element" | "store_raw" if place := self._place(
                node, virtual, args
            ):
                self._objects[name] = Virtual(shape, virtual.values | {place: args[-1]})
                return name
        return None

    def _visit_node(self, node: Node) -> None:
        args = [self._name(arg) for arg in node.args]
        if (
            node.op == "allocate"
            and node not in self._limits
            and args[1].value in range(_MAX_ELEMENTS + 1)
        ):
            # The collector treats references by their class, so it has to see them.
            if node.info.type.record.kind in (
                lib.CLASS_INSTANCE,
                lib.CLASS_OBJECT_ARRAY,
                lib.CLASS_PRIMITIVE_ARRAY,
            ):
                self._objects[node] = Virtual(node.info._replace(length=args[1].value), {})
                self._origins[node] = [node]
                return
        elif node.op == "compare" and (self._virtual(args[0]) or self._virtual(args[1])):
            self._alias(node, self._c.graph.integer(args[0] is args[1]))
            return
        elif node.op == "state":
            described: dict[Node, Node] = {}
            self._arguments[node] = [self._described(arg, described) for arg in args]
            self._emit(node)
            return
        elif (
            args
            and (virtual := self._virtual(args[0]))
            and (replacement := self._replacement(node, args, virtual))
        ):
            self._alias(node, replacement)
            return
        self._arguments[node] = [self._real(arg, node) for arg in args]
        self._emit(node)

    def _in(self, block: Block) -> _Walk:
        """Goes to the end of a block that has been walked."""
        self._block, self._objects = block, self._at_end[block]
        return self

    def _new_phi(self, block: Block, kind: str, args: Sequence[Node]) -> Node:
        phi = Node("phi", kind, args)
        self._phis[block].append(phi)
        return phi

    def _reachable(self, names: Iterable[Node], tables: Sequence[Objects]) -> list[Node]:
        found = list(dict.fromkeys(names))
        for name in found:
            for table in tables:
                virtual = table.get(name)
                values = virtual.values.values() if isinstance(virtual, Virtual) else ()
                found += [
                    value
                    for value in dict.fromkeys(values)
                    if value in self._origins and value not in found
                ]
        return found

    def _survivors(self, block: Block, tables: Sequence[Objects]) -> list[Node]:
        needed = [name for name in tables[0] if self._last_uses.get(name, 0) >= block.number]
        return [
            name
            for name in self._reachable([n for n in needed if all(n in t for t in tables)], tables)
            if all(name in t for t in tables)
        ]

    def _is_unshared(self, name: Node, table: Objects, others: Iterable[Node]) -> bool:
        """Whether a phi may take over a virtual object's identity."""
        virtual = table.get(name)
        return (
            isinstance(virtual, Virtual)
            and not virtual.shape.locks
            and name not in self._reachable(others, [table])
        )

    def _merged_values(
        self, block: Block, versions: Sequence[Virtual], merge: Callable[[list[Node]], Node]
    ) -> Virtual:
        places = dict.fromkeys(place for version in versions for place in version.values)
        return Virtual(
            versions[0].shape,
            {
                place: merge([each.values.get(place) or self._zero(place) for each in versions])
                for place in places
            },
        )

    def _enter_merge(self, block: Block) -> Objects:
        sources, tables = block.predecessors, [self._at_end[each] for each in block.predecessors]
        survivors = self._survivors(block, tables)
        inputs = {phi: [self._name(arg) for arg in phi.args] for phi in block.phis}

        def can_stay_virtual(phi: Node) -> bool:
            for i, (name, table) in enumerate(zip(inputs[phi], tables, strict=True)):
                if not self._is_unshared(
                    name,
                    table,
                    [*survivors, *(each[i] for other, each in inputs.items() if other is not phi)],
                ):
                    return False
            return (
                len({table[name][0] for name, table in zip(inputs[phi], tables, strict=True)}) == 1
            )  # type: ignore[index]

        def merge(names: list[Node]) -> Node:
            if all(name is names[0] for name in names):
                return names[0]
            return self._new_phi(
                block,
                names[0].kind,
                [
                    self._in(source)._real(name, None)
                    for source, name in zip(sources, names, strict=True)
                ],
            )

        while True:
            emitted = sum(len(self._nodes[source]) for source in sources)
            self._phis[block], merged = [], Objects()
            for phi, names in inputs.items():
                if len(set(names)) > 1 and can_stay_virtual(phi):
                    versions: list[Any] = [
                        table[name] for name, table in zip(names, tables, strict=True)
                    ]
                    merged[phi] = self._merged_values(block, versions, merge)
                    self._origins[phi] = [
                        origin for name in names for origin in self._origins[name]
                    ]
                    self._aliases.pop(phi, None)
                else:
                    value = merge(names)
                    value.type = phi.type if value not in names else value.type
                    self._alias(phi, value)
            for name in self._reachable(
                [
                    *survivors,
                    *map(self._name, block.phis),
                    *(v for each in merged.values() for v in each.values.values()),
                ],
                tables,
            ):  # type: ignore[union-attr]
                versions = [table.get(name) for table in tables]
                if name in merged or None in versions:
                    continue
                if all(
                    isinstance(each, Virtual) and each.shape == versions[0].shape
                    for each in versions
                ):
                    merged[name] = self._merged_values(block, versions, merge)
                else:
                    reals = [self._in(source)._real(name, None) for source in sources]
                    merged[name] = (
                        reals[0] if len(set(reals)) == 1 else self._new_phi(block, REFERENCE, reals)
                    )
                    merged[name].type = name.type  # type: ignore[union-attr]
            if emitted == sum(len(self._nodes[source]) for source in sources):
                return merged

    def _enter_loop(self, header: Block) -> Objects:
        before = header.predecessors[0]
        table = self._in(before)._objects
        self._phis[header] = []
        survivors = self._survivors(header, [table])
        inputs = {phi: self._name(phi.args[0]) for phi in header.phis}
        carried = {
            phi: name
            for phi, name in inputs.items()
            if phi not in self._limits
            and self._is_unshared(
                name, table, [*survivors, *(n for p, n in inputs.items() if p is not phi)]
            )
        }
        for name in [
            *(n for phi, n in inputs.items() if phi not in carried),
            *(n for n in table if (header, n) in self._limits),
        ]:
            self._real(name, None)
        entered: Objects = {}
        for name in [*self._reachable([*survivors, *carried.values()], [table]), *carried]:
            found = table[carried.get(name, name)]
            if isinstance(found, Virtual):
                self._origins[name] = self._origins[carried.get(name, name)]
                places = [
                    *found.values,
                    *(
                        limit[2]
                        for limit in self._limits
                        if type(limit) is tuple and limit[:2] == (header, name) and len(limit) == 3
                    ),
                ]
                values = {place: found.values.get(place) or self._zero(place) for place in places}
                changing = {
                    place: self._new_phi(header, value.kind, [self._real(value, None)])
                    for place, value in values.items()
                    if (header, name, place) in self._limits
                }
                found = Virtual(found.shape, values | changing)
            entered[name] = found
        for name, found in entered.items():
            if isinstance(found, Virtual) and name not in carried and not self._virtual(name):
                self._limits.add((header, name))
        for phi, name in inputs.items():
            if phi not in carried:
                self._alias(phi, self._new_phi(header, phi.kind, [self._real(name, None)]))
        self._loop_entries[header] = dict(entered), carried
        return entered

    def _close_loop(self, latch: Block, header: Block) -> None:
        entered, carried = self._loop_entries[header]
        table, index = self._in(latch)._objects, header.predecessors.index(latch)
        inputs = {phi: self._name(phi.args[index]) for phi in header.phis}
        kept = [name for name in entered if name not in carried and name not in carried.values()]

        def feed(phi: Node, name: Node) -> None:
            phi.args += [phi] * (index + 1 - len(phi.args))
            phi.args[index] = self._real(name, None)

        for phi, name in inputs.items():
            if phi not in carried:
                feed(self._name(phi), name)
        for name in *kept, *carried:
            start, end = entered[name], table.get(inputs[name] if name in carried else name)
            if isinstance(start, Virtual) and isinstance(end, Virtual):
                for place in start.values | end.values:
                    value = end.values.get(place) or self._zero(place)
                    if (header, name, place) in self._limits and place in start.values:
                        feed(start.values[place], value)
                    elif value is not (start.values.get(place) or self._zero(place)):
                        self._limits.add((header, name, place))
        for name in *kept, *carried:
            start, end = entered[name], table.get(inputs[name] if name in carried else name)
            if isinstance(start, Virtual) and not (
                isinstance(end, Virtual) and end.shape == start.shape
            ):
                self._limits.add(name if name in carried else (header, name))
            elif name in carried and not self._is_unshared(
                inputs[name], table, [*kept, *(n for p, n in inputs.items() if p is not name)]
            ):
                self._limits.add(name)

    def run(self) -> None:
        for block in self._c.graph.blocks:
            if any(each.number >= block.number for each in block.predecessors):
                objects = self._enter_loop(block)
            elif len(block.predecessors) > 1 or block.phis:
                objects = self._enter_merge(block)
            else:
                objects, self._phis[block] = (
                    dict(self._at_end[block.predecessors[0]]) if block.predecessors else {},
                    [],
                )
            self._at_end[block], self._nodes[block] = objects, []
            self._in(block)
            end = block.nodes[-1]
            for node in block.nodes[:-1]:
                self._visit_node(node)
            self._arguments[end] = [self._real(self._name(arg), end) for arg in end.args]
            for successor in block.successors:
                if successor.number <= block.number:
                    self._close_loop(block, successor)

    def apply(self) -> None:
        for node, args in self._arguments.items():
            node.args = args
        for block in self._c.graph.blocks:
            block.phis, block.nodes = self._phis[block], [*self._nodes[block], block.nodes[-1]]
            for node in *block.phis, *block.nodes:
                node.block = block
        escaped = {node.position for node in self._c.graph.nodes() if node.op == "allocate"}
        for name in self._origins:
            if name.op == "allocate":
                self._c.note(
                    "allocation",
                    name.position,
                    f"{name.info.type}: {'escapes' if name.position in escaped else 'removed'}",
                )


def analyze_escapes(c: Compilation) -> None:
    if not any(node.op == "allocate" for node in c.graph.nodes()):
        return
    limits: set[Any] = set()
    last_uses = _last_uses(c)
    for _ in range(_MAX_WALKS):
        count, walk = len(limits), _Walk(c, limits, last_uses)
        walk.run()
        if len(limits) == count:
            walk.apply()
            return
