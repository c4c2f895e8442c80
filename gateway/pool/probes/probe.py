"""A probe: a program of known output."""

import sys

print(sum(sys.stdin.buffer.read()))
