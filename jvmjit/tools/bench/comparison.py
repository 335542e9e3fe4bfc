"""What the samples say: estimates with confidence intervals, and whose output differs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from math import exp, log, sqrt
from statistics import fmean, stdev
from typing import NamedTuple

from .experiment import Series

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def estimate(values: Sequence[float]) -> Estimate:
    """The geometric mean, with Student's interval on the logarithms."""
    # Only now: Linux counts this process's size in the peak memory of those it starts.
    from scipy.special import stdtrit  # type: ignore[import-untyped, unused-ignore]

    logarithms = [log(value) for value in values]
    mean, count = fmean(logarithms), len(values)
    margin = stdtrit(count - 1, (1 + CONFIDENCE) / 2) * stdev(logarithms) / sqrt(count)
    return Estimate(exp(mean), exp(mean - margin), exp(mean + margin))


@dataclass
class Row:
    name: str
    estimate: Estimate | None = None  # None after a failure
    ratio: Estimate | None = None  # to the first row
    samples: list[dict[str, float]] = field(default_factory=list)
    problem: str | None = None  # why its figures should not be believed
    notes: list[str] = field(default_factory=list)


class Comparison(NamedTuple):
    subject: str
    metric: str
    unit_of_work: str
    rows: list[Row]


def _first_difference(expected: bytes, actual: bytes) -> str:
    pairs = zip_longest(expected.split(b"\n"), actual.split(b"\n"))
    lines = next(pair for pair in pairs if pair[0] != pair[1])
    wanted, found = (
        "nothing" if line is None else f"'{line.decode(errors='replace')[:100]}'" for line in lines
    )
    return f"{found} instead of {wanted}"


def _expected_outputs(base: Series) -> dict[int, bytes]:
    """By position, those that the base always gives."""
    columns = zip(*(sample.outputs for sample in base.samples), strict=True)
    return {place: column[0] for place, column in enumerate(columns) if len(set(column)) == 1}


def _row(series: Series, base: Series, metric: str) -> Row:
    row = Row(series.name, samples=[sample.figures for sample in series.samples])
    if series.failure is not None:
        row.problem = series.failure
        return row
    row.estimate = estimate(series.values(metric))
    if series is not base and base.failure is None:
        # Runs of one round are close in time, so their ratio cancels the machine's drift.
        pairs = zip(series.values(metric), base.values(metric), strict=True)
        row.ratio = estimate([ours / theirs for ours, theirs in pairs])
    if busy := sum(sample.has_compiled for sample in series.samples):
        row.notes.append(f"still compiled code in {busy} of {len(series.samples)} timed runs")
    return row


def compare(all_series: Sequence[Series], metric: str, output_name: str | None) -> list[Row]:
    """The first series is the base. Without `output_name`, outputs are not compared."""
    base = all_series[0]
    rows = [_row(series, base, metric) for series in all_series]
    if output_name is None or base.failure is not None or len(rows) == 1:
        return rows
    expected = _expected_outputs(base)
    if not expected:
        rows[0].notes.append(f"its {output_name} varies from run to run, so none is compared")
    for row, series in zip(rows, all_series, strict=True):
        for sample in series.samples:
            for place, wanted in expected.items():
                if row.problem is None and sample.outputs[place] != wanted:
                    difference = _first_difference(wanted, sample.outputs[place])
                    row.problem = f"its {output_name} differs: {difference}"
    return rows
