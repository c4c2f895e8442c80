"""What the run needs of a judge, and how one that speaks HTTP misbehaves."""

import base64
import contextlib
import itertools
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from standins.judge import HANG_UP, HTML, Judge, Reply, Request

from .occupancy import Occupancy, Work

Keys = dict[str, Any]

GARBAGE = [
    Reply(200, b"<html>It works!</html>", HTML),
    Reply(200, b'{"ok": true, "data": [{"resu'),
    Reply(200, b"\xff\xfe\x00\x01"),
    Reply(200, b"[", missing_bytes=100),
    Reply(200, b"null"),
    Reply(502, b"<html>Bad Gateway</html>", HTML),
]


class Backend(contextlib.ExitStack, ABC):
    """It works until its `with` block is left."""

    takes_markers = True

    def __init__(self, name: str, slots: int) -> None:
        super().__init__()
        self.name = name
        self.occupancy = Occupancy(slots)
        self.stored: dict[int, list[Work]] = {}  # by stamp
        self.senders: dict[int, set[str]] = {}  # the same

    @abstractmethod
    def keys(self, replica: str) -> Keys:
        """Its own part of that replica's configuration."""

    def config(self, replica: str) -> Keys:
        return {"name": self.name, "slots": self.occupancy.slots, **self.keys(replica)}

    @abstractmethod
    def troubled(self, trouble: str) -> contextlib.AbstractContextManager[None]:
        """It is "down", "hanging" or talking "garbage" meanwhile."""

    def complaints(self) -> list[str]:
        """Of more work than slots, where the judge can tell that by itself."""
        return []


def sender(request: Request) -> str:
    login = request.headers["Proxy-Authorization"].removeprefix("Basic ")
    return base64.b64decode(login).decode().partition(":")[0]


class HttpBackend(Backend):
    """A submit can also be lost, as a "request" or as an "answer"."""

    def __init__(self, name: str, slots: int, judge: Judge) -> None:
        super().__init__(name, slots)
        self._judge = self.enter_context(judge)
        self._trouble = ""
        self._awake = threading.Event()
        self._awake.set()
        self._garbage = itertools.cycle(GARBAGE)
        judge.fault = self.serve

    def address(self, replica: str) -> Keys:
        """The judge is its own proxy, so that the login tells it which replica is calling."""
        proxy = f"http://{replica}:none@{urlsplit(self._judge.url).netloc}"
        return {"url": self._judge.url, "proxy": proxy}

    @abstractmethod
    def is_submit(self, request: Request) -> bool:
        """Whether it brings work."""

    def handle(self, request: Request) -> Reply:
        return self._judge.answer(request)

    def serve(self, request: Request) -> Reply:
        self._judge.requests.clear()
        trouble = self._trouble
        if trouble == "down" or (trouble == "request" and self.is_submit(request)):
            return HANG_UP
        self._awake.wait()
        reply = self.handle(request)
        if trouble == "answer" and self.is_submit(request):
            return HANG_UP
        return next(self._garbage) if trouble == "garbage" else reply

    @contextlib.contextmanager
    def troubled(self, trouble: str) -> Iterator[None]:
        self._trouble = trouble
        if trouble == "hanging":
            self._awake.clear()
        try:
            yield
        finally:
            self._trouble = ""
            self._awake.set()
