"""String concatenation (JLS 15.18.1), as `StringConcatFactory` specifies it.

Objects become strings first, from left to right. Their lengths then size the builder, so that it
does not have to grow. Each site calls `toString` itself and so has a type profile of its own.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from jvmjit.frontend.classwriter import ClassWriter, CodeWriter, Label

from .site import (
    OBJECT,
    STRING,
    Site,
    add_link_method,
    is_reference,
    require,
    with_locals,
    words_of,
)

_ARGUMENT_MARK, _CONSTANT_MARK = "\1", "\2"
_MARKS = re.compile("([\1\2])")
_MAX_ARGUMENT_WORDS = 200  # the factory's own limit
_MAX_PARTS = 2000  # keeps the code well below a method's 64 KB

_BUILDER = "java/lang/StringBuilder"
_LONGEST_TEXT = {"Z": 5, "C": 1, "B": 4, "S": 6, "I": 11, "J": 20, "F": 15, "D": 24}


class Variable(NamedTuple):
    descriptor: str
    local: int


Part = str | Variable


def plain(site: Site) -> ClassWriter:
    """`StringConcatFactory.makeConcat`."""
    return _write(site, _ARGUMENT_MARK * len(site.parameters))


def with_recipe(site: Site) -> ClassWriter:
    """`StringConcatFactory.makeConcatWithConstants`."""
    return _write(site, site.take_string())


def _write(site: Site, recipe: str) -> ClassWriter:
    require(site.result in (STRING, OBJECT) and words_of(site.parameters) <= _MAX_ARGUMENT_WORDS)
    require(recipe.count(_ARGUMENT_MARK) == len(site.parameters))
    # An argument's class may be inaccessible or even missing, so it is never named.
    parameters = [OBJECT if is_reference(p) and p != STRING else p for p in site.parameters]
    variables = iter(with_locals(parameters))
    parts: list[Part] = []
    for piece in _MARKS.split(recipe):
        if piece == _ARGUMENT_MARK:
            parts.append(Variable(*next(variables)))
        elif text := site.take_string() if piece == _CONSTANT_MARK else piece:
            parts.append(text)
    require(not site.has_arguments)
    writer = site.new_class("StringConcat")
    return_joined(add_link_method(writer, parameters, STRING), parts)
    return writer


def return_joined(code: CodeWriter, parts: Sequence[Part]) -> None:
    """Return the parts as one string. This overwrites the variables that hold references."""
    require(len(parts) <= _MAX_PARTS)
    variables = [part for part in parts if isinstance(part, Variable)]
    references = [variable for variable in variables if is_reference(variable.descriptor)]
    if len(parts) == len(variables) == 1 and not references:
        code.load(*variables[0])
        descriptor = f"({_appended_type(variables[0])}){STRING}"
        code.with_member("invokestatic", "java/lang/String", "valueOf", descriptor).emit("areturn")
        return
    for variable in references:
        _replace_by_text(code, variable)
    # The result must be a new object, but StringBuilder.toString shares the empty string.
    code.with_class("new", "java/lang/String").emit("dup")
    code.with_class("new", _BUILDER).emit("dup")
    _push_capacity(code, parts, references)
    code.with_member("invokespecial", _BUILDER, "<init>", "(I)V")
    for part in parts:
        _append(code, part)
    code.with_member("invokespecial", "java/lang/String", "<init>", f"(L{_BUILDER};)V")
    code.emit("areturn")


def _replace_by_text(code: CodeWriter, variable: Variable) -> None:
    null, done = Label(), Label()
    if variable.descriptor != STRING:
        code.load(*variable).emit("ifnull", null).load(*variable)
        code.with_member("invokevirtual", "java/lang/Object", "toString", "()" + STRING)
        code.store(*variable)
    code.load(*variable).emit("ifnonnull", done).place(null)
    code.push("null").store(*variable).place(done)


def _push_capacity(code: CodeWriter, parts: Sequence[Part], references: Sequence[Variable]) -> None:
    code.push(
        sum(len(p) if isinstance(p, str) else _LONGEST_TEXT.get(p.descriptor, 0) for p in parts)
    )
    for variable in references:
        code.load(*variable).with_member("invokevirtual", "java/lang/String", "length", "()I")
        code.emit("iadd")
    if references:
        # After an overflow it is for `append` to throw OutOfMemoryError.
        code.push(0x7FFFFFFF).emit("iand")


def _appended_type(variable: Variable) -> str:
    if is_reference(variable.descriptor):
        return STRING
    return "I" if variable.descriptor in "BS" else variable.descriptor


def _append(code: CodeWriter, part: Part) -> None:
    if isinstance(part, Variable):
        code.load(*part)
        appended = _appended_type(part)
    elif len(part) == 1:
        code.push(ord(part))
        appended = "C"
    else:
        code.push(part)
        appended = STRING
    code.with_member("invokevirtual", _BUILDER, "append", f"({appended})L{_BUILDER};")
