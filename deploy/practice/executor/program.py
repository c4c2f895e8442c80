"""One submitted program: built once in a workspace, then run on each input."""

import math
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import IO, Any

from . import JudgeFault
from .execution import Ending, Task, build_launcher, execute
from .languages import Language
from .limits import BUILD_LIMITS, Breach, run_limits
from .sandbox import choose_sandbox


class CompileError(Exception):
    """The source is at fault. The message is the compiler's."""


class Program:
    def __init__(self, workspace: Path, language: Language, source: bytes) -> None:
        self._workspace = workspace
        self._language = language
        self._source = source
        self._sandbox = choose_sandbox(workspace, source)

    def build(self) -> str:
        """Returns the compiler's messages."""
        (self._workspace / "src").mkdir()
        (self._workspace / "out").mkdir()
        build_launcher(self._workspace)
        built, messages = self._compile(self._source)
        if built:
            return messages
        # A compiler that lacks one of its parts fails just as a bad source does.
        compiler_works, complaint = self._compile(self._language.empty_program.encode())
        if not compiler_works:
            raise JudgeFault(f"the compiler fails on an empty program too: {complaint.strip()}")
        raise CompileError(messages)

    def run(self, run: dict[str, Any]) -> dict[str, Any]:
        """Takes one of a request's `runs`, and returns one of the answer's."""
        # The input is a copy, since a program can reopen it for writing through /proc.
        with self._scratch_file() as stdin, open(run["stdout"], "wb") as stdout:
            with open(run["stdin"], "rb") as original:
                shutil.copyfileobj(original, stdin)
            stdin.seek(0)
            task = Task(
                command=self._located(self._language.run) + run["argv"],
                limits=run_limits(run["timeMs"], run["memoryBytes"], run["outputBytes"]),
                stdin=stdin,
                stdout=stdout,
                env=run.get("env", {}),
                readable=run["files"],
            )
            ending = execute(self._sandbox, task)
        return {
            "id": run["id"],
            **_status(ending),
            "timeMs": math.ceil(round(ending.usage.cpu_seconds * 1000, 3)),
            "memoryBytes": ending.usage.memory_bytes,
        }

    def _compile(self, source: bytes) -> tuple[bool, str]:
        (self._workspace / self._language.source_path).write_bytes(source)
        with self._scratch_file() as log:
            task = Task(
                command=self._located(self._language.build),
                limits=BUILD_LIMITS,
                stdin=subprocess.DEVNULL,
                stdout=log,
                env={"TMPDIR": f"{self._sandbox.root}/out"},
                building=True,
            )
            ending = execute(self._sandbox, task)
            log.seek(0)
            messages = log.read().decode(errors="replace").replace(str(self._workspace), "")
        if ending.breach:
            messages += f"\nThe build went over its {ending.breach.value} limit.\n"
        return ending.exit_code == 0 and not ending.breach, messages

    def _located(self, command: list[str]) -> list[str]:
        return [word.format(root=self._sandbox.root) for word in command]

    def _scratch_file(self) -> IO[bytes]:
        return tempfile.TemporaryFile(dir=self._workspace)


def _status(ending: Ending) -> dict[str, Any]:
    if ending.breach is Breach.MEMORY:
        return {"status": "memoryLimit"}
    if ending.breach is Breach.OUTPUT:
        return {"status": "outputLimit"}
    if ending.breach and ending.breach is not Breach.PROCESSES:
        return {"status": "timeLimit", "limit": ending.breach.value}
    # Too many processes have no status of their own: that shows as the kill which it caused.
    if ending.exit_code < 0:
        return {"status": "signalled", "signal": -ending.exit_code}
    return {"status": "exited", "exitCode": ending.exit_code}
