"""What a remote judge sees of replicas, of a new key and of a reload: one well-behaved client."""

import itertools
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.cli import aj
from support.dmoj import Bridge
from support.domjudge_site import DomjudgeSite
from support.grader_site import Bench
from support.graders import GRADERS
from support.saboteur import Answer
from support.uva_site import UvaSite
from support.waiting import wait_until

WRONG = "Wrong answer"

# A submission there carries no marker, so only the turns tell whose it is.
TAKING_TURNS = {"uva": UvaSite, "domjudge-7-team": GRADERS["domjudge-7-team"]}


@pytest.fixture(params=GRADERS)
def bench(rig, request):
    return Bench(rig, GRADERS[request.param]())


def submit_times(bench):
    return [call.at for call in bench.saboteur.calls if bench.site.is_submit(call)]


def start_pending(bench, **keys):
    bench.site.set_judging(False)
    gateway = bench.start(**keys)
    jobs = [bench.submit(WRONG), bench.submit(WRONG)]
    for job in jobs:
        key = f"aj:private:job:{job.id}"
        wait_until(lambda: '"pending"' in (bench.rig.redis.hget(key, "ticket") or ""))
    return gateway, jobs


def test_a_new_key_takes_over_the_submissions_of_a_revoked_one(bench, rig):
    gateway, jobs = start_pending(bench)
    rig.server.revoke(gateway.fingerprint)
    assert gateway.wait() == 1

    bench.start(name="successor")
    bench.site.set_judging(True)
    for job in jobs:
        bench.assert_judged_once(job, WRONG)
        assert len(job.reports) == 1
    assert len(submit_times(bench)) == len(jobs) and len(rig.server.runners) == 2


@pytest.mark.parametrize("change", ["secret", "slots"])
def test_a_reload_keeps_the_pending_submissions(bench, change):
    gateway, jobs = start_pending(bench)
    keys = {"slots": 1}
    if change == "secret":
        keys = {bench.site.secret_key: "another-one"}
        setattr(bench.site.judge, bench.site.secret_key, "another-one")

    assert "judge" in gateway.reload(backends=[bench.backend(**keys)])
    jobs.append(bench.submit(WRONG))
    bench.site.set_judging(True)
    for job in jobs:
        bench.assert_judged_once(job, WRONG)
        assert len(job.reports) == len(job.lease_tokens) == 1


def test_the_submit_interval_holds_over_both(rig):
    bench = Bench(rig, UvaSite())
    gateways = [bench.start_replica(name, submit_interval="300ms", slots=8) for name in "ab"]
    rig.let_time_pass()
    jobs = {}
    while not all(" delivered: " in gateway.log for gateway in gateways):
        jobs |= {bench.submit(verdict): verdict for verdict in ["Accepted", WRONG] * 4}
        for job, verdict in jobs.items():
            bench.assert_judged_once(job, verdict)
    assert min(b - a for a, b in itertools.pairwise(submit_times(bench))) > 0.29


@pytest.mark.parametrize("moment", ["before", "after"])
@pytest.mark.parametrize("site", TAKING_TURNS)
def test_a_turn_in_doubt_outlives_the_replica_that_held_it(rig, site, moment):
    def is_adopted():
        sent = len(submit_times(bench))
        adopted = rig.owner(job) in (second.instance, None)
        assert adopted or sent == 1, "the next submission did not wait for its turn"
        return adopted

    bench = Bench(rig, TAKING_TURNS[site]())
    trap = bench.trap_submit(moment)
    first = bench.start_replica("first")
    job = bench.submit(WRONG)
    wait_until(lambda: trap.caught)
    second = bench.start_replica("second")

    first.kill()
    trap.release()
    other = bench.submit()
    wait_until(is_adopted)
    bench.site.settle()
    bench.assert_judged_once(job, WRONG)
    bench.assert_judged_once(other)
    assert len(job.lease_tokens) == 1
    assert rig.redis.ttl("aj:private:turn:judge") > 7 * 86400  # as long as a stranger is minded


@pytest.mark.parametrize("first", ["gateway", "command"])
def test_judge_takes_turns_with_a_running_gateway(rig, first):
    def send(sender):
        if sender == "gateway":
            return jobs.append(bench.submit(WRONG))
        source = rig.folder / "main.py"
        source.write_text(bench.site.source("Accepted", "by-hand"))
        options = ["--backend", "judge", "--problem", bench.site.problem, "--language", "python3"]
        commands.append(pool.submit(aj, "judge", "-c", gateway.config, "--json", *options, source))

    bench = Bench(rig, TAKING_TURNS["domjudge-7-team"]())
    trap = bench.trap_submit("before")
    gateway, jobs, commands = bench.start(), [], []
    rig.wait_for_backend("judge", "up")
    with ThreadPoolExecutor() as pool:
        send(first)
        wait_until(lambda: trap.caught)
        send("command" if first == "gateway" else "gateway")
        wait_until(lambda: len(rig.redis.keys("aj:private:job:*")) == 2)
        rig.let_time_pass()
        sent = len(submit_times(bench))
        trap.release()
        bench.site.settle()

    assert sent == 1
    assert json.loads(commands[0].result().stdout)["verdict"] == "Accepted"
    bench.assert_judged_once(jobs[0], WRONG)


def test_retry_after_quietens_both(rig):
    bench = Bench(rig, DomjudgeSite(9, "api_reader", "api_writer"))
    bench.site.set_judging(False)
    gateways, jobs = [], []
    for name in "ab":
        gateways.append(bench.start_replica(name, slots=64))
        while gateways[-1].instance not in map(rig.owner, jobs):
            jobs.append(bench.submit())
            wait_until(lambda: bench.copies(jobs[-1]))

    slow_down = Answer(429, [("Retry-After", "3600")])
    bench.saboteur.trap(lambda call: True, answer=slow_down).release()
    wait_until(lambda: time.monotonic() - bench.saboteur.calls[-1].at > 1)
    calls = len(bench.saboteur.calls)
    rig.let_time_pass()
    assert len(bench.saboteur.calls) == calls and not any(job.reports for job in jobs)


def test_a_dmoj_job_is_handed_to_the_replica_that_its_judge_dialled(rig):
    lonely, dialled = Bridge(rig, "stand-in"), Bridge(rig, "stand-in")
    rig.start_replica("dialled", dialled.backend())
    judge = dialled.judge()
    rig.wait_for_backend("dmoj", "up")
    other = rig.judge("other", "grader", problem_types=["standard-io@remote"], slots=4)
    rig.start_replica("lonely", lonely.backend(), other)
    rig.let_time_pass()

    jobs = []
    while not any("handed to" in str(rig.history(job)) for job in jobs):
        jobs += [dialled.submit() for _ in range(3)]
        assert {rig.verdict(job) for job in jobs} == {"Accepted"} and len(jobs) < 60
    assert len(judge.accepted) == len(jobs) and not other.jobs
    assert {(len(job.lease_tokens), len(job.reports)) for job in jobs} == {(1, 1)}
