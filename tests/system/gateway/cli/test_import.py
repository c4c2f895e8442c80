"""`aj-gateway import`, and `judge` on the same formats."""

import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest
import yaml
from standins.library import LOGIN, PASSWORD, Library, Problem, Version
from support.cli import BINARY, ENVIRONMENT, ROOT, aj, write_config
from support.executors import practice_judge
from support.packages import MIB, make_package, zip_of

SAMPLES = ROOT / "tests/samples/formats"
SUM = "print(sum(map(int, input().split())))\n"
NEGATED = "print(-sum(map(int, input().split())))\n"
KATTIS = {"problem.yaml": "", "data/secret/1.in": "1 2\n", "data/secret/1.ans": "3\n"}


class Bench:
    """A folder to run the commands in. It has no configuration until one is asked for."""

    def __init__(self, rig):
        self.rig, self.folder = rig, rig.folder
        (self.folder / "tmp").mkdir()

    def use_executor(self):
        keys = self.rig.enter_context(practice_judge())
        write_config(self.folder, backends=[{"name": "judge", "adapter": "command", **keys}])

    def write(self, name, files):
        for path, contents in files.items():
            path = self.folder / name / path
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return name

    def copy(self, name, files=None):
        shutil.copytree(SAMPLES / name, self.folder / name, symlinks=True)
        return self.write(name, files or {})

    def run(self, *arguments):
        env = {"TMPDIR": str(self.folder / "tmp"), "AJ_MANAGER_PASSWORD": PASSWORD}
        done = aj(*arguments, cwd=self.folder, env=env)
        assert not list((self.folder / "tmp").iterdir())
        return done

    def report(self, *arguments):
        done = self.run("import", "--json", *arguments)
        assert done.stdout, done.stderr
        report = json.loads(done.stdout)
        assert done.returncode == (0 if report["ok"] else 1)
        return report

    def convert(self, path, *options):
        (problem,) = self.report(path, "--packages", "out", *options)["problems"]
        return problem

    def package(self, path, *options):
        """Its config.yml, and all of its files."""
        problem = self.convert(path, *options)
        assert problem["result"] == "converted", problem
        with zipfile.ZipFile(self.folder / problem["package"]) as archive:
            files = {name: archive.read(name).decode() for name in archive.namelist()}
        return yaml.safe_load(files["config.yml"]), files

    def groups(self, path):
        """The points and the inputs of each."""
        config, files = self.package(path)
        return [
            (group["points"], [text.strip() for name, text in files.items() if name.endswith(".in")
                               and name[6:-3].rstrip("abcdefghijklmnopqrstuvwxyz")
                               == str(group["group"])])
            for group in config["groups"]
        ]

    def refusal(self, path):
        problem = self.convert(path)
        assert problem["result"] == "failed" and "package" not in problem
        return problem["error"]

    def judge(self, path, source):
        (self.folder / "main.py").write_text(source)
        done = self.run("judge", path, "main.py", "--language=python3", "--json")
        answer = json.loads(done.stdout)
        return answer.get("verdict", answer), answer.get("score")


@pytest.fixture
def bench(rig):
    return Bench(rig)


def numbered(folder, *inputs):
    return {f"{folder}/{text}.{end}": f"{text}\n" for text in inputs for end in ("in", "ans")}


@pytest.mark.parametrize("name, groups", [
    ("kattis", [(0, ["1 2"]), (30, ["4 5"]), (70, ["4 5", "400 500"])]),
    ("polygon", [(0, ["1 2"]), (0, ["1 2"]), (30, ["4 5"]), (70, ["400 500", "4 5"])]),
    ("sinol", [(0, ["1 2"]), (30, ["4 5"]), (70, ["400 500"])]),
    ("dmoj", [(30, ["4 5"]), (70, ["400 500"])]),
    ("qingdao", [(30, ["4 5"]), (70, ["400 500"])]),
    ("fps.xml", [(0, ["1 2"]), (100, ["400 500", "1 2"])]),
    ("coderunner.xml", [(0, ["4 5"]), (1, ["4 5"]), (2, ["400 500"])]),
    ("plain", [(0, ["1 2"]), (50, ["4 5"]), (50, ["400 500"])]),
])
def test_each_format_keeps_its_groups_and_is_proved(bench, name, groups):
    assert bench.groups(SAMPLES / name) == groups
    bench.use_executor()
    problem = bench.convert(SAMPLES / name)
    assert problem["format"] == problem["slug"] == name.removesuffix(".xml")
    assert problem["verified"] and all(each["agrees"] for each in problem["solutions"]), problem


def test_without_a_configuration_it_bundles_and_says_that_nothing_is_verified(bench):
    done = bench.run("import", SAMPLES, "--prefix", "old")
    assert "8 bundled." in done.stdout and "Nothing was verified" in done.stdout
    assert "it has no time limit, and gets 2 s" in done.stdout
    with zipfile.ZipFile(bench.folder / "imported-problems.zip") as bundle:
        manifest = json.loads(bundle.read("bundle.json"))
        problems = {each["slug"]: each for each in manifest["problems"]}
        files = {each["name"]: each for each in problems["old-kattis"]["files"]}
        contents = {name: bundle.read(f"files/{each['sha256']}") for name, each in files.items()}
    assert {name: each["scope"] for name, each in files.items()} == {
        "content.md": "participant", "package.zip": "runner", "examples.zip": "participant"}
    assert hashlib.sha256(contents["package.zip"]).hexdigest() == files["package.zip"]["sha256"]
    assert contents["content.md"].endswith(b"Add two numbers.\n")
    assert zipfile.ZipFile(io.BytesIO(contents["examples.zip"])).namelist() == ["0a.in", "0a.out"]


def test_limits_carry_over_and_the_options_fill_in_only_missing_ones(bench):
    options = ["--time-limit", "1.5", "--memory-limit", "1GiB"]
    config, _ = bench.package(SAMPLES / "sinol", *options)
    assert config["limits"] == {"timeMs": 3000, "memoryBytes": 256 * MIB}
    assert config["groups"][2]["limits"] == {"timeMs": 4000}
    config, _ = bench.package(SAMPLES / "plain", *options)
    assert config["limits"] == {"timeMs": 1500, "memoryBytes": 1024 * MIB}
    assert bench.run("import", SAMPLES, "--time-limit", "soon").returncode == 2


def test_a_missing_time_limit_is_derived_by_the_formats_rule(bench):
    bench.use_executor()
    settings = "problem_format_version: 2025-09\nlimits: {time_resolution: 7}"
    files = {**KATTIS, "problem.yaml": settings, "submissions/accepted/sum.py": SUM}
    assert bench.package(bench.write("p", files))[0]["limits"]["timeMs"] == 7000


def test_a_solution_that_belies_its_label_fails_its_problem_alone(bench):
    bench.use_executor()
    bench.write("all/bad", {**KATTIS, "submissions/accepted/no.py": NEGATED})
    bench.write("all/good", {**KATTIS, "submissions/accepted/yes.py": SUM,
                             "submissions/accepted/policy.py": "import os\n" + SUM,
                             "submissions/accepted/other.hs": "main = return ()"})
    bench.write("all/lax", {**KATTIS, "submissions/time_limit_exceeded/fast.py": SUM})
    bad, good, lax = bench.report("all", "--packages", "out")["problems"]
    assert 'no.py is labelled "accepted", but got Wrong answer' in bad["error"]
    assert "1a (data/secret/1)" in bad["error"]
    assert 'labelled "too slow", but got Accepted' in lax["error"]
    assert [each["agrees"] for each in good["solutions"]] == [None, None, True]
    assert os.listdir(bench.folder / "out") == ["good.zip"]


@pytest.mark.parametrize("name, result", [("polygon", ("Partial", 85)), ("sinol", ("Partial", 85)),
                                          ("fps.xml", ("Wrong answer", 0))])
def test_judge_takes_the_formats_and_partial_scores_are_kept(bench, name, result):
    bench.use_executor()
    source = "total = sum(map(int, input().split()))\nprint(total if total > 99 else -total)"
    assert bench.judge(SAMPLES / name, source) == result


SCORERS = {
    "v.py": "import sys\nopen(sys.argv[3] + 'score.txt', 'w').write(input())\nsys.exit(42)\n",
    "v.cc": '#include <fstream>\n#include <iostream>\nint main(int, char **a) { double x;\n'
            'std::cin >> x; std::ofstream(std::string(a[3]) + "/score.txt") << x; return 42; }',
    "v.c": '#include <stdio.h>\nvoid read(char *s) { scanf("%8s", s); }\n'
           'int main(int n, char **a) { char s[9], p[99]; read(s);\n'
           'sprintf(p, "%sscore.txt", a[3]); fputs(s, fopen(p, "w")); return 42; }\n',
}


@pytest.mark.parametrize("name", SCORERS)
def test_a_validators_score_is_kept(bench, name):
    bench.use_executor()
    bench.write("p", {**KATTIS, "problem.yaml": "type: scoring\nvalidation: custom score",
                      "data/secret/testdata.yaml": "range: 0 20",
                      f"output_validators/{name}": SCORERS[name]})
    assert bench.judge("p", SUM) == ("Partial", 3)


ASKER = '#include <cstdio>\nint main(int, char **a) { int x; puts("1 2"); fflush(stdout);\n'
DMOJ_INTERACTIVE = "unbuffered: true\ninteractive: {files: %s}\ntest_cases: [{in: 1.in, points: 1}]"
INTERACTIVE = {
    "kattis-python": {**KATTIS, "problem.yaml": "validation: custom interactive",
                      "output_validators/i.py": "print('1 2')\nexit(42 if input() == '3' else 43)"},
    "kattis-cpp": {**KATTIS, "problem.yaml": "validation: custom interactive",
                   "output_validators/i.cc": ASKER + 'scanf("%d", &x); return 43 - (x == 3); }'},
    "sinol": {"config.yml": "title: x", "in/abc1a.in": "1 2\n", "prog/abcsoc.py":
              "import os, sys\nos.write(int(sys.argv[3]), input().encode() + b'\\n')\n"
              "print('OK' if os.read(int(sys.argv[2]), 9).strip() == b'3' else 'WRONG')"},
    "sinol-sigpipe": {"config.yml": "title: x", "in/abc1a.in": "1 2\n", "prog/abcsoc.py":
                      "import os\nos.write(21, b'1 2\\n')\n"
                      "print('OK') if os.read(20, 9).strip() == b'3' else exit(141)"},
    "dmoj-cpp": {"init.yml": DMOJ_INTERACTIVE % "i.cpp", "1.in": "",
                 "i.cpp": ASKER.replace("fflush(stdout);", 'scanf("%d", &x); return x != 3; }')},
    "dmoj-python": {"init.yml": DMOJ_INTERACTIVE % "i.py", "1.in": "",
                    "i.py": "import sys\nprint('1 2')\nexit(int(sys.stdin.readline()) != 3)"},
}


@pytest.mark.parametrize("name", [*INTERACTIVE, "polygon"])
def test_an_interactor_is_converted(bench, name):
    bench.use_executor()
    if name == "polygon":  # its checker reads what the interactor writes
        xml = (SAMPLES / "polygon/problem.xml").read_text().replace(
            "<assets>", '<assets><interactor><source path="files/i.cpp"/></interactor>')
        bench.copy(name, {"problem.xml": xml, "files/i.cpp": (
            '#include "testlib.h"\nint main(int, char **a) { char s[99];\n'
            'fputs(fgets(s, 99, fopen(a[1], "r")), stdout); fflush(stdout);\n'
            'fputs(fgets(s, 99, stdin), fopen(a[2], "w")); }')})
    else:
        bench.write(name, INTERACTIVE[name])
    assert bench.judge(name, SUM)[0] == "Accepted"
    assert bench.judge(name, "input()\nprint(1)")[0] == "Wrong answer"


def test_a_wrong_solution_may_crash_once_its_interactor_has_left(bench):
    source = "input(), print(1), input()"
    files = INTERACTIVE["dmoj-cpp"] | {"submissions/wrong_answer/s.py": source}
    bench.use_executor()
    problem = bench.convert(bench.write("p", files))
    assert [(each["verdict"], each["agrees"]) for each in problem["solutions"]] == [
        ("Runtime error", True)
    ]
    assert any("flush" in each for each in problem["differences"])


@pytest.mark.parametrize("flags, answer, needs_checker", [
    ("", "3 4", False), ("", "Yes", True), ("case_sensitive", "Yes", False),
    ("float_tolerance 1e-3", "0.5", True), ("case_sensitive float_tolerance 1e-3", "no", False),
])
def test_a_checker_of_ours_is_added_only_where_a_test_needs_it(bench, flags, answer, needs_checker):
    files = {**KATTIS, "problem.yaml": f"validator_flags: {flags}", "data/secret/1.ans": answer}
    assert ("checker" in bench.package(bench.write("p", files))[0]) == needs_checker


def test_the_comparer(tmp_path):
    subprocess.run(["cc", ROOT / "adapters/formats/programs/comparer.c", "-o", tmp_path / "c"],
                   check=True)
    for arguments, answer, right, wrong in [
        ("1 -1 -1 0", "Yes 1\n", ["yES\n1"], ["yes", "yes 1 1", "yes 1.0", ""]),
        ("0 0.1 0 0", "1 a\n", ["1.05 a", "1e0 a"], ["1.2 a", "nan a", "1x a", "1 A", "0x1 a"]),
        ("0 0 0.1 0", "-100\n", ["-109"], ["-111", "100", "1e999"]),
        ("0 -1 -1 1", "1 2\n3\n", ["\n 1  2 \n\n3"], ["1 2 3\n", "1\n2\n3"]),
        ("0 -1 -1 2", " *\n***\n", [" * \r\n***\n\n"], ["*\n***\n", " *\n\n***\n"]),
        ("0 -1 -1 3", "1\n2\n", ["1\n2"], ["1 \n2\n"]),
        ("0 -1 -1 4", "1\n", ["1\n"], ["1", " 1\n"]),
    ]:
        (tmp_path / "answer").write_text(answer)
        for output in right + wrong:
            done = subprocess.run([tmp_path / "c", tmp_path / "answer", *arguments.split()],
                                  input=output.encode(), capture_output=True)
            assert done.returncode == (output in wrong), (arguments, output)


@pytest.mark.parametrize("files, groups", [
    ({"problem.yaml": "", **numbered("data/sample", 0), **numbered("data/secret/a", 1, 2)},
     [(0, ["0"]), (100, ["1", "2", "0"])]),
    ({"problem.yaml": "type: scoring", **numbered("data/secret", 1, 2),
      "data/secret/testdata.yaml": "on_reject: continue\naccept_score: 5"},
     [(5, ["1"]), (5, ["2"])]),
    ({"problem.yaml": "type: scoring",
      **numbered("data/secret/a", 1), **numbered("data/secret/b", 2)},
     [(1, ["1"]), (1, ["2", "1"])]),
    ({"problem.yaml": "type: scoring\nproblem_format_version: 2025-09",
      **numbered("data/secret/a", 1, 2), **numbered("data/secret/b", 3, 4),
      "data/secret/a/test_group.yaml": "max_score: 40",
      "data/secret/b/test_group.yaml":
          "max_score: 60\nscore_aggregation: sum\nrequire_pass: secret/a"},
     [(40, ["1", "2"]), (30, ["3", "1", "2"]), (30, ["4", "1", "2"])]),
])
def test_kattis_groups(bench, files, groups):
    assert bench.groups(bench.write("p", files)) == groups


def test_dmoj_finds_unlisted_cases_in_its_archive(bench):
    names = ["a.1.1", "a.1.2", "a.2.1"]
    data = zip_of({f"{name}.{end}": name for name in names for end in ("in", "out")})
    init = "archive: a.zip\ntest_cases: {case_points: [4, 6]}"
    bench.write("p", {"init.yml": init, "a.zip": data})
    assert bench.groups("p") == [(4, names[:2]), (6, names[2:])]


def test_dmoj_finds_cases_by_a_pattern_of_its_own(bench):
    names = ["10", "2", "trial_1", "trial_2"]
    data = zip_of({f"{name}.{end}": name for name in names for end in ("q", "a")})
    pattern = r"(?:(?P<batch>[a-z]+)_)?(?P<case>\d+)\."
    cases = {"input_format": pattern + "q", "output_format": pattern + "a$"}
    cases["case_points"] = [1, 2, 3]
    init = {"archive": "a.zip", "test_cases": cases}
    bench.write("p", {"init.yml": json.dumps(init), "a.zip": data})
    assert bench.groups("p") == [(1, names[2:]), (2, ["2"]), (3, ["10"])]

    cases["input_format"] = r"(?=x)(?P<case>\d+)"
    bench.write("p", {"init.yml": json.dumps(init)})
    assert "needs Python to read it" in bench.refusal("p")


def test_dmoj_ends_every_line_of_a_test(bench):
    files = {"init.yml": "test_cases: [{in: i, out: o}]", "i": "1\r2\r\n3\r", "o": "6"}
    _, files = bench.package(bench.write("p", files))
    assert (files["tests/1a.in"], files["tests/1a.out"]) == ("1\n2\n3\n", "6\n")


OWN_CHECKER = """
from dmoj.result import CheckerResult
def check(got, wanted, judge_input, point_value, submission_source, share, **others):
    return got == wanted or CheckerResult(got == judge_input, point_value * share * bool(got))
"""
PEG_CHECKER = """
#include <stdio.h>
#include <string.h>
int main(int count, char **words) {
    if (strcmp(words[2], "two words") || getc(fopen(words[1], "r")) != 'a') return 1;
    printf("%d\\n4\\n", EARNED);
    return 1;
}
"""
PEG = {"files": "check.c", "type": "peg", "flags": ["-DEARNED=3", "-O2"]}
PEG["args_format_string"] = "{output_file} 'two words'"


@pytest.mark.parametrize("checker, scores", [
    ("easy", {"DC\nba": 8, "abc": 0}),
    ("sorted", {"c  d\n\na b": 8, "b a\nc d": 0}),
    ({"name": "sorted", "args": {"split_on": "whitespace"}}, {"d a\nb c": 8, "a b c": 0}),
    ("linecount", {"a b\nx": 4, "a b\nc d\ne": 0}),
    ({"name": "linematches", "args": {"point_distribution": [1, 3]}}, {"x\nc d": 6, "a b": 0}),
    ({"name": "own.py", "args": {"share": 0.25}}, {"a b\nc d": 8, "given": 2}),
    ({"name": "bridged", "args": PEG}, {"a": 6, "b": 0}),
])
def test_dmojs_checkers_keep_their_meaning(bench, checker, scores):
    init = {"checker": checker, "test_cases": [{"in": "i", "out": "o", "points": 8}]}
    files = {"i": "given\n", "o": "a b\nc d\n", "own.py": OWN_CHECKER, "check.c": PEG_CHECKER}
    bench.write("p", {"init.yml": json.dumps(init), **files})
    bench.use_executor()
    assert {output: bench.judge("p", f"print({output!r})")[1] for output in scores} == scores


@pytest.mark.parametrize("score, is_verified", [(3, True), (0, False)])
def test_a_stated_score_above_zero_verifies_a_problem(bench, score, is_verified):
    cases = [{"out": "a", "points": 3}, {"out": "b", "points": 4}]
    files = {"init.yml": json.dumps({"test_cases": cases}), "a": "3\n", "b": "4\n"}
    files["submissions/rejected/s.py"] = f"print({score})"
    files["submissions/submissions.yaml"] = f"rejected/s.py: {{score: {score}}}"
    bench.use_executor()
    problem = bench.convert(bench.write("p", files))
    assert problem["solutions"][0]["agrees"] and problem["verified"] == is_verified


@pytest.mark.parametrize("fails_on, score", [(100, None), (1, 0), (0, 100)])
def test_a_solution_that_may_be_slow_meets_the_largest_test_first(bench, fails_on, score):
    files = {"problem.yaml": "", ".timelimit": "20", **numbered("data/secret", 1, 100, 2)}
    files["submissions/rejected/s.py"] = f"n = int(input()); print(n + (n == {fails_on}))"
    bench.use_executor()
    (solution,) = bench.convert(bench.write("p", files))["solutions"]
    assert (solution["agrees"], solution["score"]) == (fails_on > 0, score)
    assert ("only on test 1b (data/secret/100" in solution.get("note", "")) == (score is None)


@pytest.mark.parametrize(
    "fails_on, agrees, note",
    [
        ({100}, True, "only up to group 1, which earns points, and on test 2a"),
        ({1, 100}, True, "only up to group 3, which earns points, and on test 2a"),
        ({2}, True, ""),
        ({1, 2, 100}, False, "0 of 3"),
        (set(), False, "passed every test"),
    ],
)
def test_a_partial_solution_needs_one_failed_test_and_one_group(bench, fails_on, agrees, note):
    files = {"problem.yaml": "type: scoring", ".timelimit": "20"}
    files |= {"data/testdata.yaml": "on_reject: continue", **numbered("data/secret", 1, 2, 100)}
    files["submissions/partially_accepted/s.py"] = f"n = int(input()); print(n + (n in {fails_on}))"
    bench.use_executor()
    (solution,) = bench.convert(bench.write("p", files))["solutions"]
    assert solution["agrees"] == agrees and note in solution.get("note", "")
    assert (solution["score"] is None) == note.startswith("only")


def test_an_answer_in_no_stated_language_counts_if_it_is_c(bench):
    quiz = (SAMPLES / "coderunner.xml").read_text().replace(">python3<", ">multilanguage<")
    source = '#include <stdio.h>\nint main() { int a, new; scanf("%d%d", &a, &new); '
    source += 'printf("%d", a + new); }'
    quiz = re.sub("<answer>.*</answer>", f"<answer><![CDATA[{source}]]></answer>", quiz, flags=re.S)
    bench.use_executor()
    assert bench.convert(bench.write("p", {"quiz.xml": quiz}))["verified"]


def test_a_solution_may_use_gccs_typeof_and_online_judge(bench):
    source = "#include <stdio.h>\nint main(void) { typeof(1) sum = 3;\n"
    source += '#ifdef ONLINE_JUDGE\nprintf("%d", sum);\n#endif\n}'
    bench.use_executor()
    bench.write("p", {**KATTIS, "submissions/accepted/s.c": source})
    assert bench.convert("p")["verified"]


def test_a_checker_that_scores_needs_tests_with_points(bench):
    """Any valid output would otherwise earn everything."""
    xml = re.sub(r'points="\d+"', "", (SAMPLES / "polygon/problem.xml").read_text())
    files = {"problem.xml": xml, "files/check.cpp": "int main() { quitp(1); }"}
    assert "no test says how many it is worth" in bench.refusal(bench.copy("polygon", files))


def test_judge_derives_a_missing_time_limit(bench):
    rule = "limits: {time_multiplier: 1000}"
    bench.write("p", {**KATTIS, "problem.yaml": rule, "submissions/accepted/sum.py": SUM})
    bench.use_executor()
    (bench.folder / "main.py").write_text(SUM)

    def time_limit_ms():
        done = bench.run("judge", "p", "main.py", "--language=python3", "--json")
        return json.loads(done.stdout)["details"]["limits"]["timeMs"], done.stderr

    limit_ms, warnings = time_limit_ms()
    assert f"its time limit, {limit_ms // 1000} s, is 1000 times" in warnings
    bench.write("p", {"submissions/accepted/sum.py": NEGATED})
    limit_ms, warnings = time_limit_ms()
    assert limit_ms == 2000 and "cannot be measured: submissions/accepted/sum.py" in warnings


@pytest.mark.parametrize("html, markdown", [
    ("<head><title>T</title></head><h1>Sum</h1>"
     "<p>Add <b>a</b>\n and <i> b_1</i>.<br>a < 10<sup>9</sup>",
     "## Sum\n\nAdd **a** and *b\\_1*.\\\na \\< 10⁹"),
    ("<p>1. &le;&nbsp;x<sub>max</sub><p># $5 or $6<!-- <img> -->",
     "1\\. &le; x\\_(max)\n\n\\# \\$5 or \\$6"),
    ("<ol><li><p>one<ul><li>in</ul><li>two</ol>end", "1.  one\n\n    -   in\n\n2.  two\n\nend"),
    ("<pre>\n1 &lt; 2<br> ```</pre>Use <code>a*b</code>.",
     "````\n1 < 2\n ```\n````\n\nUse `a*b`."),
    ("<table><tr><th>n<th>a|b<tr><td><p>1</td><td></table>",
     "| n | a\\|b |\n|---|---|\n| 1 | |"),
    ("if$$$1 \\le a_i &lt; n$$$, \\(x\\)th", "if $1 \\le a_i < n$, $x$ th"),
    ("$\\lfloor x$", None),
    ("See <img src=a.png>", None),
    ("<table><tr><td colspan=2>x</table>", None),
    (b"\xe6", None),
])
def test_a_statement_in_html_becomes_markdown_unless_that_loses_something(bench, html, markdown):
    files = {"init.yml": "test_cases: [{in: i, out: i}]", "i": "1\n", "statement.html": html}
    (problem,) = bench.report(bench.write("p", files))["problems"]
    with zipfile.ZipFile(bench.folder / "imported-problems.zip") as bundle:
        texts = [bundle.read(name).decode(errors="replace") for name in bundle.namelist()]
    (content,) = [text for text in texts if text.startswith("---")]

    assert content.rstrip().endswith(f"\n\n{markdown}" if markdown else "`statement.html`.")
    assert any("download" in each for each in problem["differences"]) == (not markdown)


@pytest.mark.parametrize("given, wanted", [
    ("{}.in", "{}.out"), ("T{}.IN", "t{}.Ans"), ("input{}.txt", "OUTPUT{}.txt"), ("{}", "{}.a"),
    ("in/{}.txt", "out/{}.txt"), ("tests/input/input{}.txt", "tests/output/output{}.txt"),
])
def test_a_plain_folder_as_people_name_and_save_it(bench, given, wanted):
    numbers = range(1, 31)
    bench.write("p", {name.format(number): f"\ufeff{number}\r\n"
                      for number in numbers for name in (given, wanted)})
    _, files = bench.package("p")
    tests = [text for name, text in sorted(files.items()) if name.startswith("tests/")]
    assert tests == [f"{number}\n" for number in numbers for _ in range(2)]


@pytest.mark.parametrize("files, reason", [
    ({**KATTIS, "problem.yaml": "type: multi-pass"}, "several passes"),
    ({**KATTIS, "include/cpp/grader.cpp": ""}, "link into each solution"),
    ({**KATTIS, "data/testdata.yaml": "grading: custom"}, "custom grader"),
    ({"init.yml": "checker: c.py", "c.py": "def check(submission_source): submission_source"},
     "reads the submission's source"),
    ({"f.xml": '<fps><item><solution language="SQL(sqlite3)"/></item></fps>'}, "queries in SQL"),
    ({**KATTIS, "data/secret/2.in": ""}, "data/secret/2.ans is missing"),
    ({**KATTIS, "problem.yaml": "limits: {memory: much}"}, 'is "much"'),
    ({**KATTIS, "problem.yaml": "validation: custom", "output_validators/V.java": ""}, "V.java"),
    ({"problem.yaml": "", "generators/gen.py": ""}, "generator"),
    ({"problem.xml": '<problem><judging input-file="a.in"/></problem>'}, "use files (a.in)"),
    ({"problem.xml": "", "tests/01": "", "tests/01.a": ""}, "problem.xml: line 1"),
    ({**KATTIS, "problem.yaml": "type: scored"}, '"scored" is no known'),
    ({"init.yml": "generator: gen.cpp"}, "only a generator"),
    ({"1.in": "", "1.out": "", "2.in": ""}, "2.in has no answer"),
    ({"1.in": "", "1.out": "", "1.ans": ""}, "keep one"),
    ({"1.in": "", "1.out": "", "checker.py": ""}, "checker.py is no testlib checker"),
    ({"1.in": "1".encode("utf-16"), "1.out": ""}, "UTF-16"),
    ({"a.xml": '<!DOCTYPE fps [ ]><fps/>'}, "declarations"),
    ({"a.xml": "<fps><item>"}, "a.xml: line 1"),
    ({"a.zip": "not a ZIP"}, "cannot unpack"),
    ({"notes.txt": ""}, "holds no problem"),
    ({"a.zip": make_package({"1a": ("", "")})}, "holds no problem"),
])
def test_what_cannot_be_converted_is_refused_by_name(bench, files, reason):
    assert reason in bench.refusal(bench.write("p", files))


def test_nothing_outside_the_problem_is_read_or_written(bench):
    bench.write("outside", {"file": "private"})
    bench.write("p", {"1.in": ""})
    (bench.folder / "p/1.out").symlink_to("../outside/file")
    assert "1.out leads out of the problem's folder" in bench.refusal("p")

    (bench.folder / "dots.zip").write_bytes(zip_of({"../file": ""}))
    assert "leads out of the archive" in bench.refusal("dots.zip")

    with tarfile.open(bench.folder / "link.tar", "w") as archive:
        link = tarfile.TarInfo("door")
        link.type, link.linkname = tarfile.SYMTYPE, str(bench.folder / "outside")
        archive.addfile(link)
        archive.addfile(tarfile.TarInfo("door/new"))
    assert "cannot unpack" in bench.refusal("link.tar")
    assert os.listdir(bench.folder / "outside") == ["file"]


def test_an_archive_gives_the_same_package_as_its_folder_and_is_never_overwritten(bench):
    with tarfile.open(bench.folder / "żółw.tar.gz", "w:gz") as archive:
        archive.add(SAMPLES / "kattis", "żółw/kattis")
    assert bench.package("żółw.tar.gz") == bench.package(SAMPLES / "kattis")

    original = zip_of(KATTIS)
    bench.write("out", {"p.zip": original})
    assert "give --packages another folder" in bench.refusal("out/p.zip")
    assert (bench.folder / "out/p.zip").read_bytes() == original


def test_subfolders_are_problems_unless_they_are_named_as_groups(bench):
    for name in ("all/sum/tests", "all/max", "all/examples"):
        bench.write(name, {"1.in": "", "1.out": ""})
    assert [each["slug"] for each in bench.report("all")["problems"]] == ["examples", "max", "sum"]


def test_it_stops_when_every_executor_is_down(bench):
    backend = {"name": "judge", "adapter": "command", "kind": "executor", "command": ["/bin/false"]}
    write_config(bench.folder, backends=[backend], jobs={"patience": "1s"})
    report = bench.report(SAMPLES / "plain", SAMPLES / "dmoj")
    assert len(report["problems"]) == 1 and "every executor is down" in report["error"]


def test_two_problems_cannot_take_one_slug(bench):
    paths = [bench.write(name, KATTIS) for name in ("one/p", "two/P")]
    first, second = bench.report(*paths)["problems"]
    assert first["result"] == "bundled" and "one/p has the same slug" in second["error"]


def test_a_push_can_be_repeated_and_leaves_a_managers_problem_alone(bench):
    server = bench.rig.enter_context(Library())
    backend = {"name": "dj", "adapter": "domjudge", "url": server.url, "contest": "c",
               "username": "u", "password_file": str(bench.folder / "secret")}
    (bench.folder / "secret").write_text("p")
    write_config(bench.folder, server={"url": server.url}, backends=[backend])

    def push(name):
        return bench.report(name, "--push", "--login", LOGIN)["problems"][0]["result"]

    assert [push(bench.copy("plain")), push("plain")] == ["created", "unchanged"]
    assert push(bench.write("plain", {"subtask1/1.out": "10\n"})) == "updated"
    files = server["plain"].versions[-1].files
    assert set(files) == {"content.md", "package.zip", "examples.zip"}
    assert zipfile.ZipFile(io.BytesIO(files["package.zip"].content)).read("tests/1a.out") == b"10\n"

    own = Problem("dmoj", "Own", "standard-io@1", versions=[Version("", None, {})])
    server.problems.append(own)
    assert push(SAMPLES / "dmoj") == "failed" and len(server["dmoj"].versions) == 1


MEASURE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def test_memory_does_not_grow_with_the_tests(bench):
    def peak(megabytes):
        text = "12 34\r\n" * (megabytes * MIB // 7)
        name = bench.write(f"p{megabytes}", {"a.xml": (
            f"<fps><item><test_input>{text}</test_input><test_output/></item></fps>")})
        command = [sys.executable, "-c", MEASURE, BINARY, "import", name, "--packages", "out"]
        done = subprocess.run(command, cwd=bench.folder, env=ENVIRONMENT, capture_output=True,
                              check=True)
        return int(done.stdout.split()[-1]) * 1024

    assert peak(24) - peak(1) < 8 * MIB
