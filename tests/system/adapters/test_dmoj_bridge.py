"""The gateway as DMOJ's bridge, where it takes a stand-in to misbehave or to look inside."""

import contextlib
import json
import signal
import socket
import struct
import zlib

import pytest

from standins.dmoj import IE, SC, WA, encode, frame, grade, read_packets, traceback
from support.cli import ROOT, aj, write_config
from support.dmoj import PROBLEMS, RIGHT, SUM, Bridge, program
from support.waiting import wait_until

failure_is_final = pytest.mark.parametrize("generation", ["0.0"])

MIB = 1 << 20


@pytest.fixture
def bridge(rig):
    return Bridge(rig, "stand-in")


def dial(bridge):
    def attempt():
        with contextlib.suppress(ConnectionRefusedError):
            return socket.create_connection(("127.0.0.1", bridge.port), timeout=60)

    return bridge.rig.enter_context(wait_until(attempt))


def is_closed(line):
    try:
        return line.recv(1) == b""
    except ConnectionResetError:
        return True


def doctor(gateway):
    return json.dumps(json.loads(aj("doctor", "--json", "-c", gateway.config).stdout)["findings"])


def test_slots_follow_the_judges(rig, bridge):
    bridge.start()
    rig.wait_for_backend("dmoj", "down")
    jobs = [bridge.submit() for _ in range(12)]
    rig.let_time_pass()
    assert all(job.state == "queued" for job in jobs)

    one, two = bridge.judge("one"), bridge.judge("two")
    assert {rig.verdict(job) for job in jobs} == {"Accepted"}
    assert len(one.requests) + len(two.requests) == 12
    bridge.wait_for_slots(2)

    one.hold()
    two.hold()
    before = len(one.requests), len(two.requests)
    jobs = [bridge.submit() for _ in range(3)]
    wait_until(lambda: (len(one.requests), len(two.requests)) == (before[0] + 1, before[1] + 1))
    one.kill()
    bridge.wait_for_slots(1)
    two.release()
    assert {rig.verdict(job) for job in jobs} == {"Accepted"}
    two.kill()
    rig.wait_for_backend("dmoj", "down")


def test_a_job_goes_to_a_judge_that_has_its_problem_and_language(rig, bridge):
    bridge.start(languages={"c99-gcc": None, "python3": None, "c89-gcc": "c"})
    one = bridge.judge("one", executors=["C"])
    two = bridge.judge("two", problems={"sum": SUM}, executors=["PY3"])
    one.hold()
    in_c = [bridge.submit(problem="batched"), bridge.submit(language="c89-gcc")]
    wait_until(lambda: one.requests)

    assert rig.verdict(bridge.submit(language="python3")) == "Accepted"
    one.release()
    assert {rig.verdict(job) for job in in_c} == {"Accepted"}
    assert [request["language"] for request in one.requests + two.requests] == ["C", "C", "PY3"]


@failure_is_final
def test_what_no_judge_can_take_is_a_named_failure(rig, bridge):
    bridge.start(jobs={"patience": "500ms"})
    judge = bridge.judge(problems={**PROBLEMS, "a.b": SUM})
    jobs = {
        "no connected judge has the problem other": bridge.submit(problem="other"),
        "has the executor JAVA": bridge.submit(language="java"),
        "is not made of letters": bridge.submit(problem="a.b"),
        "language": bridge.submit(language=None),
        "timeMs is not a whole number": bridge.submit(config={"limits": {"timeMs": "1s"}}),
        "memoryBytes is not": bridge.submit(limits={"memoryBytes": 256}),
        "other than timeMs": bridge.submit(config={"limits": {"time": 1}}),
        "no limits.timeMs": bridge.submit(limits={}),
        "no limits.memoryBytes": bridge.submit(limits={"timeMs": 1000}),
        "the source is over 4 MiB": bridge.submit(b" " * (4 * MIB + 1)),
    }
    for reason, job in jobs.items():
        assert reason in rig.failure(job)
    assert not judge.requests


def test_limits_come_from_the_backend_the_version_and_the_assignment(rig, bridge):
    bridge.start(time_limit="1500ms", memory_limit="64MiB")
    judge = bridge.judge()
    overrides = {"python": {"timeMs": 9000}, "python3": {"memoryBytes": 3 * MIB}}
    config = {"limits": {"timeMs": 250}, "overrideLimits": overrides}

    for options, expected in [
        ({"limits": {}}, (1.5, 65536)),
        ({"limits": {"memoryBytes": 2 * MIB}}, (1.5, 2048)),
        ({"limits": {"timeMs": 7000, "memoryBytes": 2 * MIB}, "config": config}, (0.25, 2048)),
        ({"config": config, "language": "python"}, (9, 3072)),
    ]:
        rig.verdict(bridge.submit(**options))
        assert (judge.requests[-1]["time-limit"], judge.requests[-1]["memory-limit"]) == expected


@pytest.mark.parametrize("keys", [{}, {"time_limit": "1s"}, {"memory_limit": "64MiB"}])
def test_a_limit_that_is_not_set_is_named_in_advance(rig, bridge, keys):
    gateway = bridge.configure(ids=["one"], **keys)
    bridge.judge()
    checked = aj("check", "-c", gateway.config)
    exported = aj("export", "dmoj", "--json", "-c", gateway.config, cwd=rig.folder)

    assert checked.returncode == exported.returncode == 0
    for said in checked.stderr, doctor(gateway), json.loads(exported.stdout)["warning"]:
        for key, member in ("time_limit", "timeMs"), ("memory_limit", "memoryBytes"):
            assert (key in said) == (f"limits.{member}" in said) == (key not in keys)


def ending_early(packets):
    return (each for each in packets if each.get("cases", [{}])[0].get("position", 0) < 3)


@failure_is_final
def test_a_submission_with_fewer_cases_than_an_earlier_one_gets_no_verdict(rig, bridge):
    bridge.start()
    judge = bridge.judge()
    assert rig.verdict(bridge.submit()) == "Accepted"

    judge.fault = ending_early
    assert "after 2 of the 3 cases" in rig.failure(bridge.submit())

    judge.send({"name": "supported-problems", "problems": [["sum", 1.0]]})
    job = bridge.submit()
    assert rig.verdict(job) == "Accepted" and job.result["maxScore"] == 2


@pytest.mark.parametrize("timeouts, verdict", [(1, "Accepted"), (9, "Compilation error")])
def test_a_compiler_that_timed_out_gets_one_more_try(rig, bridge, timeouts, verdict):
    stopped = {"name": "compile-error", "log": "compiler timed out (> 10 seconds)"}
    bridge.start()
    judge = bridge.judge()
    judge.fault = lambda packets: [stopped] if len(judge.requests) <= timeouts else packets

    assert rig.verdict(bridge.submit()) == verdict
    assert len(set(judge.accepted)) == len(judge.accepted) == 2


def test_packets_of_an_old_id_are_not_taken_for_the_new_one(rig, bridge):
    gateway, judge = bridge.start(), bridge.judge()
    judge.hold()
    job = bridge.submit()
    for count, interrupt in enumerate([judge.hang_up, lambda: (gateway.kill(), gateway.start())]):
        wait_until(lambda: len(judge.requests) > count)
        interrupt()
    wait_until(lambda: len(judge.requests) == 3)

    for old_id in judge.accepted[:2]:
        for packet in [*grade(program(statuses=[WA]), SUM), traceback("EOFError")]:
            judge.send({**packet, "submission-id": old_id})
    judge.release()
    assert rig.verdict(job) == "Accepted"
    assert len(set(judge.accepted)) == len(judge.accepted) == 3
    assert judge.stopped == judge.accepted[:2]


def replay(name):
    exchange = json.loads((ROOT / "tests/recordings/dmoj" / f"{name}.json").read_text())
    packets = [turn["packet"] for turn in exchange if turn["from"] == "judge"]
    for packet in packets:
        packet.pop("submission-id", None)
    return lambda _: packets


def test_recordings_of_a_real_judge(rig, bridge):
    bridge.start()
    judge = bridge.judge()

    for name, verdict, score, note in [
        ("accepted", "Accepted", 3, ""),
        ("binary-output", "Accepted", 1, ""),
        ("compile-warning", "Accepted", 3, ""),
        ("compile-error", "Compilation error", 0, "Compilation error"),
        ("wrong-answer", "Wrong answer", 2, ""),
        ("checker", "Wrong answer", 2, "got 0, want 30"),
        ("batch", "Wrong answer", 60, "Not run"),
        ("time-limit", "Time limit exceeded", 0, "Time limit exceeded"),
        ("memory-limit", "Memory limit exceeded", 0, "Memory limit exceeded"),
        ("output-limit", "Output limit exceeded", 0, "Output limit exceeded"),
        ("memory-bad-alloc", "Runtime error", 0, "Runtime error: std::bad_alloc"),
        ("runtime-error", "Runtime error", 0, "Runtime error: segmentation fault"),
        ("nonzero-exit", "Runtime error", 0, "Runtime error"),
    ]:
        judge.fault = replay(name)
        judge.add_problem(name, SUM)
        job = bridge.submit(problem=name)
        assert (rig.verdict(job), job.result["score"]) == (verdict, score), name
        assert note in [test["note"] for test in job.details["tests"]], name


def with_cases(**changes):
    def fault(packets):
        for packet in packets:
            for case in packet.get("cases", ()):
                case.update(changes)
            yield packet

    return fault


@failure_is_final
@pytest.mark.parametrize(
    "reason, fault",
    [
        ("InternalError: checker exited with nonzero code 5", replay("checker-failure")),
        ("stopped the submission unasked", replay("terminate")),
        ("is an internal error, or unknown", with_cases(status=IE | WA)),
        ("skipped case 1", with_cases(status=SC)),
    ],
)
def test_nothing_odd_becomes_a_verdict(rig, bridge, reason, fault):
    bridge.start()
    judge = bridge.judge()
    judge.fault = fault

    assert reason in rig.failure(bridge.submit())
    assert len(judge.requests) == 3 and judge.connections == 1


def test_a_judge_that_failed_on_a_problem_leaves_it_to_another(rig, bridge):
    bridge.start()
    broken, sound = bridge.judge("one"), bridge.judge("two")
    broken.fault = lambda packets: [traceback("OSError: disk full")]
    bridge.wait_for_slots(2)

    jobs = [bridge.submit() for _ in range(8)]
    assert {rig.verdict(job) for job in jobs} == {"Accepted"}
    assert (len(broken.requests), len(sound.requests)) == (1, 8)


@failure_is_final
def test_a_submission_past_the_timeout_is_stopped_and_named(rig, bridge):
    bridge.start(timeout="300ms")
    judge = bridge.judge()
    judge.hold()

    assert "timed out" in rig.failure(bridge.submit())
    wait_until(lambda: judge.stopped == judge.accepted)
    assert judge.accepted


def test_a_judge_is_pinged_and_dropped_when_it_is_silent(rig, bridge):
    gateway, judge = bridge.start(silence_timeout="2s"), bridge.judge()
    wait_until(lambda: judge.pings > 12)

    judge.is_mute = True
    job = bridge.submit()
    gateway.wait_for_log("judge one is gone: it sent no packet for 2s")
    judge.is_mute = False
    assert rig.verdict(job) == "Accepted"


def test_a_second_judge_with_the_same_id_does_not_displace_the_first(rig, bridge):
    gateway, first = bridge.start(), bridge.judge()
    wait_until(lambda: first.connections)
    twin = bridge.judge()
    wait_until(lambda: twin.refusals > 1)

    assert rig.verdict(bridge.submit()) == "Accepted" and first.connections == 1
    assert "a second judge one has dialled" in doctor(gateway)
    first.kill()
    assert rig.verdict(bridge.submit()) == "Accepted" and twin.requests


def test_bad_first_packets_are_refused_with_their_cause(rig, bridge):
    gateway = rig.start(bridge.backend(), log={"level": "debug"})
    key = bridge.keys["one"]
    handshake = {"name": "handshake", "id": "one", "key": key, "problems": [], "executors": {}}

    for cause, sent in [
        ("announced a packet of more than 1048576 bytes", struct.pack("!I", MIB + 1)),
        ("inflates to more than 4194304 bytes", frame(zlib.compress(b" " * 64 * MIB))),
        ("more than 160000 values", encode({**handshake, "problems": [{}] * 100000})),
        ("its key is wrong", encode({**handshake, "key": "", "problems": [{}] * 100000})),
        ("more than 16384 bytes outside its lists", encode({**handshake, "id": "é" * 9000})),
        ("not zlib data", frame(b"{}")),
        ("not JSON", frame(zlib.compress(b"hello"))),
        ("without a name", encode({})),
        ("did not begin with a handshake", encode({"name": "grading-end"})),
        ("its id is not in", encode({**handshake, "id": key, "key": "one"})),
        ("its key is wrong", encode({**handshake, "key": key[:-1]})),
        ("its key is wrong", encode({**handshake, "key": key + "\0"})),
        ("its key is wrong", encode({**handshake, "key": None})),
        ("a problem without an id", encode({**handshake, "problems": [[]]})),
        ("no list of executors", encode({**handshake, "executors": None})),
        ("another configuration", encode({"name": "aj-gateway-inquiry", "token": key})),
    ]:
        line = dial(bridge)
        line.sendall(sent)
        assert is_closed(line), cause
        assert cause in gateway.log
    assert key[:-1] not in gateway.log

    problems = [[f"problem_{n}", 1798220934.313286] for n in range(50000)]
    line = dial(bridge)
    line.sendall(encode({**handshake, "problems": problems}))
    assert next(read_packets(line)) == {"name": "handshake-success"}


def test_a_judge_is_held_to_limits_too(rig, bridge):
    gateway, judge = bridge.start(), bridge.judge()
    for count, (cause, sent) in enumerate(
        [
            ("more than 8388608 bytes", struct.pack("!I", 8 * MIB + 1)),
            ("inflates to more than 16777216", frame(zlib.compress(b" " * 17 * MIB))),
        ]
    ):
        wait_until(lambda: judge.connections > count)
        judge.send(sent)
        gateway.wait_for_log(f"judge one is gone: .*{cause}")
    assert rig.verdict(bridge.submit(RIGHT + " " * 3 * MIB)) == "Accepted"


def test_a_connection_has_little_time_to_shake_hands(bridge):
    gateway = bridge.start(handshake_timeout="200ms")
    line = dial(bridge)
    line.sendall(struct.pack("!I", 100) + b"x")

    assert is_closed(line)
    assert "it sent no packet for 200ms" in gateway.log


def test_idle_connections_are_few_and_lock_no_judge_out(rig, bridge):
    gateway = bridge.start(handshake_timeout="25s")
    idle = [dial(bridge) for _ in range(70)]

    assert all(is_closed(line) for line in idle[:6])
    assert gateway.log.count("too many connections") == 1
    bridge.judge()
    assert rig.verdict(bridge.submit()) == "Accepted"


def test_a_port_in_use_is_named_and_taken_once_it_is_free(rig, bridge):
    with socket.create_server(("127.0.0.1", bridge.port)):
        gateway = bridge.start(handshake_timeout="500ms")
        gateway.wait_for_log(f"cannot listen on 127.0.0.1:{bridge.port}: Address already in use")
        assert aj("check", "-c", gateway.config).returncode == 0
        assert "no gateway with these judges answers there" in doctor(gateway)
    bridge.judge()
    assert rig.verdict(bridge.submit()) == "Accepted"


def test_doctor_says_why_there_is_no_judge(bridge):
    gateway = bridge.start(jobs={"patience": "1ms"})
    mistyped, unknown = bridge.judge("one", key="mistyped"), bridge.judge("three", key="any")
    wait_until(lambda: mistyped.refusals and unknown.refusals)

    findings = doctor(gateway)
    for cause in "its key is wrong", "its id is not in", "(it has not dialled)":
        assert cause in findings
    assert "mistyped" not in findings and bridge.keys["one"] not in findings


def test_a_reload_changes_a_key_on_the_same_port(rig, bridge):
    gateway, former = bridge.start(), bridge.judge()
    former.hold()
    job = bridge.submit()
    wait_until(lambda: former.requests)
    bridge.keys["one"] = "a key that was not there before"
    settings = json.loads(gateway.config.read_text())
    gateway.config.write_text(json.dumps({**settings, "backends": [bridge.backend()]}))
    gateway.process.send_signal(signal.SIGHUP)
    gateway.wait_for_log("reloaded")

    former.release()
    assert rig.verdict(job) == "Accepted" and len(former.requests) == 1
    gateway.wait_for_log("its key is wrong")
    bridge.judge()
    assert rig.verdict(bridge.submit()) == "Accepted" and len(former.requests) == 1


@pytest.mark.parametrize("beside_a_gateway", [False, True])
def test_export_takes_the_problems_of_every_judge(rig, bridge, beside_a_gateway):
    gateway = bridge.configure(handshake_timeout="25s")
    bridge.judge("one", problems={"sum": SUM, "a.b": SUM})
    bridge.judge("two", problems={"sum": SUM, "other": SUM})
    if beside_a_gateway:
        gateway.start()
        bridge.wait_for_slots(2)

    done = aj("export", "dmoj", "--json", "-c", gateway.config, cwd=rig.folder)
    assert done.returncode == 0, done.stderr
    assert [problem["id"] for problem in json.loads(done.stdout)["problems"]] == ["other", "sum"]


def test_a_job_finds_the_replica_whose_judge_has_its_problem(rig, bridge):
    elsewhere = Bridge(rig, "stand-in")
    key = {"key_path": str(rig.folder / "shared.key")}
    rig.start(bridge.backend(), runner=key).wait_for_log("starts as")
    rig.start(elsewhere.backend(), name="replica", runner=key)
    judges = bridge.judge(problems={"sum": SUM}), elsewhere.judge(problems={"other": SUM})
    bridge.wait_for_slots(2)

    jobs = [bridge.submit(problem=problem) for problem in ["sum", "other"] * 4]
    assert {rig.verdict(job) for job in jobs} == {"Accepted"}
    assert [len(judge.requests) for judge in judges] == [4, 4]


def test_a_key_can_come_from_a_file(rig, bridge):
    (rig.folder / "one.key").write_text(f"\ufeff{bridge.keys['one']}\r\n")
    bridge.start(judges=[{"id": "one", "key_file": "../one.key"}])
    bridge.judge()

    assert rig.verdict(bridge.submit()) == "Accepted"


@pytest.mark.parametrize(
    "keys, complaint",
    [
        ({"listen": None}, "listen is missing"),
        ({"listen": 9999}, "listen is not a host and a port"),
        ({"listen": "localhost:9999"}, "listen has a host's name"),
        ({"judges": []}, "judges is empty"),
        ({"judges": {"one": "secret"}}, "judges must be a list"),
        ({"judges": ["secret"]}, "judges[0] must be a map"),
        ({"judges": [{"id": "a"}]}, "judges[0].key is missing"),
        ({"judges": [{"id": "a", "key": "secret", "kye": 1}]}, "judges[0].kye is an unknown key"),
        ({"judges": [{"id": "a", "key": "secret"}] * 2}, 'judges[1].id "a" is listed twice'),
    ],
)
def test_check_names_mistakes(tmp_path, keys, complaint):
    backend = {"name": "dmoj", "adapter": "dmoj", "listen": "[::1]:9999"}
    backend["judges"] = [{"id": "a", "key": "secret"}]
    done = aj("check", "-c", write_config(tmp_path, backends=[{**backend, **keys}]))

    assert done.returncode == 2
    assert complaint in done.stderr and "secret" not in done.stderr.replace(str(tmp_path), "")
