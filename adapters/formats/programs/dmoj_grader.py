"""Written by aj-gateway. DMOJ loads it as a problem's `custom_judge`. The solution and the
package's checker or interactor run in DMOJ's sandbox, and only this file runs outside it.

The limits come with each submission, in `meta`, so one folder serves them all."""

import contextlib
import os
import resource
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Dict, Tuple

from dmoj.cptbox.filesystem_policies import RecursiveDir
from dmoj.error import CompileError
from dmoj.graders.standard import StandardGrader
from dmoj.result import Result
from dmoj.utils.helper_files import compile_with_auxiliary_files

Report = Dict[str, Any]

OUTPUT_BYTES = 64 << 20
PROGRAM_SECONDS = 30
PROGRAM_KIB = 512 << 10
BUILD_SECONDS = 50  # DMOJ gives a submission up after a minute of silence

# A checker from `aj-gateway import` runs the original one in a child process.
PROGRAM_CALLS = ["fork", "vfork", "wait4", "waitid", "memfd_create", "clock_nanosleep", "readv"]


class Grader(StandardGrader):  # type: ignore[misc]
    def __init__(self, judge: Any, problem: Any, language: str, source: bytes) -> None:
        super().__init__(judge, problem, language, source)
        self.validator = problem.load_checker("validator.py")
        self.role = problem.config["aj_role"]
        self.program: Any = None
        self.build_log = ""

    def grade(self, case: Any) -> Any:
        if self.role and not self.program and not self.build_log:
            self.build_program()
        with tempfile.TemporaryDirectory() as scratch:
            if self.build_log:
                report = {"broken": "it does not compile: " + self.build_log}
            elif self.role == "interactor":
                report = self.interact(case, Path(scratch).resolve())
            else:
                report = self.run_and_check(case, Path(scratch).resolve())
        case.free_data()
        is_right = self.validator.passes(report) and not report["exitCode"]
        return Result(
            case,
            result_flag=Result.AC if is_right else Result.WA,
            points=case.points * is_right,
            extended_feedback=self.validator.encode({"test": case.config["aj_test"], **report}),
        )

    def build_program(self) -> None:
        source = os.path.join(self.problem.root_dir, self.problem.config["aj_source"])
        try:
            self.program = compile_with_auxiliary_files(
                [source], [], self.problem.meta["aj_executor"], BUILD_SECONDS
            )
        except CompileError as refusal:
            self.build_log = str(refusal) or "no message"
            return
        self.program.syscalls = [*self.program.syscalls, *PROGRAM_CALLS]
        self.program.nproc = -1
        self.program.fsize = OUTPUT_BYTES

    def limits(self, case: Any) -> Any:
        return self.problem.meta["aj_limits"][str(case.config["aj_group"])]

    def start_solution(self, case: Any, stdin: Any, stdout: Any) -> Any:
        limits = self.limits(case)
        with open(os.devnull, "wb") as nowhere:
            solution = self._current_proc = self.binary.launch(
                time=limits["wallSeconds"],
                wall_time=limits["wallSeconds"],
                memory=limits["memoryKiB"],
                stdin=stdin,
                stdout=stdout,
                stderr=nowhere,
            )
        # DMOJ's own limit counts time spent waiting, for an interactor or for a processor.
        with contextlib.suppress(OSError):
            seconds = limits["cpuSeconds"]
            resource.prlimit(solution.pid, resource.RLIMIT_CPU, (seconds, seconds + 1))
        return solution

    def describe_run(self, solution: Any, is_flooding: bool = False) -> Report:
        code = solution.wait()
        if solution.protection_fault:
            code = -signal.SIGSYS
        report = {
            "exitCode": 128 - code if code < 0 else code,
            "timeMs": int(solution.cpu_time * 1000) + 1,
            "memoryBytes": (solution.max_memory or 0) * 1024,
        }
        stops = {
            "memory": solution.is_mle,
            "output": is_flooding,
            "cpu": code == -signal.SIGXCPU,
            "wall": solution.is_tle,
        }
        return {**report, "stopped": next((name for name in stops if stops[name]), None)}

    def start_program(self, case: Any, scratch: Path, second: Path, **streams: Any) -> Any:
        files = [scratch / "input", second, scratch / "answer"]
        if case.config["in"]:
            files[0].write_bytes(case.input_data())
        if case.config["out"]:
            files[2].write_bytes(case.output_data())
        variables = {"AJ_TEST": case.config["aj_test"], "AJ_GROUP": str(case.config["aj_group"])}
        self.program.get_env = lambda: {**type(self.program).get_env(self.program), **variables}
        self.program.write_fs = [RecursiveDir(str(scratch))]
        seconds = PROGRAM_SECONDS + self.limits(case)["wallSeconds"] * (self.role == "interactor")
        with open(os.devnull, "wb") as nowhere:
            return self.program.launch(
                *map(str, files),
                time=seconds,
                memory=PROGRAM_KIB,
                stderr=nowhere,
                extra_fs=[RecursiveDir(str(scratch))],
                **streams,
            )

    def run(self, case: Any) -> Tuple[Report, bytes]:
        solution = self.start_solution(case, case.input_data_io(), subprocess.PIPE)
        with solution.stdout:
            output = solution.stdout.read(OUTPUT_BYTES + 1)
            if len(output) > OUTPUT_BYTES:
                solution.kill()
        return self.describe_run(solution, len(output) > OUTPUT_BYTES), output[:OUTPUT_BYTES]

    def run_and_check(self, case: Any, scratch: Path) -> Report:
        report, output = self.run(case)
        if not self.role:
            return {**report, **self.validator.compare(output, case.output_data())}
        (scratch / "output").write_bytes(output)
        with open(os.devnull, "rb") as nothing, (scratch / "said").open("wb") as said:
            checker = self.start_program(
                case, scratch, scratch / "output", stdin=nothing, stdout=said
            )
        return {**report, **self.validator.pass_on(checker.wait(), (scratch / "said").read_bytes())}

    def interact(self, case: Any, scratch: Path) -> Report:
        said = scratch / "said"
        said.touch()
        with contextlib.ExitStack() as ends:
            to_interactor, to_solution = os.pipe(), os.pipe()
            for end in *to_interactor, *to_solution:
                ends.callback(os.close, end)
            interactor = self.start_program(
                case, scratch, said, stdin=to_interactor[0], stdout=to_solution[1]
            )
            solution = self.start_solution(case, to_solution[0], to_interactor[1])
        report = self.describe_run(solution)
        return {**report, **self.validator.pass_on(interactor.wait(), said.read_bytes())}
