"""The rows in which programs are really compiled and run."""

import itertools
import json
import os
import statistics
import sys
import time
import urllib.request
from collections.abc import Iterator
from typing import Any

from practice.gateway import JUDGE

from .figures import Amount, Figure, beyond
from .stage import PATIENCE_SECONDS, Bench, Stage
from .workload import ADDS, CPP, Backend, Submission, package_of, sums

SMALL_TESTS = 20
IDLE_SLOTS = 8
BURST_SLOTS = 4
JOBE_LANGUAGES: dict[str, dict[str, Any]] = {
    CPP: {"language_id": "cpp", "parameters": {"compileargs": ["-O2", "-std=c++17", "-static"]}},
    "python3": {"language_id": "python3"},
}

PRACTICE_JUDGE: Backend = {
    "adapter": "command", "kind": "executor", "command": [str(JUDGE)], "keeps_builds": True
}

SLEEPS = """
#include <cstdio>
#include <ctime>
int main() {
    timespec half_a_second = {0, 500000000};
    long a, b;
    nanosleep(&half_a_second, nullptr);
    if (std::scanf("%ld %ld", &a, &b) == 2) std::printf("%ld\\n", a + b);
}
"""


def _jobe() -> Backend | None:
    if url := os.environ.get("AJ_TEST_JOBE_URL"):
        return {"adapter": "jobe", "url": url}
    print("AJ_TEST_JOBE_URL is not set, so Jobe is left out", file=sys.stderr)
    return None


def real_executors() -> dict[str, Backend]:
    backends = {"Jobe": jobe} if (jobe := _jobe()) else {}
    if url := os.environ.get("AJ_TEST_QINGDAO_URL"):
        token = os.environ["AJ_TEST_QINGDAO_TOKEN"]
        backends["QingdaoU"] = {"adapter": "qingdao", "url": url, "token": token}
    return backends


def _publish(stage: Stage, language: str, source: str, tests: int) -> dict[str, Any]:
    """No two sources are the same, so that no build can be used again."""
    unique = f"{source}{'//' if language == CPP else '#'} {time.time_ns()}\n"
    return stage.publish(Submission(package_of(sums(tests)), language, unique))


def _start(stage: Stage, backend: Backend, slots: int, languages: list[str]) -> None:
    """A first job in each language pays for the probes."""
    stage.start({"name": "judge", "slots": slots, "languages": languages, **backend})
    for language in languages:
        stage.judge(_publish(stage, language, ADDS[language], 1))


def _bridge_seconds(jobe: Backend, language: str, tests: int) -> float:
    """One job as a plain bridge does it: a request for each test."""
    began = time.monotonic()
    for given, expected in sums(tests):
        run = {"sourcecode": ADDS[language], "input": given.decode(), **JOBE_LANGUAGES[language]}
        request = urllib.request.Request(
            f"{jobe['url'].rstrip('/')}/runs",
            json.dumps({"run_spec": run}).encode(),
            {"Content-Type": "application/json"},
        )
        with urllib.request.urlopen(request, timeout=PATIENCE_SECONDS) as response:
            answer = json.load(response)
        if answer["stdout"] != expected.decode():
            sys.exit(f"Jobe did not run a correct program: {answer}")
    return time.monotonic() - began


def burst(bench: Bench) -> Iterator[Figure]:
    if not (jobe := _jobe()):
        return
    jobs, tests, languages = bench.size(500, 4), bench.size(SMALL_TESTS, 2), list(ADDS)
    with Stage(bench) as stage:
        _start(stage, jobe, BURST_SLOTS, languages)
        in_turn = itertools.islice(itertools.cycle(languages), jobs)
        claims = [_publish(stage, language, ADDS[language], tests) for language in in_turn]
        with stage.measuring() as cost:
            for claim in claims:
                stage.queue(claim)
            stage.await_verdicts(len(languages) + jobs)

    bridge = statistics.mean(_bridge_seconds(jobe, language, tests) for language in languages)
    yield beyond(
        8,
        f"{jobs} solutions of {tests} tests on Jobe",
        Amount(60 * jobs / cost().wall, "jobs/min"),
        Amount(60 / bridge, "jobs/min", "a plain bridge"),
    )
    yield Figure("the gateway's share of a core", Amount(100 * cost().gateway / cost().wall, "%"))


def _job_seconds(bench: Bench, backend: Backend, slots: int, source: str, tests: int) -> float:
    """One slot takes long and varies little, so it is timed once."""
    with Stage(bench) as stage:
        _start(stage, backend, slots, [CPP])
        for _ in range(bench.repeats if slots > 1 else 1):
            stage.judge(_publish(stage, CPP, source, tests))
        return statistics.median(stage.job_seconds()[1:])


def _speed_up(goal: int, case: str, tests: int, ours: float, other: float, how: str) -> Figure:
    unit = "tests/s"
    return beyond(goal, case, Amount(tests / ours, unit), Amount(tests / other, unit, how))


def _spreading(bench: Bench, name: str, backend: Backend) -> Figure:
    tests = bench.size(40, 1)
    spread, alone = (_job_seconds(bench, backend, each, SLEEPS, tests) for each in (IDLE_SLOTS, 1))
    case = f"{name}, {tests} tests of 0.5 s, {IDLE_SLOTS} slots"
    return _speed_up(6, case, tests, spread, alone, "one slot")


def executors(bench: Bench) -> Iterator[Figure]:
    if jobe := _jobe():
        tests = bench.size(SMALL_TESTS, 2)
        ours = _job_seconds(bench, jobe, IDLE_SLOTS, ADDS[CPP], tests)
        plain = _bridge_seconds(jobe, CPP, tests)
        yield _speed_up(5, f"Jobe, {tests} small tests", tests, ours, plain, "a plain bridge")
    for name, backend in {**real_executors(), "Practice judge": PRACTICE_JUDGE}.items():
        yield _spreading(bench, name, backend)
