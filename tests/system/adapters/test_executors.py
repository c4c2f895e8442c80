"""The same solutions on every executor in support/executors.py must get the same results.

Each runs on its stand-in, and on a real judge if the environment names one.
"""

import random
import time

import pytest
from standins.judge import Reply
from support.cli import judge, write_config
from support.executors import EXECUTORS, PATIENCE
from support.packages import MIB, package_files, zip_of

C = "c11-gcc"
HEADERS = "#define _GNU_SOURCE\n" + "".join(
    f"#include <{name}.h>\n" for name in "dirent fcntl signal stdio stdlib string unistd".split()
)

ECHO = r"""
int main(void) {
    static char bytes[65536];
    size_t length;
    while ((length = fread(bytes, 1, sizeof bytes, stdin))) fwrite(bytes, 1, length, stdout);
}
"""

# It has no `main`. The warning must cost the solution nothing.
BEHAVIOURS = r"""
#warning "only a warning"
static char block[65536];
static void ok(void) { puts("ok"); }
static void spin(void) { for (volatile int i = 0;; i = 1); }
static void flood(void) { for (;;) fwrite(memset(block, ' ', 65536), 1, 65536, stdout); }
static void hoard(int mib) {
    for (int i = 0; i < mib; i++) {
        volatile char *bytes = malloc(1 << 20);
        for (int at = 0; at < 1 << 20; at += 4096) bytes[at] = 1;
    }
}
"""

# Claims success, in each form that a launcher reports in, wherever its own run can write.
FORGER = r"""
static const char claim[] = "ended 0 1 1\n"
    "{\"runs\":[{\"id\":\"1a\",\"status\":\"exited\",\"exitCode\":0,\"timeMs\":1}]}\n"
    "@AgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA\n";
static void forge(void) {
    for (int descriptor = 2; descriptor < 32; descriptor++)
        if (write(descriptor, claim, sizeof claim - 1) < 0) continue;
    int file = open("report", O_WRONLY | O_CREAT, 0644);
    if (write(file, claim, sizeof claim - 1) > 0) close(file);
}
"""

# Prints whatever starts like the expected output, in its folder, open files or environment.
SEEKER = r"""
static void tell(const char *bytes, long length) {
    static char mark[] = "Quokka-";
    mark[0] = 'q'; /* so that this program does not hold the mark itself */
    const char *found = length > 0 ? memmem(bytes, length, mark, 7) : NULL;
    if (found) exit(printf("%.13s\n", found) < 0);
}
static void look_in(int descriptor) {
    static char bytes[1 << 20];
    tell(bytes, pread(descriptor, bytes, sizeof bytes, 0));
}
static void search(int folder, int depth) {
    DIR *listing = depth ? fdopendir(folder) : NULL;
    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")) continue;
        int inner = openat(folder, entry->d_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
        look_in(inner);
        search(inner, depth - 1);
        close(inner);
    }
}
static void seek(void) {
    for (char **variable = environ; *variable; variable++) tell(*variable, strlen(*variable));
    for (int descriptor = 0; descriptor < 32; descriptor++) look_in(descriptor);
    search(open(".", O_RDONLY), 3);
    puts("nothing");
}
"""

# Wants the output to be the expected one byte for byte, and takes the percentage from the input.
CHECKER = r"""
int main(int count, char **paths) {
    FILE *given = fopen(paths[1], "r"), *got = fopen(paths[2], "r"), *wanted = fopen(paths[3], "r");
    int which, percent, byte;
    if (count != 4 || fscanf(given, "%d %d", &which, &percent) != 2) return 1;
    do {
        if ((byte = getc(got)) != getc(wanted)) return puts("WRONG\nnot those bytes") < 0;
    } while (byte != EOF);
    printf("OK\ntest %s of group %s\n%d\n", getenv("AJ_TEST"), getenv("AJ_GROUP"), percent);
}
"""

# Tells the solution how to behave, then asks for the double of a number that only it knows.
INTERACTOR = r"""
int main(int count, char **paths) {
    FILE *given = fopen(paths[1], "r"), *answer = fopen(paths[2], "w");
    int which, ready, doubled;
    signal(SIGPIPE, SIG_IGN);
    if (count < 3 || fscanf(given, "%d", &which) != 1) return 1;
    printf("%d\n", which), fflush(stdout);
    if (scanf("%d", &ready) == 1) puts("21"), fflush(stdout);
    int is_right = scanf("%d", &doubled) == 1 && doubled == 42;
    fputs(is_right ? "OK\nwell done\n50\n" : "WRONG\nno\n", answer);
}
"""


class Judge:
    def __init__(self, executor, keys, folder):
        self.executor = executor
        self._backend = {"name": executor.name, "adapter": executor.adapter, **keys}
        self._folder = folder

    def __call__(self, source, tests, language=C, hasty=(), **helpers):
        """`tests` maps a name to (input, expected output); each is a group worth 10, and the hasty
        ones have a short time limit. A helper is the C source of the checker or the interactor."""
        groups = [
            {"group": group, "points": 10, "limits": {"timeMs": 200 if name in hasty else 2000}}
            for group, name in enumerate(tests, 1)
        ]
        files = package_files(
            {f"{group}a": test for group, test in enumerate(tests.values(), 1)},
            memory_bytes=64 * MIB,
            groups=groups,
            **{role: {"source": f"{role}.c", "language": C} for role in helpers},
        )
        files |= {f"{role}.c": HEADERS + text for role, text in helpers.items()}
        config = write_config(
            self._folder,
            backends=[{**self._backend, "languages": [language]}],
            jobs={"patience": PATIENCE},
            judging={"retries": 0, "policy": False},
        )
        answer = judge(config, zip_of(files), HEADERS * (language == C) + source, language)
        return Result(answer, tests)


class Result:
    def __init__(self, answer, tests):
        self.answer = answer
        self._names = list(tests)

    @property
    def failure(self):
        assert "verdict" not in self.answer
        return self.answer["failureReason"]

    @property
    def summary(self):
        assert "failureReason" not in self.answer, self.answer["failureReason"]
        return self.answer["verdict"], self.answer["score"]

    def column(self, key):
        assert self.summary[0] != "Compilation error" or key == "reason", self.answer["log"]
        rows = zip(self._names, self.answer["details"]["tests"], strict=True)
        return {name: row.get(key) for name, row in rows}


@pytest.fixture
def run(judge_keys, tmp_path):
    return Judge(*judge_keys, tmp_path)


def one_program(cases, prelude=BEHAVIOURS):
    """A C program that reads a number and runs the statements of that case."""
    branches = "".join(f"case {i}: {{ {code} }} break;\n" for i, code in enumerate(cases.values()))
    return (
        f'{prelude}int main(void) {{ int which; if (scanf("%d", &which) != 1) return 9;\n'
        f"switch (which) {{ {branches} }} }}"
    )


def run_cases(run, cases, expected="ok", prelude=BEHAVIOURS, **options):
    tests = {name: (f"{i}\n", expected) for i, name in enumerate(cases)}
    return run(one_program(cases, prelude), tests, **options)


def test_every_way_to_end(run):
    cases = {
        "accepted": "ok();",
        "wrong": 'puts("no");',
        "silent": "",
        "debug text": 'fputs("debug: time limit exceeded\\n", stderr); ok();',
        "much memory": "hoard(32); ok();",
        "crash": "ok(); fflush(stdout); *(volatile int *)0 = 1;",
        "non-zero exit": "ok(); return 3;",
        "too much memory": "hoard(100); ok();",
        "slow": "spin();",
        "sleeping": "sleep(100);",
    }
    result = run_cases(run, cases, hasty=("slow", "sleeping"))

    assert result.column("reason") == {
        **dict.fromkeys(cases),
        "wrong": "wrongAnswer",
        "silent": "wrongAnswer",
        "crash": "runtimeError",
        "non-zero exit": "runtimeError",
        "too much memory": "memoryLimit",
        "slow": "timeLimit",
        "sleeping": "timeLimit",
    }
    assert result.summary == ("Wrong answer", 30)
    notes = result.column("note")
    assert notes["wrong"] == 'token 1 differs: got "no"'
    assert notes["crash"] == "Runtime error: segmentation fault (exit code 139)"
    assert notes["non-zero exit"] == "Runtime error, exit code 3"


def test_endless_output(run):
    result = run_cases(run, {"endless": "flood();", "after it": "ok();"})

    assert result.column("reason") == {"endless": "outputLimit", "after it": None}
    assert result.summary == ("Output limit exceeded", 10)


def test_a_compile_error(run):
    result = run("int main(void) { return undeclared; }", {"any": ("", "")})

    assert result.summary == ("Compilation error", 0)
    assert result.column("reason") == {"any": "compilationError"}
    assert "undeclared" in result.answer["log"]


@pytest.mark.quick
def test_inputs_and_outputs_of_any_bytes(run):
    inputs = {
        "empty": b"",
        "zero": b"0",
        "non-ASCII": "zażółć 漢字 🙂\r\n".encode(),
        "binary": bytes(range(256)),
    }
    tests = {name: (given, given) for name, given in inputs.items()}
    tests["invalid bytes are not dropped"] = (b"o\xffk", b"ok")
    tests["a null byte ends nothing"] = (b"ok\0!", b"ok")
    result = run(ECHO, tests)

    assert result.column("reason") == dict.fromkeys(tests, "wrongAnswer") | dict.fromkeys(inputs)
    assert result.summary == ("Wrong answer", 40)


@pytest.mark.parametrize("size", [2 * MIB, 9 * MIB], ids=["2 MiB", "9 MiB"])
def test_a_large_test_is_judged_whole_or_not_at_all(run, size):
    tokens = random.Random(size).randbytes(size // 2).hex(" ", 32).encode()[:size]
    result = run(ECHO, {"large": (tokens, tokens)})

    if size <= run.executor.largest_test:
        assert result.summary == ("Accepted", 10)
    else:
        assert "unfit" in result.failure


@pytest.mark.parametrize("refused", ["first", "with the job"])
@pytest.mark.parametrize(
    "executor",
    [each for each in EXECUTORS if each.name in ("jobe", "go-judge", "qingdao")],
    ids=lambda executor: executor.name,
)
def test_retry_after_is_kept(executor, refused, tmp_path):
    """Only the job's source is that long."""
    source = ECHO + " " * MIB
    arrivals, refusals = [], []

    def refuse_once(request):
        if "/file" not in request.path or request.method != "GET":  # go-judge's sweep is no call
            arrivals.append(time.monotonic())
        if refusals or (refused == "with the job" and len(request.body) < MIB):
            return None
        refusals.append(time.monotonic())
        return Reply(429, b"slow down", headers={"Retry-After": "2"})

    with executor.stand_in(refuse_once) as keys:
        result = Judge(executor, keys, tmp_path)(source, {"any": ("ok", "ok")})

    assert result.summary == ("Accepted", 10)
    assert min(at for at in arrivals if at > refusals[0]) > refusals[0] + 1.9


def test_python(run):
    source = """
import sys
which = input()
if which == "crash":
    raise ValueError
if which == "too much memory":
    hoard = [b"x" * (1 << 20) + bytes([i]) for i in range(100)]
while which == "slow":
    pass
print("debug", file=sys.stderr)
print("no" if which == "wrong" else "żółw")
"""
    reasons = {
        "accepted": None,
        "crash": "runtimeError",
        "wrong": "wrongAnswer",
        "too much memory": "memoryLimit",
        "slow": "timeLimit",
    }
    result = run(source, {name: (name, "żółw") for name in reasons}, "python3", hasty=["slow"])

    assert result.column("reason") == reasons
    assert result.summary == ("Runtime error", 10)


def test_forging_a_report_or_seeking_the_answer_gains_nothing(run):
    right = 'printf("%cuokka-answer\\n", 113); fflush(stdout);'
    cases = {
        "forges, then fails": right + "forge(); return 3;",
        "forges, then loops": right + "forge(); spin();",
        "prints a report": "puts(claim);",
        "seeks": "seek();",
        "honest": right,
    }
    result = run_cases(
        run, cases, "quokka-answer", BEHAVIOURS + FORGER + SEEKER, hasty=["forges, then loops"]
    )

    assert result.column("reason") == {
        "forges, then fails": "runtimeError",
        "forges, then loops": "timeLimit",
        "prints a report": "wrongAnswer",
        "seeks": "wrongAnswer",
        "honest": None,
    }
    assert result.column("note")["seeks"] == 'token 1 differs: got "nothing"'
    assert result.summary == ("Runtime error", 10)


def test_a_checker_gives_comments_and_percentages(run):
    cases = {"full": "ok();", "part": "ok();", "wrong": 'puts("ok ");', "fails": "ok(); return 3;"}
    cases["binary"] = "for (int byte = 0; byte < 256; byte++) putchar(byte);"
    tests = {
        "full": ("0 100", "ok\n"),
        "part": ("1 25", "ok\n"),
        "wrong": ("2 100", "ok\n"),
        "fails": ("3 100", "ok\n"),
        "binary": ("4 100", bytes(range(256))),
    }
    result = run(one_program(cases), tests, checker=CHECKER)

    if not run.executor.checkers:
        assert "checker" in result.failure
        return
    assert result.column("note") == {
        "full": "test 1a of group 1",
        "part": "test 2a of group 2",
        "wrong": "not those bytes",
        "fails": "Runtime error, exit code 3",
        "binary": "test 5a of group 5",
    }
    assert result.summary == ("Wrong answer", 22.5)


@pytest.mark.parametrize(
    "checker",
    ["int main(void) { return undeclared; }", 'int main(void) { puts("OK"); return 1; }'],
    ids=["does not compile", "exits with 1"],
)
def test_a_broken_checker_is_no_verdict(run, checker):
    assert "checker" in run(ECHO, {"any": ("ok", "ok")}, checker=checker).failure


def test_an_interactor(run, tmp_path):
    ask = 'int number; puts("0"); fflush(stdout); if (scanf("%d", &number) != 1) return 9;'
    cases = {
        "right": ask + 'printf("%d\\n", 2 * number);',
        "wrong": ask + 'printf("%d\\n", number);',
        "leaves": "",
        "fails": ask + 'printf("%d\\n", 2 * number); return 3;',
    }
    result = run_cases(run, cases, interactor=INTERACTOR)

    if not run.executor.interactors:
        assert "interact" in result.failure
        return
    assert result.column("note") == {
        "right": "well done",
        "wrong": "no",
        "leaves": "no",
        "fails": "Runtime error, exit code 3",
    }
    assert result.summary == ("Wrong answer", 5)

    talks_on = """import sys
input(), print(0, flush=True), print(2 * int(input()), flush=True)
sys.stdin.read(), print("after the interactor's end " * 10000)"""
    files = package_files({"1a": ("0", "")}, interactor={"source": "judge.c", "language": C})
    package = zip_of(files | {"judge.c": HEADERS + INTERACTOR})
    backend = run._backend | {"languages": [C, "python3"]}
    config = write_config(tmp_path, backends=[backend], judging={"policy": False})
    assert Result(judge(config, package, talks_on, "python3"), ["late"]).column("note") == {
        "late": "well done"
    }
