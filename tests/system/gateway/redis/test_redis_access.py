"""A socket, the least ACL, and what a full Redis does to each script."""

import codecs
import json
import re
import socket
import tempfile

import redis

from support.cli import ROOT, aj
from support.console import Running, shown
from support.domjudge_site import DomjudgeSite
from support.puppet import failing
from support.waiting import wait_until

FOLDER = ROOT / "gateway/redis/scripts"
SCRIPTS = {path.read_text(): path.stem for path in FOLDER.glob("*.lua")}
SHARED = [path.read_text() for path in FOLDER.glob("shared/*.lua")]
PAGE = (ROOT / "docs/reference/redis.md").read_text()
ACL = re.search(r"^ACL SETUSER gateway [^`]+", PAGE, re.MULTILINE)[0].split()


def commands_in(script):
    return {name.lower() for name in re.findall(r"redis\.p?call\('(\w+)'", script)}


def name_of(call):
    (name,) = (name for text, name in SCRIPTS.items() if call[1].decode().endswith(text))
    return name


def take_tour(rig, **options):
    """A short life of a pool, in which it has a use for every script."""
    site = rig.enter_context(DomjudgeSite(7))
    remote = {"name": "judge", "poll_interval": "100ms", **site.keys}
    judge = rig.judge("local")
    judge.hold()
    shadow = rig.judge("shadow", shadow=True)
    first = rig.start_replica("first", judge, remote, **options)
    follower = Running(rig, first.config, "events", "--follow", "--json")
    stored = rig.submit(site.source("Accepted", ""), package=None, **site.job_options(site.problem))
    broken = rig.submit(package=b"no archive")
    rig.failure(broken)
    assert rig.verdict(stored) == "Accepted"
    source = rig.folder / "main.py"
    source.write_text(site.source("Accepted", "by-hand"))
    address = ["--backend", "judge", "--problem", site.problem, "--language", "python3"]
    assert aj("judge", "-c", first.config, *address, source).returncode == 0
    held = rig.submit()
    wait_until(lambda: judge.jobs)

    second = rig.start_replica("second", judge, remote, shadow, **options)
    for command in [["pause"], ["resume"], ["status"], ["jobs"], ["failures"], ["jobs", stored.id]]:
        shown(second.config, *command)
    unwell = rig.judge("unwell")  # so that doctor spends no time on it
    unwell.behave = failing()
    report = aj("doctor", "--json", "-c", rig.configure(unwell, **options).config).stdout
    assert json.loads(report)["redis"]["version"]
    rig.let_time_pass()
    first.stop()
    judge.release()
    assert rig.verdict(held) == "Accepted"
    follower.wait_for(held.id)
    wait_until(lambda: "shadow: 1" in shown(second.config, "differences"))
    shown(second.config, "dismiss", broken.id[-8:])
    shown(second.config, "forget", broken.submission_id)
    rejudge = ["rejudge", held.id, "--login", "manager", "--yes", "-c", second.config]
    assert aj(*rejudge, env={"AJ_MANAGER_PASSWORD": rig.server.managers.password}).returncode == 0
    second.stop()


def test_a_unix_socket_with_a_password(rig):
    path = rig.enter_context(tempfile.TemporaryDirectory()) + "/redis.sock"  # it must be short
    rig.use_redis("--unixsocket", path, password="open sesame")
    gateway = rig.start(rig.judge(), redis={"url": f"unix://{path}", "password": "open sesame"})

    assert rig.verdict(rig.submit()) == "Accepted" and gateway.status()["running"]
    assert any(path in client["addr"] for client in rig.redis.client_list())


def test_the_documented_acl_is_enough(rig):
    server = rig.use_redis(password="not the gateway's")
    rig.redis.execute_command(*ACL)

    take_tour(rig, redis={"url": server.url, "username": "gateway", "password": "PASSWORD"})
    assert rig.redis.execute_command("ACL", "LOG") == []


def test_the_documented_acl_allows_nothing_more():
    outside_scripts = {"eval", "ping", "role", "select", "xread"}
    allowed = {rule[1:] for rule in ACL if rule.startswith("+")}
    assert allowed == outside_scripts.union(*map(commands_in, [*SCRIPTS, *SHARED]))


def record_scripts(rig):
    """The words of each EVAL of a tour."""
    with socket.create_connection(("127.0.0.1", rig.redis_server.port)) as monitor:
        monitor.sendall(b"MONITOR\r\n")
        lines = monitor.makefile("rb")
        assert lines.readline() == b"+OK\r\n"
        take_tour(rig)
        rig.redis.echo("the end")
        for line in iter(lines.readline, b""):
            quoted = re.findall(rb'"((?:[^"\\]|\\.)*)"', line)
            words = [codecs.escape_decode(word)[0] for word in quoted]
            if words == [b"ECHO", b"the end"]:
                return
            if words[0] == b"EVAL":
                yield words


def test_a_full_redis_refuses_each_script_cleanly_or_runs_it_whole(rig):
    calls = list(record_scripts(rig))
    assert {name_of(call) for call in calls} == set(SCRIPTS.values())

    def writes():
        return rig.redis.info("persistence")["rdb_changes_since_last_save"]

    rig.redis.flushall()
    refused = set()
    for call in calls:
        before = writes()
        rig.redis.config_set("maxmemory", 1)
        try:
            rig.redis.execute_command(*call)
        except redis.ResponseError as error:
            name = name_of(call)
            assert "maxmemory" in str(error) and writes() == before, name
            refused.add(name)
            rig.redis.config_set("maxmemory", 0)
            rig.redis.execute_command(*call)
    assert refused >= {"hello", "beat", "save_job", "end_job", "take_slot", "turn"}
