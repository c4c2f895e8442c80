"""`output-only@1`: the gateway marks the answers itself."""

import json
import zipfile

import pytest

from support.cli import aj, write_config
from support.packages import MIB, make_package, package_files, zip_of
from support.waiting import wait_until

TYPE = "output-only@1"
TESTS = {"1a": ("", "1\n"), "2a": ("", "2 2\n"), "3a": ("", "3\n")}
PACKAGE = make_package(TESTS, type=TYPE, overrideLimits={"cpp": {"timeMs": 1}})
ANSWERS = {"1a.out": "1", "2a.out": "2\r\n2\r\n", "3a.out": "3"}


@pytest.fixture
def mark(rig, tmp_path):
    """Through `aj-gateway judge`, which needs no language for such a package."""
    puppet = rig.judge()
    config = write_config(tmp_path, backends=[puppet.backend])

    def mark(answers, name="answers.zip", package=PACKAGE):
        (tmp_path / name).write_bytes(answers)
        (tmp_path / "package.zip").write_bytes(package)
        done = aj("judge", "package.zip", name, "--json", "-c", config, cwd=tmp_path)
        assert done.stdout, done.stderr
        assert not puppet.jobs
        return json.loads(done.stdout)

    return mark


def registered_types(rig):
    (runner,) = wait_until(lambda: list(rig.server.runners))
    return runner.problem_types


@pytest.mark.quick
def test_answers_are_marked_without_a_backend(rig):
    puppet = rig.judge()
    rig.start(puppet)
    answers = zip_of({"1a.out": "1", "2a.out": "2 5"})
    job = rig.server.submit(answers, "answers.zip", None, PACKAGE, problem_type=TYPE)

    assert rig.verdict(job) == "Wrong answer"
    assert (job.result["score"], job.result["maxScore"]) == (10, 30)
    assert "log" not in job.attachments
    details = json.loads(job.attachments["details"].content)
    assert details["type"] == TYPE
    assert details["limits"] == {"timeMs": 2000, "memoryBytes": 256 * MIB}
    assert details["compilation"] == {
        "status": "WARNING",
        "log": "nothing was compiled: this is an output-only problem",
    }
    assert [(row["timeMs"], row.get("reason"), row["note"]) for row in details["tests"]] == [
        (0, None, ""),
        (0, "wrongAnswer", 'token 2 differs: got "5"'),
        (0, "wrongAnswer", "no answer was uploaded for this test"),
    ]
    assert not puppet.jobs


def test_a_package_of_another_type_is_a_failure(rig):
    rig.start(rig.judge())
    job = rig.server.submit(zip_of(ANSWERS), "a.zip", None, make_package(TESTS), problem_type=TYPE)
    assert "must be the same" in rig.failure(job)


def test_it_can_be_turned_off(rig):
    rig.start(rig.judge(), judging={"output_only": False})
    assert TYPE not in registered_types(rig)


def test_graders_alone_do_not_offer_it(rig):
    rig.start(rig.judge(kind="grader"))
    assert TYPE not in registered_types(rig)


@pytest.mark.parametrize("folder, score", [("", 30), ("mine/", 30), ("too/deep/", 0)])
def test_answers_lie_at_most_one_folder_down(mark, folder, score):
    answers = zip_of({folder + name: text for name, text in ANSWERS.items()})
    assert mark(answers, "ANSWERS.ZIP")["score"] == score


def test_the_answer_at_the_root_counts(mark):
    assert mark(zip_of({"0/1a.out": "wrong", **ANSWERS}))["verdict"] == "Accepted"


def test_a_folder_is_no_answer(mark):
    answer = mark(zip_of({"1a.out/x": "1"}))
    assert answer["details"]["tests"][0]["note"] == "no answer was uploaded for this test"


def test_a_bare_file_answers_the_only_test(mark):
    package = make_package({"1a": ("", "1")}, type=TYPE)
    assert mark(b"1\n", "mine.txt", package)["verdict"] == "Accepted"
    assert mark(b"2\n", "mine.txt", package)["verdict"] == "Wrong answer"
    assert "has 3 tests" in mark(b"1\n", "mine.txt")["failureReason"]


@pytest.mark.parametrize(
    "make, reason",
    [
        (lambda: b"no archive", "could not be opened"),
        (lambda: zip_of({"../1a.out": "1"}), "leaves its folder"),
        (lambda: zip_of({f"{n}.out": "" for n in range(2001)}), "2000"),
        (lambda: zip_of({"1a.out": " " * MIB}, zipfile.ZIP_DEFLATED), "the limit is 200"),
    ],
)
def test_a_refused_archive_is_a_failure(mark, make, reason):
    assert reason in mark(make())["failureReason"]


def test_a_checker_is_ignored_so_every_expected_output_is_needed(rig, mark):
    files = package_files(TESTS, type=TYPE, checker={"source": "absent.cpp", "language": "cpp"})
    assert mark(zip_of(ANSWERS), package=zip_of(files))["verdict"] == "Accepted"

    del files["tests/2a.out"]
    rig.start(rig.judge("other"))
    job = rig.server.submit(zip_of(ANSWERS), "a.zip", None, zip_of(files), problem_type=TYPE)
    assert "2a.out is missing" in rig.failure(job)


def test_the_letter_case_of_an_answers_name_makes_no_difference(mark):
    files = package_files(TESTS, type=TYPE)
    files["tests/2A.OUT"] = files.pop("tests/2a.out")
    assert mark(zip_of(ANSWERS), package=zip_of(files))["verdict"] == "Accepted"
    assert mark(zip_of({name.upper(): text for name, text in ANSWERS.items()}))["score"] == 30
    assert mark(zip_of({"1A.OUT": "wrong", **ANSWERS}))["verdict"] == "Accepted"
