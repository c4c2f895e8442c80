"""Gateways that share a key and a Redis are one Runner."""

import os
import signal
import time

from practice.server import faults
from support.puppet import failing, judge_well
from support.waiting import wait_until


def running(rig):
    return [job for job in rig.server.jobs if job.state == "running"]


def slowly(question):
    time.sleep(0.05)  # so that runs overlap if they can
    return judge_well(question)


def start_pair_with_held_jobs(rig, count=2, **options):
    """The first has jobs on the judge and one waiting; the second has none."""
    judge = rig.judge("judge", "grader", slots=count)
    judge.hold()
    first = rig.start_replica("first", judge, **options)
    jobs = [rig.submit(f"Verdict {n}") for n in range(count + 1)]
    wait_until(lambda: len(judge.jobs) == count and all(map(rig.owner, jobs)))
    second = rig.start_replica("second", judge, **options)
    rig.let_time_pass()
    return judge, first, second, jobs


def assert_judged_on_first_lease(rig, jobs):
    for job in jobs:
        assert rig.verdict(job) == job.details["of"] == job.source.content.decode()
        assert (len(job.lease_tokens), len(job.reports), job.releases) == (1, 1, 0)


def test_they_share_the_slots_and_the_work(rig):
    judge = rig.judge(slots=3)
    judge.behave = slowly
    gateways = [rig.start_replica(name, judge) for name in "abc"]
    rig.let_time_pass()
    jobs = [rig.submit() for _ in range(45)]

    assert {rig.verdict(job) for job in jobs} == {"Accepted"}
    assert len(rig.server.runners) == 1 and len(judge.jobs) == 45 and judge.most_running <= 3
    assert all(" delivered: " in gateway.log for gateway in gateways)
    wait_until(lambda: rig.redis.hmget("aj:backend:judge", "busy", "results") == ["0", "45"])


def test_together_they_hoard_no_more_than_one(rig):
    judge = rig.judge("judge", "grader", slots=4)
    judge.hold()
    for name in "ab":
        rig.start_replica(name, judge)
    rig.let_time_pass()
    for _ in range(30):
        rig.submit()

    wait_until(lambda: len(judge.jobs) == 4)
    rig.let_time_pass()
    assert len(running(rig)) <= 8 and len(judge.jobs) == 4


def test_the_jobs_of_a_dead_one_are_adopted(rig):
    judge, first, second, jobs = start_pair_with_held_jobs(rig)

    first.kill()
    wait_until(lambda: {rig.owner(job) for job in jobs} == {second.instance})
    wait_until(lambda: len(judge.jobs) == 4)  # so its slots were freed
    judge.release()
    assert_judged_on_first_lease(rig, jobs)


def test_a_frozen_one_sends_nothing_for_the_jobs_it_has_lost(rig):
    judge, first, second, jobs = start_pair_with_held_jobs(rig)

    with first.frozen():
        wait_until(lambda: {rig.owner(job) for job in jobs} == {second.instance})
        judge.release()
        assert_judged_on_first_lease(rig, jobs)
        wait_until(lambda: not rig.redis.zcard("aj:jobs"))
        calls = len(judge.jobs), len(rig.server.calls_to("upload"))
    for job in jobs:
        first.wait_for_log(f"job {job.id} (is dropped|lost)")
    rig.let_time_pass()
    assert (len(judge.jobs), len(rig.server.calls_to("upload"))) == calls
    assert not rig.redis.zcard("aj:jobs")

    second.stop()
    assert rig.verdict(rig.submit("Awake")) == "Awake"


def test_one_that_stalls_while_redis_answers_for_a_new_job_survives_its_adoption(rig):
    judge = rig.judge("judge", "grader")
    first = rig.start_replica("first", judge)
    wait_until(lambda: rig.server.open_claims)
    rig.redis_server.process.send_signal(signal.SIGSTOP)
    job = rig.submit("Verdict")
    first.wait_for_log(f"job {job.id} claimed")

    # A reload from a pipe stops it in the middle of its work, as a freeze only does by chance.
    text = first.config.read_text()
    first.config.unlink()
    os.mkfifo(first.config)
    first.process.send_signal(signal.SIGHUP)
    with first.config.open("w") as pipe:
        pipe.write(text)
        rig.redis_server.process.send_signal(signal.SIGCONT)
        rig.start_replica("second", judge)
        wait_until(lambda: rig.redis.scard("aj:instances") == 1)
        wait_until(lambda: job.finished or not rig.owner(job))
    assert rig.verdict(job) == "Verdict"
    first.wait_for_log("this gateway stood still")
    rig.let_time_pass()
    first.stop()


def test_a_staged_result_is_delivered_by_the_adopter(rig):
    judge, first, second, jobs = start_pair_with_held_jobs(rig)
    slow = rig.server.inject("upload", faults.Hold(), times=None)
    judge.release()
    for job in jobs:
        rig.wait_for_state(job, "delivering")

    first.kill()
    slow.clear()
    assert_judged_on_first_lease(rig, jobs)
    assert len(judge.jobs) == len(jobs)


def test_a_rolling_restart_releases_nothing(rig):
    judge, first, second, jobs = start_pair_with_held_jobs(rig)

    for leaving, staying in [(first, second), (second, first)]:
        leaving.stop()
        assert {rig.owner(job) for job in jobs} == {staying.instance}
        staying.wait_for_log(f"job {jobs[-1].id} claimed: resumed")
        leaving.start()
        wait_until(lambda: rig.redis.exists(f"aj:private:offer:{leaving.instance}"))
        rig.let_time_pass()
    assert not any(rig.redis.hexists(f"aj:private:job:{job.id}", "crashes") for job in jobs)
    judge.release()
    assert_judged_on_first_lease(rig, jobs)


def test_the_last_one_to_stop_releases(rig):
    judge, first, second, jobs = start_pair_with_held_jobs(rig)

    first.stop()
    second.wait_for_log(f"job {jobs[-1].id} claimed: resumed")
    second.stop()
    assert [(job.state, job.releases) for job in jobs] == [("queued", 1)] * len(jobs)


def test_each_registers_for_all_and_hands_over_what_it_cannot_judge(rig):
    north = rig.judge("north", "grader", problem_types=["north@1"], slots=2)
    south = rig.judge("south", "grader", problem_types=["south@1"], slots=2)
    rig.start_replica("a", north)
    rig.start_replica("b", south)
    rig.let_time_pass()
    wait_until(lambda: sorted(rig.server.runners[0].problem_types) == ["north@1", "south@1"])

    types = ["north@1"] * 4 + ["south@1"] * 4
    jobs = [rig.submit(f"Verdict {n}", problem_type=kind) for n, kind in enumerate(types)]
    assert_judged_on_first_lease(rig, jobs)
    assert len(north.jobs) == len(south.jobs) == 4
    assert any("handed to" in str(rig.history(job)) for job in jobs)


def test_a_backend_that_only_one_can_reach_is_up(rig):
    cut_off, reachable = rig.judge("judge"), rig.judge("judge")
    cut_off.behave = failing()
    rig.start_replica("a", cut_off).wait_for_log("backend judge is down")
    rig.start_replica("b", reachable)

    rig.wait_for_backend("judge", "up")
    assert rig.verdict(rig.submit()) == "Accepted"
    rig.let_time_pass()
    assert rig.redis.hget("aj:backend:judge", "state") == "up"


def test_without_redis_a_replica_delivers_nothing_that_another_could_adopt(rig):
    options = {"log": {"level": "debug"}, "server": {"lease": "2s"}}
    judge, first, second, jobs = start_pair_with_held_jobs(rig, **options)

    rig.redis_server.stop()
    first.wait_for_log("Redis is unavailable")
    judge.release()
    wait_until(lambda: first.log.count(" staged: ") == 2)
    renewals = jobs[0].renewals
    wait_until(lambda: jobs[0].renewals > renewals + 1)
    assert len(judge.jobs) == 2 and not any(job.attachments for job in jobs)

    rig.redis_server.start()
    assert_judged_on_first_lease(rig, jobs)
    assert len(judge.jobs) == len(jobs)


def test_a_job_that_crashes_the_gateway_fails_alone(rig):
    def crash_on_poison(question):
        if question["text"] == "poison":
            os.kill(gateway.process.pid, signal.SIGKILL)
        elif not poison.reports:
            time.sleep(0.3)  # so that the others are at work in the crashes
        return judge_well(question)

    judge = rig.judge("judge", "grader", slots=4)
    judge.behave = crash_on_poison
    judge.hold()
    gateway = rig.start(judge)
    jobs = [rig.submit("Verdict 1"), rig.submit("poison"), rig.submit("Verdict 2")]
    poison = jobs.pop(1)
    wait_until(lambda: len(judge.jobs) == 3)
    judge.release()

    crashes = 0
    while not poison.finished:
        wait_until(lambda: poison.finished or gateway.process.poll() is not None)
        if gateway.process.poll() is not None:
            crashes += 1
            assert gateway.wait() == -signal.SIGKILL and crashes < 15
            gateway.start()
    assert "the gateway has crashed" in rig.failure(poison)
    assert_judged_on_first_lease(rig, jobs)
