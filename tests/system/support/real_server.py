"""Acts as manager and participant on a real AlgoJudge Server, through its HTTP API.

One administrator's account plays both parts. Whatever is created stays on the Server, which
does not delete an activity that holds submissions, so use an installation meant for testing.
"""

import hashlib
import io
import json
import re
import secrets
import time
import urllib.error
import urllib.parse
import urllib.request
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

API_PREFIX = "/api/v1"
STANDARD_IO = "standard-io@1"
REQUEST_SECONDS = 120.0
POLL_SECONDS = 0.2

T = TypeVar("T")


class ServerError(Exception):
    """The Server refused a call. `code` is empty if the answer had none."""

    def __init__(self, call: str, status: int, body: bytes) -> None:
        super().__init__(f"{call}: {status} {body[:1000].decode(errors='replace')}")
        self.status = status
        try:
            self.code = str(json.loads(body)["code"])
        except (ValueError, KeyError, TypeError):
            self.code = ""


@dataclass(frozen=True)
class Problem:
    """A version of a problem in the Server's library."""

    id: str
    slug: str
    type: str


@dataclass(frozen=True)
class Assignment:
    """A problem in an open series of an activity."""

    activity_id: str
    problem: Problem


@dataclass(frozen=True)
class Submission:
    id: str
    activity_id: str


@dataclass(frozen=True)
class Result:
    """A submission as the Server shows it, with the attachments of its latest attempt.

    The Server rounds `score` to a whole number; the Runner's own figure is only in `details`.
    """

    state: str
    verdict: str | None
    score: float | None
    max_score: float | None
    attachments: dict[str, bytes]


class RealServer:
    """A signed-in session. `url` may be given with or without `/api/v1`."""

    def __init__(self, url: str, login: str, password: str) -> None:
        self.api_url = url.rstrip("/").removesuffix(API_PREFIX) + API_PREFIX
        self._opener = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
        # The member is called `email`, but the Server looks it up as a user name.
        self.call(
            "POST", "/identity/login?useSessionCookies=true", {"email": login, "password": password}
        )

    def call(self, method: str, path: str, body: object = None) -> Any:
        """Sends JSON to a path under `/api/v1`. Returns the decoded answer, None if empty."""
        data = None if body is None else json.dumps(body).encode()
        answer = self._request(method, path, data, "application/json")
        return json.loads(answer) if answer else None

    def find_runner(self, fingerprint: str) -> dict[str, Any] | None:
        """The Runner as the panel lists it, or None if that key has not registered."""
        query = urllib.parse.urlencode({"search": fingerprint, "page": 1, "pageSize": 100})
        runners: list[dict[str, Any]] = self.call("GET", f"/runners?{query}")["items"]
        return next((each for each in runners if each["fingerprint"] == fingerprint), None)

    def approve_runner(self, fingerprint: str, timeout: float = 30.0) -> None:
        """Waits for the Runner to register, then approves it."""
        runner = _wait(lambda: self.find_runner(fingerprint), timeout, f"Runner {fingerprint}")
        self.call("POST", f"/runners/{runner['id']}/approve")

    def revoke_runner(self, fingerprint: str, reason: str = "The test is over") -> None:
        """Revokes the key for good. The Server queues the Runner's jobs again."""
        self.call("POST", f"/runners/{self._runner(fingerprint)['id']}/revoke", {"reason": reason})

    def runner_files(self, fingerprint: str) -> dict[str, bytes]:
        """The files attached to the Runner itself, by name."""
        files = self._runner(fingerprint)["attachments"]
        return {file["name"]: self.download(file["id"]) for file in files}

    def create_problem(self, package: bytes | None, problem_type: str = STANDARD_IO) -> Problem:
        """Creates a problem under a new slug and publishes one version with this package."""
        slug = _new_slug()
        created = self.call("POST", "/problems", {"slug": slug, "name": slug, "type": problem_type})
        version = {}
        if package is not None:
            stored = self._post_file("/files", "package.zip", package, "application/zip", {})
            version["package"] = {"fileId": stored["id"]}
        self.call("POST", f"/problems/{created['id']}/versions", version)
        return Problem(created["id"], slug, problem_type)

    def run_trial(self, package: bytes, timeout: float = 120.0) -> dict[str, Any]:
        """Asks for a calibration trial, and returns it once it has ended."""
        stored = self._post_file("/files", "package.zip", package, "application/zip", {})
        wish = {"problemType": STANDARD_IO, "packageFileId": stored["id"]}
        path = f"/trials/{self.call('POST', '/trials', wish)['id']}"

        def ended() -> dict[str, Any] | None:
            trial: dict[str, Any] = self.call("GET", path)
            return None if _pending(trial) else trial

        return _wait(ended, timeout, "the trial")

    def create_assignment(
        self, problem: Problem, config: Mapping[str, object] | None = None
    ) -> Assignment:
        """Sets the problem in a new activity, which shows participants `log` and `details`."""
        slug = _new_slug()
        rules = [{"name": n, "visibility": "participant"} for n in ("source", "log", "details")]
        activity = self.call(
            "POST",
            "/activities",
            {
                "slug": slug,
                "name": slug,
                "type": "contest@1",
                "rankingType": "icpc",
                "timeZone": "UTC",
                "attachmentVisibility": rules,
            },
        )
        settings = {"slug": "round", "name": "Round"}
        series = self.call("POST", f"/activities/{activity['id']}/series", settings)
        # A new series is closed until the scheduler's next pass. Saving it opens it at once.
        self.call("PUT", f"/series/{series['id']}", settings)
        assignment: dict[str, object] = {"problemId": problem.id, "slug": problem.slug}
        if config is not None:
            assignment["config"] = dict(config)
        self.call("POST", f"/series/{series['id']}/problems", assignment)
        return Assignment(activity["id"], problem)

    def submit(
        self, assignment: Assignment, source: bytes | str, file_name: str, language: str
    ) -> Submission:
        """Uploads a source file as the Client's submission form does."""
        problem = assignment.problem
        created = self._post_file(
            f"/activities/{assignment.activity_id}/problems/{problem.slug}/submissions",
            file_name,
            source.encode() if isinstance(source, str) else source,
            "application/octet-stream",
            {"props": json.dumps({"type": problem.type, "language": language})},
        )
        return Submission(created["id"], assignment.activity_id)

    def result(self, submission: Submission) -> Result:
        """The submission now: `queued`, `running`, `completed`, `failed` or `cancelled`."""
        shown = self._submission(submission)
        files = shown["attempts"][0]["files"]
        return Result(
            state=shown["state"],
            verdict=shown.get("verdict"),
            score=shown.get("score"),
            max_score=shown.get("maxScore"),
            attachments={file["name"]: self.download(file["fileId"]) for file in files},
        )

    def wait_for_result(self, submission: Submission, timeout: float = 120.0) -> Result:
        """Waits until the submission is neither queued nor running."""

        def finished() -> Result | None:
            return None if _pending(self._submission(submission)) else self.result(submission)

        return _wait(finished, timeout, f"the result of submission {submission.id}")

    def cancel(self, submission: Submission) -> None:
        """Cancels the latest attempt unless it is over, so that no later Runner gets it."""
        attempt = self._submission(submission)["attempts"][0]
        if _pending(attempt):
            self.call("POST", f"/submissions/{submission.id}/attempts/{attempt['id']}/cancel")

    def _runner(self, fingerprint: str) -> dict[str, Any]:
        runner = self.find_runner(fingerprint)
        if runner is None:
            raise LookupError(f"no Runner has the fingerprint {fingerprint}")
        return runner

    def _submission(self, submission: Submission) -> Any:
        return self.call("GET", f"/activities/{submission.activity_id}/submissions/{submission.id}")

    def download(self, file_id: str) -> bytes:
        return self._request("GET", f"/files/{file_id}")

    def _post_file(
        self, path: str, name: str, content: bytes, media_type: str, fields: Mapping[str, str]
    ) -> Any:
        boundary = secrets.token_hex(16)

        def part(disposition: str, value: bytes) -> bytes:
            head = f"--{boundary}\r\nContent-Disposition: form-data; {disposition}\r\n\r\n"
            return head.encode() + value + b"\r\n"

        # Browsers escape these three characters in a file name, and no others.
        quoted = re.sub(r'["\r\n]', lambda found: urllib.parse.quote(found[0]), name)
        parts = [part(f'name="{key}"', value.encode()) for key, value in fields.items()]
        parts += [
            part(f'name="file"; filename="{quoted}"\r\nContent-Type: {media_type}', content),
            part('name="sha256"', hashlib.sha256(content).hexdigest().encode()),
            f"--{boundary}--\r\n".encode(),
        ]
        form_type = f"multipart/form-data; boundary={boundary}"
        return json.loads(self._request("POST", path, b"".join(parts), form_type))

    def _request(
        self, method: str, path: str, data: bytes | None = None, content_type: str = ""
    ) -> bytes:
        headers = {} if data is None else {"Content-Type": content_type}
        request = urllib.request.Request(self.api_url + path, data, headers, method=method)
        try:
            with self._opener.open(request, timeout=REQUEST_SECONDS) as answer:
                return bytes(answer.read())
        except urllib.error.HTTPError as refusal:
            with refusal:
                raise ServerError(f"{method} {path}", refusal.code, refusal.read()) from None


def _new_slug() -> str:
    return f"gateway-{secrets.token_hex(8)}"


def _pending(shown: Mapping[str, object]) -> bool:
    return shown["state"] in ("queued", "running")


def _wait(look: Callable[[], T | None], timeout: float, what: str) -> T:
    deadline = time.monotonic() + timeout
    while (found := look()) is None:
        if time.monotonic() >= deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what}")
        time.sleep(POLL_SECONDS)
    return found


def client_package(
    config: Mapping[str, Any] | str, tests: Mapping[str, tuple[bytes, bytes]]
) -> bytes:
    """A package laid out as the AlgoJudge Client's builder writes it.

    `tests` maps a name such as "1a" to its input and expected output. `config.yml` comes first,
    then each test's `.in` and `.out`, by group number and letters. Every entry is deflated, even
    an empty one, and has no Unix mode. Folders get no entries.

    A mapping is laid over the builder's blank form (`standard-io@1`, 1000 ms, 256 MiB), with
    groups in rising order and None members left out. Text becomes `config.yml` as it is.
    """
    entries = {"config.yml": (config if isinstance(config, str) else _config_yml(config)).encode()}
    for name in sorted(tests, key=_test_order):
        entries[f"tests/{name}.in"], entries[f"tests/{name}.out"] = tests[name]

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path, content in entries.items():
            entry = zipfile.ZipInfo(path, time.localtime()[:6])
            entry.create_system = 0
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED, compresslevel=6)
            # Writing gives the entry a mode, which only the central directory would record.
            entry.external_attr = 0
    return packed.getvalue()


def _test_order(name: str) -> tuple[int, str]:
    parts = re.fullmatch(r"([0-9]+)([a-z]+)", name)
    if parts is None:
        raise ValueError(f"{name!r} is not a test name such as '1a'")
    return int(parts[1]), parts[2]


def _config_yml(config: Mapping[str, Any]) -> str:
    document: dict[str, object] = {"type": STANDARD_IO, "limits": None, "groups": None, **config}
    document["limits"] = {"timeMs": 1000, "memoryBytes": 256 << 20, **(config.get("limits") or {})}
    document["groups"] = sorted(config.get("groups") or [], key=lambda group: group["group"])
    return "".join(f"{line}\n" for line in _yaml_lines(document))


def _yaml_lines(value: object) -> list[str]:
    """Block style with two spaces a level, lists indented too, and no comments or markers."""
    lines = []
    if isinstance(value, Mapping):
        for key, member in value.items():
            if member is None:
                continue
            nested = _yaml_lines(member)
            if isinstance(member, Mapping | list | tuple) and nested not in (["{}"], ["[]"]):
                lines += [f"{_yaml_scalar(key)}:", *(f"  {line}" for line in nested)]
            else:
                lines.append(f"{_yaml_scalar(key)}: {nested[0]}")
        return lines or ["{}"]
    if isinstance(value, list | tuple):
        for element in value:
            first, *rest = _yaml_lines(element)
            lines += [f"- {first}", *(f"  {line}" for line in rest)]
        return lines or ["[]"]
    return [_yaml_scalar(value)]


def _yaml_scalar(value: object) -> str:
    """Leaves names, paths and timestamps bare, and quotes any other string."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, str) and value.lower() not in ("true", "false", "null"):
        if re.fullmatch(r"[A-Za-z_][\w@./+-]*( [\w@./+-]+)*|\d{4}-\d\d-\d\dT[\d:.]+Z", value):
            return value
    return json.dumps(value, ensure_ascii=False)
