"""The worker's arguments, which the launcher makes of the `--jit-*` options."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jvmjit.optimizer.settings import Settings


class Knobs(NamedTuple):
    overrides: dict[str, Any]  # of the fields of Settings
    dump_folder: Path | None

    def applied_to(self, settings: Settings) -> Settings:
        return settings.with_changes(self.overrides)


def parse_knobs(arguments: Sequence[str]) -> Knobs:
    parser = argparse.ArgumentParser(argument_default=argparse.SUPPRESS)
    parser.add_argument("--disable", dest="disabled", action="append")
    parser.add_argument("--replaced", action="append")
    parser.add_argument("--inline-budget", dest="inlining_budget", type=int)
    parser.add_argument("--llvm-level", type=int)
    parser.add_argument("--vector-width", type=int)
    parser.add_argument("--cpu")
    parser.add_argument("--dump", type=Path)
    given = vars(parser.parse_args(arguments))
    dump_folder = given.pop("dump", None)
    return Knobs(given, dump_folder)
