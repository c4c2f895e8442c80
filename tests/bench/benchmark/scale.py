"""The rows on size: the same work, ten times as large, and memory."""

import contextlib
import dataclasses
import time
from collections.abc import Callable, Iterator

from .figures import MIB, Amount, Figure, at_most, resident, within
from .stage import Bench, Stage
from .workload import REMOTE, Backend, instant

SLOTS = 16
WAITING = 'aj_gateway_jobs{state="waiting"}'

# The gateway's processor time for one unit in seconds, and its peak memory in MiB.
Trial = Callable[[Bench, int], tuple[float, float]]


def _passing_job_seconds(stage: Stage) -> float:
    jobs, claim = stage.bench.size(1000, 4), stage.publish(instant())
    stage.judge(claim, jobs // 4)
    return stage.judge(claim, jobs).gateway / jobs


def _held_jobs(bench: Bench, held: int) -> tuple[float, float]:
    """The held jobs wait for a drained backend, while others pass them."""
    with Stage(bench) as stage:
        drained = stage.executor(1, "drained", "c11-gcc")
        stage.start(stage.executor(SLOTS), drained, max_parked=held + 1000)
        stage.steer("drain", "drained")
        stage.queue(stage.publish(dataclasses.replace(instant(), language="c11-gcc")), held)
        stage.wait_for(lambda counts: counts.held == held and stage.metric(WAITING) == held)
        return _passing_job_seconds(stage), stage.memory_mib()


def _many_backends(stage: Stage, count: int) -> list[Backend]:
    return [stage.executor(1, f"judge-{number}") for number in range(count)]


def _backends(bench: Bench, count: int) -> tuple[float, float]:
    with Stage(bench) as stage:
        stage.start(*_many_backends(stage, count))
        return _passing_job_seconds(stage), stage.memory_mib()


def _new_packages(bench: Bench, tests: int, input_bytes: int) -> tuple[float, float]:
    """The unit is a test. Each job brings a package of its own."""
    jobs = bench.size(2, 1)
    with Stage(bench) as stage:
        stage.start(stage.executor(SLOTS))
        stage.judge(stage.publish(instant()))
        claims = [stage.publish(instant(tests, input_bytes, seed)) for seed in range(jobs)]
        seconds = sum(stage.judge(claim).gateway for claim in claims)
        return seconds / (jobs * tests), stage.memory_mib()


def scale(bench: Bench) -> Iterator[Figure]:
    trials: list[tuple[Trial, int, str, str]] = [
        (_held_jobs, bench.size(1000, 2), "jobs held", "a passing job"),
        (_backends, bench.size(20, 1), "backends", "a job"),
        (lambda bench, size: _new_packages(bench, size, 8), bench.size(200, 2), "tests", "a test"),
        (
            lambda bench, size: _new_packages(bench, size, MIB),
            bench.size(12, 1),
            "MiB of package",
            "a MiB",
        ),
    ]
    for trial, size, what, unit in trials:
        small_seconds, small_mib = trial(bench, size)
        large_seconds, large_mib = trial(bench, 10 * size)
        yield within(
            1.5,
            f"{10 * size:,} {what}: {unit}",
            Amount(1000 * large_seconds, "ms"),
            Amount(1000 * small_seconds, "ms", f"with {size:,}"),
        )
        yield resident("peak memory", large_mib, Amount(small_mib, "MiB"))


def pending(bench: Bench) -> Iterator[Figure]:
    """They are held for longer than a lease, so each lease has to be renewed."""
    count, lease_seconds = bench.size(10000, 10), bench.size(10, 1)
    with Stage(bench) as stage:
        stage.start(stage.grader(count), lease=f"{lease_seconds}s")
        empty_mib = stage.memory_mib()
        stage.queue(stage.publish(REMOTE), count)
        stage.wait_for(lambda counts: counts.stored >= count)
        time.sleep(1.1 * lease_seconds)
        counts, peak_mib = stage.counts(), stage.memory_mib()

    lost, resent = counts.lapsed + count - counts.held, counts.stored - count
    yield resident(f"{count:,} submissions on a grader", peak_mib, Amount(empty_mib, "MiB", "none"))
    yield Figure("leases lost", Amount(lost, ""), goal=at_most(lost, 0, ""))
    yield Figure("submissions sent twice", Amount(resent, ""), goal=at_most(resent, 0, ""))


def idle(bench: Bench) -> Iterator[Figure]:
    """The gateways rest side by side, so that it takes one minute."""
    sizes = 2, bench.size(200, 3)
    with contextlib.ExitStack() as stack:
        stages = [stack.enter_context(Stage(bench)) for _ in sizes]
        for stage, size in zip(stages, sizes):
            stage.start(*_many_backends(stage, size))
            stage.judge(stage.publish(instant()))
        time.sleep(bench.size(20, 0))  # timers of the first checks run for up to 15 s
        with contextlib.ExitStack() as minute:
            costs = [minute.enter_context(stage.measuring()) for stage in stages]
            time.sleep(bench.size(60, 1))

    for size, cost in zip(sizes, (each() for each in costs)):
        percent = 100 * cost.gateway / cost.wall
        goal = at_most(percent, 0.1, "%")
        yield Figure(f"{size} backends: share of a core", Amount(percent, "%"), goal=goal)
        yield Figure("the same in Redis", Amount(100 * cost.redis / cost.wall, "%"))


def _own_mib(stage: Stage) -> float:
    time.sleep(2)  # the gateway gives its free memory back after a second
    return stage.memory_mib("RssAnon")


def growth(bench: Bench) -> Iterator[Figure]:
    """The libraries' pages are counted once, since the kernel may drop them and so hide a leak."""
    jobs = bench.size(10000, 4)
    with Stage(bench) as stage:
        stage.start(stage.executor(SLOTS))
        claim = stage.publish(instant())
        stage.judge(claim, jobs)
        libraries = stage.memory_mib("RssFile")
        early = Amount(libraries + _own_mib(stage), "MiB", f"after {jobs:,}")
        stage.judge(claim, 9 * jobs)
        late = Amount(libraries + _own_mib(stage), "MiB")
    yield within(1.05, f"memory after {10 * jobs:,} jobs", late, early)
