"""Answers the runtime's questions about classes. Each answer depends on the question alone."""

from collections.abc import Callable
from typing import Any

from jvmjit._runtime import ffi, lib
from jvmjit.frontend.classfile import encode_text, parse
from jvmjit.frontend.errors import LinkageError
from jvmjit.frontend.format_check import check_format
from jvmjit.records.memory import address_of, classfile_of, method_of, record, remember_classfile
from jvmjit.records.tables import TableWriter, bytes_table, error_table

from .call_sites import generate
from .class_table import class_table
from .details_table import details_table
from .layout import Layout
from .spare_file import SpareFile

_layouts: dict[int, Layout] = {}  # of the classes that have subtypes, by record
_spare_file = SpareFile()


def _publish(table: bytes) -> int:
    memory = lib.arena_allocate(len(table))
    ffi.memmove(memory, table, len(table))
    return address_of(memory)


def _parse_class(start: int, length: int, flags: int) -> int:
    data = bytes(ffi.buffer(record("char", start), length)) if length else b""
    classfile = parse(data, preview=bool(flags & lib.DEFINE_PREVIEW))
    if not flags & lib.DEFINE_UNCHECKED:
        check_format(classfile)
    table = _publish(class_table(classfile, bool(flags & lib.DEFINE_TRUSTED)))
    remember_classfile(table, classfile)
    return table


def _layout(known: Any, superclass: Any, interfaces: Any) -> Layout:
    return Layout(
        classfile_of(known),
        _layout_of(superclass) if superclass else None,
        [_layout_of(interfaces[i]) for i in range(known.table.interfaces.count)],
        address_of(known.package),
        known.is_boot,
    )


def _layout_of(known: Any) -> Layout:
    address = address_of(known)
    if address not in _layouts:
        _layouts.setdefault(address, _layout(known, known.super, known.interfaces))
    return _layouts[address]


def _lay_out(draft: int, parents: int) -> int:
    direct = record("Class *", parents)
    return _publish(_layout(record("Class", draft), direct[0], direct + 1).table())


def _verify(address: int) -> int:
    with _spare_file.lent_to_import("jvmjit.frontend.verifier"):
        from jvmjit.frontend.verifier import Superclass, verify

    verified = above = record("Class", address)
    superclasses = []
    while above := above.super:
        superclasses.append(Superclass(classfile_of(above), above.package == verified.package))
    table = TableWriter("VerificationTable")
    constraints = [
        (table.text(each.source), table.text(each.target), table.text(each.message))
        for each in verify(classfile_of(verified), superclasses)
    ]
    return _publish(table.finish(constraints=table.items("TypeConstraint", constraints)))


def _list_details(address: int) -> int:
    return _publish(details_table(classfile_of(record("Class", address))))


def _link_call_site(address: int, index: int) -> int:
    return _publish(bytes_table(generate(classfile_of(record("Class", address)), index) or b""))


def _explain_null(method: int, bci: int) -> int:
    with _spare_file.lent_to_import("jvmjit.frontend.null_messages"):
        from jvmjit.frontend.null_messages import describe_null_access

    return _publish(bytes_table(encode_text(describe_null_access(method_of(method), bci) or "")))


_QUESTIONS: dict[int, Callable[..., int]] = {
    lib.ASK_CLASS: _parse_class,
    lib.ASK_LAYOUT: _lay_out,
    lib.ASK_VERIFICATION: _verify,
    lib.ASK_DETAILS: _list_details,
    lib.ASK_CALL_SITE: _link_call_site,
    lib.ASK_NULL_MESSAGE: _explain_null,
}


def answer(kind: int, arguments: Any) -> int:
    """The address of the table."""
    question = _QUESTIONS[kind]
    try:
        return question(*arguments[0 : question.__code__.co_argcount])
    except LinkageError as error:
        return _publish(error_table(error))
