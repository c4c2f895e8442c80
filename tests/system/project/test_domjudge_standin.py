"""The stand-in DOMjudge gives the answers that were recorded from real ones.

It may leave members out, but each that it has must be the real one's. To record again, name a real
DOMjudge and delete its file in tests/recordings/domjudge.
"""

import base64

import pytest
from support.domjudge_real import RealDomjudgeSite, send
from support.domjudge_site import DomjudgeSite
from support.packages import zip_of
from support.recordings import as_json, differences, multipart, recording
from support.waiting import wait_until

ACCOUNTS = {"team": (), "api": ("api_reader", "api_writer")}
MARKER = "0a1b2c3d-0000-8000-8000-000000000000"

# These differ between two installations, so only their types must agree.
OWN = {"id", "name", "label", "team", "team_id", "problem_id", "submission_id", "judgement_id"}
OWN |= {"submitid", "probid", "time", "start_time", "end_time", "started", "extensions"}


def converse(site):
    """Each call that the adapter makes and each refusal that it reads, with the answers."""
    keys, answers = site.keys, {}
    contest = f"contests/{keys['contest']}"

    def ask(name, path, method="GET", content=None, password=keys["password"]):
        answers[name] = send(keys["url"], (keys["username"], password), method, path, content)
        return answers[name]["body"]

    def post(name, source="", problem=site.problem, language="python3", file="main.py"):
        fields = {"problem": problem, "language": language}
        form = multipart(fields, {"code[]": (file, source.encode())})
        return ask(name, f"{contest}/submissions", "POST", form)

    def put(name):
        files = [{"data": base64.b64encode(zip_of({"main.py": "runs: AC AC"})).decode()}]
        body = {"id": MARKER, "problem_id": site.problem, "language_id": "python3", "files": files}
        return ask(name, f"{contest}/submissions/{MARKER}", "PUT", as_json(body))

    def judge(name, submission):
        number = submission.get("submitid", submission["id"])
        path = f"{contest}/judgements?submission_id={number}"
        ask(f"{name}, pending", path)
        site.set_judging(True)
        wait_until(lambda: any(each["end_time"] for each in ask(f"{name}, judged", path)))
        site.set_judging(False)
        (judgement,) = answers[f"{name}, judged"]["body"]
        answers[f"{name}, ids agree"] = judgement["submission_id"] == submission["id"]
        runs = ask(f"{name}, runs", f"{contest}/runs?judging_id={judgement['id']}")
        if isinstance(runs, list):
            runs.sort(key=lambda run: run["ordinal"])

    site.set_judging(False)
    ask("info", "info")
    ask("user", "user")["roles"].sort()
    ask("wrong password", "user", password="wrong")
    ask("contest", contest)
    ask("unknown contest", "contests/404/state")
    ask("state", f"{contest}/state")
    languages = ask("languages", f"{contest}/languages")
    languages[:] = [each for each in languages if each["id"] in ("c", "python3")]
    del ask("problems", f"{contest}/problems")[1:]
    ask("problem", f"{contest}/problems/{site.problem}")
    ask("statement", f"{contest}/problems/{site.problem}/statement")
    post("unknown problem", "x", problem="404")
    post("unknown language", "x", language="cobol")
    post("large source", "x" * (257 * 1024))
    post("wrong extension", "x", file="main.c")
    post("illegal name", "x", file="-main.py")
    for runs in "AC AC", "AC WA", "AC NO", "AC TLE", "AC MLE", "AC OLE", "AC RTE", "CE":
        judge(runs, post(runs, f"runs: {runs}"))
    post("empty source")
    del ask("submissions", f"{contest}/submissions")[1:]
    ask("unknown marker", f"{contest}/submissions/{MARKER}")
    answers["marker is the id"] = put("marked").get("id") == MARKER
    put("marked again")
    ask("by marker", f"{contest}/submissions/{MARKER}")
    return answers


@pytest.mark.parametrize("account", ACCOUNTS)
@pytest.mark.parametrize("version", [8, 9])
def test_same_answers(version, account):
    with DomjudgeSite(version, *ACCOUNTS[account]) as site:
        answers = converse(site)
    assert differences(answers, recording(f"domjudge/{version}-{account}"), OWN) == []


@pytest.mark.parametrize("account", ACCOUNTS)
def test_same_answers_as_a_real_one(account):
    with RealDomjudgeSite(*ACCOUNTS[account]) as site:
        recorded = recording(f"domjudge/{site.version}-{account}", converse(site))
    with DomjudgeSite(site.version, *ACCOUNTS[account]) as site:
        assert differences(converse(site), recorded, OWN) == []
