"""Format checking (JVMS 4.8): what must hold of a parsed class file before it is defined.

Once it passes, every pool index in the pool, the members and the recognized attributes has the
right tag, so the runtime follows them unchecked. Indexes in bytecode are the verifier's concern,
and the names of parameters are reflection's.
"""

from collections.abc import Sequence

from .classfile import Access, ClassFile, Field, Member, Method
from .descriptors import MAX_ARGUMENT_WORDS, words
from .errors import ClassFormatError, NoClassDefFoundError
from .format_attributes import (
    check_class_attributes,
    check_field_attributes,
    check_method_attributes,
)
from .format_flags import is_module, legal_for_class, legal_for_field, legal_for_method
from .format_pool import Grammar, check_pool, check_text, grammar_of

_OBJECT = "java/lang/Object"


def check_format(classfile: ClassFile) -> None:
    name = classfile.name
    if is_module(classfile.access, classfile.major_version):
        raise NoClassDefFoundError(f"{name} is not a class because access_flag ACC_MODULE is set")
    try:
        check_pool(classfile)
        _check_header(classfile)
        grammar = grammar_of(classfile)
        for field in classfile.fields:
            _check_field(field, grammar)
        for method in classfile.methods:
            _check_method(method, grammar)
        _check_distinct(classfile.fields, "field")
        _check_distinct(classfile.methods, "method")
        check_class_attributes(classfile)
    except ClassFormatError as error:
        raise ClassFormatError(f"{error} in class file {name}") from None


def _check_header(classfile: ClassFile) -> None:
    """JVMS 4.1."""
    if not legal_for_class(classfile.access, classfile.major_version):
        raise ClassFormatError(f"Illegal class modifiers 0x{classfile.access:X}")
    name, super_name = classfile.name, classfile.super_name
    interfaces = [classfile.pool.class_name(index) for index in classfile.interface_indexes]
    if super_name is None and name != _OBJECT:
        raise ClassFormatError("Invalid superclass index 0")
    if classfile.is_interface and super_name != _OBJECT:
        raise ClassFormatError("Interfaces must have java.lang.Object as superclass")
    if name == _OBJECT and interfaces:
        raise ClassFormatError("java.lang.Object cannot implement an interface")
    for declared in name, super_name, *interfaces:
        if declared and declared.startswith("["):
            raise ClassFormatError(f'Bad class name "{declared}"')
    if len(set(interfaces)) < len(interfaces):
        raise ClassFormatError("Duplicate interface name")


def _check_field(field: Field, grammar: Grammar) -> None:
    """JVMS 4.5."""
    owner = field.owner
    check_text(owner.pool, field.name_index, grammar.field_name, "field name")
    check_text(owner.pool, field.descriptor_index, grammar.field_signature, "field signature")
    if not legal_for_field(field.access, owner.major_version, owner.is_interface):
        raise ClassFormatError(f"Field {field.name} has illegal modifiers 0x{field.access:X}")
    check_field_attributes(field)


def _check_method(method: Method, grammar: Grammar) -> None:
    """JVMS 4.6 and 2.9."""
    owner, name, flags = method.owner, method.name, method.access
    check_text(owner.pool, method.name_index, grammar.method_name, "method name")
    check_text(owner.pool, method.descriptor_index, grammar.method_signature, "method signature")
    if not legal_for_method(flags, owner.major_version, owner.is_interface, name):
        raise ClassFormatError(f"Method {name} has illegal modifiers 0x{flags:X}")
    kinds = method.argument_kinds
    if name[0] == "<":
        takes_nothing = name == "<clinit>" and owner.major_version >= 51
        if method.signature.result != "V" or (takes_nothing and kinds):
            raise ClassFormatError(f'Method {name} has illegal signature "{method.descriptor}"')
    argument_words = words(kinds)
    if argument_words > MAX_ARGUMENT_WORDS:
        raise ClassFormatError(f"Too many arguments in signature of method {name}")
    code = method.code
    if flags & (Access.NATIVE | Access.ABSTRACT):
        if code:
            raise ClassFormatError(f"Code attribute in native or abstract method {name}")
    elif not code:
        raise ClassFormatError(f"Absent Code attribute in method {name}")
    elif argument_words > code.max_locals:
        raise ClassFormatError(f"Arguments can't fit into locals of method {name}")
    check_method_attributes(method)


def _check_distinct(members: Sequence[Member], what: str) -> None:
    seen = set()
    for member in members:
        key = member.name, member.descriptor
        if key in seen:
            raise ClassFormatError(f'Duplicate {what} name "{key[0]}" with signature "{key[1]}"')
        seen.add(key)
