"""A short chaos run, and that each clause of its audit can fail."""

import contextlib
import copy
import dataclasses
import os
import re
import subprocess
import time
from unittest import mock

import pytest
from chaos_run import audit
from chaos_run.faults import WEIGHTS
from chaos_run.occupancy import Crowd, Work
from chaos_run.workload import RIGHT, SHARES, WRONG
from chaos_run.world import World
from support.cli import BINARY, ROOT
from support.waiting import wait_until


def test_a_run_with_every_kind_of_fault_passes_its_audit(tmp_path):
    done = subprocess.run(
        [ROOT / "tests/chaos", "--jobs", "200", "--faults", str(len(WEIGHTS)), "--runners", "2"],
        env={**os.environ, "AJ_GATEWAY": str(BINARY), "TMPDIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0 and not done.stderr, done.stdout + done.stderr
    assert f" jobs and {len(WEIGHTS)} faults" in done.stdout
    assert all(f"1 {fault.__name__.replace('_', ' ')}" in done.stdout for fault in WEIGHTS)


def test_each_window_of_the_audit_is_one_of_the_manual():
    section = (ROOT / "docs/internals/failures.md").read_text().split("## What remains")[1]
    rows = re.findall(r"^\| \*\*(.*?)\.\*\*", section.split("\n## ")[0], re.MULTILINE)

    assert set(audit.WINDOWS) <= {row.lower() for row in rows}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """Where each kind of judge has had two jobs, and nothing has gone wrong."""
    with World(tmp_path_factory.mktemp("world"), BINARY) as world:
        for kind in ["executor", *SHARES]:
            world.workload.submit(kind, RIGHT)
            world.workload.submit(kind, WRONG)
        wait_until(lambda: not world.workload.unfinished(), 200)
        yield world


def job(world, number=0):
    return list(world.workload.orders.values())[number].job


def doubled(backend):
    stamp, (first,) = next(iter(backend.stored.items()))
    second = dataclasses.replace(first, began=time.monotonic())
    return mock.patch.dict(backend.stored, {stamp: [first, second]})


def crowded(world):
    occupancy = world.executors[0].occupancy
    runs = [Work("first", 0, lambda: False) for _ in range(occupancy.slots + 1)]
    return mock.patch.object(occupancy, "crowds", [Crowd(runs[-1].began, runs, [])])


@contextlib.contextmanager
def planted_key(world, key):
    world.redis.ask("hset", key, "owner", "nobody")
    yield
    world.redis.ask("del", key)


@contextlib.contextmanager
def planted_file(path):
    path.touch()
    yield
    path.unlink()


@contextlib.contextmanager
def stray_child(world):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, cwd=world.replicas[0].state):
        yield


def crashed(world):
    replica = world.replicas[2]
    replica.process.kill()
    replica.process.wait()
    replica.revive_if_crashed()
    return contextlib.nullcontext()


@contextlib.contextmanager
def kept_waiting(world):
    orders = world.workload.orders
    stamp, order = next(iter(orders.items()))
    early = dataclasses.replace(order, submitted_at=order.submitted_at - 60)
    with mock.patch.dict(orders, {stamp: early}):
        yield


def misplaced(world):
    stamp, order = next(iter(world.workload.orders.items()))
    return mock.patch.dict(world.workload.orders, {stamp: dataclasses.replace(order, runner=1)})


def changed(world, **members):
    return mock.patch.multiple(job(world), **members)


MISDEEDS = {
    "a job without an end": ("verdicts", lambda world: changed(world, state="running")),
    "another's verdict": ("verdicts", lambda world: changed(world, reports=job(world, 1).reports)),
    "two verdicts": ("verdicts", lambda world: changed(world, reports=job(world).reports * 2)),
    "no details": ("attachments", lambda world: changed(world, attachments={})),
    "another's details": (
        "attachments", lambda world: changed(world, attachments=job(world, 1).attachments)
    ),
    "a second copy": ("doubles", lambda world: doubled(world.storing[0])),
    "another Runner's job": ("runners", misplaced),
    "a run too many": ("exceeded_slots", crowded),
    "a process too many": (
        "exceeded_slots", lambda world: planted_file(world.folder / "command" / "crowded-1")
    ),
    "a long wait": ("idle_slots", kept_waiting),
    "a held slot": ("leaked_slots", lambda world: planted_key(world, "aj:private:slots:ejudge")),
    "a held job": ("redis", lambda world: planted_key(world, "aj:job:1")),
    "a key for ever": ("redis", lambda world: planted_key(world, "aj:history:1")),
    "a folder": (
        "work_folders", lambda world: planted_file(world.replicas[1].state / "work.tmp" / "job-1")
    ),
    "a child": ("children", stray_child),
    "a crash": ("crashes", crashed),
}


@pytest.mark.xdist_group("audit")
@pytest.mark.parametrize("misdeed", MISDEEDS)
def test_the_audit_finds(world, misdeed):
    name, commit = MISDEEDS[misdeed]
    clause = getattr(audit.Audit(world), name)
    wait_until(lambda: not list(clause()))

    with commit(world):
        assert len(list(clause())) == 1


@pytest.mark.xdist_group("audit")
@pytest.mark.parametrize(
    ("judge", "spells", "window"),
    [
        (0, ["forgetting", "dead"], audit.LOST_WRITES),
        (0, ["forgetting"], None),
        (0, ["dead"], None),
        (1, ["forgetting", "dead"], None),  # it takes a marker
        (1, ["frozen"], audit.LATE_SEND),
    ],
)
def test_a_double_is_excused_only_in_a_window(world, judge, spells, window):
    backend = world.storing[judge]
    sender = next(iter(backend.stored.values()))[0].replica
    view = copy.copy(world)
    view.timeline = type(world.timeline)()
    for what in spells:
        view.timeline.begin(sender, what).began -= 10
    auditor = audit.Audit(view)

    with doubled(backend):
        assert len(list(auditor.doubles())) == (window is None)
    assert auditor.windows == ({window: 1} if window else {})
