"""What is particular to UVa; test_graders.py has what it shares with the other graders.

The adapter's default addresses are the public ones, so only `check`, which sends nothing, may see
a configuration that does not come from `configure` or `variables`.
"""

import hashlib
import itertools
import json
import re
import time
import zipfile

import pytest
from standins.judge import HANG_UP, HTML, Reply
from standins.uva import SIGNED_OUT, USER_ID, Uva
from support.cli import ROOT, aj, write_config
from support.uva_site import UvaSite
from support.waiting import wait_until

EXAMPLE = ROOT / "deploy/examples/uva.yml"
EXTERNAL = {"external": True}
ACCOUNT = {"name": "uva", "adapter": "uva", "username": "robot", "password": "unused"}
NOWHERE = "http://127.0.0.1:9"

SAVE, LOGIN, POLL, FEED = "save_submission", "task=login", "/subs-user/", "/poll/0"


@pytest.fixture
def uva(rig):
    rig.site = rig.enter_context(UvaSite())
    return rig.site.judge


def configure(rig, **keys):
    backend = {"name": "uva", "poll_interval": "20ms", **rig.site.keys, **keys}
    return rig.configure(backend, **rig.site.sections)


def start(rig, **keys):
    return configure(rig, **keys).start()


def submit(rig, source="int main(){}", language="cpp11-gcc", problem=100, **options):
    source = source.encode() if isinstance(source, str) else source
    options = rig.site.job_options(problem) | options
    return rig.server.submit(source, "main.cpp", language, None, **options)


def spoil(uva, part, reply, times=1, served=False):
    """The next requests with `part` in their path get `reply`, whether or not they are served."""
    turns = itertools.count()

    def fault(request):
        if part not in request.path or next(turns) >= times:
            return None
        if served:
            uva.answer(request)
        return reply

    uva.fault = fault


def wait_for_more(uva, part, count=3):
    before = len(uva.requests_to(part))
    wait_until(lambda: len(uva.requests_to(part)) >= before + count)


def note_times(uva, part):
    times = []
    uva.fault = lambda request: times.append(time.monotonic()) if part in request.path else None
    return times


def gaps(times):
    return [later - earlier for earlier, later in itertools.pairwise(times)]


def redirect(uva, message):
    return Reply(302, headers={"Location": f"{uva.url}/index.php?mosmsg={message}"})


# The configuration


def problems(config, env=None):
    answer = json.loads(aj("check", "--json", "-c", config, env=env).stdout)
    return [problem["message"] for problem in answer["problems"]]


@pytest.mark.parametrize(
    "keys, complaint",
    [
        ({}, None),
        ({"poll_interval": "19s"}, "poll_interval is too short"),
        ({"url": "http://UVa.OnlineJudge.org.:80/", "poll_interval": "1s"}, "is too short"),
        ({"url": NOWHERE, "api_url": NOWHERE, "poll_interval": "1s"}, None),
        ({"url": NOWHERE}, "url is not the public site"),
        ({"url": f"{NOWHERE}/onlinejudge.org"}, "url is not the public site"),
        ({"api_url": NOWHERE}, "api_url is not the public uHunt"),
        ({"slow_poll_interval": "10s"}, "is shorter than poll_interval"),
    ],
)
def test_check_keeps_the_public_site_and_private_ones_apart(tmp_path, keys, complaint):
    found = problems(write_config(tmp_path, runner=EXTERNAL, backends=[{**ACCOUNT, **keys}]))
    assert [complaint in each for each in found] == ([True] if complaint else [])


def test_check_wants_an_external_runner(tmp_path):
    (problem,) = problems(write_config(tmp_path, backends=[ACCOUNT]))
    assert "runner.external is false" in problem


def test_check_refuses_two_backends_on_one_account(tmp_path):
    backends = [ACCOUNT, ACCOUNT | {"name": "b", "username": "Robot"}]
    backends.append(ACCOUNT | {"name": "c", "username": "another"})
    (problem,) = problems(write_config(tmp_path, runner=EXTERNAL, backends=backends))
    assert 'the account of the backend "uva"' in problem


def test_the_manuals_example_passes(tmp_path):
    page = (ROOT / "docs/judges/uva.md").read_text()
    (example,) = re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)
    (tmp_path / "uva.password").write_text("unused\n")
    (tmp_path / "manual.yml").write_text(example)
    assert problems(tmp_path / "manual.yml") == []


@pytest.mark.parametrize(
    "name, value, key",
    [
        ("AJ_External__UserId", "", None),
        ("AJ_External__UserId", "robot", "user_id"),
        ("AJ_External__Judge", "spoj", "adapter"),
        ("AJ_External__PollMinSeconds", "19", "poll_interval"),
        ("AJ_External__PollMaxSeconds", "19", "slow_poll_interval"),
        ("AJ_External__PollEscalateAfterSeconds", "soon", "slow_poll_after"),
        ("AJ_External__SubmitMinIntervalSeconds", "-1", "submit_interval"),
        ("AJ_External__PendingTimeoutSeconds", "0", "timeout"),
        ("AJ_External__MaxPending", "0", "slots"),
        ("AJ_Lease__RequestSeconds", "3601", "lease"),
        ("AJ_Cache__MaxBytes", "much", "max_size"),
        ("AJ_Runner__Tags", "a," + "b" * 65, "tags"),
    ],
)
def test_the_example_checks_the_external_runners_variables(name, value, key):
    required = {
        "AJ_Server__BaseUrl": f"{NOWHERE}/api/v1",
        "AJ_External__Username": "robot",
        "AJ_External__Password": "unused",
    }
    found = problems(EXAMPLE, {**required, name: value})
    assert [f".{key} " in each for each in found] == ([True] if key else [])


def variables(rig, uva):
    return {
        "AJ_Server__BaseUrl": rig.server.url,
        "AJ_External__BaseUrl": f"{uva.url}/",
        "AJ_External__ApiBaseUrl": f"{uva.api_url}/",
        "AJ_External__Username": uva.username,
        "AJ_External__Password": uva.password,
        "AJ_External__UserId": str(USER_ID),
        "AJ_External__PollMinSeconds": "1",
        "AJ_Runner__Name": "forwarder",
        "AJ_Runner__Tags": "lab-a, uva,",
        "AJ_Runner__ProblemTypes": "uva@1",
        "AJ_Runner__KeyPath": str(rig.folder / "identity.key"),
    }


def test_the_example_takes_the_external_runners_place(rig, uva):
    # The first test vector of RFC 8032.
    seed = bytes.fromhex("9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60")
    public = bytes.fromhex("d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a")
    (rig.folder / "identity.key").touch(0o600)
    (rig.folder / "identity.key").write_bytes(seed)
    gateway = rig.configure(redis=None)
    gateway.config = EXAMPLE
    gateway.start({**variables(rig, uva), "STATE_DIRECTORY": str(gateway.state)})

    assert rig.verdict(submit(rig, tags=["uva"])) == "Accepted"
    assert gateway.fingerprint == hashlib.sha256(public).hexdigest()
    (runner,) = rig.server.runners
    assert (runner.registrations[0]["name"], runner.tags) == ("forwarder", ["lab-a", "uva"])
    assert (runner.external, runner.problem_types) == (True, ["uva@1"])
    assert not uva.requests_to("uname2uid")


# The documents of uva@1


def test_a_result_has_the_external_runners_documents(rig, uva):
    start(rig)
    job = submit(rig, "// verdict=70")
    assert rig.verdict(job) == "WrongAnswer"
    (sent,) = uva.submissions

    assert (job.result["score"], job.result["maxScore"], job.result.get("extra")) == (0, 1, None)
    details = job.details
    assert abs(details["external"].pop("judgedAtUnix") - time.time()) < 3600
    assert details == {
        "type": "uva@1",
        "score": 0,
        "maxScore": 1,
        "compilation": {"status": "OK"},
        "external": {
            "judge": "onlinejudge.org",
            "problemNumber": 100,
            "submissionId": sent.sid,
            "verdictId": 70,
            "verdict": "WrongAnswer",
            "verdictAbbr": "WA",
            "languageId": 5,
            "runtimeMs": 120,
            "submittedAtUnix": sent.time,
        },
    }
    assert job.attachments["log"].content.decode().split("\n") == [
        "submitted problem 100 as language 5",
        f"sid: {sent.sid}",
        f"row: [{sent.sid},36,70,120,{sent.time},5]",
    ]


def test_every_verdict_has_its_name_and_the_assignment_says_which_count(rig, uva):
    expected = {
        30: ("CompilationError", "CE", 0),
        35: ("RestrictedFunction", "RF", 0),
        40: ("RuntimeError", "RE", 0),
        45: ("OutputLimitExceeded", "OL", 0),
        50: ("TimeLimitExceeded", "TL", 0),
        60: ("MemoryLimitExceeded", "ML", 0),
        70: ("WrongAnswer", "WA", 0),
        80: ("PresentationError", "PE", 1),
        90: ("Accepted", "AC", 1),
    }
    start(rig)
    lenient = {"scoring": {"acceptedVerdicts": ["AC", "pe"]}}
    jobs = {number: submit(rig, f"verdict={number}", config=lenient) for number in expected}
    empty = {"languages": [], "scoring": {"acceptedVerdicts": []}}
    strict = [submit(rig, f"verdict={number}", config=empty) for number in (80, 90)]

    for number, job in jobs.items():
        got = rig.verdict(job), job.details["external"]["verdictAbbr"], job.result["score"]
        assert got == expected[number]
        assert job.details["compilation"]["status"] == ("ERROR" if number == 30 else "OK")
    assert [rig.verdict(job) and job.details["score"] for job in strict] == [0, 1]


def test_a_source_arrives_unchanged_in_each_language(rig, uva):
    languages = ["c89-gcc", "java8", "cpp98-gcc", "pascal-fpc", "cpp11-gcc", "python3"]
    source = "\ufeffa+b &code=%41\r\n\tżółć\0\0x\0"
    start(rig)
    for job in [submit(rig, source + each, each, problem=101) for each in languages]:
        assert rig.verdict(job) == "Accepted"
    assert sorted((each.language, each.source, each.pid) for each in uva.submissions) == [
        (value, source + language, 37) for value, language in enumerate(languages, 1)
    ]


def test_languages_can_be_narrowed_and_mapped(rig, uva):
    start(rig, languages={"cpp": "cpp11-gcc", "pypy3": 6})
    assert rig.verdict(submit(rig, language="cpp20-gcc")) == "Accepted"
    assert rig.verdict(submit(rig, language="pypy3")) == "Accepted"
    assert "java8" in rig.failure(submit(rig, language="java8"))
    assert [each.language for each in uva.submissions] == [5, 6]


def test_what_breaks_a_rule_gets_its_verdict_unsent(rig, uva):
    start(rig)
    job = submit(rig, config={"languages": ["python3"]})
    assert rig.verdict(job) == "PolicyViolation"
    assert (job.result["score"], job.result["maxScore"], job.attachments) == (0, 1, {})

    job = submit(rig, b"int a;\n// \xbf\xf3\xb3w")
    assert rig.verdict(job) == "CompilationError"
    assert (job.result["score"], job.result["maxScore"]) == (0, 1)
    assert b"Line 2 is not UTF-8" in job.attachments["log"].content
    assert not uva.requests_to(SAVE)


def test_a_job_that_cannot_be_sent_fails_by_name_and_spoils_no_other(rig, uva):
    start(rig)
    cases = [
        ("names no problem", {"problem_version_props": None}),
        ("names no problem", {"problem": "100"}),
        ("names no problem", {"problem": 0}),
        ("not of type uva@1", {"problem_version_props": {"type": "standard-io@1"}}),
        ("config.languages", {"config": {"languages": "python3"}}),
        ("acceptedVerdicts", {"config": {"scoring": {"acceptedVerdicts": [90]}}}),
        ("names no language", {"language": None}),
        ('no language "rust"', {"language": "rust", "config": {"languages": ["python3"]}}),
        ("no problem 999999", {"problem": 999999}),
        ("no problem 102, or lists it as unavailable", {"problem": 102}),
        ("cannot be sent", {"source": "x" * (2**20 + 1)}),
        ("paste or upload some source", {"source": ""}),
    ]
    for reason, job in [(reason, submit(rig, **options)) for reason, options in cases]:
        assert reason in rig.failure(job)
    assert not uva.submissions
    assert rig.verdict(submit(rig)) == "Accepted"


@pytest.mark.parametrize("verdict, reason", [(10, "may help"), (15, "will not help")])
def test_the_judges_own_failure_is_no_verdict_and_is_not_sent_again(rig, uva, verdict, reason):
    start(rig)
    assert reason in rig.failure(submit(rig, f"verdict={verdict}"))
    assert len(uva.submissions) == 1


@pytest.mark.parametrize(
    "member, value, reason", [("verdict", 25, "unknown verdict 25"), ("pid", 37, "another problem")]
)
def test_an_odd_row_is_named_and_waited_out(rig, uva, member, value, reason):
    uva.holding = True
    start(rig)
    job = submit(rig)
    (sent,) = wait_until(lambda: uva.submissions)
    right = getattr(sent, member)
    setattr(sent, member, value)
    uva.holding = False

    wait_until(lambda: reason in rig.redis.hgetall("aj:backend:uva").get("lastError", ""))
    assert rig.verdict(submit(rig)) == "Accepted"
    assert not job.reports
    setattr(sent, member, right)
    assert rig.verdict(job) == "Accepted"


# Politeness


def test_a_session_and_a_problem_are_looked_up_once_and_submissions_keep_apart(rig, uva):
    times = note_times(uva, SAVE)
    start(rig, submit_interval="300ms")
    for job in [submit(rig) for _ in range(4)]:
        assert rig.verdict(job) == "Accepted"
    assert len(times) == 4 and min(gaps(times)) >= 0.29
    assert [len(uva.requests_to(part)) for part in (LOGIN, "uname2uid", "p/num")] == [1, 1, 1]

    count = len(uva.requests)
    rig.let_time_pass()
    assert len(uva.requests) == count


def test_polling_slows_down_once_a_verdict_is_overdue(rig, uva):
    uva.holding = True
    start(rig, slow_poll_interval="400ms")
    submit(rig)
    wait_for_more(uva, POLL)
    uva.clock_offset += 120
    wait_for_more(uva, POLL, 1)
    times = note_times(uva, POLL)
    wait_until(lambda: len(times) >= 3)
    assert min(gaps(times)) >= 0.39


def test_a_lapsed_session_is_renewed_before_or_after_a_submission(rig, uva):
    start(rig)
    assert rig.verdict(submit(rig)) == "Accepted"
    uva.sessions.clear()
    assert rig.verdict(submit(rig)) == "Accepted"
    assert [len(uva.requests_to(part)) for part in (LOGIN, SAVE)] == [2, 2]

    def end_session_at_the_third(request):
        if SAVE in request.path and len(uva.requests_to(SAVE)) == 3:
            uva.sessions.clear()

    uva.fault = end_session_at_the_third
    assert rig.verdict(submit(rig)) == "Accepted"
    assert [len(uva.requests_to(part)) for part in (LOGIN, SAVE, FEED)] == [3, 4, 0]
    assert len(uva.submissions) == 3


def test_an_account_that_may_not_submit_does_not_insist(rig, uva):
    spoil(uva, SAVE, Reply(200, SIGNED_OUT.encode(), HTML), times=100)
    gateway = start(rig)
    submit(rig)
    gateway.wait_for_log("sign in, but not submit")
    rig.let_time_pass()
    assert len(uva.requests_to(SAVE)) == 2


# Sent once, without a marker


def lose_an_answer(rig, uva, stored):
    """Gives a job that is in doubt."""
    spoil(uva, SAVE, HANG_UP, served=stored)
    job = submit(rig, "verdict=70")
    wait_for_more(uva, FEED)
    return job


@pytest.mark.parametrize("stored", [True, False])
@pytest.mark.parametrize("answer", ["no id", "502"])
def test_an_unclear_answer_is_looked_into(rig, uva, answer, stored):
    replies = {
        "no id": redirect(uva, "Submission+received+with+ID+"),
        "502": Reply(502, b"Bad Gateway", HTML),
    }
    spoil(uva, SAVE, replies[answer], served=stored)
    start(rig)
    job = submit(rig, "verdict=70")
    wait_for_more(uva, FEED)
    rig.site.settle()
    assert rig.verdict(job) == "WrongAnswer"
    assert (len(uva.submissions), len(uva.requests_to(SAVE))) == (1, 1 if stored else 2)


@pytest.mark.parametrize("stored", [True, False])
def test_a_lagging_uhunt_causes_neither_a_second_submission_nor_a_mix_up(rig, uva, stored):
    uva.stall_uhunt()
    start(rig)
    before = submit(rig, "verdict=90")
    wait_until(lambda: uva.requests_to(POLL))
    doubted = lose_an_answer(rig, uva, stored)
    after = submit(rig, "verdict=50")

    rig.site.settle()
    wait_for_more(uva, FEED, 6)
    assert len(uva.requests_to(SAVE)) == 2
    uva.resume_uhunt()
    verdicts = [rig.verdict(job) for job in (before, doubted, after)]
    assert verdicts == ["Accepted", "WrongAnswer", "TimeLimitExceeded"]
    assert len(uva.submissions) == 3


def assert_sent_again(rig, job):
    rig.site.settle()
    assert rig.verdict(job) == "WrongAnswer" and len(job.reports) == 1
    assert job.details["external"]["submissionId"] == rig.site.judge.submissions[-1].sid


@pytest.mark.parametrize("stored", [True, False])
def test_rows_from_long_before_or_from_later_do_not_count(rig, uva, stored):
    uva.store("earlier").time -= 8 * 86400
    start(rig)
    job = lose_an_answer(rig, uva, stored)
    rig.site.settle()
    uva.store("too late")
    assert rig.verdict(job) == "WrongAnswer" and len(uva.submissions) == 3


def test_of_two_rows_that_fit_neither_is_taken(rig, uva):
    start(rig)
    job = lose_an_answer(rig, uva, stored=False)
    uva.store("a stranger's")
    wait_for_more(uva, FEED)
    uva.store("another's")
    assert_sent_again(rig, job)


@pytest.mark.parametrize("sign", ["earlier", "between ours", "meanwhile"])
def test_nothing_is_adopted_from_an_account_that_others_use(rig, uva, sign):
    if sign == "earlier":
        uva.store("a stranger's", problem=101)
    start(rig)
    assert rig.verdict(submit(rig)) == "Accepted"
    if sign == "between ours":
        uva.store("a stranger's", problem=101)
    assert rig.verdict(submit(rig)) == "Accepted"
    job = lose_an_answer(rig, uva, stored=False)
    if sign == "meanwhile":
        uva.store("a stranger's", language=3)
    uva.store("a stranger's, which fits")
    assert_sent_again(rig, job)


def test_rows_are_not_told_apart_by_a_clock_that_is_wrong(rig, uva):
    gateway = start(rig)
    assert rig.verdict(submit(rig)) == "Accepted"
    job = lose_an_answer(rig, uva, stored=True)
    for each in uva.submissions:
        each.time += 3600
    uva.clock_offset += 3600

    assert_sent_again(rig, job)
    assert "clocks of uHunt and the site differ" in gateway.log


def test_a_receipt_is_found_behind_further_redirects(rig, uva):
    receipts = []

    def detour(request):
        if SAVE in request.path:
            receipts.append(uva.answer(request))
            return Reply(302, headers={"Location": "/saved"})
        return receipts[-1] if request.path == "/saved" else None

    uva.fault = detour
    start(rig)
    job = submit(rig)
    wait_until(lambda: job.finished or uva.requests_to(FEED))
    assert not uva.requests_to(FEED) and rig.verdict(job) == "Accepted"


@pytest.mark.parametrize("status", [413, 429])
def test_a_refusal_behind_a_redirect_leaves_the_submission_in_doubt(rig, uva, status):
    spoil(uva, SAVE, Reply(302, headers={"Location": "/saved"}), served=True)
    detour = uva.fault
    uva.fault = lambda request: Reply(status) if request.path == "/saved" else detour(request)
    start(rig)
    job = submit(rig)
    wait_for_more(uva, FEED)
    rig.site.settle()
    assert rig.verdict(job) == "Accepted" and len(uva.submissions) == 1


# doctor, judge and export


def findings(rig, uva, **keys):
    done = aj("doctor", "--json", "-c", configure(rig, **keys).config)
    assert "s3cret" not in done.stdout + done.stderr and not uva.requests_to(SAVE)
    found = json.loads(done.stdout)["findings"]
    return [(each["level"], each["message"]) for each in found if "uva" in each["subject"]]


def test_doctor_is_content_with_a_front_page_that_has_moved(rig, uva):
    moved = Reply(301, headers={"Location": "/index.php"})
    uva.fault = lambda request: moved if request.path == "/" else None
    assert findings(rig, uva) == []


@pytest.mark.parametrize(
    "keys, path, reply, message",
    [
        ({"password": "wrong"}, None, None, "refuses `username` and `password`"),
        ({"username": "robto"}, None, None, "does not know the account robto"),
        ({"user_id": 7}, None, None, "account 7 is somebody"),
        ({}, "/uhunt/.*", Reply(200, b"<h1>Down</h1>", HTML), "is not uHunt's"),
        ({}, ".*subs-user.*", Reply(200, b'{"error":1}'), "is not uHunt's list"),
        ({}, "/uhunt/.*", Reply(200, b" " * 5 * 2**20), "longer than"),
        ({}, "/", Reply(200, b"<h1>Maintenance</h1>", HTML), "neither UVa's login form"),
        ({}, "/", Reply(200, b"Logout", HTML, headers={"Date": "-"}), "no Date header"),
        ({}, "/", Reply(302, headers={"Location": "/"}), "redirects without end"),
        ({}, "/", Reply(302, headers={"Location": f"{NOWHERE}/"}), "check `url`"),
        ({}, ".*login", Reply(500, Uva.password.encode()), "answers HTTP 500"),
    ],
)
def test_doctor_names_what_is_wrong(rig, uva, keys, path, reply, message):
    uva.fault = lambda request: reply if path and re.fullmatch(path, request.path) else None
    ((level, said),) = findings(rig, uva, **keys)
    assert level == "problem" and message in said


def test_doctor_warns_of_a_verdict_that_it_does_not_know(rig, uva):
    uva.store("verdict=25")
    ((level, said),) = findings(rig, uva)
    assert level == "warning" and "unknown verdict 25" in said


def command(rig, *arguments):
    return json.loads(aj(*arguments, "--json", "-c", configure(rig).config, cwd=rig.folder).stdout)


def test_judge_sends_one_file(rig, uva, tmp_path):
    (tmp_path / "main.py").write_text("# verdict=50")
    options = ["--problem", 101, "--backend", "uva", "--language", "python3"]
    answer = command(rig, "judge", *options, "main.py")
    assert answer["verdict"] == "TimeLimitExceeded"
    assert [(each.pid, each.language) for each in uva.submissions] == [(37, 6)]


def test_export_bundles_the_available_problems(rig, uva, tmp_path):
    uva.statements[100] = b"<html>Try later</html>"
    answer = command(rig, "export", "uva")
    assert [(each["id"], each.get("statement")) for each in answer["problems"]] == [
        ("100", None), ("101", "none"), ("13000", "pdf")
    ]
    assert "is not a PDF" in answer["problems"][0]["error"]
    assert len(answer["languages"]) == 6

    with zipfile.ZipFile(tmp_path / answer["bundle"]) as bundle:
        last = json.loads(bundle.read("bundle.json"))["problems"][-1]
        assert uva.statements[13000] in map(bundle.read, bundle.namelist())
    assert (last["name"], last["type"], last["external"]) == ("Żółw & <b>", "uva@1", True)
    assert last["props"] == {"type": "uva@1", "uva": {"problemNumber": 13000}}
