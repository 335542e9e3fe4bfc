"""A record's `toString`, `hashCode` and `equals`, with the results of JDK 25's `ObjectMethods`.

The order in which components are visited is the JDK's too, since their methods can observe it.
"""

from collections.abc import Sequence

from jvmjit.frontend.classfile import ClassFile, MemberRef, ReferenceKind
from jvmjit.frontend.classwriter import ClassWriter, CodeWriter, Label

from ..attributes import own_inner_class
from .concatenation import Part, Variable, return_joined
from .site import OBJECT, STRING, Site, add_link_method, is_reference, require, with_locals

_BOXES_WITH_OWN_RULES = {"Z": "Boolean", "J": "Long", "F": "Float", "D": "Double"}
_MAX_COMPONENTS = 255  # as many as a constructor can take


def object_method(site: Site) -> ClassWriter:
    """`ObjectMethods.bootstrap`."""
    host = site.host
    require(site.take_class() == host.name)
    names = site.take_string()
    components = _take_components(site)
    record = f"L{host.name};"
    shapes = {
        "toString": ((record,), STRING),
        "hashCode": ((record,), "I"),
        "equals": ((record, OBJECT), "Z"),
    }
    require(shapes.get(site.name) == (site.parameters, site.result))
    writer = site.new_class("Record")
    code = add_link_method(writer, site.parameters, site.result)
    if site.name == "toString":
        _write_to_string(code, _simple_name(host), names.split(";") if names else [], components)
    elif site.name == "hashCode":
        _write_hash_code(code, components)
    else:
        _write_equals(code, host.name, components)
    return writer


def _take_components(site: Site) -> list[MemberRef]:
    components = []
    while site.has_arguments:
        getter = site.take_handle()
        field = site.host.own_member(getter.member)
        require(getter.kind == ReferenceKind.GET_FIELD and field and not field.is_static)
        components.append(getter.member)
    require(len(components) <= _MAX_COMPONENTS)
    return components


def _simple_name(host: ClassFile) -> str:
    """What `Class.getSimpleName` returns."""
    nested = own_inner_class(host)
    if nested and (nested.outer_index or host.attribute("EnclosingMethod")):
        return host.pool.text(nested.name_index) if nested.name_index else ""
    return host.name.rpartition("/")[2]


def _read(code: CodeWriter, record_local: int, component: MemberRef) -> CodeWriter:
    return code.load(OBJECT, record_local).with_member("getfield", *component)


def _write_to_string(
    code: CodeWriter, record_name: str, names: Sequence[str], components: Sequence[MemberRef]
) -> None:
    require(len(names) == len(components) and all(names))
    if not components:
        code.push(record_name + "[]").emit("areturn")
        return
    parts: list[Part] = []
    variables = with_locals([component.descriptor for component in components], 2)
    for name, component, variable in zip(names, components, variables, strict=True):
        _read(code, 0, component).store(*variable)
        parts += [f", {name}=" if parts else f"{record_name}[{name}=", Variable(*variable)]
    return_joined(code, [*parts, "]"])


def _write_hash_code(code: CodeWriter, components: Sequence[MemberRef]) -> None:
    total, value = 2, 3
    code.push(0).store("I", total)
    for component in components:
        type_, next_component = component.descriptor, Label()
        code.load("I", total).push(31).emit("imul").store("I", total)
        _read(code, 0, component)
        if is_reference(type_):
            code.store(type_, value).load(type_, value).emit("ifnull", next_component)
            code.load(type_, value)
            code.with_member("invokevirtual", "java/lang/Object", "hashCode", "()I")
        elif box := _BOXES_WITH_OWN_RULES.get(type_):
            code.with_member("invokestatic", "java/lang/" + box, "hashCode", f"({type_})I")
        code.load("I", total).emit("iadd").store("I", total).place(next_component)
    code.load("I", total).emit("ireturn")


def _write_equals(code: CodeWriter, record: str, components: Sequence[MemberRef]) -> None:
    equal, different = Label(), Label()
    code.emit("aload_0").emit("aload_1").emit("if_acmpeq", equal)
    code.emit("aload_1").with_class("instanceof", record).emit("ifeq", different)
    code.emit("aload_1").with_class("checkcast", record).emit("astore_1")
    for component in reversed(components):
        _read(code, 0, component)
        _read(code, 1, component)
        _jump_unless_equal(code, component.descriptor, different)
    code.place(equal)
    code.push(1).emit("ireturn").place(different)
    code.push(0).emit("ireturn")


def _jump_unless_equal(code: CodeWriter, type_: str, different: Label) -> None:
    """Compare the two values on top of the stack."""
    if is_reference(type_):
        mine, theirs, same = 3, 4, Label()
        code.store(type_, theirs).store(type_, mine)
        code.load(type_, mine).load(type_, theirs).emit("if_acmpeq", same)
        code.load(type_, mine).emit("ifnull", different)
        code.load(type_, mine).load(type_, theirs)
        code.with_member("invokevirtual", "java/lang/Object", "equals", f"({OBJECT})Z")
        code.emit("ifeq", different).place(same)
    elif type_ in "FD":
        box = "java/lang/" + _BOXES_WITH_OWN_RULES[type_]
        code.with_member("invokestatic", box, "compare", f"({type_ * 2})I").emit("ifne", different)
    elif type_ == "J":
        code.emit("lcmp").emit("ifne", different)
    else:
        code.emit("if_icmpne", different)
