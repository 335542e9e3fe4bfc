"""Verification by type inference (JVMS 4.10.2), for class files without stack maps."""

from collections import defaultdict
from typing import NamedTuple

from ..opcodes import Instruction, jump_targets
from .simulator import Simulator
from .stack_maps import pad_locals
from .static_constraints import check_operands
from .types import (
    RETURN_ADDRESS,
    TOP,
    UNINITIALIZED,
    UNINITIALIZED_THIS,
    Rejection,
    Type,
    describe,
    merge,
)

# The subroutines that every path here is inside of, outermost first (JVMS 4.10.2.5): each one's
# offset, and a bit for each local written since it was called. Never changed in place.
_Subroutines = dict[int, int]


class _State(NamedTuple):
    locals: list[Type]
    stack: list[Type]
    subroutines: _Subroutines


class TypeInferrer(Simulator):
    def run_method(self) -> None:
        self.subroutines: _Subroutines = {}
        self.states: dict[int, _State] = {}
        self.changed: set[int] = set()
        # By subroutine: the state at each call, by where that returns to; and its `ret`.
        self.callers: defaultdict[int, dict[int, _State]] = defaultdict(dict)
        self.exits: dict[int, tuple[int, _State]] = {}

        blocks = self.split(self._check_instructions())
        self.locals = pad_locals(self.arguments(), self.code.max_locals)
        self.flow_to(0, [])
        while self.changed:
            start = min(self.changed)  # compilers mostly put a block after its predecessors
            self.changed.remove(start)
            self.locals, stack, self.subroutines = self.states[start]
            self.stack = stack.copy()
            block = blocks[start]
            if not self.run_block(block):
                self.flow_to(block.instructions[-1].end, self.stack)

    def _check_instructions(self) -> list[int]:
        """Check the static constraints, in dead code too, and return where blocks start."""
        starts = []
        for instruction in self.instructions:
            if not instruction.opcode.operands:
                continue
            self.bci = instruction.bci
            check_operands(self.context, self.code, instruction)
            for target in jump_targets(instruction):
                if target not in self.position_of or target == len(self.code.bytecode):
                    raise Rejection("Illegal target of jump or branch")
                starts.append(target)
            if instruction.opcode.name == "jsr":
                starts.append(instruction.end)
        return starts

    def set_locals(self, index: int, words: list[Type]) -> None:
        super().set_locals(index, words)
        if self.subroutines:
            self.subroutines = _with_writes(self.subroutines, ((1 << len(words)) - 1) << index)
            self.locals = self.locals.copy()  # so that handlers hear of it, even if no type changed

    def flow_to(self, target: int, stack: list[Type]) -> None:
        self._merge_into(target, _State(self.locals, stack.copy(), self.subroutines))

    def _merge_into(self, target: int, state: _State) -> None:
        if target == len(self.code.bytecode):
            raise Rejection("Falling off the end of the code")
        if len(state.stack) > self.code.max_stack:
            raise Rejection("Operand stack overflow")
        known = self.states.get(target)
        if known and known != state:
            state = _merge_states(known, state)
        if known != state:
            self.states[target] = state
            self.changed.add(target)

    def _state_across_subroutine(self) -> _State:
        """The current state without uninitialized objects, which could be confused (4.10.2.4)."""

        def forget(types: list[Type]) -> list[Type]:
            return [
                TOP if each.startswith(UNINITIALIZED) and each != UNINITIALIZED_THIS else each
                for each in types
            ]

        return _State(forget(self.locals), forget(self.stack), self.subroutines)

    def call_subroutine(self, instruction: Instruction) -> None:
        entry = instruction.operand
        if entry in self.subroutines:
            raise Rejection("Recursive call to jsr entry")
        self.callers[entry][instruction.end] = _State(self.locals, [], self.subroutines)
        types, stack, subroutines = self._state_across_subroutine()
        stack.append(f"{RETURN_ADDRESS}{entry}")
        self._merge_into(entry, _State(types, stack, {**subroutines, entry: 0}))
        if entry in self.exits:
            self._return_to(instruction.end, entry)

    def leave_subroutine(self, instruction: Instruction) -> None:
        address = self.locals[instruction.operand]
        if not address.startswith(RETURN_ADDRESS):
            raise Rejection(
                f"Bad local variable type: expected a return address, found {describe(address)}"
            )
        entry = int(address.removeprefix(RETURN_ADDRESS))
        if entry not in self.subroutines:
            raise Rejection("Illegal return from subroutine")
        if entry in self.exits and self.exits[entry][0] != instruction.bci:
            raise Rejection("Multiple returns to single jsr")
        self.exits[entry] = instruction.bci, self._state_across_subroutine()
        for target in self.callers[entry]:
            self._return_to(target, entry)

    def _return_to(self, target: int, entry: int) -> None:
        """A local that the subroutine did not write keeps the type it had at this call."""
        caller, (_, final) = self.callers[entry][target], self.exits[entry]
        written = final.subroutines[entry]
        types = [
            (final if written >> index & 1 else caller).locals[index]
            for index in range(len(caller.locals))
        ]
        subroutines = _with_writes(caller.subroutines, written)
        self._merge_into(target, _State(types, final.stack, subroutines))


def _with_writes(subroutines: _Subroutines, writes: int) -> _Subroutines:
    return {entry: written | writes for entry, written in subroutines.items()}


def _merge_states(known: _State, new: _State) -> _State:
    """JVMS 4.10.2.2."""
    if len(known.stack) != len(new.stack):
        raise Rejection(
            f"Inconsistent stack height: expected {len(known.stack)}, found {len(new.stack)}"
        )
    stack = list(map(merge, known.stack, new.stack))
    for merged, expected, found in zip(stack, known.stack, new.stack, strict=True):
        if merged == TOP and expected != found:
            raise Rejection(
                f"Mismatched stack types: expected {describe(expected)}, found {describe(found)}"
            )
    types = [
        old if old == other or old is TOP else merge(old, other)
        for old, other in zip(known.locals, new.locals, strict=True)
    ]
    subroutines = {
        entry: written | new.subroutines[entry]
        for entry, written in known.subroutines.items()
        if entry in new.subroutines
    }
    return _State(types, stack, subroutines)
