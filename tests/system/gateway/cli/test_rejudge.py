"""`rejudge`, against the practice Server's manager API."""

import json
import os
import pty
import re
import signal
import subprocess

import pytest

from practice.server import faults
from support.cli import BINARY, ENVIRONMENT, aj
from support.console import Running, complaint, document, shown
from support.puppet import judge_well
from support.waiting import wait_until


class Exam:
    """A gateway whose judge has called each of some right programs wrong, and has been mended."""

    def __init__(self, rig, count, slots=1):
        self.rig = rig
        self.judge = rig.judge(kind="grader", slots=slots)
        self.judge.behave = lambda question: {**judge_well(question), "verdict": "Wrong answer"}
        self.gateway = rig.start(self.judge)
        self.config = self.gateway.config
        for _ in range(count):
            self.submit()
        wait_until(lambda: rig.redis.zcard("aj:index:finished") == count)
        self.ids = rig.redis.zrange("aj:index:finished", 0, -1)  # oldest first, as they are sent
        self.judge.behave = judge_well

        password = rig.folder / "password"
        password.write_text(rig.server.managers.password + "\r\n")
        self.login = ["--login", "manager", "--password-file", password]

    def submit(self):
        return self.rig.submit("Accepted")

    def rejudge(self, *options):
        done = aj("rejudge", *options, *self.login, "--yes", "--json", "-c", self.config)
        return done.returncode, json.loads(done.stdout)["submissions"]

    def start(self, *options):
        return Running(self.rig, self.config, "rejudge", *options, *self.login, "--yes")

    @property
    def attempts(self):
        return [len(self.rig.server.managers.attempts(each)) for each in self.ids]


@pytest.mark.quick
def test_it_lists_asks_and_ends_with_old_and_new_verdicts(rig):
    def answering(answer):
        command = [BINARY, "rejudge", "--backend", "judge", *exam.login, "-c", exam.config]
        return subprocess.run(
            command, input=answer, env=ENVIRONMENT, capture_output=True, text=True
        )

    exam = Exam(rig, 3)
    assert "3 submissions to rejudge" in shown(exam.config, "rejudge", "--since=1h", "--dry-run")
    for answer in ("", "\n", "no\n"):
        done = answering(answer)
        assert done.returncode == 1 and "nothing was rejudged" in done.stderr
        assert all(each in done.stdout for each in exam.ids)
    assert not rig.server.calls_to("sign_in")

    done = answering("Y\r\n")
    assert done.returncode == 0 and exam.attempts == [2, 2, 2]
    for each in exam.ids:
        assert re.search(rf"^{each} +Wrong answer .* Accepted .* changed$", done.stdout, re.M)
    assert done.stdout.endswith("Rejudged 3 of 3: 3 changed, 0 stayed the same.\n")
    order = document(exam.config, "events", "--no-jobs")["events"][-1]
    assert (order["action"], order["target"]) == ("rejudge", "3 submissions")

    status, (row,) = exam.rejudge(exam.ids[1][-8:])
    assert (status, row["verdict"], row["newVerdict"], row["newScore"]) == (0, *["Accepted"] * 2, 1)
    assert exam.attempts == [2, 3, 2] and not rig.redis.exists("aj:private:rejudges")
    assert exam.rejudge("--verdict", "Wrong answer") == (0, [])


def test_wrong_usage_and_a_wrong_password_change_nothing(rig):
    exam = Exam(rig, 1)
    assert "say what to rejudge" in complaint(exam.config, "rejudge", "--yes", status=2)
    assert "--login" in complaint(exam.config, "rejudge", "--failed", status=2)
    assert "no job or submission" in complaint(exam.config, "rejudge", "nobody", *exam.login)

    rig.server.managers.password = "another"
    done = aj("rejudge", "--since=1h", *exam.login, "--yes", "-c", exam.config)
    assert done.returncode == 1 and "password is wrong" in done.stderr
    assert len(rig.server.calls_to("sign_in")) == 1 and exam.attempts == [1]


def test_a_terminal_is_asked_for_the_login(rig):
    def typing(lines):
        screen, terminal = pty.openpty()
        rig.callback(os.close, screen)
        rig.callback(os.close, terminal)
        os.write(screen, lines)
        command = [BINARY, "rejudge", "--since=1h", *exam.login[2:], "-c", exam.config]
        return subprocess.run(
            command, stdin=terminal, env=ENVIRONMENT, capture_output=True, text=True
        )

    exam = Exam(rig, 1)
    assert "no login was given" in typing(b"y\n\n").stderr and exam.attempts == [1]
    assert typing(b"y\nmanager\n").returncode == 0 and exam.attempts == [2]
    assert "rejudged: 1. Results that changed: 1." in shown(exam.config, "report")


def test_live_submissions_go_first(rig):
    exam = Exam(rig, 6, slots=2)
    exam.judge.hold()
    live = [exam.submit() for _ in range(2)]
    for job in live:
        rig.wait_for_state(job, "judging")
    rig.let_time_pass()
    wait_until(lambda: rig.redis.hget("aj:backend:judge", "busy") == "2")
    running = exam.start("--verdict", "Wrong answer")
    wait_until(lambda: "waiting for room" in running.complaints)
    assert exam.attempts == [1] * 6

    shown(exam.config, "pause")
    exam.judge.release()
    wait_until(lambda: "the pool is paused" in running.complaints and not exam.judge.running)
    assert [rig.verdict(job) for job in live] == ["Accepted"] * 2
    exam.judge.hold()
    shown(exam.config, "resume")
    wait_until(lambda: rig.redis.hget("aj:backend:judge", "busy") == "2")
    rig.let_time_pass()
    assert exam.attempts == [2, 2, 1, 1, 1, 1]

    exam.judge.release()
    assert running.wait() == 0 and exam.attempts == [2] * 6


@pytest.mark.parametrize("moment", ["before the Server has it", "before its answer", "between two"])
def test_cut_off_and_run_again_it_rejudges_each_once(rig, moment):
    exam = Exam(rig, 3)
    hold = faults.Hold(after_handling=True)
    fault = faults.DropRequest() if moment == "before the Server has it" else hold
    second = rig.server.inject("rejudge", fault, when=lambda call: call.target_id == exam.ids[1])
    third = rig.server.inject("submission", faults.Hold(), when=lambda c: exam.ids[2] in c.path)
    running = exam.start("--backend", "judge")
    wait_until(lambda: second.hits)
    if moment == "between two":
        hold.release()
        wait_until(lambda: third.hits)
    running.process.send_signal(signal.SIGINT if moment == "between two" else signal.SIGKILL)
    assert running.wait() != 0
    rig.server.clear_faults()

    status, rows = exam.rejudge("--backend", "judge")
    assert status == 0 and exam.attempts == [2, 2, 2]
    assert [(row["submissionId"], row["verdict"], row["newVerdict"]) for row in rows] == [
        (each, "Wrong answer", "Accepted") for each in exam.ids
    ]


def test_what_a_cut_off_rejudge_finished_is_sent_anew_by_another(rig):
    exam = Exam(rig, 2)
    second = rig.server.inject("submission", faults.Hold(), when=lambda c: exam.ids[1] in c.path)
    running = exam.start("--backend", "judge")
    wait_until(lambda: second.hits and rig.redis.llen(f"aj:history:{exam.ids[0]}") == 2)
    running.process.kill()
    running.wait()
    rig.server.clear_faults()

    status, (row,) = exam.rejudge(exam.ids[0])
    assert (status, row["verdict"], exam.attempts) == (0, "Accepted", [3, 1])


def test_a_lost_answer_an_expired_token_and_a_refusal_concern_one_submission(rig):
    exam = Exam(rig, 3)
    for each, fault in zip(exam.ids, [
        faults.DropAnswer(), faults.Refuse(401, "unauthorized"), faults.Refuse(403, "forbidden")
    ]):
        rig.server.inject("rejudge", fault, when=lambda call, each=each: call.target_id == each)

    status, rows = exam.rejudge("--since", "1h")
    assert status == 1 and exam.attempts == [2, 2, 1]
    assert [row.get("newVerdict") for row in rows] == ["Accepted", "Accepted", None]
    assert "403" in rows[2]["remark"]


@pytest.mark.parametrize("generation", ["0.0"])
def test_failures_are_rejudged_unless_they_were_dealt_with(rig):
    exam = Exam(rig, 0)
    exam.judge.hold()
    jobs = []
    for _ in range(3):
        jobs.append(job := exam.submit())
        rig.wait_for_state(job, "judging")
        shown(exam.config, "fail", job.id)
        rig.history(job)
    exam.judge.release()
    exam.ids = [job.submission_id for job in jobs]

    shown(exam.config, "dismiss", exam.ids[0])
    jobs[1].state, jobs[1].result = "completed", {"verdict": "Partial"}  # by another Runner
    status, rows = exam.rejudge("--failed")
    assert status == 0 and exam.attempts == [1, 1, 2]
    assert [row["newVerdict"] for row in rows] == ["Partial", "Accepted"]
    assert document(exam.config, "failures")["needRejudge"] == 0
    assert "None of the failures needs" in shown(exam.config, "rejudge", "--failed", "--dry-run")
