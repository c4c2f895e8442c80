"""How each of AlgoJudge's languages is built and run.

`{root}` in a command is where the program sees its folders `src` and `out`.
"""

import shutil
from dataclasses import dataclass

from . import JudgeFault

SYSTEM_PATH = "/usr/bin:/bin"  # a sandbox sees no other programs

# The drafts' names for the 2023 standards work on old and new compilers alike.
C_STANDARDS = {
    "c89": "-std=c89 -pedantic-errors",
    "c99": "-std=c99",
    "c11": "-std=c11",
    "c23": "-std=c2x",
}
CPP_STANDARDS = {
    "cpp11": "-std=c++11",
    "cpp17": "-std=c++17",
    "cpp20": "-std=c++20",
    "cpp23": "-std=c++2b",
}

# PyPy would collect its garbage by the machine's memory, and not by the limit.
PYPY_SETTINGS = (
    "export PYPY_GC_NURSERY=1MB PYPY_GC_MIN=$((AJ_MEMORY_MIB * 512))KB "
    "PYPY_GC_MAX_DELTA=$((AJ_MEMORY_MIB * 32))KB PYPY_GC_INCREMENT_STEP=1GB;"
)


@dataclass(frozen=True)
class Language:
    source_path: str
    build: list[str]
    run: list[str]
    empty_program: str | None  # None for a language that is known only by its recipe

    @property
    def installed(self) -> bool:
        return shutil.which(self.build[0], path=SYSTEM_PATH) is not None


def _compiled(compiler: str, standard: str, source_path: str, *libraries: str) -> Language:
    program = "{root}/out/program"
    build = [compiler, "-O2", *standard.split(), "-static", "-o", program, "{root}/" + source_path]
    return Language(source_path, [*build, *libraries], [program], "int main(void) { return 0; }\n")


def _python(interpreter: str, *wrapper: str) -> Language:
    program = "{root}/out/program.py"
    build = [interpreter, "-m", "py_compile", program]
    return Language("out/program.py", build, [*wrapper, interpreter, program], "pass\n")


LANGUAGES = {
    **{
        f"{name}-{vendor}": _compiled(compiler, standard, "src/main.c", "-lm")
        for vendor, compiler in (("gcc", "gcc"), ("clang", "clang"))
        for name, standard in C_STANDARDS.items()
    },
    **{
        f"{name}-{vendor}": _compiled(compiler, standard, "src/main.cpp")
        for vendor, compiler in (("gcc", "g++"), ("clang", "clang++"))
        for name, standard in CPP_STANDARDS.items()
    },
    "python3": _python("python3"),
    "pypy3": _python("pypy3", "sh", "-c", f'{PYPY_SETTINGS} exec "$@"', "sh"),
}


def follow_recipe(file: str, build: str, start: str) -> Language:
    """A language that the official Runner lacks, by the two lines that the gateway sends."""

    def in_out_folder(line: str) -> list[str]:
        return ["sh", "-c", f'cd "$1" || exit 126\n{line}', "sh", "{root}/out"]

    return Language(f"out/{file}", in_out_folder(build), in_out_folder(start), None)


def installed_languages() -> list[str]:
    return [name for name, language in LANGUAGES.items() if language.installed]


def find_language(name: str) -> Language:
    if name not in LANGUAGES:
        raise JudgeFault(f"unknown language {name!r}; there are: {', '.join(LANGUAGES)}")
    if not LANGUAGES[name].installed:
        raise JudgeFault(f"{name} needs {LANGUAGES[name].build[0]}, which is not installed")
    return LANGUAGES[name]
