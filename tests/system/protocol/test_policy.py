"""The policy on what a source may mention, through `aj-gateway judge`."""

import pytest

from support.cli import judge, write_config
from support.packages import MIB
from support.rig import PACKAGE

# The Puppet passes every source that begins with "right".
FORBIDDEN = "right\nimport os\nprint(open(0).read())\n"


@pytest.fixture
def puppet(rig):
    return rig.judge()


@pytest.fixture
def config(tmp_path, puppet):
    return write_config(tmp_path, backends=[puppet.backend])


@pytest.mark.quick
def test_a_violation_is_a_verdict_and_nothing_is_built(config, puppet):
    answer = judge(config, PACKAGE, FORBIDDEN, "python3")

    log = "forbidden module os — os (line 2)\nforbidden builtin open — open (line 3)"
    assert (answer["verdict"], answer["score"], answer["maxScore"]) == ("PolicyViolation", 0, 20)
    assert answer["log"] == log
    assert answer["details"]["compilation"] == {"status": "WARNING", "log": log}
    rows = [(row["reason"], row["note"]) for row in answer["details"]["tests"]]
    assert rows == [("policyViolation", "Policy violation")] * 2
    assert not puppet.jobs


@pytest.mark.parametrize("language", ["c11-gcc", "cpp"])
def test_c_and_cpp_have_the_same_rules(config, language):
    source = b"#include <unistd.h>\nint main() { \0\xff freopen(0, 0, 0); }\n"
    assert judge(config, PACKAGE, source, language)["log"] == (
        "forbidden header <unistd.h> — unistd.h (line 1)\nOpening a file — freopen (line 2)"
    )


def test_comments_and_literals_are_no_code(config):
    source = "right\n# import os\nprint('open(0)')\n"
    assert judge(config, PACKAGE, source, "python3")["verdict"] == "Accepted"


def test_it_can_be_turned_off(tmp_path, puppet):
    config = write_config(tmp_path, backends=[puppet.backend], judging={"policy": False})
    assert judge(config, PACKAGE, FORBIDDEN, "python3")["verdict"] == "Accepted"


def test_the_extension_is_checked_first(config):
    answer = judge(config, PACKAGE, FORBIDDEN, "python3", file_name="main.txt")
    assert answer["verdict"] == "Compilation error"


def test_the_largest_source_is_read_to_its_end(config):
    source = "eval(1)\n" * MIB
    lines = judge(config, PACKAGE, source, "python3")["log"].split("\n")
    assert lines[99:] == [
        "forbidden builtin eval — eval (line 100)",
        f"and {MIB - 100} more, not listed. Fix these first.",
    ]
