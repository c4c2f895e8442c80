"""A judge that stores submissions, as a test sees it, and a gateway that is set up for one."""

import contextlib
import json
import uuid
from abc import ABC, abstractmethod

import pytest

from .cli import aj
from .saboteur import Saboteur

POLL_SECONDS = 0.1


class Site(contextlib.ExitStack, ABC):
    """What the common suite needs of a judge. It is stopped by leaving the `with` block."""

    keys: dict  # the backend's own, with `adapter`; the addresses are plain http
    secret_key = "password"
    sections = {}  # of the configuration, beside the backend
    problem: str
    language, file_name = "python3", "main.py"
    requests_per_poll = 1  # at most, while many submissions are pending and none ends

    def job_options(self, problem):
        """For the practice Server's `submit`."""
        props = {"remote": {"judge": "judge", "problem": problem}}
        return {"problem_type": "standard-io@remote", "problem_version_props": props}

    def verdict_name(self, verdict):
        """What the Server is told for "Accepted" or "Wrong answer"."""
        return verdict

    @abstractmethod
    def source(self, verdict, tag):
        """One that holds `tag`, and gets "Accepted" or "Wrong answer"."""

    @abstractmethod
    def is_submit(self, call):
        """Whether a saboteur.Call is the one that stores a submission."""

    @abstractmethod
    def count(self, tag):
        """How many of the judge's submissions hold `tag`."""

    def set_judging(self, is_on):
        """While it is off, submissions stay pending."""
        pytest.skip("this judge cannot be paused")

    def settle(self):
        """Lets enough of the judge's time pass that a missing submission can no longer come."""


class Bench:
    """A site behind a saboteur, as the backend `judge`."""

    def __init__(self, rig, site):
        self.rig = rig
        self.site = rig.enter_context(site)
        urls = [value for key, value in site.keys.items() if key.endswith("url")]
        self.saboteur = rig.enter_context(Saboteur(urls))
        self._tags = {}

    def backend(self, **keys):
        usual = {"name": "judge", "proxy": self.saboteur.url, "slots": 4}
        return {**usual, "poll_interval": f"{POLL_SECONDS}s", **self.site.keys, **keys}

    def configure(self, name="gateway", **keys):
        sections = {"log": {"level": "debug"}, **self.site.sections}
        return self.rig.configure(self.backend(**keys), name=name, **sections)

    def start(self, **keys):
        return self.configure(**keys).start()

    def start_replica(self, name, **keys):
        return self.rig.start_replica(name, self.backend(**keys), **self.site.sections)

    def doctor(self, **keys):
        """The level and the text of each finding about the backend."""
        report = json.loads(aj("doctor", "--json", "-c", self.configure(**keys).config).stdout)
        findings = [each for each in report["findings"] if each["subject"] == "judge"]
        return "\n".join(f"{each['level']}: {each['message']}" for each in findings)

    def submit(self, verdict="Accepted", source=None, problem=None, language=None, name=None):
        site, tag = self.site, uuid.uuid4().hex
        job = self.rig.submit(
            site.source(verdict, tag) if source is None else source,
            language or site.language,
            None,
            name or site.file_name,
            **site.job_options(problem or site.problem),
        )
        self._tags[job] = tag
        return job

    def copies(self, job):
        return self.site.count(self._tags[job])

    def trap_submit(self, moment="before", answer=None):
        return self.saboteur.trap(self.site.is_submit, moment, answer)

    def assert_judged_once(self, job, verdict="Accepted"):
        assert self.rig.verdict(job) == self.site.verdict_name(verdict)
        assert self.copies(job) == 1
