"""The gateway is killed on each side of each call that it makes for a job. Every transition is a
write to Redis, and so one of those calls. A clean run tells which calls there are."""

import base64
import json
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from chaos_run.executor import Executor, Plan, brings_plan
from chaos_run.spool import Spool
from chaos_run.storing import MarkedEjudge, TeamDomjudge
from chaos_run.workload import WRONG, Workload
from support.tripwire import HttpProxy, Point, RedisProxy, Tripwire
from support.waiting import is_gone, wait_until

# One slot, so that the next job would wait for ever behind a leaked one.
JUDGES = {
    "executor": lambda workload: Executor("executor", 1),
    "domjudge": lambda workload: TeamDomjudge(1, workload),
    "ejudge": lambda workload: MarkedEjudge(1, workload),
}
QUICK = {"poll_interval": "30ms", "settle": "1s", "timeout": "10m"}
TRIES = 3  # at a call that a job need not make, such as the one that reports its progress
JOB_WRITE = "Redis: Writes a job as it is now"
BRIEF_MOVES = 2  # each is a write of its own only if the next one is late


class Course:
    def __init__(self, rig, kind):
        self.rig, self.kind = rig, kind
        self.workload = Workload([rig.server])
        self.wire = Tripwire(self._kill)
        self.redis_proxy = rig.enter_context(RedisProxy(self.wire, rig.redis_server.port))
        self.children = []

        backend = self.connect_judge()
        backend |= {key: value for key, value in QUICK.items() if key in backend}
        server = {"proxy": rig.enter_context(HttpProxy(self.wire, rig.server.url)).url}
        self.gateway = rig.start(backend, server=server, redis={"url": self.redis_proxy.url})

    def connect_judge(self):
        self.judge = self.rig.enter_context(JUDGES[self.kind](self.workload))
        backend = self.judge.config("gateway")
        proxy = self.rig.enter_context(HttpProxy(self.wire, backend["url"]))
        self.calls = proxy.calls
        return backend | {"proxy": proxy.url.replace("//", "//gateway:none@")}

    def _kill(self):
        process = self.gateway.process
        for thread in Path(f"/proc/{process.pid}/task").glob("*/children"):
            self.children += thread.read_text().split()
        process.kill()
        process.wait()

    def submit(self, point=None):
        """Returns when the job is over, or the gateway is dead."""
        self.wire.arm(point)
        self.calls.clear()
        order = self.workload.submit(self.kind, WRONG, has_log=self.kind == "executor")
        wait_until(lambda: self.wire.has_fired or self.is_over(order.job))
        return order

    def is_over(self, job):
        keys = ["aj:jobs", f"aj:private:slots:{self.kind}"]
        return job.finished and not self.rig.redis.exists(*keys) and not self.wire.open_calls

    def discover(self):
        self.submit()  # the probes come with the first job
        runs = []
        for _ in range(2):
            self.clean_result = result_of(self.submit())
            runs.append(self.wire.passed)
        points = [point for point in runs[0] if point in runs[1]]
        self.sure_writes = max(each.nth for each in points if each.call == JOB_WRITE) - BRIEF_MOVES
        return points

    def sendings(self):
        submits = [call for call in self.calls if self.judge.is_submit(call)]
        return [call for call in submits if not is_probe(call)]

    def crash_at(self, point):
        """Says whether the job had to wait for its lease."""
        for _ in range(TRIES):
            order = self.submit(point)
            if self.wire.has_fired:
                break
        if not self.wire.has_fired and point.call == JOB_WRITE and point.nth > self.sure_writes:
            return False
        job = order.job
        assert self.wire.has_fired and self.gateway.wait() == -signal.SIGKILL
        wait_until(lambda: not self.redis_proxy.clients and not self.wire.open_calls)
        self.rig.server.restart()  # or the proxy would keep the dead gateway's claim open
        is_staged = job.finished or self.rig.redis.hexists(f"aj:private:job:{job.id}", "report")
        is_unknown = not job.finished and not self.rig.owner(job)
        sent = self.sendings()
        if is_unknown:
            self.rig.server.expire_lease(job)

        shutil.rmtree(self.gateway.state / "cache")  # so that each job downloads its package
        self.wire.arm(None)
        self.gateway.start()
        wait_until(lambda: self.is_over(job))

        # A fault is never a verdict, and the result is that of an undisturbed run.
        assert result_of(order) == self.clean_result
        # A crash costs nothing.
        assert (len(job.lease_tokens), job.releases) == (1 + is_unknown, 0)
        assert not is_staged or self.sendings() == sent
        assert self.kind == "executor" or len(self.judge.stored[order.stamp]) == 1
        self.assert_nothing_leaked()
        # The pool stays full: the only slot is free for the next job.
        assert result_of(self.submit()) == self.clean_result
        wait_until(lambda: not list(self.gateway.state.glob("work.tmp/job-*")))
        return is_unknown

    def assert_nothing_leaked(self):
        """The gateway runs nobody's code, and keeps the expected outputs to itself."""
        assert not self.children
        assert not any(b"PACKAGE" in plain_text(call.body) for call in self.sendings())


class SpoolCourse(Course):
    """Its calls are processes, which a puppet passes on to the wrapper."""

    def connect_judge(self):
        self.judge = self.rig.enter_context(Spool(self.rig.folder / "spool", 1))
        self.calls = []
        puppet = self.rig.judge()
        puppet.behave = self.pass_on
        return self.judge.config("gateway") | dict.fromkeys(["command", "poll"], puppet.command)

    def pass_on(self, question):
        with self.wire.around("a poll" if "tickets" in question else "a submit"):
            self.calls.append(question)
            wait_until(self.judge.is_empty)  # so that one poll is always enough
            asked = json.dumps(question).encode()
            return json.loads(subprocess.check_output(self.judge.command, input=asked))

    def sendings(self):
        return [call for call in self.calls if "jobId" in call]

    def assert_nothing_leaked(self):
        wait_until(lambda: all(map(is_gone, self.children)))


def plain_text(body):
    return b"".join(
        base64.urlsafe_b64decode(word + b"==") for word in re.findall(rb" :([-\w]*)(?= )", body)
    )


def is_probe(call):
    """Each start runs some on an executor."""
    return brings_plan(call) and Plan(json.loads(call.body)["test_case"][0]["input"]).is_probe


def result_of(order):
    """All that the Server has been told, without what differs from job to job."""
    reports = [{**report, "leaseToken": None} for report in order.job.reports]
    files = {name: file.content.decode() for name, file in order.job.attachments.items()}
    assert [report.get("verdict") for report in reports] == [order.verdict]
    return json.dumps([reports, files], sort_keys=True).replace(str(order.stamp), "STAMP")


@pytest.mark.parametrize("kind", [*JUDGES, "spool"])
def test_a_crash_at_any_point_costs_nothing(rig, kind):
    course = (SpoolCourse if kind == "spool" else Course)(rig, kind)
    points = course.discover()
    calls = "\n".join(point.call for point in points)
    for known in ("the claim", "Redis: Writes a job", "Redis: Gives an instance a slot", "/report"):
        assert known in calls
    assert course.sendings()

    waited = []
    for point in points:
        print(point)
        if course.crash_at(point):
            waited.append(point)

    # The first window in docs/internals/failures.md, and nothing more.
    assert waited == [Point("after", "the claim", 1), Point("before", JOB_WRITE, 1)]
