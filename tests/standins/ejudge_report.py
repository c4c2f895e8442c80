"""What ejudge's tester makes of a source, and the two forms in which it stores that.

Nothing is compiled. A line such as `ejudge: OK WA RT25` in the source gives each test's status,
with a signal after RT, and the last one repeats. Without that line every test passes.
"""

import re
import struct
import uuid
from typing import Any

STATUSES = {
    **{"OK": 0, "CE": 1, "RT": 2, "TL": 3, "PE": 4, "WA": 5, "CF": 6, "PT": 7, "AC": 8, "IG": 9},
    **{"DQ": 10, "PD": 11, "ML": 12, "SE": 13, "SV": 14, "WT": 15, "PR": 16, "RJ": 17, "SK": 18},
    **{"SY": 19, "EM": 22, "SM": 23, "RU": 96, "CD": 97, "CG": 98, "AV": 99},
}
VISIBILITIES = ["normal", "full", "fullifmarked", "brief", "exists", "hidden", "icpc", "checker"]
SECRET_TESTS = [(1, 1), (2, 3), (-4, 4), (4, 4), (1231, 4499)]
POINTS = 20  # for each test
FILES = ["input", "output", "correct", "stderr", "checker"]

Report = dict[str, Any]  # by BSON's names, with statuses as letters


def run_test(number: int, word: str, has_points: bool) -> Report:
    a, b = SECRET_TESTS[number - 1]
    status, signal = word[:2], word[2:]
    comment = "OK" if status == "OK" else f"Answers do not match: output: 77, correct: {a + b}"
    test: Report = {"num": number, "status": status, "time": 2, "max_memory_used": 405504}
    if signal:
        test["term_signal"] = int(signal)
    if has_points:
        test |= {"nominal_score": POINTS, "score": POINTS * (status == "OK")}
    texts = [f"{a}\n{b}\n", "77\n", f"{a + b}\n", "", comment]
    return {**test, "checker_comment": comment, **dict(zip(FILES, map(str.encode, texts)))}


def judge(source: bytes, has_points: bool) -> Report:
    directive = re.search(rb"ejudge: ([A-Z0-9 ]+)", source)
    words = directive[1].decode().split() if directive else ["OK"]
    report: Report = {"status": words[0], "scoring": int(has_points)}
    if words[0] in ("CE", "SV"):
        points = {"score": 0, "max_score": 0} if has_points else {}
        return {**report, **points, "compiler_output": "error: 'x' < \"é\"\n"}

    tests = []
    for number in range(1, len(SECRET_TESTS) + 1):
        tests.append(run_test(number, words[min(number, len(words)) - 1], has_points))
        if tests[-1]["status"] == "CF" or (tests[-1]["status"] != "OK" and not has_points):
            break
    report |= {"status": tests[-1]["status"], "time_limit_ms": 1000}
    report |= {"run_tests": len(tests), "tests": tests}
    if has_points and report["status"] != "CF":
        score, most = sum(test["score"] for test in tests), POINTS * len(tests)
        report |= {"status": "OK" if score == most else "PT", "score": score, "max_score": most}
    return report


def armor(text: bytes) -> bytes:
    """Bytes above ASCII pass as they are, UTF-8 or not."""
    for plain, escape in [(b"&", b"amp"), (b"<", b"lt"), (b">", b"gt"), (b'"', b"quot")]:
        text = text.replace(plain, b"&%s;" % escape)
    return re.sub(rb"[\0-\x08\x0b\x0c\x0e-\x1f]", lambda c: b"&#x%X;" % (0x2400 + c[0][0]), text)


def to_element(name: str, members: Report) -> bytes:
    attributes, children = b"", b""
    for key, value in members.items():
        text = value if isinstance(value, bytes) else str(value).encode()
        if key == "tests":
            children += b"<tests>%s</tests>" % b"\n".join(to_element("test", t) for t in value)
        elif key in (*FILES, "uuid", "compiler_output"):
            children += b"<%s>%s</%s>\n" % (key.encode(), armor(text), key.encode())
        else:
            text = ["ACM", "KIROV"][value].encode() if key == "scoring" else text
            attributes += b' %s="%s"' % (key.replace("_", "-").encode(), armor(text))
    return b"<%s%s >\n%s</%s>" % (name.encode(), attributes, children, name.encode())


def to_xml(report: Report) -> bytes:
    return b'<?xml version="1.0" encoding="utf-8"?>\n' + to_element("testing-report", report)


def to_bson_value(key: str, value: Any) -> tuple[int, bytes]:
    if key == "status":
        value = STATUSES.get(value, 77)
    elif key == "visibility":
        value = VISIBILITIES.index(value)
    elif key in FILES:
        value = {"size": len(value), "data": value}

    if isinstance(value, int):
        wide = key == "max_memory_used"
        return (0x12, struct.pack("<q", value)) if wide else (0x10, struct.pack("<i", value))
    if isinstance(value, str):
        return 0x02, struct.pack("<i", len(value.encode()) + 1) + value.encode() + b"\0"
    if isinstance(value, bytes):
        return 0x05, struct.pack("<ib", len(value), 0) + value
    if isinstance(value, uuid.UUID):
        return 0x05, struct.pack("<ib", 16, 4) + value.bytes
    if isinstance(value, list):
        return 0x04, to_bson({str(index): item for index, item in enumerate(value)})
    return 0x03, to_bson(value)


def to_bson(members: Report) -> bytes:
    body = b""
    for key, value in members.items():
        kind, data = to_bson_value(key, value)
        body += b"%c%s\0%s" % (kind, key.encode(), data)
    return struct.pack("<i", len(body) + 5) + body + b"\0"
