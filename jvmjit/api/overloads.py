"""Which Java types a Python value fits, how well, and so which overload a call means.

A value is first reduced to its kind, which is all that the choice depends on.
"""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from jvmjit.frontend.classfile import Access
from jvmjit.tools.java_names import java_type
from jvmjit.tools.messages import candidates
from jvmjit.vm.call_sites.conversions import BOXES

from .classes import Instance, JavaClass, JavaMethod

OBJECT, STRING = "Ljava/lang/Object;", "Ljava/lang/String;"
BYTE_BUFFER = "Ljava/nio/ByteBuffer;"
LISTS = "Ljava/util/List;", "Ljava/util/Collection;", "Ljava/lang/Iterable;"

_ANY_BOX = "Ljava/lang/Comparable;", "Ljava/io/Serializable;", OBJECT
_ANY_STRING = STRING, "Ljava/lang/CharSequence;", *_ANY_BOX
_LAST_RESORT = 100  # for Object, after every other supertype


class Scalar(NamedTuple):
    name: str
    types: tuple[str, ...]  # that it fits, best first


class Buffer(NamedTuple):
    letters: str  # of the element types that it fits, best first
    dimensions: int
    name: str


class Listed(NamedTuple):
    kinds: frozenset[Hashable]

    @property
    def name(self) -> str:
        return f"list of {' or '.join(sorted(map(_name_of, self.kinds))) or 'nothing'}"


def _name_of(kind: Hashable) -> str:
    return getattr(kind, "name", str(kind))


def _number(name: str, letters: str) -> Scalar:
    boxes = (BOXES[letter] for letter in letters)
    return Scalar(name, (*letters, *boxes, "Ljava/lang/Number;", *_ANY_BOX))


_INTEGERS = (
    (7, _number("int", "IJSBDF")),
    (15, _number("int beyond 8 bits", "IJSDF")),
    (31, _number("int beyond 16 bits", "IJDF")),
    (63, _number("int beyond 32 bits", "JDF")),
)
_HUGE = Scalar("int beyond 64 bits", ())
_FLOAT = _number("float", "DF")
_BOOLEAN = Scalar("bool", ("Z", BOXES["Z"], *_ANY_BOX))
_TEXT = Scalar("str", (*_ANY_STRING, "[C"))
_CHARACTER = Scalar("str", (*_ANY_STRING, "C", BOXES["C"], "[C"))

# By `struct` code and size. Java has no unsigned int or long, so those fit nothing.
_ELEMENTS = {("?", 1): "Z", ("H", 2): "CS", ("f", 4): "F", ("d", 8): "D"}
_ELEMENTS |= {(code, 1): "B" for code in "bBc"}
_ELEMENTS |= {
    (code, size): letter for code in "hilqn" for size, letter in ((2, "S"), (4, "I"), (8, "J"))
}


def _buffer_kind(value: Any) -> Hashable:
    try:
        view = memoryview(value)
    except (TypeError, ValueError):
        raise TypeError(f"a {type(value).__name__} cannot be passed to Java") from None
    if not view.ndim and hasattr(value, "item") and isinstance(value.item(), int | float):
        return kind_of(value.item())  # one of NumPy's scalars
    letters = _ELEMENTS.get((view.format.lstrip("@=<"), view.itemsize), "") * (view.ndim > 0)
    elements = java_type(letters[0]) if letters else f"format '{view.format}'"
    return Buffer(letters, view.ndim, f"buffer of {elements}")


def kind_of(value: Any) -> Hashable:
    if isinstance(value, int):
        if isinstance(value, bool):
            return _BOOLEAN
        bits = (value if value >= 0 else ~value).bit_length()
        for most, kind in _INTEGERS:
            if bits <= most:
                return kind
        return _HUGE
    if isinstance(value, float):
        return _FLOAT
    if isinstance(value, str):
        return _CHARACTER if len(value) == 1 and value <= "\uffff" else _TEXT
    if value is None:
        return None
    if isinstance(value, list | tuple):
        return Listed(frozenset(map(kind_of, value)))
    return value._class if isinstance(value, Instance) else _buffer_kind(value)


def _rank(descriptor: str, types: Sequence[str]) -> int | None:
    return types.index(descriptor) if descriptor in types else None


def _buffer_cost(kind: Buffer, descriptor: str) -> int | None:
    shapes = "[" * kind.dimensions, "["  # one of more dimensions also fits a flat array
    types = [shape + letter for shape in shapes for letter in kind.letters]
    return _rank(descriptor, types + [BYTE_BUFFER] * (kind.letters == "B") + [OBJECT] * any(types))


def _list_cost(kind: Listed, descriptor: str) -> int | None:
    is_array = descriptor.startswith("[")
    if not (is_array or descriptor in (*LISTS, OBJECT)):
        return None
    costs = [cost(each, descriptor[1:] if is_array else OBJECT) for each in kind.kinds]
    if None in costs:
        return None
    worst = max(filter(None, costs), default=0)
    return worst if is_array else worst + 1 + (*LISTS, OBJECT).index(descriptor)


def cost(kind: Hashable, descriptor: str) -> int | None:
    """Lower is better. None if a value of that kind does not fit that type."""
    if isinstance(kind, Scalar):
        return _rank(descriptor, kind.types)
    if isinstance(kind, Buffer):
        return _buffer_cost(kind, descriptor)
    if isinstance(kind, Listed):
        return _list_cost(kind, descriptor)
    if isinstance(kind, JavaClass):
        types = [name if name[0] == "[" else f"L{name};" for name in kind.names]
        return _LAST_RESORT if descriptor == OBJECT else _rank(descriptor, types)
    return 0 if len(descriptor) > 1 else None


class Choice(NamedTuple):
    method: JavaMethod
    parameters: tuple[str, ...]
    gathers: bool  # the last arguments go into the array of a varargs parameter


def _total_cost(kinds: Sequence[Hashable], choice: Choice) -> int | None:
    parameters = choice.parameters
    if choice.gathers:
        fixed = len(parameters) - 1
        kinds = [*kinds[:fixed], Listed(frozenset(kinds[fixed:]))]
    if len(kinds) != len(parameters):
        return None
    costs = list(map(cost, kinds, parameters))
    return None if None in costs else sum(filter(None, costs))


def choose(subject: str, methods: Sequence[JavaMethod], kinds: Sequence[Hashable]) -> Choice:
    """Public methods come first, and, as in Java (JLS 15.12.2), varargs last."""
    ranked: dict[Choice, tuple[bool, bool, int]] = {}
    for method in methods:
        for gathers in {False, bool(method.access & Access.VARARGS)}:
            choice = Choice(method, method.parameters, gathers)
            if (total := _total_cost(kinds, choice)) is not None:
                ranked[choice] = not method.access & Access.PUBLIC, gathers, total
    best = [choice for choice, rank in ranked.items() if rank == min(ranked.values())]
    if len(best) == 1:
        return best[0]
    problem = "is ambiguous for" if best else "cannot take"
    listed = candidates([choice.method for choice in best] or methods)
    given = ", ".join(map(_name_of, kinds))
    raise TypeError(f"{subject} {problem} ({given}){listed}")
