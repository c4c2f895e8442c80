"""The rows with several gateways on one Redis."""

import contextlib
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator

from .figures import Amount, Figure, at_least, at_most
from .flow import ROUND_TRIP_MS
from .stage import Bench, Stage, processor_seconds
from .workload import instant

EXAM_JOBS_AT_ONCE = 4


@contextlib.contextmanager
def _shared_redis() -> Iterator[tuple[str, int]]:
    """Gives its URL and its process id. A gateway waits for it to come up."""
    with tempfile.TemporaryDirectory(prefix="aj-bench-") as folder:
        socket = f"{folder}/redis.sock"
        command = ["redis-server", "--port", "0", "--appendonly", "yes", "--unixsocket", socket]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as redis:
            try:
                yield f"unix://{socket}", redis.pid
            finally:
                redis.kill()


def _exam_times_ms(exam: Stage, rounds: int) -> list[float]:
    claim = exam.publish(instant())
    first = exam.counts().reported
    for _ in range(rounds):
        exam.judge(claim, EXAM_JOBS_AT_ONCE)
        exam.wait_for(lambda counts: counts.long_polls > 0)
    return [1000 * seconds for seconds in exam.job_seconds()[first:]]


def exam_beside_homework(bench: Bench) -> Iterator[Figure]:
    slots, rounds, run_ms = bench.size(16, 4), bench.size(20, 1), bench.size(500, 20)
    with _shared_redis() as (url, redis_pid), \
            Stage(bench, ROUND_TRIP_MS, run_ms, run_ms // 10) as homework, \
            Stage(bench, ROUND_TRIP_MS) as exam:
        for priority, stage in enumerate((exam, homework)):
            stage.shared_redis_pid = redis_pid
            stage.start(homework.executor(slots),
                        redis={"url": url, "namespace": f"runner-{priority}"},
                        pool={"name": "bench", "priority": priority})
        _exam_times_ms(exam, 1)
        idle = _exam_times_ms(exam, rounds // 4 + 1)
        homework.queue(homework.publish(instant()), 1000 + 2 * rounds * slots)
        homework.await_verdicts(2 * slots)
        first = homework.counts()
        loaded = _exam_times_ms(exam, rounds)
        last = homework.counts()

    times = {"median": (statistics.median(loaded), statistics.median(idle)),
             "longest": (max(loaded), max(idle))}
    for name, (loaded_ms, idle_ms) in times.items():
        yield Figure(
            f"{name} time to verdict, with 1,000 homework jobs queued",
            Amount(loaded_ms, "ms"),
            Amount(idle_ms, "ms", "an idle pool"),
            at_most(loaded_ms, round(idle_ms) + run_ms, "ms"),
        )
    percent = 100 * (last.busy_us - first.busy_us) / (slots * (last.now_us - first.now_us))
    yield Figure(
        f"{slots} slots meanwhile",
        Amount(percent, "%"),
        Amount(100, "%", "never idle"),
        at_least(percent, 95, "%"),
    )


def _replicas(bench: Bench, count: int) -> Iterator[Figure]:
    backends, jobs = bench.size(1000, 2), bench.size(3000, 10)
    with _shared_redis() as (url, redis_pid), Stage(bench) as stage:
        stage.shared_redis_pid = redis_pid
        stage.start(*(stage.executor(10, f"judge-{number}") for number in range(backends)),
                    redis={"url": url}, runner={"key_path": "runner.key"})
        others = [stage.add_replica(f"replica-{number}") for number in range(1, count)]
        claim = stage.publish(instant())
        stage.judge(claim, jobs)  # every replica probes the backends that it uses
        before = sum(map(processor_seconds, others))
        cost = stage.judge(claim, jobs)
        gateways = cost.gateway + sum(map(processor_seconds, others)) - before
        with stage.measuring() as rest:
            time.sleep(bench.size(10, 1))

    resting = rest().redis / rest().wall
    per_job = (cost.redis - resting * cost.wall) / jobs
    yield Figure(
        f"{count} with {backends:,} backends of 10 slots: Redis's time a job",
        Amount(1000 * per_job, "ms"),
        Amount(1000 * gateways / jobs, "ms", "the gateways'"),
    )
    yield Figure("Redis's share of a core at rest", Amount(100 * resting, "%"))
    yield Figure("so one Redis is full at", Amount((1 - resting) / per_job, "jobs/s"))


def replicas(bench: Bench) -> Iterator[Figure]:
    for count in (2,) if bench.is_smoke else (1, 2, 4):
        yield from _replicas(bench, count)
