"""Repeats of lost tests, `time_factor`, and spreading a job's tests over slots."""

import collections

import pytest

from support.packages import make_package
from support.puppet import failing, is_probe, judge_well
from support.waiting import wait_until


def package_of(count):
    names = [f"{n // 20 + 1}{chr(ord('a') + n % 20)}" for n in range(count)]
    return make_package({name: (name, name) for name in names}, time_ms=1000)


def run_ids(*judges):
    return [run["id"] for judge in judges for asked in judge.jobs for run in asked["runs"]]


def timed(judge, result_of):
    """`result_of` takes a run and the number of times that it has been asked for."""

    def behave(question):
        answer = judge_well(question)
        for asked, run in zip(question["runs"], answer["runs"]):
            if not is_probe(question):
                run.update(result_of(asked, run_ids(judge).count(asked["id"])))
        return answer

    judge.behave = behave


def over(ms, **more):
    return {"status": "timeLimit", "timeMs": ms, **more}


KILLED = {"status": "signalled", "signal": 9}
TOO_LARGE = {"status": "memoryLimit"}


@pytest.mark.parametrize(
    "runs, verdict",
    [
        ([over(1099), {}], "Accepted"),
        ([{"timeMs": 1001}, {}], "Accepted"),
        ([over(20, limit="wall"), {}], "Accepted"),
        ([over(0, limit="idle"), {}], "Accepted"),
        ([over(3000), {}], "Accepted"),
        ([over(3000), over(3000)], "Time limit exceeded"),
        ([over(3000), KILLED, KILLED], "Runtime error"),
        ([TOO_LARGE, TOO_LARGE], "Memory limit exceeded"),
        ([TOO_LARGE, {}, TOO_LARGE], "Memory limit exceeded"),
        ([KILLED, {}, {}], "Accepted"),
        ([KILLED, {}, over(3000), {}], "Accepted"),
        ([{"status": "signalled", "signal": 11}], "Runtime error"),
    ],
)
def test_a_limit_or_a_kill_is_run_again(rig, runs, verdict):
    judge = rig.judge()
    timed(judge, lambda run, turn: runs[turn - 1] if run["id"] == "1b" else {})
    rig.start(judge)
    job = rig.submit(package=package_of(3))

    assert rig.verdict(job) == verdict
    assert collections.Counter(run_ids(judge)) == {"1a": 1, "1b": len(runs), "1c": 1}
    facts = rig.history(job)[0]["steps"][-3]["facts"]
    earlier = [(run["test"], run["backend"]) for run in facts.get("earlierRuns", [])]
    assert earlier == [("1b", "judge")] * (len(runs) - 1)


@pytest.mark.parametrize("retries", [0, 2])
def test_one_confirmed_loss_settles_a_group_with_the_better_time(rig, retries):
    judge = rig.judge()
    timed(judge, lambda run, turn: over(1000 + 10 * turn))
    rig.start(judge, judging={"retries": retries})
    job = rig.submit(package=package_of(25))

    assert rig.verdict(job) == "Time limit exceeded"
    assert run_ids(judge)[25:] == ["1a", "2a"][:retries]
    assert {test["timeMs"] for test in job.details["tests"]} == {1010}
    facts = rig.history(job)[0]["steps"][-3]["facts"]
    assert facts.get("retried", []) == ["1a", "2a"][:retries]


def test_a_time_factor_scales_the_limit_and_the_time(rig):
    judge = rig.judge(time_factor=2.5)
    timed(judge, lambda run, turn: {"timeMs": {"1a": 500, "1b": 2500, "1c": 2501}[run["id"]]})
    rig.start(judge, judging={"retries": 0})
    job = rig.submit(package=package_of(3))
    rig.verdict(job)

    assert judge.jobs[0]["runs"][0]["timeMs"] == 2500 and job.details["limits"]["timeMs"] == 1000
    rows = [(test["timeMs"], test["status"]) for test in job.details["tests"]]
    assert rows == [(200, "OK"), (1000, "OK"), (1001, "ERROR")]
    assert rig.history(job)[0]["steps"][-3]["facts"]["timesMs"]["1c"] == 2501


def start_idle(rig, *judges, **options):
    gateway = rig.start(*judges, **options)
    for judge in judges:
        rig.wait_for_backend(judge.backend["name"], "up")
    wait_until(lambda: rig.server.open_claims)
    return gateway


def lab(rig, name, **keys):
    return rig.judge(name, **{"group": "lab", "languages": ["python3"], "slots": 2, **keys})


def test_a_lone_job_spreads_over_the_free_slots_of_its_group(rig):
    first, second, other = lab(rig, "a"), lab(rig, "b"), lab(rig, "c", group="annex", priority=1)
    first.hold()
    second.hold()
    start_idle(rig, first, second, other)
    job = rig.submit(package=package_of(40))
    wait_until(lambda: len(first.jobs) == len(second.jobs) == 2)

    first.release()
    second.release()
    assert rig.verdict(job) == "Accepted" and not other.jobs
    assert [len(asked["runs"]) for asked in first.jobs + second.jobs] == [10] * 4
    assert sorted(run_ids(first, second)) == [test["no"] for test in job.details["tests"]]


@pytest.mark.parametrize("tests, judging", [(7, {}), (40, {"spread": False})])
def test_a_small_job_or_a_setting_keeps_it_in_one_call(rig, tests, judging):
    judge = lab(rig, "a", slots=8)
    start_idle(rig, judge, judging=judging)
    assert rig.verdict(rig.submit(package=package_of(tests))) == "Accepted"
    assert len(judge.jobs) == 1


def test_nothing_is_spread_while_another_job_waits(rig):
    judge, cpp = lab(rig, "a", slots=4), rig.judge("cpp", languages=["cpp"])
    cpp.hold()
    start_idle(rig, judge, cpp)
    waiting = [rig.submit(language="cpp") for _ in range(2)][-1]
    wait_until(lambda: cpp.jobs)
    wait_until(lambda: rig.redis.zcard("aj:jobs") == 2 and waiting.lease_tokens)
    rig.let_time_pass()

    assert rig.verdict(rig.submit(package=package_of(40))) == "Accepted"
    assert len(judge.jobs) == 1


@pytest.mark.parametrize(
    "behaviour",
    [failing(when=lambda question: not is_probe(question)), lambda _: {"compileError": "full"}],
    ids=["fails", "refuses"],
)
def test_a_share_that_comes_to_nothing_goes_back_to_the_lead(rig, behaviour):
    lead, helper = lab(rig, "a", slots=1), lab(rig, "b", slots=1)
    start_idle(rig, lead, helper)
    helper.behave = behaviour
    job = rig.submit(package=package_of(20))

    assert rig.verdict(job) == "Accepted"
    assert len(helper.jobs) == 1 and len(set(run_ids(lead))) == len(run_ids(lead)) == 20


def test_a_lost_lease_frees_every_slot_of_a_spread_job(rig):
    judge = lab(rig, "a", slots=4)
    judge.hold()
    start_idle(rig, judge, server={"lease": "1s"})
    job = rig.submit(package=package_of(40))
    wait_until(lambda: rig.redis.hget("aj:backend:a", "busy") == "4")

    rig.server.cancel(job)
    wait_until(lambda: rig.redis.hget("aj:backend:a", "busy") == "0")


def test_only_a_loss_that_decides_something_is_run_again(rig):
    judge = rig.judge()
    results = {"1a": {"exitCode": 1}, "1b": over(1010), "2a": over(1010)}
    timed(judge, lambda run, turn: results.get(run["id"], {}) if turn == 1 else {})
    rig.start(judge)
    job = rig.submit(package=package_of(21))

    assert (rig.verdict(job), job.result["score"]) == ("Runtime error", 10)
    assert run_ids(judge)[21:] == ["2a"]


@pytest.mark.parametrize("slots", [1, 2], ids=["within-a-call", "in-a-later-call"])
def test_a_backend_that_breaks_half_way_gives_no_verdict(rig, slots):
    bad, spare = lab(rig, "a", slots=slots), lab(rig, "b", group="annex", priority=1)
    right_runs = iter(range(10))

    def behave(question):
        answer = judge_well(question)
        for run in answer["runs"] if bad.jobs else []:
            if is_probe(question) or next(right_runs, None) is None:
                run.update(status="signalled", signal=11)
        return answer

    bad.behave = behave
    start_idle(rig, bad, spare)
    assert rig.verdict(rig.submit(package=package_of(20))) == "Accepted"
    assert len(run_ids(spare)) == 10


def test_a_source_that_a_helper_compiles_is_no_compilation_error(rig):
    lead, helper = lab(rig, "a", slots=1), lab(rig, "b", slots=1)
    start_idle(rig, lead, helper)
    killed = {"compileError": "cc1plus: Killed"}
    lead.behave = lambda question: judge_well(question) if is_probe(question) else killed

    assert rig.verdict(rig.submit(package=package_of(20))) == "Accepted"


def test_a_source_that_has_compiled_once_is_never_a_compilation_error(rig):
    def behave(question):
        if is_probe(question) or len(judge.jobs) not in (2, 3):
            answer = judge_well(question)
            if len(judge.jobs) == 1 and not is_probe(question):
                answer["runs"][0].update(status="outputLimit")  # so that it is built again
            return answer
        return {"compileError": "out of sorts"}

    judge = rig.judge()
    judge.behave = behave
    rig.start(judge)
    assert rig.verdict(rig.submit()) == "Accepted"
