"""A probe: see probe.c."""

import sys


def compute(state: int) -> None:
    cells = bytearray(4 << 20)
    for _ in range(400000):
        state = (state * 1664525 + 1013904223) % len(cells)
        cells[state] ^= 1


given = sys.stdin.buffer.read()
if given.startswith(b"g"):
    compute(given[0])
if given.startswith((b"g", b"w")):
    sys.stdout.write((" " * 63 + "\n") * 2048)
print(sum(given))
