"""The operator's commands, run beside a gateway."""

import json
import subprocess

from .cli import BINARY, ENVIRONMENT, aj
from .waiting import wait_until


def shown(config, *arguments, env=None):
    """What a command that succeeds prints for people."""
    done = aj(*arguments, "-c", config, env=env)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def document(config, *arguments, env=None):
    return json.loads(shown(config, *arguments, "--json", env=env))


def complaint(config, *arguments, status=1):
    done = aj(*arguments, "-c", config)
    assert (done.returncode, done.stdout) == (status, "")
    return done.stderr


class Running:
    """A command that goes on while the test does. Its output, of both streams, is in files."""

    def __init__(self, rig, config, *arguments):
        self._paths = [rig.folder / f"{arguments[0]}.{stream}" for stream in ("out", "err")]
        with self._paths[0].open("wb") as out, self._paths[1].open("wb") as err:
            self.process = subprocess.Popen(
                [BINARY, *arguments, "-c", config], env=ENVIRONMENT, stdout=out, stderr=err
            )
        rig.callback(self.process.wait)
        rig.callback(self.process.kill)

    @property
    def lines(self):
        return self._paths[0].read_text().split("\n")[:-1]

    @property
    def complaints(self):
        return self._paths[1].read_text()

    def wait_for(self, text):
        wait_until(lambda: any(text in line for line in self.lines))

    def wait(self):
        return self.process.wait(60)
