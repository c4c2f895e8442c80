"""A master, its replica, and a Sentinel that watches them."""

import contextlib
import json
import shutil
import subprocess
import threading
from pathlib import Path
from typing import Any

from practice.gateway import reserved_port

from .processes import comes_true
from .timeline import Timeline

HOST = "127.0.0.1"
MASTER = "chaos"
DOWN_AFTER_MS = 2000


def ask(port: int, *words: str) -> Any:
    """None if there is no answer, or an error."""
    command = ["redis-cli", "-h", HOST, "-p", str(port), "-2", "--json", *words]
    with contextlib.suppress(subprocess.TimeoutExpired, ValueError):
        return json.loads(subprocess.run(command, capture_output=True, timeout=10).stdout)
    return None


class Node:
    def __init__(self, folder: Path, port: int) -> None:
        self.port = port
        self._folder = folder
        folder.mkdir()

    def start(self, master: "Node") -> None:
        command = ["redis-server", "--bind", HOST, "--port", str(self.port), "--save", ""]
        command += ["--dir", str(self._folder), "--logfile", f"{self._folder}.log"]
        command += ["--appendonly", "yes", "--repl-diskless-sync-delay", "0"]
        command += ["--replicaof", HOST, str(master.port)] if master is not self else []
        self.process = subprocess.Popen(command, process_group=0)
        comes_true(lambda: ask(self.port, "ping"), 30, 0.1)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def wipe(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir(exist_ok=True)


class RedisPair(contextlib.ExitStack):
    def __init__(self, folder: Path, timeline: Timeline) -> None:
        super().__init__()
        ports = [self.enter_context(reserved_port()) for _ in range(3)]
        self._sentinel_port = ports.pop()
        self._nodes = {port: Node(folder / f"redis-{n}", port) for n, port in enumerate(ports)}
        self._timeline = timeline
        self.master = self._nodes[ports[0]]
        self.failovers = 0
        self.config = {"sentinels": [f"{HOST}:{self._sentinel_port}"], "master": MASTER}
        for node in self._nodes.values():
            node.start(self.master)
            self.callback(node.kill)
        comes_true(lambda: ask(self.master.port, "role")[2], 30, 0.1)
        self._start_sentinel(folder / "sentinel.conf")

    def _start_sentinel(self, config: Path) -> None:
        config.write_text(
            f"bind {HOST}\nport {self._sentinel_port}\ndir {config.parent}\n"
            f"sentinel monitor {MASTER} {HOST} {self.master.port} 1\n"
            f"sentinel down-after-milliseconds {MASTER} {DOWN_AFTER_MS}\n"
            f"sentinel failover-timeout {MASTER} {2 * DOWN_AFTER_MS}\n"
        )
        command = ["redis-server", str(config), "--sentinel"]
        sentinel = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, process_group=0)
        follower = threading.Thread(target=self._follow, args=(sentinel,))
        follower.start()
        self.callback(follower.join)
        self.callback(sentinel.kill)

    def _follow(self, sentinel: subprocess.Popen[str]) -> None:
        """A slow machine can cause a failover too."""
        assert sentinel.stdout
        with sentinel:
            for line in sentinel.stdout:
                if "+switch-master" in line:
                    self.master = self._nodes[int(line.split()[-1])]
                    self.failovers += 1
                    spell = self._timeline.begin("redis", "forgetting")
                    spell.end()
                    spell.began -= 2 * DOWN_AFTER_MS / 1000

    def ask(self, *words: str) -> Any:
        return ask(self.master.port, *words)
