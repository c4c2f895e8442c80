"""Backends that are drained for a while, added drained, or lent by the hour."""

import datetime
import re
import time

import pytest

from support.cli import aj
from support.console import complaint, document, shown
from support.rig import PACKAGE
from support.waiting import wait_until

UTC = {"TZ": "UTC0"}


def in_three_days():
    today = datetime.datetime.now(datetime.timezone.utc)
    return today.replace(hour=0, minute=0, second=0, microsecond=0) + datetime.timedelta(days=3)


def drained(gateway):
    return sorted(name.removeprefix("drain:") for name in gateway.status()["control"])


def start_up(rig, *judges, **options):
    gateway = rig.start(*judges, **options)
    for judge in judges:
        rig.wait_for_backend(judge.backend["name"], "up")
    return gateway


def test_drain_and_enable_take_several_names_and_groups(rig):
    judges = [rig.judge(name, "grader", group="lab") for name in ("pc1", "pc2")]
    gateway = start_up(rig, *judges, rig.judge("main", "grader"), rig.judge("old", "grader"))

    assert "no backend \"mian\"" in complaint(gateway.config, "drain", "lab", "mian")
    assert drained(gateway) == []
    answer = document(gateway.config, "drain", "lab", "old", "pc1", "--wait")
    assert answer["backends"] == ["pc1", "pc2", "old"] and answer["idle"]
    assert drained(gateway) == ["old", "pc1", "pc2"]
    gateway.stop()
    assert "the setting is saved" in complaint(gateway.config, "enable", "lab")
    assert drained(gateway) == ["old"]


def test_a_job_outwaits_its_patience_for_a_drain_that_ends_by_itself(rig):
    python, cpp = rig.judge("python", languages=["python3"]), rig.judge(languages=["cpp17-gcc"])
    gateway = start_up(rig, python, cpp, jobs={"patience": "100ms"})
    shown(gateway.config, "drain", "python", "--until", "2h", "--reason", 'a "new" disk')
    job = rig.submit()
    rig.wait_for_state(job, "waiting")
    rig.let_time_pass()

    status = gateway.status()
    setting = status["control"]["drain:python"]
    assert setting["reason"] == 'a "new" disk'
    assert 7100 < setting["until"] / 1000 - time.time() < 7200
    assert [each["absentUntil"] for each in status["backends"]] == [0, setting["until"]]
    assert job.reports == [] and not python.jobs
    said = shown(gateway.config, "status")
    assert re.search(r'Drained  python, .*, until 2\S+Z: a "new" disk', said)

    shown(gateway.config, "drain", "python", "--until", "1s")
    assert rig.verdict(job) == "Accepted" and len(job.lease_tokens) == 1
    rig.let_time_pass()
    assert gateway.status()["control"] == {}


@pytest.mark.parametrize("until, said", [("soon", "takes a duration"), ("2020-01-01", "future")])
def test_a_drain_must_end_in_the_future(rig, until, said):
    config = rig.configure(rig.judge()).config
    assert said in complaint(config, "drain", "judge", "--until", until, status=2)


def test_until_takes_the_next_time_of_day(rig):
    gateway = rig.configure(rig.judge())
    then = datetime.datetime.now(datetime.timezone.utc) - datetime.timedelta(hours=1)
    aj("drain", "judge", "--until", f"{then:%H:%M}", "-c", gateway.config, env=UTC)

    tomorrow = then.replace(second=0, microsecond=0) + datetime.timedelta(days=1)
    assert gateway.status()["control"]["drain:judge"]["until"] == tomorrow.timestamp() * 1000


def test_a_backend_that_is_added_drained_can_be_tried_and_stays_enabled(rig, tmp_path):
    old, new = rig.judge("old", priority=1), rig.judge("new", drained=True)
    gateway = start_up(rig, old, new)
    assert rig.verdict(rig.submit()) == "Accepted" and not new.jobs

    (tmp_path / "p.zip").write_bytes(PACKAGE)
    (tmp_path / "main.py").write_text("right")
    tried = aj("judge", tmp_path / "p.zip", tmp_path / "main.py", "--backend", "new", "--language",
               "python3", "-c", gateway.config)
    assert "Accepted" in tried.stdout and len(new.jobs) == 1

    shown(gateway.config, "enable", "new")
    gateway.stop()
    start_up(rig, old, new)
    wait_until(lambda: rig.redis.hget("aj:backend:new", "drained") == "0")
    assert rig.verdict(rig.submit()) == "Accepted" and len(new.jobs) == 2


def test_a_machine_is_left_alone_outside_its_hours_and_its_jobs_wait(rig):
    day = in_three_days()
    lent = rig.judge("lent", languages=["python3"], hours=[f"{day:%a}"])
    cpp = rig.judge(languages=["cpp17-gcc"])
    gateway = rig.configure(lent, cpp, jobs={"patience": "100ms"}).start(UTC)
    job = rig.submit()
    rig.wait_for_state(job, "waiting")
    rig.let_time_pass()

    assert rig.redis.hmget("aj:backend:lent", "offHours", "absentUntil") == [
        "1", f"{day.timestamp():.0f}000"]
    assert job.reports == [] and not lent.probes
    wait_until(lambda: "job waits" in str(gateway.status()["findings"]))
    (finding,) = gateway.status()["findings"]
    absence = f"outside its hours until {day:%F}T00:00:00.000Z"
    assert finding["text"].startswith(f"1 job waits for lent, which is {absence}.")
    assert shown(gateway.config, "status").count(absence) == 2
    assert "lent is changed" in gateway.reload(
        backends=[{**lent.backend, "hours": ["Mon-Sun"]}, cpp.backend])
    assert rig.verdict(job) == "Accepted" and len(job.lease_tokens) == 1


def test_status_says_when_a_lent_machine_is_due_back(rig):
    day = in_three_days()
    hours = [f"{day + datetime.timedelta(days=1):%a}-{day - datetime.timedelta(days=1):%a}"]
    gateway = rig.configure(rig.judge("lent", hours=hours)).start(UTC)
    rig.wait_for_backend("lent", "up")
    assert f"up, its hours end {day:%F}T00:00:00.000Z" in shown(gateway.config, "status")


def test_hours_that_cannot_be_read_are_named(rig):
    config = rig.configure(rig.judge(hours=["Sat-Sun", "Mon-Fri 10pm-6am"])).config
    said = complaint(config, "check", status=2)
    assert '"Mon-Fri 10pm-6am", which does not end with one span of 24-hour time' in said
