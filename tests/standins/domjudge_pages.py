"""DOMjudge's web pages, cut down to the marks that the gateway reads. It follows the templates of
8.3 and 9.0."""

import html
import re
import secrets
from urllib.parse import parse_qs

from .domjudge_contest import Contest, Judging
from .judge import HTML, Reply, Request

HOME = "/domjudge"
TOKEN = "a1b2.C3-d4_e5"
LOGIN = f'<form method="post">\n<input type="hidden" name="_csrf_token" value="{TOKEN}">\n</form>'
OUTPUT = '<pre class="output_text">{}</pre>'


def escape(text: str) -> str:
    return html.escape(text).replace("&#x27;", "&#039;")


def redirect(path: str, **headers: str) -> Reply:
    return Reply(302, content_type=HTML, headers={"Location": HOME + path, **headers})


def page(*lines: str) -> Reply:
    return Reply(200, "\n    ".join(lines).encode(), HTML)


def show_to_jury(judging: Judging) -> Reply:
    log = f'<div class="card-body">{OUTPUT.format(escape(judging.log))}</div>'
    lines = ['<div class="card-header">Compilation output</div>']
    lines.append(log if judging.log else '<div class="card-body nodata">None.</div>')
    heading = "Validator" if judging.submission.problem.is_interactive else "Diff"
    for rank in range(1, 1 + judging.submission.problem.test_count * (judging.result != "CE")):
        lines.append(f'<div id="run-{rank}"\n class="card run">')
        for run in judging.details[rank - 1:rank]:
            lines.append(f'<div class="card card-body output_text">{run["metadata"]}</div>')
            lines += [f"<h5>{heading} output</h5>", OUTPUT.format(escape(run["diff"]))]
            lines += ["<h5>Program output</h5>", OUTPUT.format(escape(run["output"]))]
    return page(*lines)


class Pages:
    def __init__(self, contest: Contest, username: str, password: str) -> None:
        self.contest = contest
        self.form = {"_csrf_token": [TOKEN], "_username": [username], "_password": [password]}
        self.sessions: set[str] = set()

    def answer(self, request: Request, roles: set[str]) -> Reply:
        path = request.path.removeprefix(HOME).partition("?")[0]
        if path == "/login":
            return self._sign_in(request) if request.method == "POST" else page(LOGIN)
        if request.headers.get("Cookie") not in self.sessions:
            return redirect("/login")
        if path.startswith("/jury") and ("admin" if "delete" in path else "jury") not in roles:
            return Reply(403, content_type=HTML)
        return self._route(request.method, path) or Reply(404, content_type=HTML)

    def _sign_in(self, request: Request) -> Reply:
        if parse_qs(request.body.decode()) != self.form:
            return redirect("/login")
        self.sessions.add(cookie := f"PHPSESSID={secrets.token_hex(8)}")
        return redirect("/", **{"Set-Cookie": f"{cookie}; path=/"})

    def _route(self, method: str, path: str) -> Reply | None:
        contest = self.contest
        for judging in contest.judgings[::-1]:
            number = judging.submission.number
            if path == f"/jury/submissions/by-judging-id/{judging.number}":
                return redirect(f"/jury/submissions/{number}?jid={judging.number}")
            if path == f"/jury/submissions/{number}":
                return show_to_jury(judging)
            if path == f"/team/submission/{number}":
                return page(f'<pre class="output_text pre-scrollable">{escape(judging.log)}</pre>')
        for problem in contest.problems:
            if (method, path) == ("POST", f"/jury/problems/{problem.number}/delete"):
                contest.problems.remove(problem)
                return redirect("/jury/problems")
        validator = re.fullmatch("/jury/executables/(.*)/delete", path)
        if method == "POST" and validator and validator[1] in contest.validators:
            contest.validators.remove(validator[1])
            return redirect("/jury/executables")
        return None
