"""The check of the direction of includes can fail."""

import subprocess

import pytest

from support.cli import ROOT


@pytest.mark.parametrize(
    "path, header, allowed",
    [
        ("gateway/jobs/a.c", "adapters/adapter.h", True),
        ("adapters/jobe/a.c", "adapters/shared/stream.h", True),
        ("adapters/jobe/a.c", "protocol/runner/result.h", True),
        ("protocol/base/a.c", "protocol/runner/result.h", False),
        ("adapters/jobe/a.c", "gateway/pool/pool.h", False),
        ("adapters/jobe/a.c", "adapters/judge0/api.h", False),
        ("adapters/jobe/a.c", "protocol/runner/session.h", False),
        ("gateway/evaluate/a.c", "gateway/redis/link.h", False),
        ("gateway/new/a.c", "protocol/base/log.h", False),
    ],
)
def test_includes_point_one_way(tmp_path, path, header, allowed):
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).write_text(f'#include "{header}"\n')

    done = subprocess.run([ROOT / "tests/includes", path], cwd=tmp_path, capture_output=True)
    assert done.returncode == (0 if allowed else 1)
    assert allowed or done.stderr.startswith(f"{path}:1: ".encode())
