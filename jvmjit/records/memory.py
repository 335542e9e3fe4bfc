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


def classfile_of(table: Any) -> ClassFile:
    address = address_of(table)
    if address not in _classfiles:
        data = ffi.buffer(read_items(table, "char", table.bytes), table.bytes.count)
        _classfiles[address] = parse(bytes(data))
    return _classfiles[address]


def method_of(address: int) -> Method:
    method = record("Method", address)
    table = method.holder.table
    # A stand-in is not among its holder's methods, but shares the original's info.
    index: int = method.info - read_items(table, "MethodInfo", table.methods)
    return classfile_of(table).methods[index]
