"""Compiles a method that has a kernel to that kernel, for the callers that are not optimised."""

from .builder import DeadEnd
from .intrinsics.registry import expand_intrinsic, has_kernel
from .ir import Node
from .parser import Parser


class RootParser(Parser):
    """Parses a method from its normal entry. A guard that fails goes on at its first bytecode."""

    def parse(self, values: dict[int, Node], depth: int = 0) -> None:
        self._arguments = list(values.values())
        super().parse(values, depth)

    def _enter_block(self) -> None:
        super()._enter_block()
        if self.bci == 0 and has_kernel(self.method):
            was_expanded, result = expand_intrinsic(self, self.method, self._arguments)
            if was_expanded:
                self.leave(result)
                raise DeadEnd
