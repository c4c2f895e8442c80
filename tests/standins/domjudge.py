"""DOMjudge's REST API with one contest and one account.

It follows the source of the branches 7.3 (b13c4c4), 8.3 (0152847) and 9.0 (be9bccf): the
controllers in webapp/src/Controller/API, SubmissionService, the entities and SetExternalIdVisitor.
tests/recordings/domjudge holds it to the answers of 8.3.2 and 9.0.0.
domjudge_contest.py gives the verdicts, and domjudge_pages.py has the web pages.
"""

import base64
import io
import json
import re
import threading
import time
import zipfile
from email.parser import BytesParser
from email.utils import formatdate
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from .domjudge_contest import (
    LANGUAGES,
    OWN_TEAM,
    TEAMS,
    Contest,
    Document,
    Problem,
    Submission,
    language_name,
)
from .domjudge_pages import Pages
from .judge import Judge, Reply, Request, json_reply

VERSIONS = {7: "7.3.4", 8: "8.3.2", 9: "9.0.0"}
INCLUDED_ROLES = {"jury": {"api_reader"}, "admin": {"jury", "api_reader", "api_writer"}}
FILE_NAME = re.compile(r"[a-zA-Z0-9_][a-zA-Z0-9+_.-]*")
SOURCE_KIB = 256
RUNS_DENIED = (
    "Access Denied by #[IsGranted(new Expression(\"is_granted('ROLE_JURY') or "
    "is_granted('ROLE_JUDGEHOST') or is_granted('ROLE_API_READER')\"))] on controller"
)


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        self.reply = json_reply(status, {"code": status, "message": message})


class Domjudge(Judge):
    """`external_ids` is the setting data_source = 1 of versions 7 and 8."""

    username = "gateway"
    password = "pässword: of the team"

    def __init__(self, version: int = 9, *roles: str, external_ids: bool = False) -> None:
        super().__init__("domjudge", "/domjudge")
        self.version = version
        self.release = VERSIONS[version]
        self.roles = ["team", *roles]
        self.clock_offset = 0.0
        self.contest = Contest(version, external_ids or version >= 9, self.now)
        self.pages = Pages(self.contest, self.username, self.password)
        self.uploads = 0
        self.lock = threading.Lock()

    def now(self) -> float:
        return time.time() + self.clock_offset

    def has(self, role: str) -> bool:
        return any(role == own or role in INCLUDED_ROLES.get(own, ()) for own in self.roles)

    def answer(self, request: Request) -> Reply:
        reply = self._answer(request)
        reply.headers["Date"] = formatdate(self.now(), usegmt=True)
        return reply

    def _answer(self, request: Request) -> Reply:
        if re.match("/domjudge/(login|jury|team)(?!/api)", request.path):
            with self.lock:
                return self.pages.answer(request, set(filter(self.has, ("jury", "admin"))))
        if "Authorization" not in request.headers:
            return self._answer_anyone(request)
        login = base64.b64encode(f"{self.username}:{self.password}".encode()).decode()
        if request.headers.get("Authorization") != f"Basic {login}":
            return Reply(401, headers={"WWW-Authenticate": 'Basic realm="Secured Area"'})
        try:
            with self.lock:
                self.contest.judge_queue()
                found = self._route(request)
        except Refusal as refusal:
            return refusal.reply
        return found if isinstance(found, Reply) else json_reply(200, found)

    def _answer_anyone(self, request: Request) -> Reply:
        match request.path.removeprefix("/domjudge/api/v4/"):
            case "info":
                return json_reply(200, self._info())
            case "languages" if self.version > 7:
                return json_reply(200, self.contest.show_languages())
            case "user":
                return Reply(401)
        return Refusal(404, "Not Found").reply

    def _route(self, request: Request) -> Any:
        url = urlsplit(request.path)
        steps = map(unquote, url.path.removeprefix("/domjudge/api/v4/").split("/"))
        query = {name: values[-1] for name, values in parse_qs(url.query).items()}
        match [request.method, *steps]:
            case ["GET", "info"]:
                return self._info()
            case ["GET", "user"]:
                return self._user()
            case ["GET", "config"]:
                return self.contest.settings if self.has("jury") else {}
            case [method, "contests", contest_id, *rest]:
                if contest_id != self.contest.id:
                    raise Refusal(404, f"Contest with ID '{contest_id}' not found")
                return self._route_in_contest([method, *rest], query, request)
        raise Refusal(404, f'No route found for "{request.method} {url.path}"')

    def _route_in_contest(self, call: list[str], query: dict[str, str], request: Request) -> Any:
        contest = self.contest
        is_open = contest.has_started or self.has("api_reader")
        problems = contest.show_problems(self.has("jury"))
        match call:
            case ["GET"] if is_open or self.version < 8:
                return contest.show()
            case ["GET", "state"]:
                return contest.show_state()
            case ["GET", "languages"]:
                return contest.show_languages()
            case ["GET", "teams"]:
                return [{"id": contest.team_id(team), "name": team} for team in TEAMS]
            case ["GET", "problems"]:
                return problems if is_open else []
            case ["GET", "problems", problem_id] if is_open and contest.problem(problem_id):
                return next(each for each in problems if each["id"] == problem_id)
            case ["GET", "problems", problem_id, "statement"] if self.version >= 8:
                return self._statement(problem_id)
            case ["POST", "problems"] if self.has("admin"):
                return self._add_problem(request)
            case ["GET", "submissions"]:
                return [contest.show_submission(each) for each in contest.in_time() if each.valid]
            case ["GET", "submissions", wanted]:
                if (found := contest.by_id.get(wanted)) and found.valid:
                    return contest.show_submission(found)
                raise Refusal(404, f"Object with ID '{wanted}' not found")
            case ["POST", "submissions"]:
                return self._submit(request, None)
            case ["PUT", "submissions", wanted] if self.version >= 8:
                return self._submit(request, wanted)
            case ["GET", "judgements"]:
                return self._judgements(query.get("submission_id"))
            case ["GET", "runs"]:
                if not self.has("api_reader"):
                    raise Refusal(403, RUNS_DENIED)
                return contest.show_runs(query.get("judging_id"))
        raise Refusal(404, "Not Found")

    def _info(self) -> Document:
        version = self.release
        if self.version < 8:
            return {"api_version": 4, "domjudge_version": version, "environment": "prod"}
        own = {"apiversion": 4, "version": version, "environment": "prod"}
        return {"version": "2023-06", "name": "DOMjudge", "domjudge": own}

    def _user(self) -> Document:
        if self.release < "7.2":
            return {"roles": self.roles}
        # Before 8.1 this is the number in the database, whatever the other documents use.
        number = TEAMS.index(OWN_TEAM) + 1
        team_id = self.contest.team_id(OWN_TEAM) if self.version >= 8 else number
        return {"team": OWN_TEAM, "team_id": team_id, "roles": self.roles}

    def _statement(self, problem_id: str) -> Reply:
        problem = self.contest.problem(problem_id)
        if not problem or not problem.statement:
            raise Refusal(404, f"Problem with ID '{problem_id}' has no PDF statement")
        return Reply(200, problem.statement, "application/pdf")

    def _add_problem(self, request: Request) -> Document:
        contest = self.contest
        fields, files = _read_upload(request, takes_json=False)
        if not files:
            raise Refusal(400, "ZIP file missing")
        ((file_name, content),) = files.items()
        name = file_name.removesuffix(".zip")
        if replaced := contest.problem(fields.get("problem")):
            contest.problems.remove(replaced)
        if any(each.external_id == name for each in contest.problems):
            raise Refusal(400, "Error: problem.externalid: This value is already used.")
        self.uploads += 1
        folder = self.folder / str(self.uploads)
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            archive.extractall(folder)
        settings = (folder / "problem.yaml").read_text()
        problem = Problem(100 + self.uploads, name, settings.split("'")[1], 0, label=name)
        problem.folder, problem.is_interactive = folder, "interactive" in settings
        problem.test_count = len(list(folder.glob("data/secret/*.ans")))
        contest.problems.append(problem)
        contest.validators.append(f"{name[:20]}_cmp")
        return {"problem_id": contest.problem_id(problem)}

    def _judgements(self, number: str | None) -> list[Document]:
        sees_all = self.has("api_reader")
        is_filtered = self.version >= 8 or not sees_all
        in_time = {each.number for each in self.contest.in_time()}
        return [
            self.contest.show_judging(judging)
            for judging in self.contest.judgings
            if number in (None, str(judging.submission.number))
            and (sees_all or (judging.result and judging.submission.team == OWN_TEAM))
            and (not is_filtered or (judging.valid and judging.submission.number in in_time))
        ]

    def _submit(self, request: Request, id_in_path: str | None) -> Any:
        if not self.has("team") and not (self.version >= 8 and self.has("api_writer")):
            raise Refusal(403, "You need to have the Team Member role to add a submission")
        fields, files = _read_upload(request, takes_json=self.version >= 8)
        problem_id = fields.get("problem", fields.get("problem_id"))
        language = fields.get("language", fields.get("language_id"))
        problem = self.contest.problem(problem_id)
        if not problem:
            raise Refusal(400, f"Problem '{problem_id}' not found or not submittable.")
        if language not in self.contest.languages:
            raise Refusal(400, f"Language '{language}' not found or not submittable.")
        needs_entry_point = language in self.contest.need_entry_point
        if needs_entry_point and not fields.get("entry_point"):
            raise Refusal(400, "Main class required, but not specified.")
        if own_id := fields.get("id"):
            self._check_id(own_id, id_in_path)
        self._check_files(files, language)

        ((name, source),) = files.items()
        entry_point = fields["entry_point"] if needs_entry_point else None
        stored = self.contest.store(
            Submission(problem, language, name, source, entry_point, external_id=own_id)
        )
        return self.contest.show_submission(stored) if self.version >= 8 else stored.number

    def _check_id(self, own_id: str, id_in_path: str | None) -> None:
        if own_id != id_in_path:
            raise Refusal(400, "ID does not match URI.")
        if not self.has("api_writer"):
            raise Refusal(400, "A team can not assign id.")
        if not re.fullmatch(r"[a-zA-Z0-9_.-]+", own_id):
            raise Refusal(400, f"ID '{own_id}' is not valid.")
        if own_id in self.contest.by_id:
            raise Refusal(400, f"Submission with ID '{own_id}' already exists.")

    def _check_files(self, files: dict[str, bytes], language: str) -> None:
        if not files:
            raise Refusal(400, "No files specified.")
        if not self.contest.has_started and not self.has("jury"):
            raise Refusal(403, "The contest is closed, no submissions accepted. [c2]")
        if not self.contest.allow_submit:
            raise Refusal(400, "Submissions for contest (temporarily) disabled")
        for name in files:
            if not FILE_NAME.fullmatch(name):
                raise Refusal(400, f"Illegal filename '{name}'.")
        if not any(name.rpartition(".")[2] in LANGUAGES[language] for name in files):
            raise Refusal(
                400,
                "None of the submitted files match any of the allowed extensions for "
                f"{language_name(language)} (allowed: {', '.join(LANGUAGES[language])})",
            )
        if sum(map(len, files.values())) > SOURCE_KIB * 1024:
            raise Refusal(400, f"Submission file(s) are larger than {SOURCE_KIB} kB.")


def _read_upload(request: Request, takes_json: bool) -> tuple[Document, dict[str, bytes]]:
    if takes_json and request.headers.get_content_type() == "application/json":
        body = json.loads(request.body)
        (archive,) = body["files"]
        with zipfile.ZipFile(io.BytesIO(base64.b64decode(archive["data"], validate=True))) as zip:
            return body, {name: zip.read(name) for name in zip.namelist()}

    fields: Document = {}
    files: dict[str, bytes] = {}
    if request.method == "POST":  # PHP reads no other form
        boundary = f"\r\n--{request.headers.get_boundary()}".encode()
        for section in (b"\r\n" + request.body).split(boundary)[1:-1]:
            head, _, content = section.partition(b"\r\n\r\n")
            part = BytesParser().parsebytes(head.lstrip())
            name = str(part.get_param("name", header="Content-Disposition"))
            if name in ("code", "code[]", "zip"):
                files[part.get_filename("")] = content
            else:
                fields[name] = content.decode()
    return fields, files
