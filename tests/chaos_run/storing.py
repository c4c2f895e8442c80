"""The judges that store submissions: ejudge, which takes a marker, and DOMjudge with a team's
account, which does not."""

import contextlib
import re
import threading
from abc import abstractmethod
from collections.abc import Iterable, Iterator

from standins.domjudge import Domjudge
from standins.domjudge_contest import Contest, Document, Judging
from standins.ejudge import Ejudge
from standins.judge import Judge, Reply, Request

from .backend import HttpBackend, Keys, sender
from .occupancy import Work
from .workload import Workload, stamps_in

POLL_INTERVAL = "200ms"
FRUITLESS_SEARCHES = 10
TURN_SECONDS = 180


class StoringBackend(HttpBackend):
    """Its queue can also be "stalled". Only then is a submission pending for any time."""

    def __init__(self, name: str, slots: int, judge: Judge, workload: Workload) -> None:
        super().__init__(name, slots, judge)
        self._workload = workload
        self._lock = threading.Lock()
        self._pending: list[Work] | None = None

    @abstractmethod
    def count(self) -> int:
        """Of all its submissions."""

    @abstractmethod
    def note_latest(self) -> int:
        """Gives the stamp of the submission that was just stored."""

    @abstractmethod
    def set_judging(self, is_on: bool) -> None:
        """While it is off, submissions stay pending."""

    def handle(self, request: Request) -> Reply:
        with self._lock:
            before = self.count()
            reply = super().handle(request)
            if self.count() > before:
                self._note_stored(sender(request), self.note_latest())
            return reply

    def _note_stored(self, replica: str, stamp: int) -> None:
        job = self._workload.orders[stamp].job
        lease = job.lease
        work = Work(replica, stamp, lambda: lease is None or job.lease is not lease, lease)
        self.stored.setdefault(stamp, []).append(work)
        self.senders.setdefault(stamp, set()).add(replica)
        if self._pending is not None:
            self._pending.append(work)
            self.occupancy.enter(work)

    @contextlib.contextmanager
    def troubled(self, trouble: str) -> Iterator[None]:
        with self._stalled() if trouble == "stalled" else super().troubled(trouble):
            yield

    @contextlib.contextmanager
    def _stalled(self) -> Iterator[None]:
        pending: list[Work] = []
        with self._lock:
            self._pending = pending
            self.set_judging(False)
        try:
            yield
        finally:
            with self._lock:
                self._pending = None
                for work in pending:
                    self.occupancy.leave(work)
                self.set_judging(True)


class StampedContest(Contest):
    def show_judging(self, judging: Judging) -> Document:
        seconds = int(judging.submission.source.split()[1]) / 1000
        return {**super().show_judging(judging), "max_run_time": seconds}


class TeamDomjudge(StoringBackend):
    """A submission that never arrived holds its turn for minutes of the judge's time. They are
    skipped once the gateway has done nothing but search for a while."""

    takes_markers = False

    def __init__(self, slots: int, workload: Workload) -> None:
        self._site = Domjudge(9)
        self._site.contest = StampedContest(9, True, self._site.now)
        self._searches = 0
        self._submits: set[int] = set()  # under way
        super().__init__("domjudge", slots, self._site, workload)

    def keys(self, replica: str) -> Keys:
        site = self._site
        login = {"username": site.username, "password": site.password, "contest": site.contest.id}
        return {"adapter": "domjudge", "poll_interval": POLL_INTERVAL, **login,
                **self.address(replica)}

    def is_submit(self, request: Request) -> bool:
        return request.method != "GET"

    def serve(self, request: Request) -> Reply:
        if self.is_submit(request):
            self._searches = 0
            self._submits.add(id(request))
        elif request.path.endswith("/submissions") and not self._submits and not self._trouble:
            self._searches += 1
            if self._searches >= FRUITLESS_SEARCHES:
                self._searches = 0
                self._site.clock_offset += TURN_SECONDS
        try:
            return super().serve(request)
        finally:
            self._submits.discard(id(request))

    def count(self) -> int:
        return len(self._site.contest.submissions)

    def note_latest(self) -> int:
        (stamp,) = stamps_in(self._site.contest.submissions[-1].source)
        return stamp

    def set_judging(self, is_on: bool) -> None:
        self._site.contest.is_judging = is_on


class IndexedEjudge(Ejudge):
    """Tries the gateway's filters only on the runs that they can match."""

    def __init__(self) -> None:
        super().__init__()
        self.marked: dict[str, list[int]] = {}

    def candidates(self, filter_text: str) -> Iterable[int]:
        if marker := re.fullmatch(r'ext_user=="(.*)"', filter_text):
            return self.marked.get(marker[1], [])
        if ids := re.match(r"id>=(\d+)&&id<=(\d+)&&", filter_text):
            return range(int(ids[1]), min(int(ids[2]) + 1, len(self.runs)))
        return super().candidates(filter_text)


class MarkedEjudge(StoringBackend):
    def __init__(self, slots: int, workload: Workload) -> None:
        self._site = IndexedEjudge()
        super().__init__("ejudge", slots, self._site, workload)

    def keys(self, replica: str) -> Keys:
        login = {"token": self._site.token, "contest": self._site.contest}
        return {"adapter": "ejudge", "poll_interval": POLL_INTERVAL, "settle": "3s", **login,
                **self.address(replica)}

    def is_submit(self, request: Request) -> bool:
        return request.method == "POST" and "/submit-run" in request.path

    def count(self) -> int:
        return len(self._site.runs)

    def note_latest(self) -> int:
        run = self._site.runs[-1]
        (stamp,) = stamps_in(run.source)
        run.report["tests"][0]["time"] = stamp
        self._site.marked.setdefault(run.ext_user, []).append(len(self._site.runs) - 1)
        return stamp

    def set_judging(self, is_on: bool) -> None:
        self._site.is_judging = is_on
