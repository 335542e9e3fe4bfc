"""Methods of the JDK that become nodes instead of calls. Importing a family registers it."""

from . import arrays, big_integers, digests, numbers, reflection, sorting, strings, unsafe
from .registry import expand_intrinsic

__all__ = [
    "arrays",
    "big_integers",
    "digests",
    "expand_intrinsic",
    "numbers",
    "reflection",
    "sorting",
    "strings",
    "unsafe",
]
