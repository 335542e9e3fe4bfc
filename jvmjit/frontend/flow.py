"""A method's control flow: its basic blocks, stack shapes and live variables.

Exceptions and `synchronized` become ordinary flow through added blocks, which are numbered past the
last bci: a prologue, a test for each handler, and an exit. A frame is one array of slots: the
locals, the lock of a synchronized method, and then one slot for each value on the stack.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count as count_from
from typing import NamedTuple

from .classfile import Access, Handler, Method
from .descriptors import INT, REFERENCE, Kind, width
from .opcodes import (
    NO_FALL_THROUGH,
    OPCODES,
    RETURNS,
    SHUFFLES,
    Instruction,
    Opcode,
    decode,
    jump_targets,
)
from .stack_effects import MOST_SHUFFLED, shuffle_order, stack_effect

PROLOGUE = Opcode(len(OPCODES), "prologue", "", "", "", "prologue", None)
CATCH = Opcode(len(OPCODES) + 1, "catch", "", "L", "L", "catch", None)
UNWIND = Opcode(len(OPCODES) + 2, "unwind", "", "L", "", "unwind", None)
ADDED_OPCODES = (PROLOGUE, CATCH, UNWIND)

KINDS = "LIJFD"  # in the order of their bits in a set of variables

_ENDS_BLOCK = [
    opcode.name in NO_FALL_THROUGH or opcode.operands.endswith("branch") for opcode in OPCODES
]


@dataclass(eq=False, slots=True)
class Block:
    start: int
    bci: int  # that a stack trace reports for an added block
    instructions: list[Instruction]
    landing: Block | None = None  # where its exceptions go; None if they leave the method
    successors: list[int] = field(default_factory=list)
    falls_through: bool = False
    is_loop_header: bool = False

    @property
    def is_added(self) -> bool:
        return self.bci != self.start


class _Stack(NamedTuple):
    """Stacks share what lies below their tops, or deep ones would take quadratic room."""

    top: Kind
    below: _Stack | None


def _top_kinds(stack: _Stack | None, most: float = math.inf) -> str:
    kinds: list[Kind] = []
    while stack and len(kinds) < most:
        kinds.append(stack.top)
        stack = stack.below
    return "".join(reversed(kinds))


class _StackKinds:
    """By bci, the kinds on a stack, deepest first."""

    def __init__(self, stacks: dict[int, _Stack | None]) -> None:
        self._stacks = stacks

    def __getitem__(self, bci: int) -> str:
        return _top_kinds(self._stacks[bci])


class Flow:
    def __init__(self, method: Method) -> None:
        assert method.code
        self.method = method
        self.pool = method.owner.pool
        self.code = code = method.code
        self.is_synchronized = bool(method.access & Access.SYNCHRONIZED)
        self.instructions = decode(code.bytecode)
        self.blocks: dict[int, Block] = {}  # by start, in order
        self._next_number = len(code.bytecode)
        self._tests: dict[tuple[Handler | None, Block | None], Block] = {}  # with what follows
        self._live_before: dict[int, int] = {}
        self._find_blocks()
        self.lock_slot = code.max_locals
        if any(block.instructions[-1].opcode.name == "ret" for block in self.blocks.values()):
            self._connect_subroutines()
            self.lock_slot = self._separate_kinds()
        self.stack_base = self.lock_slot + self.is_synchronized
        self.slot_count = self.stack_base + code.max_stack + 1  # for an exception or an appendix

    def _separate_kinds(self) -> int:
        """A local may pass through a subroutine as a different kind for each caller, so each kind
        gets a slot of its own. Returns how many slots there are then."""
        slots = {variable: variable[0] for variable in self.argument_slots}
        fresh = count_from(self.code.max_locals)
        for block in self.blocks.values():
            for index, instruction in enumerate(block.instructions):
                opcode = instruction.opcode
                if opcode.operands in ("local", "increment") and instruction.bci in self._stacks:
                    stored = opcode.pops and _top_kinds(self._stacks[instruction.bci], 1)
                    kind = stored or opcode.pushes or INT
                    if (instruction.operand, kind) not in slots:
                        slots[instruction.operand, kind] = next(fresh)
                    block.instructions[index] = instruction._replace(
                        operand=slots[instruction.operand, kind]
                    )
        return next(fresh)

    def _find_blocks(self) -> None:
        handlers = self.code.handlers
        starts = {0, *(bci for handler in handlers for bci in handler[:3])}
        for instruction in self.instructions:
            if _ENDS_BLOCK[instruction.opcode.code]:
                starts.add(instruction.end)
                starts.update(jump_targets(instruction))
        members: list[Instruction] = []
        for instruction in self.instructions:
            if instruction.bci in starts:
                members = []
                self.blocks[instruction.bci] = Block(instruction.bci, instruction.bci, members)
            members.append(instruction)
        real_blocks = list(self.blocks.values())
        self.prologue = self._add_block(PROLOGUE, None, 0, None, [0])
        covering = self.code.covering_handlers([block.start for block in real_blocks])
        for block, catching in zip(real_blocks, covering, strict=True):
            last = block.instructions[-1]
            block.falls_through = last.opcode.name not in NO_FALL_THROUGH
            block.successors = jump_targets(last)
            for target in block.successors + [handler.target for handler in catching]:
                if target <= block.start:
                    self.blocks[target].is_loop_header = True
            if block.falls_through:
                block.successors.append(last.end)
            if catching or self.is_synchronized:
                block.landing = self._landing(catching)

    def _add_block(
        self,
        opcode: Opcode,
        operand: object,
        bci: int,
        landing: Block | None,
        successors: list[int],
    ) -> Block:
        number = self._next_number
        self._next_number += 1
        instruction = Instruction(number, opcode, operand, 0, number + 1)
        block = self.blocks[number] = Block(number, bci, [instruction], landing, successors)
        return block

    def _landing(self, handlers: tuple[Handler, ...]) -> Block | None:
        landing = None
        for handler in [None] * self.is_synchronized + [*reversed(handlers)]:
            if (handler, landing) not in self._tests:
                self._tests[handler, landing] = (
                    self._add_block(CATCH, handler, handler.target, landing, [handler.target])
                    if handler
                    else self._add_block(UNWIND, None, 0, None, [])
                )
            landing = self._tests[handler, landing]
        return landing

    def _connect_subroutines(self) -> None:
        """A `ret` goes on after each `jsr` whose subroutine it may belong to."""
        continuations: dict[int, list[int]] = {}
        for call in self.instructions:
            if call.opcode.name == "jsr" and call.end < len(self.code.bytecode):
                continuations.setdefault(call.operand, []).append(call.end)
        returns = [(ret, entry) for entry in continuations for ret in self._returns_of(entry)]
        for ret, entry in returns:
            ret.successors += continuations[entry]
            for target in continuations[entry]:
                self.blocks[target].is_loop_header |= target <= ret.start

    def _returns_of(self, entry: int) -> Iterator[Block]:
        first = self.blocks[entry].instructions[0]
        slot = first.operand if first.opcode.name == "astore" else None
        seen, work = {entry}, [entry]
        while work:
            block = self.blocks[work.pop()]
            last = block.instructions[-1]
            if last.opcode.name == "ret" and slot in (None, last.operand):
                yield block
            following = {*block.successors, *([block.landing.start] if block.landing else [])}
            if last.opcode.name == "jsr" and last.end < len(self.code.bytecode):
                following.add(last.end)
            work += following - seen
            seen |= following

    @property
    def argument_slots(self) -> list[tuple[int, Kind]]:
        slots, slot = [], 0
        for kind in self.method.argument_kinds:
            slots.append((slot, kind))
            slot += width(kind)
        return slots

    @cached_property
    def _places(self) -> dict[int, tuple[Block, int]]:
        return {
            instruction.bci: (block, index)
            for block in self.blocks.values()
            for index, instruction in enumerate(block.instructions)
        }

    def locate(self, bci: int) -> tuple[Block, int]:
        """The block of an instruction, and its index there."""
        return self._places[bci]

    def stack_effect(self, instruction: Instruction) -> tuple[int, str]:
        """How many values it pops, and the kinds that it pushes. Not for the shuffles."""
        pops, pushes = stack_effect(self.pool, instruction)
        return len(pops), pushes

    def _stack_after(self, instruction: Instruction, stack: _Stack | None) -> _Stack | None:
        if instruction.opcode.name in SHUFFLES:
            kinds = _top_kinds(stack, MOST_SHUFFLED)
            count, order = shuffle_order(instruction.opcode.name, kinds)
            pushes = "".join(kinds[i - count] for i in order)
        else:
            count, pushes = self.stack_effect(instruction)
        for _ in range(count):
            stack = stack and stack.below
        for kind in pushes:
            stack = _Stack(kind, stack)
        return stack

    @cached_property
    def _stacks(self) -> dict[int, _Stack | None]:
        """The stack before each reachable instruction."""
        stacks: dict[int, _Stack | None] = {}
        work: list[tuple[Block, _Stack | None]] = [(self.prologue, None)]
        while work:
            block, stack = work.pop()
            if block.start in stacks:
                continue
            for instruction in block.instructions:
                stacks[instruction.bci] = stack
                stack = self._stack_after(instruction, stack)
            work += [(self.blocks[successor], stack) for successor in block.successors]
            if block.landing:
                work.append((block.landing, _Stack(REFERENCE, None)))
        return stacks

    @property
    def stack_before(self) -> _StackKinds:
        return _StackKinds(self._stacks)

    def bit(self, slot: int, kind: Kind) -> int:
        """A variable in a set of them. A reference's bit is its slot's number."""
        return 1 << KINDS.index(kind) * self.stack_base + slot

    def variables(self, bits: int) -> list[tuple[int, Kind]]:
        """The members of a set, one for each slot."""
        found: dict[int, Kind] = {}
        while bits:
            kind, slot = divmod((bits & -bits).bit_length() - 1, self.stack_base)
            found.setdefault(slot, KINDS[kind])
            bits &= bits - 1
        return sorted(found.items())

    @cached_property
    def _slot_bits(self) -> int:
        return sum(self.bit(0, kind) for kind in KINDS)

    def _reads_and_writes(self, instruction: Instruction) -> tuple[int, int]:
        opcode = instruction.opcode
        if opcode.operands == "local" or opcode.operands == "increment":
            if opcode.pops:
                return 0, self._slot_bits << instruction.operand
            return self.bit(instruction.operand, opcode.pushes or INT), 0
        if self.is_synchronized:
            if opcode is PROLOGUE:
                return int(not self.method.is_static), 1 << self.lock_slot
            if opcode is UNWIND or opcode.name in RETURNS:
                return 1 << self.lock_slot, 0
        return 0, 0

    @cached_property
    def _live_in(self) -> dict[int, int]:
        effects = {}
        for block in self.blocks.values():
            used = killed = 0
            for instruction in reversed(block.instructions):
                reads, writes = self._reads_and_writes(instruction)
                used, killed = used & ~writes | reads, killed | writes
            effects[block] = used, killed
        live = dict.fromkeys(self.blocks, 0)
        predecessors: dict[int, list[Block]] = {start: [] for start in self.blocks}
        for block in effects:
            for successor in block.successors:
                predecessors[successor].append(block)
            if block.landing:
                predecessors[block.landing.start].append(block)
        work = dict.fromkeys(effects)
        while work:
            block = work.popitem()[0]
            used, killed = effects[block]
            bits = 0
            for successor in block.successors:
                bits |= live[successor]
            bits = bits & ~killed | used | (live[block.landing.start] if block.landing else 0)
            if bits != live[block.start]:
                live[block.start] = bits
                work.update(dict.fromkeys(predecessors[block.start]))
        return live

    def live_before(self, bci: int) -> int:
        """The local variables that may be read from this instruction on."""
        if bci in self.blocks:
            return self._live_in[bci]
        if bci not in self._live_before:
            block = self.locate(bci)[0]
            in_handlers = self._live_in[block.landing.start] if block.landing else 0
            bits = 0
            for successor in block.successors:
                bits |= self._live_in[successor]
            for instruction in reversed(block.instructions):
                reads, writes = self._reads_and_writes(instruction)
                bits = bits & ~writes | reads
                self._live_before[instruction.bci] = bits | in_handlers
        return self._live_before[bci]

    def live_references(self, bci: int) -> int:
        """A bit for the slot of each live local that holds a reference."""
        return self.live_before(bci) & (1 << self.stack_base) - 1
