"""Writes a program's image: the entries that it uses, in one file that the runtime maps."""

import marshal
import os
from pathlib import Path
from typing import Any

from jvmjit._runtime import ffi, lib

from .folder import locked, replacing, trim_images
from .store import Index, Key, Store, key_of

_LARGEST_IMAGE = 128 << 20


def _contents(store: Store, uses: dict[Key, int]) -> tuple[bytearray, int, int]:
    """An index, the tables and the code, with where the first two end. A use is 1 for a table."""
    index = Index.empty(0, 1 << (len(uses) * 3 // 2).bit_length())
    tables_end = size = len(index.data)
    parts = []
    for key in sorted(uses, key=lambda key: not uses[key]):
        if size < _LARGEST_IMAGE and (data := store.get(key)):
            index.put(key[0], size // 8, len(data))
            parts.append(data + bytes(-len(data) % 8))
            size += len(parts[-1])
            tables_end = size if uses[key] else tables_end
    return bytearray().join([index.data, *parts]), len(index.data), tables_end


def _write(path: Path, image: bytearray) -> os.stat_result:
    with replacing(path) as file:
        file.write(image)
        file.flush()
        os.fsync(file.fileno())  # the seal vouches for the contents, after a power cut too
    return path.stat()


def write_image(journal: Any, store: Store) -> None:
    """A program gets one after its second run, because many run only once."""
    uses_key = key_of(lib.program_entry_key(lib.PROGRAM_USES))
    earlier = store.get(uses_key)
    if earlier is None:
        store.put(uses_key, marshal.dumps({}))
    if earlier is None or not journal.uses:
        return
    uses = {key_of(use.key): use.is_table for use in journal.uses[0 : journal.use_count]}
    # Inputs that take turns then settle on one image, while what was edited away drops out.
    uses |= dict([use for use in marshal.loads(earlier).items() if use[0] not in uses][: len(uses)])
    image, index_size, tables_end = _contents(store, uses)
    with locked(store.folder / "write.lock"):
        status = _write(store.folder / f"image-{journal.program_key.low:016x}", image)
        trim_images(store.folder)
    seal = {
        "size": len(image),
        "index_size": index_size,
        "tables_end": tables_end,
        "inode": status.st_ino,
        "changed_at": status.st_ctime_ns,
        "checksum": lib.cache_checksum(journal.program_key, ffi.from_buffer(image), len(image)),
    }
    store.put(uses_key, marshal.dumps(uses))
    store.put(
        key_of(lib.program_entry_key(lib.PROGRAM_SEAL)),
        bytes(ffi.buffer(ffi.new("ImageSeal *", seal))),
    )
