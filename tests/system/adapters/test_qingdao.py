"""What is particular to QingdaoU. test_executors.py has what all executors share."""

import base64
import hashlib
import itertools
import json
import os
import random
import subprocess
import sys

import pytest
from standins.judge import Reply
from standins.qingdao import CODE_USER, Qingdao, envelope, hand_over
from support.cli import ROOT, judge, write_config
from support.executors import EXECUTORS
from support.packages import MIB, make_package

HEADERS = "#define _GNU_SOURCE\n" + "".join(
    f"#include <{name}.h>\n"
    for name in (
        "fcntl signal stdio stdlib string sys/resource sys/stat sys/syscall time unistd".split()
    )
)
ECHO = "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read())"
MARKED = {"1a": ("marked-test", "marked-test")}
CACHED = {"1a": ("1" * 5000,) * 2, "1b": ("2" * 5000,) * 2}
REAL = next(executor for executor in EXECUTORS if executor.name == "qingdao").real_keys()


@pytest.fixture(scope="module")
def surveys():
    """The answer to the request that compiles the launcher, which is slow and always the same."""
    return {}


@pytest.fixture
def server(surveys):
    def recall(request):
        if b"base64 -w 0" in request.body and request.body not in surveys:
            surveys[request.body] = standin.answer(request)
        return surveys.get(request.body)

    with Qingdao() as standin:
        standin.fault = recall
        yield standin


@pytest.fixture
def run(server, tmp_path):
    key = tmp_path / "identity.key"  # from which the names in the cache derive
    key.touch(0o600)
    key.write_bytes(bytes(32))

    def on_qingdao(source=ECHO, tests=MARKED, language="python3", keys=None, **config):
        backend = {"name": "qingdao", "adapter": "qingdao", "languages": [language]}
        backend |= {"url": server.url, "token": server.token} | (keys or {})
        patience = config.pop("patience", "30s")
        path = write_config(
            tmp_path, runner={"key_path": str(key)}, backends=[backend],
            jobs={"patience": patience}, judging={"policy": False},
        )
        return judge(path, make_package(tests, **config), source, language)

    return on_qingdao


@pytest.fixture(params=["stand-in", "real"])
def keys(request):
    if request.param == "real" and not REAL:
        pytest.skip("needs AJ_TEST_QINGDAO_URL and AJ_TEST_QINGDAO_TOKEN")
    return REAL if request.param == "real" else {}


def carries(request, contents):
    return b":%s " % base64.urlsafe_b64encode(contents.encode()).rstrip(b"=") in request.body


def reasons(answer):
    assert "details" in answer, answer
    return [test.get("reason") for test in answer["details"]["tests"]]


def test_a_bad_token_is_named_and_not_shown(run, keys):
    reason = run(keys=keys | {"token": "wrong-secret"}, patience="1s")["failureReason"]
    assert "check `token`" in reason
    assert "wrong-secret" not in reason
    assert hashlib.sha256(b"wrong-secret").hexdigest() not in reason


def test_a_wrong_path_is_named(run, server):
    assert "check `url`" in run(keys={"url": f"{server.url}/api"}, patience="1s")["failureReason"]


def test_a_kernel_without_landlock_runs_no_solution(run, server):
    server.fault = lambda request: None
    server.wrapper = [sys.executable, str(ROOT / "tests/standins/without_landlock.py")]
    assert "without Landlock" in run(patience="5s")["failureReason"]
    assert not any(carries(request, ECHO) for request in server.requests)


def with_test(**changes):
    return lambda reply: envelope([json.loads(reply.body)["data"][0] | changes])


def with_output(change):
    def edit(reply):
        return with_test(output=change(json.loads(reply.body)["data"][0]["output"]))(reply)

    return edit


SPOILERS = {
    "compile error": (lambda _: envelope("no base64", "CompileError"), "prepare the launcher"),
    "other error": (lambda _: envelope("disk full", "JudgeClientError"), "disk full"),
    "sandbox error": (with_test(error=-2), "error -2"),
    "unknown result": (with_test(result=9), "result 9"),
    "no result": (with_test(result=None), "how the launcher ended"),
    "no tests": (lambda _: envelope([]), "0 results"),
    "short report": (with_output(lambda text: text[:-8]), "cut off or was tampered"),
    "changed report": (with_output(lambda text: f"{text[:40]}____{text[44:]}"), "tampered with"),
    "cut-off answer": (lambda reply: Reply(200, reply.body[:-9], missing_bytes=9), "failed"),
    "endless answer": (lambda _: Reply(200, tail=itertools.repeat(b"A" * MIB)), "failed"),
    "proxy's page": (lambda _: Reply(502, b"<html>", "text/html"), "HTTP 502"),
}


@pytest.mark.parametrize("name", SPOILERS)
def test_a_bad_answer_is_no_verdict(run, server, name):
    spoil, words = SPOILERS[name]
    usual = server.fault
    server.fault = lambda request: (
        spoil(server.answer(request)) if carries(request, "marked-test") else usual(request)
    )
    assert words in run()["failureReason"]


def test_a_limit_that_the_server_cannot_take_is_not_lowered(run, server):
    answer = run(keys={"time_factor": 2}, time_ms=24 * 60 * 60 * 1000)
    assert "too long for QingdaoU" in answer["failureReason"]
    assert not any(carries(request, ECHO) for request in server.requests)


def test_one_compilation_for_all_limits_and_no_expected_output(run, server):
    source = HEADERS + 'int main(void) { printf("%s-%s", "the", "answer"); }'
    tests = {f"{group}a": ("1" * 3 * MIB, "the-answer") for group in range(1, 5)}
    groups = [{"group": i, "points": 10, "limits": {"timeMs": 500 * i}} for i in range(1, 5)]

    assert run(source, tests, "c11-gcc", groups=groups)["verdict"] == "Accepted"
    assert sum(carries(request, "1" * 3 * MIB) for request in server.requests) > 1
    with_source = [request for request in server.requests if carries(request, source)]
    assert [carries(request, "1" * 3 * MIB) for request in with_source] == [False, True]
    for request in server.requests:
        assert b"the-answer" not in request.body and not carries(request, "the-answer")


def inputs_sent(run, server):
    server.requests.clear()
    assert run(tests=CACHED)["verdict"] == "Accepted"
    return sum(carries(each, given) for each in server.requests for given, _ in CACHED.values())


def swap_for_a_pipe(path):
    path.unlink()
    os.mkfifo(path)


def change_a_byte(path):
    contents = path.read_bytes()
    path.unlink()
    path.write_bytes(contents[:-1] + bytes([contents[-1] ^ 1]))


def outgrow_the_file_limit(path):
    path.chmod(0o600)
    os.truncate(path, 20 * MIB)


@pytest.mark.parametrize(
    "harm", [os.unlink, change_a_byte, swap_for_a_pipe, outgrow_the_file_limit]
)
def test_inputs_cross_once_and_again_when_one_is_harmed(run, server, harm):
    assert [inputs_sent(run, server), inputs_sent(run, server)] == [2, 0]
    harm(next(server.cache.iterdir()))
    assert [inputs_sent(run, server), inputs_sent(run, server)] == [2, 0]


def test_only_a_request_that_fills_the_cache_has_a_compile_step(run, server):
    """On the real server, one can have to wait for the end of another request."""
    inputs_sent(run, server)
    with_source = [json.loads(each.body) for each in server.requests if carries(each, ECHO)]
    assert ["compile" in body["language_config"] for body in with_source] == [False, True]


def test_a_server_where_nothing_can_be_kept_gets_the_inputs_each_time(run, server):
    server.cache.write_text("not a folder")
    assert [inputs_sent(run, server), inputs_sent(run, server)] == [2, 2]


def test_the_cache_is_enciphered_and_out_of_a_solutions_reach(run, server):
    inputs_sent(run, server)
    kept = list(server.cache.iterdir())
    assert [path.stat().st_size for path in kept] == [5000, 5000]
    assert not any(text in path.read_bytes() for path in kept for text in (b"1" * 8, b"2" * 8))

    source = HEADERS + (
        f'int main(void) {{ printf("%d %d %d %d %ld", open("{kept[0]}", O_RDONLY),\n'
        f'unlink("{kept[0]}"), creat("{server.cache}/new", 0644),\n'
        f'open("{server.cache}", O_RDONLY), syscall(SYS_inotify_init1, 0)); }}'
    )
    assert run(source, {"1a": ("", "-1 " * 5)}, "c11-gcc")["verdict"] == "Accepted"


def test_a_full_cache_loses_what_was_used_longest_ago(run, server):
    inputs_sent(run, server)
    for path in server.cache.iterdir():
        os.utime(path, (1, 1))
    stale = server.cache / "stale"
    stale.touch()
    os.truncate(stale, 2048 * MIB)  # and takes no room
    os.utime(stale, (2, 2))
    assert inputs_sent(run, server) == 0

    assert run(tests={"1a": ("3" * 5000,) * 2})["verdict"] == "Accepted"
    assert not stale.exists()
    assert inputs_sent(run, server) == 0


def test_kept_inputs_may_together_outgrow_the_default_file_limit(run, keys):
    tests = {f"{group}a": (str(group) * 6 * MIB, str(6 * MIB)) for group in range(1, 5)}
    for _ in range(2):
        assert run("print(len(input()))", tests, keys=keys)["verdict"] == "Accepted"


def test_twenty_binary_mib_go_both_ways_from_a_binary_source(run, keys):
    source = b"# coding: latin-1\n# \xff\xfe\n" + ECHO.encode()
    contents = random.Random(1).randbytes(20 * MIB).translate(None, b" \t\n\v\f\r")
    assert run(source, {"1a": (contents, contents)}, keys=keys)["verdict"] == "Accepted"


def test_a_program_and_an_output_that_outgrow_the_default_file_limit(run, keys):
    source = HEADERS + (
        "volatile char table[17 << 20] = {1};\n"
        'int main(void) { printf("%*d", 17 << 20, table[0]); }'
    )
    assert run(source, {"1a": ("", "1")}, "c11-gcc", keys)["verdict"] == "Accepted"


def test_an_output_that_outgrows_the_room_even_when_condensed(run, keys):
    """Each of its characters has three bytes, and one in the expected output."""
    source = "import sys; sys.stdout.buffer.write(b'\\xef\\xbf\\xbd' * (5 << 20))"
    assert run(source, {"1a": ("", b"\xff" * 5 * MIB)}, keys=keys)["verdict"] == "Accepted"


def test_what_the_servers_own_result_gets_wrong(run, keys):
    source = HEADERS + r"""
    static char block[1 << 20];
    int main(void) {
        int which = getchar(), zero = open("/dev/zero", O_RDONLY);
        if (which == 's') while (clock() < 400000 && read(zero, block, sizeof block) > 0);
        if (which == 'm') which = read(zero, malloc(200 << 20), 200 << 20);
        if (which == 'u') raise(SIGUSR1);
        if (which == 'x') return 75;
    }"""
    tests = {f"{group}a": (which, "") for group, which in enumerate("smux.", 1)}
    groups = [{"group": group, "points": 10} for group in range(1, 6)]
    groups[0]["limits"] = {"timeMs": 200}
    answer = run(source, tests, "c11-gcc", keys, memory_bytes=64 * MIB, groups=groups)

    assert reasons(answer) == ["timeLimit", "memoryLimit", "runtimeError", "runtimeError", None]


def test_a_solution_reaches_neither_its_request_nor_a_neighbour(run):
    """The neighbour stands for another job: it has the same user."""
    source = HEADERS + r"""
    int main(void) {
        int other, children = 0;
        if (scanf("%d", &other) != 1) return 1;
        if (kill(other, SIGKILL) == 0) puts("kill");
        if (syscall(SYS_tgkill, other, other, SIGKILL) == 0) puts("tgkill");
        if (prlimit(other, RLIMIT_CPU, &(struct rlimit){0}, NULL) == 0) puts("prlimit");
        if (fcntl(1, F_SETOWN, other) == 0) puts("owner");
        if (open("../../1.in", O_RDONLY) >= 0 || open("../plan", O_RDONLY) >= 0) puts("plan");
        if (open("../stdio.txt", O_RDONLY) >= 0) puts("report");
        chmod("../launcher", 0);
        if (access("../launcher", X_OK) != 0) puts("mode");
        for (int descriptor = 3; descriptor < 64; descriptor++)
            if (fcntl(descriptor, F_GETFD) >= 0) puts("descriptor");
        for (pid_t child; children < 40 && (child = fork()) >= 0; children++)
            if (child == 0) pause();
        printf("%d\n", children);
    }"""
    user = CODE_USER if os.geteuid() == 0 else None
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, user=user, group=user) as neighbour:
        answer = run(source, {"1a": (str(neighbour.pid), "15")}, "c11-gcc")
        assert answer["verdict"] == "Accepted", answer["details"]["tests"]
        assert neighbour.poll() is None


def test_a_solution_cannot_empty_a_file_of_its_own_user(run, server):
    """The file stands for one of another job's."""
    other = server.folder / "other"
    other.write_text("kept")
    hand_over(other, CODE_USER, 0o600)
    source = HEADERS + f'const char *path = "{other}";' + r"""
    int main(void) {
        long long how[3] = {O_TRUNC | 3}, failures = truncate(path, 0);
        for (int mode = 0; mode <= 3; mode++) {
            failures += syscall(SYS_openat, AT_FDCWD, path, O_TRUNC | mode);
    #ifdef SYS_open
            syscall(SYS_open, path, O_TRUNC | mode);
    #endif
        }
        printf("%lld", failures + syscall(437, AT_FDCWD, path, how, sizeof how));
    }"""
    verdict = run(source, {"1a": ("", "-6")}, "c11-gcc")["verdict"]
    assert (verdict, other.read_text()) == ("Accepted", "kept")


def test_a_deep_and_locked_tree_that_a_solution_leaves_is_removed(run, keys):
    """The server fails a request whose folder it cannot remove."""
    source = HEADERS + r"""
    int main(void) {
        int depth = 0;
        mkdir("locked", 0);
        while (depth < 3000 && mkdir("a", 0700) == 0 && chdir("a") == 0)
            depth++;
        for (int up = 0; up < 100; up++)
            if (chdir("..") == 0) fchmod(open("a", O_RDONLY), 0);
        printf("%d", depth);
    }"""
    answer = run(source, {"1a": ("", "3000")}, "c11-gcc", keys, time_ms=20_000, patience="5s")
    assert answer.get("verdict") == "Accepted", answer
