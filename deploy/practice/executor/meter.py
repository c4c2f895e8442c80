"""Measures a running program through /proc."""

import contextlib
import os
import time
from pathlib import Path

from .limits import Usage

TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")

# Positions in /proc/PID/stat, counted from the field after the command's name.
STAT_TIMES = slice(11, 15)  # user and system, of the process and of the children it has reaped
STAT_RESIDENT_PAGES = 21


class Meter:
    """Adds up the descendants of `pid`, leaving out the `own_processes` at the top."""

    def __init__(self, pid: int, own_processes: int) -> None:
        self.usage = Usage()
        self._pid = pid
        self._own_processes = own_processes
        self._started = self._last_busy = time.monotonic()

    def sample(self) -> None:
        stats = _stats_of_tree(self._pid)[self._own_processes:]
        cpu_seconds = sum(sum(map(int, stat[STAT_TIMES])) for stat in stats) / TICKS_PER_SECOND
        memory_bytes = sum(int(stat[STAT_RESIDENT_PAGES]) for stat in stats) * PAGE_BYTES
        now = time.monotonic()
        if cpu_seconds > self.usage.cpu_seconds:
            self._last_busy = now
        self.include(cpu_seconds, memory_bytes)
        self.usage.idle_seconds = now - self._last_busy
        self.usage.wall_seconds = now - self._started
        self.usage.processes = len(stats)

    def include(self, cpu_seconds: float, memory_bytes: int) -> None:
        self.usage.cpu_seconds = max(self.usage.cpu_seconds, cpu_seconds)
        self.usage.memory_bytes = max(self.usage.memory_bytes, memory_bytes)


def _stats_of_tree(root: int) -> list[list[bytes]]:
    """Parents come first, so a child that is reaped meanwhile is not counted twice."""
    stats = []
    pending = [root]
    while pending:
        folder = Path(f"/proc/{pending.pop()}")
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            stats.append((folder / "stat").read_bytes().rpartition(b")")[2].split())
            for thread in (folder / "task").iterdir():
                pending += map(int, (thread / "children").read_text().split())
    return stats
