"""The table of what a class's bytes say, for the runtime."""

from collections.abc import Iterator
from itertools import accumulate

from jvmjit._runtime import lib
from jvmjit.frontend.classfile import (
    Access,
    Attributed,
    ClassFile,
    ConstantPool,
    Field,
    Member,
    Method,
    Reader,
    Tag,
)
from jvmjit.frontend.format_attributes import recognized_attribute
from jvmjit.records.tables import Span, TableWriter

from .call_sites import is_linked_by_vm

_VM_ANNOTATIONS = {
    "Ljdk/internal/reflect/CallerSensitive;": lib.MEMBER_CALLER_SENSITIVE,
    "Ljdk/internal/vm/annotation/Hidden;": lib.MEMBER_HIDDEN,
    "Ljdk/internal/vm/annotation/ForceInline;": lib.MEMBER_FORCE_INLINE,
    "Ljdk/internal/vm/annotation/DontInline;": lib.MEMBER_DONT_INLINE,
    "Ljdk/internal/vm/annotation/IntrinsicCandidate;": lib.MEMBER_INTRINSIC,
    "Ljdk/internal/vm/annotation/Stable;": lib.MEMBER_STABLE,
    "Ljdk/internal/vm/annotation/ReservedStackAccess;": lib.MEMBER_RESERVED_STACK,
    "Ljava/lang/invoke/MethodHandle$PolymorphicSignature;": lib.MEMBER_POLYMORPHIC,
}
_ONLY_OF_INNER_CLASSES = Access.PRIVATE | Access.PROTECTED | Access.STATIC

# These may be set again, but only to something that means the same.
_TREATED_AS_STABLE = {
    ("java/lang/invoke/LambdaForm", "vmentry"),
    ("java/lang/invoke/MemberName", "method"),
}


def read_attribute(classfile: ClassFile, holder: Attributed, name: str) -> Reader | None:
    attribute = recognized_attribute(classfile, holder, name)
    return Reader(classfile.pool, attribute) if attribute else None


def inner_classes(classfile: ClassFile) -> list[tuple[int, ...]]:
    """Empty, as on HotSpot, if the chain of this class's outer classes has no end."""
    reader = read_attribute(classfile, classfile, "InnerClasses")
    rows = [reader.u2s(4) for _ in range(reader.u2())] if reader else []
    outer_of = {row[0]: row[1] for row in rows}
    index = classfile.this_index
    for _ in range(len(rows) + 1):
        if not (index := outer_of.get(index, 0)):
            return rows
    return []


def _skip_element_value(reader: Reader) -> None:
    tag = chr(reader.u1())
    if tag == "@":
        _read_annotation(reader)
    elif tag == "[":
        for _ in range(reader.u2()):
            _skip_element_value(reader)
    else:
        reader.take(4 if tag == "e" else 2)


def _read_annotation(reader: Reader) -> str:
    name = reader.pool.text(reader.u2())
    for _ in range(reader.u2()):
        reader.u2()
        _skip_element_value(reader)
    return name


def _vm_flags(member: Member) -> int:
    if (member.owner.name, member.name) in _TREATED_AS_STABLE:
        stable: int = lib.MEMBER_STABLE
        return stable
    reader = read_attribute(member.owner, member, "RuntimeVisibleAnnotations")
    return (
        sum(_VM_ANNOTATIONS.get(_read_annotation(reader), 0) for _ in range(reader.u2()))
        if reader
        else 0
    )


def _pool_words(table: TableWriter, pool: ConstantPool) -> list[int]:
    texts = [entry for entry in pool.entries if type(entry) is bytes]
    start = table.raw(b"\0".join([*texts, b""]))[0]
    offsets: Iterator[int] = accumulate([len(text) + 1 for text in texts], initial=start)
    words = [
        next(offsets)
        if tag == 1
        else 0
        if not tag
        else entry[0]
        if len(entry) == 1
        else entry[0] << 16 | entry[1]
        for tag, entry in zip(pool.tags, pool.entries, strict=True)
    ]
    for wide in Tag.LONG, Tag.DOUBLE:
        index = 0
        while (index := pool.tags.find(wide, index + 1)) > 0:
            words[index : index + 2] = divmod(words[index], 1 << 32)
    return words


def _access(classfile: ClassFile, flags: int) -> int:
    if flags & Access.INTERFACE and classfile.major_version < 50:
        flags |= Access.ABSTRACT
    return flags & 0x763F


def _modifiers(classfile: ClassFile) -> int:
    flags = classfile.access & ~_ONLY_OF_INNER_CLASSES
    for inner, _, _, inner_flags in inner_classes(classfile):
        if inner and classfile.pool.class_name(inner) == classfile.name:
            flags = inner_flags
            break
    return _access(classfile, flags) & ~Access.SUPER


def class_table(classfile: ClassFile, is_trusted: bool) -> bytes:
    table = TableWriter("ClassTable")
    words = _pool_words(table, classfile.pool)
    entries = classfile.pool.entries

    def common(member: Member, access: int) -> tuple[int, int, int, int]:
        flags = _vm_flags(member) if is_trusted else 0
        return words[member.name_index], words[member.descriptor_index], access, flags

    def field_info(field: Field) -> tuple[int, ...]:
        value = read_attribute(classfile, field, "ConstantValue") if field.is_static else None
        return *common(field, field.access & 0x50DF), value.u2() if value else 0

    def method_info(method: Method) -> tuple[int, ...]:
        return *common(method, method.access & 0x1DFF), len(method.argument_kinds)

    def class_list(name: str) -> Span:
        reader = read_attribute(classfile, classfile, name)
        return table.items("uint16_t", reader.u2_list()) if reader else (0, 0)

    order = sorted(
        classfile.methods, key=lambda m: (entries[m.name_index], entries[m.descriptor_index])
    )
    bootstraps = [
        (
            bootstrap.handle,
            is_linked_by_vm(classfile, bootstrap),
            table.items("uint16_t", bootstrap.arguments),
        )
        for bootstrap in (
            classfile.bootstraps if read_attribute(classfile, classfile, "BootstrapMethods") else ()
        )
    ]
    nest_host = read_attribute(classfile, classfile, "NestHost")
    return table.finish(
        tags=table.raw(classfile.pool.tags),
        pool=table.items("uint32_t", words),
        interfaces=table.items("uint16_t", classfile.interface_indexes),
        fields=table.items("FieldInfo", [field_info(field) for field in classfile.fields]),
        methods=table.items("MethodInfo", [method_info(method) for method in classfile.methods]),
        method_order=table.items("uint16_t", [method.index for method in order]),
        bootstraps=table.items("BootstrapInfo", bootstraps),
        nest_members=class_list("NestMembers"),
        permitted=class_list("PermittedSubclasses"),
        major_version=classfile.major_version,
        minor_version=classfile.minor_version,
        access=_access(classfile, classfile.access & ~_ONLY_OF_INNER_CLASSES),
        modifiers=_modifiers(classfile),
        this_index=classfile.this_index,
        super_index=classfile.super_index,
        nest_host=nest_host.u2() if nest_host else 0,
        is_record=bool(read_attribute(classfile, classfile, "Record")),
    )
