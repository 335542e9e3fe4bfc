"""The `--jit-*` options that the launcher checks and hands to the compile worker."""

from . import host
from .options import Exit

JIT_FEATURES = (
    *("inline", "intrinsics", "constants", "prune", "simplify", "straighten", "escape"),
    *("hoisting", "counters", "range_checks", "choices"),
)

HELP = """\
  --jit-dump=<folder>         write each optimised method's decisions, SSA and LLVM IR there
  --jit-disable=<name>,...    turn off passes of the optimiser
"""


def worker_arguments(name: str, value: str) -> list[str]:
    """Empty if there is no such option."""
    if name == "--jit-disable":
        if not set(value.split(",")) <= set(JIT_FEATURES):
            raise Exit(f"Error: {name} takes a list of: {', '.join(JIT_FEATURES)}")
        return [f"--disable={feature}" for feature in value.split(",")]
    if name == "--jit-dump":
        if not value or not host.exists(value + "/."):
            raise Exit(f"Error: {name} requires a folder that exists")
        return ["--dump=" + host.absolute(value)]
    return []
