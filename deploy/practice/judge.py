#!/usr/bin/python3
"""The practice judge: an executor for the gateway's `command` adapter. NOT FIT FOR CONTESTS.

It reads one request from standard input and writes one answer to standard output. Programs run
under bubblewrap, but their limits are watched rather than enforced by the kernel, and their times
depend on whatever else the machine is doing.
"""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[1])
    from practice.executor.command import main

    sys.exit(main(__doc__))
