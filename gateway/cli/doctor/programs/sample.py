"""Behaves as its input says."""

import os
import sys

HOARD_MEBIBYTES = 100
TIMED_STEPS = 2000000


def work() -> None:
    state = 1
    for _ in range(TIMED_STEPS):
        state = (state * 1103 + 1) % 65521


mode = input()
if mode == "crash":
    os.abort()
if mode == "fail":
    sys.exit(3)
if mode == "hoard":
    hoard = [bytes([1 + piece]) * (1 << 20) for piece in range(HOARD_MEBIBYTES)]
if mode == "work":
    work()
while mode == "loop":
    work()
print("wrong" if mode == "err" else "right")
