"""The faults. Each strikes, lasts for a while, and is mended."""

import collections
import contextlib
import random
import resource
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence

from practice.server import faults as spoil

from .backend import Backend
from .processes import comes_true
from .redis_pair import ask
from .replica import Replica
from .workload import DEADLY, POISONOUS
from .world import LEASE_SECONDS, World

HOUR = 3600
ADOPTION_SECONDS = 9


class Locks:
    """Faults overlap, except those on one target."""

    def __init__(self) -> None:
        self._locks: dict[str, threading.Lock] = collections.defaultdict(threading.Lock)
        self._guard = threading.Lock()

    def __getitem__(self, target: str) -> threading.Lock:
        with self._guard:
            return self._locks[target]


class Strike:
    """One fault, with a seed of its own. Each name in WEIGHTS is a method."""

    def __init__(self, world: World, locks: Locks, seed: int, note: Callable[[str], None]) -> None:
        self._world = world
        self._redis = world.redis
        self._locks = locks
        self._chance = random.Random(seed)
        self._server = self._chance.choice(world.servers)
        self._note = note

    def _last(self, least: float, most: float) -> None:
        time.sleep(self._chance.uniform(least, most))

    def _last_perhaps_until_adopted(self, share: float) -> None:
        if self._chance.random() < share:
            self._last(ADOPTION_SECONDS - 3, ADOPTION_SECONDS + 2)
        else:
            self._last(0, 2)

    @contextlib.contextmanager
    def _on(self, target: str, excuses_waiting: bool = True) -> Iterator[None]:
        with self._locks[target]:
            self._note(f"strikes {target}")
            spell = self._world.timeline.begin(target, "struck" if excuses_waiting else "bothered")
            yield
            spell.end()
            self._note(f"leaves {target}")

    @contextlib.contextmanager
    def _on_replica(self, replica: Replica | None = None) -> Iterator[Replica]:
        replica = replica or self._chance.choice(self._world.replicas)
        with self._on(replica.name):
            replica.revive_if_crashed()
            yield replica

    # The gateways

    def kill(self) -> None:
        with self._on_replica() as replica:
            replica.kill()
            self._last_perhaps_until_adopted(0.2)
            replica.start()

    def terminate(self, chosen: Replica | None = None) -> None:
        with self._on_replica(chosen) as replica:
            replica.stop()
            self._last(0, 1)
            replica.start()

    def rolling_restart(self) -> None:
        for replica in self._world.replicas:
            self.terminate(replica)

    def freeze(self) -> None:
        with self._on_replica() as replica:
            spell = self._world.timeline.begin(replica.name, "frozen")
            replica.process.send_signal(signal.SIGSTOP)
            self._last_perhaps_until_adopted(0.4)
            replica.process.send_signal(signal.SIGCONT)
            spell.end()

    def reload(self) -> None:
        with self._on_replica() as replica:
            backend = self._chance.choice(replica.config["backends"])
            if "poll_interval" in backend:
                backend["poll_interval"] = f"{self._chance.randrange(150, 250)}ms"
            else:
                backend["timeout"] = f"{self._chance.randrange(5000, 6000)}ms"
            replica.write_config()
            replica.process.send_signal(signal.SIGHUP)

    def drain(self) -> None:
        backend = self._chance.choice(self._world.backends)
        replica = self._chance.choice(self._world.replicas)
        with self._on(f"the drain of {backend.name}"):
            replica.order("drain", backend.name)
            self._last(0, 2)
            comes_true(lambda: replica.order("enable", backend.name), 60, 1)

    # The machine

    def _limit(self, kind: int, most: int) -> None:
        with self._on_replica() as replica, contextlib.suppress(ProcessLookupError):
            before = resource.prlimit(replica.process.pid, kind)
            resource.prlimit(replica.process.pid, kind, (most, before[1]))
            self._last(0.2, 2)
            resource.prlimit(replica.process.pid, kind, before)

    def full_disk(self) -> None:
        self._limit(resource.RLIMIT_FSIZE, self._chance.choice([0, 10, 100, 400]))

    def no_descriptors(self) -> None:
        self._limit(resource.RLIMIT_NOFILE, self._chance.choice([3, 16, 24, 32]))

    def damaged_cache(self) -> None:
        """A gateway reads an archive once, so the damage is done while it is dead."""
        with self._on_replica() as replica:
            replica.kill()
            for archive in sorted(replica.state.glob("cache/*.zip")):
                content = archive.read_bytes()
                cut = self._chance.randrange(len(content) + 1)
                damaged = [content[:cut], content.replace(b"package", b"garbage")]
                archive.write_bytes(self._chance.choice(damaged))
            replica.start()

    # Redis

    def redis_restart(self) -> None:
        with self._on("redis"):
            node = self._redis.master
            node.kill()
            self._last(0, 0.5)
            node.start(self._redis.master)

    def redis_restart_empty(self) -> None:
        with self._on("redis"):
            spell = self._world.timeline.begin("redis", "forgetting")
            node = self._redis.master
            node.kill()
            node.wipe()
            self._last(0, 0.5)
            node.start(self._redis.master)
            spell.end()

    def redis_failover(self) -> None:
        with self._on("redis"):
            node = self._redis.master
            node.kill()
            comes_true(lambda: self._redis.master is not node, 8)
            node.start(self._redis.master)

    def redis_hang(self) -> None:
        with self._on("redis"):
            process = self._redis.master.process
            process.send_signal(signal.SIGSTOP)
            self._last(0.5, 5)
            process.send_signal(signal.SIGCONT)

    def _misconfigure_redis(self, setting: str, value: str) -> None:
        with self._on("redis"):
            port = self._redis.master.port
            ask(port, "config", "set", setting, value)
            self._last(0.2, 2)
            comes_true(lambda: ask(port, "config", "set", setting, "0"), 60)

    def redis_full(self) -> None:
        self._misconfigure_redis("maxmemory", "1")

    def redis_read_only(self) -> None:
        self._misconfigure_redis("min-replicas-to-write", "9")

    # The Server

    def _outage(self, least: float, most: float) -> None:
        with self._on("server"):
            self._server.stop()
            self._last(least, most)
            self._server.start()

    def server_outage(self) -> None:
        self._outage(0.2, 2)

    def server_long_outage(self) -> None:
        self._outage(LEASE_SECONDS, LEASE_SECONDS + 1)

    def server_restart(self) -> None:
        with self._on("server"):
            self._server.restart()

    def maintenance(self) -> None:
        with self._on("maintenance"):
            self._server.set_maintenance(self._chance.choice(["draining", "closed"]))
            self._last(0.2, 2)
            self._server.set_maintenance(None)

    def clock_jump(self) -> None:
        """The jump forward ends every lease that is not renewed before the next collection."""
        with self._on("clock"):
            hours = self._chance.uniform(1, 13)
            if self._chance.random() < 0.5:
                self._server.advance_clock(-hours * HOUR)
                self._last(0.5, 3)
            self._server.advance_clock(hours * HOUR)

    def cut_long_polls(self) -> None:
        with self._on("claims"):
            cut = self._chance.choice([spoil.ProxyPage(504), spoil.DropRequest()])
            injection = self._server.inject(
                "claim", cut, None, lambda call: bool(call.body.get("waitSeconds"))
            )
            self._last(0.5, 3)
            injection.clear()

    def server_loses_answers(self) -> None:
        route = self._chance.choice(["claim", "download", "upload", "attach", "report", "leases"])
        with self._on(f"the route {route}"):
            fault = self._chance.choice([spoil.DropAnswer(), spoil.CutOffBody()])
            injection = self._server.inject(route, fault, 3)
            self._last(0.5, 1)
            injection.clear()

    # The judges

    def _trouble(self, backends: Sequence[Backend], trouble: str, most: float) -> None:
        backend = self._chance.choice(backends)
        with self._on(backend.name), backend.troubled(trouble):
            self._last(0.2, most)

    def judge_down(self) -> None:
        self._trouble(self._world.backends, "down", 3)

    def judge_hangs(self) -> None:
        self._trouble(self._world.backends, "hanging", 7)

    def judge_talks_garbage(self) -> None:
        self._trouble(self._world.backends, "garbage", 2)

    def judge_stalls(self) -> None:
        self._trouble([*self._world.storing, self._world.spool], "stalled", 8)

    def judge_drops_submits(self) -> None:
        lost = self._chance.choice(["request", "answer"])
        self._trouble([*self._world.storing, self._world.spool, self._world.executors[0]], lost, 3)

    def _sicken(self, sickness: str) -> None:
        executor = self._chance.choice(self._world.executors)
        with self._on(executor.name), executor.sick(sickness):
            self._last(0.5, 5)

    def judge_slows_down(self) -> None:
        self._sicken("slow")

    def judge_kills_runs(self) -> None:
        self._sicken("killing")

    def judge_cuts_outputs(self) -> None:
        self._sicken("cutting")

    def judge_loses_compiler(self) -> None:
        self._sicken("without a compiler")

    # Trouble in one corner, which must hold up no other job

    def poisonous_jobs(self) -> None:
        bad_jobs = self._chance.choices([POISONOUS, DEADLY], k=self._chance.randint(1, 3))
        self._world.workload.bad_jobs_due += bad_jobs

    def slow_download(self) -> None:
        with self._on("a package", excuses_waiting=False), self._world.download_held(0):
            self._last(2, 8)

    def stuck_log(self) -> None:
        replica = self._chance.choice(self._world.replicas)
        with self._on(f"the log of {replica.name}", excuses_waiting=False), replica.log_stuck():
            self._last(2, 8)


# Those that stop all work for some seconds are the rare ones.
WEIGHTS: dict[Callable[[Strike], None], int] = {
    Strike.kill: 130, Strike.terminate: 50, Strike.rolling_restart: 15, Strike.freeze: 70,
    Strike.reload: 90, Strike.drain: 50,
    Strike.full_disk: 35, Strike.no_descriptors: 35, Strike.damaged_cache: 25,
    Strike.redis_restart: 10, Strike.redis_restart_empty: 10, Strike.redis_failover: 8,
    Strike.redis_hang: 6, Strike.redis_full: 6, Strike.redis_read_only: 4,
    Strike.server_outage: 12, Strike.server_long_outage: 2, Strike.server_restart: 20,
    Strike.maintenance: 10, Strike.clock_jump: 10, Strike.cut_long_polls: 32,
    Strike.server_loses_answers: 50,
    Strike.judge_down: 70, Strike.judge_hangs: 70, Strike.judge_talks_garbage: 70,
    Strike.judge_stalls: 40, Strike.judge_drops_submits: 70,
    Strike.judge_slows_down: 25, Strike.judge_kills_runs: 25, Strike.judge_cuts_outputs: 25,
    Strike.judge_loses_compiler: 25,
    Strike.poisonous_jobs: 20, Strike.slow_download: 15, Strike.stuck_log: 15,
}
SICKNESSES: list[Callable[[Strike], None]] = [
    Strike.judge_slows_down, Strike.judge_kills_runs, Strike.judge_cuts_outputs,
    Strike.judge_loses_compiler,
]


def deal(
    chance: random.Random, count: int, only_sickness: bool = False
) -> list[Callable[[Strike], None]]:
    """Every kind once, if there is room for that, and the rest by weight."""
    kinds = SICKNESSES if only_sickness else list(WEIGHTS)
    deck = chance.sample(kinds, min(count, len(kinds)))
    deck += chance.choices(kinds, [WEIGHTS[kind] for kind in kinds], k=count - len(deck))
    chance.shuffle(deck)
    return deck
