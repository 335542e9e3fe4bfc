"""A recipe is what it takes to repeat a compilation: its settings and its observations."""

import json
import zlib
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

from jvmjit.records.memory import address_of
from jvmjit.records.views import (
    ClassView,
    FieldView,
    MethodView,
    class_view,
    field_view,
    method_view,
)

from .compilation import Compilation
from .constants import Constants
from .observations import Observations
from .settings import USUAL

T = TypeVar("T")


class ClassNotLoaded(Exception):
    """The recipe names a class that this run has no record of."""


def _tag(low: int, definition: int) -> str:
    """Part of a key will do, since the outcome of a replay is checked."""
    return f"{low & 0xFFFFFFFF:x}" + f"-{definition}" * bool(definition)


def write_recipe(c: Compilation) -> bytes:
    def encode(value: Any) -> Any:
        if isinstance(value, frozenset):
            return sorted(value)
        if isinstance(value, ClassView):
            return _tag(value.key[0], value.key[2])
        member = f"f{value.index}" if isinstance(value, FieldView) else f"m{value.declared.index}"
        return f"{encode(value.holder)}.{member}"

    changes = {name: each for name, each in vars(c.settings).items() if each != vars(USUAL)[name]}
    parts = changes, c.speculates, list(c.seen.answers.values())
    return zlib.compress(json.dumps(parts, default=encode, separators=(",", ":")).encode(), 9)


class _Replay(Observations):
    def __init__(self, answers: Iterable[Any]) -> None:
        super().__init__(Constants(None))
        self._recorded = iter(answers)

    def _ask(self, question: Hashable, look: Callable[[], T]) -> T:
        answer: T = super()._ask(question, self._recorded.__next__)
        return answer


class RecipeReader:
    def __init__(self, classes: Iterable[Any]) -> None:
        self._classes = {_tag(each.key.low, each.definition): each for each in classes}

    def _decoded(self, value: Any) -> Any:
        if isinstance(value, list):
            return tuple(map(self._decoded, value))
        if not isinstance(value, str):
            return value
        tag, _, member = value.partition(".")
        if tag not in self._classes:
            raise ClassNotLoaded
        known = self._classes[tag]
        if not member:
            return class_view(address_of(known))
        if member[0] == "f":
            return field_view(address_of(known.fields + int(member[1:])))
        return method_view(address_of(known.methods + int(member[1:])))

    def compilation(self, recipe: bytes, method: MethodView, entry: int) -> Compilation:
        changes, speculates, answers = json.loads(zlib.decompress(recipe))
        return Compilation(
            method, entry, USUAL.with_changes(changes), _Replay(self._decoded(answers)), speculates
        )
