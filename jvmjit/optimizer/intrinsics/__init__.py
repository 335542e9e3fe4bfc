"""Methods of the JDK that become nodes instead of calls. Importing a family registers it."""

from . import arrays, numbers, reflection, unsafe
from .registry import expand_intrinsic

__all__ = ["arrays", "expand_intrinsic", "numbers", "reflection", "unsafe"]
