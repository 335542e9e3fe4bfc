"""Shows progress, and a comparison as a table or as JSON."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from ..messages import printable
from .comparison import CONFIDENCE, Comparison, Estimate, Row

METRICS = {"time": "time", "cpu": "CPU time", "memory": "peak memory"}
INTERVAL = f"{CONFIDENCE:.0%} interval"

_TIME_UNITS = ("s", 1.0), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)
_WIDTH_OFF_A_TERMINAL = 1000


@contextmanager
def progress() -> Iterator[Callable[[str, float], None]]:
    """A bar on a terminal, and otherwise a line for each step; both on stderr."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda step, share_done: print(printable(step), file=sys.stderr)
        return
    columns = BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=console, transient=True, refresh_per_second=1) as bar:
        task = bar.add_task("", total=1)
        yield lambda step, share_done: bar.update(
            task, description=printable(step), completed=share_done, refresh=True
        )


def heading(comparison: Comparison) -> str:
    name = METRICS[comparison.metric]
    return name if comparison.metric == "memory" else f"{name} per {comparison.unit_of_work}"


def unit_for(metric: str, value: float) -> tuple[str, float]:
    """Its name and its size."""
    if metric == "memory":
        return "MiB", 1 << 20
    return next((unit for unit in _TIME_UNITS if value >= unit[1]), _TIME_UNITS[-1])


def _digits(value: float) -> str:
    return f"{value:.0f}" if value >= 99.95 else f"{value:#.3g}"


def _figure(metric: str, estimate: Estimate) -> str:
    unit, size = unit_for(metric, estimate.value)
    return f"{_digits(estimate.value / size)} {unit} ± {estimate.high / estimate.value - 1:.0%}"


def _verdict(row: Row, metric: str) -> Text:
    if row.problem:
        return Text("differs" if row.estimate else "failed", "bold red")
    if not row.ratio:
        return Text()
    better, worse = ("smaller", "larger") if metric == "memory" else ("faster", "slower")
    if row.ratio.high < 1:
        return Text(f"{_digits(1 / row.ratio.value)}x {better}", "green")
    if row.ratio.low > 1:
        return Text(f"{_digits(row.ratio.value)}x {worse}", "red")
    return Text("no clear difference")


def print_table(comparison: Comparison) -> None:
    numbers = [Column(each, justify="right") for each in (heading(comparison), "ratio", INTERVAL)]
    names = Column("configuration", overflow="fold")
    table = Table(names, *numbers, "", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in comparison.rows:
        ratio = row.ratio
        table.add_row(
            Text(printable(row.name)),
            _figure(comparison.metric, row.estimate) if row.estimate else "",
            _digits(ratio.value) if ratio else "base" if row is comparison.rows[0] else "",
            f"{_digits(ratio.low)} to {_digits(ratio.high)}" if ratio else "",
            _verdict(row, comparison.metric),
        )
    console = Console(width=None if sys.stdout.isatty() else _WIDTH_OFF_A_TERMINAL)
    with console.capture() as captured:
        console.print(table)
    print(printable(comparison.subject))
    for line in captured.get().splitlines():
        print(line.rstrip())
    for row in comparison.rows:
        for remark in filter(None, (row.problem, *row.notes)):
            print(printable(f"{row.name}: {remark}"))


def print_json(comparison: Comparison) -> None:
    document = {
        "subject": comparison.subject,
        "metric": comparison.metric,
        "unit": "bytes" if comparison.metric == "memory" else "seconds",
        "per": comparison.unit_of_work,
        "confidence": CONFIDENCE,
        "configurations": [asdict(row) for row in comparison.rows],
    }
    print(json.dumps(document, indent=2))
