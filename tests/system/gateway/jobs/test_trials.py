"""Calibration trials."""

import pytest

from practice.server import faults
from support.console import document, shown
from support.packages import package_files, zip_of
from support.waiting import wait_until

TESTS = {f"{group}{letter}": ("x", "x") for group in (2, 1) for letter in "abcde"}


def with_models(*sources):
    names = {f"models/{n}.py": source for n, source in enumerate(sources)}
    models = [{"source": name, "language": "python"} for name in names]
    present = {name: source for name, source in names.items() if source}
    return zip_of({**package_files(TESTS, modelSolutions=models), **present})


def outcome(trial):
    wait_until(lambda: trial.finished)
    return trial.failure_reason or trial.measurement


@pytest.mark.every_generation
@pytest.mark.quick
def test_a_model_is_measured_one_test_at_a_time(rig):
    judge = rig.judge(slots=4)
    rig.server.inject("trial_report", faults.DropAnswer())
    rig.start(judge)

    rows = [{"group": 1, "timeMs": 3}, {"group": 2, "timeMs": 3}]
    assert outcome(rig.server.submit_trial(with_models("right"))) == {"measured": rows}
    assert len(judge.jobs) == 1


def test_several_models_are_told_apart_by_language(rig):
    rig.start(rig.judge())
    rows = outcome(rig.server.submit_trial(with_models("right", "right too")))["measured"]
    assert [(row["group"], row["language"]) for row in rows] == [(1, "python"), (2, "python")] * 2


def test_a_trial_that_cannot_be_measured_fails_with_the_reason(rig):
    rig.start(rig.judge())
    for package, reason in [
        (with_models(), "no model solution"),
        (with_models(None), "lacks its model solution 0.py"),
        (with_models("right", "wrong"), "Wrong answer"),
        (with_models("import os"), "PolicyViolation"),
        (b"no archive", "ZIP"),
    ]:
        assert reason in outcome(rig.server.submit_trial(package))


def test_jobs_come_first(rig):
    judge = rig.judge()
    jobs = [rig.submit() for _ in range(10)]
    trial = rig.server.submit_trial(with_models("right model"))
    judge.hold()
    rig.start(judge)
    wait_until(lambda: judge.jobs)
    rig.let_time_pass()
    rig.let_time_pass()
    assert not rig.server.calls_to("trial_claim")

    judge.release()
    assert "measured" in outcome(trial) and all(job.finished for job in jobs)


def test_its_lease_is_renewed_and_a_stop_gives_it_the_grace(rig):
    judge = rig.judge()
    judge.hold()
    gateway = rig.start(judge, server={"lease": "1s"}, jobs={"stop_grace": "10m"})
    trial = rig.server.submit_trial(with_models("right"))
    wait_until(lambda: judge.jobs and trial.renewals >= 2)
    (shown_trial,) = document(gateway.config, "jobs")["trials"]
    assert (shown_trial["trialId"], shown_trial["state"]) == (trial.id, "judging")
    assert f"{trial.id}  (a trial)" in shown(gateway.config, "jobs")
    gateway.process.terminate()
    gateway.wait_for_log("stopping")
    judge.release()
    assert gateway.wait() == 0 and "measured" in outcome(trial)


@pytest.mark.parametrize("keys", [{"judging": {"trials": False}}, {"runner": {"external": True}}])
def test_they_can_be_off(rig, keys):
    rig.start(rig.judge(), **keys)
    wait_until(lambda: rig.server.open_claims)
    for _ in range(3):
        rig.let_time_pass()
    assert not rig.server.calls_to("trial_claim")


def test_a_reload_that_adds_the_first_executor_turns_trials_on(rig):
    grader = rig.judge("grader", "grader")
    gateway = rig.start(grader)
    rig.wait_for_backend("grader", "up")

    assert "reloaded" in gateway.reload(backends=[grader.backend, rig.judge().backend])
    assert "measured" in outcome(rig.server.submit_trial(with_models("right")))
