"""HTTP/1.1 on the loopback interface, with a thread for each connection."""

import contextlib
import select
import socket
import ssl
import threading
from collections.abc import Callable
from http.client import HTTPMessage
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import urlsplit

from .files import MAX_FILE_BYTES
from .messages import Refusal, Request, Response

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = MAX_FILE_BYTES + (1 << 20)  # leaves room for the form around a file
MAX_LINE_BYTES = 64 << 10
MAX_HEADERS = 100
STOP_CHECK_SECONDS = 0.02

Application = Callable[[Request], Response | None]


class Listener(ThreadingTCPServer):
    """Owns its port from the start, but refuses connections until `open`. Opens only once."""

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, port: int, tls: ssl.SSLContext | None, application: Application) -> None:
        super().__init__((HOST, port), _Connection, bind_and_activate=False)
        self.server_bind()
        self.port: int = self.socket.getsockname()[1]
        self.application = application
        self._tls = tls
        self._connections: set[socket.socket] = set()
        self._accepting = threading.Thread(
            target=self.serve_forever, args=[STOP_CHECK_SECONDS], daemon=True
        )

    def open(self) -> None:
        self.server_activate()
        self._accepting.start()

    def close(self) -> None:
        if self._accepting.is_alive():
            self.shutdown()
        self.server_close()
        self.drop_connections()

    def drop_connections(self) -> None:
        for connection in self._connections.copy():
            with contextlib.suppress(OSError):
                # SSLSocket.shutdown would pull the TLS state from under the connection's thread.
                socket.socket.shutdown(connection, socket.SHUT_RDWR)

    def get_request(self) -> tuple[socket.socket, Any]:
        connection, address = self.socket.accept()
        if self._tls is not None:
            # The handshake is left to the first read, which is in the connection's own thread.
            connection = self._tls.wrap_socket(
                connection, server_side=True, do_handshake_on_connect=False
            )
        self._connections.add(connection)
        return connection, address

    def close_request(self, request: Any) -> None:
        self._connections.discard(request)
        super().close_request(request)


class _Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Listener
    raw_requestline: bytes

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError, ssl.SSLError):  # a client may leave at any time
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Stays silent: the Server keeps its own record of calls."""

    def parse_request(self) -> bool:
        """The inherited one runs a mail parser, which takes a third of the Server's time."""
        self.requestline = self.raw_requestline.decode("latin-1").strip()
        self.headers = HTTPMessage()
        words = self.requestline.split()
        while line := self.rfile.readline(MAX_LINE_BYTES).decode("latin-1").strip():
            name, _, value = line.partition(":")
            self.headers.set_raw(name, value.strip())
            if len(self.headers) > MAX_HEADERS:
                break
        self.close_connection = len(words) != 3 or len(self.headers) > MAX_HEADERS
        if self.close_connection:
            return False
        self.command, self.path, self.request_version = words
        self.close_connection = self.headers.get("Connection") == "close"
        return "Expect" not in self.headers or self.handle_expect_100()

    def do_GET(self) -> None:
        self._exchange()

    def do_POST(self) -> None:
        self._exchange()

    def _exchange(self) -> None:
        try:
            content = self._read_content()
        except Refusal as refusal:
            self.close_connection = True
            self._send(refusal.response())
            return
        path = urlsplit(self.path).path
        request = Request(self.command, path, self.headers, content, self._client_is_gone)
        response = self.server.application(request)
        if response is None:
            self.close_connection = True
        else:
            self._send(response)

    def _client_is_gone(self) -> bool:
        poller = select.poll()
        poller.register(self.connection, select.POLLRDHUP)
        return bool(poller.poll(0))

    def _read_content(self) -> bytes:
        if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
            return self._read_exactly(_length(self.headers.get("Content-Length", "0"), 10))
        content = bytearray()
        while size := _length(self.rfile.readline().decode("latin-1").partition(";")[0], 16):
            content += self._read_exactly(size, already_read=len(content))
            self.rfile.readline()
        self.rfile.readline()
        return bytes(content)

    def _read_exactly(self, size: int, already_read: int = 0) -> bytes:
        if already_read + size > MAX_REQUEST_BYTES:
            raise Refusal(413, "payload_too_large", f"the body is over {MAX_REQUEST_BYTES} bytes")
        content = self.rfile.read(size)
        if len(content) < size:
            raise ConnectionAbortedError("the client left in the middle of its request")
        return content

    def _send(self, response: Response) -> None:
        self.send_response(response.status)
        for name, value in response.headers.items():
            self.send_header(name, value)
        if response.length is None:
            self.send_header("Transfer-Encoding", "chunked")
        elif response.status not in (204, 304):
            self.send_header("Content-Length", str(response.length))
        self.end_headers()

        if response.length is None:
            for chunk in response.chunks:
                self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
            self.wfile.write(b"0\r\n\r\n")
        elif sum(self.wfile.write(chunk) for chunk in response.chunks) < response.length:
            self.close_connection = True  # the only way to end a body early


def _length(text: str, base: int) -> int:
    with contextlib.suppress(ValueError):
        if (length := int(text, base)) >= 0:
            return length
    raise Refusal(400, "malformed_request", "the body's length is unreadable")
