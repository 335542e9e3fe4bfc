"""Compiles requests to CodeTables, and keeps them in the cache."""

import faulthandler
import re
import sys
import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from jvmjit._runtime import lib
from jvmjit.cache.history import History
from jvmjit.cache.store import Store
from jvmjit.frontend.flow import Flow
from jvmjit.optimizer.compilation import Compilation, Unsupported
from jvmjit.optimizer.constants import Constants
from jvmjit.optimizer.observations import Observations
from jvmjit.optimizer.pipeline import optimize
from jvmjit.optimizer.printing import decisions_text, graph_text
from jvmjit.optimizer.recipes import write_recipe
from jvmjit.optimizer.settings import USUAL, Settings
from jvmjit.records.memory import address_of, record
from jvmjit.records.tables import TableWriter
from jvmjit.records.views import MethodView, method_view

from .baseline import BaselineEmitter
from .function import Unit
from .knobs import Knobs
from .machine_code import compile_units, module_text
from .optimized.lowering import Lowering
from .scheduling import Request
from .target import cpu_features

_LONGEST_COMPILATION = 120  # seconds
_MAX_RECOMPILATIONS = 12  # of a method in one run, before it is compiled without speculation
NO_CODE = TableWriter("CodeTable").finish()


def _calls_in_this_run(method: Any) -> int:
    return record("DataHeader", address_of(method.data)).invocations if method.data else 0


def _dump(folder: Path, c: Compilation, unit: Unit) -> None:
    method = c.method.declared
    entry = "" if c.entry == lib.ENTRY_NORMAL else f"@{c.entry}"
    name = re.sub(r"[^\w$.]", "_", f"{method.owner.name.replace('/', '.')}.{method.name}")[-200:]
    parts = {
        "decisions": decisions_text(c.decisions),
        "ssa": graph_text(c.graph),
        "ll": module_text([unit]),
    }
    for suffix, text in parts.items():
        (folder / f"{name}-{method.index}{entry}.{suffix}").write_text(text, errors="replace")


class Compiler:
    def __init__(self, journal: Any, store: Store | None, knobs: Knobs) -> None:
        self._knobs = knobs
        self._journal, self._store = journal, store
        self.history = History(journal, store) if store else None
        self.settings = USUAL
        # By method and entry, with the budget that it had.
        self._abridged: dict[tuple[int, int], tuple[Request, int]] = {}
        self._absorbed: defaultdict[MethodView, float] = defaultdict(float)
        self.resumed: dict[MethodView, None] = {}  # the methods that traps can go on in

    def abridged_below(self, settings: Settings) -> list[Request]:
        """What these settings would inline more in."""
        return [
            request
            for request, budget in self._abridged.values()
            if budget < self._knobs.applied_to(settings).inlining_budget
        ]

    def is_absorbed(self, request: Request) -> bool:
        """Whether the calls that made it hot have been inlined since."""
        if request.entry != lib.ENTRY_NORMAL or request.record.tier == lib.TIER_OPTIMIZED:
            return False
        calls = _calls_in_this_run(request.record)
        return self._absorbed[method_view(address_of(request.record))] > 0.9 * calls

    def _optimized_unit(self, request: Request, settings: Settings, constants: Constants) -> Unit:
        method = method_view(address_of(request.record))
        self._abridged.pop((method.address, request.entry), None)
        speculates = (
            not self._journal.is_synchronous and method.record.recompilations < _MAX_RECOMPILATIONS
        )
        past = (self.history.profile, self.history.is_steady) if self.history else ()
        seen = Observations(constants, request.hot_since, *past)
        c = Compilation(
            method, request.entry, settings, seen, speculates, cpu_features(settings.cpu)
        )
        optimize(c)
        unit = Lowering(c, "m").lower()
        unit.recipe = write_recipe(c)
        self.resumed |= {
            frame.method: None
            for node in c.graph.nodes()
            if node.op == "state"
            for frame in node.info
        }
        if c.is_abridged:
            self._abridged[method.address, request.entry] = request, settings.inlining_budget
        for callee, calls in c.inlined_calls.items():
            self._absorbed[callee] += (
                calls * max(_calls_in_this_run(method.record), 1) * (callee is not method)
            )
        if self.history:
            for profile in seen.profiles.values():
                self.history.save_profile(profile)
        if self._knobs.dump_folder:
            _dump(self._knobs.dump_folder, c, unit)
        return unit

    def _tables(self, batch: Sequence[Request], constants: Callable[[], Constants]) -> list[bytes]:
        """A fault in the compiler costs only the method that shows it."""
        settings = self._knobs.applied_to(self.settings)
        try:
            if batch[0].tier == lib.TIER_OPTIMIZED:
                return compile_units(
                    [self._optimized_unit(batch[0], settings, constants())], settings
                )
            return compile_units(
                [
                    BaselineEmitter(Flow(each.method), each.entry, f"m{i}").compile()
                    for i, each in enumerate(batch)
                ],
                settings,
            )
        except ConnectionError:
            raise
        except Exception as error:
            if len(batch) > 1:
                return [self._tables([request], constants)[0] for request in batch]
            if isinstance(error, Unsupported):
                print(f"{batch[0]} stays in a lower tier: {error}", file=sys.stderr)
            else:
                print(f"cannot compile {batch[0]}:\n{traceback.format_exc()}", file=sys.stderr)
        return [b""]

    def compile(self, batch: Sequence[Request], constants: Callable[[], Constants]) -> list[bytes]:
        start = time.perf_counter()
        faulthandler.dump_traceback_later(_LONGEST_COMPILATION, exit=True)  # a VM starts another
        try:
            tables = self._tables(batch, constants)
        finally:
            faulthandler.cancel_dump_traceback_later()
        microseconds = int((time.perf_counter() - start) / len(batch) * 1e6)
        for request, table in zip(batch, tables, strict=True):
            if request.code:
                request.code.compile_micros = microseconds
            if self._store:
                self._store.put(request.key, table or NO_CODE)
        return tables
