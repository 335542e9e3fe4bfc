"""Verification by type checking (JVMS 4.10.1): one pass, against the frames that code declares."""

from ..opcodes import Instruction
from .simulator import Simulator
from .stack_maps import StackMapReader, pad_locals
from .static_constraints import check_variable_offsets
from .types import CONSTRUCTED, TOP, Frame, Rejection, Type


class TypeChecker(Simulator):
    frames: dict[int, Frame]
    declared_counts: dict[int, int]

    def run_method(self) -> None:
        code, arguments = self.code, self.arguments()
        self.frames = {}
        if table := code.attribute("StackMapTable"):
            reader = StackMapReader(table.data, code, self.effects, self.position_of)
            self.frames, self.declared_counts = reader.frames(arguments), reader.declared_counts
        blocks = self.split(self.frames)
        check_variable_offsets(code, self.position_of)
        self.locals = pad_locals(arguments, code.max_locals)
        stop = None
        for self.bci, block in blocks.items():
            if frame := self.frames.get(self.bci):
                if not stop:
                    self.flow_to(self.bci, self.stack)
                self.locals, self.stack = frame.locals, frame.stack.copy()
            stop = self.run_block(block)
            if stop and stop.end not in self.frames and stop.end < len(code.bytecode):
                self.bci = stop.end
                raise Rejection("Expecting a stackmap frame")
        if not stop:
            raise Rejection("Control flow falls through code end")

    def flow_to(self, target: int, stack: list[Type]) -> None:
        frame = self.frames.get(target)
        if frame is None:
            raise Rejection(f"Expecting a stackmap frame at branch target {target}")
        declared_locals, declared_stack = frame
        if len(stack) != len(declared_stack):
            raise Rejection(
                f"{_inconsistent(target)}: expected {len(declared_stack)} stack words,"
                f" found {len(stack)}"
            )
        if self.locals != declared_locals:
            if declared_locals[-1] == CONSTRUCTED and self.locals[-1] != CONSTRUCTED:
                raise Rejection(f"{_inconsistent(target)}: this is still uninitialized")
            declared_locals = declared_locals[: self.declared_counts[target]]
            self._require_all(self.locals, declared_locals, target, "locals")
        if stack != declared_stack:
            self._require_all(stack, declared_stack, target, "stack")

    def _require_all(self, found: list[Type], declared: list[Type], target: int, part: str) -> None:
        for index, expected in enumerate(declared):
            if expected is not TOP:
                actual = found[index]
                if actual != expected and (actual, expected) not in self.assignable:
                    self.require(actual, expected, f"{_inconsistent(target)}, {part}[{index}]")

    def call_subroutine(self, instruction: Instruction) -> None:
        raise Rejection("Subroutines are not allowed after class file version 50")

    leave_subroutine = call_subroutine


def _inconsistent(target: int) -> str:
    return f"Inconsistent stackmap frames at branch target {target}"
