"""The adapter that docs/internals/adapters.md shows, in a gateway that is built with it."""

import json

import pytest
from standins.judge import Judge, Reply, json_reply
from support.cli import ROOT, aj, write_config

GATEWAY = ROOT / "build-test/tests/support/gateway_with_example"
TOKEN = "open-sesame"


class ExampleJudge(Judge):
    """Gives its replies in turn, and the last one for ever."""

    def __init__(self, *replies):
        super().__init__("example")
        self.replies = list(replies)

    def answer(self, request):
        if request.headers["X-Token"] != TOKEN:
            return Reply(401)
        if request.path == "/health":
            return Reply(200)
        return self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]


def status(letters, **rest):
    return json_reply(200, {"status": letters, **rest})


@pytest.fixture
def grade(tmp_path):
    def grade(*replies):
        (tmp_path / "main.py").write_text("print(42)")
        with ExampleJudge(*replies) as judge:
            backend = {"name": "mine", "adapter": "example", "url": judge.url, "token": TOKEN}
            write_config(tmp_path, backends=[backend], jobs={"patience": "3s"})
            arguments = "judge --problem sum --backend mine --language python3 main.py --json"
            done = aj(*arguments.split(), "-c", "aj-gateway.yml", cwd=tmp_path, binary=GATEWAY)
        sent = next(request.body for request in judge.requests if request.path == "/judge")
        assert all(part in sent for part in (b"sum", b"python3", b"print(42)"))
        assert TOKEN not in done.stdout + done.stderr
        return json.loads(done.stdout)

    return grade


@pytest.mark.quick
def test_the_page_shows_the_very_file():
    source = (ROOT / "adapters/example/example.c").read_text()
    assert f"```c\n{source}```" in (ROOT / "docs/internals/adapters.md").read_text()


def test_a_known_status_is_a_verdict(grade):
    accepted, refused = grade(status("AC")), grade(status("CE", log="no such name"))
    assert (accepted["verdict"], accepted["score"]) == ("Accepted", 1)
    assert (refused["verdict"], refused["score"]) == ("Compilation error", 0)
    assert refused["log"] == "no such name"


def test_a_busy_judge_is_asked_again(grade):
    assert grade(Reply(429), status("WA"))["verdict"] == "Wrong answer"


@pytest.mark.parametrize(
    "reply, reason",
    [
        (status("ZZ"), "no known status"),
        (Reply(404), "lacks the problem"),
        (Reply(500, f"bad token {TOKEN}".encode()), "HTTP 500"),
    ],
    ids=["unknown", "unfit", "error"],
)
def test_anything_else_is_a_failure(grade, reply, reason):
    assert reason in grade(reply)["failureReason"]
