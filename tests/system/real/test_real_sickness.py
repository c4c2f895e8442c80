"""A real Jobe on this machine, whose runs are starved or stopped. It takes root."""

import contextlib
import os
import pwd
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from support.packages import make_package
from support.waiting import wait_until

JOBE_URL = os.environ.get("AJ_TEST_JOBE_URL")
pytestmark = [
    pytest.mark.skipif(
        not (JOBE_URL and os.environ.get("AJ_TEST_JOBE_IS_LOCAL")),
        reason="needs AJ_TEST_JOBE_URL and AJ_TEST_JOBE_IS_LOCAL",
    ),
    pytest.mark.xdist_group("real-sickness"),
]

# It takes 70% of its limit.
SOURCE = """#include <stdio.h>
#include <time.h>
int main(void) { while (clock() < CLOCKS_PER_SEC * 21 / 100) {} puts("done"); }
"""


def jobes_processes():
    users = {user.pw_uid for user in pwd.getpwall() if user.pw_name[:-2] == "jobe"}
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if path.stat().st_uid in users:
                yield int(path.name)


@contextlib.contextmanager
def repeating(act):
    over = threading.Event()

    def repeat():
        while not over.is_set():
            act(over)

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


@contextlib.contextmanager
def busy_loops():
    """Jobe's processes share one core with busy loops, and at a lower priority."""
    core = {min(os.sched_getaffinity(0))}

    def confine(over):
        for pid in jobes_processes():
            with contextlib.suppress(OSError):
                os.sched_setaffinity(pid, core)
                os.setpriority(os.PRIO_PROCESS, pid, 19)
        over.wait(0.01)

    with contextlib.ExitStack() as stack:
        for _ in range(2):
            command = ["sh", "-c", "while :; do :; done"]
            loop = stack.enter_context(subprocess.Popen(command, start_new_session=True))
            Path(f"/proc/{loop.pid}/autogroup").write_text("-15")
            stack.callback(loop.kill)
            os.sched_setaffinity(loop.pid, core)
        with repeating(confine):
            yield


def stops():
    """Each of its runs is stopped for 7 s, which is over the solution's idle limit."""

    def stop_and_continue(over):
        runs = []
        for pid in jobes_processes():
            with contextlib.suppress(OSError):
                fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
                children = Path(f"/proc/{pid}/task/{pid}/children").read_text()
                is_tool = os.readlink(f"/proc/{pid}/exe").startswith("/usr/")
                if int(fields[11]) + int(fields[12]) > 1 and not children and not is_tool:
                    os.kill(pid, signal.SIGSTOP)
                    runs.append(pid)
        over.wait(7 if runs else 0.005)
        for pid in runs:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGCONT)

    return repeating(stop_and_continue)


@pytest.mark.parametrize("sickness", [busy_loops, stops])
def test_a_right_program_loses_no_point(rig, sickness):
    gateway = rig.start(
        {"name": "jobe", "adapter": "jobe", "url": JOBE_URL, "languages": ["c11-gcc"]},
        judging={"policy": False},
    )
    package = make_package({"1a": ("", "done")}, time_ms=300)
    assert rig.verdict(rig.submit(SOURCE, "c11-gcc", package, "main.c")) == "Accepted"

    with sickness():
        job = rig.submit(SOURCE, "c11-gcc", package, "main.c")
        wait_until(lambda: "backend jobe is down" in gateway.log or job.finished, 400)

    wait_until(lambda: job.finished, 120)
    assert rig.verdict(job) == "Accepted" and len(job.reports) == 1
    earlier = rig.history(job)[0]["steps"][-3]["facts"]["earlierRuns"]
    assert earlier[0]["verdict"] == "Time limit exceeded"
