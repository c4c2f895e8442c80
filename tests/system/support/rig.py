"""A practice Server, a Redis, judges and gateways, set up for one test and taken down after it."""

import contextlib
import functools
import json

from practice.server import PracticeServer

from .gateway import Gateway
from .packages import make_package
from .puppet import Puppet
from .redis_server import RedisServer
from .waiting import wait_until

PACKAGE = make_package({"1a": ("one", "one"), "2a": ("two", "two")})


class Rig(contextlib.ExitStack):
    def __init__(self, folder, generation):
        super().__init__()
        self.folder = folder
        self.generation = generation
        self._gateways = contextlib.ExitStack()

    def __exit__(self, *raised):
        try:
            self._gateways.close()  # first, so that they can still release their jobs
        finally:
            super().__exit__(*raised)

    def use_server(self, auto_approve=True, **options):
        self.server = PracticeServer(self.generation, auto_approve=auto_approve, **options)
        return self.enter_context(self.server)

    def use_redis(self, *options, **named):
        self.redis_server = RedisServer(self.folder, *options, **named)
        self.callback(self.redis_server.close)
        return self.redis_server

    server = functools.cached_property(use_server)
    redis_server = functools.cached_property(use_redis)

    @property
    def redis(self):
        return self.redis_server.client

    def judge(self, name="judge", kind="executor", **keys):
        puppet = Puppet(name, kind, **keys)
        self.callback(puppet.close)
        return puppet

    def configure(self, *judges, name="gateway", server=None, jobs=None, **sections):
        """`redis=None` asks for the private one."""
        if "redis" not in sections:
            sections["redis"] = {"url": self.redis_server.url}
        gateway = Gateway(
            self.folder / name,
            server={"url": self.server.url, **(server or {})},
            jobs={"stop_grace": "1ms", **(jobs or {})},
            backends=[getattr(judge, "backend", judge) for judge in judges],
            **{key: value for key, value in sections.items() if value is not None},
        )
        self._gateways.callback(gateway.close)
        return gateway

    def start(self, *judges, **options):
        return self.configure(*judges, **options).start()

    def start_replica(self, name, *judges, env=None, **options):
        """It shares its key with the others, and has been heard by them when this returns."""
        runner = {"key_path": str(self.folder / "shared.key"), **options.pop("runner", {})}
        gateway = self.configure(*judges, name=name, runner=runner, **options).start(env)
        key = f"aj:instance:{gateway.instance}"
        wait_until(lambda: self.redis.hget(key, "session") == "ready")
        return gateway

    def owner(self, job):
        return self.redis.hget(f"aj:job:{job.id}", "owner")

    def submit(self, source="right", language="python3", package=PACKAGE, name=None, **options):
        name = name or ("main.cpp" if str(language).startswith("cpp") else "main.py")
        return self.server.submit(source.encode(), name, language, package, **options)

    def start_held_job(self, **options):
        """A gateway, its judge, and a job that the judge is holding."""
        judge = self.judge(slots=2)
        judge.hold()
        gateway = self.start(judge, **options)
        job = self.submit()
        wait_until(lambda: judge.jobs)
        return gateway, judge, job

    def verdict(self, job):
        wait_until(lambda: job.finished)
        assert job.state == "completed", job.failure_reason
        return job.result["verdict"]

    def failure(self, job):
        """The reason, once the deliveries have run out."""
        wait_until(lambda: job.finished)
        assert job.state == "failed", job.result
        assert all(report.get("infrastructureFailure") for report in job.reports)
        assert set(job.attachments) == {"gateway-log"}
        return job.failure_reason

    def wait_for_state(self, job, state):
        wait_until(lambda: self.redis.hget(f"aj:job:{job.id}", "state") == state)

    def history(self, job, count=1):
        key = f"aj:history:{job.submission_id}"
        wait_until(lambda: self.redis.llen(key) >= count)
        return [json.loads(story) for story in self.redis.lrange(key, 0, -1)]

    def wait_for_backend(self, name, state):
        wait_until(lambda: self.redis.hget(f"aj:backend:{name}", "state") == state)

    def let_time_pass(self):
        """For showing that something does not happen: waits for a whole beat of each gateway."""
        for instance in wait_until(lambda: self.redis.smembers("aj:instances")):
            key = f"aj:instance:{instance}"
            first = int(self.redis.hget(key, "beatAt"))
            wait_until(lambda: int(self.redis.hget(key, "beatAt")) > first + 1000)
