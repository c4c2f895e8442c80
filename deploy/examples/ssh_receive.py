#!/usr/bin/env python3
"""Takes a call from ssh_send.py, which describes what they say to each other, and gives it to a
grader or an executor on this machine.

See docs/guides/wrappers.md.

usage: ssh_receive.py JUDGE [ARGUMENT...]

sshd does not end a command whose client has gone. So this watches its input, and when that ends,
it kills the judge's process group and removes the job's files.
"""

import contextlib
import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import IO, Any

Document = dict[str, Any]

PIECE_BYTES = 1 << 16
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "aj-gateway")
CACHE_BYTES = 2 << 30


def say(value: Any) -> None:
    print(json.dumps(value), flush=True)


def place_of(root: Path, path: str) -> Path:
    """It is never outside the root."""
    place = root / os.path.normpath(f"/{path}").lstrip("/")
    place.parent.mkdir(parents=True, exist_ok=True)
    return place


def copy_checked(source: IO[bytes], target: Path, file: Document) -> bool:
    digest, left = hashlib.sha256(), file["bytes"]
    with target.open("wb") as copy:
        while left and (piece := source.read(min(left, PIECE_BYTES))):
            digest.update(piece)
            left -= copy.write(piece)
    return bool(digest.hexdigest() == file["sha256"])


def take_from_cache(file: Document, target: Path) -> bool:
    """The judge gets a copy, so that nothing it does can change a later job's files."""
    kept = CACHE / os.path.basename(file["sha256"])
    with contextlib.suppress(OSError), kept.open("rb") as source:
        os.utime(kept)
        return copy_checked(source, target, file)
    return False


def trim_cache() -> None:
    """The files that were used longest ago go first."""
    room = CACHE_BYTES
    for entry in sorted(os.scandir(CACHE), key=lambda entry: -entry.stat().st_mtime):
        room -= entry.stat().st_blocks * 512
        if room < 0:
            os.unlink(entry)


def keep_in_cache(files: list[Document], root: Path) -> None:
    """A copy that is cut short fails its checksum, and is asked for again."""
    try:
        CACHE.mkdir(0o700, parents=True, exist_ok=True)
        for file in files:
            shutil.copyfile(place_of(root, file["path"]), CACHE / file["sha256"])
        with contextlib.suppress(FileNotFoundError):  # another call is trimming it
            trim_cache()
    except OSError as error:
        print(f"the files will have to cross again: {error}", file=sys.stderr)


def receive(header: Document, root: Path) -> None:
    for folder in header["folders"]:
        place_of(root, folder).mkdir(exist_ok=True)
    lacking = {
        number: file
        for number, file in enumerate(header["files"])
        if not take_from_cache(file, place_of(root, file["path"]))
    }
    say(list(lacking))
    for file in lacking.values():
        if not copy_checked(sys.stdin.buffer, place_of(root, file["path"]), file):
            sys.exit(f"{file['path']} did not arrive whole")
    if kept := [file for file in lacking.values() if file["isKept"]]:
        keep_in_cache(kept, root)


def kill_group(leader: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


def kill_when_abandoned(leader: int) -> None:
    with contextlib.suppress(ConnectionError):
        os.read(sys.stdin.fileno(), 1)
    kill_group(leader)


def run(command: list[str], job: str, folder: Path, answer: Path) -> int:
    with tempfile.TemporaryFile() as request, answer.open("wb") as output:
        request.write(job.encode() + b"\n")
        request.seek(0)
        judge = subprocess.Popen(
            command, stdin=request, stdout=output, cwd=folder, start_new_session=True
        )
    threading.Thread(target=kill_when_abandoned, args=[judge.pid], daemon=True).start()
    status = judge.wait()
    kill_group(judge.pid)  # a straggler would hold the connection open
    return status


def check_room(folder: Path) -> None:
    """A full disk may have cut an output short, or stopped a compiler."""
    with tempfile.TemporaryFile(dir=folder) as file:
        file.write(bytes(4096))


def send_back(paths: list[Path]) -> None:
    for path in paths:
        if path.is_symlink() or (path.exists() and not path.is_file()):
            sys.exit(f"the output {path.name} is not a regular file")
    sizes = [path.stat().st_size if path.exists() else None for path in paths]
    say(sizes)
    for path, size in zip(paths, sizes):
        if size:
            with path.open("rb") as file:
                sys.stdout.buffer.write(file.read(size))


def serve(command: list[str], folder: Path) -> int:
    header = json.loads(sys.stdin.buffer.readline())
    if "files" not in header:
        sys.exit("ssh_send.py is of an older release than ssh_receive.py; copy both anew")
    root, answer = folder / "files", folder / "answer"
    receive(header, root)
    outputs = [place_of(root, path) for path in header["outputs"]]
    if not header["job"]:  # a probe
        say([0])
        return 0

    job = json.dumps(header["job"]).replace(header["root"], json.dumps(str(root))[1:-1])
    status = run(command, job, folder, answer)
    if status == 0:
        check_room(folder)
        send_back([answer, *outputs])
    return status


def main(name: str, *arguments: str) -> int:
    program = shutil.which(name)
    if not program:
        sys.exit(f"{name} is missing on the far side, or is not executable")
    try:
        with tempfile.TemporaryDirectory(prefix="aj-job-") as folder:
            return serve([os.path.abspath(program), *arguments], Path(folder))
    except OSError as error:
        sys.exit(f"on the far side: {error}")


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
