"""A profile for a method that has not run, so that it compiles much as it would once it had.

Loops are taken to run a hundred times, branches to go either way, nothing to be thrown, and a
receiver to be of the class that the call names.
"""

from collections import defaultdict

from jvmjit._runtime import lib
from jvmjit.frontend.classfile import Access
from jvmjit.frontend.emitter import Use
from jvmjit.frontend.flow import Flow
from jvmjit.frontend.semantics import site_of
from jvmjit.records.method_data import packed
from jvmjit.records.profile import Profile, Receivers
from jvmjit.records.views import MethodView, class_view

_CALLS = 1_000_000
_TRIPS = 100


def _usual_successors(flow: Flow, start: int) -> list[int]:
    successors = list(dict.fromkeys(flow.blocks[start].successors))
    ends = {each: flow.blocks[each].instructions[-1].opcode.name for each in successors}
    return [each for each in successors if ends[each] != "athrow"] or successors


def _reverse_postorder(flow: Flow) -> list[int]:
    order: list[int] = []
    seen: set[int] = set()

    def visit(start: int) -> None:
        if start not in seen:
            seen.add(start)
            for successor in _usual_successors(flow, start):
                visit(successor)
            order.append(start)

    visit(flow.prologue.start)
    return order[::-1]


def _loops(order: list[int], edges: list[tuple[int, int]]) -> dict[int, set[int]]:
    """The blocks of each, by header, outer ones first."""
    sources: defaultdict[int, list[int]] = defaultdict(list)
    for source, target in edges:
        sources[target].append(source)
    numbers, loops = {start: number for number, start in enumerate(order)}, {}
    for header in order:
        if pending := [each for each in sources[header] if numbers[each] >= numbers[header]]:
            loops[header] = members = {header}
            for start in pending:
                if start not in members:
                    members.add(start)
                    pending += sources[start]
    return loops


def estimated_counts(flow: Flow) -> dict[int, int]:
    order = _reverse_postorder(flow)
    edges = [(start, each) for start in order for each in _usual_successors(flow, start)]
    loops = _loops(order, edges)
    arriving: defaultdict[int, float] = defaultdict(float, {flow.prologue.start: _CALLS})
    leaving: dict[tuple[int, int], float] = {}  # what enters a loop is shared among its exits
    counts = dict.fromkeys(flow.blocks, 0)
    for start in order:
        count = arriving[start]
        if members := loops.get(start):
            exits = [edge for edge in edges if edge[0] in members and edge[1] not in members]
            for edge in exits:
                leaving.setdefault(edge, count / len(exits))
            count *= _TRIPS
        counts[start] = max(round(count), 1)
        successors = _usual_successors(flow, start)
        staying = [each for each in successors if (start, each) not in leaving]
        rest = max(count - sum(leaving.get((start, each), 0) for each in successors), 0)
        for each in successors:
            arriving[each] += rest / len(staying) if each in staying else leaving[start, each]
    return counts


class EstimatedProfile(Profile):
    def __init__(self, method: MethodView) -> None:
        super().__init__(method)
        flow = method.flow
        self.counts = estimated_counts(flow)
        # What cannot be linked without running it is linked by the code.
        self.traps = {(bci, lib.TRAP_UNLINKED) for bci in method.layout.sites}
        self._sites = {
            each.bci: site
            for block in flow.blocks.values()
            for each in block.instructions
            if each.bci in method.layout.sites and (site := site_of(flow.pool, each))
        }

    def linked(self, bci: int) -> int:
        address: int = lib.preview_site(self.method.holder.address, packed(self._sites[bci]))
        return address

    def receivers(self, bci: int) -> Receivers:
        site, user = self._sites[bci], self.method.holder
        named = class_view(user.record.resolved[self.method.flow.pool.entries[site.entry][0]])
        table = named.record.table
        is_likely = site.use is Use.VIRTUAL and table and not table.access & Access.ABSTRACT
        return Receivers({named: _CALLS} if is_likely and named.superclass else {}, 0)
