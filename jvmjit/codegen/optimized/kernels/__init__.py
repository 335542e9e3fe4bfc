"""Loops that LLVM would not derive from the JDK's Java. Importing a family registers it.

A kernel never allocates, throws or polls. Unless it says otherwise, its pointers are into Java
arrays, so it may read the 16 bytes before them: at worst they are the array's header.
"""

from . import (
    checksums,
    ciphers,
    coding,
    digests,
    hash_codes,
    montgomery,
    products,
    searching,
    sorting,
)
from .kernel import KERNELS

__all__ = [
    "KERNELS",
    "checksums",
    "ciphers",
    "coding",
    "digests",
    "hash_codes",
    "montgomery",
    "products",
    "searching",
    "sorting",
]
