"""What deploy/quickstart does once there is a gateway to run."""

import contextlib
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from .executor.sandbox import bubblewrap_trouble
from .gateway import Dashboard, reserved_port, running_gateway, write_configuration
from .samples import MAX_SCORE, SAMPLES, Sample, zip_package
from .server import Job, PracticeServer

T = TypeVar("T")

PATIENCE_SECONDS = 120
MEAN_GAP_SECONDS = 1.5
MAX_UNFINISHED = 8
INTERRUPTED = 130
ROW = "{:<19} {:<11} {:<23} {:>7}  {}"


class QuickstartError(Exception):
    pass


class Demonstration:
    """Plays the administrator and the participants on the practice Server."""

    def __init__(self, server: PracticeServer, gateway: subprocess.Popen[bytes]) -> None:
        self._server = server
        self._gateway = gateway

    def approve_gateway(self) -> None:
        runner = self._wait_for("registration", lambda: self._server.runners)[0]
        self._server.approve(runner.fingerprint)
        _say(f"The gateway has registered as {runner.fingerprint[:16]}..., and is approved.")

    def judge_samples(self) -> None:
        package = zip_package()
        pending = {self._submit(sample, package): sample for sample in SAMPLES.values()}
        _say(f"Submitted {len(pending)} solutions to the problem of adding two integers.\n")
        _say(ROW.format("SOLUTION", "LANGUAGE", "VERDICT", "SCORE", "").rstrip())
        surprises = 0
        while pending:
            for job in self._wait_for("result", lambda: [job for job in pending if job.finished]):
                surprises += not _show_result(pending.pop(job), job)
        if surprises:
            raise QuickstartError(f"{surprises} of {len(SAMPLES)} results are not as expected")

    def keep_submitting(self) -> None:
        """Until Ctrl-C. Few are left waiting, since the operator may pause the pool for long."""
        package = zip_package()
        unfinished: list[Job] = []
        with contextlib.suppress(KeyboardInterrupt):
            while self._gateway.poll() is None:
                unfinished = [job for job in unfinished if not job.finished]
                if len(unfinished) < MAX_UNFINISHED:
                    unfinished.append(self._submit(random.choice([*SAMPLES.values()]), package))
                time.sleep(random.expovariate(1 / MEAN_GAP_SECONDS))
            raise QuickstartError(f"the gateway ended with status {self._gateway.returncode}")

    def _submit(self, sample: Sample, package: bytes) -> Job:
        return self._server.submit(sample.source, sample.file_name, sample.language, package)

    def _wait_for(self, what: str, predicate: Callable[[], T]) -> T:
        try:
            self._server.wait_for(
                lambda: predicate() or self._gateway.poll() is not None, PATIENCE_SECONDS
            )
        except TimeoutError as error:
            raise QuickstartError(f"no {what} came within {PATIENCE_SECONDS} s") from error
        if self._gateway.returncode is not None:
            raise QuickstartError(f"the gateway ended with status {self._gateway.returncode}")
        return predicate()


def demonstrate(binary: str, dashboard: Dashboard) -> None:
    with (
        tempfile.TemporaryDirectory(prefix="aj-quickstart-") as folder,
        tempfile.TemporaryFile() as log,
        PracticeServer() as server,
    ):
        _say(f"A practice Server is listening at {server.url}")
        configuration = write_configuration(Path(folder), server.url, dashboard)
        try:
            with running_gateway(binary, configuration, log) as gateway:
                demonstration = Demonstration(server, gateway)
                demonstration.approve_gateway()
                _say(f"Its dashboard is at {dashboard.url}")
                demonstration.judge_samples()
                _say("\nAll results are as expected.")
                if _is_watched():
                    _say(f"Samples keep coming until Ctrl-C. Watch them at {dashboard.url}")
                    demonstration.keep_submitting()
        except QuickstartError as error:
            log.seek(0)
            text = log.read().decode(errors="replace").rstrip()
            raise QuickstartError(f"{error}. The gateway's log:\n{text}") from error
    _say("\nFor a real Server, run: deploy/quickstart SERVER_URL")


def serve(binary: str, server_url: str, dashboard: Dashboard) -> None:
    state_home = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    folder = state_home / "aj-gateway-quickstart"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    configuration = write_configuration(folder, server_url, dashboard)
    _say(f"The configuration and the key are in {folder}")
    _say(f"The dashboard is at {dashboard.url}")
    _say("Approve the fingerprint from the log below in the Server's panel. Ctrl-C stops.\n")
    with running_gateway(binary, configuration) as gateway:
        if gateway.wait() != 0:
            raise QuickstartError(f"the gateway ended with status {gateway.returncode}")


def main(binary: str, server_url: str | None = None) -> int:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    _say("Warning: the practice judge is not fit for contests.")
    if trouble := bubblewrap_trouble():
        _say(f"It takes only the bundled samples here, since bubblewrap cannot run: {trouble}")
    try:
        with reserved_port() as port:
            if server_url is None:
                demonstrate(binary, Dashboard(port))
            else:
                serve(binary, server_url, Dashboard(port))
    except (QuickstartError, OSError) as error:
        print(f"quickstart: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED if server_url is None else 0  # Ctrl-C is how serving is meant to end
    return 0


def _is_watched() -> bool:
    """Whether somebody is there to press Ctrl-C."""
    return sys.stdin.isatty() and sys.stdout.isatty()


def _show_result(sample: Sample, job: Job) -> bool:
    """Prints a row of the table, and returns whether the result is the expected one."""
    result = job.result or {}
    verdict, score = result.get("verdict", "Not judged"), result.get("score")
    expected = (verdict, score) == (sample.verdict, sample.score)
    points = "-" if score is None else f"{score:g}/{MAX_SCORE}"
    remark = "" if expected else job.failure_reason or f"expected {sample.verdict}, {sample.score}"
    _say(ROW.format(sample.file_name, sample.language, verdict, points, remark).rstrip())
    return expected


def _say(line: str) -> None:
    print(line, flush=True)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
