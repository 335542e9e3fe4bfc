"""A static method as the subject: each sample is one process that calls it until it is steady."""

import ctypes
import os
import shlex
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from jvmjit.frontend.classfile import Method

from ..java_names import dotted
from ..messages import ToolError, counted
from .configurations import Configuration
from .experiment import Sample
from .harness import DESCRIBE, STOP, Harness
from .processes import Failure, run_process

_BATCH_SECONDS = 0.05
_QUIET_SECONDS = 0.4  # a compile worker that has rested this long has nothing left
_IDLE_SHARE = 0.02  # of a processor, which a resting worker stays below


class Durations(NamedTuple):
    """For each process, in seconds."""

    warm_up: float
    measurement: float
    timeout: float


def _cpu_seconds(pid: int) -> float:
    """psutil's figure moves in steps of 10 ms."""
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise ProcessLookupError
    return time.clock_gettime(clock.value)


def _compiler_cpu_seconds(pid: int) -> float:
    with suppress(psutil.Error, OSError):
        for child in psutil.Process(pid).children():
            if "jvmjit.codegen.worker" in child.cmdline():
                return _cpu_seconds(child.pid)
    return 0


class _Batch(NamedTuple):
    calls: int
    seconds: float
    cpu_seconds: float


class _Conversation:
    """Our side of one harness process."""

    def __init__(self, durations: Durations) -> None:
        self._durations = durations
        their_input, requests = os.pipe()
        replies, their_output = os.pipe()
        self.their_ends = their_input, their_output
        self._their_files = [open(end, "rb") for end in self.their_ends]  # noqa: SIM115
        self._requests, self._replies = open(requests, "wb", 0), open(replies, "rb")  # noqa: SIM115
        self._calls = 1
        self.batches: list[_Batch] = []
        self.results: list[bytes] = []

    def close(self) -> None:
        for file in *self._their_files, self._requests, self._replies:
            file.close()

    def _ask(self, request: int) -> int:
        self._requests.write(request.to_bytes(8, signed=True))
        if len(reply := self._replies.read(8)) < 8:
            raise EOFError
        return int.from_bytes(reply)

    def _describe(self) -> None:
        self.results.append(self._replies.read(self._ask(DESCRIBE)))

    def _run_batch(self, pid: int) -> _Batch:
        calls, cpu_before = self._calls, _cpu_seconds(pid)
        seconds = max(self._ask(calls), 1) / 1e9
        wanted = min(_BATCH_SECONDS, self._durations.measurement)
        self._calls = max(1, min(int(calls * wanted / seconds), 10 * calls))
        return _Batch(calls, seconds, _cpu_seconds(pid) - cpu_before)

    def _measure(self, pid: int) -> None:
        """Whenever the compiler works, what has been timed is dropped."""
        checked_at = time.monotonic()
        warm_at, compiler_seconds = checked_at + self._durations.warm_up, 0.0
        while sum(each.seconds for each in self.batches) < self._durations.measurement:
            is_warm = checked_at >= warm_at
            batch = self._run_batch(pid)
            earlier, checked_at = checked_at, time.monotonic()
            before, compiler_seconds = compiler_seconds, _compiler_cpu_seconds(pid)
            if compiler_seconds - before > _IDLE_SHARE * max(checked_at - earlier, _BATCH_SECONDS):
                warm_at = max(warm_at, checked_at + _QUIET_SECONDS)
                self.batches.clear()
            elif is_warm:
                self.batches.append(batch)

    def converse(self, pid: int) -> None:
        """It ends early if the process does."""
        for file in self._their_files:
            file.close()
        with suppress(EOFError, OSError):
            self._describe()
            self._measure(pid)
            self._describe()
            self._ask(STOP)


class StaticMethod:
    unit_of_work = "call"
    output_name = "result"
    default_runs = 5

    def __init__(
        self,
        method: Method,
        arguments: list[str],
        class_path: str,
        durations: Durations,
        scratch: Path,
    ) -> None:
        name = f"{dotted(method.owner.name)}.{method.name}"
        if not method.is_static or method.name == "<clinit>":
            raise ToolError(f"{name} is not a static method that can be called")
        if len(arguments) != (wanted := len(method.signature.parameters)):
            takes = counted(wanted, "argument", "arguments")
            raise ToolError(f"{name}{method.descriptor} takes {takes}, not {len(arguments)}")
        self.title = f"{name} {shlex.join(arguments)}".strip()
        self._class_path, self._durations, self._scratch = class_path, durations, scratch
        try:
            harness = self._harness = Harness(method, arguments)
            data = harness.to_bytes()
        except OverflowError:
            raise ToolError("the arguments are too long; random:N makes a large array") from None
        self._main = dotted(harness.name)
        path = scratch / f"{harness.name}.class"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)

    def arguments(self, configuration: Configuration) -> list[str]:
        class_path = configuration.class_path or self._class_path
        return [*configuration.options, "-cp", f"{self._scratch}:{class_path}", self._main]

    def run(self, configuration: Configuration) -> Sample:
        talk = _Conversation(self._durations)
        arguments = self.arguments(configuration) + [f"/dev/fd/{end}" for end in talk.their_ends]
        try:
            process = run_process(
                configuration.vm, arguments, self._durations.timeout, talk.their_ends, talk.converse
            )
        finally:
            talk.close()
        if len(talk.results) < 2:
            raise Failure("the method ended its process")
        calls, seconds, cpu_seconds = map(sum, zip(*talk.batches, strict=True))
        figures = {
            "time": seconds / calls,
            "cpu": cpu_seconds / calls,
            "memory": process.peak_bytes,
        }
        return Sample(
            figures, tuple(map(self._harness.readable, talk.results)), process.has_compiled
        )
