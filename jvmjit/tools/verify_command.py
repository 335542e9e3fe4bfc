"""`jvmjit-tool verify`."""

import argparse
from pathlib import Path

from .class_path import add_class_path_options, class_path_from
from .containers import open_input
from .messages import ToolError, counted, printable
from .verification import verify_classes

SUMMARY = "check classes without running them"


def _report_missing(missing: dict[str, list[str]]) -> None:
    for name, users in missing.items():
        others = f" and {counted(len(users) - 1, 'other', 'others')}" if len(users) > 1 else ""
        print(printable(f"missing: {name}, needed by {users[0]}{others}"))


def run(arguments: argparse.Namespace) -> int:
    inputs = [open_input(Path(path)) for path in arguments.paths]
    entries = [entry for each in inputs for entry in each.entries()]
    if not entries:
        raise ToolError(f"there are no class files in {', '.join(arguments.paths)}")
    class_count, faults, missing = verify_classes(entries, class_path_from(arguments, inputs))
    for fault in faults:
        print(printable(f"{fault.origin}: {fault.message}"))
    _report_missing(missing)
    summary = [
        f"{counted(class_count, 'class', 'classes')} checked",
        counted(len(faults), "fault", "faults"),
    ]
    if missing:
        unfinished = len(set().union(*missing.values()))
        absent = counted(len(missing), "class is", "classes are")
        summary.append(f"{unfinished} checked only in part because {absent} not on the class path")
    print(", ".join(summary))
    return 1 if faults else 0


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="a class file, a jar, or a folder of class files"
    )
    add_class_path_options(parser)
    parser.epilog = "The exit status is 1 if a class has a fault. A missing dependency is no fault."
