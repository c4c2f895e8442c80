"""What isolate does for the stand-in Judge0, with a Unix user and resource limits alone.

    python3 judge0_isolate.py METADATA SCRIPT CPU_S WALL_S MEMORY_KIB STACK_KIB FILE_KIB

It runs `bash SCRIPT` and writes isolate's metadata. In place of a cgroup it samples the processes,
so their number is not limited. It is a small process because a child's peak memory starts from its
parent's.
"""

import os
import resource
import signal
import sys
import time

NOBODY = 65534
TICKS = os.sysconf("SC_CLK_TCK")
PAGE_KIB = resource.getpagesize() // 1024


def become_program(script: str, stack_kib: float, file_kib: float) -> None:
    os.setsid()
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    sizes = {
        resource.RLIMIT_STACK: stack_kib,
        resource.RLIMIT_FSIZE: file_kib,
        resource.RLIMIT_CORE: 0,
    }
    for limit, kib in sizes.items():
        _, hard = resource.getrlimit(limit)
        size = int(kib * 1024) if hard == resource.RLIM_INFINITY else min(int(kib * 1024), hard)
        resource.setrlimit(limit, (size, size))
    if os.geteuid() == 0:
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
    os.execv("/bin/bash", ["/bin/bash", script])


def sample(pid: int) -> list[tuple[int, float, int]]:
    """The memory in KiB, processor time and id of a process and of each of its descendants."""
    try:
        with open(f"/proc/{pid}/stat") as file:
            fields = file.read().rpartition(")")[2].split()
        with open(f"/proc/{pid}/task/{pid}/children") as file:
            children = file.read().split()
    except OSError:
        return []
    own = (int(fields[21]) * PAGE_KIB, sum(map(int, fields[11:15])) / TICKS, pid)
    return [own, *(process for child in children for process in sample(int(child)))]


def kill(target: int) -> None:
    try:
        os.kill(target, signal.SIGKILL)
    except ProcessLookupError:
        pass


def supervise(pid: int, cpu_s: float, wall_s: float, memory_kib: float) -> dict[str, object]:
    began, cpu, wall, peak = time.monotonic(), 0.0, 0.0, 0
    while not os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        processes = sample(pid)
        memory = sum(kib for kib, _, _ in processes)
        cpu, peak = max(cpu, sum(seconds for _, seconds, _ in processes)), max(peak, memory)
        wall = time.monotonic() - began
        if cpu > cpu_s or wall > wall_s:
            break
        if memory > memory_kib:
            kill(max(processes)[2])
        time.sleep(min(0.002 + wall / 20, 0.02))
    kill(-pid)
    _, status, used = os.wait4(pid, 0)

    cpu, peak = max(cpu, used.ru_utime + used.ru_stime), max(peak, used.ru_maxrss)
    code = os.waitstatus_to_exitcode(status)
    if peak > memory_kib:  # the kernel would not have missed it between two samples
        peak = int(memory_kib)
        if code != -signal.SIGKILL:  # the shell outlives its child, and passes the signal on
            code = 128 + signal.SIGKILL
    metadata: dict[str, object] = {"time": f"{cpu:.3f}", "time-wall": f"{wall:.3f}", "cg-mem": peak}
    if cpu > cpu_s or wall > wall_s:
        clock = "" if cpu > cpu_s else " (wall clock)"
        metadata |= {"status": "TO", "message": f"Time limit exceeded{clock}"}
    elif code < 0:
        metadata |= {"status": "SG", "exitsig": -code, "message": f"Caught fatal signal {-code}"}
    elif code > 0:
        message = f"Exited with error status {code}"
        metadata |= {"status": "RE", "exitcode": code, "message": message}
    return metadata


def main() -> None:
    path, script = sys.argv[1:3]
    cpu_s, wall_s, memory_kib, stack_kib, file_kib = map(float, sys.argv[3:])
    pid = os.fork()
    if pid == 0:
        become_program(script, stack_kib, file_kib)
    metadata = supervise(pid, cpu_s, wall_s, memory_kib)
    with open(path, "w") as file:
        file.writelines(f"{key}:{value}\n" for key, value in metadata.items())


if __name__ == "__main__":
    main()
