"""The practice judge's side of the `command` adapter: one JSON document in, one out."""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from . import JudgeFault
from .languages import find_language, follow_recipe
from .program import CompileError, Program
from .runs import run_alone, run_joined


def main(description: str | None) -> int:
    argparse.ArgumentParser(description=description).parse_args()
    try:
        answer = _judge(json.load(sys.stdin.buffer))
    except (JudgeFault, OSError) as fault:
        print(f"practice judge: {fault}", file=sys.stderr)
        return 1
    except (KeyError, TypeError, ValueError) as error:
        print(f"practice judge: that is no executor's request: {error!r}", file=sys.stderr)
        return 1
    print(json.dumps(answer))
    return 0


def _judge(request: dict[str, Any]) -> dict[str, Any]:
    # The gateway removes the current folder, even if it has had to kill us.
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder:
        program = _prepare(request, Path(folder, "program"))
        try:
            messages = program.build()
        except CompileError as error:
            return {"compileError": str(error)}
        if "interactor" not in request:
            runs = [run_alone(program, run) for run in request["runs"]]
            return {"compileLog": messages, "runs": runs}

        interactor = _prepare(request["interactor"], Path(folder, "interactor"))
        try:
            interactor.build()
        except CompileError as error:
            return {"interactorCompileError": str(error)}
        runs = [run_joined(program, interactor, run) for run in request["runs"]]
        return {"compileLog": messages, "runs": runs}


def _prepare(described: dict[str, Any], workspace: Path) -> Program:
    if recipe := described.get("recipe"):
        language = follow_recipe(recipe["file"], recipe["build"], recipe["start"])
    else:
        language = find_language(described["language"])
    workspace.mkdir()
    kept_build = Path(described["build"]) if "build" in described else None
    return Program(workspace, language, Path(described["source"]).read_bytes(), kept_build)
