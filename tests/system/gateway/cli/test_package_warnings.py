"""Test files as authors save them: what is judged, and what `judge` and trials warn of."""

import pytest

from support.cli import aj, judge
from support.packages import package_files, zip_of
from support.waiting import wait_until

MODEL = {"source": "tests/model.py", "language": "python"}


def package_with(files):
    clean = package_files({"1a": ("one", "one")}, modelSolution=MODEL)
    return zip_of({**clean, MODEL["source"]: "right", **files})


def second_test(contents):
    return {"tests/1b.in": contents, "tests/1b.out": contents}


@pytest.mark.parametrize(
    "names, official",
    [("1b.IN 1b.OUT", "skips it"), ("1B.In 1B.Out", "skips it"), ("1B.in 1B.out", "refuses")],
)
def test_a_test_in_capitals_counts(rig, names, official):
    package = package_with({f"tests/{name}": "two" for name in names.split()})
    gateway = rig.start(rig.judge())
    assert rig.verdict(rig.submit("one", package=package)) == "Wrong answer"

    answer = judge(gateway.config, package, "right", "python3")
    assert answer["verdict"] == "Accepted"
    assert [test["no"] for test in answer["details"]["tests"]] == ["1a", "1b"]
    for name, warning in zip(names.split(), answer["warnings"], strict=True):
        assert f"{name} is read as {name.lower()}, but the official Runner {official}" in warning


def test_judge_names_each_file_that_programs_would_misread(rig):
    config = rig.configure(rig.judge()).config
    for contents, words in [
        ("1 2\n".encode("utf-8-sig"), "byte order mark"),
        ("1".encode("utf-16"), "UTF-16"),
        ("\ufeff1 2".encode("utf-16-be"), "UTF-16"),
        ("1 2\n".encode("utf-16-le"), "UTF-16"),
        ("1 2\n".encode("utf-16-be"), "UTF-16"),
        (b"1 2\r\n\x1a", "Ctrl-Z"),
        (b"\x1a\r\n", "Ctrl-Z"),
    ]:
        warnings = judge(config, package_with(second_test(contents)), "one", "python3")["warnings"]
        assert [warning.split()[0] for warning in warnings] == ["tests/1b.in", "tests/1b.out"]
        assert all(words in warning for warning in warnings), contents
    for contents in [b"", b"1", "żółw\r\n".encode(), b"\0\0\0\0", b"\x1a 1"]:
        answer = judge(config, package_with(second_test(contents)), "one", "python3")
        assert "warnings" not in answer, contents


def test_judge_names_each_file_that_is_not_used(rig):
    unused = ["1b.ans", "1b.in.txt", "NOTES.IN", "old"]
    files = {f"tests/{name}": "" for name in [*unused[:-1], "old/1c.in"]}
    (rig.folder / "package.zip").write_bytes(package_with(files))
    (rig.folder / "main.py").write_text("right")
    config = rig.configure(rig.judge(), log={"level": "error"}).config

    done = aj("judge", "package.zip", "main.py", "--language=python3", "-c", config, cwd=rig.folder)
    assert done.stdout.endswith("Accepted, 10 of 10\n")
    said = [line.partition(";")[0] for line in done.stderr.splitlines()]
    assert said == [f"aj-gateway: warning: tests/{name} is not used" for name in unused]


def test_a_trial_tells_the_author_whether_it_fails_or_not(rig):
    gateway = rig.start(rig.judge())
    failed = rig.server.submit_trial(package_with({**second_test("2"), "tests/1b.out": "2\x1a"}))
    measured = rig.server.submit_trial(package_with({f"tests/{n:02}.txt": "" for n in range(12)}))
    wait_until(lambda: failed.finished and measured.finished)

    assert "Wrong answer" in failed.failure_reason
    assert "Warning: tests/1b.out ends in Ctrl-Z" in failed.failure_reason
    first, *_, last = measured.measurement["warnings"]
    assert first.startswith("tests/00.txt is not used") and last.startswith("2 more")
    assert measured.measurement["measured"] and "tests/11.txt is not used" in gateway.log
