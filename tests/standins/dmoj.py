"""A DMOJ judge, after dmoj/packet.py and dmoj/judge.py of judge-server 5.0.

It runs a source only on a problem in its `folder`, through dmoj_worker.py. On any other, a source
says how it fares in a line such as

    // dmoj {"statuses": [0, 1, 0], "feedback": "off by one"}

whose other keys are `compile_error` and `warning`. Cases without a status pass.
"""

import contextlib
import itertools
import json
import re
import socket
import ssl
import struct
import subprocess
import sys
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

Packet = dict[str, Any]
Case = dict[str, Any]  # an item of `test_cases` in init.yml

WA, RTE, TLE, MLE, IR, SC, OLE = (1 << bit for bit in range(7))
IE = 1 << 30

REQUEST_KEYS = {
    "submission-id",
    "problem-id",
    "language",
    "source",
    "time-limit",
    "memory-limit",
    "short-circuit",
    "meta",
}
REDIAL_SECONDS = 0.05


def frame(body: bytes) -> bytes:
    return struct.pack("!I", len(body)) + body


def encode(packet: Packet) -> bytes:
    return frame(zlib.compress(json.dumps(packet).encode()))


def read_packets(line: socket.socket) -> Iterator[Packet]:
    with contextlib.suppress(OSError, zlib.error), line.makefile("rb") as stream:
        while len(header := stream.read(4)) == 4:
            yield json.loads(zlib.decompress(stream.read(struct.unpack("!I", header)[0])))


def traceback(last_line: str) -> Packet:
    frames = '  File "dmoj/judge.py", line 1, in _grade_cases\n    grade()\n'
    message = f"Traceback (most recent call last):\n{frames}{last_line}\n"
    return {"name": "internal-error", "message": message}


def as_on_a_terminal(log: str) -> str:
    return "\x1b[01m\x1b[K" + log.replace("\n", "\x1b[m\x1b[K\r\n")


def case_status(position: int, status: int, worth: float, feedback: str) -> Packet:
    ran = status != SC
    case = {
        "position": position,
        "status": status,
        "time": 0.0042 * ran,
        "points": 0 if status else worth,
        "total-points": worth,
        "memory": 1636 * ran,
        "output": "3\n" * ran,
        "extended-feedback": "",
        "feedback": feedback if status & WA else "",
    }
    return {"name": "test-case-status", "cases": [case]}


def grade(source: str, cases: list[Case]) -> Iterator[Packet]:
    directive = re.search(r"dmoj (\{.*\})", source)
    fate = json.loads(directive[1]) if directive else {}
    if "compile_error" in fate:
        yield {"name": "compile-error", "log": as_on_a_terminal(fate["compile_error"])}
        return
    yield {"name": "compile-message", "log": as_on_a_terminal(fate.get("warning", ""))}
    yield {"name": "grading-begin", "pretested": None}

    runs = enumerate(itertools.chain(fate.get("statuses", ()), itertools.repeat(0)), 1)
    skips_rest = False
    for case in cases:
        skips = skips_rest
        if "batched" in case:
            yield {"name": "batch-begin"}
        for position, status in itertools.islice(runs, len(case.get("batched", [case]))):
            status = SC if skips else status
            yield case_status(position, status, case["points"], fate.get("feedback", ""))
            skips |= bool(status & WA)
            skips_rest |= skips and not case["points"]
        if "batched" in case:
            yield {"name": "batch-end"}
    yield {"name": "grading-end"}


class DmojJudge:
    """Dials from `start` until `kill`, and again whenever the connection ends."""

    def __init__(
        self,
        port: int,
        name: str,
        key: str,
        problems: dict[str, list[Case]],
        executors: Iterable[str],
        folder: Path | None = None,
        certificate: str | None = None,
    ) -> None:
        self.folder = folder
        self._tls = ssl.create_default_context(cafile=certificate) if certificate else None
        self.port, self.name, self.key = port, name, key
        self.problems = dict(problems)
        self.executors = list(executors)
        self.requests: list[Packet] = []
        self.stopped: list[int] = []  # the submissions that were terminated
        self.connections = 0
        self.refusals = 0
        self.pings = 0
        self.misuse: list[str] = []  # what would have made the real one exit, or go deaf

        # Gets the packets of each submission, and may change them.
        self.fault: Callable[[Iterator[Packet]], Iterable[Packet]] = lambda packets: packets
        self.is_mute = False
        self.is_killed = False

        self._line: socket.socket | None = None
        self._sending = threading.Lock()
        self._worker: threading.Thread | None = None
        self._is_grading = False
        self._may_go_on = threading.Event()
        self._may_go_on.set()
        self._aborted = threading.Event()

    @property
    def accepted(self) -> list[int]:
        return [request["submission-id"] for request in self.requests]

    def start(self) -> None:
        self.is_killed = False
        self._dialler = threading.Thread(target=self._dial_until_killed, daemon=True)
        self._dialler.start()

    def kill(self) -> None:
        self.is_killed = True
        self._aborted.set()
        while self._dialler.is_alive():
            self.hang_up()
            self._dialler.join(0.01)
        self._abort()

    def hang_up(self) -> None:
        if line := self._line:
            with contextlib.suppress(OSError):
                line.shutdown(socket.SHUT_RDWR)

    def hold(self) -> None:
        """Submissions stop before their first case."""
        self._may_go_on.clear()

    def release(self) -> None:
        self._may_go_on.set()

    def add_problem(self, name: str, cases: list[Case]) -> None:
        self.problems[name] = cases
        self.send({"name": "supported-problems", "problems": self._list_problems()})

    def send(self, packet: Packet | bytes) -> None:
        with self._sending, contextlib.suppress(OSError):
            if (line := self._line) and not self.is_mute and not self.is_killed:
                line.sendall(packet if isinstance(packet, bytes) else encode(packet))

    def _list_problems(self) -> list[tuple[str, float]]:
        found = [path.parent.name for path in self.folder.glob("*/init.yml")] if self.folder else []
        return [(name, 1798220934.5) for name in [*self.problems, *found]]

    def _dial_until_killed(self) -> None:
        while not self.is_killed:
            with contextlib.suppress(OSError), socket.socket() as line:
                line.connect(("127.0.0.1", self.port))
                tls = self._tls
                with tls.wrap_socket(line, server_hostname="127.0.0.1") if tls else line as opened:
                    self._converse(opened)
            self._line = None
            time.sleep(REDIAL_SECONDS)

    def _converse(self, line: socket.socket) -> None:
        runtimes = {key: [[key.lower(), [12]]] for key in self.executors}
        handshake: Packet = {"name": "handshake", "id": self.name, "key": self.key}
        offer = {"problems": self._list_problems(), "executors": runtimes}
        with self._sending:
            line.sendall(encode(handshake | offer))
            self._line = line
        packets = read_packets(line)
        if next(packets, None) != {"name": "handshake-success"}:
            self.refusals += 1
            return
        self.connections += 1
        for packet in packets:
            self._obey(packet)

    def _obey(self, packet: Packet) -> None:
        if packet["name"] == "ping":
            self.pings += 1
            self.send({"name": "ping-response", "when": packet["when"], "time": time.time()})
        elif packet["name"] == "terminate-submission":
            self._abort()
        elif packet["name"] == "submission-request" and REQUEST_KEYS <= packet.keys():
            self._begin(packet)
        else:
            self.misuse.append(f"a bad {packet['name']}")

    def _abort(self) -> None:
        if self._worker:
            self._aborted.set()
            self._worker.join()

    def _begin(self, request: Packet) -> None:
        self.send({"name": "submission-acknowledged", "submission-id": request["submission-id"]})
        if self._is_grading:
            self.misuse.append("a request while it was grading")
        if self._worker:
            self._worker.join()
        self._aborted.clear()
        self._is_grading = True
        self.requests.append(request)
        self._worker = threading.Thread(target=self._work, args=(request,), daemon=True)
        self._worker.start()

    def _grade(self, request: Packet) -> Iterator[Packet]:
        if self.folder and (folder := self.folder / request["problem-id"]).is_dir():
            command = [sys.executable, str(Path(__file__).with_name("dmoj_worker.py")), str(folder)]
            packets = subprocess.check_output(command, input=json.dumps(request), text=True)
            yield from json.loads(packets)
        elif request["problem-id"] not in self.problems:
            yield traceback("AssertionError")
        elif request["language"] not in self.executors:
            yield traceback(f"KeyError: {request['language']!r}")
        else:
            yield from grade(request["source"], self.problems[request["problem-id"]])

    def _may_run_a_case(self) -> bool:
        while not self._aborted.is_set():
            if self._may_go_on.wait(0.01):
                return True
        return False

    def _work(self, request: Packet) -> None:
        own = {"submission-id": request["submission-id"]}
        packets = list(self.fault(self._grade(request)))
        for packet in packets:
            if packet["name"] == "test-case-status" and not self._may_run_a_case():
                self.stopped.append(request["submission-id"])
                self._is_grading = False
                self.send(own | {"name": "submission-terminated"})
                return
            self._is_grading = packet is not packets[-1]
            self.send(own | packet)
