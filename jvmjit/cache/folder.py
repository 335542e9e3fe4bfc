"""The cache folder: a `build-*` folder for each jvmjit build and CPU, and its writers' locks."""

import contextlib
import fcntl
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

SIZE_LIMIT = 2 << 30
# Set for a VM whose worker someone will wait for. That one keeps its priority after the exit.
AWAITED_VARIABLE = "JVMJIT_AWAITED"
_IMAGES_LIMIT = SIZE_LIMIT // 5


def open_private(path: Path, mode: str) -> BinaryIO:
    return open(path, mode + "b", opener=lambda name, flags: os.open(name, flags, 0o600))  # type: ignore[return-value]


@contextlib.contextmanager
def locked(path: Path, flags: int = 0) -> Iterator[None]:
    with open_private(path, "a") as file:
        fcntl.flock(file, fcntl.LOCK_EX | flags)
        yield


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A new file, which takes this name once it is written. The folder's write lock is held."""
    draft = path.with_name("draft")
    draft.unlink(missing_ok=True)  # a killed writer's would keep its mode
    try:
        with open_private(draft, "w") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _status(path: Path) -> os.stat_result:
    """Zeros for what another process has just removed."""
    try:
        return path.stat()
    except OSError:
        return os.stat_result((0,) * 10)


def size_of(folder: Path) -> int:
    files = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sum(_status(path).st_size for path in files)


def _newest_first(paths: Iterable[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: _status(path).st_mtime, reverse=True)


def parts(root: Path) -> list[Path]:
    """The folders that are the cache's own, the most recently written first."""
    return _newest_first([*root.glob("build-*"), *root.glob("sources")])


def trim(root: Path) -> None:
    room = SIZE_LIMIT
    for folder in parts(root):
        room -= size_of(folder)
        if room < 0:
            shutil.rmtree(folder, ignore_errors=True)


def trim_images(build: Path) -> None:
    room = _IMAGES_LIMIT
    for image in _newest_first(build.glob("image-*")):
        room -= _status(image).st_size
        if room < 0:
            image.unlink(missing_ok=True)


def wait_for_workers(root: Path) -> None:
    # No worker can be writing to a folder that is missing or read-only.
    with contextlib.suppress(OSError), locked(root / "work.lock"):
        pass


def clear(root: Path) -> None:
    """Workers would fill it again. They stop when they see that their lock has no name."""
    with contextlib.suppress(FileNotFoundError), open(root / "work.lock", "r+b") as lock:
        (root / "work.lock").unlink()
        fcntl.flock(lock, fcntl.LOCK_EX)
    for folder in parts(root):
        shutil.rmtree(folder)
