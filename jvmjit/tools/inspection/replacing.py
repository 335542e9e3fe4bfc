"""Compiles the file of a `--jit-replace` for the launcher: METHOD FILE WORKER-ARGUMENTS..."""

import json
import sys
from pathlib import Path

from jvmjit._runtime import ffi
from jvmjit.codegen.knobs import parse_knobs
from jvmjit.codegen.modules import BadModule, compile_edited, read_unit
from jvmjit.optimizer.settings import USUAL

from ..java_names import dotted
from ..messages import ToolError, printable
from ..method_names import MethodName, MethodPattern


def _compile(method: str, file: str, knobs: list[str]) -> list[str]:
    pattern = MethodPattern(method)
    text = Path(file).read_text(encoding="utf-8-sig", errors="replace")
    subject, unit = read_unit(text)
    name = MethodName(dotted(subject.holder), subject.name, subject.descriptor)
    if not pattern.matches(name):
        raise BadModule(f"is the IR of {name}, not of {method}")
    table = compile_edited(subject, unit, parse_knobs(knobs).applied_to(USUAL))
    header = ffi.buffer(ffi.new("ReplacedMethod *", (subject.key, subject.method_index)))
    internal_name = f"{subject.holder}.{subject.name}{subject.descriptor}"
    return [subject.holder, printable(str(name)), internal_name, (bytes(header) + table).hex()]


def main() -> None:
    method, file, *knobs = sys.argv[1:]
    try:
        print(json.dumps(_compile(method, file, knobs)))
    except OSError as error:
        sys.exit(printable(f"cannot read {file}: {error.strerror}"))
    except BadModule as error:
        sys.exit(printable(f"{file} {error}"))
    except ToolError as error:
        sys.exit(printable(str(error)))


if __name__ == "__main__":
    main()
