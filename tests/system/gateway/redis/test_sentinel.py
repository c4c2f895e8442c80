"""A master, its replica and real Sentinels."""

import json

import pytest
import redis

from support.backlog import Backlog
from support.cli import ROOT, aj
from support.console import Running, complaint
from support.redis_server import RedisServer
from support.waiting import wait_until

PASSWORD, SENTINEL_PASSWORD = "open sesame", "open barley"
NEVER_MS = 600_000  # so that a busy machine sets off no failover


class Deployment:
    def __init__(self, rig):
        self.rig = rig
        self.sentinels = []
        shared = ["--masterauth", PASSWORD, "--repl-diskless-sync-delay", "0"]
        self.master = rig.use_redis(*shared, password=PASSWORD)
        follow = ["--replicaof", "127.0.0.1", str(self.master.port)]
        self.replica = self._start("replica", *shared, *follow, password=PASSWORD)
        wait_until(lambda: self.replica.client.info()["master_link_status"] == "up")

    def _start(self, name, *options, **named):
        folder = self.rig.folder / name
        folder.mkdir()
        server = RedisServer(folder, *options, **named)
        self.rig.callback(server.close)
        return server

    def add_sentinel(self, monitored=None, password=PASSWORD):
        name = f"sentinel-{len(self.sentinels)}"
        config = self.rig.folder / f"{name}.conf"
        config.write_text(
            f"sentinel monitor pool 127.0.0.1 {(monitored or self.master).port} 2\n"
            f'sentinel auth-pass pool "{password}"\n'
            f"sentinel down-after-milliseconds pool {NEVER_MS}\n"
            "sentinel failover-timeout pool 3000\n"
        )
        self.sentinels.append(self._start(name, password=SENTINEL_PASSWORD, sentinel_config=config))
        return self.sentinels[-1]

    def section(self, **keys):
        addresses = [sentinel.address for sentinel in self.sentinels]
        secrets = {"password": PASSWORD, "sentinel_password": SENTINEL_PASSWORD}
        return {"sentinels": addresses, "master": "pool", **secrets, **keys}

    def has_moved(self, sentinel):
        return sentinel.client.sentinel_get_master_addr_by_name("pool")[1] == self.replica.port

    def order_failover(self, sentinel):
        def try_it():
            try:
                return self.has_moved(sentinel) or not sentinel.client.sentinel_failover("pool")
            except redis.ResponseError:  # it is under way, or the replica is not known yet
                return False

        wait_until(try_it)
        self.rig.redis_server = self.replica


@pytest.fixture
def deployment(rig):
    return Deployment(rig)


def test_the_master_dies_under_load(rig, deployment):
    sentinels = [deployment.add_sentinel().client for _ in range(3)]
    backlog = Backlog(rig, 2, jobs=24, redis=deployment.section())
    follower = Running(rig, backlog.gateways[0].config, "events", "--follow", "--json")
    wait_until(lambda: follower.lines)
    for sentinel in sentinels:
        wait_until(lambda: sentinel.sentinel_master("pool")["num-other-sentinels"] == 2)

    backlog.allow(8)
    wait_until(lambda: backlog.finished() >= 2)
    deployment.master.stop()
    for sentinel in sentinels:
        sentinel.sentinel_set("pool", "down-after-milliseconds", 1000)
    rig.redis_server = deployment.replica
    backlog.wait_for_return()

    backlog.finish()
    assert len(backlog.judge.jobs) == len(backlog.jobs)
    follower.wait_for(backlog.jobs[-1].id)
    assert len(backlog.gateways[1].status()["instances"]) == 2


def test_an_old_master_that_still_takes_writes_is_left(rig, deployment):
    """Nothing can demote it, one Sentinel goes on naming it, and its last writes are lost."""
    stale = deployment.add_sentinel(password="cut off")
    informed = deployment.add_sentinel()
    backlog = Backlog(rig, 2, jobs=24, redis=deployment.section())
    old = deployment.master.client
    old.execute_command("ACL SETUSER default -slaveof -replicaof -psync -sync")
    old.client_kill_filter(_type="slave")
    backlog.advance(4)

    deployment.order_failover(informed)
    backlog.wait_for_log("the Sentinels have chosen another master")
    backlog.wait_for_return()
    backlog.advance(2)
    rig.let_time_pass()

    backlog.finish()
    assert len(backlog.judge.jobs) == len(backlog.jobs)
    assert old.role()[0] == "master" and old.exists("aj:jobs") and not deployment.has_moved(stale)
    assert backlog.gateways[0].status()["heldJobs"] == 0


def test_one_working_sentinel_is_enough_and_doctor_names_the_others(rig, deployment):
    dead, hung, working = [deployment.add_sentinel() for _ in range(3)]
    dead.stop()
    hung.freeze()
    page = (ROOT / "docs/reference/redis.md").read_text()
    rules = page.partition("user gateway on >PASSWORD ")[2].partition("\n")[0].split()
    working.client.execute_command("ACL SETUSER gateway on", f">{SENTINEL_PASSWORD}", *rules)
    section = deployment.section(database=2, sentinel_username="gateway")
    gateway = rig.start(rig.judge(), redis=section)

    assert rig.verdict(rig.submit()) == "Accepted" and list(rig.redis.info("keyspace")) == ["db2"]
    report = json.loads(aj("doctor", "--json", "-c", gateway.config).stdout)
    warnings = [each["message"] for each in report["findings"] if "Sentinel" in each["message"]]
    assert report["redis"]["usable"] and report["redis"]["master"] == deployment.master.address
    assert len(warnings) == 2 and dead.address in warnings[0] and hung.address in warnings[1]
    assert "needs a restart" in gateway.reload(redis={**section, "master": "other"})

    working.stop()
    assert rig.verdict(rig.submit()) == "Accepted" and "unavailable" not in gateway.log


def test_a_variable_can_name_the_sentinels(rig, deployment):
    addresses = ", ".join(deployment.add_sentinel().address for _ in range(2))
    config = rig.configure(rig.judge(), redis=deployment.section(sentinels="${SOME}")).config

    done = aj("jobs", "-c", config, env={"SOME": addresses})
    assert (done.returncode, done.stdout) == (0, "No job is held.\n")


def test_a_replica_that_is_named_as_the_master_is_not_used(rig, deployment):
    deployment.add_sentinel(deployment.replica, password="cut off")
    gateway = rig.start(rig.judge(), redis=deployment.section())

    gateway.wait_for_log(f"{deployment.replica.address}: .* it is not a master")
    deployment.replica.client.replicaof("NO", "ONE")
    assert rig.verdict(rig.submit()) == "Accepted"


def test_a_wrong_name_or_password_is_told(rig, deployment):
    sentinel = deployment.add_sentinel()
    for keys, told in [
        ({"master": "other"}, f'master "other"; {sentinel.address}: ERR No such master'),
        ({"sentinel_password": "open rye"}, f"{sentinel.address}: WRONGPASS"),
        ({"password": "open rye"}, f"{deployment.master.address}: WRONGPASS"),
    ]:
        gateway = rig.configure(rig.judge(), redis=deployment.section(**keys))
        said = complaint(gateway.config, "jobs")
        assert told in said and "rye" not in said
