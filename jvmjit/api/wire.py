"""The items that requests and replies are made of. runtime_c/embedding.c describes them."""

import array
import socket
import struct
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from jvmjit.frontend.descriptors import BYTES_OF_LETTER

HANDLE, LATIN1, UTF16, PRIMITIVES, OBJECTS = b"hlu[o"
WRITABLE, REPEATED, CALL, CLASS, DESCRIBE, RELEASE = b"w=ckdr"
WRITTEN, THROWN = b"Wt"

# For `struct` and `array`, by descriptor letter.
TYPE_CODES = dict(zip("ZBCSIJFD", "?bHhiqfd", strict=True))

_ITEM = struct.Struct("<IIQ")
_SENT = {letter: struct.Struct("<IIq") for letter in "ZBCSIJ"}
_SENT |= {"F": struct.Struct("<IIf4x"), "D": struct.Struct("<IId")}
_RECEIVED = {ord(letter): struct.Struct("<8x" + code) for letter, code in TYPE_CODES.items()}
_CHAR = ord("C")
_LONGEST_ARRAY = 2**31 - 1
_WORTH_NOT_COPYING = 1 << 14


class Handle:
    """Keeps a Java object alive. A finaliser cannot use a socket, so the next request frees it."""

    def __init__(self, address: int, class_address: int, dropped: deque[int]) -> None:
        self.address, self.class_address, self._dropped = address, class_address, dropped

    def __del__(self) -> None:
        self._dropped.append(self.address)


class Thrown(Exception):
    def __init__(self, throwable: Handle) -> None:
        self.throwable = throwable


class _Writable(NamedTuple):
    source: object  # kept, so that no other object gets its id
    view: memoryview
    number: int


def _as_bytes(view: memoryview) -> memoryview:
    return view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())


class Request:
    def __init__(self) -> None:
        self.parts: list[bytearray | memoryview] = []  # all but the last
        self.tail = bytearray()
        self.writable: dict[tuple[int, str], _Writable] = {}

    def item(self, tag: int, count: int = 0, bits: int = 0) -> "Request":
        if count > _LONGEST_ARRAY:
            raise ValueError("an argument is too long for a Java array")
        self.tail += _ITEM.pack(tag, count, bits)
        return self

    def primitive(self, letter: str, value: float) -> None:
        self.tail += _SENT[letter].pack(ord(letter), 0, value)

    def _contents(self, data: memoryview) -> None:
        if len(data) < _WORTH_NOT_COPYING:
            self.tail += data
        else:
            self.parts += self.tail, data
            self.tail = bytearray()

    def string(self, text: str) -> "Request":
        data = memoryview(text.encode("utf-16-le", "surrogatepass"))
        self.item(UTF16, len(data))._contents(data)
        return self

    def primitives(self, letter: str, source: Any) -> None:
        """A buffer that is passed twice becomes one array, or one write would undo the other."""
        if earlier := self.writable.get((id(source), letter)):
            self.item(REPEATED, earlier.number)
            return
        view = memoryview(source)
        if not view.readonly:
            self.writable[id(source), letter] = _Writable(source, view, len(self.writable))
        length = view.nbytes // BYTES_OF_LETTER[letter]
        self.item(PRIMITIVES if view.readonly else WRITABLE, length, ord(letter))
        self._contents(_as_bytes(view))


class Connection:
    """One Java thread. Raises EOFError or OSError if the VM is gone, and is useless after that."""

    def __init__(self, channel: socket.socket, dropped: deque[int]) -> None:
        self._socket, self._dropped = channel, dropped
        self._input = open(channel.fileno(), "rb", closefd=False)  # noqa: SIM115
        self.thread: Handle | None = None

    def __del__(self) -> None:
        self._input.close()
        self._socket.close()

    def _releases(self) -> bytearray:
        items = bytearray()
        try:
            while True:
                items += _ITEM.pack(RELEASE, 0, self._dropped.popleft())
        except IndexError:
            return items

    def exchange(self, request: Request, adopt: Callable[[Handle], Any]) -> Any:
        parts = [*request.parts, request.tail]
        if self._dropped:
            parts[0] = self._releases() + parts[0]
        for part in parts:
            if part:
                self._socket.sendall(part, socket.MSG_NOSIGNAL)
        item = self._read(_ITEM.size)
        if item[0] == WRITTEN:
            _, count, _ = _ITEM.unpack(item)
            for each in list(request.writable.values())[:count]:
                self._write_back(each.view)
            item = self._read(_ITEM.size)
        if item[0] == THROWN:
            raise Thrown(self._value(self._read(_ITEM.size), lambda handle: handle))
        return self._value(item, adopt)

    def _read(self, size: int) -> bytes:
        if len(data := self._input.read(size)) < size:
            raise EOFError
        return data

    def _read_into(self, view: memoryview) -> None:
        if view.nbytes and self._input.readinto(view.cast("B")) < view.nbytes:
            raise EOFError

    def _write_back(self, view: memoryview) -> None:
        if view.c_contiguous:
            self._read_into(view)
        else:
            import numpy  # a memoryview cannot be assigned to in more than one dimension

            target = numpy.asarray(view)
            written = numpy.frombuffer(self._read(view.nbytes), target.dtype)
            target[...] = written.reshape(target.shape)

    def _value(self, item: bytes, adopt: Callable[[Handle], Any]) -> Any:
        if layout := _RECEIVED.get(item[0]):
            [value] = layout.unpack_from(item)
            return chr(value) if item[0] == _CHAR else value
        tag, count, bits = _ITEM.unpack(item)
        if tag == HANDLE:
            return adopt(Handle(bits, count, self._dropped)) if bits else None
        if tag == LATIN1:
            return self._read(count).decode("latin-1")
        if tag == UTF16:
            return self._read(count).decode("utf-16-le", "surrogatepass")
        if tag == OBJECTS:
            return [self._value(self._read(_ITEM.size), adopt) for _ in range(count)]
        return self._primitives(chr(bits), count)

    def _primitives(self, letter: str, count: int) -> Any:
        if letter == "B":
            return self._read(count)
        if letter == "C":
            return self._read(2 * count).decode("utf-16-le", "surrogatepass")
        if letter == "Z":
            return list(map(bool, self._read(count)))
        values = array.array(TYPE_CODES[letter], [0]) * count
        self._read_into(memoryview(values))
        return values
