"""The practice Server as its user drives it: submitting, approving, watching and breaking."""

import contextlib
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from .clock import Clock, timestamp
from .documents import peek_at_body
from .endpoints import Endpoints
from .faults import Fault, Injection
from .files import MAX_FILE_BYTES, StoredFile
from .generation import GENERATIONS
from .job_queue import JobQueue
from .jobs import Job
from .messages import Call, Request, Response, without_absent
from .routes import API_PREFIX, ROUTES, find_route
from .runners import Registry, Runner
from .transport import HOST, Listener
from .trials import Trial, TrialQueue

T = TypeVar("T")

COLLECT_SECONDS = 30.0
RECHECK_SECONDS = 0.05


class PracticeServer:
    """Serves from entering its `with` block until leaving it.

    `lease_seconds` is granted whatever a Runner asks for, so that a test can have leases below
    the contract's floor. Expired leases are then collected four times in each lease, instead of
    every 30 seconds. With `kept_calls`, calls older than that many may be dropped from `calls`.
    """

    def __init__(
        self,
        generation: str = "0.2",
        *,
        auto_approve: bool = False,
        lease_seconds: float | None = None,
        clock_offset: float = 0.0,
        port: int = 0,
        tls: ssl.SSLContext | None = None,
        kept_calls: int | None = None,
    ) -> None:
        rules = GENERATIONS[generation]
        self.generation = generation
        self.calls: list[Call] = []
        self._kept_calls = kept_calls
        self._changed = threading.Condition()  # its lock guards all state
        self._clock = Clock(clock_offset)
        self._registry = Registry(rules, self._clock, auto_approve)
        self._queue = JobQueue(rules, self._clock, lease_seconds)
        self._trials = TrialQueue(self._clock, self._queue.expiry)
        self._endpoints = Endpoints(
            rules, self._clock, self._registry, self._queue, self._trials, self._changed
        )
        self.managers = self._endpoints.managers
        self._packages: dict[str, StoredFile] = {}
        self._injections: list[Injection] = []
        self._tls = tls
        self._listener = Listener(port, tls, self._serve)
        self._closed = threading.Event()
        self._collect_seconds = lease_seconds / 4 if lease_seconds else COLLECT_SECONDS
        self._collector = threading.Thread(target=self._collect_until_closed, daemon=True)

    def __enter__(self) -> "PracticeServer":
        self._collector.start()
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._closed.set()
        self._listener.close()
        self.clear_faults()
        self._collector.join()

    # Looking

    @property
    def origin(self) -> str:
        return f"{'https' if self._tls else 'http'}://{HOST}:{self._listener.port}"

    @property
    def url(self) -> str:
        return self.origin + API_PREFIX

    @property
    def runners(self) -> list[Runner]:
        with self._changed:
            return list(self._registry.runners.values())

    @property
    def jobs(self) -> list[Job]:
        with self._changed:
            return list(self._queue.jobs.values())

    @property
    def open_claims(self) -> list[Call]:
        with self._changed:
            return list(self._endpoints.open_claims)

    def calls_to(self, route: str) -> list[Call]:
        _check_route(route)
        with self._changed:
            return [call for call in self.calls if route in ("*", call.route)]

    def wait_for(self, predicate: Callable[[], T], timeout: float = 10.0) -> T:
        """Returns the predicate's first true value, or raises TimeoutError.

        The predicate runs under the Server's lock, so it must be quick. It is tried after every
        change, and now and then besides, in case it looks at something else.
        """
        deadline = time.monotonic() + timeout
        with self._changed:
            while not (value := predicate()):
                if time.monotonic() >= deadline:
                    latest = [(call.route, call.code or call.status) for call in self.calls[-10:]]
                    raise TimeoutError(f"not true after {timeout} s; the latest calls: {latest}")
                self._changed.wait(RECHECK_SECONDS)
            return value

    # What people do

    def approve(self, fingerprint: str) -> None:
        with self._changing():
            runner = self._registry.runners[fingerprint]
            if runner.state == "revoked":
                raise ValueError("a revoked key cannot be approved again")
            runner.state = "approved"

    def revoke(self, fingerprint: str) -> None:
        with self._changing():
            runner = self._registry.runners[fingerprint]
            runner.state = "revoked"
            self._queue.take_back_from(runner)

    def submit(
        self,
        source: bytes,
        file_name: str,
        language: str | None,
        package: bytes | Path | None,
        *,
        problem_type: str = "standard-io@1",
        config: Any = None,
        problem_version_props: Any = None,
        external: bool = False,
        tags: Sequence[str] = (),
    ) -> Job:
        stored_source = StoredFile(source, file_name, "application/octet-stream")
        stored_package = None if package is None else self._store_package(package)
        with self._changing():
            job = Job(
                number=self._queue.next_number(),
                problem_type=problem_type,
                source=stored_source,
                package=stored_package,
                props=without_absent({"type": problem_type, "language": language}),
                problem_version_props=problem_version_props,
                config=config,
                external=external,
                tags=list(tags),
            )
            self._queue.add(job)
        return job

    def submit_trial(self, package: bytes | Path, *, problem_type: str = "standard-io@1") -> Trial:
        trial = Trial(problem_type, _package_file(package))
        with self._changing():
            self._trials.trials[trial.id] = trial
        return trial

    def cancel(self, job: Job) -> None:
        """From now on, the job's holder is refused with `job.state`."""
        with self._changing():
            self._queue.cancel(job)

    def forget(self, job: Job) -> None:
        """From now on, the job's holder is refused with `not_found`."""
        with self._changing():
            self._queue.forget(job)

    def set_maintenance(self, level: str | None, retry_after: int | None = None) -> None:
        """Any level but "draining" closes the Server, and None opens it."""
        with self._changing():
            window = {"level": level, "since": timestamp(self._clock.now()), "reason": "practice"}
            self._endpoints.maintenance = window if level else None
            self._endpoints.maintenance_retry_after = retry_after

    # What time and bad luck do

    def advance_clock(self, seconds: float) -> None:
        with self._changing():
            self._clock.offset += seconds

    def expire_lease(self, work: Job | Trial, collect: bool = True) -> None:
        """Without `collect` the lease has run out, but can be renewed until the next collection."""
        with self._changing():
            assert work.lease is not None
            work.lease.expires_at = self._clock.now()
            if collect:
                self._collect_expired()

    def restart(self) -> None:
        """Drops all connections and forgets tokens and nonces. Jobs and Runners stay."""
        with self._changing():
            self._listener.drop_connections()
            self._registry.forget_sessions()

    def stop(self) -> None:
        """Like `restart`, but connections are refused until `start`."""
        self._listener.close()
        self._listener = Listener(self._listener.port, self._tls, self._serve)
        self.restart()

    def start(self) -> None:
        self._listener.open()

    def inject(
        self,
        route: str,
        fault: Fault,
        times: int | None = 1,
        when: Callable[[Call], bool] | None = None,
    ) -> Injection:
        """Spoils the next `times` calls (None: all) on `route` ("*": any) that satisfy `when`."""
        _check_route(route)
        injection = Injection(route, fault, times, when)
        with self._changed:
            self._injections.append(injection)
        return injection

    def clear_faults(self) -> None:
        with self._changed:
            while self._injections:
                self._injections.pop().clear()

    @contextlib.contextmanager
    def _changing(self) -> Iterator[None]:
        with self._changed:
            yield
            self._changed.notify_all()

    def _store_package(self, package: bytes | Path) -> StoredFile:
        """Jobs with the same package share its file, as those of one problem version do."""
        file = _package_file(package)
        return self._packages.setdefault(file.sha256, file)

    def _collect_until_closed(self) -> None:
        while not self._closed.wait(self._collect_seconds):
            with self._changing():
                self._collect_expired()

    def _collect_expired(self) -> None:
        self._queue.collect_expired()
        self._trials.collect_expired()

    def _serve(self, request: Request) -> Response | None:
        route, target_id = find_route(request.method, request.path)
        call = Call(route, request.path, request.headers, peek_at_body(request), target_id)

        def handle() -> Response:
            with self._changing():
                return _record(call, self._endpoints.answer(request, call))

        with self._changing():
            self.calls.append(call)
            if self._kept_calls and len(self.calls) > 2 * self._kept_calls:
                del self.calls[:-self._kept_calls]
            fault = self._take_fault(call)
        if fault is None:
            return handle()
        response = fault.apply(handle)
        with self._changing():
            return response and _record(call, response)

    def _take_fault(self, call: Call) -> Fault | None:
        self._injections = [each for each in self._injections if not each.cleared]
        for injection in self._injections:
            if injection.matches(call):
                injection.hits += 1
                call.faulted = True
                return injection.fault
        return None


def _package_file(package: bytes | Path) -> StoredFile:
    file = StoredFile(package, "package.zip", "application/zip")
    if file.size > MAX_FILE_BYTES:
        raise ValueError(f"the Server stores no file over {MAX_FILE_BYTES} bytes")
    return file


def _record(call: Call, response: Response) -> Response:
    call.status = response.status
    call.code = response.code
    return response


def _check_route(route: str) -> None:
    if route != "*" and route not in ROUTES:
        raise ValueError(f"no route is named {route!r}; there are: {', '.join(ROUTES)}")
