"""The ways in which a Server, or whatever stands before it, can go wrong."""

import itertools
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from .messages import Call, Refusal, Response, bytes_response

Handler = Callable[[], Response]


class Fault(ABC):
    @abstractmethod
    def apply(self, handle: Handler) -> Response | None:
        """Answers a call, having the Server `handle` it or not. None drops the connection."""

    def release(self) -> None:
        """Lets go of any call that the fault is keeping."""


@dataclass(frozen=True)
class Refuse(Fault):
    """A problem document, in place of handling the call."""

    status: int
    code: str
    retry_after: int | None = None

    def apply(self, handle: Handler) -> Response:
        return Refusal(self.status, self.code, "an injected fault", self.retry_after).response()


@dataclass(frozen=True)
class ProxyPage(Fault):
    """A proxy's HTML page, in place of handling the call."""

    status: int = 502

    def apply(self, handle: Handler) -> Response:
        page = f"<!DOCTYPE html>\n<html><body><h1>{self.status}</h1>proxy</body></html>\n"
        return bytes_response(self.status, "text/html", page.encode())


@dataclass(frozen=True)
class RawBody(Fault):
    """Any bytes, in place of handling the call."""

    content: bytes
    status: int = 200
    content_type: str = "application/json"

    def apply(self, handle: Handler) -> Response:
        return bytes_response(self.status, self.content_type, self.content)


class EndlessBody(Fault):
    """A 200 whose chunks never end, in place of handling the call."""

    def apply(self, handle: Handler) -> Response:
        chunks = itertools.chain([b'{"padding":"'], itertools.repeat(b"x" * 65536))
        return Response(200, {"Content-Type": "application/json"}, chunks, length=None)


class DropRequest(Fault):
    """Closes the connection without handling the call."""

    def apply(self, handle: Handler) -> None:
        return None


class DropAnswer(Fault):
    """Handles the call, then closes the connection without answering."""

    def apply(self, handle: Handler) -> None:
        handle()


class CutOffBody(Fault):
    """Handles the call, then closes the connection halfway through the announced body."""

    def apply(self, handle: Handler) -> Response:
        response = handle()
        return replace(response, chunks=_first_bytes(response.chunks, (response.length or 0) // 2))


class CorruptBody(Fault):
    """Handles the call, then changes the first byte of the body. The headers stay true."""

    def apply(self, handle: Handler) -> Response:
        response = handle()
        chunks = iter(response.chunks)
        first = next(chunks, b"")
        flipped = bytes(byte ^ 0xFF for byte in first[:1]) + first[1:]
        return replace(response, chunks=itertools.chain([flipped], chunks))


class Hold(Fault):
    """Keeps calls, or with `after_handling` their answers, until `release`."""

    def __init__(self, after_handling: bool = False) -> None:
        self.held = 0  # the calls that have reached the hold so far
        self._after_handling = after_handling
        self._counting = threading.Lock()
        self._released = threading.Event()

    def apply(self, handle: Handler) -> Response:
        response = handle() if self._after_handling else None
        with self._counting:
            self.held += 1
        self._released.wait()
        return response or handle()

    def release(self) -> None:
        self._released.set()


@dataclass
class Injection:
    """A fault that lies in wait for calls."""

    route: str  # "*" is every route
    fault: Fault
    times: int | None  # None: until cleared
    when: Callable[[Call], bool] | None
    hits: int = 0
    cleared: bool = False

    def matches(self, call: Call) -> bool:
        if self.cleared or self.hits == self.times or self.route not in ("*", call.route):
            return False
        return self.when is None or self.when(call)

    def clear(self) -> None:
        self.cleared = True
        self.fault.release()


def _first_bytes(chunks: Iterable[bytes], count: int) -> Iterator[bytes]:
    for chunk in chunks:
        yield chunk[:count]
        count -= len(chunk)
        if count <= 0:
            return
