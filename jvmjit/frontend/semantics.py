"""What each instruction means (JVMS 6.5), said once for every tier."""

from collections.abc import Callable
from typing import Any

from .arithmetic import OPERATIONS
from .classfile import ConstantPool, ReferenceKind, Tag
from .descriptors import INT, REFERENCE, VOID, storage_letter
from .emitter import Emitter, Site, Use
from .flow import ADDED_OPCODES, Block
from .opcodes import (
    ELEMENT_OF_ARRAY_TYPE,
    ELEMENT_OF_PREFIX,
    KIND_OF_PREFIX,
    OPCODES,
    RETURNS,
    SHUFFLES,
    Instruction,
)
from .stack_effects import KIND_OF_CONSTANT, MOST_SHUFFLED, constant_kind, shuffle_order

AnyEmitter = Emitter[Any]
Meaning = Callable[[AnyEmitter, Instruction], None]
_meanings: dict[str, tuple[Meaning, bool]] = {}

_ALL = [opcode for opcode in (*OPCODES, *ADDED_OPCODES) if opcode.name == opcode.general]
_SOMETIMES_THROW = RETURNS | {"ldc", "ldc2_w", "catch"}
_DIVISIONS = ("idiv", "irem", "ldiv", "lrem")

_USES = {
    **dict.fromkeys(("checkcast", "instanceof", "multianewarray"), Use.CLASS),
    "new": Use.NEW,
    "anewarray": Use.ARRAY_CLASS,
    "getfield": Use.GET_FIELD,
    "putfield": Use.PUT_FIELD,
    "getstatic": Use.GET_STATIC,
    "putstatic": Use.PUT_STATIC,
    "invokestatic": Use.STATIC,
    "invokespecial": Use.SPECIAL,
    "invokedynamic": Use.INDY,
    "invokevirtual": Use.VIRTUAL,
    "invokeinterface": Use.INTERFACE,
}
_EMPTY_CONSTRUCTOR = ("java/lang/Object", "<init>", "()V")
_METHOD_HANDLE = "java/lang/invoke/MethodHandle"
_POLYMORPHIC_PREFIXES = {
    _METHOD_HANDLE: ("invoke",),
    "java/lang/invoke/VarHandle": ("get", "set", "compareAnd", "weakCompareAnd"),
}
_NOT_POLYMORPHIC = (
    "invokeWithArguments",
    "getClass",
    "getMethodHandle",
    "getMethodHandleUncached",
    "getMemberName",
)
_LINKERS = {
    "linkToVirtual": ReferenceKind.INVOKE_VIRTUAL,
    "linkToStatic": ReferenceKind.INVOKE_STATIC,
    "linkToSpecial": ReferenceKind.INVOKE_SPECIAL,
    "linkToInterface": ReferenceKind.INVOKE_INTERFACE,
}


def _is_signature_polymorphic(pool: ConstantPool, entry: int) -> bool:
    """JVMS 2.9.3, decided by name, because no other class is known here."""
    prefixes = _POLYMORPHIC_PREFIXES.get(pool.class_name(pool.entries[entry][0]))
    if not prefixes:
        return False
    name = pool.member(entry).name
    return name.startswith(prefixes) and name not in _NOT_POLYMORPHIC


def site_of(pool: ConstantPool, instruction: Instruction) -> Site | None:
    """What the instruction has to link, if anything."""
    name, entry = instruction.opcode.name, instruction.operand
    if use := _USES.get(name):
        if use is Use.VIRTUAL and _is_signature_polymorphic(pool, entry):
            use = Use.HANDLE
        return Site(use, entry)
    if name == "catch":
        return Site(Use.CLASS, entry.catch_type) if entry.catch_type else None
    if name.startswith("ldc") and pool.tags[entry] not in KIND_OF_CONSTANT:
        return Site(Use.DYNAMIC if pool.tags[entry] == Tag.DYNAMIC else Use.CONSTANT, entry)
    return None


def _site(e: AnyEmitter, instruction: Instruction) -> Site:
    site = site_of(e.flow.pool, instruction)
    assert site
    return site


def means(*names: str, throws: bool = False) -> Callable[[Meaning], Meaning]:
    def register(meaning: Meaning) -> Meaning:
        _meanings.update(dict.fromkeys(names, (meaning, throws)))
        return meaning

    return register


@means("nop", "wide")
def _nothing(e: AnyEmitter, instruction: Instruction) -> None:
    pass


@means("bipush", "sipush", *(opcode.name for opcode in _ALL if "const_" in opcode.name))
def _push(e: AnyEmitter, instruction: Instruction) -> None:
    e.stack.append(e.constant(instruction.opcode.pushes, instruction.operand))


@means("ldc", "ldc2_w")
def _ldc(e: AnyEmitter, instruction: Instruction) -> None:
    kind = constant_kind(e.flow.pool, instruction.operand)
    if site := site_of(e.flow.pool, instruction):
        e.before_throwing()
        e.stack.append(e.load_constant(site, kind))
    else:
        e.stack.append(e.constant(kind, e.flow.pool.number(instruction.operand)))


@means(*(prefix + "load" for prefix in KIND_OF_PREFIX))
def _load(e: AnyEmitter, instruction: Instruction) -> None:
    e.stack.append(e.load(instruction.operand, instruction.opcode.pushes))


@means(*(prefix + "store" for prefix in KIND_OF_PREFIX))
def _store(e: AnyEmitter, instruction: Instruction) -> None:
    e.store(instruction.operand, e.stack.pop())


@means("iinc")
def _increment(e: AnyEmitter, instruction: Instruction) -> None:
    slot = instruction.operand
    e.store(slot, e.compute("iadd", e.load(slot, INT), e.constant(INT, instruction.extra)))


@means(*SHUFFLES)
def _shuffle(e: AnyEmitter, instruction: Instruction) -> None:
    kinds = [value.kind for value in e.stack[-MOST_SHUFFLED:]]
    count, order = shuffle_order(instruction.opcode.name, kinds)
    for i in range(len(e.stack) - count, len(e.stack) if order else 0):
        e.stack[i] = e.share(e.stack[i])
    taken = e.pop_many(count)
    e.stack += [taken[i] for i in order]


@means(*(name for name in OPERATIONS if name not in _DIVISIONS))
def _compute(e: AnyEmitter, instruction: Instruction) -> None:
    opcode = instruction.opcode
    e.stack.append(e.compute(opcode.name, *e.pop_many(len(opcode.pops))))


@means(*_DIVISIONS, throws=True)
def _divide(e: AnyEmitter, instruction: Instruction) -> None:
    e.stack.append(e.check_divisor(e.stack.pop()))
    _compute(e, instruction)


@means("arraylength", throws=True)
def _array_length(e: AnyEmitter, instruction: Instruction) -> None:
    e.stack.append(e.array_length(e.check_null(e.stack.pop())))


@means(*(prefix + "aload" for prefix in ELEMENT_OF_PREFIX), throws=True)
def _load_element(e: AnyEmitter, instruction: Instruction) -> None:
    e.stack.append(e.load_element(ELEMENT_OF_PREFIX[instruction.opcode.name[0]], *e.pop_many(2)))


@means(*(prefix + "astore" for prefix in ELEMENT_OF_PREFIX), throws=True)
def _store_element(e: AnyEmitter, instruction: Instruction) -> None:
    e.store_element(ELEMENT_OF_PREFIX[instruction.opcode.name[0]], *e.pop_many(3))


def _narrowed(e: AnyEmitter, letter: str, value: Any) -> Any:
    """An int as a field or a result of a smaller type holds it (JVMS 6.5, putfield and ireturn)."""
    if letter == "Z":
        return e.compute("iand", value, e.constant(INT, 1))
    return e.compute("i2" + letter.lower(), value) if letter in "BCS" else value


@means("getfield", "getstatic", "putfield", "putstatic", throws=True)
def _access_field(e: AnyEmitter, instruction: Instruction) -> None:
    name = instruction.opcode.name
    letter = storage_letter(e.flow.pool.descriptor(instruction.operand))
    value = _narrowed(e, letter, e.stack.pop()) if name.startswith("put") else None
    holder = e.stack.pop() if name.endswith("field") else None
    if value is None:
        e.stack.append(e.load_field(_site(e, instruction), letter, holder))
    else:
        e.store_field(_site(e, instruction), letter, holder, value)


def _handle_primitive(e: AnyEmitter, site: Site) -> str:
    """The name of the MethodHandle method that is called, if the caller may use its primitives."""
    may_be_one = site.use in (Use.STATIC, Use.HANDLE)
    if not (may_be_one and e.flow.method.owner.name.startswith("java/lang/invoke/")):
        return ""
    member = e.flow.pool.member(site.entry)
    return member.name if member.owner == _METHOD_HANDLE else ""


@means(*(name for name in _USES if name.startswith("invoke")), throws=True)
def _invoke(e: AnyEmitter, instruction: Instruction) -> None:
    count, pushes = e.flow.stack_effect(instruction)
    arguments, kind, site = e.pop_many(count), pushes or VOID, _site(e, instruction)
    if (
        site.use is Use.SPECIAL
        and count == 1
        and e.flow.pool.member(site.entry) == _EMPTY_CONSTRUCTOR
    ):
        return
    name = _handle_primitive(e, site)
    if name == "invokeBasic":
        result = e.invoke_basic([e.check_null(arguments[0]), *arguments[1:]], kind)
    elif name in _LINKERS:
        result = e.invoke_member(_LINKERS[name], arguments[-1], arguments[:-1], kind)
    else:
        result = e.invoke(site, arguments, kind)
    if pushes:
        e.stack.append(result)


@means("new", throws=True)
def _new(e: AnyEmitter, instruction: Instruction) -> None:
    e.stack.append(e.new_instance(_site(e, instruction)))


@means("newarray", "anewarray", throws=True)
def _new_array(e: AnyEmitter, instruction: Instruction) -> None:
    element = site_of(e.flow.pool, instruction) or ELEMENT_OF_ARRAY_TYPE[instruction.operand]
    e.stack.append(e.new_array(element, e.stack.pop()))


@means("multianewarray", throws=True)
def _new_multi_array(e: AnyEmitter, instruction: Instruction) -> None:
    e.stack.append(e.new_multi_array(_site(e, instruction), e.pop_many(instruction.extra)))


@means("checkcast", throws=True)
def _check_cast(e: AnyEmitter, instruction: Instruction) -> None:
    e.stack.append(e.check_cast(_site(e, instruction), e.stack.pop()))


@means("instanceof", throws=True)
def _instance_of(e: AnyEmitter, instruction: Instruction) -> None:
    e.stack.append(e.instance_of(_site(e, instruction), e.stack.pop()))


@means("monitorenter", throws=True)
def _enter_monitor(e: AnyEmitter, instruction: Instruction) -> None:
    e.enter_monitor(e.check_null(e.stack.pop()))


@means("monitorexit", throws=True)
def _exit_monitor(e: AnyEmitter, instruction: Instruction) -> None:
    e.exit_monitor(e.check_null(e.stack.pop()))


@means(*(opcode.name for opcode in _ALL if opcode.name.startswith("if")))
def _if(e: AnyEmitter, instruction: Instruction) -> None:
    name, kinds = instruction.opcode.name, instruction.opcode.pops
    condition = {"ifnull": "eq", "ifnonnull": "ne"}.get(name, name[-2:])
    right = e.stack.pop() if len(kinds) == 2 else e.constant(kinds, 0)
    e.branch(condition, e.stack.pop(), right, instruction.operand, instruction.end)


@means("goto")
def _goto(e: AnyEmitter, instruction: Instruction) -> None:
    e.jump(instruction.operand)


@means("jsr")
def _call_subroutine(e: AnyEmitter, instruction: Instruction) -> None:
    e.stack.append(e.constant(INT, instruction.end))
    e.jump(instruction.operand)


@means("ret")
def _leave_subroutine(e: AnyEmitter, instruction: Instruction) -> None:
    default, *others = e.block.successors
    e.switch(e.load(instruction.operand, INT), [(bci, bci) for bci in others], default)


@means("tableswitch", "lookupswitch")
def _switch(e: AnyEmitter, instruction: Instruction) -> None:
    default, cases = instruction.operand
    e.switch(e.stack.pop(), [case for case in cases if case[1] != default], default)


def _unlock_method(e: AnyEmitter) -> None:
    if e.flow.is_synchronized:
        e.before_throwing()
        e.exit_monitor(e.load(e.flow.lock_slot, REFERENCE))


@means(*RETURNS)
def _return(e: AnyEmitter, instruction: Instruction) -> None:
    _unlock_method(e)
    letter = e.flow.method.signature.result[0]
    e.leave(_narrowed(e, letter, e.stack.pop()) if instruction.opcode.pops else None)


@means("athrow", throws=True)
def _throw(e: AnyEmitter, instruction: Instruction) -> None:
    throw(e, e.check_null(e.stack.pop()))


def throw(e: AnyEmitter, exception: Any) -> None:
    """Sends an exception to where those of the current block go."""
    if e.block.landing:
        e.stack[:] = [exception]
        e.jump(e.block.landing.start)
    else:
        e.leave_throwing(exception)


@means("prologue")
def _prologue(e: AnyEmitter, instruction: Instruction) -> None:
    if e.flow.is_synchronized:
        e.before_throwing()
        lock = e.own_mirror() if e.flow.method.is_static else e.load(0, REFERENCE)
        e.store(e.flow.lock_slot, lock)
        e.stack.append(e.load(e.flow.lock_slot, REFERENCE))  # keeps it live while the thread waits
        e.before_throwing()
        e.enter_monitor(e.stack.pop())
    e.jump(0)


@means("catch")
def _catch(e: AnyEmitter, instruction: Instruction) -> None:
    target, landing = instruction.operand.target, e.block.landing
    if site := site_of(e.flow.pool, instruction):
        e.before_throwing()
        matches = e.instance_of(site, e.stack[-1])
        e.branch("ne", matches, e.constant(INT, 0), target, landing.start if landing else None)
    else:
        e.jump(target)


@means("unwind")
def _unwind(e: AnyEmitter, instruction: Instruction) -> None:
    _unlock_method(e)
    e.leave_throwing(e.stack.pop())


# By opcode. An instruction without a meaning fails here, at import.
_TABLE = [_meanings[opcode.general] for opcode in (*OPCODES, *ADDED_OPCODES)]


def can_throw(block: Block) -> bool:
    return any(
        _TABLE[each.opcode.code][1] or each.opcode.name in _SOMETIMES_THROW
        for each in block.instructions
    )


def emit_block(e: AnyEmitter, block: Block, first: int = 0) -> None:
    """Emits a block from one of its instructions on, with the stack that `e` has."""
    e.block = block
    for instruction in block.instructions[first:]:
        meaning, throws = _TABLE[instruction.opcode.code]
        e.bci = instruction.bci
        if throws:
            e.before_throwing()
        meaning(e, instruction)
    last = block.instructions[-1]
    if block.falls_through and last.opcode.operands != "branch":
        e.jump(last.end)
