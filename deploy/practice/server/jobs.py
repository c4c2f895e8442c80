"""A job: what was submitted, and all that Runners have done with it."""

import json
import uuid
from dataclasses import dataclass, field
from typing import Any

from .clock import timestamp
from .files import StoredFile
from .messages import JsonObject, Refusal, without_absent
from .runners import Runner


def new_id() -> str:
    return str(uuid.uuid4())


@dataclass
class Lease:
    runner: Runner
    expires_at: float
    token: str = field(default_factory=new_id)
    used: bool = False  # a lease that is never used is a claim whose answer was lost


def check_holder(lease: Lease | None, runner: Runner, token: str) -> Lease:
    if lease is None or lease.token != token:
        raise Refusal(403, "runner.lease.stale", "the lease ran out or was replaced")
    if lease.runner is not runner:
        raise Refusal(403, "runner.lease.foreign", "another Runner holds the lease")
    return lease


def check_token_form(token: str) -> None:
    try:
        uuid.UUID(token)
    except ValueError as error:
        raise Refusal(422, "runner.lease.malformed", "`leaseToken` is no UUID") from error


@dataclass(eq=False)
class Job:
    number: int  # its place in the queue, which a redelivery keeps
    problem_type: str
    source: StoredFile = field(repr=False)
    package: StoredFile | None = field(repr=False)
    props: Any
    problem_version_props: Any
    config: Any
    external: bool
    tags: list[str]

    id: str = field(default_factory=new_id)
    submission_id: str = field(default_factory=new_id)
    problem_version_id: str = field(default_factory=new_id, repr=False)
    attempt: int = 1  # each rejudge is a new job of the same submission

    state: str = "queued"  # queued, running, completed, failed or cancelled
    lease: Lease | None = field(default=None, repr=False)
    lease_tokens: list[str] = field(default_factory=list, repr=False)  # one for every claim
    deliveries: int = 0  # the claims that count, so not the forgiven ones
    releases: int = 0
    lost_claims: int = 0
    renewals: int = 0
    progress_calls: int = 0

    attachments: dict[str, StoredFile] = field(default_factory=dict, repr=False)
    reports: list[JsonObject] = field(default_factory=list)  # accepted, and no duplicates
    duplicate_reports: int = 0
    result: JsonObject | None = None  # the report that ended the job
    result_id: str | None = field(default=None, repr=False)
    failure_reason: str | None = None

    @property
    def finished(self) -> bool:
        return self.state in ("completed", "failed")

    @property
    def details(self) -> Any:
        return json.loads(self.attachments["details"].content.decode())

    def claim_document(self) -> JsonObject:
        assert self.lease is not None
        source = {
            "name": "source",
            "fileName": self.source.file_name,
            "fileId": self.source.id,
            "sha256": self.source.sha256,
            "sizeBytes": self.source.size,
        }
        return without_absent({
            "jobId": self.id,
            "submissionId": self.submission_id,
            "attempt": self.attempt,
            "leaseToken": self.lease.token,
            "leaseExpiresAt": timestamp(self.lease.expires_at),
            "problemType": self.problem_type,
            "problemVersionId": self.problem_version_id,
            "packageFileId": self.package.id if self.package else "",
            "packageSha256": self.package.sha256 if self.package else "",
            "files": [source],
            "props": self.props,
            "problemVersionProps": self.problem_version_props,
            "config": self.config,
        })
