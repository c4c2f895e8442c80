"""kill -9 and SIGTERM."""

import signal

import pytest

from practice.server import faults
from support.waiting import is_gone, wait_until

either_redis = pytest.mark.parametrize("redis", [{}, {"redis": None}], ids=["shared", "private"])


@either_redis
@pytest.mark.quick
def test_a_job_in_judging_goes_on_with_the_same_lease(rig, redis):
    judge = rig.judge()
    judge.hold()
    gateway = rig.start(judge, **redis)
    job = rig.submit()
    wait_until(lambda: judge.jobs)

    gateway.kill()
    gateway.start()
    wait_until(lambda: job.renewals)
    judge.release()
    assert rig.verdict(job) == "Accepted"
    assert len(job.lease_tokens) == 1 and len(judge.jobs) == 2


@either_redis
@pytest.mark.parametrize("handled", [False, True], ids=["before", "after"])
@pytest.mark.parametrize("route", ["download", "upload", "attach", "report"])
def test_a_crash_at_a_call_costs_nothing(rig, redis, route, handled):
    judge = rig.judge()
    gateway = rig.start(judge, **redis)
    wait_until(lambda: rig.server.runners and rig.server.runners[0].files)
    slow = faults.Hold(after_handling=handled)
    rig.server.inject(route, slow)
    job = rig.submit()
    wait_until(lambda: slow.held)

    gateway.kill()
    gateway.start()
    gateway.wait_for_log(f"job {job.id} delivered")
    assert rig.verdict(job) == "Accepted" and set(job.attachments) == {"log", "details"}
    assert len(judge.jobs) == len(job.lease_tokens) == len(job.reports) == 1


def test_nothing_is_delivered_before_it_is_staged(rig):
    judge = rig.judge()
    judge.hold()
    gateway = rig.start(judge, log={"level": "debug"})
    job = rig.submit()
    rig.wait_for_state(job, "judging")
    wait_until(lambda: rig.server.runners[0].files and job.progress_calls)

    rig.redis.execute_command("CLIENT", "PAUSE", 60000, "WRITE")
    judge.release()
    gateway.wait_for_log("staged")
    gateway.wait_for_log("Redis is unavailable")
    assert gateway.log.partition("Redis is unavailable")[0].count("delivering") == 0
    rig.redis.execute_command("CLIENT", "UNPAUSE")
    assert rig.verdict(job) == "Accepted"


def test_a_private_redis_is_reused_after_a_crash_and_stopped_after_a_stop(rig):
    gateway = rig.start(rig.judge(), redis=None)
    gateway.wait_for_log("connected to Redis")
    pid = gateway.private_redis_pid

    gateway.kill()
    gateway.start().wait_for_log("connected to Redis")
    assert gateway.private_redis_pid == pid and "started a private Redis" not in gateway.log
    gateway.stop()
    wait_until(lambda: is_gone(pid))


def test_a_staged_result_survives_the_death_of_gateway_and_private_redis(rig):
    judge = rig.judge()
    slow = faults.Hold()
    rig.server.inject("report", slow)
    gateway = rig.start(judge, redis=None, name="a-long-name-" * 12)
    job = rig.submit()
    wait_until(lambda: slow.held)

    gateway.kill()
    gateway.kill_private_redis()
    gateway.start()
    assert rig.verdict(job) == "Accepted" and len(judge.jobs) == len(job.lease_tokens) == 1


def test_a_lease_that_ran_out_while_the_gateway_was_dead_keeps_its_result(rig):
    judge = rig.judge()
    slow = faults.Hold()
    rig.server.inject("report", slow)
    gateway = rig.start(judge)
    job = rig.submit()
    wait_until(lambda: slow.held)

    gateway.kill()
    rig.server.expire_lease(job)
    gateway.start()
    assert rig.verdict(job) == "Accepted" and len(judge.jobs) == 1


def test_the_jobs_of_a_lost_state_dir_are_taken_over(rig):
    judge = rig.judge()
    judge.hold()
    key = {"key_path": str(rig.folder / "shared.key")}
    first = rig.start(judge, runner=key, name="first")
    job = rig.submit()
    rig.wait_for_state(job, "judging")
    first.kill()
    rig.redis.delete(*rig.redis.keys("aj:instance:*"))  # as their expiry would

    rig.start(judge, runner=key, name="second")
    wait_until(lambda: rig.redis.hget(f"aj:private:job:{job.id}", "epoch") == "2")
    judge.release()
    assert rig.verdict(job) == "Accepted" and len(job.lease_tokens) == 1


def test_a_stop_delivers_what_finishes_in_time_and_claims_nothing(rig):
    judge = rig.judge(slots=2)
    judge.hold()
    gateway = rig.start(judge, jobs={"stop_grace": "10m"})
    job = rig.submit()
    wait_until(lambda: judge.jobs and len(rig.server.open_claims) == 1)

    gateway.process.send_signal(signal.SIGTERM)
    wait_until(lambda: not rig.server.open_claims)
    later = rig.submit()
    judge.release()
    assert gateway.wait() == 0
    assert rig.verdict(job) == "Accepted" and not later.lease_tokens
    left = {key.split(":")[1] for key in rig.redis.keys()}
    assert left - {"journal"} == {"schema", "events", "figures", "history", "index", "private"}
    assert sorted(path.name for path in gateway.state.iterdir()) == [
        "cache",
        "identity.key",
        "instance",
        "lock",
        "registered-tags",
    ]


@pytest.mark.parametrize("generation", ["0.1", "0.2"])
def test_a_stop_releases_the_rest(rig):
    judge = rig.judge()
    judge.hold()
    gateway = rig.start(judge)
    jobs = [rig.submit(), rig.submit()]
    wait_until(lambda: judge.jobs and rig.redis.zcard("aj:jobs") == 2)

    gateway.stop()
    assert [(job.state, job.deliveries, job.releases) for job in jobs] == [("queued", 0, 1)] * 2
    assert len(rig.server.calls_to("release")) == (0 if rig.generation == "0.2" else 2)
    assert is_gone(judge.jobs[0]["pid"]) and not rig.redis.keys("aj:*job*")


def test_a_second_signal_cuts_the_grace_short(rig):
    judge = rig.judge()
    judge.hold()
    gateway = rig.start(judge, jobs={"stop_grace": "10m"})
    job = rig.submit()
    wait_until(lambda: judge.jobs)

    gateway.process.send_signal(signal.SIGINT)
    gateway.wait_for_log("stopping")
    gateway.stop()
    assert job.releases == 1


@either_redis
@pytest.mark.parametrize("generation", ["0.0"])
def test_jobs_that_cannot_be_released_wait_for_the_restart(rig, redis):
    judge = rig.judge()
    judge.hold()
    gateway = rig.start(judge, **redis)
    job = rig.submit()
    wait_until(lambda: judge.jobs)

    gateway.stop()
    assert "jobs not released: 1" in gateway.log
    judge.release()
    gateway.start()
    assert rig.verdict(job) == "Accepted" and len(job.lease_tokens) == 1


def test_a_released_result_is_not_judged_again(rig):
    judge = rig.judge()
    trouble = rig.server.inject("report", faults.ProxyPage(), times=None)
    gateway = rig.start(judge)
    job = rig.submit()
    wait_until(lambda: trouble.hits)

    gateway.stop()
    trouble.clear()
    gateway.start()
    assert rig.verdict(job) == "Accepted"
    assert len(judge.jobs) == 1 and len(job.lease_tokens) == 2


def test_a_claim_that_comes_back_during_a_stop_is_released_too(rig):
    judge = rig.judge(slots=2)
    judge.hold()
    jobs = [rig.submit(), rig.submit()]
    slow = faults.Hold(after_handling=True)
    rig.server.inject("claim", slow, when=lambda call: jobs[0].lease_tokens)
    gateway = rig.start(judge)
    wait_until(lambda: slow.held)

    gateway.process.send_signal(signal.SIGTERM)
    gateway.wait_for_log("stopping")
    slow.release()
    assert gateway.wait() == 0
    assert [job.releases for job in jobs] == [1, 1]


def test_a_resumed_lease_is_renewed_as_often_as_its_length_needs(rig):
    rig.use_server(lease_seconds=6)
    judge = rig.judge()
    judge.hold()
    gateway = rig.start(judge)
    job = rig.submit()
    wait_until(lambda: judge.jobs)

    gateway.kill()
    renewals = job.renewals
    gateway.start()
    wait_until(lambda: job.renewals >= renewals + 3)
    assert len(job.lease_tokens) == 1


def test_a_resumed_failure_gives_way_to_the_next_delivery(rig):
    judge = rig.judge()
    slow = faults.Hold(after_handling=True)
    rig.server.inject("download", faults.Refuse(403, "forbidden"))
    rig.server.inject("report", slow)
    job = rig.submit()
    rig.server.inject("claim", faults.ProxyPage(), times=None, when=lambda call: job.lease_tokens)
    gateway = rig.start(judge)
    wait_until(lambda: slow.held)

    gateway.kill()
    rig.server.clear_faults()
    gateway.start()
    assert rig.verdict(job) == "Accepted" and len(job.lease_tokens) == 2
