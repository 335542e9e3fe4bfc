"""What the cache saves, and that it never changes a result. Each run is compared with HotSpot's."""

import os
import shutil
from pathlib import Path

import pytest
from jvm import CHECKOUT
from workbench import SECRETS, Run, Warm, Workbench, write_jar


def changed(before: Run, after: Run) -> set[str]:
    return {name for name in before.lines if before.lines[name] != after.lines[name]}


def edit_in_secret(path: Path, edition: Path) -> None:
    """Leave the file's size, time and inode as they were."""
    before = path.stat()
    path.write_bytes((edition / path.name).read_bytes())
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size


def test_the_third_run_stays_out_of_python(warm: Warm) -> None:
    """Work has loaders of its own, lambdas, a method handle and a proxy."""
    run = warm.third_run
    assert run.python_entries == 0
    assert run.requested <= run.optimized // 10  # which methods get hot depends a little on timing
    assert run.optimized >= len(run.lines)


def test_editing_a_class_costs_only_that_class(bench: Workbench, editions: list[Path]) -> None:
    before = bench.work()
    edit_in_secret(bench.folder / "classes/Edited.class", editions[1])
    after = bench.work()
    assert changed(before, after) == {"edited"}
    assert after.new_tables == 3  # its parse, its layout and its verification
    assert after.cached_code >= before.cached_code - 5
    bench.wait()
    assert bench.work().python_entries == 0


def test_changed_classes(bench: Workbench, editions: list[Path]) -> None:
    before, folder = bench.work(), bench.folder
    shutil.copy(editions[1] / "Base.class", folder / "classes")
    write_jar(folder / "library.jar", editions[1] / "Library.class")
    write_jar(folder / "first.jar", editions[1] / "Shadowed.class")
    edit_in_secret(folder / "left/Helper.class", editions[1])
    edit_in_secret(folder / "right/Helper.class", editions[0])
    expected = {"superclass", "library", "shadowed", "left loader", "right loader"}
    assert changed(before, bench.work()) == expected


def test_a_reordered_class_path(bench: Workbench) -> None:
    before = bench.work()
    after = bench.work(path="classes:library.jar:second.jar:first.jar")
    assert changed(before, after) == {"shadowed"}


def test_changed_settings(bench: Workbench, warm: Warm) -> None:
    flags = "-Dnumber=2", "-Duser.language=tr", "-ea", "-Xmx64m"
    after = bench.work(*flags, texts={name: f"another {name}" for name in SECRETS})
    assert changed(warm.third_run, after) == {
        *("number", "record", "lambda", "handle", "proxy", *SECRETS),
        *("folder", "locale", "assertions", "heap"),
    }
    bench.wait()
    assert changed(warm.third_run, bench.work()) == {"folder"}


@pytest.mark.slow
def test_another_jdk(bench: Workbench, jdk: Path) -> None:
    bench.jvm.command = [*bench.jvm.command, f"--java-home={jdk}"]
    run = bench.work()
    # Only the program's own classes and generated ones are known by their bytes.
    assert run.cached_tables < run.new_tables / 10


@pytest.mark.slow
def test_another_build(bench: Workbench, tmp_path: Path) -> None:
    package = shutil.copytree(CHECKOUT / "jvmjit", tmp_path / "installed/jvmjit")
    bench.jvm.environment["PYTHONPATH"] = str(package.parent)
    assert bench.pause().python_entries == 0
    with open(package / "frontend/semantics.py", "a") as file:
        file.write("\n")
    run = bench.pause()
    assert (run.cached_tables, run.cached_code) == (0, 0)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="needs qemu-user")
def test_another_cpu(bench: Workbench) -> None:
    bench.jvm.command = [*bench.jvm.command, "-Xint", "-Xmx64m"]
    assert bench.pause().new_tables == 0
    bench.jvm.command = ["qemu-x86_64", "-cpu", "Nehalem", *bench.jvm.command]
    assert bench.pause().cached_tables == 0
