"""Format checks of the constant pool (JVMS 4.4), and the grammar of names and descriptors."""

import re
from typing import NamedTuple

from .classfile import ClassFile, ConstantPool, ReferenceKind, Tag
from .errors import ClassFormatError

_Pattern = re.Pattern[bytes]


class Grammar(NamedTuple):
    """JVMS 4.2 and 4.3, over modified UTF-8 so that checking decodes nothing."""

    class_name: _Pattern
    field_name: _Pattern
    method_name: _Pattern
    field_signature: _Pattern
    method_signature: _Pattern


def _grammar(class_name: bytes, field_name: bytes, method_name: bytes) -> Grammar:
    field_type = rb"\[{0,255}(?:[ZBCSIJFD]|L%b;)" % class_name
    return Grammar(
        re.compile(rb"%b|(?=\[)%b" % (class_name, field_type)),
        re.compile(field_name),
        re.compile(rb"%b|<init>|<clinit>" % method_name),
        re.compile(field_type),
        re.compile(rb"\((?:%b)*\)(?:V|%b)" % (field_type, field_type)),
    )


_UNQUALIFIED_NAMES = _grammar(rb"[^.;\[/]+(?:/[^.;\[/]+)*", rb"[^.;\[/]+", rb"[^.;\[/<>]+")
# Before version 49 names were Java identifiers. We take any character beyond ASCII for a letter.
_IDENTIFIER = rb"(?![0-9])[\w$\x80-\xff]+"
_JAVA_NAMES = _grammar(rb"(?![0-9])(?:[\w$\x80-\xff]|/(?!/))+", _IDENTIFIER, _IDENTIFIER)

_SHORTEST_MULTIBYTE = re.compile(
    rb"\xc0\x80|(?:[\xc2-\xdf]|\xe0[\xa0-\xbf]|[\xe1-\xef][\x80-\xbf])[\x80-\xbf]"
)

_FIRST_VERSION_OF_TAG = {
    Tag.METHOD_HANDLE: 51,
    Tag.METHOD_TYPE: 51,
    Tag.INVOKE_DYNAMIC: 51,
    Tag.DYNAMIC: 55,
}

# Looking up an enum member costs as much as checking an entry.
_UTF8, _CLASS, _NAME_AND_TYPE = int(Tag.UTF8), int(Tag.CLASS), int(Tag.NAME_AND_TYPE)
_FIELD, _METHOD, _STRING = int(Tag.FIELD), int(Tag.METHOD), int(Tag.STRING)
_MEMBER_TAGS = frozenset((_FIELD, _METHOD, int(Tag.INTERFACE_METHOD)))


def grammar_of(classfile: ClassFile) -> Grammar:
    return _UNQUALIFIED_NAMES if classfile.major_version >= 49 else _JAVA_NAMES


def illegal(what: str, text: bytes) -> ClassFormatError:
    return ClassFormatError(f'Illegal {what} "{text.decode(errors="replace")}"')


def check_text(pool: ConstantPool, index: int, pattern: _Pattern, what: str) -> None:
    text = pool.entry(index, _UTF8)
    if not pattern.fullmatch(text):
        raise illegal(what, text)


def check_pool(classfile: ClassFile) -> None:
    pool, grammar = classfile.pool, grammar_of(classfile)
    _check_tags(classfile)
    _check_encoding(classfile)
    entry_at = pool.entry
    members = []
    for tag, entry in zip(pool.tags, pool.entries, strict=True):
        if tag == _UTF8:
            continue
        if tag == _NAME_AND_TYPE:
            _check_name_and_type(entry_at(entry[0], _UTF8), entry_at(entry[1], _UTF8), grammar)
        elif tag in _MEMBER_TAGS:
            members.append((tag, entry_at(entry[1], _NAME_AND_TYPE)))
            entry_at(entry[0], _CLASS)
        elif tag == _CLASS:
            check_text(pool, entry[0], grammar.class_name, "class name")
        elif tag == _STRING:
            entry_at(entry[0], _UTF8)
        elif tag == Tag.METHOD_TYPE:
            check_text(pool, entry[0], grammar.method_signature, "method signature")
        elif tag == Tag.METHOD_HANDLE:
            _check_method_handle(classfile, *entry)
        elif tag in (Tag.DYNAMIC, Tag.INVOKE_DYNAMIC):
            _check_dynamic(classfile, tag, *entry)
    for tag, (name, descriptor) in members:
        _check_member(tag, pool.entries[name], pool.entries[descriptor])


def _check_tags(classfile: ClassFile) -> None:
    tags = classfile.pool.tags
    for tag in Tag.MODULE, Tag.PACKAGE:
        if tag in tags:
            raise ClassFormatError(f"Unknown constant tag {tag}")
    for tag, version in _FIRST_VERSION_OF_TAG.items():
        if classfile.major_version < version and tag in tags:
            raise ClassFormatError(f"Class file version does not support constant tag {tag}")


def _check_encoding(classfile: ClassFile) -> None:
    """JVMS 4.4.7."""
    text = b" ".join([entry for entry in classfile.pool.entries if type(entry) is bytes])
    if b"\0" in text or not (text.isascii() or _SHORTEST_MULTIBYTE.sub(b"", text).isascii()):
        raise ClassFormatError("Illegal UTF8 string in constant pool")


def _check_name_and_type(name: bytes, descriptor: bytes, grammar: Grammar) -> None:
    if descriptor[:1] == b"(":
        if not grammar.method_name.fullmatch(name):
            raise illegal("method name", name)
        if not grammar.method_signature.fullmatch(descriptor):
            raise illegal("method signature", descriptor)
    elif not grammar.field_name.fullmatch(name):
        raise illegal("field name", name)
    elif not grammar.field_signature.fullmatch(descriptor):
        raise illegal("field signature", descriptor)


def _check_member(tag: int, name: bytes, descriptor: bytes) -> None:
    """JVMS 4.4.2."""
    if (descriptor[:1] == b"(") == (tag == _FIELD):
        raise illegal("field signature" if tag == _FIELD else "method signature", descriptor)
    if tag == _METHOD and name[:1] == b"<":
        if name != b"<init>":
            raise illegal("method name", name)
        if not descriptor.endswith(b")V"):
            raise illegal("constructor signature", descriptor)


def _check_method_handle(classfile: ClassFile, kind: int, index: int) -> None:
    """JVMS 4.4.8."""
    pool = classfile.pool
    if not ReferenceKind.GET_FIELD <= kind <= ReferenceKind.INVOKE_INTERFACE:
        raise ClassFormatError(f"Bad method handle kind {kind}")
    if kind <= ReferenceKind.PUT_STATIC:
        pool.entry(index, Tag.FIELD)
    elif kind == ReferenceKind.INVOKE_INTERFACE:
        pool.entry(index, Tag.INTERFACE_METHOD)
    else:
        static_or_special = kind in (ReferenceKind.INVOKE_STATIC, ReferenceKind.INVOKE_SPECIAL)
        if not (static_or_special and classfile.major_version >= 52):
            pool.entry(index, Tag.METHOD)
        _, name_and_type = pool.entry(index, Tag.METHOD, Tag.INTERFACE_METHOD)
        name, _ = pool.name_and_type(name_and_type)
        if (name == "<init>") != (kind == ReferenceKind.NEW_INVOKE_SPECIAL):
            raise ClassFormatError(f"Bad method name at constant pool index {index}")


def _check_dynamic(classfile: ClassFile, tag: int, bootstrap: int, name_and_type: int) -> None:
    """JVMS 4.4.10."""
    pool = classfile.pool
    descriptor = pool.entry(pool.entry(name_and_type, _NAME_AND_TYPE)[1], _UTF8)
    if descriptor.startswith(b"(") != (tag == Tag.INVOKE_DYNAMIC):
        raise illegal("signature of a dynamic constant or call site", descriptor)
    if bootstrap >= len(classfile.bootstraps):
        raise ClassFormatError(f"Missing bootstrap method {bootstrap}")
