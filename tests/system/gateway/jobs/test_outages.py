"""A Server that goes away for long, or that a proxy keeps cutting off."""

import pytest

from support.cutting_proxy import cutting_proxy
from support.waiting import wait_until


@pytest.mark.every_generation
@pytest.mark.parametrize("is_collected", [False, True], ids=["expired", "requeued"])
def test_an_outage_longer_than_the_lease_costs_no_second_judging(rig, is_collected):
    gateway, judge, job = rig.start_held_job(server={"lease": "1s"}, jobs={"patience": "1s"})
    rig.server.stop()
    judge.release()
    gateway.wait_for_log("is unavailable")
    rig.wait_for_state(job, "delivering")

    rig.server.expire_lease(job, collect=is_collected)
    rig.server.start()
    assert rig.verdict(job) == "Accepted" and job.details
    assert len(judge.jobs) == len(job.reports) == 1


def test_a_restart_while_the_server_is_closed_keeps_the_result(rig):
    gateway, judge, job = rig.start_held_job()
    rig.server.set_maintenance("closed")
    judge.release()
    rig.wait_for_state(job, "delivering")
    gateway.kill()
    gateway.start().wait_for_log("under maintenance")

    rig.server.set_maintenance(None)
    assert rig.verdict(job) == "Accepted" and len(judge.jobs) == len(job.lease_tokens) == 1


def test_a_proxy_that_cuts_long_polls_costs_no_job_and_raises_no_alarm(rig):
    def long_polls():
        return sum(bool(call.body.get("waitSeconds")) for call in rig.server.calls_to("claim"))

    rig.use_server(lease_seconds=20)  # for a claim that is cut just as it is answered
    url = rig.enter_context(cutting_proxy(rig.server.url, seconds=1.5))
    gateway = rig.start(rig.judge(), server={"url": url})
    wait_until(lambda: long_polls() >= 3)

    assert rig.verdict(rig.submit()) == "Accepted"
    assert gateway.log.count("is unavailable") < long_polls() - 1
