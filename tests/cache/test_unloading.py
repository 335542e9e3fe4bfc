from pathlib import Path

import pytest
from jvm import CHECKOUT, Jvm

from jvmjit.cache.folder import wait_for_workers

PROGRAM = CHECKOUT / "tests/programs/stress/ThrowawayLoaders.java"


@pytest.mark.slow
def test_code_compiled_for_an_unloaded_class_serves_the_next_run(jvmjit: Jvm, compile_java) -> None:
    classes: Path = compile_java({PROGRAM.stem: PROGRAM.read_text()})
    for _ in range(3):
        output = jvmjit.output("-Xmx64m", "-cp", classes, PROGRAM.stem)
        assert output == PROGRAM.with_suffix(".out").read_text()
        wait_for_workers(jvmjit.cache)
