"""The problem library of an AlgoJudge Server, as a manager's API shows it.

It follows the source of commit 7dd9caba: ProblemService, FilesController, and the login of ASP.NET
Identity.
"""

import hashlib
import json
import re
import threading
import urllib.parse
import uuid
from dataclasses import dataclass, field
from email.parser import BytesParser
from typing import Any

from .judge import Judge, Reply, Request, json_reply

LOGIN = "teacher"
PASSWORD = "pässword of the teacher"
API = "/api/v1"
MAX_FAILED_LOGINS = 10
MAX_PAGE_SIZE = 200
COLUMN_LENGTHS = {"slug": 32, "name": 200, "type": 64}

Document = dict[str, Any]


class Refusal(Exception):
    def __init__(self, status: int, code: str | None, detail: str = "") -> None:
        body = {"status": status, "code": code, "detail": detail}
        self.reply = json_reply(status, {name: value for name, value in body.items() if value})


@dataclass(frozen=True)
class File:
    media_type: str
    content: bytes


@dataclass
class Version:
    note: str | None
    props: Any
    files: dict[str, File]


@dataclass
class Problem:
    slug: str
    name: str
    type: str
    external: bool = False
    visible: bool = True  # to the one who has signed in
    archived: bool = False
    versions: list[Version] = field(default_factory=list)
    id: str = field(default_factory=lambda: str(uuid.uuid4()))

    def shown(self) -> Document:
        archived = {"archivedAt": "2030-01-01T00:00:00Z"} if self.archived else {}
        members = ("id", "slug", "name", "type", "external")
        return {**{name: getattr(self, name) for name in members}, **archived}


class Library(Judge):
    def __init__(self) -> None:
        super().__init__("library", API)
        self.problems: list[Problem] = []
        self.tokens: set[str] = set()
        self.failed_logins = 0
        self.may_create = True
        self._files: dict[str, File] = {}
        self._lock = threading.Lock()

    def __getitem__(self, slug: str) -> Problem:
        (problem,) = (problem for problem in self.problems if problem.slug == slug)
        return problem

    def answer(self, request: Request) -> Reply:
        try:
            with self._lock:
                return self._route(request)
        except Refusal as refusal:
            return refusal.reply

    def _route(self, request: Request) -> Reply:
        url = urllib.parse.urlsplit(request.path)
        call = f"{request.method} {url.path.removeprefix(API)}"
        if call == "POST /identity/login":
            return json_reply(200, self._sign_in(json.loads(request.body)))
        if request.headers.get("Authorization", "").removeprefix("Bearer ") not in self.tokens:
            raise Refusal(401, "error")
        if call == "GET /problems":
            return json_reply(200, self._list(dict(urllib.parse.parse_qsl(url.query))))
        if call == "POST /problems":
            return json_reply(201, self._create(json.loads(request.body)))
        if call == "POST /files":
            return json_reply(201, self._store(request))
        found = re.fullmatch(r"\w+ /problems/(.*)/versions", call)
        problem = next((each for each in self.problems if found and each.id == found[1]), None)
        if problem is None:
            raise Refusal(404, "not_found")
        if request.method == "GET":
            return json_reply(200, [_show(version) for version in reversed(problem.versions)])
        return json_reply(201, self._publish(problem, json.loads(request.body)))

    def _sign_in(self, body: Document) -> Document:
        if self.failed_logins >= MAX_FAILED_LOGINS:
            raise Refusal(401, None, "LockedOut")
        if (body["email"].lower(), body["password"]) != (LOGIN, PASSWORD):
            self.failed_logins += 1
            raise Refusal(401, None, "Failed")
        token = f"CfDJ8{uuid.uuid4()}"
        self.tokens.add(token)
        return {"tokenType": "Bearer", "accessToken": token, "expiresIn": 3600}

    def _list(self, query: dict[str, str]) -> Document:
        needle = query.get("search", "").lower()
        matches = [
            problem.shown()
            for problem in reversed(self.problems)
            if problem.visible
            and (not problem.archived or query.get("includeArchived") == "true")
            and (needle in problem.slug.lower() or needle in problem.name.lower())
        ]
        size = min(int(query.get("pageSize", 20)), MAX_PAGE_SIZE)
        start = (int(query.get("page", 1)) - 1) * size
        return {"items": matches[start:start + size], "total": len(matches)}

    def _create(self, body: Document) -> Document:
        if not self.may_create:
            raise Refusal(403, "forbidden", "problem:create")
        if any(problem.slug.lower() == body["slug"].lower() for problem in self.problems):
            raise Refusal(409, "problem.slug.taken", "A problem with that slug already exists")
        if any(len(body[name]) > length for name, length in COLUMN_LENGTHS.items()):
            raise Refusal(500, None)  # only the database checks these
        self.problems.append(Problem(body["slug"], body["name"], body["type"], body["external"]))
        return self.problems[-1].shown()

    def _store(self, request: Request) -> Document:
        head = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
        parts: dict[Any, Any] = {
            part.get_param("name", header="Content-Disposition"): part
            for part in BytesParser().parsebytes(head + request.body).walk()
        }
        content = parts["file"].get_payload(decode=True)
        if not content:
            raise Refusal(422, "file.required")
        if hashlib.sha256(content).hexdigest() != parts["sha256"].get_payload():
            raise Refusal(422, "checksum_mismatch")
        file_id = str(uuid.uuid4())
        self._files[file_id] = File(parts["file"].get_content_type(), content)
        return {"id": file_id}

    def _publish(self, problem: Problem, body: Document) -> Document:
        if problem.archived:
            raise Refusal(409, "problem.archived")
        previous = problem.versions[-1] if problem.versions else Version(None, None, {})
        removed = body.get("removedFiles", [])
        files = {name: file for name, file in previous.files.items() if name not in removed}
        for statement in body.get("statements", []):
            files["content.md"] = self._files[statement["fileId"]]  # whatever it holds
        for file in body.get("files", []):
            if file["name"].startswith(("content.", "content-")):
                raise Refusal(422, "version.file.isStatement")
            if file["name"] in files:
                raise Refusal(409, "version.file.duplicate")
            files[file["name"]] = self._files[file["fileId"]]
        for member, name in ("fileId", "package.zip"), ("samplesFileId", "examples.zip"):
            if member in body.get("package", {}):
                files[name] = self._files[body["package"][member]]
        problem.versions.append(Version(body.get("note"), body.get("props", previous.props), files))
        return _show(problem.versions[-1])


def _show(version: Version) -> Document:
    files = [
        {"name": name, "sha256": hashlib.sha256(file.content).hexdigest()}
        for name, file in version.files.items()
    ]
    return {"id": str(uuid.uuid4()), "note": version.note, "props": version.props, "files": files}
