"""Runs translated methods, and crosses between them and native code."""

from array import array
from collections.abc import Callable
from functools import cache, lru_cache
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from jvmjit._runtime import lib
from jvmjit.frontend.arithmetic import HELPERS, from_bits, to_bits
from jvmjit.frontend.descriptors import INT, VOID, Kind
from jvmjit.frontend.flow import Flow
from jvmjit.records.memory import VIEWS, WORDS, method_of, record

from .helpers import OPERATIONS, Function, Memo, Thrown, fail, overflow
from .linking import Sites
from .translation import COUNT_MASK, TICK_MASK, Translator


class _Translation(NamedTuple):
    function: Function
    slots: list[tuple[int, Kind]]  # where each of its arguments is among the caller's words
    result: Kind


@lru_cache(maxsize=256)
def flow_of(method: int) -> Flow:
    return Flow(method_of(method))


@lru_cache(maxsize=2048)
def _compiled(source: str) -> CodeType:
    """Nearly half of all methods translate to the same source as an earlier one."""
    code: CodeType = compile(source, "", "exec").co_consts[0]
    return code


def _prologue(method: int, counter: int) -> Callable[[int], int]:
    """Checks and counts a call, and returns the depth that is left to its callees."""

    def enter(depth: int) -> int:
        if depth < 0:
            overflow()
        WORDS[counter] = count = WORDS[counter] + 1 & COUNT_MASK
        if not count & TICK_MASK and lib.interpreter_tick(method, lib.ENTRY_NORMAL, count):
            _code[method] = _bridge(method)
        return depth - 1

    return enter


def _translate(key: tuple[int, int]) -> _Translation:
    method, entry = key
    flow = flow_of(method)
    translator = Translator(flow, entry)
    lines, layout = translator.translate(), translator.layout
    data = lib.method_data(method, layout.size, len(flow.blocks))
    names: dict[str, Any] = {
        "__builtins__": _SHARED_NAMES,
        "M": method,
        "K": WORDS[data // 4 : data // 4 + layout.size],
        "T": Sites(method, data, translator.sites, _code),
        "P": [None, *[place for _, place in lines]],  # by line number
        "enter": _prologue(method, data // 4 + layout.counters[flow.prologue.start]),
        **translator.switches,
    }
    # A copy, because CPython specialises code to the globals that it runs with.
    code = _compiled("\n".join([text for text, _ in lines]))
    # The profiler finds this among the constants: see python_frames.c.
    line_table = array("i", [method, *[place.reported_bci for _, place in lines]]).tobytes()
    code = code.replace(co_filename=str(flow.method), co_consts=(*code.co_consts, line_table))
    slots = translator.entry_slots()
    if entry == lib.ENTRY_NORMAL:
        slots = list(enumerate(kind for _, kind in slots))
    return _Translation(FunctionType(code, names), slots, flow.method.signature.result_kind)


@cache
def _bridge_maker(kinds: str, result: Kind) -> Callable[[int], Function]:
    """A bridge is called like a translated method, and runs its native or compiled code."""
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
        function: Function = _translations[method, lib.ENTRY_NORMAL].function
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


def _go_on(depth: int, method: int, start: int, variables: dict[str, Any]) -> Any:
    """Continues in a translation that is entered at a block that the normal one leaves out."""
    function, slots, _ = _translations[method, start]
    return function(depth, *[variables.get(f"v{slot}", 0) for slot, _ in slots])


def _resume(depth: int, method: int, bci: int, variables: dict[str, Any]) -> Any:
    """Continues a loop in compiled code."""
    flow = flow_of(method)
    slots = [0] * flow.slot_count
    stack = enumerate(flow.stack_before[bci], flow.stack_base)
    for slot, kind in *flow.variables(flow.live_before(bci)), *stack:
        slots[slot] = to_bits(kind, variables.get(f"v{slot}", 0))
    result = lib.interpreter_resume(method, bci, max(depth, 0), slots)
    if result == lib.PERHAPS_THROWN and lib.has_exception():
        fail()
    return from_bits(flow.method.signature.result_kind, result)


_RUNTIME_FUNCTIONS = (
    *("new_instance", "new_array", "new_multi_array", "dynamic_value"),
    *("monitor_enter", "monitor_exit", "basic_target", "handle_target"),
    *("take_exception", "has_exception", "interpreter_invoke"),
)
_SHARED_NAMES: dict[str, Any] = {
    **HELPERS,
    **OPERATIONS,
    **VIEWS,
    **{name: getattr(lib, name) for name in _RUNTIME_FUNCTIONS},
    "CODE": _code,
    "locals": locals,
    "tick": lib.interpreter_tick,
    "go_on": _go_on,
    "resume": _resume,
}
