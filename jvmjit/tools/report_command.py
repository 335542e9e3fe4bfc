"""`jvmjit-tool report`."""

import argparse
import tempfile
from pathlib import Path

from .inspection import snapshot_option
from .inspection.command import add_source_path_option
from .launching import run_program
from .messages import ToolError, check_writable, complain, counted, printable
from .method_names import HELP, MethodPattern

SUMMARY = "profile a program, and write a page on where its time went and what the JIT did"

_OWN_OPTIONS = "--event-log", "--jit-snapshot"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [-o FILE.html] [options] -- JAVA-ARGS"
    parser.epilog = (
        "JAVA-ARGS are what jvmjit takes. The program keeps its input and output, and its exit"
        " status becomes this command's. Ctrl-C ends the program, and still writes the page."
    )
    parser.set_defaults(java_arguments=[])
    parser.add_argument(
        *("-o", "--output"),
        type=Path,
        default=Path("report.html"),
        metavar="FILE.html",
        help="the page to write (default: %(default)s)",
    )
    parser.add_argument(
        "--top",
        type=int,
        default=20,
        metavar="N",
        help="how many of the hottest pieces of code to list (default: %(default)s)",
    )
    parser.add_argument(
        "--method",
        action="append",
        default=[],
        help=f"list this method's code too, however cold: {HELP}",
    )
    add_source_path_option(parser)


def run(arguments: argparse.Namespace) -> int:
    # Not at the top, because `jvmjit-tool --help` imports every command.
    from rich.console import Console

    from .report.event_log import read_log
    from .report.hot_code import hot_code
    from .report.page import notices, render_page
    from .report.profile import Profile
    from .report.summary import hottest_table

    words, patterns = arguments.java_arguments, list(map(MethodPattern, arguments.method))
    if not words:
        raise ToolError("name the program after --, as in: jvmjit-tool report -- -jar app.jar")
    if arguments.top < 0:
        raise ToolError("--top takes a number from 0 up")
    check_writable(arguments.output)
    console = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)
    with tempfile.TemporaryDirectory(prefix="jvmjit-") as folder:
        events, snapshot = Path(folder, "events"), Path(folder, "snapshot")
        status = run_program(
            ["--profile", f"--event-log={events}", snapshot_option(snapshot), *words]
        )
        if not events.exists():
            if any(word.startswith(_OWN_OPTIONS) for word in words):
                raise ToolError(f"report needs {' and '.join(_OWN_OPTIONS)} for itself")
            raise ToolError(f"the program did not start (status {status})")
        log, hot = read_log(events), []
        if log.events["exit"]:
            try:
                with console.status("Listing the hottest code"):
                    hot = hot_code(log, snapshot, arguments.source_path, arguments.top, patterns)
            except ToolError as error:
                complain(f"the page has no compiled code: {error}")
    profile = Profile(log)
    arguments.output.write_text(render_page(log, profile, hot, words, status), "utf-8")
    for pattern in patterns:
        if not any(pattern.matches(name) for each in hot for name in each.inspection.methods):
            complain(f"no compiled code of {pattern.text} ran")
    if profile.samples:
        console.print("", hottest_table(profile), soft_wrap=False)
    for notice in notices(log):
        console.print(notice, style="yellow")
    samples = counted(len(profile.samples), "sample", "samples")
    console.print(f"Wrote {printable(str(arguments.output))} from {samples}.")
    return status
