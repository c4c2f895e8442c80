"""Whatever happens to Redis, no job is lost or judged twice, and no slot is given out twice."""

import json
import shutil

import pytest

from support.backlog import SLOTS, Backlog
from support.cli import REDIS_SERVER, aj
from support.redis_server import reserve_port
from support.waiting import wait_until


def restart(server):
    server.stop()
    yield "Redis is unavailable"
    server.start()


def hang(server):
    server.freeze()
    yield "Redis is unavailable.*did not answer"
    server.thaw()


def fill(server):
    server.client.config_set("maxmemory", 1)
    yield "Redis is unavailable.*OOM"
    server.client.config_set("maxmemory", 0)


def demote(server):
    with reserve_port() as nobody:
        server.client.replicaof(*nobody.getsockname())
        yield "Redis is unavailable"
        server.client.replicaof("NO", "ONE")


OUTAGES = {
    "restart-with-data": (restart, "--appendonly", "yes"),
    "restart-without": (restart,),
    "hang": (hang,),
    "full": (fill,),
    "read-only": (demote,),
}


@pytest.mark.parametrize("gateways", [1, 2])
@pytest.mark.parametrize("name", OUTAGES)
def test_the_jobs_survive(rig, name, gateways):
    outage, *options = OUTAGES[name]
    server = rig.use_redis(*options)
    backlog = Backlog(rig, gateways)
    backlog.advance(2)

    for complaint in outage(server):
        backlog.wait_for_log(complaint)
        backlog.allow(1)
        wait_until(lambda: backlog.judge.running < SLOTS or backlog.finished() > 2)
    backlog.wait_for_return()
    backlog.wait_until_busy()
    rig.let_time_pass()

    backlog.finish()
    backlog.assert_nothing_was_done_twice()


def test_slots_that_redis_has_forgotten_wait_for_the_replica_that_holds_them(rig):
    """As after a failover, Redis still lists the replica, but not its latest writes."""
    backlog = Backlog(rig, 2)
    holder = rig.redis.hvals("aj:private:slots:judge")[0]
    late, early = sorted(backlog.gateways, key=lambda gateway: gateway.instance != holder)
    key = f"aj:instance:{early.instance}"
    wait_until(lambda: rig.redis.hget(key, "waiting") != "0")

    with late.frozen():
        forgetting = rig.redis.pipeline().client_kill_filter(_type="normal")
        forgetting.delete("aj:private:slots:judge", key).execute()
        first = wait_until(lambda: rig.redis.hget(key, "beatAt"))
        wait_until(lambda: int(rig.redis.hget(key, "beatAt")) > int(first) + 500)
    backlog.wait_for_return()
    rig.let_time_pass()
    backlog.finish()


def test_the_private_redis_dies_under_load(rig):
    judge = rig.judge("judge", "grader", slots=SLOTS)
    gateway = rig.start(judge, redis=None)
    jobs = [rig.submit(f"Verdict {n}") for n in range(24)]

    for deaths, job in enumerate(jobs[:16:8], 1):
        wait_until(lambda: job.finished)
        gateway.kill_private_redis()
        wait_until(lambda: gateway.log.count("connected to Redis") > deaths)
    for job in jobs:
        assert rig.verdict(job) == job.source.content.decode() and len(job.reports) == 1
    assert len(judge.jobs) == len(jobs) and judge.most_running <= SLOTS
    wait_until(lambda: gateway.status()["heldJobs"] == 0)


def test_the_private_redis_can_be_a_valkey_server(rig):
    (rig.folder / "valkey-server").symlink_to(shutil.which(REDIS_SERVER))
    only_valkey = {"PATH": str(rig.folder)}
    gateway = rig.configure(rig.judge(), redis=None).start(only_valkey)

    assert rig.verdict(rig.submit()) == "Accepted" and "connected to Redis" in gateway.log
    report = aj("doctor", "--json", "-c", gateway.config, env=only_valkey).stdout
    assert json.loads(report)["redis"]["usable"]


def test_a_long_wait_for_redis_at_the_start_is_not_taken_for_a_freeze(rig):
    rig.redis_server.freeze()
    gateway = rig.start(rig.judge(), log={"level": "debug"})
    wait_until(lambda: gateway.log.count("cannot wait for orders") > 1)
    rig.redis_server.thaw()

    assert rig.verdict(rig.submit()) == "Accepted"
    assert "stood still" not in gateway.log


def test_a_failure_while_redis_is_away_leaves_the_ticket_of_an_earlier_delivery(rig):
    gateway = rig.start(rig.judge(languages=["python3"]))
    wait_until(lambda: rig.server.open_claims)
    ticket = json.dumps({"backend": "remote", "state": "pending", "memo": {"id": 7}})
    with gateway.frozen():
        job = rig.submit(language="cpp")
        key = f"aj:private:job:{job.id}"
        rig.redis.hset(key, "ticket", ticket)
        rig.redis_server.freeze()

    wait_until(lambda: job.reports)
    rig.redis_server.thaw()
    assert "no backend" in rig.failure(job)
    assert rig.redis.hget(key, "ticket") == ticket
