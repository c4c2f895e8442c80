"""Judging on DMOJ. These run on the stand-in, and on a real judge if the environment names one."""

import json

import pytest

from standins.dmoj import IR, MLE, OLE, RTE, TLE, WA
from support.cli import aj
from support.dmoj import PROBLEMS, REAL_COMMAND, RIGHT, SLOW, SUM, Bridge, program
from support.waiting import wait_until

failure_is_final = pytest.mark.parametrize("generation", ["0.0"])

WRONG_ON_2 = "if (a == 2) b++;"
GROWS = "for (;;) { char *volatile p = malloc(65536); if (!p) abort(); memset(p, 1, 65536); }"
FLOODS = "static char page[65536]; for (;;) fwrite(page, 1, sizeof page, stdout);"


@pytest.fixture(params=["stand-in", "real"])
def bridge(request, rig):
    if request.param == "real" and not REAL_COMMAND:
        pytest.skip("AJ_TEST_DMOJ_COMMAND is not set")
    return Bridge(rig, request.param)


def column(job, name):
    return [test.get(name) for test in job.details["tests"]]


def score(job):
    return job.result["score"], job.result["maxScore"]


def start_slow_job(bridge, **options):
    gateway, judge = bridge.start(**options), bridge.judge()
    judge.hold()
    job = bridge.submit(SLOW)
    wait_until(lambda: judge.accepted)
    return gateway, judge, job


def test_each_failure_gets_its_verdict(rig, bridge):
    gateway, judge = bridge.start(), bridge.judge()
    cases = [
        ("Wrong answer", "b++;", WA, {}),
        ("Runtime error", "return 3;", WA | IR, {}),
        ("Runtime error", "abort();", WA | RTE, {}),
        ("Time limit exceeded", "for (;;);", WA | RTE | TLE, {"timeMs": 1000}),
        ("Memory limit exceeded", GROWS, WA | RTE | MLE, {"memoryBytes": 32 << 20}),
        ("Output limit exceeded", FLOODS, WA | RTE | OLE, {}),
    ]
    for verdict, step, status, limits in cases:
        source = program(f"if (a == 2) {{ {step} }}", statuses=[0, status])
        job = bridge.submit(source, config={"limits": limits})

        assert rig.verdict(job) == verdict
        assert score(job) == (2, 3)
        assert column(job, "status") == ["OK", "ERROR", "OK"]
    assert len(set(judge.accepted)) == len(judge.accepted) == len(cases)
    assert judge.key not in gateway.log


@pytest.mark.quick
def test_a_result_has_rows_limits_and_a_plain_log(rig, bridge):
    bridge.start()
    judge = bridge.judge()
    warned = bridge.submit(program("int idle;", warning="unused variable idle\n"))
    broken = bridge.submit(program("lost++;", compile_error="lost undeclared\n"))
    python = bridge.submit("print(sum(map(int, input().split())))", language="python")

    assert rig.verdict(warned) == rig.verdict(python) == "Accepted"
    assert score(warned) == (3, 3) and column(warned, "no") == ["1", "2", "3"]
    assert all(column(warned, "timeMs")) and all(column(warned, "memoryBytes"))
    assert warned.details["limits"] == {"timeMs": 30000, "memoryBytes": 256 << 20}
    assert rig.verdict(broken) == "Compilation error" and score(broken) == (0, 1)
    for job, word in (warned, b"unused variable"), (broken, b"undeclared"):
        log = job.attachments["log"].content
        assert word in log and b"\x1b" not in log and b"\r" not in log and b"[K" not in log
    assert any(str(number) in json.dumps(rig.history(python)) for number in judge.accepted)


def test_a_batch_scores_as_its_worst_case(rig, bridge):
    bridge.start()
    bridge.judge()
    job = bridge.submit(program(WRONG_ON_2, statuses=[0, WA]), "batched")

    assert rig.verdict(job) == "Wrong answer" and score(job) == (60, 100)
    assert column(job, "group") == [1, 1, 1, 2, 2]
    assert column(job, "score") == [0, 0, 0, 30, 30]
    assert column(job, "note")[2] == "Not run"


def test_a_source_is_judged_however_it_was_saved(rig, bridge):
    bridge.start()
    bridge.judge()
    notepad = bridge.submit(("\ufeff// żółw\n" + RIGHT).replace("\n", "\r\n"))
    legacy = bridge.submit(("// żółw\n" + RIGHT).encode("cp1250"))

    assert rig.verdict(notepad) == rig.verdict(legacy) == "Accepted"
    assert "log" not in notepad.attachments
    assert b"not UTF-8" in legacy.attachments["log"].content


def test_a_job_waits_for_its_problem_and_holds_up_no_other(rig, bridge):
    bridge.start()
    judge = bridge.judge()
    early = bridge.submit(problem="new_one-2")
    rig.wait_for_state(early, "waiting")
    assert rig.verdict(bridge.submit()) == "Accepted" and not early.finished

    judge.add_problem("new_one-2", SUM)
    assert rig.verdict(early) == "Accepted"


@failure_is_final
def test_a_problem_without_points_accepts_nothing(rig, bridge):
    bridge.start()
    bridge.judge(problems={"sum": [{**case, "points": 0} for case in SUM]})

    assert "0 points of 0" in rig.failure(bridge.submit())


def test_a_judge_with_fewer_cases_than_another_leaves_the_problem_to_that(rig, bridge):
    bridge.start()
    whole = bridge.judge("two")
    assert rig.verdict(bridge.submit()) == "Accepted"
    stale = bridge.judge("one", problems={"sum": SUM[:1]})
    bridge.wait_for_slots(2)

    job = bridge.submit(program(WRONG_ON_2, statuses=[0, WA]))
    assert rig.verdict(job) == "Wrong answer"
    assert (len(stale.accepted), len(whole.accepted)) == (1, 2)


@failure_is_final
def test_a_broken_problem_is_a_named_failure(rig, bridge):
    bridge.start()
    bridge.judge(problems={**PROBLEMS, "empty": []})

    assert "judge one: " in rig.failure(bridge.submit(problem="empty"))
    assert rig.verdict(bridge.submit()) == "Accepted"


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_after_a_restart_the_job_is_judged_under_a_new_id(rig, bridge, end):
    gateway, judge, job = start_slow_job(bridge)
    getattr(gateway, end)()
    gateway.start()

    wait_until(lambda: len(set(judge.accepted)) == 2)
    judge.release()
    assert rig.verdict(job) == "Accepted" and score(job) == (3, 3)
    assert len(job.reports) == 1


@pytest.mark.parametrize("heir", ["one", "two"])
def test_a_killed_judge_costs_only_time(rig, bridge, heir):
    _, judge, job = start_slow_job(bridge)
    judge.kill()
    successor = bridge.judge(heir)

    assert rig.verdict(job) == "Accepted" and len(job.reports) == 1
    assert successor.accepted and successor.accepted != judge.accepted


def test_a_cancelled_job_is_stopped_on_the_judge(rig, bridge):
    rig.use_server(lease_seconds=4)
    bridge.start()
    judge = bridge.judge()
    judge.hold()
    endless = bridge.submit(program("for (;;);"))
    wait_until(lambda: judge.accepted)
    rig.server.cancel(endless)

    wait_until(lambda: judge.stopped == judge.accepted)
    judge.release()
    assert rig.verdict(bridge.submit(program(WRONG_ON_2, statuses=[0, WA]))) == "Wrong answer"
    assert not endless.reports


def test_a_lost_lease_ends_in_one_verdict(rig, bridge):
    _, judge, job = start_slow_job(bridge)
    rig.server.expire_lease(job)
    judge.release()

    assert rig.verdict(job) == "Accepted" and len(job.reports) == 1


def test_a_wrong_key_is_refused_and_named(rig, bridge):
    gateway = bridge.start()
    judge = bridge.judge(key=bridge.keys["two"])

    wait_until(lambda: judge.refusals)
    gateway.wait_for_log("judge one from 127.0.0.1 was refused: its key is wrong")
    assert "has connected" not in gateway.log and judge.key not in gateway.log


def test_the_judge_command_waits_for_a_judge(rig, bridge):
    config = bridge.configure(time_limit="30s", memory_limit="256MiB").config
    (rig.folder / "main.c").write_text(RIGHT)
    bridge.judge()

    options = "--problem", "sum", "--backend", "dmoj", "--language", "c99-gcc", "--json"
    done = aj("judge", rig.folder / "main.c", *options, "-c", config)
    assert json.loads(done.stdout).get("verdict") == "Accepted", done.stdout


@pytest.mark.parametrize("beside_a_gateway", [False, True])
def test_doctor_sees_the_judges(rig, bridge, beside_a_gateway):
    languages = ["c99-gcc", "python3", "java"]
    gateway = bridge.configure(languages=languages, handshake_timeout="25s")
    bridge.judge("one", problems={**PROBLEMS, "a.b": SUM})
    bridge.judge("two", problems={"sum": SUM})
    if beside_a_gateway:
        gateway.start().wait_for_log("(?s)has connected.*has connected")

    report = json.loads(aj("doctor", "--json", "-c", gateway.config).stdout)
    (backend,) = report["backends"]
    assert (backend["state"], backend["problemCount"]) == ("ok", 2)
    assert backend["judgeLanguages"] == ["c99-gcc", "python3"]
    assert "judge two lacks 2 of the problems" in json.dumps(report["findings"])
    assert "a.b" in json.dumps(report["findings"])
    if beside_a_gateway:
        assert rig.verdict(bridge.submit()) == "Accepted"
        assert "refused" not in gateway.log and "is gone" not in gateway.log
