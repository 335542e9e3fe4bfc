"""A wheel that is built from the sdist, installed, and run outside the checkout."""

import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path

import pytest
from jvm import CHECKOUT, Jvm

from jvmjit.cache.folder import clear

# Each level goes through C and into Python again, which CPython 3.12 and later count and limit.
DEEP = """public class Deep {
    static java.lang.reflect.Method method;

    public static int descend(int depth) throws Exception {
        return depth == 0 ? 0 : 1 + (int) method.invoke(null, depth - 1);
    }

    public static void main(String[] args) throws Exception {
        method = Deep.class.getMethod("descend", int.class);
        method.setAccessible(true); // or each call would walk the stack for its caller
        System.out.println(descend(6000));
    }
}"""


def run(*command: str | Path) -> None:
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.fixture(scope="module")
def commands(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The `bin` of a new environment. It borrows this one's packages, so nothing is fetched."""
    folder = tmp_path_factory.mktemp("packaging")
    leftovers = shutil.ignore_patterns(".*", "build", "*.egg-info")
    source = shutil.copytree(CHECKOUT, folder / "source", ignore=leftovers)
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, source)
    shutil.rmtree(source)
    run(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
    pip = sys.executable, "-m", "pip", "--python", folder / "venv/bin/python"
    run(*pip, "install", "--no-index", "--no-deps", *folder.glob("*.whl"))
    (packages,) = folder.glob("venv/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("platlib"))
    return folder / "venv/bin"


def test_the_installed_commands(commands: Path, tmp_path: Path) -> None:
    jvm = Jvm([str(commands / "jvmjit")], tmp_path / "cache")
    del jvm.environment["PYTHONPATH"]
    try:
        outcome = jvm.run("-XX:+PrintCompilation", "-version", cwd=tmp_path)
        assert outcome.status == 0 and 'openjdk version "25' in outcome.stderr
        assert "baseline " in outcome.stderr and "Traceback" not in outcome.stderr
        assert jvm.cache.stat().st_mode & 0o777 == 0o700
        jvm.command = [str(commands / "jvmjit-tool")]
        assert str(jvm.cache) in jvm.output("cache", "info", cwd=tmp_path)
        jvm.output("report", "--top=1", "--", "-version", cwd=tmp_path)
        assert "Flame graph" in (tmp_path / "report.html").read_text()
        quickly = "--base=java", "--runs=2", "--warm-up=0.01", "--time=0.01"
        assert "±" in jvm.output("bench", "java.lang.Math.sqrt", "2", *quickly, cwd=tmp_path)
        jvm.command = [str(commands / "python"), "-c"]
        script = "from jvmjit import api; print(api.start().call('java.lang.Math.sqrt', 4))"
        assert jvm.output(script, cwd=tmp_path) == "2.0\n"
        assert list(commands.parent.glob("lib/*/site-packages/jvmjit/py.typed"))
    finally:
        clear(jvm.cache)


@pytest.mark.skipif(" " in sys.executable, reason="setup.py then asks for the wrapper")
def test_jvmjit_is_a_plain_script(commands: Path) -> None:
    assert "import re" not in (commands / "jvmjit").read_text()


def test_deep_recursion_through_c(jvmjit: Jvm, compile_java: Callable[..., Path]) -> None:
    flags = "-Xint", "-Xss64m", "-Djdk.reflect.useNativeAccessorOnly=true"
    assert jvmjit.output(*flags, "-cp", compile_java({"Deep": DEEP}), "Deep") == "6000\n"
