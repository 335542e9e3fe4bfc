"""The order in which to parse a method's blocks, and its loops.

Code that is entered in a nested loop would make the loops around it irregular. So the rest of their
current iteration is a copy of its own: a visit is a block and a version, which is 0 until an outer
loop has been entered by its header, and then tells which.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple, TypeVar

from jvmjit.frontend.flow import Flow
from jvmjit.frontend.semantics import can_throw

from .compilation import Unsupported

MAX_LOOP_DEPTH = 64  # our passes and LLVM's look at a block once for each loop around it

T = TypeVar("T", bound=Hashable)


class Visit(NamedTuple):
    start: int
    version: int


def _search(entry: T, successors: Callable[[T], Iterable[T]]) -> tuple[list[T], dict[T, set[T]]]:
    """Reverse postorder, and the members of each loop by header."""
    postorder: list[T] = []
    predecessors: dict[T, list[T]] = {entry: []}
    latches: dict[T, list[T]] = {}
    work, open_ = [(entry, iter(successors(entry)))], {entry}
    while work:
        source, remaining = work[-1]
        target = next(remaining, None)
        if target is None:
            postorder.append(work.pop()[0])
            open_.remove(source)
            continue
        if target in open_:
            latches.setdefault(target, []).append(source)
        elif target not in predecessors:
            work.append((target, iter(successors(target))))
            open_.add(target)
        predecessors.setdefault(target, []).append(source)
    loops = {}
    for header, pending in latches.items():
        members = loops[header] = {header}
        while pending:
            member = pending.pop()
            if member not in members:
                if member == entry:
                    raise Unsupported("a loop has several entries")
                members.add(member)
                pending += predecessors[member]
    depths = Counter(member for members in loops.values() for member in members)
    if max(depths.values(), default=0) > MAX_LOOP_DEPTH:
        raise Unsupported(f"its loops are nested more than {MAX_LOOP_DEPTH} deep")
    return postorder[::-1], loops


class BlockOrder:
    def __init__(self, flow: Flow, entry: int) -> None:
        self._flow = flow
        self._outer_loops: list[tuple[int, set[int]]] = []  # innermost first
        if entry != flow.prologue.start:
            loops = _search(flow.prologue.start, self._successors)[1]
            around = [
                (header, members)
                for header, members in loops.items()
                if entry in members and header != entry
            ]
            self._outer_loops = sorted(around, key=lambda loop: len(loop[1]))
        self.entry = Visit(entry, 0)
        self.visits, self._loops = _search(
            self.entry,
            lambda visit: [self.follow(visit, target) for target in self._successors(visit.start)],
        )
        self._positions = {visit: number for number, visit in enumerate(self.visits)}

    def _successors(self, start: int) -> list[int]:
        block = self._flow.blocks[start]
        return (
            [block.landing.start, *block.successors]
            if block.landing and can_throw(block)
            else block.successors
        )

    def follow(self, source: Visit, target: int) -> Visit:
        version = source.version
        if version and target not in self._outer_loops[version - 1][1]:
            version = 0
        for number, (header, _) in enumerate(self._outer_loops, 1):
            if header == target:
                version = max(version, number)
        return Visit(target, version)

    def members(self, header: Visit) -> list[Visit]:
        """The loop's visits, in order."""
        return sorted(self._loops[header], key=self._positions.__getitem__)

    def changed_slots(self, visit: Visit) -> set[int] | None:
        """The locals that the loop with this header stores, or None if it is no header."""
        if visit not in self._loops:
            return None
        return {
            instruction.operand
            for start, _ in self._loops[visit]
            for instruction in self._flow.blocks[start].instructions
            if instruction.opcode.operands == "increment"
            or (instruction.opcode.operands == "local" and instruction.opcode.pops)
        }
