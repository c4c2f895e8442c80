"""Configures and runs a gateway whose only backend is the practice judge."""

import contextlib
import json
import subprocess
from collections.abc import Iterator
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
jobs:
  stop_grace: 2s
backends:
  - name: practice-judge # not fit for contests
    adapter: command
    kind: executor
    command: [{judge}]
    interactive: true
    slots: 2
    timeout: 10m
    languages: [{languages}]
"""


def write_configuration(folder: Path, server_url: str) -> Path:
    path = folder / "aj-gateway.yml"
    text = CONFIGURATION.format(
        server_url=_quoted(server_url),
        judge=_quoted(str(JUDGE)),
        languages=", ".join(installed_languages()),
    )
    path.write_text(text, encoding="utf-8")
    return path


@contextlib.contextmanager
def running_gateway(
    binary: str, configuration: Path, log: IO[bytes] | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    # In a session of its own, so that Ctrl-C does not take its Redis away before it has stopped.
    process = subprocess.Popen(
        [binary, "run", "-c", str(configuration)],
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        start_new_session=True,
    )
    try:
        yield process
    finally:
        _stop(process)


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
