"""The compile worker: a process that turns the journal's requests into code for the VM.

When the program ends, the worker goes on at low priority for a bounded time, so that the next run
finds in the cache all that this one used.
"""

import contextlib
import fcntl
import gc
import os
import socket
import sys
import time
from collections.abc import Iterable, Iterator
from itertools import filterfalse
from pathlib import Path
from typing import Any

from jvmjit._runtime import ffi, lib
from jvmjit.cache.crash_note import noting_a_crash, take_suspects
from jvmjit.cache.folder import AWAITED_VARIABLE, locked
from jvmjit.cache.images import write_image
from jvmjit.cache.store import Store, key_of
from jvmjit.optimizer.constants import Constants
from jvmjit.optimizer.settings import HASTY, LAVISH, USUAL, Settings
from jvmjit.records.memory import address_of, record

from .compiler import NO_CODE, Compiler
from .knobs import Knobs, parse_knobs
from .scheduling import Queue, Request, batches

_IDLE_SECONDS, _LONGEST_IDLE_SECONDS = 0.02, 0.3
_FEW_HOT_METHODS = 200
_FEW_REQUESTS = 4
_HOT_METHODS_AT_ONCE = 20
_FLUSH_SECONDS = 10
_SECONDS_AFTER_EXIT = 300
_MAX_WORKERS_AFTER_EXIT = 3  # one works, and the others wait their turn


class Worker:
    def __init__(self, connection: socket.socket, knobs: Knobs) -> None:
        self._connection = connection
        self._journal = journal = record("Journal", lib.ARENA_START)
        self._queue = Queue(journal)
        self._store = (
            Store(Path(os.fsdecode(ffi.string(journal.cache_folder))))
            if journal.cache_folder
            else None
        )
        self._compiler = Compiler(journal, self._store, knobs)
        self._last_answer: Any = None
        self._flushed_at = time.monotonic()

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

    def _fresh_constants(self) -> Constants:
        version = self._journal.constants_version
        self._send(0, b"")
        while self._journal.constants_version == version:
            self._await_bell(_IDLE_SECONDS)
        return Constants(self._journal.constants)

    def _flush(self, is_due: bool = False) -> bool:
        """False if nothing can be kept."""
        if not self._store or _was_cleared():
            return False
        if not is_due and time.monotonic() < self._flushed_at + _FLUSH_SECONDS:
            return True
        while entry := self._last_answer.next if self._last_answer else self._journal.answers:
            self._store.put(key_of(entry.key), bytes(ffi.buffer(entry.answer, entry.answer.size)))
            self._last_answer = entry
        if is_due and self._compiler.history:
            self._compiler.history.save_constants()
        self._flushed_at = time.monotonic()
        return self._store.flush()

    def _deliver(self, batch: list[Request], settings: Settings) -> None:
        self._compiler.settings = settings
        tables = self._compiler.compile(batch, self._fresh_constants)
        for request, table in zip(batch, tables, strict=True):
            self._send(address_of(request.code), table)

    def serve(self) -> None:
        """Until the VM hangs up. Spare time goes to what was compiled in haste."""
        patience = 0.0
        while True:
            self._await_bell(patience)
            self._flush()
            patience = min(2 * patience + _IDLE_SECONDS, _LONGEST_IDLE_SECONDS)
            if batch := self._queue.next_batch():
                for request in batch:
                    request.code.state = lib.CODE_COMPILING
                is_busy = len(self._queue.waiting[lib.TIER_OPTIMIZED]) > _FEW_REQUESTS
                self._deliver(batch, HASTY if is_busy else USUAL)
                self._queue.remove(batch)
                patience = 0
            elif patience == _LONGEST_IDLE_SECONDS and (
                hasty := self._compiler.abridged_below(USUAL)
            ):
                self._deliver(hasty[:1], USUAL)

    def _missing_baseline(self, wanted: Iterable[tuple[Any, int]]) -> Iterator[Request]:
        assert self._store
        seen = set()
        for method, entry in wanted:
            key = key_of(lib.code_key(method, lib.TIER_BASELINE, entry))
            if key not in seen and not self._store.get(key):
                seen.add(key)
                yield Request(method, lib.TIER_BASELINE, entry)

    def _remaining_batches(self) -> Iterator[list[Request]]:
        queue, resumed = self._queue, self._compiler.resumed
        queue.read_journal()
        ran = [(code.method, code.entry) for code in queue.interpreted]
        yield from batches(
            self._missing_baseline(
                ran + [(each.record, each.entry) for each in queue.waiting[lib.TIER_BASELINE]]
            )
        )
        settings = self._compiler.settings = (
            LAVISH if queue.hot_count <= _FEW_HOT_METHODS else USUAL
        )
        abridged = self._compiler.abridged_below(settings)
        wanted = {
            (address_of(each.record), each.entry): each
            for each in abridged + queue.waiting[lib.TIER_OPTIMIZED]
        }
        hot = list(wanted.values()) if self._journal.last_constants else []
        hot.sort(key=lambda request: (request.is_small, -request.activity()))
        # Code that can trap is only of use together with the code that the trap goes on in.
        for first in range(0, len(hot) + 1, _HOT_METHODS_AT_ONCE):
            some = hot[first : first + _HOT_METHODS_AT_ONCE]
            yield from batches(filterfalse(self._compiler.is_absorbed, some))
            yield from batches(
                self._missing_baseline((method.record, lib.ENTRY_RESUME) for method in resumed)
            )
            resumed.clear()

    def _isolating_crashes(self, remaining: Iterator[list[Request]]) -> Iterator[list[Request]]:
        """A batch that aborted the last worker is taken apart, and a lone method is given up."""
        assert self._store
        suspects = take_suspects(self._store.folder)
        if len(suspects) == 1:
            self._store.put(min(suspects), NO_CODE)
        for batch in remaining:
            if others := [each for each in batch if each.key not in suspects]:
                yield others
            if len(suspects) > 1:
                yield from ([each] for each in batch if each.key in suspects)

    def finish(self) -> None:
        if not self._store:
            return
        with contextlib.suppress(OSError):
            fcntl.flock(lib.WORKER_LOCK, fcntl.LOCK_SH)
        if AWAITED_VARIABLE not in os.environ:
            _lower_priority()
        if not self._flush(is_due=True):
            return
        root = self._store.folder.parent
        with contextlib.suppress(OSError), _place_in_line(root), locked(root / "compile.lock"):
            self._store.reopen()
            write_image(self._journal, self._store)
            constants = Constants(self._journal.last_constants)
            deadline = time.monotonic() + _SECONDS_AFTER_EXIT
            for batch in self._isolating_crashes(self._remaining_batches()):
                if not self._flush() or time.monotonic() > deadline:
                    break
                with noting_a_crash(self._store.folder, [each.key for each in batch]):
                    self._compiler.compile(batch, lambda: constants)
            self._flush(is_due=True)


def _was_cleared() -> bool:
    """Clearing the cache, or removing its folder, takes the lock's name away."""
    return os.fstat(lib.WORKER_LOCK).st_nlink == 0


def _lower_priority() -> None:
    os.nice(19)
    # Linux may schedule sessions as groups, and this process has its own.
    with contextlib.suppress(OSError):
        Path("/proc/self/autogroup").write_text("19")


def _place_in_line(root: Path) -> contextlib.ExitStack:
    for number in range(_MAX_WORKERS_AFTER_EXIT):
        with contextlib.suppress(BlockingIOError), contextlib.ExitStack() as stack:
            stack.enter_context(locked(root / f"line-{number}.lock", fcntl.LOCK_NB))
            return stack.pop_all()
    raise BlockingIOError


def main() -> None:
    os.closerange(lib.WORKER_LOCK + 1, os.sysconf("SC_OPEN_MAX"))  # the program's files
    gc.set_threshold(100_000, 20, 100)
    sys.setrecursionlimit(20_000)
    lib.arena_attach(lib.WORKER_ARENA)
    if not lib.open_module_image():
        return
    worker = Worker(socket.socket(fileno=lib.WORKER_SOCKET), parse_knobs(sys.argv[1:]))
    with contextlib.suppress(ConnectionError):
        worker.serve()
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    worker.finish()


if __name__ == "__main__":
    main()
