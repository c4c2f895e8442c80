#!/usr/bin/env python3
"""Makes a grader for the `command` adapter of a home-grown script. See docs/guides/wrappers.md.

usage: script_wrapper.py SCRIPT [ARGUMENT...]

It runs `SCRIPT [ARGUMENT...] LANGUAGE SOURCE TESTS`, where TESTS is a folder of NAME.in and
NAME.out. The script prints `NAME RESULT` for each test, or else `CE` and the compiler's messages.
Change run_script and grade to suit yours.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

VERDICTS = {
    "OK": "Accepted",
    "WA": "Wrong answer",
    "TLE": "Time limit exceeded",
    "MLE": "Memory limit exceeded",
    "RE": "Runtime error",
}


def run_script(script: list[str], job: dict[str, Any], tests: Path) -> str:
    # No shell, and not the file's name as the participant chose it.
    command = [*script, job["language"], job["source"], str(tests)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    if done.returncode != 0:
        print(f"the script ended with status {done.returncode}", file=sys.stderr)
        sys.exit(done.returncode)  # 75 still means busy
    return done.stdout.decode("utf-8-sig", errors="replace").strip()


def grade(output: str, names: list[str]) -> dict[str, Any]:
    """What it does not understand is a failure of the judge, and never a verdict."""
    first, _, rest = output.partition("\n")
    if first.strip().upper() == "CE":
        return {"verdict": "Compilation error", "score": 0, "maxScore": len(names), "log": rest}

    lines = [line.split() for line in output.splitlines() if line.strip()]
    for words in lines:
        if len(words) != 2 or words[1].upper() not in VERDICTS:
            sys.exit(f"the script printed {' '.join(words)!r}, which is no test's result")
    if sorted(name for name, _ in lines) != sorted(names):
        sys.exit(f"the script must report each of the {len(names)} tests once")

    failures = [result.upper() for _, result in lines if result.upper() != "OK"]
    return {
        "verdict": VERDICTS[failures[0] if failures else "OK"],
        "score": len(names) - len(failures),
        "maxScore": len(names),
        "log": output,
    }


def main(script: list[str]) -> None:
    job = json.load(sys.stdin.buffer)
    if not job.get("package") or not job.get("language"):
        sys.exit("the script needs a package and a language")
    tests = Path(job["package"], "tests")
    names = [path.stem for path in tests.glob("*.in")]
    if not names:
        sys.exit("the package has no tests/*.in")
    json.dump(grade(run_script(script, job, tests), names), sys.stdout)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1:])
