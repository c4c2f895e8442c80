"""rediss://, on a real Redis."""

import socketserver
import ssl
import threading

import pytest

from support.certificates import make_certificate
from support.console import complaint, document
from support.redis_server import RedisServer, reserve_port


class Secured:
    """A Redis with a second port, for TLS, which wants a client's certificate."""

    def __init__(self, rig, subject):
        self._rig = rig
        self.certificate, self._key = make_certificate(rig.folder, "server", subject)
        client, client_key = make_certificate(rig.folder, "client", "DNS:gateway")
        self.files = {"ca_file": self.certificate, "cert_file": client, "key_file": client_key}
        self.port, options = self.new_port()
        rig.use_redis(*options)

    def new_port(self):
        port = self._rig.enter_context(reserve_port()).getsockname()[1]
        options = ["--tls-port", str(port), "--tls-ca-cert-file", self.files["cert_file"]]
        return port, [*options, "--tls-cert-file", self.certificate, "--tls-key-file", self._key]

    def section(self, host, **keys):
        section = {"url": f"rediss://{host}:{self.port}", **self.files, **keys}
        return {key: value for key, value in section.items() if value is not None}


@pytest.mark.parametrize("kind, host", [("DNS", "localhost"), ("IP", "127.0.0.1")])
def test_jobs_go_over_tls_and_it_connects_again(rig, kind, host):
    secured = Secured(rig, f"{kind}:{host}")
    gateway = rig.start(rig.judge("judge", "grader"), redis=secured.section(host))
    assert rig.verdict(rig.submit("First")) == "First"

    rig.redis_server.stop()
    rig.redis_server.start()
    gateway.wait_for_log("(?s)Redis is unavailable.*connected to Redis")
    job = rig.submit("Second")
    assert rig.verdict(job) == rig.history(job)[0]["report"]["verdict"] == "Second"
    assert gateway.status()["running"]


def test_what_is_wrong_with_a_certificate_is_told(rig):
    secured = Secured(rig, "DNS:redis.invalid,IP:127.0.0.2")
    stranger, other_key = make_certificate(rig.folder, "stranger", "IP:127.0.0.1")

    for host, keys, told in [
        ("localhost", {}, "hostname mismatch"),
        ("127.0.0.1", {}, "IP address mismatch"),
        ("127.0.0.1", {"ca_file": stranger}, "self-signed certificate"),
        ("127.0.0.1", {"ca_file": None}, "self-signed certificate"),
        ("127.0.0.1", {"ca_file": other_key}, "redis.ca_file holds no certificate"),
        ("127.0.0.1", {"key_file": other_key}, "redis.key_file is not the certificate's"),
    ]:
        gateway = rig.configure(rig.judge(), redis=secured.section(host, **keys))
        assert told in complaint(gateway.config, "jobs")
    gateway = rig.configure(rig.judge(), redis=secured.section("localhost", key_file=None))
    assert "give both" in complaint(gateway.config, "jobs", status=2)


def test_a_missing_client_certificate_is_told(rig):
    section = Secured(rig, "IP:127.0.0.1").section("127.0.0.1", cert_file=None, key_file=None)
    config = rig.configure(rig.judge(), redis=section).config

    assert "redis.cert_file" in complaint(config, "jobs")
    rig.redis.config_set("tls-auth-clients", "no")
    assert document(config, "jobs")["jobs"] == []


@pytest.mark.parametrize("asks, answers", [(True, False), (True, True), (False, False)])
def test_a_hang_up_without_an_alert_blames_the_certificate_only_if_it_may_be_why(
    rig, asks, answers
):
    certificate, key = make_certificate(rig.folder, "server", "IP:127.0.0.1")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    context.verify_mode = ssl.CERT_OPTIONAL if asks else ssl.CERT_NONE
    context.num_tickets = 0

    def hang_up(connection, *_):
        with context.wrap_socket(connection, server_side=True) as secured:
            if answers:
                secured.recv(1024)
                secured.sendall(b"+PONG\r\n")

    server = rig.enter_context(socketserver.TCPServer(("127.0.0.1", 0), hang_up))
    threading.Thread(target=server.serve_forever).start()
    rig.callback(server.shutdown)
    section = {"url": f"rediss://127.0.0.1:{server.server_address[1]}", "ca_file": certificate}

    said = complaint(rig.configure(rig.judge(), redis=section).config, "jobs")
    assert ("redis.cert_file" in said) == (asks and not answers), said


def test_sentinels_over_tls(rig):
    secured = Secured(rig, "IP:127.0.0.1")
    config = rig.folder / "sentinel.conf"
    config.write_text(f"sentinel monitor pool 127.0.0.1 {secured.port} 2\n")
    port, options = secured.new_port()
    rig.callback(RedisServer(rig.folder, *options, sentinel_config=config).close)

    section = {"sentinels": [f"127.0.0.1:{port}"], "master": "pool", "tls": True, **secured.files}
    rig.start(rig.judge(), redis=section)
    assert rig.verdict(rig.submit()) == "Accepted"


def test_a_port_without_tls_is_told(rig):
    def answer_in_plain_text(connection, *_):
        connection.recv(1024)
        connection.sendall(b"-ERR unknown command\r\n")

    server = rig.enter_context(socketserver.TCPServer(("127.0.0.1", 0), answer_in_plain_text))
    threading.Thread(target=server.serve_forever, args=(0.02,)).start()
    rig.callback(server.shutdown)
    section = {"url": f"rediss://127.0.0.1:{server.server_address[1]}"}

    assert "its port for TLS" in complaint(rig.configure(rig.judge(), redis=section).config, "jobs")
