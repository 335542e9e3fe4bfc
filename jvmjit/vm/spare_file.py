"""Lets a module be imported late, when the program may have opened all the files that it can."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Lock


class SpareFile:
    def __init__(self) -> None:
        self._lock = Lock()
        self._held: list[int] = []
        self._hold()

    def _hold(self) -> None:
        with suppress(OSError):
            self._held.append(os.open(os.devnull, os.O_RDONLY))

    @contextmanager
    def lent_to_import(self, module: str) -> Iterator[None]:
        if module in sys.modules:
            yield
            return
        with self._lock:
            if self._held:
                os.close(self._held.pop())
            yield
            self._hold()
