"""Runs one VM process, and tells what it cost and whether it left anything to compile."""

import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Timer
from typing import NamedTuple

from jvmjit.cache import folder


class Failure(Exception):
    """A process that did not end well. It costs only its own configuration."""


class Vm(NamedTuple):
    command: list[str]
    environment: dict[str, str]
    cache: str | None  # None for another VM than jvmjit


class Finished(NamedTuple):
    stdout: bytes
    stderr: str
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    has_compiled: bool  # during the run or after it


def _cache_size_at_rest(vm: Vm) -> int:
    """Waits for background compilation. Whatever is compiled makes the cache grow."""
    if vm.cache is None:
        return 0
    folder.wait_for_workers(Path(vm.cache))
    return sum(map(folder.size_of, folder.parts(Path(vm.cache))))


def _describe_end(status: int, stderr: str) -> str:
    end = f"exit status {status}" if status >= 0 else f"signal {signal.strsignal(-status)}"
    lines = [line for line in stderr.splitlines() if line.strip() and not line[0].isspace()]
    telling = [line for line in lines if re.search("error|exception|unrecognized", line, re.I)]
    return ": ".join([f"ended with {end}", *(telling[:1] or lines[-1:])])[:400]


def run_process(
    vm: Vm,
    arguments: Sequence[str],
    timeout: float,
    pass_fds: Sequence[int] = (),
    converse: Callable[[int], None] = lambda pid: None,
) -> Finished:
    """`converse` is called while the process runs. No compilation is left on return."""
    size_before = _cache_size_at_rest(vm)
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        start = time.perf_counter()
        process = subprocess.Popen(
            [*vm.command, *arguments],
            env=vm.environment | {folder.AWAITED_VARIABLE: "1"},
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            pass_fds=pass_fds,
        )
        deadline = Timer(timeout, process.kill)
        try:
            deadline.start()
            converse(process.pid)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
        except ChildProcessError:  # the deadline's `kill` has reaped it
            seconds = timeout
        finally:
            deadline.cancel()
            process.kill()
            process.wait()
        stdout.seek(0)
        stderr.seek(0)
        output, errors = stdout.read(), stderr.read().decode(errors="replace")
    if seconds >= timeout:
        raise Failure(f"did not end within {timeout:g} s")
    if process.returncode:
        raise Failure(_describe_end(process.returncode, errors))
    has_compiled = _cache_size_at_rest(vm) != size_before
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Finished(output, errors, seconds, cpu_seconds, usage.ru_maxrss * 1024, has_compiled)
