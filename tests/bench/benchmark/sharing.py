"""The row on an exam that shares its pool with homework."""

import contextlib
import statistics
import subprocess
import tempfile
from collections.abc import Iterator

from .figures import Amount, Figure, at_least, at_most
from .flow import ROUND_TRIP_MS
from .stage import Bench, Stage
from .workload import instant

EXAM_JOBS_AT_ONCE = 4


@contextlib.contextmanager
def _shared_redis() -> Iterator[str]:
    """Gives its URL. A gateway waits for it to come up."""
    with tempfile.TemporaryDirectory(prefix="aj-bench-") as folder:
        socket = f"{folder}/redis.sock"
        command = ["redis-server", "--port", "0", "--appendonly", "yes", "--unixsocket", socket]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as redis:
            try:
                yield f"unix://{socket}"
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
    with _shared_redis() as url, \
            Stage(bench, ROUND_TRIP_MS, run_ms, run_ms // 10) as homework, \
            Stage(bench, ROUND_TRIP_MS) as exam:
        for priority, stage in enumerate((exam, homework)):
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
