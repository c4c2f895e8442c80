"""A stand-in for go-judge 1.12 that really runs programs, written from go-judge's source.

    with GoJudge() as judge:
        judge.fault = lambda request: Reply(502) if request.path == "/run" else None
        ... judge.url, judge.token ...

It isolates nothing, so it is for the tests' own programs only.
"""

import json
import os
import re
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from .go_judge_sandbox import Container, Machine, RequestError, Store
from .judge import Judge, Reply, Request, json_reply

AMOUNTS = ("cpuLimit", "clockLimit", "memoryLimit", "stackLimit", "procLimit", "copyOutMax")
NOT_FOUND = Reply(404, b"404 page not found", "text/plain")


def complaint_about(body: dict[str, Any]) -> str | None:
    if not body.get("cmd"):
        return "no cmd provided"
    for cmd in body["cmd"]:
        for name in AMOUNTS:
            if not re.fullmatch(r"\d+", repr(cmd.get(name, 0))):
                return f"json: cannot unmarshal into Go struct field Cmd.cmd.{name} of type uint64"
        for file in [*cmd.get("files", []), *cmd.get("copyIn", {}).values()]:
            if file is not None and not (
                file.keys() & {"content", "fileId"} or file.keys() >= {"name", "max"}
            ):
                return "file type is not valid for cmd"
    return None


def relay(source: int, sink: int) -> None:
    with open(source, "rb", buffering=0) as incoming, open(sink, "wb", buffering=0) as outgoing:
        while piece := incoming.read(65536):
            with suppress(BrokenPipeError):
                outgoing.write(piece)


def new_pipe(is_proxied: bool) -> tuple[int, int]:
    """A proxy drops what is written once the reader has gone."""
    read_end, write_end = os.pipe()
    if is_proxied:
        source, (read_end, sink) = read_end, os.pipe()
        threading.Thread(target=relay, args=(source, sink), daemon=True).start()
    return read_end, write_end


def join(containers: list[Container], mappings: list[dict[str, Any]]) -> None:
    """A pipe's `in` is the end that is written to."""
    for mapping in mappings:
        for side, fd in zip(("out", "in"), new_pipe(mapping.get("proxy", False))):
            container, number = containers[mapping[side]["index"]], mapping[side]["fd"]
            if any(container.cmd.get("files", [])[number:number + 1]):
                raise RequestError("pipe: fd already occupied")
            container.fds[number] = fd


class GoJudge(Judge):
    def __init__(self) -> None:
        super().__init__("go-judge")
        self.token = "a-secret-token"
        (self.folder / "store").mkdir(0o700)
        self.store = Store(self.folder / "store")
        self.machine = Machine(self.folder, self.store)

    def answer(self, request: Request) -> Reply:
        route = (request.method, request.path)
        if route == ("GET", "/config"):
            return self._config()
        if request.headers["Authorization"] != f"Bearer {self.token}":
            return Reply(401)
        if route == ("POST", "/run"):
            return self._run(json.loads(request.body), request.is_abandoned)
        if route == ("GET", "/file"):
            return json_reply(200, self.store.names())
        if route == ("POST", "/file"):
            return self._upload(request)
        file = re.fullmatch(r"/file/(\w+)", request.path)
        return self._stored(request.method, file[1]) if file else NOT_FOUND

    def _config(self) -> Reply:
        runner: dict[str, Any] = {"cgroupType": 0, "cgroupControllers": [], "workDir": "/w"}
        if self.machine.has_cgroups:
            runner |= {"cgroupType": 2, "cgroupControllers": ["cpu", "memory", "pids"]}
        return json_reply(200, {"fileStorePath": str(self.store.folder), "runnerConfig": runner})

    def _upload(self, request: Request) -> Reply:
        head, _, rest = request.body.partition(b"\r\n\r\n")
        name = re.search(rb'; name="file"; filename="([^"]+)"', head)
        if not name:
            return Reply(400)
        if self.store.is_full:
            return Reply(500)
        content = rest.rpartition(f"\r\n--{request.headers.get_boundary()}--".encode())[0]
        return json_reply(200, self.store.put(name[1].decode(), content))

    def _stored(self, method: str, file_id: str) -> Reply:
        try:
            path = self.store.find(file_id)
            if method == "GET":
                return Reply(200, path.read_bytes(), "application/octet-stream")
            path.unlink()
            return Reply(200)
        except (RequestError, FileNotFoundError):
            return Reply(404)

    def _run(self, body: dict[str, Any], is_cancelled: Callable[[], bool]) -> Reply:
        if complaint := complaint_about(body):
            return json_reply(400, complaint)
        try:
            containers = [Container(self.machine, cmd) for cmd in body["cmd"]]
            if len(containers) > 1:
                join(containers, body.get("pipeMapping", []))
            with ThreadPoolExecutor(len(containers)) as threads:
                runs = [threads.submit(container.run, is_cancelled) for container in containers]
                return json_reply(200, [run.result() for run in runs])
        except RequestError as error:
            return json_reply(500, str(error))
