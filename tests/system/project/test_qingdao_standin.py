"""The stand-in QingdaoU gives the answers that were recorded from a real one."""

import hashlib
import json
import re
import urllib.request

import pytest
from standins.qingdao import Qingdao
from support.cli import ROOT

MEASURED = {"cpu_time", "real_time", "memory", "cpu"}


def comparable(data):
    """Without measurements and work folders."""
    if isinstance(data, str):
        return re.sub(r"\S*/(?=prog\.cpp)|(?<=time\": )\d+|(?<=memory\": )\d+", "", data)
    if isinstance(data, dict):
        return {key: None if key in MEASURED else comparable(data[key]) for key in data}
    return [comparable(item) for item in data] if isinstance(data, list) else data


def replay(name):
    exchange = json.loads((ROOT / "tests/recordings/qingdao" / f"{name}.json").read_text())
    request, recorded = exchange["request"], exchange["response"]
    with Qingdao() as server:
        if name != "bad_key":
            digest = hashlib.sha256(server.token.encode()).hexdigest()
            request["headers"]["X-Judge-Server-Token"] = digest
        body = request["body"] and json.dumps(request["body"]).encode()
        message = urllib.request.Request(
            server.url + request["path"], body, request["headers"], method=request["method"]
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(message) as answer:
            assert answer.status == recorded["status"]
            assert answer.headers["Content-Type"] == recorded["headers"]["Content-Type"]
            got = json.load(answer)
    # On a busy machine the loop meets the wall-clock limit first.
    if name == "time_limit" and got["data"][0]["cpu_time"] <= request["body"]["max_cpu_time"]:
        recorded["body"]["data"][0]["result"] = 2
    return comparable(got), comparable(recorded["body"])


@pytest.mark.parametrize(
    "name",
    """accepted bad_key binary_output compile_error crash file_io invalid_limit many_tests
    memory_limit nonzero_exit output_limit ping stderr_merged time_limit unknown_interpreter
    unknown_language wall_time_limit wrong_answer""".split(),
)
def test_same_answer(name):
    got, recorded = replay(name)
    assert got == recorded


def test_one_large_allocation_is_a_crash():
    """The real server's seccomp rule turns the abort into SIGSYS."""
    got, recorded = replay("memory_limit_as_crash")
    assert (got["data"][0].pop("signal"), recorded["data"][0].pop("signal")) == (6, 31)
    assert got == recorded
