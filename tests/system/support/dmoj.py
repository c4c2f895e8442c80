"""A `dmoj` backend with its judges: stand-ins, or real ones that AJ_TEST_DMOJ_COMMAND starts."""

import contextlib
import json
import os
import re
import secrets
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from standins.dmoj import DmojJudge

from .waiting import wait_until
from .web import reserved_port

REAL_COMMAND = shlex.split(os.environ.get("AJ_TEST_DMOJ_COMMAND", ""))
REAL_USER = os.environ.get("AJ_TEST_DMOJ_USER")

# The files of test N hold "N N" and their sum.
TESTS = [{"in": f"{n}.in", "out": f"{n}.out"} for n in range(1, 6)]
SUM = [{**test, "points": 1} for test in TESTS[:3]]
BATCHED = [{"points": 40, "batched": TESTS[:3]}, {"points": 60, "batched": TESTS[3:]}]
PROBLEMS = {"sum": SUM, "batched": BATCHED}
LIMITS = {"timeMs": 30000, "memoryBytes": 256 << 20}


def program(step="", **fate):
    """A solution in C that takes `step` before it answers. `fate` tells a stand-in the outcome."""
    headers = "".join(f"#include <{name}.h>\n" for name in ("stdio", "stdlib", "string", "time"))
    return (
        f"// dmoj {json.dumps(fate)}\n{headers}int main(void) {{\n"
        f'long a, b; if (scanf("%ld %ld", &a, &b) != 2) return 9;\n{step}\n'
        'printf("%ld\\n", a + b); return 0; }\n'
    )


RIGHT = program()
SLOW = program("for (time_t end = time(0) + 4; a == 1 && time(0) < end;);")


class RealJudge:
    """Like a supervisor, it starts the judge again whenever that exits by itself."""

    misuse = ()

    def __init__(self, port, name, key, problems, executors, folder=None, certificate=None):
        self.name, self.key = name, key
        self.folder = Path(tempfile.mkdtemp(prefix="dmoj-"))
        self.folder.chmod(0o777)
        (self.folder / "problems").mkdir()
        for problem, cases in problems.items():
            self.add_problem(problem, cases)
        runtime = {"gcc": shutil.which("gcc"), "g++17": shutil.which("g++")}
        runtime["gcc11"] = runtime["gcc"]
        roots = filter(None, [self.folder / "problems", folder])
        settings = {
            "id": name,
            "key": key,
            "problem_storage_globs": [f"{root}/*" for root in roots],
            "runtime": {**runtime, "python3": sys.executable},
            "tempdir": str(self.folder),
            "compiler_time_limit": 50,
        }
        (self.folder / "judge.yml").write_text(json.dumps(settings))
        self._log = self.folder / "judge.log"
        self._log.touch()
        self._command = [*REAL_COMMAND, "-c", "judge.yml", "-p", str(port), "--no-ansi"]
        self._command += ["--skip-self-test", "-e", ",".join(executors), "127.0.0.1"]
        if certificate:
            self._command += ["--secure", "-T", shutil.copy(certificate, self.folder)]

    def _logged(self, pattern):
        return re.findall(pattern, self._log.read_text(errors="replace"))

    @property
    def accepted(self):
        return [int(number) for number in self._logged(r"Accept submission: (\d+)")]

    @property
    def stopped(self):
        return [int(number) for number in self._logged(r"abortion request for (\d+)")]

    @property
    def refusals(self):
        return len(self._logged(r"Authentication as .* failed"))

    def start(self):
        self.is_killed = False
        self._supervisor = threading.Thread(target=self._supervise)
        self._supervisor.start()

    def _supervise(self):
        while not self.is_killed:
            with self._log.open("ab") as log:
                process = subprocess.Popen(
                    self._command,
                    cwd=self.folder,
                    env={"PATH": os.environ["PATH"], "HOME": str(self.folder), "LANG": "C.UTF-8"},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    user=REAL_USER,
                    start_new_session=True,
                )
            wait_until(lambda: self.is_killed or process.poll() is not None, timeout=3600)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def kill(self):
        self.is_killed = True
        self._supervisor.join()

    def remove(self):
        print(self._log.read_text(errors="replace")[-10000:])
        shutil.rmtree(self.folder)

    def hold(self):
        """SLOW holds itself."""

    release = hold

    def add_problem(self, name, cases):
        draft = self.folder / "draft"
        draft.mkdir()
        for n, test in enumerate(TESTS, 1):
            (draft / test["in"]).write_text(f"{n} {n}\n")
            (draft / test["out"]).write_text(f"{2 * n}\n")
        (draft / "init.yml").write_text(json.dumps({"test_cases": cases}))
        draft.rename(self.folder / "problems" / name)


class Bridge:
    def __init__(self, rig, kind):
        self.rig = rig
        self.kind = {"stand-in": DmojJudge, "real": RealJudge}[kind]
        self.port = rig.enter_context(reserved_port())
        self.keys = {name: secrets.token_hex(16) for name in ("one", "two")}

    def backend(self, ids=("one", "two"), **keys):
        judges = [{"id": name, "key": self.keys[name]} for name in ids]
        listen = f"127.0.0.1:{self.port}"
        return {"name": "dmoj", "adapter": "dmoj", "listen": listen, "judges": judges, **keys}

    def configure(self, jobs=None, **keys):
        return self.rig.configure(self.backend(**keys), jobs=jobs)

    def start(self, **options):
        return self.configure(**options).start()

    def judge(self, name="one", key=None, problems=PROBLEMS, executors=("C", "PY3"), **more):
        judge = self.kind(self.port, name, key or self.keys[name], problems, executors, **more)
        self.rig.callback(self._dismiss, judge)
        judge.start()
        return judge

    def _dismiss(self, judge):
        judge.kill()
        if self.kind is RealJudge:
            judge.remove()
        assert not judge.misuse

    def submit(self, source=RIGHT, problem="sum", language="c99-gcc", config=None, **props):
        """Its time limit is long unless it says otherwise, for the sake of a loaded machine."""
        remote = {"judge": "dmoj", "problem": problem}
        return self.rig.server.submit(
            source.encode() if isinstance(source, str) else source,
            "main.c",
            language,
            None,
            problem_type="standard-io@remote",
            problem_version_props={"remote": remote, "limits": LIMITS, **props},
            config=config,
        )

    def wait_for_slots(self, count):
        wait_until(lambda: self.rig.redis.hget("aj:backend:dmoj", "slots") == str(count))
