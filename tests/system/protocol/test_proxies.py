"""The way to a peer: the version of HTTP, and a configured proxy."""

import contextlib
import select
import socket
import socketserver
import threading
from urllib.parse import urlsplit

import pytest

from support.certificates import tls_server


def start_proxy(rig, tls=None):
    """It tunnels to the rig's Server, whatever it is asked for. Gives its URL and the requests."""
    requests = []
    target = ("127.0.0.1", urlsplit(rig.server.url).port)

    class Tunnel(socketserver.BaseRequestHandler):
        def handle(self):
            with contextlib.suppress(OSError), socket.create_connection(target) as far:
                with tls.wrap_socket(self.request, True) if tls else self.request as near:
                    requests.append(near.recv(65536))
                    near.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                    while True:
                        source = select.select([near, far], [], [])[0][0]
                        if not (piece := source.recv(65536)):
                            return
                        (far if source is near else near).sendall(piece)

    proxy = rig.enter_context(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel))
    threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
    rig.callback(proxy.shutdown)
    return f"{'https' if tls else 'http'}://127.0.0.1:{proxy.server_address[1]}", requests


def test_http_2_is_not_taken_up(rig):
    """Calls would share one connection, which a timeout does not close when it has died."""
    certificate, context = tls_server(rig.folder, "server")
    context.set_alpn_protocols(["h2", "http/1.1"])
    listener = rig.enter_context(socket.create_server(("127.0.0.1", 0)))
    listener.settimeout(60)
    url = f"https://127.0.0.1:{listener.getsockname()[1]}"
    rig.start(rig.judge(), server={"url": url, "ca_file": certificate})
    with context.wrap_socket(listener.accept()[0], True) as line:
        assert line.selected_alpn_protocol() == "http/1.1"


@pytest.mark.parametrize("env", [{"no_proxy": "127.0.0.1"}, {"NO_PROXY": "*"}], ids=str)
def test_the_environment_does_not_bypass_a_proxy(rig, env):
    certificate, context = tls_server(rig.folder, "server")
    rig.use_server(tls=context)
    proxy, requests = start_proxy(rig)
    rig.configure(rig.judge(), server={"ca_file": certificate, "proxy": proxy}).start(env)
    assert rig.verdict(rig.submit()) == "Accepted"
    assert requests and all(request.startswith(b"CONNECT 127.0.0.1:") for request in requests)


@pytest.mark.parametrize("is_trusted", [True, False])
def test_ca_file_covers_an_https_proxy(rig, is_trusted):
    certificate, context = tls_server(rig.folder, "server")
    rig.use_server(tls=context)
    _, untrusted = tls_server(rig.folder, "other")
    proxy, requests = start_proxy(rig, context if is_trusted else untrusted)
    gateway = rig.start(rig.judge(), server={"ca_file": certificate, "proxy": proxy})
    said = gateway.wait_for_log("connected to the Server|is unavailable.*certificate")[0]
    assert (said.startswith("connected"), bool(requests)) == (is_trusted, is_trusted)
