"""Whatever comes from the Server's direction, it is never a verdict or a crash."""

import json
import uuid
from dataclasses import replace

import pytest

from practice.server import faults
from support.packages import MIB, make_package
from support.rig import PACKAGE
from support.waiting import wait_until

ROUTES = ["challenge", "register", "token", "claim", "download", "upload", "attach", "report"]
NOISE = {
    "html-502": faults.ProxyPage(502),
    "html-404": faults.ProxyPage(404),
    "html-413": faults.ProxyPage(413),
    "html-200": faults.ProxyPage(200),
    "storage": faults.Refuse(503, "storage.unavailable"),
    "dropped": faults.DropRequest(),
    "endless": faults.EndlessBody(),
    "cut-json": faults.RawBody(b'{"jobId": "a'),
    "other-json": faults.RawBody(b'{"hello": "world"}'),
    "deep-json": faults.RawBody(b"[" * 100000),
    "not-utf8": faults.RawBody(b"\xff\xfe\x00\x1b[2J\n", status=500),
}


def assert_judged_once(rig, judge, job):
    assert rig.verdict(job) == "Accepted"
    assert len(judge.jobs) == len(job.reports) == len(job.lease_tokens) == 1
    assert set(job.attachments) == {"log", "details"}


@pytest.mark.parametrize("noise", NOISE)
def test_noise_on_every_call_costs_only_time(rig, noise):
    injections = [rig.server.inject(route, NOISE[noise], times=2) for route in ROUTES]
    judge = rig.judge()
    gateway = rig.start(judge)

    assert_judged_once(rig, judge, rig.submit())
    assert all(injection.hits == 2 for injection in injections)
    assert all(line[:2] == "20" and line.isprintable() for line in gateway.log.split("\n"))


@pytest.mark.every_generation
@pytest.mark.parametrize("fault", [faults.DropAnswer(), faults.CutOffBody()], ids=["lost", "cut"])
def test_each_step_of_a_delivery_can_be_repeated(rig, fault):
    for route in ["token", "download", "upload", "attach", "report"]:
        rig.server.inject(route, fault, times=3 if route == "attach" else 2)
    judge = rig.judge()
    rig.start(judge)
    job = rig.submit()

    assert_judged_once(rig, judge, job)
    assert rig.history(job)[0]["state"] == "delivered"


class Echo(faults.Fault):
    """A proxy's plain error page, which repeats a part of the request."""

    def __init__(self, part):
        self.part = part

    def see(self, call):
        self.page = self.part(call).encode()
        return True

    def apply(self, handle):
        return faults.RawBody(self.page, 502, "text/plain").apply(handle)


@pytest.mark.parametrize(
    "part",
    [lambda call: call.headers["Authorization"], lambda call: json.dumps(call.body)],
    ids=["token", "lease"],
)
def test_a_secret_that_a_proxy_repeats_is_not_logged(rig, part):
    echo = Echo(part)
    rig.server.inject("report", echo, when=echo.see)
    gateway = rig.start(rig.judge())
    job = rig.submit()

    assert rig.verdict(job) == "Accepted" and "HTTP 502" in gateway.log
    assert "Bearer" not in gateway.log and echo.page[:40].decode() not in gateway.log


def test_an_outage_is_waited_out(rig):
    judge = rig.judge()
    judge.hold()
    gateway = rig.start(judge, jobs={"patience": "1s"})
    job = rig.submit()
    wait_until(lambda: judge.jobs)

    rig.server.stop()
    judge.release()
    gateway.wait_for_log("is unavailable")
    rig.let_time_pass()
    rig.server.start()
    assert_judged_once(rig, judge, job)


def is_for(stored):
    return lambda call: call.target_id == stored.id


@pytest.mark.parametrize("generation", ["0.0"])
@pytest.mark.parametrize("which", ["source", "package"])
@pytest.mark.parametrize(
    "fault, reason",
    [
        (faults.CorruptBody(), "checksum mismatch"),
        (faults.EndlessBody(), "longer than"),
        (faults.Refuse(404, "not_found"), "is not on the Server"),
    ],
    ids=["corrupt", "endless", "missing"],
)
def test_a_file_that_never_arrives_whole_is_a_named_failure(rig, which, fault, reason):
    job = rig.submit()
    rig.server.inject("download", fault, times=None, when=is_for(getattr(job, which)))
    judge = rig.judge()
    gateway = rig.start(judge)

    assert f"the {which} " in rig.failure(job) and reason in job.failure_reason
    assert not judge.jobs and not list(gateway.state.glob("cache/*.part"))


class OverTheLimit(faults.Fault):
    def apply(self, handle):
        return replace(handle(), length=129 * MIB)


@pytest.mark.parametrize("generation", ["0.0"])
def test_a_package_that_is_too_large_is_refused_at_its_first_byte(rig):
    job = rig.submit()
    injection = rig.server.inject("download", OverTheLimit(), times=None, when=is_for(job.package))
    rig.start(rig.judge())

    assert "too large" in rig.failure(job) and "128 MiB" in job.failure_reason
    assert injection.hits <= len(job.lease_tokens)


@pytest.mark.parametrize("generation", ["0.0"])
@pytest.mark.parametrize("fault", [faults.ProxyPage(500), faults.CutOffBody()], ids=["500", "cut"])
@pytest.mark.parametrize("patience", ["1s", "1h"])
def test_a_file_that_the_server_cannot_serve_blocks_no_other_job(rig, fault, patience):
    stuck = [rig.submit() for _ in range(4)]
    for job in stuck:
        rig.server.inject("download", fault, times=None, when=is_for(job.source))
    rig.start(rig.judge(), jobs={"patience": patience}, server={"lease": "1s"})

    assert rig.verdict(rig.submit()) == "Accepted"
    if patience == "1s":
        assert all("the source cannot be fetched" in rig.failure(job) for job in stuck)


def test_an_outage_of_the_storage_outlasts_the_patience(rig):
    outage = rig.server.inject("download", faults.Refuse(503, "storage.unavailable"), times=None)
    judge = rig.judge()
    rig.start(judge, jobs={"patience": "1s"}, server={"lease": "1s"})
    job = rig.submit()
    wait_until(lambda: outage.hits >= 12)

    outage.clear()
    assert_judged_once(rig, judge, job)


def test_a_file_hidden_by_an_expired_lease_is_fetched_after_a_renewal(rig):
    slow = faults.Hold()
    rig.server.inject("download", slow, times=2)
    judge = rig.judge()
    rig.start(judge)
    job = rig.submit()
    wait_until(lambda: slow.held == 2)

    rig.server.expire_lease(job, collect=False)
    slow.release()
    assert_judged_once(rig, judge, job)
    assert job.renewals


@pytest.mark.parametrize("status", [403, 413, 500])
def test_an_attachment_that_never_gets_through_does_not_hold_the_verdict_back(rig, status):
    rig.server.inject("upload", faults.ProxyPage(status), times=None)
    gateway = rig.start(rig.judge(), jobs={"patience": "1s"}, server={"lease": "1s"})
    job = rig.submit()

    assert rig.verdict(job) == "Accepted" and not job.attachments
    assert "is reported without its details" in gateway.log


@pytest.mark.parametrize(
    "change, reason",
    [
        ({"files": []}, "has no file"),
        ({"packageSha256": "../../x"}, "checksum for the package"),
        ({"problemType": 7}, "no problem type"),
    ],
)
def test_a_malformed_job_is_reported_as_a_failure(rig, change, reason):
    source = {"name": "source", "fileName": "a.py", "fileId": "f", "sha256": "0" * 64}
    claim = {"jobId": str(uuid.uuid4()), "leaseToken": "t", "problemType": "standard-io@1"}
    claim.update({"files": [source], "packageFileId": "p", "packageSha256": "0" * 64, **change})
    rig.server.inject("claim", faults.RawBody(json.dumps(claim).encode()))
    rig.server.inject("attach", faults.Refuse(409, "attempt.file.duplicate"))
    rig.start(rig.judge())

    report = wait_until(lambda: rig.server.calls_to("report"))[0].body
    assert report["infrastructureFailure"] and reason in report["failureReason"]


def test_a_job_id_that_is_a_path_is_not_used(rig):
    claim = {"jobId": "../../x", "leaseToken": "t"}
    rig.server.inject("claim", faults.RawBody(json.dumps(claim).encode()), times=4)
    gateway = rig.start(rig.judge())

    assert rig.verdict(rig.submit()) == "Accepted"
    claims = rig.server.calls_to("claim")
    assert claims[4].time - claims[0].time > 1
    assert "without a usable id" in gateway.log


@pytest.mark.parametrize("generation", ["0.0"])
@pytest.mark.parametrize(
    "package, language, reason",
    [
        (b"<html>not a package</html>", "python3", "ZIP"),
        (None, "python3", "has no package"),
        (PACKAGE, None, "names no language"),
        (PACKAGE, "co\nbol\x1b[2J", "is unknown"),
        (make_package({"1a": ("", "")}, colour="red"), "python3", "colour"),
    ],
    ids=["no-zip", "no-package", "no-language", "odd-language", "unknown-key"],
)
def test_a_job_that_can_never_be_judged_fails_at_once(rig, package, language, reason):
    judge = rig.judge()
    gateway = rig.start(judge)

    assert reason in rig.failure(rig.submit(package=package, language=language))
    assert not judge.jobs and "\x1b" not in gateway.log
    assert rig.verdict(rig.submit()) == "Accepted"


@pytest.mark.parametrize("name", ["../../evil.py", "-rf.py", "zażółć gęślą.PY", ".py.py"])
def test_a_participants_file_name_is_only_text(rig, name):
    grader = rig.judge(kind="grader")
    gateway = rig.start(grader)

    assert rig.verdict(rig.submit("Fine", name=name)) == "Fine"
    (asked,) = grader.jobs
    assert asked["fileName"] == name
    assert asked["source"].startswith(f"{gateway.state}/") and asked["source"].endswith("/source")
