"""The command line: usage, `status` and `judge`. test_config.py has `init` and `check`."""

import io
import json
import os
import re
import signal
import subprocess
import zipfile

import pytest

from practice.samples import SAMPLES
from support.cli import BINARY, ENVIRONMENT, ROOT, aj, judge, write_config
from support.rig import PACKAGE
from support.waiting import is_gone, wait_until


@pytest.mark.quick
def test_help_and_version():
    assert re.fullmatch(r"aj-gateway \d+\.\d+\.\d+\n", aj("--version").stdout)
    listed = re.findall(r"^  (\w+)", aj("--help").stdout, re.MULTILINE)
    assert listed[:3] == ["init", "check", "run"] and {"judge", "status", "drain"} < set(listed)
    assert aj("judge", "--help").stdout.startswith("Usage: aj-gateway judge PACKAGE [SOURCE]")


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        ([], "a command is needed"),
        (["jugde"], 'no command "jugde"'),
        (["run", "--fast"], "--fast"),
        (["run", "--language", "c"], "usage: aj-gateway run"),
        (["run", "extra"], "usage: aj-gateway run"),
        (["judge", "only-one", "--language", "c"], "usage: aj-gateway judge"),
        (["status", "-c"], "requires an argument"),
        (["run", "-c", "missing.yml"], "missing.yml"),
    ],
)
def test_wrong_usage(tmp_path, arguments, complaint):
    done = aj(*arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "") and complaint in done.stderr


@pytest.mark.parametrize("redis", [{}, {"redis": None}], ids=["shared", "private"])
def test_status(rig, redis):
    judge = rig.judge("lab-1", slots=4)
    gateway = rig.configure(judge, runner={"name": "1234"}, **redis)
    before = aj("status", "-c", gateway.config)
    assert before.returncode == 1 and "no gateway is running" in before.stderr

    gateway.start()
    rig.verdict(rig.submit())
    judge.hold()
    rig.submit()
    wait_until(lambda: len(judge.jobs) == 2)
    expected = {"name": "1234", "session": "ready", "judging": 1, "delivered": 1}
    wait_until(lambda: expected.items() <= gateway.status()["instances"][0].items())

    status = gateway.status()
    assert (status["running"], status["heldJobs"]) == (True, 1)
    assert status["fingerprint"] == gateway.fingerprint
    shown = aj("status", "-c", gateway.config).stdout
    assert re.search(r"^lab-1 +command +up +1/4 +1 +0$", shown, re.MULTILINE)
    assert "1 judging" in shown

    gateway.stop()
    assert gateway.status()["running"] is False


def test_judge_needs_no_server_redis_or_state(rig):
    first, second = rig.judge("first"), rig.judge("second", priority=1)
    gateway = rig.configure(first, second, redis=None)

    answer = judge(gateway.config, PACKAGE, "one", "python3", "--backend", "second")
    assert list(answer) == ["verdict", "score", "maxScore", "details", "log"]
    assert (answer["verdict"], answer["score"], answer["maxScore"]) == ("Wrong answer", 10, 20)
    assert not first.probes and not rig.server.calls and not gateway.state.exists()


@pytest.mark.parametrize("server", [None, {"url": "${UNSET}"}], ids=["none", "unset"])
def test_judge_takes_a_folder_and_needs_no_server_url(rig, server):
    config = write_config(rig.folder, server=server, backends=[rig.judge().backend])
    zipfile.ZipFile(io.BytesIO(PACKAGE)).extractall(rig.folder / "my problem")
    before = sorted((rig.folder / "my problem").rglob("*"))
    zipped = judge(config, PACKAGE, "one", "python3")

    arguments = ["judge", "my problem/", "main.py", "--json", "-c", config]
    done = aj(*arguments, "--language", "python3", cwd=rig.folder)
    assert json.loads(done.stdout) == zipped and zipped["score"] == 10
    assert sorted((rig.folder / "my problem").rglob("*")) == before
    assert "needs --language" in aj(*arguments, cwd=rig.folder).stderr
    assert aj("check", "-c", config).returncode == 2


@pytest.fixture
def files(rig):
    (rig.folder / "package.zip").write_bytes(PACKAGE)
    (rig.folder / "main.py").write_text("\x1b[2J")
    (rig.folder / "list.json").write_text(json.dumps([]))
    return rig.folder


def test_judge_prints_a_table_that_cannot_control_the_terminal(rig, files):
    config = rig.configure(rig.judge()).config
    done = aj("judge", "package.zip", "main.py", "--language", "python", "-c", config, cwd=files)

    assert done.returncode == 0 and done.stdout.endswith("Wrong answer, 0 of 20\n")
    assert re.search(r'^1a +ERROR +3 ms +- +0/10 +token 1 .*"\\u001b\[2J"$', done.stdout, re.M)


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        (["none.zip", "main.py"], "none.zip"),
        (["/dev/null", "main.py"], "must be a ZIP file or a folder"),
        (["package.zip", "none.py"], "none.py"),
        (["package.zip", "main.py", "--backend", "nobody"], 'called "nobody"'),
        (["package.zip", "main.py", "--job-config", "main.py"], "not JSON"),
        (["package.zip", "main.py", "--job-config", "list.json"], "JSON object"),
    ],
)
def test_judge_names_a_wrong_argument(rig, files, arguments, complaint):
    config = rig.configure(rig.judge()).config
    done = aj("judge", *arguments, "--language", "python3", "-c", config, cwd=files)
    assert done.returncode == 2 and complaint in done.stderr


def test_judge_needs_a_language_for_a_standard_io_package(rig, files):
    done = aj("judge", "package.zip", "main.py", "-c", rig.configure(rig.judge()).config, cwd=files)
    assert (done.returncode, done.stdout) == (2, "") and "needs --language" in done.stderr


@pytest.mark.parametrize("log_bytes", [10, 20000])
def test_output_that_cannot_be_written_is_a_failure(rig, files, log_bytes):
    grader = rig.judge(kind="grader")
    grader.behave = lambda _: {"verdict": "OK", "score": 1, "maxScore": 1, "log": "x" * log_bytes}
    command = [BINARY, "judge", "package.zip", "main.py", "--language", "python3", "--json"]
    command += ["-c", rig.configure(grader).config]
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            command, cwd=files, env=ENVIRONMENT, stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert done.returncode == 1 and "cannot write the output" in done.stderr


def test_an_interrupted_judge_cleans_up(rig, files):
    puppet = rig.judge()
    puppet.hold()
    (files / "tmp").mkdir()
    command = [BINARY, "judge", "package.zip", "main.py", "--language", "python3"]
    env = {**ENVIRONMENT, "TMPDIR": str(files / "tmp")}
    command += ["-c", rig.configure(puppet).config]
    with subprocess.Popen(command, cwd=files, env=env) as run:
        wait_until(lambda: puppet.jobs)
        run.send_signal(signal.SIGINT)
    assert run.returncode == 1
    assert is_gone(puppet.jobs[0]["pid"]) and not list((files / "tmp").iterdir())


def test_the_quickstart_judges_the_samples_and_cleans_up(tmp_path):
    env = {**os.environ, **ENVIRONMENT, "AJ_GATEWAY": str(BINARY), "TMPDIR": str(tmp_path)}
    done = subprocess.run([ROOT / "deploy/quickstart"], env=env, capture_output=True, text=True)

    assert done.returncode == 0, done.stdout + done.stderr
    for name, sample in SAMPLES.items():
        assert re.search(rf"^{name} .* {sample.verdict} +{sample.score}/", done.stdout, re.M)
    assert not list(tmp_path.iterdir())
