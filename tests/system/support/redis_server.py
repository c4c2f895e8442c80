"""A real redis-server of the test's own, or whatever AJ_TEST_REDIS_SERVER names."""

import signal
import socket
import subprocess

import redis

from .cli import REDIS_SERVER
from .waiting import wait_until


def reserve_port():
    """The port stays bound, so that nothing else takes it while Redis is stopped."""
    keeper = socket.socket()
    keeper.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    keeper.bind(("127.0.0.1", 0))
    return keeper


class RedisServer:
    def __init__(self, folder, *options, password=None, sentinel_config=None):
        self._keeper = reserve_port()
        self.port = self._keeper.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        self.url = f"redis://{self.address}/0"
        self.client = redis.Redis("127.0.0.1", self.port, password=password, decode_responses=True)
        self._command = [REDIS_SERVER]
        self._command += [sentinel_config, "--sentinel"] if sentinel_config else ["--save", ""]
        self._command += ["--bind", "127.0.0.1", "--port", str(self.port), "--dir", folder]
        self._command += [*options, *(["--requirepass", password] if password else [])]
        self.start()

    def start(self):
        """It starts empty, unless it was told to keep its data."""
        self.process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)
        wait_until(self._answers)

    def _answers(self):
        assert self.process.poll() is None
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        self.stop()
        self._keeper.close()
