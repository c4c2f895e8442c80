"""Packages, sources and backends."""

import io
import json
import random
import zipfile
from dataclasses import dataclass, field
from typing import Any

Backend = dict[str, Any]
Test = tuple[bytes, bytes]

# What the gateway's probes must print. Every program on the instant judge prints it.
INSTANT_OUTPUT = str(sum(b"aj-gateway\n")) + "\n"
CPP = "cpp17-gcc"

ADDS = {
    CPP: "#include <iostream>\n"
    'int main() { long a, b; std::cin >> a >> b; std::cout << a + b << "\\n"; }\n',
    "python3": "print(sum(map(int, input().split())))\n",
}


@dataclass(frozen=True)
class Submission:
    package: bytes | None
    language: str = CPP
    source: str = ADDS[CPP]
    claim: dict[str, Any] = field(default_factory=dict)  # in place of the usual members

    @property
    def file_name(self) -> str:
        names = {CPP: "main.cpp", "c11-gcc": "main.c", "python3": "main.py", "java": "Main.java"}
        return names[self.language]


REMOTE = Submission(
    None,
    claim={
        "problemType": "standard-io@remote",
        "problemVersionProps": {"remote": {"judge": "grader", "problem": "A"}},
    },
)


def package_of(tests: list[Test], group_size: int = 20, time_ms: int = 2000) -> bytes:
    """Nothing in it is compressed."""
    groups = range(1, 2 + (len(tests) - 1) // group_size)
    config = {
        "type": "standard-io@1",
        "limits": {"timeMs": time_ms, "memoryBytes": 256 << 20},
        "groups": [{"group": group, "points": 1} for group in groups],
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("config.yml", json.dumps(config))
        for number, (given, expected) in enumerate(tests):
            name = f"tests/{1 + number // group_size}{chr(ord('a') + number % group_size)}"
            archive.writestr(f"{name}.in", given)
            archive.writestr(f"{name}.out", expected)
    return packed.getvalue()


def sums(count: int) -> list[Test]:
    return [(b"%d 1\n" % number, b"%d\n" % (number + 1)) for number in range(count)]


def instant(tests: int = 1, input_bytes: int = 8, seed: int = 0) -> Submission:
    """One that the instant judge accepts. Another seed makes another package."""
    given = random.Random(seed).randbytes(input_bytes // 2).hex().encode()
    return Submission(package_of([(given, INSTANT_OUTPUT.encode())] * tests))
