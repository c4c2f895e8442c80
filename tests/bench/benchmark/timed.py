"""timed.py LOG COMMAND: passes a call on to a `command` executor, and logs how long it took."""

import hashlib
import json
import subprocess
import sys
import time
from pathlib import Path

if __name__ == "__main__":
    text = sys.stdin.buffer.read()
    question = json.loads(text)
    source = hashlib.sha256(Path(question["source"]).read_bytes()).hexdigest()
    began = time.monotonic()
    status = subprocess.run(sys.argv[2:], input=text).returncode
    call = {
        "source": source,
        "isProbe": any(run["id"] == "probe" for run in question["runs"]),
        "ms": round(1000 * (time.monotonic() - began)),
    }
    with open(sys.argv[1], "a") as log:
        print(json.dumps(call), file=log)
    sys.exit(status)
