"""A compilation error from a grader that stores nothing is checked with a good source."""

import pytest

from support.dmoj import RIGHT, Bridge, program
from support.packages import make_package
from support.puppet import Exit

ERROR = "Compilation error"


class Grader:
    """Its compiler takes what `compiles` says, and a source that compiles is accepted."""

    def __init__(self, rig, name="judge", compiles=lambda text: text != "typo", **keys):
        self.puppet = rig.judge(name, "grader", **keys)
        self.puppet.behave = self.behave
        self.backend = self.puppet.backend
        self.compiles = compiles

    def behave(self, question):
        if self.compiles(question["text"]):
            return {"verdict": "Accepted", "score": 1, "maxScore": 1}
        return {"verdict": ERROR, "score": 0, "maxScore": 1, "log": "cc1: not found"}

    def break_down(self):
        self.compiles = lambda text: False


def test_a_job_waits_for_the_compiler_and_earns_no_strike(rig):
    grader = Grader(rig)
    rig.start(grader)
    assert rig.verdict(rig.submit("first")) == "Accepted"
    assert not grader.puppet.probes

    # It comes back just after it has refused the job for the fourth time.
    grader.compiles = lambda text: len(grader.puppet.jobs) > (5 if text == "second" else 4)
    job = rig.submit("second")
    assert rig.verdict(job) == "Accepted" and len(job.reports) == 1
    assert "known to be good: cc1: not found" in str(rig.history(job))

    ids = [probe[name] for probe in grader.puppet.probes for name in ("jobId", "submissionId")]
    assert all(each.startswith("probe-") for each in ids) and len(set(ids)) == len(ids) // 2


def test_a_job_goes_to_a_grader_whose_compiler_works(rig):
    first, spare = Grader(rig), Grader(rig, "spare", priority=1)
    rig.start(first, spare)
    assert rig.verdict(rig.submit("first")) == "Accepted"
    first.break_down()
    assert rig.verdict(rig.submit("second")) == "Accepted"
    assert [job["text"] for job in spare.puppet.jobs] == ["second"]


def test_a_true_error_costs_one_probe_and_shows_nobodys_source(rig):
    grader = Grader(rig)
    rig.start(grader)
    assert rig.verdict(rig.submit("first")) == "Accepted"
    assert rig.verdict(rig.submit("typo")) == ERROR
    [probe] = grader.puppet.probes
    assert probe["probe"] is True and "stdin" in probe["text"]


def test_a_problem_that_refuses_the_probe_still_gives_true_errors(rig):
    grader = Grader(rig, compiles=lambda text: text.startswith("def solve"))
    rig.start(grader)
    assert rig.verdict(rig.submit("typo")) == ERROR
    assert rig.verdict(rig.submit("def solve", name="mine.py")) == "Accepted"
    other_problem = make_package({"1a": ("", "")})
    assert rig.verdict(rig.submit("typo", package=other_problem)) == ERROR
    assert rig.verdict(rig.submit("typo", "pypy3")) == ERROR
    assert not grader.puppet.probes

    assert rig.verdict(rig.submit("typo")) == ERROR
    good = grader.puppet.probes[-1]
    assert (good["text"], good["fileName"]) == ("def solve", "mine.py")


def test_a_script_that_cannot_judge_a_probe_still_gives_true_errors(rig):
    def behave(question):
        if "probe" in question:
            raise Exit(1, "no such submission")
        return grader.behave(question)

    grader = Grader(rig)
    grader.puppet.behave = behave
    rig.start(grader)
    assert rig.verdict(rig.submit("first")) == "Accepted"
    job = rig.submit("typo")
    assert rig.verdict(job) == ERROR and len(job.reports) == 1


@pytest.mark.parametrize("generation", ["0.0"])
def test_a_configured_probe_is_good_from_the_start(rig):
    (rig.folder / "good.py").write_text("good")
    grader = Grader(rig, languages={"python3": {"probe": str(rig.folder / "good.py")}})
    grader.break_down()
    rig.start(grader, jobs={"patience": "1s"})
    assert "refuses a source that is known to be good" in rig.failure(rig.submit("first"))
    assert {probe["text"] for probe in grader.puppet.probes} == {"good"}


def test_on_dmoj_the_same_judge_is_checked_and_another_takes_over(rig):
    bridge = Bridge(rig, "stand-in")
    bridge.start()
    broken = bridge.judge("one")
    assert rig.verdict(bridge.submit()) == "Accepted"
    assert rig.verdict(bridge.submit(program("lost++;", compile_error="lost"))) == ERROR

    sound = bridge.judge("two")
    bridge.wait_for_slots(2)
    broken.requests.clear()
    broken.fault = lambda packets: [{"name": "compile-error", "log": "cc1: not found"}]
    assert rig.verdict(bridge.submit()) == "Accepted"
    assert [request["source"] == RIGHT for request in broken.requests] == [True, False, True]
    assert [request["source"] for request in sound.requests] == [RIGHT]
