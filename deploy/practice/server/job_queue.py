"""The rules of the queue: who gets a job, for how long, and how it ends."""

import bisect
import itertools

from .clock import Clock
from .documents import Document, utf16_length
from .files import StoredFile
from .generation import Generation
from .jobs import Job, Lease, check_holder, check_token_form, new_id
from .messages import JsonObject, Refusal, without_absent
from .runners import Runner

MIN_LEASE_SECONDS = 60
DEFAULT_LEASE_SECONDS = 600
MAX_LEASE_SECONDS = 3600
MAX_DELIVERIES = 5
MAX_FORGIVEN = 3
MAX_VERDICT_LENGTH = 64
MAX_EXTRA_BYTES = 2 << 10
MAX_PROPS_BYTES = 256 << 10
UNTAGGED = ["default"]  # so that a job without tags meets a Runner without tags


class JobQueue:
    def __init__(self, generation: Generation, clock: Clock, fixed_lease: float | None) -> None:
        self.jobs: dict[str, Job] = {}
        self._generation = generation
        self._clock = clock
        self._fixed_lease = fixed_lease
        self._numbers = itertools.count()
        self._queued: list[Job] = []
        self._leases: dict[Job, Lease] = {}

    def next_number(self) -> int:
        return next(self._numbers)

    def add(self, job: Job) -> None:
        self.jobs[job.id] = job
        self._move(job, "queued")

    def cancel(self, job: Job) -> None:
        self._move(job, "cancelled", job.lease)

    def forget(self, job: Job) -> None:
        self.cancel(job)
        del self.jobs[job.id]

    def claim(self, runner: Runner, lease_seconds: int | None) -> Job | None:
        job = next((job for job in self._queued if self._suits(job, runner)), None)
        if job is not None:
            lease = Lease(runner, self.expiry(lease_seconds))
            job.deliveries += 1
            job.lease_tokens.append(lease.token)
            self._move(job, "running", lease)
        return job

    def held(self, runner: Runner, job_id: str, token: str) -> Job:
        """The job that this token holds. A lease that ran out counts until it is collected."""
        job = self._find(job_id)
        lease = check_holder(job.lease, runner, token)
        if job.state != "running":
            raise Refusal(409, "job.state", f"the job is {job.state}")
        lease.used = True
        return job

    def renew(self, job: Job, lease_seconds: int | None) -> float:
        lease = self._leases[job]
        lease.expires_at = max(lease.expires_at, self.expiry(lease_seconds))
        job.renewals += 1
        return lease.expires_at

    def release(self, job: Job) -> None:
        job.releases += 1
        self._take_back(job, forgiven=job.releases <= MAX_FORGIVEN)

    def take_back_from(self, runner: Runner) -> None:
        for job, lease in list(self._leases.items()):
            if lease.runner is runner:
                self._take_back(job, forgiven=False)

    def collect_expired(self) -> None:
        for job, lease in list(self._leases.items()):
            if lease.expires_at <= self._clock.now():
                lost = self._generation.forgives_lost_claims and not lease.used
                job.lost_claims += lost
                self._take_back(job, forgiven=lost and job.lost_claims <= MAX_FORGIVEN)

    def readable_file(self, runner: Runner, file_id: str) -> StoredFile:
        now = self._clock.now()
        for job, lease in self._leases.items():
            if lease.runner is not runner or lease.expires_at <= now:
                continue
            for file in (job.source, job.package, *job.attachments.values()):
                if file is not None and file.id == file_id:
                    lease.used |= file is job.source  # a package may be another job's too
                    return file
        raise Refusal(404, "not_found", "no job that this Runner holds names that file")

    def attach(self, job: Job, file_id: str, name: str) -> None:
        uploads = self._leases[job].runner.uploads
        uploads.require(file_id)
        if name in job.attachments:
            raise Refusal(409, "attempt.file.duplicate", f"`{name}` is attached already")
        job.attachments[name] = uploads.take(file_id)

    def report(self, runner: Runner, job_id: str, report: Document) -> JsonObject:
        token = report.text("leaseToken")
        job = self._find(job_id)
        check_token_form(token)
        duplicate = job.result is not None
        if duplicate:
            job.duplicate_reports += 1
        else:
            self._accept(self.held(runner, job_id, token), report)
        answer = {"resultId": job.result_id, "state": job.state, "duplicate": duplicate}
        return without_absent(answer)

    def expiry(self, asked: int | None) -> float:
        seconds = DEFAULT_LEASE_SECONDS if asked is None else asked
        clamped = min(max(seconds, MIN_LEASE_SECONDS), MAX_LEASE_SECONDS)
        return self._clock.now() + (self._fixed_lease or clamped)

    def _accept(self, job: Job, report: Document) -> None:
        failed = bool(report.optional("infrastructureFailure", bool))
        _check_report(report, failed)
        self._attach_inline(job, report)
        job.reports.append(report.members)
        if failed and self._generation.requeues_failures and job.deliveries < MAX_DELIVERIES:
            self._move(job, "queued")
            return
        job.result = report.members
        job.result_id = new_id()
        job.failure_reason = report.text("failureReason") if failed else None
        self._move(job, "failed" if failed else "completed")

    def _attach_inline(self, job: Job, report: Document) -> None:
        """As on the real Server, a bad entry is skipped in silence."""
        for entry in report.list_of("files", dict) if "files" in report.members else []:
            try:
                self.attach(job, Document(entry).text("fileId"), Document(entry).text("name"))
            except Refusal:
                continue

    def _take_back(self, job: Job, forgiven: bool) -> None:
        if forgiven:
            job.deliveries -= 1
        if job.deliveries < MAX_DELIVERIES:
            self._move(job, "queued")
        else:
            job.failure_reason = f"no result after {job.deliveries} deliveries"
            self._move(job, "failed")

    def _move(self, job: Job, state: str, lease: Lease | None = None) -> None:
        """The one place where a job's state changes, so that both indexes stay true."""
        place = bisect.bisect_left(self._queued, job.number, key=lambda queued: queued.number)
        if self._queued[place:place + 1] == [job]:
            del self._queued[place]
        self._leases.pop(job, None)
        job.state = state
        job.lease = lease
        if state == "queued":
            self._queued.insert(place, job)
        elif state == "running" and lease is not None:
            self._leases[job] = lease

    def _find(self, job_id: str) -> Job:
        if job_id not in self.jobs:
            raise Refusal(404, "not_found", "no job has that id")
        return self.jobs[job_id]

    def _suits(self, job: Job, runner: Runner) -> bool:
        if job.problem_type not in runner.problem_types or job.external != runner.external:
            return False
        shared_tags = set(job.tags or UNTAGGED) & set(runner.tags or UNTAGGED)
        return bool(shared_tags) or not self._generation.matches_tags


def _check_report(report: Document, failed: bool) -> None:
    report.check_opaque("extra", MAX_EXTRA_BYTES)
    report.check_opaque("props", MAX_PROPS_BYTES)
    if failed:
        report.text("failureReason")
        if "score" in report.members:
            raise Refusal(422, "validation_failed", "an infrastructure failure has no score")
        return
    verdict = report.optional("verdict", str) or ""
    if not verdict.strip():
        raise Refusal(422, "result.verdict.missing", "a result needs a `verdict`")
    if utf16_length(verdict) > MAX_VERDICT_LENGTH:
        detail = f"`verdict` is over {MAX_VERDICT_LENGTH} characters"
        raise Refusal(422, "result.verdict.tooLong", detail)
    report.required("score", float)
    report.required("maxScore", float)
    report.text("runnerVersion", longest=64)
