"""The commands that steer: `pause`, `resume`, `drain`, `enable`, `retry`, `fail` and `reload`."""

import getpass
import json
import re
import socket

import pytest

from practice.server import faults
from support.cli import aj
from support.console import Running, complaint, document, shown
from support.waiting import is_gone, wait_until

ME = f"{getpass.getuser()}@{socket.gethostname()}"


def start(rig, *judges, **options):
    return rig.start_replica("gateway", *judges, **options)


def orders(config):
    events = document(config, "events", "--limit=0")["events"]
    return [(each["action"], each["target"]) for each in events if each["event"] == "order"]


def paused_instances(config):
    return [instance["paused"] for instance in document(config, "status")["instances"]]


def is_drained(config, name):
    (backend,) = [each for each in document(config, "backends")["backends"] if each["name"] == name]
    return backend["drained"]


@pytest.mark.parametrize("redis", [{}, {"redis": None}], ids=["shared", "private"])
@pytest.mark.quick
def test_a_pause_stops_claims_and_finishes_what_is_held(rig, redis):
    gateway, judge, held = rig.start_held_job(**redis)
    pause = Running(rig, gateway.config, "pause", "--wait")
    pause.wait_for("jobs held: 1")
    assert paused_instances(gateway.config) == [1]
    assert f"Paused   by {ME}, " in shown(gateway.config, "status")
    wait_until(lambda: not rig.server.open_claims)
    later = rig.submit()

    judge.release()
    assert pause.wait() == 0 and pause.lines[-1] == "jobs held: 0"
    assert held.finished and not later.lease_tokens

    assert document(gateway.config, "resume")["outcome"] == "obeyed"
    assert rig.verdict(later) == "Accepted"
    assert orders(gateway.config) == [("pause", ""), ("resume", "")]
    assert re.search(rf"order +pause +by {ME}$", shown(gateway.config, "events"), re.M)
    assert f"order from {ME}: pause" in gateway.log


def test_a_pause_waits_for_a_claim_that_is_on_its_way(rig):
    hold = faults.Hold(after_handling=True)
    claims = iter(range(1000))
    rig.server.inject("claim", hold, when=lambda call: next(claims) == 1)
    first, second = rig.submit(), rig.submit()
    gateway = start(rig, rig.judge())
    wait_until(lambda: hold.held)
    rig.history(first)

    pause = Running(rig, gateway.config, "pause", "--wait")
    pause.wait_for("a claim is still open")
    hold.release()
    assert pause.wait() == 0 and second.finished


def test_settings_made_beforehand_bind_a_gateway_from_its_start(rig):
    first, spare = rig.judge("first"), rig.judge("spare", priority=1)
    gateway = rig.configure(first, spare)
    for order in (["pause"], ["drain", "first"]):
        assert re.search("no gateway is running.* saved", complaint(gateway.config, *order))
    wishes = {name: json.loads(wish) for name, wish in rig.redis.hgetall("aj:control").items()}
    assert {name: wish["by"] for name, wish in wishes.items()} == {"paused": ME, "drain:first": ME}

    job = rig.submit()
    gateway.start()
    wait_until(lambda: [each["session"] for each in gateway.status()["instances"]] == ["ready"])
    rig.let_time_pass()
    assert not rig.server.calls_to("claim") and gateway.status()["control"] == wishes

    shown(gateway.config, "resume")
    assert rig.verdict(job) == "Accepted" and not first.jobs


def test_without_a_gateway_only_wishes_are_kept(rig):
    shared, private = rig.configure(rig.judge()), rig.configure(name="private", redis=None)
    for config, *order in [
        (shared.config, "reload"),
        (shared.config, "retry", "job"),
        (private.config, "pause", "--wait"),
    ]:
        done = aj(*order, "--json", "-c", config)
        assert (done.returncode, json.loads(done.stdout)["outcome"]) == (1, "noGateway")
        assert re.search("no gateway is running.*nothing was changed", done.stderr)
    assert not rig.redis.keys() and not private.state.exists()


def test_an_unknown_backend_is_refused_and_leaves_no_wish(rig):
    gateway = rig.configure(rig.judge("jobe-1"), rig.judge("old-grader"))
    assert 'did you mean "jobe-1"?' in complaint(gateway.config, "drain", "Jobe1")

    gateway.start()
    rig.wait_for_backend("old-grader", "up")
    assert 'did you mean "old-grader"?' in complaint(gateway.config, "drain", "old-grade")
    assert "jobe-1, old-grader" in complaint(gateway.config, "enable", "x" * 100000)
    assert not rig.redis.exists("aj:control") and not orders(gateway.config)


def test_the_drain_of_a_backend_that_is_gone_can_be_lifted(rig):
    old, new = rig.judge("old"), rig.judge("new")
    gateway = start(rig, old, new)
    shown(gateway.config, "drain", "old")
    gateway.reload(backends=[new.backend])
    wait_until(lambda: not rig.redis.exists("aj:backend:old"))

    shown(gateway.config, "enable", "old")
    assert not rig.redis.exists("aj:control")


def test_waiting_jobs_start_the_moment_a_backend_is_enabled(rig):
    judge = rig.judge(slots=2, languages=["python3"])
    judge.hold()
    gateway = start(rig, judge, rig.judge("cpp", slots=4, languages=["cpp17-gcc"]))
    running = rig.submit()
    wait_until(lambda: judge.jobs)

    drain = Running(rig, gateway.config, "drain", "judge", "--wait")
    drain.wait_for("busy slots: 1")
    waiting = rig.submit()
    rig.wait_for_state(waiting, "waiting")
    judge.release()
    assert drain.wait() == 0 and drain.lines[-1] == "busy slots: 0"
    assert rig.verdict(running) == "Accepted" and len(judge.jobs) == 1
    assert re.search(r"up, drained.*\nDrained  judge, by", shown(gateway.config, "backends"), re.S)

    assert shown(gateway.config, "enable", "judge") == "backend judge is enabled\n"
    assert rig.verdict(waiting) == "Accepted" and len(waiting.lease_tokens) == 1


def test_a_drain_outlives_a_crash_and_a_passing_probe(rig):
    first, spare = rig.judge("first"), rig.judge("spare", priority=1)
    first.hold()
    gateway = start(rig, first, spare)
    rig.wait_for_backend("first", "up")
    recovered = rig.submit()
    wait_until(lambda: first.jobs)
    shown(gateway.config, "drain", "first")

    gateway.kill()
    rig.redis.delete("aj:backend:first")
    gateway.start()
    assert rig.verdict(recovered) == "Accepted"
    rig.wait_for_backend("first", "up")
    assert rig.verdict(rig.submit()) == "Accepted"
    assert is_drained(gateway.config, "first") and (len(first.jobs), len(spare.jobs)) == (1, 2)


@pytest.mark.parametrize("loss", ["restart", "flush"])
def test_wishes_are_written_back_to_an_emptied_redis(rig, loss):
    gateway = start(rig, rig.judge())
    shown(gateway.config, "pause")
    shown(gateway.config, "drain", "judge")
    wishes = rig.redis.hgetall("aj:control")

    if loss == "flush":
        rig.redis.flushall()
    else:
        rig.redis_server.stop()
        rig.redis_server.start()
    wait_until(lambda: rig.redis.hgetall("aj:control") == wishes)
    wait_until(lambda: gateway.status()["running"])
    assert "resumed" not in gateway.log
    assert shown(gateway.config, "resume") and paused_instances(gateway.config) == [0]


def test_a_wish_that_was_lifted_while_a_gateway_was_away_stays_lifted(rig):
    gateway = start(rig, rig.judge())
    shown(gateway.config, "pause")
    shown(gateway.config, "drain", "judge")

    with gateway.frozen():
        rig.redis_server.stop()
        rig.redis_server.start()
        complaint(gateway.config, "resume")
    gateway.wait_for_log("resumed")
    assert list(rig.redis.hgetall("aj:control")) == ["drain:judge"]


def test_waiting_ends_when_it_is_in_vain(rig):
    gateway, _, _ = rig.start_held_job()
    pause = Running(rig, gateway.config, "pause", "--wait")
    drain = Running(rig, gateway.config, "drain", "judge", "--wait", "--json")
    pause.wait_for("jobs held")
    wait_until(lambda: is_drained(gateway.config, "judge"))

    shown(gateway.config, "enable", "judge")
    assert drain.wait() == 1 and "the drain has been lifted" in drain.complaints
    assert json.loads(drain.lines[0])["idle"] is False

    gateway.kill()
    rig.redis.delete(*rig.redis.keys("aj:instance:*"))  # as its expiry would
    assert pause.wait() == 1 and "no gateway is running" in pause.complaints


def test_retry_takes_a_job_off_a_judge_that_hangs(rig):
    stuck, spare = rig.judge("stuck"), rig.judge("spare", priority=1)
    stuck.hold()
    gateway = start(rig, stuck, spare)
    rig.wait_for_backend("stuck", "up")
    job = rig.submit()
    wait_until(lambda: stuck.jobs)

    assert shown(gateway.config, "retry", job.submission_id) == f"job {job.id} is tried again\n"
    assert rig.verdict(job) == "Accepted" and len(job.lease_tokens) == 1
    wait_until(lambda: is_gone(stuck.jobs[0]["pid"]))
    assert orders(gateway.config) == [("retry", job.id)]

    rig.history(job)
    assert "rejudged on the Server" in complaint(gateway.config, "retry", job.id)


@pytest.mark.parametrize("generation", ["0.0"])  # where a failure is final
def test_fail_reports_a_failure_with_its_reason(rig):
    gateway, _, job = rig.start_held_job()
    shown(gateway.config, "fail", job.id, "--reason", "złe testy")

    assert rig.failure(job) == "failed by an operator: złe testy"
    rig.history(job)
    assert "złe testy" in shown(gateway.config, "failures")


def test_a_job_that_has_its_verdict_cannot_be_failed(rig):
    hold = faults.Hold()
    rig.server.inject("report", hold)
    gateway, job = start(rig, rig.judge()), rig.submit()
    wait_until(lambda: hold.held)

    assert "has its result" in complaint(gateway.config, "fail", job.id)
    hold.release()
    assert rig.verdict(job) == "Accepted"


def test_a_submission_with_two_jobs_is_not_guessed_at(rig):
    gateway, _, job = rig.start_held_job()
    rig.redis.hset("aj:job:other", "owner", "gone")
    rig.redis.sadd(f"aj:index:held:{job.submission_id}", "other")

    assert f"one of: {job.id}, other" in complaint(gateway.config, "fail", job.submission_id)
    assert "that holds other is not running" in complaint(gateway.config, "fail", "other")


def test_reload_says_what_changed_or_what_is_wrong(rig):
    judge, new = rig.judge(), rig.judge("new")
    gateway = start(rig, judge)
    settings = json.loads(gateway.config.read_text())

    gateway.config.write_text(json.dumps({**settings, "backends": [{**judge.backend, "slot": 2}]}))
    assert 'did you mean "slots"' in complaint(gateway.config, "reload")

    gateway.config.write_text(json.dumps({**settings, "backends": [judge.backend, new.backend]}))
    assert re.match("reloaded.*new", shown(gateway.config, "reload"), re.S)
    assert is_drained(gateway.config, "new") == 0


def test_two_gateways_obey_one_command_and_a_job_is_its_owners(rig):
    judge = rig.judge(slots=2)
    judge.hold()
    owner = rig.start_replica("owner", judge)
    job = rig.submit()
    wait_until(lambda: judge.jobs)
    other = rig.start_replica("other", judge)

    shown(other.config, "pause")
    assert paused_instances(owner.config) == [1, 1]
    shown(other.config, "retry", job.id)
    assert "retry" in owner.log and ": retry" not in other.log

    settings = json.loads(other.config.read_text())
    other.config.write_text(json.dumps({**settings, "runner": {"external": True}}))
    answers = complaint(owner.config, "reload")
    assert re.search(f"gateway {owner.instance} on .*: reloaded", answers)
    assert re.search(f"gateway {other.instance} on .*runner.external needs a restart", answers)


def test_an_order_is_carried_out_once(rig):
    gateway = start(rig, rig.judge())
    shown(gateway.config, "reload")
    rig.redis.client_kill_filter(_type="normal", skipme=True)
    shown(gateway.config, "resume")
    assert gateway.log.count(f"{ME}: reload") == 1

    gateway.kill()
    gateway.start().wait_for_log("connected to Redis")
    rig.let_time_pass()
    assert "order from" not in gateway.log


@pytest.mark.parametrize(
    "expires, answer",
    [("aj:instance:*", "no gateway is running"), ("aj:private:answers:*", "did not answer")],
)
def test_an_order_that_was_given_up_on_is_void(rig, expires, answer):
    gateway, judge, job = rig.start_held_job()
    with gateway.frozen():
        rig.redis.persist(f"aj:instance:{gateway.instance}")
        fail = Running(rig, gateway.config, "fail", job.id)
        wait_until(lambda: rig.redis.keys("aj:private:answers:*"))
        rig.redis.delete(*rig.redis.keys(expires))
        assert fail.wait() == 1 and answer in fail.complaints

    wait_until(lambda: gateway.status()["running"])
    shown(gateway.config, "resume")
    judge.release()
    assert rig.verdict(job) == "Accepted" and f"{ME}: fail" not in gateway.log


def test_an_idle_gateway_blocks_on_the_orders_and_does_not_poll(rig):
    def reads_and_seconds():
        return rig.redis.info("commandstats")["cmdstat_xread"]["calls"], rig.redis.time()[0]

    gateway = start(rig, rig.judge())
    shown(gateway.config, "resume")
    reads_before, began = reads_and_seconds()
    rig.let_time_pass()
    reads, ended = reads_and_seconds()
    assert reads - reads_before <= 3 + ended - began
