"""Judges one submission on an uploaded problem, after judge/testcase_run.sh of DOMjudge 9.0, and
prints what a judgehost would report. It calls the problem's own validator, and has no sandbox."""

import json
import math
import os
import re
import resource
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

OUTPUT_BYTES = 64 << 20


def run_solution(command: list[str], seconds: int, stdin: Any, stdout: Any) -> str:
    """Gives runguard's metadata. It closes both streams."""
    with stdin, stdout:
        child = subprocess.Popen(
            command,
            stdin=stdin,
            stdout=stdout,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 1)),
        )
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = code = os.waitstatus_to_exitcode(status)
    return (
        f"memory-bytes: {usage.ru_maxrss << 10}\nexitcode: {128 - code if code < 0 else code}\n"
        f"cpu-time: {usage.ru_utime + usage.ru_stime:.3f}\ntime-used: cpu-time\n"
        f"time-result: {'hard-timelimit' if code == -signal.SIGXCPU else ''}\n"
    )


def run_test(problem: Path, test: Path, command: list[str], work: Path) -> dict[str, str]:
    seconds = math.ceil(float((problem / "domjudge-problem.ini").read_text().split("=")[1]))
    (validator,) = problem.glob("output_validators/*/run")
    validate = [sys.executable, "-S", str(validator), str(test), str(test.with_suffix(".ans"))]
    validate.append(str(work))
    output = work / "program.out"
    output.touch()
    if re.search("^validation: custom interactive$", (problem / "problem.yaml").read_text(), re.M):
        jury = subprocess.Popen(validate, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        metadata = run_solution(command, seconds, jury.stdout, jury.stdin)
    else:
        metadata = run_solution(command, seconds, test.open("rb"), output.open("wb"))
        if output.stat().st_size > OUTPUT_BYTES:
            metadata += "output-truncated: stdout\n"
            os.truncate(output, OUTPUT_BYTES)
        with output.open("rb") as written:
            jury = subprocess.Popen(validate, stdin=written)
    with output.open("rb") as written:
        return {
            "result": {42: "AC", 43: "WA"}[jury.wait()],
            "metadata": metadata,
            "diff": (work / "judgemessage.txt").read_text(),
            "output": written.read(2000).decode(errors="replace"),
        }


def judge(problem: Path, source: Path) -> dict[str, Any]:
    command, log = [sys.executable, "-S", str(source)], ""
    if source.suffix != ".py":
        command = [str(source.with_suffix(""))]
        built = subprocess.run(["gcc", source, "-o", *command], capture_output=True, text=True)
        log = built.stderr
        if built.returncode:
            return {"log": log, "runs": []}
    (build,) = problem.glob("output_validators/*/build")
    if not build.with_name("compiler.txt").exists():
        subprocess.run(["sh", "build"], cwd=build.parent, check=True)
    runs = []
    for test in sorted(problem.glob("data/secret/*.in")):
        with tempfile.TemporaryDirectory() as work:
            runs.append(run_test(problem, test, command, Path(work)))
    return {"log": log, "runs": runs}


if __name__ == "__main__":
    print(json.dumps(judge(Path(sys.argv[1]), Path(sys.argv[2]))))
