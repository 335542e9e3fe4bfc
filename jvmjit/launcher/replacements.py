"""`--jit-replace`: has each file compiled before the VM starts, so that a bad one stops the run.

That takes a process of its own, because LLVM aborts on some IR.
"""

import json
import subprocess
import sys

from .options import Exit, Options


def compile_replacements(options: Options) -> None:
    """Turns each METHOD=FILE of `options.replacements` into the three words that the VM reads."""
    requests, options.replacements = options.replacements, []
    knobs = [word for word in options.worker if word.startswith("--")]
    for request in requests:
        method, _, file = request.partition("=")
        if not (method and file):
            raise Exit("Error: --jit-replace requires METHOD=FILE.ll")
        command = [sys.executable, "-P", "-m", "jvmjit.tools.inspection.replacing", method, file]
        done = subprocess.run(
            command + knobs, stdin=subprocess.DEVNULL, capture_output=True, errors="replace"
        )
        if done.returncode:
            problem = done.stderr.strip().partition("\n")[0]
            blame = f"LLVM cannot compile {file}: " * (done.returncode < 0)
            raise Exit(f"Error: --jit-replace: {blame}{problem}")
        holder, label, internal_name, code = json.loads(done.stdout)
        if label in options.replacements:
            raise Exit(f"Error: --jit-replace: {label} is replaced twice")
        options.replacements += holder, label, code
        # Callers are then compiled, and cached, apart from those that may have it inlined.
        options.worker.append(f"--replaced={internal_name}")
