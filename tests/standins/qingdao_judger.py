"""One process of the stand-in QingdaoU: limited, measured and named the way its Judger does.

It is a program of its own, as the Judger is, so that a child does not start with the tests' memory.
Its argument and its output are JSON. Seccomp rules are accepted and not enforced.
"""

import json
import os
import resource
import signal
import sys
import time
from typing import Any, NoReturn

SUCCESS, CPU_LIMIT, WALL_LIMIT, MEMORY_LIMIT, RUNTIME_ERROR, SYSTEM_ERROR = range(6)
INVALID_LIMITS = -1
UNLIMITED = -1
STACK_BYTES = 128 << 20
NOTHING = dict.fromkeys("cpu_time real_time memory signal exit_code error result".split(), 0)


def next_second(milliseconds: int) -> int:
    return milliseconds // 1000 + 1


def become(job: dict[str, Any]) -> NoReturn:
    limits = {
        resource.RLIMIT_STACK: STACK_BYTES,
        resource.RLIMIT_CPU: next_second(job["cpu_ms"]),
        resource.RLIMIT_FSIZE: job["file_bytes"],
        resource.RLIMIT_CORE: 0,
    }
    if job["memory"] != UNLIMITED:
        limits[resource.RLIMIT_AS] = 2 * job["memory"]
    try:
        for kind, limit in limits.items():
            resource.setrlimit(kind, (limit, limit))
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        given = os.open(job["input"], os.O_RDONLY)
        written = os.open(job["output"], os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644)
        for stream, file in enumerate((given, written, written)):
            os.dup2(file, stream)
            os.set_inheritable(file, True)  # the Judger forgets to close them
        if os.geteuid() == 0:
            os.setgroups([])
            os.setgid(job["user"])
            os.setuid(job["user"])
        os.execve(job["argv"][0], job["argv"], job["env"])
    finally:
        signal.raise_signal(signal.SIGUSR1)


def name_result(job: dict[str, Any], end: dict[str, int]) -> int:
    if end["signal"] == signal.SIGUSR1:
        return SYSTEM_ERROR
    if end["signal"] != signal.SIGSEGV and end["cpu_time"] > job["cpu_ms"]:
        return CPU_LIMIT
    if end["signal"] != signal.SIGSEGV and end["real_time"] > job["wall_ms"]:
        return WALL_LIMIT
    if job["memory"] != UNLIMITED and end["memory"] > job["memory"]:
        return MEMORY_LIMIT
    return RUNTIME_ERROR if end["signal"] or end["exit_code"] else SUCCESS


def run(job: dict[str, Any]) -> dict[str, int]:
    if not (0 < job["cpu_ms"] and 0 < job["wall_ms"] < 2**31):
        return NOTHING | {"error": INVALID_LIMITS}
    started = time.monotonic()
    child = os.fork()
    if child == 0:
        become(job)
    signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
    signal.alarm(next_second(job["wall_ms"]))
    _, status, used = os.wait4(child, 0)
    signal.alarm(0)

    end = NOTHING | {
        "cpu_time": int(used.ru_utime * 1000),  # without system time
        "real_time": int((time.monotonic() - started) * 1000),
        "memory": used.ru_maxrss * 1024,
        "signal": os.WTERMSIG(status),
        "exit_code": os.WEXITSTATUS(status),
    }
    return end | {"result": name_result(job, end)}


if __name__ == "__main__":
    print(json.dumps(run(json.loads(sys.argv[1]))))
