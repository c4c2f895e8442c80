"""What passes between the HTTP layer and the rules: calls, responses and refusals."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from email.message import Message
from http.client import responses
from time import monotonic
from typing import Any

JsonObject = dict[str, Any]


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    headers: Message
    content: bytes
    client_is_gone: Callable[[], bool]


@dataclass(eq=False)
class Call:
    """The record of one request, made when it arrives."""

    route: str
    path: str
    headers: Message = field(repr=False)
    body: JsonObject  # empty unless the request held a JSON object
    target_id: str  # the job, trial or file that the path names, or ""
    time: float = field(default_factory=monotonic)
    status: int | None = None  # None while the call is open, or if it was dropped unhandled
    code: str | None = None  # of a refusal
    faulted: bool = False


@dataclass(frozen=True)
class Response:
    status: int
    headers: dict[str, str] = field(default_factory=dict)
    chunks: Iterable[bytes] = ()
    length: int | None = 0  # None asks for chunked encoding
    code: str | None = None


def bytes_response(status: int, content_type: str, content: bytes) -> Response:
    return Response(status, {"Content-Type": content_type}, [content], len(content))


def json_response(document: JsonObject, status: int = 200) -> Response:
    return bytes_response(status, "application/json; charset=utf-8", json.dumps(document).encode())


def without_absent(document: JsonObject) -> JsonObject:
    """The contract leaves an optional member out; it never sends null."""
    return {name: value for name, value in document.items() if value is not None}


NO_CONTENT = Response(204)


class Refusal(Exception):
    """Raised by a rule, and answered as application/problem+json."""

    def __init__(
        self, status: int, code: str, detail: str | None = None, retry_after: int | None = None
    ) -> None:
        super().__init__(detail or code)
        self.status = status
        self.code = code
        self.detail = detail
        self.retry_after = retry_after

    def response(self) -> Response:
        problem = {
            "status": self.status,
            "title": responses.get(self.status, "Error"),
            "detail": self.detail,
            "code": self.code,
        }
        content = json.dumps(without_absent(problem)).encode()
        headers = {"Content-Type": "application/problem+json; charset=utf-8"}
        if self.retry_after is not None:
            headers["Retry-After"] = str(self.retry_after)
        return Response(self.status, headers, [content], len(content), self.code)
