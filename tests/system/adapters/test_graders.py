"""What must hold on every judge in support/graders.py: a submission is sent once, whatever breaks,
and gets its own verdict."""

import time

import pytest
from support.graders import GRADERS
from support.saboteur import MOMENTS, Answer
from support.grader_site import POLL_SECONDS, Bench
from support.waiting import wait_until

WRONG = "Wrong answer"
ERROR_PAGE = Answer(200, [("Content-Type", "text/html")], b"<h1>Database error</h1>")
TIRED_PROXY = Answer(503, [("Retry-After", "1")], b"Backend fetch failed")

every_moment = pytest.mark.parametrize("moment", MOMENTS)


@pytest.fixture(params=GRADERS)
def bench(rig, request):
    return Bench(rig, GRADERS[request.param]())


def wait_for_calls(bench, count):
    first = len(bench.saboteur.calls)
    wait_until(lambda: len(bench.saboteur.calls) >= first + count)


def start_pending(bench, **keys):
    """A gateway, and a job that the judge has stored and does not judge."""
    bench.site.set_judging(False)
    gateway = bench.start(**keys)
    job = bench.submit(WRONG)
    wait_until(lambda: bench.copies(job))
    return gateway, job


def start_trapped(bench, moment):
    """A gateway, and a job whose submit call is being held."""
    trap = bench.trap_submit(moment)
    gateway = bench.start()
    job = bench.submit(WRONG)
    wait_until(lambda: trap.caught)
    return gateway, job, trap


@pytest.mark.quick
def test_each_job_gets_its_own_verdict_and_no_secret_is_told(bench, rig):
    gateway = bench.start()
    jobs = {bench.submit(verdict): verdict for verdict in ["Accepted", WRONG] * 3}
    for job, verdict in jobs.items():
        bench.assert_judged_once(job, verdict)
        assert (job.result["score"] == job.result["maxScore"]) == (verdict == "Accepted")
    assert "may or may not" not in gateway.log  # a search would hide an answer that was misread

    secret = bench.site.keys[bench.site.secret_key]
    told = [gateway.log, str([(job.result, rig.history(job), job.details) for job in jobs])]
    assert not any(secret in text for text in told)


@every_moment
def test_a_dropped_connection(bench, moment):
    """The call before has left a connection open, on which libcurl would repeat a request."""
    gateway, job, trap = start_trapped(bench, moment)
    other = bench.submit()
    trap.release()
    gateway.wait_for_log("may or may not have reached")
    bench.site.settle()
    bench.assert_judged_once(job, WRONG)
    bench.assert_judged_once(other)


@every_moment
def test_a_crash(bench, moment):
    gateway, job, trap = start_trapped(bench, moment)
    gateway.kill()
    trap.release()
    other = bench.submit()
    bench.site.settle()
    gateway.start()
    bench.assert_judged_once(job, WRONG)
    bench.assert_judged_once(other)
    assert len(job.lease_tokens) == 1


def test_a_call_that_reaches_the_judge_after_the_restart(bench):
    gateway, job, trap = start_trapped(bench, "before")
    gateway.kill()
    gateway.start()
    bench.rig.wait_for_backend("judge", "up")
    first = len(bench.saboteur.calls)
    wait_until(lambda: job.finished or len(bench.saboteur.calls) >= first + 12)
    trap.caught[0].deliver()
    bench.site.settle()
    bench.assert_judged_once(job, WRONG)


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_stop_in_the_submit_call_and_a_redelivery_to_another_gateway(bench, moment):
    gateway, job, trap = start_trapped(bench, moment)
    gateway.stop()
    trap.release()
    assert job.releases == 1
    bench.site.settle()
    bench.start(name="successor")
    bench.assert_judged_once(job, WRONG)


def test_a_job_in_doubt_does_not_take_the_verdict_of_the_next(bench, rig):
    gateway, job, trap = start_trapped(bench, "before")
    gateway.stop()
    trap.release()
    other = bench.submit()
    gateway.start()
    rig.wait_for_state(job, "judging")
    rig.let_time_pass()
    bench.site.settle()
    bench.assert_judged_once(job, WRONG)
    bench.assert_judged_once(other)


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_a_restart_while_it_is_pending(bench, end):
    gateway, job = start_pending(bench)
    getattr(gateway, end)()
    bench.site.set_judging(True)
    bench.site.settle()
    gateway.start()
    bench.assert_judged_once(job, WRONG)


@pytest.mark.parametrize("is_down", [False, True], ids=["running", "down"])
def test_a_lost_lease(bench, rig, is_down):
    gateway, job = start_pending(bench)
    if is_down:
        gateway.kill()
    rig.server.expire_lease(job)
    if is_down:
        bench.site.settle()
        gateway.start()
    wait_until(lambda: len(job.lease_tokens) == 2)
    bench.site.set_judging(True)
    bench.assert_judged_once(job, WRONG)


def test_a_timeout_is_named_and_the_redelivery_looks_at_the_same_submission(bench):
    _, job = start_pending(bench, timeout="2s", slots=1)
    wait_until(lambda: job.reports)
    bench.site.set_judging(True)
    bench.assert_judged_once(job, WRONG)
    assert "timed out" in job.reports[0]["failureReason"]


def test_requests_do_not_grow_with_the_pending_submissions(bench):
    bench.site.set_judging(False)
    bench.start(slots=16)
    jobs = [bench.submit() for _ in range(16)]
    wait_until(lambda: all(map(bench.copies, jobs)))

    polls = 10
    start = time.monotonic()
    wait_for_calls(bench, polls * bench.site.requests_per_poll)
    assert time.monotonic() - start > polls / 2 * POLL_SECONDS
    bench.site.set_judging(True)
    for job in jobs:
        bench.assert_judged_once(job)


@pytest.mark.parametrize("call", ["submit", "poll"])
def test_retry_after_is_kept(bench, call):
    slow_down = Answer(429, [("Retry-After", "2")])
    if call == "submit":
        trap = bench.trap_submit(answer=slow_down).release()
        bench.start()
        job = bench.submit(WRONG)
    else:
        _, job = start_pending(bench)
        trap = bench.saboteur.trap(lambda call: True, answer=slow_down).release()
        wait_until(lambda: trap.caught)
        bench.site.set_judging(True)
    bench.assert_judged_once(job, WRONG)
    refused_at = trap.caught[0].at
    assert min(each.at for each in bench.saboteur.calls if each.at > refused_at) > refused_at + 1.9


@pytest.mark.parametrize(
    "moment, answer",
    [("before", ERROR_PAGE), ("after", ERROR_PAGE), ("after", TIRED_PROXY)],
    ids=["before", "after", "tired-proxy"],
)
def test_an_error_page_for_the_submit_call(bench, moment, answer):
    bench.trap_submit(moment, answer).release()
    gateway = bench.start()
    job = bench.submit(WRONG)
    gateway.wait_for_log("may or may not have reached")
    bench.site.settle()
    bench.assert_judged_once(job, WRONG)


def test_an_error_page_for_a_poll(bench):
    _, job = start_pending(bench)
    trap = bench.saboteur.trap(lambda call: True, answer=ERROR_PAGE).release()
    wait_until(lambda: trap.caught)
    bench.site.set_judging(True)
    bench.assert_judged_once(job, WRONG)


def test_a_wrong_secret_is_named_and_not_tried_again(bench, rig):
    wrong = {bench.site.secret_key: "quokka-is-not-the-secret"}
    findings = bench.doctor(**wrong)
    assert "problem: " in findings and bench.site.secret_key in findings

    gateway = bench.start(**wrong)
    job = bench.submit()
    rig.wait_for_backend("judge", "down")
    calls = len(bench.saboteur.calls)
    rig.let_time_pass()
    assert len(bench.saboteur.calls) == calls and not job.reports
    assert "quokka" not in findings + gateway.log
