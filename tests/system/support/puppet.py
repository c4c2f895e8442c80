"""A `command` judge that runs no code, and that a test can hold, break and look into."""

import json
import secrets
import socketserver
import sys
import threading
from pathlib import Path

RELAY = Path(__file__).with_name("relay.py")
BUSY = 75


class Exit(Exception):
    """Raised by a behaviour: the command ends with this status and complaint."""

    def __init__(self, status, complaint="the judge is on fire"):
        self.status = status
        self.complaint = complaint


def is_probe(question):
    return not question or "probe" in question or question.get("runs", [{}])[0].get("id") == "probe"


def judge_well(question):
    """As a grader, the source is the verdict. As an executor, `right` copies input to output,
    `broken` does not compile, and anything else prints itself."""
    if not question:
        return {}
    source = question["text"]
    if "probe" in question:
        return {"verdict": "Accepted", "score": 1, "maxScore": 1}
    if "runs" not in question:
        details = {"tests": [], "of": source}
        return {"verdict": source, "score": 1, "maxScore": 2, "log": source, "details": details}
    if source == "broken":
        return {"compileError": "it is broken"}
    for run in question["runs"]:
        given = Path(run["stdin"]).read_bytes()
        right = b"%d" % sum(given) if is_probe(question) else given
        output = right if is_probe(question) or source.startswith("right") else source.encode()
        Path(run["stdout"]).write_bytes(output)
    runs = [{"id": run["id"], "status": "exited", "timeMs": 3} for run in question["runs"]]
    return {"compileLog": "a warning", "runs": runs}


def failing(status=1, when=lambda question: True):
    def behave(question):
        if when(question):
            raise Exit(status)
        return judge_well(question)

    return behave


class Puppet:
    def __init__(self, name, kind, **keys):
        address = f"aj-puppet-{secrets.token_hex(8)}"
        self.command = [sys.executable, "-SE", str(RELAY), address]
        self.backend = dict(name=name, adapter="command", kind=kind, command=self.command, **keys)
        self.behave = judge_well
        self.jobs = []  # the questions that were no probe
        self.probes = []
        self.running = 0
        self.most_running = 0
        self._lock = threading.Lock()
        self._gate = threading.Event()
        self._gate.set()

        puppet = self

        class Handler(socketserver.StreamRequestHandler):
            def handle(self):
                pid, _, text = self.rfile.read().partition(b" ")
                try:
                    self.wfile.write(puppet._answer(int(pid), json.loads(text)))
                except (OSError, ValueError):
                    pass  # the gateway gave up on the call

        self._server = socketserver.ThreadingUnixStreamServer("\0" + address, Handler, False)
        self._server.request_queue_size = 128
        self._server.daemon_threads = True
        self._server.server_bind()
        self._server.server_activate()
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def _answer(self, pid, question):
        if "source" in question:
            question.update(pid=pid, text=Path(question["source"]).read_text())
        with self._lock:
            (self.probes if is_probe(question) else self.jobs).append(question)
            self.running += 1
            self.most_running = max(self.most_running, self.running)
        try:
            if not is_probe(question):
                self._gate.wait()
            return b"0 " + json.dumps(self.behave(question)).encode()
        except Exit as end:
            return b"%d %s" % (end.status, end.complaint.encode("utf-8", "surrogateescape"))
        finally:
            with self._lock:
                self.running -= 1

    def hold(self):
        """Jobs, but not probes, wait from now on."""
        self._gate.clear()

    def release(self):
        self._gate.set()

    def close(self):
        self.release()
        self._server.shutdown()
        self._server.server_close()
