"""Runs `jvmjit-tool` as a user does, and makes inputs for it."""

import os
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jvmjit.cache.folder import clear
from jvmjit.frontend.classfile import Access
from jvmjit.frontend.classwriter import ClassWriter

COMMAND = [sys.executable, "-c", "from jvmjit.tools.main import main; main()"]
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2]), "PYTHONUTF8": "1"}
ENVIRONMENT.pop("CLASSPATH", None)
QUICKLY = "--runs", "2", "--warm-up", "0.01", "--time", "0.01"  # for `bench`


def tool(*arguments: str | Path, status: int = 0) -> subprocess.CompletedProcess[str]:
    result = subprocess.run(
        [*COMMAND, *arguments], capture_output=True, encoding="utf-8", env=ENVIRONMENT
    )
    assert "Traceback" not in result.stderr, result.stderr
    assert result.returncode == status, result.stdout + result.stderr
    return result


@contextmanager
def copied_cache(source: Path, copy: Path) -> Iterator[Path]:
    """For `bench`, which would wait for all that other tests have left to compile."""
    subprocess.run(["cp", "-a", source, copy])  # files may vanish meanwhile
    try:
        yield copy
    finally:
        clear(copy)


def write_jar(path: Path, files: dict[str, bytes], manifest: str = "") -> Path:
    with zipfile.ZipFile(path, "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF", f"Manifest-Version: 1.0\r\n{manifest}\r\n")
        for name, data in files.items():
            jar.writestr(name, data)
    return path


def empty_class(name: str, parent: str = "java/lang/Object") -> bytes:
    return ClassWriter(name, parent).to_bytes()


def converter(name: str, source: str, target: str, parent: str = "java/lang/Object") -> bytes:
    """A class with a method that returns its `source` as a `target`, without a cast."""
    writer = ClassWriter(name, parent)
    writer.add_method(Access.STATIC, "convert", f"({source}){target}").load(source, 0).return_(
        target
    )
    return writer.to_bytes()
