"""Executors that answer, but slowly or wrongly."""

from pathlib import Path

import pytest

from support.cli import aj
from support.puppet import is_probe, judge_well
from support.waiting import wait_until


class Machine:
    """A solution takes 70% of its limit on it, and a probe 50 ms, times `slowness`."""

    def __init__(self, rig, name, **keys):
        self.judge = rig.judge(name, languages=["python3"], **keys)
        self.judge.behave = self.behave
        self.backend = self.judge.backend
        self.slowness = 1

    def behave(self, question):
        answer = judge_well(question)
        for run in answer["runs"]:
            run["timeMs"] = (50 if is_probe(question) else 700) * self.slowness
        return answer


def last_error(rig, name):
    return rig.redis.hget(f"aj:backend:{name}", "lastError")


def start_measured(rig, *machines, **options):
    gateway = rig.start(*machines, **options)
    for machine in machines:
        wait_until(lambda: rig.redis.exists(f"aj:private:baseline:{machine.backend['name']}"))
    return gateway


def test_a_slow_executor_is_out_over_a_restart_until_its_speed_is_accepted(rig):
    old, spare = Machine(rig, "old"), Machine(rig, "spare", priority=1)
    gateway = start_measured(rig, old, spare)
    old.slowness = 3
    job = rig.submit()

    assert rig.verdict(job) == "Accepted"
    earlier = rig.history(job)[0]["steps"][-3]["facts"]["earlierRuns"]
    assert {(run["backend"], run["verdict"]) for run in earlier} == {("old", "Time limit exceeded")}
    rig.wait_for_backend("old", "down")
    assert "3.0 times slower" in last_error(rig, "old")
    assert "3.0 times slower" in aj("status", "-c", gateway.config).stdout
    assert "3.0 times slower" in aj("events", "-c", gateway.config).stdout
    assert gateway.status()["findings"][0]["text"].startswith("old is sick.")
    assert wait_until(lambda: gateway.status()["pace"]["overruled"]) == 1
    assert job.submission_id in aj("report", "-c", gateway.config).stdout
    aj("forget", job.submission_id, "-c", gateway.config)
    assert "results that are not listed: 1." in aj("report", "-c", gateway.config).stdout

    gateway.stop()
    gateway.start().wait_for_log("backend old is down: it is 3.0 times slower")
    rig.wait_for_backend("old", "down")
    assert aj("enable", "old", "-c", gateway.config).returncode == 0
    rig.wait_for_backend("old", "up")

    gateway.stop()
    gateway.start().wait_for_log("backend old is up")
    rig.let_time_pass()
    assert "is down" not in gateway.log


def test_the_only_executor_is_used_with_longer_limits_when_it_stays_slow(rig):
    only = Machine(rig, "only")
    gateway = start_measured(rig, only, jobs={"patience": "6s"})
    only.slowness = 3
    job = rig.submit()

    assert rig.verdict(job) == "Accepted"
    assert {test["timeMs"] for test in job.details["tests"]} == {700}
    assert "gets the jobs that no other can take" in gateway.log


def cut_long_outputs(question):
    answer = judge_well(question)
    for run in question["runs"]:
        output = Path(run["stdout"])
        if not is_probe(question):
            output.write_bytes(output.read_bytes()[:2])
        elif not Path(run["stdin"]).read_text().startswith("aj-"):
            output.write_bytes(b" " * 65536)
    return answer


def kill_one_in_five(question):
    answer = judge_well(question)
    for run in answer["runs"][1::5]:
        run.update(status="signalled", signal=9)
    return answer


@pytest.mark.parametrize(
    "behaviour, reason",
    [(cut_long_outputs, "65536 bytes came back"), (kill_one_in_five, "signal 9")],
)
def test_an_executor_that_passes_a_plain_probe_and_spoils_runs_is_out(rig, behaviour, reason):
    bad, spare = Machine(rig, "bad"), Machine(rig, "spare", priority=1)
    start_measured(rig, bad, spare)
    bad.judge.behave = behaviour

    assert rig.verdict(rig.submit()) == "Accepted"
    rig.wait_for_backend("bad", "down")
    assert reason in last_error(rig, "bad")


@pytest.mark.parametrize("refusals, verdict", [(1, "Accepted"), (9, "Compilation error")])
def test_a_compiler_that_was_killed_gets_one_more_try(rig, refusals, verdict):
    def behave(question):
        if not is_probe(question) and len(judge.jobs) <= refusals:
            return {"compileError": "g++: fatal error: Killed signal terminated program cc1plus"}
        return judge_well(question)

    judge = rig.judge()
    judge.behave = behave
    rig.start(judge)

    assert rig.verdict(rig.submit()) == verdict and len(judge.jobs) == 2


@pytest.mark.parametrize(
    "source, verdict", [("right", "Accepted"), ("broken", "Compilation error")]
)
def test_a_compiler_that_is_back_in_time_for_the_probe_costs_no_point(rig, source, verdict):
    def behave(question):
        if not is_probe(question) and len(judge.jobs) == 1:
            return {"compileError": "gcc: cannot execute cc1"}
        return judge_well(question)

    judge = rig.judge()
    judge.behave = behave
    rig.start(judge)
    job = rig.submit(source)

    assert rig.verdict(job) == verdict and len(judge.jobs) == 2
    assert b"cc1" not in job.attachments["log"].content
