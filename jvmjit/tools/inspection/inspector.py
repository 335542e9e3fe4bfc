"""The caller's end of the helper process.

The records of a VM lie at fixed addresses, LLVM's options are global, and LLVM may abort, so none
of that happens in the caller's own process.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Self

from ..class_path import PathLike
from ..messages import ToolError
from ..method_names import MethodName
from .model import Code, Inspection, Tier, Wishes


def snapshot_option(file: PathLike) -> str:
    return f"--jit-snapshot={os.fspath(file)}"


class Inspector:
    """Its methods raise ToolError. `source_path` has folders and jars to look in first."""

    def __init__(self, *opening: object) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.helper"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        try:
            self._ask(*opening)
        except BaseException:
            self.close()
            raise

    @classmethod
    def of_run(cls, snapshot: PathLike, source_path: Sequence[PathLike] = ()) -> Self:
        return cls("run", os.fspath(snapshot), [os.fspath(each) for each in source_path])

    @classmethod
    def of_class_path(
        cls, vm_options: Sequence[str] = (), source_path: Sequence[PathLike] = ()
    ) -> Self:
        """The options are `jvmjit`'s, such as `-cp`, `--java-home` and `--jit-disable`."""
        return cls("class path", list(vm_options), [os.fspath(each) for each in source_path])

    def _ask(self, *request: object) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
            answer = pickle.load(self._process.stdout)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            raise ToolError(f"the compiler ended with status {self._process.wait()}") from None
        if isinstance(answer, ToolError):
            raise answer
        return answer

    @cached_property
    def codes(self) -> list[Code]:
        """Of a run, in the order of installation."""
        return list(self._ask("codes"))

    def methods(self) -> list[MethodName]:
        """Of every class that a run loaded."""
        return list(self._ask("methods"))

    def inlined_into(self, method: MethodName) -> list[Code]:
        """The code of a run that has this method in it."""
        return list(self._ask("inlined_into", method))

    def compile(self, method: MethodName, tier: Tier = "optimized") -> Code:
        code: Code = self._ask("compile", method, tier)
        return code

    def inspect(
        self,
        code: Code,
        *,
        with_passes: bool = False,
        with_raw: bool = False,
        with_llvm_passes: bool = False,
    ) -> Inspection:
        wishes = Wishes(with_passes, with_raw, with_llvm_passes)
        found: Inspection = self._ask("inspect", code, wishes)
        return found

    def close(self) -> None:
        assert self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):
            self._process.stdin.close()
        self._process.stdout.close()
        self._process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if exception[0] is KeyboardInterrupt:
            self._process.kill()
        self.close()
