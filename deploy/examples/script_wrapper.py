#!/usr/bin/env python3
"""Makes a grader of a script that prints a line for each test. See docs/guides/wrappers.md.

usage: script_wrapper.py [--encoding NAME] [--own-checker] SCRIPT [ARGUMENT...]

It runs `SCRIPT [ARGUMENT...] LANGUAGE SOURCE TESTS`, where TESTS is a folder of NAME.in and
NAME.out. The script prints `NAME RESULT [MILLISECONDS]` for each test, or else `CE` and the
compiler's messages. The file $AJ_LIMITS has a line `NAME MILLISECONDS BYTES` for each test.
"""

from __future__ import annotations

import argparse
import codecs
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any, NoReturn

Document = dict[str, Any]

BUSY = 75
TEST_LINE = re.compile(r"(\S+)\s+(OK|WA|TLE|MLE|OLE|RE)(?:\s+(\d+))?", re.IGNORECASE)


def read_report(report: bytes, encoding: str) -> Document:
    """Raises ValueError for what it does not understand, since a guess could become a verdict."""
    text = report.decode(encoding, errors="replace").removeprefix("\ufeff").strip()
    first, _, rest = text.partition("\n")
    if first.strip().upper() == "CE":
        return {"compileError": rest}

    tests = []
    for line in filter(None, map(str.strip, text.splitlines())):
        found = TEST_LINE.fullmatch(line)
        if not found:
            raise ValueError(f"the judge wrote {line!r}, which is no test's result")
        tests.append({"name": found[1], "verdict": found[2], "timeMs": found[3] and int(found[3])})
    if not tests:
        raise ValueError("the judge has reported no test")
    return {"tests": tests}


def find_obstacle(job: Document, has_own_checker: bool) -> str | None:
    if not job.get("package") or not job.get("language"):
        return "the script needs a package and a language"
    if job.keys() & {"checker", "interactor"} and not has_own_checker:
        return "it has a checker or an interactor; give --own-checker if the script runs those"
    return None


def run(command: list[str], **variables: str) -> subprocess.CompletedProcess[bytes]:
    """No shell is involved, and nor is the file's name as the participant chose it."""
    try:
        return subprocess.run(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, env=os.environ | variables
        )
    except OSError as error:
        sys.exit(f"cannot start {command[0]}: {error.strerror}; give it by its absolute path")


def fail_with(status: int) -> NoReturn:
    print(f"the script ended with status {status}", file=sys.stderr)
    sys.exit(BUSY if status == BUSY else 1)


def grade(job: Document, script: list[str], encoding: str) -> Document:
    limits = Path("limits").absolute()
    lines = ("{name} {timeMs} {memoryBytes}\n".format_map(test) for test in job.get("tests", []))
    limits.write_text("".join(lines))
    tests = os.path.join(job["package"], "tests")
    done = run([*script, job["language"], job["source"], tests], AJ_LIMITS=str(limits))
    if done.returncode != 0:
        fail_with(done.returncode)
    try:
        return read_report(done.stdout, encoding)
    except ValueError as error:
        sys.exit(str(error))


def encoding_name(name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def make_parser(usage: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(usage=(usage or "").partition("usage: ")[2])
    parser.add_argument("--encoding", default="utf-8", type=encoding_name)
    return parser


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--own-checker", action="store_true")
    parser.add_argument("script", nargs=argparse.PARSER)
    options = parser.parse_args()
    job = json.load(sys.stdin.buffer)
    obstacle = find_obstacle(job, options.own_checker)
    answer = {"refused": obstacle} if obstacle else grade(job, options.script, options.encoding)
    json.dump(answer, sys.stdout)


if __name__ == "__main__":
    main()
