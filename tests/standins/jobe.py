"""A stand-in for Jobe 2.2 that really compiles and runs programs, with Jobe's quirks and limits.

    with Jobe() as jobe:
        jobe.fault = lambda request: Reply(502) if request.method == "POST" else None
        ... jobe.url ...

It isolates no more than Jobe does, so it is for the tests' own programs only.
"""

import base64
import binascii
import json
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from .jobe_sandbox import LANGUAGES, OVERLOADED, Machine, Sandbox, result
from .judge import HTML, Judge, Reply, Request, json_reply

BASE_PATH = "/jobe/index.php/restapi"

MIB = 1024 * 1024
POST_MAX_BYTES = 8 * MIB
PHP_MEMORY_BYTES = 128 * MIB
COPIES_IN_PHP = 3
OVERLOAD_SOURCE = "!** TESTING OVERLOAD EXCEPTION **!"
NOT_FOUND = Reply(404, b"<html><body>Not found</body></html>", HTML)


class Jobe(Judge):
    def __init__(self) -> None:
        super().__init__("jobe", BASE_PATH)
        self.machine = Machine()
        self.languages = list(LANGUAGES)
        self.api_key: str | None = None  # checked as Jobe 2.1 does
        self.max_cputime = 120
        self.cache = self.folder / "files"
        self.cache.mkdir(0o711)

    def uninstall(self, *tools: str) -> None:
        """Takes programs off the sandbox's PATH."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        folder.chmod(0o755)
        for program in Path("/usr/bin").iterdir():
            if program.name not in tools:
                (folder / program.name).symlink_to(program)
        self.machine.path = str(folder)

    def answer(self, request: Request) -> Reply:
        path = request.path.removeprefix(BASE_PATH)
        if path == request.path:
            return NOT_FOUND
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
        return NOT_FOUND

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
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        try:
            folder.chmod(0o777)
            for file_id, name in spec.get("file_list", []):
                shutil.copyfile(self.cache / file_id, folder / name)
            return Sandbox(self.machine, folder, spec).run()
        finally:
            shutil.rmtree(folder, ignore_errors=True)
