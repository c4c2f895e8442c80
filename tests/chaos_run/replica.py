"""One of the gateways, and how it ended each time."""

import contextlib
import fcntl
import json
import os
import re
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path

from .backend import Keys
from .processes import comes_true
from .timeline import Spell, Timeline

STOP_SECONDS = 60


class Replica:
    def __init__(self, folder: Path, binary: Path, config: Keys, timeline: Timeline) -> None:
        folder.mkdir()
        self.name = folder.name
        self.state = folder / "state"
        self.config: Keys = {**config, "state_dir": str(self.state)}
        self.crashes: list[str] = []
        self._config_path = folder / "aj-gateway.yml"
        self._binary = binary
        self._timeline = timeline
        self._absence: Spell | None = None
        self.write_config()

        # Through a pipe, so that a limit on the size of files leaves the log alone.
        with (folder / "gateway.log").open("wb") as log:
            self._logger = subprocess.Popen(
                ["cat"], stdin=subprocess.PIPE, stdout=log, process_group=0
            )
        assert self._logger.stdin
        fcntl.fcntl(self._logger.stdin, fcntl.F_SETPIPE_SZ, 4096)  # a stuck log is soon full
        self.start()

    @property
    def log(self) -> str:
        return self._config_path.with_name("gateway.log").read_text(errors="replace")

    def write_config(self) -> None:
        draft = self._config_path.with_suffix(".new")
        draft.write_text(json.dumps(self.config))
        draft.replace(self._config_path)

    def start(self) -> None:
        self.process = subprocess.Popen(
            [self._binary, "run", "-c", self._config_path],
            env={"PATH": os.environ["PATH"]},
            stdin=subprocess.DEVNULL,
            stderr=self._logger.stdin,
            process_group=0,
        )
        comes_true(lambda: self.process.poll() is not None or self._handles_signals(), 60, 0.02)
        if self._absence:
            self._absence.end()
        self._absence = None

    def _handles_signals(self) -> bool:
        caught = re.search(r"SigCgt:\s*(\w+)", Path(f"/proc/{self.process.pid}/status").read_text())
        return bool(caught and int(caught[1], 16) >> (signal.SIGHUP - 1) & 1)

    def kill(self) -> None:
        self._end(signal.SIGKILL, "dead", -signal.SIGKILL)

    def stop(self) -> None:
        self._end(signal.SIGTERM, "stopped", 0)

    def _end(self, number: int, what: str, due_status: int) -> None:
        self._absence = self._timeline.begin(self.name, what)
        if self.process.poll() is not None:
            self.crashes.append(f"it ended by itself, with status {self.process.returncode}")
            return
        self.process.send_signal(number)
        try:
            if (status := self.process.wait(STOP_SECONDS)) != due_status:
                self.crashes.append(f"it ended with status {status} on signal {number}")
        except subprocess.TimeoutExpired:
            self.crashes.append(f"it did not stop within {STOP_SECONDS} s")
            self.process.kill()
            self.process.wait()

    def revive_if_crashed(self) -> None:
        if not self._absence and self.process.poll() is not None:
            self.kill()
            self.start()

    def order(self, *words: str) -> bool:
        command = [str(self._binary), *words, "-c", str(self._config_path)]
        done = subprocess.run(command, capture_output=True, text=True, process_group=0)
        if done.returncode not in (0, 1) or "Sanitizer" in done.stderr:
            self.crashes.append(f"`{words[0]}` ended with status {done.returncode}: {done.stderr}")
        return done.returncode == 0

    @contextlib.contextmanager
    def log_stuck(self) -> Iterator[None]:
        self._logger.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._logger.send_signal(signal.SIGCONT)

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self._logger.communicate()
