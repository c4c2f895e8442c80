"""The stand-in Jobe gives the answers that were recorded from a real one."""

import json
import urllib.error
import urllib.parse
import urllib.request

import pytest
from standins.jobe import Jobe
from support.cli import ROOT


def recording(name):
    return json.loads((ROOT / "tests" / "recordings" / "jobe" / f"{name}.json").read_text())


@pytest.fixture
def jobe():
    with Jobe() as standin:
        yield standin


def send(jobe, request):
    message = urllib.request.Request(
        urllib.parse.urljoin(jobe.url, request["path"]),
        data=request["body"] and json.dumps(request["body"]).encode(),
        headers=request["headers"],
        method=request["method"],
    )
    try:
        answer = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(message)
    except urllib.error.HTTPError as refusal:
        answer = refusal
    with answer:
        body, kind = answer.read().decode(), answer.headers["Content-Type"]
    return {
        "status": answer.status,
        "headers": {"Content-Type": kind},
        "body": json.loads(body) if body and "json" in kind else body,
    }


def replay(jobe, name):
    exchange = recording(name)
    return send(jobe, exchange["request"]), exchange["response"]


@pytest.mark.parametrize(
    "names",
    [
        "accepted",
        "binary_output",
        "exit_code_via_runargs",
        "file_missing",
        "file_put file_head input_from_file",
        "input_zero_dropped",
        "nonzero_exit",
        "stderr_only",
        "time_limit",
        "unknown_language",
    ],
)
def test_same_answer(jobe, names):
    for name in names.split():
        got, recorded = replay(jobe, name)
        assert got == recorded


@pytest.mark.parametrize(
    "name, member, words",
    [
        ("compile_error", "cmpinfo", "prog.cpp:1:19: error"),
        ("crash", "stderr", ""),
        ("memory_limit", "stderr", "std::bad_alloc"),
    ],
)
def test_same_answer_but_for_the_machines_wording(jobe, name, member, words):
    got, recorded = replay(jobe, name)
    assert words in got["body"].pop(member) and words in recorded["body"].pop(member)
    assert got == recorded


def test_wrong_key(jobe):
    jobe.api_key = "right"
    got, recorded = replay(jobe, "bad_key")
    assert got == recorded


def test_overload(jobe):
    exchange = recording("overload")
    exchange["request"]["body"]["run_spec"]["sourcecode"] = "!** TESTING OVERLOAD EXCEPTION **!"
    assert send(jobe, exchange["request"]) == exchange["response"]


def test_languages(jobe):
    got, recorded = replay(jobe, "languages")
    assert {"c"} <= dict(got["body"]).keys() <= dict(recorded["body"]).keys()


def test_a_large_request_is_a_server_error(jobe):
    request = recording("accepted")["request"]
    request["body"]["run_spec"]["input"] = "1" * (9 << 20)
    assert send(jobe, request)["status"] == 500


def test_output_is_cut_silently(jobe):
    request = recording("accepted")["request"]
    request["body"]["run_spec"] = {"language_id": "python3", "sourcecode": "print('a' * 3000000)"}
    body = send(jobe, request)["body"]
    assert (body["outcome"], len(body["stdout"])) == (15, 2 * 1_024_000)
