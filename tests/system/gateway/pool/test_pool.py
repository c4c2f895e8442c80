"""Slots, routing, intake, and what happens when a backend fails."""

import re

import pytest

from support.puppet import BUSY, Exit, failing, is_probe, judge_well
from support.waiting import is_gone, wait_until

# This Server takes a failure as final, so a test sees exactly one round.
failure_is_final = pytest.mark.parametrize("generation", ["0.0"])


def held(rig):
    return sum(job.state == "running" for job in rig.server.jobs)


def sources(judge):
    return [question["text"] for question in judge.jobs]


@pytest.mark.quick
def test_fills_every_slot_and_no_more_and_does_not_hoard(rig):
    small, large = rig.judge("small", slots=1), rig.judge("large", slots=3)
    small.hold()
    large.hold()
    jobs = [rig.submit() for _ in range(30)]
    rig.start(small, large)

    wait_until(lambda: (len(small.jobs), len(large.jobs)) == (1, 3))
    rig.let_time_pass()
    assert 4 < held(rig) <= 8 and not rig.server.open_claims

    small.release()
    large.release()
    assert {rig.verdict(job) for job in jobs} == {"Accepted"}
    assert (small.most_running, large.most_running) == (1, 3)
    assert len(small.jobs) + len(large.jobs) == 30


@pytest.mark.quick
def test_each_job_gets_its_own_result(rig):
    rig.start(rig.judge("a", "grader", slots=6), rig.judge("b", "grader", slots=6))
    jobs = {f"Verdict {n}": rig.submit(f"Verdict {n}") for n in range(60)}

    for verdict, job in jobs.items():
        assert rig.verdict(job) == job.details["of"] == verdict
        assert job.attachments["log"].content == verdict.encode()


def test_routes_by_type_language_and_named_judge(rig):
    python = rig.judge("python", languages=["python"])
    cpp = rig.judge("cpp", languages=["cpp17-gcc", "cpp20-gcc"])
    north = rig.judge("north", "grader", problem_types=["standard-io@remote"])
    south = rig.judge("south", "grader", problem_types=["standard-io@remote"], group="far")
    rig.start(python, cpp, north, south)

    remote = {"problem_type": "standard-io@remote", "package": None}
    for job in [
        rig.submit("right 1", "python3"),
        rig.submit("right 2", "cpp"),
        rig.submit("3", "java", problem_version_props={"remote": {"judge": "far"}}, **remote),
        rig.submit("4", "java", config={"remote": {"judge": "north"}}, **remote),
    ]:
        rig.verdict(job)
    assert [sources(judge) for judge in (python, cpp, south, north)] == [
        ["right 1"],
        ["right 2"],
        ["3"],
        ["4"],
    ]
    assert cpp.jobs[0]["language"] == "cpp20-gcc"


def test_a_grader_takes_what_an_executor_cannot(rig):
    executor, grader = rig.judge("executor"), rig.judge("grader", "grader", priority=1)
    rig.start(executor, grader)

    assert rig.verdict(rig.submit("right")) == "Accepted"
    assert rig.verdict(rig.submit("No package", package=None)) == "No package"
    assert rig.verdict(rig.submit("In Java", "java")) == "In Java"


def test_overflow_is_used_only_when_the_better_tier_is_full(rig):
    main, spare = rig.judge("main", slots=2), rig.judge("spare", slots=2, priority=1)
    rig.start(spare, main)
    for _ in range(3):
        rig.verdict(rig.submit())
    assert not spare.jobs

    main.hold()
    jobs = [rig.submit() for _ in range(3)]
    wait_until(lambda: len(main.jobs) == 5 and sum(job.finished for job in jobs) == 1)
    assert len(spare.jobs) == 1


def test_a_job_that_cannot_run_now_blocks_no_other(rig):
    python, cpp = rig.judge("python", languages=["python3"]), rig.judge("cpp", languages=["cpp"])
    python.hold()
    stuck = [rig.submit(), rig.submit()]
    job = rig.submit(language="cpp")
    rig.start(python, cpp)

    assert rig.verdict(job) == "Accepted"
    assert not any(job.finished for job in stuck)


def test_a_failure_sends_the_job_elsewhere_and_the_backend_comes_back(rig):
    bad, good = rig.judge("bad"), rig.judge("good", priority=1)
    rig.start(bad, good)
    rig.verdict(rig.submit())

    bad.behave = failing()
    job = rig.submit()
    assert rig.verdict(job) == "Accepted" and len(job.reports) == 1
    notes = [step["note"] for step in rig.history(job)[0]["steps"]]
    assert any("bad failed" in note and "on fire" in note for note in notes)
    rig.wait_for_backend("bad", "down")

    bad.behave = judge_well
    rig.wait_for_backend("bad", "up")
    rig.verdict(rig.submit())
    assert len(good.jobs) == 1


def test_a_backend_that_hangs_is_given_up_on(rig):
    slow, good = rig.judge("slow", timeout="2s"), rig.judge("good", priority=1)
    slow.hold()
    rig.start(slow, good)

    assert rig.verdict(rig.submit()) == "Accepted"
    wait_until(lambda: is_gone(slow.jobs[0]["pid"]))


def test_busy_is_no_fault(rig):
    judge = rig.judge()
    judge.behave = failing(BUSY, lambda question: not is_probe(question) and len(judge.jobs) < 5)
    rig.start(judge)
    job = rig.submit()

    assert rig.verdict(job) == "Accepted" and len(job.reports) == 1
    assert rig.redis.hget("aj:backend:judge", "failures") == "0"


def test_a_busy_pool_does_not_hoard(rig):
    judge = rig.judge(slots=2)
    judge.behave = failing(BUSY, lambda question: not is_probe(question))
    for _ in range(20):
        rig.submit()
    rig.start(judge)

    wait_until(lambda: len(judge.jobs) > 6)
    assert held(rig) <= 4


@failure_is_final
@pytest.mark.parametrize("status, reason", [(BUSY, "judge is busy"), (1, "on fire")])
def test_patience_ends_in_a_named_failure(rig, status, reason):
    judge = rig.judge()
    judge.behave = failing(status, lambda question: judge.jobs)
    rig.start(judge, jobs={"patience": "1s"})
    job = rig.submit()

    assert "no working backend for 1s" in rig.failure(job) and reason in job.failure_reason


def test_waiting_for_a_slot_does_not_try_the_patience(rig):
    judge = rig.judge()
    judge.hold()
    rig.start(judge, jobs={"patience": "1s"})
    jobs = [rig.submit(), rig.submit()]
    rig.wait_for_state(jobs[1], "waiting")
    rig.let_time_pass()
    judge.release()

    assert [(rig.verdict(job), len(job.reports)) for job in jobs] == [("Accepted", 1)] * 2


@failure_is_final
def test_a_job_that_breaks_every_backend_fails_alone(rig):
    judges = [rig.judge("a"), rig.judge("b")]
    for judge in judges:
        judge.behave = failing(when=lambda question: question["text"] == "poison")
    gateway = rig.start(*judges)
    poison, others = rig.submit("poison"), [rig.submit() for _ in range(4)]

    assert "failed 3 times" in rig.failure(poison)
    assert {rig.verdict(job) for job in others} == {"Accepted"}
    assert "is down" not in gateway.log


def never_compiles(question):
    return {"compileError": "cc1plus: No space left on device"}


def always_crashes(question):
    answer = judge_well(question)
    for run in answer["runs"]:
        run["exitCode"] = 127
    return answer


def loses_output(question):
    answer = judge_well(question)
    for run in question["runs"]:
        open(run["stdout"], "w").close()
    return answer


@pytest.mark.parametrize("behaviour", [never_compiles, always_crashes, loses_output])
def test_a_broken_backend_gives_no_verdict(rig, behaviour):
    bad, good = rig.judge("bad"), rig.judge("good", priority=1)
    rig.start(bad, good)
    rig.verdict(rig.submit())

    bad.behave = behaviour
    assert rig.verdict(rig.submit()) == "Accepted"
    assert len(bad.jobs) == 2
    rig.wait_for_backend("bad", "down")


def test_a_compilation_error_counts_after_two_builds_and_their_probes(rig):
    judge = rig.judge(languages=["python3"])
    rig.start(judge)
    rig.verdict(rig.submit())
    probes = len(judge.probes)

    job = rig.submit("broken")
    assert rig.verdict(job) == "Compilation error"
    assert job.attachments["log"].content == b"it is broken"
    assert (len(judge.jobs), len(judge.probes)) == (1 + 2, probes + 2)


def test_one_broken_language_leaves_the_others_and_recovers(rig):
    judge = rig.judge(languages=["cpp20-gcc", "python3"])
    judge.behave = failing(when=lambda question: question["language"] != "python3")
    rig.start(judge)
    parked = [rig.submit(language="cpp") for _ in range(5)]

    assert rig.verdict(rig.submit()) == "Accepted"
    assert len(judge.jobs) == 1

    judge.behave = judge_well
    assert [(rig.verdict(job), len(job.reports)) for job in parked] == [("Accepted", 1)] * 5


def test_parked_jobs_have_a_limit(rig):
    judge = rig.judge(languages=["cpp20-gcc", "python3"])
    judge.behave = failing(when=lambda question: question["language"] != "python3")
    for _ in range(20):
        rig.submit(language="cpp")
    rig.start(judge, jobs={"max_parked": 4})

    wait_until(lambda: held(rig) >= 4)
    rig.let_time_pass()
    assert held(rig) <= 4 + 2


def test_a_type_is_withdrawn_while_its_backends_are_down(rig):
    essays = rig.judge("essays", "grader", problem_types=["essay@1"])
    essays.backend["probe"] = essays.command
    essays.behave = failing()
    rig.start(rig.judge(), essays)
    (runner,) = wait_until(lambda: rig.server.runners)
    wait_until(lambda: sorted(runner.problem_types) == ["output-only@1", "standard-io@1"])

    essay = rig.submit("Well put", problem_type="essay@1")
    assert rig.verdict(rig.submit()) == "Accepted"
    assert not essay.lease_tokens

    essays.behave = judge_well
    assert rig.verdict(essay) == "Well put"


def test_nothing_is_claimed_while_the_whole_pool_is_down(rig):
    judge = rig.judge(languages=["python3"])
    judge.behave = failing()
    job = rig.submit()
    rig.start(judge)
    wait_until(lambda: len(judge.probes) > 2)
    assert not rig.server.calls_to("claim")

    judge.behave = judge_well
    assert rig.verdict(job) == "Accepted"


def test_a_backend_without_a_probe_goes_down_and_is_tried_with_a_job(rig):
    grader = rig.judge(kind="grader", slots=3)
    grader.behave = failing()
    gateway = rig.start(grader)
    jobs = [rig.submit("Fine") for _ in range(3)]
    gateway.wait_for_log("backend judge is down")

    grader.behave = judge_well
    assert [(rig.verdict(job), len(job.reports)) for job in jobs] == [("Fine", 1)] * 3
    assert not grader.probes


@failure_is_final
def test_a_judges_bytes_reach_the_server_and_the_log_as_text(rig):
    def complain(question):
        raise Exit(1, "bad \udcff\x00 \x1b[2J\nforged line")

    grader = rig.judge(kind="grader")
    grader.behave = complain
    gateway = rig.start(grader, jobs={"patience": "1s"})

    assert "bad \ufffd\ufffd" in rig.failure(rig.submit())
    assert "\x1b" not in gateway.log and "\nforged" not in gateway.log


@failure_is_final
def test_one_long_timeout_does_not_use_up_the_patience_while_another_backend_works(rig):
    hanging = rig.judge("hanging", "grader", timeout="2s", priority=1)
    full = rig.judge("full", "grader")
    hanging.hold()
    full.hold()
    rig.start(hanging, full, jobs={"patience": "1s"})
    jobs = [rig.submit("Fine"), rig.submit("Fine")]
    wait_until(lambda: len(hanging.jobs) == 2)

    full.release()
    assert [rig.verdict(job) for job in jobs] == ["Fine"] * 2


@failure_is_final
def test_a_compiler_that_breaks_everywhere_is_not_the_jobs_fault(rig):
    judges = [rig.judge(name, languages=["python3", "cpp20-gcc"]) for name in "abc"]
    rig.start(*judges)
    rig.verdict(rig.submit(language="cpp"))
    wait_until(lambda: all(len(judge.probes) == 2 and not judge.running for judge in judges))

    for judge in judges:
        judge.behave = failing(when=lambda question: question["language"] != "python3")
    job = rig.submit(language="cpp")
    wait_until(lambda: sum(len(judge.jobs) for judge in judges) == 4)
    rig.let_time_pass()
    judges[0].behave = judge_well
    assert rig.verdict(job) == "Accepted"


def test_a_language_that_failed_before_the_backend_came_up_is_probed_again(rig):
    judge = rig.judge(languages=["cpp17-gcc", "python3"])

    def behave(question):
        if is_probe(question) and len(judge.probes) <= 2:
            raise Exit([1, BUSY][len(judge.probes) - 1])
        return judge_well(question)

    judge.behave = behave
    rig.start(judge)
    rig.wait_for_backend("judge", "up")
    assert rig.verdict(rig.submit(language=judge.probes[0]["language"])) == "Accepted"


@pytest.mark.parametrize(
    "odd_one, example", [(None, ""), ("c11-gcc", "; the probe of cpp17-gcc failed")]
)
def test_a_backend_that_fails_every_probe_shows_the_common_cause(rig, odd_one, example):
    judge = rig.judge(languages=["c11-gcc", "cpp17-gcc", "python3"])
    shown = set()

    def behave(question):
        if rig.redis.hget("aj:backend:judge", "state") == "down":
            shown.add(rig.redis.hget("aj:backend:judge", "lastError"))
        raise Exit(1, "no compiler" if question["language"] == odd_one else "no sandbox")

    judge.behave = behave
    rig.start(judge)
    wait_until(lambda: len(judge.probes) > 9)
    assert len(shown) == 1
    assert re.fullmatch(f"no language passes its probe{example}: .*no sandbox", shown.pop())
