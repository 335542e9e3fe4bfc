import platform
import sys

from setuptools import setup

if (sys.platform, platform.machine()) != ("linux", "x86_64"):
    sys.exit("jvmjit runs only on Linux on x86-64.")

LONGEST_INTERPRETER_PATH = 125  # in a `#!` line, before Linux 5.1

# The wrapper that pip writes for an entry point imports `re`, which doubles Python's start-up time.
# So `jvmjit` is a plain script, except where pip would give it a `#!` line that cannot work.
scripts, wrapped = ["scripts/jvmjit"], ["jvmjit-tool = jvmjit.tools.main:main"]
if " " in sys.executable or len(sys.executable) > LONGEST_INTERPRETER_PATH:
    scripts, wrapped = [], [*wrapped, "jvmjit = jvmjit.launcher.main:main"]

setup(
    cffi_modules=["runtime_c/build.py:describe"],
    scripts=scripts,
    entry_points={"console_scripts": wrapped},
)
