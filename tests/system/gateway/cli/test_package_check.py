"""`aj-gateway judge PACKAGE`, with no source."""

import json
import re

import pytest

from support.cli import ROOT, aj, write_config
from support.packages import package_files, zip_of
from support.puppet import judge_well

TESTS = {"1a": ("1", "1"), "2a": ("2", "2")}
MODEL = {"source": "model.py", "language": "python3"}


def check(folder, backend, files):
    config = write_config(folder, backends=[backend])
    (folder / "package.zip").write_bytes(zip_of(files))
    done = aj("judge", folder / "package.zip", "--json", "-c", config)
    report = json.loads(done.stdout)
    assert done.returncode == (0 if report["ok"] else 1) == bool(report["problems"])
    return report


def test_the_manuals_config_passes(rig):
    page = (ROOT / "docs/reference/problems.md").read_text()
    files = package_files({"0a": ("0", "0"), **TESTS}) | {
        "config.yml": re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1],
        "checker/check.py": "OK",
        "solutions/model.c": "right",
        "solutions/model.py": "right",
    }
    executor = rig.judge()
    report = check(rig.folder, executor.backend, files)
    assert (report["problems"], report["warnings"]) == ([], [])
    assert [(model["source"], model["score"]) for model in report["modelSolutions"]] == [
        ("solutions/model.c", 100), ("solutions/model.py", 100)
    ]
    shown = json.loads(re.search(r"```json\n(.*?)```", page, re.DOTALL)[1])
    details = report["modelSolutions"][0]["details"]
    assert shown.keys() == details.keys()
    assert shown["groups"][0].keys() == details["groups"][0].keys()
    assert shown["tests"][0].keys() - details["tests"][0].keys() == {"reason", "memoryBytes"}

    said = aj("judge", "package.zip", cwd=rig.folder).stdout
    assert "solutions/model.c (c11-gcc): Accepted, 100 of 100" in said and "No problem" in said


@pytest.mark.parametrize(
    "config, more, problem",
    [
        ({"modelSolution": MODEL}, {}, "model.py is missing"),
        ({"modelSolution": MODEL}, {"model.py": "1"}, "gets Wrong answer, 10 of 20; test 2a: "),
        ({"modelSolution": MODEL}, {"model.py": "broken"}, "it is broken"),
        ({}, {"Checker.cpp": ""}, "Checker.cpp is not declared"),
        ({}, {"checker/main.py": ""}, "checker/main.py is not declared"),
        ({"time_ms": 2}, {}, "limits.timeMs is 2"),
        ({"overrideLimits": {"c": {"memoryBytes": 65536}}}, {}, "c.memoryBytes is 65536"),
        ({"limit": 1}, {}, "unknown key limit"),
    ],
)
def test_a_mistake_is_named(rig, config, more, problem):
    executor = rig.judge()
    [said] = check(rig.folder, executor.backend, package_files(TESTS, **config) | more)["problems"]
    assert problem in said


def test_without_a_model_nothing_is_run(rig):
    files = package_files(TESTS) | {"check_tests.py": "", "gen/make.py": ""}
    report = check(rig.folder, rig.judge().backend, files)
    assert report["ok"] and "no model solution" in report["warnings"][0]


def test_a_crashed_checker_shows_its_standard_error(tmp_path, judge_keys):
    executor, keys = judge_keys
    checker = {"source": "jury.py", "language": "python3"}
    files = package_files(TESTS, modelSolution=MODEL, checker=checker) | {
        "model.py": "print(input())", "jury.py": "raise ValueError('the ' + 'secret')",
    }
    backend = {"name": "b", "adapter": executor.adapter, **keys}
    [said] = check(tmp_path, backend, files)["problems"]
    assert "the checker is broken on test" in said and "ValueError: the secret" in said


def test_a_participants_job_never_asks_for_it(rig):
    def behave(question):
        answer = judge_well(question)
        if question.get("trusted"):
            answer["runs"][0]["exitCode"] = 1
        return answer

    executor = rig.judge()
    executor.behave = behave
    rig.start(executor)
    files = package_files(TESTS, checker={"source": "jury.py", "language": "python3"})
    job = rig.submit(package=zip_of(files | {"jury.py": "OK"}))
    assert "the checker is broken" in rig.failure(job)
    assert "joinStderr" not in str(executor.jobs)
