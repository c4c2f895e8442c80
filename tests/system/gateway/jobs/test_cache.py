"""The package cache."""

import hashlib
import random

from practice.server import faults
from support.packages import MIB, make_package
from support.rig import PACKAGE
from support.waiting import wait_until


def package_downloads(rig):
    ids = {job.package.id for job in rig.server.jobs}
    return sum(call.target_id in ids for call in rig.server.calls_to("download"))


def archive_of(gateway, package):
    return gateway.state / "cache" / f"{hashlib.sha256(package).hexdigest()}.zip"


def test_a_hundred_jobs_on_one_package_cause_one_download(rig):
    jobs = [rig.submit() for _ in range(100)]
    rig.start(rig.judge(slots=16))

    assert {rig.verdict(job) for job in jobs} == {"Accepted"}
    assert package_downloads(rig) == 1


def test_it_outlasts_a_restart_unless_it_is_damaged(rig):
    gateway = rig.start(rig.judge())
    rig.verdict(rig.submit())
    gateway.stop()
    gateway.start()
    assert rig.verdict(rig.submit()) == "Accepted" and package_downloads(rig) == 1

    gateway.stop()
    archive_of(gateway, PACKAGE).write_bytes(make_package({"1a": ("one", "something else")}))
    gateway.start()
    assert rig.verdict(rig.submit()) == "Accepted" and package_downloads(rig) == 2


def test_the_least_recently_used_package_goes_first(rig):
    texts = [random.Random(seed).randbytes(MIB // 2).hex() for seed in range(3)]
    first, second, third = [make_package({"1a": (text, text)}) for text in texts]
    gateway = rig.start(rig.judge(), cache={"max_size": "9MiB"})  # each takes 4 MiB

    for package in [first, second, first, third]:
        assert rig.verdict(rig.submit(package=package)) == "Accepted"
    kept = [archive_of(gateway, package).exists() for package in (first, second, third)]
    assert kept == [True, False, True]
    wait_until(lambda: len(list(gateway.state.glob("work.tmp/package-*"))) == 2)


def test_a_package_in_use_stays_although_it_is_over_the_limit(rig):
    text = "x" * (2 * MIB)
    package = make_package({"1a": (text, text)})
    gateway = rig.start(rig.judge(slots=2), cache={"max_size": "1MiB"})

    assert {rig.verdict(job) for job in [rig.submit(package=package) for _ in range(5)]} == {
        "Accepted"
    }
    wait_until(lambda: not archive_of(gateway, package).exists())


def test_a_shared_download_survives_the_job_that_started_it(rig):
    first = rig.submit()
    slow = faults.Hold()
    rig.server.inject("download", slow, when=lambda call: call.target_id == first.package.id)
    rig.start(rig.judge(slots=2), server={"lease": "1s"})
    wait_until(lambda: slow.held)
    second = rig.submit()
    rig.wait_for_state(second, "fetching")

    rig.server.cancel(first)
    assert rig.history(first)[0]["state"] == "lost"
    slow.release()
    assert rig.verdict(second) == "Accepted" and len(second.lease_tokens) == 1
