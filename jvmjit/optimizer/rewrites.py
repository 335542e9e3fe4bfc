"""Rules that replace a pure node by something simpler. Each returns the replacement, or None.

A rule may instead change the node in place. LLVM does the rest of the algebra: these are the rules
that decide checks, calls and loop bounds.
"""

import operator
from collections.abc import Callable

from jvmjit._runtime import lib
from jvmjit.frontend.arithmetic import OPERATIONS, evaluator
from jvmjit.records.views import ClassView

from .compilation import Compilation
from .ir import MAX_INT, MIN_INT, STAYS, Node

Rule = Callable[[Compilation, Node], Node | None]
_RULES: dict[str, Rule] = {}

CONDITIONS = frozenset(("compare", "subtype", "instance_of", "ready"))
_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "eq": operator.eq,
    "lt": operator.lt,
    "le": operator.le,
    "ult": lambda a, b: a % 2**64 < b % 2**64,
}
_RANGES = {"Z": (0, 1), "B": (-128, 127), "C": (0, 65535), "S": (-32768, 32767)}
_NARROWING = {"i2b": "B", "i2c": "C", "i2s": "S"}
_RIGHT_IDENTITIES = {
    "add": 0,
    "sub": 0,
    "or": 0,
    "xor": 0,
    "shl": 0,
    "shr": 0,
    "ushr": 0,
    "mul": 1,
    "div": 1,
    "and": -1,
}
_COMMUTATIVE = frozenset(("add", "mul", "and", "or", "xor"))


def rule(*ops: str) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        _RULES.update(dict.fromkeys(ops, function))
        return function

    return register


def rewrite(c: Compilation, node: Node) -> Node | None:
    function = _RULES.get(node.op)
    return function(c, node) if function else None


def _narrow_letter(node: Node) -> str | None:
    """How the value was stored, or to what it was narrowed."""
    if node.op in ("load_field", "load_element"):
        letter: str = node.info.letter if node.op == "load_field" else node.info
        return letter
    return _NARROWING.get(node.op)


def int_range(node: Node, depth: int = 3) -> tuple[int, int]:
    """The least and greatest value that an int can have."""
    op = node.op
    if op == "constant":
        return node.info, node.info
    if op in CONDITIONS:
        return 0, 1
    if op == "length":
        return 0, MAX_INT
    letter = _narrow_letter(node)
    if letter in _RANGES:
        return _RANGES[letter]
    if (
        op in ("ixor", "ior")
        and depth
        and all(set(int_range(arg, depth - 1)) <= {0, 1} for arg in node.args)
    ):
        return 0, 1
    if op == "iand" and depth:
        highs = [high for low, high in (int_range(arg, depth - 1) for arg in node.args) if low >= 0]
        if highs:
            return 0, min(highs)
    if op == "iushr" and (node.args[1].value or 0) & 31:
        return 0, 0xFFFFFFFF >> (node.args[1].value & 31)
    if op == "ishr" and depth and node.args[1].op == "constant":
        low, high = int_range(node.args[0], depth - 1)
        return low >> (node.args[1].value & 31), high >> (node.args[1].value & 31)
    return MIN_INT, MAX_INT


@rule(*OPERATIONS)
def _arithmetic(c: Compilation, node: Node) -> Node | None:
    values, verb = [arg.value for arg in node.args], node.op[1:]
    if None not in values and (verb not in ("div", "rem") or values[1] or node.kind in "FD"):
        return c.graph.constant(node.kind, evaluator(OPERATIONS[node.op].expression)(*values))
    if node.kind in "FD":
        return None
    if verb in _COMMUTATIVE and values[0] is not None:
        node.args.reverse()
        values.reverse()
    first = node.args[0]
    if verb in _RIGHT_IDENTITIES and values[1] == _RIGHT_IDENTITIES[verb]:
        return first
    if node.op == "l2i" and first.op == "i2l":
        return first.args[0]
    letter = "Z" if node.op == "iand" and values[1] == 1 else _NARROWING.get(node.op)
    if (
        letter
        and _RANGES[letter][0] <= int_range(first)[0]
        and int_range(first)[1] <= _RANGES[letter][1]
    ):
        return first
    return None


def _are_same_object(a: Node, b: Node) -> bool | None:
    if a.value == 0 or b.value == 0:
        return False if a.type.is_non_null or b.type.is_non_null else None
    if a.base.op == b.base.op == "allocate":
        return False
    return None


@rule("compare")
def _compare(c: Compilation, node: Node) -> Node | None:
    a, b = node.args
    answer: bool | None = None
    if a.op == b.op == "constant":
        answer = _COMPARISONS[node.info](a.info, b.info)
    elif a.kind in "FD":
        return None
    elif a.base is b.base:
        answer = node.info in ("eq", "le")
    elif a.op == b.op == "record":
        answer = False
    elif a.base.op == b.base.op == "mirror":
        node.args = [a.base.args[0], b.base.args[0]]
        return _compare(c, node)
    elif a.kind == "L":
        answer = _are_same_object(a, b)
    elif a.kind == "I":
        (a_low, a_high), (b_low, b_high) = int_range(a), int_range(b)
        if node.info == "eq":
            answer = False if a_high < b_low or b_high < a_low else None
        elif node.info != "ult" or min(a_low, b_low) >= 0:
            slack = node.info == "le"
            answer = True if a_high < b_low + slack else False if a_low >= b_high + slack else None
    if answer is None and node.info == "eq" and node.args[0].op in ("constant", "record"):
        node.args.reverse()
    return None if answer is None else c.graph.integer(answer)


@rule("choose")
def _choose(c: Compilation, node: Node) -> Node | None:
    condition = node.args[0].value
    return None if condition is None else node.args[1 if condition else 2]


@rule("class_of")
def _class_of(c: Compilation, node: Node) -> Node | None:
    known = node.args[0].type
    return c.graph.record(known.bound) if known.bound and known.is_exact else None


@rule("length")
def _length(c: Compilation, node: Node) -> Node | None:
    array = node.args[0].base
    return array.args[1] if array.op == "allocate" else None


@rule("mirrored")
def _mirrored(c: Compilation, node: Node) -> Node | None:
    mirror = node.args[0].base
    return mirror.args[0] if mirror.op == "mirror" else None


@rule("record_field")
def _record_field(c: Compilation, node: Node) -> Node | None:
    known = node.args[0].info if node.args[0].op == "record" else None
    if isinstance(known, ClassView) and node.info[1] == "letter":
        return c.graph.integer(ord(known.letter))
    return None


@rule("subtype")
def _subtype(c: Compilation, node: Node) -> Node | None:
    a, b = node.args
    if a.op == b.op == "record":
        return c.graph.integer(c.facts.is_subtype(a.info, b.info))
    return c.graph.integer(1) if a is b else None


@rule("instance_of")
def _instance_of(c: Compilation, node: Node) -> Node | None:
    value, target = node.args
    if value.value == 0:
        return c.graph.integer(node.info)
    if target.op != "record":
        return None
    known, wanted = value.type, target.info
    if (wanted.record.depth == 0 and wanted.record.kind != lib.CLASS_PRIMITIVE) or (
        known.bound and c.facts.is_subtype(known.bound, wanted)
    ):
        answer = True
    elif known.is_exact:
        answer = False
    else:
        return None
    if known.is_non_null or answer == node.info:
        return c.graph.integer(answer)
    return None


@rule("refine")
def _refine(c: Compilation, node: Node) -> Node | None:
    value = node.args[0]
    if node.info == STAYS:
        return None
    if value.type == node.type or (value.type.is_exact and value.type.is_non_null):
        return value
    return None
