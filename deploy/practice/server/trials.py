"""Trials: packages whose model solutions a Runner measures, in a queue of their own."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .clock import Clock, timestamp
from .documents import Document
from .files import StoredFile
from .job_queue import MAX_DELIVERIES
from .jobs import Lease, check_holder, check_token_form, new_id
from .messages import JsonObject, Refusal
from .runners import Runner


@dataclass(eq=False)
class Trial:
    problem_type: str
    package: StoredFile = field(repr=False)

    id: str = field(default_factory=new_id)
    state: str = "queued"  # queued, running, completed or failed
    lease: Lease | None = field(default=None, repr=False)  # only while it is running
    deliveries: int = 0
    renewals: int = 0
    duplicate_reports: int = 0
    measurement: Any = None  # parsed
    failure_reason: str | None = None

    @property
    def finished(self) -> bool:
        return self.state in ("completed", "failed")


class TrialQueue:
    """The same in every generation. A trial has no tags, and cannot be released."""

    def __init__(self, clock: Clock, expiry: Callable[[int | None], float]) -> None:
        self.trials: dict[str, Trial] = {}
        self._clock = clock
        self._expiry = expiry

    def claim(self, runner: Runner, lease_seconds: int | None) -> JsonObject | None:
        trial = next((trial for trial in self.trials.values() if _suits(trial, runner)), None)
        if trial is None:
            return None
        trial.state = "running"
        trial.lease = Lease(runner, self._expiry(lease_seconds))
        trial.deliveries += 1
        return {
            **_lease_document(trial, trial.lease),
            "problemType": trial.problem_type,
            "packageFileId": trial.package.id,
            "packageSha256": trial.package.sha256,
        }

    def renew(self, runner: Runner, trial_id: str, body: Document) -> JsonObject:
        trial = self._find(trial_id)
        lease = check_holder(trial.lease, runner, body.text("leaseToken"))
        lease.expires_at = max(lease.expires_at, self._expiry(body.optional("leaseSeconds", int)))
        trial.renewals += 1
        return _lease_document(trial, lease)

    def report(self, runner: Runner, trial_id: str, report: Document) -> JsonObject:
        token = report.text("leaseToken")
        trial = self._find(trial_id)
        check_token_form(token)
        duplicate = trial.finished
        if duplicate:
            trial.duplicate_reports += 1
        else:
            check_holder(trial.lease, runner, token)
            _accept(trial, report)
        return {"trialId": trial.id, "state": trial.state, "duplicate": duplicate}

    def readable_file(self, runner: Runner, file_id: str) -> StoredFile | None:
        for trial in self.trials.values():
            if trial.lease and trial.lease.runner is runner and trial.package.id == file_id:
                return trial.package
        return None

    def collect_expired(self) -> None:
        for trial in self.trials.values():
            if trial.lease and trial.lease.expires_at <= self._clock.now():
                _take_back(trial)

    def _find(self, trial_id: str) -> Trial:
        if trial_id not in self.trials:
            raise Refusal(404, "not_found", "no trial has that id")
        return self.trials[trial_id]


def _suits(trial: Trial, runner: Runner) -> bool:
    wanted = trial.problem_type in runner.problem_types and not runner.external
    return trial.state == "queued" and wanted


def _lease_document(trial: Trial, lease: Lease) -> JsonObject:
    expires_at = timestamp(lease.expires_at)
    return {"trialId": trial.id, "leaseToken": lease.token, "leaseExpiresAt": expires_at}


def _accept(trial: Trial, report: Document) -> None:
    if reason := (report.optional("failureReason", str) or "").strip():
        trial.failure_reason = reason
    else:
        trial.measurement = _read_measurement(report)
    trial.state = "failed" if reason else "completed"
    trial.lease = None


def _read_measurement(report: Document) -> Any:
    """The real Server stores any text, and its Client then fails to read it."""
    try:
        return json.loads(report.text("measurement"))
    except ValueError as error:
        raise Refusal(422, "validation_failed", "`measurement` holds no JSON") from error


def _take_back(trial: Trial) -> None:
    trial.lease = None
    if trial.deliveries < MAX_DELIVERIES:
        trial.state = "queued"
    else:
        trial.state = "failed"
        trial.failure_reason = f"no result after {trial.deliveries} deliveries"
