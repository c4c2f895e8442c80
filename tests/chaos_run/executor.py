"""An executor that runs nothing. It speaks as a QingdaoU JudgeServer with the gateway's launcher
does (adapters/shared/launcher/wire.h), since that takes one request for a whole job."""

import base64
import contextlib
import hashlib
import json
import random
import struct
import time
from collections.abc import Iterator

from standins.judge import HANG_UP, Judge, Reply, Request
from standins.qingdao import PONG, envelope

from .backend import HttpBackend, Keys, sender
from .occupancy import Work
from .workload import BROKEN, COMMON, DEADLY, LARGE, POISONOUS, RARE, RIGHT, WRONG

RUN_SECONDS = 0.01
RECORD_BUILD, RECORD_RUN, RECORD_PROGRAM = 1, 2, 3
EXITED, SIGNALLED, MEMORY_LIMIT = 0, 1, 2
TASK_LIMITS = 7
PROBE: Keys = {"stamp": 1, "verdict": RIGHT, "log": "", "ms": 50}
SURVEY = f"launcher bGF1bmNoZXI=\nlandlock yes\n{COMMON} gcc 12\n{RARE} g++ 12\n"


class Plan:
    def __init__(self, text: str) -> None:
        self._words = iter(text.split())
        self.key = self._bytes()
        self.wants_program = self._number()
        self._bytes()  # program_name
        self.builds = self._number()
        self.source = self._task()[1][0] if self.builds else self._file()  # its own program
        self.inputs = [self._task()[0] for _ in self._list()]
        self.is_probe = not self.source.startswith(b"// {")
        self.fate: Keys = PROBE if self.is_probe else json.loads(self.source[3:])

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


def _record(
    kind: int, content: bytes, ending: int = EXITED, code: int = 0, ms: int = 1, memory: int = 1
) -> bytes:
    head = struct.pack("<7q32x", kind, len(content), ending, code, ms, memory, len(content))
    return head + content


class PretendQingdao(Judge):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.sickness = ""
        self.run_seconds = RUN_SECONDS
        self.first_seen: dict[int, float] = {}  # by stamp
        self.senders: dict[int, set[str]] = {}
        self._chance = random.Random(name)
        self._crashes = 0

    def _run(self, plan: Plan, given: bytes) -> bytes:
        """A solution that is wrong, slow or too large is so on its second test."""
        verdict = plan.fate["verdict"] if b"1b" in given else RIGHT
        output = b"no\n" if verdict == WRONG else given.upper()
        ending, code = MEMORY_LIMIT if verdict == LARGE else EXITED, 0
        ms = plan.fate["ms"] if b"1b" in given or plan.is_probe else 1
        if plan.is_probe:
            output = b"%d\n" % sum(given)

        if self.sickness == "slow":
            ms *= 3
        elif self.sickness == "killing" and self._chance.random() < 0.2:
            output, ending, code = b"", SIGNALLED, 9
        elif self.sickness == "cutting":
            output = output[:len(output) // 2]
        return _record(RECORD_RUN, output, ending, code, ms, plan.fate["stamp"])

    def _records(self, plan: Plan) -> Iterator[bytes]:
        if plan.builds and self.sickness == "without a compiler":
            yield _record(RECORD_BUILD, b"gcc: cannot execute cc1", code=1)
            return
        if plan.builds:
            is_broken = plan.fate["verdict"] == BROKEN
            yield _record(RECORD_BUILD, plan.fate["log"].encode(), code=int(is_broken))
            if is_broken:
                return
        yield from (self._run(plan, given) for given in plan.inputs)
        if plan.builds and plan.wants_program:
            yield _record(RECORD_PROGRAM, plan.source)

    def answer(self, request: Request) -> Reply:
        if request.path.endswith("/ping"):
            return envelope(PONG | {"action": "pong"})
        output = SURVEY
        if brings_plan(request):
            plan = Plan(json.loads(request.body)["test_case"][0]["input"])
            crashes = self._crashes
            self.first_seen.setdefault(plan.fate["stamp"], time.monotonic())
            self.senders.setdefault(plan.fate["stamp"], set()).add(sender(request))
            report = b"".join(self._records(plan))
            report += hashlib.blake2b(report, key=plan.key, digest_size=32).digest()
            output = "@" + base64.urlsafe_b64encode(report).decode().rstrip("=")
            time.sleep(RUN_SECONDS if plan.is_probe else self.run_seconds)
            self._crashes += plan.fate["verdict"] == DEADLY
            if self._crashes != crashes or plan.fate["verdict"] == POISONOUS:
                return HANG_UP
        return envelope([{"error": 0, "result": -1, "signal": 0, "exit_code": 0, "output": output}])


def brings_plan(request: Request) -> bool:
    return request.body.startswith(b'{"test_case":[{"input":":')


class Executor(HttpBackend):
    def __init__(self, name: str, slots: int, language: str = COMMON) -> None:
        self.machine = PretendQingdao(name)
        self.language = language
        super().__init__(name, slots, self.machine)
        self.senders = self.machine.senders

    @contextlib.contextmanager
    def sick(self, sickness: str) -> Iterator[None]:
        """It is "slow", "killing", "cutting" or "without a compiler" meanwhile."""
        self.machine.sickness = sickness
        try:
            yield
        finally:
            self.machine.sickness = ""

    def keys(self, replica: str) -> Keys:
        own = {"adapter": "qingdao", "token": "a-token", "timeout": "5s"}
        return {**own, "languages": [self.language], **self.address(replica)}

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
