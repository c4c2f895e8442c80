"""The row on a contest's load, against the same compilations and runs made directly."""

import concurrent.futures
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from .contest_load import (
    MEMORY_MIB, TIME_MS, Problem, Solution, make_problems, make_solution, make_solutions,
)
from .figures import Amount, Figure, beyond
from .real_judges import PRACTICE_JUDGE, real_executors
from .stage import Bench, Stage
from .workload import CPP, Backend, Submission

# Seven, which shares no factor with the numbers of problems and kinds, so that all of them mix.
LANGUAGES = [CPP, "python3", CPP, "java", CPP, "python3", CPP]
STOP_SECONDS = TIME_MS // 1000 + 2  # where the official Runner stops a run
CORES = len(os.sched_getaffinity(0))

COMPILE_CPP = ["g++", "-O2", "-std=c++17", "-static", "-o", "program"]
JAVA = ["java", f"-Xmx{MEMORY_MIB}m", "-XX:+UseSerialGC", "-XX:-UsePerfData"]
COMMANDS = {
    CPP: (COMPILE_CPP, ["./program"]),
    "python3": (["/usr/bin/python3", "-m", "py_compile"], ["/usr/bin/python3", "main.py"]),
    "java": (["javac", "-J-XX:+UseSerialGC", "-J-XX:TieredStopAtLevel=1"], [*JAVA, "Main"]),
}


def _submission(solution: Solution) -> Submission:
    return Submission(solution.problem.package, solution.language, solution.source)


def _passes_directly(solution: Solution, test: str, folder: Path) -> bool:
    problem, output = solution.problem, folder / "output"
    given, due = (problem.folder / f"tests/{test}.{ending}" for ending in ("in", "out"))
    limit = ["prlimit", f"--cpu={STOP_SECONDS}"] if solution.kind == "slow" else []
    with given.open() as stdin, output.open("w") as stdout:
        run = subprocess.run([*limit, *COMMANDS[solution.language][1]], cwd=folder, stdin=stdin,
                             stdout=stdout, stderr=subprocess.DEVNULL)
    if problem.has_checker:
        answer = subprocess.check_output([problem.folder / "program", given, output, due])
        is_right = answer == b"OK\n"
    else:
        is_right = output.read_text() == due.read_text()
    return is_right and run.returncode == 0


def _is_accepted_directly(solution: Solution) -> bool:
    with tempfile.TemporaryDirectory(prefix="aj-bench-") as name:
        folder, source = Path(name), _submission(solution).file_name
        (folder / source).write_text(solution.source)
        build = subprocess.run(
            [*COMMANDS[solution.language][0], source], cwd=folder, stderr=subprocess.DEVNULL
        )
        tests = solution.problem.tests
        return build.returncode == 0 and all(
            [_passes_directly(solution, test, folder) for test in tests]
        )


def _check_accepted(accepted: int, solutions: list[Solution]) -> None:
    if accepted != sum(solution.kind == "right" for solution in solutions):
        sys.exit(f"{accepted} of {len(solutions)} solutions were accepted")


def _direct_seconds(problems: list[Problem], solutions: list[Solution]) -> float:
    for problem in problems:
        if problem.has_checker:
            subprocess.run([*COMPILE_CPP, "check.cpp"], cwd=problem.folder, check=True)
    # The slow ones go first, so that no core idles while the last of them runs.
    ordered = sorted(solutions, key=lambda solution: solution.kind != "slow")
    began = time.monotonic()
    with concurrent.futures.ThreadPoolExecutor(CORES) as cores:
        _check_accepted(sum(cores.map(_is_accepted_directly, ordered)), solutions)
    return time.monotonic() - began


def _gateway_seconds(
    bench: Bench, backend: Backend, problems: list[Problem], solutions: list[Solution],
    stops_early: bool,
) -> float:
    """It is late in the contest, so every problem and every language has been used before."""
    languages = sorted({CPP, *(solution.language for solution in solutions)})
    earlier = [
        make_solution(problem, languages[place % len(languages)], "right", -1)
        for place, problem in enumerate(problems)
    ]
    with Stage(bench) as stage:
        stage.start({"name": "judge", "slots": CORES, "languages": languages, **backend},
                    judging={"stop_early": stops_early})
        for solution in earlier:
            stage.judge(stage.publish(_submission(solution)))
        claims = [stage.publish(_submission(solution)) for solution in solutions]
        with stage.measuring() as cost:
            for claim in claims:
                stage.queue(claim)
            counts = stage.wait_for(lambda counts: counts.reported >= len(earlier + solutions))
    _check_accepted(counts.accepted - len(earlier), solutions)
    return cost().wall


def contest(bench: Bench) -> Iterator[Figure]:
    backends = {"Practice judge": PRACTICE_JUDGE} if bench.is_smoke else real_executors()
    if not backends:
        return
    with tempfile.TemporaryDirectory(prefix="aj-bench-") as folder:
        problems = make_problems(Path(folder), bench.is_smoke)
        languages = ["python3"] if bench.is_smoke else LANGUAGES
        solutions = make_solutions(problems, languages, bench.size(60, 2))

        def rate(seconds: float, of: str = "") -> Amount:
            return Amount(60 * len(solutions) / seconds, "jobs/min", of)

        direct = rate(_direct_seconds(problems, solutions), "made directly")
        for name, backend in backends.items():
            usual, early = (
                _gateway_seconds(bench, backend, problems, solutions, stops_early)
                for stops_early in (False, True)
            )
            yield beyond(0.85, f"{len(solutions)} solutions on {name}", rate(usual), direct)
            yield Figure("the same with stop_early", rate(early), rate(usual, "without it"))
