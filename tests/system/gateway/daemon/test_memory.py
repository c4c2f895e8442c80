"""Resident memory, on the build without sanitizers."""

import os
import random
from pathlib import Path

import pytest

from standins.jobe import Jobe
from support.cli import ROOT
from support.packages import MIB, package_files, zip_of
from support.waiting import wait_until

PLAIN_BINARY = Path(os.environ.get("AJ_GATEWAY_PLAIN", ROOT / "build" / "aj-gateway")).resolve()
TESTS = 2000
CAT = """#include <stdio.h>
int main(void) { int c; while ((c = getchar()) != EOF) putchar(c); return 0; }
"""


def largest_package():
    """As near to the Server's 128 MiB as fits, in bytes that do not compress."""
    source = random.Random(2000)
    size = 128 * MIB // (2 * TESTS) - 110
    names = [f"{n // 26 + 1}{chr(ord('a') + n % 26)}" for n in range(TESTS)]
    package = zip_of(package_files({name: (source.randbytes(size),) * 2 for name in names}))
    assert 127 * MIB < len(package) <= 128 * MIB
    return package


@pytest.mark.parametrize("adapter", ["command", "jobe"])
def test_a_128_mib_package_of_2000_tests_takes_under_64_mib(rig, adapter):
    if adapter == "jobe":
        url = os.environ.get("AJ_TEST_JOBE_URL") or rig.enter_context(Jobe()).url
        backend, source = {"name": "jobe", "adapter": "jobe", "url": url}, CAT
    else:
        backend, source = rig.judge(), "right"
    gateway = rig.configure(backend)
    gateway.binary = PLAIN_BINARY
    gateway.start()
    job = rig.submit(source, "c11-gcc", largest_package(), name="main.c")

    wait_until(lambda: job.finished, timeout=900)
    assert rig.verdict(job) == "Accepted" and len(job.details["tests"]) == TESTS
    print(f"peak resident memory: {gateway.peak_memory / MIB:.1f} MiB")
    assert gateway.peak_memory < 64 * MIB
