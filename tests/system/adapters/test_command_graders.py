"""A `command` grader that reports tests, refuses, answers later, or has problems of its own."""

import json
import zipfile
from pathlib import Path

import pytest

from support.cli import aj, judge, write_config
from support.packages import MIB, make_package, zip_of
from support.puppet import Exit
from support.waiting import wait_until

GROUPS = [{"group": 1, "points": 40}, {"group": 2, "points": 60, "limits": {"timeMs": 500}}]
PACKAGE = make_package({"1a": ("a", "a"), "2a": ("b", "c"), "2b": ("d", "d")}, groups=GROUPS)
OWN_SCORE = {"verdict": "Wrong answer", "score": 2, "maxScore": 3}

failure_is_final = pytest.mark.parametrize("generation", ["0.0"])


def results(*lines, **more):
    return {"tests": [dict(zip(["name", "verdict"], line.split()), **more) for line in lines]}


AS_THE_EXECUTOR = results("2b OK", "1A ok", "2a WA", timeMs=3)


def grader(rig, answer, name="judge", **keys):
    puppet = rig.judge(name, "grader", **keys)
    puppet.behave = answer if callable(answer) else lambda question: answer
    return puppet


def judge_on(rig, puppet, source="right", language="python3", package=PACKAGE):
    config = write_config(rig.folder, jobs={"patience": "1s"}, backends=[puppet.backend])
    return judge(config, package, source, language)


def submit_remote(rig, source="right", problem="sum"):
    props = {"remote": {"judge": "judge", "problem": problem}}
    return rig.submit(
        source, package=None, problem_type="standard-io@remote", problem_version_props=props
    )


# Tests


@pytest.mark.quick
def test_tests_are_scored_as_on_an_executor(rig):
    puppet = grader(rig, AS_THE_EXECUTOR)
    graded, executed = judge_on(rig, puppet), judge_on(rig, rig.judge("executor"))
    executed["details"]["tests"][1]["note"] = ""
    assert (graded["verdict"], graded["score"], graded["maxScore"]) == ("Wrong answer", 40, 100)
    assert graded["details"] == executed["details"]

    told = puppet.jobs[0]["tests"]
    assert [(test["name"], test["timeMs"]) for test in told] == [
        ("1a", 2000), ("2a", 500), ("2b", 500)
    ]
    assert told[1]["output"] == puppet.jobs[0]["package"] + "/tests/2a.out"


def test_a_compile_error_is_written_as_on_an_executor(rig):
    graded = judge_on(rig, grader(rig, {"compileError": "it is broken"}))
    assert graded == judge_on(rig, rig.judge("executor"), "broken")


def test_each_verdict_and_each_measurement_counts(rig):
    answer = results("1a TLE", "1b MLE", "1c OLE", "1d RE", "1e OK", "1f OK")
    answer["tests"][4]["timeMs"] = 2001
    answer["tests"][5]["memoryBytes"] = 256 * MIB + 1
    package = make_package({test["name"]: ("", "") for test in answer["tests"]})
    details = judge_on(rig, grader(rig, answer), language="cobol", package=package)["details"]
    assert [test["reason"] for test in details["tests"]] == [
        "timeLimit", "memoryLimit", "outputLimit", "runtimeError", "timeLimit", "memoryLimit"
    ]


@pytest.mark.parametrize(
    "answer, cause",
    [
        (results("1a OK", "2a OK"), 'test "2b" is missing'),
        (results("1a OK", "2a OK", "2A OK"), 'test "2A" is there twice'),
        (results("1a OK", "2a OK", "2b OK", "3a WA"), "4 tests, and the package has 3"),
        (results("1a OK", "2a AC", "2b OK"), 'item 2 of "tests": "verdict" is "AC"'),
        (results(), "not an array of 1 to"),
        ({**AS_THE_EXECUTOR, "compileError": ""}, "both"),
        ({"ticket": "7"}, "no `poll` command"),
    ],
)
def test_a_bad_answer_is_no_verdict(rig, answer, cause):
    assert cause in judge_on(rig, grader(rig, answer))["failureReason"]


def test_a_refused_package_is_not_scored_test_by_test(rig):
    package = zip_of({"config.yml": "type: standard-io@1", "tests/1a.in": ""})
    answer = judge_on(rig, grader(rig, results("1a OK")), package=package)
    assert "cannot be scored: the package is refused" in answer["failureReason"]
    assert judge_on(rig, grader(rig, OWN_SCORE), package=package)["score"] == 2


def test_a_verdict_is_read_as_ever_whatever_stands_beside_it(rig):
    answer = {**OWN_SCORE, "tests": 3, "ticket": "7", "refused": "no", "compileError": ""}
    assert judge_on(rig, grader(rig, answer))["score"] == 2


def test_the_languages_and_the_policy_are_checked_first(rig):
    puppet = grader(rig, OWN_SCORE)
    rig.start(puppet)
    only_python = {"languages": ["python3"]}
    jobs = [
        rig.submit("int main;", "c11-gcc", PACKAGE, config=only_python),
        rig.submit("int main;", "cobol", PACKAGE, config=only_python),
        rig.submit("import os", "python3", PACKAGE),
        rig.submit("int main;", "c11-gcc", None, config=only_python),
        rig.submit("import os", "python3", None),
    ]
    assert [rig.verdict(job) for job in jobs] == ["PolicyViolation"] * 5
    assert jobs[0].result["maxScore"] == 100 and not puppet.jobs


# Beside an executor


def scores(rig, count=6):
    jobs = [rig.submit(package=PACKAGE) for _ in range(count)]
    assert {rig.verdict(job) for job in jobs} == {"Wrong answer"}
    return {(job.result["score"], job.result["maxScore"]) for job in jobs}


@pytest.mark.parametrize("priority, score", [(0, (40, 100)), (-1, (2, 3))])
def test_one_problem_goes_to_one_kind(rig, priority, score):
    own, executor = grader(rig, OWN_SCORE, priority=priority), rig.judge("executor")
    gateway = rig.start(own, executor)
    assert scores(rig) == {score}
    assert not executor.jobs if priority else len(own.jobs) <= 1

    own.behave = lambda question: {**OWN_SCORE, "score": 3}
    report = json.loads(aj("doctor", "--json", "-c", gateway.config).stdout)
    [said] = [each["message"] for each in report["findings"] if each["subject"] == "judge"]
    assert "scores for itself" in said and said.endswith("judge" if priority else "executor")


def test_a_grader_that_reports_tests_shares_the_work(rig):
    puppet, executor = grader(rig, AS_THE_EXECUTOR, priority=-1), rig.judge("executor")
    rig.start(puppet, executor)
    assert scores(rig, 1) == {(40, 100)}
    puppet.hold()
    jobs = [rig.submit(package=PACKAGE) for _ in range(2)]
    wait_until(lambda: any(job.finished for job in jobs))
    puppet.release()
    assert [(rig.verdict(job), job.result["score"]) for job in jobs] == [("Wrong answer", 40)] * 2


@pytest.mark.parametrize("kind", ["grader", "executor"])
def test_a_refused_job_goes_elsewhere_and_the_backend_stays_well(rig, kind):
    picky, spare = rig.judge("picky", kind, priority=-1), rig.judge("spare")
    usual = picky.behave
    picky.behave = lambda asked: {"refused": "no"} if asked["text"] == "right" else usual(asked)
    rig.start(picky, spare)
    assert scores(rig, 4) == {(40, 100)}
    assert picky.jobs
    assert rig.redis.hget("aj:backend:picky", "failures") in (None, "0")


# A judge that answers later


class Later:
    def __init__(self, rig, **keys):
        self.puppet = grader(rig, self.behave, slots=4, poll_interval="30ms", **keys)
        self.backend = self.puppet.backend
        self.backend |= {"poll": self.puppet.command, "list": self.puppet.command}
        self.tickets = {}
        self.results = {}
        self.problems = []
        self.loses_answers = 0

    def behave(self, question):
        if "list" in question:
            return {"problems": self.problems}
        if "tickets" in question:
            return {"results": {name: self.results.get(name) for name in question["tickets"]}}
        self.tickets[question["jobId"]] = question["text"]
        self.loses_answers -= 1
        if self.loses_answers >= 0:
            raise Exit(1)
        return {"ticket": question["text"]}

    def offers(self):
        return [job for job in self.puppet.jobs if "jobId" in job]

    def wait_for_poll(self, *tickets):
        wait_until(lambda: set(self.puppet.jobs[-1].get("tickets", [])) == set(tickets))


def test_a_ticket_outlives_a_crash_and_each_test_is_worth_a_point(rig):
    later = Later(rig)
    gateway = rig.start(later)
    job = submit_remote(rig, "T1")
    rig.wait_for_state(job, "judging")
    wait_until(lambda: '"pending"' in str(rig.redis.hgetall(f"aj:private:job:{job.id}")))
    gateway.kill()
    later.results["T1"] = results("easy OK", "hard TLE", "odd WA")
    gateway.start()

    assert rig.verdict(job) == "Time limit exceeded"
    assert (job.result["score"], job.result["maxScore"]) == (1, 3)
    assert [test["no"] for test in job.details["tests"]] == ["easy", "hard", "odd"]
    [offer] = later.offers()
    assert offer["problem"] == "sum" and "again" not in offer


def test_a_job_in_doubt_is_offered_again(rig):
    later = Later(rig)
    later.loses_answers = 2
    later.results["T1"] = OWN_SCORE
    rig.start(later)
    job = submit_remote(rig, "T1")
    assert rig.verdict(job) == "Wrong answer"
    assert [(offer["jobId"], offer.get("again")) for offer in later.offers()] == [
        (job.id, None), (job.id, True), (job.id, True)
    ]


@failure_is_final
def test_each_ticket_of_a_poll_has_its_own_fate(rig):
    later = Later(rig)
    rig.start(later)
    jobs = {name: submit_remote(rig, name) for name in ("good", "bad", "refused", "typo")}
    wait_until(lambda: len(later.tickets) == 4)
    later.wait_for_poll(*jobs)
    later.results = {
        "good": results("1 OK"), "bad": results("1 FINE"), "refused": {"refused": "it is gone"},
        "typo": {"compileError": "no"},
    }
    assert rig.verdict(jobs["good"]) == "Accepted"
    assert rig.verdict(jobs["typo"]) == "Compilation error"
    assert "about ticket bad" in rig.failure(jobs["bad"])
    assert "unfit: it is gone" in rig.failure(jobs["refused"])
    assert len(later.offers()) == 4 and not later.puppet.probes


def test_a_ticket_is_never_polled_on_another_judge(rig):
    first, second = Later(rig), Later(rig, name="other", group="judge")
    gateway = rig.start(first)
    job = submit_remote(rig, "7")
    wait_until(lambda: first.tickets)
    first.wait_for_poll("7")
    gateway.kill()
    second.results["7"] = OWN_SCORE
    rig.start(second)
    assert rig.verdict(job) == "Wrong answer" and list(second.tickets) == [job.id]


# Its own problems


def test_its_problems_are_exported_and_shown_by_doctor(rig):
    later = Later(rig, languages=["python3"])
    (rig.folder / "b.PDF").write_bytes(b"%PDF-1.4\xff")
    (rig.folder / "latin.txt").write_bytes(b"B\xb3\xb1d")
    later.problems = [
        {"id": "a", "name": "Żółw", "statement": "Add *two* numbers.", "timeMs": 1500},
        {"id": 2, "statement": str(rig.folder / "b.PDF")},
        {"id": "c"},
        {"id": "d", "statement": str(rig.folder / "latin.txt")},
    ]
    config = rig.configure(later).config
    report = json.loads(aj("export", "judge", "--json", "-c", config, cwd=rig.folder).stdout)
    assert report["type"] == "standard-io@remote"
    assert [each.get("statement") for each in report["problems"]] == [
        "markdown", "pdf", "none", None
    ]
    assert "is not UTF-8" in report["problems"][3]["error"]
    with zipfile.ZipFile(Path(rig.folder, report["bundle"])) as bundle:
        assert any(b"1.5 s\n\nAdd *two* numbers." in bundle.read(n) for n in bundle.namelist())

    [backend] = json.loads(aj("doctor", "--json", "-c", config).stdout)["backends"]
    assert (backend["state"], backend["problemCount"]) == ("ok", 4) and not later.offers()
