"""What is particular to DOMjudge, on its stand-in. test_graders.py has the rest."""

import json
import re
import zipfile

import pytest
from standins.domjudge_contest import OWN_TEAM, Submission
from standins.judge import Reply, json_reply
from support.cli import aj, write_config
from support.domjudge_real import RealDomjudgeSite
from support.domjudge_site import DomjudgeSite
from support.grader_site import Bench
from support.saboteur import Answer
from support.waiting import wait_until

BOTH_ROLES = ("api_reader", "api_writer")
WRONG = "Wrong answer"


@pytest.fixture
def make(rig):
    return lambda *arguments, **options: Bench(rig, DomjudgeSite(*arguments, **options))


@pytest.fixture
def bench(make):
    return make(9, *BOTH_ROLES)


def rows(job):
    return [(row["no"], row.get("reason"), row.get("timeMs")) for row in job.details["tests"]]


def calls(bench, words):
    return [call for call in bench.saboteur.calls if words in f"{call.method} {call.path}"]


def wait_for_more(bench, words):
    seen = len(calls(bench, words))
    wait_until(lambda: len(calls(bench, words)) >= seen + 3)


def stranger(bench, team=OWN_TEAM, problem=0, language="python3", **options):
    """Submits a right solution past the gateway."""
    contest = bench.site.contest
    submission = Submission(contest.problems[problem], language, "a", b"", team=team, **options)
    with bench.site.judge.lock:
        return contest.store(submission)


def lose_answer(bench, moment, meanwhile):
    trap = bench.trap_submit(moment)
    bench.start()
    job = bench.submit(WRONG)
    wait_until(lambda: trap.caught)
    meanwhile()
    trap.release()
    return job


@pytest.mark.parametrize("roles", [(), BOTH_ROLES], ids=["team", "api"])
@pytest.mark.parametrize("version", [7, 8, 9])
def test_verdicts(make, rig, version, roles):
    bench = make(version, *roles)
    gateway = bench.start(slots=16)
    verdicts = {
        "AC": "Accepted",
        "WA": WRONG,
        "NO": WRONG,
        "PE": WRONG,
        "TLE": "Time limit exceeded",
        "MLE": "Memory limit exceeded",
        "OLE": "Output limit exceeded",
        "RTE": "Runtime error",
        "CE": "Compilation error",
    }
    jobs = {code: bench.submit(source=f"runs: AC {code}") for code in verdicts}
    assert {code: rig.verdict(job) for code, job in jobs.items()} == verdicts
    for code, job in jobs.items():
        assert (job.result["score"], job.result["maxScore"]) == (100 * (code == "AC"), 100)

    assert rows(jobs["TLE"]) == (
        [("1", None, 7), ("2", "timeLimit", 14)] if roles else [("1", "timeLimit", 14)]
    )
    assert jobs["AC"].details["limits"] == {"timeMs": 5000}
    assert jobs["CE"].details["compilation"]["status"] == "ERROR"
    method = "PUT" if roles and version > 7 else "POST"
    assert len(calls(bench, f"{method} /domjudge/api")) == len(jobs)
    assert "may or may not" not in gateway.log


@pytest.mark.parametrize("roles", [(), BOTH_ROLES], ids=["team", "api"])
def test_a_real_one_from_doctor_to_export(rig, tmp_path, roles):
    bench = Bench(rig, RealDomjudgeSite(*roles))
    findings = bench.doctor()
    assert "problem: " not in findings and ("api_reader" in findings) != bool(roles), findings

    gateway = bench.start()
    verdicts = {"AC AC": "Accepted", "AC TLE": "Time limit exceeded", "CE": "Compilation error"}
    verdicts["WA AC"] = WRONG
    jobs = {runs: bench.submit(source=f"runs: {runs}") for runs in verdicts}
    assert {runs: rig.verdict(job) for runs, job in jobs.items()} == verdicts
    assert rows(jobs["AC TLE"]) == (
        [("1", None, 7), ("2", "timeLimit", 14)] if roles else [("1", "timeLimit", 14)]
    )
    assert jobs["AC AC"].details["limits"] == {"timeMs": 5000}
    for language, name, source in ("cpp20-gcc", "ż.cc", "\0ż"), ("java", "A.java", "class A {}"):
        assert rig.verdict(bench.submit(source=source, language=language, name=name)) == "Accepted"
    assert "not found" in rig.failure(bench.submit(problem="404"))
    assert "larger than 256 kB" in rig.failure(bench.submit(source="x" * (257 * 1024)))

    bench.trap_submit("after").release()
    bench.assert_judged_once(bench.submit(WRONG), WRONG)

    bundle = tmp_path / "bundle.zip"
    done = aj("export", "judge", "--output", bundle, "--json", "-c", gateway.config)
    (problem,) = json.loads(done.stdout)["problems"]
    assert (problem["name"], problem["statement"]) == ("Hello World", "pdf")


@pytest.mark.parametrize("code, words", [("JE", "aborted"), ("IE", "imported"), ("XY", "unknown")])
def test_what_is_no_verdict_is_a_failure_of_that_job_alone(bench, rig, code, words):
    bench.start()
    odd, usual = bench.submit(source=f"runs: {code}"), bench.submit()
    assert words in rig.failure(odd)
    bench.assert_judged_once(usual)
    assert len(bench.site.contest.submissions) == 2


def test_a_replaced_judgement_is_ignored_and_a_full_one_awaited(make, rig):
    bench = make(7, "api_reader")
    bench.site.set_judging(False)
    bench.start()
    job = bench.submit()
    (submission,) = wait_until(lambda: bench.site.contest.submissions)
    with bench.site.judge.lock:
        current, replaced = (bench.site.contest.add_judging(submission) for _ in range(2))
        replaced.valid, replaced.result, replaced.has_ended = False, "AC", True
        current.result, current.runs = "WA", ["WA"]
    wait_for_more(bench, "/judgements")
    current.runs.append("AC")
    current.has_ended = True
    assert rig.verdict(job) == WRONG
    assert rows(job) == [("1", "wrongAnswer", 7), ("2", None, 14)]


@pytest.mark.parametrize(
    "status, times, count", [(403, 1, 1), (500, 1, 1), (502, 2, 2), (504, 10**6, 1)]
)
def test_runs_that_cannot_be_read_cost_no_verdict(bench, status, times, count):
    refusal = {"answer": Answer(status), "times": times}
    bench.saboteur.trap(lambda call: "/runs" in call.path, **refusal).release()
    bench.start()
    job = bench.submit(WRONG)
    bench.assert_judged_once(job, WRONG)
    assert len(rows(job)) == count


def test_a_timeout_does_not_cancel_the_poll_under_way(bench):
    slow_poll = bench.saboteur.trap(lambda call: "/judgements" in call.path)
    gateway = bench.start(timeout="5s")
    job = bench.submit(WRONG)
    wait_until(lambda: slow_poll.caught)
    slow_poll.answer = slow_poll.caught[0].deliver()
    wait_until(lambda: job.reports or "waits for the poll under way" in gateway.log)
    slow_poll.release()
    bench.assert_judged_once(job, WRONG)
    assert len(job.reports) == 1


def test_more_verdicts_than_one_poll_takes_in_a_large_contest(bench):
    for _ in range(3000):
        stranger(bench, "Strangers")
    bench.site.set_judging(False)
    bench.start(slots=60, poll_interval="500ms")
    jobs = [bench.submit(WRONG) for _ in range(60)]
    wait_until(lambda: len(bench.site.contest.submissions) == 3060)
    bench.site.set_judging(True)
    for job in jobs:
        bench.assert_judged_once(job, WRONG)
        assert len(rows(job)) == 2


@pytest.mark.parametrize("roles", [(), BOTH_ROLES], ids=["form", "zip"])
def test_languages_files_and_entry_points(make, rig, roles):
    bench = make(8, *roles)
    bench.site.contest.need_entry_point |= {"java", "python3"}
    bench.start()
    cases = {
        ("cpp20-gcc", "zadanie ż.cc", "a\r\n\0ż"): ("cpp", "main.cc", None),
        ("c11-gcc", "../x", ""): ("c", "main.c", None),
        ("pypy3", "sys.py", "b"): ("python3", "main.py", "main.py"),
        ("java", "Sum.java", "public class  Sum{}"): ("java", "Sum.java", "Sum"),
        ("java", "Ma.java", "public class Main {}"): ("java", "Main.java", "Main"),
        ("kotlin", "a.kt", "c"): ("kotlin", "main.kt", "MainKt"),
        ("haskell", "a.lhs", "d"): ("haskell", "main.lhs", None),
    }
    for job in [bench.submit(language=id, name=name, source=text) for id, name, text in cases]:
        rig.verdict(job)
    assert {
        each.source.decode(): (each.language, each.file_name, each.entry_point)
        for each in bench.site.contest.submissions
    } == {source: stored for (_, _, source), stored in cases.items()}


def test_pasted_java_is_sent_so_that_it_starts_as_main(bench, rig):
    source = "\ufeffpackage week3;\npublic class Adder { public static void main(String[] a) {} }"
    bench.start()
    rig.verdict(bench.submit(language="java", name="source.txt", source=source))
    (stored,) = bench.site.contest.submissions
    assert stored.file_name == "Main.java" and stored.source.isascii()
    assert b"class Main" in stored.source and b"class Adder" in stored.source
    assert b"week3" not in stored.source and b"public class Adder" not in stored.source


def test_a_mapped_language_and_its_time_factor(bench, rig):
    bench.start(languages={"python3": {"id": "java", "file": "Other.java"}})
    job = bench.submit()
    rig.verdict(job)
    (stored,) = bench.site.contest.submissions
    assert (stored.language, stored.file_name) == ("java", "Other.java")
    assert job.details["limits"] == {"timeMs": 10000}


@pytest.mark.parametrize(
    "options, words",
    [
        ({"problem": "nowhere"}, "'nowhere' not found"),
        ({"language": "cobol"}, "cobol"),
        ({"source": "x" * (257 * 1024)}, "larger than 256 kB"),
        ({"source": "x" * (4 * 1024 * 1024 + 1)}, "over 4 MiB"),
    ],
    ids=["problem", "language", "large", "huge"],
)
def test_a_job_that_the_judge_cannot_take(bench, rig, options, words):
    bench.start()
    assert words in rig.failure(bench.submit(**options))
    assert not bench.site.contest.submissions
    bench.assert_judged_once(bench.submit())


@pytest.mark.parametrize("external_ids", [False, True], ids=["numbers", "names"])
@pytest.mark.parametrize("moment", ["before", "after"])
@pytest.mark.parametrize("version", [7, 8])
def test_a_lost_answer_among_other_submissions(make, version, moment, external_ids):
    bench = make(version, "api_reader", external_ids=external_ids)
    stranger(bench).time -= 8 * 86400
    job = lose_answer(bench, moment, lambda: stranger(bench, "Strangers"))
    if moment == "before":
        bench.site.settle()
    bench.assert_judged_once(job, WRONG)


def test_neither_a_later_nor_a_marked_submission_is_taken_for_the_lost_one(make):
    bench = make(9)

    def meanwhile():
        stranger(bench, external_id="0a1b2c3d-0000-8000-8000-000000000000")
        bench.site.settle()
        stranger(bench)

    bench.assert_judged_once(lose_answer(bench, "before", meanwhile), WRONG)


def test_one_in_doubt_holds_up_the_next_after_redis_has_lost_its_turn(make, rig):
    bench = make(9)
    trap = bench.trap_submit("before")
    gateway = bench.start()
    doubted = bench.submit(WRONG)
    wait_until(lambda: trap.caught)
    gateway.kill()  # so that only Redis knows of the turn
    gateway.start().wait_for_log("resumed on its lease")
    rig.redis_server.stop()
    rig.redis_server.start()
    later = bench.submit()
    wait_until(lambda: later.progress_calls)
    wait_for_more(bench, "/submissions")

    assert bench.copies(later) == 0
    bench.site.settle()
    bench.assert_judged_once(doubted, WRONG)
    bench.assert_judged_once(later)


def assert_sent_again(bench, job, copies):
    bench.site.settle()
    assert bench.rig.verdict(job) == WRONG
    assert (bench.copies(job), len(job.reports)) == (copies, 1)


def test_of_two_that_could_be_it_neither_is_taken(make):
    bench = make(9)
    assert_sent_again(bench, lose_answer(bench, "after", lambda: stranger(bench)), 2)


@pytest.mark.parametrize("sign", ["earlier", "between ours", "meanwhile"])
def test_nothing_is_adopted_from_a_team_that_others_use(make, sign):
    bench = make(9)
    if sign == "earlier":
        stranger(bench, problem=1)
    bench.start()
    bench.assert_judged_once(bench.submit())
    if sign == "between ours":
        stranger(bench, problem=1)
    bench.assert_judged_once(bench.submit())

    trap = bench.trap_submit("before")
    job = bench.submit(WRONG)
    wait_until(lambda: trap.caught)
    if sign == "meanwhile":
        stranger(bench, language="c")
    stranger(bench)
    trap.release()
    assert_sent_again(bench, job, 1)


def test_the_gateways_own_submissions_are_no_sign_of_others(make):
    bench = make(9)
    bench.start()
    for _ in range(2):
        bench.assert_judged_once(bench.submit())
    bench.trap_submit("after").release()
    bench.assert_judged_once(bench.submit(WRONG), WRONG)


def test_a_version_that_does_not_name_the_accounts_team(make):
    bench = make(7)
    bench.site.judge.release = "7.1.3"
    findings = bench.doctor()
    assert "problem: " not in findings and "does not say which team" in findings

    job = lose_answer(bench, "before", lambda: stranger(bench, "Strangers"))
    wait_for_more(bench, "/submissions")
    assert_sent_again(bench, job, 1)


def test_a_language_that_is_added_later_needs_no_restart(bench, rig):
    languages = bench.site.contest.languages
    del languages["java"]
    bench.start()
    bench.assert_judged_once(bench.submit())
    languages["java"] = True
    assert rig.verdict(bench.submit(language="java")) == "Accepted"


def test_an_accepted_submission_must_have_run_every_test(make, rig):
    bench = make(9, "jury", "api_writer")
    hello = bench.site.contest.problems[0]
    hello.test_count = 3
    bench.start()
    assert "after 2 of its 3 tests" in rig.failure(bench.submit())
    bench.assert_judged_once(bench.submit(WRONG), WRONG)
    hello.test_count = 2
    bench.assert_judged_once(bench.submit())


@pytest.mark.parametrize(
    "keys, is_refused",
    [
        ({}, True),
        ({"url": "http://DJ.invalid/api/v4/", "username": "Gateway"}, True),
        ({"username": "another"}, False),
        ({"contest": "another"}, False),
    ],
)
def test_check_refuses_two_backends_on_one_account(tmp_path, keys, is_refused):
    first = {"name": "first", "adapter": "domjudge", "url": "http://dj.invalid"}
    first |= {"username": "gateway", "password": "unused", "contest": "practice"}
    done = aj("check", "-c", write_config(tmp_path, backends=[first, first | keys | {"name": "b"}]))
    assert done.returncode == 2 * is_refused
    assert ('the account of the backend "first"' in done.stderr) == is_refused


def test_a_submission_that_the_end_of_the_contest_hides_is_not_sent_again(make):
    bench = make(9)
    contest = bench.site.contest

    def end_it():
        contest.end = contest.submissions[0].time
        bench.site.settle()

    job = lose_answer(bench, "after", end_it)
    wait_for_more(bench, "/state")
    contest.end += 86400
    bench.assert_judged_once(job, WRONG)


@pytest.mark.parametrize("version", [8, 9])
def test_a_marker_outlasts_the_loss_of_redis(make, rig, version):
    bench = make(version, "api_writer")
    bench.site.set_judging(False)
    gateway = bench.start()
    job = bench.submit(WRONG)
    wait_until(lambda: bench.copies(job))
    gateway.kill()
    rig.redis.flushall()
    rig.server.expire_lease(job)
    bench.site.set_judging(True)
    gateway.start()
    bench.assert_judged_once(job, WRONG)
    assert len(calls(bench, "PUT")) == 1


def test_a_first_request_that_overtakes_the_second(bench):
    first, second = bench.trap_submit(), bench.trap_submit("before")
    bench.start()
    job = bench.submit(WRONG)
    first.release()
    wait_until(lambda: second.caught)
    first.caught[0].deliver()
    second.answer = second.caught[0].deliver()
    second.release()
    bench.assert_judged_once(job, WRONG)
    assert second.answer.status == 400 and len(calls(bench, "PUT")) == 2


def test_a_role_that_is_taken_away_costs_no_job(bench, rig):
    bench.start()
    bench.assert_judged_once(bench.submit())
    bench.site.judge.roles = ["team"]
    job = bench.submit()
    bench.assert_judged_once(job)
    assert len(job.reports) == 1


def test_after_the_end_nothing_is_sent_and_owed_verdicts_still_come(bench):
    bench.site.set_judging(False)
    gateway = bench.start()
    owed = bench.submit()
    wait_until(lambda: bench.copies(owed))
    gateway.kill()
    bench.site.contest.end = bench.site.judge.now()
    late = bench.submit()
    gateway.start()
    gateway.wait_for_log("has ended")
    bench.site.set_judging(True)
    bench.assert_judged_once(owed)
    assert not bench.copies(late) and not late.reports


def test_a_job_waits_while_submitting_is_switched_off(bench):
    bench.site.contest.allow_submit = False
    assert "submitting is switched off" in bench.doctor()
    bench.start()
    job = bench.submit()
    wait_until(lambda: len(calls(bench, "PUT")) > 1)
    bench.site.contest.allow_submit = True
    bench.assert_judged_once(job)
    assert len(job.reports) == 1


@pytest.mark.parametrize(
    "times, finding",
    [
        ({"start": 3600}, "problem: .*has not started"),
        ({"end": -5}, "problem: .*has ended"),
        ({"end": -86400}, "problem: .*has ended"),
        ({"end": 86400}, "warning: the contest ends at"),
    ],
)
def test_doctor_names_a_contest_that_is_not_running(bench, times, finding):
    for name, seconds in times.items():
        setattr(bench.site.contest, name, bench.site.judge.now() + seconds)
    assert re.search(finding, bench.doctor())


def test_doctor_names_what_is_wrong_with_the_set_up(bench):
    judge = bench.site.judge
    for ending in "", "/", "/api", "/api/v4/":
        assert bench.doctor(url=judge.url + ending) == ""
    assert "check `url`" in bench.doctor(url=judge.url + "/jury")
    assert "`contest` must be" in bench.doctor(contest="no such/contest")

    judge.contest.languages["java"] = False
    judge.roles = ["team"]
    findings = bench.doctor()
    assert all(words in findings for words in ("off for java", "api_reader", "api_writer"))
    judge.roles = ["team", "admin"]
    assert "api_" not in bench.doctor()
    judge.roles = ["api_reader"]
    assert "problem: " in bench.doctor() and "the role `team`" in bench.doctor()


@pytest.mark.parametrize(
    "reply, words",
    [
        (Reply(200, b"<html>Sign in</html>", "text/html"), "GET /contests/practice/languages"),
        (json_reply(200, {"code": 500, "message": "x"}), "not a JSON list"),
        (Reply(200, b'[{"id":"c"}'), "cut short"),
        (json_reply(200, [{"id": str(number)} for number in range(201)]), "more than 200"),
        (json_reply(500, {"message": "no pässword: of the team"}), "HTTP 500"),
    ],
    ids=["page", "error", "torn", "many", "echo"],
)
def test_doctor_names_an_odd_answer(bench, reply, words):
    bench.site.judge.fault = lambda request: reply if "languages" in request.path else None
    findings = bench.doctor()
    assert findings.startswith("problem: ") and words in findings and "pässword" not in findings


@pytest.mark.parametrize("version, statement", [(7, "none"), (9, "pdf")])
def test_export(make, tmp_path, version, statement):
    bench = make(version, external_ids=True)
    bundle = tmp_path / "bundle.zip"
    done = aj("export", "judge", "--output", bundle, "--json", "-c", bench.configure().config)
    report = json.loads(done.stdout)
    assert [(each["id"], each["name"], each["statement"]) for each in report["problems"]] == [
        ("hello", "Hello World", statement),
        ("fltcmp", "Float special compare – test", "none"),
    ]
    assert {"cpp17-gcc", "python3", "java"} <= set(report["languages"])
    assert "rust" not in report["languages"]
    with zipfile.ZipFile(bundle) as archive:
        files = [archive.read(name) for name in archive.namelist()]
    assert (bench.site.contest.problems[0].statement in files) == (statement == "pdf")


def test_export_takes_no_error_for_a_statement(bench, tmp_path):
    bench.site.contest.problems[0].statement = b"Fatal error"
    config = bench.configure().config
    done = aj("export", "judge", "--output", tmp_path / "bundle.zip", "--json", "-c", config)
    assert done.returncode == 1 and "is no PDF" in done.stdout
