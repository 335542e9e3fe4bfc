"""Warms each configuration up, then lets them take turns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .processes import Failure

_MOST_WARM_UP_RUNS = 6
_MOST_REPEATS = 3  # of the timed runs of one configuration


class Sample(NamedTuple):
    """What one process gave."""

    figures: dict[str, float]  # by metric, in seconds or bytes
    outputs: tuple[bytes, ...]  # each is compared with the same one of other processes
    has_compiled: bool


@dataclass
class Series:
    """The timed runs of one configuration. After a failure it has no more."""

    name: str
    run: Callable[[], Sample]
    samples: list[Sample] = field(default_factory=list)
    failure: str | None = None
    repeats_left: int = _MOST_REPEATS

    def values(self, metric: str) -> list[float]:
        return [sample.figures[metric] for sample in self.samples]

    def warm_up(self) -> None:
        if all(self.run().has_compiled for _ in range(_MOST_WARM_UP_RUNS)):
            self.repeats_left = 0  # it would not help

    def take_sample(self) -> None:
        sample = self.run()
        while sample.has_compiled and self.repeats_left:
            self.repeats_left -= 1
            sample = self.run()
        self.samples.append(sample)


def run_experiment(
    all_series: Sequence[Series],
    runs: int,
    announce: Callable[[str, float], None] = lambda step, share_done: None,
) -> None:
    """Each round starts with the next configuration, so that none always follows the same one."""
    count = len(all_series)
    steps = [("warming up", series, series.warm_up) for series in all_series]
    for number in range(runs):
        for place in range(count):
            series = all_series[(number + place) % count]
            steps.append((f"run {number + 1} of {runs}", series, series.take_sample))
    for done, (title, series, step) in enumerate(steps):
        if series.failure is None:
            announce(f"{title}: {series.name}", done / len(steps))
            try:
                step()
            except Failure as failure:
                series.failure = str(failure)
