"""Where a program runs: under bubblewrap or, if it is one of ours, on the bare machine."""

import hashlib
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from ..samples import REPOSITORY, SAMPLES
from . import JudgeFault

PROBES_FOLDER = REPOSITORY / "gateway/pool/probes"
SYSTEM_FILES = ("/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
TOOL_SETTINGS = ("fpc*.cfg", "java-*", "mono", "php")  # in /etc
ISOLATION = (
    "--unshare-all", "--die-with-parent", "--as-pid-1", "--cap-drop", "ALL",
    "--proc", "/proc", "--dev", "/dev",
)


class Sandbox(Protocol):
    root: str  # where a program finds the workspace
    own_processes: int  # above the program, the launcher included

    def prefix(self, readable: Sequence[str], writable: Sequence[str], building: bool) -> list[str]:
        """What goes before the launcher's path on a command line."""


class Bubblewrap:
    root = ""
    own_processes = 2

    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace

    def prefix(self, readable: Sequence[str], writable: Sequence[str], building: bool) -> list[str]:
        def mount(option: str, name: str) -> list[str]:
            return [option, str(self._workspace / name), f"/{name}"]

        command = _bwrap(readable) + mount("--ro-bind", "launcher")
        for path in writable:
            command += ["--bind", path, path]
        if building:
            command += mount("--ro-bind", "src") + mount("--bind", "out")
        else:
            command += mount("--ro-bind", "out")
        # Both would otherwise be writable memory that nobody measures.
        return command + ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/"]


class BareMachine:
    own_processes = 1

    def __init__(self, workspace: Path) -> None:
        self.root = str(workspace)

    def prefix(self, readable: Sequence[str], writable: Sequence[str], building: bool) -> list[str]:
        return []


def choose_sandbox(workspace: Path, source: bytes) -> Sandbox:
    trouble = bubblewrap_trouble()
    if trouble is None:
        return Bubblewrap(workspace)
    if hashlib.sha256(source).digest() in _bundled_digests():
        return BareMachine(workspace)
    raise JudgeFault(f"bubblewrap cannot run here, so only the bundled samples do: {trouble}")


def bubblewrap_trouble() -> str | None:
    """Why bubblewrap cannot run on this machine, or None if it can."""
    try:
        trial = subprocess.run(
            [*_bwrap([]), "/bin/true"], stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
    except OSError as error:
        return str(error)
    if trial.returncode != 0:
        return trial.stderr.strip() or f"bwrap exited with status {trial.returncode}"
    return None


def _bwrap(readable: Sequence[str]) -> list[str]:
    command = [shutil.which("bwrap") or "bwrap", *ISOLATION]
    settings = [str(path) for pattern in TOOL_SETTINGS for path in Path("/etc").glob(pattern)]
    for path in (*SYSTEM_FILES, *settings, *readable):
        command += ["--ro-bind-try", path, path]
    return command


def _bundled_digests() -> set[bytes]:
    paths = [sample.path for sample in SAMPLES.values()] + list(PROBES_FOLDER.glob("probe.*"))
    return {hashlib.sha256(path.read_bytes()).digest() for path in paths if path.exists()}
