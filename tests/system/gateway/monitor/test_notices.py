"""notify.url, with a receiver of the test's own."""

import http.server
import json
import threading

import pytest

from support.cli import aj
from support.console import document
from support.puppet import Exit, failing, judge_well
from support.waiting import wait_until

SECRET_PATH = "/hooks/a-secret?sig=1"


class Receiver:
    def __init__(self, rig):
        self.posts = []
        self.calls = 0
        self.status = 200
        self.answers = threading.Event()
        self.answers.set()
        receiver = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                status = receiver.status
                receiver.calls += 1
                receiver.answers.wait()
                is_json = self.headers["Content-Type"].startswith("application/json")
                if status == 200 and is_json and self.path == SECRET_PATH:
                    receiver.posts.append(body)
                self.send_error(status, explain=self.path)

            def log_message(self, *_):
                pass

        server = rig.enter_context(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        rig.callback(server.shutdown)
        rig.callback(self.answers.set)
        self.section = {"url": f"http://127.0.0.1:{server.server_port}{SECRET_PATH}"}

    def lines(self, text):
        return [line for post in self.posts for line in post["text"].split("\n") if text in line]

    def wait_for(self, text):
        return wait_until(lambda: self.lines(text))


@pytest.fixture
def receiver(rig):
    return Receiver(rig)


def test_a_backend_goes_out_and_comes_back_and_its_words_stay_text(rig, receiver):
    def complain(question):
        raise Exit(1, "<!channel> @all [here](http://a.test) &lt;\nerror: made up")

    judge = rig.judge("lab-1")
    judge.behave = complain
    gateway = rig.start(judge, rig.judge(), runner={"name": "exam"}, notify=receiver.section)
    (line,) = receiver.wait_for("warning: lab-1 is down.")
    assert "&lt;!channel&gt; @\u200ball [here]\u200b(http://a.test) &amp;lt;" in line
    assert line.endswith("made up") and receiver.posts[0].keys() == {"text"}
    assert receiver.posts[0]["text"].startswith("aj-gateway exam\n")

    judge.behave = judge_well
    receiver.wait_for("lab-1 is back")
    assert len(receiver.lines("lab-1")) == 2
    assert "a-secret" not in gateway.log + json.dumps(gateway.status())


def test_many_failures_are_folded(rig, receiver):
    gateway = rig.start(rig.judge(), notify=receiver.section)
    rig.failure(rig.submit(package=b"no zip"))
    receiver.wait_for("1 submission needs a rejudge")
    for job in [rig.submit(package=b"no zip") for _ in range(5)]:
        rig.failure(job)
    wait_until(lambda: "6 submissions" in str(gateway.status()["findings"]))
    rig.let_time_pass()
    assert len(receiver.lines("rejudge")) == 1


def test_a_finding_that_comes_and_goes_is_told_as_one(rig, receiver):
    gateway = rig.start(rig.judge(), notify=receiver.section)
    gateway.wait_for_log("connected to Redis")
    aj("pause", "-c", gateway.config)
    receiver.wait_for("warning: Paused.")
    aj("resume", "-c", gateway.config)
    receiver.wait_for("over, after")
    for order in "pause", "resume", "pause":
        aj(order, "-c", gateway.config)
        rig.let_time_pass()
        rig.let_time_pass()
    assert [line[:4] for line in receiver.lines("Paused")] == ["warn", "over", "warn"]


def test_the_loss_of_redis_and_of_the_server(rig, receiver):
    gateway = rig.start(rig.judge(), notify=receiver.section)
    assert rig.verdict(rig.submit()) == "Accepted"
    rig.redis_server.stop()
    receiver.wait_for("error: Redis is away.")
    rig.redis_server.start()
    receiver.wait_for("Redis is back")
    events = document(gateway.config, "events", "--limit", "0")["events"]
    (ended,) = (event for event in events if event.get("kind") == "redis")
    assert ended["state"] == "over" and ended["beganAt"] + ended["lastedMs"] < ended["at"]

    rig.server.stop()
    receiver.wait_for("error: The Server is unreachable.")


def test_a_dead_receiver_delays_nothing_and_hears_later(rig, receiver):
    receiver.status = 503
    receiver.answers.clear()
    broken = rig.judge("broken")
    broken.behave = failing()
    gateway = rig.start(broken, rig.judge(), notify=receiver.section)
    wait_until(lambda: receiver.calls)
    assert rig.verdict(rig.submit()) == "Accepted"

    receiver.status = 200
    receiver.answers.set()
    assert len(receiver.wait_for("broken is down")) == 1
    assert "did not take a notice" in gateway.log and "a-secret" not in gateway.log


def test_of_two_replicas_one_tells(rig, receiver):
    judge = rig.judge()
    first, _ = (rig.start_replica(name, judge, notify=receiver.section) for name in ("one", "two"))
    aj("pause", "-c", first.config)
    receiver.wait_for("Paused")
    aj("resume", "-c", first.config)
    receiver.wait_for("over, after")
    rig.let_time_pass()
    assert len(receiver.lines("Paused")) == 2


@pytest.mark.parametrize("url", ["hooks.test/a-secret", "file:///a-secret", "https://a b/a-secret"])
def test_an_unusable_url_is_refused_and_not_repeated(rig, url):
    done = aj("check", "-c", rig.configure(rig.judge(), redis=None, notify={"url": url}).config)
    assert done.returncode == 2 and "notify.url" in done.stderr and "a-secret" not in done.stderr
