"""What is particular to go-judge. test_executors.py has what all executors share."""

import dataclasses
import itertools
import json
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest
from standins.go_judge import GoJudge
from standins.judge import HANG_UP, Reply, json_reply
from support.cli import BINARY, ENVIRONMENT, judge, write_config
from support.packages import MIB, make_package, package_files, zip_of
from support.waiting import wait_until

ECHO = "import sys; sys.stdout.write(sys.stdin.read())"
SLEEP = "import time; time.sleep(600)"
TESTS = {"1a": ("one", "one"), "2a": ("two", "two")}
PATIENT = make_package(TESTS, time_ms=60_000)


@pytest.fixture
def go():
    with GoJudge() as standin:
        yield standin


@pytest.fixture
def backend(go):
    keys = {"url": go.url, "token": go.token, "languages": ["python3"]}
    return {"name": "go", "adapter": "go-judge", **keys}


@pytest.fixture
def configure(backend, tmp_path):
    def write(patience="20s", **keys):
        return write_config(
            tmp_path,
            backends=[backend | keys],
            jobs={"patience": patience},
            judging={"policy": False, "retries": 0},
        )

    return write


@pytest.fixture
def run(configure):
    def on_go_judge(source=ECHO, package=make_package(TESTS), language="python3", **keys):
        return judge(configure(**keys), package, source, language)

    return on_go_judge


def command_of(request):
    return json.loads(request.body)["cmd"][0] if request.path == "/run" else {}


def runs_a_test(request):
    """A probe has a lower output limit."""
    return command_of(request).get("args", [""])[0] == "python3" and (
        command_of(request)["files"][1]["max"] >= 4 * MIB
    )


def fetches_an_output(go, request):
    return request.method == "GET" and "/file/" in request.path and runs_a_test(go.requests[-2])


def disturb(go, applies, reply, times=None):
    """`reply` sees the first requests to which it `applies`, or all of them."""
    count = itertools.count()
    go.fault = lambda request: (
        reply(request) if applies(request) and (times is None or next(count) < times) else None
    )


def wait_for_a_test(go):
    """Until its output is being collected. Returns the ids of its files."""
    wait_until(lambda: any(map(runs_a_test, go.requests)) and "" in go.store.names().values())
    return {file_id for file_id, name in go.store.names().items() if name}


def test_a_refused_token_is_named_and_never_shown(go, run):
    go.fault = lambda request: (
        json_reply(401, request.headers["Authorization"]) if request.path == "/run" else None
    )
    reason = run(patience="5s")["failureReason"]
    assert "check `token`" in reason and go.token not in reason


def test_a_full_queue_is_no_failure(go, run):
    disturb(go, runs_a_test, lambda _: json_reply(500, "worker queue is full"), times=4)
    assert run()["verdict"] == "Accepted"
    assert go.store.names() == {}


def test_lost_files_are_sent_again_and_nothing_is_compiled_again(go, run):
    def builds():
        return sum("py_compile" in command_of(request).get("args", []) for request in go.requests)

    assert run()["verdict"] == "Accepted"
    undisturbed = builds()
    go.requests.clear()
    disturb(go, runs_a_test, lambda _: go.store.lose_all(), times=2)
    assert run()["verdict"] == "Accepted"
    assert builds() == undisturbed


def test_a_lost_output_is_made_again(go, run):
    disturb(go, lambda request: fetches_an_output(go, request), lambda _: Reply(404), times=1)
    assert run()["verdict"] == "Accepted"
    assert sum(map(runs_a_test, go.requests)) == len(TESTS) + 1


def test_a_judge_that_keeps_no_file_is_no_verdict(go, run):
    disturb(go, runs_a_test, lambda _: go.store.lose_all())
    assert "keeps losing files" in run()["failureReason"]


@pytest.mark.parametrize(
    "change, complaint",
    [
        ({"status": "Wrong Answer"}, 'unexpected status "Wrong Answer"'),
        ({"status": "Internal Error", "error": "no cgroup"}, "no cgroup"),
        ({"status": "Time Limit Exceeded"}, "unexpected status"),
        ({"exitStatus": None}, "lacks its status or a measurement"),
        ({"fileIds": {}}, "did not store"),
    ],
    ids=["unknown", "internal", "unfounded", "incomplete", "no output"],
)
def test_a_strange_result_is_no_verdict_and_leaves_no_file(go, run, change, complaint):
    def changed(request):
        return json_reply(200, [json.loads(go.answer(request).body)[0] | change])

    disturb(go, runs_a_test, changed)
    assert complaint in run()["failureReason"]
    assert go.store.names() == {}


BROKEN = {
    "cut off": Reply(200, b"[", missing_bytes=2),
    "endless": Reply(200, b"[", tail=itertools.repeat(b" " * MIB)),
}


@pytest.mark.parametrize("how", BROKEN)
@pytest.mark.parametrize("what", ["result", "output"])
def test_a_broken_answer_costs_only_time(go, run, what, how):
    def applies(request):
        return runs_a_test(request) if what == "result" else fetches_an_output(go, request)

    disturb(go, applies, lambda _: BROKEN[how], times=1)
    assert run()["verdict"] == "Accepted"
    assert sum(map(runs_a_test, go.requests)) > len(TESTS)
    assert go.store.names() == {}


def test_an_output_that_a_full_store_cut_short_is_no_wrong_answer(go, run):
    def fill_during_the_first_test(request):
        if runs_a_test(request):
            go.store.is_full = sum(map(runs_a_test, go.requests)) == 1
        elif request.method == "POST" and go.store.is_full:
            go.store.is_full = len(request.body) > 4096  # the run's other collector freed a block
            refusal, go.store.is_full = go.answer(request), False
            return refusal

    go.fault = fill_during_the_first_test
    assert run()["verdict"] == "Accepted"


def test_a_source_that_was_not_copied_in_is_no_compile_error(go, run):
    def builds_the_solution(request):
        source = command_of(request).get("copyIn", {}).get("program.py")
        return source and go.store.find(source["fileId"]).read_text() == ECHO

    def without_files(request):
        body = json.dumps({"cmd": [command_of(request) | {"copyIn": {}}]}).encode()
        return go.answer(dataclasses.replace(request, body=body))

    disturb(go, builds_the_solution, without_files)
    assert "the source did not arrive" in run()["failureReason"]


def test_files_that_do_not_fit_make_the_backend_unfit(go, run):
    go.machine.work_folder_bytes = MIB
    checker = {"source": "checker.py", "language": "python3"}
    files = package_files({"1a": ("1" * MIB, "")}, checker=checker)
    reason = run(package=zip_of(files | {"checker.py": "print('OK')"}))["failureReason"]
    assert "do not fit" in reason


def test_one_compilation_with_the_official_flags_serves_every_slot(go, run):
    source = '#include <stdio.h>\nint main(void) { puts("1"); } /* the solution */'
    package = make_package({f"{group}a": ("", "1") for group in range(8)})
    compiled = []

    def note_compilation(request):
        command = command_of(request)
        file_id = command.get("copyIn", {}).get("main.c", {}).get("fileId")
        if file_id and go.store.find(file_id).read_text() == source:
            compiled.append(" ".join(command["args"]))

    go.fault = note_compilation
    assert run(source, package, "c99-gcc", languages=["c99-gcc"], slots=4)["verdict"] == "Accepted"
    assert len(compiled) == 1 and " gcc -O2 -std=c99 -static " in compiled[0]
    assert go.store.names() == {}


def test_only_installed_tools_are_offered(go, run):
    tools = go.machine.root / "tools"
    tools.mkdir()
    tools.chmod(0o755)
    for name in ("sh", "head", "mv", "cp", "python3"):
        (tools / name).symlink_to(Path("/usr/bin", name))
    go.machine.path = str(tools)

    languages = ["python3", "c99-gcc"]
    assert run(languages=languages)["verdict"] == "Accepted"
    assert "c99-gcc" in run("int main;", language="c99-gcc", languages=languages)["failureReason"]
    assert not any("gcc" in command_of(request).get("args", []) for request in go.requests)


def test_a_configured_language_runs_through_its_two_lines(configure, tmp_path):
    probe = tmp_path / "probe.snake"
    probe.write_text("import sys; print(sum(sys.stdin.buffer.read()))")
    lines = {"build": "cp main.snake program", "start": "exec python3 program $AJ_MEMORY_MIB"}
    config = configure(languages={"snake": {"file": "main.snake", "probe": str(probe), **lines}})
    package = make_package({"1a": ("", "96")}, memory_bytes=96 * MIB)

    answer = judge(config, package, "import sys; print(sys.argv[1])", "snake", file_name="a.snake")
    assert answer["verdict"] == "Accepted"


def test_a_refused_deletion_is_made_up_for(go, run):
    def deletes_after_a_test(request):
        return request.method == "DELETE" and any(map(runs_a_test, go.requests))

    disturb(go, deletes_after_a_test, lambda _: Reply(502), times=1)
    assert run()["verdict"] == "Accepted"
    assert sum(map(runs_a_test, go.requests)) == len(TESTS)
    assert go.store.names() == {}


def is_sweep(request):
    return (request.method, request.path) == ("GET", "/file")


def test_a_reload_does_not_wait_for_a_judge_that_failed_its_sweep(go, backend, rig):
    disturb(go, is_sweep, lambda _: HANG_UP)
    gateway = rig.start(backend)
    gateway.wait_for_log("files may be left")
    assert rig.verdict(rig.submit(ECHO)) == "Accepted"
    go.requests.clear()

    gateway.reload(backends=[rig.judge().backend])
    gateway.stop()
    assert not any(map(is_sweep, go.requests))


def test_jobs_go_on_while_a_dropped_backend_waits_for_its_sweep(go, backend, rig):
    leftover = go.store.put("aj-gateway-a-b-1", b"")
    is_released = threading.Event()
    rig.callback(is_released.set)

    def hold(request):
        is_released.wait()

    disturb(go, is_sweep, hold)
    gateway = rig.start(backend)
    wait_until(lambda: any(map(is_sweep, go.requests)))
    gateway.reload(backends=[rig.judge().backend])
    assert rig.verdict(rig.submit()) == "Accepted"

    is_released.set()
    wait_until(lambda: leftover not in go.store.names())
    assert "files may be left" not in gateway.log


def test_a_reload_takes_no_file_from_a_test_under_way(go, backend, rig):
    gateway = rig.start(backend)
    rig.submit(SLEEP, package=PATIENT)
    in_use = wait_for_a_test(go)
    leftover = go.store.put("aj-gateway-a-b-1", b"")

    gateway.reload(backends=[backend | {"url": go.url + "/", "slots": 4}])
    wait_until(lambda: leftover not in go.store.names())
    assert in_use <= go.store.names().keys()


def test_a_judge_without_cgroups_gives_no_verdict(go, run):
    go.machine.has_cgroups = False
    assert "no memory cgroup" in run(patience="1s")["failureReason"]


@pytest.mark.parametrize("times, verdict", [(1, "Accepted"), (None, "Memory limit exceeded")])
def test_a_run_that_outlives_its_memory_limit_is_measured_again(go, run, times, verdict):
    def charged_for_the_cache(request):
        (result,) = json.loads(go.answer(request).body)
        over = {"status": "Memory Limit Exceeded", "memory": 256 * MIB + 4096}
        return json_reply(200, [result | over])

    disturb(go, runs_a_test, charged_for_the_cache, times)
    assert run()["verdict"] == verdict
    assert sum(map(runs_a_test, go.requests)) == len(TESTS) + (times or len(TESTS))


@pytest.mark.parametrize(
    "change, note",
    [
        ({"time": 20_000_000}, "no processor time for 12.0 s"),
        ({"time": 1_000_000_000}, "the program kept running without finishing"),
    ],
    ids=["idle", "wall"],
)
def test_the_clock_limit_is_told_from_idleness(go, run, change, note):
    def stopped_by_the_clock(request):
        (result,) = json.loads(go.answer(request).body)
        wall = {"runTime": command_of(request)["clockLimit"] - 1, "exitStatus": signal.SIGKILL}
        return json_reply(200, [result | wall | change | {"status": "Signalled"}])

    disturb(go, runs_a_test, stopped_by_the_clock)
    assert run()["details"]["tests"][0]["note"] == f"Time limit exceeded: {note}"


@pytest.fixture
def sleeper(go, configure, tmp_path):
    """A `judge` command in the middle of a test, and the ids of its files."""
    package, source = tmp_path / "sleep.zip", tmp_path / "sleep.py"
    package.write_bytes(PATIENT)
    source.write_text(SLEEP)
    command = [BINARY, "judge", package, source, "--language", "python3", "-c", configure()]
    with subprocess.Popen(command, env=ENVIRONMENT) as process:
        try:
            yield process, wait_for_a_test(go)
        finally:
            process.terminate()


def test_an_interrupted_command_leaves_no_file(go, sleeper):
    process, files = sleeper
    process.send_signal(signal.SIGINT)
    assert process.wait() == 1
    assert files and go.store.names() == {}


def test_of_the_files_of_others_only_expired_ones_are_removed(go, sleeper, run):
    _, in_use = sleeper
    now = int(time.time())
    kept = {go.store.put(name, b"") for name in (f"aj-gateway-a-b-{now + 600}", "other-1")}
    go.store.put(f"aj-gateway-a-b-{now - 600}", b"")

    assert run()["verdict"] == "Accepted"
    assert {file_id for file_id, name in go.store.names().items() if name} == in_use | kept


def test_a_restarted_daemon_removes_its_leftovers(go, backend, rig):
    gateway = rig.start(backend)
    rig.submit(SLEEP, package=PATIENT)
    leftovers = wait_for_a_test(go)
    gateway.kill()
    assert leftovers and leftovers <= go.store.names().keys()

    go.requests.clear()
    gateway.start()
    wait_until(lambda: not leftovers & go.store.names().keys())
    wait_for_a_test(go)
    gateway.stop()
    assert go.store.names() == {}
