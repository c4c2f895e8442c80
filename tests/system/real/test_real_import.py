"""`import --push` on a real AlgoJudge Server, and submissions to it on a real Jobe."""

import json
import os
import secrets

import pytest
from support.cli import ROOT, aj
from support.gateway import Gateway
from support.real_server import Problem, RealServer

SETTINGS = ["SERVER_URL", "SERVER_LOGIN", "SERVER_PASSWORD", "JOBE_URL"]
URL, LOGIN, PASSWORD, JOBE = values = [os.environ.get(f"AJ_TEST_{name}") for name in SETTINGS]
PROBLEM = ROOT / "tests/samples/formats/kattis"
SOLUTIONS = [
    ("accepted/plus.py", "Accepted", 1),
    ("partially_accepted/small.py", "Wrong answer", 0.3),
]

pytestmark = [
    pytest.mark.skipif(not all(values), reason="needs AJ_TEST_" + ", AJ_TEST_".join(SETTINGS)),
    pytest.mark.xdist_group("real-server"),
]


def test_an_imported_problem_is_pushed_once_and_solved(rig):
    server, prefix = RealServer(URL, LOGIN, PASSWORD), f"i{secrets.token_hex(6)}"
    backend = {"name": "jobe", "adapter": "jobe", "url": JOBE}
    gateway = Gateway(rig.folder / "gateway", server={"url": URL}, backends=[backend])
    rig.callback(gateway.close)
    for result in "created", "unchanged":
        done = aj("import", PROBLEM, "--push", "--login", LOGIN, "--prefix", prefix, "--json",
                  "-c", gateway.config, env={"AJ_MANAGER_PASSWORD": PASSWORD})
        (problem,) = json.loads(done.stdout)["problems"]
        assert (problem["result"], problem["verified"]) == (result, True), problem

    (listed,) = server.call("GET", f"/problems?search={prefix}")["items"]
    assignment = server.create_assignment(Problem(listed["id"], listed["slug"], listed["type"]))
    gateway.start().wait_for_log("waiting for approval")
    server.approve_runner(gateway.fingerprint)
    for name, verdict, share in SOLUTIONS:
        source = (PROBLEM / "submissions" / name).read_text()
        result = server.wait_for_result(server.submit(assignment, source, "main.py", "python3"))
        assert (result.verdict, result.score) == (verdict, share * result.max_score)
    fingerprint = gateway.fingerprint
    gateway.stop()
    server.revoke_runner(fingerprint)
