"""Every executor that test_executors.py judges on. A new adapter adds its line to EXECUTORS."""

import contextlib
import importlib
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field

import pytest

from .cli import ROOT
from .packages import MIB

# How long a job waits for its judge's first probe. An emulated machine needs minutes.
PATIENCE = os.environ.get("AJ_TEST_PATIENCE", "20s")


@dataclass(frozen=True)
class Executor:
    name: str
    adapter: str
    stand_in: Callable  # a context manager that starts one and gives the backend's own keys
    real: dict = field(default_factory=dict)  # for each of those keys, the variable that holds it
    checkers: bool = True
    interactors: bool = False
    largest_test: int = 64 * MIB  # in bytes, of an input and of an output

    def real_keys(self):
        """None unless the environment names a real one."""
        keys = {key: os.environ.get(variable) for key, variable in self.real.items()}
        return keys if all(keys.values()) else None


@dataclass(frozen=True)
class Served:
    """A class in tests/standins that serves while it is entered. Its `url` and these attributes
    are the backend's keys."""

    path: str
    attributes: tuple = ()

    def serve(self):
        module, name = self.path.split(".")
        return getattr(importlib.import_module(f"standins.{module}"), name)()

    def keys_of(self, judge):
        return {key: getattr(judge, key) for key in ("url", *self.attributes)}

    @contextlib.contextmanager
    def __call__(self, fault=None):
        with self.serve() as judge:
            judge.fault = fault or judge.fault
            yield self.keys_of(judge)


def practice_judge():
    command = [sys.executable, str(ROOT / "deploy/practice/judge.py")]
    keys = {"kind": "executor", "command": command, "interactive": True, "keeps_builds": True}
    return contextlib.nullcontext(keys)


EXECUTORS = [
    Executor("practice", "command", practice_judge, interactors=True),
    Executor("jobe", "jobe", Served("jobe.Jobe"), {"url": "AJ_TEST_JOBE_URL"}),
    Executor(
        "go-judge",
        "go-judge",
        Served("go_judge.GoJudge", ("token",)),
        {"url": "AJ_TEST_GO_JUDGE_URL"},
        interactors=True,
    ),
    Executor(
        "qingdao",
        "qingdao",
        Served("qingdao.Qingdao", ("token",)),
        {"url": "AJ_TEST_QINGDAO_URL", "token": "AJ_TEST_QINGDAO_TOKEN"},
    ),
    Executor(
        "judge0",
        "judge0",
        Served("judge0.Judge0"),
        {"url": "AJ_TEST_JUDGE0_URL"},
        largest_test=4 * MIB - 1,
    ),
]


def every_judge():
    for executor in EXECUTORS:
        yield pytest.param((executor, False), id=f"{executor.name}-stand-in")
        if executor.real:
            unnamed = pytest.mark.skipif(
                not executor.real_keys(), reason=f"needs {' and '.join(executor.real.values())}"
            )
            yield pytest.param((executor, True), id=f"{executor.name}-real", marks=unnamed)
