"""Trouble with the gateway's own disk, for which a limit on the size of files stands in."""

import random
import resource
import zipfile

import pytest

from support.packages import MIB, make_package, package_files, zip_of
from support.puppet import judge_well

# It packs to far less than the limit, and unpacks to more.
LARGE = "".join(random.Random(1).choices(["a" * 10, "b" * 10], k=200_000))


def limit_files(gateway, size):
    resource.prlimit(gateway.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def test_a_job_that_cannot_be_prepared_waits_and_burns_no_delivery(rig):
    gateway = rig.start(rig.judge())
    limit_files(gateway, MIB)
    package = make_package({"1a": ("", "1")}, type="output-only@1")
    answers = zip_of({"1a.out": "1", "notes.txt": LARGE}, zipfile.ZIP_DEFLATED)
    job = rig.server.submit(answers, "a.zip", None, package, problem_type="output-only@1")

    gateway.wait_for_log("cannot be prepared yet.*File too large")
    limit_files(gateway, resource.RLIM_INFINITY)
    assert rig.verdict(job) == "Accepted" and len(job.reports) == 1


@pytest.mark.parametrize("generation", ["0.0"])
@pytest.mark.parametrize("packing", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_package_that_does_not_fit_holds_up_other_jobs_only_for_a_while(rig, packing):
    gateway = rig.start(rig.judge(), jobs={"patience": "1s"}, server={"lease": "1s"})
    limit_files(gateway, MIB)
    package = zip_of(package_files({"1a": (LARGE, "")}), packing)
    too_large = [rig.submit(package=package) for _ in range(2)]

    assert rig.verdict(rig.submit()) == "Accepted"
    assert all("File too large" in rig.failure(job) for job in too_large)


def test_what_a_command_says_on_a_full_disk_is_no_verdict(rig):
    def fill_the_disk(question):
        is_full = question["text"] == "right" and len(judge.jobs) <= 4
        limit_files(gateway, 2048 if is_full else resource.RLIM_INFINITY)
        return {"compileError": "cannot write the program"} if is_full else judge_well(question)

    judge = rig.judge()
    gateway = rig.start(judge)
    judge.behave = fill_the_disk
    job = rig.submit()
    assert rig.verdict(job) == "Accepted" and len(job.reports) == 1
    assert "had no room to work in" in str(rig.redis.xrange("aj:events"))
