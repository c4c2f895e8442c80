"""`judging.stop_early` and kept builds, on the practice judge."""

import json
import string

import pytest
from practice.gateway import JUDGE

from support.packages import package_files, zip_of

TESTS = {f"{group}{letter}": (f"{group} {place}", f"{group + place}")
         for group in (0, 1, 2, 3) for place, letter in enumerate(string.ascii_lowercase[:6])}
POINTS = [{"group": group, "points": points} for group, points in enumerate((0, 40, 60, 0))]
CRASHES_IN_GROUP_1 = "a, b = map(int, input().split())\nassert a != 1\nprint(a + b)\n"
CHECKER = "import sys\nprint('OK' if open(sys.argv[2]).read().strip() else 'WRONG')\n"


def package(has_checker=False):
    checker = {"checker": {"source": "check.py", "language": "python3"}} if has_checker else {}
    files = package_files(TESTS, **checker)
    files["config.yml"] = json.dumps({**json.loads(files["config.yml"]), "groups": POINTS})
    return zip_of({**files, "check.py": CHECKER})


def practice_judge(**keys):
    return {"name": "practice", "adapter": "command", "kind": "executor", "command": [str(JUDGE)],
            "languages": ["python3"], "slots": 1, **keys}


def judged(rig, has_checker=False):
    job = rig.submit(CRASHES_IN_GROUP_1, package=package(has_checker))
    assert (rig.verdict(job), job.result["score"]) == ("Runtime error", 60)
    return job, [test for test in job.details["tests"] if test["status"] == "SKIPPED"]


@pytest.mark.parametrize("has_checker", [False, True])
def test_tests_that_can_change_nothing_are_skipped(rig, has_checker):
    rig.start(practice_judge(keeps_builds=True), judging={"stop_early": True})
    job, skipped = judged(rig, has_checker)

    names = "1c 1d 1e 1f 3c 3d 3e 3f"
    assert [test["no"] for test in skipped] == names.split()
    assert all(test.keys() == {"no", "group", "status", "score", "maxScore", "note"}
               and test["score"] == 0 for test in skipped)
    facts = [step["facts"] for step in rig.history(job)[0]["steps"] if "facts" in step]
    assert facts[-1]["outcomes"]["skipped"] == names


@pytest.mark.parametrize("keys, judging",
                         [({"keeps_builds": True}, {}), ({}, {"stop_early": True})])
def test_every_test_runs_by_default_or_where_each_call_would_compile(rig, keys, judging):
    rig.start(practice_judge(**keys), judging=judging)
    assert judged(rig)[1] == []
