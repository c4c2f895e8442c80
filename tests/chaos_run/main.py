"""The command line and the report."""

import argparse
import collections
import os
import shutil
import signal
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

from .audit import WINDOWS, Audit
from .storm import Storm
from .workload import MOST_JOBS
from .world import World

PLAIN_BUILD = Path(__file__).resolve().parents[2] / "build" / "aj-gateway"
SETTLE_SECONDS = 45  # more than lies between a gateway's sweeps
SHOWN_FINDINGS = 20


def _read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Judges jobs on three gateways under faults, and audits the records. "
        "AJ_GATEWAY names the program. Ctrl-C submits no more, and goes on to the audit."
    )
    parser.add_argument("--seed", type=int, default=1, help="decides the jobs and the faults")
    parser.add_argument("--jobs", type=int, default=2000)
    parser.add_argument("--faults", type=int, default=60)
    parser.add_argument("--executors", type=int, choices=[1, 2, 3], default=2,
                        help="how many have the common language")
    parser.add_argument("--runners", type=int, choices=[1, 2], default=1,
                        help="with 2, one gateway is a Runner of another Server, in the same pool")
    parser.add_argument("--only-sickness", action="store_true", help="every fault is a sick judge")
    parser.add_argument("--no-repeats", action="store_true",
                        help="run no lost test again, which should fail the audit")
    parser.add_argument("--keep", action="store_true", help="keep the logs of a run that passes")
    arguments = parser.parse_args()
    if not 0 < arguments.jobs <= MOST_JOBS or arguments.faults < 0:
        parser.error(f"--jobs is 1 to {MOST_JOBS}, and --faults 0 or more")
    return arguments


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in sorted(counts.items()))


def _print_figures(world: World, storm: Storm, seconds: float) -> None:
    orders = world.workload.orders.values()
    jobs = [order.job for order in orders]
    print(f"{len(jobs)} jobs and {storm.struck.total()} faults in {seconds:.0f} s")
    print("jobs:", _listed(collections.Counter(order.kind for order in orders)))
    print("faults:", _listed(storm.struck))
    print("along the way:", _listed({
        "failovers": world.redis.failovers,
        "jobs delivered again": sum(len(job.lease_tokens) > 1 for job in jobs),
        "infrastructure failures": sum(
            "failureReason" in report for job in jobs for report in job.reports
        ),
        "reports repeated": sum(job.duplicate_reports for job in jobs),
        "orders repeated": storm.repeated_orders,
    }))
    peaks = [(each.name, each.occupancy) for each in (*world.executors, *world.storing)]
    print("most at work:", ", ".join(f"{o.peak} of {o.slots} on {name}" for name, o in peaks))


def main() -> int:
    arguments = _read_arguments()
    binary = Path(os.environ.get("AJ_GATEWAY", PLAIN_BUILD)).resolve()
    folder = Path(tempfile.mkdtemp(prefix="chaos-")).resolve()
    print(f"seed {arguments.seed}; the logs are in {folder}", flush=True)

    world = World(folder, binary, arguments.executors, not arguments.no_repeats, arguments.runners)
    with world, (folder / "faults.log").open("w", 1) as diary:
        storm = Storm(world, diary)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: storm.is_called_off.set())
        began = time.monotonic()
        storm.run(arguments.seed, arguments.jobs, arguments.faults, arguments.only_sickness)
        _print_figures(world, storm, time.monotonic() - began)
        audit = Audit(world)
        findings = audit.run(SETTLE_SECONDS)

    for window in WINDOWS:
        print(f'uses of the window "{window}": {audit.windows[window]}')
    for clause, found in findings.items():
        print(f"{clause}: {f'{len(found)} FINDINGS' if found else 'ok'}")
        for finding in found[:SHOWN_FINDINGS]:
            print(f"  {finding}")
    has_failed = any(findings.values())
    if not has_failed and not arguments.keep:
        shutil.rmtree(folder)
    return int(has_failed)
