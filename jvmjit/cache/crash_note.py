"""Tells the next background worker what this one was compiling if LLVM aborted it.

Without that, every run would end in the same abort, and what comes after it would never be cached.
"""

import faulthandler
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from .folder import open_private
from .store import Key

_NAME = "compiling"


def take_suspects(folder: Path) -> set[Key]:
    """A worker that was only killed leaves no report after the keys, and so blames nothing."""
    with suppress(OSError, ValueError, TypeError):
        keys, _, report = (folder / _NAME).read_bytes().partition(b"\n")
        (folder / _NAME).unlink()
        if report:
            return {(int(low), int(high)) for low, high in json.loads(keys)}
    return set()


@contextmanager
def noting_a_crash(folder: Path, keys: Sequence[Key]) -> Iterator[None]:
    try:
        with open_private(folder / _NAME, "w") as note:
            note.write(json.dumps(keys).encode() + b"\n")
            note.flush()
            faulthandler.enable(note)
            yield
    finally:
        faulthandler.disable()
        (folder / _NAME).unlink(missing_ok=True)
