"""The real daemon, as a child of the test."""

import contextlib
import json
import os
import re
import signal
import struct
import subprocess
from pathlib import Path

from .cli import BINARY, ENVIRONMENT, aj, write_config
from .waiting import is_gone, wait_until


class Gateway:
    def __init__(self, folder, binary=BINARY, **sections):
        folder.mkdir(exist_ok=True)
        self.config = write_config(folder, **sections)
        self.state = folder / "state"
        self.binary = binary
        self.process = None
        self._log_path = folder / "gateway.log"

    def start(self, env=None, stderr=None):
        with self._log_path.open("ab") as log:
            self._log_start = log.tell()
            self.process = subprocess.Popen(
                [self.binary, "run", "-c", self.config],
                env={**ENVIRONMENT, **(env or {})},
                stdin=subprocess.DEVNULL,
                stderr=stderr or log,
            )
        return self

    @property
    def log(self):
        """Since the last start. It fails the test if it is not UTF-8."""
        return self._log_path.read_bytes()[self._log_start:].rpartition(b"\n")[0].decode()

    def wait_for_log(self, pattern):
        def look():
            over = self.process.poll() is not None
            found = re.search(pattern, self.log)
            assert found or not over, "the gateway has ended"
            return found

        return wait_until(look)

    @property
    def fingerprint(self):
        return self.wait_for_log(r"fingerprint ([0-9a-f]{64})")[1]

    @property
    def instance(self):
        return self.wait_for_log(r"instance (\w+), fingerprint")[1]

    @property
    def private_redis_pid(self):
        lock = self.state / "redis" / "redis.lock"
        return struct.unpack("i", lock.read_bytes())[0]

    @property
    def peak_memory(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024

    def status(self):
        return json.loads(aj("status", "--json", "-c", self.config).stdout)

    def wait(self):
        """The exit status."""
        process, self.process = self.process, None
        try:
            return process.wait(60)
        finally:
            process.kill()

    def stop(self):
        """Fails the test unless it ends cleanly, which includes the sanitizers' leak check."""
        self.process.send_signal(signal.SIGTERM)
        assert self.wait() == 0

    def reload(self, **sections):
        """Replaces those sections and sends SIGHUP. Gives the log's line about it."""
        seen = len(re.findall("reload: .*", self.log))
        if sections:
            self.config.write_text(json.dumps({**json.loads(self.config.read_text()), **sections}))
        self.process.send_signal(signal.SIGHUP)
        return wait_until(lambda: re.findall("reload: .*", self.log)[seen:])[0]

    @contextlib.contextmanager
    def frozen(self):
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def kill(self):
        self.process.kill()
        assert self.wait() == -signal.SIGKILL

    def close(self):
        try:
            if self.process:
                self.wait_for_log("starts as")
                self.stop()
        finally:
            if self._log_path.exists():
                print(self._log_path.read_text(errors="replace")[-20000:])
            self.kill_private_redis()

    def kill_private_redis(self):
        with contextlib.suppress(OSError, struct.error):
            pid = self.private_redis_pid
            if Path(f"/proc/{pid}/cwd").resolve() == (self.state / "redis").resolve():
                os.kill(pid, signal.SIGKILL)
                wait_until(lambda: is_gone(pid))
