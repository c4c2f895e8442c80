#!/usr/bin/env python3
"""Written by aj-gateway. DOMjudge calls it as a problem's output validator or interactor.

DOMjudge tells a validator nothing of a test but its two files. So the answer's file starts with a
line of JSON about the test, and an interactor's input follows that, out of the solution's reach."""

import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Dict, List

import validator

HERE = Path(__file__).resolve().parent
SECONDS = 25  # DOMjudge's own limit is 30, and past it the problem is switched off
ACCEPTED, WRONG = 42, 43


def limit_program() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))


def call_program(
    settings: Dict[str, Any], test: Dict[str, Any], files: List[Path], said: Path
) -> validator.Report:
    is_interactor = settings["role"] == "interactor"
    if settings["source"].endswith(".py"):
        command = [sys.executable, str(HERE / settings["source"])]
    elif (HERE / "program").exists():
        command = [str(HERE / "program")]
    else:
        log = (HERE / "compiler.txt").read_bytes().decode(errors="replace")
        return {"broken": "it does not compile: " + log}
    with said.open("wb") as answer:
        program = subprocess.Popen(
            command + [str(path) for path in files],
            stdin=None if is_interactor else subprocess.DEVNULL,
            stdout=None if is_interactor else answer,
            stderr=subprocess.DEVNULL,
            env={"AJ_TEST": test["name"], "AJ_GROUP": str(test["group"]), "LANG": "C.UTF-8"},
            preexec_fn=limit_program,
        )
    for stream in 0, 1:  # the solution must see the end when an interactor closes its own
        os.dup2(2, stream)
    try:
        program.wait(SECONDS + settings["solutionSeconds"] * is_interactor)
    except subprocess.TimeoutExpired:
        program.kill()
    return validator.pass_on(program.wait(), said.read_bytes())


def validate(input_path: Path, answer_path: Path, scratch: Path) -> validator.Report:
    settings = json.loads((HERE / "settings.json").read_text())
    expected, output, said = scratch / "answer", scratch / "output", scratch / "said"
    with answer_path.open("rb") as packed:
        test = json.loads(packed.readline())
        if "role" not in settings:
            report = validator.compare(sys.stdin.buffer.read(), packed.read())
            return {"test": test["name"], **report}
        if settings["role"] == "interactor":
            input_path, output = scratch / "input", said
        else:
            with output.open("wb") as copy:
                shutil.copyfileobj(sys.stdin.buffer, copy)
        if "inputBytes" in test:
            input_path.write_bytes(packed.read(test["inputBytes"]))
        if test["hasAnswer"]:
            expected.write_bytes(packed.read())
    files = [input_path, output, expected]
    return {"test": test["name"], **call_program(settings, test, files, said)}


def main() -> int:
    input_path, answer_path, feedback = (Path(path).resolve() for path in sys.argv[1:4])
    with tempfile.TemporaryDirectory(dir=feedback) as scratch:
        report = validate(input_path, answer_path, Path(scratch))
    (feedback / "judgemessage.txt").write_bytes(validator.encode(report).encode() + b"\n")
    return ACCEPTED if validator.passes(report) else WRONG


if __name__ == "__main__":
    sys.exit(main())
