"""What a judge has at work, as the judge sees it."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(eq=False)
class Work:
    """A run on an executor, or a submission on a grader."""

    replica: str  # that sent it
    stamp: int  # 0 for a probe
    is_given_up: Callable[[], bool]  # its caller has hung up, or the job's lease has ended
    lease: object = None  # the job's, when a grader stored it
    began: float = field(default_factory=time.monotonic)


@dataclass(frozen=True)
class Crowd:
    """More work than slots."""

    at: float
    wanted: list[Work]
    given_up: list[Work]


class Occupancy:
    def __init__(self, slots: int) -> None:
        self.slots = slots
        self.peak = 0
        self.full_at: list[float] = []  # each time that its last slot was taken
        self.crowds: list[Crowd] = []
        self._present: set[Work] = set()
        self._lock = threading.Lock()

    def enter(self, work: Work) -> None:
        with self._lock:
            self._present.add(work)
            self.peak = max(self.peak, len(self._present))
            if len(self._present) == self.slots:
                self.full_at.append(work.began)
            if len(self._present) > self.slots:
                given_up = [each for each in self._present if each.is_given_up()]
                wanted = [each for each in self._present if each not in given_up]
                self.crowds.append(Crowd(work.began, wanted, given_up))

    def leave(self, work: Work) -> None:
        with self._lock:
            self._present.discard(work)
