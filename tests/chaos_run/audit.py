"""Holds the records of the Server, the judges, Redis and the machine against the promises.

The only excuses are the windows under "What remains" in docs/internals/failures.md,
and each use is counted.
"""

import bisect
import collections
import time
from collections.abc import Callable, Iterator

from .backend import Backend
from .occupancy import Crowd, Work
from .processes import comes_true, working_in
from .workload import DEADLY, POISONOUS, RIGHT, Order, stamps_in
from .world import World

Clause = Callable[[], Iterator[str]]

LOST_CLAIM = "a lost claim"
LOST_WRITES = "lost writes"
LATE_SEND = "a late send"
LEFT_RUNNING = "work left running"
UNKNOWN_SENDER = "an unknown sender"
WINDOWS = [LOST_CLAIM, LOST_WRITES, UNKNOWN_SENDER, LATE_SEND, LEFT_RUNNING]

IN_FLIGHT_SECONDS = 2  # from a gateway's step to its effect on a judge
ADOPTION_SECONDS = 5  # a freeze that is shorter loses no job and no slot
RECOVERY_SECONDS = 20  # after a fault: a lost claim's lease, or the next health check
LONG_WAIT_SECONDS = 20

# Every key that an idle Runner should not have, or not for ever.
LITTER = """
local lasting = {}
for name in string.gmatch([[schema instances backends events journal failures control pool
    private:fingerprint private:departures private:orders]], '%S+') do
  lasting[name] = true
end
local litter = {}
for _, key in ipairs(redis.call('KEYS', '*')) do
  local name = key:match('^[^:]*:(.*)') or key
  if name == 'jobs' or name:find('^job:') or name:find('^index:held:')
      or (name:find('^private:job:') and redis.call('HEXISTS', key, 'owner') == 1)
      or (not lasting[name] and redis.call('PTTL', key) == -1) then
    litter[#litter + 1] = key
  end
end
return litter
"""


class Audit:
    """Each clause yields its findings."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._timeline = world.timeline
        self._orders = world.workload.orders.values()
        self.windows: collections.Counter[str] = collections.Counter()

    def run(self, settle_seconds: float) -> dict[str, list[str]]:
        """The gateways, which must still be running, get that long to tidy up."""
        tidiness: list[Clause] = [self.leaked_slots, self.redis, self.work_folders, self.children]
        litter: dict[str, list[str]] = {}

        def is_tidy() -> bool:
            """A later look could catch a probe at work, so the last of these is what counts."""
            litter.update(_findings_of(tidiness))
            return not any(litter.values())

        comes_true(is_tidy, settle_seconds, 0.5)
        self.windows[LOST_CLAIM] = sum(order.job.lost_claims for order in self._orders)
        records: list[Clause] = [self.verdicts, self.attachments, self.doubles, self.exceeded_slots,
                                 self.idle_slots, self.runners]
        findings = {**_findings_of(records), **litter}
        for replica in self._world.replicas:
            replica.stop()  # which is when a sanitizer looks for leaks
        return {**findings, "crashes": list(self.crashes())}

    def verdicts(self) -> Iterator[str]:
        for order in self._orders:
            job = order.job
            given = [report for report in job.reports if not report.get("infrastructureFailure")]
            seen = [(each["verdict"], each["score"] == each["maxScore"]) for each in given]
            if order.verdict in (POISONOUS, DEADLY):
                if job.state != "failed":
                    yield f"{_name(order)} is {order.verdict}, and is {job.state}"
            elif job.state != "completed":
                yield f"{_name(order)} is {job.state}: {job.failure_reason or 'no result'}"
            elif seen != [(order.verdict, order.verdict == RIGHT)]:
                yield f"{_name(order)} deserves {order.verdict}, and got {given}"

    def attachments(self) -> Iterator[str]:
        for order in self._orders:
            job = order.job
            files = dict(job.attachments)
            if len(job.reports) > 1 or len(job.lease_tokens) > 1:
                files.pop("gateway-log", None)  # of a delivery that failed
            found = {name: stamps_in(file.content) for name, file in files.items()}
            due = {name: {order.stamp} for name in ["details", *["log"] * order.has_log]}
            if job.state == "completed" and found != due:
                yield f"{_name(order)} has the stamps {found}"

    def runners(self) -> Iterator[str]:
        """No gateway touches a job of another Runner's Server."""
        world = self._world
        for order in self._orders:
            senders = [who for each in world.backends for who in each.senders.get(order.stamp, ())]
            if any(world.runner_of(who) != order.runner for who in senders):
                yield f"{_name(order)} was sent to a judge by {sorted(senders)}"

    def doubles(self) -> Iterator[str]:
        for backend in [*self._world.storing, self._world.spool]:
            for stamp, copies in backend.stored.items():
                for first, second in zip(copies, copies[1:]):
                    if window := self._excuse_double(backend, first, second):
                        self.windows[window] += 1
                    else:
                        order = self._world.workload.orders[stamp]
                        yield f"{_name(order)} was stored for {first.replica} and {second.replica}"

    def _excuse_double(self, backend: Backend, first: Work, second: Work) -> str | None:
        if self._was_sent_late(first) or self._was_sent_late(second):
            return LATE_SEND
        had_no_owner = first.lease is not second.lease
        is_forgotten = self._was_forgotten(first, second.began, had_no_owner)
        if backend.takes_markers:
            return None
        if is_forgotten:
            return LOST_WRITES
        said = f"job {self._world.workload.orders[first.stamp].job.id} is sent again, since others"
        was_said = any(said in replica.log for replica in self._world.replicas)
        has_lost_notes = self._timeline.between(0, first.began, "forgetting")
        return UNKNOWN_SENDER if was_said and has_lost_notes else None

    def _was_sent_late(self, work: Work) -> bool:
        freezes = self._timeline.between(
            work.began - IN_FLIGHT_SECONDS, work.began, "frozen", subject=work.replica
        )
        return any(work.began - freeze.began > ADOPTION_SECONDS for freeze in freezes)

    def _was_forgotten(self, work: Work, by: float, had_no_owner: bool = False) -> bool:
        """Whether Redis lost writes after it was sent, and no gateway could repeat them."""
        since = work.began - IN_FLIGHT_SECONDS
        away = self._timeline.between(since, by, "dead", "stopped", "frozen", subject=work.replica)
        return bool(self._timeline.between(work.began, by, "forgetting") and (away or had_no_owner))

    def exceeded_slots(self) -> Iterator[str]:
        for backend in self._world.backends:
            yield from backend.complaints()
            for crowd in backend.occupancy.crowds:
                if window := self._excuse_crowd(backend, crowd):
                    self.windows[window] += 1
                else:
                    senders = collections.Counter(work.replica for work in crowd.wanted)
                    yield (f"{backend.name} has {backend.occupancy.slots} slots, and at "
                           f"{self._timeline.clock_time(crowd.at)} had work from {dict(senders)}")
        for moment in self._world.command.crowded_at():
            if self._timeline.between(moment - IN_FLIGHT_SECONDS, moment, "dead", "frozen"):
                self.windows[LEFT_RUNNING] += 1
            else:
                yield f"command had too many processes at {self._timeline.clock_time(moment)}"

    def _excuse_crowd(self, backend: Backend, crowd: Crowd) -> str | None:
        def is_left(work: Work) -> bool:
            spells = self._timeline.between(work.began, crowd.at, "frozen", subject=work.replica)
            return backend in self._world.executors and bool(spells)

        excuses: dict[str, Callable[[Work], bool]] = {
            LEFT_RUNNING: is_left,
            LATE_SEND: self._was_sent_late,
            LOST_WRITES: lambda work: self._was_forgotten(work, crowd.at),
        }
        rest = crowd.wanted
        for window, covers in excuses.items():
            rest = [work for work in rest if not covers(work)]
            if len(rest) <= backend.occupancy.slots:
                return window
        return None

    def idle_slots(self) -> Iterator[str]:
        """A good job must not wait long for its first run while an executor has a free slot."""
        for order in self._orders:
            if order.kind != "executor" or order.verdict in (POISONOUS, DEADLY):
                continue
            seen = (each.machine.first_seen.get(order.stamp) for each in self._world.common)
            began = min((at for at in seen if at), default=time.monotonic())
            if began - order.submitted_at < LONG_WAIT_SECONDS:
                continue
            for first, last in self._unexcused(order, began):
                if any(_is_idle(each, first, last) for each in self._world.common):
                    yield (f"{_name(order)} waited {last - first:.0f} s beside a free slot, from "
                           f"{self._timeline.clock_time(first)}")
                    break

    def _unexcused(self, order: Order, until: float) -> Iterator[tuple[float, float]]:
        """The long stretches of its wait with no fault at work, and its package there."""
        assert order.job.package
        first = order.submitted_at
        since = first - RECOVERY_SECONDS
        spells = self._timeline.between(since, until, "struck")
        spells += self._timeline.between(since, until, "held", subject=order.job.package.sha256)
        for spell in sorted(spells, key=lambda spell: spell.began):
            if spell.began - first > LONG_WAIT_SECONDS:
                yield first, spell.began
            first = max(first, spell.ended + RECOVERY_SECONDS)
        if until - first > LONG_WAIT_SECONDS:
            yield first, until

    def leaked_slots(self) -> Iterator[str]:
        for backend in self._world.backends:
            key = f"{self._world.pool}:private:slots:{backend.name}"
            holders = self._world.redis.ask("hkeys", key)
            if holders != []:
                yield f"slots of {backend.name} are held by {holders}"

    def redis(self) -> Iterator[str]:
        litter = self._world.redis.ask("eval", LITTER, "0")
        yield from ["Redis does not answer"] if litter is None else litter

    def work_folders(self) -> Iterator[str]:
        """Unpacked packages are part of the cache."""
        for replica in self._world.replicas:
            for path in replica.state.glob("work.tmp/*"):
                if not path.name.startswith("package"):
                    yield str(path)

    def children(self) -> Iterator[str]:
        for replica in self._world.replicas:
            yield from (f"process {pid} of {replica.name}" for pid in working_in(replica.state))

    def crashes(self) -> Iterator[str]:
        for replica in self._world.replicas:
            yield from (f"{replica.name}: {crash}" for crash in replica.crashes)


def _findings_of(clauses: list[Clause]) -> dict[str, list[str]]:
    return {each.__name__.replace("_", " "): list(each()) for each in clauses}


def _is_idle(backend: Backend, first: float, last: float) -> bool:
    """Whether it was never full between the two."""
    full_at = backend.occupancy.full_at
    return bisect.bisect(full_at, first) == bisect.bisect(full_at, last)


def _name(order: Order) -> str:
    return f"job {order.job.id} ({order.kind}, {order.stamp})"
