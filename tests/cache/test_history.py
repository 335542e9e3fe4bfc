"""The worker reads the journal while the VM writes to it."""

from pathlib import Path
from typing import Any

from jvmjit._runtime import ffi
from jvmjit.cache.history import History
from jvmjit.cache.store import Store

NAME = ffi.new("char[]", b"Defined")
RECORDS = ffi.new("Class[]", [{"name": NAME, "definition": number} for number in range(10)])


class BusyJournal:
    """Another class has been defined each time that its list is read."""

    program_key = 0, 0
    count = 0

    @property
    def classes(self) -> Any:
        newest = RECORDS + self.count
        newest.next = newest - 1 if self.count else ffi.NULL
        self.count += 1
        return newest


def test_classes_that_are_defined_meanwhile_are_found(tmp_path: Path) -> None:
    history = History(BusyJournal(), Store(tmp_path))
    for number in range(3):
        found = history._class((0, 0, number))
        assert found and found.key == (0, 0, number)
