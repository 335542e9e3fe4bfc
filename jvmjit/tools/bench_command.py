"""`jvmjit-tool bench`."""

import argparse
import math
import os
import re
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

from . import method_names
from .bench import presentation
from .bench.comparison import Comparison, compare
from .bench.configurations import read_configuration
from .bench.experiment import Series, run_experiment
from .bench.methods import Durations, StaticMethod
from .bench.programs import Program
from .class_path import ClassPath, add_class_path_options, class_path_from
from .messages import ToolError, check_writable

SUMMARY = "time a program or a static method under several configurations"

_PLOT_SUFFIXES = ".png", ".svg", ".pdf"
_USAGE = """\
%(prog)s METHOD [ARGUMENT ...] [-cp PATH] [--vs CONFIG] [options]
       %(prog)s [--vs CONFIG] [options] -- JAVA-ARGS"""
_EPILOG = """\
A CONFIG is one or more of these words, in quotes if there are several:
  disable=PASS,...  llvm-level=0..3  inline-budget=N  vector-width=BITS  cpu=NAME
  replace=METHOD=FILE.ll
                 jvmjit's --jit-* option of that name
  heap=SIZE      the heap's limit, as for -Xmx
  cp=PATH        another class path, or another jar for -jar
  java[=PATH]    the JDK's own java, or that one, in place of jvmjit
  name=TEXT      what to call the configuration
  -OPTION        any other option of the VM; write --vs=-Dkey=value

examples:
  jvmjit-tool bench Sums.total random:1000 -cp old --vs cp=new --vs java
  jvmjit-tool bench --vs disable=escape --vs heap=64m -- -jar app.jar input

The exit status is 1 if a configuration fails, or gives another output or result than the base."""


def _subject(
    arguments: argparse.Namespace, class_path: ClassPath, scratch: Path
) -> Program | StaticMethod:
    if (arguments.method is None) == (not arguments.java_arguments):
        raise ToolError("give either a METHOD, or a program's JAVA-ARGS after --")
    if arguments.java_arguments:
        first = [] if arguments.class_path is None else ["-cp", arguments.class_path]
        return Program(first + arguments.java_arguments, class_path.java_home, arguments.timeout)
    [method] = method_names.find_methods(arguments.method, class_path, only_one=True)
    durations = Durations(arguments.warm_up, arguments.time, arguments.timeout)
    path = arguments.class_path or os.environ.get("CLASSPATH", ".")
    return StaticMethod(method, arguments.arguments, path, durations, scratch)


def _check_plot(path: Path) -> None:
    if path.suffix.lower() not in _PLOT_SUFFIXES:
        raise ToolError(f"the name of a plot must end in one of {', '.join(_PLOT_SUFFIXES)}")
    check_writable(path)


def _measure(arguments: argparse.Namespace, scratch: Path) -> Comparison:
    class_path = class_path_from(arguments)
    subject = _subject(arguments, class_path, scratch)
    all_series, uses = [], Counter[str]()
    for text in arguments.base, *arguments.others:
        configuration = read_configuration(text, " ".join(arguments.shared), class_path.java_home)
        uses[name := configuration.name] += 1
        if uses[name] > 1:
            name += f" ({uses[name]})"
        all_series.append(Series(name, partial(subject.run, configuration)))
    with presentation.progress() as announce:
        run_experiment(all_series, arguments.runs or subject.default_runs, announce)
    output_name = None if arguments.ignore_output else subject.output_name
    rows = compare(all_series, arguments.metric, output_name)
    return Comparison(subject.title, arguments.metric, subject.unit_of_work, rows)


def run(arguments: argparse.Namespace) -> int:
    if arguments.plot:
        _check_plot(arguments.plot)
    with tempfile.TemporaryDirectory(prefix="jvmjit-bench-") as scratch:
        comparison = _measure(arguments, Path(scratch))
    (presentation.print_json if arguments.json else presentation.print_table)(comparison)
    if arguments.plot:
        from .bench.plot import save_plot

        save_plot(comparison, arguments.plot)
    return 1 if any(row.problem for row in comparison.rows) else 0


def _run_count(text: str) -> int:
    if not (text.isdecimal() and 2 <= int(text) <= 100_000):
        raise argparse.ArgumentTypeError("it takes a number from 2 to 100000")
    return int(text)


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds <= 1e6:
        raise argparse.ArgumentTypeError("it takes a number of seconds above 0, up to a million")
    return seconds


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage, parser.epilog = _USAGE, _EPILOG
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.set_defaults(java_arguments=[])
    # As from Python 3.14. Before that, arguments such as -1e-3 and -1,2 are taken for options.
    parser._negative_number_matcher = re.compile(r"-\.?\d")
    add = parser.add_argument
    add("method", nargs="?", metavar="METHOD", help=method_names.HELP)
    add(
        "arguments",
        nargs="*",
        metavar="ARGUMENT",
        help="a number, true, false or text; for an array, 1,2,3 or random:LENGTH",
    )
    add_class_path_options(parser)

    add = parser.add_argument_group("configurations").add_argument
    add_repeated = partial(add, action="append", default=[], metavar="CONFIG")
    add_repeated("--vs", dest="others", help="one to compare with the base; may be repeated")
    add("--base", default="", metavar="CONFIG", help="the one to divide by (default: plain jvmjit)")
    add_repeated("--with", dest="shared", help="words for every configuration")

    add = parser.add_argument_group("measuring").add_argument
    add(
        "--metric",
        choices=presentation.METRICS,
        default="time",
        help="elapsed time (default), CPU time of all threads, or peak resident memory",
    )
    add(
        "--runs",
        type=_run_count,
        metavar="N",
        help=f"timed processes for each configuration (default: {StaticMethod.default_runs} for a"
        f" method, {Program.default_runs} for a program)",
    )
    for option, default, meaning in (
        ("--warm-up", 0.5, "to call a method before timing it, in each process"),
        ("--time", 0.5, "to time a method, in each process"),
        ("--timeout", 600, "to allow one process"),
    ):
        meaning = f"how long {meaning} (default: {default})"
        add(option, type=_seconds, default=default, metavar="SECONDS", help=meaning)
    add("--ignore-output", action="store_true", help="do not compare outputs or results")

    add = parser.add_argument_group("results").add_argument
    add("--json", action="store_true", help="print JSON, with every sample, in place of the table")
    add("--plot", type=Path, metavar="FILE", help=f"also draw a {', '.join(_PLOT_SUFFIXES)} file")
