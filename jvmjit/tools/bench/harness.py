"""Writes the class that calls a method in a loop, for any VM and without javac.

Its `main` takes the paths of two pipes, and answers each long that it reads from the first. To a
count it makes that many calls and answers with their nanoseconds. To DESCRIBE it calls once, with
fresh arguments, and answers with a text that stands for the outcome. To STOP it exits.

Each call reads its arguments from volatile fields, and stores its result in an object that it reads
from one. So no compiler can fold the call, move it out of the loop, or drop what it computes.
"""

import re

from jvmjit.frontend.classfile import Access, Method
from jvmjit.frontend.classwriter import ClassWriter, CodeWriter, Label
from jvmjit.frontend.descriptors import PRIMITIVE_NAMES, package_of
from jvmjit.vm.call_sites.conversions import convert

from .arguments import STRING, push_argument

DESCRIBE, STOP = 0, -1

_OBJECT, _CLASS = "Ljava/lang/Object;", "Ljava/lang/Class;"
_HANDLES, _TYPE = "java/lang/invoke/MethodHandles", "java/lang/invoke/MethodType"
_HANDLE, _LOOKUP = "java/lang/invoke/MethodHandle", _HANDLES + "$Lookup"
_INPUT, _OUTPUT = "java/io/DataInputStream", "java/io/DataOutputStream"
_OPAQUE = Access.STATIC | Access.VOLATILE
_VERSION = 49  # the last that needs no stack maps
_IDENTITY_HASH = re.compile(rb"(/0x[0-9a-f]+)?@[0-9a-f]{1,8}\b")  # as in Object.toString


def _is_public(method: Method) -> bool:
    return bool(method.owner.access & method.access & Access.PUBLIC)


def _is_flat_array(descriptor: str) -> bool:
    return descriptor[1:] in (*PRIMITIVE_NAMES, STRING)


class Harness:
    def __init__(self, method: Method, arguments: list[str]) -> None:
        self._method = method
        self._parameters, self._result = method.signature.parameters, method.signature.result
        self._stored = "I" if self._result == "V" else self._result
        self._arrays = [number for number, each in enumerate(self._parameters) if each[0] == "["]
        # A class of this version cannot name an interface's static method.
        self._needs_handle = bool(method.access & Access.PRIVATE) or method.owner.is_interface
        package = "" if _is_public(method) else package_of(method.owner.name)
        self.name = f"{package}/JvmjitBench".lstrip("/")
        self._writer = ClassWriter(self.name, version=_VERSION)
        if self._needs_handle:
            self._add_handle()
        self._add_sink()
        self._add_prepare(arguments)
        self._add_time()
        self._add_describe()
        self._add_main()

    def to_bytes(self) -> bytes:
        return self._writer.to_bytes()

    def readable(self, description: bytes) -> bytes:
        """An answer to DESCRIBE, as a line for the result and one for each array argument."""
        parts = _IDENTITY_HASH.sub(b"", description[1:-1]).rsplit(b", ", len(self._arrays))
        labels = [f"argument {number + 1} with hash " for number in self._arrays]
        if self._result != "V":
            is_hashed = _is_flat_array(self._result)
            labels.insert(0, "an array with hash " * is_hashed)
        return b"\n".join(label.encode() + part for label, part in zip(labels, parts, strict=False))

    def _add_static(self, name: str, descriptor: str) -> CodeWriter:
        return self._writer.add_method(Access.PUBLIC | Access.STATIC, name, descriptor)

    def _add_handle(self) -> None:
        """Both VMs inline through a method handle that is a constant."""
        method, owner = self._method, self._writer.pool.class_(self._method.owner.name)
        self._writer.add_field(Access.STATIC | Access.FINAL, "handle", f"L{_HANDLE};")
        code = self._writer.add_method(Access.STATIC, "<clinit>", "()V")
        if not _is_public(method):
            code.emit("ldc", owner)
        code.with_member("invokestatic", _HANDLES, "lookup", f"()L{_LOOKUP};")
        if not _is_public(method):
            descriptor = f"({_CLASS}L{_LOOKUP};)L{_LOOKUP};"
            code.with_member("invokestatic", _HANDLES, "privateLookupIn", descriptor)
        code.emit("ldc", owner).push(method.name).push(method.descriptor).emit("aconst_null")
        descriptor = f"({STRING}Ljava/lang/ClassLoader;)L{_TYPE};"
        code.with_member("invokestatic", _TYPE, "fromMethodDescriptorString", descriptor)
        descriptor = f"({_CLASS}{STRING}L{_TYPE};)L{_HANDLE};"
        code.with_member("invokevirtual", _LOOKUP, "findStatic", descriptor)
        code.with_member("putstatic", self.name, "handle", f"L{_HANDLE};").emit("return")

    def _add_sink(self) -> None:
        self._writer.add_field(_OPAQUE, "sink", f"L{self.name};")
        self._writer.add_field(0, "result", self._stored)
        code = self._writer.add_method(0, "<init>", "()V").emit("aload_0")
        code.with_member("invokespecial", "java/lang/Object", "<init>", "()V").emit("return")

    def _add_prepare(self, arguments: list[str]) -> None:
        code = self._add_static("prepare", "()V")
        for number, (descriptor, text) in enumerate(zip(self._parameters, arguments, strict=True)):
            self._writer.add_field(_OPAQUE, f"argument{number}", descriptor)
            push_argument(code, descriptor, text)
            code.with_member("putstatic", self.name, f"argument{number}", descriptor)
        code.emit("return")

    def _call(self, code: CodeWriter) -> None:
        method = self._method
        if self._needs_handle:
            code.with_member("getstatic", self.name, "handle", f"L{_HANDLE};")
        for number, descriptor in enumerate(self._parameters):
            code.with_member("getstatic", self.name, f"argument{number}", descriptor)
        if self._needs_handle:
            code.with_member("invokevirtual", _HANDLE, "invokeExact", method.descriptor)
        else:
            code.with_member("invokestatic", method.owner.name, method.name, method.descriptor)

    def _add_time(self) -> None:
        code = self._add_static("time", "(J)J")
        # A young sink spares a stored reference the slow half of G1's write barrier.
        code.with_class("new", self.name).emit("dup")
        code.with_member("invokespecial", self.name, "<init>", "()V")
        code.with_member("putstatic", self.name, "sink", f"L{self.name};")
        code.with_member("invokestatic", "java/lang/System", "nanoTime", "()J").emit("lstore_2")
        loop = code.place()
        code.with_member("getstatic", self.name, "sink", f"L{self.name};")
        self._call(code)
        if self._result == "V":
            code.push(0)  # without a store, HotSpot drops the loop around an empty method
        code.with_member("putfield", self.name, "result", self._stored)
        code.emit("lload_0").emit("lconst_1").emit("lsub").emit("dup2").emit("lstore_0")
        code.emit("lconst_0").emit("lcmp").emit("ifgt", loop)
        code.with_member("invokestatic", "java/lang/System", "nanoTime", "()J")
        code.emit("lload_2").emit("lsub").emit("lreturn")

    def _add_describe(self) -> None:
        """The result, and then the array arguments, which the method may have written to."""
        code = self._add_static("describe", f"(){STRING}")
        code.with_member("invokestatic", self.name, "prepare", "()V")
        code.emit("lconst_1").with_member("invokestatic", self.name, "time", "(J)J").emit("pop2")
        parts = [("result", self._result)] * (self._result != "V") + [
            (f"argument{number}", self._parameters[number]) for number in self._arrays
        ]
        code.push(len(parts)).with_class("anewarray", "java/lang/Object")
        for index, (name, descriptor) in enumerate(parts):
            code.emit("dup").push(index)
            if name == "result":
                code.with_member("getstatic", self.name, "sink", f"L{self.name};")
            code.with_member(
                "getfield" if name == "result" else "getstatic", self.name, name, descriptor
            )
            if _is_flat_array(descriptor):
                hashed = descriptor.replace(STRING, _OBJECT)
                code.with_member("invokestatic", "java/util/Arrays", "hashCode", f"({hashed})I")
                descriptor = "I"
            convert(code, descriptor, _OBJECT)
            code.emit("aastore")
        code.with_member(
            "invokestatic", "java/util/Arrays", "deepToString", f"([{_OBJECT}){STRING}"
        )
        code.emit("areturn")

    def _add_main(self) -> None:
        code = self._add_static("main", f"([{STRING})V")
        for number, stream in enumerate((_INPUT, _OUTPUT)):
            file, plain = stream.replace("Data", "File"), stream.replace("Data", "")
            code.with_class("new", stream).emit("dup").with_class("new", file).emit("dup")
            code.emit("aload_0").push(number).emit("aaload")
            code.with_member("invokespecial", file, "<init>", f"({STRING})V")
            code.with_member("invokespecial", stream, "<init>", f"(L{plain};)V")
            code.emit(f"astore_{number + 1}")
        loop, describe, stop = code.place(), Label(), Label()
        code.emit("aload_1").with_member("invokevirtual", _INPUT, "readLong", "()J")
        code.emit("dup2").emit("lstore_3").emit("lconst_0").emit("lcmp")
        code.emit("dup").emit("istore", 5).emit("iflt", stop)
        code.emit("iload", 5).emit("ifeq", describe)

        code.emit("aload_2").emit("lload_3").with_member("invokestatic", self.name, "time", "(J)J")
        code.with_member("invokevirtual", _OUTPUT, "writeLong", "(J)V").emit("goto", loop)

        code.place(describe)
        code.with_member("invokestatic", self.name, "describe", f"(){STRING}").push("UTF-8")
        code.with_member("invokevirtual", STRING[1:-1], "getBytes", f"({STRING})[B")
        code.emit("astore", 6).emit("aload_2").emit("aload", 6).emit("arraylength").emit("i2l")
        code.with_member("invokevirtual", _OUTPUT, "writeLong", "(J)V")
        code.emit("aload_2").emit("aload", 6)
        code.with_member("invokevirtual", _OUTPUT, "write", "([B)V").emit("goto", loop)

        code.place(stop)  # the method may have started threads
        code.push(0).with_member("invokestatic", "java/lang/System", "exit", "(I)V").emit("return")
