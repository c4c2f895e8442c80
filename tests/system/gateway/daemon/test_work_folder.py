"""Files that go from under a running gateway, and what a job must not leave behind."""

import contextlib
import os
import shutil
import signal
from pathlib import Path

import pytest

from standins.go_judge import GoJudge
from support.packages import make_package
from support.puppet import judge_well
from support.waiting import is_gone, wait_until


def unpacked(gateway, name):
    return next(gateway.state.glob(f"work.tmp/package-*/files/{name}"))


def lose_a_test(gateway):
    for ending in "in", "out":
        unpacked(gateway, f"tests/2a.{ending}").unlink()


def change_an_answer(gateway):
    path = unpacked(gateway, "tests/2a.out")
    path.chmod(0o644)
    path.write_text("one")


def lose_all(gateway):
    for name in "work.tmp", "cache":
        (gateway.state / name).rename(gateway.state / f"old-{name}")


def lose_the_jobs_folders(gateway):
    for folder in gateway.state.glob("work.tmp/job-*"):
        shutil.rmtree(folder)


def assert_half_right(rig, job):
    assert (rig.verdict(job), job.result["score"], len(job.reports)) == ("Wrong answer", 10, 1)


@pytest.mark.parametrize("damage", [lose_a_test, change_an_answer, lose_all])
def test_a_package_that_was_damaged_between_jobs_is_unpacked_again(rig, damage):
    judge = rig.judge()
    gateway = rig.start(judge)
    rig.verdict(rig.submit())

    damage(gateway)
    assert_half_right(rig, rig.submit("one"))
    assert len(judge.jobs) == 2 and "is damaged, and is unpacked again" in gateway.log
    wait_until(lambda: len(list(gateway.state.glob("work.tmp/package-*"))) == 1)


@pytest.mark.parametrize("damage", [lose_a_test, change_an_answer, lose_all, lose_the_jobs_folders])
def test_damage_in_mid_job_starts_it_again(rig, damage):
    def state(job):
        return rig.redis.hget(f"aj:job:{job.id}", "state")

    judge = rig.judge()
    judge.hold()
    gateway = rig.start(judge)
    jobs = [rig.submit("one"), rig.submit("one")]
    wait_until(lambda: judge.jobs)
    wait_until(lambda: {state(job) for job in jobs} == {"judging", "waiting"})

    damage(gateway)
    judge.release()
    for job in jobs:
        assert_half_right(rig, job)
    assert "it starts again, since its files are damaged" in gateway.log


@pytest.mark.parametrize("generation", ["0.0"])
def test_a_judge_that_always_damages_the_package_gives_no_verdict(rig):
    def vandalize(question):
        Path(question["package"], "config.yml").unlink()
        return judge_well(question)

    judge = rig.judge(kind="grader")
    judge.behave = vandalize
    rig.start(judge)
    assert "damaged each time" in rig.failure(rig.submit("Accepted"))


def test_a_crash_ends_a_commands_group_at_once_and_the_restart_its_folder(rig):
    notes = rig.folder / "pids"
    script = f"sleep 600 & echo $$ $! >draft; mv draft {notes}; wait"
    backend = {"name": "judge", "adapter": "command", "kind": "grader"}
    gateway = rig.start({**backend, "command": ["sh", "-c", script]}, redis=None)
    job = rig.submit()
    wait_until(notes.exists)
    pids = [int(pid) for pid in notes.read_text().split()]
    folder = Path(os.readlink(f"/proc/{pids[0]}/cwd"))
    for pid in pids:
        rig.callback(end_if_left, os.pidfd_open(pid))

    gateway.kill()
    wait_until(lambda: all(map(is_gone, pids)))
    assert not is_gone(gateway.private_redis_pid)
    gateway.start().wait_for_log(f"job {job.id} claimed: resumed")
    assert not folder.exists()


def end_if_left(pidfd):
    with contextlib.suppress(ProcessLookupError):
        signal.pidfd_send_signal(pidfd, signal.SIGKILL)
    os.close(pidfd)


def test_a_small_job_has_no_file_on_disk(rig):
    def note_folders(request):
        seen.update(gateway.state.glob("work.tmp/job-*"))

    seen = set()
    with GoJudge() as go:
        keys = {"url": go.url, "token": go.token, "languages": ["python3"]}
        gateway = rig.start({"name": "go", "adapter": "go-judge", **keys})
        go.fault = note_folders
        for length, is_on_disk in (100, False), (100_000, True):
            package = make_package({"1a": ("", "x" * length)})
            assert rig.verdict(rig.submit(f"print('x' * {length})", package=package)) == "Accepted"
            assert bool(seen) == is_on_disk
    wait_until(lambda: not list(gateway.state.glob("work.tmp/job-*")))
