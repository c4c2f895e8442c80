"""What the gateway tells systemd, and the unit's own commands. The test plays systemd."""

import secrets
import shlex
import signal
import socket
import subprocess

import pytest

from support.cli import BINARY, ENVIRONMENT, ROOT
from support.waiting import wait_until

UNIT = (ROOT / "deploy/system/aj-gateway.service").read_text().splitlines()


class Systemd:
    def __init__(self, rig, name):
        self.env = {"NOTIFY_SOCKET": name}
        self.socket = rig.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        self.socket.bind(name.replace("@", "\0"))
        self.socket.settimeout(60)

    def hear(self):
        return dict(line.split("=") for line in self.socket.recv(4096).decode().split("\n"))

    def has_heard_all(self):
        self.socket.setblocking(False)
        try:
            return not self.socket.recv(4096)
        except BlockingIOError:
            return True


@pytest.fixture
def systemd(rig):
    return Systemd(rig, f"@aj-notify-{secrets.token_hex(8)}")


def systemctl_reload(gateway):
    """Whether each ExecReload succeeds. They stop at the first that does not."""
    for line in UNIT:
        if line.startswith("ExecReload="):
            line = line.replace("/etc/aj-gateway/aj-gateway.yml", str(gateway.config))
            line = line.replace("${MAINPID}", str(gateway.process.pid))
            words = shlex.split(line.partition("=")[2])
            command = [BINARY if word == "aj-gateway" else word for word in words]
            if subprocess.run(command, env=ENVIRONMENT).returncode != 0:
                return False
    return True


def test_it_is_ready_before_its_key_is_approved(rig, tmp_path):
    rig.use_server(auto_approve=False)
    systemd = Systemd(rig, str(tmp_path / "n"))
    rig.configure(rig.judge(), redis=None).start(systemd.env)
    assert systemd.hear() == {"READY": "1"}


def test_a_gateway_that_cannot_start_is_never_ready(rig, systemd):
    gateway = rig.configure(rig.judge())
    gateway.state.mkdir()
    (gateway.state / "instance").write_text("not an id")
    assert gateway.start(systemd.env).wait() == 1
    assert systemd.has_heard_all()


def test_it_is_ready_again_after_a_reload_whether_that_is_followed_or_not(rig, systemd):
    gateway = rig.configure(rig.judge()).start(systemd.env)
    assert systemd.hear() == {"READY": "1"}

    assert systemctl_reload(gateway)
    assert [systemd.hear(), systemd.hear()] == [{"RELOADING": "1"}, {"READY": "1"}]
    gateway.wait_for_log("reload: reloaded")

    assert "nothing was changed" in gateway.reload(backends=[])
    assert [systemd.hear(), systemd.hear()] == [{"RELOADING": "1"}, {"READY": "1"}]
    assert not systemctl_reload(gateway)


def test_a_stop_asks_for_the_latest_grace_and_delivers_within_it(rig, systemd):
    judge = rig.judge()
    judge.hold()
    gateway = rig.configure(judge, redis=None).start(systemd.env)
    job = rig.submit()
    wait_until(lambda: judge.jobs)
    gateway.reload(jobs={"stop_grace": "1h"})
    gateway.process.send_signal(signal.SIGTERM)

    *_, stopping = (systemd.hear() for _ in range(4))
    assert stopping == {"STOPPING": "1", "EXTEND_TIMEOUT_USEC": str(3660 * 10**6)}
    gateway.reload()
    judge.release()
    assert rig.verdict(job) == "Accepted"
    assert gateway.wait() == 0
    assert systemd.has_heard_all()


@pytest.mark.parametrize("name", ["{folder}/absent", "{folder}/" + "long" * 30])
def test_a_bad_socket_costs_only_a_warning(rig, tmp_path, name):
    gateway = rig.configure(rig.judge()).start({"NOTIFY_SOCKET": name.format(folder=tmp_path)})
    gateway.wait_for_log("cannot notify systemd")
    assert rig.verdict(rig.submit()) == "Accepted"


def test_the_loop_feeds_the_watchdog(rig, systemd):
    assert "WatchdogSec=30s" in UNIT
    rig.configure(rig.judge()).start({**systemd.env, "WATCHDOG_USEC": "200000"})
    assert [systemd.hear() for _ in range(4)] == [{"READY": "1"}] + 3 * [{"WATCHDOG": "1"}]


def test_the_watchdog_of_another_process_is_not_fed(rig, systemd):
    env = {**systemd.env, "WATCHDOG_USEC": "4000", "WATCHDOG_PID": "1"}
    rig.configure(rig.judge()).start(env)
    assert rig.verdict(rig.submit()) == "Accepted"
    assert systemd.hear() == {"READY": "1"} and systemd.has_heard_all()
