"""Carries objects into the blocks where paths meet: merges and loop headers.

An object that is virtual on every path stays so, with a phi for each field that differs. A phi of
different objects stays virtual too if nothing else leads to them, since nothing can then tell them
apart. Whatever must become real is allocated at the end of the path that brings it.
"""

from collections.abc import Sequence

from jvmjit.frontend.descriptors import REFERENCE

from ...ir import Node
from .draft import DraftBlock, Limit, Place, Virtual, reachable


def _survivors(here: DraftBlock, sources: Sequence[DraftBlock]) -> list[Node]:
    """The objects that all paths know, and that may still be used by their own names."""
    needed = [
        name
        for name in sources[0].objects
        if here.draft.is_needed_from(here.block, name) and _is_known_to_all(name, sources)
    ]
    return [name for name in reachable(needed, sources) if _is_known_to_all(name, sources)]


def _is_known_to_all(name: Node, sources: Sequence[DraftBlock]) -> bool:
    return all(name in source.objects for source in sources)


def _all_but(phi: Node, inputs: dict[Node, Node]) -> list[Node]:
    return [name for other, name in inputs.items() if other is not phi]


def _merged_value(here: DraftBlock, sources: Sequence[DraftBlock], names: Sequence[Node]) -> Node:
    if len(set(names)) == 1:
        return names[0]
    reals = [source.real(name) for source, name in zip(sources, names, strict=True)]
    return here.add_phi(names[0].kind, reals)


def _merged_virtual(
    here: DraftBlock, sources: Sequence[DraftBlock], found: Sequence[Virtual | None]
) -> Virtual | None:
    """None unless each path has a virtual object, of one shape."""
    versions = [each for each in found if each]
    if len(versions) < len(found) or len({each.shape for each in versions}) > 1:
        return None
    places = dict.fromkeys(place for each in versions for place in each.values)
    values = {
        place: _merged_value(here, sources, [here.draft.value_at(each, place) for each in versions])
        for place in places
    }
    return Virtual(versions[0].shape, values)


def _try_merge(here: DraftBlock, sources: Sequence[DraftBlock], survivors: list[Node]) -> None:
    draft, phis, pending = here.draft, here.block.phis, list(survivors)
    here.phis, here.objects = [], {}
    inputs = [{phi: draft.name(phi.args[i]) for phi in phis} for i in range(len(sources))]
    for phi in phis:
        names = [each[phi] for each in inputs]
        found = [
            source.unshared(each[phi], [*survivors, *_all_but(phi, each)])
            for source, each in zip(sources, inputs, strict=True)
            if source.virtual(each[phi]) and len(set(names)) > 1
        ]
        if len(found) == len(sources) and (virtual := _merged_virtual(here, sources, found)):
            here.objects[phi] = virtual
            draft.origins[phi] = [origin for name in names for origin in draft.origins[name]]
            pending += virtual.values.values()
        else:
            value = _merged_value(here, sources, names)
            if value not in names:
                value.type = phi.type
            draft.alias(phi, value)
            pending.append(value)
    for name in pending:
        if name in here.objects or not _is_known_to_all(name, sources):
            continue
        if virtual := _merged_virtual(here, sources, [each.virtual(name) for each in sources]):
            here.objects[name] = virtual
            pending += virtual.values.values()
        else:
            reals = [source.real(name) for source in sources]
            real = reals[0] if len(set(reals)) == 1 else here.add_phi(REFERENCE, reals)
            here.objects[name], real.type = real, reals[0].type


def merge(here: DraftBlock, sources: Sequence[DraftBlock]) -> None:
    """An allocation on one path may undo what was decided before it, so this goes on until none."""
    survivors, sizes = _survivors(here, sources), list[int]()
    while sizes != (sizes := [len(source.nodes) for source in sources]):
        _try_merge(here, sources, survivors)


class LoopEntry:
    """What a walk assumes at a loop's header, to be checked at each edge back to it."""

    def __init__(self, header: DraftBlock, before: DraftBlock) -> None:
        self._draft, self._header = header.draft, header.block
        self._carried: dict[Node, Node] = {}  # the phis that stay virtual, with their first objects
        self._kept: list[Node] = []  # the objects from before the loop
        self._field_phis: dict[tuple[Node, Place], Node] = {}
        survivors, size = _survivors(header, [before]), -1
        while size != (size := len(before.nodes)):
            self._try_entry(before, survivors)
        for name in *self._kept, *self._carried:
            header.objects[name] = self._entered(header, before, name)
        for phi, name in self._inputs(0).items():
            if phi not in self._carried:
                self._draft.alias(phi, self._add_phi(header, before.real(name)))
        self._virtuals = {
            name: virtual for name in header.objects if (virtual := header.virtual(name))
        }

    def _inputs(self, index: int) -> dict[Node, Node]:
        return {phi: self._draft.name(phi.args[index]) for phi in self._header.phis}

    def _changing_places(self, name: Node) -> list[Place]:
        return [
            limit.place
            for limit in self._draft.limits
            if limit.place and limit.name is name and limit.header is self._header
        ]

    def _try_entry(self, before: DraftBlock, survivors: list[Node]) -> None:
        draft, inputs = self._draft, self._inputs(0)
        self._carried = {
            phi: name
            for phi, name in inputs.items()
            if Limit(phi, self._header) not in draft.limits
            and before.unshared(name, [*survivors, *_all_but(phi, inputs)])
        }
        held = [value for name in self._carried.values() for value in before.fields_of(name)]
        self._kept = list(reachable([*survivors, *held], [before]))
        for phi, name in inputs.items():
            if phi not in self._carried:
                before.real(name)
        for name in *self._kept, *self._carried:
            if Limit(name, self._header) in draft.limits:
                before.real(name)
            elif virtual := before.virtual(self._carried.get(name, name)):
                for place in self._changing_places(name):
                    before.real(draft.value_at(virtual, place))

    def _add_phi(self, header: DraftBlock, first: Node) -> Node:
        """`close` replaces all its arguments but the first."""
        return header.add_phi(first.kind, [first] * len(self._header.predecessors))

    def _entered(self, header: DraftBlock, before: DraftBlock, name: Node) -> Virtual | Node:
        draft, source = self._draft, self._carried.get(name, name)
        draft.origins[name], found = draft.origins[source], before.objects[source]
        if not isinstance(found, Virtual):
            return found
        values = dict(found.values)
        for place in self._changing_places(name):
            phi = self._add_phi(header, before.real(draft.value_at(found, place)))
            values[place] = self._field_phis[name, place] = phi
        return Virtual(found.shape, values)

    def close(self, latch: DraftBlock) -> None:
        draft, index = self._draft, self._header.predecessors.index(latch.block)
        inputs = self._inputs(index)
        for phi, name in inputs.items():
            if phi not in self._carried:
                draft.name(phi).args[index] = latch.real(name)
        for (name, place), phi in self._field_phis.items():
            if end := latch.virtual(inputs.get(name, name)):
                phi.args[index] = latch.real(draft.value_at(end, place))
        for name, start in self._virtuals.items():
            if name in self._carried:
                end = latch.unshared(inputs[name], [*self._kept, *_all_but(name, inputs)])
            else:
                end = latch.virtual(name)
            if not end or end.shape != start.shape:
                draft.add_limit(Limit(name, self._header))
                continue
            for place in start.values | end.values:
                is_same = draft.value_at(start, place) is draft.value_at(end, place)
                if not is_same and (name, place) not in self._field_phis:
                    draft.add_limit(Limit(name, self._header, place))
