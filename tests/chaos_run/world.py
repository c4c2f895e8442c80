"""The Server, Redis, the judges and three replicas."""

import contextlib
from pathlib import Path

from practice.server import PracticeServer

from .backend import Backend, Keys
from .executor import Executor
from .processes import comes_true
from .redis_pair import RedisPair
from .replica import Replica
from .storing import MarkedEjudge, TeamDomjudge
from .timeline import Timeline
from .traceless import Command, Dmoj
from .workload import Workload

REPLICAS = ["first", "second", "third"]
LEASE_SECONDS = 15


class World(contextlib.ExitStack):
    def __init__(self, folder: Path, binary: Path) -> None:
        super().__init__()
        self.folder = folder
        self.timeline = Timeline()
        with contextlib.ExitStack() as parts:
            self._build(parts, binary)
            self.push(parts.pop_all())

    def _build(self, parts: contextlib.ExitStack, binary: Path) -> None:
        self.server = parts.enter_context(
            PracticeServer(auto_approve=True, lease_seconds=LEASE_SECONDS, kept_calls=100)
        )
        self.workload = Workload(self.server)
        self.redis = parts.enter_context(RedisPair(self.folder, self.timeline))
        self.executors = [parts.enter_context(Executor(f"executor-{n}", 12)) for n in (1, 2)]
        self.storing = [parts.enter_context(TeamDomjudge(4, self.workload)),
                        parts.enter_context(MarkedEjudge(6, self.workload))]
        self.command = parts.enter_context(Command(self.folder / "command"))
        dmoj = parts.enter_context(Dmoj(REPLICAS))
        self.backends: list[Backend] = [*self.executors, *self.storing, self.command, dmoj]

        self.replicas: list[Replica] = []
        for name in REPLICAS:
            replica = Replica(self.folder / name, binary, self._config(name), self.timeline)
            parts.callback(replica.close)
            self.replicas.append(replica)
        if not comes_true(lambda: self.redis.ask("scard", "aj:instances") == len(REPLICAS), 60):
            raise TimeoutError(f"the gateways did not start; their logs are in {self.folder}")

    def _config(self, replica: str) -> Keys:
        return {
            "server": {"url": self.server.url, "lease": f"{LEASE_SECONDS}s"},
            "runner": {"key_path": str(self.folder / "identity.key")},
            "redis": self.redis.config,
            "jobs": {"stop_grace": "200ms", "history": "30s"},
            "backends": [backend.config(replica) for backend in self.backends],
        }
