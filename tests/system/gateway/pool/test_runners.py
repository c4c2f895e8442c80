"""Runners of different Servers that share one pool of backends."""

import json
import shutil
import threading
import time

import pytest

from practice.server import PracticeServer
from support.cli import aj
from support.console import complaint, document, shown
from support.domjudge_site import DomjudgeSite
from support.grader_site import Bench
from support.graders import GRADERS
from support.packages import make_package
from support.puppet import BUSY, Exit, is_probe, judge_well
from support.rig import PACKAGE
from support.saboteur import Answer
from support.waiting import wait_until

POOL = "pool/lab"


class Runner:
    def __init__(self, rig, name, *judges, jobs=None, **pool):
        self.rig = rig
        self.server = rig.enter_context(PracticeServer(auto_approve=True))
        self.gateway = rig.configure(
            *judges, name=name, server={"url": self.server.url}, runner={"name": name}, jobs=jobs,
            redis={"url": rig.redis_server.url, "namespace": name}, pool={"name": "lab", **pool},
        )
        self.config = self.gateway.config

    def start(self):
        self.gateway.start()
        self.key = f"{POOL}:instance:{self.gateway.instance}"
        wait_until(lambda: self.rig.redis.hget(self.key, "session") == "ready")
        return self

    def submit(self, source="right", package=PACKAGE):
        return self.server.submit(source.encode(), "main.py", "python3", package)

    def waits_for(self, backend):
        return self.rig.redis.hexists(f"{POOL}:private:waiters:{backend}", self.gateway.instance)

    def let_time_pass(self, ms=1000):
        first = int(self.rig.redis.hget(self.key, "beatAt"))
        wait_until(lambda: int(self.rig.redis.hget(self.key, "beatAt")) > first + ms)


class Turnstile:
    """Makes a judge end its jobs one at a time, when the test says so."""

    def __init__(self, rig, judge):
        self.judge = judge
        self._passes = threading.Semaphore(0)
        judge.behave = self._behave
        rig.callback(self.open)

    def _behave(self, question):
        if not is_probe(question):
            self._passes.acquire()
        return judge_well(question)

    def let_one_through(self):
        count = len(self.judge.jobs)
        self._passes.release()
        wait_until(lambda: len(self.judge.jobs) > count)
        return self.judge.jobs[-1]["text"]

    def open(self):
        self._passes.release(1000)


def slowly(question):
    time.sleep(0.03)  # so that runs overlap if they can
    return judge_well(question)


@pytest.mark.quick
def test_they_share_the_least_number_of_slots_and_keep_their_jobs_apart(rig):
    judge = rig.judge(slots=2)
    judge.behave = slowly
    exam = Runner(rig, "exam", judge).start()
    homework = Runner(rig, "homework", {**judge.backend, "slots": 4}).start()
    jobs = {runner: [runner.submit() for _ in range(10)] for runner in (exam, homework)}

    for name, runner in ("exam", exam), ("homework", homework):
        assert {rig.verdict(job) for job in jobs[runner]} == {"Accepted"}
        wait_until(lambda: set(rig.redis.keys(f"{name}:history:*")) == {
            f"{name}:history:{job.submission_id}" for job in jobs[runner]})
        wait_until(lambda: rig.redis.hget(f"{name}:backend:judge", "results") == "10")
    assert judge.most_running == 2 and len(judge.jobs) == 20


def start_contest(rig, exam_priority, **homework_keys):
    """Homework has the only slot, and both have jobs that wait for it."""
    judge = rig.judge("judge", "grader")
    turnstile = Turnstile(rig, judge)
    homework = Runner(rig, "homework", judge, **homework_keys).start()
    exam = Runner(rig, "exam", judge, priority=exam_priority).start()
    jobs = [homework.submit("Homework") for _ in range(4)]
    wait_until(lambda: judge.jobs)
    jobs += [exam.submit("Exam") for _ in range(3)]
    wait_until(lambda: exam.waits_for("judge") and rig.redis.zcard("exam:jobs") == 2)
    return turnstile, exam, homework, jobs


def test_the_better_priority_gets_each_freed_slot_and_nothing_is_failed_for_waiting(rig):
    turnstile, exam, homework, jobs = start_contest(rig, -1, jobs={"patience": "200ms"})

    assert turnstile.let_one_through() == "Exam"
    wait_until(lambda: homework.waits_for("judge"))
    homework.let_time_pass()
    turnstile.open()
    for job in jobs:
        assert rig.verdict(job) == job.source.content.decode() and len(job.reports) == 1
    assert [each["text"] for each in turnstile.judge.jobs[:3]] == ["Homework", "Exam", "Exam"]


def test_equal_priorities_take_turns(rig):
    turnstile, exam, homework, _ = start_contest(rig, 0)

    for runner, text in [(exam, "Exam"), (homework, "Homework")] * 2:
        wait_until(lambda: runner.waits_for("judge"))
        assert turnstile.let_one_through() == text


def test_a_judge_that_was_busy_once_fails_no_job_that_waits_behind_the_exam(rig):
    judge = rig.judge("judge", "grader")
    homework = Runner(rig, "homework", judge, jobs={"patience": "3s"}, priority=1).start()
    exam = Runner(rig, "exam", judge).start()
    may_end = threading.Event()
    rig.callback(may_end.set)

    def behave(question):
        if question["text"] == "Homework" and not may_end.is_set():
            raise Exit(BUSY)
        may_end.wait()
        return judge_well(question)

    judge.behave = behave
    judge.hold()
    job = homework.submit("Homework")
    wait_until(lambda: judge.jobs)
    exam.submit("Exam")
    wait_until(lambda: exam.waits_for("judge"))
    judge.release()
    wait_until(lambda: judge.jobs[-1]["text"] == "Exam")
    homework.let_time_pass(4000)
    may_end.set()
    assert rig.verdict(job) == "Homework" and len(job.reports) == 1


def test_a_spread_job_gives_its_slots_back_between_tests(rig):
    judge = rig.judge(slots=2)
    exam = Runner(rig, "exam", judge).start()
    assert rig.verdict(exam.submit()) == "Accepted"
    homework = Runner(rig, "homework", judge, priority=1).start()
    assert rig.verdict(homework.submit()) == "Accepted"
    lead_may_end, helper_may_end = threading.Event(), threading.Event()
    rig.callback(lead_may_end.set)
    rig.callback(helper_may_end.set)

    def behave(question):
        if question.get("text") == "right, and long":
            (helper_may_end if len(question["runs"]) == 1 else lead_may_end).wait()
        return judge_well(question)

    judge.behave = behave
    tests = {f"{group}{letter}": ("x", "x") for group in "12" for letter in "abcdefgh"}
    long_job = homework.submit("right, and long", make_package(tests))
    wait_until(lambda: sorted(len(each["runs"]) for each in judge.jobs[2:]) == [1, 8])
    urgent = exam.submit()
    wait_until(lambda: exam.waits_for("judge"))
    helper_may_end.set()
    assert rig.verdict(urgent) == "Accepted" and judge.jobs[4]["text"] == "right"
    lead_may_end.set()
    assert rig.verdict(long_job) == "Accepted"
    assert sum(len(each["runs"]) for each in judge.jobs if "long" in each["text"]) == len(tests)


def test_max_slots_caps_a_runner_over_its_backends_and_replicas(rig):
    judges = [rig.judge(name, "grader", slots=4) for name in ("one", "two")]
    for judge in judges:
        judge.hold()
    for name in "ab":
        rig.start_replica(name, *judges, pool={"max_slots": 3})
    rig.let_time_pass()
    jobs = [rig.submit("Verdict") for _ in range(12)]

    wait_until(lambda: sum(judge.running for judge in judges) == 3)
    rig.let_time_pass()
    assert sum(judge.running for judge in judges) == 3 and rig.redis.zcard("aj:jobs") <= 8
    for judge in judges:
        judge.release()
    assert {rig.verdict(job) for job in jobs} == {"Verdict"}


def test_a_dead_runner_frees_its_slots_and_keeps_its_jobs(rig):
    turnstile, exam, homework, jobs = start_contest(rig, 0)
    owner = homework.gateway.instance

    homework.gateway.kill()
    wait_until(lambda: turnstile.judge.jobs[-1]["text"] == "Exam")
    turnstile.open()
    assert {rig.verdict(job) for job in jobs[4:]} == {"Exam"}
    assert rig.redis.hget(f"homework:job:{jobs[0].id}", "owner") == owner
    homework.start()
    assert {rig.verdict(job) for job in jobs[:4]} == {"Homework"}
    assert len(jobs[0].lease_tokens) == 1


def start_on_one_account(rig, site, slots):
    """Gives the bench, and a function that submits to one of the two Runners."""
    def submit(runner, verdict="Accepted"):
        rig.server = runner.server
        return bench.submit(verdict)

    bench = Bench(rig, site)
    runners = [Runner(rig, name, bench.backend(slots=slots)).start() for name in ("one", "two")]
    return bench, runners, submit


def test_a_turn_in_doubt_holds_up_the_other_runner(rig):
    bench, (one, two), submit = start_on_one_account(rig, GRADERS["domjudge-7-team"](), 4)
    trap = bench.trap_submit("after")
    wrong = submit(one, "Wrong answer")
    wait_until(lambda: trap.caught)
    right = submit(two)
    wait_until(lambda: rig.redis.hlen(f"{POOL}:private:slots:judge") == 2)
    two.let_time_pass()

    assert bench.copies(right) == 0
    trap.release()
    bench.assert_judged_once(wrong, "Wrong answer")
    bench.assert_judged_once(right)
    wait_until(lambda: not rig.redis.exists(f"{POOL}:private:slots:judge"))
    renamed = two.gateway.reload(backends=[{**bench.backend(), "name": "mine"}])
    assert 'is called "judge" by the Runner in the namespace "one"' in renamed


def test_retry_after_quietens_the_other_runner(rig):
    site = DomjudgeSite(9, "api_reader", "api_writer")
    bench, runners, submit = start_on_one_account(rig, site, 4)
    site.set_judging(False)
    jobs = [submit(runner) for runner in runners]
    wait_until(lambda: all(map(bench.copies, jobs)))

    bench.saboteur.trap(lambda call: True, answer=Answer(429, [("Retry-After", "3600")])).release()
    wait_until(lambda: time.monotonic() - bench.saboteur.calls[-1].at > 1)
    calls = len(bench.saboteur.calls)
    runners[0].let_time_pass()
    assert len(bench.saboteur.calls) == calls


def test_the_slot_of_a_dead_runners_stored_submission_is_freed_in_the_end(rig):
    site = DomjudgeSite(9, "api_reader", "api_writer")
    bench, (one, two), submit = start_on_one_account(rig, site, 1)
    site.set_judging(False)
    stored = submit(one)
    key = f"one:private:job:{stored.id}"
    wait_until(lambda: "pending" in (rig.redis.hget(key, "ticket") or ""))
    one.gateway.kill()
    waiting = submit(two)

    [orphaned] = wait_until(lambda: rig.redis.keys(f"{POOL}:private:orphaned:*"))
    two.let_time_pass()
    assert bench.copies(waiting) == 0
    rig.redis.set(orphaned, 0)  # as if that was long ago
    rig.redis.incr(f"{POOL}:private:departures")
    wait_until(lambda: bench.copies(waiting))


def test_a_drain_binds_the_pool_and_a_pause_one_runner(rig):
    judge, spare = rig.judge("judge", "grader"), rig.judge("spare", "grader", priority=1)
    exam, homework = (Runner(rig, name, judge, spare).start() for name in ("exam", "homework"))

    shown(exam.config, "drain", "judge", "--reason", "a new disk")
    assert rig.verdict(homework.submit("Verdict")) == "Verdict" and not judge.jobs
    assert document(homework.config, "status")["control"]["drain:judge"]["reason"] == "a new disk"
    assert "drain" in shown(homework.config, "events")

    shown(homework.config, "pause")
    shown(homework.config, "enable", "judge")
    shown(exam.config, "resume")
    paused = homework.submit("Homework")
    assert rig.verdict(exam.submit("Exam")) == "Exam" and len(judge.jobs) == 1
    homework.let_time_pass()
    assert paused.state == "queued" and document(exam.config, "status")["control"] == {}


def test_drains_follow_a_runner_into_a_pool_and_out_of_it(rig):
    judge = rig.judge()
    gateway = rig.configure(judge, pool={"name": "lab"})
    assert "the setting is saved" in complaint(gateway.config, "drain", "judge")

    gateway.start()
    wait_until(lambda: rig.redis.hget("aj:backend:judge", "drained") == "1")
    assert rig.redis.hkeys(f"{POOL}:control") == ["drain:judge"]
    assert not rig.redis.exists("aj:control")
    gateway.stop()
    rig.start(judge)
    wait_until(lambda: rig.redis.hget("aj:backend:judge", "drained") == "1")
    shown(gateway.config, "enable", "judge")
    assert document(gateway.config, "status")["control"] == {}


def test_status_shows_every_runner_and_whose_job_is_in_each_slot(rig):
    _, exam, homework, jobs = start_contest(rig, -1)
    wait_until(lambda: rig.redis.hget(exam.key, "waiting") == "2")

    pool = document(exam.config, "status")["pool"]
    assert pool["name"] == "lab"
    assert {each["name"]: each["priority"] for each in pool["instances"]} == {
        "exam": -1, "homework": 0}
    [slot] = pool["slots"]
    assert (slot["backend"], slot["instance"]) == ("judge", homework.gateway.instance)
    assert slot["jobId"] in {job.id for job in jobs[:4]}
    rows = [line.split() for line in shown(exam.config, "status").splitlines()]
    assert ["judge", "homework", slot["jobId"]] in rows
    assert [row[2:] for row in rows if row[:1] == ["exam"]] == [["-1", "0", "2", "0"]]


def test_one_name_for_two_judges_is_refused_at_the_start_and_in_a_reload(rig):
    judge, other = rig.judge(), rig.judge()
    Runner(rig, "exam", judge).start()
    homework = Runner(rig, "homework", other)

    homework.gateway.start()
    assert homework.gateway.wait() == 1 and not other.probes
    assert '"judge" is another judge to the Runner in the namespace "exam"' in homework.gateway.log

    settings = json.loads(homework.config.read_text())
    homework.config.write_text(json.dumps({**settings, "backends": [judge.backend]}))
    homework.start()
    assert "nothing was changed" in homework.gateway.reload(backends=[other.backend])


def test_a_copied_state_dir_and_a_replica_outside_the_pool_are_refused(rig):
    judge = rig.judge()
    exam = Runner(rig, "exam", judge).start()
    copy = Runner(rig, "homework", judge).gateway
    shutil.copytree(exam.gateway.state, copy.state, ignore=shutil.ignore_patterns("work.tmp"))
    assert copy.start().wait() == 1 and "a copy of this state_dir" in copy.log

    replica = rig.start(
        judge, name="replica", server={"url": exam.server.url},
        runner={"key_path": str(exam.gateway.state / "identity.key")},
        redis={"url": rig.redis_server.url, "namespace": "exam"},
    )
    assert replica.wait() == 1 and "has the pool.name lab" in replica.log


@pytest.mark.parametrize("pool, said", [
    ({"name": "lab"}, "pool.name needs a Redis that other Runners can reach"),
    ({"priority": 1}, "pool.priority has no effect without pool.name"),
    ({"max_slots": 0}, "pool.max_slots"),
])
def test_check_refuses_what_cannot_work(rig, pool, said):
    done = aj("check", "-c", rig.configure(rig.judge(), redis=None, pool=pool).config)
    assert done.returncode == 2 and said in done.stderr
