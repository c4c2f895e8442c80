"""The key, registration, approval, tokens, revocation and HTTPS."""

import hashlib

import nacl.signing
import pytest

from practice.server import faults
from support.certificates import tls_server
from support.cli import aj
from support.waiting import wait_until


@pytest.mark.every_generation
def test_waits_for_approval_and_says_where(rig):
    server = rig.use_server(auto_approve=False)
    job = rig.submit()
    gateway = rig.start(rig.judge(), runner={"name": "lab pool"})

    line = gateway.wait_for_log("waiting for approval.*")[0]
    (runner,) = server.runners
    assert runner.fingerprint in line and server.url in line and "lab pool" in line
    wait_until(lambda: len(runner.registrations) > 2)
    assert gateway.log.count("waiting for approval") == 1
    assert not server.calls_to("claim")

    server.approve(runner.fingerprint)
    assert rig.verdict(job) == "Accepted"


@pytest.mark.every_generation
def test_the_key_is_the_official_runners_and_lasts(rig):
    gateway = rig.start(rig.judge())
    gateway.wait_for_log("connected to the Server")
    gateway.stop()
    key = gateway.state / "identity.key"
    public_key = bytes(nacl.signing.SigningKey(key.read_bytes()).verify_key)
    assert key.stat().st_mode & 0o777 == 0o600

    gateway.start().wait_for_log("connected to the Server")
    (runner,) = rig.server.runners
    assert runner.fingerprint == hashlib.sha256(public_key).hexdigest()
    assert ["signature" in call.body for call in rig.server.calls_to("register")] == [False, True]
    machine = rig.server.calls_to("register")[0].body["machine"]
    assert machine["os"] == "Linux" and machine["cpu"] and machine["cores"] > 0
    assert machine["memoryBytes"] > 1 << 20


@pytest.mark.parametrize("size", [0, 31, 33, 64])
def test_a_key_of_the_wrong_size_is_left_alone(rig, size):
    key = rig.folder / "old.key"
    key.write_bytes(b"k" * size)
    done = aj("run", "-c", rig.configure(rig.judge(), runner={"key_path": str(key)}).config)

    assert done.returncode == 1
    assert f"{key} has {size} bytes" in done.stderr and "exactly 32" in done.stderr
    assert key.read_bytes() == b"k" * size
    assert not rig.server.calls


def test_a_second_gateway_on_a_state_dir_is_refused(rig):
    judge = rig.judge()
    judge.hold()
    gateway = rig.start(judge, redis=None)
    job = rig.submit()
    wait_until(lambda: judge.jobs)

    second = aj("run", "-c", gateway.config)
    assert second.returncode == 1
    assert f"already running with the state_dir {gateway.state}" in second.stderr

    judge.release()
    assert rig.verdict(job) == "Accepted"
    assert len(judge.jobs) == 1 and "Redis is unavailable" not in gateway.log


def test_registers_what_is_configured_and_describes_the_pool(rig):
    grader = rig.judge("old-grader", "grader", problem_types=["essay@1"], env={"KEY": "hunter2"})
    runner = {"name": "lab", "tags": ["room-a"], "external": True}
    rig.start(rig.judge("fast", slots=3), grader, runner=runner)

    (runner,) = wait_until(lambda: rig.server.runners)
    description = wait_until(lambda: runner.files.get("pool.txt")).content.decode()
    assert sorted(runner.problem_types) == ["essay@1", "output-only@1", "standard-io@1"]
    assert runner.external and list(runner.tags) == ["room-a"]
    assert "fast" in description and "slots: 3" in description and "essay@1" in description
    assert "hunter2" not in description
    wait_until(lambda: runner.heartbeats)


def test_a_list_as_long_as_the_official_one_is_described_too(rig):
    rig.start(rig.judge(kind="grader", languages=[f"own{number}" for number in range(18)]))

    (runner,) = wait_until(lambda: rig.server.runners)
    assert b"own17" in wait_until(lambda: runner.files.get("pool.txt")).content


@pytest.mark.every_generation
def test_a_forgotten_token_is_replaced_in_mid_job(rig):
    judge = rig.judge()
    judge.hold()
    rig.start(judge)
    job = rig.submit()
    wait_until(lambda: job.progress_calls)

    rig.server.restart()
    judge.release()
    assert rig.verdict(job) == "Accepted"
    assert len(rig.server.calls_to("token")) == 2 and len(job.lease_tokens) == 1


@pytest.mark.parametrize("route", ["register", "token"])
def test_a_stale_nonce_is_replaced(rig, route):
    rig.server.inject(route, faults.Refuse(403, "runner.nonce.expired"))
    rig.start(rig.judge())
    assert rig.verdict(rig.submit()) == "Accepted"


@pytest.mark.every_generation
def test_revocation_ends_the_gateway(rig):
    judge = rig.judge()
    judge.hold()
    gateway = rig.start(judge, server={"lease": "1s"})
    job = rig.submit()
    wait_until(lambda: judge.jobs)

    rig.server.revoke(gateway.fingerprint)
    assert gateway.wait() == 1
    assert "revoked" in gateway.log and "a new key is needed" in gateway.log
    assert not job.reports

    assert gateway.start().wait() == 1
    assert "a new key is needed" in gateway.log

    (gateway.state / "identity.key").unlink()
    judge.release()
    gateway.start()
    assert rig.verdict(job) == "Accepted"


def test_https_works_with_a_ca_file(rig):
    certificate, context = tls_server(rig.folder, "server", "127.0.0.1")
    rig.use_server(tls=context)
    rig.start(rig.judge(), server={"ca_file": certificate})
    assert rig.verdict(rig.submit()) == "Accepted"


@pytest.mark.parametrize("address, trusted", [("127.0.0.1", False), ("127.0.0.2", True)])
def test_https_refuses_an_unknown_issuer_and_another_name(rig, address, trusted):
    certificate, context = tls_server(rig.folder, "server", address)
    rig.use_server(tls=context)
    gateway = rig.start(rig.judge(), server={"ca_file": certificate} if trusted else {})

    gateway.wait_for_log("is unavailable.*certificate")
    assert not rig.server.calls


def test_the_environments_proxy_is_ignored(rig):
    rig.configure(rig.judge()).start(env={"http_proxy": "http://127.0.0.1:9"})
    assert rig.verdict(rig.submit()) == "Accepted"
