import platform
import sys

from setuptools import setup

if (sys.platform, platform.machine()) != ("linux", "x86_64"):
    sys.exit("jvmjit runs only on Linux on x86-64.")

setup(cffi_modules=["runtime_c/build.py:describe"])
