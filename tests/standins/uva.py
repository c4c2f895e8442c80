"""onlinejudge.org and uHunt, for one account.

The site's source is not public. This follows what AlgoJudge-External-Runner recorded of both in
August 2026 and, for uHunt's feed and problem list and the site's refusals, other public clients.
It compiles nothing: `verdict=70` in a source is the verdict, which is otherwise 90.
"""

import html
import re
import secrets
import threading
import time
from dataclasses import dataclass
from email.utils import formatdate
from typing import Any
from urllib.parse import parse_qsl, quote_plus, unquote, urlsplit

from .judge import HTML, Judge, Reply, Request, json_reply

USER_ID = 1064989
IN_QUEUE = 20
COOKIE = "5f4dcc3b5aa765d61d8327deb882cf99"
SUBMIT_PAGE = "index.php?option=com_onlinejudge&Itemid=25&page=submit_problem"

SIGNED_IN = '<html><body><a href="index.php?option=logout">Logout</a></body></html>'
SIGNED_OUT = """<html><body><h3>Login/Logout</h3>
<form id="search_form"><input type="hidden" name="decoy" value="no"></form>
<table><form action="index.php?option=com_comprofiler&amp;task=login" method="post"
 id="mod_loginform" style="margin:0px;"><tr><td>
<input type="text" name="username" id="mod_login_username" size="14" />
<input type="password" name="passwd" id="mod_login_password" size="14" />
{inputs}
<input type="submit" name="Submit" value="Login" /></td></tr></form></table>
<form><input type="hidden" name="decoy" value="no"></form></body></html>"""


@dataclass(frozen=True)
class Problem:
    pid: int
    title: str
    status: int = 1  # 0 is unavailable, and 2 has a special judge
    time_limit_ms: int = 3000


PROBLEMS = {
    100: Problem(36, "The 3n + 1 problem"),
    101: Problem(37, "The Blocks Problem", status=2),
    102: Problem(38, "Withdrawn", status=0),
    13000: Problem(4838, "Żółw & <b>", time_limit_ms=1000),
}


@dataclass
class Submission:
    sid: int
    pid: int
    language: int
    source: str
    time: int
    verdict: int


@dataclass
class Session:
    hidden: dict[str, str]  # of the last form that it was shown
    signed_in: bool = False


class Uva(Judge):
    username = "robot one"
    password = "s3cret &+=%ż"

    def __init__(self) -> None:
        super().__init__("uva")
        self.api_url = f"{self.url}/uhunt"
        self.submissions: list[Submission] = []
        self.sessions: dict[str, Session] = {}
        self.holding = False  # every submission stays in the queue
        self.statements = {100: b"%PDF-1.5 one hundred", 13000: b"%PDF-1.5 thirteen thousand"}

        self.clock_offset = -3 * 24 * 3600  # nothing may lean on the gateway's own clock
        self._stalled_at: tuple[int, int] | None = None
        self._lock = threading.Lock()

    def now(self) -> int:
        return int(time.time()) + self.clock_offset

    def stall_uhunt(self) -> None:
        """From now on it learns of no submission."""
        self._stalled_at = (self.now(), len(self.submissions))

    def resume_uhunt(self) -> None:
        self._stalled_at = None

    def store(self, source: str, problem: int = 100, language: int = 5) -> Submission:
        directive = re.search(r"verdict=(\d+)", source)
        sid = 31254724 + 2 * len(self.submissions)  # other people get the ids in between
        verdict = int(directive[1]) if directive else 90
        self.submissions.append(
            Submission(sid, PROBLEMS[problem].pid, language, source, self.now(), verdict)
        )
        return self.submissions[-1]

    def requests_to(self, part: str) -> list[Request]:
        return [request for request in self.requests if part in request.path]

    def answer(self, request: Request) -> Reply:
        with self._lock:
            if request.path.startswith("/uhunt/api/"):
                reply = self._uhunt(*map(unquote, request.path.split("/")[3:]))
            else:
                reply = self._site(request)
            reply.headers["Date"] = formatdate(self.now(), usegmt=True)
            return reply

    # The site

    def _site(self, request: Request) -> Reply:
        cookie = re.search(rf"{COOKIE}=(\w+)", request.headers.get("Cookie", ""))
        key = cookie[1] if cookie and cookie[1] in self.sessions else secrets.token_hex(8)
        reply = self._route(request, self.sessions.setdefault(key, Session({})))
        reply.headers["Set-Cookie"] = f"{COOKIE}={key}; path=/"
        return reply

    def _route(self, request: Request, session: Session) -> Reply:
        address = urlsplit(request.path)
        query = dict(parse_qsl(address.query))
        fields = parse_qsl(request.body.decode(), keep_blank_values=True)

        if statement := re.fullmatch(r"/external/(\d+)/(\1\d\d)\.pdf", address.path):
            if pdf := self.statements.get(int(statement[2])):
                return Reply(200, pdf, "application/pdf")
        if address.path not in ("/", "/index.php"):
            return Reply(404, b"<h1>Not Found</h1>", HTML)
        if request.method == "POST" and query.get("task") == "login":
            self._sign_in(session, dict(fields))
        elif request.method == "POST" and query.get("page") == "save_submission":
            if session.signed_in:
                message = quote_plus(self._save(dict(fields)))
                landing = f"{self.url}/{SUBMIT_PAGE}&category=&mosmsg={message}"
                return Reply(302, b"", HTML, headers={"Location": landing})
        return self._page(session)

    def _page(self, session: Session) -> Reply:
        if session.signed_in:
            return Reply(200, SIGNED_IN.encode(), HTML)
        session.hidden = {
            "option": "com_comprofiler",
            "return": "B:aHR0cA+/==&'",
            secrets.token_hex(16): "1",
        }
        inputs = "\n".join(
            f'<input type="hidden" name="{name}" value="{html.escape(value, quote=False)}" />'
            for name, value in session.hidden.items()
        )
        return Reply(200, SIGNED_OUT.format(inputs=inputs).encode(), HTML)

    def _sign_in(self, session: Session, fields: dict[str, str]) -> None:
        typed = {"username": self.username, "passwd": self.password}
        session.signed_in = bool(session.hidden) and fields == {
            **session.hidden, **typed, "remember": "yes", "Submit": "Login"
        }

    def _save(self, fields: dict[str, str]) -> str:
        if fields["problemid"] or int(fields["localid"]) not in PROBLEMS:
            return "The selected problem ID does not exist."
        if int(fields["language"]) not in range(1, 7):
            return "You have to select a programming language."
        if not fields["code"] + fields["codeupl"]:
            return "You have to paste or upload some source code."
        stored = self.store(fields["code"], int(fields["localid"]), int(fields["language"]))
        return f"Submission received with ID {stored.sid}"

    # uHunt

    def _uhunt(self, *path: str) -> Reply:
        known = self.submissions[:self._stalled_at[1] if self._stalled_at else None]
        match path:
            case ("uname2uid", name):
                return json_reply(200, USER_ID if name == self.username else 0)
            case ("subs-user", user, above):
                return self._listing(int(user), [each for each in known if each.sid > int(above)])
            case ("subs-user-last", user, count):
                return self._listing(int(user), known[::-1][:int(count)])
            case ("p", "num", number):
                return json_reply(200, describe(int(number)) if int(number) in PROBLEMS else None)
            case ("p",):
                return json_reply(200, [list(describe(number).values()) for number in PROBLEMS])
            case ("poll", "0"):
                return self._feed()
        return Reply(404, b"Not found", HTML)

    def _listing(self, user: int, submissions: list[Submission]) -> Reply:
        if user != USER_ID:
            stranger = [28887350, 4838, 90, 60, 1698133496, 5, 520]
            return json_reply(200, {"name": "Somebody", "uname": "somebody", "subs": [stranger]})
        rows = [
            [each.sid, each.pid, *((IN_QUEUE, 0) if self.holding else (each.verdict, 120)),
             each.time, each.language, -1]
            for each in submissions
        ]
        return json_reply(200, {"name": "A Robot", "uname": self.username, "subs": rows})

    def _feed(self) -> Reply:
        """Somebody, somewhere, has always just submitted."""
        newest = self._stalled_at[0] if self._stalled_at else self.now()
        about = {"sid": 1, "uid": 339, "pid": 36, "ver": 70, "lan": 3, "run": 0, "mem": 0}
        events = [
            {"id": 1000 * when, "msg": {**about, "rank": -1, "sbt": when, "uname": "somebody"}}
            for when in (newest - 30, newest, newest - 600)  # the last has just been judged
        ]
        return json_reply(200, events)


def describe(number: int) -> dict[str, Any]:
    problem = PROBLEMS[number]
    counts = "dacu mrun mmem nover sube noj inq ce rf re ole tle mle wa pe ac".split()
    return {
        "pid": problem.pid,
        "num": number,
        "title": problem.title,
        **dict.fromkeys(counts, 7),
        "rtl": problem.time_limit_ms,
        "status": problem.status,
        "rej": 0,
    }
