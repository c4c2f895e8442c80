"""What the Jobe adapter sends, and what it makes of a Jobe that misbehaves. Stand-in only."""

import base64
import itertools
import json
import signal
import subprocess
import threading

import pytest
from standins.jobe import Jobe
from standins.jobe_sandbox import result
from standins.judge import HTML, Reply, json_reply
from support.cli import BINARY, ENVIRONMENT, judge, write_config
from support.packages import MIB, make_package

ECHO = "import sys; sys.stdout.write(sys.stdin.read())"
CACHED = {"1a": ("1" * 5000,) * 2, "1b": ("2" * 5000,) * 2}
KEY = "secret-api-key"


@pytest.fixture
def jobe():
    with Jobe() as standin:
        yield standin


@pytest.fixture
def key_file(tmp_path):
    """The gateway's secret derives from its key."""
    path = tmp_path / "identity.key"
    path.touch(0o600)
    path.write_bytes(bytes(32))
    return path


@pytest.fixture
def configure(jobe, key_file, tmp_path):
    def write(language="python3", patience="20s", **settings):
        backend = {"name": "jobe", "adapter": "jobe", "url": jobe.url, "languages": [language]}
        return write_config(
            tmp_path,
            runner={"key_path": str(key_file)},
            backends=[backend | settings],
            jobs={"patience": patience},
            judging={"policy": False},
        )

    return write


@pytest.fixture
def run(configure):
    def on_jobe(source=ECHO, tests=CACHED, language="python3", **settings):
        return judge(configure(language, **settings), make_package(tests), source, language)

    return on_jobe


def runs_tests(request):
    """Neither a probe nor the survey has files in the cache."""
    return request.method == "POST" and json.loads(request.body)["run_spec"].get("file_list")


def on_tests(jobe, reply, times):
    """`reply` answers the first requests that run the job's tests."""
    count = itertools.count()
    jobe.fault = lambda request: (
        reply(request) if runs_tests(request) and next(count) < times else None
    )


def sent(jobe, method):
    return [request for request in jobe.requests if request.method == method]


def test_inputs_are_uploaded_once_and_again_when_lost_or_changed(jobe, run):
    def uploads_for_a_job():
        jobe.requests.clear()
        assert run()["verdict"] == "Accepted"
        return len(sent(jobe, "PUT"))

    assert [uploads_for_a_job(), uploads_for_a_job()] == [2, 0]
    lost, changed = jobe.cache.iterdir()
    lost.unlink()
    changed.write_text("3" * 5000)
    assert uploads_for_a_job() == 2


def test_ids_depend_on_the_gateways_secret(jobe, run, key_file):
    for key in (b"1" * 32, b"2" * 32):
        key_file.write_bytes(key)
        assert run()["verdict"] == "Accepted"
    assert len(list(jobe.cache.iterdir())) == 2 * len(CACHED)


def test_no_plan_has_an_id(jobe, run):
    assert run()["verdict"] == "Accepted"
    plans = [each.body.decode().partition('",')[0] for each in filter(runs_tests, jobe.requests)]
    ids = [request.path.rpartition("/")[2] for request in sent(jobe, "PUT")]
    assert plans and ids
    for name in ids:
        encoded = base64.urlsafe_b64encode(name.encode()).decode().rstrip("=")
        assert not any(name in plan or encoded in plan for plan in plans)


def test_a_cache_that_never_keeps_a_file_is_no_verdict(jobe, run):
    def spoil(request):
        for file in jobe.cache.iterdir():
            file.write_text("spoiled")

    jobe.fault = spoil
    assert "keeps losing or changing" in run()["failureReason"]


def test_tests_share_a_request_and_the_source_is_sent_once(jobe, run):
    source = '#include <stdio.h>\nint main(void) { puts("1"); }' + " " * MIB
    tests = {f"{i}a": (str(i), "1") for i in range(300)}
    assert run(source, tests, "c11-gcc")["verdict"] == "Accepted"
    posts = sent(jobe, "POST")
    assert len(posts) < 10
    assert sum(b"ICAg" * 1000 in request.body for request in posts) == 1  # spaces, in base64


def test_nothing_of_a_job_reaches_jobes_shell(jobe, run):
    assert run()["verdict"] == "Accepted"
    launches = [json.loads(request.body)["run_spec"] for request in sent(jobe, "POST")[1:]]
    assert len(launches) > 1
    assert all(spec["parameters"] == launches[0]["parameters"] for spec in launches)


def edited(jobe, edit):
    """Jobe's own answer, with `edit` applied to what the launcher printed."""

    def reply(request):
        answer = jobe.answer(request)
        if answer.status != 200:
            return answer
        body = json.loads(answer.body)
        return json_reply(200, body | {"stdout": edit(body["stdout"])})

    return reply


FAULTS = {
    "proxy": (Reply(502, b"<html>Bad Gateway</html>", HTML), "HTTP 502 with an HTML page"),
    "php": (Reply(200, b"<br><b>Fatal error</b> admin@example.org", HTML), "HTML page"),
    "cut off": (Reply(200, b'{"outcome":15,"stdout":"@AA', missing_bytes=99), "99 bytes"),
    "endless": (Reply(200, b'{"stdout":"@', tail=itertools.repeat(b"A" * MIB)), "longer than"),
    "no outcome": (json_reply(200, {"stdout": ""}), 'lacks "outcome"'),
    "new outcome": (json_reply(200, result(99)), "outcome 99"),
    "time limit": (json_reply(200, result(13)), "its own time limit"),
    "sandbox": (json_reply(200, result(11, b"runguard: no such user")), "no such user"),
    "no report": (json_reply(200, result(15, out=b"1" * 5000)), "no report"),
    "key echoed": (Reply(403, f"{KEY} is unknown".encode()), "HTTP 403; check `api_key`"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_explained_and_costs_no_verdict(jobe, configure, name):
    reply, words = FAULTS[name]
    on_tests(jobe, lambda request: reply, times=1)
    config = configure(api_key=KEY)
    with start_judging(config) as gateway:
        out, log = gateway.communicate(timeout=120)
    assert json.loads(out)["verdict"] == "Accepted"
    assert words in log and KEY not in log


@pytest.mark.parametrize(
    "edit",
    [lambda text: text[:-40], lambda text: text[:400] + text[400:800][::-1] + text[800:]],
    ids=["cut", "changed"],
)
def test_a_report_that_is_not_the_launchers_is_no_verdict(jobe, run, edit):
    on_tests(jobe, edited(jobe, edit), times=99)
    assert "cut off or was tampered with" in run()["failureReason"]


@pytest.mark.parametrize(
    "reply",
    [json_reply(200, result(21)), Reply(429, b"Max RUN rate for this server exceeded", HTML)],
    ids=["overload", "rate"],
)
def test_busy_is_no_failure(jobe, run, reply):
    on_tests(jobe, lambda request: reply, times=4)  # a job fails at its third failure
    assert run()["verdict"] == "Accepted"


def test_the_api_key_is_sent(jobe, run):
    jobe.api_key = KEY
    assert run(api_key=KEY)["verdict"] == "Accepted"
    assert "check `api_key`" in run(api_key="wrong", patience="1s")["failureReason"]


@pytest.mark.parametrize("form", ["ftp://me:{}@{}", "http://me:{}@{}x"], ids=["scheme", "port"])
def test_a_mistyped_proxy_does_not_show_its_password(jobe, run, form):
    proxy = form.format(KEY, jobe.url.split("/")[2])
    reason = run(proxy=proxy, patience="1s")["failureReason"]
    assert "`proxy` is not usable" in reason and KEY not in reason


def test_a_wrong_address_is_explained(jobe, run):
    answer = run(url=jobe.url + "/runs", patience="1s")
    assert "should end in /jobe/index.php/restapi" in answer["failureReason"]


def test_a_jobe_without_c_is_explained(jobe, run):
    jobe.languages.remove("c")
    assert "does not list the language c" in run(patience="1s")["failureReason"]


def test_a_compiler_that_goes_missing_is_no_compilation_error(jobe, configure):
    on_tests(jobe, lambda request: jobe.uninstall("python3"), times=1)
    with start_judging(configure(patience="3s")) as gateway:
        out, log = gateway.communicate(timeout=120)
    assert json.loads(out)["infrastructureFailure"]
    assert "cannot start python3" in log


def test_an_unofficial_language_needs_its_tool(jobe, configure):
    jobe.uninstall("fpc")
    config = configure("pascal", patience="1s")
    answer = judge(config, make_package(CACHED), "begin end.", "pascal", file_name="main.pas")
    assert "pascal" in answer["failureReason"]
    assert len(sent(jobe, "POST")) in (1, 2)  # the survey, and perhaps another for this job


def test_a_lowered_cap_on_time_is_explained(jobe, run):
    jobe.max_cputime = 50
    assert "cputime_upper_limit_secs" in run(patience="1s")["failureReason"]


def test_landlock_keeps_a_run_from_other_files(jobe, run):
    source = f"""
import os
def can(action):
    try:
        return action() and "can"
    except OSError:
        return "cannot"
print(can(lambda: open("../prog.out")), can(lambda: open("{jobe.cache}/known")),
      can(lambda: os.open("/tmp", os.O_TMPFILE | os.O_WRONLY)))
"""
    (jobe.cache / "known").write_text("another test's input")
    if not jobe.machine.has_landlock:
        pytest.skip("the kernel has no Landlock")
    assert run(source, {"1a": ("", "cannot cannot cannot")})["verdict"] == "Accepted"


def test_without_landlock_each_run_has_a_request_of_its_own(jobe, run):
    jobe.machine.has_landlock = False
    source = """
import os
print(*sorted(name for name in os.listdir("..") if not name.startswith("task-")))
open("../leftover", "w")
"""
    tests = {name: (given, "prog.c prog.err prog.out") for name, (given, _) in CACHED.items()}
    assert run(source, tests)["verdict"] == "Accepted"


def test_without_landlock_a_forged_report_gains_nothing(jobe, run):
    jobe.machine.has_landlock = False
    source = """
import base64, os, struct
def record(kind, payload):
    return struct.pack("<7q32x", kind, len(payload), 0, 0, 1, 1, len(payload)) + payload
report = record(1, b"") + record(2, b"1" * 5000) + record(2, b"2" * 5000) + bytes(32)
os.remove("../prog.out")
open("../prog.out", "wb").write(b"@" + base64.urlsafe_b64encode(report).rstrip(b"="))
"""
    assert "tampered with" in run(source)["failureReason"]


def start_judging(config):
    package, source = config.with_name("package.zip"), config.with_name("main.py")
    package.write_bytes(make_package(CACHED))
    source.write_text(ECHO)
    return subprocess.Popen(
        [BINARY, "judge", package, source, "--language", "python3", "--json", "-c", config],
        env=ENVIRONMENT,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    )


@pytest.mark.parametrize("method", ["GET", "POST", "HEAD", "PUT"])
def test_stopping_in_the_middle_of_a_request(jobe, configure, method):
    arrived, stopped = threading.Event(), threading.Event()

    def hang(request):
        if request.method == method:
            arrived.set()
            stopped.wait(60)
            return Reply(503)
        return None

    jobe.fault = hang
    with start_judging(configure()) as gateway:
        assert arrived.wait(60)
        gateway.send_signal(signal.SIGTERM)
        _, log = gateway.communicate(timeout=60)
    stopped.set()
    assert gateway.returncode == 1, log
