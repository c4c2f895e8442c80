"""`export --push` on a real AlgoJudge Server, and submissions to what it has created."""

import json
import os
import secrets

import pytest
from support.cli import aj
from support.domjudge_site import DomjudgeSite
from support.ejudge_site import RealEjudgeSite
from support.gateway import Gateway
from support.real_server import Problem, RealServer

SETTINGS = ["SERVER_URL", "SERVER_LOGIN", "SERVER_PASSWORD"]
URL, LOGIN, PASSWORD = values = [os.environ.get(f"AJ_TEST_{name}") for name in SETTINGS]

pytestmark = [
    pytest.mark.skipif(not all(values), reason="needs AJ_TEST_" + ", AJ_TEST_".join(SETTINGS)),
    pytest.mark.xdist_group("real-server"),
]


@pytest.fixture
def server():
    return RealServer(URL, LOGIN, PASSWORD)


@pytest.fixture
def name():
    """Of the backend. It starts the slugs, which earlier runs must not have taken."""
    return f"j{secrets.token_hex(6)}"


def configure(rig, site, name):
    backend = {"name": name, "poll_interval": "200ms", **rig.enter_context(site).keys}
    gateway = Gateway(rig.folder / "gateway", server={"url": URL}, backends=[backend])
    rig.callback(gateway.close)
    return gateway


def push(gateway, name):
    options = ["--push", "--login", LOGIN, "--json", "-c", gateway.config]
    done = aj("export", name, *options, env={"AJ_MANAGER_PASSWORD": PASSWORD})
    assert done.returncode == 0, done.stdout + done.stderr
    return {problem["slug"]: problem["result"] for problem in json.loads(done.stdout)["problems"]}


def listed(server, name):
    return {each["slug"]: each for each in server.call("GET", f"/problems?search={name}")["items"]}


def assign(server, problem):
    return server.create_assignment(Problem(problem["id"], problem["slug"], problem["type"]))


@pytest.mark.parametrize("make_site", [DomjudgeSite, RealEjudgeSite])
def test_a_pushed_problem_is_created_once_and_judged(rig, server, name, make_site):
    site = make_site()
    gateway = configure(rig, site, name)
    created = push(gateway, name)
    assert set(created.values()) == {"created"}
    assert push(gateway, name) == dict.fromkeys(created, "unchanged")
    problems = listed(server, name)
    versions = {slug: each["versionCount"] for slug, each in problems.items()}
    assert versions == dict.fromkeys(created, 1)

    assignment = assign(server, problems[f"{name}-{site.problem}"])
    gateway.start().wait_for_log("waiting for approval")
    server.approve_runner(gateway.fingerprint)
    for verdict, share in [("Accepted", 1), ("Wrong answer", 0)]:
        tag = secrets.token_hex(16)
        source = site.source(verdict, tag)
        submission = server.submit(assignment, source, site.file_name, site.language)
        result = server.wait_for_result(submission)
        assert (result.state, result.verdict) == ("completed", verdict)
        assert result.score == share * result.max_score and result.max_score > 0
        assert json.loads(result.attachments["details"])["tests"] and site.count(tag) == 1
    fingerprint = gateway.fingerprint
    gateway.stop()
    server.revoke_runner(fingerprint)


def test_a_changed_pdf_reaches_new_assignments_only(rig, server, name):
    site = DomjudgeSite()
    gateway = configure(rig, site, name)
    slug, problem = f"{name}-{site.problem}", site.contest.problems[0]
    push(gateway, name)
    earlier, former = assign(server, listed(server, name)[slug]), problem.statement
    problem.statement += b"% corrected\n"
    assert push(gateway, name)[slug] == "updated"
    later = assign(server, listed(server, name)[slug])

    for assignment, pdf in [(earlier, former), (later, problem.statement)]:
        shown = server.call("GET", f"/activities/{assignment.activity_id}/problems/{slug}")
        (statement,), (attachment,) = shown["statements"], shown["attachments"]
        assert b"(statement.pdf)" in server.download(statement["fileId"])
        assert (attachment["name"], attachment["mimeType"]) == ("statement.pdf", "application/pdf")
        assert server.download(attachment["url"].rpartition("/")[2]) == pdf
