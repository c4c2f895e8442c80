"""The JSON routes."""

import concurrent.futures
import json
import re
import signal
import socket

import pytest

from support.cli import aj
from support.waiting import wait_until
from support.web import TOKEN, Site

VIEWS = ["status", "jobs", "jobs/some-id", "failures", "events"]
ORDERS = ["pause", "resume", "backends/judge/drain", "backends/judge/enable", "jobs/some-id/retry"]


def order(site, path, token=TOKEN):
    response = site.ask(f"/api/{path}", "POST", token=token)
    return response.status, json.loads(response.text)


@pytest.mark.quick
def test_the_views_show_a_job_and_no_source_or_secret(rig):
    judge = rig.judge(env={"PASSWORD": "hunter2"})
    judge.hold()
    site = Site(rig, judge, http={"token": TOKEN})
    job = rig.submit("right, and private")
    rig.wait_for_state(job, "judging")
    assert [held["jobId"] for held in site.read("/api/jobs")["jobs"]] == [job.id]
    assert site.read("/api/status")["heldJobs"] == 1
    lease = json.loads(rig.redis.hget(f"aj:private:job:{job.id}", "claim"))["leaseToken"]
    for route in [*VIEWS, f"jobs/{job.id}", "gateway", "timeline"]:
        response = site.ask(f"/api/{route}", token=TOKEN)
        assert response.status == 200
        assert not any(word in response.text for word in ["private", "hunter2", TOKEN, lease])

    judge.release()
    assert site.read(f"/api/jobs/{job.submission_id}")["stories"][0]["jobId"] == job.id
    rig.history(job)
    events = site.read("/api/events")["events"]
    assert site.read("/api/events?limit=2")["events"] == events[-2:]
    assert site.read(f"/api/events?after={events[-3]['id']}")["events"] == events[-2:]
    assert site.read(f"/api/events?since={events[-1]['at'] + 1}")["events"] == []


def test_the_timeline_books_verdicts_and_slots(rig):
    site = Site(rig, rig.judge(slots=3))
    (story,) = rig.history(rig.submit())

    def points():
        return site.read("/api/timeline")["points"]

    (point,) = wait_until(lambda: [point for point in points() if point["delivered"]])
    assert (point["delivered"], point["failed"]) == (1, 0)
    assert 0 < point["meanMs"] == point["longestMs"] <= story["endedAt"] - story["claimedAt"]
    assert 0 <= point["busySlots"] <= 3 and 0 < point["usableSlots"] <= 3
    huge = "9" * 18
    for query in [f"since={huge}", f"until={huge}", "since=1", "until=1", "backend=%00:%ff"]:
        assert site.read(f"/api/timeline?{query}")["stepMs"] >= 10_000
    assert "Redis is unavailable" not in site.gateway.log


def test_bad_parameters_are_refused_and_leave_redis_connected(rig):
    site = Site(rig, http={"token": TOKEN}).wait_until_ready()
    huge = "9" * 30
    for query in ["limit=0", "limit=1001", "limit=-1", "limit=", "limit", f"since={huge}",
                  "since=1h", "after=x", "after=1-", "after=-1", f"after={huge}-0"]:
        refusal = site.ask(f"/api/events?{query}", token=TOKEN)
        assert refusal.status == 400 and json.loads(refusal.text)["error"], query
    assert site.ask("/api/jobs/some-id?after=1-1", token=TOKEN).status == 400
    assert site.ask("/api/jobs/private:job:1").status == site.ask("/api/jobs/").status == 404
    assert site.read(f"/api/jobs/{'x' * 5000}") == {"stories": []}
    assert site.read(f"/api/events?since={huge[:18]}&after={huge[:18]}-{huge[:18]}")["events"] == []
    assert "Redis is unavailable" not in site.gateway.log


def test_every_answer_keeps_other_sites_out(rig):
    site = Site(rig)
    for path in ["/", "/main.js", "/api/gateway", "/api/pause", "/none"]:
        headers = site.ask(path, Origin="http://other.example").headers
        assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
        assert headers["X-Content-Type-Options"] == "nosniff"
        assert not [name for name in headers if name.startswith(("Access-Control", "Set-Cookie"))]


@pytest.mark.parametrize("http", [{}, {"token": TOKEN}], ids=["kept", "configured"])
def test_reading_always_needs_a_token(rig, http):
    """A stock nginx passes requests on from loopback, and with a loopback Host."""
    site = Site(rig, http=http).wait_until_ready()
    for route in [*VIEWS, "gateway", "timeline"]:
        for host in [f"127.0.0.1:{site.port}", "proxy.example"]:
            for token, status in [(None, 401), ("0" * 32, 401), (site.token, 200)]:
                assert site.ask(f"/api/{route}", token=token, Host=host).status == status
    assert site.ask("/", Host="proxy.example").status == site.ask("/metrics").status == 200
    assert site.token not in site.gateway.log


def printed_links(site, *options):
    done = aj("status", "-c", site.gateway.config, *options)
    assert done.returncode == 0, done.stderr
    return re.findall(r"http://\S+#token=\w+", done.stdout)


@pytest.mark.parametrize("redis", [{}, {"redis": None}], ids=["shared", "private"])
def test_the_kept_token_is_read_only_private_and_lasting(rig, redis):
    site = Site(rig, **redis).wait_until_ready()
    link = site.link
    assert (site.gateway.state / "dashboard.token").stat().st_mode & 0o777 == 0o600
    assert (printed_links(site), printed_links(site, "--json")) == ([link], [])
    for path in ORDERS:
        refusal = (403, {"error": "read-only, since http.token is not set"})
        assert order(site, path, site.token) == refusal

    site.gateway.stop()
    site.start()
    assert site.link == link and site.read("/api/gateway")["maySteer"] is False


def test_the_kept_token_gives_way_to_a_configured_one_and_is_made_anew(rig):
    site = Site(rig).wait_until_ready()
    first, http = site.token, {"listen": f"127.0.0.1:{site.port}"}
    site.gateway.reload(http={**http, "token": TOKEN})
    assert site.ask("/api/gateway", token=first).status == 401 and printed_links(site) == []

    (site.gateway.state / "dashboard.token").write_text("\n")
    site.gateway.reload(http=http)
    assert site.read("/api/gateway") and printed_links(site) == [site.link]
    assert {site.ask("/api/gateway", token=old).status for old in (first, TOKEN)} == {401}


def test_commands_need_the_token_and_answer_once_obeyed(rig):
    site = Site(rig, http={"token": TOKEN}).wait_until_ready()
    for path in ORDERS:
        assert order(site, path, None)[0] == order(site, path, "wrong")[0] == 401
        assert site.ask(f"/api/{path}", token=TOKEN).status == 405
    for path, metric, value in [
        ("pause", "paused", 1),
        ("resume", "paused", 0),
        ("backends/judge/drain", 'backend_drained{backend="judge"}', 1),
        ("backends/judge/enable", 'backend_drained{backend="judge"}', 0),
    ]:
        status, answer = order(site, path)
        assert status == 200 and answer["message"]
        assert site.metrics()[metric] == value
    for path in ["backends/unknown/drain", "jobs/unknown/retry"]:
        status, answer = order(site, path)
        assert status == 409 and "unknown" in answer["error"]


def test_a_reload_replaces_the_token(rig, tmp_path):
    (tmp_path / "token").write_text("old")
    site = Site(rig, http={"token_file": str(tmp_path / "token")}).wait_until_ready()
    (tmp_path / "token").write_text(TOKEN)
    assert aj("reload", "-c", site.gateway.config).returncode == 0
    assert (order(site, "pause", "old")[0], order(site, "pause")[0]) == (401, 200)


def test_when_redis_hangs_the_waiting_requests_are_refused(rig):
    site = Site(rig, http={"token": TOKEN}).wait_until_ready()
    rig.redis_server.process.send_signal(signal.SIGSTOP)
    with concurrent.futures.ThreadPoolExecutor(len(VIEWS)) as threads:
        answers = threads.map(lambda route: site.ask(f"/api/{route}", token=TOKEN), VIEWS)
        assert {answer.status for answer in answers} == {503}
    assert order(site, "pause") == (503, {"error": "Redis is away"})
    assert site.read("/api/gateway")["redis"] is False


def test_a_stop_drops_the_waiting_requests_cleanly(rig):
    site = Site(rig, http={"token": TOKEN}).wait_until_ready()
    rig.redis_server.process.send_signal(signal.SIGSTOP)
    for request in ["GET /api/jobs", "GET /api/events", "POST /api/pause"]:
        line = rig.enter_context(socket.create_connection(("127.0.0.1", site.port)))
        line.sendall(f"{request} HTTP/1.0\r\nAuthorization: Bearer {TOKEN}\r\n\r\n".encode())
    assert site.ask("/healthz").status == 200
    site.gateway.stop()
