"""Runs one command through the launcher, and stops it at the first limit that it breaks."""

import os
import select
import socket
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from . import JudgeFault
from .languages import SYSTEM_PATH
from .limits import Breach, Limits, Usage
from .meter import Meter
from .sandbox import Sandbox

LAUNCHER_SOURCE = Path(__file__).with_name("launcher.c")
SAMPLE_SECONDS = 0.01


@dataclass(frozen=True)
class Task:
    command: Sequence[str]
    limits: Limits
    stdin: IO[bytes] | int
    stdout: IO[bytes]
    env: Mapping[str, str] = field(default_factory=dict)
    readable: Sequence[str] = ()
    building: bool = False  # a build may write to `out`, and its standard error is kept


@dataclass(frozen=True)
class Ending:
    exit_code: int  # negative for a signal
    usage: Usage
    breach: Breach | None


def build_launcher(workspace: Path) -> None:
    compiler = subprocess.run(
        ["gcc", "-o", workspace / "launcher", LAUNCHER_SOURCE],
        env={"PATH": SYSTEM_PATH, "TMPDIR": str(workspace)},
        capture_output=True,
        text=True,
    )
    if compiler.returncode != 0:
        raise JudgeFault(f"gcc cannot build the launcher: {compiler.stderr.strip()}")


def execute(sandbox: Sandbox, task: Task) -> Ending:
    channel, launchers_end = socket.socketpair()
    with launchers_end:
        process = _start(sandbox, task, launchers_end.fileno())
    with process, channel:
        meter = Meter(process.pid, sandbox.own_processes)
        _watch(channel, meter, task)
        channel.shutdown(socket.SHUT_WR)  # has the launcher kill what still runs
        complaint = process.communicate()[1].decode(errors="replace")
        with channel.makefile(errors="replace") as lines:
            outcome, _, report = lines.readline().partition(" ")
    if outcome != "ended":
        raise JudgeFault(f"cannot start {task.command[0]}: {(report or complaint).strip()}")

    wait_status, microseconds, peak_kib = map(int, report.split())
    meter.include(microseconds / 1e6, peak_kib << 10)
    meter.usage.output_bytes = _size(task.stdout)
    if meter.usage.output_bytes > task.limits.output_bytes:
        task.stdout.truncate(task.limits.output_bytes)
    exit_code = os.waitstatus_to_exitcode(wait_status)
    return Ending(exit_code, meter.usage, task.limits.breach(meter.usage))


def _start(sandbox: Sandbox, task: Task, channel: int) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [
            *sandbox.prefix(task.readable, task.building),
            f"{sandbox.root}/launcher",
            str(channel),
            str(task.limits.file_bytes),
            "keep-stderr" if task.building else "drop-stderr",
            *task.command,
        ],
        stdin=task.stdin,
        stdout=task.stdout,
        stderr=subprocess.PIPE,
        env={"PATH": SYSTEM_PATH, "LANG": "C.UTF-8", **task.env},
        pass_fds=[channel],
        start_new_session=True,  # if our group is killed, the launcher is left to clean up
    )


def _watch(channel: socket.socket, meter: Meter, task: Task) -> None:
    """Returns once the launcher has something to say or a limit is broken."""
    while not select.select([channel], [], [], SAMPLE_SECONDS)[0]:
        meter.sample()
        meter.usage.output_bytes = _size(task.stdout)
        if task.limits.breach(meter.usage):
            return


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size
