"""The rows on how quickly and how cheaply jobs pass through."""

import dataclasses
import json
import resource
import statistics
import subprocess
import time
from collections.abc import Iterator
from typing import Any

from .figures import MIB, Amount, Figure, at_least, at_most, within
from .stage import Bench, Stage
from .workload import instant

ROUND_TRIP_MS = 20
FLOOR_ROUND_TRIPS = 4
CEILING_SLOTS = 16
RARE_LANGUAGE = "c11-gcc"
STALL_GOAL_MS = 50


def utilisation(bench: Bench) -> Iterator[Figure]:
    slots, rounds, run_ms = bench.size(32, 2), bench.size(20, 2), bench.size(500, 20)
    most_in_pool = 0
    # Runs of one length stay in step and queue for the processor; unequal ones drift apart.
    for spread_ms in 0, run_ms // 10:
        with Stage(bench, ROUND_TRIP_MS, run_ms, spread_ms) as stage:
            stage.start(stage.executor(slots))
            stage.queue(stage.publish(instant()), 1000 * slots)
            stage.await_verdicts(2 * slots)
            first = stage.counts()
            stage.await_verdicts(first.reported + rounds * slots)
            last = stage.counts()

        most_in_pool = max(most_in_pool, last.most_in_pool)
        percent = 100 * (last.busy_us - first.busy_us) / (slots * (last.now_us - first.now_us))
        yield Figure(
            f"{slots} slots, runs of {run_ms} ± {spread_ms} ms",
            Amount(percent, "%"),
            Amount(100, "%", "never idle"),
            at_least(percent, 98, "%"),
        )
    cap = Amount(2 * slots, "jobs", "the cap")
    yield within(1, "most jobs held before delivery", Amount(most_in_pool, "jobs"), cap)


def languages(bench: Bench) -> Iterator[Figure]:
    """One job in five can go only to a judge with one slot."""
    slots, rounds, run_ms = bench.size(16, 2), bench.size(20, 2), bench.size(500, 20)
    with Stage(bench, ROUND_TRIP_MS, run_ms, run_ms // 10) as stage:
        stage.start(stage.executor(slots), stage.executor(1, "narrow", RARE_LANGUAGE))
        common = stage.publish(instant())
        rare = stage.publish(dataclasses.replace(instant(), language=RARE_LANGUAGE))
        for _ in range((rounds + 10) * slots // 4):
            stage.queue(common, 4)
            stage.queue(rare)
        stage.await_verdicts(2 * slots)
        first = stage.counts()
        stage.await_verdicts(first.reported + rounds * slots)
        last = stage.counts()

    # The peer counts both judges together, so the narrow one is taken to be always busy.
    percent = 100 * ((last.busy_us - first.busy_us) / (last.now_us - first.now_us) - 1) / slots
    yield Figure(
        f"{slots} slots beside 1 that gets one job in five",
        Amount(percent, "%"),
        Amount(100, "%", "never idle"),
        at_least(percent, 90, "%"),
    )


def _floor_ms(stage: Stage) -> float:
    began = time.monotonic()
    for _ in range(FLOOR_ROUND_TRIPS):
        stage.call("/api/v1/runner/heartbeat")
    return 1000 * (time.monotonic() - began)


def latency(bench: Bench) -> Iterator[Figure]:
    with Stage(bench, ROUND_TRIP_MS) as stage:
        stage.start(stage.executor(8))
        claim = stage.publish(instant())
        for _ in range(1 + bench.size(100, 2)):
            stage.judge(claim)
            stage.wait_for(lambda counts: counts.long_polls > 0)
        times = [1000 * seconds for seconds in stage.job_seconds()[1:]]
        floor_ms = statistics.median(_floor_ms(stage) for _ in range(bench.size(9, 1)))

    floor = Amount(floor_ms, "ms", "four round trips")
    slow = statistics.quantiles(times, n=100, method="inclusive")[98]
    yield within(1.25, "median", Amount(statistics.median(times), "ms"), floor)
    yield within(2, "99th percentile", Amount(slow, "ms"), floor)


def _record_job(stage: Stage, claim: dict[str, Any]) -> list[dict[str, str]]:
    """Its claim was sent before, and the one that finds the queue empty takes its place."""
    stage.wait_for(lambda counts: counts.long_polls > 0)
    stage.call("/bench/start-recording")
    stage.judge(claim)
    calls = stage.call("/bench/end-recording")
    claims = [call for call in calls if call["path"].endswith("/jobs/claim")]
    chores = ("/claim", "/heartbeat", "/leases")
    return claims[:1] + [call for call in calls if not call["path"].endswith(chores)]


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _replay(
    bench: Bench, claim: dict[str, Any], calls: list[dict[str, str]], stage: Stage, jobs: int
) -> tuple[float, float]:
    """Returns the wall time and the processor time."""
    recording = stage.folder / "recording.json"
    recording.write_text(json.dumps(calls))
    stage.steer("pause", "--wait")
    stage.queue(claim, jobs)
    arguments = [str(each) for each in (stage.origin, recording, jobs, CEILING_SLOTS)]
    began, used = time.monotonic(), _children_seconds()
    subprocess.run([bench.tools / "bench-replay", *arguments], check=True)
    return time.monotonic() - began, _children_seconds() - used


def ceiling(bench: Bench) -> Iterator[Figure]:
    jobs = bench.size(3000, 20)
    with Stage(bench) as stage:
        stage.start(stage.executor(CEILING_SLOTS))
        claim = stage.publish(instant())
        stage.judge(claim, jobs // 10)
        calls = _record_job(stage, claim)
        first = stage.counts()
        cost = stage.judge(claim, jobs)
        last = stage.counts()
        bare_wall, bare_seconds = _replay(bench, claim, calls, stage, jobs)

    def per_job(seconds: float, of: str = "") -> Amount:
        return Amount(1000 * seconds / jobs, "ms", of)

    bare = "a bare loop"
    yield within(2, "processor time a job", per_job(cost.gateway), per_job(bare_seconds, bare))
    yield Figure("the same in Redis", per_job(cost.redis))
    yield Figure("the same in the Server and judge", per_job(cost.peer))
    yield Figure(
        "throughput", Amount(jobs / cost.wall, "jobs/s"), Amount(jobs / bare_wall, "jobs/s", bare)
    )
    yield Figure(
        "calls a job", Amount((last.calls - first.calls) / jobs, ""), Amount(len(calls), "", bare)
    )
    yield Figure(
        f"new connections in {jobs:,} jobs", Amount(last.connections - first.connections, "")
    )


def _longest_stall_ms(bench: Bench, package_mib: int, has_large_job: bool) -> float:
    with Stage(bench, ROUND_TRIP_MS) as stage:
        stage.start(stage.executor(8))
        small = stage.publish(instant())
        large = stage.publish(instant(package_mib, MIB)) if has_large_job else small
        jobs = bench.size(500, 2)
        stage.queue(small, jobs // 10 + 1)
        stage.queue(large)
        stage.queue(small, jobs)
        stage.await_verdicts(jobs // 10 + 2 + jobs)
        return 1000 * stage.metric("aj_gateway_loop_longest_stall_seconds")


def responsiveness(bench: Bench) -> Iterator[Figure]:
    mib = bench.size(120, 1)
    without, with_it = (_longest_stall_ms(bench, mib, each) for each in (False, True))
    yield Figure(
        f"longest stall, with a package of {mib} MiB",
        Amount(with_it, "ms"),
        Amount(without, "ms", "without it"),
        at_most(with_it, STALL_GOAL_MS, "ms"),
    )
