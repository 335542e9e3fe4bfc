"""A running VM."""

from collections.abc import Sequence
from typing import Any, Literal, Self, get_args

from jvmjit.tools.class_path import ClassPathLike, class_path_text, open_class_path
from jvmjit.tools.launching import parse_command_line

from .errors import bad_input_as_value_error
from .process import VmProcess
from .session import Session
from .wire import Thrown

_MAIN = "Python"  # in place of a main class; with the class path it names the cached code
_ONLY_FOR_A_RUN = "--jit-replace", "--jit-snapshot", "--jit-dump", "--jit-tier"

Stage = Literal["ssa", "llvm", "llvm-opt"]


class Vm:
    """What `start` returns. Any thread may use it."""

    def __init__(self, class_path: ClassPathLike | None, options: Sequence[str]) -> None:
        self._class_path = class_path_text(class_path)
        class_path_option = ["-cp", self._class_path] if self._class_path else []
        command_line = [*options, *class_path_option, _MAIN]
        self._java_home = _check_command_line(command_line)
        self._jit_options = [
            each
            for each in options
            if each.startswith("--jit-") and not each.startswith(_ONLY_FOR_A_RUN)
        ]
        with bad_input_as_value_error():
            open_class_path(self._class_path, self._java_home)
        self._process = VmProcess(command_line)
        self._session = Session(self._process)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def pid(self) -> int:
        """Of the VM's process."""
        return self._process.pid

    def close(self) -> None:
        """Run Java's shutdown hooks and end the VM, whatever threads it has."""
        self._process.close()

    def call(self, method: str, /, *arguments: object) -> Any:
        """Call a static method, written `pkg.Class.name` with an optional descriptor."""
        try:
            return self._session.invoke(None, method, arguments)
        except Thrown as thrown:
            raise self._session.exception(thrown) from None

    def ir(self, method: str, stage: Stage = "llvm-opt", *, raw: bool = False) -> str:
        """A method as `jvmjit-tool ir` shows it. With `raw`, a module that LLVM parses."""
        if stage not in get_args(Stage) or (raw and stage == "ssa"):
            raise ValueError("the stage must be llvm-opt, llvm or, without raw, ssa")
        return self._listing(method, stage, raw)

    def assembly(self, method: str, *, raw: bool = False) -> str:
        """A method as `jvmjit-tool asm` shows it. With `raw`, text that an assembler takes."""
        return self._listing(method, "asm", raw)

    def _listing(self, method: str, stage: Stage | Literal["asm"], raw: bool) -> str:
        from jvmjit.tools.inspection.texts import ir_text

        home, options = self._java_home, self._jit_options
        with bad_input_as_value_error():
            return ir_text(
                method, self._class_path, stage, raw=raw, java_home=home, jit_options=options
            )


def _check_command_line(words: list[str]) -> str:
    """Returns the JDK's folder."""
    with bad_input_as_value_error():
        options = parse_command_line(words)
    if options.main != _MAIN or options.arguments:
        raise ValueError("the options must be the VM's, and cannot name a program")
    return options.java_home


def start(class_path: ClassPathLike | None = None, options: Sequence[str] = ()) -> Vm:
    """Start a VM. `options` are those of the `jvmjit` command, such as `["-Xmx1g"]`."""
    if isinstance(options, str):
        raise TypeError("options must be a list of strings")
    return Vm(class_path, options)
