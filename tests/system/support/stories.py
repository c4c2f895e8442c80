"""Finished jobs, written into Redis as the first release filed them: without an index."""

import json
import time


def now_ms():
    return int(time.time() * 1000)


def story(submission, ended_at, verdict="Accepted", backend="judge", job=None, **members):
    """`verdict=None` makes it a failure."""
    report = {"verdict": verdict, "score": 100.0, "maxScore": 100.0}
    if verdict is None:
        report = {"infrastructureFailure": True, "failureReason": members.pop("reason", "no luck")}
    return {
        "jobId": job or f"job-of-{submission}",
        "submissionId": submission,
        "problemType": "standard-io@1",
        "language": "python3",
        "state": "delivered" if verdict else "failed",
        "backend": backend,
        "claimedAt": ended_at - 50,
        "endedAt": ended_at,
        "report": report,
        "steps": [{"at": ended_at, "state": "judging", "note": "on it", "backend": backend}],
        **members,
    }


def file_stories(client, stories):
    with client.pipeline(transaction=False) as pipeline:
        for each in stories:
            submission = each["submissionId"]
            text = json.dumps(each, separators=(",", ":"))
            pipeline.rpush(f"aj:history:{submission}", text)
            pipeline.expire(f"aj:history:{submission}", 90 * 86400)
            pipeline.set(f"aj:index:ended:{each['jobId']}", submission, ex=90 * 86400)
            if each["state"] == "failed":
                fields = {"event": "job", "jobId": each["jobId"], "submissionId": submission}
                pipeline.xadd("aj:failures", {**fields, "state": "failed"})
        pipeline.execute()
