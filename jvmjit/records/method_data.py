"""Where a method keeps its link sites and counters. Every tier lays them out the same way."""

from jvmjit._runtime import ffi, lib
from jvmjit.frontend.emitter import DISPATCHED_USES, Site, Use
from jvmjit.frontend.flow import Flow
from jvmjit.frontend.semantics import site_of

from .memory import WORDS

# These belong to one instruction; the others are shared by all that do the same.
_OWN_WORDS = {
    **dict.fromkeys(DISPATCHED_USES, ffi.sizeof("DispatchSite") // 4),
    **dict.fromkeys((Use.HANDLE, Use.INDY), 2),  # the method to call, and its appendix
}
_FIELD_USES = (Use.GET_FIELD, Use.PUT_FIELD, Use.GET_STATIC, Use.PUT_STATIC)
_WORDS = _OWN_WORDS | dict.fromkeys(_FIELD_USES, ffi.sizeof("FieldSite") // 4)
_USE_NUMBERS = {use: getattr(lib, "USE_" + use.name) for use in Use}
_HEADER_WORDS = ffi.sizeof("DataHeader") // 4
_INVOCATIONS = ffi.offsetof("DataHeader", "invocations") // 4
_HAS_SITE = frozenset(("pool", "short_pool", "dimensions", "interface", "dynamic"))


def packed(site: Site) -> int:
    number: int = _USE_NUMBERS[site.use] << 16 | site.entry
    return number


def counter_words(data: int) -> slice:
    """Where in memory the counters are, for the address of a method's data or for 0."""
    first = data // 4
    return slice(first + _INVOCATIONS, first + _HEADER_WORDS + WORDS[first] if data else 0)


class DataLayout:
    """Offsets are in 32-bit words."""

    def __init__(self, flow: Flow) -> None:
        self.counters = {start: word for word, start in enumerate(flow.blocks, _HEADER_WORDS)}
        self.counters[flow.prologue.start] = _INVOCATIONS
        self.size = _HEADER_WORDS + len(flow.blocks)
        self.sites: dict[int, int] = {}  # by bci
        self.dispatching: list[int] = []  # the bcis of those that count receivers
        shared: dict[Site | int, int] = {}
        for block in flow.blocks.values():
            for instruction in block.instructions:
                if instruction.opcode.operands not in _HAS_SITE and not block.is_added:
                    continue
                if site := site_of(flow.pool, instruction):
                    key = instruction.bci if site.use in _OWN_WORDS else site
                    if key not in shared:
                        shared[key] = self.size + 1  # the word before says when it was linked
                        self.size += 1 + _WORDS.get(site.use, 1)
                    self.sites[instruction.bci] = shared[key]
                    if site.use in DISPATCHED_USES:
                        self.dispatching.append(instruction.bci)
