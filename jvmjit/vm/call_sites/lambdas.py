"""Lambdas and method references: the class that `LambdaMetafactory` specifies."""

from collections.abc import Sequence

from jvmjit.frontend.classfile import NEWEST_VERSION, Access, ReferenceKind
from jvmjit.frontend.classwriter import ClassWriter, CodeWriter, Label, u2
from jvmjit.frontend.descriptors import package_of, signature

from .conversions import boxes_to, convert, is_box
from .site import (
    LINK_METHOD,
    OBJECT,
    STRING,
    Handle,
    Site,
    add_link_method,
    class_name_of,
    is_reference,
    require,
    with_locals,
)

_FLAG_SERIALIZABLE, _FLAG_MARKERS, _FLAG_BRIDGES = 1, 2, 4

_CALL_OPCODES: dict[int, str] = {
    ReferenceKind.INVOKE_VIRTUAL: "invokevirtual",
    ReferenceKind.INVOKE_STATIC: "invokestatic",
    ReferenceKind.NEW_INVOKE_SPECIAL: "invokespecial",
    ReferenceKind.INVOKE_INTERFACE: "invokeinterface",
}
_SIGNATURE_POLYMORPHIC = ("java/lang/invoke/MethodHandle.invoke", "java/lang/invoke/VarHandle.")
_SERIALIZED_LAMBDA = "java/lang/invoke/SerializedLambda"
_SERIALIZED_LAMBDA_CONSTRUCTOR = f"(Ljava/lang/Class;{STRING * 3}I{STRING * 4}[{OBJECT})V"


def plain(site: Site) -> ClassWriter:
    """`LambdaMetafactory.metafactory`."""
    return _Lambda(site).write()


def with_flags(site: Site) -> ClassWriter:
    """`LambdaMetafactory.altMetafactory`."""
    function = _Lambda(site)
    flags = site.take_count()
    markers = [site.take_class() for _ in range(site.take_count() if flags & _FLAG_MARKERS else 0)]
    bridge_count = site.take_count() if flags & _FLAG_BRIDGES else 0
    bridges = [site.take_method_type() for _ in range(bridge_count)]
    if flags & _FLAG_SERIALIZABLE:
        markers.append("java/io/Serializable")
    writer = function.write(markers, bridges)
    if flags & _FLAG_SERIALIZABLE:
        function.add_write_replace(writer)
    return writer


def _may_need_subclass_access(site: Site, body: Handle) -> bool:
    """Whether a method that the host does not declare may be a protected one that it inherits.

    The lambda's class is no subclass, and could not call that.
    """
    host, parent = site.host.name, site.host.super_name or ""
    if parent == "java/lang/Object":
        return body.owner in (host, parent) and body.name in ("clone", "finalize")
    return body.owner == host or (body.owner == parent and package_of(parent) != package_of(host))


def _call_opcode(site: Site, body: Handle) -> str:
    declaration = site.host.own_member(body.member)
    if declaration:
        require(declaration.is_static == (body.kind == ReferenceKind.INVOKE_STATIC))
    else:
        require(not _may_need_subclass_access(site, body))
    require(
        body.owner[0] != "[" and not f"{body.owner}.{body.name}".startswith(_SIGNATURE_POLYMORPHIC)
    )
    if body.kind == ReferenceKind.INVOKE_SPECIAL:
        # How compilers named a private method before nestmates.
        require(declaration and declaration.access & Access.PRIVATE)
        return "invokeinterface" if body.in_interface else "invokevirtual"
    require(body.kind in _CALL_OPCODES)
    return _CALL_OPCODES[body.kind]


class _Lambda:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.erased_type = site.take_method_type()
        self.body = body = site.take_handle()
        self.checked_type = site.take_method_type()
        self.call_opcode = _call_opcode(site, body)
        self.captures = [(f"arg${n}", type_) for n, type_ in enumerate(site.parameters, 1)]
        self.constructor_type = f"({''.join(site.parameters)})V"

        # The body as a function: a receiver is its first parameter, a new object its result.
        self.body_parameters, self.body_result, _, _ = signature(body.descriptor)
        self.has_receiver = self.call_opcode in ("invokevirtual", "invokeinterface")
        if self.has_receiver:
            self.body_parameters = (f"L{body.owner};", *self.body_parameters)
        elif body.kind == ReferenceKind.NEW_INVOKE_SPECIAL:
            self.body_result = f"L{body.owner};"
        self._check_shape()

    def _check_shape(self) -> None:
        site, checked = self.site, signature(self.checked_type)
        require(site.result[0] == "L" and site.result != OBJECT)
        require(site.name not in (LINK_METHOD, "writeReplace") and not site.name.startswith("<"))
        given = site.parameters + checked.parameters
        require(len(given) == len(self.body_parameters))
        require(not self.has_receiver or is_reference(given[0]))
        exact = slice(self.has_receiver, len(site.parameters))
        require(given[exact] == self.body_parameters[exact])
        for source, target in zip(given, self.body_parameters, strict=True):
            require(is_reference(target) or not is_reference(source) or is_box(source))
        if is_reference(checked.result) and not is_reference(self.body_result):
            require(self.body_result != "V" and boxes_to(self.body_result, checked.result))

    def write(self, markers: Sequence[str] = (), bridges: Sequence[str] = ()) -> ClassWriter:
        site = self.site
        require(not site.has_arguments)
        require(len({self.erased_type, *bridges}) == 1 + len(bridges))
        interfaces = list(dict.fromkeys([class_name_of(site.result), *markers]))
        writer = site.new_class("Lambda", NEWEST_VERSION, interfaces)
        self._add_constructor(writer)
        self._add_forwarder(writer, Access.PUBLIC, self.erased_type)
        for bridge in bridges:
            self._add_forwarder(writer, Access.PUBLIC | Access.BRIDGE, bridge)
        code = add_link_method(writer, site.parameters, site.result)
        if not self.captures:
            self._return_shared_instance(writer, code)
        self._construct(writer, code).emit("areturn")
        return writer

    def _add_constructor(self, writer: ClassWriter) -> None:
        code = writer.add_method(Access.PRIVATE, "<init>", self.constructor_type)
        code.emit("aload_0").with_member("invokespecial", "java/lang/Object", "<init>", "()V")
        arguments = with_locals(self.site.parameters, 1)
        for (name, type_), (_, local) in zip(self.captures, arguments, strict=True):
            writer.add_field(Access.PRIVATE | Access.FINAL, name, type_)
            code.emit("aload_0").load(type_, local)
            code.with_member("putfield", writer.name, name, type_)
        code.emit("return")

    def _construct(self, writer: ClassWriter, code: CodeWriter) -> CodeWriter:
        code.with_class("new", writer.name).emit("dup")
        for type_, local in with_locals(self.site.parameters):
            code.load(type_, local)
        return code.with_member("invokespecial", writer.name, "<init>", self.constructor_type)

    def _return_shared_instance(self, writer: ClassWriter, code: CodeWriter) -> None:
        """Falls through while there is none: the interface's initialiser may run this very site."""
        field = "INSTANCE$", self.site.result
        writer.add_field(Access.PRIVATE | Access.STATIC | Access.FINAL | Access.SYNTHETIC, *field)
        instance = writer.pool.field(writer.name, *field)
        initializer = writer.add_method(Access.STATIC, "<clinit>", "()V")
        self._construct(writer, initializer).emit("putstatic", instance).emit("return")

        not_yet = Label()
        code.emit("getstatic", instance).emit("ifnull", not_yet)
        code.emit("getstatic", instance).emit("areturn").place(not_yet)
        same_frame = bytes((not_yet.bci,))  # JVMS 4.7.4
        code.attributes.append(("StackMapTable", u2(1) + same_frame))

    def _add_forwarder(self, writer: ClassWriter, access: int, descriptor: str) -> None:
        body, declared, checked = self.body, signature(descriptor), signature(self.checked_type)
        require(len(declared.parameters) == len(checked.parameters))
        for general, specific in zip(
            (*declared.parameters, declared.result),
            (*checked.parameters, checked.result),
            strict=True,
        ):
            require(general == specific or (is_reference(general) and is_reference(specific)))

        code = writer.add_method(access, self.site.name, descriptor)
        if body.kind == ReferenceKind.NEW_INVOKE_SPECIAL:
            code.with_class("new", body.owner).emit("dup")
        targets = iter(self.body_parameters)
        for name, type_ in self.captures:
            code.emit("aload_0").with_member("getfield", writer.name, name, type_)
            convert(code, type_, next(targets))
        arguments = with_locals(declared.parameters, 1)
        for (type_, local), specific in zip(arguments, checked.parameters, strict=True):
            code.load(type_, local)
            convert(code, type_, specific)
            convert(code, specific, next(targets))
        method = writer.pool.method(body.owner, body.name, body.descriptor, body.in_interface)
        code.emit(self.call_opcode, method)
        if declared.result != "V":
            convert(code, self.body_result, declared.result)
        code.return_(declared.result)

    def add_write_replace(self, writer: ClassWriter) -> None:
        site, body = self.site, self.body
        # The serial form names the class that declares the body, which may be one above its owner.
        cannot_be_inherited = body.kind == ReferenceKind.NEW_INVOKE_SPECIAL or (
            body.kind == ReferenceKind.INVOKE_STATIC and body.in_interface
        )
        require(cannot_be_inherited or site.host.own_member(body.member))
        code = writer.add_method(Access.PRIVATE | Access.FINAL, "writeReplace", "()" + OBJECT)
        code.with_class("new", _SERIALIZED_LAMBDA).emit("dup").with_class("ldc", site.host.name)
        code.push(class_name_of(site.result)).push(site.name).push(self.erased_type)
        code.push(body.kind).push(body.owner).push(body.name).push(body.descriptor)
        code.push(self.checked_type)
        code.push(len(self.captures)).with_class("anewarray", "java/lang/Object")
        for index, (name, type_) in enumerate(self.captures):
            code.emit("dup").push(index)
            code.emit("aload_0").with_member("getfield", writer.name, name, type_)
            convert(code, type_, OBJECT)
            code.emit("aastore")
        constructor = _SERIALIZED_LAMBDA, "<init>", _SERIALIZED_LAMBDA_CONSTRUCTOR
        code.with_member("invokespecial", *constructor).emit("areturn")
