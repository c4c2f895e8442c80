"""Jobs that are held on one package share what was read of it."""

from support.waiting import wait_until


def test_jobs_that_are_held_together_keep_their_own_settings(rig):
    judge = rig.judge(slots=4)
    judge.hold()
    rig.start(judge)
    limits, jobs = [1100, 1200, 1100, 1200], []
    for time_ms in limits:
        jobs.append(rig.submit(config={"limits": {"timeMs": time_ms}}))
        rig.wait_for_state(jobs[-1], "judging")
    wait_until(lambda: judge.jobs)
    judge.release()

    assert [rig.verdict(job) for job in jobs] == ["Accepted"] * len(limits)
    assert [job.details["limits"]["timeMs"] for job in jobs] == limits
