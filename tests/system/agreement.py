#!/usr/bin/env python3
"""Judges the same packages and solutions on each backend of a configuration, and prints the table
of docs/judges/agreement.md. It fails if a backend that takes a job gives another result."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from support.agreement import CASES
from support.cli import aj

AGREES, UNFIT = "yes", "unfit"
SIGNS_OF_UNFITNESS = ("is unfit", "no backend")


def judge(config, backend, case, folder):
    """A cell, and what is to be said about it."""
    source = folder / ("main.py" if case.language == "python3" else "main.c")
    source.write_text(case.source)
    (folder / "package.zip").write_bytes(case.package)
    options = ["--language", case.language, "--backend", backend, "--json", "-c", config]
    done = aj("judge", folder / "package.zip", source, *options)
    if not done.stdout:
        sys.exit(done.stderr)
    answer = json.loads(done.stdout)
    if reason := answer.get("failureReason"):
        return UNFIT if any(sign in reason for sign in SIGNS_OF_UNFITNESS) else "FAILED", reason
    return case.disagreement(answer, answer["details"]) or AGREES, None


def print_table(columns):
    rows = [["Solution", "Expected", *columns], ["---"] * (2 + len(columns))]
    for case in CASES:
        cells = [column[case.name][0] for column in columns.values()]
        rows.append([case.name, f"{case.verdict}, {case.score:g}", *cells])
    print(*(f"| {' | '.join(row)} |" for row in rows), "", sep="\n")
    for backend, column in columns.items():
        for reason in sorted({reason for _, reason in column.values() if reason}):
            print(f"- {backend}: {reason}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path)
    parser.add_argument("backends", nargs="*", metavar="backend")
    parser.add_argument(
        "--keep", type=Path, metavar="FILE", help="keeps the columns, for judges that run in turn"
    )
    options = parser.parse_args()
    columns = json.loads(options.keep.read_text()) if options.keep and options.keep.exists() else {}
    with tempfile.TemporaryDirectory() as folder:
        for backend in options.backends:
            columns[backend] = {
                case.name: judge(options.config, backend, case, Path(folder)) for case in CASES
            }
    if options.keep:
        options.keep.write_text(json.dumps(columns))
    print_table(columns)
    cells = {cell for column in columns.values() for cell, _ in column.values()}
    return 0 if cells <= {AGREES, UNFIT} else 1


if __name__ == "__main__":
    sys.exit(main())
