"""An executor that runs nothing. It speaks as a QingdaoU JudgeServer with the gateway's launcher
does (adapters/shared/launcher/wire.h), since that takes one request for a whole job."""

import base64
import hashlib
import json
import struct
import time
from collections.abc import Iterator

from standins.judge import Judge, Reply, Request
from standins.qingdao import PONG, envelope

from .backend import HttpBackend, Keys, sender
from .occupancy import Work
from .workload import BROKEN, RIGHT, WRONG

RUN_SECONDS = 0.01
RECORD_BUILD, RECORD_RUN, RECORD_PROGRAM = 1, 2, 3
TASK_LIMITS = 7
PROBE: Keys = {"stamp": 1, "verdict": RIGHT, "log": ""}
SURVEY = "launcher bGF1bmNoZXI=\nlandlock yes\nc11-gcc gcc 12\n"


class Plan:
    def __init__(self, text: str) -> None:
        self._words = iter(text.split())
        self.key = self._bytes()
        self.wants_program = self._number()
        self._bytes()  # program_name
        self.builds = self._number()
        self.source = self._task()[1][0] if self.builds else self._file()  # its own program
        self.inputs = [self._task()[0] for _ in self._list()]

    def _number(self) -> int:
        return int(next(self._words))

    def _list(self) -> range:
        return range(self._number())

    def _bytes(self) -> bytes:
        return base64.urlsafe_b64decode(next(self._words)[1:] + "==")

    def _file(self) -> bytes:
        return b"".join((self._number(), self._bytes())[1] for _ in self._list())

    def _task(self) -> tuple[bytes, list[bytes]]:
        """Its input and its files."""
        for _ in range(TASK_LIMITS):
            self._number()
        for _ in ("argv", "environment"):
            for _ in self._list():
                self._bytes()
        return self._file(), [(self._bytes(), self._file())[1] for _ in self._list()]


def _record(kind: int, content: bytes, exit_code: int = 0, memory: int = 1) -> bytes:
    head = struct.pack("<7q32x", kind, len(content), 0, exit_code, 1, memory, len(content))
    return head + content


def _records(plan: Plan) -> Iterator[bytes]:
    is_probe = not plan.source.startswith(b"// {")
    fate = PROBE if is_probe else json.loads(plan.source[3:])
    if plan.builds:
        yield _record(RECORD_BUILD, fate["log"].encode(), exit_code=int(fate["verdict"] == BROKEN))
    if fate["verdict"] == BROKEN:
        return
    for given in plan.inputs:
        is_wrong = fate["verdict"] == WRONG and b"1b" in given
        output = b"%d\n" % sum(given) if is_probe else b"no\n" if is_wrong else given.upper()
        yield _record(RECORD_RUN, output, memory=fate["stamp"])
    if plan.builds and plan.wants_program:
        yield _record(RECORD_PROGRAM, plan.source)


class PretendQingdao(Judge):
    def answer(self, request: Request) -> Reply:
        if request.path.endswith("/ping"):
            return envelope(PONG | {"action": "pong"})
        output = SURVEY
        if brings_plan(request):
            plan = Plan(json.loads(request.body)["test_case"][0]["input"])
            report = b"".join(_records(plan))
            report += hashlib.blake2b(report, key=plan.key, digest_size=32).digest()
            output = "@" + base64.urlsafe_b64encode(report).decode().rstrip("=")
            time.sleep(RUN_SECONDS)
        return envelope([{"error": 0, "result": -1, "signal": 0, "exit_code": 0, "output": output}])


def brings_plan(request: Request) -> bool:
    return request.body.startswith(b'{"test_case":[{"input":":')


class Executor(HttpBackend):
    def __init__(self, name: str, slots: int) -> None:
        super().__init__(name, slots, PretendQingdao(name))

    def keys(self, replica: str) -> Keys:
        own = {"adapter": "qingdao", "token": "a-token", "languages": ["c11-gcc"], "timeout": "5s"}
        return {**own, **self.address(replica)}

    def is_submit(self, request: Request) -> bool:
        return brings_plan(request)

    def serve(self, request: Request) -> Reply:
        if not brings_plan(request):
            return super().serve(request)
        run = Work(sender(request), 0, request.is_abandoned)
        self.occupancy.enter(run)
        try:
            return super().serve(request)
        finally:
            self.occupancy.leave(run)
