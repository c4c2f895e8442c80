"""Jobs that fail or crash their judges, and troubles of the gateway's own."""

import os
import shutil
import threading

from practice.server import PracticeServer
from support.cli import aj, write_config
from support.puppet import Exit, failing, is_probe, judge_well
from support.waiting import wait_until


def test_poisonous_jobs_do_not_stop_graders_without_a_probe(rig):
    graders = [rig.judge(name, "grader") for name in "ab"]
    for grader in graders:
        grader.behave = failing(when=lambda question: question["text"] == "poison")
    poisonous = [rig.submit("poison") for _ in range(3)]
    gateway = rig.start(*graders)
    gateway.wait_for_log("backend a is down")
    gateway.wait_for_log("backend b is down")

    good = [rig.submit("Fine") for _ in range(10)]
    assert [(rig.verdict(job), len(job.reports)) for job in good] == [("Fine", 1)] * 10
    assert all("failed 3 times" in rig.failure(job) for job in poisonous)


def test_the_judge_command_ends_when_its_one_job_keeps_failing(rig):
    grader = rig.judge(kind="grader", problem_types=["standard-io@remote"])
    grader.behave = failing()
    source = rig.folder / "main.py"
    source.write_text("Fine")
    config = write_config(rig.folder, server={"url": rig.server.url}, backends=[grader.backend])

    options = ["--backend", "judge", "--problem", "typo", "--language", "python3"]
    ended = aj("judge", "-c", config, *options, source)
    assert ended.returncode == 1 and "on fire" in ended.stdout + ended.stderr
    assert len(grader.jobs) == 3


class Crashing:
    """`deadly` fails, with every job that runs beside it. Those wait for it while it is due."""

    def __init__(self):
        self.crashes = 0
        self.running = 0
        self.changed = threading.Condition()

    def __call__(self, question):
        if is_probe(question):
            return judge_well(question)
        with self.changed:
            before = self.crashes
            self.running += 1
            self.changed.notify_all()
            if question["text"] == "deadly":
                self.changed.wait_for(lambda: self.running > 1, timeout=0.3)
                self.crashes += 1
                self.changed.notify_all()
            else:
                self.changed.wait_for(lambda: self.crashes > before, timeout=0.3)
            self.running -= 1
            if self.crashes > before:
                raise Exit(1)
        return judge_well(question)


def test_a_job_that_crashes_a_judge_of_two_replicas_takes_no_other_along(rig):
    judge = rig.judge(slots=4, languages=["python3"])
    judge.behave = crashing = Crashing()
    for name in "ab":
        rig.start_replica(name, judge)
    deadly, others = rig.submit("deadly"), [rig.submit() for _ in range(12)]

    assert "failed 3 times" in rig.failure(deadly)
    assert [(rig.verdict(job), len(job.reports)) for job in others] == [("Accepted", 1)] * 12
    assert len(deadly.reports) == 5 and crashing.crashes <= 8


def test_a_source_that_is_emptied_while_it_waits_is_fetched_again(rig):
    grader = rig.judge(kind="grader")
    grader.behave = lambda question: judge_well(question | {"text": question["text"].strip()})
    grader.hold()
    gateway = rig.start(grader)
    first = rig.submit("First")
    wait_until(lambda: grader.jobs)
    long = "Second" + " " * 40_000  # too long to be kept in memory
    second = rig.submit(long)
    rig.wait_for_state(second, "waiting")

    (source,) = [path for path in gateway.state.rglob("main.py") if path.read_text() == long]
    os.truncate(source, 0)
    grader.release()
    assert (rig.verdict(first), rig.verdict(second)) == ("First", "Second")
    assert [question["text"] for question in grader.jobs] == ["First", long]


def test_a_copy_that_is_emptied_on_its_way_to_an_executor_is_no_wrong_answer(rig):
    _, judge, job = rig.start_held_job()
    os.truncate(judge.jobs[0]["source"], 0)
    judge.jobs[0]["text"] = ""
    judge.release()

    assert rig.verdict(job) == "Accepted" and len(job.reports) == 1


def test_a_lone_gateway_that_was_frozen_keeps_its_runs(rig):
    gateway, judge, job = rig.start_held_job()
    wait_until(lambda: rig.redis.exists(f"aj:instance:{gateway.instance}"))
    with gateway.frozen():
        judge.release()
        wait_until(lambda: not rig.redis.exists(f"aj:instance:{gateway.instance}"))

    assert rig.verdict(job) == "Accepted" and len(judge.jobs) == 1
    assert "stood still" in gateway.log


def test_a_gateway_of_another_server_is_refused_and_adopts_nothing(rig):
    production, judge, job = rig.start_held_job()
    other = rig.enter_context(PracticeServer(rig.generation, auto_approve=True))
    copy = rig.configure(judge, name="copy", server={"url": other.url})
    shutil.copytree(production.state, copy.state, ignore=shutil.ignore_patterns("work.tmp"))
    rig.let_time_pass()
    copy.start()
    assert copy.wait() == 1 and "a gateway of another Server" in copy.log

    production.kill()
    wait_until(lambda: not rig.redis.keys("aj:instance:*"))
    copy.start()
    wait_until(lambda: other.calls_to("claim"))
    assert "resumed" not in copy.log and rig.redis.ttl(f"aj:private:job:{job.id}") > 0
    copy.stop()

    judge.release()
    production.start()
    assert rig.verdict(job) == "Accepted" and len(job.lease_tokens) == 1
