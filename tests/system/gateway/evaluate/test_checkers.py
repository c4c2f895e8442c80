"""Where and when a checker runs, and what a broken one costs. test_executors.py has real ones."""

from pathlib import Path

import pytest

from support.packages import package_files, zip_of
from support.puppet import failing, judge_well
from support.waiting import wait_until

CHECKER = "a checker"
failure_is_final = pytest.mark.parametrize("generation", ["0.0"])


def declared(role, language):
    return {role: {"source": "judge/check.py", "language": language}}


def checked_package(role="checker", language="python3"):
    program = declared(role, language)
    files = package_files({"1a": ("one", "secret 1"), "2a": ("two", "secret 2")}, **program)
    return zip_of({**files, "judge/check.py": CHECKER})


def is_checker(question):
    return question["text"] == CHECKER


def checking(answer=lambda run, given, output: "OK\n" if given == output else "WRONG\nno\n"):
    def behave(question):
        result = judge_well(question)
        for run in question["runs"] if is_checker(question) else []:
            given, output = [Path(path).read_text() for path in run["argv"][:2]]
            Path(run["stdout"]).write_text(answer(run, given, output))
        return result

    return behave


@pytest.mark.quick
def test_a_checker_runs_apart_and_gives_comments_and_percentages(rig):
    judge = rig.judge()
    judge.behave = checking(lambda run, *_: f"OK\nin {run['env']['AJ_TEST']}\n50\n")
    rig.start(judge)
    job = rig.submit(package=checked_package())

    assert (rig.verdict(job), job.result["score"]) == ("Partial", 10)
    assert [test["note"] for test in job.details["tests"]] == ["in 1a", "in 2a"]
    solution, checker = judge.jobs
    assert ".out" not in repr(solution["runs"])
    assert checker["runs"][1]["argv"][2].endswith("/tests/2a.out")
    assert checker["runs"][1]["env"] == {"AJ_TEST": "2a", "AJ_GROUP": "2"}


def test_the_comments_of_one_job_have_a_limit(rig):
    judge = rig.judge()
    judge.behave = checking(lambda *_: "OK\n" + "x" * 60000)
    rig.start(judge)
    files = package_files({f"{n}a": ("", "") for n in range(128)}, **declared("checker", "python3"))
    job = rig.submit(package=zip_of({**files, "judge/check.py": CHECKER}))

    assert rig.verdict(job) == "Accepted"
    assert {len(test["note"].encode()) for test in job.details["tests"]} == {32 * 1024}


def test_answers_reach_only_the_backend_that_is_kept_for_checkers(rig):
    runner, vault = rig.judge("runner", slots=4), rig.judge("vault", checkers_only=True)
    runner.behave = vault.behave = checking()
    rig.start(vault, runner)

    jobs = [rig.submit(source, package=checked_package()) for source in ["right", "one"] * 3]
    assert [rig.verdict(job) for job in jobs] == ["Accepted", "Wrong answer"] * 3
    assert [is_checker(question) for question in runner.jobs] == [False] * 6
    assert [is_checker(question) for question in vault.jobs] == [True] * 6


def test_a_checkers_backend_that_fails_does_not_have_the_solution_run_again(rig):
    runner = rig.judge("runner")
    bad = rig.judge("bad", checkers_only=True)
    good = rig.judge("good", checkers_only=True, priority=1)
    bad.behave, good.behave = failing(when=is_checker), checking()
    rig.start(runner, bad, good)

    assert rig.verdict(rig.submit(package=checked_package())) == "Accepted"
    assert [len(judge.jobs) for judge in (runner, bad, good)] == [1, 1, 1]


def does_not_compile(question):
    return {"compileError": "no such header"} if is_checker(question) else judge_well(question)


def crashes(question):
    answer = checking()(question)
    answer["runs"][-1]["exitCode"] = 3 if is_checker(question) else 0
    return answer


@failure_is_final
@pytest.mark.parametrize(
    "behaviour, reason",
    [
        (does_not_compile, "the checker does not compile: no such header"),
        (crashes, "the checker is broken on test 2a"),
        (checking(lambda *_: "Fine by me\n"), "the checker is broken on test 1a"),
    ],
    ids=["compile", "crash", "nonsense"],
)
def test_a_broken_checker_fails_its_own_jobs_and_marks_no_backend_down(rig, behaviour, reason):
    judge = rig.judge()
    judge.behave = behaviour
    gateway = rig.start(judge)

    for job in [rig.submit(package=checked_package()) for _ in range(4)]:
        assert reason in rig.failure(job)
    assert rig.verdict(rig.submit()) == "Accepted"
    assert "is down" not in gateway.log
    assert rig.redis.hget("aj:backend:judge", "failures") == "0"


@failure_is_final
def test_a_broken_backend_is_not_taken_for_a_broken_checker(rig):
    runner = rig.judge("runner")
    bad = rig.judge("bad", checkers_only=True)
    good = rig.judge("good", checkers_only=True, priority=1)
    bad.behave = lambda question: {"compileError": "full"} if bad.jobs else judge_well(question)
    good.behave = checking()
    rig.start(runner, bad, good)

    assert rig.verdict(rig.submit(package=checked_package())) == "Accepted"
    assert len(bad.jobs) == 1


@failure_is_final
@pytest.mark.parametrize(
    "package, reason",
    [
        (checked_package(language="cpp17-gcc"), "no backend can run the checker"),
        (checked_package(language="cobol"), 'checker\'s language "cobol" is unknown'),
        (checked_package("interactor"), "has an interactor, and none can join"),
    ],
    ids=["no-backend", "unknown-language", "interactor"],
)
def test_what_the_pool_cannot_check_fails_before_anything_runs(rig, package, reason):
    judge = rig.judge(languages=["python3"])
    rig.start(judge)

    assert reason in rig.failure(rig.submit(package=package))
    assert not judge.jobs


def test_a_crash_while_the_checker_runs_costs_nothing(rig):
    runner, vault = rig.judge("runner"), rig.judge("vault", checkers_only=True)
    vault.behave = checking()
    vault.hold()
    gateway = rig.start(runner, vault)
    job = rig.submit(package=checked_package())
    wait_until(lambda: vault.jobs)

    gateway.kill()
    gateway.start()
    wait_until(lambda: len(vault.jobs) == 2)
    vault.release()
    assert rig.verdict(job) == "Accepted" and len(job.lease_tokens) == 1


@failure_is_final
def test_an_output_that_is_gone_before_the_checker_runs_is_no_wrong_answer(rig):
    def check_what_is_there(question):
        result = judge_well(question)
        for run in question["runs"] if is_checker(question) else []:
            Path(run["stdout"]).write_text("OK\n" if Path(run["argv"][1]).exists() else "WRONG\n")
        return result

    runner, vault = rig.judge("runner"), rig.judge("vault", checkers_only=True)
    vault.behave = check_what_is_there
    vault.hold()
    rig.start(runner, vault)
    job = rig.submit(package=checked_package())
    wait_until(lambda: vault.jobs)

    Path(runner.jobs[0]["runs"][0]["stdout"]).unlink()
    vault.release()
    assert rig.verdict(job) == "Accepted" and len(runner.jobs) == 2


def test_nonsense_from_the_solutions_backend_is_not_left_to_the_checker(rig):
    bad, good = rig.judge("bad"), rig.judge("good", priority=1)
    vault = rig.judge("vault", checkers_only=True)
    vault.behave = checking()

    def babble(question):
        answer = judge_well(question)
        for run in question["runs"] if bad.jobs else []:
            Path(run["stdout"]).write_text("sandbox: cannot mount")
        return answer

    bad.behave = babble
    rig.start(bad, good, vault)
    assert rig.verdict(rig.submit(package=checked_package())) == "Accepted"
    assert len(bad.jobs) == 1


@failure_is_final
def test_an_interactor_takes_no_answers_past_a_backend_kept_for_checkers(rig):
    runner = rig.judge("runner", interactive=True)
    rig.start(runner, rig.judge("vault", checkers_only=True))

    job = rig.submit(package=checked_package("interactor"))
    assert "`checkers_only` forbids" in rig.failure(job)
    assert not runner.jobs


def test_long_outputs_wait_for_the_checker_only_a_few_at_a_time(rig):
    """The solution prints 5 MiB, which is over its first limit."""
    check, on_disk = checking(lambda run, _, output: f"OK\n{len(output) >> 20}\n"), []

    def behave(question):
        answer = check(question)
        if question["text"] == "long":
            for asked, run in zip(question["runs"], answer["runs"]):
                Path(asked["stdout"]).write_bytes(b"x" * min(5 << 20, asked["outputBytes"]))
                run["status"] = "exited" if asked["outputBytes"] > 5 << 20 else "outputLimit"
        elif is_checker(question):
            on_disk.append(len(question["runs"]))
        return answer

    judge = rig.judge()
    judge.behave = behave
    rig.start(judge)
    tests = {f"1{letter}": ("one", "secret") for letter in "abcdefg"}
    files = package_files(tests, **declared("checker", "python3"))
    job = rig.submit("long", package=zip_of({**files, "judge/check.py": CHECKER}))

    assert rig.verdict(job) == "Accepted" and on_disk == [3, 3, 1]
    assert {test["note"] for test in job.details["tests"]} == {"5"}
