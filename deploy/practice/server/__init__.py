"""A strict, in-memory stand-in for an AlgoJudge Server, as Runners and `rejudge` see it."""

from . import faults
from .control import PracticeServer
from .files import StoredFile
from .generation import GENERATIONS
from .jobs import Job
from .messages import Call
from .runners import Runner
from .trials import Trial

__all__ = [
    "GENERATIONS", "Call", "Job", "PracticeServer", "Runner", "StoredFile", "Trial", "faults"
]
