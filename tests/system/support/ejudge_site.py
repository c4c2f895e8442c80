"""The ejudge stand-in, or a real ejudge, as a Site. Its sources get the same verdict from both."""

import hashlib
import json
import os
import urllib.parse
import urllib.request

import pytest
from standins.ejudge import Ejudge

from .grader_site import Site

RIGHT = "import sys\nprint(sum(map(int, sys.stdin.read().split())))\n"
WRONG = "print(77)  # ejudge: WA\n"


class CommonSite(Site):
    secret_key = "token"
    problem = "A"

    def source(self, verdict, tag):
        return f"# {tag}\n{RIGHT if verdict == 'Accepted' else WRONG}"

    def is_submit(self, call):
        return call.method == "POST" and "/submit-run" in call.path


class EjudgeSite(CommonSite):
    def __init__(self, **options):
        super().__init__()
        self.judge = self.enter_context(Ejudge(**options))
        self.has_points = self.judge.has_points
        self.keys = {"adapter": "ejudge", "settle": "1m"}
        self.keys |= {key: getattr(self.judge, key) for key in ("url", "token", "contest")}

    def count(self, tag):
        return sum(tag.encode() in run.source for run in self.judge.runs)

    def set_judging(self, is_on):
        self.judge.is_judging = is_on

    def settle(self):
        """The gateway counts from its first miss, which may be still to come."""
        self.judge.fault = lambda request: self._hurry()

    def _hurry(self):
        self.judge.clock_offset += 120


class RealEjudgeSite(CommonSite):
    def __init__(self, has_points=False):
        super().__init__()
        contest = "SCORED_CONTEST" if has_points else "CONTEST"
        names = {"url": "URL", "token": "TOKEN", "contest": contest}
        keys = {key: os.environ.get(f"AJ_TEST_EJUDGE_{name}") for key, name in names.items()}
        if not all(keys.values()):
            pytest.skip("no real ejudge is named")
        self.keys = {"adapter": "ejudge", "settle": "4s", **keys}
        self.has_points = has_points
        self._is_slow = False
        self._digests = {}

    def set_judging(self, is_on):
        """A judge's runs cannot be held back, so the solution takes its time on its only test."""
        self._is_slow = not is_on

    def source(self, verdict, tag):
        source = super().source(verdict, tag)
        if self._is_slow and verdict == "Accepted":
            pytest.skip("only a wrong solution can be kept pending")
        if self._is_slow:
            source += "import time\ntime.sleep(4)\n"
        self._digests[tag] = hashlib.sha1(source.encode()).hexdigest()
        return source

    def count(self, tag):
        query = {"contest_id": self.keys["contest"]}
        query["filter_expr"] = f'hash==hash_t("{self._digests[tag]}")'
        request = urllib.request.Request(
            f"{self.keys['url']}/ej/api/v1/judge/list-runs-json?{urllib.parse.urlencode(query)}",
            headers={"Authorization": f"Bearer AQAA{self.keys['token']}"},
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
            return json.load(answer)["result"]["filtered_runs"]
