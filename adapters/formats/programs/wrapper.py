"""Added by aj-gateway import. It runs the program at the end of this file as its own system would,
in a child process, and gives the answer in AlgoJudge's way.

A checker's sandbox may have no folder to write in, so the feedback folder's files are pipes."""

import builtins
import io
import os
import re
import sys
import types
from fractions import Fraction
from typing import Any, NamedTuple

FEEDBACK = {name: os.pipe() for name in ("teammessage.txt", "score_multiplier.txt", "score.txt")}
OPEN = open


class Convention(NamedTuple):
    arguments: str
    standard_input: str
    accepted: int
    wrong: str
    report: str

    @property
    def is_interactive(self) -> bool:
        return self.standard_input == "{solution}" or "20 21" in self.arguments


def open_feedback(file: Any, mode: str = "r", *more: Any, **named: Any) -> Any:
    """The feedback folder is the root, which is always there."""
    path = "" if isinstance(file, int) else os.fsdecode(file)
    if "r" not in mode and path.startswith("/") and "/" not in path.lstrip("/"):
        pipe = FEEDBACK.get(path.lstrip("/"))
        file = os.dup(pipe[1]) if pipe else os.devnull
        mode = "wb" if "b" in mode else "w"
    return OPEN(file, mode, *more, **named)


def feedback(name: str) -> str:
    os.close(FEEDBACK[name][1])
    return os.read(FEEDBACK[name][0], 255).decode(errors="replace")


def start(source: bytes, convention: Convention, flags: str, report: int) -> None:
    paths = {
        "{input}": sys.argv[1],
        "{output}": os.devnull if convention.is_interactive else sys.argv[2],
        "{answer}": sys.argv[3] if os.path.exists(sys.argv[3]) else os.devnull,
        "{feedback}": "/",
    }
    if convention.standard_input != "{solution}":
        if convention.is_interactive:
            os.dup2(0, 20)
            os.dup2(1, 21)
        os.dup2(os.open(paths.get(convention.standard_input, os.devnull), os.O_RDONLY), 0)
        os.dup2(report, 1)
        sys.stdin, sys.stdout = open(0, closefd=False), open(1, "w", closefd=False)
    else:  # under DMOJ an interactor need not flush
        sys.stdout = open(1, "w", buffering=1, closefd=False)
    if convention.report != "sinol":
        os.dup2(report, 2)
    words = filter(None, f"{convention.arguments} {flags}".split(" "))
    sys.argv[1:] = [paths.get(word, word.replace("\t", " ")) for word in words]
    for _, end in FEEDBACK.values():
        os.set_blocking(end, False)
    for module in builtins, io:
        setattr(module, "open", open_feedback)
    sys.excepthook = crash
    program = sys.modules["__main__"] = types.ModuleType("__main__")
    program.__file__ = sys.argv[0]
    exec(compile(source, "checker.py", "exec"), vars(program))


def crash(*fault: Any) -> None:
    """Python's own exit code for an exception, 1, may mean a wrong answer."""
    sys.__excepthook__(*fault)
    os.abort()


def judge(convention: Convention, code: int, said: str, worth: float) -> tuple[bool, str, float]:
    """Gives whether the output is right, a comment, and its share of the points."""
    is_right = code == convention.accepted
    if code == 7 and convention.report == "points":
        return True, "", float(said.partition("points ")[2].split()[0]) / worth if worth else 1
    if code == 7 and convention.report == "fraction":
        return True, "", float(Fraction(said.partition("partial ")[2].split()[0]))
    if code < 0 or not (is_right or {str(code), "*"} & set(convention.wrong.split())):
        sys.exit(f"the checker's exit code, {code}, means neither right nor wrong\n{said}")
    if convention.report == "ratio":
        for earned, most in re.findall(r"^([0-9.]+)$(?=\n([0-9.]+)$)", said, re.M):
            if float(earned) > 0 and float(most) > 0:
                return True, "", float(earned) / float(most)
    if convention.report == "sinol":
        verdict, comment, percentage = [line.strip() for line in (said + "\n\n").split("\n")[:3]]
        is_right = verdict == "OK"
        return is_right, comment, float(Fraction(percentage or 100)) / 100 if is_right else 1
    share = 1.0
    if is_right and worth:
        multiplier, score = feedback("score_multiplier.txt"), feedback("score.txt")
        if multiplier or score or convention.report == "score":
            share = float(multiplier or float(score) / worth)
    return is_right, feedback("teammessage.txt").partition("\n")[0], share


def run(convention: Convention, tests: dict[str, tuple[str, float]], source: bytes) -> None:
    flags, worth = tests.get(os.environ.get("AJ_TEST", ""), tests[""])
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        start(source, convention, flags, writing)
        return
    os.close(writing)
    if convention.is_interactive:  # the solution must see the end when the child closes its own
        os.dup2(2, 0)
        os.dup2(2, 1)
    with open(reading, errors="replace") as report:
        said = report.read(4096)
        while report.read(4096):
            pass
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    is_right, comment, share = judge(convention, code, said, worth)
    if not 0 <= share <= 1 + 1e-6:
        sys.exit("the checker's score is not between 0 and what the test is worth")
    percentage = 100 if share >= 1 - 1e-6 else min(99, int(share * 100 + 0.5))
    with open(sys.argv[2] if convention.is_interactive else 1, "w", errors="replace") as verdict:
        verdict.write(f"OK\n{comment}\n{percentage}\n" if is_right else f"WRONG\n{comment}\n")
