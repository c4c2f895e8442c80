"""A gateway that has run out of file descriptors."""

import contextlib
import os
import resource
import socket
import time
from pathlib import Path

import pytest

from support.cli import BINARY
from support.dmoj import Bridge
from support.executors import EXECUTORS
from support.grader_site import Bench
from support.graders import GRADERS
from support.packages import package_files, zip_of
from support.waiting import wait_until
from support.web import Site

SHORTAGE = "Too many open files"
ENOUGH = 24  # beside those of an idle gateway

ECHO = "print(input())"
CHECKER = "import sys\nprint('OK' if len({open(p).read() for p in sys.argv[2:]}) == 1 else 'WRONG')"

whole_sweep = pytest.mark.skipif(not os.environ.get("AJ_TEST_SWEEP"), reason="needs AJ_TEST_SWEEP")


@contextlib.contextmanager
def limited(gateway, count):
    pid = gateway.process.pid
    usual = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (count, usual[1]))
    try:
        yield
    finally:
        resource.prlimit(pid, resource.RLIMIT_NOFILE, usual)


def count_open(gateway):
    return len(os.listdir(f"/proc/{gateway.process.pid}/fd"))


def cpu_seconds(gateway):
    fields = Path(f"/proc/{gateway.process.pid}/stat").read_text().rpartition(") ")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def wait_for_no_job_folder(gateway):
    wait_until(lambda: not list(gateway.state.glob("work.tmp/job-*")))


def sweep(rig, gateway, submit, whole=True):
    """At each limit, `submit` gives new jobs and their verdicts. They meet the limit for a second,
    or until one has run into it. Afterwards each must have its verdict, and no other report."""

    def audit(jobs):
        for job, verdict in jobs.items():
            wait_until(lambda: job.finished, timeout=300)
            assert rig.verdict(job) == verdict and len(job.reports) == 1, job.reports

    audit(submit(-1))
    idle = count_open(gateway)
    for limit in range(idle + ENOUGH) if whole else range(idle, idle + 6):
        seen, end = gateway.log.count(SHORTAGE), time.monotonic() + 1
        with limited(gateway, limit):
            jobs = submit(limit)
            wait_until(lambda: gateway.log.count(SHORTAGE) > seen + 2 or time.monotonic() > end)
        audit(jobs)
    assert SHORTAGE in gateway.log
    wait_for_no_job_folder(gateway)


def echo_package(text, checked):
    checker = {"checker": {"source": "check.py", "language": "python3"}} if checked else {}
    files = package_files({"1a": (text, text), "2a": (text, text)}, time_ms=10000, **checker)
    return zip_of({**files, "check.py": CHECKER})


def test_a_sweep_through_the_last_few(rig):
    def submit(limit):
        package = echo_package(f"{limit // 2}\n", checked=False)
        return {rig.submit(source, package=package): verdict for source, verdict in cases.items()}

    cases = {"right": "Accepted", "wrong": "Wrong answer"}
    sweep(rig, rig.start(rig.judge(slots=2)), submit, whole=False)


@whole_sweep
@pytest.mark.parametrize("executor", EXECUTORS, ids=lambda executor: executor.name)
def test_a_sweep_on_an_executor(rig, executor):
    def submit(limit):
        plain, checked = (echo_package(f"{limit // 2}\n", each) for each in (False, True))
        return {
            rig.submit(ECHO, package=checked): "Accepted",
            rig.submit("print('no')", package=plain): "Wrong answer",
        }

    rig.use_server(lease_seconds=20)  # at a limit of 0 even poll() fails, and can lose a claim
    keys = rig.enter_context(executor.stand_in())
    backend = {"name": "judge", "adapter": executor.adapter, "slots": 2, **keys}
    sweep(rig, rig.start({**backend, "languages": ["python3"]}), submit)


@whole_sweep
@pytest.mark.parametrize("site", GRADERS)
def test_a_sweep_on_a_grader(rig, site):
    def submit(limit):
        verdicts = "Accepted", "Wrong answer"
        return {bench.submit(verdict): bench.site.verdict_name(verdict) for verdict in verdicts}

    rig.use_server(lease_seconds=20)
    bench = Bench(rig, GRADERS[site]())
    sweep(rig, bench.start(), submit)
    assert {bench.copies(job) for job in rig.server.jobs} == {1}


def test_failures_for_want_of_descriptors_are_not_held_against_the_job(rig):
    """Each comparison fails, and each probe after it passes."""

    def starve_the_comparison(question):
        if question["text"] == "right" and len(judge.jobs) <= 4:
            starving.enter_context(limited(gateway, 3))
        return behave(question)

    judge, starving = rig.judge(), contextlib.ExitStack()
    behave, judge.behave = judge.behave, starve_the_comparison
    gateway = rig.start(judge)
    job = rig.submit()
    for count in range(1, 5):
        wait_until(lambda: gateway.log.count("waiting: judge failed") >= count)
        starving.close()

    assert rig.verdict(job) == "Accepted" and len(job.reports) == 1
    assert SHORTAGE in gateway.log
    wait_for_no_job_folder(gateway)


def test_a_cached_archive_that_cannot_be_opened_is_kept(rig):
    gateway = rig.start(rig.judge())
    package_id = (first := rig.submit()).package.id
    rig.verdict(first)
    gateway.stop()
    wait_until(lambda: not rig.server.open_claims)
    gateway.start()
    wait_until(lambda: rig.server.open_claims and rig.server.open_claims[0].body["waitSeconds"])

    with limited(gateway, 3):
        job = rig.submit()
        gateway.wait_for_log(f"cannot fetch its package yet.*{SHORTAGE}")
    assert rig.verdict(job) == "Accepted" and len(job.reports) == 1
    assert sum(call.target_id == package_id for call in rig.server.calls_to("download")) == 1


def test_the_listeners_wait_without_spinning(rig):
    bridge = Bridge(rig, "stand-in")
    site = Site(rig, bridge.backend())
    rig.wait_for_backend("dmoj", "down")

    with limited(site.gateway, 3):
        for port in site.port, bridge.port:
            rig.enter_context(socket.create_connection(("127.0.0.1", port)))
        began, used = time.monotonic(), cpu_seconds(site.gateway)
        rig.let_time_pass()
        assert cpu_seconds(site.gateway) - used < (time.monotonic() - began) / 10
    bridge.judge()
    assert rig.verdict(bridge.submit()) == "Accepted" and site.ask("/healthz").status == 200


def test_the_soft_limit_is_raised(rig):
    script = rig.folder / "with-few"
    script.write_text(f'#!/bin/sh\nexec prlimit --nofile=64:512 "{BINARY}" "$@"\n')
    script.chmod(0o755)
    gateway = rig.start(rig.judge(), binary=script)
    gateway.wait_for_log("starts as")
    assert resource.prlimit(gateway.process.pid, resource.RLIMIT_NOFILE) == (512, 512)
