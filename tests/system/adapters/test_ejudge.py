"""What is particular to ejudge. test_graders.py has the crashes and the lost connections."""

import json
import uuid
import zipfile

import pytest
from standins.ejudge import Run
from standins.ejudge_report import STATUSES, to_xml
from standins.judge import Reply, json_reply
from support.cli import aj
from support.ejudge_site import RIGHT, EjudgeSite, RealEjudgeSite
from support.grader_site import Bench
from support.packages import MIB
from support.waiting import wait_until

WRONG = "Wrong answer"
SITES = {
    "acm-xml": EjudgeSite,
    "points-bson": lambda: EjudgeSite(has_points=True, has_bson=True),
    "real": RealEjudgeSite,
    "real-points": lambda: RealEjudgeSite(has_points=True),
}


def in_c(statuses, body):
    head = f"/* ejudge: {statuses} */\n#include <stdio.h>\n#include <stdlib.h>\nint main(void) {{"
    return head + 'int a, b; if (scanf("%d%d", &a, &b) < 2) return 1;' + body + "return 0; }\n"


SUM = 'printf("%d\\n", a + b);'
# With the verdict, and the number of tests that it passes before it fails all the others.
SOLUTIONS = [
    (in_c("OK", SUM), "Accepted", 5),
    (in_c("OK WA", 'puts(a == 1 ? "2" : "77");'), WRONG, 1),
    (in_c("PE", r'puts("\xed\xa0\x80 \xff ]]> <a>");'), WRONG, 0),
    (in_c("OK OK OK OK TL", "if (a > 1000) for (;;);" + SUM), "Time limit exceeded", 4),
    (in_c("RT6", "abort();"), "Runtime error", 0),
    (in_c("OK OK OK OK RT25", 'while (a > 1000) printf("%999999d", 1);' + SUM),
     "Output limit exceeded", 4),
]


@pytest.fixture(params=SITES)
def anywhere(rig, request):
    return Bench(rig, SITES[request.param]())


@pytest.fixture
def bench(rig):
    return Bench(rig, EjudgeSite())


@pytest.fixture
def ejudge(bench):
    return bench.site.judge


@pytest.fixture(params=["xml", "bson"])
def each_format(ejudge, request):
    ejudge.has_bson = request.param == "bson"


def submit_c(bench, source):
    return bench.submit(source=source, language="c11-gcc", name="main.c")


def hold(bench, **options):
    """A job whose run stays as the test leaves it until judging is switched on."""
    ejudge = bench.site.judge
    ejudge.is_judging = False
    count = len(ejudge.runs)
    job = bench.submit(**options)
    wait_until(lambda: len(ejudge.runs) > count)
    return job, ejudge.runs[count]


def log_of(job):
    return job.attachments["log"].content.decode()


def strangers_run():
    return Run(b"", "gcc", "", {"uuid": uuid.uuid4(), "status": "OK"})


def test_verdicts_rows_and_scores_with_nothing_of_the_secret_tests(anywhere, rig):
    gateway = anywhere.start()
    jobs = [submit_c(anywhere, source) for source, _, _ in SOLUTIONS]
    has_points = anywhere.site.has_points
    for job, (_, verdict, passed) in zip(jobs, SOLUTIONS):
        assert rig.verdict(job) == verdict
        score = (20 * passed, 100) if has_points else (passed == 5, 1)
        assert (job.result["score"], job.result["maxScore"]) == score

        rows = job.details["tests"]
        count = 5 if has_points else min(passed + 1, 5)
        assert [row["status"] for row in rows] == (["OK"] * passed + ["ERROR"] * 5)[:count]
        assert [row.get("maxScore") for row in rows] == [20 if has_points else None] * count
        assert all(row["timeMs"] >= 0 for row in rows)
        assert job.details["limits"] == {"timeMs": 1000}
        assert set(job.attachments) == {"details"}
        told = json.dumps([job.details, job.result, rig.history(job)]) + gateway.log
        assert "do not match" not in told and "1231\\n" not in told


def test_a_compilation_error_has_the_compilers_output(anywhere, rig):
    anywhere.start()
    job = submit_c(anywhere, in_c("CE", 'return x < "é";'))
    assert rig.verdict(job) == "Compilation error"
    assert job.result["score"] == 0 and job.result["maxScore"] > 0
    assert '< "é"' in log_of(job) and job.details["compilation"]["log"] == log_of(job)


def test_the_marker_keeps_it_sent_once_when_redis_has_lost_everything(anywhere, rig):
    trap = anywhere.trap_submit("after")
    gateway = anywhere.start()
    job = anywhere.submit(WRONG)
    wait_until(lambda: trap.caught)
    gateway.kill()
    trap.release()
    rig.redis.flushall()
    rig.server.expire_lease(job)
    anywhere.start(name="successor")
    anywhere.assert_judged_once(job, WRONG)


@pytest.mark.parametrize("site", ["acm-xml", "real"])
def test_a_submission_that_ejudge_refuses_is_a_named_failure(rig, site):
    bench = Bench(rig, SITES[site]())
    bench.start()
    unknown, binary = bench.submit(problem="Z"), bench.submit(source="a\0\0\0b")
    assert 'no problem with the short name "Z"' in rig.failure(unknown)
    assert "not text" in rig.failure(binary)
    assert "ruby" in rig.failure(bench.submit(language="ruby", name="main.rb"))
    bench.assert_judged_once(bench.submit())


@pytest.mark.parametrize("site", ["acm-xml", "real"])
def test_export(rig, site, tmp_path):
    config = Bench(rig, SITES[site]()).configure().config
    done = aj("export", "judge", "--json", "--output", tmp_path / "bundle.zip", "-c", config)
    answer = json.loads(done.stdout)
    assert answer["ok"] and {"c11-gcc", "cpp17-gcc", "python3"} <= set(answer["languages"])
    assert "ruby" not in answer["languages"]
    found = [(each["id"], each["name"], each["statement"]) for each in answer["problems"]]
    assert found == [("A", "Sum 1", "html"), ("B", "Sum 2", "html" if site == "real" else "none")]
    with zipfile.ZipFile(tmp_path / "bundle.zip") as bundle:
        text = b"".join(map(bundle.read, bundle.namelist())).decode()
    assert "<h3>Задача A</h3>" in text and "128 MiB" in text


def test_the_other_statuses(bench, ejudge, rig, each_format):
    verdicts = {
        **{"PR": "Accepted", "SV": "Compilation error", "ML": "Memory limit exceeded"},
        **{"WT": "Time limit exceeded", "SE": "Runtime error", "SY": "Runtime error"},
    }
    bench.start()
    jobs = {letters: bench.submit(source=f"ejudge: {letters}") for letters in verdicts}
    assert {letters: rig.verdict(job) for letters, job in jobs.items()} == verdicts


def test_a_status_that_is_no_verdict_is_a_named_failure(bench, ejudge, rig):
    bench.start(slots=8)
    words = {6: "check failed", 9: "ignored", 10: "disqualified", 17: "rejected", 23: "summoned"}
    held = {status: hold(bench) for status in [*words, 77]}
    for status, (job, run) in held.items():
        run.status = status
        assert words.get(status, "unknown status 77") in rig.failure(job)
    assert len(ejudge.runs) == len(held)


@pytest.mark.parametrize("status", [STATUSES["AC"], STATUSES["PD"], 95])
def test_a_run_that_is_still_to_be_tested_stays_pending(bench, ejudge, rig, status):
    bench.start(timeout="1s")
    job, run = hold(bench)
    run.status = status
    wait_until(lambda: job.reports)
    assert "timed out" in job.reports[0]["failureReason"]


def test_a_judges_own_decision_outranks_the_report(bench, rig):
    bench.start()
    job, run = hold(bench, verdict=WRONG)
    run.status = STATUSES["OK"]
    assert rig.verdict(job) == "Accepted" and job.result["score"] == 1


@pytest.mark.parametrize(
    "change, words", [({"run_tests": 9}, "5 of its 9"), ({"tests": []}, "without a single test")]
)
def test_a_report_that_lacks_tests_is_no_verdict(bench, ejudge, rig, each_format, change, words):
    bench.start()
    job, run = hold(bench)
    run.report |= {"run_tests": 0} | change
    ejudge.is_judging = True
    assert words in rig.failure(job)


def test_hidden_tests_have_no_row_and_skipped_ones_no_time(bench, ejudge, rig, each_format):
    ejudge.has_points = True
    bench.start()
    job, run = hold(bench, source="ejudge: OK OK TL WA SK")
    for test, visibility in zip(run.report["tests"], ["full", "exists", "hidden", "brief"]):
        test["visibility"] = visibility
    ejudge.is_judging = True
    assert rig.verdict(job) == "Time limit exceeded" and job.result["score"] == 40
    rows = [(row["no"], row.get("timeMs")) for row in job.details["tests"]]
    assert rows == [("1", 2), ("4", 2), ("5", None)]
    assert job.details["tests"][0]["memoryBytes"] == 405504


def test_bytes_that_are_not_utf8_do_not_spoil_a_report(bench, ejudge, rig):
    bench.start()
    job, run = hold(bench, source="ejudge: CE")
    run.report["compiler_output"] = b"\xed\xa0\x80 \x1b" + "żółć".encode() * 100_000
    ejudge.is_judging = True
    assert rig.verdict(job) == "Compilation error"
    assert log_of(job).lstrip("\ufffd").startswith(" ␛żółćżółć") and log_of(job).endswith("…")


def test_a_huge_xml_report_is_not_held_in_memory(bench, ejudge, rig):
    gateway = bench.start()
    bench.assert_judged_once(bench.submit())
    before = gateway.peak_memory
    job, run = hold(bench, verdict=WRONG)
    head, _, tail = to_xml(run.report).partition(b"77\n")
    huge = Reply(200, head, "application/xml", tail=[b"7" * MIB] * 100 + [tail])
    ejudge.fault = lambda request: huge if "run_id" in request.path else None
    ejudge.is_judging = True
    assert rig.verdict(job) == WRONG
    assert gateway.peak_memory - before < 50 * MIB


@pytest.mark.parametrize(
    "reply, words",
    [
        (Reply(200, b"<testing-report><tests>", "application/xml"), "not XML"),
        (Reply(200, b'{"error": {"symbol": "ERR_REPORT_NONEXISTANT"}}'), "NONEXISTANT"),
        (Reply(500, b"Error 8", "text/plain"), "HTTP 500"),
        (Reply(200, to_xml({"uuid": uuid.UUID(int=1)}), "application/xml"), "another run's"),
    ],
    ids=["cut", "missing", "crash", "foreign"],
)
def test_a_bad_report_fails_its_own_job_alone(bench, ejudge, rig, reply, words):
    ejudge.fault = lambda request: reply if "run_id=0&" in request.path else None
    bench.start(poll_interval="10ms")
    (spoilt, _), (other, _) = hold(bench), hold(bench)
    ejudge.is_judging = True
    assert words in rig.failure(spoilt)
    bench.assert_judged_once(other)
    assert len(other.reports) == 1 and len(ejudge.runs) == 2


def test_a_search_that_lists_other_runs_does_not_show_that_a_run_is_absent(bench, ejudge, rig):
    bench.start()
    rig.wait_for_backend("judge", "up")
    result = {"total_runs": 1, "filtered_runs": 1, "runs": [{"run_id": 0, "status": 0}]}
    odd = json_reply(200, {"ok": True, "server_time": 1, "result": result})
    ejudge.fault = lambda request: odd if b"ext_user==" in request.body else None
    assert "runs that lack it" in rig.failure(bench.submit())
    assert not ejudge.runs


def test_runs_are_followed_when_the_log_is_squeezed(bench, ejudge, rig):
    ejudge.runs += [strangers_run(), strangers_run()]
    bench.start()
    held = [hold(bench, verdict=verdict) for verdict in (WRONG, "Accepted", WRONG, "Accepted")]
    jobs = [job for job, _ in held]
    wait_until(lambda: any(b"id<=5" in call.body for call in bench.saboteur.calls))
    with ejudge.lock:
        del ejudge.runs[0], ejudge.runs[-1]
        ejudge.is_judging = True
    assert [rig.verdict(job) for job in jobs[:3]] == [WRONG, "Accepted", WRONG]
    assert "removed" in rig.failure(jobs[3])


def test_more_runs_end_at_once_than_one_list_holds(bench, ejudge, rig):
    ejudge.is_judging = False
    bench.start(slots=40)
    jobs = []
    for number in range(40):
        jobs.append(bench.submit([WRONG, "Accepted"][number % 2]))
        with ejudge.lock:
            ejudge.runs.append(strangers_run())
        wait_until(lambda: bench.copies(jobs[-1]))
    ejudge.is_judging = True
    assert [rig.verdict(job) for job in jobs] == [WRONG, "Accepted"] * 20
    assert sum("run_id=" in call.path for call in bench.saboteur.calls) == 40


def test_languages_by_name_and_by_number(bench, ejudge, rig):
    bench.start(languages={"cpp20-gcc": "g++", "pypy3": "23"})
    for language in ("cpp", "pypy3"):
        assert rig.verdict(bench.submit(source=RIGHT, language=language)) == "Accepted"
    assert [run.language for run in ejudge.runs] == ["g++", "python3"]


def test_the_token_with_its_prefix_and_the_address_of_a_page(bench, ejudge):
    bench.start(token=f"AQAA{ejudge.token}", url=f"{ejudge.url}/cgi-bin/new-judge")
    bench.assert_judged_once(bench.submit())


@pytest.mark.parametrize(
    "change, words",
    [
        ({"capabilities": {"VIEW_REPORT"}}, "lacks the capability SUBMIT_RUN"),
        ({"capabilities": {"SUBMIT_RUN"}}, "lacks the capability VIEW_REPORT"),
        ({"contest": 2}, "no such `contest`"),
        ({"minor_version": 10}, "3.11 or later"),
        ({"minor_version": 12}, "does not list its languages"),
        ({"state": {"is_started": False}}, "has not started"),
        ({"state": {"is_started": True, "is_stopped": True}}, "has ended"),
        ({"state": {"is_started": True, "is_olympiad_accepting_mode": True}}, "accepting mode"),
        ({"fault": lambda request: Reply(200, b"<html>", "text/html")}, "Authorization header"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_doctor_names(bench, ejudge, change, words):
    assert words not in bench.doctor()
    vars(ejudge).update(change)
    assert words in bench.doctor()
    assert not ejudge.runs


def test_doctor_names_a_language_that_the_contest_lacks(bench):
    config = bench.configure(languages=["python3", "rust"]).config
    report = json.loads(aj("doctor", "--json", "-c", config).stdout)
    assert report["backends"][0]["languages"] == {"python3": "untested", "rust": "absent"}
    lacks = [each for each in report["findings"] if "does not have" in each["message"]]
    assert [(each["level"], each["message"]) for each in lacks] == [
        ("warning", "`languages` lists rust, which the judge does not have")
    ]


def test_an_answer_that_quotes_the_token_is_not_repeated(bench, ejudge):
    ejudge.fault = lambda request: Reply(400, str(request.headers)[-150:].encode(), "text/plain")
    findings = bench.doctor()
    assert "HTTP 400" in findings and ejudge.token[:10] not in findings
