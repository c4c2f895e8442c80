"""The graders that store nothing: DMOJ, and a `command`."""

import contextlib
import functools
import time
from collections.abc import Iterator
from pathlib import Path

from practice.gateway import reserved_port
from standins.dmoj import DmojJudge, Packet, frame

from .backend import Backend, Keys
from .workload import stamps_in

KEY = "0123456789abcdef" * 2

# The source is the answer. A slot is a lock, which ends with its process however that ends. A
# program that finds none leaves a file.
SCRIPT = r"""#!/bin/sh
here=${0%/*}
source=$(sed 's/.*"source": *"\([^"]*\)".*/\1/; s/\\//g')
exec 8<"$here/slot-1" 9<"$here/slot-2"
flock -n 8 || flock -n 9 || : >"$here/crowded-$$"
while [ -e "$here/hanging" ]; do sleep 0.1; done
[ ! -e "$here/down" ] || exit 1
[ ! -e "$here/garbage" ] || exec echo '{"verdict": 7'
exec cat "$source"
"""


class Dmoj(Backend):
    """Two judges dial the first replica and one the second, so the third must hand its jobs on."""

    def __init__(self, replicas: list[str]) -> None:
        super().__init__("dmoj", 3)
        self._ports = {replica: self.enter_context(reserved_port()) for replica in replicas}
        self._judges = [
            DmojJudge(self._ports[replica], f"judge-{n}", KEY, {"A": [{"points": 1}]}, ["PY3"])
            for n, replica in enumerate([replicas[0], replicas[0], replicas[-1]])
        ]
        for judge in self._judges:
            judge.fault = functools.partial(_stamped, judge)
            judge.start()
            self.callback(judge.kill)

    def keys(self, replica: str) -> Keys:
        accounts = [{"id": judge.name, "key": KEY} for judge in self._judges]
        listen = f"127.0.0.1:{self._ports[replica]}"
        limits = {"time_limit": "2s", "memory_limit": "256MiB"}
        return {"adapter": "dmoj", "listen": listen, "judges": accounts, **limits}

    @contextlib.contextmanager
    def troubled(self, trouble: str) -> Iterator[None]:
        with contextlib.ExitStack() as cures:
            for judge in self._judges:
                if trouble == "down":
                    judge.kill()
                    cures.callback(judge.start)
                elif trouble == "hanging":
                    judge.hold()
                    cures.callback(judge.release)
                else:
                    judge.send(frame(b"this is not zlib"))
            yield

    def complaints(self) -> list[str]:
        return [f"{judge.name} got {misuse}" for judge in self._judges for misuse in judge.misuse]


def _stamped(judge: DmojJudge, packets: Iterator[Packet]) -> Iterator[Packet]:
    stamps = stamps_in(judge.requests[-1]["source"].encode())  # a probe has none
    for packet in packets:
        for case in packet.get("cases", []):
            case["feedback"] = "".join(map(str, stamps))
        yield packet


class Command(Backend):
    def __init__(self, folder: Path) -> None:
        super().__init__("command", 2)
        folder.mkdir()
        self._folder = folder
        self._program = folder / "judge"
        self._program.write_text(SCRIPT)
        self._program.chmod(0o755)
        (folder / "slot-1").touch()
        (folder / "slot-2").touch()

    def keys(self, replica: str) -> Keys:
        return {"adapter": "command", "kind": "grader", "command": [str(self._program)],
                "problem_types": ["standard-io@remote"], "timeout": "5s"}

    @contextlib.contextmanager
    def troubled(self, trouble: str) -> Iterator[None]:
        (self._folder / trouble).touch()
        try:
            yield
        finally:
            (self._folder / trouble).unlink()

    def crowded_at(self) -> list[float]:
        lead = time.time() - time.monotonic()
        return [path.stat().st_mtime - lead for path in self._folder.glob("crowded-*")]
