"""Packages and solutions on which every kind of judge must give the same result."""

from dataclasses import dataclass

from .packages import MIB, package_files, zip_of

TESTS = {"1a": ("1 1\n", "2\n"), "1b": ("2 2\n", "4\n"), "2a": ("3 3\n", "6\n")}
GROUPS = [{"group": 1, "points": 40}, {"group": 2, "points": 60}]

# One too many is worth half. The comment shows that the checker is told its test.
CHECKER = r"""
#include <stdio.h>
#include <stdlib.h>
int main(int count, char **files) {
    long a, b, got, wanted;
    if (count != 4 || fscanf(fopen(files[1], "r"), "%ld %ld", &a, &b) != 2 ||
        fscanf(fopen(files[3], "r"), "%ld", &wanted) != 1 || a + b != wanted)
        return 3;
    if (fscanf(fopen(files[2], "r"), "%ld", &got) != 1 || got < wanted || got > wanted + 1)
        printf("WRONG\nfar off in %s\n", getenv("AJ_TEST"));
    else
        printf("OK\n<group> %s\n%d\n", getenv("AJ_GROUP"), got == wanted ? 100 : 50);
    return 0;
}
"""

INTERACTOR = r"""
import sys
numbers = open(sys.argv[1]).read().split()
try:
    print(*numbers, flush=True)
except BrokenPipeError:
    pass
is_right = sys.stdin.readline().strip() == str(sum(map(int, numbers)))
with open(sys.argv[2], "w") as answer:
    answer.write("OK\n" if is_right else "WRONG\nnot the sum\n")
"""


def package(files=None, time_ms=5000, groups=GROUPS, **config):
    plain = package_files(TESTS, time_ms=time_ms, memory_bytes=64 * MIB, groups=groups, **config)
    return zip_of(plain | (files or {}))


PLAIN = package()
QUICK = package(time_ms=500)
ROOMY_GROUP = package(groups=[GROUPS[0], GROUPS[1] | {"limits": {"memoryBytes": 128 * MIB}}])
CHECKED = package({"check.c": CHECKER}, checker={"source": "check.c", "language": "c11-gcc"})
INTERACTIVE = package({"ask.py": INTERACTOR}, interactor={"source": "ask.py", "language": "python"})


def solution(step=""):
    """It takes `step` before it answers."""
    headers = "".join(f"#include <{name}.h>\n" for name in ("stdio", "stdlib", "string"))
    return (
        f"{headers}static char page[65536];\nint main(void) {{\n"
        f'long a, b; if (scanf("%ld %ld", &a, &b) != 2) return page[0];\n{step}\n'
        'printf("%ld\\n", a + b); return 0; }\n'
    )


def on_1b(step):
    return solution(f"if (a == 2) {{ {step} }}")


def taking(mebibytes):
    return f"volatile char *p = malloc({mebibytes} << 20); " + (
        f"for (int i = 0; i < {mebibytes} << 20; i += 1024) p[i] = 1;"
    )


@dataclass(frozen=True)
class Case:
    name: str
    package: bytes
    source: str
    verdict: str
    score: float
    note: str | None = None  # of the test 1b
    language: str = "c11-gcc"

    def disagreement(self, result, details):
        """None if the result is the expected one."""
        got = result["verdict"], result["score"], result["maxScore"]
        notes = {test["no"]: test.get("note", "") for test in details["tests"]}
        if got != (self.verdict, self.score, 100) or list(notes) != list(TESTS):
            return f"{got[0]}, {got[1]:g}"
        return None if self.note in (None, notes["1b"]) else f"the note {notes['1b']!r}"


WRONG, CRASH = "Wrong answer", "Runtime error"
MEMORY, OUTPUT = "Memory limit exceeded", "Output limit exceeded"
FLOOD = "for (int i = 0; i < 1100; i++) fwrite(memset(page, ' ', 65536), 1, 65536, stdout);"
SEGFAULT = "Runtime error: segmentation fault (exit code 139)"
SUM_IN_PYTHON = "print(sum(map(int, input().split())))\n"

CASES = [
    Case("Right", PLAIN, solution(), "Accepted", 100, ""),
    Case("Right, in Python", PLAIN, SUM_IN_PYTHON, "Accepted", 100, "", "python3"),
    Case("Other white space", PLAIN, solution('printf("\\r\\n\\t\\u00a0");'), "Accepted", 100, ""),
    Case("Wrong in one group", PLAIN, on_1b("b++;"), WRONG, 60, 'token 1 differs: got "5"'),
    Case("No output", PLAIN, on_1b("return 0;"), WRONG, 60, "token 1 differs: got nothing"),
    Case("Exit code 3", PLAIN, on_1b("return 3;"), CRASH, 60, "Runtime error, exit code 3"),
    Case("Segmentation fault", PLAIN, on_1b("*(volatile int *)a = 0;"), CRASH, 60, SEGFAULT),
    Case("Endless loop", QUICK, on_1b("for (;;);"), "Time limit exceeded", 60),
    Case("Too much memory", PLAIN, on_1b(taking(100)), MEMORY, 60),
    Case("A group's own limit", ROOMY_GROUP, solution(taking(90)), MEMORY, 60),
    Case("Too much output", PLAIN, on_1b(FLOOD), OUTPUT, 60),
    Case("Does not compile", PLAIN, solution("lost++;"), "Compilation error", 0),
    Case("Checker: right", CHECKED, solution(), "Accepted", 100, "<group> 1"),
    Case("Checker: partial", CHECKED, on_1b("b++;"), "Partial", 90, "<group> 1"),
    Case("Checker: wrong", CHECKED, on_1b("b--;"), WRONG, 60, "far off in 1b"),
    Case("Interactor: right", INTERACTIVE, solution(), "Accepted", 100, ""),
    Case("Interactor: wrong", INTERACTIVE, on_1b("b++;"), WRONG, 60, "not the sum"),
    Case("Interactor: crash", INTERACTIVE, on_1b("return 3;"), CRASH, 60),
]
