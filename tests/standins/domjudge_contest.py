"""What the DOMjudge stand-in stores, and how each version shows it.

A source says how its tests end, as in `runs: AC AC WA`. The first that fails is the verdict. CE, JE
and IE stand alone, and leave no runs. On a problem that was uploaded, the source really runs.
"""

import json
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

Document = dict[str, Any]

YEAR = 365 * 86400
ZONE = timezone(-timedelta(hours=3, minutes=30))
OWN_TEAM = "AlgoJudge"
TEAMS = ["DOMjudge", "Strangers", OWN_TEAM]
LANGUAGES = {
    "c": ["c"],
    "cpp": ["cpp", "cc", "cxx", "c++"],
    "haskell": ["hs", "lhs"],
    "java": ["java"],
    "kotlin": ["kt"],
    "python3": ["py"],
}


@dataclass
class Problem:
    number: int
    external_id: str
    name: str
    time_limit: float
    statement: bytes | None = None
    test_count: int = 1
    label: str | None = None
    folder: Path | None = None  # of an uploaded one
    is_interactive: bool = False


@dataclass(eq=False)
class Submission:
    problem: Problem
    language: str
    file_name: str
    source: bytes
    entry_point: str | None = None
    external_id: str | None = None
    team: str = OWN_TEAM
    valid: bool = True  # the jury does not ignore it
    number: int = 0
    time: float = 0

    @property
    def id(self) -> str:
        return self.external_id or str(self.number)


@dataclass
class Judging:
    number: int
    submission: Submission
    valid: bool = True
    result: str | None = None
    has_ended: bool = False
    runs: list[str] = field(default_factory=list)
    log: str = "the compiler's words"
    details: list[dict[str, str]] = field(default_factory=list)


def language_name(language: str) -> str:
    return "Python 3" if language == "python3" else language.title()


def _time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, ZONE).isoformat(timespec="milliseconds")


def _run_time(ordinal: int) -> float:
    return round(0.007 * ordinal, 3)


class Contest:
    def __init__(self, version: int, external_ids: bool, now: Callable[[], float]) -> None:
        self.version = version
        self.external_ids = external_ids
        self.now = now
        self.id = "practice" if external_ids else "2"
        self.start = now() - YEAR
        self.end = now() + YEAR
        self.allow_submit = True
        self.is_judging = True  # a judgehost is at work
        self.languages = {language: True for language in LANGUAGES}  # with allow_judge
        self.need_entry_point = {"kotlin"}
        self.problems = [
            Problem(1, "hello", "Hello World", 5.0, b"%PDF-1.4\nhello\n%%EOF\n"),
            Problem(2, "fltcmp", "Float special compare – test", 1.5),
        ]
        self.settings: Document = {"lazy_eval_results": 1, "verification_required": False}
        self.settings |= {"output_display_limit": 2000, "output_storage_limit": 50000}
        self.validators: list[str] = []
        self.submissions: list[Submission] = []
        self.by_id: dict[str, Submission] = {}
        self.judgings: list[Judging] = []
        self._queue: list[tuple[Submission, Judging | None]] = []

    @property
    def has_started(self) -> bool:
        return self.start <= self.now()

    def team_id(self, team: str) -> str:
        return team.lower() if self.external_ids else str(TEAMS.index(team) + 1)

    def problem_id(self, problem: Problem) -> str:
        return problem.external_id if self.external_ids else str(problem.number)

    def problem(self, wanted: str | None) -> Problem | None:
        return next((each for each in self.problems if self.problem_id(each) == wanted), None)

    def in_time(self) -> list[Submission]:
        return [each for each in self.submissions if each.time < self.end]

    def store(self, submission: Submission) -> Submission:
        submission.number = 98 + len(self.submissions)
        submission.time = self.now()
        self.submissions.append(submission)
        self.by_id[submission.id] = submission
        # Version 7 has no judging until a judgehost asks for work.
        self._queue.append((submission, self.add_judging(submission) if self.version > 7 else None))
        return submission

    def add_judging(self, submission: Submission) -> Judging:
        self.judgings.append(Judging(500 + len(self.judgings), submission))
        return self.judgings[-1]

    def judge_queue(self) -> None:
        while self.is_judging and self._queue:
            submission, judging = self._queue.pop(0)
            judging = judging or self.add_judging(submission)
            directive = re.search(rb"runs:([A-Z ]+)", submission.source)
            runs = directive[1].decode().split() if directive else ["AC"]
            if submission.problem.folder:
                runs = self._run(submission.problem.folder, judging)
            judging.result = next((run for run in runs if run != "AC"), "AC")
            judging.runs = [] if judging.result in ("CE", "JE", "IE") else runs
            judging.has_ended = judging.result != "JE"

    def _run(self, folder: Path, judging: Judging) -> list[str]:
        source = folder / judging.submission.file_name
        source.write_bytes(judging.submission.source)
        judgehost = Path(__file__).with_name("domjudge_judgehost.py")
        report = json.loads(subprocess.check_output([sys.executable, judgehost, folder, source]))
        judging.log = report["log"]
        for run in report["runs"]:
            judging.details.append(run)
            if run["result"] != "AC" and self.settings["lazy_eval_results"] == 1:
                break
        return [run["result"] for run in judging.details] or ["CE"]

    def show(self) -> Document:
        shown: Document = {"id": self.id, "name": "Practice"}
        for name, seconds in ("start_time", self.start), ("end_time", self.end):
            shown[name] = re.sub(r"\.\d+", "", _time(seconds))
        return shown | ({"allow_submit": self.allow_submit} if self.version > 7 else {})

    def show_state(self) -> Document:
        return {
            "started": _time(self.start) if self.has_started else None,
            "ended": _time(self.end) if self.has_started and self.end <= self.now() else None,
            "frozen": None,
        }

    def show_languages(self) -> list[Document]:
        required = "entry_point_required" if self.version > 7 else "require_entry_point"
        return [
            {
                "id": language,
                "name": language_name(language),
                "extensions": LANGUAGES[language],
                "allow_judge": allow_judge,
                "time_factor": 2.0 if language == "java" else 1.0,
                required: language in self.need_entry_point,
            }
            for language, allow_judge in self.languages.items()
        ]

    def show_problems(self, is_jury: bool) -> list[Document]:
        return [
            {
                "ordinal": ordinal,
                "id": self.problem_id(problem),
                "label": problem.label or chr(ord("A") + ordinal),
                **({"probid": problem.number} if self.version > 8 else {}),
                "name": problem.name,
                "time_limit": problem.time_limit,
                **({"test_data_count": problem.test_count} if is_jury else {}),
            }
            for ordinal, problem in enumerate(self.problems)
        ]

    def show_submission(self, submission: Submission) -> Document:
        extra: Document = {"external_id": submission.external_id} if self.version == 8 else {}
        return {
            "language_id": submission.language,
            "time": _time(submission.time),
            "team_id": self.team_id(submission.team),
            "problem_id": self.problem_id(submission.problem),
            "id": submission.id,
            **({"submitid": submission.number} if self.version > 8 else extra),
        }

    def show_judging(self, judging: Judging) -> Document:
        is_started = judging.result is not None
        return {
            "id": str(judging.number),
            "submission_id": judging.submission.id,
            "valid": judging.valid,
            "start_time": _time(judging.submission.time) if is_started else None,
            "end_time": _time(judging.submission.time) if judging.has_ended else None,
            "max_run_time": _run_time(len(judging.runs)) if judging.runs else None,
            "judgement_type_id": judging.result,
        }

    def show_runs(self, judging_id: str | None) -> list[Document]:
        """The query has no order, so they come backwards."""
        return [
            {
                "id": str(judging.number * 1000 + ordinal),
                "judgement_id": str(judging.number),
                "ordinal": ordinal,
                "run_time": _run_time(ordinal),
                "judgement_type_id": run,
            }
            for judging in self.judgings
            if judging_id in (None, str(judging.number))
            for ordinal, run in enumerate(judging.runs, 1)
        ][::-1]
