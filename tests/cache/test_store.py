"""The writer and the runtime's reader together, without a JVM."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jvm import CHECKOUT

from jvmjit.cache import folder, store
from jvmjit.cache.store import Key, Store

# They fall into few slots, the last among them, so that probing goes on and wraps around.
TAGS = st.builds(lambda high, low: (high << 20) + low, st.integers(1, 20), st.integers(-2, 1))
ENTRIES = st.dictionaries(st.tuples(TAGS, st.just(7)), st.binary(min_size=1), min_size=1)
quickly = settings(max_examples=60, deadline=None)


@contextmanager
def new_store() -> Iterator[Store]:
    with tempfile.TemporaryDirectory() as root:
        yield Store(Path(root, "build-0"))


def keep(cache: Store, entries: dict[Key, bytes]) -> bool:
    for key, data in entries.items():
        cache.put(key, data)
    return cache.flush()


def holds(cache: Store, entries: dict[Key, bytes]) -> bool:
    cache.reopen()
    return all(cache.get(key) == data for key, data in entries.items())


@quickly
@given(st.lists(ENTRIES, max_size=4))
def test_the_last_value_is_read(batches: list[dict[Key, bytes]]) -> None:
    with new_store() as cache:
        expected: dict[Key, bytes] = {}
        for batch in batches:
            assert keep(cache, batch)
            expected |= batch
            assert holds(cache, expected)
        assert not any(cache.get((tag, 8)) for tag, _ in expected)


@quickly
@given(
    ENTRIES, st.sampled_from(["index", "data-*"]), st.integers(0, 100), st.binary(), st.booleans()
)
def test_damage_is_a_miss_until_repaired(
    entries: dict[Key, bytes], name: str, position: int, junk: bytes, truncates: bool
) -> None:
    with new_store() as cache:
        keep(cache, entries)
        with open(next(cache.folder.glob(name)), "r+b") as file:
            file.seek(position)
            file.write(junk)
            if truncates:
                file.truncate()
        cache.reopen()
        assert all(cache.get(key) in (data, None) for key, data in entries.items())
        assert keep(cache, {key: data for key, data in entries.items() if not cache.get(key)})
        assert holds(cache, entries)


def test_the_index_grows() -> None:
    entries = {(number * 2654435761, 0): b"%d" % number for number in range(1, 10_000)}
    with new_store() as cache:
        keep(cache, {(1, 1): b"first"})
        keep(cache, entries)
        assert holds(cache, entries | {(1, 1): b"first"})


@pytest.mark.parametrize("name", ["index", "data-*"])
def test_a_file_that_others_can_write_is_replaced(name: str) -> None:
    with new_store() as cache:
        keep(cache, {(1, 1): b"old"})
        next(cache.folder.glob(name)).chmod(0o666)
        assert not holds(cache, {(1, 1): b"old"})
        keep(cache, {(2, 2): b"new"})
        assert (cache.get((1, 1)), cache.get((2, 2))) == (None, b"new")


def test_a_write_that_fails_loses_only_itself() -> None:
    with new_store() as cache:
        keep(cache, {(1, 1): b"old"})
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
        try:
            results = [keep(cache, {(2, 2): bytes(size)}) for size in (10, 5000)]
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert results == [False, False]
        assert keep(cache, {(3, 3): b"new"})
        assert holds(cache, {(1, 1): b"old", (3, 3): b"new"})


WRITER = """
import pathlib, sys
from jvmjit.cache.store import Store
cache = Store(pathlib.Path(sys.argv[1]))
for tag in range(int(sys.argv[2]), 1 << 20, 10):
    cache.put((tag, 0), b"%d" % tag * 100)
    assert cache.flush()
    print(tag, flush=True)
"""


def test_writers_that_compete_and_are_killed() -> None:
    with new_store() as cache:
        command = [sys.executable, "-c", WRITER, cache.folder]
        writers = [
            subprocess.Popen([*command, first], cwd=CHECKOUT, stdout=subprocess.PIPE)
            for first in "123"
        ]
        tags = []
        for writer in writers:
            with writer:
                assert writer.stdout
                tags.append(writer.stdout.readline())
                time.sleep(0.05)
                writer.kill()
                tags += writer.stdout.read().split()
        assert holds(cache, {(int(tag), 0): tag.strip() * 100 for tag in tags})


def test_the_size_is_bounded(monkeypatch: pytest.MonkeyPatch) -> None:
    limit = 400_000
    for module in folder, store:
        monkeypatch.setattr(module, "SIZE_LIMIT", limit)
    with new_store() as cache:
        old_build = cache.folder.with_name("build-1")
        old_build.mkdir()
        (old_build / "data").write_bytes(bytes(limit // 2))
        os.utime(old_build, (0, 0))
        for tag in range(1, 100):
            keep(cache, {(tag, 0): bytes(10_000)})
            assert cache.get((tag, 0))
            assert folder.size_of(cache.folder.parent) <= limit
        assert not old_build.exists()
