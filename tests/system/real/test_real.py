"""A real AlgoJudge Server and a real Jobe, from end to end. CONTRIBUTING.md says how to run it."""

import json
import os

import pytest

from practice.samples import PACKAGE_FOLDER, SAMPLES
from support import students
from support.gateway import Gateway
from support.packages import make_package, package_files, zip_of
from support.real_server import RealServer, client_package
from support.waiting import wait_until

SETTINGS = ["SERVER_URL", "SERVER_LOGIN", "SERVER_PASSWORD", "JOBE_URL"]
SERVER_URL, LOGIN, PASSWORD, JOBE_URL = values = [os.environ.get(f"AJ_TEST_{s}") for s in SETTINGS]
LANGUAGES = sorted({each.language for each in (*SAMPLES.values(), *students.PROGRAMS)})

pytestmark = [
    pytest.mark.skipif(not all(values), reason="needs AJ_TEST_" + ", AJ_TEST_".join(SETTINGS)),
    pytest.mark.xdist_group("real-server"),  # two gateways would take each other's jobs
]


@pytest.fixture(scope="module")
def server():
    return RealServer(SERVER_URL, LOGIN, PASSWORD)


@pytest.fixture(scope="module")
def gateway(server, tmp_path_factory):
    gateway = Gateway(
        tmp_path_factory.mktemp("real"),
        server={"url": SERVER_URL, "lease": "4s"},
        backends=[
            {"name": "jobe", "adapter": "jobe", "url": JOBE_URL, "slots": 2, "languages": LANGUAGES}
        ],
    ).start()
    try:
        gateway.wait_for_log("waiting for approval")
        fingerprint = gateway.fingerprint
        server.approve_runner(fingerprint)
        yield gateway
    finally:
        gateway.close()
    server.revoke_runner(fingerprint)


@pytest.fixture(scope="module")
def problem(server):
    tests = {
        path.stem: (path.read_bytes(), path.with_suffix(".out").read_bytes())
        for path in (PACKAGE_FOLDER / "tests").glob("*.in")
    }
    config = {
        "limits": {"timeMs": 500, "memoryBytes": 64 << 20},
        "groups": [
            {"group": 0, "points": 0, "examples": True},
            {"group": 1, "points": 40},
            {"group": 2, "points": 60},
        ],
    }
    return server.create_problem(client_package(config, tests))


def submit(server, assignment, name):
    sample = SAMPLES[name]
    return server.submit(assignment, sample.source, name, sample.language)


def test_the_server_shows_the_right_results(server, gateway, problem):
    assignment = server.create_assignment(problem)
    submissions = {name: submit(server, assignment, name) for name in SAMPLES}

    for name, submission in submissions.items():
        sample, result = SAMPLES[name], server.wait_for_result(submission)
        details = json.loads(result.attachments["details"])
        assert (result.state, result.verdict) == ("completed", sample.verdict), name
        assert (result.score, result.max_score) == (sample.score, 100), name
        assert (details["score"], len(details["tests"])) == (sample.score, 8), name
        if sample.verdict == "Compilation error":
            assert b"/src/main.cpp" in result.attachments["log"]
        else:
            assert all(test["memoryBytes"] > 0 for test in details["tests"]), name
    assert b"adapter: jobe" in server.runner_files(gateway.fingerprint)["pool.txt"]


def test_programs_as_students_write_them(server, gateway, problem):
    limits = {"timeMs": students.TIME_MS, "memoryBytes": students.MEMORY_BYTES}
    assignment = server.create_assignment(problem, {"limits": limits})
    submissions = {
        program: server.submit(assignment, program.source, program.name, program.language)
        for program in students.PROGRAMS
    }

    for program, submission in submissions.items():
        result = server.wait_for_result(submission)
        assert (result.state, result.verdict) == ("completed", program.verdict), program.name
        assert result.score == (100 if program.verdict == "Accepted" else 0), program.name
        assert program.log.encode() in result.attachments.get("log", b""), program.name


def test_the_assignments_config_is_laid_over_the_package(server, gateway, problem):
    config = {"languages": ["python"], "limits": {"timeMs": 1234}}
    assignment = server.create_assignment(problem, config)

    result = server.wait_for_result(submit(server, assignment, "accepted.py"))
    assert json.loads(result.attachments["details"])["limits"]["timeMs"] == 1234
    assert result.verdict == "Accepted"


def test_a_bad_package_is_a_failure_with_its_reason(server, gateway):
    problem = server.create_problem(client_package("type: standard-io@1\n", {"1a": (b"", b"")}))
    result = server.wait_for_result(submit(server, server.create_assignment(problem), "accepted.c"))

    assert (result.state, result.verdict) == ("failed", None)
    assert list(result.attachments) == ["gateway-log"]
    assert b"limits" in result.attachments["gateway-log"]


def test_a_crash_costs_nothing(server, gateway, problem):
    submission = submit(server, server.create_assignment(problem), "time_limit.c")
    job = gateway.wait_for_log(rf"job (\S+) claimed: submission {submission.id}")[1]
    gateway.wait_for_log(f"job {job} judging")

    gateway.kill()
    gateway.start().wait_for_log(f"job {job} claimed: resumed")
    assert server.wait_for_result(submission).verdict == "Time limit exceeded"
    wait_until(lambda: gateway.status()["heldJobs"] == 0)


def test_a_checker_gives_partial_points(server, gateway):
    checker = {"source": "checker.py", "language": "python3"}
    files = package_files({"1a": ("1 2", "3")}, checker=checker)
    package = zip_of({**files, "checker.py": 'print("OK\\nhalf right\\n50")'})
    assignment = server.create_assignment(server.create_problem(package))
    result = server.wait_for_result(submit(server, assignment, "accepted.c"))

    (test,) = json.loads(result.attachments["details"])["tests"]
    assert (result.verdict, test["score"], test["note"]) == ("Partial", 5, "half right")


def test_an_output_only_problem(server, gateway):
    package = make_package({"1a": ("", "1"), "2a": ("", "2")}, type="output-only@1")
    assignment = server.create_assignment(server.create_problem(package, "output-only@1"))
    result = server.wait_for_result(server.submit(assignment, zip_of({"1a.out": "1"}), "a.zip", ""))

    assert result.verdict == "Wrong answer" and result.score * 2 == result.max_score


def test_a_trial_is_measured(server, gateway):
    model = {"source": "model.c", "language": "c11-gcc"}
    files = package_files({"1a": ("1 2", "3"), "2a": ("2 2", "4")}, modelSolution=model)
    trial = server.run_trial(zip_of({**files, "model.c": SAMPLES["accepted.c"].source}))

    assert [row["group"] for row in json.loads(trial["measurement"])["measured"]] == [1, 2]
