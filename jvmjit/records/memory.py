"""Records and the heap by address."""

from typing import Any

from jvmjit._runtime import ffi, lib
from jvmjit.frontend.classfile import ClassFile, Method, parse

from .tables import read_items

_everything = memoryview(ffi.buffer(ffi.cast("char *", 0), 1 << 32 + lib.REFERENCE_SHIFT))

# By storage letter. An index is an address divided by the size of the type.
VIEWS: dict[str, Any] = {
    letter: _everything.cast(code)  # type: ignore[call-overload]
    for letter, code in zip("ZBCSIJFDL", "BbHhiqfdI", strict=True)
}
WORDS = VIEWS["L"]

_classfiles: dict[int, ClassFile] = {}  # by the address of the ClassTable


def address_of(pointer: Any) -> int:
    return int(ffi.cast("uintptr_t", pointer))


def record(type_name: str, address: int) -> Any:
    return ffi.cast(type_name + " *", address)


def remember_classfile(table: int, classfile: ClassFile) -> None:
    _classfiles[table] = classfile


def classfile_of(known: Any) -> ClassFile:
    """Of a Class record."""
    table = address_of(known.table)
    if table not in _classfiles:
        data = ffi.new("char[]", known.source_size)
        lib.read_class_file(known, data)
        _classfiles[table] = parse(bytes(ffi.buffer(data)))
    return _classfiles[table]


def method_of(address: int) -> Method:
    method = record("Method", address)
    table = method.holder.table
    # A stand-in is not among its holder's methods, but shares the original's info.
    index: int = method.info - read_items(table, "MethodInfo", table.methods)
    return classfile_of(method.holder).methods[index]
