"""The practice judge's side of the `command` adapter: one JSON document in, one out."""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from . import JudgeFault
from .languages import find_language
from .program import CompileError, Program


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
    language = find_language(request["language"])
    source = Path(request["source"]).read_bytes()
    # The gateway removes the current folder, even if it has had to kill us.
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as workspace:
        program = Program(Path(workspace), language, source)
        try:
            messages = program.build()
        except CompileError as error:
            return {"compileError": str(error)}
        return {"compileLog": messages, "runs": [program.run(run) for run in request["runs"]]}
