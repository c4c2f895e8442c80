"""Added by aj-gateway import. It runs the program at the end of this file as its own system would,
in a child process, and gives the answer in AlgoJudge's way."""

import os
import runpy
import sys
import tempfile
from fractions import Fraction
from typing import NamedTuple


class Convention(NamedTuple):
    arguments: str
    standard_input: str
    accepted: int
    wrong: str
    report: str

    @property
    def is_interactive(self) -> bool:
        return self.standard_input == "{solution}" or "20 21" in self.arguments


def make_folder() -> str:
    for parent in (".", os.environ.get("TMPDIR", "."), "/tmp", "/dev/shm"):
        if os.access(parent, os.W_OK):
            return os.path.abspath(tempfile.mkdtemp(dir=parent)) + "/"
    sys.exit("the checker has no folder to write in")


def read(path: str) -> str:
    if not os.path.exists(path):
        return ""
    with open(path, errors="replace") as file:
        return file.read(4096)


def start(source: bytes, convention: Convention, flags: str, folder: str) -> None:
    paths = {
        "{input}": sys.argv[1],
        "{output}": folder + "output" if convention.is_interactive else sys.argv[2],
        "{answer}": sys.argv[3] if os.path.exists(sys.argv[3]) else os.devnull,
        "{feedback}": folder,
    }
    report = os.open(folder + "report", os.O_WRONLY | os.O_CREAT)
    if convention.standard_input != "{solution}":
        if convention.is_interactive:
            os.dup2(0, 20)
            os.dup2(1, 21)
        os.dup2(os.open(paths.get(convention.standard_input, os.devnull), os.O_RDONLY), 0)
        os.dup2(report, 1)
        sys.stdin, sys.stdout = open(0, closefd=False), open(1, "w", closefd=False)
    if convention.report != "sinol":
        os.dup2(report, 2)
    sys.argv[1:] = [paths.get(word, word) for word in f"{convention.arguments} {flags}".split()]
    with open(folder + "checker.py", "wb") as file:
        file.write(source)
    sys.excepthook = lambda *fault: (sys.__excepthook__(*fault), os.abort())
    runpy.run_path(folder + "checker.py", run_name="__main__")


def judge(convention: Convention, code: int, worth: float, folder: str) -> tuple[bool, str, float]:
    """Gives whether the output is right, a comment, and its share of the points."""
    said, is_right = read(folder + "report"), code == convention.accepted
    if code == 7 and convention.report == "points":
        return True, "", float(said.partition("points ")[2].split()[0]) / worth if worth else 1
    if code == 7 and convention.report == "fraction":
        return True, "", float(Fraction(said.partition("partial ")[2].split()[0]))
    if code < 0 or not (is_right or {str(code), "*"} & set(convention.wrong.split())):
        sys.exit(f"the checker's exit code, {code}, means neither right nor wrong\n{said}")
    if convention.report == "sinol":
        verdict, comment, percentage = [line.strip() for line in (said + "\n\n").split("\n")[:3]]
        is_right = verdict == "OK"
        return is_right, comment, float(Fraction(percentage or 100)) / 100 if is_right else 1
    share = 1.0
    if is_right and worth:
        score = float(read(folder + "score.txt") or worth)
        share = float(read(folder + "score_multiplier.txt") or score / worth)
    return is_right, read(folder + "teammessage.txt").partition("\n")[0][:255], share


def run(convention: Convention, tests: dict[str, tuple[str, float]], source: bytes) -> None:
    flags, worth = tests.get(os.environ.get("AJ_TEST", ""), tests[""])
    folder = make_folder()
    child = os.fork()
    if child == 0:
        start(source, convention, flags, folder)
        return
    if convention.is_interactive:  # the solution must see the end when the child closes its own
        os.dup2(2, 0)
        os.dup2(2, 1)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    is_right, comment, share = judge(convention, code, worth, folder)
    if not 0 <= share <= 1 + 1e-6:
        sys.exit("the checker's score is not between 0 and what the test is worth")
    percentage = 100 if share >= 1 - 1e-6 else min(99, int(share * 100 + 0.5))
    with open(sys.argv[2] if convention.is_interactive else 1, "w", errors="replace") as verdict:
        verdict.write(f"OK\n{comment}\n{percentage}\n" if is_right else f"WRONG\n{comment}\n")
