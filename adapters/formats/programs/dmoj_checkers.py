"""Calls a checker that was written to run inside a DMOJ judge: one of DMOJ's own, which are written
out here, or a problem's. The last lines of this file say which, and with what arguments."""

import re
import sys
import types
from collections import Counter
from typing import Any, Callable, NamedTuple, Optional

ACCEPTED, WRONG, PARTIAL = 0, 1, 7


class CheckerResult(NamedTuple):
    passed: bool
    points: float
    feedback: Optional[str] = None
    extended_feedback: Optional[str] = None


def lines(text: bytes) -> list[bytes]:
    return re.findall(b"[^\r\n]+", text)


def standard(output: bytes, answer: bytes, **_: Any) -> bool:
    got, wanted = ([*filter(None, map(bytes.split, lines(text)))] for text in (output, answer))
    return got == wanted


def easy(output: bytes, answer: bytes, **_: Any) -> bool:
    got, wanted = (Counter(b"".join(text.lower().split())) for text in (output, answer))
    return got == wanted


def in_any_order(output: bytes, answer: bytes, split_on: str = "lines", **_: Any) -> bool:
    if split_on == "whitespace":
        return sorted(output.split()) == sorted(answer.split())
    got, wanted = (sorted(line.split() for line in lines(text)) for text in (output, answer))
    return got == wanted


def unordered(output: bytes, answer: bytes, **_: Any) -> bool:
    return in_any_order(output, answer, "whitespace")


def linecount(output: bytes, answer: bytes, point_value: float, **_: Any) -> Any:
    got, wanted = lines(output), lines(answer)
    if len(got) > len(wanted) or not wanted:
        return not got
    right = sum(a.strip() == b.strip() for a, b in zip(got, wanted))
    return CheckerResult(right == len(wanted), point_value * right / len(wanted))


def linematches(
    output: bytes,
    answer: bytes,
    point_value: float,
    point_distribution: Any = (1,),
    filler_lines_required: bool = True,
    **_: Any,
) -> Any:
    got, wanted = lines(output), lines(answer)
    assert len(wanted) == len(point_distribution)
    if filler_lines_required and len(got) != len(wanted):
        return False
    earned = sum(points for a, b, points in zip(got, wanted, point_distribution) if a == b)
    return CheckerResult(earned > 0, point_value * earned / sum(point_distribution))


def utf8bytes(text: Any) -> Any:
    return text.encode() if isinstance(text, str) else text


def utf8text(text: Any, errors: str = "strict") -> Any:
    return text.decode(errors=errors) if isinstance(text, bytes) else text


def load(source: bytes) -> Any:
    """A problem's checker may import these few names from DMOJ."""
    modules: dict[str, dict[str, Any]] = {
        "dmoj": {},
        "dmoj.result": {"CheckerResult": CheckerResult},
        "dmoj.checkers": {"standard": types.SimpleNamespace(check=standard)},
        "dmoj.checkers.standard": {"check": standard},
        "dmoj.utils": {},
        "dmoj.utils.unicode": {"utf8bytes": utf8bytes, "utf8text": utf8text},
    }
    for name, members in modules.items():
        vars(sys.modules.setdefault(name, types.ModuleType(name))).update(members)
    checker = types.ModuleType("checker")
    exec(compile(source, "checker.py", "exec"), vars(checker))
    return checker.check


def call(check: Callable[..., Any], arguments: dict[str, Any]) -> int:
    given, output, answer = (open(path, "rb").read() for path in sys.argv[1:4])
    points, position, batch = float(sys.argv[4]), int(sys.argv[5]), int(sys.argv[6])
    known = {"judge_input": given, "point_value": points, "case_position": position, "batch": batch}
    try:
        result = check(output, answer, submission_source=None, **known, **arguments)
    except UnicodeDecodeError:
        result = False
    if not isinstance(result, CheckerResult):
        return ACCEPTED if result else WRONG
    if points and 0 < result.points < points or (result.passed and result.points < points):
        print("partial", result.points / points, file=sys.stderr)
        return PARTIAL
    return ACCEPTED if result.passed else WRONG
