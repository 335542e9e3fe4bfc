from pathlib import Path

import pytest

from jvmjit import api
from jvmjit.frontend.classfile import Access
from jvmjit.frontend.classwriter import ClassWriter


def test_parsing_a_path_or_bytes(subject: Path) -> None:
    path = subject / "Subject.class"
    assert api.parse_class(path).name == "Subject"
    assert "which" in [method.name for method in api.parse_class(path.read_bytes()).methods]
    with pytest.raises(api.LinkageError, match="Truncated"):
        api.parse_class(path.read_bytes()[:100])


def test_verifying_tells_faults_from_missing_classes(subject: Path) -> None:
    assert api.verify(subject) == (2, [], {})
    assert api.verify(ClassWriter("Child", "Subject").to_bytes(), subject) == (1, [], {})
    assert api.verify(ClassWriter("Child", "a/B").to_bytes()) == (1, [], {"a.B": ["Child"]})

    faulty = ClassWriter("Faulty")
    faulty.add_method(Access.STATIC, "get", "()I").emit("aconst_null").emit("ireturn")
    [fault] = api.verify(faulty.to_bytes()).faults
    assert fault.message.startswith("VerifyError")
    with pytest.raises(ValueError, match="cannot read"):
        api.verify(subject / "Absent.class")
