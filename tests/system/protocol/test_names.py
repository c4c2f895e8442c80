"""Name look-ups that hang. The resolver is support/slow_names.c, so none leaves the machine."""

import subprocess

import pytest

from support.cli import ROOT
from support.cli import preloading
from support.domjudge_site import DomjudgeSite
from support.grader_site import Bench
from support.waiting import wait_until


class Names:
    def __init__(self, folder):
        self.folder = folder
        source, library = ROOT / "tests/system/support/slow_names.c", folder / "slow_names.so"
        flags = ["-D_GNU_SOURCE", "-shared", "-fPIC"]
        subprocess.run(["cc", *flags, "-o", library, source], check=True)
        self.env = preloading(library, SLOW_NAMES=str(folder))

    def hang(self, name):
        (self.folder / name).touch()

    def wait_for_look_ups(self, name, count=1):
        wait_until(lambda: (self.folder / name).stat().st_size >= count)

    def answer(self, name):
        (self.folder / name).unlink()


@pytest.fixture
def names(tmp_path):
    return Names(tmp_path)


def named(url, name):
    return url.replace("127.0.0.1", name)


def test_a_look_up_that_times_out_holds_up_no_other_backend(rig, names):
    bench = Bench(rig, DomjudgeSite(9))
    remote = {"name": "judge", "timeout": "2s", "poll_interval": "0.1s", **bench.site.keys}
    remote["url"] = named(remote["url"], "judge.test")
    local = rig.judge("local").backend
    names.hang("judge.test")
    gateway = rig.configure(remote, local).start(names.env)
    job = bench.submit()

    gateway.wait_for_log("backend judge is down: no answer within 2s")
    names.wait_for_look_ups("judge.test", 2)
    assert rig.verdict(rig.submit()) == "Accepted" and not job.reports
    assert "judge" in gateway.reload(backends=[{**remote, "timeout": "5m"}, local])
    names.answer("judge.test")
    bench.assert_judged_once(job)
    assert len(job.reports) == 1


def test_the_servers_name_is_asked_for_until_it_is_answered(rig, names):
    names.hang("server.test")
    server = {"url": named(rig.server.url, "server.test")}
    gateway = rig.configure(rig.judge(), server=server).start(names.env)

    gateway.wait_for_log("is unavailable.*Resolving timed out")
    rig.let_time_pass()
    names.answer("server.test")
    assert rig.verdict(rig.submit()) == "Accepted"


def test_a_stop_does_not_wait_for_a_look_up(rig, names):
    names.hang("server.test")
    server = {"url": named(rig.server.url, "server.test")}
    gateway = rig.configure(rig.judge(), server=server).start(names.env)
    names.wait_for_look_ups("server.test")
    gateway.stop()


def test_the_loop_goes_on_while_redis_is_looked_up(rig, names):
    names.hang("redis.test")
    redis = {"url": named(rig.redis_server.url, "redis.test")}
    gateway = rig.configure(rig.judge(), redis=redis).start(names.env)
    names.wait_for_look_ups("redis.test")

    gateway.wait_for_log("connected to the Server")
    names.answer("redis.test")
    assert rig.verdict(rig.submit()) == "Accepted"
