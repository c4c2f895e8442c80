"""A stand-in for QingdaoU's JudgeServer that really compiles and runs programs, with its quirks.

    with Qingdao() as server:
        server.fault = lambda request: Reply(502) if request.path == "/judge" else None
        ... server.url, server.token ...

It has inline tests, and no checkers. Under root, compilers and programs get two users of their own.
It isolates no more than that, so it is for the tests' own programs only.
"""

import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from .judge import Judge, Reply, Request
from .qingdao_judger import SUCCESS

MIB = 1024 * 1024
COMPILER_USER, CODE_USER = 65532, 65533
WRONG_ANSWER = -1
PONG = {"hostname": "judge-1", "cpu": 0.0, "cpu_core": 2, "memory": 0.0, "judger_version": "2.1.1"}


class Refusal(Exception):
    """Its arguments are the answer's `err` and `data`."""


def envelope(data: Any, err: str | None = None) -> Reply:
    return Reply(200, json.dumps({"err": err, "data": data}).encode(), "application/json")


def hand_over(path: Path, user: int, mode: int) -> None:
    if os.geteuid() == 0:
        os.chown(path, user, 0)
    path.chmod(mode)


def md5(output: bytes) -> str:
    return hashlib.md5(output.rstrip()).hexdigest()


class Qingdao(Judge):
    def __init__(self) -> None:
        super().__init__("qingdao")
        hand_over(self.folder, COMPILER_USER, 0o711)
        self.cache = self.folder / "aj-gateway"  # the launcher's
        self.token = "stand-in-token"
        self.path = "/usr/local/bin:/usr/bin:/bin"
        self.wrapper: list[str] = []  # a command that starts the Judger
        self._server.daemon_threads = False  # leaving waits for abandoned requests

    def answer(self, request: Request) -> Reply:
        if request.method != "POST":
            return Reply(405, b"<html>Method Not Allowed</html>", "text/html")
        if request.path not in ("/ping", "/judge"):
            return envelope("404", "InvalidRequest")
        digest = hashlib.sha256(self.token.encode()).hexdigest()
        if request.headers["X-Judge-Server-Token"] != digest:
            return envelope("invalid token", "TokenVerificationFailed")
        if request.path == "/ping":
            return envelope(PONG | {"action": "pong"})

        folder = Path(tempfile.mkdtemp(dir=self.folder))
        try:
            return envelope(Submission(self, folder).judge(**json.loads(request.body)))
        except Refusal as refusal:
            return envelope(refusal.args[1], refusal.args[0])
        except (KeyError, TypeError, ValueError) as error:
            return envelope(f"{type(error).__name__} :{error}", "JudgeClientError")
        finally:
            shutil.rmtree(folder, ignore_errors=True)


class Submission:
    def __init__(self, server: Qingdao, folder: Path) -> None:
        self.server = server
        self.folder = folder
        hand_over(folder, COMPILER_USER, 0o711)

    def judge(
        self,
        language_config: dict[str, Any],
        src: str,
        max_cpu_time: int,
        max_memory: int,
        test_case: list[dict[str, str]],
        output: bool = False,
        io_mode: dict[str, str] | None = None,
    ) -> list[dict[str, Any]]:
        if not test_case or not isinstance(max_cpu_time, int) or not isinstance(max_memory, int):
            raise Refusal("JudgeClientError", "invalid parameter")
        run = language_config["run"]
        if "compile" in language_config:
            program = self.compile(language_config["compile"], src)
        else:
            program = self.folder / run["exe_name"]
            program.write_text(src)
            program.chmod(0o644)

        job = {
            "argv": shlex.split(run["command"].format(exe_path=program, exe_dir=self.folder)),
            "rule": run["seccomp_rule"],
            "cpu_ms": max_cpu_time,
            "wall_ms": 3 * max_cpu_time,
            "memory": max_memory,
            "user": CODE_USER,
            "io_mode": io_mode,
        }
        return [self.test(job, str(i), test, output) for i, test in enumerate(test_case, 1)]

    def start_judger(self, job: dict[str, Any], folder: Path = Path("/")) -> dict[str, Any]:
        script = str(Path(__file__).with_name("qingdao_judger.py"))
        argument = json.dumps(job | {"env": {"PATH": self.server.path}}, default=str)
        command = [*self.server.wrapper, sys.executable, "-IS", script, argument]
        return dict(json.loads(subprocess.check_output(command, cwd=folder, umask=0o022)))

    def compile(self, config: dict[str, Any], text: str) -> Path:
        source, program = self.folder / config["src_name"], self.folder / config["exe_name"]
        messages = self.folder / "compiler.out"
        source.write_text(text)
        hand_over(source, COMPILER_USER, 0o400)
        line = config["compile_command"].format(
            src_path=source, exe_path=program, exe_dir=self.folder
        )
        end = self.start_judger(
            {
                "argv": shlex.split(line),
                "cpu_ms": config["max_cpu_time"],
                "wall_ms": config["max_real_time"],
                "memory": config["max_memory"],
                "user": COMPILER_USER,
                "file_bytes": 20 * MIB,
                "input": source,
                "output": messages,
            }
        )
        if end["result"] != SUCCESS:
            silent = f"Compiler runtime error, info: {json.dumps(end)}"
            raise Refusal("CompileError", messages.read_text().strip() or silent)
        hand_over(program, CODE_USER, 0o500)
        return Path(program)

    def test(self, job: dict[str, Any], name: str, test: dict[str, str], shown: bool) -> Any:
        given, written = self.folder / f"{name}.in", self.folder / f"{name}.out"
        expected = test["output"].encode()
        given.write_bytes(test["input"].encode())
        given.chmod(0o644)
        folder, printed = Path("/"), written
        if mode := job["io_mode"]:
            folder = self.folder / name
            folder.mkdir()
            shutil.copy(given, folder / mode["input"])
            hand_over(folder, CODE_USER, 0o711)
            printed, written = folder / "stdio.txt", folder / mode["output"]
        files = {"input": given, "output": printed, "file_bytes": max(16 * MIB, 2 * len(expected))}
        end = self.start_judger(job | files, folder)
        end |= dict(test_case=name, output_md5=None, output=None)

        output = written.read_bytes() if written.exists() else None
        if end["result"] == SUCCESS:
            end["output_md5"] = None if output is None else md5(output)
            end["result"] = SUCCESS if end["output_md5"] == md5(expected) else WRONG_ANSWER
        if shown and output is not None:
            end["output"] = output.decode(errors="backslashreplace")
        return end
