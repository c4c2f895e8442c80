"""The HTTP listener's limits, and who may ask it what."""

import contextlib
import resource
import select
import socket

import pytest

from practice.gateway import reserved_port
from support.waiting import wait_until
from support.web import TOKEN, Site

MAX_CONNECTIONS = 64
GET = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n"
POST = b"POST /api/pause HTTP/1.1\r\nHost: localhost\r\n"


def connect(site):
    return socket.create_connection(("127.0.0.1", site.port), timeout=60)


def answer_to(site, request):
    """All that comes before the gateway hangs up."""
    answer = b""
    with connect(site) as line, contextlib.suppress(ConnectionError):
        line.sendall(request)
        while piece := line.recv(65536):
            answer += piece
    return answer


def has_hung_up(line):
    return bool(select.select([line], [], [], 0)[0])


def test_bad_requests_are_refused_and_jobs_go_on(rig):
    site = Site(rig)
    for request, status in [
        (b"\x16\x03\x01\x00\xff\r\n\r\n", 400),
        (b"GET\r\n\r\n", 400),
        (GET + b"no colon\r\n\r\n", 400),
        (POST + b"Content-Length: -5\r\n\r\n", 400),
        (POST + b"Content-Length: 1025\r\n\r\n", 413),
        (POST + b"Transfer-Encoding: chunked\r\n\r\n401\r\n", 413),
        (b"OPTIONS /api/pause HTTP/1.1\r\n\r\n", 501),
        (b"CONNECT localhost HTTP/1.1\r\n\r\n", 501),
        (b"GET /../state/identity.key HTTP/1.1\r\n\r\n", 404),
        (b"GET ? HTTP/1.1\r\n\r\n", 404),
        (b"GET /healthz HTTP/1.0\r\n\r\n", 200),
        (GET + b"Cookie: " + b"x" * 15000 + b"\r\n\r\n", 200),
    ]:
        assert answer_to(site, request)[9:12] == b"%d" % status, request[:80]
    assert b"200 OK" not in answer_to(site, GET + b"Cookie: " + b"x" * 17000 + b"\r\n\r\n")
    assert answer_to(site, (GET + b"\r\n") * 3).count(b"200 OK") == 1
    assert answer_to(site, b"HEAD /healthz HTTP/1.1\r\n\r\n").endswith(b"\r\n\r\n")
    assert rig.verdict(rig.submit()) == "Accepted"


def test_an_endless_chunk_header_is_cut_off(rig):
    with connect(Site(rig)) as line, pytest.raises(ConnectionError):
        line.sendall(POST + b"Transfer-Encoding: chunked\r\n\r\n")
        for _ in range(32):  # more than the kernel's buffers hold
            line.sendall(b"0" * 2**20)


def test_a_request_that_trickles_is_cut_off(rig):
    with connect(Site(rig)) as line:
        line.sendall(GET + b"Slow: ")
        for _ in range(600):
            if select.select([line], [], [], 0.1)[0]:
                return
            line.sendall(b"x")
    pytest.fail("the gateway is still listening")


def test_idle_connections_are_capped_and_lock_nobody_out(rig):
    site = Site(rig).wait_until_ready()
    lines = [rig.enter_context(connect(site)) for _ in range(3 * MAX_CONNECTIONS)]
    job = rig.submit()
    assert site.ask("/healthz").text == "ok\n"
    assert all(map(has_hung_up, lines[:-MAX_CONNECTIONS]))
    assert rig.verdict(job) == "Accepted"


def test_it_listens_again_after_running_out_of_descriptors(rig):
    site = Site(rig).wait_until_ready()
    pid = site.gateway.process.pid
    limits = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    with connect(site) as line:
        line.sendall(GET + b"\r\n")
        rig.let_time_pass()
        assert not has_hung_up(line)
        resource.prlimit(pid, resource.RLIMIT_NOFILE, limits)
        assert line.recv(15) == b"HTTP/1.1 200 OK"
    assert "accept" not in site.gateway.log


def test_a_taken_port_stops_the_start(rig):
    with reserved_port() as port, socket.create_server(("127.0.0.1", port)):
        gateway = rig.start(rig.judge(), http={"listen": f"localhost:{port}"})
        assert gateway.wait() == 1
    assert f"cannot listen at localhost:{port} (http.listen): Address already in use" in gateway.log


def test_without_a_token_only_loopback_names_are_served(rig):
    site = Site(rig)
    for host in ["localhost", "LocalHost:1", "127.0.0.1:9410", "127.8.9.1", "[::1]:80"]:
        assert site.ask("/metrics", Host=host).status == 200, host
    for host in ["a.example", "localhost.a.example", "127.0.0.1.a.example", "a@localhost", ""]:
        for path in ["/healthz", "/metrics"]:
            assert site.ask(path, Host=host).status == 403, host


def test_with_a_token_another_name_needs_it(rig):
    site = Site(rig, http={"token": TOKEN})
    assert site.ask("/metrics").status == 200
    assert site.ask("/metrics", Host="proxy.example").status == 401
    assert site.ask("/metrics", Host="proxy.example", token=TOKEN).status == 200


def test_away_from_loopback_reading_needs_the_token(rig, tmp_path):
    (tmp_path / "token").write_text(f"{TOKEN}\r\n")
    rig.use_server(auto_approve=False)
    site = Site(rig, host="0.0.0.0", http={"token_file": str(tmp_path / "token")})
    for wrong in [None, TOKEN[:-1], TOKEN + "0", TOKEN.upper()]:
        refusal = site.ask("/metrics", token=wrong)
        assert (refusal.status, refusal.headers["WWW-Authenticate"][:6]) == (401, "Bearer")
    assert site.ask(f"/metrics?token={TOKEN}", Cookie=f"token={TOKEN}").status == 401
    assert site.ask("/metrics", Authorization=f"bearer  {TOKEN}").status == 200

    assert site.ask("/healthz").status == 200
    assert site.ask("/readyz").text == "not ready\n"
    wait_until(lambda: "no session" in site.ask("/readyz", token=TOKEN).text)
    assert TOKEN not in site.gateway.log
