"""The `command` adapter, with small scripted judges behind `aj-gateway judge`."""

import json
import re
import signal
import string
import sys
import textwrap
from pathlib import Path

import pytest

from support.cli import BINARY, ROOT, aj, judge, write_config
from support.packages import MIB, make_package, package_files, zip_of
from support.waiting import is_gone, wait_until

SOURCE = "print(input())\n"
PACKAGE = make_package({"1a": ("1\n", "1\n")})
ACCEPTED = {"verdict": "Accepted", "score": 1, "maxScore": 1}
PATIENT = {"patience": "1m"}

# A test's script follows this. It may change `answer`, which is a good one, or `say` any bytes.
PRELUDE = """
import json, os, signal, subprocess, sys, time
from pathlib import Path

HERE = Path(__file__).parent
found = os.listdir()
question = json.load(sys.stdin)


def say(raw):
    sys.stdout.buffer.write(raw)
    sys.exit()


def note(value):
    with open(HERE / "notes", "a") as notes:
        print(json.dumps(value), file=notes)


def first_time():
    seen = (HERE / "seen").exists()
    (HERE / "seen").touch()
    return not seen


answer = {"verdict": "Accepted", "score": 1, "maxScore": 1}
if "runs" in question:
    answer = {"runs": []}
    for asked in question["runs"]:
        run = {"id": asked["id"], "status": "exited", "timeMs": 1}
        answer["runs"].append(run)
        if "interactor" in asked:
            run["interactor"] = {"status": "exited", "timeMs": 1}
            stdout = Path(asked["interactor"]["answer"])
            stdout.write_text("OK\\nwell asked")
            continue
        given = Path(asked["stdin"]).read_bytes()
        stdout = Path(asked["stdout"])
        stdout.write_bytes(b"%d" % sum(given) if asked["id"] == "probe" else given)
    if run["id"] == "probe":
        say(json.dumps(answer).encode())
"""


class Scripted:
    """A backend whose judge is a few lines of Python."""

    def __init__(self, folder):
        self.folder = folder
        self.command = [sys.executable, "-S", str(folder / "judge.py")]

    def configure(self, kind, script, jobs=None, **keys):
        ending = "\njson.dump(answer, sys.stdout)\n"
        (self.folder / "judge.py").write_text(PRELUDE + textwrap.dedent(script) + ending)
        backend = {"name": "b", "adapter": "command", "kind": kind, "command": self.command, **keys}
        return write_config(self.folder, jobs=jobs or {"patience": "1s"}, backends=[backend])

    def grade(self, script, language="python3", **keys):
        return judge(self.configure("grader", script, **keys), PACKAGE, SOURCE, language)

    def execute(self, script, package=PACKAGE, language="python3", **keys):
        return judge(self.configure("executor", script, **keys), package, SOURCE, language)

    def run(self, config, *options, **how):
        """For the tests that need the gateway's log, or start it in a special way."""
        (self.folder / "package.zip").write_bytes(PACKAGE)
        (self.folder / "main.py").write_text(SOURCE)
        arguments = ["package.zip", "main.py", "--language", "python3", "--json", *options]
        return aj("judge", *arguments, "-c", config, cwd=self.folder, **how)

    def notes(self):
        return [json.loads(line) for line in (self.folder / "notes").read_text().splitlines()]


@pytest.fixture
def scripted(tmp_path):
    return Scripted(tmp_path)


def failure_of(answer):
    assert answer.get("infrastructureFailure") and "verdict" not in answer, answer
    return answer["failureReason"]


# The process


@pytest.mark.quick
def test_only_three_variables_and_env_are_set(scripted):
    config = scripted.configure(
        "grader",
        'note(Path("/proc/self/environ").read_text().split("\\0")[:-1])',
        env={"LANG": "C.UTF-8", "TOKEN": "${OURS}=1", "PATHS": ""},
    )
    scripted.run(config, env={"PATH": "/bin", "HOME": "/nowhere", "LANG": "C", "OURS": "x"})
    [variables] = scripted.notes()
    assert sorted(variables) == [
        "HOME=/nowhere", "LANG=C.UTF-8", "PATH=/bin", "PATHS=", "TOKEN=x=1"
    ]


def test_no_descriptor_is_inherited(scripted, tmp_path):
    launcher = tmp_path / "launcher"
    launcher.write_text(f'#!/bin/sh\nexec "{BINARY}" "$@" 7</dev/null\n')
    launcher.chmod(0o755)
    script = 'note([fd for fd in range(256) if os.path.lexists(f"/proc/self/fd/{fd}")])'
    scripted.run(scripted.configure("grader", script), binary=launcher)
    assert scripted.notes() == [[0, 1, 2]]


def test_sigpipe_is_neither_ignored_nor_blocked(scripted, tmp_path):
    """In sh, because Python ignores it by itself."""
    script = 'cat /proc/self/status >"$1"; echo "$2"'
    command = ["sh", "-c", script, "sh", str(tmp_path / "status"), json.dumps(ACCEPTED)]
    assert scripted.grade("", command=command)["verdict"] == "Accepted"
    masks = re.findall(r"Sig(?:Ign|Blk):\s*(\w+)", (tmp_path / "status").read_text())
    assert [int(mask, 16) >> (signal.SIGPIPE - 1) & 1 for mask in masks] == [0, 0]


def test_it_leads_a_process_group_and_gets_its_arguments_untouched(scripted):
    arguments = ["two words", "$HOME;*", ""]
    scripted.grade(
        "note([os.getpgrp() == os.getpid(), sys.argv[1:]])", command=scripted.command + arguments
    )
    assert scripted.notes() == [[True, arguments]]


@pytest.mark.parametrize("kind", ["grader", "executor"])
def test_busy_is_no_failure_and_each_try_has_a_fresh_folder(scripted, kind):
    script = """
        note([found, os.getcwd()])
        Path("litter").touch()
        if len((HERE / "notes").read_text().splitlines()) <= 3:
            sys.exit(75)
    """
    done = scripted.run(scripted.configure(kind, script, jobs=PATIENT))
    assert json.loads(done.stdout)["verdict"] == "Accepted"
    assert [found for found, _ in scripted.notes()] == [[]] * 4
    assert not any(Path(folder).exists() for _, folder in scripted.notes())


def test_busy_for_ever_fails_the_job(scripted):
    assert "busy" in failure_of(scripted.grade("sys.exit(75)"))


@pytest.mark.parametrize(
    "script, cause",
    [
        ("print(json.dumps(answer)); sys.exit(3)", "exited with status 3"),
        ("print(json.dumps(answer), flush=True); os.kill(os.getpid(), 9)", "signal 9"),
        ("say(b'')", "empty"),
        ("say(b'<html>')", "not JSON"),
        ("say(json.dumps(answer).encode()[:-1])", "cut off"),
        ("print(json.dumps(answer))", "not JSON"),
        ("answer = [answer]", "not a JSON object"),
        ("while True: print('x' * 65536)", "longer than 16777216 bytes"),
    ],
)
def test_a_bad_ending_is_a_failure(scripted, script, cause):
    assert cause in failure_of(scripted.grade(script))


def test_a_program_that_cannot_start_is_a_failure(scripted, tmp_path):
    (tmp_path / "judge").write_text("#!/no/such/interpreter\n")
    (tmp_path / "judge").chmod(0o755)
    assert "cannot start" in failure_of(scripted.grade("", command=["./judge"]))


@pytest.mark.parametrize("ending", ["time.sleep(600)", "pass"], ids=["timeout", "exit"])
def test_the_whole_group_is_killed(scripted, ending):
    script = f"""
        if first_time():
            note([os.getpid(), subprocess.Popen(["sleep", "600"]).pid])
            {ending}
    """
    assert scripted.grade(script, timeout="3s", jobs=PATIENT)["verdict"] == "Accepted"
    for pid in scripted.notes()[0]:
        wait_until(lambda: is_gone(pid))


def test_a_failure_quotes_the_end_of_standard_error_without_secrets(scripted):
    script = r"""
        sys.stderr.buffer.write(b"\xff" * 100000 + b"bad token " + os.environb[b"TOKEN"] + b"\n")
        sys.exit(1)
    """
    done = scripted.run(scripted.configure("grader", script, env={"TOKEN": "hunter2hunter2"}))
    assert "\ufffdbad token ${TOKEN}" in failure_of(json.loads(done.stdout))
    assert "hunter2" not in done.stdout + done.stderr


def test_standard_error_of_a_success_is_one_line_of_the_log(scripted):
    done = scripted.run(scripted.configure("grader", r'sys.stderr.write("disk\nis low\n")'))
    assert re.search(r"backend b: standard error: disk\\nis low$", done.stderr, re.MULTILINE)
    assert "is low" not in done.stdout


def test_a_secret_that_the_kept_end_cuts_in_two_is_not_logged(scripted):
    script = 'sys.stderr.write(os.environ["TOKEN"] + "." * (4096 - len("its-tail")))'
    done = scripted.run(scripted.configure("grader", script, env={"TOKEN": "a-head-its-tail"}))
    assert "standard error: ..." in done.stderr and "tail" not in done.stderr


def test_a_link_that_a_solution_left_is_not_written_through(scripted, tmp_path):
    (tmp_path / "key").write_text("precious")
    assert scripted.execute('os.symlink(HERE / "key", ".room")')["verdict"] == "Accepted"
    assert (tmp_path / "key").read_text() == "precious"


def test_a_failing_probe_keeps_jobs_away(scripted, tmp_path):
    answer = scripted.grade("note(1)", probe=["sh", "-c", "echo no licence >&2; exit 4"])
    assert "status 4; standard error: no licence" in failure_of(answer)
    assert not (tmp_path / "notes").exists()


def test_a_probe_has_env_and_a_folder_that_is_removed(scripted, tmp_path):
    probe = ["sh", "-c", 'touch litter && pwd >"$REPORT" && echo not JSON']
    answer = scripted.grade("", probe=probe, env={"REPORT": str(tmp_path / "report")})
    assert answer["verdict"] == "Accepted"
    assert not Path((tmp_path / "report").read_text().strip()).exists()


@pytest.mark.parametrize("kind", ["grader", "executor"])
@pytest.mark.parametrize(
    "languages, language, file_name",
    [
        (None, "python3", None),
        (["python"], "python3", None),
        ({"python3": "py"}, "py", None),
        ({"python3": {"id": 71, "file": "Main.py"}}, "71", "Main.py"),
    ],
)
def test_the_language_and_the_source(scripted, kind, languages, language, file_name):
    script = 'note([question["language"], question["source"], open(question["source"]).read()])'
    judge(scripted.configure(kind, script, languages=languages), PACKAGE, SOURCE, "python")
    [[told, path, source]] = scripted.notes()
    assert (told, source) == (language, SOURCE)
    assert Path(path).is_absolute()
    assert file_name in (None, Path(path).name)


# Graders


def test_what_a_grader_is_told(scripted, tmp_path):
    """The gateway cannot use this config, so there are no `tests`."""
    (tmp_path / "job.json").write_text('{"limits": {"timeMs": 5}, "ż": [null]}')
    script = 'note([question, Path(question["package"], "tests/1a.in").read_text()])'
    scripted.run(scripted.configure("grader", script), "--job-config", "job.json")
    [[question, test_input]] = scripted.notes()
    assert test_input == "1\n"
    assert question.pop("jobId") and question.pop("submissionId")
    assert Path(question.pop("source")).is_absolute()
    assert Path(question.pop("package")).is_absolute()
    assert question.pop("props")["language"] == "python3"
    assert question == {
        "problemType": "standard-io@1",
        "language": "python3",
        "fileName": "main.py",
        "config": {"limits": {"timeMs": 5}, "ż": [None]},
    }


def test_a_grader_gets_an_unofficial_language_as_submitted(scripted):
    scripted.grade('note(question["language"])', language="cobol")
    assert scripted.notes() == ["cobol"]


@pytest.mark.parametrize("details", [{"tests": [1.5]}, [1, 2], '{"a": "b"}\n'])
def test_a_graders_result_is_passed_on(scripted, details):
    given = {"verdict": "Częściowo", "score": 2.5, "maxScore": 10, "log": "a\nb"}
    answer = scripted.grade(f"answer = dict({given}, details={details!r}, extra=None, other=1)")
    assert {name: answer[name] for name in given} == given
    assert answer["details"] == (json.loads(details) if isinstance(details, str) else details)


def test_a_graders_text_is_cleaned(scripted):
    raw = (
        b'\xef\xbb\xbf{"verdict": "a\xff", "score": 0, "maxScore": 1, "log": "\\u0000\xe2",\r\n'
        b'"details": {"k\xe2": ["\xf0\x9f", "\\udc80"]}, "extra": {"k": "\xff"}}\r\n'
    )
    answer = scripted.grade(f"say({raw!r})")
    assert (answer["verdict"], answer["log"]) == ("a\ufffd", "\ufffd\ufffd")
    assert answer["details"] == {"k\ufffd": ["\ufffd", "\ufffd"]}


def test_a_source_that_is_refused_needs_no_tests(scripted):
    answer = scripted.grade('answer.update(verdict="Compilation error", score=0, maxScore=0)')
    assert answer["verdict"] == "Compilation error"


def test_an_answer_in_utf_16_is_refused_by_name(scripted):
    answer = scripted.grade("say(json.dumps(answer).encode('utf-16'))")
    assert "write it as UTF-8, not UTF-16" in answer["failureReason"]


def test_large_details_arrive_whole(scripted):
    result = scripted.grade('answer["details"] = [{"no": n, "note": "ż,{"} for n in range(20_000)]')
    assert result["details"] == [{"no": n, "note": "ż,{"} for n in range(20_000)]


def test_a_long_log_is_cut(scripted):
    log = scripted.grade('answer["log"] = "ż" * 500000')["log"]
    assert log.endswith("ż…") and 255 * 1024 < len(log.encode()) <= 256 * 1024


@pytest.mark.parametrize(
    "change, cause",
    [
        ("verdict=None", '"verdict" is missing'),
        ("verdict=1", '"verdict" is not a string'),
        ("verdict=' '", "verdict is empty"),
        ("verdict='x' * 5000", "longer than 64"),
        ("score=None", '"score" is missing'),
        ("score='1'", '"score" is not a number'),
        ("score=float('nan')", '"score" is not a number'),
        ("score=2", "not between 0 and the maximum"),
        ("score=-1", "not between 0 and the maximum"),
        ("score=0, maxScore=0", "0 points of 0"),
        ("maxScore=None", '"maxScore" is missing'),
        ("log=[]", '"log" is not a string'),
        ("details=1", '"details" is not an object'),
        ("details='all passed'", '"details": not JSON'),
        ("details='\"x\"'", '"details" holds no object'),
        ("details={'a': [float('inf')]}", "not finite"),
        ("details=[1] * 400_000", "more than 400000 JSON values"),
        ("details=[{}] * 100_000", "more than 100000 JSON objects"),
        ("details=json.dumps([{}] * 100_001)", "more than 100000 JSON objects"),
        ("extra=[]", '"extra" is not an object'),
        ("extra={'a': float('nan')}", "not finite"),
        ("extra={'a': 'x' * 3000}", '"extra" is larger'),
    ],
)
def test_a_graders_wrong_answer_is_a_failure(scripted, change, cause):
    assert cause in failure_of(scripted.grade(f"answer.update({change})"))


def test_the_manuals_grader_works(tmp_path):
    page = (ROOT / "docs/judges/command.md").read_text()
    (tmp_path / "judge").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    (tmp_path / "judge").chmod(0o755)
    backend = {"name": "mine", "adapter": "command", "kind": "grader", "command": ["./judge"]}
    config = write_config(tmp_path, backends=[backend])
    assert judge(config, PACKAGE, "int main;", "c11-gcc")["verdict"] == "Accepted"


# Executors


def test_what_an_executor_is_told(scripted):
    scripted.execute("note(question)", make_package({"1a": ("", "")}, time_ms=700))
    [question] = scripted.notes()
    assert sorted(question) == ["language", "runs", "source"]
    [run] = question["runs"]
    assert Path(run.pop("stdin")).is_absolute() and Path(run.pop("stdout")).is_absolute()
    assert run == {
        "id": "1a",
        "argv": [],
        "files": [],
        "timeMs": 700,
        "memoryBytes": 256 * MIB,
        "outputBytes": 4 * MIB,
    }


@pytest.mark.parametrize(
    "script, note",
    [
        ("run.update(exitCode=None, signal=None, limit=None, memoryBytes=None, other=1)", ""),
        ("answer.update(compileError=None, compileLog='a warning'); run.update(signal=0)", ""),
        ("run.update(exitCode=None, exit_code=0)", ""),
        ("run.update(exitCode=3)", "Runtime error, exit code 3"),
        (
            "run.update(status='signalled', signal=11, exitCode=-11); stdout.unlink()",
            "Runtime error: segmentation fault (exit code 139)",
        ),
        ("run.update(status='memoryLimit'); stdout.unlink()", "Memory limit exceeded"),
        ("run.update(status='outputLimit')", "Output limit exceeded"),
        ("run.update(status='timeLimit'); stdout.unlink()", "Time limit exceeded"),
        (
            "run.update(status='timeLimit', limit='wall')",
            "Time limit exceeded: the program kept running without finishing",
        ),
        (
            "run.update(status='timeLimit', limit='idle')",
            "Time limit exceeded: no processor time for 12.0 s",
        ),
    ],
)
def test_how_a_run_ended(scripted, script, note):
    [test] = scripted.execute(script)["details"]["tests"]
    assert test["note"] == note


def test_time_is_rounded_up(scripted):
    [test] = scripted.execute("run.update(timeMs=12.01, memoryBytes=5 << 20)")["details"]["tests"]
    assert (test["timeMs"], test["memoryBytes"]) == (13, 5 * MIB)


def test_many_runs_are_matched_by_id(scripted):
    names = [f"{group}{letter}" for group in range(1, 81) for letter in string.ascii_lowercase]
    script = """
        for run in answer["runs"]:
            run["timeMs"] = int(run["id"][:-1])
        answer["runs"].reverse()
    """
    answer = scripted.execute(script, make_package({name: (name, name) for name in names}))
    assert answer["verdict"] == "Accepted"
    assert [test["timeMs"] for test in answer["details"]["tests"]] == [
        int(name[:-1]) for name in names
    ]


def test_a_compile_error_is_a_verdict_whatever_its_bytes(scripted):
    answer = scripted.execute(r"""say(b'{"compileError": "stray \xff"}')""")
    assert (answer["verdict"], answer["log"]) == ("Compilation error", "stray \ufffd")


@pytest.mark.parametrize(
    "script, cause",
    [
        ("answer = {}", "neither"),
        ("answer = {'runs': {}}", "neither"),
        ("answer['compileError'] = 'no'", "both"),
        ("answer = {'compileError': True}", '"compileError" is not a string'),
        ("answer['compileLog'] = 1", '"compileLog" is not a string'),
        ("answer['runs'].pop()", 'run "1b" is missing'),
        ("answer['runs'].append(dict(run, id='9z'))", "3 runs for the 2"),
        ("answer['runs'][1] = None", 'item 2 of "runs" has no string "id"'),
        ("run.update(id='1a')", 'run "1a" is there twice'),
        ("run.update(id='9z')", 'run "1b" is missing'),
        ("run.update(status=None)", '"status" is missing'),
        ("run.update(status='ok')", 'unknown "status" "ok"'),
        ("run.update(status=0)", 'unknown "status" 0'),
        ("run.update(status='timeLimit', limit='real')", 'unknown "limit" "real"'),
        ("run.update(exitCode='0')", '"exitCode" is not'),
        ("run.update(exitCode=256)", '"exitCode" is not'),
        ("run.update(exitCode=None, exit_code=1)", '"exit_code" must be spelled "exitCode"'),
        ("run.update(exitCode=None, ExitCode=1)", '"ExitCode" must be spelled "exitCode"'),
        ("run.update(exitCode=-11)", '"exitCode" is not'),
        ("run.update(signal=11)", 'yet has a "signal"'),
        ("run.update(status='signalled')", '"signal" is missing'),
        ("run.update(status='signalled', signal=0)", '"signal" is not'),
        ("run.update(timeMs=None)", '"timeMs" is missing'),
        ("run.update(timeMs='1')", '"timeMs" is not'),
        ("run.update(timeMs=-0.5)", '"timeMs" is not'),
        ("run.update(timeMs=1e300)", '"timeMs" is not'),
        ("run.update(memoryBytes=-1)", '"memoryBytes" is not'),
        ("stdout.unlink()", "was not written"),
        ("stdout.unlink(); os.mkfifo(stdout); run.update(status='timeLimit')", "not a regular"),
        ("stdout.unlink(); stdout.symlink_to(asked['stdin'])", "not a regular"),
    ],
)
def test_an_executors_wrong_answer_is_a_failure(scripted, script, cause):
    package = make_package({"1a": ("1", "1"), "1b": ("2", "2")})
    assert cause in failure_of(scripted.execute(script, package))


# Checkers and interactors


def package_with(role):
    config = {role: {"source": "jury.py", "language": "python3"}}
    return zip_of({**package_files({"1a": ("1", "2")}, **config), "jury.py": "the jury"})


def interact(scripted, script, **keys):
    return scripted.execute(script, package_with("interactor"), interactive=True, **keys)


def test_only_a_checker_is_trusted(scripted):
    script = """
        note(question)
        if question.get("trusted"):
            stdout.write_text("WRONG\\ntoo small")
    """
    [test] = scripted.execute(script, package_with("checker"))["details"]["tests"]
    assert test["note"] == "too small"
    solution, checker = scripted.notes()
    assert "trusted" not in solution
    [run] = checker["runs"]
    assert len(run["argv"]) == 3 and run["files"] == run["argv"]
    assert run["env"] == {"AJ_TEST": "1a", "AJ_GROUP": "1"}


def test_what_an_interactive_executor_is_told(scripted):
    script = """
        note(question)
        note([Path(side["source"]).read_text() for side in (question, question["interactor"])])
    """
    answer = interact(scripted, script, languages={"python3": {"file": "same.py"}})
    assert (answer["verdict"], answer["details"]["tests"][0]["note"]) == ("Accepted", "well asked")
    question, sources = scripted.notes()
    assert sources == [SOURCE, "the jury"]
    assert question["interactor"]["trusted"] and "trusted" not in question
    [run] = question["runs"]
    assert not {"stdin", "stdout"} & set(run) and run["files"] == []
    assert run["interactor"]["answer"] == run["interactor"]["argv"][1]


def test_an_interactor_goes_only_to_an_executor_that_asks_for_it(scripted):
    assert "interact" in failure_of(scripted.execute("note(question)", package_with("interactor")))
    assert not (scripted.folder / "notes").exists()


@pytest.mark.parametrize(
    "script, cause",
    [
        ("answer = {'interactorCompileError': 'a stray comma'}", "a stray comma"),
        ("answer['interactorCompileError'] = 'no'", "both"),
        ("del run['interactor']", 'no object "interactor"'),
        ("run['interactor'].update(status=None)", '"interactor": "status" is missing'),
        ("stdout.unlink(); stdout.symlink_to(__file__)", '"answer" is not a regular file'),
    ],
)
def test_trouble_with_an_interactor_is_a_failure(scripted, script, cause):
    assert cause in failure_of(interact(scripted, script))


# Languages that the official Runner lacks


def question_for(scripted, language, description, file_name, source=SOURCE):
    config = scripted.configure("executor", "note(question)", languages={language: description})
    assert judge(config, PACKAGE, source, language, file_name=file_name)["verdict"] == "Accepted"
    [question] = scripted.notes()
    return question


def test_a_built_in_language_comes_with_its_recipe(scripted):
    source = "class Main { public static void main(String[] arguments) {} }"
    question = question_for(scripted, "java", 62, "a.java", source)
    assert (question["language"], question["recipe"]["file"]) == ("62", "Main.java")
    assert "AJ_MEMORY_MIB" in question["recipe"]["start"]


def test_another_id_takes_what_it_lacks_from_its_extension(scripted):
    question = question_for(scripted, "cpp14-gcc", {"file": "a.cc", "start": "x"}, "b.cpp")
    build = "g++ -O2 -static -o program a.cc"
    assert question["recipe"] == {"file": "a.cc", "build": build, "start": "x"}


def test_an_unknown_extension_has_its_own_probe_and_no_recipe(scripted, tmp_path):
    (tmp_path / "probe.lua").write_text("my probe")
    record = 'open(HERE / "sources", "a").write(Path(question["source"]).read_text())\n'
    config = scripted.configure(
        "executor", "note(question)", languages={"lua": {"file": "a.lua", "probe": "probe.lua"}}
    )
    script = tmp_path / "judge.py"
    script.write_text(script.read_text().replace("def say", f"{record}def say"))
    assert judge(config, PACKAGE, SOURCE, "lua", file_name="b.lua")["verdict"] == "Accepted"
    assert (tmp_path / "sources").read_text() == "my probe" + SOURCE
    assert "recipe" not in scripted.notes()[0]


def test_an_unofficial_language_must_be_listed(scripted):
    config = scripted.configure("executor", "")
    assert "java" in failure_of(judge(config, PACKAGE, SOURCE, "java", file_name="Main.java"))
