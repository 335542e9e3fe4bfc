"""What the interpreter and the baseline tier share: both keep a frame in numbered slots, and
translate each block once."""

from abc import abstractmethod

from jvmjit.frontend.descriptors import REFERENCE
from jvmjit.frontend.emitter import Emitter, V
from jvmjit.frontend.flow import Block, Flow
from jvmjit.frontend.semantics import emit_block

from .method_data import DataLayout


class SlotEmitter(Emitter[V]):
    def __init__(self, flow: Flow) -> None:
        super().__init__(flow)
        self.layout = DataLayout(flow)
        self._entry_stacks: dict[int, str] = {}
        self._pending: list[int] = []

    @abstractmethod
    def start_block(self) -> None:
        """Counts `self.block`, and has a loop offer itself for replacement."""

    def reach(self, target: int, stack: str | None = None) -> None:
        if target not in self._entry_stacks:
            kinds = "".join([value.kind for value in self.stack]) if stack is None else stack
            self._entry_stacks[target] = kinds
            self._pending.append(target)

    def reach_landing(self) -> Block | None:
        if self.block.landing:
            self.reach(self.block.landing.start, REFERENCE)
        return self.block.landing

    def enter_block(self, block: Block, bci: int, kinds: str) -> None:
        self.block, self.bci = block, bci
        self.stack = [
            self.load(slot, kind) for slot, kind in enumerate(kinds, self.flow.stack_base)
        ]

    def emit_reached_blocks(self) -> None:
        while self._pending:
            block = self.flow.blocks[self._pending.pop()]
            self.enter_block(block, block.start, self._entry_stacks[block.start])
            self.emit_reached_block()

    def emit_reached_block(self) -> None:
        self.start_block()
        emit_block(self, self.block)
