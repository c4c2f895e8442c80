"""The check that no struct tag is defined twice can fail."""

import subprocess

import pytest

from support.cli import ROOT


@pytest.mark.parametrize(
    "other, allowed",
    [
        ("struct job {\n    int b;\n};", False),
        ("static const struct job {\n    int b;\n} jobs[] = {{1}};", False),
        ("struct job\n{\n    int b;\n};", False),
        ("struct job;\nstruct job first = (struct job){0};", True),
        ("struct job_list {\n    struct job *first;\n};", True),
    ],
)
def test_a_tag_is_defined_once(tmp_path, other, allowed):
    (tmp_path / "a.h").write_text("\nstruct job {\n    int a;\n};\n")
    (tmp_path / "b.c").write_text(other)

    command = [ROOT / "tests/struct_tags", "a.h", "b.c"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == (0 if allowed else 1)
    assert done.stderr == ("" if allowed else "a.h:2: struct job is also defined at b.c:1\n")
