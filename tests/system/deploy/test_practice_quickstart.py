"""deploy/quickstart around a gateway that only idles, while the test acts as the Runner."""

import contextlib
import http.client
import os
import re
import signal
import subprocess
from urllib.parse import urlsplit

import pytest

from practice.samples import REPOSITORY, SAMPLES
from support.waiting import wait_until
from test_practice_server import ACCEPTED, Client

IDLE = "echo 'a line of the log' >&2; echo $$ >new-pid; mv new-pid pid; exec sleep 60"


@pytest.fixture
def start(tmp_path):
    processes = []

    def start_quickstart(gateway_script, *arguments, terminal=None):
        gateway = tmp_path / "gateway"
        gateway.write_text(f"#!/bin/sh\n{gateway_script}\n")
        gateway.chmod(0o755)
        env = {"AJ_GATEWAY": gateway, "TMPDIR": tmp_path, "XDG_STATE_HOME": tmp_path}
        processes.append(subprocess.Popen(
            [REPOSITORY / "deploy/quickstart", *arguments], cwd=tmp_path, env={**os.environ, **env},
            text=True, stdin=terminal, stdout=terminal or subprocess.PIPE, stderr=subprocess.STDOUT,
        ))
        return processes[-1]

    yield start_quickstart
    for process in processes:
        with process:
            process.terminate()


def idle_gateway_pid(folder):
    wait_until((folder / "pid").exists)
    return int((folder / "pid").read_text())


def as_expected(sample):
    return {**ACCEPTED, "verdict": sample.verdict, "score": sample.score}


def report_on_samples(folder, report_for, count=len(SAMPLES)):
    idle_gateway_pid(folder)
    configuration = next(folder.glob("aj-quickstart-*/aj-gateway.yml")).read_text()
    address = urlsplit(re.search(r'url: "(.*)"', configuration)[1]).netloc
    with contextlib.closing(http.client.HTTPConnection(address)) as connection:
        client = Client(connection)
        client.register()
        wait_until(lambda: client.ask_for_token(client.proof()).status == 200)
        client.log_in()
        for _ in range(count):
            claim = client.claim(waitSeconds=25)
            sample = SAMPLES[claim["files"][0]["fileName"]]
            with contextlib.suppress(ConnectionError):  # the last report ends the Server
                client.on_job(claim, "report", **report_for(sample))


def test_expected_results_make_a_table(start, tmp_path):
    quickstart = start(IDLE)
    report_on_samples(tmp_path, as_expected)
    output, _ = quickstart.communicate()
    assert quickstart.returncode == 0, output
    assert re.search(r"wrong_answer\.c +c11-gcc +Wrong answer +40/100\n", output)


def test_in_a_terminal_samples_keep_coming_until_ctrl_c(start, tmp_path):
    screen, terminal = os.openpty()
    with open(screen, "rb"), open(terminal, "wb"):
        quickstart = start(IDLE, terminal=terminal)
        report_on_samples(tmp_path, as_expected, len(SAMPLES) + 1)
        configuration = next(tmp_path.glob("aj-quickstart-*/aj-gateway.yml")).read_text()
        quickstart.send_signal(signal.SIGINT)
        assert quickstart.wait() == 0
        address, token = re.search(r'listen: (.*)\n  token: "(.*)"', configuration).groups()
        assert f"http://{address}/#token={token}" in os.read(screen, 4096).decode()


def test_an_unexpected_result_fails_and_shows_the_log(start, tmp_path):
    quickstart = start(IDLE)
    report_on_samples(tmp_path, lambda sample: ACCEPTED)
    output, _ = quickstart.communicate()
    assert quickstart.returncode == 1
    assert "expected Wrong answer, 40" in output and "a line of the log" in output


def test_a_dying_gateway_fails_and_shows_the_log(start):
    quickstart = start("echo 'last words' >&2; exit 3")
    output, _ = quickstart.communicate()
    assert quickstart.returncode == 1
    assert "status 3" in output and "last words" in output


def test_ctrl_c_leaves_nothing_behind(start, tmp_path):
    quickstart = start(IDLE)
    pid = idle_gateway_pid(tmp_path)
    quickstart.send_signal(signal.SIGINT)
    assert quickstart.wait() == 130
    assert not os.path.exists(f"/proc/{pid}")
    assert list(tmp_path.glob("aj-quickstart-*")) == []


def test_a_real_server_s_configuration_is_kept(start, tmp_path):
    quickstart = start(IDLE, "https://judge.example.edu")
    idle_gateway_pid(tmp_path)
    quickstart.send_signal(signal.SIGINT)
    output, _ = quickstart.communicate()
    assert quickstart.returncode == 0
    assert "not fit for contests" in output and "a line of the log" in output
    assert "judge.example.edu" in (tmp_path / "aj-gateway-quickstart/aj-gateway.yml").read_text()
