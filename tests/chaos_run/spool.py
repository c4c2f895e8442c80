"""A home-grown judge with a spool directory, behind the wrapper that is shipped for one."""

import contextlib
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from .backend import Backend, Keys
from .occupancy import Work
from .workload import stamps_in

WRAPPER = Path(__file__).resolve().parents[2] / "deploy/examples/spool_wrapper.py"
LOOK_SECONDS = 0.02

# The troubles are files. A lost request or answer hits polls too.
SCRIPT = r"""#!/bin/sh
here=${0%/*}
while [ -e "$here/hanging" ]; do sleep 0.1; done
[ ! -e "$here/down" ] && [ ! -e "$here/request" ] || exit 1
answer=$("$@" "$here") || exit
[ ! -e "$here/answer" ] || exit 1
[ ! -e "$here/garbage" ] || exec echo '{"ticket": '
printf %s "$answer"
"""


class Spool(Backend):
    """A source is its own report. Nothing excuses a second copy, so its work names no replica."""

    def __init__(self, folder: Path, slots: int) -> None:
        super().__init__("spool", slots)
        self._folder = folder
        for name in ("in", "out", "problems/A"):
            (folder / name).mkdir(parents=True)
        program = folder / "judge"
        program.write_text(SCRIPT)
        program.chmod(0o755)
        self.command = [str(program), sys.executable, "-SB", str(WRAPPER)]

        closed = threading.Event()
        daemon = threading.Thread(target=self._work_until, args=(closed,))
        daemon.start()
        self.callback(daemon.join)
        self.callback(closed.set)

    def keys(self, replica: str) -> Keys:
        return {"adapter": "command", "kind": "grader", "command": self.command,
                "poll": self.command, "list": self.command, "poll_interval": "500ms"}

    def is_empty(self) -> bool:
        return not any((self._folder / "in").iterdir())

    def _work_until(self, closed: threading.Event) -> None:
        while not closed.wait(LOOK_SECONDS):
            if not (self._folder / "stalled").exists():
                for path in list((self._folder / "in").iterdir()):
                    self._judge(path)

    def _judge(self, path: Path) -> None:
        source = path.read_bytes()
        (stamp,) = stamps_in(source)
        self.stored.setdefault(stamp, []).append(Work("the spool", stamp, lambda: False))
        (self._folder / "out" / path.name).write_bytes(source)
        path.unlink()

    @contextlib.contextmanager
    def troubled(self, trouble: str) -> Iterator[None]:
        (self._folder / trouble).touch()
        try:
            yield
        finally:
            (self._folder / trouble).unlink()
