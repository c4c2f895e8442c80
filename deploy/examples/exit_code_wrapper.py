#!/usr/bin/env python3
"""Makes a grader of a script that judges one test, and answers with its exit code.

See docs/guides/wrappers.md. It needs script_wrapper.py in the same folder.

usage: exit_code_wrapper.py [--encoding NAME] --codes CODE=RESULT,... SCRIPT [ARGUMENT...]

For each test it runs `SCRIPT [ARGUMENT...] LANGUAGE SOURCE INPUT OUTPUT SECONDS KIB`, always in the
same folder. A RESULT is OK, WA, TLE, MLE, OLE, RE or CE. With CE, what the script has printed is
the compiler's message.
"""

import argparse
import json
import re
import sys

from script_wrapper import Document, fail_with, make_parser, run


def read_codes(text: str) -> dict[int, str]:
    codes = {}
    for item in text.upper().split(","):
        found = re.fullmatch(r"(\d+)=(OK|WA|TLE|MLE|OLE|RE|CE)", item.strip())
        if not found:
            raise argparse.ArgumentTypeError(f"{item!r} is not CODE=RESULT, as in 0=OK")
        codes[int(found[1])] = found[2]
    return codes


def grade(job: Document, script: list[str], codes: dict[int, str], encoding: str) -> Document:
    tests = []
    for test in job["tests"]:
        seconds, kib = -(-test["timeMs"] // 1000), -(-test["memoryBytes"] // 1024)
        files = [job["source"], test["input"], test["output"]]
        done = run([*script, job["language"], *files, str(seconds), str(kib)])
        if done.returncode not in codes:
            fail_with(done.returncode)
        if codes[done.returncode] == "CE":
            return {"compileError": done.stdout.decode(encoding, errors="replace")}
        tests.append({"name": test["name"], "verdict": codes[done.returncode]})
    return {"tests": tests}


def answer(job: Document, options: argparse.Namespace) -> Document:
    if job.keys() & {"checker", "interactor"}:
        return {"refused": "the script cannot run a checker or an interactor"}
    if "tests" not in job or "language" not in job:
        return {"refused": "the script needs a sound package of standard-io@1, and a language"}
    return grade(job, options.script, options.codes, options.encoding)


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("--codes", required=True, type=read_codes)
    parser.add_argument("script", nargs=argparse.PARSER)
    options = parser.parse_args()
    json.dump(answer(json.load(sys.stdin.buffer), options), sys.stdout)
