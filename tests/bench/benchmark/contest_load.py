"""The problems and solutions of the row `contest`. Every problem asks for a sum of numbers."""

import io
import json
import random
import string
import zipfile
from dataclasses import dataclass
from pathlib import Path

from .workload import CPP

TIME_MS = 2000
MEMORY_MIB = 512
GROUP_SIZE = 10
NUMBER_BYTES = 13
KB, MB = 1000, 1000 * 1000

# Half fail, and a tenth of those by time.
KINDS = (
    "right wrong right crashes right wrong right broken right wrong "
    "right slow right wrong right crashes right wrong right wrong"
).split()

# Each has a statement that does its kind's harm once `n` is large.
SOURCES = {
    CPP: """#include <bits/stdc++.h>
using namespace std;
int main() {
    ios::sync_with_stdio(false);
    long long n, sum = 0;
    cin >> n;
    vector<long long> numbers(n);
    for (auto &number : numbers) cin >> number;
    for (auto number : numbers) sum += number;
    if (n >= %(from)d) { %(harm)s }
    cout << sum << "\\n";
} // %(serial)d
""",
    "python3": """import sys
n = int(sys.stdin.readline())
total = sum(map(int, sys.stdin.readline().split()))
if n >= %(from)d:
    %(harm)s
print(total)  # %(serial)d
""",
    "java": """import java.io.*;
import java.util.*;
public class Main {
    public static void main(String[] arguments) throws IOException {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        long n = Long.parseLong(input.readLine()), sum = 0;
        StringTokenizer words = new StringTokenizer(input.readLine());
        while (words.hasMoreTokens()) sum += Long.parseLong(words.nextToken());
        if (n >= %(from)d) { %(harm)s }
        System.out.println(sum);
    }
} // %(serial)d
""",
}
HARMS = {
    "right": {CPP: "", "python3": "pass", "java": ""},
    "wrong": {CPP: "sum++;", "python3": "total += 1", "java": "sum++;"},
    "crashes": {CPP: "return 1;", "python3": "1 / 0", "java": "sum /= 0;"},
    "broken": {CPP: "sum = oops;", "python3": "total +", "java": "sum = oops;"},
    "slow": {
        CPP: "for (volatile long i = 1; i;) {}",
        "python3": "while n: pass",
        "java": "while (n > 0) sum++;",
    },
}
CHECKER = """#include <cstdio>
int main(int, char **arguments) {
    long long found = -1, due = -2;
    bool is_read = std::fscanf(std::fopen(arguments[2], "r"), "%lld", &found) == 1 &&
                   std::fscanf(std::fopen(arguments[3], "r"), "%lld", &due) == 1;
    std::puts(is_read && found == due ? "OK" : "WRONG");
}
"""


@dataclass(frozen=True)
class Problem:
    folder: Path  # the package, unpacked
    package: bytes
    tests: list[str]
    counts: list[int]  # of the numbers in each test
    has_checker: bool


@dataclass(frozen=True)
class Solution:
    problem: Problem
    language: str
    kind: str
    source: str


def _problem(folder: Path, test_count: int, most_bytes: int, has_checker: bool) -> Problem:
    """The inputs grow by a constant factor, from one number up to `most_bytes`."""
    names = [
        f"{1 + place // GROUP_SIZE}{string.ascii_lowercase[place % GROUP_SIZE]}"
        for place in range(test_count)
    ]
    counts = [
        round((most_bytes / NUMBER_BYTES) ** (place / (test_count - 1)))
        for place in range(test_count)
    ]
    groups = range(1, 2 + (test_count - 1) // GROUP_SIZE)
    config = {
        "type": "standard-io@1",
        "limits": {"timeMs": TIME_MS, "memoryBytes": MEMORY_MIB << 20},
        "groups": [{"group": group, "points": 10} for group in groups],
        **({"checker": {"source": "check.cpp", "language": CPP}} if has_checker else {}),
    }
    files = {"config.yml": json.dumps(config), "check.cpp": CHECKER}
    for name, count in zip(names, counts):
        numbers = random.Random(count).choices(range(10**11, 10**12), k=count)
        files[f"tests/{name}.in"] = f"{count}\n{' '.join(map(str, numbers))}\n"
        files[f"tests/{name}.out"] = f"{sum(numbers)}\n"

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
        archive.extractall(folder)
    return Problem(folder, packed.getvalue(), names, counts, has_checker)


def make_problems(folder: Path, is_small: bool) -> list[Problem]:
    shapes = [(20, KB, False), (100, MB, False), (30, 20 * MB, True)]
    return [
        _problem(folder / str(place), *((2, KB, shape[2]) if is_small else shape))
        for place, shape in enumerate(shapes)
    ]


def make_solution(problem: Problem, language: str, kind: str, serial: int) -> Solution:
    """A slow one fails the last fifth of the tests, and other faults show in the last half."""
    first_failed = len(problem.counts) * (8 if kind == "slow" else 5) // 10
    blanks = {"from": problem.counts[first_failed], "harm": HARMS[kind][language], "serial": serial}
    return Solution(problem, language, kind, SOURCES[language] % blanks)


def make_solutions(problems: list[Problem], languages: list[str], count: int) -> list[Solution]:
    return [
        make_solution(
            problems[serial % len(problems)],
            languages[serial % len(languages)],
            KINDS[serial % len(KINDS)],
            serial,
        )
        for serial in range(count)
    ]
