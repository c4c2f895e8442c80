"""A `command` judge that lets the test decide: it passes each call to a Puppet and back."""

import os
import socket
import sys

with socket.socket(socket.AF_UNIX) as line:
    line.connect("\0" + sys.argv[1])
    line.sendall(b"%d " % os.getpid() + sys.stdin.buffer.read())
    line.shutdown(socket.SHUT_WR)
    status, _, answer = line.makefile("rb").read().partition(b" ")
(sys.stderr if int(status) else sys.stdout).buffer.write(answer)
sys.exit(int(status))
