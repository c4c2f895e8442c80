"""The tests' inputs that stay on a go-judge from one job to the next."""

import functools
import os

import pytest
from standins.go_judge import GoJudge
from standins.judge import Reply, json_reply
from support.console import shown
from support.packages import MIB, make_package
from support.waiting import wait_until

LENGTH = "print(len(input()))"
SPOIL = "open('/proc/self/fd/0', 'w').write('z')"
REAL_URL = os.environ.get("AJ_TEST_GO_JUDGE_URL")
SIZE = MIB // 2 + 1


@functools.cache  # since an archive has the time in it
def package_of(letters):
    tests = {f"{group}a": (letter * SIZE, str(SIZE)) for group, letter in enumerate(letters, 1)}
    return make_package(tests)


@pytest.fixture
def go():
    with GoJudge() as standin:
        yield standin


def backend(go, name="go", **keys):
    keys |= {"url": go.url, "token": go.token, "languages": ["python3"]}
    return {"name": name, "adapter": "go-judge", **keys}


def accept(rig, letters="xy"):
    job = rig.submit(LENGTH, package=package_of(letters))
    assert rig.verdict(job) == "Accepted"
    return job


def is_upload_of(request, letter):
    return request.path == "/file" and letter.encode() * SIZE in request.body


def uploads(go, letters="xy"):
    return [sum(is_upload_of(request, letter) for request in go.requests) for letter in letters]


def test_an_input_crosses_once_and_is_removed_at_the_stop(go, rig):
    gateway = rig.start(backend(go))
    for _ in range(3):
        accept(rig)
    assert uploads(go) == [1, 1]

    gateway.stop()
    assert go.store.names() == {}


@pytest.mark.parametrize("limit, due", [("0B", [2, 2]), ("1MiB", [1, 2])])
def test_no_more_is_kept_than_the_limit(go, rig, limit, due):
    rig.start(backend(go, keep_inputs=limit))
    accept(rig)
    accept(rig)
    assert uploads(go) == due


def test_the_same_test_of_another_package_is_another_input(go, rig):
    rig.start(backend(go))
    for letter in "xy":
        package = make_package({"1a": (letter * SIZE, letter)})
        assert rig.verdict(rig.submit("print(input()[0])", package=package)) == "Accepted"


@pytest.mark.parametrize("has_own_users, due", [(True, [1, 1]), (False, [2, 2])])
def test_no_solution_changes_the_input_of_the_next(go, rig, has_own_users, due):
    go.machine.has_own_users = has_own_users
    rig.start(backend(go), judging={"policy": False, "retries": 0})
    spoiler = rig.submit(SPOIL, package=package_of("xy"))
    assert rig.verdict(spoiler) == ("Runtime error" if has_own_users else "Wrong answer")
    accept(rig)
    assert uploads(go) == due


@pytest.mark.skipif(not REAL_URL, reason="AJ_TEST_GO_JUDGE_URL is not set")
def test_no_solution_changes_the_input_of_the_next_on_a_real_go_judge(rig):
    real = {"name": "go", "adapter": "go-judge", "url": REAL_URL, "languages": ["python3"]}
    rig.start(real, judging={"policy": False, "retries": 0})
    spoiler = rig.submit(SPOIL, package=package_of("xy"))
    assert rig.verdict(spoiler) in ("Runtime error", "Wrong answer")
    accept(rig)


def test_inputs_that_the_judge_has_lost_cost_no_attempt(go, rig):
    gateway = rig.start(backend(go))
    accept(rig)
    go.store.lose_all()
    accept(rig)
    assert uploads(go) == [2, 2] and "failed" not in gateway.log


def refuse_the_input(request):
    return Reply(500) if is_upload_of(request, "v") else None


def refuse_the_build(request):
    fault = {"name": "program", "type": "CopyOutCopyContent", "message": "no space left on device"}
    result = {"status": "File Error", "exitStatus": 0, "time": 1, "runTime": 1, "memory": 1}
    is_build = request.path == "/run" and b"py_compile" in request.body
    return json_reply(200, [result | {"fileError": [fault]}]) if is_build else None


@pytest.mark.parametrize("refuse", [refuse_the_input, refuse_the_build])
def test_a_store_that_they_fill_is_emptied_and_the_judge_is_not_blamed(go, rig, refuse):
    def refuse_while_they_are_there(request):
        return refuse(request) if kept & go.store.names().keys() else None

    gateway = rig.start(backend(go))
    accept(rig)
    kept = set(go.store.names())
    go.fault = refuse_while_they_are_there
    accept(rig, "vw")
    assert "its file store is full" in gateway.log and "go failed" not in gateway.log


def test_a_backend_that_a_reload_drops_removes_them(go, rig):
    gateway = rig.start(backend(go))
    accept(rig)
    gateway.reload(backends=[rig.judge().backend])
    wait_until(lambda: go.store.names() == {})


def test_a_job_prefers_the_backend_that_has_its_inputs(go, rig):
    with GoJudge() as first:
        gateway = rig.start(backend(first, "first"), backend(go))
        rig.wait_for_backend("first", "up")
        shown(gateway.config, "drain", "first")
        accept(rig)
        shown(gateway.config, "enable", "first")

        accept(rig)
        accept(rig, "vw")
        assert uploads(first, "xyvw") == [0, 0, 1, 1] and uploads(go) == [1, 1]
