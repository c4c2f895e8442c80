"""Written by aj-gateway for a judge that it has given a package to. It says what became of one
test, in a line that the gateway reads. The gateway alone decides verdicts and points."""

import itertools
import json
import re
from typing import Any, Dict, Iterator, Tuple

Report = Dict[str, Any]

MARK = "aj-gateway "
LINE_BYTES = 1500  # DOMjudge shows 2,000 of a validator's output
SHOWN_CHARACTERS = 32
PIECE_BYTES = 1 << 20
TOKEN = re.compile("[^\t-\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]+")
BREAK = re.compile(b"[\t\n\f\r ]")  # the official Runner compares what it has at each of these


def pieces(data: bytes) -> Iterator[Tuple[str, bool]]:
    """Each has whole tokens, and comes with whether a break follows it."""
    start = 0
    while start < len(data):
        found = BREAK.search(data, start + PIECE_BYTES)
        end = found.end() if found else len(data)
        if not found:
            end = max(data.rfind(byte, start) for byte in b"\t\n\f\r ") + 1 or end
        yield data[start:end].decode(errors="replace"), bool(BREAK.match(data, end - 1))
        start = end


def tokens(data: bytes) -> Iterator[Tuple[str, bool]]:
    for text, has_break in pieces(data):
        yield from zip(TOKEN.findall(text), itertools.repeat(has_break))


def compare(output: bytes, answer: bytes) -> Report:
    """AlgoJudge's own comparison."""
    if output.strip() == answer.strip():
        return {"equal": True}
    pairs = itertools.zip_longest(tokens(output), tokens(answer), fillvalue=("", False))
    for number, ((got, has_break), (wanted, _)) in enumerate(pairs, 1):
        if got != wanted:
            shown = got[:SHOWN_CHARACTERS] + "\u2026" * (len(got) > SHOWN_CHARACTERS)
            note = "token %d differs: got %s" % (number, '"%s"' % shown if got else "nothing")
            return {"equal": False, "stops": has_break, "note": note}
    return {"equal": True}


def pass_on(exit_code: int, answer: bytes) -> Report:
    """What a checker or an interactor has said. A signal is a negative `exit_code`."""
    if exit_code < 0:
        return {"broken": "it crashed or hit a limit (signal %d)" % -exit_code}
    if exit_code:
        return {"broken": "it must exit with 0, whatever it says, and exited with %d" % exit_code}
    word, comment, share = (answer.decode(errors="replace") + "\n\n").split("\n")[:3]
    return {"word": word.strip()[:40], "note": comment.strip(), "share": share.strip()[:40]}


def passes(report: Report) -> bool:
    return bool(report.get("equal")) or report.get("word") == "OK"


def encode(report: Report) -> str:
    while True:
        line = MARK + json.dumps(report, ensure_ascii=False)
        if len(line.encode()) <= LINE_BYTES:
            return line
        longest = "broken" if "broken" in report else "note"
        kept = min(len(report[longest]), LINE_BYTES) * 9 // 10
        report = {**report, longest: report[longest][:kept] + "\u2026"}
