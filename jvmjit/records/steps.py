"""The steps by which compiled code names records and states its assumptions (see LinkStep)."""

from jvmjit._runtime import lib

Step = int  # its number


class Steps:
    def __init__(self) -> None:
        self.steps: dict[tuple[int, int, int, int], Step] = {}
        self.keys: dict[tuple[int, int], int] = {}
        self.code = self.add(lib.STEP_CODE)
        self.required: set[Step] = set()  # those without which the code cannot be installed
        self.own_class = self.add(lib.STEP_OWN_CLASS)

    def add(self, kind: int, a: int = 0, b: int = 0, number: int = 0) -> Step:
        return self.steps.setdefault((kind, a, b, number), len(self.steps))

    def number(self, value: int) -> Step:
        return self.add(lib.STEP_NUMBER, b=value >> 32 & 0xFFFFFFFF, number=value & 0xFFFFFFFF)

    def class_by_key(self, low: int, high: int, definition: int) -> Step:
        return self.add(
            lib.STEP_CLASS, self.keys.setdefault((low, high), len(self.keys)), number=definition
        )

    def link_steps(self) -> list[tuple[int, bool, int, int, int]]:
        """The fields of each LinkStep. What a required step uses is required too."""
        required = set(self.required)
        for (kind, a, b, _), step in reversed(self.steps.items()):
            # StepKind is ordered by how many operands are steps. A subtype check passes without.
            if step in required and kind >= lib.STEP_METHOD and kind != lib.STEP_CHECK_SUBTYPE:
                required.update((a, b) if kind >= lib.STEP_VIRTUAL else (a,))
        return [
            (kind, step in required, a, b, number)
            for (kind, a, b, number), step in self.steps.items()
        ]
