"""The records of finished jobs: `history`, `failures`, ids, their size, and erasing them."""

import csv
import io
import json
import random
import re
import subprocess

import pytest
import redis

from support.cli import ENVIRONMENT, ROOT, aj
from support.console import complaint, document, shown
from support.packages import make_package
from support.stories import file_stories, now_ms, story
from support.waiting import wait_until
from support.web import TOKEN, Site

HOUR = 3600000


def listed(config, *options):
    return [each["submissionId"] for each in document(config, "history", *options)["submissions"]]


def fates(config):
    rows = document(config, "failures")["submissions"]
    return {each["submissionId"]: each["failure"]["now"] for each in rows}


@pytest.mark.quick
def test_filters_look_at_the_latest_result(rig, remote):
    now = now_ms()
    helped = [{"state": "staged", "facts": {"backends": ["a", "b"]}}]
    file_stories(rig.redis, [
        story("old", now - 30 * HOUR, "Wrong answer", "a"),
        story("mended", now - 9 * HOUR, "Wrong answer", "a"),
        story("shared", now - 3 * HOUR, "Wrong answer", "b", steps=helped, language="cpp17"),
        story("failed", now - 2 * HOUR, None, "a"),
        story("mended", now - HOUR, "Accepted", "b", job="second"),
        story("mended", now, "Runtime error", "a", job="third", state="lost"),
        story("never-reported", now, state="released"),
    ])

    assert listed(remote) == ["mended", "failed", "shared", "old"]
    assert listed(remote, "--backend", "A") == ["failed", "shared", "old"]
    assert listed(remote, "--verdict", "wrong answer", "--since", "1d") == ["shared"]
    assert listed(remote, "--language", "cpp17") == ["shared"]
    assert listed(remote, "--failed") == ["failed"]
    assert listed(remote, "--since", "4h", "--until", "90m") == ["failed", "shared"]
    assert listed(remote, "old", "MENDED", "failed", "--backend", "a") == ["old", "failed"]

    mended, failed = document(remote, "history", "--limit", "2")["submissions"]
    assert (mended["backend"], mended["verdict"], mended["score"]) == ("b", "Accepted", 100)
    assert (failed["verdict"], failed["score"]) == (None, None)
    table = shown(remote, "history", "--limit", "2")
    assert "rejudged; was Wrong answer" in table and "There are older ones" in table
    assert "Their verdicts are: Accepted, Wrong" in shown(remote, "history", "--verdict", "WA")
    assert "--backend is empty" in complaint(remote, "history", "--backend", "")
    assert "--until takes" in complaint(remote, "history", "--since=1h", "--until=2h", status=2)


def test_any_range_is_listed_whole_and_reads_little_else(rig, remote):
    chance, start = random.Random(1), 1896091200
    seconds = [chance.choice([5, chance.randrange(60)]) for _ in range(2500)]
    times = {f"s{n}": (start + second) * 1000 for n, second in enumerate(seconds)}
    file_stories(rig.redis, [story(name, at) for name, at in times.items()])

    for first, last in [(0, 59), (5, 5), (6, 20), (0, 4), (59, 59)]:
        rig.redis.config_resetstat()
        found = listed(remote, f"--since=2030-01-31T12:00:{first:02}Z",
                       f"--until=2030-01-31T12:00:{last:02}Z")
        wanted = {name for name, at in times.items() if first <= at / 1000 - start <= last}
        assert sorted(found) == sorted(wanted)
        assert [times[name] for name in found] == sorted(map(times.get, found), reverse=True)
    calls = rig.redis.info("commandstats")
    assert calls["cmdstat_hget"]["calls"] < len(wanted) + 5 and "cmdstat_scan" not in calls

    for key in ("aj:private:summaries", "aj:private:history", "aj:index:finished"):
        before = rig.redis.hget("aj:private:history", "bytes")
        rig.redis.delete(key)
        assert len(listed(remote)) == 2500
        assert rig.redis.hget("aj:private:history", "bytes") == before


def test_a_judges_text_stays_text_in_csv(rig, remote):
    texts = ["=1+1", " @SUM(A1)", "-2", "\t=1", 'a "b", c\r\n=d', "\x1b[2Jżółć"]
    file_stories(rig.redis, [story(f"v{n}", 9000 - n, text) for n, text in enumerate(texts)])
    file_stories(rig.redis, [story("f", 1000, None, reason="+cmd", language="=x")])

    *rows, failed = csv.DictReader(io.StringIO(shown(remote, "history", "--csv")))
    assert [row["verdict"] for row in rows] == [
        "'=1+1", "' @SUM(A1)", "'-2", "\\u0009=1", 'a "b", c\\u000d\\n=d', "\\u001b[2Jżółć"
    ]
    assert rows[0]["score"] == "100"
    assert (failed["failureReason"], failed["language"], failed["score"]) == ("'+cmd", "'=x", "")
    assert [each["verdict"] for each in document(remote, "history")["submissions"]][:-1] == texts
    assert shown(remote, "history", "--csv", "--backend", "none").count("\n") == 1


def test_an_id_is_found_by_its_start_or_end_in_any_case(rig, remote):
    one, other = "0199aaaa-0000-7000-8000-1a2b55525dc5", "0199aaaa-0000-7000-8000-ffffffffffff"
    job = "0199bbbb-0000-7000-8000-00000000cafe"
    file_stories(rig.redis, [story(one, 1000, job=job), story(other, 1000)])
    rig.redis.mset({f"aj:other:{n}": n for n in range(12000)})

    for text in [one.upper(), "…55525dc5", "...55525DC5", " 55525dc5\n", "0199BB…", "cafe"]:
        assert [each["jobId"] for each in document(remote, "jobs", text)["stories"]] == [job], text
    assert listed(remote, "CAFE") == [one]

    for command in ("jobs", "history", "dismiss", "forget"):
        said = complaint(remote, command, "0199aaaa")
        assert "fits several" in said and one in said and other in said
    matches = json.loads(aj("jobs", "0199aaaa", "--json", "-c", remote).stdout)["matches"]
    assert {each["submissionId"] for each in matches} == {one, other}
    for text in ["55525dc5…", "7000", "*dc5", "[0-9]*", ""]:
        assert "no job or submission" in complaint(remote, "jobs", text)
    assert "needs 4 characters" in complaint(remote, "jobs", "dc5")


def test_fail_holds_through_every_delivery_and_can_be_dismissed(rig, remote):
    _, judge, job = rig.start_held_job()
    assert job.id in shown(remote, "retry", job.submission_id[:8].upper())
    wait_until(lambda: len(judge.jobs) == 2)
    shown(remote, "fail", f"…{job.id[-8:]}", "--reason", "it hangs")

    assert rig.failure(job) == "failed by an operator: it hangs"
    assert [each["requeued"] for each in rig.history(job, 5)] == [True] * 4 + [False]
    assert len(judge.jobs) == 2

    view = document(remote, "failures")
    assert [each["requeued"] for each in view["failures"]] == [True] * 4 + [False]
    assert (view["needRejudge"], view["submissions"][0]["failure"]["times"]) == (1, 5)

    assert job.submission_id in shown(remote, "dismiss", job.id[-8:], "--reason", "by hand")
    view = document(remote, "failures")
    assert view["needRejudge"] == document(remote, "status")["needRejudge"] == 0
    assert view["submissions"][0]["failure"]["dismissed"]["reason"] == "by hand"
    assert all(each["dismissed"] and not each["needsRejudge"] for each in view["failures"])
    assert document(remote, "events", "--no-jobs")["events"][-1]["action"] == "dismiss"


def test_a_failure_that_the_server_has_requeued_needs_no_rejudge(rig, remote):
    _, judge, job = rig.start_held_job()
    shown(remote, "pause")
    wait_until(lambda: not rig.server.open_claims)
    shown(remote, "fail", job.id)
    rig.history(job)

    assert job.state == "queued" and fates(remote) == {job.submission_id: "requeued"}
    assert "need a rejudge: 0 of 1" in shown(remote, "failures")


def test_the_list_of_failures_is_whole_and_puts_those_to_act_on_first(rig, remote):
    now = now_ms()
    stories = []
    for n in range(600):
        reason = f"exit status {n}" if n % 3 else "the package is broken"
        tries = [story(f"s{n}", now - HOUR + n, None, reason=reason, requeued=True)] * 4
        stories += [*tries, {**tries[0], "requeued": False}]
    stories += [story("judged", now - 9, None), story("judged", now - 8, job="again")]
    stories += [story("late", now - 7, None, requeued=r) for r in (False, True)]
    file_stories(rig.redis, stories)

    view = document(remote, "failures")
    nows = [each["failure"]["now"] for each in view["submissions"]]
    assert nows == ["needsRejudge"] * 601 + ["judged"] and view["needRejudge"] == 601
    assert [cause["count"] for cause in view["causes"]] == [400, 200, 1]
    _, *command = view["causes"][2]["command"].split()
    assert [e["submissionId"] for e in document(remote, *command, "--dry-run")["submissions"]] == [
        "late"
    ]
    assert "whose latest result is a failure" in complaint(remote, "dismiss", "judged")


def test_the_api_has_the_same_lists_and_search(rig):
    now = now_ms()
    file_stories(rig.redis, [story(f"id-{n}abc", now - n, None) for n in range(3)])
    file_stories(rig.redis, [story("other", now, "Wrong answer")])
    site = Site(rig, http={"token": TOKEN}).wait_until_ready()

    def ids(view):
        return [each["submissionId"] for each in view["submissions"]]

    assert ids(site.read("/api/history?verdict=wrong%20answer")) == ["other"]
    assert ids(site.read(f"/api/history?failed=1&until={now - 1}")) == ["id-1abc", "id-2abc"]
    assert site.read("/api/jobs/%E2%80%A61ABC")["stories"][0]["submissionId"] == "id-1abc"
    assert len(site.read("/api/jobs/job-of-id")["matches"]) == 3

    assert site.ask("/api/failed/0abc/dismiss", "POST").status == 401
    assert site.ask("/api/failed/0abc/dismiss", "POST", token=TOKEN).status == 200
    view = site.read("/api/failed?limit=1")
    assert (ids(view), view["needRejudge"], view["more"]) == (["id-1abc"], 2, True)
    assert site.read("/api/journal")["events"][-1]["target"] == "id-0abc"


def test_a_story_has_the_limits_and_each_tests_outcome(rig, remote):
    tests = {"1a": ("one", "one"), "1b": ("two", "one"), "2a": ("x", "x")}
    groups = [{"group": 1, "points": 1}, {"group": 2, "points": 1, "limits": {"timeMs": 2500}}]
    rig.start(rig.judge())
    job = rig.submit(package=make_package(tests, groups=groups))

    (facts,) = [step["facts"] for step in rig.history(job)[0]["steps"] if "facts" in step]
    assert facts["outcomes"] == {"passed": "1a 2a", "wrongAnswer": "1b"}
    assert facts["limits"] == job.details["limits"]
    assert facts["groupLimits"] == {"2": {**facts["limits"], "timeMs": 2500}}


def test_the_oldest_make_room_and_redis_stays_within_the_size(rig, remote):
    def history_memory():
        keys = [key for key in rig.redis.keys() if re.match("aj:(history|index|private:summ)", key)]
        return sum(rig.redis.memory_usage(key, samples=0) for key in keys)

    now = now_ms()
    file_stories(rig.redis, [story(f"s{n}", now - HOUR + n) for n in range(2000)])
    gateway = rig.start(rig.judge(), jobs={"history_size": "1MiB"})
    wait_until(lambda: 0 < int(rig.redis.hget("aj:private:history", "bytes") or 0) <= 1 << 20
               and rig.redis.hget("aj:private:history", "keptSince"))
    job = rig.submit()
    rig.history(job)

    newest, *kept = listed(remote)
    assert newest == job.submission_id
    assert kept == [f"s{n}" for n in range(1999, 1999 - len(kept), -1)]
    assert len(rig.redis.keys("aj:history:*")) == len(rig.redis.keys("aj:index:ended:*"))
    assert len(rig.redis.keys("aj:history:*")) == len(kept) + 1
    assert 1 << 19 < history_memory() <= 1 << 20
    assert "complete only since" in shown(remote, "history", "--since", "2h")

    gateway.reload(jobs={"history": "30m"})
    wait_until(lambda: listed(remote) == [job.submission_id])
    wait_until(lambda: "keptSince" not in document(remote, "history"))


def test_an_account_from_the_first_release_keeps_working(rig):
    page = (ROOT / "docs/reference/redis.md").read_text()
    rules = re.search(r"^ACL SETUSER gateway [^`]+", page, re.M)[0].split()
    rig.redis.execute_command(*rules, "-scan", "-xlen", "-xdel")
    account = {"url": rig.redis_server.url, "username": "gateway", "password": "PASSWORD"}
    gateway = rig.start(rig.judge(), redis=account)
    job = rig.submit()
    rig.history(job)

    done = aj("history", "-c", gateway.config)
    assert job.submission_id in done.stdout and "+scan" in done.stderr
    assert document(gateway.config, "events")["events"]
    assert "+scan" in gateway.log and "Redis is unavailable" not in gateway.log


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("generation", ["0.0"])
def test_forget_leaves_no_trace_in_redis_or_its_files(rig):
    judge = rig.judge(slots=2)
    gateway = rig.start(judge, redis=None)
    kept, judged = rig.submit(), rig.submit()
    assert rig.verdict(kept) == rig.verdict(judged) == "Accepted"
    judge.hold()
    failed = rig.submit()
    wait_until(lambda: failed.progress_calls)
    assert "is being judged" in complaint(gateway.config, "forget", failed.submission_id)
    shown(gateway.config, "fail", failed.id, "--reason", "Jan Kowalski cheats")
    wait_until(lambda: len(listed(gateway.config)) == 3)

    said = shown(gateway.config, "forget", judged.id[-8:], failed.submission_id)
    assert judged.submission_id in said and failed.submission_id in said
    assert listed(gateway.config) == [kept.submission_id]
    assert document(gateway.config, "failures")["failures"] == []

    traces = [judged.id, judged.submission_id, failed.id, failed.submission_id, "Kowalski"]
    on_disk = b"".join(files_of(gateway.state / "redis").values())
    assert kept.id.encode() in on_disk and not [t for t in traces if t.encode() in on_disk]
    assert "nothing is kept" in complaint(gateway.config, "forget", judged.submission_id)


def test_a_stopped_gateways_private_redis_can_be_looked_at(rig):
    gateway = rig.start(rig.judge(), redis=None)
    job = rig.submit()
    wait_until(lambda: job.finished and listed(gateway.config))
    with redis.Redis(unix_socket_path=str(gateway.state / "redis/redis.sock")) as private:
        assert int(private.config_get("maxmemory")["maxmemory"]) > 0
    gateway.stop()
    before = files_of(gateway.state)
    scratch = rig.folder / "tmp"
    scratch.mkdir()

    for command in (["history"], ["jobs", job.id[-8:]], ["events"]):
        assert job.id in shown(gateway.config, *command, "--json", env={"TMPDIR": str(scratch)})
    assert document(gateway.config, "failures")["submissions"] == []
    for command in (["status"], ["pause"], ["forget", job.id], ["events", "--follow"]):
        assert "no gateway is running" in complaint(gateway.config, *command)
    assert files_of(gateway.state) == before and not list(scratch.iterdir())

    max(gateway.state.rglob("*.aof")).write_text("*1\r\nnonsense\r\n")
    assert "its data cannot be loaded" in complaint(gateway.config, "history")


def test_the_manuals_backup_restores_a_gateway_elsewhere(rig):
    def follow_manual(heading, state):
        page = (ROOT / "docs/guides/backup.md").read_text()
        script = re.search(rf"^## {heading}\n.*?```sh\n(.*?)```", page, re.S | re.M)[1]
        script = script.replace("/var/lib/aj-gateway", str(state))
        subprocess.run(["sh", "-ec", script], cwd=rig.folder, env=ENVIRONMENT, check=True)

    judge = rig.judge()
    first = rig.start(judge, redis=None)
    done = rig.submit()
    rig.verdict(done)
    judge.hold()
    held = rig.submit()
    wait_until(lambda: held.progress_calls)
    shown(first.config, "pause")
    fingerprint = first.fingerprint
    follow_manual("Backing up", first.state)
    first.kill()
    first.kill_private_redis()

    second = rig.configure(judge, name="moved", redis=None)
    follow_manual("Restoring", second.state)
    assert listed(second.config) == [done.submission_id]
    judge.release()
    second.start()
    assert second.fingerprint == fingerprint
    assert rig.verdict(held) == "Accepted" and held.deliveries == 1
    assert "paused" in document(second.config, "status")["control"]
    assert document(second.config, "jobs", done.id)["stories"]
