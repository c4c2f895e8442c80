"""Jobs whose right result is known. Each has a stamp, which its judge puts into the attachments."""

import io
import itertools
import json
import random
import re
import time
import zipfile
from dataclasses import dataclass, field

from practice.server import Job, PracticeServer

FIRST_STAMP = 70_000_000  # passes for a time in ms and for a size in bytes
MOST_JOBS = 10_000_000
PACKAGES = 8
RIGHT, WRONG, BROKEN = "Accepted", "Wrong answer", "Compilation error"
SLOW, LARGE = "Time limit exceeded", "Memory limit exceeded"
POISONOUS, DEADLY = "poisonous", "deadly"  # the call fails; and every call beside it fails too
COMMON, RARE = "c11-gcc", "cpp17-gcc"
RARE_SHARE = 0.01
LAST_SERVER_ONE_IN = 3
LIMIT_MS = 1000

# What is due to the jobs, in per cent.
ON_EXECUTORS = {RIGHT: 65, WRONG: 13, SLOW: 10, LARGE: 10, BROKEN: 2}
ON_GRADERS = {RIGHT: 70, WRONG: 30}

# The share of the jobs that each grader gets, and at most how many. The executors get the rest.
# DOMjudge lists all submissions before each new one, and `command` and the spool start processes.
SHARES = {"domjudge": (0.12, 800), "ejudge": (0.15, 5000), "dmoj": (0.1, 3000),
          "command": (0.06, 500), "spool": (0.04, 400)}


def stamps_in(text: bytes) -> set[int]:
    return {int(stamp) for stamp in re.findall(rb"(?<![\d.])7\d{7}(?!\d)", text)}


@dataclass(frozen=True)
class Order:
    stamp: int
    kind: str  # a grader's name, "executor", or "rare" for the executor of the rare language
    verdict: str
    has_log: bool
    job: Job
    runner: int = 0
    submitted_at: float = field(default_factory=time.monotonic)


def _package(number: int) -> bytes:
    """A right solution repeats its input in capitals."""
    config = {
        "type": "standard-io@1",
        "limits": {"timeMs": LIMIT_MS, "memoryBytes": 256 << 20},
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
    def __init__(self, servers: list[PracticeServer]) -> None:
        self.orders: dict[int, Order] = {}
        self._servers = servers
        self._packages = [_package(number) for number in range(PACKAGES)]
        self._open: list[Job] = []
        self._editions = itertools.count(PACKAGES)
        self.bad_jobs_due: list[str] = []  # POISONOUS or DEADLY, in place of the next ones

    def replace_package(self, number: int) -> bytes:
        """With one that no gateway has cached."""
        self._packages[number] = _package(next(self._editions))
        return self._packages[number]

    def unfinished(self) -> list[Job]:
        self._open = [job for job in self._open if not job.finished]
        return self._open

    def unfinished_now(self) -> list[Job]:
        """For other threads."""
        return [job for job in self._open if not job.finished]

    def submit_any(self, chance: random.Random, total: int) -> Order:
        shares = {kind: min(share, most / total) for kind, (share, most) in SHARES.items()}
        shares["executor"] = 1 - sum(shares.values())
        (kind,) = chance.choices(list(shares), list(shares.values()))
        mix = ON_EXECUTORS if kind == "executor" else ON_GRADERS
        (verdict,) = chance.choices(list(mix), list(mix.values()))
        warns = kind in ("executor", "dmoj", "command") and chance.random() < 0.1
        share = chance.uniform(1.001, 3) if verdict == SLOW else chance.uniform(0, 0.7)
        if kind == "executor" and chance.random() < RARE_SHARE:
            kind = "rare"
        elif kind == "executor" and self.bad_jobs_due:
            verdict = self.bad_jobs_due.pop()
        return self.submit(kind, verdict, warns or verdict == BROKEN, round(share * LIMIT_MS))

    def submit(
        self, kind: str, verdict: str, has_log: bool = False, ms: int = 1, package: int = -1
    ) -> Order:
        stamp = FIRST_STAMP + len(self.orders)
        runner = len(self._servers) - 1 if stamp % LAST_SERVER_ONE_IN == 0 else 0
        server = self._servers[runner]
        log = f"a message about {stamp}" if has_log else ""
        source = _source(kind, stamp, verdict, log, ms).encode()
        if kind in ("executor", "rare"):
            name, language = ("main.cpp", RARE) if kind == "rare" else ("main.c", COMMON)
            archive = self._packages[stamp % PACKAGES if package < 0 else package]
            job = server.submit(source, name, language, archive)
        else:
            problem = {"domjudge": "hello"}.get(kind, "A")
            job = server.submit(
                source, "main.py", "python3", None, problem_type="standard-io@remote",
                problem_version_props={"remote": {"judge": kind, "problem": problem}},
            )
        self.orders[stamp] = Order(stamp, kind, verdict, has_log, job, runner)
        self._open.append(job)
        return self.orders[stamp]


def _source(kind: str, stamp: int, verdict: str, log: str, ms: int) -> str:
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
        case "spool":
            return f"{stamp} {'OK' if is_right else 'WA'}\n"
        case "command":
            answer = {"verdict": verdict, "score": int(is_right), "maxScore": 1}
            return json.dumps({**answer, "details": {"stamp": stamp}, "log": log or None})
    return "// " + json.dumps({"stamp": stamp, "verdict": verdict, "log": log, "ms": ms})
