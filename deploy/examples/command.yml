# A judge of your own: a program that reads one JSON document and writes another.
# See docs/judges/command.md, and docs/guides/wrappers.md for ready programs.
server:
  url: https://algojudge.example.edu

backends:
  - name: mine
    adapter: command
    # A grader gives the verdict. An executor only runs programs, and the gateway scores.
    kind: grader
    # Relative to this file. It runs as the gateway's user, so it must bring its own sandbox.
    command: [./judge]
    slots: 2
    timeout: 2m
    languages: [cpp17-gcc, python3]
