"""One run of the stand-in Jobe: compile, execute, and name an outcome the way Jobe does.

Like Jobe's, this sandbox is a Unix user and resource limits. Under root that user is `nobody`.
It is shared with the rest of the machine, so `numprocs` is not enforced and nothing is swept.
"""

import contextlib
import ctypes
import os
import signal
import socket
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

COMPILER_SPOKE, WROTE_TO_STDERR, TIME_LIMIT, SUCCESS, OVERLOADED = 11, 12, 13, 15, 21
MEGABYTE = 1_024_000
NOBODY = 65534
ASK_FOR_LANDLOCK_VERSION = (444, None, None, 1)

DEFAULTS = {"cputime": 5, "memorylimit": 400, "streamsize": 2, "disklimit": 20}
LEAST_FOR_COMPILING = {"cputime": 2, "memorylimit": 500, "disklimit": 20}


@dataclass(frozen=True)
class Language:
    source: str
    compile: str
    run: str
    defaults: dict[str, Any]


COMPILED = "{compileargs} -o {source}.exe {source} {linkargs}"
STARTED = "./{source}.exe {interpreterargs} {runargs}"
LANGUAGES = {
    "c": Language(
        "prog.c", f"gcc {COMPILED}", STARTED, {"compileargs": ["-Wall -Werror -std=c99 -x c"]}
    ),
    "cpp": Language("prog.cpp", f"g++ {COMPILED}", STARTED, {"compileargs": ["-Wall -Werror"]}),
    "python3": Language(
        "prog.py",
        "python3 -m py_compile {source}",
        "python3 {interpreterargs} {source} {runargs}",
        {"memorylimit": 1000, "interpreterargs": ["-BE"]},
    ),
}


@dataclass
class Machine:
    """What the sandbox runs on."""

    path: str = "/usr/local/bin:/usr/bin:/bin"
    has_landlock: bool = ctypes.CDLL(None).syscall(*ASK_FOR_LANDLOCK_VERSION) > 0


def as_text(stream: bytes) -> str:
    try:
        return stream.decode()
    except UnicodeDecodeError:
        return "".join(
            chr(byte) if 0x20 <= byte <= 0x7E or byte in b"\t\r\n" else f"\\x{byte:02x}"
            for byte in stream
        )


def result(outcome: int, cmpinfo: bytes = b"", out: bytes = b"", err: bytes = b"") -> Any:
    return {
        "run_id": "0" if outcome == OVERLOADED else None,
        "outcome": outcome,
        "cmpinfo": as_text(cmpinfo),
        "stdout": as_text(out),
        "stderr": as_text(err),
    }


def copy_capped(pipe: IO[bytes], file: IO[bytes], room: int) -> None:
    with pipe, file:
        while piece := os.read(pipe.fileno(), 65536):
            room -= file.write(piece[:room])


def kill_group(leader: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


class Sandbox:
    def __init__(self, machine: Machine, folder: Path, spec: dict[str, Any]) -> None:
        self.machine = machine
        self.folder = folder
        self.spec = spec
        self.language = LANGUAGES[spec["language_id"]]
        self.source = spec.get("sourcefilename", self.language.source)
        self.parameters = {**DEFAULTS, **self.language.defaults, **spec.get("parameters", {})}

    def run(self) -> Any:
        (self.folder / self.source).write_text(self.spec["sourcecode"])
        limits = dict(self.parameters)
        for name, least in LEAST_FOR_COMPILING.items():
            limits[name] = limits[name] and max(limits[name], least)
        _, cmpinfo = self.shell(self.language.compile, limits, "")
        if cmpinfo:
            return result(COMPILER_SPOKE, cmpinfo)

        out, err = self.shell(self.language.run, self.parameters, self.spec.get("input", ""))
        if b"timelimit exceeded" in err or b"time limit exceeded" in err:
            return result(TIME_LIMIT, out=out)
        return result(WROTE_TO_STDERR if err else SUCCESS, out=out, err=err)

    def command(self, template: str, limits: dict[str, Any]) -> list[str]:
        """The arguments are joined into a shell line, unquoted."""
        lists = ("compileargs", "linkargs", "interpreterargs", "runargs")
        line = template.format(
            source=self.source, **{name: " ".join(limits.get(name, [])) for name in lists}
        )
        command = ["prlimit", "--core=0", f"--cpu={int(limits['cputime']) + 1}"]
        if limits["memorylimit"]:
            command.append(f"--as={limits['memorylimit'] * MEGABYTE}")
        if limits["disklimit"] != -1:
            command.append(f"--fsize={limits['disklimit'] * MEGABYTE}")
        if not self.machine.has_landlock:
            script = Path(__file__).with_name("without_landlock.py").read_text()
            command += ["python3", "-c", script]
        return [*command, "sh", "-c", line]

    def start(self, command: list[str], given: str) -> "subprocess.Popen[bytes]":
        stdin = Path(os.devnull)
        if given not in ("", "0"):  # PHP takes both for false
            stdin = self.folder / "prog.in"
            stdin.write_text(given)
        user = NOBODY if os.geteuid() == 0 else None
        # PHP can leave its listening socket open in a run. A write to it is fatal.
        with stdin.open("rb") as file, socket.socket() as inherited:
            return subprocess.Popen(
                command,
                cwd=self.folder,
                env={"PATH": self.machine.path, "LANG": "C.UTF-8"},
                stdin=file,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[inherited.fileno()],
                start_new_session=True,
                user=user,
                group=user,
                extra_groups=[] if user else None,
            )

    def shell(self, template: str, limits: dict[str, Any], given: str) -> tuple[bytes, bytes]:
        """The streams pass through files in the run's own folder, which are read back by name."""
        out, err = self.folder / "prog.out", self.folder / "prog.err"
        files = [out.open("wb", buffering=0), err.open("wb", buffering=0)]
        process = self.start(self.command(template, limits), given)
        copiers = [
            threading.Thread(target=copy_capped, args=(pipe, file, limits["streamsize"] * MEGABYTE))
            for pipe, file in zip((process.stdout, process.stderr), files)
        ]
        for copier in copiers:
            copier.start()
        complaint = self.wait(process, limits["cputime"])
        for copier in copiers:
            copier.join()
        return out.read_bytes(), err.read_bytes() + complaint

    @staticmethod
    def wait(process: "subprocess.Popen[bytes]", cputime: float) -> bytes:
        """What Jobe's runguard would add to standard error."""
        deadline = time.monotonic() + 2 * cputime
        alarm = threading.Timer(2 * cputime, kill_group, [process.pid])
        alarm.daemon = True
        alarm.start()
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        late = time.monotonic() >= deadline
        alarm.cancel()
        kill_group(process.pid)
        _, status, used = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)

        if late or used.ru_utime + used.ru_stime > cputime:
            return b"runguard: warning: timelimit exceeded\n"
        if process.returncode < 0:
            return b"runguard: warning: command terminated with signal %d\n" % -process.returncode
        return b""
