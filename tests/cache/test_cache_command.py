"""`jvmjit-tool cache`."""

import sys
from pathlib import Path

from jvm import Jvm
from workbench import Workbench


def tool(cache: Path, action: str) -> str:
    command = [sys.executable, "-c", "from jvmjit.tools.main import main; main()"]
    return Jvm(command, cache).output("cache", action)


def test_wait_info_and_clear(bench: Workbench) -> None:
    assert bench.pause("new").python_entries > 0
    assert tool(bench.cache, "wait") == ""
    assert bench.pause("new").python_entries == 0
    info = tool(bench.cache, "info")
    assert info.startswith(f"folder: {bench.cache}\n") and " 0.0 MB" not in info

    (bench.cache / "notes").write_text("not the cache's")
    bench.work("-ea")  # leaves a worker, which must not fill it again
    tool(bench.cache, "clear")
    tool(bench.cache, "wait")
    assert " 0.0 MB" in tool(bench.cache, "info")
    assert (bench.cache / "notes").exists()


def test_a_missing_folder_stays_missing(tmp_path: Path) -> None:
    for action in "info", "wait", "clear":
        tool(tmp_path / "absent", action)
    assert not (tmp_path / "absent").exists()


def test_info_says_why_a_folder_is_not_used(tmp_path: Path) -> None:
    tmp_path.chmod(0o777)
    assert "other users can write" in tool(tmp_path, "info")
