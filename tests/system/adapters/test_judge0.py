"""What is particular to the Judge0 adapter, on the stand-in. See also test_executors.py."""

import dataclasses
import itertools
import json
import random
import shutil
import time

import pytest
from standins.judge import HTML, Reply, json_reply
from standins.judge0 import Judge0
from standins.judge0_worker import MULTI_FILE, Language
from support.cli import aj, judge, write_config
from support.packages import MIB, make_package, package_files, zip_of

C = "c11-gcc"
ECHO = "print(input())"
MARKED = {"1a": ("marked", "marked")}
TOKEN, USER = "secret-token", "secret-user"


def in_c(statements, prelude=""):
    headers = "".join(f"#include <{name}.h>\n" for name in ("signal", "stdio", "stdlib", "unistd"))
    return f'{headers}{prelude}\nint main(void) {{ {statements} puts("marked"); }}'


@pytest.fixture
def judge0():
    with Judge0() as standin:
        yield standin


@pytest.fixture
def configure(judge0, tmp_path):
    def write(languages, patience="20s", **keys):
        backend = {"name": "j0", "adapter": "judge0", "url": judge0.url, "languages": languages}
        return write_config(
            tmp_path,
            backends=[backend | keys],
            jobs={"patience": patience},
            judging={"retries": 0, "policy": False},
        )

    return write


@pytest.fixture
def run(configure):
    def on_judge0(source=ECHO, tests=MARKED, language="python3", limits=None, name=None, **keys):
        config = configure(keys.pop("languages", [language]), **keys)
        package = make_package(tests, **(limits or {}))
        return judge(config, package, source, language, file_name=name)

    return on_judge0


@pytest.fixture
def run_with_log(configure, tmp_path):
    def on_judge0(**keys):
        (tmp_path / "package.zip").write_bytes(make_package(MARKED))
        (tmp_path / "main.py").write_text(ECHO)
        arguments = "judge package.zip main.py --language python3 -c".split()
        return aj(*arguments, configure(["python3"], **keys), cwd=tmp_path)

    return on_judge0


def verdict(answer):
    assert "verdict" in answer, answer
    return answer["verdict"]


def is_test(submission):
    return submission.get("stdin") == b"marked"


def on_tests(judge0, times, **fields):
    """The first submissions that run the job's test are left with these fields."""
    count = itertools.count()
    judge0.mishap = lambda submission: (
        fields if is_test(submission) and next(count) < times else None
    )


def note_compilations(judge0):
    """Gives the path of a file that gets the options of each compilation of C."""
    path = judge0.folder / "compilations"
    path.touch()
    path.chmod(0o666)
    command = f'noting() {{ echo "$@" >>{path}; gcc "$@"; }}; noting %s main.c'
    judge0.languages[50] = dataclasses.replace(judge0.languages[50], compile_cmd=command)
    return path


def test_a_job_is_compiled_once_with_the_official_flags(judge0, run):
    compilations = note_compilations(judge0)
    tests = {f"1{letter}": MARKED["1a"] for letter in "abcd"}

    assert verdict(run(in_c(""), tests, C)) == "Accepted"
    # The first is the probe's.
    assert compilations.read_text() == "-O2 -std=c11 -static -pipe -s ./main.c -lm\n" * 2


def test_an_execution_has_one_submission_at_a_time(judge0, run):
    unfinished = []

    def count(submission):
        unfinished.append(sum(one["status_id"] <= 2 for one in list(judge0.submissions.values())))

    judge0.mishap = count
    assert verdict(run(tests={f"1{letter}": ("a", "a") for letter in "abc"}, slots=1)) == "Accepted"
    assert set(unfinished) == {1}


@pytest.fixture(params=["scripts", "no multi-file language", "no additional files"])
def each_way(request, judge0):
    if request.param == "no multi-file language":
        del judge0.languages[MULTI_FILE]
    elif request.param == "no additional files":
        judge0.config |= {"enable_additional_files": False, "enable_batched_submissions": False}


def test_syntax_errors_are_compile_errors(each_way, run):
    assert verdict(run()) == "Accepted"
    answer = run("print(")
    assert verdict(answer) == "Compilation error"
    assert "SyntaxError" in answer["log"] and '"/out/program.py"' in answer["log"]


def test_a_plain_submission_has_the_official_flags(judge0, run):
    del judge0.languages[MULTI_FILE]

    assert verdict(run(in_c("// C99\n"), language=C)) == "Accepted"
    assert verdict(run(in_c("// C99\n"), language="c89-gcc")) == "Compilation error"


def test_diagnostics_name_the_official_path(run):
    assert "/src/main.c:1:" in run("nonsense", language=C)["log"]


def test_cpp_fits_in_a_stock_judge0(run):
    source = '#include <iostream>\nint main() { std::cout << "marked"; }'
    assert verdict(run(source, language="cpp17-gcc")) == "Accepted"


# Each needs more stack, memory or libraries than its tools give unasked.
DEMANDING = {
    "javascript": ("node", "a.js", 'f = n => n && 1 + f(n - 1); f(50000); console.log("marked")'),
    "ruby": ("ruby", "a.rb", 'def f(n) n > 0 ? 1 + f(n - 1) : 0 end; f(100000); puts "marked"'),
    "php": ("php", "a.php", '<?php if (ini_get("memory_limit") == -1) echo "marked";'),
    "pascal": ("fpc", "a.pas", "begin writeln('marked') end."),
    "csharp": (
        "mcs",
        "a.cs",
        "class A { static void Main() {"
        ' if (System.Numerics.BigInteger.One > 0) System.Console.Write("marked"); } }',
    ),
    "java": (
        "javac",
        "Main.java",
        'class Main { static class Inner { String word = "marked"; }'
        " static int f(int n) { return n > 0 ? 1 + f(n - 1) : 0; }"
        " public static void main(String[] a) { f(500000); System.out.print(new Inner().word); } }",
    ),
}


@pytest.mark.parametrize("language", DEMANDING)
def test_other_languages_have_defaults(run, language):
    tool, name, source = DEMANDING[language]
    if not shutil.which(tool, path="/usr/local/bin:/usr/bin:/bin"):
        pytest.skip(f"needs {tool}")
    assert verdict(run(source, language=language, name=name)) == "Accepted"


def test_a_standard_needs_a_compiler_that_has_it(judge0, run):
    def asked():
        return {one.path for one in judge0.requests if one.path.startswith("/languages/")}

    source = '#include <cstdio>\nint main() { std::puts(__cplusplus > 202002 ? "marked" : ""); }'
    assert "failureReason" in run(source, language="cpp23-gcc", patience="1s")
    assert asked() == set()

    assert verdict(run(source, language="cpp23-gcc", languages={"cpp23-gcc": 52})) == "Accepted"
    assert asked() == {"/languages/52"}

    judge0.languages[105] = Language("C++ (GCC 14.1.0)", "main.cpp", "g++ %s main.cpp", "./a.out")
    assert verdict(run(source, language="cpp23-gcc")) == "Accepted"
    assert asked() == {"/languages/52", "/languages/105"}


@pytest.mark.parametrize("version, flag", [(7, "-std=c++17"), (9, "-std=c++2a"), (14, None)])
def test_cpp_is_built_with_the_newest_standard_that_the_compiler_has(judge0, run, version, flag):
    judge0.languages[54] = dataclasses.replace(judge0.languages[54], name=f"C++ (GCC {version}.9)")
    source = f"static_assert((__cplusplus > 201703) == {int(version > 7)});\n{in_c('')}"
    answer = run(source, language="cpp")
    assert verdict(answer) == "Accepted" and not answer.get("log")

    log = run("nonsense", language="cpp")["log"]
    assert "nonsense" in log and (f"built with {flag}" in log if flag else "C++20" not in log)


DEEP = in_c("down(200);", "void down(int n) { volatile char page[1 << 20];"
            " for (int i = 0; i < 1 << 20; i += 4096) page[i] = 1; if (n) down(n - 1); page[0]; }")


def test_c_has_its_mathematics_and_a_stack_as_large_as_its_memory(each_way, judge0, run):
    judge0.config["max_stack_limit"] = 512000
    source = "#include <math.h>\n" + DEEP.replace("down(200)", "down(cbrt(getchar() * 1e5) - 20)")
    assert verdict(run(source, language=C, limits={"memory_bytes": 256 * MIB})) == "Accepted"


def test_a_stack_that_judge0_cuts_short_gives_no_verdict(run):
    answer = run(DEEP, language=C, limits={"memory_bytes": 256 * MIB})
    assert "MAX_STACK_LIMIT" in answer["failureReason"]


def test_an_id_that_judge0_lacks_is_not_offered(judge0, run):
    assert "failureReason" in run(languages={"python3": 999}, patience="1s")
    assert not judge0.submissions


def test_the_true_status_of_a_run(judge0, run):
    judge0.config |= {"max_wall_time_limit": 5.0, "redirect_stderr_to_stdout": True}
    cases = {
        "return 137;": "Runtime error: killed (exit code 137)",
        "raise(SIGKILL);": "Runtime error: killed (exit code 137)",
        "return 153;": "Runtime error, exit code 153",
        "for (int i = 0; i < 5; i++) fwrite(block, 1, 1 << 20, stderr);": "",
        'printf("%*s", 5 << 20, "");': "Output limit exceeded",
        'signal(SIGXFSZ, SIG_IGN); printf("%*s", 5 << 20, "");': "Output limit exceeded",
        "pause();": "Time limit exceeded: no processor time for 4.8 s",
    }
    branches = "".join(f"case '{i}': {code} break;" for i, code in enumerate(cases))
    source = in_c(f"switch (getchar()) {{ {branches} }}", "char block[1 << 20];")
    tests = {f"{i + 1}a": (str(i), "marked") for i in range(len(cases))}

    rows = run(source, tests, C, {"time_ms": 200})["details"]["tests"]
    assert [row["note"] for row in rows] == list(cases.values())


RAN = {"status_id": 3, "exit_code": 0, "time": "0.01", "wall_time": "0.02", "memory": 900}
RAN["stderr"] = b"started\n"
KILLED = {"status_id": 11, "exit_code": 137, "memory": 512000}
STOPPED = {"status_id": 5, "wall_time": "20.0"}
FULL = {"status_id": 11, "exit_code": 153, "stdout": b" " * 4 * MIB}


@pytest.mark.parametrize(
    "limits, fields, expected",
    [
        ({"memory_bytes": 1024 * MIB, "time_ms": 30000}, {"stdout": b"marked"}, "Accepted"),
        ({"memory_bytes": 64 * MIB}, {"stdout": b"marked", "memory": 67584}, "Accepted"),
        ({"time_ms": 8000}, STOPPED, "Time limit exceeded"),
        ({"time_ms": 13000}, STOPPED | {"time": "15.1"}, "Time limit exceeded"),
        ({"time_ms": 14000}, STOPPED | {"time": "15.1"}, "MAX_CPU_TIME_LIMIT"),
        ({"memory_bytes": 512 * MIB}, KILLED, "MAX_MEMORY_LIMIT"),
        ({"time_ms": 30000}, STOPPED | {"time": "15.1"}, "MAX_CPU_TIME_LIMIT"),
        ({"time_ms": 8000}, STOPPED | {"time": "7.0"}, "MAX_WALL_TIME_LIMIT"),
    ],
    ids=["within", "cached files", "asleep", "slow", "cut short", "memory", "processor", "starved"],
)
def test_a_lower_maximum_never_decides_a_verdict(judge0, run, limits, fields, expected):
    on_tests(judge0, 9, **RAN | fields)
    answer = run(limits=limits)

    if expected.startswith("MAX_"):
        assert "unfit" in answer["failureReason"] and expected in answer["failureReason"]
    else:
        assert verdict(answer) == expected


@pytest.mark.parametrize("size, runs", [(3 * MIB, 1), (4 * MIB, 0)])
def test_an_output_that_may_be_right_is_never_cut(judge0, run, size, runs):
    on_tests(judge0, 9, **RAN | FULL)

    assert "MAX_MAX_FILE_SIZE" in run(tests={"1a": ("marked", "x" * size)})["failureReason"]
    assert sum(map(is_test, judge0.submissions.values())) == runs


def test_a_large_program_is_linked_dynamically_or_not_at_all(run):
    def with_table(size):
        return run(in_c("", f"char table[{size}] = {{1}};"), language=C)

    assert verdict(with_table(4 * MIB - 200_000)) == "Accepted"
    log = with_table(5 * MIB)["log"]
    assert "4096 KiB for a file" in log and "limit on the size of the program" in log


def test_a_build_that_cannot_come_back_is_made_for_each_run(judge0, run):
    compilations = note_compilations(judge0)
    judge0.config["max_max_file_size"] = 1024
    source = in_c("", f"/* {random.Random(0).randbytes(MIB).hex()} */")

    assert verdict(run(source, {"1a": MARKED["1a"], "1b": MARKED["1a"]}, C)) == "Accepted"
    assert compilations.read_text().count("\n") == 4  # the probe, the build and two runs


def spoil_compiling(judge0, mishap, times):
    """The first compilations of the job's source, and none of the probe's, meet the mishap."""
    tally = judge0.folder / "tally"
    tally.touch()
    tally.chmod(0o666)
    is_due = f"grep -q marked main.c && echo >>{tally} && test $(wc -l <{tally}) -le {times}"
    command = f'cc() {{ if {is_due}; then {mishap}; else gcc "$@"; fi; }}; cc %s main.c'
    judge0.languages[50] = dataclasses.replace(judge0.languages[50], compile_cmd=command)
    return tally


KILL = "sh -c 'kill -KILL $$'"


@pytest.mark.parametrize("times, expected", [(1, "Accepted"), (9, "Compilation error")])
def test_a_compiler_that_times_out_gets_one_more_try(judge0, run, times, expected):
    stopped = {"status_id": 6, "compile_output": b"Compilation time limit exceeded."}
    count = itertools.count()
    judge0.mishap = lambda one: (
        stopped if b"# slow" in one["additional_files"] and next(count) < times else None
    )

    answer = run(f"{ECHO} # slow")
    assert verdict(answer) == expected
    if times > 1:
        assert next(count) == 2 and "15s" in answer["log"] and "limit on time" in answer["log"]


def test_a_compiler_that_is_killed_once_costs_no_verdict(judge0, each_way, run):
    spoil_compiling(judge0, KILL, 1)
    assert verdict(run(in_c(""), language=C)) == "Accepted"


def test_a_source_that_has_its_compiler_killed_twice_is_over_the_memory(judge0, run):
    tally = spoil_compiling(judge0, KILL, 9)
    assert "limit on memory" in run(in_c(""), language=C)["log"]
    assert tally.read_text() == "\n" * 2


@pytest.mark.parametrize("mishap", ["no-such-compiler", KILL], ids=["missing", "killed"])
def test_a_compiler_that_breaks_after_the_probe_gives_no_verdict(judge0, run, mishap):
    del judge0.languages[MULTI_FILE]

    def break_at_the_job(request):
        if request.method == "POST" and judge0.submissions:
            judge0.languages[50] = dataclasses.replace(
                judge0.languages[50], compile_cmd=f"{mishap} %s main.c"
            )

    judge0.fault = break_at_the_job
    assert "failureReason" in run(in_c(""), language=C, patience="3s")
    assert any(map(is_test, judge0.submissions.values()))


@pytest.mark.parametrize(
    "mishap, reason",
    [("no-such-compiler", "command not found"), ("kill -KILL $$", "could not prepare")],
    ids=["missing", "its script killed"],
)
def test_a_compiler_that_cannot_work_gives_no_verdict(judge0, run, mishap, reason):
    spoil_compiling(judge0, mishap, 9)
    assert reason in run(in_c(""), language=C)["failureReason"]


def test_a_slow_program_is_not_stopped_before_a_checker_has_its_output(judge0, configure):
    checker = 'import sys; print("OK" if open(sys.argv[2]).read() else "WRONG")'
    files = package_files(
        MARKED, time_ms=200, checker={"source": "checker.py", "language": "python3"}
    )
    source = f"import time\nwhile time.process_time() < 0.6: pass\n{ECHO}"

    answer = judge(
        configure(["python3"]), zip_of(files | {"checker.py": checker}), source, "python3"
    )
    assert verdict(answer) == "Time limit exceeded"
    assert [one["stdout"] for one in judge0.submissions.values() if is_test(one)] == [b"marked\n"]


def test_a_checkers_file_must_be_unpacked_whole(judge0, configure):
    judge0.config["max_extract_size"] = 64
    files = package_files(
        {"1a": ("a\n" * 40_000, "a")}, checker={"source": "checker.py", "language": "python3"}
    )
    package = zip_of(files | {"checker.py": 'print("OK")'})

    answer = judge(configure(["python3"]), package, ECHO, "python3")
    assert "MAX_EXTRACT_SIZE" in answer["failureReason"]


def deleting(judge0):
    judge0.config["enable_submission_delete"] = True
    judge0.authz = ("X-Auth-User", USER)


def test_tokens_go_in_the_headers_that_are_named(judge0, run):
    deleting(judge0)
    judge0.authn, judge0.authz = ("X-Key", TOKEN), ("X-Admin", USER)
    keys = {"auth_token": TOKEN, "auth_token_header": "X-Key"}

    assert verdict(run(**keys, auth_user=USER, auth_user_header="X-Admin")) == "Accepted"
    assert not judge0.submissions
    assert {one.method for one in judge0.requests if one.headers["X-Admin"]} == {"DELETE"}


def test_a_wrong_token_is_named_and_never_shown(judge0, run):
    judge0.authn = ("X-Auth-Token", "another")
    assert "`auth_token`" in run(auth_token=TOKEN, patience="1s")["failureReason"]

    judge0.fault = lambda request: Reply(400, request.headers["X-Auth-Token"].encode())
    reason = run(auth_token=TOKEN, patience="1s")["failureReason"]
    assert "HTTP 400" in reason and TOKEN not in reason


def test_a_refused_deletion_costs_nothing(judge0, run):
    deleting(judge0)

    assert verdict(run(auth_user="another")) == "Accepted"
    assert [one.method for one in judge0.requests].count("DELETE") == 1


def test_a_submission_that_was_given_up_is_deleted_once_it_ends(judge0, run):
    deleting(judge0)
    stuck = []

    def stick_once(submission):
        if is_test(submission) and not stuck:
            stuck.append(submission)
            return {"status_id": 1}
        for earlier in stuck:
            earlier["status_id"] = 3
        return None

    judge0.config["max_wall_time_limit"] = 1.0
    judge0.mishap = stick_once
    assert verdict(run(auth_user=USER, max_wait="1s")) == "Accepted"
    assert stuck and not judge0.submissions


@pytest.mark.parametrize(
    "setting, reason",
    [({"max_queue_size": 0}, "queue is full"), ({"maintenance_mode": True}, "maintenance")],
)
def test_a_full_queue_and_maintenance_are_busy(judge0, run_with_log, setting, reason):
    judge0.config |= setting
    done = run_with_log(patience="1s")

    assert reason in done.stdout + done.stderr
    assert "is down" not in done.stderr


@pytest.mark.parametrize("ending", ["fields=status_id", ",message"], ids=["poll", "download"])
def test_a_submission_is_not_sent_again_for_a_429(judge0, run, ending):
    count = itertools.count()

    def throttle(request):
        has_test = any(map(is_test, list(judge0.submissions.values())))
        if has_test and request.path.endswith(ending) and next(count) < 2:
            return Reply(429, b"slow down")
        return None

    judge0.fault = throttle
    assert verdict(run()) == "Accepted"
    assert next(count) > 2 and sum(map(is_test, judge0.submissions.values())) == 1


@pytest.mark.parametrize("part", ["/about", "/submissions?", "fields=status_id"])
def test_retry_after_is_kept(judge0, run, part):
    since_refusal = []

    def refuse_once(request):
        if since_refusal or part in request.path:
            since_refusal.append(time.monotonic())
        return Reply(429, headers={"Retry-After": "2"}) if len(since_refusal) == 1 else None

    judge0.fault = refuse_once
    assert verdict(run(max_wait="1s")) == "Accepted"
    assert since_refusal[1] - since_refusal[0] > 1.9


def test_a_version_that_takes_no_limit_of_zero(judge0, run):
    judge0.version = "1.12.0"
    assert verdict(run(patience="5s")) == "Accepted"


def test_a_proxy_that_misses_judge0_is_not_busy(judge0, run_with_log):
    judge0.fault = lambda request: Reply(503, b"<html>Service Unavailable</html>", HTML)
    assert "is down" in run_with_log(patience="1s").stderr


def test_a_queue_without_workers_is_given_up(judge0, run):
    judge0.fault = lambda request: (
        json_reply(200, {"submissions": [{"status_id": 1}]}) if "tokens=" in request.path else None
    )
    assert "in the queue" in run(max_wait="100ms", patience="2s")["failureReason"]


@pytest.mark.parametrize(
    "fields",
    [
        {"status_id": 13, "message": b"No such file or directory @ rb_sysopen - /box/script.py"},
        RAN | {"status_id": 4},
        RAN | {"time": None},
        RAN | {"status_id": 11, "exit_code": 127, "stderr": b"/bin/bash: run: No such file"},
        {"status_id": 6, "compile_output": b"tar: No space left"},
        RAN | {"status_id": 12, "exit_signal": 15, "message": b"Interrupted"},
    ],
    ids=["internal", "unknown status", "no time", "not unpacked", "no build", "interrupted"],
)
def test_a_fault_of_a_worker_is_no_verdict(judge0, run, fields):
    on_tests(judge0, 1, **fields)

    assert verdict(run()) == "Accepted"
    assert sum(map(is_test, judge0.submissions.values())) == 2


def changed(reply, change):
    answer = json.loads(reply.body)
    change(answer["submissions"][0])
    return json_reply(200, answer)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda reply: Reply(200, reply.body[:-20], missing_bytes=20),
        lambda reply: Reply(200, reply.body[:-20]),
        lambda reply: Reply(200, b'{"stdout":"', tail=itertools.repeat(b"A" * 65536)),
        lambda reply: Reply(200, b"<html>Sign in</html>", HTML),
        lambda reply: json_reply(200, {"submissions": [None]}),
        lambda reply: changed(reply, lambda result: result.pop("stdout")),
        lambda reply: changed(reply, lambda result: result.update(stdout="marked?")),
    ],
    ids=["torn", "cut off", "endless", "a page", "lost", "no output", "not base64"],
)
def test_a_spoilt_result_is_no_verdict(judge0, run, spoil):
    def spoil_the_first(request):
        tests = [token for token, one in list(judge0.submissions.items()) if is_test(one)]
        if tests and tests[0] in request.path and "stdout" in request.path:
            return spoil(judge0.answer(request))
        return None

    judge0.fault = spoil_the_first
    assert verdict(run()) == "Accepted"
    assert sum(map(is_test, judge0.submissions.values())) == 2


@pytest.mark.parametrize(
    "reply, reason",
    [
        (json_reply(201, {"wall_time_limit": ["is too long"]}), "no token"),
        (json_reply(422, {"wall_time_limit": ["is too long"]}), "is too long"),
    ],
    ids=["201", "422"],
)
def test_a_rejected_submission_is_a_failure(judge0, run, reply, reason):
    judge0.fault = lambda request: reply if request.method == "POST" else None
    assert reason in run(patience="1s")["failureReason"]


@pytest.mark.parametrize("member", ["name", "source_file", "run_cmd"])
def test_an_incomplete_language_is_a_failure(judge0, run, member):
    def leave_out(request):
        if "/languages/" not in request.path:
            return None
        return json_reply(200, json.loads(judge0.answer(request).body) | {member: None})

    judge0.fault = leave_out
    assert "gives no commands" in run(patience="1s")["failureReason"]


def test_a_version_with_known_escapes_draws_a_warning(judge0, run_with_log):
    judge0.version = "1.13.0"
    assert "escape from Judge0 1.13.0" in run_with_log().stderr


def findings(config):
    report = json.loads(aj("doctor", "--json", "-c", config).stdout)
    return json.dumps([each for each in report["findings"] if each["subject"] == "j0"])


def test_doctor_names_cgroups_when_every_run_is_an_internal_error(judge0, configure):
    message = b"No such file or directory @ rb_sysopen - /box/script.py"
    judge0.mishap = lambda submission: {"status_id": 13, "message": message}
    assert "cgroup v1" in findings(configure(["python3"], patience="2s"))


def test_the_operator_is_told_if_the_tests_stay_on_judge0(judge0, configure, run_with_log):
    deleting(judge0)
    assert "keeps every test" not in run_with_log(auth_user=USER).stderr
    assert not judge0.submissions
    assert "keeps every test" in run_with_log().stderr
    assert "keeps every test" in findings(configure(["python3"]))
