#!/usr/bin/env python3
"""Sends a grader's job to another machine, where ssh_receive.py takes it.

See docs/guides/wrappers.md.

usage: ssh_send.py [SSH_OPTION...] USER@HOST [COMMAND]

The far side's answer, messages and exit status become this program's.
"""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import IO, Any

SSH = ["ssh", "-T", "-oBatchMode=yes", "-oConnectTimeout=10", "-oServerAliveInterval=15"]


def pack(job: dict[str, Any], parcel: IO[bytes]) -> None:
    """Replaces the job's paths with their names in the parcel. A probe has none."""
    with zipfile.ZipFile(parcel, "w", strict_timestamps=False) as archive:
        if source := job.get("source"):
            job["source"] = f"source/{Path(source).name}"
            archive.write(source, job["source"])
        if package := job.get("package"):
            job["package"] = "package"
            for path in (Path(package), *Path(package).rglob("*")):
                archive.write(path, "package" / path.relative_to(package))


def main(destination: list[str]) -> int:
    job = json.load(sys.stdin.buffer)
    if "runs" in job:
        sys.exit("ssh_send.py carries a grader's jobs, and this backend has kind: executor")

    with tempfile.TemporaryFile(dir=os.getcwd()) as parcel:
        pack(job, parcel)
        header = json.dumps({"job": job, "parcelBytes": parcel.tell()})
        parcel.seek(0)
        ssh = subprocess.Popen([*SSH, *destination], stdin=subprocess.PIPE)
        assert ssh.stdin
        with contextlib.suppress(BrokenPipeError):  # ssh says why
            ssh.stdin.write(header.encode() + b"\n")
            shutil.copyfileobj(parcel, ssh.stdin)
            ssh.stdin.flush()
    # The input stays open. Its end tells the far side that we have been killed.
    return ssh.wait()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)
