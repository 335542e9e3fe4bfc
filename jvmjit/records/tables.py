"""Writes the pointer-free tables that runtime_c/tables.h declares."""

from collections.abc import Sequence
from typing import Any

from jvmjit._runtime import ffi
from jvmjit.frontend.classfile import encode_text

Span = tuple[int, int]  # a List: offset, count


class TableWriter:
    def __init__(self, header_type: str) -> None:
        self._header_type = header_type
        self._data = bytearray(ffi.sizeof(header_type))
        self._texts: dict[str, int] = {}

    def raw(self, data: bytes | bytearray) -> Span:
        self._data += bytes(-len(self._data) % 8)
        start = len(self._data)
        self._data += data
        return start, len(data)

    def items(self, item_type: str, items: Sequence[Any]) -> Span:
        """Structs may be given as tuples or as dicts."""
        return self.raw(ffi.buffer(ffi.new(item_type + "[]", items)))[0], len(items)

    def text(self, text: str | None) -> int:
        if text is None:
            return 0
        if text not in self._texts:
            self._texts[text] = len(self._data)
            self._data += encode_text(text) + b"\0"
        return self._texts[text]

    def finish(self, **fields: Any) -> bytes:
        self.raw(b"")
        header = ffi.new(self._header_type + " *", fields)
        ffi.cast("Answer *", header).size = len(self._data)
        self._data[: ffi.sizeof(self._header_type)] = ffi.buffer(header)
        return bytes(self._data)


def error_table(error: Exception) -> bytes:
    """An answer that makes the runtime throw the java.lang error of the same name."""
    table = TableWriter("Answer")
    java_class = table.text("java/lang/" + type(error).__name__)
    return table.finish(error_class=java_class, error_message=table.text(str(error)))


def bytes_table(data: bytes) -> bytes:
    table = TableWriter("BytesTable")
    return table.finish(bytes=(table.raw(data + b"\0")[0], len(data)))


def read_items(table: Any, item_type: str, items: Any) -> Any:
    """A pointer to the first item of one of a table's lists."""
    return ffi.cast(item_type + " *", ffi.cast("char *", table) + items.offset)
