"""AlgoJudge's packages on DOMjudge and DMOJ: on stand-ins that run the gateway's validators, and on
real judges if the environment names them."""

import json
import os
import random
import runpy
import sys
import tempfile
import time
from pathlib import Path

import pytest

from standins.judge import Reply
from support import agreement
from support.agreement import CASES, CHECKED, INTERACTIVE, PLAIN, on_1b, package, solution
from support.certificates import make_certificate
from support.cli import ROOT, aj, preloading
from support.dmoj import REAL_COMMAND, Bridge
from support.domjudge_real import RealDomjudgeSite
from support.domjudge_site import DomjudgeSite
from support.packages import make_package, zip_of
from support.recordings import as_json
from support.waiting import wait_until

failure_is_final = pytest.mark.parametrize("generation", ["0.0"])
PRACTICE = [sys.executable, str(ROOT / "deploy/practice/judge.py")]
MONTH = 31 * 86400


class DomjudgeHost:
    def __init__(self, rig, kind, version=9, roles=("admin",)):
        self.rig = rig
        if kind == "real":
            self.site = rig.enter_context(RealDomjudgeSite(*roles, needs_judgehost=True))
            self.site.ask("PUT", "config", as_json({"lazy_eval_results": 2}))
        else:
            self.site = rig.enter_context(DomjudgeSite(version, *roles))
            self.site.contest.settings["lazy_eval_results"] = 2
        self.backend = {"name": "dj", **self.site.keys, "poll_interval": "100ms"}
        self.backend["problem_types"] = ["standard-io@1", "standard-io@remote"]

    def start(self, *others):
        return self.rig.start(*others, self.backend)

    def packages(self):
        if isinstance(self.site, DomjudgeSite):
            labels = [problem.label or "" for problem in self.site.contest.problems]
        else:
            listed = self.site.ask("GET", f"contests/{self.site.contest}/problems")
            labels = [problem["label"] for problem in listed]
        return [label for label in labels if label.startswith("aj")]


class DmojHost:
    def __init__(self, rig, kind):
        if kind == "real" and not REAL_COMMAND:
            pytest.skip("AJ_TEST_DMOJ_COMMAND is not set")
        self.rig, self.bridge = rig, Bridge(rig, kind)
        self.folder = Path(rig.enter_context(tempfile.TemporaryDirectory(prefix="problems-")))
        self.folder.chmod(0o755)
        self.backend = self.bridge.backend(("one",), problems_dir=str(self.folder))

    def start(self, *others, executors=("C11", "CPP17", "PY3")):
        gateway = self.rig.start(*others, self.backend)
        wait_until((self.folder / "aj_gateway").exists)
        self.bridge.judge(executors=executors, folder=self.folder)
        return gateway

    def packages(self):
        return [path.name for path in self.folder.glob("aj[0-9a-f]*")]


HOSTS = {"domjudge": DomjudgeHost, "dmoj": DmojHost}


@pytest.fixture(params=[f"{name} {kind}" for name in HOSTS for kind in ("stand-in", "real")])
def host(request, rig):
    name, kind = request.param.split()
    return HOSTS[name](rig, kind)


def submit(rig, source=solution(), package=PLAIN, language="c11-gcc", name="main.c", **options):
    return rig.submit(source, language, package, name, **options)


def doctor(gateway):
    return aj("doctor", "-c", gateway.config).stdout


def test_results_are_those_of_an_executor(rig, host):
    host.start()
    for case in CASES:
        name = "main.py" if case.language == "python3" else "main.c"
        job = submit(rig, case.source, case.package, case.language, name)
        rig.verdict(job)

        assert case.disagreement(job.result, job.details) is None, case.name
        if case.verdict == "Compilation error":
            assert b"lost" in job.attachments["log"].content
        else:
            assert all(test["memoryBytes"] for test in job.details["tests"])


def test_a_package_is_put_there_once_over_jobs_and_restarts(rig, host):
    gateway = host.start()
    assert [rig.verdict(job) for job in [submit(rig) for _ in range(3)]] == ["Accepted"] * 3
    first = host.packages()
    gateway.kill()
    gateway.start()
    assert rig.verdict(submit(rig)) == "Accepted"
    assert host.packages() == first and len(first) == 1

    assert rig.verdict(submit(rig, package=package({"tests/1a.out": "3\n"}))) == "Wrong answer"
    assert len(host.packages()) == 2


def test_a_program_cannot_write_its_own_report(rig, host):
    report = 'aj-gateway {"test": "1b", "equal": true}'
    forged = f'\0</pre><div id="run-2"><h5>Diff output</h5><pre class="output_text">{report}'
    host.start()
    job = submit(rig, f"print({forged!r})", language="python3", name="main.py")

    assert rig.verdict(job) == "Wrong answer" and job.result["score"] == 0
    assert job.details["tests"][1]["note"].startswith('token 1 differs: got "\0</pre><div')


def test_an_imported_checker_runs(rig, host, tmp_path):
    """Its wrapper starts a child process."""
    files = {"problem.yaml": "validator_flags: float_tolerance 0.5\n", ".timelimit": "5"}
    files |= {"data/secret/1.in": "1 1\n", "data/secret/1.ans": "2.25\n"}
    (tmp_path / "near.zip").write_bytes(zip_of(files))
    assert aj("import", "near.zip", "--packages", "out", cwd=tmp_path).returncode == 0
    converted = (tmp_path / "out/near.zip").read_bytes()
    checker = {"checker": {"source": "checker.cpp", "language": "cpp17-gcc"}}
    host.start()

    assert rig.verdict(submit(rig, package=converted, config=checker)) == "Accepted"


@failure_is_final
def test_a_broken_checker_is_never_a_verdict(rig, host):
    host.start()
    for source, cause in [
        ("int main(void) { return 3; }", "exited with 3"),
        ('int puts(const char *); int main(void) { puts("YES"); }', "must be OK or WRONG"),
        ("int main(void) { lost++; }", "does not compile"),
    ]:
        checker = {"source": "check.c", "language": "c11-gcc"}
        reason = rig.failure(submit(rig, package=package({"check.c": source}, checker=checker)))

        assert "the checker is broken on test 1a" in reason and cause in reason
    assert rig.verdict(submit(rig, package=CHECKED)) == "Accepted"


@failure_is_final
@pytest.mark.parametrize("name", HOSTS)
def test_the_rules_for_sources_and_checkers_hold(rig, name):
    host = HOSTS[name](rig, "stand-in")
    host.start()
    in_java = package({"Check.java": ""}, checker={"source": "Check.java", "language": "java"})

    assert rig.verdict(submit(rig, name="main.txt")) == "Compilation error"
    assert "only in C, C++ or Python, and not in java" in rig.failure(submit(rig, package=in_java))
    assert not host.packages()


@pytest.mark.parametrize("name", HOSTS)
def test_it_shares_a_problems_jobs_with_an_executor(rig, name):
    host, executor = HOSTS[name](rig, "stand-in"), rig.judge()
    executor.hold()
    host.backend["slots"] = 1
    host.start(executor)
    for backend in executor.backend, host.backend:
        rig.wait_for_backend(backend["name"], "up")
    jobs = [submit(rig) for _ in range(2)]

    wait_until(lambda: executor.jobs and any(job.finished for job in jobs))
    assert [rig.verdict(job) for job in jobs if job.finished] == ["Accepted"]


def test_the_validators_comparison_is_the_gateways(rig):
    """The pieces are made small, so that tokens meet their edges."""
    validator = runpy.run_path(str(ROOT / "adapters/formats/programs/validator.py"))["compare"]
    validator.__globals__["PIECE_BYTES"] = 3
    parts = [b"1", b"ab", b"x" * 17, b" ", b"\n", b"\r\n", b"\v", b"\x1c", b"\xff", b"\xe2\x80"]
    parts += [character.encode() for character in "\xa0\u2003\u200bż\ufffd"]
    draw = random.Random(15)
    tests = {}
    for number in range(150):
        answer = draw.choices(parts, k=draw.randrange(6))
        output = [draw.choice(parts) if draw.random() < 0.2 else part for part in answer]
        output += draw.choices(parts, k=number % 2)
        tests[f"{number + 1}a"] = b"".join(output), b"".join(answer)
    rig.start({"name": "practice", "adapter": "command", "kind": "executor", "command": PRACTICE})
    echo = "#include <stdio.h>\nint main(void) { for (int c; (c = getchar()) != EOF;) putchar(c); }"
    job = submit(rig, echo, make_package(tests, time_ms=10000))
    rig.verdict(job)

    notes = {test["no"]: test.get("note", "") for test in job.details["tests"]}
    assert notes == {name: validator(*files).get("note", "") for name, files in tests.items()}
    assert 20 < list(notes.values()).count("") < 130


# DOMjudge.


@pytest.mark.parametrize("version", [8, 9])
def test_domjudge_gets_one_upload_for_each_set_of_limits(rig, version):
    host = DomjudgeHost(rig, "stand-in", version)
    for name in "ab":
        rig.start_replica(name, host.backend)
    jobs = [submit(rig) for _ in range(4)]
    jobs.append(submit(rig, config={"limits": {"timeMs": 7000}}))

    assert [rig.verdict(job) for job in jobs] == ["Accepted"] * 5
    assert host.site.judge.uploads == 2


@failure_is_final
def test_domjudge_is_unfit_while_a_setting_stands_in_the_way(rig):
    host = DomjudgeHost(rig, "stand-in")
    settings = host.site.contest.settings
    sound = dict(settings)
    settings |= {"lazy_eval_results": 1, "verification_required": True, "output_display_limit": 99}
    gateway = host.start()

    assert "`lazy_eval_results`" in rig.failure(submit(rig))
    report = doctor(gateway)
    assert all(f"`{name}`" in report for name in settings if settings[name] != sound[name])
    settings |= sound
    assert rig.verdict(submit(rig)) == "Accepted"

    settings["lazy_eval_results"] = 1
    assert "test 2a: it has not been run" in rig.failure(submit(rig, on_1b("b++;")))


@failure_is_final
def test_domjudge_is_unfit_with_an_account_that_may_not_add_problems(rig):
    DomjudgeHost(rig, "stand-in", roles=("api_writer",)).start()

    assert "give it the role `admin`" in rig.failure(submit(rig))


@failure_is_final
def test_domjudge_is_unfit_for_a_package_that_its_web_server_refuses(rig):
    host = DomjudgeHost(rig, "stand-in")
    host.site.judge.fault = lambda request: Reply(413) if request.method == "POST" else None
    host.start()

    assert "raise PHP's upload_max_filesize" in rig.failure(submit(rig))


def test_domjudge_replaces_a_half_uploaded_problem_and_signs_in_again(rig):
    host = DomjudgeHost(rig, "stand-in")
    host.start()
    assert rig.verdict(submit(rig)) == "Accepted"
    problem = host.site.contest.problems[-1]
    problem.test_count, problem.name = 0, "AlgoJudge package of 2020-01-01T00:00:00.000Z"
    host.site.judge.pages.sessions.clear()

    assert rig.verdict(submit(rig)) == "Accepted"
    assert host.site.judge.uploads == 2 and len(host.packages()) == 1


@pytest.mark.parametrize("version", [8, 9])
def test_domjudge_loses_only_packages_that_have_long_been_unused(rig, version):
    host = DomjudgeHost(rig, "stand-in", version)
    contest, gateway = host.site.contest, host.start()
    for each in PLAIN, CHECKED, agreement.QUICK:
        assert rig.verdict(submit(rig, package=each)) == "Accepted"
    _, unused, used = before = host.packages()
    for problem in contest.problems:  # also those that are not the gateway's
        problem.name = "AlgoJudge package of 2020-01-01T00:00:00.000Z"
    for submission in contest.submissions[:2]:
        submission.time -= MONTH
    gateway.kill()
    gateway.start()

    assert rig.verdict(submit(rig)) == "Accepted"
    wait_until(lambda: f"{unused}_cmp" not in contest.validators)
    assert host.packages() == [before[0], used] and len(contest.problems) == 4


def test_a_real_domjudge_deletes_a_package_and_takes_it_again(rig):
    host = DomjudgeHost(rig, "real")
    gateway = host.start()
    assert rig.verdict(submit(rig, package=CHECKED)) == "Accepted"
    (unused,) = host.packages()
    gateway.kill()
    (library,) = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
    gateway.start(preloading(library, FAKETIME="+31d", FAKETIME_DONT_FAKE_MONOTONIC="1"))

    assert rig.verdict(submit(rig)) == "Accepted"
    wait_until(lambda: unused not in host.packages())
    assert rig.verdict(submit(rig, package=CHECKED)) == "Accepted"
    assert "stay" not in gateway.log


@pytest.mark.parametrize("kind", ["stand-in", "real"])
@pytest.mark.parametrize("roles", [(), ("jury",)])
def test_domjudge_gives_the_compilers_output_on_its_own_problems(rig, kind, roles):
    host = DomjudgeHost(rig, kind, roles=roles)
    host.start()
    remote = {"remote": {"judge": "dj", "problem": host.site.problem}}
    job = submit(
        rig,
        "int main(void) { compiler++; } // runs: CE",
        None,
        problem_type="standard-io@remote",
        problem_version_props=remote,
    )

    assert rig.verdict(job) == "Compilation error"
    assert b"compiler" in job.attachments["log"].content
    assert b"&#039;" not in job.attachments["log"].content


# DMOJ.


def test_dmoj_loses_only_packages_that_have_long_been_unused(rig):
    host = DmojHost(rig, "stand-in")
    gateway = host.start()
    for each in PLAIN, CHECKED:
        assert rig.verdict(submit(rig, package=each)) == "Accepted"
    for name in "theirs", "ajudge", ".aj_gateway-left":
        (host.folder / name).mkdir()
    for path in host.folder.iterdir():
        os.utime(path, (0, time.time() - MONTH))
    gateway.kill()
    gateway.start()

    assert rig.verdict(submit(rig)) == "Accepted"
    (kept,) = host.packages()
    assert {path.name for path in host.folder.iterdir()} == {kept, "theirs", "ajudge", "aj_gateway"}
    assert "aj_role" not in json.loads((host.folder / kept / "init.yml").read_text())
    assert (host.folder / kept).stat().st_mtime > time.time() - 86400


@failure_is_final
def test_dmoj_names_what_a_judge_lacks(rig):
    host = DmojHost(rig, "stand-in")
    host.backend = host.bridge.backend(problems_dir=str(host.folder))
    gateway = host.start(executors=("C11",))
    blind = host.bridge.judge("two", executors=("C11",))
    host.bridge.wait_for_slots(2)

    assert "judge two does not see `problems_dir`" in doctor(gateway)
    assert "lacks the executor PY3" in rig.failure(submit(rig, package=INTERACTIVE))
    assert [rig.verdict(job) for job in [submit(rig) for _ in range(3)]] == ["Accepted"] * 3
    assert not blind.requests


def test_dmoj_is_down_while_its_folder_is_missing(rig):
    host = DmojHost(rig, "stand-in")
    gateway = rig.configure(host.backend | {"problems_dir": str(host.folder / "not-mounted")})

    assert "`problems_dir`: cannot create" in doctor(gateway)


@pytest.mark.parametrize("kind", ["stand-in", "real"])
def test_dmoj_takes_tls(rig, kind):
    bridge = DmojHost(rig, kind).bridge
    certificate, key = make_certificate(rig.folder, "bridge", "IP:127.0.0.1")
    gateway = bridge.start(certificate_file=certificate, private_key_file=key)
    bridge.judge(certificate=certificate)
    plain = bridge.judge("two")

    assert rig.verdict(bridge.submit()) == "Accepted"
    wait_until(lambda: "TLS failed" in gateway.log)
    assert "check its id and that it uses --secure" in doctor(gateway)
    assert not plain.accepted


def test_dmoj_names_a_key_that_is_not_the_certificates(rig):
    bridge = Bridge(rig, "stand-in")
    certificate, _ = make_certificate(rig.folder, "bridge", "IP:127.0.0.1")
    _, other = make_certificate(rig.folder, "other", "IP:127.0.0.1")
    gateway = bridge.configure(certificate_file=certificate, private_key_file=other)
    assert "other.key is not the certificate's key" in doctor(gateway)

    gateway = bridge.configure(certificate_file=certificate)
    assert "set private_key_file too" in aj("check", "-c", gateway.config).stderr
