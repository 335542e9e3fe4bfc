"""The rare ways out of optimised code: traps and exceptions. Their blocks end the function."""

from collections.abc import Callable
from typing import NamedTuple

from jvmjit._runtime import lib
from jvmjit.frontend.descriptors import Kind
from jvmjit.optimizer.ir import Check, Node

from ..function import FunctionBuilder, offset_of, result_type
from .heap_access import UNLIKELY
from .safepoints import Descriptions


class _Trap(NamedTuple):
    label: str
    causes: dict[int, str]  # the label that records each, and then goes on to the trap


def _store_cause(cause: int) -> str:
    """In assembly, because LLVM would turn plain stores into a value set before each check."""
    offset = offset_of("ThreadState", "trap_cause")
    return f'call void asm sideeffect "movl $${cause}, %gs:{offset}", ""() nounwind'


class Exits:
    def __init__(self, out: FunctionBuilder, descriptions: Descriptions) -> None:
        self._out, self._descriptions = out, descriptions
        self._traps: dict[Node, _Trap] = {}  # by state
        self._exceptions: list[str] = []  # the inputs of the phi that unwinds
        self._can_fail = False

    def trap_if(self, condition: str, state: Node, check: Check) -> None:
        out = self._out
        causes = self._traps.setdefault(state, _Trap(out.new_label("trap"), {})).causes
        cause = self._descriptions.position(check.position) << lib.TRAP_REASON_BITS | check.reason
        out.leave_if(condition, causes.setdefault(cause, out.new_label("cause")), UNLIKELY)

    def fail_if_zero(self, value: str) -> None:
        """After a runtime function that returns 0 when it has thrown."""
        self._can_fail = True
        self._out.leave_if(self._out.value(f"icmp eq i32 {value}, 0"), "failed", UNLIKELY)

    def unwind_unless_null(self, exception: str) -> None:
        out = self._out
        self._exceptions.append(f"[{exception}, %{out.label}]")
        out.leave_if(out.value(f"icmp ne i32 {exception}, 0"), "unwind", UNLIKELY)

    def emit(self, result: Kind, text_of: Callable[[Node], str]) -> None:
        out = self._out
        for state, (label, causes) in self._traps.items():
            out.attribute_to(state)
            for cause, source in causes.items():
                out.start(source)
                out.emit(f"{_store_cause(cause)}\nbr label %{label}")
            out.start(label)
            number, values = self._descriptions.trap(state)
            words = [out.to_word(value.kind, text_of(value)) for value in values]
            out.runtime_call("save_trap", "void", ("i32", str(number)), *words, attributes="cold")
            out.emit("br label %trapped")
        out.attribute_to(None)
        if self._traps:
            out.start("trapped")
            pair = out.runtime_call("run_trap", result_type(result), marker="tail")
            out.emit(f"ret {result_type(result)} {pair}")
        if self._can_fail:
            out.start("failed")
            self._exceptions.append(f"[{out.runtime_call('take_exception', 'i32')}, %failed]")
            out.emit("br label %unwind")
        if self._exceptions:
            out.start("unwind")
            out.return_pair(result, "undef", out.value(f"phi i32 {', '.join(self._exceptions)}"))
