"""Describes the C runtime to cffi. setup.py builds it; running this file builds it in place."""

import compileall
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cffi import FFI

HERE = Path(__file__).parent
PACKAGE, BUILD = HERE.parent / "jvmjit", HERE.parent / "build"
SHARED_HEADERS = ("tables.h", "records.h", "python_api.h")

COMPILE_FLAGS = [
    *("-std=gnu11", "-O2", "-g1", "-Wall", "-Wextra", "-D_GNU_SOURCE", "-fvisibility=hidden"),
    # Stack walks follow frame pointers, and Java's objects are read as any type.
    *("-fno-omit-frame-pointer", "-fno-strict-aliasing", "-fwrapv", "-ftls-model=initial-exec"),
]
# The JDK's libraries ask for libjvm.so, and get this one because it is loaded already.
LINK_FLAGS = ["-Wl,-soname,libjvm.so", "-Wl,-Bsymbolic", "-lm", "-ldl", "-lpthread"]
SANITIZER_FLAGS = [
    *("-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"),
    "-static-libubsan",  # the shared one ignores `log_path` when it is beside libasan
]

# A run that meets nothing new never imports the front end.
GLUE = """
#include "python_api.h"

static void serve_request(PythonRequest *request);

void call_python(PythonRequest *request) {
    static int has_imported;
    if (!__atomic_load_n(&has_imported, __ATOMIC_ACQUIRE)) {
        PyGILState_STATE state = PyGILState_Ensure();
        if (!PyImport_ImportModule("jvmjit.vm.requests")) PyErr_Print();
        PyGILState_Release(state);
        __atomic_store_n(&has_imported, 1, __ATOMIC_RELEASE);
    }
    serve_request(request);
}
"""


def sources() -> list[Path]:
    return sorted(HERE.rglob("*.c"))


def describe() -> FFI:
    declarations = "".join((HERE / name).read_text() for name in SHARED_HEADERS)
    ffi = FFI()
    ffi.cdef(re.sub(r"^#.*", "", declarations, flags=re.MULTILINE))
    ffi.cdef('extern "Python" void serve_request(PythonRequest *request);')
    ffi.set_source(
        "jvmjit._runtime",
        GLUE,
        sources=[str(path.relative_to(HERE.parent)) for path in sources()],
        depends=[str(path.relative_to(HERE.parent)) for path in HERE.rglob("*.h")],
        include_dirs=[HERE.name],
        define_macros=[("_CFFI_NO_LIMITED_API", None)],
        py_limited_api=False,
        extra_compile_args=COMPILE_FLAGS,
        extra_link_args=LINK_FLAGS,
    )
    return ffi


def _is_stale(output: Path, inputs: Iterable[Path]) -> bool:
    try:
        return output.stat().st_mtime < max(path.stat().st_mtime for path in inputs)
    except FileNotFoundError:
        return True


def _run_compiler(*arguments: str | Path) -> bool:
    return not subprocess.run([*shlex.split(os.environ.get("CC", "cc")), *arguments]).returncode


def _compile(source: Path, output: Path, flags: list[str]) -> bool:
    listing = output.with_suffix(".d")  # the compiler's list of what it read last time
    read = shlex.split(listing.read_text().replace("\\\n", ""))[1:] if listing.exists() else []
    if not _is_stale(output, [source, *map(Path, read)]):
        return True
    return _run_compiler(*flags, "-MMD", "-c", "-o", output, source)


def build(package: Path, scratch: Path, extra_flags: list[str]) -> bool:
    """Compile what has changed, with warnings as errors."""
    # As pip does, because PYTHONDONTWRITEBYTECODE would make every run compile the package.
    compileall.compile_dir(package, quiet=1)
    folder = scratch / f"runtime-{sys.implementation.cache_tag}"
    folder.mkdir(parents=True, exist_ok=True)
    glue = folder / "glue.c"
    if _is_stale(glue, [Path(__file__), *(HERE / name for name in SHARED_HEADERS)]):
        describe().emit_c_code(str(glue))
        glue.touch()
    flags = [*COMPILE_FLAGS, *extra_flags, "-fPIC", "-D_CFFI_NO_LIMITED_API"]
    flags += [f"-I{HERE}", f"-I{sysconfig.get_path('include')}"]
    objects = {path: folder / f"{path.parent.name}-{path.stem}.o" for path in [glue, *sources()]}

    def compile_one(source: Path) -> bool:
        return _compile(source, objects[source], [*flags, "-w" if source == glue else "-Werror"])

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        if not all(list(pool.map(compile_one, objects))):
            return False
    # Linking it again for nothing would start a new cache.
    target = package / f"_runtime{sysconfig.get_config_var('EXT_SUFFIX')}"
    return not _is_stale(target, objects.values()) or _run_compiler(
        "-shared", "-o", target, *objects.values(), *LINK_FLAGS, *extra_flags
    )


def build_sanitized(folder: Path) -> bool:
    """Build a copy of the package in the folder, for AddressSanitizer and UBSan."""
    copy = folder / PACKAGE.name
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(PACKAGE, copy, ignore=shutil.ignore_patterns("*.so"))
    return build(copy, folder, SANITIZER_FLAGS)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--sanitize", folder]:
            sys.exit(not build_sanitized(Path(folder).resolve()))
        case flags:
            sys.exit(not build(PACKAGE, BUILD, flags))
