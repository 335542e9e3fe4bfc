"""The compile worker: a process that turns the journal's requests into code for the VM."""

import contextlib
import gc
import os
import select
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Sequence

from jvmjit._runtime import ffi, lib
from jvmjit.frontend.flow import Flow
from jvmjit.optimizer.compilation import Compilation
from jvmjit.optimizer.constants import Constants
from jvmjit.optimizer.facts import Facts
from jvmjit.optimizer.pipeline import optimize
from jvmjit.optimizer.printing import graph_text
from jvmjit.optimizer.settings import Settings
from jvmjit.records.memory import address_of, record
from jvmjit.records.views import method_view

from .baseline import BaselineEmitter
from .function import Unit
from .machine_code import compile_units, module_text
from .optimized import Lowering
from .scheduling import Queue, Request

_IDLE_SECONDS = 0.05
_LONGEST_COMPILATION = 30  # seconds
_MAX_RECOMPILATIONS = 12


def depth(p):
    return depth(p.caller) + 1 if p else 0


class Worker:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._journal = record("Journal", lib.ARENA_START)
        self._queue = Queue(self._journal)

    def _send(self, request: int, table: bytes) -> None:
        self._connection.sendall(
            bytes(ffi.buffer(ffi.new("WorkerMessage *", (request, len(table))))) + table
        )

    def _await_bell(self, seconds: float) -> None:
        self._connection.settimeout(seconds)
        with contextlib.suppress(TimeoutError, BlockingIOError):
            if not self._connection.recv(4096):
                raise ConnectionResetError
        self._connection.settimeout(None)

    def _unit(self, request: Request, name: str) -> Unit:
        if request.code.tier == lib.TIER_BASELINE:
            return BaselineEmitter(Flow(request.method), request.code.entry, name).compile()
        code = request.code
        method = method_view(address_of(code.method))
        speculates = (
            not self._journal.is_synchronous and method.record.recompilations < _MAX_RECOMPILATIONS
        )
        facts = Facts(method.holder, code.requested_at)
        compilation = Compilation(
            method, code.entry, Settings(), self._fresh_constants(), facts, speculates
        )
        optimize(compilation)
        unit = Lowering(compilation, name).lower()
        if folder := os.environ.get("JVMJIT_DUMP"):
            with open(
                f"{folder}/{method.holder.name.replace('/', '.')}.{method.declared.name}.{code.entry}.{method.record.recompilations}",
                "w",
            ) as file:
                file.write(
                    "\n".join(
                        f"{'  ' * depth(d.position)}{d.topic} {d.text}"
                        for d in compilation.decisions
                    )
                )
                file.write("\n" + graph_text(compilation.graph) + "\n;LLVM\n" + module_text([unit]))
        return unit

    def _fresh_constants(self) -> Constants:
        version = self._journal.constants_version
        self._send(0, b"")
        while self._journal.constants_version == version:
            self._await_bell(_IDLE_SECONDS)
        return Constants(self._journal.constants)

    def _compile(self, batch: Sequence[Request]) -> list[bytes]:
        """A fault in the compiler costs only the method that shows it."""
        try:
            return compile_units(
                [self._unit(request, f"m{number}") for number, request in enumerate(batch)]
            )
        except Exception:
            if len(batch) > 1:
                return [self._compile([request])[0] for request in batch]
            print(f"cannot compile {batch[0].method}:\n{traceback.format_exc()}", file=sys.stderr)
            return [b""]

    def serve(self) -> None:
        while True:
            batch = self._queue.take()
            self._await_bell(0 if batch else _IDLE_SECONDS)
            if not batch:
                continue
            start = time.perf_counter()
            signal.alarm(_LONGEST_COMPILATION)  # ends the process, and the VM starts another
            for request in batch:
                request.code.state = lib.CODE_COMPILING
            for request, table in zip(batch, self._compile(batch), strict=True):
                self._send(address_of(request.code), table)
            signal.alarm(0)
            _log(batch, time.perf_counter() - start)


def _log(batch: Sequence[Request], seconds: float) -> None:
    for request in batch:
        code = request.code
        tier = "baseline" if code.tier == lib.TIER_BASELINE else "optimized"
        entry = {lib.ENTRY_NORMAL: "", lib.ENTRY_RESUME: " (resumable)"}.get(
            code.entry, f" @{code.entry}"
        )
        print(
            f"{tier:9} {seconds / len(batch) * 1000:7.1f} ms  {request.method}{entry}",
            file=sys.stderr,
        )


def _end_with_the_vm() -> None:
    """A compilation that takes long, or for ever, must not outlive the program."""
    hang_up = select.poll()
    hang_up.register(lib.WORKER_SOCKET, select.POLLHUP)
    hang_up.poll()
    os._exit(0)


def main() -> None:
    threading.Thread(target=_end_with_the_vm, daemon=True).start()
    gc.set_threshold(100_000, 20, 100)
    sys.setrecursionlimit(20_000)
    lib.arena_attach(lib.WORKER_ARENA)
    with contextlib.suppress(ConnectionError):
        Worker(socket.socket(fileno=lib.WORKER_SOCKET)).serve()


if __name__ == "__main__":
    main()
