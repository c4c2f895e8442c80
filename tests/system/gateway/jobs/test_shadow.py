"""Backends that get copies of jobs, and `differences`."""

import json
import time

import pytest

from support.cli import aj
from support.domjudge_site import DomjudgeSite
from support.puppet import failing, is_probe, judge_well
from support.waiting import wait_until


def differences(gateway, *options):
    return json.loads(aj("differences", "--json", "-c", gateway.config, *options).stdout)


def counted(gateway, copies):
    def look():
        found = differences(gateway)
        return found["compared"] + found["skipped"] == copies and found

    return wait_until(look)


def start(rig, *judges):
    gateway = rig.start(*judges)
    wait_until(lambda: rig.server.open_claims)
    return gateway


@pytest.mark.quick
def test_a_shadows_results_are_compared_and_never_reported(rig):
    old, new = rig.judge("old"), rig.judge("new", shadow=True, priority=-1)
    new.behave = lambda question: judge_well({**question, "text": "right"})
    gateway = start(rig, old, new)
    right, wrong = rig.submit(), rig.submit("wrong")

    assert (rig.verdict(right), rig.verdict(wrong)) == ("Accepted", "Wrong answer")
    found = counted(gateway, 2)
    (row,) = found.pop("differences")
    assert found == {"compared": 2, "skipped": 0} and len(wrong.reports) == 1
    assert row.items() >= {
        "submissionId": wrong.submission_id, "backend": "old", "verdict": "Wrong answer",
        "score": 0, "shadow": "new", "shadowVerdict": "Accepted", "shadowScore": 20,
    }.items()
    assert "Accepted, 20 of 20" in aj("differences", "-c", gateway.config).stdout
    later = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 3600))
    nothing = {"compared": 0, "skipped": 0, "differences": []}
    assert differences(gateway, "--since", later) == nothing


def test_a_shadow_that_hangs_delays_nothing_and_gets_only_so_many_copies(rig):
    old, new = rig.judge("old"), rig.judge("new", "grader", shadow=True)
    new.hold()
    gateway = start(rig, old, new)

    assert {rig.verdict(job) for job in [rig.submit() for _ in range(7)]} == {"Accepted"}
    wait_until(lambda: rig.redis.zcard("aj:jobs") == 0)
    assert counted(gateway, 3)["skipped"] == 3
    new.release()
    assert len(counted(gateway, 7)["differences"]) == 4


def test_a_shadow_is_no_capacity(rig):
    old, new = rig.judge("old", languages=["python3"]), rig.judge("new", shadow=True, slots=50)
    old.hold()
    jobs = [rig.submit() for _ in range(10)]
    rig.start(old, new)
    wait_until(lambda: old.jobs)
    rig.let_time_pass()
    assert sum(bool(job.lease_tokens) for job in jobs) == 2 and not new.jobs

    old.release()
    assert "no backend takes" in rig.failure(rig.submit(language="cpp"))


def test_a_shadow_that_gives_no_verdict_is_skipped(rig):
    old, new = rig.judge("old"), rig.judge("new", shadow=True)
    new.behave = failing(when=lambda question: not is_probe(question))
    gateway = start(rig, old, new)

    assert rig.verdict(rig.submit()) == "Accepted"
    assert counted(gateway, 1) == {"compared": 0, "skipped": 1, "differences": []}


def test_a_grader_that_takes_turns_can_be_a_shadow(rig):
    site = rig.enter_context(DomjudgeSite(7))
    old = rig.judge("old", "grader", group="judge", problem_types=["standard-io@remote"])
    old.behave = lambda question: {"verdict": "Accepted", "score": 1, "maxScore": 1}
    new = {"name": "new", "group": "judge", "shadow": True, "poll_interval": "100ms", **site.keys}
    gateway = start(rig, old, new)
    rig.wait_for_backend("new", "up")
    source = site.source("Wrong answer", "")
    job = rig.submit(source, package=None, **site.job_options(site.problem))

    assert rig.verdict(job) == "Accepted"
    assert counted(gateway, 1)["differences"][0]["shadowVerdict"] == "Wrong answer"
