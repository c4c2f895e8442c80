"""The wrappers in deploy/examples, behind the real gateway."""

import getpass
import os
import shlex
import socket
import subprocess
from pathlib import Path

import pytest

from support.cli import ROOT, judge, write_config
from support.packages import MIB, make_package
from support.waiting import is_gone, wait_until

EXAMPLES = ROOT / "deploy/examples"
PACKAGE = make_package({"1a": ("one", "ONE"), "1b": ("two", "TWO"), "2a": ("x" * MIB, "X" * MIB)})

# A home-grown judge, whose solutions are shell scripts.
GRADE = """
for input in "$3"/*.in; do
    sh "$2" <"$input" | cmp -s - "${input%.in}.out" && result=OK || result=WA
    echo "$(basename "$input" .in)" $result
done
"""

# As with sshd, the far side is out of the reach of the gateway's signals.
SSH_STANDIN = 'for command; do :; done; exec setsid --fork --wait sh -c "$command"'


def write_script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


def wrapped(folder, script):
    return [str(EXAMPLES / "script_wrapper.py"), write_script(folder / "grade", script)]


def backend(command, **keys):
    return {"name": "b", "adapter": "command", "kind": "grader", "command": command, **keys}


def grade(folder, backend, source="tr a-z A-Z", patience="1s"):
    config = write_config(folder, jobs={"patience": patience}, backends=[backend])
    return judge(config, PACKAGE, source, "sh")


def result_of(answer):
    assert "verdict" in answer, answer
    return answer["verdict"], answer["score"], answer["maxScore"]


@pytest.mark.parametrize(
    "script, result",
    [
        (GRADE, ("Accepted", 3, 3)),
        (r"printf '\357\273\2771a ok\r\n\r\n1b tle\r\n2a WA'", ("Time limit exceeded", 1, 3)),
        ("echo CE; echo 1a OK", ("Compilation error", 0, 3)),
    ],
    ids=["real", "untidy", "compiler"],
)
def test_a_scripts_lines_become_a_verdict(tmp_path, script, result):
    assert result_of(grade(tmp_path, backend(wrapped(tmp_path, script)))) == result


@pytest.mark.parametrize(
    "script, reason",
    [
        ("true", "each of the 3 tests once"),
        ("echo 1a OK; echo 1a OK; echo 1b OK", "each of the 3 tests once"),
        ("echo 1a OK; echo 1b OK; echo 2a FAIL", "'2a FAIL', which is no test's result"),
        (GRADE + "exit 3", "status 3"),
        (GRADE + "kill -9 $$", "status -9"),
    ],
    ids=["silent", "twice", "unknown", "status", "killed"],
)
def test_a_broken_script_gives_no_verdict(tmp_path, script, reason):
    assert reason in grade(tmp_path, backend(wrapped(tmp_path, script)))["failureReason"]


def start_sshd(rig, program, far_command):
    """On loopback, with throwaway keys. Gives ssh's arguments."""
    folder = rig.folder
    for key in "host", "client":
        subprocess.run(["ssh-keygen", "-qN", "", "-t", "ed25519", "-f", folder / key], check=True)
    (folder / "allowed").write_text(
        f'restrict,command="{far_command}" {(folder / "client.pub").read_text()}'
    )
    (folder / "known").write_text(f"far {(folder / 'host.pub').read_text()}")
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    sshd = subprocess.Popen(
        [program, "-D", "-E", folder / "sshd.log", "-f", os.devnull, "-h", folder / "host"]
        + [f"-oListenAddress=127.0.0.1:{port}", f"-oAuthorizedKeysFile={folder}/allowed"]
        + ["-oStrictModes=no", "-oPidFile=none", "-oPasswordAuthentication=no"]
    )
    rig.callback(sshd.wait)
    rig.callback(sshd.terminate)
    wait_until(lambda: any("listening" in log.read_text() for log in folder.glob("sshd.log")))
    return [
        f"-F{os.devnull}", f"-p{port}", f"-i{folder}/client", "-oHostKeyAlias=far",
        f"-oUserKnownHostsFile={folder}/known", f"{getpass.getuser()}@127.0.0.1",
    ]


@pytest.fixture(params=["standin", "sshd"])
def over_ssh(request, rig):
    """Makes a backend of a command on the far side."""

    def connect(command, **keys):
        far_command = shlex.join([str(EXAMPLES / "ssh_receive.py"), *command])
        if request.param == "sshd":
            arguments = start_sshd(rig, os.environ["AJ_TEST_SSHD"], far_command)
        else:
            write_script(rig.folder / "ssh", SSH_STANDIN)
            arguments = ["far.example.edu", far_command]
        send = [str(EXAMPLES / "ssh_send.py"), *arguments]
        return backend(send, probe=send, env={"PATH": f"{rig.folder}:/usr/bin:/bin"}, **keys)

    if request.param == "sshd" and "AJ_TEST_SSHD" not in os.environ:
        pytest.skip("AJ_TEST_SSHD is not set")
    return connect


def test_a_job_is_judged_on_the_far_side_and_leaves_nothing_there(tmp_path, over_ssh):
    far = over_ssh(wrapped(tmp_path, f'echo "$PWD $2 $3" >{tmp_path}/paths' + GRADE))
    answer = grade(tmp_path, far, "tr a-z A-Z | tr W w", patience="1m")
    assert result_of(answer) == ("Wrong answer", 2, 3)

    folder, source, tests = map(Path, (tmp_path / "paths").read_text().split())
    assert folder in source.parents and folder in tests.parents
    assert folder.name.startswith("aj-job-") and not folder.exists()


def test_a_busy_far_side_is_asked_again(rig, over_ssh):
    rig.start(over_ssh(wrapped(rig.folder, f"mkdir {rig.folder}/seen && exit 75" + GRADE)))
    job = rig.submit("tr a-z A-Z", "sh", PACKAGE)
    assert rig.verdict(job) == "Accepted"
    assert (rig.folder / "seen").exists()


def test_a_missing_grader_fails_the_probe(rig, over_ssh):
    gateway = rig.start(over_ssh([str(rig.folder / "absent")]))
    gateway.wait_for_log("absent is missing on the far side")


def test_a_timeout_ends_the_far_side(rig, over_ssh):
    notes = rig.folder / "notes"
    hang_once = f'[ -s {notes} ] || {{ sleep 600 & echo $$ $! "$PWD" >{notes}; wait; }}'
    far = over_ssh(wrapped(rig.folder, hang_once + GRADE), timeout="5s")
    assert result_of(grade(rig.folder, far, patience="1m")) == ("Accepted", 3, 3)

    script, sleeper, folder = notes.read_text().split()
    wait_until(lambda: is_gone(script) and is_gone(sleeper) and not Path(folder).exists())
