"""An HTTP proxy between the gateway and a judge, real or not, that spoils chosen calls.

It keeps connections alive, so that libcurl reuses them, and passes calls only to its own judge.
"""

import contextlib
import http.client
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

# How much of a call the judge has when the trap springs.
MOMENTS = ["before", "halfway", "after"]
HOP_HEADERS = "connection content-length keep-alive proxy-connection transfer-encoding".split()


@dataclass
class Call:
    method: str
    host: str
    path: str  # with the query
    headers: list
    body: bytes
    at: float = field(default_factory=time.monotonic)

    def send(self, share=1):
        """Gives the connection, once that share of the body has left."""
        judge = http.client.HTTPConnection(self.host, timeout=120)
        judge.putrequest(self.method, self.path, skip_host=True, skip_accept_encoding=True)
        for name, value in self.headers:
            judge.putheader(name, value)
        if self.method != "GET":
            judge.putheader("Content-Length", len(self.body))
        judge.endheaders(self.body[:int(len(self.body) * share)])
        return contextlib.closing(judge)

    def deliver(self):
        with self.send() as judge:
            reply = judge.getresponse()
            return Answer(reply.status, _end_to_end(reply.getheaders()), reply.read())


@dataclass
class Answer:
    status: int
    headers: list = field(default_factory=list)
    body: bytes = b""


class Trap:
    """Holds what it catches until `release`. Each call then gets `answer`, or is hung up on."""

    def __init__(self, catches, moment, answer, times):
        self.catches, self.moment, self.answer, self.times = catches, moment, answer, times
        self.caught = []
        self._released = threading.Event()

    def release(self):
        self._released.set()
        return self

    def spring(self, call):
        with call.send(0.5) if self.moment == "halfway" else contextlib.nullcontext():
            if self.moment == "after":
                call.deliver()
            self.caught.append(call)
            self._released.wait()
        return self.answer


class Saboteur(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, judge_urls):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls = []
        self._hosts = {urlsplit(url).netloc for url in judge_urls}
        self._traps = []
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        for trap in self._traps:
            trap.release()
        self.shutdown()
        self.server_close()

    def trap(self, catches, moment="before", answer=None, times=1):
        """For the next calls that `catches` is true of."""
        self._traps.append(Trap(catches, moment, answer, times))
        return self._traps[-1]

    def answer(self, call):
        assert call.host in self._hosts, f"{call.host} is not the judge"
        with self._lock:
            self.calls.append(call)
            trap = next((trap for trap in self._traps if trap.times and trap.catches(call)), None)
            if trap:
                trap.times -= 1
        return trap.spring(call) if trap else call.deliver()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def serve(self):
        url = urlsplit(self.path)
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        path = self.path.partition(url.netloc)[2]
        call = Call(self.command, url.netloc, path, _end_to_end(self.headers.items()), body)
        answer = self.server.answer(call) if len(body) == length else None
        if not answer:
            self.close_connection = True
            return
        self.send_response_only(answer.status)
        for name, value in [*answer.headers, ("Content-Length", len(answer.body))]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer.body)

    do_GET = do_POST = do_PUT = serve


def _end_to_end(headers):
    return [(name, value) for name, value in headers if name.lower() not in HOP_HEADERS]
