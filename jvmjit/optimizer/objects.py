"""Builds the reads and writes of objects, folding those whose value is known."""

from jvmjit._runtime import lib
from jvmjit.frontend.arithmetic import to_bits
from jvmjit.frontend.classfile import Access
from jvmjit.frontend.descriptors import BYTES_OF_LETTER, INT, KIND_OF_LETTER, LONG, REFERENCE, VOID
from jvmjit.records.steps import Step
from jvmjit.records.views import ClassView, FieldView

from .builder import Builder, Location
from .constants import ConstantObject, is_immutable
from .ir import ANY, NON_NULL, Node, ObjectType, RawAccess


def mirror_of(b: Builder, klass: Node) -> Node:
    mirror = b.add("mirror", REFERENCE, klass, type=NON_NULL)
    if klass.op == "record" and not mirror.constant and (copy := b.c.seen.mirror(klass.info)):
        mirror.constant = ConstantObject(
            b.c.seen,
            copy,
            b.facts.steps.add(lib.STEP_MIRROR, b.facts.name(klass.info)),
            klass.info.key,
        )
        mirror.type = ObjectType.of(mirror.constant.type)
    return mirror


def mirrored_class(mirror: Node) -> ClassView | None:
    """The class, if the node is the mirror of a known one."""
    base = mirror.base
    return base.args[0].info if base.op == "mirror" and base.args[0].op == "record" else None


def constant_object(
    b: Builder, found: ConstantObject, op: str, *args: Node, info: tuple[object, ...]
) -> Node:
    """Assumes the object's class, and makes the node that loads it."""
    facts, steps = b.facts, b.facts.steps
    if found.type.record.kind == lib.CLASS_MIRROR:
        mirrored = found.mirrored
        b.require(
            facts.equal(found.step, steps.add(lib.STEP_MIRROR, facts.name(mirrored))),
            b.c.seen.defined_at(mirrored),
        )
        return mirror_of(b, b.record(mirrored))
    b.require(
        facts.equal(steps.add(lib.STEP_CLASS_OF, found.step), facts.name(found.type)),
        b.c.seen.defined_at(found.type),
    )
    node = b.add(
        op, REFERENCE, *args, b.proof(), info=info, type=ObjectType.of(found.type, is_exact=True)
    )
    node.constant = found
    return node


def read_step(b: Builder, holder: ConstantObject, offset: int, letter: str) -> Step:
    return b.facts.steps.add(lib.STEP_READ, holder.step, BYTES_OF_LETTER[letter], offset)


def _fold(
    b: Builder, holder: Node, offset: int, letter: str, may_be_zero: bool, stable_dimensions: int
) -> Node | None:
    assert holder.constant
    value, kind = holder.constant.read(offset, letter), KIND_OF_LETTER[letter]
    bits = to_bits(kind, value) % 256 ** BYTES_OF_LETTER[letter]
    if (
        not (bits or may_be_zero)
        or value != value
        or (kind == REFERENCE and value == lib.NOT_COPIED)
    ):
        return None
    step, path = read_step(b, holder.constant, offset, letter), (*holder.constant.path, offset)
    found = (
        ConstantObject(b.c.seen, value, step, path, stable_dimensions)
        if kind == REFERENCE and value
        else None
    )
    if not b.c.seen.is_steady(path, found.shape if found else bits):
        return None
    if found:
        return constant_object(b, found, "fixed_load", holder, info=(offset, letter))
    b.require(b.facts.equal(step, b.facts.steps.number(bits)))
    return b.graph.constant(kind, value)


def _fold_field(b: Builder, holder: Node, field: FieldView) -> Node | None:
    is_fixed = is_immutable(field)
    # A string's text may be the program's data, which must stay out of the cache.
    if not (is_fixed or field.is_stable) or (
        field.holder.name == "java/lang/String" and not field.is_static
    ):
        return None
    if not b.c.settings.uses("constants"):
        return None
    if field.is_static:
        if not b.c.seen.is_initialized(field.holder):
            return None
        b.require(b.facts.steps.add(lib.STEP_CHECK_INITIALIZED, b.facts.name(field.holder)))
    dimensions = field.is_stable * (len(field.descriptor) - len(field.descriptor.lstrip("[")))
    return _fold(b, holder, field.offset, field.letter, is_fixed, dimensions)


def _location(field: FieldView, holder: Node) -> Location:
    is_own_capture = field.access & Access.FINAL and (
        field.access & Access.SYNTHETIC or field.holder.is_boot
    )
    is_fixed = not field.is_static and (
        is_immutable(field) or bool(is_own_capture and holder.base.op == "allocate")
    )
    return Location(field, holder.base, is_fixed=is_fixed)


def _volatile(field: FieldView) -> RawAccess:
    return RawAccess(field.letter, "seq_cst", is_field=True)


def load_field(b: Builder, holder: Node, field: FieldView) -> Node:
    kind, declared = KIND_OF_LETTER[field.letter], ObjectType.declared(field.descriptor)
    if holder.constant and (folded := _fold_field(b, holder, field)):
        return folded
    # The collector clears a referent behind the program's back.
    if field.is_volatile or (
        field.name == "referent" and field.holder.name == "java/lang/ref/Reference"
    ):
        offset = b.graph.constant(LONG, field.offset)
        return b.add("load_raw", kind, holder, offset, info=_volatile(field), type=declared)
    key = _location(field, holder)
    if key not in b.path.memory:
        b.path.memory[key] = b.add("load_field", kind, holder, info=field, type=declared)
    return b.refined(b.path.memory[key])


def store_field(b: Builder, holder: Node, field: FieldView, value: Node) -> Node:
    if field.is_volatile:
        offset = b.graph.constant(LONG, field.offset)
        return b.add("store_raw", VOID, holder, offset, value, info=_volatile(field))
    store = b.add("store_field", VOID, holder, value, info=field)
    is_new = holder.base.op == "allocate"  # and so differs from other new objects
    b.path.memory = {
        key: known
        for key, known in b.path.memory.items()
        if key.place is not field or (is_new and key.holder.op == "allocate")
    }
    remember_field(b, holder, field, value)
    return store


def remember_field(b: Builder, holder: Node, field: FieldView, value: Node) -> None:
    b.path.memory[_location(field, holder)] = value


def array_length(b: Builder, array: Node) -> Node:
    # The length of a constant array may depend on the machine or the input, unless it is a table.
    if array.constant and b.c.settings.uses("constants") and array.constant.stable_dimensions:
        return _fold(b, array, lib.ARRAY_LENGTH_OFFSET, INT, True, 0) or b.add("length", INT, array)
    return b.add("length", INT, array)


def load_element(b: Builder, letter: str, array: Node, index: Node, proof: Node) -> Node:
    constant = array.constant
    if constant and constant.has_elements and index.op == "constant":
        offset = lib.ARRAY_BASE + index.value * BYTES_OF_LETTER[letter]
        if folded := _fold(b, array, offset, letter, False, constant.stable_dimensions - 1):
            return folded
    key = Location(letter, array.base, index)
    if key not in b.path.memory:
        element: ClassView | None = array.type.bound.element if array.type.bound else None
        is_useful = element and letter == REFERENCE and not element.is_interface
        known = ObjectType.of(element, is_non_null=False) if element and is_useful else ANY
        b.path.memory[key] = b.add(
            "load_element", KIND_OF_LETTER[letter], array, index, proof, info=letter, type=known
        )
    return b.refined(b.path.memory[key])


def store_element(
    b: Builder, letter: str, array: Node, index: Node, proof: Node, value: Node
) -> Node:
    if letter in "BCS":
        value = b.add("i2" + letter.lower(), INT, value)
    store = b.add("store_element", VOID, array, index, proof, value, info=letter)
    b.forget_memory(letter)
    b.path.memory[Location(letter, array.base, index)] = value
    return store
