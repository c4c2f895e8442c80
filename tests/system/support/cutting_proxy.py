"""A reverse proxy on loopback that hangs up on a connection once it has been silent for a while."""

import contextlib
import select
import socket
import socketserver
import threading
from urllib.parse import urlsplit


@contextlib.contextmanager
def cutting_proxy(url, seconds):
    """Gives the address that leads to `url`."""
    port = urlsplit(url).port

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)) as far:
                other_end = {self.request: far, far: self.request}
                while ready := select.select(other_end, [], [], seconds)[0]:
                    if not (data := ready[0].recv(65536)):
                        return
                    other_end[ready[0]].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield url.replace(f":{port}", f":{proxy.server_address[1]}")
        finally:
            proxy.shutdown()
