"""Runs the real binary's short commands."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BINARY = Path(os.environ.get("AJ_GATEWAY", ROOT / "build" / "aj-gateway")).resolve()

# A sanitizer's own exit status would otherwise be 1, which is also an expected one.
SANITIZER_STATUS = 99
ENVIRONMENT = {
    "PATH": "/usr/local/bin:/usr/bin:/bin",
    "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}",
    "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:print_stacktrace=1",
}

# Its folder comes first on the gateway's PATH, so that the private Redis is of the same make.
REDIS_SERVER = os.environ.get("AJ_TEST_REDIS_SERVER", "redis-server")
if os.path.dirname(REDIS_SERVER):
    ENVIRONMENT["PATH"] = f"{os.path.dirname(REDIS_SERVER)}:{ENVIRONMENT['PATH']}"

# For commands that never call the Server.
NO_SERVER = {"url": "http://127.0.0.1:9"}


def aj(*arguments, cwd=None, env=None, binary=BINARY):
    """Fails the test if the command crashes. Output that is not UTF-8 fails it too."""
    done = subprocess.run(
        [binary, *map(str, arguments)],
        cwd=cwd,
        env={**ENVIRONMENT, **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert done.returncode in (0, 1, 2), done.stderr
    return done


def write_config(folder, **sections):
    """JSON is YAML too."""
    path = Path(folder) / "aj-gateway.yml"
    path.write_text(json.dumps({"server": NO_SERVER, "state_dir": "state", **sections}, indent=1))
    return path


def judge(config, package, source, language, *options, file_name=None):
    """The JSON answer of `aj-gateway judge`, for a package and a source given as bytes."""
    extension = {"py": "py", "cp": "cpp"}.get(language[:2], "c")
    source_path = config.parent / (file_name or f"main.{extension}")
    source_path.write_bytes(source.encode() if isinstance(source, str) else source)
    package_path = config.parent / "package.zip"
    package_path.write_bytes(package)

    done = aj(
        "judge", package_path, source_path, "--language", language, "--json", "-c", config, *options
    )
    assert done.stdout, done.stderr
    answer = json.loads(done.stdout)
    assert done.returncode == (1 if answer.get("infrastructureFailure") else 0), done.stderr
    return answer


def preloading(library, **variables):
    """The environment for running with a library before all others, even the sanitizer's."""
    options = ENVIRONMENT["ASAN_OPTIONS"] + ":verify_asan_link_order=0"
    return {"LD_PRELOAD": str(library), "ASAN_OPTIONS": options, **variables}
