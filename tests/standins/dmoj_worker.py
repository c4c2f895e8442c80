"""Grades one request on a problem that has a `custom_judge`, and prints the packets. It gives that
grader the few parts of judge-server 5.0 that it uses, and runs programs with no sandbox."""

import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import types
from collections import defaultdict
from pathlib import Path
from typing import Any

COMPILERS = {"C": ["gcc", "-xc"], "C11": ["gcc", "-xc"], "CPP17": ["g++", "-xc++"]}


class CompileError(Exception):
    pass


class Process:
    protection_fault = None
    is_tle = False

    def __init__(self, command: list[str], memory: int, **options: Any) -> None:
        # With a function to call it forks, so this process's peak of memory is not the child's.
        self._child = subprocess.Popen(command, preexec_fn=os.getpid, **options)
        self._memory = memory
        self.pid, self.stdout = self._child.pid, self._child.stdout

    def kill(self) -> None:
        os.kill(self.pid, signal.SIGKILL)

    def wait(self) -> int:
        _, status, usage = os.wait4(self.pid, 0)
        self.cpu_time, self.max_memory = usage.ru_utime, usage.ru_maxrss
        self.is_mle = self.max_memory > self._memory
        self._child.returncode = os.waitstatus_to_exitcode(status)
        return self._child.returncode


class Executor:
    syscalls: list[str] = []

    def __init__(self, language: str, source: bytes) -> None:
        self._folder = tempfile.TemporaryDirectory()
        path = Path(self._folder.name, "source")
        path.write_bytes(source)
        self._command = [sys.executable, "-S", str(path)]
        if language in COMPILERS:
            self._command = [f"{path}.bin"]
            command = [*COMPILERS[language], str(path), "-o", *self._command]
            if (built := subprocess.run(command, capture_output=True, text=True)).returncode:
                raise CompileError(built.stderr)

    def get_env(self) -> dict[str, str]:
        return {}

    def launch(self, *arguments: str, memory: int, **options: Any) -> Process:
        streams = {name: options[name] for name in ("stdin", "stdout", "stderr")}
        return Process([*self._command, *arguments], memory, env=self.get_env(), **streams)


class StandardGrader:
    def __init__(self, judge: None, problem: Any, language: str, source: bytes) -> None:
        self.problem, self.binary = problem, Executor(language, source)


class Result(types.SimpleNamespace):
    AC, WA = 0, 1

    def __init__(self, case: Any, **members: Any) -> None:
        super().__init__(**members)


def compile_with_auxiliary_files(paths: list[str], flags: Any, language: str, limit: int) -> Any:
    return Executor(language, Path(paths[0]).read_bytes())


def load(path: Path) -> Any:
    return types.SimpleNamespace(**runpy.run_path(str(path)))


def make_case(folder: Path, listed: dict[str, Any], points: int) -> Any:
    return types.SimpleNamespace(
        config=defaultdict(lambda: None, listed),
        points=points,
        input_data_io=lambda: (folder / listed["in"]).open("rb"),
        input_data=lambda: (folder / listed["in"]).read_bytes(),
        output_data=lambda: (folder / listed["out"]).read_bytes(),
        free_data=lambda: None,
    )


def grade(folder: Path, request: dict[str, Any]) -> list[dict[str, Any]]:
    config = defaultdict(lambda: None, json.loads((folder / "init.yml").read_text()))
    problem = types.SimpleNamespace(config=config, meta=request["meta"], root_dir=str(folder))
    problem.load_checker = lambda name: load(folder / name)
    try:
        grader = load(folder / "grader.py").Grader(
            None, problem, request["language"], request["source"].encode()
        )
    except CompileError as refusal:
        return [{"name": "compile-error", "log": str(refusal)}]
    cases = []
    for position, listed in enumerate(config["test_cases"] or (), 1):
        result = grader.grade(make_case(folder, listed, 1))
        case = {"position": position, "status": result.result_flag, "time": 0, "memory": 0}
        case |= {"points": result.points, "total-points": 1, "feedback": ""}
        cases.append(case | {"extended-feedback": result.extended_feedback})
    status = {"name": "test-case-status", "cases": cases}
    return [{"name": "grading-begin", "pretested": None}, status, {"name": "grading-end"}]


RecursiveDir = str

if __name__ == "__main__":
    modules = "cptbox.filesystem_policies error graders.standard result utils.helper_files"
    for name in modules.split():
        sys.modules[f"dmoj.{name}"] = sys.modules[__name__]
    print(json.dumps(grade(Path(sys.argv[1]), json.load(sys.stdin))))
