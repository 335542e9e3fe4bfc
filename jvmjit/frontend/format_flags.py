"""Which access flags go together (JVMS 4.1, 4.5, 4.6), with HotSpot's leniency to old versions."""

from .classfile import Access

_VISIBILITY = Access.PUBLIC | Access.PRIVATE | Access.PROTECTED
_CONSTANT = Access.PUBLIC | Access.STATIC | Access.FINAL
_PUBLIC_ABSTRACT = Access.PUBLIC | Access.ABSTRACT
_NEEDS_A_CLASS = Access.PROTECTED | Access.FINAL | Access.SYNCHRONIZED | Access.NATIVE


def _one_visibility(flags: int) -> bool:
    return (flags & _VISIBILITY).bit_count() <= 1


def _since(first: int, version: int, flags: int) -> int:
    return flags if version >= first else 0


def is_module(flags: int, version: int) -> bool:
    return bool(flags & _since(53, version, Access.MODULE))


def legal_for_class(flags: int, version: int) -> bool:
    if flags & Access.INTERFACE:
        forbidden = Access.FINAL | _since(49, version, Access.SUPER | Access.ENUM)
        return not flags & forbidden and bool(flags & Access.ABSTRACT or version < 50)
    forbidden = Access.FINAL if flags & Access.ABSTRACT else 0
    return not flags & (forbidden | _since(49, version, Access.ANNOTATION))


def legal_for_field(flags: int, version: int, in_interface: bool) -> bool:
    if in_interface:
        forbidden = Access.VOLATILE | Access.TRANSIENT | _since(49, version, Access.ENUM)
        return flags & (_CONSTANT | _VISIBILITY | forbidden) == _CONSTANT
    return _one_visibility(flags) and not (flags & Access.FINAL and flags & Access.VOLATILE)


def legal_for_method(flags: int, version: int, in_interface: bool, name: str) -> bool:
    if name == "<clinit>":
        return bool(flags & Access.STATIC)
    forbidden = 0
    if name == "<init>":
        forbidden = Access.STATIC | Access.FINAL | Access.SYNCHRONIZED | Access.NATIVE
        forbidden |= Access.ABSTRACT | _since(49, version, Access.BRIDGE)
    elif flags & Access.ABSTRACT:
        forbidden = Access.STATIC | Access.FINAL | Access.NATIVE
        if version >= 49:
            forbidden |= Access.SYNCHRONIZED | (Access.STRICT if version < 61 else 0)
        if version >= 49 or not in_interface:
            forbidden |= Access.PRIVATE
    if not in_interface:
        return _one_visibility(flags) and not flags & forbidden
    if name == "<init>" or flags & (forbidden | _since(49, version, _NEEDS_A_CLASS)):
        return False
    if version >= 52:
        return flags & _VISIBILITY in (Access.PUBLIC, Access.PRIVATE)
    return flags & _PUBLIC_ABSTRACT == _PUBLIC_ABSTRACT
