"""Prints what is wrong with the Python source on standard input, if anything is."""

import sys
import traceback

try:
    compile(sys.stdin.buffer.read(), "/out/program.py", "exec")
except Exception as error:
    complaint = "".join(traceback.format_exception_only(type(error), error))
    sys.stdout.buffer.write(complaint.encode(errors="replace"))
