"""What an inspection yields: plain data. Its text is raw, so whoever shows it must escape it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..method_names import MethodName

Tier = Literal["baseline", "optimized"]
Origin = Literal["cached", "fresh", "replaced", "now"]
Topic = Literal["inline", "check", "allocation", "loop"]


class Place(NamedTuple):
    """An instruction of a method, and the calls through which that was inlined."""

    method: MethodName
    bci: int
    line: int | None  # None if the class has no line numbers
    caller: Place | None = None

    def chain(self) -> Iterator[Place]:
        """This place, and then its callers outwards."""
        yield self
        if self.caller:
            yield from self.caller.chain()

    def __str__(self) -> str:
        return self.method.short + (f":{self.line}" if self.line else f"@{self.bci}")


class Line(NamedTuple):
    text: str
    place: Place | None = None
    is_cold: bool = False  # on the way to a trap or an exception, or on a slow path
    offset: int | None = None  # of a machine instruction, from the start of its code


class Code(NamedTuple):
    """One piece of compiled code."""

    number: int  # in its inspector's list
    method: MethodName
    tier: Tier
    entry: Literal["call", "loop", "resume"]  # "resume" is baseline code that starts mid-method
    loop_bci: int | None
    origin: Origin  # "fresh" was compiled in the run, and "now" without one
    start: int = 0  # its address in the run
    size: int = 0
    has_run: bool = False  # code can be installed and yet never be entered
    trap_count: int = 0

    @property
    def label(self) -> str:
        """Such as `optimized, loop at bci 7, from the cache`."""
        entries = {"call": "", "loop": f", loop at bci {self.loop_bci}", "resume": ", resumable"}
        origins = {
            "cached": "from the cache",
            "fresh": "compiled in this run",
            "replaced": "from --jit-replace",
            "now": "compiled now with an estimated profile",
        }
        return f"{self.tier}{entries[self.entry]}, {origins[self.origin]}"


class Decision(NamedTuple):
    topic: Topic
    place: Place | None
    subject: str  # the callee, the kind of check, the class, or "loop"
    outcome: str  # such as "inlined", "kept", "escapes" or "not vectorised"
    reason: str
    is_optimized: bool


class Call(NamedTuple):
    """A node of the inlining tree."""

    decision: Decision
    calls: list[Call]


class Block(NamedTuple):
    """A node of the control-flow graph of the final SSA."""

    name: str
    frequency: float  # for each entry to the code
    successors: list[str]
    lines: list[Line]


class Pass(NamedTuple):
    name: str
    lines: list[Line]  # after it; a value of the SSA keeps its name from pass to pass


class Wishes(NamedTuple):
    """The parts of an inspection that are only made on request."""

    passes: bool
    raw: bool
    llvm_passes: bool


class MethodText(NamedTuple):
    source_file: str | None  # as the class file names it
    source: dict[int, str]  # the method's lines by number; empty if the file was not found
    bytecode: list[Line]


@dataclass
class Inspection:
    """Baseline code has no SSA and no decisions, and LLVM does not optimise it."""

    code: Code
    # The compiled method first, and then each that is inlined.
    methods: dict[MethodName, MethodText] = field(default_factory=dict)
    passes: list[Pass] = field(default_factory=list)  # the first is "parse"; only if asked for
    ssa: list[Line] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    llvm: list[Line] = field(default_factory=list)  # these two are tidied for reading
    llvm_optimized: list[Line] = field(default_factory=list)
    llvm_passes: list[Pass] = field(default_factory=list)  # only if asked for
    # Only if asked for. The first two are modules that LLVM parses and --jit-replace takes.
    raw_llvm: str = ""
    raw_llvm_optimized: str = ""
    raw_assembly: str = ""
    assembly: list[Line] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)  # other than those on calls
    caveat: str = ""  # why some of the above is missing, if it is
