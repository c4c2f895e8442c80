"""Measures the gateway against its goals for speed and memory.

AJ_GATEWAY names the program; without it the plain build in build/ is brought up to date.
AJ_TEST_JOBE_URL names a real Jobe, and AJ_TEST_QINGDAO_URL with AJ_TEST_QINGDAO_TOKEN a real
QingdaoU. The exit status is 1 if a goal is missed.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from . import confirming, contest, figures, flow, real_judges, scale, sharing
from .stage import Bench

ROOT = Path(__file__).resolve().parents[3]
BUILD = ROOT / "build"

ROWS: dict[str, Callable[[Bench], Iterator[figures.Figure]]] = {
    "utilisation": flow.utilisation,
    "languages": flow.languages,
    "latency": flow.latency,
    "exam": sharing.exam_beside_homework,
    "ceiling": flow.ceiling,
    "replicas": sharing.replicas,
    "contest": contest.contest,
    "burst": real_judges.burst,
    "executors": real_judges.executors,
    "confirming": confirming.confirming,
    "scale": scale.scale,
    "pending": scale.pending,
    "loop": flow.responsiveness,
    "idle": scale.idle,
    "growth": scale.growth,
}


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", action="append", choices=ROWS, metavar="ROW", help=", ".join(ROWS))
    add("--repeats", type=int, default=3, help="jobs in each median of `executors` (3)")
    add("--smoke", action="store_true", help="tiny sizes, which prove only that it runs")
    add_form = parser.add_mutually_exclusive_group().add_argument
    add_form("--json", dest="form", action="store_const", const=figures.as_json)
    add_form("--markdown", dest="form", action="store_const", const=figures.as_markdown)
    parser.set_defaults(form=figures.as_text)
    options = parser.parse_args(arguments)
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    return options


def _build(targets: list[str]) -> None:
    if not (BUILD / "CMakeCache.txt").exists():
        subprocess.run(["cmake", "-S", ROOT, "-B", BUILD], stdout=subprocess.DEVNULL, check=True)
    command = ["cmake", "--build", str(BUILD), "--parallel", str(os.cpu_count()), "--target"]
    subprocess.run(command + targets, stdout=subprocess.DEVNULL, check=True)


def main(arguments: list[str]) -> int:
    options = _parse(arguments)
    gateway = os.environ.get("AJ_GATEWAY")
    _build(["bench-tools"] if gateway else ["bench-tools", "aj-gateway"])
    bench = Bench(
        gateway or str(BUILD / "aj-gateway"), BUILD / "tests/bench", options.repeats, options.smoke
    )

    table: figures.Table = {}
    for row in options.only or ROWS:
        began = time.monotonic()
        table[row] = list(ROWS[row](bench))
        print(f"{row} took {time.monotonic() - began:.0f} s", file=sys.stderr, flush=True)
    print(options.form(table))
    missed = any(figure.is_missed for row in table.values() for figure in row)
    return int(missed and not options.smoke)
