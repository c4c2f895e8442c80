"""What a program may use, what it has used, and which limit that breaks."""

import enum
from dataclasses import dataclass

MAX_PROCESSES = 16
OVERTIME_SECONDS = 2  # as the official Runner, so that a slow program still writes all its output


class Breach(enum.Enum):
    MEMORY = "memory"
    IDLE = "idle"
    CPU = "cpu"
    WALL = "wall"
    OUTPUT = "output"
    PROCESSES = "processes"


@dataclass
class Usage:
    cpu_seconds: float = 0.0
    idle_seconds: float = 0.0
    wall_seconds: float = 0.0
    memory_bytes: int = 0
    output_bytes: int = 0
    processes: int = 0


@dataclass(frozen=True)
class Limits:
    cpu_seconds: float
    idle_seconds: float
    wall_seconds: float
    memory_bytes: int
    output_bytes: int
    file_bytes: int

    def breach(self, usage: Usage) -> Breach | None:
        """The first broken limit, in the official Runner's order."""
        broken = {
            Breach.MEMORY: usage.memory_bytes > self.memory_bytes,
            Breach.IDLE: usage.idle_seconds > self.idle_seconds,
            Breach.CPU: usage.cpu_seconds > self.cpu_seconds,
            Breach.WALL: usage.wall_seconds > self.wall_seconds,
            Breach.OUTPUT: usage.output_bytes > self.output_bytes,
            Breach.PROCESSES: usage.processes > MAX_PROCESSES,
        }
        return next((breach for breach, is_broken in broken.items() if is_broken), None)


BUILD_LIMITS = Limits(
    cpu_seconds=60,
    idle_seconds=60,
    wall_seconds=60,
    memory_bytes=512 << 20,
    output_bytes=256 << 10,
    file_bytes=64 << 20,
)


def run_limits(time_ms: int, memory_bytes: int, output_bytes: int) -> Limits:
    seconds = time_ms / 1000
    return Limits(
        cpu_seconds=seconds + OVERTIME_SECONDS,
        idle_seconds=4 * seconds + 4,
        wall_seconds=5 * (seconds + 2),
        memory_bytes=memory_bytes,
        output_bytes=output_bytes,
        file_bytes=output_bytes + 1,  # the extra byte tells too much from just enough
    )
