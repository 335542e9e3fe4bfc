"""Finds the JDK 25 whose javac and HotSpot the tests use, and fetches one if there is none."""

import asyncio
import fcntl
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

FETCH_FOLDER = Path(__file__).resolve().parent.parent / ".jdk"


def is_jdk_25(home: Path) -> bool:
    try:
        release = (home / "release").read_text()
    except OSError:
        return False
    return 'JAVA_VERSION="25' in release and (home / "bin" / "javac").is_file()


def _installed_homes() -> Iterator[Path]:
    for variable in "JDK25_HOME", "JAVA_HOME":
        if home := os.environ.get(variable):
            yield Path(home)
    yield from sorted(Path("/usr/lib/jvm").glob("*"))


async def _install_openjdk(prefix: Path) -> None:
    from rattler import VirtualPackage, install, solve

    records = await solve(["conda-forge"], ["openjdk=25"], virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=False)


def fetch_jdk(folder: Path = FETCH_FOLDER) -> Path:
    """Install conda-forge's JDK once, however many test processes ask at the same time."""
    folder.mkdir(exist_ok=True)
    prefix, finished = folder / "prefix", folder / "finished"
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not finished.exists():
            asyncio.run(_install_openjdk(prefix))
            finished.touch()
    return prefix / "lib" / "jvm"


def find_jdk() -> Path:
    return next(filter(is_jdk_25, _installed_homes()), None) or fetch_jdk()


def compile_sources(jdk: Path, folder: Path, sources: dict[str, str], *javac_flags: str) -> Path:
    """Compile sources, keyed by class name (`a.B` or `a/B`), and return the classes folder."""
    paths = []
    for name, text in sources.items():
        path = folder / "src" / (name.replace(".", "/") + ".java")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        paths.append(path)
    classes = folder / "classes"
    quick_start = "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"
    command = [jdk / "bin" / "javac", *quick_start, "-d", classes, *javac_flags, *paths]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(f"javac failed:\n{result.stderr}")
    return classes


def compile_library(jdk: Path, source: Path, library: Path) -> None:
    """Compile a JNI library against the JDK's jni.h."""
    flags = "-shared", "-fPIC", "-pthread", "-O2", f"-I{jdk}/include", f"-I{jdk}/include/linux"
    subprocess.run(["cc", *flags, source, "-o", library], check=True)
