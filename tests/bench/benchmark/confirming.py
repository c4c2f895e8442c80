"""The row on what speed checks and repeated runs cost, on the practice judge."""

import collections
import itertools
import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from practice.gateway import JUDGE

from .figures import Amount, Figure, at_most
from .real_judges import PRACTICE_JUDGE
from .stage import Bench, Stage
from .workload import CPP, Submission, package_of, sums

SLOTS = 2
TESTS = 20
GROUP_SIZE = 10

# A solution adds two numbers, of which the first is the test's number.
PROGRAM = """#include <iostream>
int main() {
    long a, b;
    std::cin >> a >> b;
    %s
    std::cout << a + b << "\\n";
} // %d
"""
RIGHT, WRONG, BROKEN = "", "if (a > 12) b++;", "b = c;"
CRASHES, SLOW = "if (a > 12) return 1;", "for (volatile long i = a; i >= 10;) {}"

MIXES = {
    "accepted solutions": ([RIGHT], 2),
    "half failing, a tenth by time": (
        [RIGHT, WRONG, RIGHT, SLOW, RIGHT, WRONG, RIGHT, CRASHES, RIGHT, BROKEN],
        15,
    ),
}


def _ms_by_kind(log: Path) -> collections.Counter[str]:
    """A source that has come before is a repeat."""
    totals: collections.Counter[str] = collections.Counter()
    seen = set()
    for call in map(json.loads, log.read_text().splitlines()):
        kind = "checks" if call["isProbe"] else "repeats" if call["source"] in seen else "jobs"
        seen.add(call["source"])
        totals[kind] += call["ms"]
    return totals


def _measure(bench: Bench, mix: list[str], jobs: int) -> collections.Counter[str]:
    package = package_of(sums(TESTS), GROUP_SIZE, time_ms=1000)
    with Stage(bench) as stage:
        log = stage.folder / "calls"
        command = [sys.executable, str(Path(__file__).with_name("timed.py")), str(log), str(JUDGE)]
        keys = {**PRACTICE_JUDGE, "command": command}
        stage.start({"name": "judge", "slots": SLOTS, "languages": [CPP], **keys}, spread=False)
        log.unlink()
        for body in itertools.islice(itertools.cycle(mix), jobs):
            stage.queue(stage.publish(Submission(package, CPP, PROGRAM % (body, time.time_ns()))))
        counts = stage.wait_for(lambda counts: counts.reported >= jobs)
        if counts.accepted != jobs * mix.count(RIGHT) // len(mix):
            sys.exit(f"{counts.accepted} of {jobs} solutions were accepted")
        return _ms_by_kind(log)


def confirming(bench: Bench) -> Iterator[Figure]:
    for case, (mix, goal) in MIXES.items():
        ms = _measure(bench, mix, bench.size(200 if mix == [RIGHT] else 50, 10))
        percent = 100 * (ms["checks"] + ms["repeats"]) / ms["jobs"]
        yield Figure(
            f"more slot time, {case}", Amount(percent, "%"), goal=at_most(percent, goal, "%")
        )
        yield Figure("the part that is checks", Amount(100 * ms["checks"] / ms["jobs"], "%"))
