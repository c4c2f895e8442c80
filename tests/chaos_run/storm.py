"""Submits the jobs in as many lots as there are faults, and lets a fault loose on each lot."""

import collections
import contextlib
import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TextIO

from .faults import Locks, Strike, deal
from .processes import comes_true
from .workload import DEADLY, POISONOUS, RIGHT
from .world import World

MOST_FAULTS_AT_ONCE = 10
LEAST_BACKLOG = 100
STALL_SECONDS = 200  # more than a grader's turn
ROUND_SECONDS = 5
TICK_SECONDS = 0.05
CORNER_JOBS = 80  # more than the pool holds, and fewer than it looks ahead
CORNER_SECONDS = 60


class Storm:
    def __init__(self, world: World, diary: TextIO) -> None:
        self.struck: collections.Counter[str] = collections.Counter()
        self.repeated_orders = 0
        self.is_called_off = threading.Event()
        self._world = world
        self._diary = diary
        self._locks = Locks()
        self._active: list[Future[None]] = []
        self._finished = 0
        self._progress_at = self._round_at = time.monotonic()

    def run(self, seed: int, jobs: int, faults: int, only_sickness: bool) -> None:
        """Ends when every job has, or none has for STALL_SECONDS."""
        chance = random.Random(seed)
        workload = self._world.workload
        deck = deal(chance, faults, only_sickness)
        lots = max(faults, 1)
        backlog = max(2 * jobs // lots, LEAST_BACKLOG)

        with ThreadPoolExecutor(MOST_FAULTS_AT_ONCE) as threads:
            for lot in range(lots):
                if not self._wait(lambda: self._has_room(backlog)) or self.is_called_off.is_set():
                    break
                while len(workload.orders) < jobs * (lot + 1) // lots:
                    workload.submit_any(chance, jobs)
                time.sleep(chance.uniform(0, 0.1))
                if deck:
                    fault = deck[lot]
                    self.struck[fault.__name__] += 1
                    self._active.append(threads.submit(fault, self._strike(fault, chance)))
                time.sleep(chance.uniform(0, 0.4))
        self._wait(lambda: self._has_room(0) and not workload.unfinished())
        self._trouble_every_corner()
        self._wait(lambda: not workload.unfinished())

    def _trouble_every_corner(self) -> None:
        """With no fault as an excuse, good jobs queue behind all that must not hold them up."""
        world, workload = self._world, self._world.workload
        usual_seconds = world.rare.machine.run_seconds
        with contextlib.ExitStack() as troubles:
            for replica in world.replicas:
                troubles.enter_context(replica.log_stuck())
            troubles.enter_context(world.download_held(0))
            world.rare.machine.run_seconds = 2
            for _ in range(CORNER_JOBS):
                workload.submit("rare", RIGHT, package=1)
                workload.submit("executor", RIGHT, package=0)
            for verdict in POISONOUS, DEADLY:
                workload.submit("executor", verdict, package=1)
            good = [workload.submit("executor", RIGHT, package=1).job for _ in range(20)]
            comes_true(lambda: all(job.finished for job in good), CORNER_SECONDS)
            world.rare.machine.run_seconds = usual_seconds

    def _strike(self, fault: Callable[[Strike], None], chance: random.Random) -> Strike:
        def note(text: str) -> None:
            self._note(f"{fault.__name__} {text}")

        return Strike(self._world, self._locks, chance.getrandbits(64), note)

    def _note(self, text: str) -> None:
        self._diary.write(f"{self._world.timeline.clock_time(time.monotonic())} {text}\n")

    def _has_room(self, backlog: int) -> bool:
        for future in [each for each in self._active if each.done()]:
            future.result()  # a mistake in a fault must not pass for a quiet run
            self._active.remove(future)
        queued = sum(job.state == "queued" for job in self._world.workload.unfinished())
        return queued <= backlog and len(self._active) < MOST_FAULTS_AT_ONCE

    def _wait(self, condition: Callable[[], bool]) -> bool:
        while True:
            if time.monotonic() > self._round_at + ROUND_SECONDS:
                self._make_round()
            if condition():
                return True
            if time.monotonic() > self._progress_at + STALL_SECONDS:
                return False
            time.sleep(TICK_SECONDS)

    def _make_round(self) -> None:
        """Does what a supervisor and an operator would."""
        world = self._world
        self._round_at = time.monotonic()
        unfinished = len(world.workload.unfinished())
        if len(world.workload.orders) - unfinished > self._finished:
            self._finished = len(world.workload.orders) - unfinished
            self._progress_at = self._round_at
        self._note(f"finished {self._finished}, unfinished {unfinished}")

        for replica in world.replicas:
            self._if_unharmed(replica.name, replica.revive_if_crashed)
        self._if_unharmed("redis", self._lift_stale_drains)

    def _lift_stale_drains(self) -> None:
        """An `enable` is a write like any other, so Redis can lose it."""
        for setting in self._world.redis.ask("hkeys", f"{self._world.pool}:control") or []:
            backend = setting.removeprefix("drain:")
            if not self._locks[f"the drain of {backend}"].locked():
                self._note(f"{backend} is still drained")
                self.repeated_orders += 1
                self._world.replicas[0].order("enable", backend)

    def _if_unharmed(self, target: str, act: Callable[[], None]) -> None:
        if self._locks[target].acquire(blocking=False):
            try:
                act()
            finally:
                self._locks[target].release()
