"""What `aj-gateway rejudge` needs of the manager's API: signing in, looking, and rejudging."""

import secrets

from .documents import Document
from .job_queue import JobQueue
from .jobs import Job
from .messages import JsonObject, Refusal, without_absent

LOGIN = "manager"


class Managers:
    def __init__(self, queue: JobQueue) -> None:
        self.password = secrets.token_hex(16)
        self.tokens: set[str] = set()
        self._queue = queue

    def sign_in(self, body: Document) -> JsonObject:
        """The member is called `email`, but holds a user name."""
        if (body.text("email"), body.text("password")) != (LOGIN, self.password):
            raise Refusal(401, "unauthorized", "Failed")
        token = secrets.token_urlsafe(32)
        self.tokens.add(token)
        return {"tokenType": "Bearer", "accessToken": token, "expiresIn": 3600}

    def authenticate(self, authorization: str) -> None:
        if authorization.removeprefix("Bearer ") not in self.tokens:
            raise Refusal(401, "unauthorized")

    def attempts(self, submission_id: str) -> list[Job]:
        found = [job for job in self._queue.jobs.values() if job.submission_id == submission_id]
        if not found:
            raise Refusal(404, "not_found", "Submission")
        return found

    def describe(self, submission_id: str) -> JsonObject:
        attempts = self.attempts(submission_id)
        result = attempts[-1].result or {}
        return without_absent({
            "id": submission_id,
            "state": attempts[-1].state,
            "verdict": result.get("verdict"),
            "score": result.get("score"),
            "attempts": len(attempts),
        })

    def rejudge(self, submission_id: str) -> None:
        """Always adds an attempt, at the end of the queue, even while another is under way."""
        last = self.attempts(submission_id)[-1]
        self._queue.add(Job(
            self._queue.next_number(), last.problem_type, last.source, last.package, last.props,
            last.problem_version_props, last.config, last.external, last.tags,
            submission_id=submission_id, problem_version_id=last.problem_version_id,
            attempt=last.attempt + 1,
        ))
