"""The optimiser's knobs."""

from dataclasses import dataclass, replace
from typing import Any

PARSER_FEATURES = ("inline", "intrinsics", "constants", "prune", "unroll")
NATIVE = "native"  # this machine's CPU


@dataclass(frozen=True)
class Settings:
    disabled: frozenset[str] = frozenset()  # passes, and PARSER_FEATURES
    # In bytes of the bytecode that has run.
    inlining_budget: int = 2400
    small_callee: int = 50
    largest_callee: int = 330
    least_merit: float = 0.0005  # calls for each entry to the compiled code, per byte
    max_recursion: int = 1
    largest_compiled_callee: int = 5000  # in bytes of machine code
    replaced: frozenset[str] = frozenset()  # methods with the user's code, which is never inlined
    llvm_level: int = 2
    vector_width: int = 256  # in bits; 0 for no vectors
    cpu: str = NATIVE

    def uses(self, feature: str) -> bool:
        return feature not in self.disabled

    def is_replaced(self, method: object) -> bool:
        return bool(self.replaced) and str(method) in self.replaced

    def with_changes(self, changes: dict[str, Any]) -> "Settings":
        """Lists stand for sets."""
        sets: dict[str, Any] = {
            name: frozenset(each) for name, each in changes.items() if isinstance(each, list)
        }
        return replace(self, **changes | sets)


# What one of these abridges is compiled again with a later one, when there is time.
# While it waits for many methods:
HASTY = Settings(inlining_budget=700)
USUAL = Settings()
# For a program with few hot methods:
LAVISH = Settings(inlining_budget=5000, largest_callee=500, largest_compiled_callee=9000)
