"""One cache is filled for the session, and each test gets a copy of it."""

import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from jvm import Jvm
from workbench import Warm, Workbench, lay_out

from jvmjit.cache.folder import clear


@pytest.fixture(scope="session")
def editions(compile_java: Callable[..., Path]) -> list[Path]:
    source = Path(__file__).with_name("Work.java").read_text()
    texts = source.replace("EDITION", "1"), source.replace("EDITION", "2").replace("//2 ", "")
    return [compile_java({"Work": text}) for text in texts]


@pytest.fixture(scope="session")
def warm(
    jvmjit: Jvm, hotspot: Jvm, editions: list[Path], tmp_path_factory: pytest.TempPathFactory
) -> Warm:
    """It fills the session's own cache, so that the other tests gain from it too."""
    bench = Workbench(jvmjit, hotspot, tmp_path_factory.mktemp("work"))
    lay_out(bench.folder, editions)
    for _ in range(2):
        bench.work()
        bench.wait()
        bench.pause()
        bench.wait()
    third_run = bench.work()
    bench.wait()
    cache = shutil.copytree(bench.cache, tmp_path_factory.mktemp("warm") / "cache")
    return Warm(bench.folder, cache, third_run)


@pytest.fixture
def bench(warm: Warm, jvmjit: Jvm, hotspot: Jvm, tmp_path: Path) -> Iterator[Workbench]:
    cache = tmp_path / "cache"
    subprocess.run(["cp", "-a", warm.cache, cache], check=True)  # as docs/cache.md says
    folder = shutil.copytree(warm.folder, tmp_path / "work")
    yield Workbench(Jvm(jvmjit.command, cache), hotspot, folder)
    clear(cache)
