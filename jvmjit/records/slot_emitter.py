"""What the interpreter and the baseline tier share: both keep a frame in numbered slots, and
translate each block once."""

from abc import abstractmethod

from jvmjit._runtime import lib
from jvmjit.frontend.descriptors import REFERENCE, Kind
from jvmjit.frontend.emitter import Emitter, V
from jvmjit.frontend.flow import Block, Flow
from jvmjit.frontend.semantics import emit_block

from .method_data import DataLayout


class SlotEmitter(Emitter[V]):
    def __init__(self, flow: Flow, entry: int) -> None:
        super().__init__(flow)
        self.entry = entry
        self.layout = DataLayout(flow)
        self._entry_stacks: dict[int, str] = {}
        self._pending: list[int] = []

    @abstractmethod
    def start_block(self) -> None:
        """Counts `self.block`, and has a loop offer itself for replacement."""

    @abstractmethod
    def check_pending_exception(self) -> None:
        """Throws what the call that was in progress has thrown, if anything."""

    def reach(self, target: int, stack: str | None = None) -> None:
        if target not in self._entry_stacks:
            kinds = "".join([value.kind for value in self.stack]) if stack is None else stack
            self._entry_stacks[target] = kinds
            self._pending.append(target)

    def reach_landing(self) -> Block | None:
        if self.block.landing:
            self.reach(self.block.landing.start, REFERENCE)
        return self.block.landing

    def _enter(self, block: Block, bci: int, kinds: str) -> None:
        self.block, self.bci = block, bci
        self.stack = [self.load(slot, kind) for slot, kind in enumerate(kinds, self.flow.stack_base)]

    def _entry_stack(self, bci: int) -> str:
        stack = self.flow.stack_before[bci]
        if self.entry & lib.ENTRY_AFTER_CALL:
            block, index = self.flow.locate(bci)
            count, pushes = self.flow.stack_effect(block.instructions[index])
            return stack[: len(stack) - count] + pushes
        return stack

    def entry_slots(self) -> list[tuple[int, Kind]]:
        """The slots that hold something where the code is entered."""
        if self.entry == lib.ENTRY_NORMAL:
            return self.flow.argument_slots
        bci = self.entry & ~lib.ENTRY_AFTER_CALL
        stack = enumerate(self._entry_stack(bci), self.flow.stack_base)
        return [*self.flow.variables(self.flow.live_before(bci)), *stack]

    def emit_entry(self) -> None:
        bci = self.entry & ~lib.ENTRY_AFTER_CALL
        if self.entry == lib.ENTRY_NORMAL:
            emit_block(self, self.flow.prologue)
            return
        block, index = self.flow.locate(bci)
        self._enter(block, bci, self._entry_stack(bci))
        if self.entry & lib.ENTRY_AFTER_CALL:
            self.check_pending_exception()
            emit_block(self, block, index + 1)
        elif index:
            emit_block(self, block, index)
        else:
            self.jump(bci)

    def emit_reached_blocks(self) -> None:
        while self._pending:
            block = self.flow.blocks[self._pending.pop()]
            self._enter(block, block.start, self._entry_stacks[block.start])
            self.start_block()
            emit_block(self, block)
