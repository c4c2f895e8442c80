"""The layout that dashboards read, and life without Redis."""

import json
import re

import pytest

from practice.server import faults
from support.cli import ROOT, aj
from support.waiting import wait_until


def dump(redis):
    readers = {
        "string": redis.get,
        "hash": redis.hgetall,
        "set": lambda key: sorted(redis.smembers(key)),
        "zset": lambda key: redis.zrange(key, 0, -1),
        "list": lambda key: redis.lrange(key, 0, -1),
        "stream": redis.xrange,
        "none": lambda key: None,
    }
    return {key: readers[redis.type(key)](key) for key in redis.keys()}


@pytest.mark.quick
def test_the_layout_of_a_job_in_judging(rig):
    gateway, _, job = rig.start_held_job()
    rig.wait_for_state(job, "judging")
    wait_until(lambda: rig.redis.hget("aj:backend:judge", "busy") == "1")
    rig.let_time_pass()
    keys = dump(rig.redis)
    instance = (gateway.state / "instance").read_text().strip()

    public = keys[f"aj:job:{job.id}"]
    assert int(public.pop("claimedAt")) == rig.redis.zscore("aj:jobs", job.id)
    assert int(public.pop("updatedAt")) >= rig.redis.zscore("aj:jobs", job.id)
    assert public == {
        "state": "judging",
        "submissionId": job.submission_id,
        "problemType": "standard-io@1",
        "language": "python3",
        "backend": "judge",
        "owner": instance,
        "attempts": "1",
    }
    private = keys[f"aj:private:job:{job.id}"]
    assert json.loads(private["claim"])["leaseToken"] == job.lease_tokens[0]
    assert (private["owner"], private["epoch"]) == (instance, "1")
    assert (keys["aj:schema"], keys["aj:private:fingerprint"]) == ("1", gateway.fingerprint)
    assert (keys["aj:instances"], keys["aj:backends"]) == ([instance], ["judge"])
    assert keys[f"aj:instance:{instance}"]["session"] == "ready"
    assert keys["aj:backend:judge"]["slots"] == "2"
    ((holder, owner),) = keys["aj:private:slots:judge"].items()
    assert job.id in holder and owner == instance


def test_a_finished_job_leaves_its_story_and_nothing_that_grows(rig):
    rig.start(rig.judge(), jobs={"history": "2d"})
    job = rig.submit()
    rig.verdict(job)

    (story,) = rig.history(job)
    states = ["claimed", "fetching", "waiting", "judging", "staged", "delivering", "delivered"]
    assert [step["state"] for step in story["steps"]] == states
    assert [fields["state"] for _, fields in rig.redis.xrange("aj:events")] == states
    assert (story["report"]["verdict"], story["backend"]) == ("Accepted", "judge")
    assert story["steps"][4]["facts"]["timesMs"] == {"1a": 3, "2a": 3}
    lasting = {key for key in rig.redis.keys() if rig.redis.ttl(key) == -1}
    assert lasting == {f"aj:{name}" for name in ["schema", "events", "instances", "backends"]} | {
        "aj:private:fingerprint"
    }
    assert 86400 < rig.redis.ttl(f"aj:history:{job.submission_id}") <= 2 * 86400


def test_secrets_stay_out_and_every_field_is_documented(rig):
    slow = faults.Hold()
    rig.server.inject("report", slow)
    judge = rig.judge(env={"PASSWORD": "a-judges-secret"})
    gateway = rig.start(judge, log={"level": "debug"})
    job = rig.submit("right, and a secret source")
    wait_until(lambda: slow.held)
    rig.let_time_pass()
    keys = dump(rig.redis)

    token = rig.server.calls_to("report")[0].headers["Authorization"].split()[1]
    public = repr({key: value for key, value in keys.items() if ":private:" not in key})
    assert json.loads(keys[f"aj:private:job:{job.id}"]["file:details"]) == job.details
    for secret in [token, "a-judges-secret", "a secret source"]:
        assert secret not in repr(keys) + gateway.log
    assert job.lease_tokens[0] not in public + gateway.log

    documented = set(re.findall(r"`([\w:-]+)`", (ROOT / "docs/reference/redis.md").read_text()))
    hashes = [value for value in keys.values() if isinstance(value, dict)]
    documented |= keys["aj:private:baseline:judge"].keys()  # which are digests
    documented |= {"", "judge"}  # whose figures are under way
    fields = {field for value in hashes + [keys["aj:events"][0][1]] for field in value}
    assert fields - documented - set(keys["aj:instances"]) == set()


def test_a_namespace_a_database_and_a_password(rig):
    server = rig.use_redis(password="open sesame")
    redis = {"url": f"redis://localhost:{server.port}/3", "namespace": "lab"}
    gateway = rig.start(rig.judge(), redis={**redis, "password": "open sesame"})

    assert rig.verdict(rig.submit()) == "Accepted"
    assert list(rig.redis.info("keyspace")) == ["db3"]
    rig.redis.execute_command("SELECT", 3)
    assert {key.split(":")[0] for key in rig.redis.keys()} == {"lab"}
    assert gateway.status()["running"] and "sesame" not in gateway.log


def test_a_wrong_password_is_named_and_nothing_is_claimed(rig):
    server = rig.use_redis(password="open sesame")
    gateway = rig.start(rig.judge(), redis={"url": server.url, "password": "open barley"})

    gateway.wait_for_log("Redis is unavailable.*WRONGPASS")
    wait_until(lambda: rig.server.runners and rig.server.runners[0].files)
    assert not rig.server.calls_to("claim") and "barley" not in gateway.log


def test_a_newer_layout_is_refused_and_left_alone(rig):
    rig.redis.set("aj:schema", "2")
    gateway = rig.start(rig.judge())

    assert gateway.wait() == 1 and "layout 2" in gateway.log
    assert dump(rig.redis) == {"aj:schema": "2"}


def test_two_keys_cannot_share_a_namespace(rig):
    first = rig.start(rig.judge(), name="first")
    rig.wait_for_backend("judge", "up")
    second = rig.start(rig.judge(), name="second")

    assert second.wait() == 1 and first.fingerprint in second.log
    assert rig.verdict(rig.submit()) == "Accepted"


def test_without_redis_it_finishes_what_it_has_and_claims_no_more(rig):
    gateway, judge, job = rig.start_held_job(server={"lease": "1s"})
    wait_until(lambda: len(rig.server.open_claims) == 1)
    rig.redis_server.stop()
    gateway.wait_for_log("Redis is unavailable")

    wait_until(lambda: not rig.server.open_claims)
    later = rig.submit()
    renewals = job.renewals
    wait_until(lambda: job.renewals > renewals)
    judge.release()
    assert rig.verdict(job) == "Accepted" and not later.lease_tokens

    rig.redis_server.start()
    assert rig.verdict(later) == "Accepted"
    assert [story["state"] for story in rig.history(job)] == ["delivered"]


@pytest.mark.parametrize("loss", ["restart", "flush"])
def test_an_empty_redis_gets_the_jobs_back(rig, loss):
    slow = faults.Hold()
    rig.server.inject("report", slow)
    gateway, judge, job = rig.start_held_job()
    if loss == "restart":
        rig.redis_server.stop()
        rig.redis_server.start()
    else:
        rig.redis.flushall()
    judge.release()
    wait_until(lambda: slow.held and rig.redis.hget(f"aj:private:job:{job.id}", "report"))
    wait_until(lambda: rig.redis.get("aj:schema") == "1")

    gateway.kill()
    gateway.start()
    assert rig.verdict(job) == "Accepted" and len(judge.jobs) == len(job.lease_tokens) == 1


def test_a_job_that_another_gateway_has_taken_is_let_go(rig):
    gateway, judge, job = rig.start_held_job()
    rig.wait_for_state(job, "judging")
    rig.redis.hset(f"aj:private:job:{job.id}", "owner", "someone-else")
    judge.release()

    gateway.wait_for_log("another gateway has taken it over")
    assert not job.attachments and not rig.redis.hexists(f"aj:private:job:{job.id}", "report")


def test_a_private_redis_that_dies_is_started_again(rig):
    gateway, judge, job = rig.start_held_job(redis=None)
    gateway.kill_private_redis()
    wait_until(lambda: gateway.log.count("connected to Redis") == 2)

    judge.release()
    assert rig.verdict(job) == rig.verdict(rig.submit()) == "Accepted"


def test_a_missing_redis_server_is_named(rig):
    done = aj("run", "-c", rig.configure(rig.judge(), redis=None).config, env={"PATH": "/none"})
    assert done.returncode == 1 and "redis-server must be installed" in done.stderr
