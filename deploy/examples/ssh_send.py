#!/usr/bin/env python3
"""Carries a call of the `command` adapter to another machine, where ssh_receive.py takes it.

See docs/guides/wrappers.md.

usage: ssh_send.py [SSH_OPTION...] USER@HOST [COMMAND]

The far side's answer, outputs, messages and exit status become this program's. The two sides take
turns, each with a line of JSON and then the bytes that it announces:

    here   {job, root, files: [{path, bytes, sha256, isKept}], folders, outputs}
    there  the numbers of the files that it lacks
    here   those files
    there  the sizes of the answer and of each output, with null for one that is missing; and those
"""

import contextlib
import hashlib
import json
import os
import secrets
import shutil
import subprocess
import sys
from pathlib import Path
from typing import IO, Any

Document = dict[str, Any]

SSH = ["ssh", "-T", "-oBatchMode=yes", "-oConnectTimeout=10", "-oServerAliveInterval=15"]
PIECE_BYTES = 1 << 16
MAX_LINE_BYTES = 1 << 20
MAX_OUTPUT_BYTES = 256 << 20


def checksum(path: str) -> str:
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while piece := file.read(PIECE_BYTES):
            digest.update(piece)
    return digest.hexdigest()


class Parcel:
    """A job's files. The job's paths get `root` before them, which the far side replaces."""

    def __init__(self, job: Document) -> None:
        self.job = job
        self.root = f"/{secrets.token_hex(16)}"
        self.is_kept: dict[str, bool] = {}  # by path: whether a later job may want the file
        self.folders: list[str] = []
        self.outputs: list[str] = []

        if package := job.get("package"):
            for path in (Path(package), *Path(package).rglob("*")):
                if path.is_dir():
                    self.folders.append(str(path))
                else:
                    self.is_kept[str(path)] = True
            self.move(job, "package")
        for test in job.get("tests", []):
            self.move(test, "input", "output")
        for program in (job, job.get("checker", {}), job.get("interactor", {})):
            program.pop("build", None)  # a path on this machine
            if "source" in program:
                self.is_kept.setdefault(program["source"], program.get("trusted", False))
                self.move(program, "source")
        for run in job.get("runs", []):
            self.add_run(run)

    def move(self, owner: Document, *members: str) -> None:
        for member in owner.keys() & set(members):
            owner[member] = self.root + owner[member]

    def add_run(self, run: Document) -> None:
        self.is_kept |= {path: True for path in [*run["files"], run.get("stdin")] if path}
        self.outputs += [run[member] for member in ("stdout", "answer") if member in run]
        self.move(run, "stdin", "stdout", "answer")
        for member in ("argv", "files"):
            run[member] = [self.root + word if word[:1] == "/" else word for word in run[member]]
        if "interactor" in run:
            self.add_run(run["interactor"])

    def header(self) -> Document:
        files = [
            {"path": path, "bytes": os.path.getsize(path), "sha256": checksum(path), "isKept": kept}
            for path, kept in self.is_kept.items()
        ]
        places = {"folders": self.folders, "outputs": self.outputs}
        return {"job": self.job, "root": self.root, "files": files, **places}


def read_line(stream: IO[bytes]) -> Any:
    line = stream.readline(MAX_LINE_BYTES)
    if not line:
        raise EOFError
    try:
        return json.loads(line)
    except ValueError:
        sys.exit(f"the far side wrote {line[:200]!r}; only ssh_receive.py may print there")


def copy_exactly(source: IO[bytes], target: IO[bytes], size: int) -> None:
    if not 0 <= size <= MAX_OUTPUT_BYTES:
        sys.exit(f"the far side announces an output of {size} bytes")
    while size:
        piece = source.read(min(size, PIECE_BYTES))
        if not piece:
            raise EOFError
        size -= target.write(piece)


def converse(parcel: Parcel, to_far: IO[bytes], from_far: IO[bytes]) -> None:
    to_far.write(json.dumps(parcel.header()).encode() + b"\n")
    to_far.flush()
    paths = list(parcel.is_kept)
    for number in read_line(from_far):
        with open(paths[number], "rb") as file:
            shutil.copyfileobj(file, to_far)
    to_far.flush()

    answer_size, *sizes = read_line(from_far)
    copy_exactly(from_far, sys.stdout.buffer, answer_size)
    for path, size in zip(parcel.outputs, sizes):
        if size is not None:
            with open(path, "wb") as file:
                copy_exactly(from_far, file, size)


def main(destination: list[str]) -> int:
    parcel = Parcel(json.load(sys.stdin.buffer))
    ssh = subprocess.Popen([*SSH, *destination], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert ssh.stdin and ssh.stdout
    # The input stays open. Its end tells the far side that we have been killed.
    with contextlib.suppress(BrokenPipeError, EOFError):  # ssh or the far side says why
        converse(parcel, ssh.stdin, ssh.stdout)
        return ssh.wait()
    return ssh.wait() or 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)
