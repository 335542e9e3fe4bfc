"""Draws a comparison: a bar for each configuration, with its interval and each process's figure."""

import warnings
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from ..messages import printable
from .comparison import Comparison, Row
from .presentation import INTERVAL, heading, unit_for

_LONGEST_LABEL = 60


def _label(row: Row) -> str:
    name = printable(row.name)[:_LONGEST_LABEL]
    if row.problem:
        return f"{name}\n({'differs' if row.estimate else 'failed'})"
    if ratio := row.ratio:
        return f"{name}\nratio {ratio.value:.3g} ({ratio.low:.3g} to {ratio.high:.3g})"
    return name


def _draw(comparison: Comparison) -> Figure:
    rows, metric = comparison.rows, comparison.metric
    largest = max((row.estimate.value for row in rows if row.estimate), default=1)
    unit, size = unit_for(metric, largest)
    figure = Figure(figsize=(8, 1.2 + 0.6 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for place, row in enumerate(rows):
        if row.estimate:
            value, low, high = row.estimate.value, row.estimate.low, row.estimate.high
            errors = [[(value - low) / size], [(high - value) / size]]
            colour = "salmon" if row.problem else "lightsteelblue" if place else "silver"
            axes.barh(place, value / size, 0.6, xerr=errors, capsize=5, color=colour)
            points = [sample[metric] / size for sample in row.samples]
            axes.plot(points, [place + 0.18] * len(points), ".", color="dimgray")
    axes.set_yticks(range(len(rows)), [_label(row) for row in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.set_xlabel(f"{heading(comparison)} in {unit}, with the {INTERVAL}; a dot is a process")
    axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle(printable(comparison.subject)[-2 * _LONGEST_LABEL :], wrap=True)
    return figure


def save_plot(comparison: Comparison, path: Path) -> None:
    # A nested class's `$` is not the start of a formula.
    with rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        _draw(comparison).savefig(path, dpi=150)
