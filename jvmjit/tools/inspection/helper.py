"""The process behind an Inspector. A request names a method of a Run or a Preview."""

import gc
import os
import pickle
import sys
from contextlib import suppress

from ..messages import ToolError
from .previews import Preview
from .runs import Run


def main() -> None:
    gc.set_threshold(100_000, 20, 100)
    sys.setrecursionlimit(20_000)
    subject: Run | Preview | None = None
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb", buffering=0)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # for what a VM prints
    with suppress(EOFError, BrokenPipeError):
        while True:
            name, *arguments = pickle.load(sys.stdin.buffer)
            answer = None
            try:
                if subject:
                    answer = getattr(subject, name)(*arguments)
                else:
                    subject = Run(*arguments) if name == "run" else Preview(*arguments)
            except ToolError as error:
                answer = error
            pickle.dump(answer, answers)
    if isinstance(subject, Preview):
        subject.end()
    os._exit(0)  # there is much to free, and no need to


if __name__ == "__main__":
    main()
