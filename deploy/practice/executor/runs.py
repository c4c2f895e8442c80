"""Turns one of a request's `runs` into one of the answer's."""

import math
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any

from .execution import Ending, Execution
from .limits import Breach
from .program import Program


def run_alone(program: Program, run: dict[str, Any]) -> dict[str, Any]:
    # The input is a copy, since a program can reopen it for writing through /proc.
    with program.scratch_file() as stdin, open(run["stdout"], "wb") as stdout:
        with open(run["stdin"], "rb") as original:
            shutil.copyfileobj(original, stdin)
        stdin.seek(0)
        ending = program.start(run, stdin, stdout, output=stdout).finish()
    return {"id": run["id"], **_report(ending)}


def run_joined(solution: Program, interactor: Program, run: dict[str, Any]) -> dict[str, Any]:
    answer_path = run["interactor"]["answer"]
    with open(answer_path, "wb") as answer:
        questions_in, questions_out = _pipe()
        replies_in, replies_out = _pipe()
        # These copies must be closed before the wait, or neither side sees the other's end.
        with questions_out, replies_out:
            sides = [
                solution.start(run, questions_in, replies_out, output=None),
                interactor.start(
                    run["interactor"], replies_in, questions_out, answer, writable=[answer_path]
                ),
            ]
        with ThreadPoolExecutor(len(sides)) as watchers:
            solutions, interactors = watchers.map(_finish, sides, (questions_in, replies_in))
    return {"id": run["id"], **_report(solutions), "interactor": _report(interactors)}


def _finish(side: Execution, incoming: IO[bytes]) -> Ending:
    """What the other side still writes is dropped. A closed pipe would kill it for that."""
    with incoming, open(os.devnull, "wb") as nowhere:
        ending = side.finish()
        shutil.copyfileobj(incoming, nowhere)
    return ending


def _pipe() -> tuple[IO[bytes], IO[bytes]]:
    reading, writing = os.pipe()
    return open(reading, "rb"), open(writing, "wb")


def _report(ending: Ending) -> dict[str, Any]:
    return {
        **_status(ending),
        "timeMs": math.ceil(round(ending.usage.cpu_seconds * 1000, 3)),
        "memoryBytes": ending.usage.memory_bytes,
    }


def _status(ending: Ending) -> dict[str, Any]:
    if ending.breach is Breach.MEMORY:
        return {"status": "memoryLimit"}
    if ending.breach is Breach.OUTPUT:
        return {"status": "outputLimit"}
    if ending.breach and ending.breach is not Breach.PROCESSES:
        return {"status": "timeLimit", "limit": ending.breach.value}
    # Too many processes have no status of their own: that shows as the kill which it caused.
    if ending.exit_code < 0:
        return {"status": "signalled", "signal": -ending.exit_code}
    return {"status": "exited", "exitCode": ending.exit_code}
