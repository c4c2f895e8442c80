#!/usr/bin/env python3
"""Connects a judge that takes its work from a spool directory. It is the backend's `command`,
`poll` and `list`.

See docs/guides/wrappers.md. It needs script_wrapper.py in the same folder.

usage: spool_wrapper.py [--encoding NAME] SPOOL

SPOOL/in/JOB.PROBLEM.LANGUAGE   a source; the judge removes it when its report is complete
SPOOL/out/JOB.PROBLEM.LANGUAGE  the report, as script_wrapper.py reads it
SPOOL/problems/PROBLEM/         with name.txt and statement.txt, .pdf or .html, if it has them
SPOOL/sent/JOB/                 this program's record of a job
"""

import contextlib
import errno
import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from script_wrapper import Document, make_parser, read_report

WORD = re.compile(r"\w[\w+-]{0,63}", re.ASCII)


def write_durably(path: Path, contents: bytes) -> None:
    with path.open("wb") as file:
        file.write(contents)
        file.flush()
        os.fchmod(file.fileno(), 0o644)  # the judge is another user
        os.fsync(file.fileno())


def make_record(record: Path, source: Path, ticket: str) -> None:
    """It appears whole, and never replaces one that is there."""
    record.parent.mkdir(exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=".draft-", dir=record.parent))
    try:
        write_durably(draft / "source", source.read_bytes())
        write_durably(draft / "ticket", ticket.encode())
        draft.rename(record)
    except OSError as error:
        shutil.rmtree(draft)
        if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
            raise


def submit(spool: Path, job: Document) -> Document:
    """The source leaves the record by one rename. So wherever an earlier call was killed, and even
    if it still runs, the judge gets the job once."""
    words = [job["jobId"], job.get("problem", ""), job.get("language", "")]
    if not all(map(WORD.fullmatch, words)):
        return {"refused": "it needs a problem and a language of letters, digits, _, + and -"}
    record = spool / "sent" / job["jobId"]
    if not record.exists():
        if job["problem"] not in os.listdir(spool / "problems"):
            return {"refused": f"the judge has no problem {job['problem']}"}
        make_record(record, Path(job["source"]), ".".join(words))
    ticket = (record / "ticket").read_text()
    try:
        (record / "source").rename(spool / "in" / ticket)
    except FileNotFoundError:
        if (record / "source").exists():
            raise
    return {"ticket": ticket}


def poll(spool: Path, tickets: list[str], encoding: str) -> Document:
    """A report that cannot be read fails its own job, and no other."""
    waiting = set(os.listdir(spool / "in"))
    results: Document = {}
    for ticket in set(tickets) - waiting:
        try:
            with contextlib.suppress(FileNotFoundError):
                results[ticket] = read_report((spool / "out" / ticket).read_bytes(), encoding)
        except ValueError as error:
            results[ticket] = {"refused": str(error)}
    return {"results": results}


def describe_problem(folder: Path, encoding: str) -> Document:
    problem = {"id": folder.name}
    for path in (folder / "statement.html", folder / "statement.pdf"):
        if path.exists():
            problem["statement"] = str(path)
    for member in ("name", "statement"):
        with contextlib.suppress(FileNotFoundError):
            text = (folder / f"{member}.txt").read_text(encoding, errors="replace")
            problem[member] = text.removeprefix("\ufeff").strip()
    return problem


def answer(spool: Path, question: Document, encoding: str) -> Document:
    if "jobId" in question:
        return submit(spool, question)
    if "tickets" in question:
        return poll(spool, question["tickets"], encoding)
    folders = sorted(path for path in (spool / "problems").iterdir() if path.is_dir())
    if not os.access(spool / "in", os.W_OK):
        sys.exit(f"cannot write in {spool / 'in'}")
    return {"problems": [describe_problem(f, encoding) for f in folders if WORD.fullmatch(f.name)]}


if __name__ == "__main__":
    parser = make_parser(__doc__)
    parser.add_argument("spool", type=Path)
    options = parser.parse_args()
    try:
        json.dump(answer(options.spool, json.load(sys.stdin.buffer), options.encoding), sys.stdout)
    except OSError as error:
        sys.exit(str(error))
