"""An endless print loop costs little on every executor, and gets the verdict of its whole run."""

import json
import sys

import pytest
from support.cli import ROOT, judge, write_config
from support.executors import EXECUTORS
from support.packages import MIB, make_package

SOURCE = r"""
#include <stdio.h>
#include <string.h>
static char block[1 << 16];
static void print(const char *text, long mebibytes) {
    for (size_t i = 0; i < sizeof block; i++) block[i] = text[i % strlen(text)];
    for (long i = 0; i != 16 * mebibytes; i++) fwrite(block, 1, sizeof block, stdout);
}
int main(void) {
    switch (getchar()) {
    case 'l': print("1\n", -1);
    case 'x': print("x", -1);
    case 's': print(" ", -1);
    case 'w': print(" ", 5); puts("1"); return 0;
    case 'n': print("x", 5); print("\n", -1);
    }
}
"""

# The practice judge, which notes how many bytes of output each of its calls leaves on disk.
WEIGHER = """
import json, os, subprocess, sys
request = sys.stdin.read()
subprocess.run([sys.executable, sys.argv[1]], input=request, text=True, check=True)
sizes = [os.path.getsize(run["stdout"]) for run in json.loads(request)["runs"]]
print(json.dumps(sizes), file=open(sys.argv[2], "a"))
"""


def judge_loops(folder, adapter, keys, kinds):
    backend = {"name": "judge", "adapter": adapter, **keys, "languages": ["c11-gcc"], "slots": 1}
    package = make_package({f"{i}a": (kind, "1\n") for i, kind in enumerate(kinds, 1)}, time_ms=500)
    answer = judge(write_config(folder, backends=[backend]), package, SOURCE, "c11-gcc")
    assert "details" in answer, answer
    return [test["note"] for test in answer["details"]["tests"]]


SURPLUS, TOO_MUCH = 'token 2 differs: got "1"', "Output limit exceeded"


def test_the_verdict_is_that_of_the_whole_run(judge_keys, tmp_path):
    executor, keys = judge_keys
    wanted = {"l": SURPLUS, "x": TOO_MUCH}
    if executor.largest_test > 5 * MIB:
        wanted |= {"w": "", "n": f'token 1 differs: got "{"x" * 32}…"'}

    assert judge_loops(tmp_path, executor.adapter, keys, wanted) == list(wanted.values())


@pytest.mark.parametrize(
    "kind, count, note, calls", [("l", 20, SURPLUS, 1), ("x", 5, TOO_MUCH, 3)], ids=["lines", "x"]
)
def test_a_command_leaves_little_on_disk(tmp_path, kind, count, note, calls):
    log = tmp_path / "sizes"
    command = [sys.executable, "-c", WEIGHER, str(ROOT / "deploy/practice/judge.py"), str(log)]

    notes = judge_loops(tmp_path, "command", {"kind": "executor", "command": command}, kind * count)
    sizes = [sum(json.loads(line)) for line in log.read_text().splitlines()]
    assert notes == [note] * count
    assert len([size for size in sizes if size > MIB]) == calls
    assert max(sizes) <= 192 * MIB


@pytest.mark.parametrize("name", ["jobe", "qingdao"])
def test_a_launcher_sends_back_only_what_decides(tmp_path, name):
    executor = next(each for each in EXECUTORS if each.name == name)

    def traffic(kinds, note):
        sizes = []
        with executor.stand_in.serve() as stand_in:

            def weigh(request):
                reply = stand_in.answer(request)
                sizes.append(len(request.body) + len(reply.body))
                return reply

            stand_in.fault = weigh
            notes = judge_loops(tmp_path, name, executor.stand_in.keys_of(stand_in), kinds)
        assert notes == [note] * len(kinds)
        return len(sizes), sum(sizes)

    requests, usual_bytes = traffic("l" * 10, SURPLUS)
    assert requests <= 7 and usual_bytes < 3 * MIB  # six are the probes before and after
    more_requests, more_bytes = traffic("xsx", TOO_MUCH)
    assert more_requests == requests + 1 and more_bytes < 5 * MIB
