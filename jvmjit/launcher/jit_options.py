"""The `--jit-*` options that the launcher checks and hands to the compile worker."""

from . import host
from .options import Exit, Options

JIT_FEATURES = (
    *("inline", "intrinsics", "constants", "prune", "unroll", "simplify", "straighten", "escape"),
    *("hoisting", "counters", "recurrences", "jam", "range_checks", "choices"),
)
# LLVM ends the process over a name that it does not know, and importing it to ask is slow.
CPUS = (
    *("x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"),
    *("core2", "penryn", "nehalem", "westmere", "sandybridge", "ivybridge", "haswell", "broadwell"),
    *("skylake", "skylake-avx512", "cascadelake", "cooperlake", "icelake-client", "icelake-server"),
    *("tigerlake", "rocketlake", "alderlake", "raptorlake", "meteorlake", "arrowlake", "lunarlake"),
    *("sapphirerapids", "emeraldrapids", "graniterapids", "silvermont", "goldmont", "tremont"),
    *("sierraforest", "btver2", "znver1", "znver2", "znver3", "znver4", "znver5"),
)
_CHOICES = {
    "--jit-llvm-level": ("0", "1", "2", "3"),
    "--jit-vector-width": ("0", "128", "256", "512"),
    "--jit-cpu": ("native", *CPUS),
}

HELP = """\
  --jit-dump=<folder>         write each optimised method's decisions, SSA and LLVM IR there
  --jit-disable=<name>,...    turn off passes of the optimiser
  --jit-llvm-level=0|1|2|3    how hard LLVM optimises (default 2)
  --jit-inline-budget=<n>     bytes of bytecode to inline into one method
  --jit-vector-width=<bits>   128, 256 (default) or 512; 0 turns the vectorisers off
  --jit-cpu=<name>            optimise for a CPU such as x86-64-v2 or znver3
  --jit-replace=<method>=<file>.ll
                              run edited LLVM IR from `jvmjit-tool ir --raw` for a method
  --jit-snapshot=<file>       at exit, write the run's code there for `jvmjit-tool ir --snapshot`
"""


def apply_jit_option(options: Options, name: str, value: str) -> bool:
    """False if there is no such option."""
    if name == "--jit-replace":
        options.replacements.append(value)
    elif name == "--jit-snapshot":
        if not value:
            raise Exit(f"Error: {name} requires a file to write")
        options.snapshot_file = host.absolute(value)
    else:
        arguments = worker_arguments(name, value)
        options.worker += arguments
        return bool(arguments)
    return True


def worker_arguments(name: str, value: str) -> list[str]:
    """Empty if there is no such option. They become part of the key of optimised code."""
    passed_on = [f"--{name.removeprefix('--jit-')}={value}"]
    if name in _CHOICES:
        if value not in _CHOICES[name]:
            raise Exit(f"Error: {name} takes one of: {', '.join(_CHOICES[name])}")
        return passed_on
    if name == "--jit-inline-budget":
        if not (value.isascii() and value.isdecimal() and len(value) < 7):
            raise Exit(f"Error: {name} requires a number from 0 to 999999")
        return passed_on
    if name == "--jit-disable":
        if not set(value.split(",")) <= set(JIT_FEATURES):
            raise Exit(f"Error: {name} takes a list of: {', '.join(JIT_FEATURES)}")
        return [f"--disable={feature}" for feature in value.split(",")]
    if name == "--jit-dump":
        if not value or not host.exists(value + "/."):
            raise Exit(f"Error: {name} requires a folder that exists")
        return ["--dump=" + host.absolute(value)]
    return []
