"""A whole class file (JVMS 4.1) as text: its header, pool, members and attributes."""

from jvmjit.frontend.classfile import Access, ClassFile, Code, Field, Method
from jvmjit.frontend.errors import ClassFormatError, LinkageError
from jvmjit.frontend.format_check import check_format
from jvmjit.frontend.format_pool import grammar_of
from jvmjit.frontend.verifier import Frame, frames_of

from ..java_names import dotted, java_type
from ..messages import describe_fault
from .attributes import list_attributes, list_bytes
from .constants import constant, list_pool
from .instructions import list_instructions
from .text import (
    CLASS_FLAGS,
    FIELD_FLAGS,
    METHOD_FLAGS,
    FlagNames,
    Lines,
    commented,
    flag_words,
    flags_line,
    indented,
)

_NOT_MODIFIERS = {"super", "interface", "annotation", "enum", "module"}
_NOT_MODIFIERS |= {"synthetic", "bridge", "varargs", "strict"}


def _modifiers(flags: int, names: FlagNames) -> list[str]:
    return [word for word in flag_words(flags, names) if word not in _NOT_MODIFIERS]


def _class_declaration(classfile: ClassFile) -> str:
    def name(index: int) -> str:
        return dotted(constant(classfile.pool, index))

    if classfile.access & Access.MODULE:
        return name(classfile.this_index)
    if classfile.is_interface:
        words = [*_modifiers(classfile.access & ~Access.ABSTRACT, CLASS_FLAGS), "interface"]
    else:
        words = [*_modifiers(classfile.access, CLASS_FLAGS), "class"]
    words.append(name(classfile.this_index))
    if classfile.super_index and name(classfile.super_index) != "java.lang.Object":
        words += "extends", name(classfile.super_index)
    if interfaces := ", ".join(map(name, classfile.interface_indexes)):
        words += "extends" if classfile.is_interface else "implements", interfaces
    return " ".join(words)


def _list_header(classfile: ClassFile) -> Lines:
    yield f"size: {len(classfile.data)} bytes"
    yield f"minor version: {classfile.minor_version}"
    yield f"major version: {classfile.major_version}"
    yield flags_line(classfile.access, CLASS_FLAGS)
    for label, index in ("this", classfile.this_index), ("super", classfile.super_index):
        line = f"{label}_class: #{index}"
        yield commented(line, constant(classfile.pool, index)) if index else line
    yield (
        f"interfaces: {len(classfile.interface_indexes)}, fields: {len(classfile.fields)},"
        f" methods: {len(classfile.methods)}, attributes: {len(classfile.attributes)}"
    )


def _list_field(field: Field) -> Lines:
    words = *_modifiers(field.access, FIELD_FLAGS), java_type(field.descriptor), field.name
    yield " ".join(words) + ";"
    yield f"  descriptor: {field.descriptor}"
    yield f"  {flags_line(field.access, FIELD_FLAGS)}"
    yield from indented(list_attributes(field.owner.pool, field.attributes))


def _has_signature(method: Method) -> bool:
    descriptor = method.owner.pool.entries[method.descriptor_index]
    return bool(grammar_of(method.owner).method_signature.fullmatch(descriptor))


def _method_declaration(method: Method) -> str:
    words = _modifiers(method.access, METHOD_FLAGS)
    if not _has_signature(method):
        return " ".join([*words, method.name]) + ";"
    parameters = ", ".join(map(java_type, method.signature.parameters))
    return " ".join([*words, java_type(method.signature.result), f"{method.name}({parameters});"])


def _list_code(method: Method, code: Code, with_frames: bool) -> Lines:
    pool = method.owner.pool
    arguments = len(method.argument_kinds) if _has_signature(method) else "?"
    yield f"stack={code.max_stack}, locals={code.max_locals}, args_size={arguments}"
    frames: dict[int, Frame] = {}
    if with_frames:
        try:
            frames = frames_of(method)
        except LinkageError as error:
            yield f"<no frames: {describe_fault(error)}>"
    yield from list_instructions(pool, code.bytecode, frames)
    if code.handlers:
        yield "Exception table:"
        yield "   from    to  target  type"
        for start, end, target, caught in code.handlers:
            yield f"  {start:5} {end:5}  {target:6}  {constant(pool, caught) if caught else 'any'}"
    yield from list_attributes(pool, code.attributes)


def _list_method(method: Method, with_frames: bool) -> Lines:
    yield _method_declaration(method)
    yield f"  descriptor: {method.descriptor}"
    yield f"  {flags_line(method.access, METHOD_FLAGS)}"
    body = method.attribute("Code")
    if body:
        try:
            code = method.code
        except ClassFormatError as error:
            yield from indented(list_bytes(body, f"malformed: {error}"))
        else:
            assert code
            yield "  Code:"
            yield from indented(indented(_list_code(method, code, with_frames)))
    others = [each for each in method.attributes if each is not body]
    yield from indented(list_attributes(method.owner.pool, others))


def list_class(classfile: ClassFile, with_frames: bool = False) -> Lines:
    yield _class_declaration(classfile)
    yield from indented(_list_header(classfile))
    if with_frames and classfile.methods:
        try:
            check_format(classfile)  # the verifier relies on it
        except LinkageError as error:
            with_frames = False
            yield f"  <no frames: {describe_fault(error)}>"
    yield "Constant pool:"
    yield from indented(list_pool(classfile.pool))
    yield "{"
    members = [_list_field(field) for field in classfile.fields]
    members += [_list_method(method, with_frames) for method in classfile.methods]
    for number, lines in enumerate(members):
        if number:
            yield ""
        yield from indented(lines)
    yield "}"
    yield from list_attributes(classfile.pool, classfile.attributes)
