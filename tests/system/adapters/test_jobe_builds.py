"""Builds that the Jobe adapter keeps, and what a checker leaves on Jobe. Stand-in only."""

import base64
import re

import pytest
from standins.jobe import Jobe
from support.cli import judge, write_config
from support.packages import package_files, zip_of

SOLUTION = """#include <stdio.h>
#include <time.h>
int main(void) {
    while (clock() < CLOCKS_PER_SEC / 20) continue;
    printf("%5000d\\n", 1);
}
"""
CHECKER = '#include <stdio.h>\nint main(void) { puts("OK"); }\n'
EXPECTED = "hidden " * 1000


@pytest.fixture
def jobe():
    with Jobe() as standin:
        if not standin.machine.has_landlock:
            pytest.skip("the kernel has no Landlock")
        standin.plans = []
        standin.fault = lambda request: carry_out(standin, request)
        yield standin


def carry_out(jobe, request):
    """A request that lacks a cached file runs nothing, and is sent again."""
    reply = jobe.answer(request)
    if request.method == "POST" and reply.status == 200:
        jobe.plans.append(request.body)
    return reply


def backend(jobe, slots=1):
    return dict(name="jobe", adapter="jobe", url=jobe.url, slots=slots, languages=["c11-gcc"])


def start(rig, jobe, **keys):
    rig.start(backend(jobe, **keys), judging={"policy": False})


def submit(rig, package, source=SOLUTION):
    return rig.submit(source, "c11-gcc", package, name="main.c")


def with_checker(checker=CHECKER):
    files = package_files(
        {"1a": ("", EXPECTED)}, checker={"source": "checker.c", "language": "c11-gcc"}
    )
    return zip_of(files | {"checker.c": checker})


def requests_with(jobe, text):
    """A plan holds each small file as a word of its own."""
    word = b":" + base64.urlsafe_b64encode(text.encode()).rstrip(b"=") + b" "
    return sum(word in plan for plan in jobe.plans)


def test_a_job_that_is_spread_is_compiled_once(rig, jobe):
    start(rig, jobe, slots=3)
    tests = {f"{group}a": ("an input", "1") for group in range(1, 31)}

    assert rig.verdict(submit(rig, zip_of(package_files(tests)))) == "Accepted"
    assert requests_with(jobe, "an input") > 1
    assert requests_with(jobe, SOLUTION) == 1


def test_a_checker_is_compiled_once_for_several_jobs(rig, jobe):
    start(rig, jobe)
    package = with_checker()

    for _ in range(3):
        assert rig.verdict(submit(rig, package)) == "Accepted"
    assert requests_with(jobe, SOLUTION) == 3
    assert requests_with(jobe, CHECKER) == 1


def test_a_checker_is_compiled_again_for_another_id_of_its_language(rig, jobe):
    gateway = rig.start(backend(jobe), judging={"policy": False})
    package = with_checker()
    assert rig.verdict(submit(rig, package)) == "Accepted"

    gateway.reload(backends=[backend(jobe) | {"languages": {"c11-gcc": "c"}}])
    assert rig.verdict(submit(rig, package)) == "Accepted"
    assert requests_with(jobe, CHECKER) == 2


def test_a_checker_too_large_to_keep_is_compiled_again(rig, jobe):
    start(rig, jobe)
    checker = CHECKER + "char ballast[23 << 20] = {1};"

    for _ in range(2):
        assert rig.verdict(submit(rig, with_checker(checker))) == "Accepted"
    assert requests_with(jobe, checker) == 2


def test_jobes_other_clients_can_read_no_test_data(rig, jobe):
    """Of what lies in a run's folder after its start: the cache's files, and the report."""
    reports = []

    def keep_report(request):
        reply = carry_out(jobe, request)
        reports.extend(re.findall(rb'"stdout":"@([\w-]+)"', reply.body))
        return reply

    jobe.fault = keep_report
    start(rig, jobe)
    assert rig.verdict(submit(rig, with_checker())) == "Accepted"

    readable = [base64.urlsafe_b64decode(report + b"==") for report in reports]
    assert max(map(len, readable)) > 5000
    readable += [path.read_bytes() for path in jobe.cache.iterdir()]
    for secret in (b"hidden ", b" " * 20, b"\x7fELF\2"):
        assert not any(secret in each for each in readable)


def test_the_cache_keeps_no_output_and_gives_a_solution_no_answer(rig, jobe):
    start(rig, jobe)
    assert rig.verdict(submit(rig, with_checker())) == "Accepted"
    by_size = {path.stat().st_size: path for path in jobe.cache.iterdir()}
    assert len("%5000d\n" % 1) not in by_size

    path = by_size[len(EXPECTED)]
    seeker = f'#include <stdio.h>\nint main(void) {{ printf("%d", !fopen("{path}", "r")); }}'
    assert rig.verdict(submit(rig, zip_of(package_files({"1a": ("", "1")})), seeker)) == "Accepted"


def test_without_landlock_no_expected_output_is_sent(jobe, tmp_path):
    jobe.machine.has_landlock = False
    config = write_config(tmp_path, backends=[backend(jobe)])

    assert "without Landlock" in judge(config, with_checker(), SOLUTION, "c11-gcc")["failureReason"]
    assert not list(jobe.cache.iterdir())


def test_a_compiler_that_is_installed_later_is_found_without_a_new_launcher(rig, jobe):
    package, usual_path = zip_of(package_files({"1a": ("", "1")})), jobe.machine.path
    jobe.uninstall("g++")
    rig.start(backend(jobe) | {"languages": ["c11-gcc", "cpp17-gcc"]}, judging={"policy": False})
    assert rig.verdict(submit(rig, package)) == "Accepted"

    jobe.machine.path = usual_path
    assert rig.verdict(rig.submit(SOLUTION, "cpp17-gcc", package, name="main.cpp")) == "Accepted"
    assert sum(b"--describe" in request for request in jobe.plans) == 1
