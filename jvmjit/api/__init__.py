"""jvmjit for Python scripts and notebooks.

from jvmjit import api

with api.start("classes") as vm:
    print(vm.call("java.lang.Math.hypot", 3, 4))
"""

from jvmjit.frontend.classfile import ClassFile
from jvmjit.frontend.errors import LinkageError
from jvmjit.tools.verification import Fault, Verification

from .class_files import parse_class, verify
from .errors import JavaException, VmExited
from .session import JavaObject
from .vm import Vm, start

__all__ = [
    "ClassFile",
    "Fault",
    "JavaException",
    "JavaObject",
    "LinkageError",
    "Verification",
    "Vm",
    "VmExited",
    "parse_class",
    "start",
    "verify",
]
