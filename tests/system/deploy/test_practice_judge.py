"""The practice judge, driven directly as the `command` adapter would drive it."""

import contextlib
import io
import json
import os
import shutil
import signal
import socket
import subprocess
import uuid
import zipfile
from pathlib import Path

import pytest

from practice import samples
from practice.executor import JudgeFault
from practice.executor.languages import SYSTEM_PATH, Language, installed_languages
from practice.executor.limits import Breach, Usage, run_limits
from practice.executor.program import Program
from practice.executor.sandbox import PROBES_FOLDER, bubblewrap_trouble
from practice.samples import SAMPLES
from support import cli
from support.packages import make_package
from support.waiting import wait_until

JUDGE = samples.REPOSITORY / "deploy/practice/judge.py"
MIB = 1 << 20
HEADERS = "".join(f"#include <{name}.h>\n" for name in ("stdio", "stdlib", "string", "unistd"))

sandboxed = pytest.mark.skipif(bubblewrap_trouble() is not None, reason="bubblewrap cannot run")


class Judge:
    def __init__(self, folder):
        self.folder = folder
        self.env = {"PATH": os.environ["PATH"]}

    def break_bubblewrap(self):
        stand_in = self.folder / "bwrap"
        stand_in.write_text("#!/bin/sh\necho 'no user namespaces' >&2\nexit 1\n")
        stand_in.chmod(0o755)
        self.env["PATH"] = f"{self.folder}:{self.env['PATH']}"

    def describe_run(self, name="run", stdin=b"", **changes):
        (self.folder / f"{name}.in").write_bytes(stdin)
        return {
            "id": name,
            "stdin": str(self.folder / f"{name}.in"),
            "stdout": str(self.folder / f"{name}.out"),
            "argv": [],
            "files": [],
            "timeMs": 5000,
            "memoryBytes": 64 * MIB,
            "outputBytes": MIB,
            **changes,
        }

    def start(self, language, source, runs, **members):
        (self.folder / "source").write_bytes(source)
        request = {"language": language, "source": str(self.folder / "source"), "runs": runs}
        (self.folder / "request").write_text(json.dumps({**request, **members}))
        with open(self.folder / "request") as stdin:
            return subprocess.Popen(
                [JUDGE], cwd=self.folder, env=self.env, text=True,
                stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            )

    def answer(self, language, source, runs=(), **members):
        process = self.start(language, source, runs, **members)
        answer, complaint = process.communicate()
        assert process.returncode == 0, complaint
        return json.loads(answer)

    def complaint(self, language, source, runs=(), **members):
        process = self.start(language, source, runs, **members)
        answer, complaint = process.communicate()
        assert (process.returncode, answer) == (1, "")
        return complaint

    def run(self, language, source, **run):
        return self.answer(language, source, [self.describe_run(**run)])["runs"][0]

    def run_c(self, body, **run):
        return self.run("c11-gcc", c_program(body), **run)

    def describe_interactor(self, source):
        (self.folder / "interactor").write_bytes(source)
        return {"language": "python3", "source": str(self.folder / "interactor"), "trusted": True}

    def interact(self, solution, interactor, **changes):
        """The interactor is given the file of the test, and the one that `output` reads."""
        run = self.describe_run(stdin=b"21")
        given, answer = run.pop("stdin"), run.pop("stdout")
        side = {**run, "argv": [given, answer], "files": [given], "answer": answer}
        runs = [{**run, "interactor": side, **changes}]
        described = self.describe_interactor(interactor)
        return self.answer("python3", solution, runs, interactor=described)["runs"][0]

    def output(self, name="run"):
        return (self.folder / f"{name}.out").read_bytes()


@pytest.fixture
def judge(tmp_path):
    return Judge(tmp_path)


def c_program(body):
    return f"{HEADERS}int main(int argc, char **argv) {{ {body} }}".encode()


def processes_running(marker):
    """The compiled programs, without their sandboxes, whose first argument is `marker`."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if path.read_bytes().split(b"\0")[1:2] == [marker.encode()]:
                found.append(path)
    return found


def verdict_of(judge, run):
    if run["status"] != "exited":
        limits = {"timeLimit": "Time limit exceeded", "memoryLimit": "Memory limit exceeded"}
        return limits[run["status"]]
    if run["exitCode"] != 0:
        return "Runtime error"
    expected = (samples.PACKAGE_FOLDER / f"tests/{run['id']}.out").read_bytes()
    return "Accepted" if judge.output(run["id"]) == expected else "Wrong answer"


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_gets_its_verdict_and_score(judge, name):
    sample = SAMPLES[name]
    inputs = sorted(samples.PACKAGE_FOLDER.glob("tests/*.in"))
    runs = [judge.describe_run(path.stem, path.read_bytes(), timeMs=500) for path in inputs]
    answer = judge.answer(sample.language, sample.source, runs)
    if sample.verdict == "Compilation error":
        assert "/src/main.cpp:" in answer["compileError"]
        return
    verdicts = {run["id"]: verdict_of(judge, run) for run in answer["runs"]}
    failed = {test: verdict for test, verdict in verdicts.items() if verdict != "Accepted"}
    failed_groups = {test[0] for test in failed}
    assert next(iter(failed.values()), "Accepted") == sample.verdict
    assert 40 * ("1" not in failed_groups) + 60 * ("2" not in failed_groups) == sample.score


def test_the_package_has_its_files_at_the_root():
    names = zipfile.ZipFile(io.BytesIO(samples.zip_package())).namelist()
    assert names[:3] == ["config.yml", "tests/0a.in", "tests/0a.out"]


@sandboxed
class TestBuilding:
    @pytest.mark.parametrize("language", installed_languages())
    def test_every_installed_language_works(self, judge, language):
        source = b"exit(7)" if "py" in language else b"int main(void) { return 7; }\n"
        assert judge.run(language, source, memoryBytes=256 * MIB)["exitCode"] == 7

    def test_the_standard_is_the_one_asked_for(self, judge):
        source = b"int main(void) { return 0; } // not C89\n"
        assert "/src/main.c:1" in judge.answer("c89-gcc", source)["compileError"]

    def test_a_python_syntax_error_is_a_compile_error(self, judge):
        assert "/out/program.py" in judge.answer("python3", b"def")["compileError"]

    def test_the_compiler_s_messages_are_capped(self, judge):
        messages = judge.answer("c11-gcc", b"#error " + b"x" * 300_000)["compileError"]
        assert len(messages) < 257 << 10 and messages.endswith("output limit.\n")

    @pytest.mark.parametrize("compiler, cause", [
        ("no-such-compiler", "No such file"), ("false", "fails on an empty program"),
    ])
    def test_a_broken_compiler_is_no_compile_error(self, tmp_path, compiler, cause):
        language = Language("src/main.c", [compiler], [], "")
        with pytest.raises(JudgeFault, match=cause):
            Program(tmp_path, language, b"").build()


@sandboxed
class TestStatus:
    def test_an_exit_code_is_no_signal(self, judge):
        run = judge.run_c("return 139;")
        assert (run["status"], run["exitCode"]) == ("exited", 139)

    def test_a_signal(self, judge):
        run = judge.run_c("abort();")
        assert (run["status"], run["signal"]) == ("signalled", signal.SIGABRT)

    def test_a_time_limit_keeps_what_was_written(self, judge):
        run = judge.run_c('puts("early"); fflush(stdout); for (;;);', timeMs=100)
        assert (run["status"], run["limit"], judge.output()) == ("timeLimit", "cpu", b"early\n")
        assert run["timeMs"] > 2100

    def test_a_child_s_time_counts(self, judge):
        assert judge.run_c("if (fork()) pause(); for (;;);", timeMs=100)["limit"] == "cpu"

    def test_idling(self, judge):
        run = judge.run_c("pause();", timeMs=50)
        assert (run["status"], run["limit"]) == ("timeLimit", "idle")

    def test_the_wall_limit_is_five_times_the_limit_and_two_seconds(self):
        limits = run_limits(time_ms=1000, memory_bytes=MIB, output_bytes=MIB)
        assert limits.breach(Usage(cpu_seconds=1, wall_seconds=15)) is None
        assert limits.breach(Usage(cpu_seconds=1, wall_seconds=15.01)) is Breach.WALL

    def test_a_run_may_go_two_seconds_over_its_time(self):
        limits = run_limits(time_ms=1000, memory_bytes=MIB, output_bytes=MIB)
        assert limits.breach(Usage(cpu_seconds=3)) is None
        assert limits.breach(Usage(cpu_seconds=3.001)) is Breach.CPU

    def test_memory_is_the_program_s_own(self, judge):
        assert 0 < judge.run_c("return 0;")["memoryBytes"] < 4 * MIB
        run = judge.run_c("static char a[20 << 20]; memset(a, 1, sizeof a); return a[argc];")
        assert 19 * MIB < run["memoryBytes"] < 24 * MIB

    @pytest.mark.parametrize("count, status", [(1000, "exited"), (1001, "outputLimit")])
    def test_the_output_limit_is_exact(self, judge, count, status):
        run = judge.run_c(f'printf("%{count}d", 1);', outputBytes=1000)
        assert (run["status"], len(judge.output())) == (status, 1000)

    def test_too_many_processes_are_killed(self, judge):
        run = judge.run_c("for (int i = 0; i < 20 && fork(); i++); pause();")
        assert (run["status"], run["signal"]) == ("signalled", signal.SIGKILL)


@sandboxed
class TestSurroundings:
    def test_input_is_seekable_and_errors_are_dropped(self, judge):
        body = 'fputs("noise", stderr); fseek(stdin, 2, SEEK_SET); putchar(getchar());'
        judge.run_c(body, stdin=b"ab\xff")
        assert judge.output() == b"\xff"

    def test_arguments_files_and_environment(self, judge, tmp_path):
        named, unnamed = tmp_path / "named", tmp_path / "unnamed"
        named.write_text("text")
        unnamed.write_text("secret")
        source = b"import os, sys; _, a, b = sys.argv\n"
        source += b"print(open(a).read(), os.access(a, os.W_OK), os.path.exists(b), os.getenv('T'))"
        paths = [str(named), str(unnamed)]
        judge.run("python3", source, argv=paths, files=paths[:1], env={"T": "1a"})
        assert judge.output() == b"text False False 1a\n"

    def test_there_is_no_network(self, judge):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            source = f"import socket; print(socket.socket().connect_ex({listener.getsockname()}))"
            judge.run("python3", source.encode())
        assert int(judge.output()) != 0

    def test_a_daemon_ends_with_its_run(self, judge):
        marker = str(uuid.uuid4())
        body = "if (!fork()) { setsid(); sleep(60); } usleep(50000);"
        assert judge.run_c(body, argv=[marker])["exitCode"] == 0
        assert processes_running(marker) == []


INTERACTOR = b"""
import os, sys
print(open(sys.argv[1]).read(), flush=True)
os.close(1)
open(sys.argv[2], "w").write(sys.stdin.read())
"""


@sandboxed
class TestInteractors:
    def test_each_side_hears_the_other_and_its_end(self, judge):
        run = judge.interact(b"import sys; print(2 * int(sys.stdin.read()))", INTERACTOR)
        assert (run["exitCode"], run["interactor"]["exitCode"], judge.output()) == (0, 0, b"42\n")

    def test_the_solution_sees_nothing_of_the_interactor(self, judge):
        solution = f"""if True:
            import glob, os
            commands = [open(path).read() for path in glob.glob("/proc/[0-9]*/cmdline")]
            print(os.path.exists("{judge.folder}"), any("run.in" in line for line in commands))
            input()"""
        judge.interact(solution.encode(), INTERACTOR)
        assert judge.output() == b"False False\n"

    def test_each_side_has_its_own_limits(self, judge):
        run = judge.interact(b"while True: pass", INTERACTOR, timeMs=200)
        assert (run["status"], run["interactor"]["status"]) == ("timeLimit", "exited")

    def test_one_that_does_not_compile_is_not_the_solution_s_fault(self, judge):
        answer = judge.answer("python3", b"", interactor=judge.describe_interactor(b"def"))
        assert list(answer) == ["interactorCompileError"]


@sandboxed
class TestRecipes:
    @pytest.mark.parametrize("language, tool, extension", [
        ("java", "javac", "java"), ("pascal", "fpc", "pas"), ("go", "go", "go"),
        ("rust", "rustc", "rs"), ("javascript", "node", "js"), ("csharp", "mcs", "cs"),
        ("php", "php", "php"), ("ruby", "ruby", "rb"),
    ])
    def test_a_built_in_language_passes_its_probe(self, tmp_path, language, tool, extension):
        if not shutil.which(tool, path=SYSTEM_PATH):
            pytest.skip(f"{tool} is not installed")
        backend = {"name": "b", "adapter": "command", "kind": "executor", "command": [str(JUDGE)]}
        config = cli.write_config(
            tmp_path, jobs={"patience": "1s"}, backends=[{**backend, "languages": [language]}]
        )
        given = bytes(range(32, 256)) + b"\n"
        package = make_package({"1a": (given, str(sum(given)))}, time_ms=10_000)
        probe = PROBES_FOLDER / f"probe.{extension}"
        answer = cli.judge(config, package, probe.read_bytes(), language, file_name=probe.name)
        assert answer.get("verdict") == "Accepted", answer

    def test_the_lines_find_their_files_and_the_memory_limit(self, judge):
        recipe = {"file": "a.sh", "build": "cp a.sh program", "start": "exec sh program"}
        judge.answer("sh", b"echo $AJ_MEMORY_MIB", [judge.describe_run()], recipe=recipe)
        assert judge.output() == b"64\n"

    def test_a_failed_build_is_a_compile_error_unless_a_tool_is_missing(self, judge):
        recipe = {"file": "a.sh", "build": "sh -n a.sh", "start": "true"}
        assert "a.sh" in judge.answer("sh", b"fi", recipe=recipe)["compileError"]
        recipe["build"] = "no-such-compiler a.sh"
        assert "no-such-compiler" in judge.complaint("sh", b"", recipe=recipe)


@pytest.mark.parametrize("bubblewrap_works", [True, False])
def test_a_run_ends_when_the_judge_is_killed(judge, bubblewrap_works):
    if not bubblewrap_works:
        judge.break_bubblewrap()
    marker = str(uuid.uuid4())
    endless = judge.describe_run(stdin=b"0 99999999999", argv=[marker], timeMs=60_000)
    with judge.start("c11-gcc", SAMPLES["time_limit.c"].source, [endless]) as process:
        wait_until(lambda: processes_running(marker))
        process.kill()
    wait_until(lambda: not processes_running(marker))


class TestWithoutBubblewrap:
    @pytest.fixture(autouse=True)
    def broken_bubblewrap(self, judge):
        judge.break_bubblewrap()

    @pytest.mark.parametrize("name", ["accepted.c", "accepted.py"])
    def test_a_sample_runs(self, judge, name):
        judge.run(SAMPLES[name].language, SAMPLES[name].source, stdin=b"2 3\n")
        assert judge.output() == b"5\n"

    def test_a_probe_builds(self, judge):
        assert judge.answer("python3", (PROBES_FOLDER / "probe.py").read_bytes())["runs"] == []

    def test_the_probe_of_an_unofficial_language_builds(self, judge):
        recipe = {"file": "main.rb", "build": "cp main.rb program", "start": "true"}
        source = (PROBES_FOLDER / "probe.rb").read_bytes()
        assert judge.answer("ruby", source, recipe=recipe)["runs"] == []

    def test_a_strange_interactor_is_refused(self, judge):
        interactor = judge.describe_interactor(INTERACTOR)
        complaint = judge.complaint("python3", SAMPLES["accepted.py"].source, interactor=interactor)
        assert "only the bundled samples" in complaint

    def test_anything_else_is_refused(self, judge):
        complaint = judge.complaint("python3", SAMPLES["accepted.py"].source + b"\n")
        assert "only the bundled samples" in complaint and "no user namespaces" in complaint


@pytest.mark.parametrize("language, runs, cause", [
    ("cobol", [], "unknown language"), ("python3", [{}], "no executor's request"),
])
def test_a_bad_request_is_a_failure(judge, language, runs, cause):
    assert cause in judge.complaint(language, SAMPLES["accepted.py"].source, runs)
