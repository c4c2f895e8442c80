"""One contest of an ejudge, as its JSON API shows it to a key with the role judge."""

import email.policy
import re
import threading
import time
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from . import ejudge_report
from .ejudge_report import STATUSES, Report
from .judge import HTML, Judge, Reply, Request, json_reply

MAIN_PAGE = Reply(200, b"<!DOCTYPE html><html><body>Test contest</body></html>", HTML)
LANGUAGES = {"gcc": 2, "g++": 3, "python3": 23}
PROBLEMS = {"A": "Sum 1", "B": "Sum 2"}
FIRST_VERSIONS = {"judge/list-languages": 13, "judge/list-problems-json": 14}
WITH_REPORT = "OK CE RT TL WT PE WA CF PT AC PR SM ML SE SY SV RJ".split()
FILTER_TOKEN = re.compile(r'&&|\|\||[<>=!]=|[()]|\d+|"[-\w]*"|\b(?:id|status|ext_user|[A-Z]{2})\b')
FIELD_BITS = {"status": 18, "raw_score": 15, "run_uuid": 24, "ext_user": 30}

Form = dict[str, bytes]


class Refusal(Exception):
    """With ejudge's symbol."""


@dataclass
class Run:
    source: bytes
    language: str
    ext_user: str
    report: Report
    status: int | None = None  # until it is judged


def read_form(request: Request) -> Form:
    form = {key: value.encode() for key, value in parse_qsl(urlsplit(request.path).query)}
    content_type = request.headers.get("Content-Type", "")
    if len(request.body) < int(request.headers.get("Content-Length", 0)):
        raise Refusal("ERR_INV_PARAM")
    if not content_type.startswith("multipart/"):
        return form | {key.decode(): value for key, value in parse_qsl(request.body)}
    head = f"Content-Type: {content_type}\r\n\r\n".encode()
    message: Any = email.message_from_bytes(head + request.body, policy=email.policy.HTTP)
    for part in message.iter_parts():
        form[part.get_param("name", header="Content-Disposition")] = part.get_payload(decode=True)
    return form


def compile_filter(text: str) -> Callable[[dict[str, Any]], bool]:
    """The part of the filter language that is also Python, once && and || are spelt out."""
    if FILTER_TOKEN.sub("", text).strip():
        raise Refusal("ERR_INV_FILTER_EXPR")
    code = compile(text.replace("&&", " and ").replace("||", " or ") or "True", "filter", "eval")
    return lambda run: bool(eval(code, {"__builtins__": {}, **STATUSES}, run))


class Ejudge(Judge):
    def __init__(self, has_points: bool = False, has_bson: bool = False) -> None:
        super().__init__("ejudge")
        self.token = "q7Zk3mN9pR2sT5vW8xY1aB4cD6eF0gH-iJ_kL3mN5oQ"
        self.contest = 1
        self.minor_version = 14
        self.capabilities = {"JUDGE_LOGIN", "SUBMIT_RUN", "VIEW_REPORT"}
        self.state = {"is_started": True}
        self.statements = {"A": "<h3>Задача A</h3><p>Print the sum.</p>"}
        self.has_points, self.has_bson = has_points, has_bson
        self.is_judging = True
        self.clock_offset = 0
        self.runs: list[Run] = []  # by id
        self.lock = threading.Lock()  # one daemon serves one request at a time

    def answer(self, request: Request) -> Reply:
        action = urlsplit(request.path).path.removeprefix("/ej/api/v1/")
        handlers: dict[str, Callable[[Form], Reply]] = {
            "judge/contest-status-json": self._contest_status,
            "judge/list-languages": self._list_languages,
            "judge/list-problems-json": self._list_problems,
            "judge/list-runs-json": self._list_runs,
            "judge/raw-report": self._raw_report,
            "judge/submit-run": self._submit_run,
            "user/contest-status-json": self._user_contest_status,
            "user/problem-statement-json": self._statement,
        }
        if action.startswith("/"):
            return Reply(404, b"<html><h1>Not Found</h1></html>", HTML)
        if "Authorization" not in request.headers or len(request.body) > 10 << 20:
            return MAIN_PAGE
        try:
            form = read_form(request)
            if form.get("contest_id") != b"%d" % self.contest:
                raise Refusal("ERR_INV_CONTEST_ID")
            if request.headers["Authorization"] != f"Bearer AQAA{self.token}":
                raise Refusal("ERR_PERMISSION_DENIED")
            if action not in handlers or self.minor_version < FIRST_VERSIONS.get(action, 0):
                return MAIN_PAGE
            with self.lock:
                return handlers[action](form)
        except Refusal as refusal:
            return self._reply(ok=False, error={"symbol": str(refusal), "message": "Refused"})

    def _reply(self, **members: Any) -> Reply:
        now = int(time.time()) + self.clock_offset
        return json_reply(200, {"ok": True, "server_time": now, **members})

    def _require(self, capability: str) -> None:
        if capability not in self.capabilities:
            raise Refusal("ERR_PERMISSION_DENIED")

    def _contest_status(self, form: Form) -> Reply:
        flags = {name: True for name, is_set in self.state.items() if is_set}
        return self._reply(result={"contest": {"score_system": int(self.has_points), **flags}})

    def _user_contest_status(self, form: Form) -> Reply:
        problems = [
            {"id": number, "short_name": short_name, "long_name": long_name}
            for number, (short_name, long_name) in enumerate(PROBLEMS.items(), 1)
        ]
        shown = {"problems": problems} if self.state["is_started"] else {}
        return self._reply(result={"contest": self.state, **shown})

    def _list_languages(self, form: Form) -> Reply:
        languages = {name: {"id": number, "short_name": name} for name, number in LANGUAGES.items()}
        return self._reply(languages=languages)

    def _list_problems(self, form: Form) -> Reply:
        size = 128 << 20 if form.get("size_mode") == b"1" else "128M"
        limits = {"time_limit": 1, "time_limit_millis": 0, "max_vm_size": size}
        return self._reply(problems=[{"id": n + 1, **limits} for n in range(len(PROBLEMS))])

    def _statement(self, form: Form) -> Reply:
        short_name = dict(enumerate(PROBLEMS, 1)).get(int(form["problem"]), "")
        text = self.statements.get(short_name, "<h2>Statement is not available</h2>\n")
        return Reply(200, text.encode(), "application/json")

    def _submit_run(self, form: Form) -> Reply:
        self._require("SUBMIT_RUN")
        text = {key: value.decode(errors="replace") for key, value in form.items()}
        ext_user = text.get("ext_user", "") if text.get("ext_user_kind") == "uuid" else None
        names = {str(number): name for name, number in LANGUAGES.items()}
        language = text.get("language_name", text.get("lang_id", ""))
        language = names.get(language, language)

        if ext_user is not None and not re.fullmatch(r"[-0-9a-fA-F]{36}", ext_user):
            raise Refusal("ERR_INV_EXT_USER")
        if text.get("problem_name") not in PROBLEMS:
            raise Refusal("ERR_INV_PROB_ID")
        if language not in LANGUAGES:
            raise Refusal("ERR_INV_LANG_ID")
        if b"\0" in form.get("file", b"\0"):
            raise Refusal("ERR_INV_PARAM")
        report = {"uuid": uuid.uuid4(), **ejudge_report.judge(form["file"], self.has_points)}
        self.runs.append(Run(form["file"], language, (ext_user or "").lower(), report))
        return self._reply(result={"run_id": len(self.runs) - 1, "run_uuid": str(report["uuid"])})

    def _status(self, run: Run) -> int:
        if run.status is None and self.is_judging:
            run.status = STATUSES[run.report["status"]]
        return STATUSES["CG"] if run.status is None else run.status

    def _describe_run(self, number: int, mask: int) -> dict[str, Any]:
        run = self.runs[number]
        fields: dict[str, Any] = {"status": self._status(run)}
        if run.status != STATUSES["EM"]:
            fields |= {"run_uuid": str(run.report["uuid"]), "ext_user": run.ext_user}
        if run.status is not None and run.report.get("max_score"):
            fields["raw_score"] = run.report["score"]
        shown = {name: value for name, value in fields.items() if mask >> FIELD_BITS[name] & 1}
        return {"run_id": number, **shown}

    def candidates(self, filter_text: str) -> Iterable[int]:
        """The runs that a filter is tried on."""
        return range(len(self.runs))

    def _list_runs(self, form: Form) -> Reply:
        text = form.get("filter_expr", b"").decode()
        if "ext_user" in text and self.minor_version < 11:
            raise Refusal("ERR_INV_FILTER_EXPR")
        matches = compile_filter(text)
        found = [
            number
            for number in self.candidates(text)
            for run in [self.runs[number]]
            if matches(
                {
                    "id": number,
                    "status": self._status(run),
                    "ext_user": "" if run.status == STATUSES["EM"] else run.ext_user,
                }
            )
        ]
        listed = found[:-21:-1]
        if "first_run" in form and "last_run" in form:
            listed = found[int(form["first_run"]):int(form["last_run"]) + 1 or None]
        mask = int(form.get("field_mask", 1 << FIELD_BITS["status"]))
        runs = [self._describe_run(number, mask) for number in listed]
        counts = {"total_runs": len(self.runs), "filtered_runs": len(found)}
        return self._reply(result={**counts, "filter_expr": text, "runs": runs})

    def _raw_report(self, form: Form) -> Reply:
        self._require("VIEW_REPORT")
        number = int(form.get("run_id", -1))
        if not 0 <= number < len(self.runs):
            raise Refusal("ERR_INV_RUN_ID")
        run = self.runs[number]
        if self._status(run) not in map(STATUSES.get, WITH_REPORT):
            raise Refusal("ERR_REPORT_UNAVAILABLE")
        if self.has_bson:
            return Reply(200, ejudge_report.to_bson(run.report), "application/bson")
        return Reply(200, ejudge_report.to_xml(run.report), "application/xml")
