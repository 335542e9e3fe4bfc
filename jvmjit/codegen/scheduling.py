"""Reads requests from the journal, and chooses which to compile next."""

import time
from functools import cached_property
from typing import Any

from jvmjit._runtime import lib
from jvmjit.records.memory import WORDS, address_of, method_of
from jvmjit.records.method_data import counter_words

_BATCH_BYTECODES = 3000
_SAMPLE_SECONDS = 0.02


class Request:
    def __init__(self, code: Any) -> None:
        self.code = code
        self.method = method_of(address_of(code.method))
        self.rate = 0.0  # of blocks run a second
        self._sampled_at = time.monotonic()
        self._activity = self.activity()

    @cached_property
    def size(self) -> int:
        assert self.method.code
        return len(self.method.code.bytecode)

    def activity(self) -> int:
        return sum(WORDS[counter_words(address_of(self.code.method.data))])

    def sample(self, now: float) -> None:
        if now - self._sampled_at >= _SAMPLE_SECONDS:
            activity = self.activity()
            self.rate = (activity - self._activity) / (now - self._sampled_at)
            self._activity, self._sampled_at = activity, now


class Queue:
    def __init__(self, journal: Any) -> None:
        self._journal = journal
        self._last: Any = None
        self._waiting: dict[int, list[Request]] = {lib.TIER_BASELINE: [], lib.TIER_OPTIMIZED: []}

    def _read_journal(self) -> None:
        while code := self._last.next_request if self._last else self._journal.requests:
            self._last = code
            if code.state == lib.CODE_REQUESTED:
                self._waiting[code.tier].append(Request(code))

    def take(self) -> list[Request]:
        """Baseline requests first, since the interpreter is a hundred times slower still."""
        self._read_journal()
        now = time.monotonic()
        for tier, waiting in self._waiting.items():
            for request in waiting:
                request.sample(now)
            waiting.sort(key=lambda request: request.rate)
            batch: list[Request] = []
            room = _BATCH_BYTECODES if tier == lib.TIER_BASELINE else 1
            while waiting and room > 0:
                batch.append(waiting.pop())
                room -= batch[-1].size + 20
            if batch:
                return batch
        return []
