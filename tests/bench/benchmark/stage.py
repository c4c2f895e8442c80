"""Starts the peer and a gateway, feeds them jobs, and reads what those cost."""

import contextlib
import ctypes
import hashlib
import http.client
import json
import re
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from practice.gateway import reserved_port, running_gateway

from .workload import CPP, INSTANT_OUTPUT, Backend, Submission

PATIENCE_SECONDS = 900
POLL_SECONDS = 0.02


@dataclass(frozen=True)
class Bench:
    gateway: str
    tools: Path
    repeats: int
    is_smoke: bool

    def size(self, full: int, smoke: int) -> int:
        return smoke if self.is_smoke else full


@dataclass(frozen=True)
class Counts:
    """Since the peer started."""

    calls: int
    connections: int
    held: int
    most_in_pool: int  # jobs between their claim and their first attachment
    reported: int
    accepted: int
    lapsed: int  # leases that ran out
    long_polls: int
    now_us: int
    busy_us: int  # of the instant judge's runs
    stored: int  # submissions, on the grader


@dataclass(frozen=True)
class Cost:
    """In seconds."""

    wall: float
    gateway: float
    redis: float
    peer: float


def processor_seconds(pid: int) -> float:
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) != 0:
        sys.exit(f"process {pid} has gone")
    return time.clock_gettime(clock.value)


class Stage:
    """A peer, and after `start` a gateway that talks to it."""

    def __init__(
        self, bench: Bench, round_trip_ms: int = 0, run_ms: int = 0, spread_ms: int = 0
    ) -> None:
        self._stack = contextlib.ExitStack()
        self.bench = bench
        self.shared_redis_pid = 0
        folder = tempfile.TemporaryDirectory(prefix="aj-bench-")
        self.folder = Path(self._stack.enter_context(folder))
        arguments = map(str, (self.folder, round_trip_ms, run_ms, spread_ms, INSTANT_OUTPUT))
        self._peer = self._stack.enter_context(
            subprocess.Popen([bench.tools / "bench-peer", *arguments], stdout=subprocess.PIPE)
        )
        self._stack.callback(self._peer.kill)
        assert self._peer.stdout
        port = int(self._peer.stdout.readline())
        self.origin = f"http://127.0.0.1:{port}"
        self._control = http.client.HTTPConnection("127.0.0.1", port)
        self._stack.callback(self._control.close)
        self._configuration = self.folder / "aj-gateway.yml"
        self._log = self.folder / "gateway.log"
        self._web_port = self._stack.enter_context(reserved_port())

    def __enter__(self) -> "Stage":
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def executor(self, slots: int, name: str = "judge", language: str = CPP) -> Backend:
        keys = {"adapter": "go-judge", "url": f"{self.origin}/go-judge", "languages": [language]}
        return {"name": name, "slots": slots, **keys}

    def grader(self, slots: int) -> Backend:
        keys = {"adapter": "ejudge", "url": self.origin, "token": "bench", "contest": 1}
        return {"name": "grader", "slots": slots, **keys}

    def start(
        self, *backends: Backend, lease: str = "10m", max_parked: int = 1000, spread: bool = True,
        **sections: object,
    ) -> None:
        """With the listener, the usual log, to a file, and by default a private Redis."""
        settings: dict[str, object] = {
            "server": {"url": self.origin, "lease": lease},
            "state_dir": "state",
            "http": {"listen": f"127.0.0.1:{self._web_port}"},
            "jobs": {"stop_grace": "1ms", "max_parked": max_parked},
            "judging": {"spread": spread},
            "backends": backends,
            **sections,
        }
        self._configuration.write_text(json.dumps(settings))
        log = self._stack.enter_context(self._log.open("wb"))
        self._gateway = self._stack.enter_context(
            running_gateway(self.bench.gateway, self._configuration, log)
        )
        self.wait_for(lambda counts: counts.long_polls > 0)

    def add_replica(self, name: str) -> int:
        """A copy of the gateway, with the same key. Returns its process id."""
        settings = json.loads(self._configuration.read_text())
        del settings["http"]
        configuration = self.folder / f"{name}.yml"
        configuration.write_text(json.dumps({**settings, "state_dir": name}))
        log = self._stack.enter_context((self.folder / f"{name}.log").open("wb"))
        replica = running_gateway(self.bench.gateway, configuration, log)
        pid = self._stack.enter_context(replica).pid
        self.wait_for(lambda _: "connected to the Server" in Path(log.name).read_text())
        return pid

    @property
    def _redis_pid(self) -> int:
        if self.shared_redis_pid:
            return self.shared_redis_pid
        children = Path(f"/proc/{self._gateway.pid}/task/{self._gateway.pid}/children")
        return int(children.read_text().split()[0])

    def call(self, path: str, body: object = None) -> Any:
        headers = {"Content-Type": "application/json"}
        self._control.request("POST", path, json.dumps(body).encode(), headers)
        return json.loads(self._control.getresponse().read() or "null")

    def steer(self, *words: str) -> None:
        command = [self.bench.gateway, *words, "-c", str(self._configuration)]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)

    def counts(self) -> Counts:
        return Counts(**self.call("/bench/counts"))

    def wait_for(self, condition: Callable[[Counts], bool]) -> Counts:
        began = time.monotonic()
        while not condition(counts := self.counts()):
            waited = time.monotonic() - began
            if self._gateway.poll() is not None or waited > PATIENCE_SECONDS:
                self._fail("the gateway has stopped or is stuck")
            time.sleep(max(POLL_SECONDS, waited / 200))
        return counts

    def _fail(self, why: str) -> None:
        sys.exit("\n".join([*self._log.read_text().splitlines()[-20:], why]))

    def _store(self, content: bytes) -> tuple[str, str]:
        digest = hashlib.sha256(content).hexdigest()
        file_id = str(uuid.UUID(digest[:32]))
        if not (self.folder / file_id).exists():
            (self.folder / file_id).write_bytes(content)
        return file_id, digest

    def publish(self, submission: Submission) -> dict[str, Any]:
        """Puts its files on the Server, and returns what a claim says of it."""
        source_id, source_sum = self._store(submission.source.encode())
        package = submission.package
        package_id, package_sum = self._store(package) if package else ("", "")
        source = {"fileName": submission.file_name, "fileId": source_id, "sha256": source_sum}
        return {
            "attempt": 1,
            "problemType": "standard-io@1",
            "problemVersionId": str(uuid.uuid4()),
            "packageFileId": package_id,
            "packageSha256": package_sum,
            "files": [{"name": "source", "sizeBytes": len(submission.source), **source}],
            "props": {"language": submission.language},
            **submission.claim,
        }

    def queue(self, claim: dict[str, Any], count: int = 1) -> None:
        self.call("/bench/queue", {"claim": claim, "count": count})

    def await_verdicts(self, total: int) -> None:
        counts = self.wait_for(lambda counts: counts.reported >= total)
        if counts.accepted != counts.reported:
            self._fail("a correct program was not accepted")

    def judge(self, claim: dict[str, Any], count: int = 1) -> Cost:
        total = self.counts().reported + count
        with self.measuring() as cost:
            self.queue(claim, count)
            self.await_verdicts(total)
        return cost()

    @contextlib.contextmanager
    def measuring(self) -> Iterator[Callable[[], Cost]]:
        """Gives a function that tells, after the block, what the block has cost."""

        def read_clocks() -> list[float]:
            pids = self._gateway.pid, self._redis_pid, self._peer.pid
            return [time.monotonic(), *map(processor_seconds, pids)]

        before = read_clocks()
        yield lambda: Cost(*(end - start for start, end in zip(before, after)))
        after = read_clocks()

    def job_seconds(self) -> list[float]:
        """Each job's time from the Server's queue to its report, in the order of the queue."""
        return [microseconds / 1e6 for microseconds in self.call("/bench/times")]

    def memory_mib(self, field: str = "VmHWM") -> float:
        """VmHWM is the peak of resident memory, and RssAnon and RssFile its present parts."""
        status = Path(f"/proc/{self._gateway.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s*(\d+) kB", status)[0]) / 1024

    def metric(self, name: str) -> float:
        """The sum of the samples that start so."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self._web_port)) as web:
            web.request("GET", "/metrics")
            lines = web.getresponse().read().decode().splitlines()
        samples = [float(line.split()[-1]) for line in lines if line.startswith(name)]
        if not samples:
            self._fail(f"there is no metric {name}")
        return sum(samples)
