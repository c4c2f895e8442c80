#!/usr/bin/env python3
"""Takes a job from ssh_send.py, and gives it to a grader on this machine.

See docs/guides/wrappers.md.

usage: ssh_receive.py GRADER [ARGUMENT...]

sshd does not end a command whose client has gone. So this watches its input, and when that ends,
it kills the grader's process group and removes the job's files.
"""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import zipfile
from pathlib import Path
from typing import Any

PIECE_BYTES = 1 << 16


def receive(folder: Path) -> dict[str, Any]:
    """The job, with its files in the folder."""
    header = json.loads(sys.stdin.buffer.readline())
    left = header["parcelBytes"]
    with tempfile.TemporaryFile() as parcel:
        while left:
            piece = sys.stdin.buffer.read(min(left, PIECE_BYTES))
            if not piece:
                sys.exit("the connection ended before the job had arrived")
            left -= parcel.write(piece)
        zipfile.ZipFile(parcel).extractall(folder)

    job: dict[str, Any] = header["job"]
    for member in job.keys() & {"source", "package"}:
        job[member] = str(folder / job[member])
    return job


def kill_group(leader: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


def kill_when_abandoned(leader: int) -> None:
    with contextlib.suppress(ConnectionError):
        os.read(sys.stdin.fileno(), 1)
    kill_group(leader)


def run(command: list[str], job: dict[str, Any], folder: Path) -> int:
    with tempfile.TemporaryFile() as request:
        request.write(json.dumps(job).encode())
        request.seek(0)
        grader = subprocess.Popen(command, stdin=request, cwd=folder, start_new_session=True)
    threading.Thread(target=kill_when_abandoned, args=[grader.pid], daemon=True).start()
    status = grader.wait()
    kill_group(grader.pid)  # a straggler would hold the connection open
    return status


def main(name: str, *arguments: str) -> int:
    program = shutil.which(name)
    if not program:
        sys.exit(f"{name} is missing on the far side, or is not executable")
    with tempfile.TemporaryDirectory(prefix="aj-job-") as folder:
        job = receive(Path(folder))
        is_probe = not job
        return 0 if is_probe else run([os.path.abspath(program), *arguments], job, Path(folder))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
