"""The optimiser's knobs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    disabled: frozenset[str] = frozenset()  # passes, and inline, intrinsics, constants or prune
    node_budget: int = 1400  # beyond it, only what is tiny or asks for it is inlined
    trivial_size: int = 35  # bytes of bytecode that have run
    hot_size: int = 330
    max_depth: int = 14
    max_recursion: int = 1
    compiled_size: int = 3000  # bytes of machine code, beyond which a callee is left alone

    def uses(self, feature: str) -> bool:
        return feature not in self.disabled
