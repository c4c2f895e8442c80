"""What the stand-ins share: an HTTP server that logs its requests, and a folder to work in."""

import contextlib
import json
import select
import shutil
import ssl
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, TypeVar

JSON = "application/json; charset=UTF-8"
HTML = "text/html; charset=UTF-8"

SomeJudge = TypeVar("SomeJudge", bound="Judge")


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes
    is_abandoned: Callable[[], bool]  # the client has hung up


@dataclass
class Reply:
    status: int
    body: bytes = b""
    content_type: str = JSON
    missing_bytes: int = 0  # are announced, and never sent
    tail: Iterable[bytes] | None = None  # follows the body, with no length announced
    headers: dict[str, str] = field(default_factory=dict)


HANG_UP = Reply(0)  # closes the connection without an answer


def json_reply(status: int, value: Any) -> Reply:
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return Reply(status, text.encode())


class Judge(ABC):
    """Serves at `url` while it is entered."""

    def __init__(self, name: str, base_path: str = "") -> None:
        self.requests: list[Request] = []
        # Sees each request first. It may answer instead, or change what `answer` gives.
        self.fault: Callable[[Request], Reply | None] = lambda request: None

        self.folder = Path(tempfile.mkdtemp(prefix=f"{name}-"))
        self.folder.chmod(0o711)
        self._server = Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}{base_path}"

    def __enter__(self: SomeJudge) -> SomeJudge:
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def use_tls(self, context: ssl.SSLContext) -> None:
        """Before it is entered."""
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)

    def _stop(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    @abstractmethod
    def answer(self, request: Request) -> Reply:
        """What the real judge would say."""


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, judge: Judge) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.judge = judge


class Handler(BaseHTTPRequestHandler):
    server: Server

    def serve(self) -> None:
        judge = self.server.judge
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            return  # a web server hands no torn request to the program behind it
        request = Request(self.command, self.path, self.headers, body, self.is_closed)
        judge.requests.append(request)
        reply = judge.fault(request) or judge.answer(request)
        with contextlib.suppress(ConnectionError):
            self.send(reply)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = serve

    def is_closed(self) -> bool:
        return bool(select.select([self.connection], [], [], 0)[0])

    def send(self, reply: Reply) -> None:
        if reply is HANG_UP:
            return
        self.send_response_only(reply.status)
        for name, value in {"Date": self.date_time_string(), **reply.headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Type", reply.content_type)
        if reply.tail is None:
            self.send_header("Content-Length", str(len(reply.body) + reply.missing_bytes))
        self.end_headers()
        self.wfile.write(reply.body)
        for piece in reply.tail or ():
            self.wfile.write(piece)

    def log_message(self, format: str, *arguments: Any) -> None:
        """Quiet: `Judge.requests` is the log."""
