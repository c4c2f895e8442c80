"""More jobs than slots, which get through the judge only as fast as the test lets them."""

import re
import threading

from .puppet import is_probe, judge_well
from .waiting import wait_until

SLOTS = 3


class Backlog:
    def __init__(self, rig, gateways, jobs=16, **options):
        self.rig = rig
        self.judge = rig.judge("judge", "grader", slots=SLOTS)
        self.judge.behave = self._judge_when_allowed
        self._permits = threading.Semaphore(0)
        rig.callback(self._permits.release, 10 * jobs)
        self.gateways = [rig.start_replica(name, self.judge, **options) for name in "ab"[:gateways]]
        if gateways > 1:
            rig.let_time_pass()  # so that each has heard of the other
        self.jobs = [rig.submit(f"Verdict {n}") for n in range(jobs)]
        self.wait_until_busy()

    def _judge_when_allowed(self, question):
        if not is_probe(question):
            self._permits.acquire()
        return judge_well(question)

    def allow(self, count):
        self._permits.release(count)

    def advance(self, count):
        """Until that many more jobs have been delivered, and others have their slots."""
        goal = self.finished() + count
        self.allow(count)
        wait_until(lambda: self.finished() >= goal)
        self.wait_until_busy()

    def finished(self):
        return sum(job.finished for job in self.jobs)

    def wait_until_busy(self):
        """Every slot is taken, and every gateway holds a job."""
        everyone = {gateway.instance for gateway in self.gateways}
        wait_until(lambda: self.judge.running >= SLOTS)
        wait_until(lambda: set(map(self.rig.owner, self.jobs)) >= everyone)

    def wait_for_log(self, pattern):
        for gateway in self.gateways:
            gateway.wait_for_log(pattern)

    def wait_for_return(self):
        self.wait_for_log(re.compile("Redis is unavailable.*connected to Redis", re.DOTALL))

    def finish(self):
        """Each job gets its own verdict on its first lease, and nothing is left over."""
        self.allow(10 * len(self.jobs))
        for job in self.jobs:
            assert self.rig.verdict(job) == job.details["of"] == job.source.content.decode()
            assert (len(job.lease_tokens), job.releases) == (1, 0)
        assert self.judge.most_running == SLOTS
        wait_until(lambda: not self.rig.redis.exists("aj:jobs", "aj:private:slots:judge"))

    def assert_nothing_was_done_twice(self):
        assert len(self.judge.jobs) == len(self.jobs)
        assert {len(job.reports) for job in self.jobs} == {1}
