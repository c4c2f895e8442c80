"""One Cmd of the stand-in go-judge: its files, its run, and the Result that go-judge would give.

A folder stands in for the container and sampling for the cgroup, and `procLimit` is not enforced.
Under root the user is `nobody`.
"""

import base64
import fcntl
import os
import select
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from practice.executor.meter import Meter

MIB = 1024 * 1024
SECOND = 1_000_000_000
EXTRA_MEMORY_BYTES = 16 * 1024
FILE_BYTES = 256 * MIB
OPEN_FILES = 256
NOBODY = 65534
SIGNAL_STATUS: dict[int, str] = {
    signal.SIGKILL: "Time Limit Exceeded",
    signal.SIGXCPU: "Time Limit Exceeded",
    signal.SIGXFSZ: "Output Limit Exceeded",
    signal.SIGSYS: "Dangerous Syscall",
}


class RequestError(Exception):
    """Ends a request with HTTP 500 and this text, in place of a Result."""


class Store:
    """A file has no name until the run that writes it has ended."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.is_full = False
        self._names: dict[str, str] = {}

    def new(self) -> Path:
        path = self.folder / base64.b32encode(os.urandom(5)).decode()
        path.touch()
        return path

    def add(self, name: str, path: Path) -> str:
        self._names[path.name] = name
        return path.name

    def put(self, name: str, content: bytes) -> str:
        path = self.new()
        path.write_bytes(content)
        return self.add(name, path)

    def find(self, file_id: str) -> Path:
        if not (self.folder / file_id).is_file():
            raise RequestError(f'file does not exists with id: "{file_id}"')
        return self.folder / file_id

    def names(self) -> dict[str, str]:
        return {path.name: self._names.get(path.name, "") for path in self.folder.iterdir()}

    def lose_all(self) -> None:
        for path in self.folder.iterdir():
            path.unlink(missing_ok=True)


@dataclass
class Machine:
    root: Path
    store: Store
    has_cgroups: bool = True  # as it tells its clients
    has_own_users: bool = True  # for its runs, as with -container-cred-start
    work_folder_bytes: int = 128 * MIB
    path: str | None = None  # replaces a Cmd's PATH

    def __post_init__(self) -> None:
        self.init = self.root / "init"
        source = Path(__file__).with_name("go_judge_init.c")
        subprocess.run(["gcc", "-o", self.init, source], check=True)
        self.init.chmod(0o755)


@dataclass
class Collector:
    name: str
    limit: int
    path: Path
    write_end: int
    copier: threading.Thread | None = None


@dataclass
class Result:
    status: str = "Accepted"
    exit_status: int = 0
    time: int = 0
    run_time: int = 0
    memory: int = 0
    error: str = ""
    files: dict[str, Path] = field(default_factory=dict)
    file_errors: list[dict[str, str]] = field(default_factory=list)

    def note(self, name: str, kind: str, message: str) -> None:
        self.file_errors.append({"name": name, "type": kind, "message": message})


def drain(read_end: int, path: Path, room: int) -> None:
    """What is past the limit is dropped, and the writer is not stopped."""
    with open(read_end, "rb", buffering=0) as pipe, path.open("wb") as file:
        while piece := pipe.read(65536):
            room -= file.write(piece[:room])


def sealed_copy(content: bytes) -> int:
    with open(os.memfd_create("input", os.MFD_CLOEXEC | os.MFD_ALLOW_SEALING), "r+b") as copy:
        copy.write(content)
        copy.seek(0)
        seals = fcntl.F_SEAL_WRITE | fcntl.F_SEAL_GROW | fcntl.F_SEAL_SHRINK
        fcntl.fcntl(copy, fcntl.F_ADD_SEALS, seals)
        return os.dup(copy.fileno())


class Container:
    def __init__(self, machine: Machine, cmd: dict[str, Any]) -> None:
        """Looks the ids up, which go-judge does for every Cmd before it starts one."""
        self.machine = machine
        self.cmd = cmd
        self.fds: dict[int, int] = {}
        self._collectors: dict[str, Collector] = {}
        self._result = Result()
        for file in [*cmd.get("files", []), *cmd.get("copyIn", {}).values()]:
            if file and "fileId" in file:
                machine.store.find(file["fileId"])

    def run(self, is_cancelled: Callable[[], bool]) -> dict[str, Any]:
        self._folder = Path(tempfile.mkdtemp(dir=self.machine.root))
        try:
            self._folder.chmod(0o1777 if self.machine.has_own_users else 0o777)
            for number, file in enumerate(self.cmd.get("files", [])):
                if file:
                    self.fds[number] = self._open(file)
            if self._copy_in():
                self._execute(is_cancelled)
                self._copy_out()
            else:
                self._close_streams()
                for collector in self._collectors.values():
                    collector.path.unlink(missing_ok=True)
            return self._report()
        finally:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _content(self, file: dict[str, Any]) -> bytes:
        if "content" in file:
            return str(file["content"]).encode()
        return self.machine.store.find(file["fileId"]).read_bytes()

    def _open(self, file: dict[str, Any]) -> int:
        if "fileId" in file and not self.machine.has_own_users:
            path = self.machine.store.find(file["fileId"])
            path.chmod(0o666)
            return os.open(path, os.O_RDONLY)
        if "name" not in file:
            return sealed_copy(self._content(file))
        if file["name"] not in self._collectors:
            self._collectors[file["name"]] = self._new_collector(file)
        return self._collectors[file["name"]].write_end

    def _new_collector(self, file: dict[str, Any]) -> Collector:
        name, limit, store = file["name"], file["max"], self.machine.store
        if not file.get("pipe"):
            path = self._folder / name
            return Collector(name, limit, path, os.open(path, os.O_CREAT | os.O_WRONLY))
        read_end, write_end = os.pipe()
        path = store.new()
        room = 0 if store.is_full else limit + 1  # go-judge ignores a failed write here
        copier = threading.Thread(target=drain, args=(read_end, path, room))
        copier.start()
        return Collector(name, limit, path, write_end, copier)

    def _close_streams(self) -> None:
        for fd in set(self.fds.values()):
            os.close(fd)

    def _copy_in(self) -> bool:
        room = self.machine.work_folder_bytes
        for name, file in self.cmd.get("copyIn", {}).items():
            content, path = self._content(file), self._folder / name
            room -= len(content)
            if room < 0:
                message = f"write {name}: no space left on device"
                self._result = Result("File Error", error=message)
                self._result.note(name, "CopyInCopyContent", message)
                return False
            path.parent.mkdir(parents=True, exist_ok=True)
            # In a process of its own: a child that another thread starts meanwhile would inherit
            # the open file, and the program could then not be executed.
            subprocess.run(["install", "-m", "777", "/dev/stdin", path], input=content, check=True)
        return True

    def _limit(self, name: str) -> int:
        return int(self.cmd.get(name, 0))

    def _prefix(self) -> list[str]:
        memory = self._limit("memoryLimit") + EXTRA_MEMORY_BYTES
        limits = {"core": 0, "fsize": FILE_BYTES, "nofile": OPEN_FILES}
        limits["cpu"] = self._limit("cpuLimit") // SECOND + 1
        if self._limit("stackLimit"):
            limits["stack"] = min(self._limit("stackLimit"), memory)
        if self.cmd.get("dataSegmentLimit"):
            limits["data"] = memory
        if self.cmd.get("addressSpaceLimit"):
            limits["as"] = memory
        options = [f"--{name}={value}" for name, value in limits.items()]
        return ["/usr/bin/prlimit", *options, str(self.machine.init)]

    def _environment(self) -> dict[str, str]:
        variables = dict(entry.split("=", 1) for entry in self.cmd.get("env", []))
        return variables | ({"PATH": self.machine.path} if self.machine.path else {})

    def _execute(self, is_cancelled: Callable[[], bool]) -> None:
        program, environment = self.cmd["args"][0], self._environment()
        if not (self._folder / program).is_file():
            if not shutil.which(program, path=environment.get("PATH", "")):
                self._close_streams()
                error = f"execve: handle: {program}: executable file not found in $PATH"
                self._result = Result("Internal Error", error=error)
                return
        read_end, write_end = os.pipe()
        user = NOBODY if os.geteuid() == 0 else None
        init = subprocess.Popen(
            [*self._prefix(), str(write_end), *self.cmd["args"]],
            cwd=self._folder,
            env=environment,
            stdin=self.fds[0],
            stdout=self.fds[1],
            stderr=self.fds[2],
            pass_fds=[write_end],
            start_new_session=True,
            user=user,
            group=user,
            extra_groups=[] if user else None,
        )
        os.close(write_end)
        self._close_streams()
        with init, open(read_end, "rb", buffering=0) as report:
            report.read(1)
            self._watch(init, read_end, is_cancelled)
            self._take_report(*map(int, report.read().split()))

    def _watch(
        self, init: "subprocess.Popen[bytes]", report: int, is_cancelled: Callable[[], bool]
    ) -> None:
        meter, result, started = Meter(init.pid, 1), self._result, time.monotonic_ns()
        clock_limit = self._limit("clockLimit") or self._limit("cpuLimit")
        while not select.select([report], [], [], 0.02)[0]:
            meter.sample()
            result.time = int(meter.usage.cpu_seconds * SECOND)
            result.memory = meter.usage.memory_bytes
            if (
                is_cancelled()
                or time.monotonic_ns() - started > clock_limit
                or result.time > self._limit("cpuLimit")
                or result.memory > self._limit("memoryLimit") + EXTRA_MEMORY_BYTES
            ):
                init.terminate()
        result.run_time = time.monotonic_ns() - started

    def _take_report(self, wait_status: int, time_used: int, peak: int) -> None:
        result, code = self._result, os.waitstatus_to_exitcode(wait_status)
        result.time, result.memory = max(result.time, time_used), max(result.memory, peak)
        result.exit_status = abs(code)
        if code:
            result.status = (
                "Nonzero Exit Status" if code > 0 else SIGNAL_STATUS.get(-code, "Signalled")
            )

    def _copy_out(self) -> None:
        result = self._result
        for wish in [*self.cmd.get("copyOut", []), *self.cmd.get("copyOutCached", [])]:
            if wish.removesuffix("?") not in self._collectors:
                self._copy_file_out(wish.removesuffix("?"), is_optional=wish.endswith("?"))
        for collector in self._collectors.values():
            self._collect(collector)
        if result.status == "Accepted" and result.file_errors:
            first = result.file_errors[0]
            overflowed = first["type"] == "CollectSizeExceeded"
            result.status = "Output Limit Exceeded" if overflowed else "File Error"
            result.error = first["message"]
        if result.time > self._limit("cpuLimit"):
            result.status = "Time Limit Exceeded"
        if result.memory > self._limit("memoryLimit"):
            result.status = "Memory Limit Exceeded"

    def _copy_file_out(self, name: str, is_optional: bool) -> None:
        path, limit = self._folder / name, self._limit("copyOutMax") or FILE_BYTES
        if not path.exists():
            if not is_optional:
                self._result.note(name, "CopyOutOpen", f"open {name}: no such file or directory")
            return
        if path.stat().st_size > limit:
            is_cut = self.cmd.get("copyOutTruncate")
            size = "size" if is_cut else f"size ({path.stat().st_size})"
            message = f'copyout: "{name}" {size} exceeds limit ({limit})'
            self._result.note(name, "CopyOutSizeExceeded", message)
            if not is_cut:
                return
        self._store(name, path, limit)

    def _store(self, name: str, path: Path, limit: int) -> None:
        self._result.files[name] = self.machine.store.new()
        with path.open("rb") as file:
            self._result.files[name].write_bytes(file.read(limit))

    def _collect(self, collector: Collector) -> None:
        if collector.copier:
            collector.copier.join()
            self._result.files[collector.name] = collector.path
        else:
            self._store(collector.name, collector.path, collector.limit + 1)
        if collector.path.stat().st_size > collector.limit:
            self._result.note(collector.name, "CollectSizeExceeded", "Output Limit Exceeded")

    def _report(self) -> dict[str, Any]:
        result = self._result
        if (
            result.status == "Time Limit Exceeded"
            and result.exit_status
            and result.time < self._limit("cpuLimit")
            and result.run_time < self._limit("clockLimit")
        ):
            result.status = "Signalled"
        cached = [wish.removesuffix("?") for wish in self.cmd.get("copyOutCached", [])]
        ids, texts = {}, {}
        for name, path in result.files.items():
            if name in cached:
                ids[name] = self.machine.store.add(name, path)
            else:
                texts[name] = path.read_bytes().decode(errors="replace")
                path.unlink()
        optional = {
            "error": result.error,
            "files": texts,
            "fileIds": ids,
            "fileError": result.file_errors,
        }
        return {
            "status": result.status,
            "exitStatus": result.exit_status,
            "time": result.time,
            "memory": result.memory,
            "runTime": result.run_time,
            **{name: value for name, value in optional.items() if value},
        }
