"""The wrappers in deploy/examples, behind the real gateway."""

import getpass
import json
import os
import re
import shlex
import signal
import socket
import subprocess
from pathlib import Path

import pytest
import yaml

from support.cli import ROOT, aj, judge, write_config
from support.packages import MIB, make_package, package_files, zip_of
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
        (GRADE, ("Accepted", 20, 20)),
        (r"printf '\357\273\2771a ok\r\n\r\n1b OK 5\r\n2a tle'", ("Time limit exceeded", 10, 20)),
        ("echo CE; echo 1a OK", ("Compilation error", 0, 20)),
        ('sed "s/ 2000 268435456/ OK/" "$AJ_LIMITS"', ("Accepted", 20, 20)),
    ],
    ids=["real", "untidy", "compiler", "limits"],
)
def test_a_scripts_lines_become_a_verdict(tmp_path, script, result):
    assert result_of(grade(tmp_path, backend(wrapped(tmp_path, script)))) == result


@pytest.mark.parametrize(
    "script, reason",
    [
        ("true", "has reported no test"),
        ("echo 1a OK; echo 1a OK; echo 1b OK", "there twice"),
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
        far_command = shlex.join(
            ["env", f"XDG_CACHE_HOME={rig.folder}", str(EXAMPLES / "ssh_receive.py"), *command]
        )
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
    assert result_of(answer) == ("Wrong answer", 10, 20)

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
    assert result_of(grade(rig.folder, far, patience="1m")) == ("Accepted", 20, 20)

    script, sleeper, folder = notes.read_text().split()
    wait_until(lambda: is_gone(script) and is_gone(sleeper) and not Path(folder).exists())


def test_a_package_crosses_once_unless_its_copy_is_damaged(rig, over_ssh):
    far = over_ssh(wrapped(rig.folder, GRADE))
    counter = rig.folder / "sent"
    stand_in = rig.folder / "ssh"
    if not stand_in.exists():
        pytest.skip("only the stand-in counts bytes")
    stand_in.write_text(f'#!/bin/bash\nexec < <(tee {counter})\n{SSH_STANDIN}')

    def count_sent_mib():
        assert result_of(grade(rig.folder, far, patience="1m")) == ("Accepted", 20, 20)
        return round(counter.stat().st_size / MIB)

    assert [count_sent_mib(), count_sent_mib()] == [2, 0]
    largest = max((rig.folder / "aj-gateway").iterdir(), key=lambda path: path.stat().st_size)
    largest.write_text("?" * MIB)
    assert [count_sent_mib(), count_sent_mib()] == [1, 0]


def test_doctor_finds_a_relative_path(rig):
    write_script(rig.folder / "grade.sh", GRADE)
    command = [str(EXAMPLES / "script_wrapper.py"), "./grade.sh"]
    config = rig.configure(backend(command, languages=["sh"])).config
    assert "relative path" in aj("check", "-c", config).stderr
    done = aj("doctor", "-c", config)
    assert done.returncode == 1 and "Traceback" not in done.stdout
    assert "cannot start ./grade.sh" in done.stdout


# The guide's three judges, as they are printed there

GUIDE = (ROOT / "docs/guides/wrappers.md").read_text()
SUMS = {"1a": ("1 1\n", "2\n"), "2a": ("2 2\n", "4\n"), "2b": ("3 3\n", "6\n")}


def adder(step=""):
    return (
        "#include <stdio.h>\n#include <stdlib.h>\nint main(void) { int a, b;\n"
        f'scanf("%d %d", &a, &b); if (a == 2) {{ {step} }} printf("%d\\n", a + b); }}'
    )


def follow_guide(rig, heading, name):
    """Saves the section's script, and gives its backend."""
    section = GUIDE.partition(f"## {heading}\n")[2]
    for path in "/opt/judge", "/var/spool/judge":
        section = section.replace(path, str(rig.folder))
    script, config = re.findall(r"```(?:sh|yaml)\n(.*?)```", section, re.DOTALL)[:2]
    assert script.count("\n") < 15 and config.count("\n") < 15
    write_script(rig.folder / "box", 'exec "$@"')
    write_script(rig.folder / name, script)
    return yaml.safe_load(config.replace("[./", f"[{EXAMPLES}/"))["backends"][0]


def assert_doctor_passes(gateway):
    report = json.loads(aj("doctor", "--json", "-c", gateway.config).stdout)
    [checked] = report["backends"]
    assert [each for each in report["findings"] if each["subject"] == checked["name"]] == []
    assert checked["state"] == "ok"


def judge_adders(rig, package, steps):
    jobs = [rig.submit(adder(step), "c11-gcc", package, "main.c") for step in steps]
    return [(rig.verdict(job), job.result["score"]) for job in jobs]


def test_the_script_with_exit_codes(rig):
    gateway = rig.start(follow_guide(rig, "A script with exit codes", "test.sh"))
    steps = ["", "a++;", "abort();", "for (;;);", "typo"]
    assert judge_adders(rig, make_package(SUMS, time_ms=1000), steps) == [
        ("Accepted", 20), ("Wrong answer", 10), ("Runtime error", 10), ("Time limit exceeded", 10),
        ("Compilation error", 0),
    ]
    assert_doctor_passes(gateway)


def test_the_spool_directory(rig):
    spool = follow_guide(rig, "A spool directory", "spool.sh")
    problem = rig.folder / "problems/sum"
    for folder in problem, rig.folder / "in", rig.folder / "out":
        folder.mkdir(parents=True)
    for name, (given, expected) in SUMS.items():
        (problem / f"{name}.in").write_text(given)
        (problem / f"{name}.out").write_text(expected)
    (problem / "name.txt").write_text("Żółw\r\n", "iso-8859-2")
    daemon = subprocess.Popen([rig.folder / "spool.sh"], start_new_session=True)
    rig.callback(daemon.wait)
    rig.callback(os.killpg, daemon.pid, signal.SIGKILL)
    gateway = rig.start(spool | {"slots": 3, "poll_interval": "200ms"})

    def submit(step, problem="sum"):
        props = {"remote": {"judge": "spool", "problem": problem}}
        options = {"problem_type": "standard-io@remote", "problem_version_props": props}
        return rig.submit(adder(step), "c11-gcc", None, "main.c", **options)

    right, wrong, broken, lost = submit(""), submit("a++;"), submit("typo"), submit("", "other")
    assert (rig.verdict(right), right.result["score"]) == ("Accepted", 3)
    assert (rig.verdict(wrong), wrong.result["score"]) == ("Wrong answer", 2)
    assert rig.verdict(broken) == "Compilation error"
    assert broken.attachments["log"].content.decode().startswith("Błąd kompilacji\n")
    assert "the judge has no problem other" in rig.failure(lost)

    assert_doctor_passes(gateway)
    done = aj("export", "spool", "--json", "-c", gateway.config, cwd=rig.folder)
    assert [each["name"] for each in json.loads(done.stdout)["problems"]] == ["Żółw"]


def test_the_executor_over_ssh(rig, over_ssh):
    printed = follow_guide(rig, "An executor over ssh", "execute.sh")
    far = over_ssh([str(EXAMPLES / "executor_wrapper.py"), str(rig.folder / "execute.sh")])
    gateway = rig.start(printed | {"command": far["command"], "env": far["env"]})
    assert judge_adders(rig, make_package(SUMS), ["", "a++;", "typo"]) == [
        ("Accepted", 20), ("Wrong answer", 10), ("Compilation error", 0)
    ]
    checker = "import sys\nprint('OK' if int(open(sys.argv[2]).read()) >= 2 else 'WRONG')"
    files = package_files(SUMS, checker={"source": "check.py", "language": "python3"})
    assert judge_adders(rig, zip_of(files | {"check.py": checker}), ["a++;", "a = -9;"]) == [
        ("Accepted", 20), ("Wrong answer", 10)
    ]
    assert_doctor_passes(gateway)
