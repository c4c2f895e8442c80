"""One program: built once in a workspace of its own, then started for each run."""

import os
import re
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

from . import JudgeFault
from .execution import Ending, Execution, Task, build_launcher
from .languages import Language
from .limits import BUILD_LIMITS, run_limits
from .sandbox import choose_sandbox

NOT_STARTED = (126, 127)  # a shell's exit codes for a tool that is missing or cannot run

# How a driver says that its assembler or linker met the limit on files. It decides no verdict.
FILE_TOO_LARGE = re.compile(r"^[\w+-]+: .*File size limit exceeded", re.MULTILINE)


class CompileError(Exception):
    """The source is at fault. The message is the compiler's."""


class Program:
    def __init__(
        self, workspace: Path, language: Language, source: bytes, kept_build: Path | None = None
    ) -> None:
        self._kept_build = kept_build
        self._workspace = workspace
        self._language = language
        self._source = source
        self._sandbox = choose_sandbox(workspace, source)

    def build(self) -> str:
        """Returns the compiler's messages."""
        (self._workspace / "src").mkdir()
        (self._workspace / "out").mkdir()
        if self._kept_build and self._kept_build.exists():
            return self._unpack_build(self._kept_build)
        build_launcher(self._workspace)
        ending, messages = self._compile(self._source)
        if _succeeded(ending):
            if self._kept_build:
                self._pack_build(self._kept_build, messages)
            return messages
        self._check_compiler(ending, messages)
        raise CompileError(messages)

    def start(
        self,
        run: dict[str, Any],
        stdin: IO[bytes],
        stdout: IO[bytes],
        output: IO[bytes] | None,
        writable: Sequence[str] = (),
    ) -> Execution:
        """`run` is one of a request's `runs`, or its `interactor`."""
        task = Task(
            command=self._located(self._language.run) + run["argv"],
            limits=run_limits(run["timeMs"], run["memoryBytes"], run["outputBytes"]),
            stdin=stdin,
            stdout=stdout,
            output=output,
            env={"AJ_MEMORY_MIB": str(run["memoryBytes"] >> 20), **run.get("env", {})},
            readable=run["files"],
            writable=writable,
            joins_stderr=run.get("joinStderr", False),
        )
        return Execution(self._sandbox, task)

    def scratch_file(self) -> IO[bytes]:
        return tempfile.TemporaryFile(dir=self._workspace)

    def _pack_build(self, path: Path, messages: str) -> None:
        files = [self._workspace / "launcher", *(self._workspace / "out").rglob("*")]
        if any(file.is_symlink() for file in files):
            return  # an archive would hold what it points to
        draft = path.with_name(f"{path.name}.{os.getpid()}")
        with zipfile.ZipFile(draft, "w") as archive:
            archive.writestr("messages", messages)
            for file in files:
                archive.write(file, file.relative_to(self._workspace))
        draft.rename(path)

    def _unpack_build(self, path: Path) -> str:
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                os.chmod(archive.extract(member, self._workspace), 0o700)
            return archive.read("messages").decode()

    def _check_compiler(self, failure: Ending, messages: str) -> None:
        """A compiler that lacks one of its parts fails just as a bad source does."""
        if self._language.empty_program is not None:
            ending, complaint = self._compile(self._language.empty_program.encode())
            if not _succeeded(ending):
                raise JudgeFault(f"the compiler fails on an empty program too: {complaint.strip()}")
        elif failure.exit_code in NOT_STARTED:
            raise JudgeFault(f"the build line cannot be run: {messages.strip()}")

    def _compile(self, source: bytes) -> tuple[Ending, str]:
        (self._workspace / self._language.source_path).write_bytes(source)
        with open(os.devnull, "rb") as nothing, self.scratch_file() as log:
            task = Task(
                command=self._located(self._language.build),
                limits=BUILD_LIMITS,
                stdin=nothing,
                stdout=log,
                output=log,
                env={
                    "TMPDIR": f"{self._sandbox.root}/out",
                    "AJ_MEMORY_MIB": str(BUILD_LIMITS.memory_bytes >> 20),
                },
                building=True,
            )
            ending = Execution(self._sandbox, task).finish()
            log.seek(0)
            messages = log.read().decode(errors="replace").replace(str(self._workspace), "")
        if ending.breach:
            messages += f"\nThe build went over its {ending.breach.value} limit.\n"
        elif ending.exit_code != 0 and FILE_TOO_LARGE.search(messages):
            messages += "\nThe build went over its limit on the size of the program.\n"
        return ending, messages

    def _located(self, command: list[str]) -> list[str]:
        return [word.replace("{root}", self._sandbox.root) for word in command]


def _succeeded(ending: Ending) -> bool:
    return ending.exit_code == 0 and not ending.breach
