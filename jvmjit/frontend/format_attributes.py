"""Format checks of attributes (JVMS 4.7).

An attribute that is unknown, out of place or newer than its class file is ignored, whatever it
holds. Annotations are left to reflection, and stack maps to the verifier.
"""

import struct
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from .classfile import Access, Attribute, Attributed, ClassFile, Code, Field, Method, Reader, Tag
from .errors import ClassFormatError, NoClassDefFoundError
from .format_flags import is_module, legal_for_class
from .format_pool import check_text, grammar_of

_FIRST_VERSION = {
    "AnnotationDefault": 49,
    "EnclosingMethod": 49,
    "LocalVariableTypeTable": 49,
    "RuntimeInvisibleAnnotations": 49,
    "RuntimeInvisibleParameterAnnotations": 49,
    "RuntimeInvisibleTypeAnnotations": 49,
    "RuntimeVisibleAnnotations": 49,
    "RuntimeVisibleParameterAnnotations": 49,
    "RuntimeVisibleTypeAnnotations": 49,
    "Signature": 49,
    "StackMapTable": 50,
    "BootstrapMethods": 51,
    "NestHost": 55,
    "NestMembers": 55,
    "Record": 60,
    "PermittedSubclasses": 61,
}
_REPEATABLE = frozenset(("Deprecated", "Synthetic"))

_UTF8 = int(Tag.UTF8)
_LOADABLE_TAGS = (
    *(Tag.INTEGER, Tag.FLOAT, Tag.LONG, Tag.DOUBLE, Tag.CLASS, Tag.STRING),
    *(Tag.METHOD_HANDLE, Tag.METHOD_TYPE, Tag.DYNAMIC),
)
_CONSTANT_TAG_OF_DESCRIPTOR = {
    **dict.fromkeys("ZBCSI", Tag.INTEGER),
    "J": Tag.LONG,
    "F": Tag.FLOAT,
    "D": Tag.DOUBLE,
    "Ljava/lang/String;": Tag.STRING,
}
_ONE_INDEX, _TWO_INDEXES = struct.Struct(">H"), struct.Struct(">HH")
_INNER_CLASS, _VARIABLE = struct.Struct(">4H"), struct.Struct(">5H")

_Check = Callable[[ClassFile, Attribute], object]
_Variable = tuple[int, int, int, int]  # what identifies one: start, length, name and slot


def recognized_attribute(classfile: ClassFile, holder: Attributed, name: str) -> Attribute | None:
    """The attribute, unless the class file is too old for it, in which case nothing checked it."""
    if classfile.major_version < _FIRST_VERSION.get(name, 0):
        return None
    return holder.attribute(name)


def _wrong_length(attribute: Attribute) -> ClassFormatError:
    return ClassFormatError(f"Wrong {attribute.name} attribute length {len(attribute.data)}")


def _fields(attribute: Attribute, layout: struct.Struct) -> tuple[Any, ...]:
    if len(attribute.data) != layout.size:
        raise _wrong_length(attribute)
    return layout.unpack(attribute.data)


def _rows(attribute: Attribute, row: struct.Struct, count_size: int = 2) -> Iterator[Any]:
    """The rows of an attribute that is a count and a table."""
    data = attribute.data
    if len(data) != count_size + row.size * int.from_bytes(data[:count_size]):
        raise _wrong_length(attribute)
    return row.iter_unpack(data[count_size:])


def _check_all(classfile: ClassFile, found: list[Attribute], checks: Mapping[str, _Check]) -> None:
    seen = set()
    for attribute in found:
        name = attribute.name
        if name in checks and classfile.major_version >= _FIRST_VERSION.get(name, 0):
            if name in seen and name not in _REPEATABLE:
                raise ClassFormatError(f"Multiple '{name}' attributes")
            seen.add(name)
            checks[name](classfile, attribute)


def _checked_elsewhere(classfile: ClassFile, attribute: Attribute) -> None:
    """For attributes of which it only matters here that there is at most one."""


def _check_empty(classfile: ClassFile, attribute: Attribute) -> None:
    if attribute.data:
        raise _wrong_length(attribute)


def _one_index(tag: Tag) -> _Check:
    return lambda classfile, attribute: classfile.pool.entry(*_fields(attribute, _ONE_INDEX), tag)


def _check_class_list(classfile: ClassFile, attribute: Attribute) -> None:
    for (index,) in _rows(attribute, _ONE_INDEX):
        classfile.pool.entry(index, Tag.CLASS)


def _check_method_parameters(classfile: ClassFile, attribute: Attribute) -> None:
    """Only its length is checked (JVMS 4.8). The names wait until reflection asks."""
    _rows(attribute, _TWO_INDEXES, count_size=1)


def _check_enclosing_method(classfile: ClassFile, attribute: Attribute) -> None:
    owner, method = _fields(attribute, _TWO_INDEXES)
    classfile.pool.entry(owner, Tag.CLASS)
    if method:
        classfile.pool.entry(method, Tag.NAME_AND_TYPE)


def _check_inner_classes(classfile: ClassFile, attribute: Attribute) -> None:
    pool, version = classfile.pool, classfile.major_version
    if version < 49:  # trailing bytes were tolerated
        length = 2 + _INNER_CLASS.size * int.from_bytes(attribute.data[:2])
        attribute = attribute._replace(data=attribute.data[:length])
    rows = list(_rows(attribute, _INNER_CLASS))
    for inner, outer, name, flags in rows:
        pool.entry(inner, Tag.CLASS)
        if outer and pool.class_name(outer).startswith("["):
            raise ClassFormatError("Outer class is an array class in InnerClasses attribute")
        if name:
            pool.entry(name, _UTF8)
        if inner == outer:
            raise ClassFormatError("Class is both outer and inner class")
        if is_module(flags, version):
            raise NoClassDefFoundError(f"{classfile.name} has an inner class with ACC_MODULE set")
        if not legal_for_class(flags, version):
            raise ClassFormatError(f"Illegal inner class modifiers 0x{flags:X}")
    if version >= 49 and len(set(rows)) < len(rows):
        raise ClassFormatError("Duplicate entry in InnerClasses attribute")


def _check_bootstrap_methods(classfile: ClassFile, attribute: Attribute) -> None:
    length = 2
    for handle, arguments in classfile.bootstraps:
        classfile.pool.entry(handle, Tag.METHOD_HANDLE)
        for argument in arguments:
            classfile.pool.entry(argument, *_LOADABLE_TAGS)
        length += 4 + 2 * len(arguments)
    if length != len(attribute.data):
        raise _wrong_length(attribute)


def _check_nest_members(classfile: ClassFile, attribute: Attribute) -> None:
    if classfile.attribute("NestHost"):
        raise ClassFormatError("Conflicting NestHost and NestMembers attributes")
    _check_class_list(classfile, attribute)


def _check_permitted_subclasses(classfile: ClassFile, attribute: Attribute) -> None:
    if classfile.access & Access.FINAL:
        raise ClassFormatError("PermittedSubclasses attribute in final class")
    _check_class_list(classfile, attribute)


def _check_record(classfile: ClassFile, attribute: Attribute) -> None:
    pool, grammar = classfile.pool, grammar_of(classfile)
    reader = Reader(pool, attribute)
    for _ in range(reader.u2()):
        check_text(pool, reader.u2(), grammar.field_name, "field name")
        check_text(pool, reader.u2(), grammar.field_signature, "field signature")
        _check_all(classfile, reader.attributes(), _RECORD_COMPONENT_CHECKS)
    if not reader.at_end:
        raise _wrong_length(attribute)


_RECORD_COMPONENT_CHECKS: dict[str, _Check] = {
    "Signature": _one_index(Tag.UTF8),
    "RuntimeVisibleAnnotations": _checked_elsewhere,
    "RuntimeInvisibleAnnotations": _checked_elsewhere,
    "RuntimeVisibleTypeAnnotations": _checked_elsewhere,
    "RuntimeInvisibleTypeAnnotations": _checked_elsewhere,
}
_COMMON_CHECKS = _RECORD_COMPONENT_CHECKS | {"Synthetic": _check_empty, "Deprecated": _check_empty}
_STATIC_FIELD_CHECKS = _COMMON_CHECKS | {"ConstantValue": _checked_elsewhere}
_METHOD_CHECKS = _COMMON_CHECKS | {
    "Code": _checked_elsewhere,
    "Exceptions": _check_class_list,
    "MethodParameters": _check_method_parameters,
    "AnnotationDefault": _checked_elsewhere,
    "RuntimeVisibleParameterAnnotations": _checked_elsewhere,
    "RuntimeInvisibleParameterAnnotations": _checked_elsewhere,
}
_CODE_CHECKS = {"StackMapTable": _checked_elsewhere}
_CLASS_CHECKS = _COMMON_CHECKS | {
    "SourceFile": _one_index(Tag.UTF8),
    "SourceDebugExtension": _checked_elsewhere,
    "InnerClasses": _check_inner_classes,
    "EnclosingMethod": _check_enclosing_method,
    "BootstrapMethods": _check_bootstrap_methods,
    "NestHost": _one_index(Tag.CLASS),
    "NestMembers": _check_nest_members,
    "PermittedSubclasses": _check_permitted_subclasses,
    "Record": _check_record,
}


def check_class_attributes(classfile: ClassFile) -> None:
    _check_all(classfile, classfile.attributes, _CLASS_CHECKS)


def check_field_attributes(field: Field) -> None:
    if not field.is_static:
        _check_all(field.owner, field.attributes, _COMMON_CHECKS)
        return
    _check_all(field.owner, field.attributes, _STATIC_FIELD_CHECKS)
    if constant := field.attribute("ConstantValue"):
        if field.descriptor not in _CONSTANT_TAG_OF_DESCRIPTOR:
            raise ClassFormatError(f"Unable to set initial value of field {field.name}")
        (index,) = _fields(constant, _ONE_INDEX)
        field.owner.pool.entry(index, _CONSTANT_TAG_OF_DESCRIPTOR[field.descriptor])


def check_method_attributes(method: Method) -> None:
    _check_all(method.owner, method.attributes, _METHOD_CHECKS)
    if code := method.code:
        _check_code(method.owner, code)


def _check_code(classfile: ClassFile, code: Code) -> None:
    """JVMS 4.7.3. Whether an offset starts an instruction is for the verifier to say."""
    length = len(code.bytecode)
    if not 0 < length <= 0xFFFF:
        raise ClassFormatError(f"Invalid method Code length {length}")
    for start, end, target, catch_type in code.handlers:
        if not start < end <= length:
            raise ClassFormatError("Illegal exception table range")
        if target >= length:
            raise ClassFormatError("Illegal exception table handler")
        if catch_type:
            classfile.pool.entry(catch_type, Tag.CLASS)
    _check_all(classfile, code.attributes, _CODE_CHECKS)
    has_generics = classfile.major_version >= 49
    variables: list[_Variable] = []
    generic_variables: list[_Variable] = []
    for attribute in code.attributes:
        if attribute.name == "LineNumberTable":
            if max(_rows(attribute, _TWO_INDEXES), default=(0,))[0] >= length:
                raise ClassFormatError("Invalid pc in LineNumberTable")
        elif attribute.name == "LocalVariableTable":
            variables += _check_variables(classfile, code, attribute)
        elif attribute.name == "LocalVariableTypeTable" and has_generics:
            generic_variables += _check_variables(classfile, code, attribute)
    if variables and has_generics:
        _check_variables_agree(variables, generic_variables)


def _check_variables(classfile: ClassFile, code: Code, attribute: Attribute) -> list[_Variable]:
    """JVMS 4.7.13 and 4.7.14."""
    pool, grammar = classfile.pool, grammar_of(classfile)
    code_length = len(code.bytecode)
    is_generic = attribute.name == "LocalVariableTypeTable"
    variables = []
    for start, length, name, descriptor, slot in _rows(attribute, _VARIABLE):
        if start >= code_length or start + length > code_length:
            raise ClassFormatError(f"Invalid range {start}+{length} in {attribute.name}")
        check_text(pool, name, grammar.field_name, "field name")
        if is_generic:
            pool.entry(descriptor, _UTF8)
        else:
            check_text(pool, descriptor, grammar.field_signature, "field signature")
        is_wide = not is_generic and pool.entries[descriptor] in (b"J", b"D")
        if slot + is_wide >= code.max_locals:
            raise ClassFormatError(f"Invalid index {slot} in {attribute.name}")
        variables.append((start, length, name, slot))
    return variables


def _check_variables_agree(variables: list[_Variable], generic_variables: list[_Variable]) -> None:
    distinct, distinct_generic = set(variables), set(generic_variables)
    if len(distinct) < len(variables):
        raise ClassFormatError("Duplicated LocalVariableTable attribute entry")
    if len(distinct_generic) < len(generic_variables):
        raise ClassFormatError("Duplicated LocalVariableTypeTable attribute entry")
    if not distinct_generic <= distinct:
        raise ClassFormatError("LocalVariableTypeTable entry matches no LocalVariableTable entry")
