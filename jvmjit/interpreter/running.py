"""Runs translated methods, and crosses between them and native code."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NoReturn

from jvmjit._runtime import lib
from jvmjit.frontend.arithmetic import HELPERS, from_bits, to_bits
from jvmjit.frontend.descriptors import INT, VOID, Kind
from jvmjit.frontend.flow import Flow
from jvmjit.records.memory import VIEWS, WORDS, address_of, method_of, record

from .linking import Memo, Sites, Thrown, fail
from .translation import Translator

Function = Callable[..., Any]


@lru_cache(maxsize=256)
def flow_of(method: int) -> Flow:
    return Flow(method_of(method))


def _translate(key: tuple[int, int]) -> tuple[Function, list[tuple[int, Kind]], Kind]:
    """The function for a method and an entry, the slots that it takes, and its result's kind."""
    method, entry = key
    translator = Translator(flow_of(method), entry)
    lines = translator.translate()
    data = lib.method_data(method, translator.layout.size, len(translator.flow.blocks))
    sites = Sites(method, data, translator.sites)
    names: dict[str, Any] = {
        "__builtins__": _SHARED_NAMES,
        "M": method,
        "K": WORDS[data // 4 : data // 4 + translator.layout.size],
        "T": sites,
        "V": sites.volatile,
        "P": [None, *(place for _, place in lines)],  # by line number
        **translator.switches,
    }
    exec(
        compile("\n".join([text for text, _ in lines]), str(translator.flow.method), "exec"), names
    )
    slots = translator.entry_slots()
    if entry == lib.ENTRY_NORMAL:
        slots = list(enumerate(kind for _, kind in slots))
    return names.pop("run"), slots, translator.flow.method.signature.result_kind


@cache
def _bridge_maker(kinds: str, result: Kind) -> Callable[[int], Function]:
    names = [f"a{i}" for i in range(len(kinds))]
    words = [
        f"to_bits({kind!r},{name})" if kind in "FD" else name
        for name, kind in zip(names, kinds, strict=True)
    ]
    converted = {
        "L": "r&4294967295",
        "J": "r",
        VOID: "0",
        INT: "(r+2147483648&4294967295)-2147483648",
    }
    source = f"""def make(M):
        def bridge({",".join(["d", *names])}):
            r = interpreter_invoke(M, d if d > 0 else 0, [{",".join(words)}])
            if r == {lib.PERHAPS_THROWN} and has_exception():
                fail()
            return {converted.get(result, f"from_bits({result!r},r)")}
        return bridge"""
    scope: dict[str, Any] = {"__builtins__": _SHARED_NAMES}
    exec(source, scope)
    maker: Callable[[int], Function] = scope["make"]
    return maker


def _bridge(address: int) -> Function:
    method = method_of(address)
    return _bridge_maker(method.argument_kinds, method.signature.result_kind)(address)


def _callable(method: int) -> Function:
    if lib.is_interpreted(method):
        function: Function = _translations[method, lib.ENTRY_NORMAL][0]
        return function
    return _bridge(method)


_translations = Memo(_translate)
_code = Memo(_callable)


def run_method(method: int, values: int, entry: int, depth: int) -> int:
    function, slots, result = _translations[method, entry]
    words = record("int64_t", values)
    try:
        return to_bits(
            result, function(depth, *[from_bits(kind, words[slot]) for slot, kind in slots])
        )
    except Thrown:
        return 0


def _warm(method: int, count: int) -> None:
    if lib.interpreter_tick(method, lib.ENTRY_NORMAL, count):
        _code[method] = _bridge(method)


def _resume(depth: int, method: int, bci: int, variables: dict[str, Any]) -> Any:
    flow = flow_of(method)
    slots = [0] * flow.slot_count
    stack = enumerate(flow.stack_before[bci], flow.stack_base)
    for slot, kind in *flow.variables(flow.live_before(bci)), *stack:
        slots[slot] = to_bits(kind, variables.get(f"v{slot}", 0))
    result = lib.interpreter_resume(method, bci, max(depth, 0), slots)
    if result == lib.PERHAPS_THROWN and lib.has_exception():
        fail()
    return from_bits(flow.method.signature.result_kind, result)


def _throwing(throw: Function) -> Callable[..., NoReturn]:
    def run(*arguments: int) -> NoReturn:
        throw(*arguments)
        raise Thrown

    return run


def _throw_bad_index(array: int, index: int) -> None:
    lib.throw_bad_index(index, WORDS[array * 2 + lib.ARRAY_LENGTH_OFFSET // 4])


_RUNTIME_FUNCTIONS = (
    *("new_instance", "new_array", "new_multi_array", "check_cast", "check_store", "dynamic_value"),
    *("monitor_enter", "monitor_exit", "basic_target", "handle_target", "full_fence"),
    *("take_exception", "has_exception", "interpreter_invoke"),
)
_SHARED_NAMES: dict[str, Any] = {
    **HELPERS,
    **VIEWS,
    **{name: getattr(lib, name) for name in _RUNTIME_FUNCTIONS},
    "CODE": _code,
    "SUBTYPE": Memo(lambda pair: lib.class_is_subtype(*pair)),
    "STORABLE": Memo(
        lambda pair: lib.class_is_subtype(pair[1], address_of(record("Class", pair[0]).element))
    ),
    "BYTE_MASK": Memo(
        lambda array_class: 1 if record("Class", array_class).letter == b"Z" else 255
    ),
    "ARRAY_OF": Memo(lambda letter: lib.primitive_array_class(ord(letter))),
    "Thrown": Thrown,
    "fail": fail,
    "locals": locals,
    "warm": _warm,
    "tick": lib.interpreter_tick,
    "resume": _resume,
    "own_mirror": lambda method: record("Method", method).holder.mirror,
    "throw": _throwing(lib.throw_object),
    "null": _throwing(lib.throw_null_pointer),
    "divide_by_zero": _throwing(lib.throw_division_by_zero),
    "overflow": _throwing(lib.throw_stack_overflow),
    "bad_index": _throwing(_throw_bad_index),
}
