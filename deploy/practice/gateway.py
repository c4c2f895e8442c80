"""Configures and runs a gateway whose only backend is the practice judge."""

import contextlib
import json
import secrets
import signal
import socket
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from .executor.languages import installed_languages

JUDGE = Path(__file__).resolve().with_name("judge.py")
STOP_SECONDS = 20

CONFIGURATION = """\
# deploy/quickstart writes this file at every start. To make changes, work on a copy.
server:
  url: {server_url}
runner:
  name: quickstart
state_dir: state
http:
  listen: 127.0.0.1:{dashboard.port}
  token: "{dashboard.token}"
jobs:
  stop_grace: 2s
backends:
  - name: practice-judge # not fit for contests
    adapter: command
    kind: executor
    command: [{judge}]
    interactive: true
    keeps_builds: true
    slots: 2
    timeout: 10m
    languages: [{languages}]
"""


@dataclass(frozen=True)
class Dashboard:
    port: int
    token: str = field(default_factory=lambda: secrets.token_hex(16))

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/#token={self.token}"


@contextlib.contextmanager
def reserved_port() -> Iterator[int]:
    """It stays bound, so that only a server with SO_REUSEADDR which is told of it gets it."""
    with socket.socket() as keeper:
        keeper.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        keeper.bind(("127.0.0.1", 0))
        yield keeper.getsockname()[1]


def write_configuration(folder: Path, server_url: str, dashboard: Dashboard) -> Path:
    path = folder / "aj-gateway.yml"
    text = CONFIGURATION.format(
        server_url=_quoted(server_url),
        dashboard=dashboard,
        judge=_quoted(str(JUDGE)),
        languages=", ".join(installed_languages()),
    )
    path.write_text(text, encoding="utf-8")
    return path


@contextlib.contextmanager
def running_gateway(
    binary: str, configuration: Path, log: IO[bytes] | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    with contextlib.ExitStack() as stack:
        with _ctrl_c_put_off():
            # In a session of its own, so that Ctrl-C does not take its Redis away before it stops.
            process = subprocess.Popen(
                [binary, "run", "-c", str(configuration)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            stack.callback(_stop, process)
        yield process


@contextlib.contextmanager
def _ctrl_c_put_off() -> Iterator[None]:
    """Or it could come when a child is running, and nobody knows to stop it yet."""
    caught: list[int] = []
    former = signal.signal(signal.SIGINT, lambda number, _: caught.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, former)
    if caught:
        signal.raise_signal(signal.SIGINT)


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.wait(STOP_SECONDS)
    except (subprocess.TimeoutExpired, KeyboardInterrupt):
        process.kill()
        process.wait()


def _quoted(text: str) -> str:
    """A JSON string is a YAML string too."""
    return json.dumps(text, ensure_ascii=False)
