"""The benchmark runs, at sizes that say nothing about speed."""

import json
import subprocess

from support.cli import ROOT

# The rows with real judges have them do what test_executors.py does.
ROWS = """utilisation languages latency exam ceiling replicas contest scale pending loop idle
          growth""".split()


def test_every_row_gives_figures():
    only = [word for row in ROWS for word in ("--only", row)]
    command = [ROOT / "tests/bench/run", "--smoke", "--json", *only]
    printed = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    figures = json.loads(printed)["figures"]

    assert {figure["row"] for figure in figures} == set(ROWS)
    measured = {figure["case"]: figure["measured"]["value"] for figure in figures}
    assert measured["submissions sent twice"] == 0
    assert measured["processor time a job"] > 0
