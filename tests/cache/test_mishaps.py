"""Whatever happens to the cache, the program's result is right and its data stays out."""

import ctypes
import fcntl
import os
import random
import resource
import select
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from bad_input.mutations import mutate_bytes
from workbench import PAUSE, SECRETS, Warm, Workbench, interrupt, scramble, truncate

from jvmjit.cache.folder import locked

_PR_CAPBSET_DROP, _CAP_DAC_OVERRIDE = 24, 1


def obey_modes() -> None:
    """Root would write to read-only folders."""
    ctypes.CDLL(None).prctl(_PR_CAPBSET_DROP, _CAP_DAC_OVERRIDE, 0, 0, 0)


def contents(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_is_private(warm: Warm) -> None:
    assert not [path for path in warm.cache.rglob("*") if path.stat().st_mode & 0o077]
    kept = b"".join(contents(warm.cache).values())
    assert b"right loader" in kept  # the text of a class is there, so the search works
    for text in *(secret[:8] for secret in SECRETS.values()), str(warm.folder):
        assert not [code for code in ("utf-8", "utf-16-le") if text.encode(code) in kept], text


def test_damaged_entries_are_repaired(bench: Workbench) -> None:
    for image in bench.cache.glob("*/image-*"):
        image.unlink()
    path = bench.file("data-*")
    data = bytearray(path.read_bytes())
    for position in range(0, len(data), len(data) // 200):
        data[position] ^= 0x55
    path.write_bytes(data[:-5000])
    assert bench.work().python_entries > 0
    bench.wait()
    bench.work()
    bench.wait()
    run = bench.work()
    assert run.python_entries == 0
    assert run.requested <= run.optimized // 10


@pytest.mark.parametrize("damage", [truncate, scramble])
@pytest.mark.parametrize("name", ["index", pytest.param("data-*", marks=pytest.mark.slow)])
def test_damage_during_a_run(bench: Workbench, name: str, damage: Callable[[Path], None]) -> None:
    interrupt(bench, lambda _: damage(bench.file(name)))


@pytest.mark.slow
@pytest.mark.parametrize("damage", [truncate, scramble])
def test_a_ruined_cache_fills_again(bench: Workbench, damage: Callable[[Path], None]) -> None:
    for path in contents(bench.cache):
        damage(path)
    assert bench.pause().cached_tables == 0
    bench.wait()
    assert bench.pause().python_entries == 0


@pytest.mark.parametrize("count", [4, pytest.param(300, marks=pytest.mark.slow)])
def test_mutated_entries_and_slots(bench: Workbench, count: int) -> None:
    paths = bench.file("index"), bench.file("data-*")
    originals = {path: path.read_bytes() for path in paths}
    bench.cache.chmod(0o500)  # so that nothing repairs it
    for seed in range(count):
        generator = random.Random(seed)
        for path, data in originals.items():
            for _ in range(generator.choice((0, 3, 30))):
                mutant = mutate_bytes(generator, data)
                data = mutant if len(mutant) == len(data) or seed % 10 == 9 else data
            path.write_bytes(data)
        assert bench.jvm.output(*PAUSE, cwd=bench.folder, preexec_fn=obey_modes) == "ready\ndone\n"
    bench.cache.chmod(0o700)


def test_concurrent_runs_all_add_to_it(bench: Workbench) -> None:
    runs = [lambda: bench.pause("new"), lambda: bench.work("-ea"), bench.work]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda run: run(), runs))
    bench.wait()
    assert bench.pause("new").python_entries == bench.work().python_entries == 0


def test_killed_runs(bench: Workbench) -> None:
    """tests/cache/test_store.py kills the writer."""
    for seconds in 0.01, 0.03, 0.06, 0.1, 0.2, 0.5:
        with bench.jvm.start("-ea", "-cp", "left", "Work", "text", cwd=bench.folder) as process:
            assert process.stdin
            process.stdin.close()
            time.sleep(seconds)
    assert bench.work().python_entries == 0


def test_a_full_disk(bench: Workbench) -> None:
    before = contents(bench.cache)
    interrupt(bench, lambda pid: resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, 0)), "new")
    bench.wait()
    assert contents(bench.cache) == before


def test_a_read_only_cache_is_used(bench: Workbench) -> None:
    before = contents(bench.cache)
    modes = {path: path.stat().st_mode for path in [bench.cache, *bench.cache.rglob("*")]}
    for path in modes:
        path.chmod(0o555)
    assert bench.work(preexec_fn=obey_modes).python_entries == 0
    assert bench.pause("new", preexec_fn=obey_modes).python_entries > 0
    for path, mode in modes.items():
        path.chmod(mode)
    bench.wait()
    assert contents(bench.cache) == before


@pytest.mark.parametrize("part", [".", pytest.param("build-*", marks=pytest.mark.slow)])
def test_a_folder_that_others_can_write_is_left_alone(bench: Workbench, part: str) -> None:
    before = contents(bench.cache)
    (bench.cache if part == "." else next(bench.cache.glob(part))).chmod(0o770)
    assert bench.pause().cached_tables == 0
    bench.wait()
    assert contents(bench.cache) == before


@pytest.mark.slow
@pytest.mark.parametrize("home", ["read-only", "read-only/missing"])
def test_a_home_that_cannot_be_written(bench: Workbench, tmp_path: Path, home: str) -> None:
    (tmp_path / "read-only").mkdir(0o555)
    variables = {"JVMJIT_CACHE_DIR": "", "XDG_CACHE_HOME": "", "HOME": str(tmp_path / home)}
    bench.pause(env=variables, preexec_fn=obey_modes)
    assert not list((tmp_path / "read-only").iterdir())


@pytest.mark.slow
def test_no_cache_neither_reads_nor_writes(bench: Workbench) -> None:
    before = contents(bench.cache)
    bench.jvm.command = [*bench.jvm.command, "--no-cache"]
    assert bench.pause().cached_tables == 0
    bench.wait()
    assert contents(bench.cache) == before


def test_the_worker_holds_no_pipe_and_ends(bench: Workbench) -> None:
    reading, original = os.pipe()
    writing = fcntl.fcntl(original, fcntl.F_DUPFD, 30)  # above the worker's own
    os.close(original)
    with locked(bench.cache / "compile.lock"):  # keeps the worker waiting
        bench.jvm.output(*PAUSE, "new", cwd=bench.folder, pass_fds=[writing])
        os.close(writing)
        assert select.select([reading], [], [], 5)[0]
        os.close(reading)
        with pytest.raises(BlockingIOError), locked(bench.cache / "work.lock", fcntl.LOCK_NB):
            pass
    bench.wait()
    assert bench.pause("new").python_entries == 0
