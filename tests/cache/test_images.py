"""A program's image is only ever a quicker way to the same entries."""

import os
import random
import select
from pathlib import Path

import pytest
from workbench import PAUSE, Workbench, interrupt, scramble, truncate

from jvmjit.cache.folder import clear


def mapped_image(pid: int) -> Path | None:
    lines = Path(f"/proc/{pid}/maps").read_text().splitlines()
    return next((Path(line[line.index("/") :]) for line in lines if "/image-" in line), None)


def image_in_use(bench: Workbench) -> Path:
    found = []
    interrupt(bench, lambda pid: found.append(mapped_image(pid)))
    bench.wait()
    assert found[0]
    return found[0]


def test_an_image_serves_the_whole_run_and_is_written_once(bench: Workbench) -> None:
    image = image_in_use(bench)  # a copy's seal is renewed
    before = image.stat().st_ino
    data = bench.file("data-*")
    with open(data, "r+b") as file:
        # Only the seal, which was written last, is left.
        file.write(bytes(data.stat().st_size - 56))
    assert bench.pause().new_tables == 0
    bench.wait()
    assert image.stat().st_ino == before


def test_an_image_damaged_in_secret_is_replaced(bench: Workbench) -> None:
    image = image_in_use(bench)
    before, status = image.read_bytes(), image.stat()
    with open(image, "r+b") as file:
        file.seek(status.st_size // 2)
        file.write(random.Random(0).randbytes(status.st_size // 4))
    os.utime(image, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert bench.pause().python_entries == 0
    bench.wait()
    assert before[status.st_size // 2 :][:100] in image_in_use(bench).read_bytes()


@pytest.mark.parametrize("damage", [truncate, scramble])
def test_damage_to_an_image_in_use(bench: Workbench, damage) -> None:
    """The program then goes on to classes that are new, for which Python reads the old tables."""
    interrupt(bench, lambda pid: damage(mapped_image(pid)), "new")


def test_the_first_boot_shows_progress_on_a_terminal(jvmjit, warm, tmp_path: Path) -> None:
    terminal, device = os.openpty()

    def take_terminal() -> None:
        os.setsid()
        os.dup2(os.open(os.ttyname(device), os.O_RDWR), 2)

    environment = {"JVMJIT_CACHE_DIR": str(tmp_path)}
    with jvmjit.start(*PAUSE, cwd=warm.folder, env=environment, preexec_fn=take_terminal) as run:
        shown = b""
        while run.stdout not in select.select([terminal, run.stdout], [], [])[0]:
            shown += os.read(terminal, 65536)
        run.kill()
    clear(tmp_path)
    os.close(terminal)
    os.close(device)
    assert b"preparing the class library, once: 50%" in shown
    assert shown.endswith(b"%\r\033[K")
