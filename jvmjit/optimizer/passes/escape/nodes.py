"""What each node does to virtual objects. Any that is not known here makes its arguments real."""

from jvmjit._runtime import lib
from jvmjit.frontend.descriptors import BYTES_OF_LETTER, INT, REFERENCE

from ...ir import Node
from .draft import DraftBlock, Limit, Place, Virtual

_MAX_ELEMENTS = 16
# The collector treats the other kinds, such as references, by their class, so it has to see them.
_PLAIN_KINDS = lib.CLASS_INSTANCE, lib.CLASS_OBJECT_ARRAY, lib.CLASS_PRIMITIVE_ARRAY


def _described(here: DraftBlock, name: Node, described: dict[Node, Node]) -> Node:
    found = here.objects.get(name, name)
    if not isinstance(found, Virtual):
        return found
    if name not in described:
        shape = found.shape._replace(places=tuple(found.values))
        node = described[name] = here.emit(Node("virtual", REFERENCE, info=shape))
        node.args = [_described(here, value, described) for value in found.values.values()]
    return described[name]


def _place(node: Node, virtual: Virtual, args: list[Node]) -> Place | None:
    """Code that will prove to be dead may name a place that the object does not have."""
    klass = virtual.shape.type
    assert klass
    if node.op.endswith("field"):
        field = node.info
        return (field.offset, field.letter) if klass.is_subtype_of(field.holder) else None
    if node.op.endswith("raw"):
        # A volatile field, which no other thread can see yet. Unsafe may mean anything.
        return (args[1].value, node.info.letter) if node.info.is_field else None
    index, letter = args[1].value, node.info
    if index in range(virtual.shape.length) and klass.letter.replace("Z", "B") == letter:
        return lib.ARRAY_BASE + index * BYTES_OF_LETTER[letter], letter
    return None


def _refined(here: DraftBlock, node: Node, args: list[Node], virtual: Virtual) -> Node:
    """Behind a test that the object cannot pass, null stands in, so that nothing is done to it."""
    c, klass, bound = here.draft.c, virtual.shape.type, node.type.bound
    assert klass
    if not bound or (klass is bound if node.type.is_exact else c.facts.is_subtype(klass, bound)):
        return args[0]
    stand_in = here.emit(Node("refine", REFERENCE, [c.graph.constant(REFERENCE, 0), args[1]]))
    stand_in.type = node.type
    return stand_in


def _update(here: DraftBlock, node: Node, args: list[Node], virtual: Virtual) -> Node | None:
    """An atomic update of a number that Java code has stored, as in a local `Random`."""
    (letter, operation), (name, offset, *operands) = node.info, args
    place = offset.value, letter
    if letter == REFERENCE or place not in virtual.values:
        return None
    result = old = virtual.values[place]
    new = operands[-1]
    if operation == "add":
        new = here.emit(Node("iadd" if letter == INT else "ladd", old.kind, [old, new]))
    elif operation != "xchg":
        is_expected = here.emit(Node("compare", INT, [old, operands[0]], "eq"))
        new = here.emit(Node("choose", old.kind, [is_expected, new, old]))
        result = is_expected if operation == "set" else old
    here.objects[name] = Virtual(virtual.shape, virtual.values | {place: new})
    return result


def _replacement(here: DraftBlock, node: Node, args: list[Node], virtual: Virtual) -> Node | None:
    """What a node yields whose first argument is virtual; None if the object escapes there."""
    graph, shape, name = here.draft.c.graph, virtual.shape, args[0]
    assert shape.type
    match node.op:
        case "publish":
            return name
        case "refine":
            return _refined(here, node, args, virtual)
        case "class_of":
            return graph.record(shape.type)
        case "length":
            return graph.integer(shape.length)
        case "instance_of":
            return here.emit(Node("subtype", INT, [graph.record(shape.type), args[1]]))
        case "atomic":
            return _update(here, node, args, virtual)
        case "enter_monitor" | "exit_monitor":
            locks = shape.locks + (1 if node.op == "enter_monitor" else -1)
            here.objects[name] = Virtual(shape._replace(locks=locks), virtual.values)
            return name
        case "load_field" | "load_element" | "load_raw" if place := _place(node, virtual, args):
            return here.draft.value_at(virtual, place)
        case "store_field" | "store_element" | "store_raw" if place := _place(node, virtual, args):
            here.objects[name] = Virtual(shape, virtual.values | {place: args[-1]})
            return name
    return None


def visit(here: DraftBlock, node: Node) -> None:
    draft = here.draft
    args = [draft.name(arg) for arg in node.args]
    first = here.virtual(args[0]) if args else None
    if (
        node.op == "allocate"
        and args[1].value in range(_MAX_ELEMENTS + 1)
        and node.info.type.record.kind in _PLAIN_KINDS
        and Limit(node) not in draft.limits
    ):
        here.objects[node] = Virtual(node.info._replace(length=args[1].value), {})
        draft.origins[node] = [node]
    elif node.op == "compare" and (first or here.virtual(args[1])):
        draft.alias(node, draft.c.graph.integer(args[0] is args[1]))
    elif node.op == "state":
        described: dict[Node, Node] = {}
        draft.arguments[node] = [_described(here, arg, described) for arg in args]
        here.emit(node)
    elif first and (replacement := _replacement(here, node, args, first)):
        draft.alias(node, replacement)
    else:
        here.use_real_arguments(node)
        here.emit(node)
