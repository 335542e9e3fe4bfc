"""The event log, the samples in it, and the text logs that the same events feed."""

import json
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pytest
from jvm import Jvm, Outcome

from jvmjit.tools.report.event_log import EventLog, read_log


class Run(NamedTuple):
    outcome: Outcome
    log: EventLog
    lines: list[str]

    def stacks(self, activity: str) -> Counter[str]:
        return Counter(
            " < ".join(
                f"{frame['method']}:{'inlined' if frame.get('inlined') else frame['tier']}"
                for frame in self.log.stack(sample)
            )
            for sample in self.log.events["sample"]
            if sample["in"] == activity
        )


@pytest.fixture(scope="module")
def run(
    jvmjit: Jvm, compile_java: Callable[..., Path], tmp_path_factory: pytest.TempPathFactory
) -> Callable[..., Run]:
    source = Path(__file__).with_name("Sampled.java").read_text("utf-8")
    classes = compile_java({"Sampled": source})

    def run(scene: str, *flags: str) -> Run:
        path = tmp_path_factory.mktemp("log") / "événements 1.json"
        outcome = jvmjit.run(
            *flags, "--profile", f"--event-log={path}", "-cp", classes, "Sampled", scene
        )
        assert outcome.status == 7 and "done\n" in outcome.stdout, outcome.stderr
        return Run(outcome, read_log(path), path.read_text("ascii").splitlines())

    return run


LOGS = "-XX:+PrintCompilation", "-verbose:gc", "-verbose:class", "-XX:+DumpPerfMapAtExit"


@pytest.fixture(scope="module")
def first(run: Callable[..., Run]) -> Run:
    return run("tiers", "-Xbatch", *LOGS)


def test_the_log_starts_and_ends(first: Run) -> None:
    start, *_, end = map(json.loads, first.lines)
    assert (start["event"], start["main"]) == ("start", "Sampled")
    assert (end["event"], end["status"], end["lost_samples"]) == ("exit", 7, 0)


def test_every_output_tells_the_same_events(first: Run) -> None:
    events, (_, stdout, stderr) = first.log.events, first.outcome
    loaded = re.findall(r"\[class,load\] (\S+) source", stdout)
    assert sorted(loaded) == sorted(each["class"] for each in events["class"])
    assert "Sampled" in loaded
    assert re.findall(r"Pause (\w+)", stdout.replace("Pause F", "Pause f")).count("full") == 1
    assert [each["kind"] for each in events["gc"]].count("full") == 1
    assert re.search(r"compiled optimized Sampled\.spin\(JI\)J  in ", stderr)
    assert "spin" in [each["method"] for each in events["compile"] if each["tier"] == "optimized"]
    perf_map = Path(f"/tmp/perf-{events['start'][0]['pid']}.map")
    lines = perf_map.read_text().splitlines()
    perf_map.unlink()
    code = next(each for each in events["install"] if each["method"] == "scramble")
    assert f"{code['address']:x} {code['size']:x} Sampled.scramble(J)J [baseline]" in lines


def test_a_trap_tells_why_and_where(first: Run) -> None:
    trap = [each for each in first.log.events["trap"] if each["at"] == "Sampled.spin(JI)J"][-1]
    assert trap["reason"] == "unreached"
    assert f"unreached, at bci {trap['bci']} of Sampled.spin(JI)J" in first.outcome.stderr


def test_only_running_threads_are_sampled(first: Run) -> None:
    names = {each["thread"]: each["name"] for each in first.log.events["thread"]}
    busy = Counter(names.get(each["thread"]) for each in first.log.events["sample"])
    assert "sleeper" in names.values()
    assert busy['wörker "1"\n'] > 10 * busy["sleeper"] + 5


def test_a_loop_without_safepoints_is_sampled_at_its_instructions(first: Run) -> None:
    ((stack, _),) = first.stacks("optimized").most_common(1)
    assert re.fullmatch(r"(scramble:inlined < )?spin:\w+ < spinFor:\w+ < run:\w+", stack)
    sizes = {each["code"]: each["size"] for each in first.log.events["install"]}
    places = {
        (first.log.frames[each["frame"]]["code"], each["offset"])
        for each in first.log.events["sample"]
        if each["in"] == "optimized" and "spin" in [f["method"] for f in first.log.stack(each)]
    }
    assert len(places) > 3 and all(offset < sizes[code] for code, offset in places)


def test_a_library_is_seen_under_its_native_method(first: Run) -> None:
    stacks = first.stacks("library")
    assert any(re.fullmatch(r"deflateBytesBytes:native < deflate.* < main:\w+", s) for s in stacks)


def test_the_next_run_tells_its_cache_hits(run: Callable[..., Run], first: Run) -> None:
    # The first run's worker stores its code at once; waiting for all its work would take long.
    runs = (run("spin", "-XX:+PrintCompilation") for _ in range(20))
    second = next(
        each
        for each in runs
        if re.search(r"cached +baseline +Sampled\.spinFor", each.outcome.stderr)
    )
    hits = [each["method"] for each in second.log.events["install"] if each["cached"]]
    assert "spinFor" in hits


def test_interpreted_frames_have_their_bci(run: Callable[..., Run]) -> None:
    interpreted = run("spin", "-Xint")
    whole = "scramble:interpreted < spin:interpreted < spinFor:interpreted < main:interpreted"
    assert whole in interpreted.stacks("interpreted")
    frames = interpreted.log.frames
    callers = [frames[each["caller"]] for each in frames.values() if each["method"] == "scramble"]
    assert {each["bci"] for each in callers} == {23}


def test_a_deep_stack_keeps_its_inner_frames(run: Callable[..., Run]) -> None:
    log = run("deep", "--jit-tier=baseline").log
    deep = [list(log.stack(each)) for each in log.events["sample"] if each.get("truncated")]
    assert {len(stack) for stack in deep} == {1024}
    assert any(stack[0]["method"] == "scramble" for stack in deep)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--profile", "--profile requires --event-log"),
        ("--event-log=", "--event-log requires a file"),
        ("--event-log=/no such folder/log", "cannot write /no such folder/log: No such file"),
    ],
)
def test_bad_options(jvmjit: Jvm, option: str, message: str) -> None:
    outcome = jvmjit.run(option, "-version")
    assert outcome.status == 1 and message in outcome.stderr and outcome.stderr.count("\n") == 1


def test_a_full_disk_ends_only_the_log(jvmjit: Jvm) -> None:
    outcome = jvmjit.run("--event-log=/dev/full", "--profile", "-version")
    assert outcome.status == 0 and outcome.stderr.count("No space left") == 1
