"""Programs as students write them get the right verdict on every executor."""

import shutil

import pytest
from support.cli import ENVIRONMENT, ROOT, judge, write_config
from support.executors import EXECUTORS, PATIENCE
from support.packages import MIB, make_package
from support.students import MEMORY_BYTES, PROGRAMS, TIME_MS

SUM = make_package({"1a": ("20 22\n", "42\n")}, time_ms=TIME_MS, memory_bytes=MEMORY_BYTES)

# The gateway settles these before it calls a judge, in the same way for all.
SETTLED_ALIKE = {"Adder.java", "other_class.java", "bom.java", "cp1250.java", "cp1250.py"}

# For each language its tool, and the extension of its sample in tests/samples/runtimes.
RUNTIMES = {
    "java": ("javac", "java"),
    "kotlin": ("kotlinc", "kt"),
    "csharp": ("mcs", "cs"),
    "go": ("go", "go"),
    "javascript": ("node", "js"),
    "pypy3": ("pypy3", "py"),
    "php": ("php", "php"),
    "ruby": ("ruby", "rb"),
}


def judge_on(judge_keys, folder, package, source, language, file_name):
    executor, keys = judge_keys
    backend = {"name": executor.name, "adapter": executor.adapter, **keys, "languages": [language]}
    config = write_config(folder, backends=[backend], jobs={"patience": PATIENCE})
    answer = judge(config, package, source, language, file_name=file_name)
    assert "failureReason" not in answer, answer["failureReason"]
    return answer


def check(judge_keys, folder, program):
    answer = judge_on(judge_keys, folder, SUM, program.source, program.language, program.name)

    assert answer["verdict"] == program.verdict, answer
    assert program.log in (answer.get("log") or "")
    assert ("went over" in (answer.get("log") or "")) == ("went over" in program.log)


def programs(is_settled_alike):
    chosen = [each for each in PROGRAMS if (each.name in SETTLED_ALIKE) == is_settled_alike]
    return pytest.mark.parametrize("program", chosen, ids=lambda program: program.name)


@pytest.fixture(scope="module")
def one_judge():
    """The first real executor that the environment names, or else the stand-in Jobe."""
    real = [each for each in EXECUTORS if each.real_keys()]
    if real:
        yield real[0], real[0].real_keys()
    else:
        executor = next(each for each in EXECUTORS if each.name == "jobe")
        with executor.stand_in() as keys:
            yield executor, keys


@programs(is_settled_alike=False)
def test_a_program_on_each_executor(judge_keys, tmp_path, program):
    check(judge_keys, tmp_path, program)


@programs(is_settled_alike=True)
def test_a_source_that_the_gateway_prepares(one_judge, tmp_path, program):
    check(one_judge, tmp_path, program)


def test_java_that_imports_from_its_own_package(one_judge, tmp_path):
    source = """package week3.homework;
import static week3.homework.Adder.Operand.*;
class Main {}
public class Adder {
    enum Operand { FIRST }
    public static void main(String... args) { System.out.println(42 + FIRST.ordinal()); }
}"""
    answer = judge_on(one_judge, tmp_path, SUM, source, "java", "Adder.java")
    assert answer["verdict"] == "Accepted"


def test_python_that_declares_its_encoding_runs(one_judge, tmp_path):
    source = "# coding: cp1250\nprint(42 * len('ż'))\n".encode("cp1250")
    assert judge_on(one_judge, tmp_path, SUM, source, "python3", "a.py")["verdict"] == "Accepted"


@pytest.mark.parametrize("language", RUNTIMES)
def test_a_collected_runtime_is_charged_for_live_data_only(one_judge, tmp_path, language):
    tool, extension = RUNTIMES[language]
    if language != "java" and not shutil.which(tool, path=ENVIRONMENT["PATH"]):
        pytest.skip(f"needs {tool}")
    shapes = ["array", "blocks", "objects"] + ["buffers"] * (language == "javascript")
    half, over = MEMORY_BYTES // MIB // 2, MEMORY_BYTES // MIB * 5 // 4
    wanted = {f"{shape} {half}": None for shape in shapes}
    wanted |= {f"{shape} {over}": "memoryLimit" for shape in shapes}
    wanted[f"deep {100_000 if language == 'pypy3' else 500_000}"] = None
    tests = {f"{number}a": (given, "ok") for number, given in enumerate(wanted, 1)}
    package = make_package(tests, time_ms=30_000, memory_bytes=MEMORY_BYTES)
    source = ROOT / f"tests/samples/runtimes/memory.{extension}"

    answer = judge_on(one_judge, tmp_path, package, source.read_bytes(), language, source.name)
    rows = dict(zip(wanted, answer["details"]["tests"], strict=True))
    assert {given: row.get("reason") for given, row in rows.items()} == wanted, answer
