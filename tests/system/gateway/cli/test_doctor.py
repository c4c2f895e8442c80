"""`aj-gateway doctor`."""

import json
import signal
import subprocess
from pathlib import Path

import pytest
from standins.judge0 import Judge0
from support.cli import BINARY, ENVIRONMENT, aj
from support.executors import practice_judge
from support.puppet import BUSY, failing, is_probe, judge_well
from support.waiting import wait_until

TRUE_ENDINGS = {
    "crash": {"status": "signalled", "signal": 6},
    "fail": {"exitCode": 3},
    "loop": {"status": "timeLimit"},
    "hoard": {"status": "memoryLimit"},
}


def machine(time_ms=100, **endings):
    """Answers for the doctor's own program as a sound judge would, apart from `endings`."""

    def run_one(run):
        order = Path(run["stdin"]).read_text()
        Path(run["stdout"]).write_text("wrong" if order == "err" else "right")
        ending = (TRUE_ENDINGS | endings).get(order, {})
        return {"id": run["id"], "status": "exited", "timeMs": time_ms, **ending}

    def behave(question):
        if is_probe(question):
            return judge_well(question)
        return {"runs": [run_one(run) for run in question["runs"]]}

    return behave


def executor(rig, name="judge", behave=machine(), languages=("c11-gcc",), **keys):
    judge = rig.judge(name, **keys, **({"languages": languages} if languages else {}))
    judge.behave = behave
    return judge


def doctor(gateway, env=None):
    done = aj("doctor", "--json", "-c", gateway.config, env=env)
    report = json.loads(done.stdout)
    assert done.returncode == (0 if report["ok"] else 1)
    assert report["ok"] == (not said(report, "problem"))
    return report


def said(report, level, subject=None):
    return "\n".join(
        f"{finding['message']}; {finding['remedy']}"
        for finding in report["findings"]
        if finding["level"] == level and subject in (None, finding["subject"])
    )


def states(report):
    return {backend["name"]: backend["state"] for backend in report["backends"]}


@pytest.mark.every_generation
def test_it_only_looks_beside_a_running_gateway(rig, generation):
    gateway = rig.start(executor(rig))
    gateway.wait_for_log("connected to the Server")
    job = rig.submit(language="c11-gcc", name="main.c")
    rig.verdict(job)
    registrations = len(rig.server.calls_to("register"))
    report = doctor(gateway)

    assert report["ok"]
    assert report["server"] == {
        "url": rig.server.url,
        "reachable": True,
        "generation": {"0.0": "before 0.1"}.get(generation, generation),
        "approval": "approved",
        "fingerprint": gateway.fingerprint,
    }
    assert ("ignores tags" in said(report, "warning", "Server")) == (generation == "0.0")
    assert len(rig.server.calls_to("register")) == registrations

    gateway.stop()
    claims = len(rig.server.calls_to("claim"))
    keys = set(rig.redis.keys())
    doctor(gateway)
    assert (len(rig.server.calls_to("claim")), set(rig.redis.keys())) == (claims, keys)


@pytest.mark.quick
def test_before_the_first_start_it_creates_nothing(rig):
    gateway = rig.configure(executor(rig), redis=None)
    report = doctor(gateway)

    assert report["ok"] and "no key" in said(report, "warning", "key")
    assert report["server"]["approval"] == report["server"]["generation"] == "unknown"
    assert report["redis"].items() >= {"private": True, "persistence": "appendonly"}.items()
    assert not gateway.state.exists()


def test_a_key_that_is_unknown_unapproved_or_damaged(rig):
    rig.use_server(auto_approve=False)
    key = rig.folder / "key"
    key.write_bytes(bytes(range(32)))
    key.chmod(0o600)
    gateway = rig.configure(executor(rig), runner={"key_path": str(key)})
    assert doctor(gateway)["server"]["approval"] == "unregistered"
    assert not rig.server.runners

    gateway.start().wait_for_log("waiting for approval")
    wait_until(lambda: "pendingApproval" in str(gateway.status()["instances"]))
    renamed = gateway.config.read_text().replace('"key_path"', '"name": "x", "key_path"')
    gateway.config.write_text(renamed)
    assert f"{gateway.fingerprint} waits for approval" in said(doctor(gateway), "problem", "Server")
    assert all(sent["name"] != "x" for sent in rig.server.runners[0].registrations)

    key.write_bytes(b"short")
    assert "has 5 bytes" in said(doctor(gateway), "problem", "key")


@pytest.mark.every_generation
@pytest.mark.parametrize("redis", [{}, {"redis": None}], ids=["shared", "private"])
def test_a_revoked_key_is_told_from_one_that_waits(rig, redis):
    rig.use_server(auto_approve=False)
    gateway = rig.start(rig.judge(kind="grader"), **redis)
    gateway.wait_for_log("waiting for approval")
    fingerprint, types = gateway.fingerprint, rig.server.runners[0].problem_types
    gateway.stop()

    waiting = doctor(gateway)
    assert "waits for approval" in said(waiting, "problem", "Server")
    assert waiting["server"]["revoked"] is False and rig.server.runners[0].problem_types == types
    rig.server.revoke(fingerprint)
    revoked = doctor(gateway)
    assert f"{fingerprint} is revoked" in said(revoked, "problem", "Server")
    assert (revoked["server"]["approval"], revoked["server"]["revoked"]) == ("not approved", True)


def test_without_redis_nothing_is_registered_since_a_gateway_may_run(rig):
    rig.use_server(auto_approve=False)
    gateway = rig.start(executor(rig))
    gateway.wait_for_log("waiting for approval")
    gateway.stop()
    rig.redis_server.stop()
    registered = len(rig.server.runners[0].registrations)
    assert "is not approved" in said(doctor(gateway), "problem", "Server")
    assert len(rig.server.runners[0].registrations) == registered


def test_a_server_under_maintenance(rig):
    rig.server.set_maintenance("draining")
    assert "(draining)" in said(doctor(rig.configure(executor(rig))), "warning", "Server")


def test_the_backends_are_tried_without_a_server_or_redis(rig):
    gateway = rig.configure(executor(rig))
    rig.server.stop()
    rig.redis_server.stop()
    report = doctor(gateway)

    assert "server.url" in said(report, "problem", "Server")
    assert "redis.url" in said(report, "problem", "Redis")
    assert states(report) == {"judge": "ok"}


def test_the_private_redis_must_be_installed(rig):
    report = doctor(rig.configure(executor(rig), redis=None), env={"PATH": str(rig.folder)})
    assert "install redis-server" in said(report, "problem", "Redis")


def test_the_settings_of_redis(rig):
    gateway = rig.configure(executor(rig))
    report = doctor(gateway)
    assert report["redis"]["version"] == rig.redis.info()["redis_version"]
    assert report["ok"] and "appendonly yes" in said(report, "warning", "Redis")

    rig.redis.config_set("appendonly", "yes")
    assert not said(doctor(gateway), "warning", "Redis")

    rig.redis.config_set("maxmemory-policy", "allkeys-lru")
    rig.redis.config_set("maxmemory", "100mb")
    assert "allkeys-lru" in said(doctor(gateway), "problem", "Redis")

    rig.redis.execute_command("ACL", "SETUSER", "default", "-info")
    assert "refuses INFO" in said(doctor(gateway), "warning", "Redis")

    rig.redis.set("aj:schema", "2")
    assert "layout 2" in said(doctor(gateway), "problem", "Redis")


def test_each_backend_gets_its_own_diagnosis(rig):
    def without_python(question):
        if question["language"] == "python3":
            return {"compileError": "python3: not found"}
        return machine()(question)

    patchy = executor(rig, "patchy", without_python, ["c11-gcc", "python3", "cpp17-gcc"], slots=1)
    grader = rig.judge("grader", "grader", problem_types=["quiz@1"])
    probed = rig.judge("probed", "grader")
    probed.backend["probe"] = probed.command
    report = doctor(rig.configure(patchy, executor(rig, "down", failing()), grader, probed))

    assert states(report) == {"patchy": "ok", "down": "down", "grader": "untested", "probed": "ok"}
    languages = report["backends"][0]["languages"]
    assert languages == {"c11-gcc": "ok", "python3": "broken", "cpp17-gcc": "ok"}
    assert "python3: not found" in said(report, "problem", "patchy")
    assert "the judge is on fire" in said(report, "problem", "down")
    assert patchy.most_running == 1
    assert probed.probes and not probed.jobs + grader.jobs


def test_a_busy_backend_is_waited_for_a_while(rig):
    def busy_once(question):
        return failing(BUSY)(question) if len(briefly.jobs) == 1 else machine()(question)

    briefly = executor(rig, "briefly", busy_once)
    always = executor(rig, "always", failing(BUSY))
    report = doctor(rig.configure(briefly, always, jobs={"patience": "1s"}))

    assert states(report) == {"briefly": "ok", "always": "busy"}


def test_a_judge_that_misjudges_is_named(rig):
    faults = {
        "crash": 'a program that aborts got "Accepted" in place of "Runtime error"',
        "fail": "exits with 3",
        "loop": "an endless loop",
        "hoard": "100 MiB",
    }
    judges = [executor(rig, order, machine(**{order: {}})) for order in faults]
    report = doctor(rig.configure(*judges, executor(rig, "clockless", machine(time_ms=0))))

    assert set(states(report).values()) == {"broken"}
    for name, words in {**faults, "clockless": "took no time"}.items():
        assert words in said(report, "problem", name)


def test_unlike_machines_get_factors_that_even_them_out(rig):
    fast = executor(rig, "fast", machine(100), group="lab")
    slow = executor(rig, "slow", machine(150), group="lab")
    others = [
        executor(rig, "apart", machine(900)),
        executor(rig, "python", machine(900), ["python3"], group="lab"),
    ]
    report = doctor(rig.configure(slow, fast, *others))

    assert report["ok"]
    assert said(report, "warning", "lab").endswith("time_factor to 1.50 on slow, 1.00 on fast")

    slow.backend["time_factor"] = 1.5
    assert not said(doctor(rig.configure(slow, fast, *others)), "warning", "lab")


def test_it_compares_the_pool_with_an_official_runner(rig):
    whole = executor(rig, languages=None, interactive=True)
    nothing = {"languages": [], "features": [], "problemTypes": []}
    coverage = doctor(rig.configure(whole))["coverage"]
    assert coverage == {"onlyOfficial": nothing, "onlyHere": nothing, "needsTags": False}

    narrow = executor(rig, "narrow", languages=["c11-gcc", "java"])
    down = executor(rig, "down", failing(), ["python3"])
    remote = rig.judge("remote", "grader", problem_types=["quiz@1"])
    judging = {"policy": False, "trials": False, "output_only": False}
    coverage = doctor(rig.configure(narrow, down, remote, judging=judging))["coverage"]

    missing = coverage["onlyOfficial"]
    assert len(missing["languages"]) == 17 and "python3" in missing["languages"]
    assert missing["features"] == ["interactors", "policy check", "trials"]
    assert missing["problemTypes"] == ["output-only@1"]
    assert coverage["onlyHere"] == {**nothing, "languages": ["java"], "problemTypes": ["quiz@1"]}
    assert coverage["needsTags"]


def test_the_report_on_a_judge_that_really_runs_programs(rig):
    with practice_judge() as keys:
        backends = [
            {"name": name, "adapter": "command", "languages": [language], **keys}
            for name, language in (("native", "c89-gcc"), ("script", "python3"))
        ]
    done = aj("doctor", "-c", rig.configure(*backends).config)
    rows = [line.split() for line in done.stdout.splitlines()]

    assert done.returncode == 0, done.stdout
    assert ["LANGUAGE", "native", "script"] in rows
    assert ["c89-gcc", "ok", "-"] in rows and ["python3", "-", "ok"] in rows
    assert " ms in c89-gcc" in done.stdout and " ms in python3" in done.stdout
    assert "different tags" in done.stdout
    assert "native: trying verdicts and speed" in done.stderr


def test_an_interrupt_leaves_nothing_behind(rig):
    judge = executor(rig)
    judge.hold()
    scratch = rig.folder / "scratch"
    scratch.mkdir()
    process = subprocess.Popen(
        [BINARY, "doctor", "-c", rig.configure(judge).config],
        env={**ENVIRONMENT, "TMPDIR": str(scratch)},
    )
    rig.callback(process.kill)
    wait_until(lambda: judge.jobs)
    assert list(scratch.iterdir())
    process.send_signal(signal.SIGINT)

    assert process.wait(60) == 1
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("listed", [{}, {"languages": ["python3", "pypy3"]}])
def test_an_absent_language_is_a_finding_only_if_it_is_listed(rig, listed):
    judge0 = rig.enter_context(Judge0())
    judge0.languages = {id: one for id, one in judge0.languages.items() if "Python" in one.name}
    report = doctor(rig.configure({"name": "j", "adapter": "judge0", "url": judge0.url, **listed}))
    assert report["backends"][0]["languages"]["pypy3"] == "absent"
    assert ("lists pypy3, which the judge" in said(report, "warning", "j")) == bool(listed)
