"""A job's dealings with a Server that works: claims, leases, files, reports and maintenance."""

import pytest

from practice.server import faults
from support.waiting import is_gone, wait_until


@pytest.mark.every_generation
@pytest.mark.quick
def test_uploads_attaches_and_then_reports(rig):
    rig.start(rig.judge())
    job = rig.submit("one")

    assert rig.verdict(job) == "Wrong answer"
    assert (job.result["score"], job.result["maxScore"]) == (10, 20)
    assert set(job.result) == {"leaseToken", "verdict", "score", "maxScore", "runnerVersion"}
    files = {name: (file.file_name, file.content_type) for name, file in job.attachments.items()}
    assert files == {
        "log": ("log.txt", "text/plain"),
        "details": ("details.txt", "application/json"),
    }
    assert job.attachments["log"].content == b"a warning"
    assert [test["status"] for test in job.details["tests"]] == ["OK", "ERROR"]
    refused = {call.route for call in rig.server.calls if call.status and call.status >= 400}
    assert refused <= {"challenge"}


@pytest.mark.parametrize("generation", ["0.1", "0.2"])
def test_an_idle_gateway_has_one_long_poll_open(rig):
    rig.start(rig.judge(slots=8))
    for job in [rig.submit() for _ in range(6)]:
        rig.verdict(job)
    wait_until(lambda: len(rig.server.open_claims) == 1)
    rig.let_time_pass()

    claims = len(rig.server.calls_to("claim"))
    rig.let_time_pass()
    assert len(rig.server.open_claims) == 1 and len(rig.server.calls_to("claim")) == claims
    assert rig.verdict(rig.submit()) == "Accepted"


@pytest.mark.parametrize("generation", ["0.0"])
def test_an_old_server_is_polled_with_pauses(rig):
    rig.start(rig.judge(slots=8))
    wait_until(lambda: len(rig.server.calls_to("claim")) >= 5)
    claims = rig.server.calls_to("claim")
    assert claims[4].time - claims[1].time > 2


@pytest.mark.every_generation
def test_leases_are_renewed_in_batches_where_the_server_has_them(rig):
    rig.use_server(lease_seconds=6)
    _, judge, first = rig.start_held_job()
    second = rig.submit()
    wait_until(lambda: first.renewals > 4 and second.renewals > 1)
    judge.release()

    assert [rig.verdict(first), rig.verdict(second)] == ["Accepted"] * 2
    assert len(first.lease_tokens) == 1
    batches = rig.server.calls_to("leases")
    if rig.generation == "0.2":
        assert not rig.server.calls_to("lease") and len(batches[-2].body["jobs"]) == 2
    else:
        assert len(batches) == 1


def test_a_claim_takes_the_shortest_lease_and_only_a_job_that_lasts_gets_the_long_one(rig):
    rig.use_server(lease_seconds=4)
    judge = rig.judge()
    rig.start(judge, server={"lease": "20m"})
    judge.hold()
    job = rig.submit()
    wait_until(lambda: job.renewals)
    judge.release()

    assert rig.verdict(job) == "Accepted"
    assert {call.body["leaseSeconds"] for call in rig.server.calls_to("claim")} == {60}
    assert {call.body["leaseSeconds"] for call in rig.server.calls_to("leases")} == {1200}


def test_a_quick_job_is_never_renewed_and_a_lost_claim_is_back_within_90_seconds(rig):
    rig.server.inject("claim", faults.CutOffBody())
    lost, quick = rig.submit(), rig.submit()
    rig.start(rig.judge())
    assert rig.verdict(quick) == "Accepted" and not quick.renewals
    assert lost.state == "running"

    rig.server.advance_clock(90)
    assert rig.verdict(lost) == "Accepted" and len(lost.lease_tokens) == 2


@pytest.mark.parametrize("hours", [-5, 5])
def test_the_servers_clock_does_not_matter(rig, hours):
    rig.use_server(lease_seconds=6, clock_offset=hours * 3600)
    _, judge, job = rig.start_held_job(server={"lease": "4s"})
    wait_until(lambda: job.renewals >= 2)
    judge.release()
    assert rig.verdict(job) == "Accepted" and len(job.lease_tokens) == 1


@pytest.mark.every_generation
@pytest.mark.parametrize("end", ["cancel", "forget"])
def test_a_lost_lease_stops_the_work_and_reports_nothing(rig, end):
    gateway, judge, job = rig.start_held_job(server={"lease": "1s"})
    getattr(rig.server, end)(job)

    assert rig.history(job)[0]["state"] == "lost"
    wait_until(lambda: is_gone(judge.jobs[0]["pid"]))
    wait_until(lambda: not list(gateway.state.glob("work.tmp/job-*")))
    assert not rig.server.calls_to("report") and not rig.redis.keys("aj:*job:*")


@pytest.mark.every_generation
def test_a_held_job_that_is_delivered_again_keeps_its_work(rig):
    gateway, judge, job = rig.start_held_job()
    rig.server.expire_lease(job)
    gateway.wait_for_log("delivered again")
    judge.release()

    assert rig.verdict(job) == "Accepted"
    assert len(judge.jobs) == 1 and job.result["leaseToken"] == job.lease_tokens[1]


def test_a_refusal_counts_only_against_the_token_that_it_answered(rig):
    gateway, judge, job = rig.start_held_job(server={"lease": "1s"})
    slow = faults.Hold()
    rig.server.inject("leases", slow)
    wait_until(lambda: slow.held)
    rig.server.expire_lease(job)
    gateway.wait_for_log("delivered again")

    renewals = job.renewals
    slow.release()
    wait_until(lambda: job.renewals > renewals)
    judge.release()
    assert rig.verdict(job) == "Accepted" and len(judge.jobs) == 1


def test_a_redelivery_in_mid_delivery_goes_on_with_the_new_token(rig):
    judge = rig.judge()
    slow = faults.Hold()
    rig.server.inject("report", slow)
    rig.start(judge)
    job = rig.submit()
    wait_until(lambda: slow.held)

    rig.server.expire_lease(job)
    assert rig.verdict(job) == "Accepted" and len(judge.jobs) == 1


@pytest.mark.every_generation
def test_a_result_outlasts_its_lease(rig):
    judge = rig.judge()
    rig.server.inject("report", faults.Refuse(403, "runner.lease.stale"))
    rig.start(judge)
    job = rig.submit()
    assert rig.history(job)[0]["state"] == "lost"
    assert 86000 < rig.redis.ttl(f"aj:private:job:{job.id}") <= 86400

    rig.server.expire_lease(job)
    assert rig.verdict(job) == "Accepted" and len(judge.jobs) == 1
    assert rig.history(job, 2)[1]["state"] == "delivered"
    assert not rig.redis.keys("aj:*job:*")


@pytest.mark.every_generation
def test_a_failure_is_requeued_until_the_deliveries_run_out(rig):
    rig.start(rig.judge(languages=["python3"]))
    job = rig.submit(language="cpp17-gcc")

    assert "no backend takes standard-io@1 in the language cpp17-gcc" in rig.failure(job)
    assert len(job.reports) == (1 if rig.generation == "0.0" else 5)
    assert b"cpp17-gcc" in job.attachments["gateway-log"].content
    wait_until(lambda: rig.redis.xlen("aj:failures") == len(job.reports))


def test_a_job_that_is_back_before_its_failure_is_answered_gets_a_new_try(rig):
    judge = rig.judge()
    rig.server.inject("download", faults.Refuse(403, "forbidden"))
    rig.server.inject("report", faults.Hold(after_handling=True))
    rig.start(judge)
    job = rig.submit()

    assert rig.verdict(job) == "Accepted"
    assert len(job.reports) == 2
    assert set(job.attachments) == {"gateway-log", "log", "details"}


def test_a_result_that_the_server_refuses_becomes_a_named_failure(rig):
    rig.server.inject("report", faults.Refuse(422, "result.verdict.tooLong"))
    rig.start(rig.judge())
    job = rig.submit()
    wait_until(lambda: job.reports)
    assert "result.verdict.tooLong" in job.reports[0]["failureReason"]


@pytest.mark.every_generation
@pytest.mark.parametrize("level", ["closed", "something-new"])
def test_a_result_waits_out_maintenance(rig, level):
    gateway, judge, job = rig.start_held_job()
    rig.server.set_maintenance(level)
    judge.release()
    gateway.wait_for_log("under maintenance")
    wait_until(lambda: len(rig.server.calls_to("health")) >= 2)

    uploads = len(rig.server.calls_to("upload"))
    wait_until(lambda: len(rig.server.calls_to("health")) >= 4)
    assert len(rig.server.calls_to("upload")) == uploads
    rig.server.set_maintenance(None)
    assert rig.verdict(job) == "Accepted" and len(judge.jobs) == 1


@pytest.mark.every_generation
def test_a_restart_while_the_server_drains_finishes_what_is_held(rig):
    gateway, judge, job = rig.start_held_job()
    rig.wait_for_state(job, "judging")
    gateway.kill()
    rig.server.set_maintenance("draining")
    judge.release()
    gateway.start()
    assert rig.verdict(job) == "Accepted"

    later = rig.submit()
    rig.server.set_maintenance(None)
    assert rig.verdict(later) == "Accepted"


def test_retry_after_lengthens_the_wait(rig):
    rig.server.inject("report", faults.Refuse(429, "slow.down", retry_after=2))
    rig.start(rig.judge())
    assert rig.verdict(rig.submit()) == "Accepted"
    first, second = rig.server.calls_to("report")
    assert second.time - first.time >= 2


def test_a_refusal_that_may_pass_is_believed_only_once_it_lasts(rig):
    trouble = rig.server.inject("report", faults.Refuse(409, "conflict"), times=2)
    rig.start(rig.judge(), jobs={"patience": "2s"}, server={"lease": "1s"})
    job = rig.submit()
    assert rig.verdict(job) == "Accepted" and trouble.hits == 2 and len(job.reports) == 1

    conflict = faults.Refuse(409, "conflict")
    rig.server.inject("report", conflict, times=None, when=lambda call: "verdict" in call.body)
    job = rig.submit()
    assert "409 conflict" in wait_until(lambda: job.reports)[0]["failureReason"]
