"""Failures, requeues and `rejudge` on a real Server. CONTRIBUTING.md says how to run it."""

import json
import os

import pytest

from support.cli import aj
from support.console import document, shown
from support.puppet import failing, is_probe, judge_well
from support.real_server import RealServer, client_package
from support.waiting import wait_until

SETTINGS = ["SERVER_URL", "SERVER_LOGIN", "SERVER_PASSWORD"]
SERVER_URL, LOGIN, PASSWORD = values = [os.environ.get(f"AJ_TEST_{s}") for s in SETTINGS]

pytestmark = [
    pytest.mark.skipif(not all(values), reason="needs AJ_TEST_" + ", AJ_TEST_".join(SETTINGS)),
    pytest.mark.xdist_group("real-server"),  # two gateways would take each other's jobs
]


def test_failures_follow_the_servers_requeue_and_rejudge(rig):
    def fates():
        rows = document(config, "failures")["submissions"]
        nows = {each["submissionId"]: each["failure"]["now"] for each in rows}
        return [nows.get(each.id) for each in (crashing, ordered)]

    def submit():
        return server.submit(assignment, "right", "main.py", "python3")

    def fail_when_held(submission):
        wait_until(lambda: submission.id in shown(config, "jobs"))
        shown(config, "fail", submission.id[-8:])

    server = RealServer(SERVER_URL, LOGIN, PASSWORD)
    package = client_package({"groups": [{"group": 1, "points": 100}]}, {"1a": (b"one", b"one")})
    assignment = server.create_assignment(server.create_problem(package))
    judge = rig.judge(slots=2)
    gateway = rig.start(judge, server={"url": SERVER_URL})
    config = gateway.config
    gateway.wait_for_log("waiting for approval")
    server.approve_runner(gateway.fingerprint)
    rig.callback(server.revoke_runner, gateway.fingerprint)

    judge.behave = failing(when=lambda question: not is_probe(question))
    crashing = submit()
    assert server.wait_for_result(crashing).state == "failed"
    judge.behave = judge_well
    judge.hold()
    ordered = submit()
    fail_when_held(ordered)
    assert server.wait_for_result(ordered).state == "failed"

    wait_until(lambda: fates() == ["needsRejudge"] * 2)
    for submission in (crashing, ordered):
        reports = document(config, "failures")["failures"]
        requeued = [each["requeued"] for each in reports if each["submissionId"] == submission.id]
        assert requeued in ([False], [True] * 4 + [False])  # before 0.1 a failure is final

    judge.release()
    ours = [crashing.id, ordered.id]  # the Server may have had other jobs in its queue
    done = aj("rejudge", *ours, "--failed", "--login", LOGIN, "--yes", "--json", "-c", config,
              env={"AJ_MANAGER_PASSWORD": PASSWORD})
    assert done.returncode == 0, done.stderr
    rows = json.loads(done.stdout)["submissions"]
    assert [(row["submissionId"], row["newVerdict"], row["newScore"]) for row in rows] == [
        (crashing.id, "Accepted", 100), (ordered.id, "Accepted", 100)
    ]
    for submission in (crashing, ordered):
        assert server.result(submission).verdict == "Accepted"
        assert server.call("GET", f"/submissions/{submission.id}")["attempts"] == 2
    assert fates() == ["judged"] * 2
