"""Tells whether a jar is whole."""

import zipfile
import zlib
from contextlib import suppress

from .options import cannot_create_vm

# zipfile has no one error for damage. RuntimeError is for encryption and unknown methods.
ZIP_ERRORS = zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError


def check_boot_entry(path: str) -> None:
    """Boot classes are not verified, and the JDK's libzip loops for ever on some damaged data."""
    if not zipfile.is_zipfile(path):
        return  # a folder, or a file that the boot loader ignores
    with suppress(*ZIP_ERRORS), zipfile.ZipFile(path) as archive:
        if archive.testzip() is None:
            return
    raise cannot_create_vm(f"Error: Invalid or corrupt jarfile {path} on the boot class path")
