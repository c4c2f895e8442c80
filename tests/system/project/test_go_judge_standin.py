"""The stand-in go-judge gives the answers that were recorded from a real one.

To record again, name a real go-judge and delete tests/recordings/go-judge/1.12.2.json.
"""

import os

from standins.go_judge import GoJudge
from support.packages import MIB
from support.recordings import as_json, differences, exchange, multipart, recording

SECOND = 1_000_000_000
VARYING = {"time", "runTime", "memory", "kept", "fileStorePath", "cgroupControllers"}
NOTHING = {"content": ""}


def collector(name, limit=100):
    return {"name": name, "max": limit, "pipe": True}


def shell(script, **changes):
    return {
        "args": ["sh", "-c", script],
        "env": ["PATH=/usr/bin:/bin"],
        "files": [NOTHING, collector("out"), collector("errors")],
        "cpuLimit": 20 * SECOND,
        "clockLimit": 60 * SECOND,
        "memoryLimit": 32 * MIB,
        "procLimit": 16,
    } | changes


def pipe(writer, reader):
    return {"in": {"index": writer, "fd": 1}, "out": {"index": reader, "fd": 0}, "proxy": True}


COMMANDS = {
    "both streams": shell("echo out; echo error >&2"),
    "exit code": shell("exit 3"),
    "signal": shell("kill -SEGV $$"),
    "killed": shell("kill -KILL $$"),
    "processor time": shell("while :; do :; done", cpuLimit=SECOND // 5),
    "wall time": shell("exec sleep 60", cpuLimit=SECOND, clockLimit=2 * SECOND),
    "memory": shell("exec tail /dev/zero"),
    "output limit": shell("printf %0200d 0"),
    "output limit and exit code": shell("printf %0200d 0; exit 3"),
    "kept file": shell("echo >kept", copyOutCached=["kept?"]),
    "optional file": shell("true", copyOutCached=["kept?"]),
    "large file": shell("echo 12345 >kept", copyOutCached=["kept?"], copyOutMax=2),
    "cut file": shell(
        "echo 12345 >kept", copyOutCached=["kept?"], copyOutMax=2, copyOutTruncate=True
    ),
    "file in a folder": shell("cat in/text", copyIn={"in/text": {"content": "text"}}),
    "unknown program": shell("", args=["absent"]),
    "unknown file": shell("true", copyIn={"text": {"fileId": "ABSENT22"}}),
}
JOINED = [
    shell(script, files=[None, None, collector("errors")])
    for script in ("echo asked; read answer; echo $answer >&2", "read word; echo $word again")
]


def converse(url, **headers):
    def send(method, path, content=None):
        return exchange(method, url + path, content, **headers)

    answers = {
        name: send("POST", "/run", as_json({"cmd": [cmd]})) for name, cmd in COMMANDS.items()
    }
    joined = {"cmd": JOINED, "pipeMapping": [pipe(0, 1), pipe(1, 0)]}
    answers["joined"] = send("POST", "/run", as_json(joined))
    answers["no command"] = send("POST", "/run", as_json({"cmd": []}))
    answers["config"] = send("GET", "/config")
    file_id = send("POST", "/file", multipart({}, {"file": ("a-name", b"any\0bytes")}))["body"]
    answers["listed name"] = send("GET", "/file")["body"][file_id]
    for when in "stored", "deleted":
        for method in "GET", "DELETE":
            answers[f"{method} a {when} file"] = send(method, f"/file/{file_id}")
    for name in "kept file", "cut file":
        path = "/file/" + answers[name]["body"][0]["fileIds"]["kept"]
        answers[f"{name}, content"] = send("GET", path)
        send("DELETE", path)
    return answers


def test_same_answers():
    url = os.environ.get("AJ_TEST_GO_JUDGE_URL")
    recorded = recording("go-judge/1.12.2", url and converse(url))
    with GoJudge() as judge:
        answers = converse(judge.url, Authorization=f"Bearer {judge.token}")
    assert differences(answers, recorded, VARYING) == []
