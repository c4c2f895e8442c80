"""Proxies for the Server, a judge and Redis that kill the gateway at a chosen call."""

import collections
import contextlib
import json
import re
import socket
import socketserver
import threading
from typing import NamedTuple

from .saboteur import Saboteur


class Point(NamedTuple):
    side: str  # "before" the other end has the call, or "after" it has acted on it
    call: str
    nth: int


class Tripwire:
    """Lists the points that one job passes, and calls `kill` at the armed one."""

    def __init__(self, kill):
        self.job_id = None
        self.open_calls = 0
        self._kill = kill
        self._lock = threading.Lock()
        self.arm(None)

    def arm(self, point):
        with self._lock:
            self._armed = point
            self._counts = collections.Counter()
            self.passed = []
            self.has_fired = False

    def pass_by(self, side, call):
        """Raises ConnectionError once the gateway is dead."""
        with self._lock:
            self._counts[side, call] += 1
            self.passed.append(Point(side, call, self._counts[side, call]))
            if self.passed[-1] == self._armed:
                self._kill()
                self.has_fired = True
                raise ConnectionAbortedError

    @contextlib.contextmanager
    def around(self, call):
        with self._lock:
            self.open_calls += 1
        try:
            self.pass_by("before", call)
            yield
            self.pass_by("after", call)
        finally:
            with self._lock:
                self.open_calls -= 1


class HttpProxy(Saboteur):
    """Claims, renewals and heartbeats come by the clock, so only a claim that gets a job counts."""

    def __init__(self, tripwire, *urls):
        super().__init__(urls)
        self._tripwire = tripwire

    def answer(self, call):
        path = re.sub(r"[-0-9a-f]{36}", "ID", call.path.partition("?")[0])
        if not path.endswith(("/claim", "/leases", "/heartbeat")):
            with self._tripwire.around(f"{call.method} {path}"):
                return super().answer(call)
        answer = super().answer(call)
        if path.endswith("/jobs/claim") and answer.status == 200:
            self._tripwire.job_id = json.loads(answer.body)["jobId"]
            self._tripwire.pass_by("after", "the claim")
        return answer


def _read_resp(stream):
    """One command or reply, as it came."""
    line = stream.readline()
    if not line:
        raise ConnectionAbortedError
    if line.startswith(b"*"):
        return line + b"".join(_read_resp(stream) for _ in range(int(line[1:])))
    if line.startswith(b"$") and int(line[1:]) >= 0:
        return line + stream.read(int(line[1:]) + 2)
    return line


def _name_of(command):
    """A script goes by the start of its first comment."""
    name = re.search(rb"\r\n-- ([^.,\n]*)|\Z", command)[1] or command.split(b"\r\n")[2]
    return f"Redis: {name.decode()}"


class RedisProxy(socketserver.ThreadingTCPServer):
    """The commands that count are those that name the job."""

    daemon_threads = True

    def __init__(self, tripwire, redis_port):
        super().__init__(("127.0.0.1", 0), None)
        self.url = f"redis://127.0.0.1:{self.server_address[1]}"
        self.clients = set()
        self._tripwire = tripwire
        self._redis_port = redis_port
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def finish_request(self, client, address):
        self.clients.add(client)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with socket.create_connection(("127.0.0.1", self._redis_port)) as redis:
            with contextlib.suppress(ConnectionError):
                self._relay(client, redis)
        self.clients.remove(client)

    def _relay(self, client, redis):
        with client.makefile("rb") as commands, redis.makefile("rb") as replies:
            while command := _read_resp(commands):
                job_id = self._tripwire.job_id
                counts = job_id and job_id.encode() in command
                watch = self._tripwire.around if counts else contextlib.nullcontext
                with watch(_name_of(command)):
                    redis.sendall(command)
                    reply = _read_resp(replies)
                client.sendall(reply)
