"""Behaves as its input says."""

import os
import sys

HOARD_MEBIBYTES = 100
TIMED_STEPS = 2000000


def work() -> None:
    state = 1
    for _ in range(TIMED_STEPS):
        state = (state * 1103 + 1) % 65521


order = input()
if order == "crash":
    os.abort()
if order == "fail":
    sys.exit(3)
if order == "hoard":
    hoard = [bytes([1 + piece]) * (1 << 20) for piece in range(HOARD_MEBIBYTES)]
if order == "work":
    work()
while order == "loop":
    work()
print("wrong" if order == "err" else "right")
