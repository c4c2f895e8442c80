"""The stand-in Judge0 gives the answers that were recorded from a real one.

To record again, name a real Judge0 with cgroups and delete tests/recordings/judge0/1.13.1.json.
"""

import base64
import os

from standins.judge0 import Judge0
from support.packages import zip_of
from support.recordings import as_json, differences, exchange, recording
from support.waiting import wait_until

FIELDS = "status_id,exit_code,exit_signal,time,wall_time,memory,stdout,compile_output,message"
MEASURED = {"token", "time", "wall_time", "memory"}
C, PYTHON, MULTI_FILE = 50, 71, 89


def encoded(data):
    return base64.b64encode(data).decode()


def scripts(**files):
    return {"language_id": MULTI_FILE, "additional_files": encoded(zip_of(files))}


def plain(language, source):
    return {"language_id": language, "source_code": encoded(source)}


SUBMISSIONS = {
    "any bytes": scripts(run="cat") | {"stdin": encoded(bytes(range(256)))},
    "no output": scripts(run="true"),
    "exit code": scripts(run="exit 3"),
    "signal of the script": scripts(run="kill -SEGV $$"),
    "signal of its child": scripts(run="sh -c 'kill -SEGV $$'"),
    "processor time": scripts(run="while :; do :; done") | {"cpu_time_limit": 0.1},
    "wall time": scripts(run="sleep 9") | {"wall_time_limit": 1},
    "memory": scripts(run="tail /dev/zero") | {"memory_limit": 32768},
    "memory of the script": scripts(run="exec tail /dev/zero") | {"memory_limit": 32768},
    "output limit": scripts(run="yes") | {"max_file_size": 1},
    "compiler's words": scripts(compile="echo warning >&2", run="echo ok"),
    "not compiled": scripts(compile="echo error; exit 1", run="true"),
    "plain crash": plain(C, b"int main(void) { *(volatile int *)0 = 1; }"),
    "plain script": plain(PYTHON, b"print(42)"),
    "unknown language": plain(404, b"x"),
    "blank source": plain(C, b" \n"),
    "above a maximum": scripts(run="true") | {"memory_limit": 512001},
    "options for a script": plain(PYTHON, b"x") | {"compiler_options": "-O2"},
}


def send(url, path, body=None, method="GET"):
    return exchange("POST" if body else method, f"{url}/{path}", body and as_json(body))


def converse(url):
    def result(token):
        answer = send(url, f"submissions/batch?tokens={token}&base64_encoded=true&fields={FIELDS}")
        return answer["body"]["submissions"][0]["status_id"] > 2 and answer

    paths = "about", "config_info", "submissions/none", "submissions/batch?tokens=none"
    answers = {path: send(url, path) for path in paths}
    for name, submission in SUBMISSIONS.items():
        answers[name] = send(url, "submissions?base64_encoded=true", submission)
        if token := answers[name]["body"].get("token"):
            answers[f"{name}, result"] = wait_until(lambda: result(token))
    token = answers["no output"]["body"]["token"]
    answers["delete"] = send(url, f"submissions/{token}", method="DELETE")
    return answers


def test_same_answers():
    url = os.environ.get("AJ_TEST_JUDGE0_URL")
    recorded = recording("judge0/1.13.1", url and converse(url))
    with Judge0() as judge0:
        assert differences(converse(judge0.url), recorded, MEASURED) == []
