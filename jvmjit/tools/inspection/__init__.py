"""What the JIT made of a method, and why, as the plain data of `model`.

For a run, give `jvmjit` the option `snapshot_option(file)`, which does not change what code it
uses, and afterwards:

    with Inspector.of_run(file) as inspector:
        for code in inspector.codes:         # all that was installed; this is cheap
            found = inspector.inspect(code)  # this takes about as long as compiling it did

A sampled address belongs to the code with `code.start <= address < code.start + code.size`, and to
the line of its `assembly` with the greatest `offset` up to `address - code.start`.

`Inspector.of_class_path(...)` has `compile(method)` instead, which returns a `Code`. For text, as
the commands print it, there are `texts.ir_text` and `texts.assembly_text`.

A run keeps no IR. Optimised code carries a recipe, from which `helper`, in a process of its own,
repeats the compilation; the result is only shown if it equals the code that ran.
"""

from .inspector import Inspector, snapshot_option
from .model import Block, Call, Code, Decision, Inspection, Line, MethodText, Pass, Place

__all__ = [
    "Block",
    "Call",
    "Code",
    "Decision",
    "Inspection",
    "Inspector",
    "Line",
    "MethodText",
    "Pass",
    "Place",
    "snapshot_option",
]
