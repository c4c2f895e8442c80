"""The sample problem, and solutions of it with the results that they must get."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
PACKAGE_FOLDER = REPOSITORY / "tests/samples/sum"
SOLUTIONS_FOLDER = REPOSITORY / "tests/samples/solutions"
MAX_SCORE = 100


@dataclass(frozen=True)
class Sample:
    file_name: str
    language: str
    verdict: str
    score: int

    @property
    def path(self) -> Path:
        return SOLUTIONS_FOLDER / self.file_name

    @property
    def source(self) -> bytes:
        return self.path.read_bytes()


SAMPLES = {
    sample.file_name: sample
    for sample in (
        Sample("accepted.c", "c11-gcc", "Accepted", 100),
        Sample("accepted.cpp", "cpp17-gcc", "Accepted", 100),
        Sample("accepted.py", "python3", "Accepted", 100),
        Sample("wrong_answer.c", "c11-gcc", "Wrong answer", 40),
        Sample("time_limit.c", "c11-gcc", "Time limit exceeded", 40),
        Sample("memory_limit.cpp", "cpp17-gcc", "Memory limit exceeded", 0),
        Sample("runtime_error.py", "python3", "Runtime error", 0),
        Sample("compile_error.cpp", "cpp17-gcc", "Compilation error", 0),
    )
}


def zip_package(folder: Path = PACKAGE_FOLDER) -> bytes:
    """The same files always give the same bytes, and so the same checksum."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path in sorted(folder.rglob("*")):
            if path.is_file():
                entry = zipfile.ZipInfo(path.relative_to(folder).as_posix())
                archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
