"""A slot that comes free takes tests from a slow job, on the judges whose calls can stop."""

import base64
import threading

import pytest
from standins.go_judge import GoJudge
from standins.jobe import Jobe
from support.packages import MIB, make_package
from support.waiting import wait_until

OUTPUT = "x" * 5 * MIB  # after which a launcher takes no further test
SLOW = f"""import time
while time.process_time() < 0.7:
    pass
print("x" * {len(OUTPUT)})
"""
SLOW_TESTS = {f"{group}a": ("slow-input", OUTPUT) for group in range(1, 8)}


def carries(request, text):
    word = b":%s " % base64.urlsafe_b64encode(text.encode()).rstrip(b"=")
    return word in request.body or text.encode() in request.body


def is_run(request):
    return request.method == "POST" and request.path.endswith(("/run", "/runs"))


@pytest.mark.parametrize("adapter, standin", [("jobe", Jobe), ("go-judge", GoJudge)])
def test_a_slot_that_comes_free_takes_slow_tests(rig, adapter, standin):
    slow_has_begun, quick_has_ended = threading.Event(), threading.Event()
    under_way, overlaps = [], []

    def serve(request):
        if carries(request, "quick-input"):
            slow_has_begun.wait(120)
        elif carries(request, "slow-input"):
            slow_has_begun.set()
            quick_has_ended.wait(120)
        if not quick_has_ended.is_set() or not is_run(request):
            return None
        under_way.append(request)
        others = len(under_way) - 1
        reply = judge.answer(request)
        under_way.pop()
        if adapter == "go-judge" or len(reply.body) > len(OUTPUT):
            overlaps.append(others)
        return reply

    with standin() as judge:
        judge.fault = serve
        keys = {"token": judge.token} if adapter == "go-judge" else {}
        rig.start(dict(name="judge", adapter=adapter, url=judge.url, slots=2,
                       languages=["python3"], **keys))
        quick = rig.submit("print(1)", package=make_package({"1a": ("quick-input", "1")}))
        wait_until(lambda: any(carries(request, "quick-input") for request in judge.requests))
        slow = rig.submit(SLOW, package=make_package(SLOW_TESTS, time_ms=20_000))
        assert rig.verdict(quick) == "Accepted"
        quick_has_ended.set()

        assert rig.verdict(slow) == "Accepted"
    assert len(overlaps) >= len(SLOW_TESTS)
    assert sum(overlaps) >= 2
