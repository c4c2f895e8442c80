#!/usr/bin/env python3
"""Makes an executor of a script that can build a program and start it. This sets the limits and
measures each run; the sandbox is the script's. See docs/guides/wrappers.md.

usage: executor_wrapper.py SCRIPT [ARGUMENT...]

`SCRIPT [ARGUMENT...] build LANGUAGE SOURCE` exits with 0, or with 1 for a compilation error.
`SCRIPT [ARGUMENT...] run LANGUAGE [ARGUMENT...]` then becomes the program, in the same folder.
"""

import json
import os
import resource
import signal
import subprocess
import sys
import threading
from typing import IO, Any

Document = dict[str, Any]

MIB = 1 << 20
BUILD_SECONDS = 60
BUILD_LOG_BYTES = 256 << 10
GRACE_SECONDS = 2


def build(script: list[str], job: Document) -> Document:
    command = [*script, "build", job["language"], job["source"]]
    with open("build.log", "w+b") as log:
        try:
            status = subprocess.call(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, timeout=BUILD_SECONDS
            )
        except subprocess.TimeoutExpired:
            return {"compileError": f"The build took more than {BUILD_SECONDS} s."}
        log.seek(0)
        messages = log.read(BUILD_LOG_BYTES).decode(errors="replace")
    if status not in (0, 1):
        sys.exit(f"the build ended with status {status}: {messages[-400:]}")
    return {"compileError" if status else "compileLog": messages}


def set_limits(run: Document) -> None:
    """Memory is judged by its peak, so a program must be able to get past the limit."""
    limits = {
        resource.RLIMIT_CPU: -(-run["timeMs"] // 1000) + GRACE_SECONDS,
        resource.RLIMIT_DATA: 2 * run["memoryBytes"] + 256 * MIB,
        resource.RLIMIT_STACK: max(run["memoryBytes"], 8 * MIB),
        resource.RLIMIT_FSIZE: run["outputBytes"] + 1,
        resource.RLIMIT_CORE: 0,
    }
    for kind, limit in limits.items():
        most = resource.getrlimit(kind)[1]
        allowed = limit if most == resource.RLIM_INFINITY else min(limit, most)
        resource.setrlimit(kind, (allowed, allowed))


def start(command: list[str], run: Document, stdout: IO[bytes]) -> "subprocess.Popen[bytes]":
    with open(run["stdin"], "rb") as stdin:
        return subprocess.Popen(
            [*command, *run["argv"]],
            stdin=stdin,
            stdout=stdout,
            stderr=stdout if run.get("joinStderr") else subprocess.DEVNULL,
            env=os.environ | run.get("env", {}),
            preexec_fn=lambda: set_limits(run),
        )


def describe_ending(run: Document, report: Document, code: int, is_late: bool) -> Document:
    if report["memoryBytes"] > run["memoryBytes"]:
        return {"status": "memoryLimit"}
    if is_late or (code < 0 and report["timeMs"] > run["timeMs"]):
        return {"status": "timeLimit", "limit": "wall" if is_late else "cpu"}
    if os.path.getsize(run["stdout"]) > run["outputBytes"]:
        return {"status": "outputLimit"}
    if code < 0:
        return {"status": "signalled", "signal": -code}
    return {"status": "exited", "exitCode": code}


def carry_out(command: list[str], run: Document) -> Document:
    with open(run["stdout"], "wb") as stdout:
        process = start(command, run, stdout)
    late = threading.Event()

    def stop() -> None:
        late.set()
        os.kill(process.pid, signal.SIGKILL)

    timer = threading.Timer(5 * (run["timeMs"] / 1000 + GRACE_SECONDS), stop)
    timer.start()
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)  # so its id stays its own
    timer.cancel()
    timer.join()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    report = {
        "id": run["id"],
        "timeMs": 1000 * (usage.ru_utime + usage.ru_stime),
        "memoryBytes": 1024 * usage.ru_maxrss,
    }
    return report | describe_ending(run, report, process.returncode, late.is_set())


def execute(script: list[str], job: Document) -> Document:
    answer = build(script, job)
    if "compileLog" in answer:
        answer["runs"] = [carry_out([*script, "run", job["language"]], run) for run in job["runs"]]
    return answer


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    try:
        json.dump(execute(sys.argv[1:], json.load(sys.stdin.buffer)), sys.stdout)
    except OSError as error:
        sys.exit(str(error))
