"""Packages, good and bad, through `aj-gateway judge` on the practice judge."""

import io
import json
import re
import stat
import struct
import zipfile

import pytest

from practice.executor.sandbox import bubblewrap_trouble
from support.cli import ROOT, judge, write_config
from support.packages import MIB, make_package, package_files, zip_of

TESTS = {"1a": ("1 2\n", "3\n"), "2a": ("20 22\n", "42\n")}
FILES = package_files(TESTS)
PACKAGE = zip_of(FILES)
SUM = "print(sum(map(int, input().split())))\n"
APPLE_DOUBLE = b"\0\5\x16\7"

# Where a field lies in an entry's local header and in its central one, and its format.
FLAGS = (6, 8, "<H")
METHOD = (8, 10, "<H")
CRC = (14, 16, "<I")
SIZE = (22, 24, "<I")

sandboxed = pytest.mark.skipif(bubblewrap_trouble() is not None, reason="bubblewrap cannot run")


@pytest.fixture
def config(tmp_path):
    backend = {
        "name": "practice",
        "adapter": "command",
        "kind": "executor",
        "command": [str(ROOT / "deploy/practice/judge.py")],
    }
    return write_config(tmp_path, backends=[backend])


def failure(config, package, *options):
    answer = judge(config, package, SUM, "python3", *options)
    assert answer.get("infrastructureFailure") is True, answer
    assert "verdict" not in answer
    return answer["failureReason"]


def job_config(config, **members):
    path = config.parent / "job.json"
    path.write_text(json.dumps(members))
    return "--job-config", path


def with_entries(*entries):
    """A good package with more entries, each a name or a ZipInfo, and its contents."""
    archive = io.BytesIO(PACKAGE)
    with zipfile.ZipFile(archive, "a", zipfile.ZIP_DEFLATED) as writer:
        for entry, contents in entries:
            writer.writestr(entry, contents)
    return archive.getvalue()


def with_false(field, value):
    """A good package but for its last file, whose headers both have `value` in `field`."""
    archive = bytearray(with_entries(("notes.txt", "x" * 100_000)))
    local, central, layout = field
    struct.pack_into(layout, archive, archive.rindex(b"PK\3\4") + local, value)
    struct.pack_into(layout, archive, archive.rindex(b"PK\1\2") + central, value)
    return bytes(archive)


def without(*names):
    return zip_of({name: contents for name, contents in FILES.items() if name not in names})


def link_named(name):
    link = zipfile.ZipInfo(name)
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    return link


BAD_ARCHIVES = {
    "not a ZIP archive, or": lambda: b"<html>502 Bad Gateway</html>\n" * 9,
    "it is empty": lambda: b"",
    "cut off": lambda: PACKAGE[:-30],
    "backslash": lambda: with_entries(("tests\\3a.in", "")),
    "rename it": lambda: with_entries(("treść.txt", "")),
    "longer than 255 bytes": lambda: with_entries(("x" * 256, "")),
    "tests/1a.out is in the archive twice": lambda: with_entries(("./tests/1a.out", "4")),
    "config.yml is in the archive twice": lambda: with_entries(("config.yml", "")),
    "tests is both a file and a folder": lambda: with_entries(("tests", "")),
    "config.yml is both a file and a folder": lambda: with_entries(("config.yml/x", "")),
    "notes.txt is encrypted": lambda: with_false(FLAGS, 1),
    "unsupported compression method 98": lambda: with_false(METHOD, 98),
    "notes.txt is damaged (CRC": lambda: with_false(CRC, 0),
    "larger than its declared size of 10 bytes": lambda: with_false(SIZE, 10),
    "smaller than its declared size": lambda: with_false(SIZE, 100_001),
    "a file may have at most 268435456": lambda: with_false(SIZE, 256 * MIB + 1),
    "and the limit is 1000": lambda: with_entries(("zeros", bytes(32 * MIB))),
    "too many entries": lambda: zip_of({str(number): "" for number in range(10_001)}),
}

BAD_PACKAGES = {
    "config.yml is in the folder sum/": zip_of({f"sum/{name}": FILES[name] for name in FILES}),
    "there is no config.yml": without("config.yml"),
    "config.yml line 2: a tab": zip_of({**FILES, "config.yml": "limits:\n\ttimeMs: 1\n"}),
    "unknown key title": make_package(TESTS, title="Sum"),
    "limits.timeMs must be": make_package(TESTS, time_ms=2**63),
    'type is "output-only@1"': make_package(TESTS, type="output-only@1"),
    "tests/2a.out is missing": without("tests/2a.out"),
    "group 2 has no tests": without("tests/2a.in", "tests/2a.out"),
    "group 3, which is not declared": with_entries(("tests/3a.in", "")),
    "is not named like a test": with_entries(("tests/sum1a.in", "")),
}


class TestRefusals:
    @pytest.mark.filterwarnings("ignore:Duplicate name")
    @pytest.mark.parametrize("reason", BAD_ARCHIVES)
    def test_a_bad_archive(self, config, reason):
        assert reason in failure(config, BAD_ARCHIVES[reason]())

    @pytest.mark.parametrize("reason", BAD_PACKAGES)
    def test_a_broken_rule(self, config, reason):
        assert reason in failure(config, BAD_PACKAGES[reason])

    @pytest.mark.parametrize("way", ['".."', "absolute path", "symbolic link"])
    def test_nothing_is_written_outside_the_folder(self, config, tmp_path, way):
        target = tmp_path / "escaped"
        entries = {
            '".."': [("../" * 20 + str(target).lstrip("/"), "x")],
            "absolute path": [(str(target), "x")],
            "symbolic link": [(link_named("door"), str(tmp_path)), ("door/escaped", "x")],
        }
        assert way in failure(config, with_entries(*entries[way]))
        assert not target.exists()


class TestChecksBeforeTheBuild:
    def test_a_language_that_is_not_allowed(self, config):
        answer = judge(config, make_package(TESTS, languages=["c", "pypy3"]), SUM, "python3")
        assert answer["verdict"] == "PolicyViolation"
        assert (answer["score"], answer["maxScore"]) == (0, 20)
        assert answer["log"] == (
            "This problem does not accept Python 3 (CPython). It accepts: c, pypy3."
        )
        assert answer["details"]["compilation"] == {"status": "WARNING", "log": answer["log"]}

    def test_a_wrong_extension(self, config):
        answer = judge(config, PACKAGE, SUM, "python3", file_name="sum.txt")
        assert answer["verdict"] == "Compilation error"
        assert answer["log"] == (
            "sum.txt is not a file Python 3 (CPython) accepts. Expected one of: .py."
        )
        assert [test["reason"] for test in answer["details"]["tests"]] == ["compilationError"] * 2

    def test_a_source_that_is_too_large(self, config):
        answer = judge(config, PACKAGE, "#" * (9 * MIB), "python3")
        assert answer["verdict"] == "PolicyViolation"
        assert answer["log"].startswith("The submission is 9216 KiB")


class TestJobConfig:
    @sandboxed
    def test_it_changes_points_and_limits(self, config):
        groups = [{"group": 1, "limits": {"timeMs": 1}}, {"group": 2, "points": 90}]
        slow_sum = "import time\nwhile time.process_time() < 0.05: pass\n" + SUM
        options = job_config(config, limits={"timeMs": 5000}, groups=groups)
        answer = judge(config, PACKAGE, slow_sum, "python3", *options)
        assert answer["verdict"] == "Time limit exceeded"
        assert (answer["score"], answer["maxScore"]) == (90, 100)
        assert answer["details"]["limits"] == {"timeMs": 5000, "memoryBytes": 256 * MIB}

    def test_it_narrows_the_languages(self, config):
        answer = judge(config, PACKAGE, SUM, "python3", *job_config(config, languages=["cpp"]))
        assert answer["verdict"] == "PolicyViolation"

    def test_a_mistake_in_it_is_a_failure(self, config):
        reason = failure(config, PACKAGE, *job_config(config, limits={"timeMS": 5}))
        assert "the job's config: unknown key limits.timeMS" in reason


def as_the_finder_zips(files):
    """With entries for folders, a .DS_Store in each, and each file's attributes in __MACOSX."""
    extras = {}
    for name in files:
        folder, base = re.fullmatch(r"(.*/)?(.*)", name).groups("")
        extras[f"{folder}.DS_Store"] = b"\0\0\0\1Bud1"
        extras[f"__MACOSX/{folder}._{base}"] = APPLE_DOUBLE
        extras |= {folder: ""} if folder else {}
    return zip_of({**extras, **files}, zipfile.ZIP_DEFLATED)


def as_explorer_zips(files):
    """With the attributes of MS-DOS, and what Windows leaves in folders."""
    entries = {}
    for name, contents in {**files, "desktop.ini": "", "tests/Thumbs.db": ""}.items():
        entry = zipfile.ZipInfo(name)
        entry.create_system, entry.external_attr = 0, stat.FILE_ATTRIBUTE_ARCHIVE
        entries[entry] = contents
    return zip_of(entries)


def renamed(change):
    return {change(name): contents for name, contents in FILES.items()}


IN_A_FOLDER = renamed(lambda name: f"sum/{name}")
DESKTOP_MISTAKES = {
    "folder": (zip_of(IN_A_FOLDER), "zip what the folder holds"),
    "finder": (as_the_finder_zips(IN_A_FOLDER), "in the folder sum/ and not at the root"),
    "explorer": (as_explorer_zips(IN_A_FOLDER), "in the folder sum/ and not at the root"),
    "spaces": (zip_of(renamed(lambda name: f"Zadanie 1/{name}")), "rename it"),
    "powershell": (zip_of(renamed(lambda name: name.replace("/", "\\"))), "use another ZIP tool"),
    "memory stick": (zip_of({**FILES, "tests/._1a.in": APPLE_DOUBLE}), 'starts with "._"'),
    "notepad": (
        zip_of(renamed(lambda name: name.replace(".yml", ".yml.txt"))),
        "rename config.yml.txt",
    ),
    "utf-16": (
        zip_of({**FILES, "config.yml": FILES["config.yml"].encode("utf-16")}),
        "not UTF-16",
    ),
}


@pytest.mark.parametrize("mistake", DESKTOP_MISTAKES)
def test_a_package_from_a_desktop_is_refused_with_what_to_change(config, mistake):
    package, remedy = DESKTOP_MISTAKES[mistake]
    assert remedy in failure(config, package)


@sandboxed
class TestJudging:
    @pytest.mark.parametrize("pack", [as_the_finder_zips, as_explorer_zips])
    def test_what_a_desktop_adds_to_a_package_is_ignored(self, config, pack):
        files = {**FILES, "config.yml": f"# Zażółć gęślą jaźń\n{FILES['config.yml']}"}
        answer = judge(config, pack(files), SUM, "python3")
        assert (answer["verdict"], answer["score"]) == ("Accepted", 20)

    def test_a_package_written_on_windows(self, config):
        text = (
            "\ufefftype: standard-io@1\r\nlimits:\r\n  timeMs: 2000\r\n  memoryBytes: 268435456\r\n"
            "groups:\r\n  - group: 1\r\n    points: 7\r\n"
        )
        files = {"config.yml": text, "tests/1a.in": "1 2\r\n", "tests/1a.out": "3\r\n"}
        answer = judge(config, zip_of(files, zipfile.ZIP_DEFLATED), SUM, "python3")
        assert (answer["verdict"], answer["score"]) == ("Accepted", 7)

    def test_a_wrong_token_outranks_the_loop_after_it(self, config):
        package = make_package(TESTS, time_ms=200)
        answer = judge(config, package, "print(3, flush=True)\nwhile True: pass\n", "python3")
        assert [test["note"] for test in answer["details"]["tests"]] == [
            "Time limit exceeded",
            'token 1 differs: got "3"',
        ]

    def test_any_bytes_reach_the_note(self, config):
        source = "import sys\nsys.stdout.buffer.write(b'a\\0\\xff')\n"
        answer = judge(config, PACKAGE, source, "python3")
        assert answer["details"]["tests"][0]["note"] == 'token 1 differs: got "a\0\ufffd"'
