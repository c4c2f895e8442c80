"""A stand-in for Judge0 CE 1.13.1 that really compiles and runs programs, with its stock limits.

    with Judge0() as judge0:
        judge0.config["enable_submission_delete"] = True
        ... judge0.url ...

It follows Judge0's source, and tests/recordings/judge0 holds it to a real one's answers. It
isolates nothing, so it is for the tests' own programs only.
"""

import base64
import json
import tempfile
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from .judge import Judge, Reply, Request, json_reply
from .judge0_worker import LANGUAGES, MULTI_FILE, PROCESSING, QUEUED, Box

INTERNAL_ERROR = 13

# The least, the default and the most.
RANGES: dict[str, tuple[float, float, float]] = {
    "cpu_time_limit": (0, 5.0, 15.0),
    "cpu_extra_time": (0, 1.0, 5.0),
    "wall_time_limit": (1, 10.0, 20.0),
    "memory_limit": (2048, 128000, 512000),
    "stack_limit": (0, 64000, 128000),
    "max_processes_and_or_threads": (1, 60, 120),
    "max_file_size": (0, 1024, 4096),
    "number_of_runs": (1, 1, 20),
}
STOCK_CONFIG: dict[str, float] = {
    **{name: default for name, (_, default, _) in RANGES.items()},
    **{f"max_{name}": most for name, (_, _, most) in RANGES.items()},
    "maintenance_mode": False,
    "enable_compiler_options": True,
    "enable_submission_delete": False,
    "enable_additional_files": True,
    "enable_batched_submissions": True,
    "redirect_stderr_to_stdout": False,
    "max_queue_size": 100,
    "max_extract_size": 10240,
}
DEFAULT_FIELDS = "token,time,memory,stdout,stderr,compile_output,message"
RESOURCES = {"about", "config_info", "languages", "submissions"}
FIELDS = {*DEFAULT_FIELDS.split(","), "status_id", "exit_code", "exit_signal", "wall_time"}


def refusal(status: int, text: str | None) -> Reply:
    return json_reply(status, {"error": text})


def shown(value: Any, as_base64: bool) -> Any:
    if not isinstance(value, bytes):
        return value
    if not as_base64:
        return value.decode("ascii")
    digits = base64.b64encode(value).decode()
    return "".join(f"{digits[at:at + 60]}\n" for at in range(0, len(digits), 60))


class Judge0(Judge):
    def __init__(self) -> None:
        super().__init__("judge0")
        self.version = "1.13.1"
        self.config: dict[str, Any] = dict(STOCK_CONFIG)
        self.languages = dict(LANGUAGES)
        self.authn: tuple[str, str | None] = ("X-Auth-Token", None)
        self.authz: tuple[str, str | None] = ("X-Auth-User", None)
        self.submissions: dict[str, dict[str, Any]] = {}
        # Sees each submission before a worker does. It may give the fields that it is left with.
        self.mishap: Callable[[dict[str, Any]], dict[str, Any] | None] = lambda submission: None
        self._workers = ThreadPoolExecutor(4)

    def _stop(self) -> None:
        super()._stop()
        self._workers.shutdown(cancel_futures=True)

    def answer(self, request: Request) -> Reply:
        address = urlsplit(request.path)
        query = dict(parse_qsl(address.query))
        header, token = self.authn
        is_routed = address.path.split("/")[1] in RESOURCES
        if is_routed and token and request.headers[header] != token:
            return Reply(401)
        if not FIELDS.issuperset(query.get("fields", DEFAULT_FIELDS).split(",")):
            return refusal(400, "invalid fields")
        match request.method, *address.path.split("/")[1:]:
            case "GET", "about":
                return json_reply(200, {"version": self.version})
            case "GET", "config_info":
                return json_reply(200, self.config)
            case "GET", "languages":
                listed = [{"id": id, "name": one.name} for id, one in self.languages.items()]
                return json_reply(200, sorted(listed, key=lambda one: str(one["name"])))
            case "GET", "languages", id if id.isdigit() and int(id) in self.languages:
                return json_reply(200, {"id": int(id), **asdict(self.languages[int(id)])})
            case "POST", "submissions":
                return self._create(json.loads(request.body), query)
            case "GET", "submissions", "batch":
                if not self.config["enable_batched_submissions"]:
                    return refusal(400, "batched submissions are not allowed")
                found = [self._show(token, query) for token in query["tokens"].split(",")]
                return json_reply(200, {"submissions": found})
            case "GET", "submissions", token if token in self.submissions:
                return json_reply(200, self._show(token, query))
            case "DELETE", "submissions", token if token in self.submissions:
                return self._delete(request, token, query)
            case "GET" | "DELETE", "submissions", _:
                return Reply(404)
        return json_reply(404, {"status": 404, "error": "Not Found"})

    def _show(self, token: str, query: dict[str, str]) -> dict[str, Any] | None:
        submission = self.submissions.get(token)
        return submission and {
            field: shown(submission.get(field), query.get("base64_encoded") == "true")
            for field in query.get("fields", DEFAULT_FIELDS).split(",")
        }

    def _delete(self, request: Request, token: str, query: dict[str, str]) -> Reply:
        header, wanted = self.authz
        if not wanted or request.headers[header] != wanted:
            return Reply(403)
        if not self.config["enable_submission_delete"]:
            return refusal(400, "delete not allowed")
        if self.submissions[token]["status_id"] in (QUEUED, PROCESSING):
            return refusal(400, "submission cannot be deleted because of its status")
        reply = json_reply(200, self._show(token, query | {"base64_encoded": "true"}))
        del self.submissions[token]
        return reply

    def _create(self, body: dict[str, Any], query: dict[str, str]) -> Reply:
        if self.config["maintenance_mode"]:
            return refusal(503, None)
        statuses = [submission["status_id"] for submission in list(self.submissions.values())]
        if statuses.count(QUEUED) + 1 > self.config["max_queue_size"]:
            return refusal(503, "queue is full")

        submission = {name: self.config[name] for name in (*RANGES, "redirect_stderr_to_stdout")}
        submission |= body | {"token": str(uuid.uuid4()), "status_id": QUEUED}
        for name in {"source_code", "stdin", "additional_files"} & body.keys():
            is_base64 = name == "additional_files" or query.get("base64_encoded") == "true"
            submission[name] = base64.b64decode(body[name]) if is_base64 else body[name].encode()
        if errors := self._errors(submission):
            return json_reply(422, {field: [text] for field, text in errors.items()})
        self.submissions[submission["token"]] = submission
        self._workers.submit(self._work, submission)
        return json_reply(201, {"token": submission["token"]})

    def _errors(self, submission: dict[str, Any]) -> dict[str, str]:
        language = self.languages.get(submission["language_id"])
        if not language:
            return {"language_id": f"language with id {submission['language_id']} doesn't exist"}
        errors = {
            name: f"must be greater than or equal to {least}"
            if submission[name] < least
            else f"must be less than or equal to {self.config[f'max_{name}']}"
            for name, (least, _, _) in RANGES.items()
            if not least <= submission[name] <= self.config[f"max_{name}"]
        }
        if self.version < "1.13":
            errors |= {name: "must be greater than 0" for name in RANGES if not submission[name]}
        is_project = submission["language_id"] == MULTI_FILE
        if bool(submission.get("source_code", b"").strip()) == is_project:
            errors["source_code"] = "must be blank" if is_project else "can't be blank"
        if submission.get("additional_files") and not self.config["enable_additional_files"]:
            errors["additional_files"] = "is not allowed"
        elif is_project and not submission.get("additional_files"):
            errors["additional_files"] = "can't be blank"
        takes_options = self.config["enable_compiler_options"] and language.compile_cmd
        if submission.get("compiler_options") and not takes_options:
            errors["compiler_options"] = "setting compiler options is " + (
                "not allowed" if language.compile_cmd else "only allowed for compiled languages"
            )
        return errors

    def _work(self, submission: dict[str, Any]) -> None:
        submission["status_id"] = PROCESSING
        language = self.languages[submission["language_id"]]
        with tempfile.TemporaryDirectory(dir=self.folder) as name:
            Path(name).chmod(0o711)
            try:
                box = Box(Path(name), self.config, language, submission)
                submission |= self.mishap(submission) or box.work()
            except Exception as error:
                submission |= {"status_id": INTERNAL_ERROR, "message": repr(error).encode()}
