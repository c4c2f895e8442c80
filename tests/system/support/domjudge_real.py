"""A real DOMjudge, 8 or 9, as a Site. Each has a new contest, team and account.

Unless the DOMjudge has a judgehost, it is that too: it takes work through the judgehost API, runs
nothing, and reports the runs that a source names, as the stand-in does.
"""

import base64
import json
import os
import re
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from .grader_site import Site
from .packages import zip_of
from .recordings import as_form, as_json, exchange, multipart
from .waiting import wait_until

RESULTS = {
    "AC": "correct",
    "WA": "wrong-answer",
    "NO": "no-output",
    "TLE": "timelimit",
    "MLE": "memory-limit",
    "OLE": "output-limit",
    "RTE": "run-error",
}
PROBLEM = {
    "problem.yaml": "name: Hello World\n",
    "domjudge-problem.ini": "timelimit = 5\n",
    "problem.pdf": "%PDF-1.4\nhello\n%%EOF\n",
    **{f"data/secret/{test}.{kind}": f"{test}\n" for test in (1, 2) for kind in ("in", "ans")},
}
HAS_JUDGEHOST = "AJ_TEST_DOMJUDGE_HAS_JUDGEHOST" in os.environ
PASSWORD = "pässword: of the team"


def send(url, login, method, path, content=None):
    basic = base64.b64encode(":".join(login).encode()).decode()
    return exchange(method, f"{url}/api/v4/{path}", content, Authorization=f"Basic {basic}")


class RealDomjudgeSite(Site):
    def __init__(self, *roles, needs_judgehost=False):
        super().__init__()
        self.url = os.environ.get("AJ_TEST_DOMJUDGE_URL")
        self._admin = "admin", os.environ.get("AJ_TEST_DOMJUDGE_PASSWORD")
        if not (self.url and self._admin[1]):
            pytest.skip("needs AJ_TEST_DOMJUDGE_URL and AJ_TEST_DOMJUDGE_PASSWORD")
        if needs_judgehost != HAS_JUDGEHOST:
            pytest.skip(f"needs a DOMjudge {'with' if needs_judgehost else 'without'} a judgehost")
        self.name = f"test{uuid.uuid4().hex[:12]}"
        self.version = int(self.ask("GET", "info")["domjudge"]["version"].split(".")[0])
        self.contest, self.problem = self._add_contest()
        self._add_account(roles)
        self.keys = {"adapter": "domjudge", "url": self.url, "contest": self.contest}
        self.keys |= {"username": self.name, "password": PASSWORD}
        if not HAS_JUDGEHOST:
            self._start_judgehost()

    def _start_judgehost(self):
        self.ask("POST", "judgehosts", as_form(hostname=self.name))
        self._sources = {}
        self._is_judging, self._has_ended = True, threading.Event()
        judgehost = self.enter_context(ThreadPoolExecutor(1)).submit(self._work)
        self.callback(judgehost.result)
        self.callback(self._has_ended.set)

    def ask(self, method, path, content=None):
        answer = send(self.url, self._admin, method, path, content)
        assert answer["status"] < 300, (path, answer)
        return answer["body"]

    def _add_contest(self):
        contest = {"id": self.name, "name": "Practice", "duration": "175200:00:00"}
        contest["start_time"] = "2020-01-01T00:00:00+00:00"
        upload = multipart({}, {"json": ("contest.json", json.dumps(contest).encode())})
        contest_id = str(self.ask("POST", "contests", upload))
        upload = multipart({}, {"zip": (f"{self.name}.zip", zip_of(PROBLEM))})
        added = self.ask("POST", f"contests/{contest_id}/problems", upload)
        return contest_id, str(added["problem_id"])

    def _add_account(self, roles):
        group = self.ask("GET", f"contests/{self.contest}/groups")[0]["id"]
        team = {"id": self.name, "name": self.name, "group_ids": [group]}
        team_id = self.ask("POST", "teams", as_json(team))["id"]
        user = {"username": self.name, "name": self.name, "password": PASSWORD, "team_id": team_id}
        self.ask("POST", "users", as_json(user | {"roles": ["team", *roles]}))

    def _work(self):
        while not self._has_ended.wait(0.2):
            if self._is_judging:
                tasks = self.ask("POST", "judgehosts/fetch-work", as_form(hostname=self.name))
                self._judge([each for each in tasks if each["type"] == "judging_run"])

    def _judge(self, tasks):
        if not tasks:
            return
        (file,) = self.ask("GET", f"judgehosts/get_files/source/{tasks[0]['submitid']}")
        source = self._sources[tasks[0]["submitid"]] = base64.b64decode(file["content"])
        directive = re.search(rb"runs:([A-Z ]+)", source)
        runs = directive[1].decode().split() if directive else ["AC", "AC"]
        compiled = as_form(
            compile_success=int("CE" not in runs),
            output_compile=base64.b64encode(b"the compiler's words"),
            compile_metadata="",
        )
        first = tasks[0]["judgetaskid"]
        self.ask("PUT", f"judgehosts/update-judging/{self.name}/{first}", compiled)
        if "CE" in runs:
            return
        outputs = {f"output_{name}": "" for name in ("run", "diff", "error", "system")}
        for task in tasks:
            files = self.ask("GET", f"judgehosts/get_files/testcase/{task['testcase_id']}")
            ordinal = int(base64.b64decode(files[0]["content"]))
            run = as_form(
                runresult=RESULTS[runs[ordinal - 1]],
                runtime=0.007 * ordinal,
                start_time=1,
                end_time=2,
                metadata="",
                **outputs,
            )
            self.ask("POST", f"judgehosts/add-judging-run/{self.name}/{task['judgetaskid']}", run)

    def source(self, verdict, tag):
        return f"# {tag} runs: AC {'AC' if verdict == 'Accepted' else 'WA'}\n"

    def is_submit(self, call):
        return call.method != "GET"

    def count(self, tag):
        """Of those that were judged: version 8 gives no source for an id that a client chose."""
        stored = self.ask("GET", f"contests/{self.contest}/submissions")
        wait_until(lambda: len(self._sources) >= len(stored))
        return sum(tag.encode() in source for source in list(self._sources.values()))

    def set_judging(self, is_on):
        self._is_judging = is_on
