"""Turns each call into a use of the rules. Everything here runs under the Server's lock."""

import threading
import time
from collections.abc import Callable

from .clock import Clock, timestamp
from .documents import Document, read_document
from .download import download_response
from .generation import Generation
from .job_queue import JobQueue
from .jobs import Job
from .managers import Managers
from .messages import NO_CONTENT, Call, JsonObject, Refusal, Request, Response, json_response
from .multipart import read_parts
from .routes import API_PREFIX, UNKNOWN
from .runners import Registry, Runner
from .trials import TrialQueue

MAX_WAIT_SECONDS = 300
MAX_BATCH = 512
HANG_UP_CHECK_SECONDS = 0.05


class Endpoints:
    """Has one method `_on_<route>` for each name in routes.ROUTES."""

    def __init__(
        self,
        generation: Generation,
        clock: Clock,
        registry: Registry,
        queue: JobQueue,
        trials: TrialQueue,
        changed: threading.Condition,
    ) -> None:
        self.open_claims: list[Call] = []
        self.maintenance: JsonObject | None = None
        self.maintenance_retry_after: int | None = None
        self.managers = Managers(queue)
        self._generation = generation
        self._clock = clock
        self._registry = registry
        self._queue = queue
        self._trials = trials
        self._changed = changed

    def answer(self, request: Request, call: Call) -> Response:
        if not request.path.startswith(API_PREFIX + "/"):
            return Response(404)  # outside its API the real Server sends no problem document
        try:
            self._check_maintenance(call.route)
            if call.route in (UNKNOWN, *self._generation.missing_routes):
                raise Refusal(404, "not_found")
            endpoint: Callable[[Request, Call], Response] = getattr(self, f"_on_{call.route}")
            return endpoint(request, call)
        except Refusal as refusal:
            return refusal.response()

    def _on_health(self, request: Request, call: Call) -> Response:
        window = {"maintenance": self.maintenance} if self.maintenance else {}
        return json_response({"status": "ok", **window})

    def _on_register(self, request: Request, call: Call) -> Response:
        runner = self._registry.register(read_document(request))
        return json_response(
            {"runnerId": runner.id, "fingerprint": runner.fingerprint, "state": runner.state}
        )

    def _on_challenge(self, request: Request, call: Call) -> Response:
        nonce = self._registry.issue_nonce(read_document(request).text("fingerprint"))
        return json_response({"nonce": nonce.secret, "expiresAt": timestamp(nonce.expires_at)})

    def _on_token(self, request: Request, call: Call) -> Response:
        body = read_document(request)
        token = self._registry.issue_token(
            body.text("fingerprint"), body.text("nonce"), body.text("signature")
        )
        return json_response({"token": token.secret, "expiresAt": timestamp(token.expires_at)})

    def _on_heartbeat(self, request: Request, call: Call) -> Response:
        self._caller(request).heartbeats += 1
        return NO_CONTENT

    def _on_sign_in(self, request: Request, call: Call) -> Response:
        return json_response(self.managers.sign_in(read_document(request)))

    def _on_submission(self, request: Request, call: Call) -> Response:
        self.managers.authenticate(request.headers.get("Authorization", ""))
        return json_response(self.managers.describe(call.target_id))

    def _on_rejudge(self, request: Request, call: Call) -> Response:
        self.managers.authenticate(request.headers.get("Authorization", ""))
        self.managers.rejudge(call.target_id)
        return json_response(self.managers.describe(call.target_id))

    def _on_claim(self, request: Request, call: Call) -> Response:
        self._caller(request)
        body = read_document(request)
        lease_seconds = body.optional("leaseSeconds", int)
        wait_seconds = body.optional("waitSeconds", int) if self._generation.holds_claims else 0
        self.open_claims.append(call)
        self._changed.notify_all()
        try:
            job = self._await_job(request, lease_seconds, min(wait_seconds or 0, MAX_WAIT_SECONDS))
        finally:
            self.open_claims.remove(call)
        return json_response(job.claim_document()) if job else NO_CONTENT

    def _on_lease(self, request: Request, call: Call) -> Response:
        job, body = self._held_job(request, call)
        expires_at = self._queue.renew(job, body.optional("leaseSeconds", int))
        return json_response({
            "jobId": job.id,
            "leaseToken": body.text("leaseToken"),
            "leaseExpiresAt": timestamp(expires_at),
        })

    def _on_leases(self, request: Request, call: Call) -> Response:
        def renew(job: Job, body: Document) -> JsonObject:
            expires_at = self._queue.renew(job, body.optional("leaseSeconds", int))
            return {"leaseExpiresAt": timestamp(expires_at)}

        return self._answer_batch(request, renew)

    def _on_progress(self, request: Request, call: Call) -> Response:
        job, _ = self._held_job(request, call)
        job.progress_calls += 1
        return NO_CONTENT

    def _on_release(self, request: Request, call: Call) -> Response:
        job, _ = self._held_job(request, call)
        self._queue.release(job)
        return NO_CONTENT

    def _on_releases(self, request: Request, call: Call) -> Response:
        def release(job: Job, body: Document) -> JsonObject:
            self._queue.release(job)
            return {}

        return self._answer_batch(request, release)

    def _on_download(self, request: Request, call: Call) -> Response:
        runner = self._caller(request)
        trial_package = self._trials.readable_file(runner, call.target_id)
        file = trial_package or self._queue.readable_file(runner, call.target_id)
        return download_response(file, request.headers)

    def _on_upload(self, request: Request, call: Call) -> Response:
        file = self._caller(request).uploads.store(read_parts(request))
        description = {
            "id": file.id,
            "name": file.file_name,
            "mimeType": file.content_type,
            "sizeBytes": file.size,
            "sha256": file.sha256,
            "createdAt": timestamp(self._clock.now()),
        }
        return json_response(description, 201)

    def _on_attach(self, request: Request, call: Call) -> Response:
        job, body = self._held_job(request, call)
        self._queue.attach(job, body.text("fileId"), body.text("name"))
        return NO_CONTENT

    def _on_attach_to_runner(self, request: Request, call: Call) -> Response:
        runner = self._caller(request)
        body = read_document(request)
        name = body.text("name")
        runner.files[name] = runner.uploads.take(body.text("fileId"))
        return NO_CONTENT

    def _on_report(self, request: Request, call: Call) -> Response:
        runner = self._caller(request)
        return json_response(self._queue.report(runner, call.target_id, read_document(request)))

    def _on_trial_claim(self, request: Request, call: Call) -> Response:
        runner = self._caller(request)
        lease_seconds = read_document(request).optional("leaseSeconds", int)
        claim = None if self.maintenance else self._trials.claim(runner, lease_seconds)
        return json_response(claim) if claim else NO_CONTENT

    def _on_trial_lease(self, request: Request, call: Call) -> Response:
        runner = self._caller(request)
        return json_response(self._trials.renew(runner, call.target_id, read_document(request)))

    def _on_trial_report(self, request: Request, call: Call) -> Response:
        runner = self._caller(request)
        return json_response(self._trials.report(runner, call.target_id, read_document(request)))

    def _check_maintenance(self, route: str) -> None:
        if self.maintenance is None or route == "health":
            return
        if self.maintenance["level"] != "draining" or route == "register":
            detail = "the Server is in a maintenance window"
            raise Refusal(503, "server.maintenance", detail, self.maintenance_retry_after)

    def _caller(self, request: Request) -> Runner:
        return self._registry.authenticate(request.headers.get("Authorization", ""))

    def _held_job(self, request: Request, call: Call) -> tuple[Job, Document]:
        runner = self._caller(request)
        body = read_document(request)
        return self._queue.held(runner, call.target_id, body.text("leaseToken")), body

    def _await_job(self, request: Request, lease_seconds: int | None, wait: int) -> Job | None:
        deadline = time.monotonic() + wait
        while self.maintenance is None and not request.client_is_gone():
            # The caller is looked up every time: it may be revoked while it waits.
            job = self._queue.claim(self._caller(request), lease_seconds)
            remaining = deadline - time.monotonic()
            if job is not None or remaining <= 0:
                return job
            self._changed.wait(min(remaining, HANG_UP_CHECK_SECONDS))
        return None

    def _answer_batch(
        self, request: Request, act: Callable[[Job, Document], JsonObject]
    ) -> Response:
        runner = self._caller(request)
        body = read_document(request)
        entries = [Document(entry) for entry in body.list_of("jobs", dict)]
        if len(entries) > MAX_BATCH:
            raise Refusal(422, "runner.batch.size", f"a batch holds up to {MAX_BATCH} jobs")
        results = []
        for job_id, token in [(entry.text("jobId"), entry.text("leaseToken")) for entry in entries]:
            try:
                job = self._queue.held(runner, job_id, token)
            except Refusal as refusal:
                results.append({"jobId": job_id, "code": refusal.code})
            else:
                results.append({"jobId": job_id, **act(job, body)})
        # The order is not promised, so reversing it exposes a Runner that matches by position.
        return json_response({"results": results[::-1]})
