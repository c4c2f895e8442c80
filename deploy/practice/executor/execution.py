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
LEAST_STACK_BYTES = 8 << 20


@dataclass(frozen=True)
class Task:
    command: Sequence[str]
    limits: Limits
    stdin: IO[bytes]
    stdout: IO[bytes]
    output: IO[bytes] | None  # the file that the output limit is about
    env: Mapping[str, str] = field(default_factory=dict)
    readable: Sequence[str] = ()
    writable: Sequence[str] = ()
    building: bool = False  # a build may write to `out`, and its standard error is kept
    joins_stderr: bool = False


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


class Execution:
    """Starts the task at once. From then on it has its own copies of `stdin` and `stdout`."""

    def __init__(self, sandbox: Sandbox, task: Task) -> None:
        self._task = task
        self._channel, launchers_end = socket.socketpair()
        with launchers_end:
            self._process = _start(sandbox, task, launchers_end.fileno())
        self._meter = Meter(self._process.pid, sandbox.own_processes)

    def finish(self) -> Ending:
        wait_status, microseconds, peak_kib = map(int, self._await_report().split())
        self._meter.include(microseconds / 1e6, peak_kib << 10)
        usage, limits, output = self._meter.usage, self._task.limits, self._task.output
        usage.output_bytes = _size(output)
        if output and usage.output_bytes > limits.output_bytes:
            output.truncate(limits.output_bytes)
        return Ending(os.waitstatus_to_exitcode(wait_status), usage, limits.breach(usage))

    def _await_report(self) -> str:
        with self._process, self._channel:
            self._watch()
            self._channel.shutdown(socket.SHUT_WR)  # has the launcher kill what still runs
            complaint = self._process.communicate()[1].decode(errors="replace")
            with self._channel.makefile(errors="replace") as lines:
                outcome, _, report = lines.readline().partition(" ")
        if outcome != "ended":
            reason = (report or complaint).strip()
            raise JudgeFault(f"cannot start {self._task.command[0]}: {reason}")
        return report

    def _watch(self) -> None:
        """Returns once the launcher has something to say or a limit is broken."""
        while not select.select([self._channel], [], [], SAMPLE_SECONDS)[0]:
            self._meter.sample()
            self._meter.usage.output_bytes = _size(self._task.output)
            if self._task.limits.breach(self._meter.usage):
                return


def _start(sandbox: Sandbox, task: Task, channel: int) -> subprocess.Popen[bytes]:
    descriptors = [channel, task.stdin.fileno(), task.stdout.fileno()]
    return subprocess.Popen(
        [
            *sandbox.prefix(task.readable, task.writable, task.building),
            f"{sandbox.root}/launcher",
            *map(str, descriptors),
            str(task.limits.file_bytes),
            str(max(task.limits.memory_bytes, LEAST_STACK_BYTES)),
            "keep-stderr" if task.building or task.joins_stderr else "drop-stderr",
            *task.command,
        ],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env={"PATH": SYSTEM_PATH, "LANG": "C.UTF-8", **task.env},
        pass_fds=descriptors,
        start_new_session=True,  # if our group is killed, the launcher is left to clean up
    )


def _size(file: IO[bytes] | None) -> int:
    return os.fstat(file.fileno()).st_size if file else 0
