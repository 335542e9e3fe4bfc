"""The steps by which compiled code names records and states its assumptions (see LinkStep)."""

from typing import Any

from jvmjit._runtime import lib

Step = int  # its number


class Steps:
    def __init__(self) -> None:
        self.steps: dict[tuple[int, int, int, int], Step] = {}
        self.keys: dict[tuple[int, int], int] = {}
        self.code = self.add(lib.STEP_CODE)
        self.required = self.code
        self.own_class = self.add(lib.STEP_OWN_CLASS)

    def add(self, kind: int, a: int = 0, b: int = 0, number: int = 0) -> Step:
        return self.steps.setdefault((kind, a, b, number), len(self.steps))

    def number(self, value: int) -> Step:
        return self.add(lib.STEP_NUMBER, b=value >> 32 & 0xFFFFFFFF, number=value & 0xFFFFFFFF)

    def class_by_key(self, record: Any) -> Step:
        key = self.keys.setdefault((record.key.low, record.key.high), len(self.keys))
        return self.add(lib.STEP_CLASS, key, number=record.definition)
