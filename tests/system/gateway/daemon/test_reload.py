"""A reload follows all of a sound file that needs no restart, and disturbs no job."""

import pytest
from standins.jobe import Jobe
from support.console import shown
from support.domjudge_site import DomjudgeSite
from support.grader_site import Bench
from support.puppet import failing
from support.waiting import wait_until
from support.web import Site


def test_backends_come_go_and_change_under_running_jobs(rig):
    kept, changed, removed, added = (
        rig.judge(name, "grader") for name in ["kept", "changed", "removed", "added"]
    )
    for judge in kept, changed, removed:
        judge.hold()
    gateway = rig.start(kept, changed, removed)
    jobs = [rig.submit(f"Verdict {n}") for n in range(3)]
    wait_until(lambda: kept.jobs and changed.jobs and removed.jobs)

    heir = rig.judge("changed", "grader")
    line = gateway.reload(backends=[added.backend, heir.backend, kept.backend])
    assert all(text in line for text in ["added is added", "changed is changed", "removed is rem"])
    assert "kept" not in line
    wait_until(lambda: rig.redis.smembers("aj:backends") == {"kept", "changed", "added"})

    # The job on the former settings still holds the one slot of that name.
    later = [rig.submit(f"Later {n}") for n in range(3)]
    assert [rig.verdict(job) for job in later] == ["Later 0", "Later 1", "Later 2"]
    assert len(added.jobs) == 3

    for judge in kept, changed, removed:
        judge.release()
    assert [rig.verdict(job) for job in jobs] == ["Verdict 0", "Verdict 1", "Verdict 2"]
    added.hold()
    kept.hold()
    for _ in range(3):
        rig.submit()
    wait_until(lambda: heir.jobs)
    assert len(changed.jobs) == len(removed.jobs) == 1


@pytest.mark.quick
def test_more_slots_start_waiting_jobs_with_no_new_probe(rig):
    judge = rig.judge(slots=1)
    judge.hold()
    gateway = rig.start(judge)
    jobs = [rig.submit() for _ in range(3)]
    wait_until(lambda: judge.jobs)
    probes = len(judge.probes)

    gateway.reload(backends=[{**judge.backend, "slots": 3}])
    wait_until(lambda: len(judge.jobs) == 3)
    assert len(judge.probes) == probes

    gateway.reload(backends=[{**judge.backend, "slots": 1}])
    judge.release()
    assert {rig.verdict(job) for job in jobs} == {"Accepted"} and len(judge.jobs) == 3


def test_a_job_without_a_working_backend_goes_to_a_new_one(rig):
    broken, mended = rig.judge("broken"), rig.judge("mended")
    broken.hold()
    gateway = rig.start(broken)
    job = rig.submit()
    wait_until(lambda: broken.jobs)
    broken.behave = failing()
    broken.release()
    rig.wait_for_backend("broken", "down")

    gateway.reload(backends=[mended.backend])
    assert rig.verdict(job) == "Accepted" and len(job.lease_tokens) == 1


def test_secret_files_are_read_again(rig):
    jobe = rig.enter_context(Jobe())
    jobe.api_key = "the new key"
    key_file = rig.folder / "jobe.key"
    key_file.write_text("the old key\n")
    backend = {"name": "jobe", "adapter": "jobe", "url": jobe.url, "api_key_file": str(key_file)}
    gateway = rig.start({**backend, "languages": ["python3"]})
    rig.wait_for_backend("jobe", "down")
    assert "jobe" not in gateway.reload()

    key_file.write_text("the new key\n")
    assert "backend jobe is changed" in gateway.reload()
    rig.wait_for_backend("jobe", "up")
    assert "the new key" not in gateway.log


def test_the_problem_types_are_registered_again(rig):
    judge = rig.judge("judge", "grader")
    gateway = rig.start(judge)
    job = rig.submit("Verdict", problem_type="essay@1")
    wait_until(lambda: rig.server.open_claims)

    gateway.reload(backends=[{**judge.backend, "problem_types": ["essay@1"]}])
    wait_until(lambda: rig.server.runners[0].problem_types == ["essay@1"])
    assert rig.verdict(job) == "Verdict"


def test_a_bad_file_or_a_new_external_flag_changes_nothing(rig):
    judge, other = rig.judge(), rig.judge("other")
    gateway = rig.start(judge)
    rig.wait_for_backend("judge", "up")

    line = gateway.reload(backends=[{**other.backend, "slot": 2}])
    assert "nothing was changed" in line and "slots" in line and "aj-gateway.yml:" in line
    line = gateway.reload(backends=[other.backend], runner={"external": True})
    assert "nothing was changed: a new runner.external needs a restart" in line
    gateway.config.unlink()
    assert "nothing was changed" in gateway.reload()

    assert rig.verdict(rig.submit()) == "Accepted"
    assert judge.jobs and not other.probes and rig.redis.smembers("aj:backends") == {"judge"}


def test_what_needs_a_restart_waits_and_the_rest_is_applied(rig):
    old, urgent = rig.judge("old"), rig.judge("urgent")
    site = Site(rig, old, runner={"name": "first"}).wait_until_ready()
    link = site.link

    line = site.gateway.reload(
        backends=[urgent.backend], runner={"name": "second"}, state_dir="elsewhere", http={}
    )
    assert "backend urgent is added" in line
    for key in "state_dir", "runner.name", "http.listen":
        assert f"not applied: a new {key} needs a restart" in line
    assert rig.verdict(rig.submit()) == "Accepted" and urgent.jobs
    assert site.link == link and site.read("/api/gateway")["name"] == "first"
    assert not (site.gateway.config.parent / "elsewhere").exists()


def test_a_job_that_waited_for_a_grader_goes_to_the_executor_that_replaces_it(rig):
    grader, executor = rig.judge("grader", "grader"), rig.judge("executor")
    grader.hold()
    gateway = rig.start(grader)
    running = rig.submit("Verdict")
    wait_until(lambda: grader.jobs)
    waiting = rig.submit()
    rig.wait_for_state(waiting, "waiting")
    rig.let_time_pass()

    gateway.reload(backends=[executor.backend])
    gateway.wait_for_log(f"job {waiting.id} delivered")
    assert rig.verdict(waiting) == "Accepted" and len(waiting.reports) == 1
    grader.release()
    assert rig.verdict(running) == "Verdict"


def start_pending(rig, bench):
    bench.site.set_judging(False)
    gateway = bench.start()
    job = bench.submit("Wrong answer")
    key = f"aj:private:job:{job.id}"
    wait_until(lambda: '"pending"' in (rig.redis.hget(key, "ticket") or ""))
    return gateway, job


def test_a_submission_is_not_looked_up_on_another_site_of_the_same_name(rig):
    """Both sites count their submissions alike, so the id is another job's there."""
    old, new = Bench(rig, DomjudgeSite(7)), Bench(rig, DomjudgeSite(7))
    gateway, job = start_pending(rig, old)
    gateway.reload(backends=[new.backend()])
    new.assert_judged_once(new.submit("Accepted"))

    shown(gateway.config, "retry", job.id)
    assert rig.verdict(job) == "Wrong answer" and len(job.reports) == 1


def test_a_submission_follows_its_backend_to_a_new_name(rig):
    bench = Bench(rig, DomjudgeSite(7))
    gateway, job = start_pending(rig, bench)
    gateway.reload(backends=[bench.backend(name="renamed", group="judge")])

    shown(gateway.config, "retry", job.id)
    bench.site.set_judging(True)
    bench.assert_judged_once(job, "Wrong answer")
    assert len(job.reports) == 1
