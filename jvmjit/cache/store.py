"""Adds entries to a build's cache, whose format CacheIndex describes.

Entries are appended, and only then does a new index take the old one's place. So a writer that is
killed leaves at most some unused bytes, and a reader never needs a lock.
"""

import os
from pathlib import Path
from typing import Any

from jvmjit._runtime import ffi, lib

from .folder import SIZE_LIMIT, locked, open_private, replacing, trim

Key = tuple[int, int]
_HEADER_SIZE, _SLOT_SIZE = ffi.sizeof("CacheIndex"), ffi.sizeof("CacheSlot")
_SMALLEST_CAPACITY = 1 << 12


def key_of(native: Any) -> Key:
    return native.low, native.high


class Index:
    def __init__(self, data: bytearray) -> None:
        self.data = data
        self._buffer = ffi.from_buffer(data)
        self.header = ffi.cast("CacheIndex *", self._buffer)

    @staticmethod
    def empty(generation: int, capacity: int) -> "Index":
        index = Index(bytearray(_HEADER_SIZE + capacity * _SLOT_SIZE))
        index.header.generation, index.header.capacity = generation, capacity
        return index

    def put(self, tag: int, position: int, size: int) -> None:
        if slot := lib.cache_slot(self.header, len(self.data), tag):
            self.header.count += not slot.tag
            slot[0] = tag, position, size

    def with_room_for(self, count: int) -> "Index":
        """The count is taken anew, since a damaged index may be fuller than it says."""
        tags = memoryview(self.data)[_HEADER_SIZE:].cast("Q")[::2].tolist()
        self.header.count = len(tags) - tags.count(0)
        wanted = 1 << ((self.header.count + count) * 3 // 2).bit_length()
        if wanted <= self.header.capacity:
            return self
        larger = Index.empty(self.header.generation, wanted)
        for slot in ffi.cast("CacheSlot *", self.header + 1)[0 : self.header.capacity]:
            if slot.tag:
                larger.put(slot.tag, slot.position, slot.size)
        return larger


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._pending: dict[Key, bytes] = {}
        self.reopen()

    def reopen(self) -> bool:
        return bool(lib.cache_open(os.fsencode(self.folder)))

    def get(self, key: Key) -> bytes | None:
        if key in self._pending:
            return self._pending[key]
        buffer = bytearray(lib.cache_size_of(key))
        is_whole = buffer and lib.cache_read(key, ffi.from_buffer(buffer), len(buffer))
        return bytes(buffer) if is_whole else None

    def put(self, key: Key, data: bytes) -> None:
        self._pending[key] = data

    def _data_path(self, index: Index) -> Path:
        return self.folder / f"data-{index.header.generation:016x}"

    def _current_index(self) -> Index:
        """A cache that is unusable or too large starts afresh, and fills with what is used."""
        if self.reopen():
            index = Index(bytearray((self.folder / "index").read_bytes()))
            if self._data_path(index).stat().st_size < SIZE_LIMIT * 3 // 4:
                return index
        for old in self.folder.glob("data-*"):
            old.unlink()
        return Index.empty(int.from_bytes(os.urandom(8)), _SMALLEST_CAPACITY)

    def _write(self) -> None:
        index = self._current_index().with_room_for(len(self._pending))
        with open_private(self._data_path(index), "a") as file:
            for key, data in self._pending.items():
                file.write(bytes(-file.tell() % 8))
                index.put(key[0], file.tell() // 8, len(data))
                file.write(lib.cache_checksum(key, data, len(data)).to_bytes(8, "little") + data)
        with replacing(self.folder / "index") as file:
            file.write(index.data)

    def flush(self) -> bool:
        """False if the entries could not be kept, as on a full disk."""
        if not self._pending:
            return True
        try:
            self.folder.mkdir(0o700, exist_ok=True)
            with locked(self.folder / "write.lock"):
                self._write()
        except OSError:
            return False
        finally:
            self._pending.clear()
            self.reopen()
        trim(self.folder.parent)
        return True
