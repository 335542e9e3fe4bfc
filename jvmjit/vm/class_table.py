"""The table of what a class's bytes say, for the runtime."""

from itertools import accumulate

from jvmjit._runtime import lib
from jvmjit.frontend.classfile import Access, ClassFile, ConstantPool, Field, Member, Method, Tag
from jvmjit.records.tables import Span, TableWriter

from .attributes import annotation_types, own_inner_class, read_attribute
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
# The flags that JVMS 4.1 and 4.7.6, 4.5 and 4.6 assign. The others are ignored.
_CLASS_FLAGS, _FIELD_FLAGS, _METHOD_FLAGS = 0x763F, 0x50DF, 0x1DFF

# These may be set again, but only to something that means the same.
_TREATED_AS_STABLE = {
    ("java/lang/invoke/LambdaForm", "vmentry"),
    ("java/lang/invoke/MemberName", "method"),
}


def _vm_flags(member: Member) -> int:
    if (member.owner.name, member.name) in _TREATED_AS_STABLE:
        stable: int = lib.MEMBER_STABLE
        return stable
    return sum(_VM_ANNOTATIONS.get(each, 0) for each in annotation_types(member.owner, member))


def _pool_words(table: TableWriter, pool: ConstantPool) -> list[int]:
    """A word for each entry: a text's offset, or its fields. A long or double fills two."""
    texts = [entry for entry in pool.entries if type(entry) is bytes]
    start = table.raw(b"\0".join([*texts, b""]))[0]
    offsets = accumulate([len(text) + 1 for text in texts], initial=start)
    words = []
    for entry in pool.entries:
        if type(entry) is bytes:
            words.append(next(offsets))
        elif entry is None:
            words.append(0)
        else:
            words.append(entry[0] if len(entry) == 1 else entry[0] << 16 | entry[1])
    for wide in Tag.LONG, Tag.DOUBLE:
        index = 0
        while (index := pool.tags.find(wide, index + 1)) > 0:
            words[index : index + 2] = divmod(words[index], 1 << 32)
    return words


def _access(classfile: ClassFile, flags: int) -> int:
    if flags & Access.INTERFACE and classfile.major_version < 50:
        flags |= Access.ABSTRACT
    return flags & _CLASS_FLAGS


def _modifiers(classfile: ClassFile) -> int:
    """What `Class.getModifiers` returns."""
    nested = own_inner_class(classfile)
    flags = nested.access if nested else classfile.access & ~_ONLY_OF_INNER_CLASSES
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
        return *common(field, field.access & _FIELD_FLAGS), value.u2() if value else 0

    def method_info(method: Method) -> tuple[int, ...]:
        return *common(method, method.access & _METHOD_FLAGS), len(method.argument_kinds)

    def class_list(name: str) -> Span:
        reader = read_attribute(classfile, classfile, name)
        return table.items("uint16_t", reader.u2_list()) if reader else (0, 0)

    order = sorted(
        classfile.methods, key=lambda m: (entries[m.name_index], entries[m.descriptor_index])
    )
    has_bootstraps = read_attribute(classfile, classfile, "BootstrapMethods")
    bootstraps = [
        (each.handle, is_linked_by_vm(classfile, each), table.items("uint16_t", each.arguments))
        for each in (classfile.bootstraps if has_bootstraps else ())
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
