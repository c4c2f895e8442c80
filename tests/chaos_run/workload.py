"""Jobs whose right result is known. Each has a stamp, which its judge puts into the attachments."""

import io
import json
import random
import re
import zipfile
from dataclasses import dataclass

from practice.server import Job, PracticeServer

FIRST_STAMP = 70_000_000  # passes for a time in ms and for a size in bytes
MOST_JOBS = 10_000_000
PACKAGES = 8
RIGHT, WRONG, BROKEN = "Accepted", "Wrong answer", "Compilation error"

# The share of the jobs that each grader gets, and at most how many. The executors get the rest.
# DOMjudge lists all submissions before each new one, and `command` starts processes.
SHARES = {"domjudge": (0.12, 800), "ejudge": (0.15, 5000), "dmoj": (0.1, 3000),
          "command": (0.06, 500)}


def stamps_in(text: bytes) -> set[int]:
    return {int(stamp) for stamp in re.findall(rb"(?<![\d.])7\d{7}(?!\d)", text)}


@dataclass(frozen=True)
class Order:
    stamp: int
    kind: str  # a grader's name, or "executor"
    verdict: str
    has_log: bool
    job: Job


def _package(number: int) -> bytes:
    """A right solution repeats its input in capitals."""
    config = {
        "type": "standard-io@1",
        "limits": {"timeMs": 1000, "memoryBytes": 256 << 20},
        "groups": [{"group": 1, "points": 10}],
    }
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        writer.writestr("config.yml", json.dumps(config))
        for name in ("1a", "1b"):
            given = f"package {number}, test {name}\n"
            writer.writestr(f"tests/{name}.in", given)
            writer.writestr(f"tests/{name}.out", given.upper())
    return archive.getvalue()


class Workload:
    def __init__(self, server: PracticeServer) -> None:
        self.orders: dict[int, Order] = {}
        self._server = server
        self._packages = [_package(number) for number in range(PACKAGES)]
        self._open: list[Job] = []

    def unfinished(self) -> list[Job]:
        self._open = [job for job in self._open if not job.finished]
        return self._open

    def submit_any(self, chance: random.Random, total: int) -> Order:
        shares = {kind: min(share, most / total) for kind, (share, most) in SHARES.items()}
        shares["executor"] = 1 - sum(shares.values())
        (kind,) = chance.choices(list(shares), list(shares.values()))
        (verdict,) = chance.choices([RIGHT, WRONG, BROKEN], [70, 28, 2 * (kind == "executor")])
        warns = kind in ("executor", "dmoj", "command") and chance.random() < 0.1
        return self.submit(kind, verdict, warns or verdict == BROKEN)

    def submit(self, kind: str, verdict: str, has_log: bool = False) -> Order:
        stamp = FIRST_STAMP + len(self.orders)
        log = f"a message about {stamp}" if has_log else ""
        source = _source(kind, stamp, verdict, log).encode()
        if kind == "executor":
            job = self._server.submit(source, "main.c", "c11-gcc", self._packages[stamp % PACKAGES])
        else:
            problem = {"domjudge": "hello"}.get(kind, "A")
            job = self._server.submit(
                source, "main.py", "python3", None, problem_type="standard-io@remote",
                problem_version_props={"remote": {"judge": kind, "problem": problem}},
            )
        self.orders[stamp] = Order(stamp, kind, verdict, has_log, job)
        self._open.append(job)
        return self.orders[stamp]


def _source(kind: str, stamp: int, verdict: str, log: str) -> str:
    """It tells the stand-in what to find."""
    is_right = verdict == RIGHT
    match kind:
        case "domjudge":
            return f"# {stamp} runs: {'AC' if is_right else 'WA'}\n"
        case "ejudge":
            return f"# {stamp} ejudge: {'OK' if is_right else 'WA'}\n"
        case "dmoj":
            fate = {"statuses": [0 if is_right else 1], "warning": log}
            return f"# {stamp} dmoj {json.dumps(fate)}\n"
        case "command":
            answer = {"verdict": verdict, "score": int(is_right), "maxScore": 1}
            return json.dumps({**answer, "details": {"stamp": stamp}, "log": log or None})
    return "// " + json.dumps({"stamp": stamp, "verdict": verdict, "log": log})
