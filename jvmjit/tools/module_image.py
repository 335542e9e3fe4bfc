"""Reads classes from a JDK's `lib/modules` through its own libjimage, as the VM does."""

import ctypes
import os
from ctypes import POINTER, byref, c_char_p, c_int32, c_int64, c_void_p

from jvmjit._runtime import lib  # libjimage needs libjvm.so, and this is it
from jvmjit.frontend.classfile import encode_text
from jvmjit.frontend.descriptors import package_of

from .containers import Entry
from .java_names import dotted
from .messages import ToolError

_PROTOTYPES = {
    "JIMAGE_Open": (c_void_p, [c_char_p, POINTER(c_int32)]),
    "JIMAGE_PackageToModule": (c_char_p, [c_void_p, c_char_p]),
    "JIMAGE_FindResource": (c_int64, [c_void_p, c_char_p, c_char_p, c_char_p, POINTER(c_int64)]),
    "JIMAGE_GetResource": (c_int64, [c_void_p, c_int64, c_char_p, c_int64]),
}
_LONGEST_NAME = 2048  # libjimage builds paths in a buffer of twice this


class ModuleImage:
    def __init__(self, java_home: str) -> None:
        lib.set_java_home(os.fsencode(java_home))
        self._library = ctypes.CDLL(f"{java_home}/lib/libjimage.so", os.RTLD_LAZY)
        for name, (result, parameters) in _PROTOTYPES.items():
            function = getattr(self._library, name)
            function.restype, function.argtypes = result, parameters
        path = f"{java_home}/lib/modules"
        self._image = self._library.JIMAGE_Open(os.fsencode(path), byref(c_int32()))
        if not self._image:
            raise ToolError(f"{path} is not a module image")

    def find(self, name: str) -> Entry | None:
        file, package = encode_text(name + ".class"), encode_text(dotted(package_of(name)))
        if not package or len(file) > _LONGEST_NAME:
            return None
        module = self._library.JIMAGE_PackageToModule(self._image, package)
        if not module:
            return None
        size = c_int64()
        location = self._library.JIMAGE_FindResource(self._image, module, b"9.0", file, byref(size))
        if not location:
            return None
        return Entry(
            f"jrt:/{module.decode()}/{name}.class",
            lambda: self._read(location, size.value),
            is_in_jdk=True,
        )

    def _read(self, location: int, size: int) -> bytes:
        buffer = ctypes.create_string_buffer(size)
        self._library.JIMAGE_GetResource(self._image, location, buffer, size)
        return buffer.raw
