"""A mistake on the command line or in the configuration is answered with its remedy."""

import json
import subprocess

import pytest

from support.cli import BINARY, ENVIRONMENT, aj
from support.console import complaint
from support.packages import package_files, zip_of
from support.puppet import failing, is_probe, judge_well
from support.rig import PACKAGE


def judge(rig, config, language, package=PACKAGE):
    (rig.folder / "package.zip").write_bytes(package)
    (rig.folder / "main.py").write_text("right")
    files = rig.folder / "package.zip", rig.folder / "main.py"
    return complaint(config, "judge", *files, "--language", language)


@pytest.mark.parametrize(
    "word, named, not_named",
    [
        ("C", ["c11-gcc", "c99-clang"], ["go", "cpp", "csharp"]),
        ("C++", ["cpp17-gcc", "cpp20-gcc"], ["c11", "go"]),
        ("C#", ['did you mean "csharp"?'], []),
        ("Java", ['did you mean "java"?'], []),
        ("pyhton3", ['did you mean "python3"?'], []),
        ("js", ["use one of", "javascript"], ["did you mean"]),
    ],
)
def test_an_unknown_language_is_told_the_likely_ones(rig, word, named, not_named):
    config = rig.configure(rig.judge(languages=[word]), redis=None).config
    (problem,) = json.loads(aj("check", "--json", "-c", config).stdout)["problems"]
    assert all(text in problem["remedy"] for text in named), problem
    assert not any(text in problem["remedy"] for text in not_named), problem


def test_judge_lists_the_languages_of_the_backends(rig):
    executor = rig.judge(languages=["c11-gcc", "c99-gcc", "python3"])
    config = rig.configure(executor, redis=None).config
    assert judge(rig, config, "c").endswith("; use one of: c11-gcc, c99-gcc\n")
    assert judge(rig, config, "cobol").endswith("; use one of: c11-gcc, c99-gcc, python3\n")


def test_a_checker_s_compilation_error_keeps_its_lines(rig):
    def refuse_checker(question):
        if not is_probe(question) and question["text"] == "the checker":
            return {"compileError": "first line\nsecond line\x1b[2J"}
        return judge_well(question)

    executor = rig.judge()
    executor.behave = refuse_checker
    checker = {"source": "check.py", "language": "python3"}
    files = package_files({"1a": ("one", "one")}, checker=checker)
    package = zip_of({**files, "check.py": "the checker"})
    said = judge(rig, rig.configure(executor, redis=None).config, "python3", package)
    assert "first line\naj-gateway: second line" in said and "\\n" not in said
    assert "\x1b" not in said


def test_status_without_a_configuration_of_its_own_suggests_naming_one(rig):
    installed = rig.folder / "installed.yml"
    installed.write_text(f"state_dir: {rig.folder}/never-started\n")
    with_package = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", "/etc"]
    with_package += ["--ro-bind", installed, "/etc/aj-gateway/aj-gateway.yml"]
    for prefix in [], with_package:
        done = subprocess.run(
            [*prefix, BINARY, "status"], cwd=rig.folder, env=ENVIRONMENT, capture_output=True
        )
        assert done.returncode != 0 and b"with -c FILE" in done.stderr
    assert b"never-started" in done.stderr


def test_doctor_tries_only_the_backend_that_is_named(rig):
    named, other = rig.judge("named", "grader"), rig.judge("other", checkers_only=True)
    other.behave = failing()
    config = rig.configure(named, other, rig.judge("third")).config
    done = aj("doctor", "--backend", "named", "--json", "-c", config)
    report = json.loads(done.stdout)
    assert [backend["name"] for backend in report["backends"]] == ["named"]
    assert report["ok"] and "coverage" not in report
    assert "third" not in aj("doctor", "--backend", "named", "-c", config).stdout
    assert 'did you mean "named"?' in complaint(config, "doctor", "--backend", "naemd", status=2)
