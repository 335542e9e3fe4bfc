"""The class file as data (JVMS 4.1 to 4.7), and its parser.

Parsing checks only what it must to read the structure. `format_check` does the rest of JVMS 4.8.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

from .descriptors import REFERENCE, Signature, signature
from .errors import ClassFormatError, UnsupportedClassVersionError

MAGIC = 0xCAFEBABE
OLDEST_VERSION, NEWEST_VERSION = 45, 69
PREVIEW_MINOR_VERSION = 0xFFFF


class Access:
    """Access flags. Plain ints, because IntFlag arithmetic is thirty times slower."""

    PUBLIC, PRIVATE, PROTECTED, STATIC, FINAL = 0x1, 0x2, 0x4, 0x8, 0x10
    SUPER = SYNCHRONIZED = 0x20
    VOLATILE = BRIDGE = 0x40
    TRANSIENT = VARARGS = 0x80
    NATIVE, INTERFACE, ABSTRACT, STRICT = 0x100, 0x200, 0x400, 0x800
    SYNTHETIC, ANNOTATION, ENUM, MODULE = 0x1000, 0x2000, 0x4000, 0x8000


class Tag(IntEnum):
    UNUSED = 0
    UTF8 = 1
    INTEGER = 3
    FLOAT = 4
    LONG = 5
    DOUBLE = 6
    CLASS = 7
    STRING = 8
    FIELD = 9
    METHOD = 10
    INTERFACE_METHOD = 11
    NAME_AND_TYPE = 12
    METHOD_HANDLE = 15
    METHOD_TYPE = 16
    DYNAMIC = 17
    INVOKE_DYNAMIC = 18
    MODULE = 19
    PACKAGE = 20


class ReferenceKind(IntEnum):
    """What a method handle constant does (JVMS 5.4.3.5)."""

    GET_FIELD = 1
    GET_STATIC = 2
    PUT_FIELD = 3
    PUT_STATIC = 4
    INVOKE_VIRTUAL = 5
    INVOKE_STATIC = 6
    INVOKE_SPECIAL = 7
    NEW_INVOKE_SPECIAL = 8
    INVOKE_INTERFACE = 9


_UTF8 = int(Tag.UTF8)  # an enum member is slow to look up
_U2, _U2_U2, _U2_U4 = struct.Struct(">H"), struct.Struct(">HH"), struct.Struct(">HI")
_NUMBERS = {
    Tag.INTEGER: struct.Struct(">i"),
    Tag.FLOAT: struct.Struct(">f"),
    Tag.LONG: struct.Struct(">q"),
    Tag.DOUBLE: struct.Struct(">d"),
}
_ENTRY_LAYOUTS: dict[int, struct.Struct] = {
    **dict.fromkeys((Tag.CLASS, Tag.STRING, Tag.METHOD_TYPE, Tag.MODULE, Tag.PACKAGE), _U2),
    **dict.fromkeys((Tag.FIELD, Tag.METHOD, Tag.INTERFACE_METHOD, Tag.NAME_AND_TYPE), _U2_U2),
    **dict.fromkeys((Tag.DYNAMIC, Tag.INVOKE_DYNAMIC), _U2_U2),
    **dict.fromkeys((Tag.INTEGER, Tag.FLOAT), struct.Struct(">I")),
    **dict.fromkeys((Tag.LONG, Tag.DOUBLE), struct.Struct(">Q")),
    Tag.METHOD_HANDLE: struct.Struct(">BH"),
}


def decode_text(data: bytes) -> str:
    """Modified UTF-8 (JVMS 4.4.7) as UTF-16 code units: a surrogate pair stays two characters."""
    return data.replace(b"\xc0\x80", b"\0").decode("utf-8", "surrogatepass")


def encode_text(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass").replace(b"\0", b"\xc0\x80")


class MemberRef(NamedTuple):
    owner: str
    name: str
    descriptor: str


class DynamicRef(NamedTuple):
    bootstrap: int  # its number in the BootstrapMethods attribute
    name: str
    descriptor: str


class ConstantPool:
    """`entries[i]` is bytes for text, else a tuple of the entry's fields; a number is its bits."""

    def __init__(self, tags: bytearray, entries: list[Any]) -> None:
        self.tags = tags
        self.entries = entries
        self._texts: dict[int, str] = {}
        self._names_and_types: dict[int, tuple[str, str]] = {}

    def __len__(self) -> int:
        return len(self.tags)

    def entry(self, index: int, *tags: int) -> Any:
        if index >= len(self.tags) or self.tags[index] not in tags:
            raise ClassFormatError(f"Invalid constant pool index {index}")
        return self.entries[index]

    def text(self, index: int) -> str:
        text = self._texts.get(index)
        if text is None:
            try:
                text = self._texts[index] = decode_text(self.entry(index, _UTF8))
            except UnicodeDecodeError:
                raise ClassFormatError("Illegal UTF8 string in constant pool") from None
        return text

    def class_name(self, index: int) -> str:
        return self.text(self.entry(index, Tag.CLASS)[0])

    def name_and_type(self, index: int) -> tuple[str, str]:
        if index not in self._names_and_types:
            name, descriptor = self.entry(index, Tag.NAME_AND_TYPE)
            self._names_and_types[index] = self.text(name), self.text(descriptor)
        return self._names_and_types[index]

    def member(self, index: int) -> MemberRef:
        owner, name_and_type = self.entry(index, Tag.FIELD, Tag.METHOD, Tag.INTERFACE_METHOD)
        return MemberRef(self.class_name(owner), *self.name_and_type(name_and_type))

    def dynamic(self, index: int) -> DynamicRef:
        bootstrap, name_and_type = self.entry(index, Tag.DYNAMIC, Tag.INVOKE_DYNAMIC)
        return DynamicRef(bootstrap, *self.name_and_type(name_and_type))

    def descriptor(self, index: int) -> str:
        """Of a field, a method, a call site or a dynamic constant."""
        return self.name_and_type(self.entries[index][1])[1]

    def number(self, index: int) -> int | float:
        (bits,) = self.entry(index, *_NUMBERS)
        layout = _NUMBERS[Tag(self.tags[index])]
        value: int | float = layout.unpack(bits.to_bytes(layout.size))[0]
        return value


class Attribute(NamedTuple):
    name: str
    offset: int  # of `data` in the class file
    data: bytes


class Handler(NamedTuple):
    start: int
    end: int
    target: int
    catch_type: int  # pool index, 0 for any


class LocalVariable(NamedTuple):
    """JVMS 4.7.13."""

    start: int
    length: int
    name_index: int
    descriptor_index: int
    slot: int


class Bootstrap(NamedTuple):
    handle: int
    arguments: tuple[int, ...]


@dataclass(eq=False)
class Attributed:
    attributes: list[Attribute]

    def attribute(self, name: str) -> Attribute | None:
        for attribute in self.attributes:
            if attribute.name == name:
                return attribute
        return None


@dataclass(eq=False)
class Code(Attributed):
    max_stack: int
    max_locals: int
    bytecode: bytes
    handlers: list[Handler]

    def local_variables(self) -> Iterator[LocalVariable]:
        """Only for code that has passed `check_format`."""
        for attribute in self.attributes:
            if attribute.name == "LocalVariableTable":
                yield from map(LocalVariable._make, struct.iter_unpack(">5H", attribute.data[2:]))

    def covering_handlers(self, offsets: Iterable[int]) -> Iterator[tuple[Handler, ...]]:
        """For each of these rising offsets, its handlers in the order in which they are tried."""
        handlers = self.handlers
        edges = [(bci, n) for n, handler in enumerate(handlers) for bci in handler[:2]]
        edges.sort(reverse=True)
        active: set[int] = set()
        covering: tuple[Handler, ...] = ()
        for offset in offsets:
            if edges and edges[-1][0] <= offset:
                while edges and edges[-1][0] <= offset:
                    active ^= {edges.pop()[1]}
                covering = tuple([handlers[n] for n in sorted(active)])
            yield covering


@dataclass(eq=False)
class Member(Attributed):
    owner: ClassFile
    index: int
    access: int
    name_index: int
    descriptor_index: int
    name: str
    descriptor: str

    @property
    def is_static(self) -> bool:
        return bool(self.access & Access.STATIC)


class Field(Member):
    pass


class Method(Member):
    @cached_property
    def code(self) -> Code | None:
        attribute = self.attribute("Code")
        return _read_code(Reader(self.owner.pool, attribute)) if attribute else None

    @property
    def signature(self) -> Signature:
        return signature(self.descriptor)

    @property
    def argument_kinds(self) -> str:
        """The kinds of the parameters, after that of the receiver if there is one."""
        kinds = self.signature.parameter_kinds
        return kinds if self.is_static else REFERENCE + kinds

    def line_numbers(self) -> list[tuple[int, ...]]:
        """Each line's first bci and its number, by bci."""
        readers = [
            Reader(self.owner.pool, attribute)
            for attribute in (self.code.attributes if self.code else ())
            if attribute.name == "LineNumberTable"
        ]
        return sorted(
            (reader.u2s(2) for reader in readers for _ in range(reader.u2())),
            key=lambda line: line[0],
        )

    def __str__(self) -> str:
        return f"{self.owner.name}.{self.name}{self.descriptor}"


@dataclass(eq=False)
class ClassFile(Attributed):
    data: bytes
    major_version: int
    minor_version: int
    pool: ConstantPool
    access: int
    this_index: int
    super_index: int
    interface_indexes: tuple[int, ...]
    fields: list[Field]
    methods: list[Method]

    @cached_property
    def name(self) -> str:
        return self.pool.class_name(self.this_index)

    @property
    def super_name(self) -> str | None:
        return self.pool.class_name(self.super_index) if self.super_index else None

    @property
    def is_interface(self) -> bool:
        return bool(self.access & Access.INTERFACE)

    @cached_property
    def members(self) -> dict[tuple[str, str], Member]:
        """The fields and methods, by name and descriptor."""
        return {(each.name, each.descriptor): each for each in (*self.fields, *self.methods)}

    def own_member(self, reference: MemberRef) -> Member | None:
        """What the reference names, if it names this class and this class declares it."""
        return self.members.get(reference[1:]) if reference.owner == self.name else None

    @cached_property
    def bootstraps(self) -> list[Bootstrap]:
        attribute = self.attribute("BootstrapMethods")
        if not attribute:
            return []
        reader = Reader(self.pool, attribute)
        return [Bootstrap(reader.u2(), reader.u2_list()) for _ in range(reader.u2())]


class Reader:
    """A cursor over an attribute's bytes. Reading past the end is a ClassFormatError."""

    def __init__(self, pool: ConstantPool, source: Attribute, position: int = 0) -> None:
        self.pool = pool
        self.base = source.offset
        self.data = source.data
        self.position = position

    @property
    def at_end(self) -> bool:
        return self.position == len(self.data)

    def take(self, length: int) -> bytes:
        start = self.position
        self.position += length
        if self.position > len(self.data):
            raise ClassFormatError("Truncated class file")
        return self.data[start : self.position]

    def u1(self) -> int:
        return self.take(1)[0]

    def u2(self) -> int:
        return int.from_bytes(self.take(2))

    def u4(self) -> int:
        return int.from_bytes(self.take(4))

    def u2s(self, count: int) -> tuple[int, ...]:
        return struct.unpack(f">{count}H", self.take(2 * count))

    def u2_list(self) -> tuple[int, ...]:
        return self.u2s(self.u2())

    def attributes(self) -> list[Attribute]:
        attributes = []
        for _ in range(self.u2()):
            name, length = _U2_U4.unpack(self.take(6))
            offset = self.base + self.position
            attributes.append(Attribute(self.pool.text(name), offset, self.take(length)))
        return attributes


def _read_code(reader: Reader) -> Code:
    max_stack, max_locals = reader.u2s(2)
    bytecode = reader.take(reader.u4())
    handlers = [Handler(*reader.u2s(4)) for _ in range(reader.u2())]
    code = Code(reader.attributes(), max_stack, max_locals, bytecode, handlers)
    if not reader.at_end:
        raise ClassFormatError("Code segment has wrong length")
    return code


def _read_pool(data: bytes) -> tuple[ConstantPool, int]:
    (count,) = _U2.unpack_from(data, 8)
    tags = bytearray(count)
    entries: list[Any] = [None] * count
    position, index = 10, 1
    while index < count:
        tag = tags[index] = data[position]
        if tag == _UTF8:
            start = position + 3
            position = start + (data[position + 1] << 8 | data[position + 2])
            entries[index] = data[start:position]
        elif layout := _ENTRY_LAYOUTS.get(tag):
            entries[index] = layout.unpack_from(data, position + 1)
            position += 1 + layout.size
            index += layout.size == 8  # a long or double takes two entries (JVMS 4.4.5)
        else:
            raise ClassFormatError(f"Unknown constant tag {tag}")
        index += 1
    if index != count:
        raise ClassFormatError(f"Invalid constant pool entry {count - 1}")
    return ConstantPool(tags, entries), position


def _shortest_form(match: re.Match[bytes]) -> bytes:
    padded = match[0]
    return encode_text(chr((padded[-2] & 0x1F) << 6 | padded[-1] & 0x3F))


def _shorten_texts(pool: ConstantPool) -> None:
    """Compilers up to version 47 were allowed more bytes than a character needs."""
    for index, entry in enumerate(pool.entries):
        if type(entry) is bytes and not entry.isascii():
            pool.entries[index] = re.sub(
                rb"(?:[\xc0\xc1]|\xe0[\x80-\x9f])[\x80-\xbf]", _shortest_form, entry
            )


def _check_version(major: int, minor: int, preview: bool) -> None:
    version = f"class file version {major}.{minor}"
    if major > NEWEST_VERSION:
        raise UnsupportedClassVersionError(
            f"has been compiled by a more recent version of the Java Runtime ({version}), this"
            f" version of the Java Runtime only recognizes class file versions up to"
            f" {NEWEST_VERSION}.0"
        )
    if (major, minor) == (NEWEST_VERSION, PREVIEW_MINOR_VERSION):
        if not preview:
            raise UnsupportedClassVersionError(
                f"uses preview features ({version}). Try running with '--enable-preview'"
            )
    elif major < OLDEST_VERSION or (major >= 56 and minor != 0):
        raise UnsupportedClassVersionError(f"has an unsupported version ({version})")


def parse(data: bytes, *, preview: bool = True) -> ClassFile:
    try:
        magic, minor, major = struct.unpack_from(">IHH", data)
        if magic != MAGIC:
            raise ClassFormatError(f"Incompatible magic value {magic}")
        _check_version(major, minor, preview)
        pool, position = _read_pool(data)
    except (struct.error, IndexError):
        raise ClassFormatError("Truncated class file") from None
    if major <= 47:
        _shorten_texts(pool)
    reader = Reader(pool, Attribute("", 0, data), position)
    access, this, parent = reader.u2s(3)
    owner = ClassFile([], data, major, minor, pool, access, this, parent, reader.u2_list(), [], [])

    def read_member(index: int) -> tuple[list[Attribute], ClassFile, int, int, int, int, str, str]:
        flags, name, descriptor = reader.u2s(3)
        texts = pool.text(name), pool.text(descriptor)
        if texts[0] == "<clinit>" and texts[1].startswith("("):
            # Its other flags are ignored, and before version 51 it is static unasked (JVMS 4.6).
            flags = Access.STATIC if major < 51 else flags & Access.STATIC
        return reader.attributes(), owner, index, flags, name, descriptor, *texts

    owner.fields = [Field(*read_member(index)) for index in range(reader.u2())]
    owner.methods = [Method(*read_member(index)) for index in range(reader.u2())]
    owner.attributes = reader.attributes()
    if not reader.at_end:
        raise ClassFormatError("Extra bytes at the end of class file")
    return owner
