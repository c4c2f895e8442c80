"""What the gateway says is wrong, in `status`, the routes and the metrics alike."""

import json
import signal
import time

import pytest

from practice.server import faults
from support.cli import aj
from support.console import document, shown
from support.puppet import BUSY, failing, is_probe
from support.waiting import wait_until
from support.web import Site


def findings(gateway):
    """By kind, or by kind and subject."""
    return {
        "/".join(filter(None, [each["kind"], each.get("subject")])): each
        for each in gateway.status()["findings"]
    }


def wait_for(gateway, *keys):
    """Until the findings are just these."""
    def look():
        time.sleep(0.2)  # each look starts a process
        found = findings(gateway)
        return found.keys() == set(keys) and [found[key] for key in keys] + [None]

    return wait_until(look)[:-1]


def grader(rig, name, **keys):
    return rig.judge(name, "grader", problem_types=[f"{name}@1"], **keys)


@pytest.mark.quick
def test_one_list_is_shown_everywhere(rig):
    broken, well = rig.judge("broken"), rig.judge("well")
    site = Site(rig, well)
    wait_for(site.gateway)
    assert shown(site.gateway.config, "status").startswith("All is well.\n")
    assert not any(n for name, n in site.metrics().items() if name.startswith("findings"))

    broken.behave = failing()
    site.gateway.reload(backends=[broken.backend, well.backend], runner={"name": "another"})
    shown(site.gateway.config, "drain", "well")
    rig.wait_for_backend("broken", "down")
    listed = site.gateway.status()["findings"]
    assert [(each["level"], each["kind"]) for each in listed] == [
        ("error", "noBackend"), ("warning", "down"), ("warning", "restart")]
    assert "doctor --backend broken" in listed[1]["text"] and "on fire" in listed[1]["text"]
    assert site.read("/api/status")["findings"] == site.read("/api/gateway")["findings"] == listed
    assert shown(site.gateway.config, "status").splitlines()[:3] == [
        f"{each['level']}: {each['text']}" for each in listed]
    assert {name for name, n in site.metrics().items() if name.startswith("findings") and n} == {
        f'findings{{kind="{each["kind"]}",level="{each["level"]}"}}' for each in listed}


def test_judges_that_hang_or_stay_busy_are_a_stall(rig):
    hung, busy = grader(rig, "hung"), grader(rig, "busy")
    hung.hold()
    busy.behave = failing(BUSY, when=lambda question: not is_probe(question))
    gateway = rig.start(hung, busy)
    wait_for(gateway)
    job = rig.submit("Accepted", problem_type="hung@1")
    rig.submit("Accepted", problem_type="busy@1")

    stall, silent, _ = wait_for(gateway, "stall", "silent/hung", "busy/busy")
    assert stall["level"] == "error" and f"retry {job.id}" in silent["text"]
    hung.release()
    busy.behave = failing(when=lambda question: False)
    wait_for(gateway)

    # The time before it was noticed is a part of the outage.
    events = document(gateway.config, "events", "--no-jobs")["events"]
    told = [each for each in events if each.get("kind") in ("silent", "busy")]
    assert told and all(each["at"] - each["beganAt"] >= 19900 for each in told)


def test_a_judge_that_is_always_slow_is_given_its_time_and_another_is_not(rig):
    slow, hung = grader(rig, "slow"), rig.judge("hung")
    slow.hold()
    gateway = rig.start(slow, hung)
    first = rig.submit("Accepted", problem_type="slow@1")
    wait_until(lambda: slow.jobs)
    time.sleep(10)  # what it usually takes, so that it may take 30 s
    slow.release()
    assert rig.verdict(first) == rig.verdict(rig.submit()) == "Accepted"

    slow.hold()
    hung.hold()
    rig.submit("Accepted", problem_type="slow@1")
    wait_until(lambda: len(slow.jobs) == 2)
    rig.submit()
    (silent,) = wait_for(gateway, "silent/hung")
    assert silent["level"] == "warning"


def test_jobs_that_wait_for_a_drained_backend(rig):
    python, cpp = rig.judge("python", languages=["python3"]), rig.judge(languages=["cpp17-gcc"])
    gateway = rig.start(python, cpp, grader(rig, "essay"))
    wait_for(gateway)
    shown(gateway.config, "drain", "python")
    assert findings(gateway) == {}

    for _ in range(3):
        rig.submit()
    wait_until(lambda: "3 jobs wait for python, which is drained" in str(findings(gateway)))
    assert "aj-gateway enable python" in findings(gateway)["blocked/python"]["text"]
    shown(gateway.config, "enable", "python")
    shown(gateway.config, "drain", "essay", "--until", "2h")
    (unserved,) = wait_for(gateway, "noBackend/essay@1")
    assert "essay is drained until" in unserved["text"]


def test_a_server_that_does_not_serve_a_file(rig):
    rig.server.inject("download", faults.Refuse(500, "internal"), times=None)
    gateway = rig.start(rig.judge())
    job = rig.submit()
    (transfer,) = wait_for(gateway, "transfer/fetching")
    assert job.id in transfer["text"]


def test_a_gateway_that_stops_says_so(rig):
    gateway, judge, _ = rig.start_held_job(jobs={"stop_grace": "1h"})
    gateway.process.send_signal(signal.SIGTERM)
    wait_until(lambda: [each["kind"] for each in findings(gateway).values()] == ["stopping"])
    judge.release()
    assert gateway.wait() == 0
    assert list(findings(gateway)) == ["noGateway"]


def test_a_failure_stays_a_finding_over_a_restart_until_it_is_dealt_with(rig):
    gateway = rig.start(rig.judge())
    job = rig.submit(package=b"no zip")
    rig.failure(job)
    gateway.stop()
    (rejudge,) = wait_for(gateway.start(), "rejudge")
    assert rejudge["text"].startswith("1 submission needs a rejudge.")
    shown(gateway.config, "dismiss", job.submission_id)
    wait_for(gateway)


@pytest.mark.parametrize(
    "setting, value, usual, told",
    [("maxmemory", 1, 0, "Redis is full"), ("min-replicas-to-write", 1, 0, "without its replicas")],
)
def test_a_redis_that_takes_no_writes_is_named(rig, setting, value, usual, told):
    site = Site(rig).wait_until_ready()
    rig.redis.config_set(setting, value)
    assert told in findings(site.gateway)["redis"]["text"]
    wait_until(lambda: told in str(site.read("/api/gateway")["findings"]))

    wait_until(lambda: not rig.redis.keys("aj:instance:*"))
    done = aj("status", "-c", site.gateway.config)
    assert done.returncode == 1 and told in done.stderr and "is running" not in done.stderr
    rig.redis.config_set(setting, usual)
    wait_for(site.gateway)


def test_a_redis_that_is_a_replica_is_named(rig):
    site = Site(rig).wait_until_ready()
    rig.redis.replicaof("127.0.0.1", rig.redis_server.port)  # of itself, so nothing ever comes
    assert "Redis is read-only" in findings(site.gateway)["redis"]["text"]
    wait_until(lambda: "Redis is read-only" in str(site.read("/api/gateway")["findings"]))


def test_tags_that_the_server_has_not_taken(rig):
    gateway = rig.start(rig.judge(), runner={"tags": ["lab", "exam"]})
    wait_for(gateway)

    def restart_with(*tags):
        gateway.stop()
        settings = json.loads(gateway.config.read_text())
        gateway.config.write_text(json.dumps({**settings, "runner": {"tags": tags}}))
        gateway.start().wait_for_log("connected to the Server")
        rig.let_time_pass()

    restart_with("exam", "lab")
    wait_for(gateway)
    restart_with("exam")
    (tags,) = wait_for(gateway, "tags")
    assert tags["text"].endswith("lab, exam") and rig.server.runners[0].tags == ["lab", "exam"]
    (gateway.state / "registered-tags").unlink()
    gateway.reload()
    wait_for(gateway)


def test_replicas_give_one_list(rig):
    judge = rig.judge()
    first, _ = (rig.start_replica(name, judge) for name in ("first", "second"))
    wait_for(first)
    shown(first.config, "pause")
    assert [each["kind"] for each in first.status()["findings"]] == ["paused"]


def test_status_says_that_the_pool_is_full_and_where_the_time_goes(rig):
    judge = rig.judge()
    judge.hold()
    gateway = rig.start(judge)
    jobs = [rig.submit() for _ in range(5)]
    wait_until(lambda: "fullSince" in gateway.status().get("pace", {}))
    said = shown(gateway.config, "status")
    assert "no verdict in the last" in said and "may be queued on the Server" in said

    judge.release()
    stories = [rig.history(job)[0] for job in jobs]
    wait_until(lambda: gateway.status()["pace"]["delivered"] == 5)
    pace = gateway.status()["pace"]
    assert "fullSince" not in pace and pace["fullMs"] > 0
    assert pace["runMs"] == 5 * 2 * 3 and pace["gradeMs"] == 0
    spent = sum(pace[f"{use}Ms"] for use in ("wait", "compile", "run", "deliver"))
    assert spent == pytest.approx(sum(s["endedAt"] - s["claimedAt"] for s in stories), rel=0.1)
    said = shown(gateway.config, "status")
    assert "from claim to verdict takes" in said and "running 6ms" in said
    assert "queued on the Server" not in said


def test_an_idle_judge_of_other_problems_does_not_hide_that_the_pool_is_full(rig):
    judge = rig.judge()
    judge.hold()
    gateway = rig.start(judge, grader(rig, "idle", slots=4), jobs={"max_parked": 5})
    jobs = [rig.submit() for _ in range(15)]
    wait_until(lambda: "fullSince" in gateway.status().get("pace", {}))
    assert not jobs[-1].lease_tokens
