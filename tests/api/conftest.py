import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from jvm import Jvm

from jvmjit import api


@pytest.fixture(scope="session")
def subject(compile_java: Callable[..., Path], tmp_path_factory: pytest.TempPathFactory) -> Path:
    source = Path(__file__).with_name("Subject.java").read_text(encoding="utf-8")
    folder = tmp_path_factory.mktemp("api") / "mes clásses"
    return shutil.copytree(compile_java({"Subject": source}), folder)


@pytest.fixture(scope="module", autouse=True)
def environment(jvmjit: Jvm) -> Iterator[None]:
    """For the VMs that this process starts."""
    with pytest.MonkeyPatch.context() as patch:
        for name in "JVMJIT_CACHE_DIR", "PYTHONPATH", "LANG":
            patch.setenv(name, jvmjit.environment[name])
        yield


@pytest.fixture(scope="module")
def vm(subject: Path, environment: None) -> Iterator[api.Vm]:
    with api.start(subject, ["-Xmx32m"]) as vm:
        yield vm
