"""`jvmjit-tool cache`."""

import argparse
import os
from pathlib import Path

from jvmjit.cache import folder
from jvmjit.launcher.host import cache_folder, is_untrusted

from .messages import ToolError

SUMMARY = "show, wait for or empty the code cache"


def _describe(root: Path) -> None:
    megabytes = sum(folder.size_of(part) for part in folder.parts(root)) / 2**20
    print(f"folder: {root}\nsize:   {megabytes:.1f} MB of at most {folder.SIZE_LIMIT >> 20} MB")
    if is_untrusted(str(root)):
        print("It is not used, because other users can write to it.")


_ACTIONS = {"info": _describe, "wait": folder.wait_for_workers, "clear": folder.clear}


def run(arguments: argparse.Namespace) -> int:
    root = cache_folder(dict(os.environ))
    if root is None:
        raise ToolError("there is no cache folder: set HOME or JVMJIT_CACHE_DIR")
    _ACTIONS[arguments.action](Path(root))
    return 0


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        choices=_ACTIONS,
        help="info: its folder and size. wait: return when no background compilation is left."
        " clear: stop that compilation and empty it.",
    )
