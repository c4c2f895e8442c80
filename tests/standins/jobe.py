"""A stand-in for Jobe 2.2 that really compiles and runs programs, with Jobe's quirks and limits.

    with Jobe() as jobe:
        jobe.fault = lambda request: Reply(502) if request.method == "POST" else None
        ... jobe.url ...

It isolates no more than Jobe does, so it is for the tests' own programs only.
"""

import base64
import binascii
import contextlib
import json
import re
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from .jobe_sandbox import LANGUAGES, OVERLOADED, Machine, Sandbox, result

BASE_PATH = "/jobe/index.php/restapi"
JSON = "application/json; charset=UTF-8"
HTML = "text/html; charset=UTF-8"

MIB = 1024 * 1024
POST_MAX_BYTES = 8 * MIB
PHP_MEMORY_BYTES = 128 * MIB
COPIES_IN_PHP = 3
OVERLOAD_SOURCE = "!** TESTING OVERLOAD EXCEPTION **!"


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes


@dataclass
class Reply:
    status: int
    body: bytes = b""
    content_type: str = JSON
    missing_bytes: int = 0  # are announced, and never sent
    tail: Iterable[bytes] | None = None  # follows the body, with no length announced


def json_reply(status: int, value: Any) -> Reply:
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return Reply(status, text.encode())


class Jobe:
    def __init__(self) -> None:
        self.machine = Machine()
        self.languages = list(LANGUAGES)
        self.api_key: str | None = None  # checked as Jobe 2.1 does
        self.max_cputime = 120
        self.requests: list[Request] = []
        # Sees each request first. It may answer in Jobe's place, or change what `answer` gives.
        self.fault: Callable[[Request], Reply | None] = lambda request: None

        self._root = Path(tempfile.mkdtemp(prefix="jobe-"))
        self._root.chmod(0o711)
        self.cache = self._root / "files"
        self.cache.mkdir(0o711)
        self._server = Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}{BASE_PATH}"

    def __enter__(self) -> "Jobe":
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        shutil.rmtree(self._root, ignore_errors=True)

    def uninstall(self, *tools: str) -> None:
        """Takes programs off the sandbox's PATH."""
        folder = Path(tempfile.mkdtemp(dir=self._root))
        folder.chmod(0o755)
        for program in Path("/usr/bin").iterdir():
            if program.name not in tools:
                (folder / program.name).symlink_to(program)
        self.machine.path = str(folder)

    def answer(self, request: Request) -> Reply:
        path = request.path.removeprefix(BASE_PATH)
        file = re.fullmatch(r"/files/(\w+)", path)
        if len(request.body) > POST_MAX_BYTES:
            return json_reply(500, "Server exception (Failed to parse JSON string)")
        if (request.method, path) == ("GET", "/languages"):
            return json_reply(200, [[name, "1.0"] for name in self.languages])
        if (request.method, path) == ("POST", "/runs"):
            return self._post_run(request)
        if request.method == "PUT" and file:
            return self._put_file(self.cache / file[1], json.loads(request.body))
        if request.method == "HEAD" and file:
            return Reply(204 if (self.cache / file[1]).exists() else 404)
        return Reply(404, b"<html><body>Not found</body></html>", HTML)

    @staticmethod
    def _put_file(path: Path, body: dict[str, str]) -> Reply:
        try:
            path.write_bytes(base64.b64decode(body["file_contents"], validate=True))
        except binascii.Error:
            return json_reply(400, f"put: contents of file {path.name} are not valid base-64")
        return Reply(204)

    def _post_run(self, request: Request) -> Reply:
        if self.api_key and request.headers["X-API-KEY"] != self.api_key:
            return Reply(403, b"Unknown API key", HTML)
        spec = json.loads(request.body)["run_spec"]
        reply = self._refusal(spec) or json_reply(200, self._run(spec))
        if COPIES_IN_PHP * (len(request.body) + len(reply.body)) > PHP_MEMORY_BYTES:
            return Reply(500, content_type=HTML)
        return reply

    def _refusal(self, spec: dict[str, Any]) -> Reply | None:
        if spec["language_id"] not in self.languages:
            return json_reply(400, f"Language '{spec['language_id']}' is not known")
        if spec.get("parameters", {}).get("cputime", 0) > self.max_cputime:
            return json_reply(
                400,
                f"cputime exceeds maximum allowed on this Jobe server ({self.max_cputime} secs)",
            )
        for file_id, name in spec.get("file_list", []):
            if not re.fullmatch(r"[A-Za-z0-9]{8,}/[\w.-]+", f"{file_id}/{name}"):
                return json_reply(400, "Invalid file specifier")
            if not (self.cache / file_id).exists():
                return json_reply(404, "One or more of the specified files is missing/unavailable")
        if spec["sourcecode"] == OVERLOAD_SOURCE:
            return json_reply(200, result(OVERLOADED))
        return None

    def _run(self, spec: dict[str, Any]) -> Any:
        folder = Path(tempfile.mkdtemp(dir=self._root))
        try:
            folder.chmod(0o777)
            for file_id, name in spec.get("file_list", []):
                shutil.copyfile(self.cache / file_id, folder / name)
            return Sandbox(self.machine, folder, spec).run()
        finally:
            shutil.rmtree(folder, ignore_errors=True)


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, jobe: Jobe) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.jobe = jobe


class Handler(BaseHTTPRequestHandler):
    server: Server

    def serve(self) -> None:
        jobe = self.server.jobe
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, body)
        jobe.requests.append(request)
        reply = jobe.fault(request) or jobe.answer(request)
        with contextlib.suppress(ConnectionError):
            self.send(reply)

    do_GET = do_HEAD = do_POST = do_PUT = serve

    def send(self, reply: Reply) -> None:
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.content_type)
        if reply.tail is None:
            self.send_header("Content-Length", str(len(reply.body) + reply.missing_bytes))
        self.end_headers()
        self.wfile.write(reply.body)
        for piece in reply.tail or ():
            self.wfile.write(piece)

    def log_message(self, format: str, *arguments: Any) -> None:
        """Quiet: `Jobe.requests` is the log."""
