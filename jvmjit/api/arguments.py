"""Writes Python values into a request, as the Java types that they were found to fit."""

import array
import ctypes
from typing import Any, NamedTuple, Protocol

from jvmjit.vm.call_sites.conversions import BOXES, UNBOXED
from jvmjit.vm.call_sites.site import class_name_of

from .overloads import BYTE_BUFFER, OBJECT, Buffer, Scalar, kind_of
from .wire import CALL, HANDLE, OBJECTS, TYPE_CODES, Request


class Addresses(Protocol):
    def class_address(self, user: int, name: str) -> int: ...
    def method_address(self, method: str) -> int: ...
    def handle_address(self, value: Any) -> int: ...


class ArgumentWriter(NamedTuple):
    request: Request
    addresses: Addresses
    holder: int  # of the called method; its loader finds the types of the parameters

    def write(self, value: Any, descriptor: str) -> None:
        if len(descriptor) == 1:
            self.request.primitive(descriptor, _number(value, descriptor))
        elif value is None:
            self.request.item(HANDLE)
        elif isinstance(value, list | tuple):
            self._write_list(value, descriptor)
        elif isinstance(kind := kind_of(value), Scalar):
            self._write_scalar(value, kind, descriptor)
        elif isinstance(kind, Buffer):
            self._write_buffer(value, kind, descriptor)
        else:
            self.request.item(HANDLE, 0, self.addresses.handle_address(value))

    def _pass_through(self, method: str) -> None:
        self.request.item(CALL, 1, self.addresses.method_address(method))

    def _write_scalar(self, value: Any, kind: Scalar, descriptor: str) -> None:
        if descriptor == "[C":
            self.request.primitives("C", value.encode("utf-16-le", "surrogatepass"))
        elif isinstance(value, str) and descriptor not in UNBOXED:
            self.request.string(value)
        else:
            letter = UNBOXED.get(descriptor, kind.types[0])
            self._pass_through(f"{class_name_of(BOXES[letter])}.valueOf({letter})")
            self.write(value, letter)

    def _write_buffer(self, value: Any, kind: Buffer, descriptor: str) -> None:
        if descriptor == OBJECT:
            descriptor = "[" * kind.dimensions + kind.letters[0]
        elif descriptor == BYTE_BUFFER:
            self._pass_through("java.nio.ByteBuffer.wrap([B)")
            descriptor = "[B"
        if descriptor.startswith("[["):
            self._write_list(_rows(value), descriptor)
        else:
            self.request.primitives(descriptor[1], value)

    def _write_list(self, values: Any, descriptor: str) -> None:
        if not descriptor.startswith("["):
            self._pass_through(f"java.util.Arrays.asList([{OBJECT})")
            descriptor = "[" + OBJECT
        element = descriptor[1:]
        if len(element) == 1:
            numbers = [_number(each, element) for each in values]
            packed = array.array(TYPE_CODES[element].replace("?", "B"), numbers)
            self.request.primitives(element, memoryview(packed).toreadonly())
            return
        element_class = self.addresses.class_address(self.holder, class_name_of(element))
        self.request.item(OBJECTS, len(values), element_class)
        for each in values:
            self.write(each, element)


def _number(value: Any, letter: str) -> float:
    if letter == "F":
        return ctypes.c_float(value).value  # infinite if too large, as by Java's cast
    return ord(value) if letter == "C" else float(value) if letter == "D" else int(value)


def _rows(value: Any) -> list[Any]:
    if isinstance(value, memoryview):  # which cannot be split into rows
        import numpy

        value = numpy.asarray(value)
    return list(value)
