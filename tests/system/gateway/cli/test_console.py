"""The commands that look: `backends`, `jobs`, `failures` and `events`, and the read-only ACL."""

import json
import re
import signal
import subprocess
import time
import unicodedata

import pytest
import redis

from support.cli import BINARY, ENVIRONMENT, ROOT, aj
from support.console import Running, complaint, document, shown
from support.executors import EXECUTORS
from support.puppet import Exit, failing, is_probe, judge_well
from support.waiting import wait_until

# This Server takes a failure as final, so a test sees exactly one round.
failure_is_final = pytest.mark.parametrize("generation", ["0.0"])

NOON = 1896091200000  # 2030-01-31T12:00:00Z


def add_events(rig, count):
    with rig.redis.pipeline(transaction=False) as pipeline:
        for n in range(count):
            pipeline.xadd("aj:events", {"event": "job", "jobId": n})
        return pipeline.execute()


def columns_of(line):
    """Where each cell starts on a terminal."""
    return [
        sum(2 if unicodedata.east_asian_width(c) == "W" else 1 for c in line[: cell.start()])
        for cell in re.finditer(r"(?<=  )\S", line)
    ]


@pytest.mark.quick
def test_backends_and_jobs_in_flight(rig, remote):
    _, _, job = rig.start_held_job()
    rig.wait_for_state(job, "judging")
    wait_until(lambda: rig.redis.hget("aj:backend:judge", "busy") == "1")

    assert re.search(r"^judge +command +judge +0 +up +1/2 +0 +0$", shown(remote, "backends"), re.M)
    (backend,) = document(remote, "backends")["backends"]
    assert {"name": "judge", "busy": 1, "slots": 2}.items() <= backend.items()

    row = rf"^{job.id} +{job.submission_id} +python3 +judging +judge +1 +[\d.]+[sm]$"
    assert re.search(row, shown(remote, "jobs"), re.M)
    view = document(remote, "jobs")
    assert view["heldJobs"] == 1
    assert {"jobId": job.id, "attempts": 1, "state": "judging"}.items() <= view["jobs"][0].items()

    for name in (job.id, job.submission_id):
        (story,) = document(remote, "jobs", name)["stories"]
        states = [step["state"] for step in story["steps"]]
        assert states == ["claimed", "fetching", "waiting", "judging"] and "endedAt" not in story
    assert job.lease_tokens[0] not in shown(remote, "jobs", job.id, "--json")
    assert "judging, held for" in shown(remote, "jobs", job.id)


@pytest.mark.parametrize("adapter", ["jobe", "go-judge", "judge0"])
def test_backends_shows_the_languages_on_offer_with_their_compilers(rig, remote, adapter):
    (executor,) = (each for each in EXECUTORS if each.name == adapter)
    keys = rig.enter_context(executor.stand_in())
    plain, broken = rig.judge("plain", languages=["python3"]), rig.judge("broken")
    broken.behave = failing()
    rig.start({"name": "real", "adapter": adapter, "languages": ["python3"], **keys}, plain, broken)
    for name, state in {"real": "up", "plain": "up", "broken": "down"}.items():
        rig.wait_for_backend(name, state)

    offers = {each["name"]: each["languages"] for each in document(remote, "backends")["backends"]}
    assert (offers["plain"], offers["broken"]) == ({"python3": ""}, {})
    assert re.search(r"3\.\d+", offers["real"]["python3"])
    row = rf"^real +{re.escape(offers['real']['python3'])} +python3$"
    assert re.search(row, shown(remote, "backends"), re.M)


def test_a_history_outlives_its_job_and_its_gateway(rig, remote):
    flaky, steady = rig.judge("flaky"), rig.judge("steady", priority=1)
    flaky.behave = failing(when=lambda question: not is_probe(question))
    gateway = rig.start(flaky, steady, jobs={"history": "30d"})
    rig.wait_for_backend("flaky", "up")
    job = rig.submit()
    filed = rig.history(job)
    gateway.stop()

    for name in (job.id, job.submission_id):
        assert document(remote, "jobs", name) == {"stories": filed}
    assert 29 * 86400 < rig.redis.ttl(f"aj:index:ended:{job.id}") <= 30 * 86400
    told = shown(remote, "jobs", job.id)
    assert re.search(r"judging +flaky .*the judge is on fire.*judging +steady", told, re.S)
    assert 'timesMs: {"1a":3,"2a":3}' in told and "State       delivered, after" in told

    (story,) = filed
    assert story["evidence"] == {
        "sourceSha256": job.source.sha256,
        "packageSha256": job.package.sha256,
        "problemVersionId": job.problem_version_id,
    }
    assert all(value in told for value in story["evidence"].values())

    assert shown(remote, "jobs") == "No job is held.\n"
    assert 'no job or submission "nobody"' in complaint(remote, "jobs", "nobody")
    assert "no gateway is running" in complaint(remote, "backends")


def test_a_job_shows_only_its_own_histories_and_a_submission_all(rig, remote):
    stories = [{"jobId": name, "submissionId": "s", "state": "delivered"} for name in "aba"]
    rig.redis.rpush("aj:history:s", "not JSON", *map(json.dumps, stories))
    rig.redis.set("aj:index:ended:a", "s")

    assert document(remote, "jobs", "s")["stories"] == stories
    assert document(remote, "jobs", "a")["stories"] == stories[::2]
    assert document(remote, "jobs", "s", "--limit", "2")["stories"] == stories[1:]


@failure_is_final
def test_a_failure_needs_a_rejudge_and_a_judges_text_stays_text(rig, remote):
    def behave(question):
        if not is_probe(question):
            raise Exit(1, "\x1b[2J\x9b31m\u202eevil")
        return judge_well(question)

    judge = rig.judge()
    judge.behave = behave
    rig.start(judge)
    job = rig.submit()
    rig.history(job)

    (failure,) = document(remote, "failures", "--since", "1h")["failures"]
    assert (failure["jobId"], failure["judgedSince"]) == (job.id, False)
    assert "\x9b31m\u202eevil" in failure["reason"]
    assert re.search(rf"{job.submission_id} +1 +judge +needs a rejudge", shown(remote, "failures"))

    wait_until(lambda: rig.redis.hget("aj:backend:judge", "lastError"))
    for command in (["status"], ["backends"], ["jobs", job.id], ["failures"], ["events"]):
        for text in (shown(remote, *command), shown(remote, *command, "--json")):
            assert "evil" in text and not set(text) & set("\x1b\x9b\u202e")


def test_failures_go_by_the_last_outcome_of_a_submission(rig, remote):
    ends = {
        "lost-later": ["failed", "delivered", "lost"],
        "failed-again": ["failed", "delivered", "failed"],
        "on-its-way": ["failed", "released"],
    }
    for submission, states in ends.items():
        for state in states:
            story = {"state": state, "steps": [{"state": "delivered"}]}
            rig.redis.rpush(f"aj:history:{submission}", json.dumps(story))
            if state == "failed":
                rig.redis.xadd("aj:failures", {"submissionId": submission})
    rig.redis.sadd("aj:index:held:on-its-way", "job")

    table = shown(remote, "failures")
    first, *others = re.findall(r"^\S+Z +(\S+) +(\d) +(.*)$", table, re.M)
    assert first == ("failed-again", "2", "needs a rejudge")
    assert set(others) == {("lost-later", "1", "judged"), ("on-its-way", "1", "being judged")}
    assert table.endswith("Submissions that need a rejudge: 1 of 3\n")


def test_since_takes_a_date_in_local_time_or_with_a_zone(rig, remote):
    offsets = [-13 * 3600000, -3600000, 0, 500, 30000]
    for offset in offsets:
        rig.redis.xadd("aj:failures", {"submissionId": offset}, id=f"{NOON + offset}-0")

    for since, count in {
        "2030-01-31": 5,  # an hour east of Greenwich
        "2030-01-31T00:00Z": 4,
        "2030-01-31 13:00": 3,
        "2030-01-31T14:00:00+02:00": 3,
        "2030-01-31T12:00:00.500Z": 2,
        "2030-01-31 13:00:01": 1,
        "2030-02-01": 0,
        "36500d": 5,
    }.items():
        found = document(remote, "failures", "--since", since, env={"TZ": "CET-1"})["failures"]
        assert [each["at"] - NOON for each in found] == offsets[5 - count:], since


def test_since_takes_a_duration(rig, remote):
    for hours in (50, 5):
        rig.redis.xadd("aj:events", {"reason": hours}, id=int(time.time() - hours * 3600) * 1000)
    assert [e["reason"] for e in document(remote, "events", "--since", "1.5d")["events"]] == ["5"]


@pytest.mark.parametrize(
    "option", ["--since=5", "--since=-1h", "--since=2030-02-30", "--since=31-01-30", "--limit=x"]
)
def test_a_wrong_option_is_named(tmp_path, option):
    name, value = option.split("=")
    assert re.search(f'{name} takes .* "{value}"', complaint(tmp_path, "events", option, status=2))


def test_wide_characters_keep_a_table_aligned(rig, remote):
    for n, language in enumerate(["文言文", "python3"]):
        rig.redis.zadd("aj:jobs", {n: n})
        fields = dict(submissionId="s", language=language, state="waiting", backend="b")
        rig.redis.hset(f"aj:job:{n}", mapping=fields)

    heading, *rows = shown(remote, "jobs").splitlines()
    assert [columns_of(row) for row in rows] == [columns_of(heading)] * 2


def test_events_are_the_newest_in_their_order(rig, remote):
    ids = add_events(rig, 749)

    for options, count in [([], 50), (["--limit=0"], 749), (["--limit=250"], 250)]:
        events = document(remote, "events", *options)["events"]
        assert [each["id"] for each in events] == ids[-count:]
        assert ("There are older ones" in shown(remote, "events", *options)) == (count < 749)
    assert len(shown(remote, "events", "--since", "1h").splitlines()) == 1 + 749


def test_traffic_pushes_out_no_order_and_no_outage_and_the_gap_is_named(rig, remote):
    rig.redis.xadd("aj:events", {"event": "order", "action": "pause", "by": "an earlier release"})
    judge = rig.judge()
    judge.behave = failing()
    gateway = rig.start(judge)
    rig.wait_for_backend("judge", "down")
    shown(remote, "drain", "judge")
    gateway.stop()
    ids = add_events(rig, 10000)
    rig.redis.xtrim("aj:events", 10000, approximate=False)

    def lasting(view):
        kept = [each for each in view["events"] if each["event"] in ("order", "backend")]
        return [each.get("action") or each["state"] for each in kept]

    view = document(remote, "events", "--since", "1h")
    assert lasting(view) == ["pause", "down", "drain"]
    assert [each["id"] for each in view["events"][-10000:]] == ids
    assert view["keptSince"] == int(ids[0].split("-")[0])
    assert "complete only since" in shown(remote, "events", "--since", "1h").splitlines()[-1]

    journal = document(remote, "events", "--no-jobs")
    assert journal == {"events": view["events"][:-10000]}


def test_following_misses_nothing_and_survives_a_restart_of_redis(rig, remote):
    ids = add_events(rig, 3)[1:]
    follower = Running(rig, remote, "events", "--follow", "--json", "--limit", "2")
    follower.wait_for(ids[-1])
    ids += add_events(rig, 600)
    follower.wait_for(ids[-1])

    rig.redis_server.stop()
    wait_until(lambda: "waiting for Redis" in follower.complaints)
    rig.redis_server.start()
    ids += add_events(rig, 2)
    follower.wait_for(ids[-1])
    assert [json.loads(line)["id"] for line in follower.lines] == ids

    follower.process.send_signal(signal.SIGTERM)
    assert follower.wait() == -signal.SIGTERM


def test_following_ends_when_nobody_reads(rig, remote):
    command = [BINARY, "events", "--follow", "-c", remote]
    follower = subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.PIPE)
    rig.callback(follower.kill)
    assert follower.stdout.readline().startswith(b"TIME")
    follower.stdout.close()
    add_events(rig, 1)
    assert follower.wait(60) == 1


def test_looking_needs_no_secret_of_a_backend_and_creates_nothing(rig):
    backend = {"name": "far", "adapter": "jobe", "url": "${UNSET}", "api_key_file": "missing.key"}
    gateway = rig.configure(backend, runner={"key_path": "missing/identity.key"})
    private = rig.configure(backend, name="private", redis=None)
    assert aj("check", "-c", gateway.config).returncode == 2

    for command in ("jobs", "failures", "events"):
        assert document(gateway.config, command)[command] == []
        assert "no gateway is running" in complaint(private.config, command)
    assert not gateway.state.exists() and not private.state.exists() and not rig.redis.keys()


def test_trouble_with_redis_is_named(rig, remote):
    rig.redis.set("aj:schema", "2")
    assert "layout 2" in complaint(remote, "jobs") and "layout 2" in complaint(remote, "pause")
    assert rig.redis.keys() == ["aj:schema"]

    rig.redis_server.stop()
    done = aj("events", "--follow", "--json", "-c", remote)
    assert done.returncode == 1 and "cannot read Redis" in json.loads(done.stdout)["error"]


def test_ten_thousand_jobs_are_read_in_small_steps(rig, remote):
    ids = [f"job-{n:05}" for n in range(10000)]
    with rig.redis.pipeline(transaction=False) as pipeline:
        pipeline.zadd("aj:jobs", {name: n // 1000 for n, name in enumerate(ids)})
        for name in ids:
            pipeline.hset(f"aj:job:{name}", mapping={"submissionId": f"of-{name}", "state": "x"})
        pipeline.sadd(f"aj:index:held:of-{ids[-1]}", ids[-1])
        pipeline.execute()

    def counted(*arguments):
        """The document, and how many scripts and reads of a hash it took."""
        rig.redis.config_resetstat()
        view = document(remote, *arguments)
        calls = {name: stats["calls"] for name, stats in rig.redis.info("commandstats").items()}
        return view, calls["cmdstat_eval"], calls["cmdstat_hgetall"]

    view, scripts, reads = counted("jobs")
    assert [job["jobId"] for job in view["jobs"]] == ids and reads / scripts <= 250
    view, _, reads = counted("jobs", f"of-{ids[-1]}")
    assert (view["stories"][0]["jobId"], reads) == (ids[-1], 1)
    view, _, reads = counted("jobs", "--limit", "3")
    assert (view["heldJobs"], [job["jobId"] for job in view["jobs"]], reads) == (10000, ids[:3], 3)
    assert shown(remote, "jobs", "--limit", "3").endswith("the oldest 3 of 10000.\n")


@failure_is_final
def test_the_documented_acl_reads_every_public_key_and_writes_none(rig):
    gateway, _, _ = rig.start_held_job()
    rig.history(rig.submit(package=b"no archive"))
    aj("pause", "-c", gateway.config)
    rig.redis.xadd("aj:differences", {"shadow": "new"})
    wait_until(lambda: rig.redis.exists("aj:figures:backends"))
    rig.redis.set("aj:pool", "pool/lab")

    page = (ROOT / "docs/reference/redis.md").read_text()
    rig.redis.execute_command(*re.search(r"^ACL SETUSER dashboard [^`]+", page, re.M)[0].split())
    reader = redis.Redis("127.0.0.1", rig.redis_server.port, 0, "PASSWORD", username="dashboard")
    reads = {"string": ["GET"], "hash": ["HGETALL"], "set": ["SMEMBERS"], "list": ["LRANGE", 0, -1]}
    reads |= {"zset": ["ZRANGE", 0, -1], "stream": ["XRANGE", "-", "+"]}
    writes = {"string": ["SET", 1], "hash": ["HSET", 1, 1], "set": ["SADD", 1], "list": ["LPOP"]}
    writes |= {"zset": ["ZADD", 1, 1], "stream": ["XADD", "*", 1, 1]}

    def is_allowed(key, command, *arguments):
        try:
            reader.execute_command(command, key, *arguments)
            return True
        except redis.exceptions.NoPermissionError:
            return False

    types = {key: rig.redis.type(key) for key in rig.redis.keys()}
    types = {key: kind for key, kind in types.items() if kind != "none"}
    for key, kind in types.items():
        assert is_allowed(key, *reads[kind]) != key.startswith("aj:private:"), key
        assert not is_allowed(key, *writes[kind]) and not is_allowed(key, "DEL"), key
    assert not is_allowed("return 1", "EVAL", 0) and not is_allowed("ASYNC", "FLUSHALL")

    reader.client_setname("grafana")
    assert reader.time() and reader.pipeline().get("aj:schema").execute() == [b"1"]

    families = {key.split(":")[1] for key in types}
    assert families == set(re.findall(r"`aj:(\w+)", page)), "the test or the page lacks a key"
