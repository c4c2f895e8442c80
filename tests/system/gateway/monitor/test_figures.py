"""The figures over time: in Redis, in the route, and in the Grafana dashboard for Redis."""

import json
import math
import random
import re

import pytest
import redis

from support.cli import ROOT
from support.console import shown
from support.waiting import wait_until
from support.web import Site

STEP, HOUR = 10_000, 3_600_000
ADD = (ROOT / "gateway/redis/scripts/add_figures.lua").read_text()
MANUAL = (ROOT / "docs/reference/redis.md").read_text()
GRAFANA = json.loads((ROOT / "deploy/monitoring/grafana-redis.json").read_text())


def now(rig):
    return rig.redis.time()[0] * 1000


def total(site, query=""):
    return site.read(f"/api/timeline?{query}")["total"]


def test_they_cover_replicas_and_each_backend_and_outlast_a_restart(rig):
    executor = rig.judge("run", slots=3)
    grader = rig.judge("grade", "grader", problem_types=["e@1"])
    site = Site(rig, executor, grader, runner={"key_path": str(rig.folder / "shared.key")})
    other = rig.start_replica("other", executor, grader)
    jobs = [rig.submit(source) for source in ["right"] * 4 + ["wrong"] * 2]
    jobs.append(rig.submit("Brilliant", problem_type="e@1"))
    stories = [rig.history(job)[0] for job in jobs]
    rig.failure(rig.submit(package=b"no zip"))
    rig.let_time_pass()
    other.stop()
    site.gateway.stop()
    site.start()
    site.wait_until_ready()

    pool = total(site)
    assert (pool["delivered"], pool["failed"]) == (7, 5)
    assert pool["verdicts"] == {"Accepted": 4, "Wrong answer": 2, "other": 1}
    times = sorted(story["endedAt"] - story["claimedAt"] for story in stories)
    assert pool["totalMedianMs"] == pytest.approx(times[3], rel=0.1, abs=50)
    assert 0 < pool["busySlots"] <= 4 and 0 < pool["usableSlots"] <= 4.1
    run, grade = total(site, "backend=run"), total(site, "backend=grade")
    assert (run["delivered"], run["gradeMs"]) == (6, 0)
    assert (grade["delivered"], grade["compileMs"]) == (1, 0) and grade["gradeMs"] > 0
    assert site.read("/api/timeline")["backends"] == ["grade", "run"]
    assert site.read("/api/timeline?backend=none")["points"] == []
    assert total(site, f"until={stories[0]['claimedAt'] - HOUR}")["delivered"] == 0


def share_of(times):
    bins = " ".join(f"{round(4 * math.log2(ms))}:1" for ms in times)
    counts = {"delivered": len(times), "longestMs": max(times), "waitMs": sum(times)}
    return json.dumps({**counts, "spanMs": STEP, "busyMs": 2 * STEP, "totalBins": bins})


def add_step(rig, at, share):
    """As if a gateway had sent it in the step that ends at that time."""
    keys = ["aj:private:figures:10s", "aj:private:figures:1h", "aj:figures:backends"]
    script = ADD.replace("redis.call('TIME')[1]", str(at // 1000 - 1))
    fixed = ["aj:figures:10s", "aj:figures:1h", 12 * HOUR, 90 * 24 * HOUR]
    rig.redis.eval(script, len(keys), *keys, *fixed, "", share, "old", share)


def test_steps_add_up_to_hours_and_percentiles_are_within_a_tenth(rig):
    chance = random.Random(1)
    start = now(rig) // HOUR * HOUR - 3 * HOUR
    steps = [[int(chance.lognormvariate(8, 1)) + 1 for _ in range(5)] for _ in range(400)]
    for index, times in enumerate(steps, 1):
        add_step(rig, start + index * STEP, share_of(times))
    site = Site(rig).wait_until_ready()
    wait_until(lambda: rig.redis.xlen("aj:figures:1h:old") == 2)

    first = sorted(ms for times in steps[:360] for ms in times)
    (id, stored), _ = rig.redis.xrange("aj:figures:1h:old")
    assert id == f"{start + HOUR}-0" and (stored["delivered"], stored["busySlots"]) == ("1800", "2")
    assert int(stored["totalMedianMs"]) == pytest.approx(first[899], rel=0.1)
    assert int(stored["totalP95Ms"]) == pytest.approx(first[1709], rel=0.1)
    assert 0 < rig.redis.ttl("aj:figures:10s:old") <= 12 * 3600 < rig.redis.ttl("aj:figures:1h")

    fine = site.read(f"/api/timeline?backend=old&since={start}&until={start + HOUR}")
    coarse = site.read(f"/api/timeline?backend=old&since={start - 24 * HOUR}")
    assert (fine["stepMs"], len(fine["points"])) == (30_000, 120)
    assert (coarse["stepMs"], coarse["total"]["delivered"]) == (HOUR, 2000)
    for read in fine["total"], coarse["points"][0]:
        assert (read["longestMs"], read["meanMs"]) == (first[-1], sum(first) // 1800)
        for field in "delivered", "totalMedianMs", "totalP95Ms", "busySlots":
            assert read[field] == float(stored[field])


def test_a_clock_that_has_gone_back_does_not_cost_the_link(rig):
    for index in range(3):
        add_step(rig, now(rig) // STEP * STEP + 2 * HOUR + index * STEP, share_of([5]))
    gateway = rig.start(rig.judge())
    seen = set()
    wait_until(lambda: seen.add(rig.redis.hget("aj:private:figures:10s", ":at")) or len(seen) == 3)
    assert "Redis is unavailable" not in gateway.log


def test_the_read_only_account_answers_every_query_of_the_grafana_dashboard(rig):
    rig.redis.execute_command(*re.search(r"^ACL SETUSER dashboard [^`]+", MANUAL, re.M)[0].split())
    reader = redis.Redis("127.0.0.1", rig.redis_server.port, username="dashboard",
                         password="PASSWORD", decode_responses=True)
    judge = rig.judge()
    site = Site(rig, judge).wait_until_ready()
    assert rig.verdict(rig.submit()) == "Accepted"
    rig.failure(rig.submit(package=b"no zip"))
    wait_until(lambda: "verdict:Accepted" in str(reader.xrange("aj:figures:10s:judge")))
    shown(site.gateway.config, "drain", "judge", "--reason", "for the journal")

    def expand(text):
        return text.replace("$namespace", "aj").replace("$step", "10s").replace("$backend", "judge")

    variable = GRAFANA["templating"]["list"][-1]
    assert set(reader.execute_command(*expand(variable["query"]).split())) == {"judge"}
    for panel in GRAFANA["panels"]:
        ((target,), (keep,)) = panel["targets"], panel["transformations"]
        entries = getattr(reader, target["command"])(expand(target["keyName"]))
        fields = {field for _, entry in entries for field in entry}
        wanted = keep["options"]["include"]["pattern"][2:-2].split("|")[1:]
        found = [any(re.fullmatch(pattern, field) for field in fields) for pattern in wanted]
        assert all(found) if panel["type"] == "timeseries" else any(found), panel["title"]
        for field in fields:
            assert f"`{re.sub(':.*', ':<verdict>', field)}`" in MANUAL
    assert total(site)["delivered"] == 1
