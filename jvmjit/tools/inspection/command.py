"""What the commands `ir` and `asm` share: their options, and choosing the code to show."""

import argparse
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..class_path import add_class_path_options, class_path_from
from ..launching import path_options, run_program
from ..messages import ToolError, complain
from ..method_names import HELP, MethodName, MethodPattern, find_methods
from . import rows
from .inspector import Inspector, snapshot_option
from .model import Code, Inspection
from .rows import Row, Stage

_KNOBS = {
    "--jit-disable": "PASS,...",
    "--jit-llvm-level": "0..3",
    "--jit-inline-budget": "N",
    "--jit-vector-width": "BITS",
    "--jit-cpu": "NAME",
}
_MOST_MENTIONS = 5


def add_source_path_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--source-path",
        type=lambda text: list(filter(None, text.split(":"))),
        default=[],
        metavar="PATH",
        help="folders and jars of sources, separated by ':' (default: look near the classes)",
    )


def configure(parser: argparse.ArgumentParser, raw_help: str) -> argparse._ArgumentGroup:
    """Returns the group of options that choose what is printed."""
    parser.usage = (
        "%(prog)s METHOD [-cp PATH] [options]        compile it now, without running it\n"
        "       %(prog)s METHOD [options] -- JAVA-ARGS      show the code that a program ran"
    )
    parser.set_defaults(java_arguments=[], diff=False, why=False)
    parser.add_argument("method", metavar="METHOD", help=HELP)
    add_class_path_options(parser)
    add_source_path_option(parser)
    choice = parser.add_argument_group("which code")
    choice.add_argument("--tier", choices=("baseline", "optimized"), help="(default: the highest)")
    choice.add_argument("--all", action="store_true", help="every version that ran")
    choice.add_argument(
        "--snapshot", metavar="FILE", help="of an earlier run, from jvmjit --jit-snapshot=FILE"
    )
    for name, metavar in _KNOBS.items():
        choice.add_argument(name, metavar=metavar, help="as for jvmjit")
    output = parser.add_argument_group("output")
    output.add_argument("--cold", action="store_true", help="unfold traps and slow paths")
    output.add_argument("--raw", action="store_true", help=raw_help)
    output.add_argument(
        "--color",
        choices=("auto", "always", "never"),
        default="auto",
        help="(default: on a terminal, unless NO_COLOR is set)",
    )
    return output


def _vm_options(arguments: argparse.Namespace) -> list[str]:
    values = {name: getattr(arguments, name[2:].replace("-", "_")) for name in _KNOBS}
    knobs = [f"{name}={value}" for name, value in values.items() if value is not None]
    return path_options(arguments.class_path, arguments.java_home) + knobs


@contextmanager
def _snapshot_of_run(arguments: argparse.Namespace) -> Iterator[Path]:
    """The program prints on stderr, so that stdout has only the code."""
    with tempfile.TemporaryDirectory(prefix="jvmjit-") as folder:
        snapshot = Path(folder, "snapshot")
        options = [snapshot_option(snapshot), *_vm_options(arguments), *arguments.java_arguments]
        status = run_program(options, sys.stderr)
        if not snapshot.exists():
            raise ToolError(f"the program did not run to an exit (status {status})")
        if status:
            complain(f"the program ended with status {status}")
        yield snapshot


def _mentioned(words: list[str]) -> str:
    distinct = list(dict.fromkeys(words))
    return "; ".join(distinct[:_MOST_MENTIONS]) + "; ..." * (len(distinct) > _MOST_MENTIONS)


def _choose(ran: list[Code], arguments: argparse.Namespace) -> list[Code]:
    """The last version for each entry, in the highest tier."""
    wanted = [code for code in ran if arguments.tier in (None, code.tier)]
    if arguments.all:
        return wanted
    best = [code for code in wanted if code.tier == "optimized"] or wanted
    last = {(code.entry, code.loop_bci): code for code in best}
    chosen = sorted(last.values(), key=lambda code: code.entry != "call")
    only_one = arguments.raw or all(code.tier == "baseline" for code in chosen)
    return chosen[:1] if only_one else chosen


def _codes_that_ran(inspector: Inspector, arguments: argparse.Namespace) -> dict[Code, list[str]]:
    """Each with notes on where else its method ran."""
    pattern, chosen = MethodPattern(arguments.method), dict[Code, list[str]]()
    methods = pattern.select(inspector.methods(), only_one=arguments.raw)
    by_method: dict[MethodName, list[Code]] = {method: [] for method in methods}
    for code in inspector.codes:
        if code.has_run and code.method in by_method:
            by_method[code.method].append(code)
    notes: list[str] = []
    for method, ran in by_method.items():
        shown, notes = _choose(ran, arguments), []
        if others := [code.label for code in ran if code not in shown]:
            notes.append(f"it {'also ran' if shown else 'ran'} as: {_mentioned(others)}")
        hosts = inspector.inlined_into(method) if len(methods) == 1 else []
        if callers := [each.method.short for each in hosts if each.has_run]:
            notes.append(f"it ran inlined into: {_mentioned(callers)}")
        chosen |= {code: notes if code is shown[-1] else [] for code in shown}
    if not chosen:
        advice = "it was only interpreted or not called; -Xbatch waits for the compiler"
        what = f"{arguments.tier or 'compiled'} code of {arguments.method}"
        raise ToolError(f"no {what} ran; {'; '.join(notes) or advice}")
    return chosen


def _rows(found: Inspection, stage: Stage, arguments: argparse.Namespace) -> Iterator[Row]:
    yield from rows.title_rows(found)
    if arguments.why:
        yield from rows.decision_rows(found)
    elif not (found.ssa if arguments.diff else found.llvm or stage == "asm"):
        problem = found.caveat or "baseline code goes through no passes"
        raise ToolError(f"{found.code.method}: {problem}")
    elif arguments.diff:
        yield from (
            Row("ssa", line.text)
            for line in found.passes[0].lines
            if arguments.cold or not line.is_cold
        )
        yield from rows.diff_rows(found.passes, arguments.cold)
        yield from rows.diff_rows(found.llvm_passes, arguments.cold)
    else:
        yield from rows.listing_rows(found, stage, arguments.cold)


def _show(
    inspector: Inspector, codes: dict[Code, list[str]], stage: Stage, arguments: argparse.Namespace
) -> int:
    is_terminal = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    render, status = rows.plain, 0
    if arguments.color == "always" or (arguments.color == "auto" and is_terminal):
        from .colours import coloured as render
    for number, (code, notes) in enumerate(codes.items()):
        try:
            found = inspector.inspect(
                code,
                with_passes=arguments.diff,
                with_raw=arguments.raw,
                with_llvm_passes=arguments.diff and stage == "llvm-opt",
            )
            if arguments.raw:
                text = rows.raw_text(found, stage)
            else:
                remarks = [Row("faint", f"; {note}") for note in notes]
                text = render([*_rows(found, stage, arguments), *remarks])
        except ToolError as error:
            complain(str(error))
            status = 1
        else:
            sys.stdout.write("\n" * bool(number) + text)
    return status


def run(arguments: argparse.Namespace, stage: Stage) -> int:
    if arguments.raw and (arguments.all or arguments.diff or arguments.why or stage == "ssa"):
        raise ToolError("--raw prints one module, so not with --all, --diff, --why or --stage ssa")
    if arguments.snapshot and (arguments.java_arguments or _vm_options(arguments)):
        raise ToolError("--snapshot is of a run that is over, so it takes no options for the VM")
    source_path = arguments.source_path
    if arguments.snapshot or arguments.java_arguments:
        MethodPattern(arguments.method)  # a malformed one should not cost a run
        with ExitStack() as stack:
            snapshot = arguments.snapshot or stack.enter_context(_snapshot_of_run(arguments))
            inspector = stack.enter_context(Inspector.of_run(snapshot, source_path))
            return _show(inspector, _codes_that_ran(inspector, arguments), stage, arguments)
    methods = find_methods(arguments.method, class_path_from(arguments), only_one=arguments.raw)
    with Inspector.of_class_path(_vm_options(arguments), source_path) as inspector:
        codes = [
            inspector.compile(MethodName.of(method), arguments.tier or "optimized")
            for method in [each for each in methods if each.code] or methods
        ]
        return _show(inspector, {code: [] for code in codes}, stage, arguments)
