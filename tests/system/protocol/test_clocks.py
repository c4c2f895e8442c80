"""A gateway's wall clock that is hours from the Server's, from Redis's and from a replica's."""

from pathlib import Path

import pytest

from support.cli import preloading
from support.waiting import wait_until


class Clock:
    """libfaketime reads the file at every look, and leaves the steady clock alone."""

    def __init__(self, path, hours):
        self._path = path
        self.set(hours)
        self.env = preloading(
            next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")),
            FAKETIME_TIMESTAMP_FILE=str(path),
            FAKETIME_NO_CACHE="1",
            FAKETIME_DONT_FAKE_MONOTONIC="1",
            NO_FAKE_STAT="1",
        )

    def set(self, hours):
        draft = self._path.with_suffix(".draft")
        draft.write_text(f"{hours:+}h\n")
        draft.replace(self._path)


def wait_for_lead(rig, gateway, hours):
    """Shows that the gateway does see the false time."""

    def lead():
        beat_ms = int(rig.redis.hget(f"aj:instance:{gateway.instance}", "beatAt") or 0)
        return round((beat_ms / 1000 - rig.redis.time()[0]) / 3600)

    wait_until(lambda: lead() == hours)


def test_a_clock_that_jumps_in_mid_job_costs_nothing(rig):
    clock = Clock(rig.folder / "clock", 0)
    judge = rig.judge()
    judge.hold()
    gateway = rig.configure(judge, server={"lease": "1s"}).start(clock.env)
    job = rig.submit()
    wait_until(lambda: judge.jobs)

    for hours in 30, -30:
        clock.set(hours)
        wait_for_lead(rig, gateway, hours)
        renewals = job.renewals
        wait_until(lambda: job.renewals > renewals + 1)
    judge.release()
    assert rig.verdict(job) == "Accepted"
    assert len(judge.jobs) == len(job.lease_tokens) == 1


@pytest.mark.parametrize("hours", [-5, 5])
def test_replicas_adopt_from_the_dead_alone_whatever_their_clocks_say(rig, hours):
    judge = rig.judge(slots=1)
    judge.hold()
    first = rig.start_replica("first", judge, env=Clock(rig.folder / "a", hours).env)
    job = rig.submit()
    wait_until(lambda: judge.jobs)
    second = rig.start_replica("second", judge, env=Clock(rig.folder / "b", -hours).env)
    wait_for_lead(rig, first, hours)
    wait_for_lead(rig, second, -hours)
    rig.let_time_pass()
    assert rig.owner(job) == first.instance and len(judge.jobs) == 1

    first.kill()
    judge.release()
    assert rig.verdict(job) == "Accepted" and len(job.lease_tokens) == 1
