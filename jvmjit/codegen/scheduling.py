"""Reads requests from the journal, and chooses which to compile next."""

import time
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from jvmjit._runtime import lib
from jvmjit.cache.store import Key, key_of
from jvmjit.frontend.classfile import Method
from jvmjit.records.memory import WORDS, address_of, method_of
from jvmjit.records.method_data import counter_words

_BATCH_BYTECODES = 3000
_METHOD_OVERHEAD = 20  # in bytecodes
_SMALL_METHOD = 100
_SAMPLE_SECONDS = 0.02


class Request:
    def __init__(self, record: Any, tier: int, entry: int, code: Any = None) -> None:
        self.record, self.tier, self.entry = record, tier, entry
        self.code = code  # if a VM has asked for it
        self.hot_since: int = code.requested_at if code else 0
        self.rate = 0.0  # of blocks run a second
        self._sampled_at = time.monotonic()
        self._activity = self.activity()

    @cached_property
    def method(self) -> Method:
        return method_of(address_of(self.record))

    @property
    def key(self) -> Key:
        return key_of(lib.code_key(self.record, self.tier, self.entry))

    @property
    def is_small(self) -> bool:
        """Its callers are likely to inline it."""
        return self.method.code is not None and len(self.method.code.bytecode) <= _SMALL_METHOD

    def activity(self) -> int:
        return sum(WORDS[counter_words(address_of(self.record.data))])

    def sample(self, now: float) -> None:
        if now - self._sampled_at >= _SAMPLE_SECONDS:
            activity = self.activity()
            self.rate = (activity - self._activity) / (now - self._sampled_at)
            self._activity, self._sampled_at = activity, now

    def __str__(self) -> str:
        entries = {lib.ENTRY_NORMAL: "", lib.ENTRY_RESUME: " (resumable)"}
        return f"{self.method}{entries.get(self.entry, f' @{self.entry}')}"


def batches(requests: Iterable[Request]) -> Iterator[list[Request]]:
    """Baseline methods share a module, which halves LLVM's time for each."""
    batch: list[Request] = []
    room = _BATCH_BYTECODES
    for request in requests:
        assert request.method.code
        batch.append(request)
        room -= len(request.method.code.bytecode) + _METHOD_OVERHEAD
        if room <= 0 or request.tier == lib.TIER_OPTIMIZED:
            yield batch
            batch, room = [], _BATCH_BYTECODES
    if batch:
        yield batch


class Queue:
    def __init__(self, journal: Any) -> None:
        self._journal = journal
        self._last: Any = None
        self.hot_count = 0
        self.interpreted: list[Any] = []  # the Code records that only say that a method has run
        self.waiting: dict[int, list[Request]] = {lib.TIER_BASELINE: [], lib.TIER_OPTIMIZED: []}

    def read_journal(self) -> None:
        while code := self._last.next_request if self._last else self._journal.requests:
            self._last = code
            self.hot_count += code.tier == lib.TIER_OPTIMIZED
            if code.tier == lib.TIER_INTERPRETER:
                self.interpreted.append(code)
            elif code.state == lib.CODE_REQUESTED:
                self.waiting[code.tier].append(Request(code.method, code.tier, code.entry, code))

    def next_batch(self) -> list[Request]:
        """Baseline requests come first, since the interpreter is a hundred times slower still."""
        self.read_journal()
        now = time.monotonic()
        for waiting in self.waiting.values():
            for request in waiting:
                request.sample(now)
            waiting.sort(key=lambda request: -request.rate)
            # A method that has stopped running waits until it runs again, or for the next run.
            if waiting and (
                waiting[0].rate or waiting[0].tier == lib.TIER_BASELINE or self._journal.is_awaited
            ):
                return next(batches(waiting))
        return []

    def remove(self, batch: list[Request]) -> None:
        del self.waiting[batch[0].tier][: len(batch)]
