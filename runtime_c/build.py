"""Describes the C runtime to cffi. setup.py builds it; running this file builds it in place."""

import re
import subprocess
import sys
import sysconfig
from pathlib import Path

from cffi import FFI

HERE = Path(__file__).parent
SHARED_HEADERS = ("tables.h", "records.h", "python_api.h")

COMPILE_FLAGS = [
    *("-std=gnu11", "-O2", "-g1", "-Wall", "-Wextra", "-D_GNU_SOURCE", "-fvisibility=hidden"),
    # Stack walks follow frame pointers, and Java's objects are read as any type.
    *("-fno-omit-frame-pointer", "-fno-strict-aliasing", "-fwrapv"),
]
# The JDK's libraries ask for libjvm.so, and get this one because it is loaded already.
LINK_FLAGS = ["-Wl,-soname,libjvm.so", "-Wl,-Bsymbolic", "-lm", "-ldl", "-lpthread"]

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


def build_in_place(extra_flags: list[str]) -> None:
    """Compile what has changed, with warnings as errors."""
    folder = HERE.parent / "build" / "runtime"
    folder.mkdir(parents=True, exist_ok=True)
    glue = folder / "glue.c"
    if not glue.exists() or any(
        (HERE / name).stat().st_mtime > glue.stat().st_mtime for name in SHARED_HEADERS
    ):
        describe().emit_c_code(str(glue))
        glue.touch()
    target = HERE.parent / "jvmjit" / f"_runtime{sysconfig.get_config_var('EXT_SUFFIX')}"
    flags = [*COMPILE_FLAGS, *extra_flags, "-fPIC", "-MMD", "-D_CFFI_NO_LIMITED_API"]
    flags += [f"-I{HERE}", f"-I{sysconfig.get_path('include')}"]
    objects = {f"{path.parent.name}-{path.stem}.o": path for path in sources()}
    rules = [f"{target}: glue.o {' '.join(objects)}\n\t@cc -shared -o $@ $^ {' '.join(LINK_FLAGS)}"]
    rules += [f"glue.o: glue.c\n\t@cc {' '.join(flags)} -w -c -o $@ $<", "-include *.d"]
    for name, path in objects.items():
        rules.append(f"{name}: {path}\n\t@cc {' '.join(flags)} -Werror -c -o $@ $<")
    (folder / "Makefile").write_text("\n".join(rules) + "\n")
    sys.exit(subprocess.run(["make", "-s", "-k", "-j2", "-C", folder]).returncode)


if __name__ == "__main__":
    build_in_place(sys.argv[1:])
