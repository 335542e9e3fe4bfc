"""What a call raises, apart from Python's own exceptions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from jvmjit.tools.messages import ToolError


class JavaException(Exception):
    """A Java method threw. A Python traceback shows the Java frames as a note."""

    def __init__(self, class_names: Sequence[str], message: str | None, stack_trace: str) -> None:
        super().__init__(class_names, message, stack_trace)
        self._class_names = class_names
        self.class_name = class_names[0]
        self.message = message
        self.stack_trace = stack_trace
        if frames := stack_trace.removeprefix(str(self)).strip("\n"):
            self.add_note(frames)

    def is_instance(self, class_name: str) -> bool:
        """Whether Java's `catch` of that class, such as `java.io.IOException`, would take it."""
        return class_name in self._class_names

    def __str__(self) -> str:
        return self.class_name if self.message is None else f"{self.class_name}: {self.message}"


class VmExited(RuntimeError):
    """The VM is gone. `status` is what `System.exit` got, or minus the number of a fatal signal."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


@contextmanager
def bad_input_as_value_error() -> Iterator[None]:
    try:
        yield
    except ToolError as error:
        raise ValueError(str(error)) from None
