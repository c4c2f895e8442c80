"""What is Jobe's own, beyond test_executors.py: the launcher, large transfers and more languages.

Each runs on the stand-in, and on a real Jobe if AJ_TEST_JOBE_URL names one.
"""

import os
import random
import shutil
import string

import pytest
from standins.jobe import Jobe
from support.cli import judge, write_config
from support.packages import MIB, package_files, zip_of

ECHO = r"""
#include <stdio.h>
int main(void) {
    static char bytes[65536];
    size_t length;
    while ((length = fread(bytes, 1, sizeof bytes, stdin))) fwrite(bytes, 1, length, stdout);
    return 0;
}
"""

# The tool, the source's name, and a program that prints the number that it reads, doubled, but
# exits with 3 for 0.
UNOFFICIAL = {
    "java": (
        "javac",
        "Main.java",
        """public class Main { public static void main(String[] arguments) throws Exception {
            int n = new java.util.Scanner(System.in).nextInt();
            if (n == 0) System.exit(3);
            var all = new java.util.concurrent.CyclicBarrier(41);
            for (int i = 0; i < 40; i++)
                new Thread(() -> { try { all.await(); } catch (Exception e) {} }).start();
            all.await();
            System.out.println(2 * n); } }""",
    ),
    "pascal": (
        "fpc",
        "main.pas",
        "var n: longint; begin read(n); if n = 0 then halt(3); writeln(2 * n) end.",
    ),
    "javascript": (
        "node",
        "main.js",
        "const n = +require('fs').readFileSync(0); n ? console.log(2 * n) : process.exit(3);",
    ),
}


@pytest.fixture(params=["stand-in", "real"])
def url(request):
    if request.param == "stand-in":
        with Jobe() as jobe:
            yield jobe.url
    elif "AJ_TEST_JOBE_URL" in os.environ:
        yield os.environ["AJ_TEST_JOBE_URL"]
    else:
        pytest.skip("AJ_TEST_JOBE_URL is not set")


@pytest.fixture
def run(url, tmp_path):
    def on_jobe(source, tests, language="c11-gcc", languages=None, checker=None, **limits):
        backend = {"name": "jobe", "adapter": "jobe", "url": url}
        backend["languages"] = languages or [language]
        config = write_config(
            tmp_path,
            backends=[backend],
            jobs={"patience": "5s"},
            judging={"policy": False, "retries": 0},
        )
        if checker:
            limits["checker"] = {"source": "checker.c", "language": "c11-gcc"}
        files = package_files(numbered(tests), **limits) | {"checker.c": checker or ""}
        name = UNOFFICIAL[language][1] if language in UNOFFICIAL else None
        return judge(config, zip_of(files), source, language, file_name=name)

    return on_jobe


def numbered(tests):
    letters = string.ascii_lowercase
    return {f"{1 + i // 26}{letters[i % 26]}": test for i, test in enumerate(tests)}


def by_case(run, cases, prelude="", **limits):
    """Judges one C program with a test for each case, which is some statements that should print
    `ok`. Returns each case's row of the details."""
    source = "#define _GNU_SOURCE\n"
    for header in (
        "errno fcntl pthread signal stdio stdlib string time unistd sys/mman sys/ptrace "
        "sys/resource sys/socket sys/stat sys/wait"
    ).split():
        source += f"#include <{header}.h>\n"
    source += prelude + 'int main(void) { int which; scanf("%d", &which); switch (which) {\n'
    source += "".join(f"case {i}: {{ {code} }} break;\n" for i, code in enumerate(cases.values()))
    answer = run(source + "} }", [(f"{i}\n", "ok") for i in range(len(cases))], **limits)
    assert "details" in answer and not answer.get("log", "").count("error:"), answer
    return dict(zip(cases, answer["details"]["tests"], strict=True))


def notes(rows):
    return {name: row["note"] for name, row in rows.items()}


def tokens(size):
    return random.Random(size).randbytes(size // 2).hex(" ", 32).encode()[:size]


OK = 'puts("ok");'
SPIN = "for (volatile int i = 0;; i = 1);"
BURN = "static void burn(int ms) { while (clock() < ms * (CLOCKS_PER_SEC / 1000)); }\n"


def test_a_run_gets_its_true_status(run):
    rows = by_case(
        run,
        {
            "stderr": 'fputs("runguard: time limit exceeded", stderr);' + OK,
            "abort": "abort();",
            "kills itself": "raise(SIGKILL);",
            "seeks": 'rewind(stdin); if (getchar() == \'3\') puts("ok");',
            "thread": "pthread_t t; pthread_create(&t, 0, say, 0); pthread_join(t, 0);",
            "child": "if (!fork()) return !puts(\"ok\"); wait(0);",
            "deep stack": "volatile char deep[48 << 20]; deep[0] = 1;" + OK,
            "too deep": "volatile char *deep = alloca(300 << 20); deep[0] = 1;" + OK,
        },
        prelude='static void *say(void *nothing) { puts("ok"); return nothing; }\n',
    )
    assert notes(rows) == {
        **dict.fromkeys(rows, ""),
        "abort": "Runtime error: aborted (exit code 134)",
        "kills itself": "Runtime error: killed (exit code 137)",
        "too deep": "Runtime error: segmentation fault (exit code 139)",
    }


def test_time_is_processor_time(run):
    rows = by_case(
        run,
        {
            "works": "burn(50);" + OK,
            "naps": "usleep(400000);" + OK,
            "slow": "burn(300);" + OK,
            "wrong, then endless": 'puts("no"); fflush(stdout);' + SPIN,
            "asleep": "pause();",
        },
        prelude=BURN,
        time_ms=200,
    )
    assert notes(rows) == {
        "works": "",
        "naps": "",
        "slow": "Time limit exceeded",
        "wrong, then endless": 'token 1 differs: got "no"',
        "asleep": "Time limit exceeded: no processor time for 4.8 s",
    }
    assert rows["naps"]["timeMs"] < 50 <= rows["works"]["timeMs"] < 300 <= rows["slow"]["timeMs"]


def test_a_run_that_dawdles_meets_the_wall_limit(run):
    rows = by_case(run, {"dawdles": "for (;;) usleep(100000);"}, time_ms=20)
    assert "kept running without finishing" in rows["dawdles"]["note"]


def test_memory_is_peak_resident_memory(run):
    rows = by_case(
        run,
        {
            "nothing": OK,
            "half": "touch(malloc(32 << 20), 32 << 20);" + OK,
            "reserved": "touch(malloc(1 << 30), 1);" + OK,
            "shared": "touch(malloc(40 << 20), 40 << 20); if (!fork()) pause();"
            "usleep(100000);" + OK,
            "just over": "touch(malloc(64 << 20), 64 << 20);" + OK,
            "huge": "touch(malloc(1 << 30), 1 << 30);" + OK,
            "static": "static char big[500 << 20]; touch(big, sizeof big);" + OK,
            "spread": "fork(); touch(malloc(40 << 20), 40 << 20); pause();",
        },
        prelude="static void touch(volatile char *p, long n) { while (n > 0) p[n - 1] = 1, "
        "n -= 4096; }\n",
        memory_bytes=64 * MIB,
    )
    over = dict.fromkeys(["just over", "huge", "static", "spread"], "Memory limit exceeded")
    assert notes(rows) == {**dict.fromkeys(rows, ""), **over}
    assert 0 < rows["nothing"]["memoryBytes"] < MIB
    assert 32 * MIB <= rows["half"]["memoryBytes"] < 34 * MIB


def test_children_hide_no_time_and_do_not_outlive_the_run(run):
    work_in_child = "int p[2]; char c; pipe(p); if (!fork()) { %s burn(300); _exit(0); }"
    await_child = "close(p[1]); read(p[0], &c, 1);" + OK
    rows = by_case(
        run,
        {
            "not waited for": work_in_child % "" + await_child,
            "orphan": work_in_child % "if (fork()) _exit(0); setsid();" + await_child,
            "ignored": "signal(SIGCHLD, SIG_IGN);" + work_in_child % "" + await_child,
            "stays": "if (!fork()) { setsid(); setpgid(0, 0); sleep(5); puts(\"late\"); exit(0); }"
            + OK,
        },
        prelude=BURN,
        time_ms=200,
    )
    assert notes(rows) == {**dict.fromkeys(rows, "Time limit exceeded"), "stays": ""}


def test_the_launcher_is_out_of_reach(run):
    def refused(attempt):
        return f'puts({attempt} < 0 ? "ok" : "reached");'

    rows = by_case(
        run,
        {
            "its report": refused('of_launcher("fd/1", O_WRONLY)'),
            "its plan": refused('of_launcher("fd/0", O_RDONLY)'),
            "its memory": refused('of_launcher("mem", O_RDONLY)'),
            "the plan's file": refused('open("../prog.in", O_RDONLY)'),
            "inherited files": "int fd = 3; while (fd < 99 && fcntl(fd, F_GETFD) < 0) fd++;"
            + refused("98 - fd"),
            "ptrace": refused("ptrace(PTRACE_SEIZE, getppid(), 0, 0)"),
            "network": refused("socket(AF_INET, SOCK_STREAM, 0)"),
            "kill": "kill(getppid(), SIGKILL);" + OK,
            "stop": "kill(getppid(), SIGSTOP);" + OK,
            "starve": "prlimit(getppid(), RLIMIT_NOFILE, &(struct rlimit){0}, 0);" + OK,
            "afterwards": OK,
        },
        prelude="static int of_launcher(char *name, int mode) { char path[64];"
        'sprintf(path, "/proc/%d/%s", getppid(), name); return open(path, mode); }\n',
    )
    killed = dict.fromkeys(["kill", "stop", "starve"], "Runtime error, exit code 159")
    assert notes(rows) == {**dict.fromkeys(rows, ""), **killed}


def test_a_run_finds_no_leftovers_and_no_other_input(run):
    source = """
import glob, sys
given = sys.stdin.read()
found = [name for pattern in ("*", "../*/mine", "../piece*") for name in glob.glob(pattern)]
open("mine", "w").write(given)
print(*found)
"""
    answer = run(source, [(str(i) * 5000, "program.py") for i in range(3)], "python3")
    assert answer["verdict"] == "Accepted", answer


def test_the_compiler_cannot_read_the_inputs(run):
    source = "#if __has_include(\"../../piece0\") || __has_include(\"../../prog.in\")\n"
    answer = run(source + "#error found\n#endif\n" + ECHO, [("1" * 5000,) * 2])
    assert answer["verdict"] == "Accepted", answer


def test_bytes_come_back_unchanged(run):
    mixed = b"\xc3\xa9\xff \\xff \0\x01@\"/"
    answer = run(ECHO, [(mixed, mixed), (b"\xff", b"\\xff")])
    assert [row["status"] for row in answer["details"]["tests"]] == ["OK", "ERROR"]


SAME_BYTES = r"""
#include <stdio.h>
int main(int count, char **paths) {
    FILE *given = fopen(paths[1], "r"), *got = fopen(paths[2], "r"), *wanted = fopen(paths[3], "r");
    long length = 0;
    for (int byte; (byte = getc(got)) == getc(wanted) && byte == getc(given); length++)
        if (byte == EOF) return printf("OK\n%ld\n", length) < 0;
    puts("WRONG");
}
"""


def test_twenty_mebibytes_through_a_solution_and_a_checker(run):
    large = tokens(20 * MIB)
    answer = run(ECHO, [("1", "1"), (large, large), ("2", "3")], checker=SAME_BYTES)
    rows = [(row["status"], row["note"]) for row in answer["details"]["tests"]]
    assert rows == [("OK", "1"), ("OK", str(20 * MIB)), ("ERROR", "")]


COUNT = r"""
#include <stdio.h>
#include <sys/random.h>
int main(void) {
    int lines, salt = 0;
    char mode;
    scanf("%d %c", &lines, &mode);
    if (mode == 'r') getrandom(&salt, sizeof salt, 0);
    for (int i = 0; i != lines; i++) printf("%1023d\n", i ^ salt);
}
"""


# Only a checker needs an output whole; one that is compared would lose its padding.
COUNTS_UP = r"""
#include <stdio.h>
int main(int count, char **paths) {
    FILE *given = fopen(paths[1], "r"), *got = fopen(paths[2], "r");
    int lines, number, next = 0;
    fscanf(given, "%d", &lines);
    while (fscanf(got, "%d", &number) == 1 && number == next) next++;
    puts(next == lines && ftell(got) == 1024L * lines ? "OK" : "WRONG");
}
"""


def test_an_output_longer_than_one_answer_is_joined(run):
    lines = 64 * 1024  # exactly the limit
    answer = run(COUNT, [(f"{lines} =", ""), ("1 =", "")], checker=COUNTS_UP)
    assert answer["verdict"] == "Accepted", answer


def test_a_long_output_that_varies_is_no_verdict(run):
    answer = run(COUNT, [(f"{23 * 1024} r", "")], checker=COUNTS_UP)
    assert "cannot carry an output of 24117248 bytes" in answer["failureReason"]


def test_an_endless_printer_meets_the_output_limit(run):
    source = """
import random, sys
while True:
    sys.stdout.write(random.choice(" \\n") * 65536)
"""
    assert run(source, [("", "1")], "python3")["verdict"] == "Output limit exceeded"


def test_the_fullest_request_and_answer_fit_in_php(run):
    """A program that just goes inline, and a report of all that may precede a whole window."""
    source = COUNT + "char ballast[3200 << 10] = {1};"
    sizes = [2000, 4090, 22 * 1024]
    answer = run(source, [(f"{n} =", "") for n in sizes], checker=COUNTS_UP)
    assert answer["verdict"] == "Accepted", answer


def test_more_tests_than_one_request_takes(run):
    answer = run(ECHO, [(f"{i}\n", f"{i}\n") for i in range(600)])
    assert answer["verdict"] == "Accepted", answer


@pytest.mark.parametrize("mebibytes", [6, 30])
def test_a_large_program(run, mebibytes):
    large = tokens(5 * MIB)  # its output fills an answer, so the program is needed again
    answer = run(ECHO + f"char ballast[{mebibytes} << 20] = {{1}};", [(large, large), ("1", "1")])
    assert answer["verdict"] == "Accepted", answer


def test_a_source_of_any_bytes_and_the_largest_size(run):
    start = ECHO.encode() + b"/* \xff\xfe $(touch x) '\"\\ !** TESTING OVERLOAD EXCEPTION **!"
    answer = run(start.ljust(8 * MIB - 2) + b"*/", [("1", "1")])
    assert answer["verdict"] == "Accepted", answer


@pytest.mark.parametrize(
    "language, source, words",
    [
        ("cpp17-gcc", "int main() { return missing; }", "\n/src/main.cpp:1:21: error"),
        ("c89-gcc", "int main(void) { for (int i;;); }", "\n/src/main.c:1:18: error"),
        ("python3", "print(1", '\n  File "/out/program.py", line 1'),
        ("c11-gcc", "char big[65 << 20] = {1}; int main() {}", "limit on the size of the program"),
        ("c11-gcc", '#include "/dev/zero"', "limit on memory"),
        ("c11-gcc", f"#warning {'w' * 999}\n" * 300 + "int main() {}", "limit on messages"),
    ],
    ids=["c++", "c89", "python", "size", "memory", "messages"],
)
def test_compilation_error(run, language, source, words):
    answer = run(source, [("", "")], language)
    assert answer["verdict"] == "Compilation error", answer
    assert words in "\n" + answer["log"]


def test_the_official_flags_apply_and_warnings_are_not_errors(run):
    source = """#warning mind
#include <cstdio>
int main() { std::printf("%d %d", __OPTIMIZE__, __cplusplus > 202002L); }
"""
    assert run(source, [("", "1 1")], "cpp23-gcc")["verdict"] == "Accepted"


def test_a_judge_id_picks_jobes_tool(run):
    source = "import sys; print(sys.implementation.name)"
    answer = run(source, [("", "cpython")], "pypy3", languages={"pypy3": "python3"})
    assert answer["verdict"] == "Accepted", answer


def test_a_time_limit_that_jobe_cannot_take_is_not_clamped(run):
    assert run(ECHO, [("1", "1")], time_ms=43_000)["verdict"] == "Accepted"
    assert "too long for Jobe" in run(ECHO, [("1", "1")], time_ms=43_001)["failureReason"]


def needs_tool(language):
    if not shutil.which(UNOFFICIAL[language][0], path="/usr/local/bin:/usr/bin"):
        pytest.skip(f"the machine has no {language}")


@pytest.mark.parametrize("language", UNOFFICIAL)
def test_an_unofficial_language(run, language):
    needs_tool(language)
    answer = run(UNOFFICIAL[language][2], [("21", "42"), ("0", "")], language, time_ms=5000)
    assert [row["note"] for row in answer["details"]["tests"]] == ["", "Runtime error, exit code 3"]


@pytest.mark.parametrize(
    "source, words",
    [("begin missing end.", "missing"), ("unit main; interface implementation end.", "no program")],
    ids=["error", "unit"],
)
def test_a_refused_source_in_an_unofficial_language(run, source, words):
    needs_tool("pascal")
    answer = run(source, [("", "")], "pascal")
    assert answer["verdict"] == "Compilation error" and words in answer["log"], answer
