"""The code of a finished run, from the snapshot that runtime_c/jit/snapshot.c wrote."""

import os
from collections.abc import Iterator
from typing import Any

from jvmjit._runtime import ffi, lib
from jvmjit.codegen.target import cpu_features
from jvmjit.optimizer.recipes import ClassNotLoaded, RecipeReader
from jvmjit.records.memory import address_of
from jvmjit.records.views import method_view

from ..messages import ToolError
from ..method_names import MethodName
from .building import Build
from .model import Code, Inspection, Origin, Tier, Wishes
from .records import items, loaded_classes, loaded_methods, method_name, table_bytes
from .sources import Sources

_ADVICE = "; run the program with --no-cache to see all of it"
_LONGEST_TRAILER = 1 << 20  # a line for the class path, and one for the command


def _has_table(code: Any) -> bool:
    """Not if another thread installed it while the snapshot was written."""
    return bool(lib.ARENA_START <= address_of(code.table) < lib.ARENA_END)


def _installed_codes() -> Iterator[Any]:
    for method in loaded_methods():
        code = method.codes
        while code:
            if code.start and (code.tier == lib.TIER_BASELINE or _has_table(code)):
                yield code
            code = code.next


def _described(number: int, code: Any) -> Code:
    is_replaced = _has_table(code) and not code.table.recipe.count
    origin: Origin = "replaced" if is_replaced else "cached" if code.is_cached else "fresh"
    tier: Tier = "optimized" if code.tier == lib.TIER_OPTIMIZED else "baseline"
    is_loop = code.entry < lib.ENTRY_NORMAL
    return Code(
        number,
        method_name(code.method),
        tier,
        "loop" if is_loop else "call" if code.entry == lib.ENTRY_NORMAL else "resume",
        code.entry if is_loop else None,
        origin,
        address_of(code.start),
        code.size,
        bool(code.has_run),
        code.trap_count,
    )


class Run:
    def __init__(self, snapshot: str, source_path: list[str]) -> None:
        try:
            self._file = os.open(snapshot, os.O_RDWR)
            trailer = self._read(lib.CODE_END, _LONGEST_TRAILER)
        except OSError as error:
            raise ToolError(f"cannot read {snapshot}: {error.strerror}") from None
        if not trailer.endswith(b"\n"):
            raise ToolError(f"{snapshot} is not a whole snapshot of a run")
        lib.arena_attach(self._file)
        if not lib.open_module_image():
            raise ToolError("the JDK has changed since the program ran")
        class_path, _, command = os.fsdecode(trailer[:-1]).partition("\n")
        stem, suffix, _ = command.partition(".java")
        program = [stem + suffix] if suffix else []
        self._sources = Sources(source_path, program + class_path.split(":"))
        self._recipes = RecipeReader(loaded_classes())
        self._records = sorted(_installed_codes(), key=lambda code: address_of(code.start))

    def _read(self, address: int, size: int) -> bytes:
        return os.pread(self._file, size, address - lib.ARENA_START)

    def codes(self) -> list[Code]:
        return [_described(*each) for each in enumerate(self._records)]

    def methods(self) -> list[MethodName]:
        return [method_name(each) for each in loaded_methods()]

    def inlined_into(self, name: MethodName) -> list[Code]:
        """Code names a method to call it, which takes a relocation, or else to inline it."""
        wanted = {address_of(each) for each in loaded_methods() if method_name(each) == name}
        found = []
        for number, code in enumerate(self._records):
            if code.tier != lib.TIER_OPTIMIZED or address_of(code.method) in wanted:
                continue
            values = ffi.unpack(code.values, code.table.steps.count)
            if wanted.isdisjoint(values):
                continue
            called = {values[each.value] for each in items(code.table, "Relocation", "relocations")}
            entered = {values[each.method] for each in items(code.table, "Position", "positions")}
            if wanted & entered or not wanted & called:
                found.append(_described(number, code))
        return found

    def inspect(self, described: Code, wishes: Wishes) -> Inspection:
        code = self._records[described.number]
        method = method_view(address_of(code.method))
        build = Build(described, method, self._sources, wishes)
        if not _has_table(code):
            build.baseline(code.entry)
            if build.matches_installed(self._read(described.start, code.size)):
                return build.inspection()
            raise ToolError(f"jvmjit has changed since it compiled {described.method}")
        recipe = table_bytes(code.table, "recipe")
        if not recipe:
            return build.assembly_only(code.table, "its IR is the file that --jit-replace named")
        try:
            c = self._recipes.compilation(recipe, method, code.entry)
            c.cpu_features = cpu_features(c.settings.cpu)
            build.optimized(c)
        except ClassNotLoaded:
            caveat = "it was compiled in a run that loaded classes which this one did not"
            return build.assembly_only(code.table, caveat + _ADVICE)
        except (StopIteration, LookupError, TypeError, ValueError, AttributeError):
            pass  # the replay has strayed from the recipe
        else:
            if build.matches_table(code.table):
                return build.inspection()
        return build.assembly_only(code.table, "compiling it again gave other code" + _ADVICE)
