"""The programs in tests/samples/students, as students write them, and what each must get."""

from dataclasses import dataclass

from .cli import ROOT
from .packages import MIB

TIME_MS, MEMORY_BYTES = 4000, 256 * MIB
LANGUAGES = {"java": "java", "py": "python3", "c": "c11-gcc", "cpp": "cpp17-gcc"}


@dataclass(frozen=True)
class Program:
    name: str
    verdict: str
    log: str = ""  # a part of it

    @property
    def source(self):
        return (ROOT / "tests/samples/students" / self.name).read_bytes()

    @property
    def language(self):
        return LANGUAGES[self.name.split(".")[1]]


NOT_UTF8 = "line 1: the byte 0xB9 is not UTF-8. Save the file as UTF-8."

# Each is meant to add two integers.
PROGRAMS = [
    Program("garbage.java", "Accepted"),
    Program("huge_array.java", "Memory limit exceeded"),
    Program("Adder.java", "Accepted"),
    Program("other_class.java", "Accepted"),
    Program("packaged.java", "Accepted"),
    Program("bom.java", "Accepted"),
    Program("cp1250.java", "Compilation error", NOT_UTF8),
    Program("cp1250.py", "Compilation error", NOT_UTF8),
    Program("deep.cpp", "Accepted"),
    Program("root.c", "Accepted"),
    Program("quoted_fault.cpp", "Compilation error", "was not declared"),
    Program("big_binary.cpp", "Compilation error", "The build went over its "),
    Program("endless_include.cpp", "Compilation error", "The build went over its "),
]
