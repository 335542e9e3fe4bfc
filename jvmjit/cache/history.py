"""What earlier runs of a program have taught the optimiser.

A run that starts in optimised code counts next to nothing, so its profiles are added to the stored
ones. Constants are remembered by a hash, to notice those that differ from run to run.
"""

import marshal
from functools import cache
from typing import Any

from jvmjit._runtime import lib
from jvmjit.records.memory import address_of
from jvmjit.records.profile import Profile, Receivers
from jvmjit.records.views import ClassView, MethodView, class_view

from .store import Key, Store, key_of

_VARIES = 0
_LARGEST_COUNT = 1 << 40


class History:
    def __init__(self, journal: Any, store: Store) -> None:
        self._journal, self._store = journal, store
        self._load = cache(self._load_once)  # later versions have this run's counts in them
        self._constants: dict[int, int] = self._load(()) or {}
        self._classes: dict[tuple[int, int, int], int] = {}
        self._newest_class: Any = None

    def _key(self, subject: tuple[int, ...]) -> Key:
        text = repr(subject).encode()
        return key_of(lib.key_of_bytes(text, len(text), self._journal.program_key))

    def _load_once(self, subject: tuple[int, ...]) -> Any:
        data = self._store.get(self._key(subject))
        return marshal.loads(data) if data else None

    def _class(self, key: tuple[int, int, int]) -> ClassView | None:
        """Records are listed newest first, and the VM adds to them meanwhile."""
        newest = known = self._journal.classes
        last, self._newest_class = self._newest_class, newest
        while known and known != last:
            self._classes[known.key.low, known.key.high, known.definition] = address_of(known)
            known = known.next
        return class_view(self._classes[key]) if key in self._classes else None

    def profile(self, method: MethodView) -> Profile:
        profile = Profile(method)
        if stored := self._load(method.key):
            counts, traps, receivers = stored
            profile.counts = {
                start: min(count + counts[start], _LARGEST_COUNT)
                for start, count in profile.counts.items()
            }
            profile.traps |= traps
            for bci, (rows, others) in receivers.items():
                loaded = {
                    found: count for key, count in rows.items() if (found := self._class(key))
                }
                profile.stored_receivers[bci] = Receivers(loaded, others)
        return profile

    def save_profile(self, profile: Profile) -> None:
        receivers = {}
        for bci in profile.method.layout.dispatching:
            seen = profile.receivers(bci)
            receivers[bci] = {klass.key: count for klass, count in seen.counts.items()}, seen.others
        self._store.put(
            self._key(profile.method.key), marshal.dumps((profile.counts, profile.traps, receivers))
        )

    def is_steady(self, path: tuple[int, ...], value: int) -> bool:
        name, digest = hash(path), hash((value, value >> 32, *path)) | 1
        if self._constants.setdefault(name, digest) != digest:
            self._constants[name] = _VARIES
        return self._constants[name] != _VARIES

    def save_constants(self) -> None:
        if self._constants:
            self._store.put(self._key(()), marshal.dumps(self._constants))
