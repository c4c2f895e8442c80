"""A worker of the stand-in Judge0: unpack, compile, run, and name a status the way Judge0 does."""

import io
import re
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

QUEUED, PROCESSING, ACCEPTED, TIME_LIMIT, NOT_COMPILED, NZEC, OTHER_SIGNAL = 1, 2, 3, 5, 6, 11, 12
STATUS_OF_SIGNAL = {11: 7, 25: 8, 8: 9, 6: 10}
MULTI_FILE = 89
LIMITS = ("cpu_time_limit", "wall_time_limit", "memory_limit", "stack_limit", "max_file_size")
ISOLATE = Path(__file__).with_name("judge0_isolate.py")


@dataclass(frozen=True)
class Language:
    name: str
    source_file: str | None = None
    compile_cmd: str | None = None
    run_cmd: str | None = None


# The ids, names and files of a stock Judge0, with this machine's tools.
LANGUAGES = {
    48: Language("C (GCC 7.4.0)", "main.c", "gcc %s main.c", "./a.out"),
    50: Language("C (GCC 9.2.0)", "main.c", "gcc %s main.c", "./a.out"),
    51: Language("C# (Mono 6.6.0.161)", "Main.cs", "mcs %s Main.cs", "mono Main.exe"),
    52: Language("C++ (GCC 7.4.0)", "main.cpp", "g++ %s main.cpp", "LD_LIBRARY_PATH=/lib ./a.out"),
    54: Language("C++ (GCC 9.2.0)", "main.cpp", "g++ %s main.cpp", "LD_LIBRARY_PATH=/lib ./a.out"),
    62: Language("Java (OpenJDK 13.0.1)", "Main.java", "javac %s Main.java", "java Main"),
    63: Language("JavaScript (Node.js 12.14.0)", "script.js", None, "node script.js"),
    67: Language("Pascal (FPC 3.0.4)", "main.pas", "fpc %s main.pas", "./main"),
    68: Language("PHP (7.4.1)", "script.php", None, "php -n script.php"),  # it has no php.ini
    70: Language("Python (2.7.17)", "script.py", None, "python2 script.py"),
    71: Language("Python (3.8.1)", "script.py", None, "python3 script.py"),
    72: Language("Ruby (2.7.0)", "script.rb", None, "ruby script.rb"),
    MULTI_FILE: Language("Multi-file program"),
}


class Box:
    def __init__(
        self, folder: Path, config: dict[str, Any], language: Language, submission: dict[str, Any]
    ) -> None:
        self.folder = folder
        self.box = folder / "box"
        self.config = config
        self.language = language
        self.submission = submission

    def work(self) -> dict[str, Any]:
        """The fields that the submission ends with."""
        self.lay_out()
        result: dict[str, Any] = {}
        if (self.box / "compile").exists():
            maxima = [self.config[f"max_{limit}"] for limit in LIMITS]
            metadata, messages, _ = self.isolate("compile", maxima, b"", merge_streams=True)
            if metadata.get("status") == "TO":
                messages = b"Compilation time limit exceeded."
            result["compile_output"] = messages or None
            if "status" in metadata:
                return result | {"status_id": NOT_COMPILED}
        return result | self.run()

    def lay_out(self) -> None:
        language = self.language
        self.box.mkdir()
        (self.folder / "tmp").mkdir()
        if language.source_file:
            (self.box / language.source_file).write_bytes(self.submission["source_code"])
        if self.submission.get("additional_files"):
            self.unpack(self.submission["additional_files"])
        if language.compile_cmd:
            options = re.sub("[$&;<>|`]", "", self.submission.get("compiler_options") or "")
            (self.box / "compile").write_text(language.compile_cmd % options.strip())
        if language.run_cmd:
            (self.box / "run").write_text(language.run_cmd)
        for path in (self.folder / "tmp", self.box, *self.box.rglob("*")):
            path.chmod(0o777 if path.is_dir() else 0o666)

    def unpack(self, archive: bytes) -> None:
        """A file that is too large ends the unpacking, and nobody is told."""
        most = self.config["max_extract_size"] * 1024
        with zipfile.ZipFile(io.BytesIO(archive)) as reader:
            for entry in reader.infolist():
                path = reader.extract(entry, self.box)
                if entry.file_size > most:
                    Path(path).write_bytes(Path(path).read_bytes()[:most])
                    return

    def run(self) -> dict[str, Any]:
        submission = self.submission
        metadata, out, err = self.isolate(
            "run",
            [submission[limit] for limit in LIMITS],
            submission.get("stdin") or b"",
            submission["redirect_stderr_to_stdout"],
        )
        signal = int(metadata["exitsig"]) if "exitsig" in metadata else None
        by_signal = STATUS_OF_SIGNAL.get(signal or 0, OTHER_SIGNAL)
        statuses = {"TO": TIME_LIMIT, "SG": by_signal, "RE": NZEC, "": ACCEPTED}
        return {
            "status_id": statuses[metadata.get("status", "")],
            "stdout": out or None,
            "stderr": err or None,
            "time": str(float(metadata["time"])),
            "wall_time": str(float(metadata["time-wall"])),
            "memory": int(metadata["cg-mem"]),
            "exit_code": int(metadata.get("exitcode", 0)),
            "exit_signal": signal,
            "message": metadata.get("message", "").encode() or None,
        }

    def isolate(
        self, script: str, limits: list[float], given: bytes, merge_streams: bool
    ) -> tuple[dict[str, str], bytes, bytes]:
        """All three streams are files, so the limit on a file's size holds for both outputs."""
        meta, stdin, out, err = (self.folder / name for name in ("meta", "in", "out", "err"))
        stdin.write_bytes(given)
        tmp = str(self.folder / "tmp")
        with stdin.open("rb") as reader, out.open("wb") as output, err.open("wb") as errors:
            subprocess.run(
                [sys.executable, "-IS", str(ISOLATE), str(meta), script, *map(str, limits)],
                cwd=self.box,
                env={"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": tmp, "TMPDIR": tmp},
                stdin=reader,
                stdout=output,
                stderr=output if merge_streams else errors,
                check=True,
            )
        metadata = dict(line.split(":", 1) for line in meta.read_text().splitlines())
        return metadata, out.read_bytes(), err.read_bytes()
