"""Links lambdas, string concatenation and record methods without running their bootstrap methods.

The JDK's way costs 40,000 to a million bytecodes a site. Here a site becomes a small class, which
the VM defines as a hidden nestmate of the host. Its static method `link$` takes the site's
arguments and one more, which it ignores, and returns the site's result.

Only the host's class file is known here. A site that is faulty, or whose meaning depends on other
classes, is left to its bootstrap method, which also reports the errors. The classes for lambdas
and records refer to the host by name.
"""

from collections.abc import Callable

from jvmjit.frontend.classfile import Bootstrap, ClassFile, MemberRef, ReferenceKind, Tag
from jvmjit.frontend.classwriter import ClassWriter
from jvmjit.frontend.errors import ClassFormatError

from . import concatenation, lambdas, records
from .site import LINK_METHOD, Site, UnusualSite

__all__ = ["LINK_METHOD", "generate", "is_linked_by_vm"]

_Generator = Callable[[Site], ClassWriter]

_STRING, _TYPE = "Ljava/lang/String;", "Ljava/lang/invoke/MethodType;"
_HANDLE, _OBJECTS = "Ljava/lang/invoke/MethodHandle;", "[Ljava/lang/Object;"
_LOOKUP_AND_NAME = "Ljava/lang/invoke/MethodHandles$Lookup;" + _STRING


def _factory(owner: str, name: str, static_arguments: str) -> MemberRef:
    descriptor = f"({_LOOKUP_AND_NAME}{_TYPE}{static_arguments})Ljava/lang/invoke/CallSite;"
    return MemberRef("java/lang/invoke/" + owner, name, descriptor)


_GENERATORS: dict[MemberRef, _Generator] = {
    _factory("LambdaMetafactory", "metafactory", _TYPE + _HANDLE + _TYPE): lambdas.plain,
    _factory("LambdaMetafactory", "altMetafactory", _OBJECTS): lambdas.with_flags,
    _factory("StringConcatFactory", "makeConcat", ""): concatenation.plain,
    _factory(
        "StringConcatFactory", "makeConcatWithConstants", _STRING + _OBJECTS
    ): concatenation.with_recipe,
    MemberRef(
        "java/lang/runtime/ObjectMethods",
        "bootstrap",
        f"({_LOOKUP_AND_NAME}Ljava/lang/invoke/TypeDescriptor;Ljava/lang/Class;{_STRING}[{_HANDLE})"
        "Ljava/lang/Object;",
    ): records.object_method,
}


def _generator_for(classfile: ClassFile, bootstrap: Bootstrap) -> _Generator | None:
    pool = classfile.pool
    kind, member = pool.entry(bootstrap.handle, Tag.METHOD_HANDLE)
    is_static_call = kind == ReferenceKind.INVOKE_STATIC and pool.tags[member] == Tag.METHOD
    return _GENERATORS.get(pool.member(member)) if is_static_call else None


def is_linked_by_vm(classfile: ClassFile, bootstrap: Bootstrap) -> bool:
    """Whether `generate` knows this bootstrap method. It may still decline a site that uses it."""
    try:
        return _generator_for(classfile, bootstrap) is not None
    except (ClassFormatError, IndexError):
        return False


def generate(classfile: ClassFile, pool_index: int) -> bytes | None:
    """The class that links an InvokeDynamic entry, or None to run its bootstrap method."""
    try:
        number, name, descriptor = classfile.pool.dynamic(pool_index)
        if classfile.pool.tags[pool_index] != Tag.INVOKE_DYNAMIC:
            return None
        bootstrap = classfile.bootstraps[number]
        generator = _generator_for(classfile, bootstrap)
        if generator is None:
            return None
        return generator(Site(classfile, name, descriptor, bootstrap.arguments)).to_bytes()
    except (UnusualSite, ClassFormatError, IndexError, OverflowError):
        return None
