"""Answers that are too large to parse on the event loop go through a worker, one at a time."""

import json

import pytest

ROWS = [{"no": n, "note": "ż,{"} for n in range(15_000)]


@pytest.mark.parametrize("generation", ["0.0"])
def test_large_claims_and_results_arrive_whole_and_unmixed(rig):
    def behave(question):
        details = {"of": question["text"], "props": question["props"], "rows": ROWS}
        return {"verdict": "Accepted", "score": 1, "maxScore": 1, "details": details}

    judge = rig.judge(kind="grader", slots=4)
    judge.behave = behave
    props = {"language": "python3", "padding": [{}] * 5000}
    jobs = [rig.submit(f"source {n}") for n in range(4)]
    for job in jobs:
        job.props = props
    rig.start(judge)

    for n, job in enumerate(jobs):
        assert rig.verdict(job) == "Accepted"
        details = json.loads(job.attachments["details"].content)
        assert details == {"of": f"source {n}", "props": props, "rows": ROWS}
