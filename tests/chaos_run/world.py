"""The Servers, Redis, the judges and three gateways."""

import contextlib
import hashlib
from collections.abc import Iterator
from pathlib import Path

from practice.server import PracticeServer
from practice.server.faults import Hold
from practice.server.messages import Call

from .backend import Backend, Keys
from .executor import Executor
from .processes import comes_true
from .redis_pair import RedisPair
from .replica import Replica
from .spool import Spool
from .storing import MarkedEjudge, TeamDomjudge
from .timeline import Timeline
from .traceless import Command, Dmoj
from .workload import RARE, Workload

REPLICAS = ["first", "second", "third"]
POOL = "chaos"
LEASE_SECONDS = 15
SLOTS = 24  # of the executors of the common language


class World(contextlib.ExitStack):
    def __init__(
        self, folder: Path, binary: Path, executors: int = 2, repeats_losses: bool = True,
        runners: int = 1,
    ) -> None:
        """With two Runners, the third gateway is the second, and has the better priority."""
        super().__init__()
        self.namespaces = ["aj", "exam"][:runners]
        self.pool = f"pool/{POOL}" if runners > 1 else "aj"
        self._judging = {} if repeats_losses else {"retries": 0}
        self.folder = folder
        self.timeline = Timeline()
        with contextlib.ExitStack() as parts:
            self._build(parts, binary, executors)
            self.push(parts.pop_all())

    def _build(self, parts: contextlib.ExitStack, binary: Path, executors: int) -> None:
        self.servers = [
            parts.enter_context(
                PracticeServer(auto_approve=True, lease_seconds=LEASE_SECONDS, kept_calls=100)
            )
            for _ in self.namespaces
        ]
        self.workload = Workload(self.servers)
        self.redis = parts.enter_context(RedisPair(self.folder, self.timeline))
        self.common = [parts.enter_context(Executor(f"executor-{n + 1}", SLOTS // executors))
                       for n in range(executors)]
        self.rare = parts.enter_context(Executor("rare", 1, RARE))
        self.executors = [*self.common, self.rare]
        self.storing = [parts.enter_context(TeamDomjudge(4, self.workload)),
                        parts.enter_context(MarkedEjudge(6, self.workload))]
        self.command = parts.enter_context(Command(self.folder / "command"))
        self.spool = parts.enter_context(Spool(self.folder / "spool", 4))
        dmoj = parts.enter_context(Dmoj(REPLICAS))
        self.backends: list[Backend] = [
            *self.executors, *self.storing, self.spool, self.command, dmoj
        ]

        self.replicas: list[Replica] = []
        for name in REPLICAS:
            replica = Replica(self.folder / name, binary, self._config(name), self.timeline)
            parts.callback(replica.close)
            self.replicas.append(replica)
        instances = f"{self.pool}:instances"
        if not comes_true(lambda: self.redis.ask("scard", instances) == len(REPLICAS), 60):
            raise TimeoutError(f"the gateways did not start; their logs are in {self.folder}")

    @contextlib.contextmanager
    def download_held(self, number: int) -> Iterator[None]:
        """That package is replaced by a new one, which does not arrive meanwhile."""
        archive = self.workload.replace_package(number)

        def is_for_it(call: Call) -> bool:
            packages = (job.package for job in self.workload.unfinished_now())
            return any(each and each.id == call.target_id and each.content == archive
                       for each in packages)

        spell = self.timeline.begin(hashlib.sha256(archive).hexdigest(), "held")
        injections = [each.inject("download", Hold(), None, is_for_it) for each in self.servers]
        try:
            yield
        finally:
            for injection in injections:
                injection.clear()
            spell.end()

    def runner_of(self, replica: str) -> int:
        return len(self.servers) - 1 if replica == REPLICAS[-1] else 0

    def _config(self, replica: str) -> Keys:
        runner = self.runner_of(replica)
        namespace = self.namespaces[runner]
        return {
            "server": {"url": self.servers[runner].url, "lease": f"{LEASE_SECONDS}s"},
            "runner": {"key_path": str(self.folder / f"{namespace}.key")},
            "redis": {**self.redis.config, "namespace": namespace},
            "pool": {"name": POOL, "priority": -runner} if len(self.servers) > 1 else {},
            "jobs": {"stop_grace": "200ms", "history": "30s"},
            "judging": self._judging,
            "backends": [backend.config(replica) for backend in self.backends],
        }
