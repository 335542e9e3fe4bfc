"""What the commands `ir` and `asm` print, for scripts."""

from collections.abc import Sequence

from ..class_path import ClassPathLike, class_path_text, open_class_path
from ..launching import path_options
from ..method_names import MethodName, find_methods
from .inspector import Inspector
from .rows import Stage, listing_rows, plain, raw_text, title_rows


def ir_text(
    method: str,
    class_path: ClassPathLike | None = None,
    stage: Stage = "llvm-opt",
    *,
    raw: bool = False,
    java_home: str | None = None,
    jit_options: Sequence[str] = (),
) -> str:
    """What `jvmjit-tool ir METHOD -cp PATH` prints: the method is compiled, and not run.

    `jit_options` are words such as `--jit-disable=escape`. With `raw`, the text is a module that
    LLVM parses and `--jit-replace` takes. Raises ToolError for a method that cannot be found or
    compiled. It works in a process of its own, whether or not this one has a VM.
    """
    path = class_path_text(class_path)
    (declared,) = find_methods(method, open_class_path(path, java_home), only_one=True)
    with Inspector.of_class_path([*path_options(path, java_home), *jit_options]) as inspector:
        found = inspector.inspect(inspector.compile(MethodName.of(declared)), with_raw=raw)
    if raw:
        return raw_text(found, stage)
    return plain([*title_rows(found), *listing_rows(found, stage)])


def assembly_text(
    method: str,
    class_path: ClassPathLike | None = None,
    *,
    raw: bool = False,
    java_home: str | None = None,
    jit_options: Sequence[str] = (),
) -> str:
    """What `jvmjit-tool asm METHOD -cp PATH` prints. The arguments are those of `ir_text`."""
    return ir_text(method, class_path, "asm", raw=raw, java_home=java_home, jit_options=jit_options)
