"""A gateway with an HTTP listener, and a client for it."""

import contextlib
import http.client
import json
import secrets

from practice.gateway import reserved_port

from .waiting import wait_until

TOKEN = secrets.token_hex(16)


def fetch(port, path, method="GET", token=None, **headers):
    """The response, with its body as `text`."""
    if token:
        headers["Authorization"] = f"Bearer {token}"
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as line:
        line.request(method, path, headers=headers)
        response = line.getresponse()
        response.text = response.read().decode()
        return response


class Site:
    def __init__(self, rig, *judges, host="127.0.0.1", http=None, **sections):
        self.port = rig.enter_context(reserved_port())
        self.url = f"http://127.0.0.1:{self.port}/"
        http = {"listen": f"{host}:{self.port}", **(http or {})}
        self.gateway = rig.configure(*(judges or [rig.judge()]), http=http, **sections)
        self._token = http.get("token")
        self.start()

    @property
    def token(self):
        return self._token or (self.gateway.state / "dashboard.token").read_text().strip()

    @property
    def link(self):
        return f"{self.url}#token={self.token}"

    def start(self):
        self.gateway.start().wait_for_log("the dashboard is at")

    def ask(self, path, method="GET", **options):
        return fetch(self.port, path, method, **options)

    def read(self, path):
        response = self.ask(path, token=self.token)
        assert response.status == 200, response.text
        return json.loads(response.text)

    def metrics(self):
        """By name and labels, without the common prefix."""
        lines = self.ask("/metrics").text.splitlines()
        samples = (line.rpartition(" ") for line in lines if not line.startswith("#"))
        return {name.removeprefix("aj_gateway_"): float(value) for name, _, value in samples}

    def wait_until_ready(self):
        wait_until(lambda: self.ask("/readyz").status == 200)
        return self
