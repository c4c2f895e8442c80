"""The configuration, as `check` and `init` show it to an operator."""

import json
import re
import stat

import pytest

from support.cli import aj

SECRET = "hunter2hunter2"
SERVER = "server: {url: 'http://127.0.0.1:9'}\n"
JOBE = "name: a, adapter: jobe, url: 'http://127.0.0.1:9'"
GRADER = "name: a, adapter: command, kind: grader"
EXECUTOR = "name: a, adapter: command, kind: executor, command: [sh]"
BACKENDS = f"backends: [{{{JOBE}}}]\n"


def section(text):
    """Each of these three puts its argument on line 2 of a file that is otherwise valid."""
    return f"{SERVER}{text}\n{BACKENDS}"


def server(keys):
    return f"{BACKENDS}server: {{{keys}}}\n"


def backend(keys):
    return f"{SERVER}backends: [{{{keys}}}]\n"


def languages(text):
    return backend(f"{EXECUTOR}, languages: {{{text}}}")


@pytest.fixture
def check(tmp_path):
    """Gives the problems of a configuration, beside which lie the files that the tests name."""
    files = {
        "jobe.key": f"{SECRET}\n",
        "redis.password": SECRET,
        "http.token": SECRET,
        "notepad.key": f"\ufeff{SECRET}\r\n\r\n",
        "two-lines.key": f"{SECRET}\n{SECRET}\n",
        "nul.key": f"{SECRET}\0",
        "empty.key": "\n",
        "judge": "#!/bin/sh\n",
        "probe.lua": "print(0)\n",
    }
    for name, contents in files.items():
        (tmp_path / name).write_bytes(contents.encode())
    (tmp_path / "powershell.key").write_text(f"{SECRET}\r\n", encoding="utf-16")
    (tmp_path / "judge").chmod(0o755)

    def problems_of(text, **env):
        path = tmp_path / "aj-gateway.yml"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        done = aj("check", "-c", path, "--json", env=env)
        answer = json.loads(done.stdout)
        assert done.returncode == (2 if answer["problems"] else 0)
        assert answer["valid"] == (not answer["problems"])
        assert SECRET not in done.stdout + done.stderr
        return answer["problems"]

    return problems_of


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + (SERVER + BACKENDS).replace("\n", "\r\n"),
        section("runner:\nredis:\nhttp:\njobs: {}\ncache: ~\nlog:"),
        (SERVER + BACKENDS).rstrip(),
        section("runner: {name: Pracownia Łódź}  # zażółć, 日本語"),
        backend(f"{JOBE}, time_factor: '1.5', priority: \"-1\", checkers_only: 'no'"),
        section("runner: {external: True}"),
        section("runner: {external: yes, tags: [], name: " + "ż" * 128 + "}"),
        section("jobs: {patience: 250ms, stop_grace: 0s, max_parked: '5', history: 1.5d}"),
        section("cache: {max_size: 512 MiB}"),
        section("log: {level: warning}"),
        section("state_dir: ./~/aj"),
        section("http: {listen: '[::1]:9410'}"),
        section("http: {token: &both abc}\nrunner: {name: *both, tags: [&unused a]}"),
        section("http: {listen: 'localhost:80'}"),
        section("http: {listen: '0.0.0.0:9410', token_file: notepad.key}"),
        section("redis: {namespace: lab_1.a-b}"),
        section("redis: {url: 'redis://localhost'}"),
        section("redis: {sentinels: [a, 'b:1', '[::1]:2'], master: m, database: 2, password: x}"),
        section("redis: {url: 'redis://:p%40ss@[::1]:6380/3'}"),
        section("redis: {url: 'redis://aj@localhost/', password_file: notepad.key}"),
        section("redis: {url: 'unix:///run/redis.sock', username: aj, password: x}"),
        server("url: 'https://127.0.0.1:9/judge/api/v1/', lease: 1h, ca_file: jobe.key"),
        server("url: 'http://127.0.0.1:9', proxy: 'socks5h://me:pw@127.0.0.1:9'"),
        backend(f"{JOBE}, slots: '10000', priority: -1, timeout: 2m, group: lab"),
        backend(f"{JOBE}, api_key_file: notepad.key"),
        backend(f"{JOBE}, api_key: '${{UNSET:-}}'"),
        backend(f"{JOBE}, api_key: 'a$b$${{UNSET}}'"),
        backend(f"{JOBE}, languages: {{cpp: cpp, python3: , c11-gcc: {{id: c, file: a.c}}}}"),
        backend(f"{GRADER}, command: [./judge, ''], probe: [sh], env: {{A: 1, B: ''}}"),
        backend(f"{GRADER}, command: [sh], languages: [java], problem_types: [quiz@1]"),
        section("judging: {policy: no, retries: 0, spread: no, output_only: no, trials: no}"),
        section("runner: {external: true}\njudging: {retries: 100}"),
        backend(f"{JOBE}, time_factor: 0.1, problem_types: [standard-io@1, output-only@1]"),
        backend(f"{EXECUTOR}, time_factor: 10, interactive: true"),
        SERVER + f"backends: [{{{JOBE}}}, {{{EXECUTOR.replace('a,', 'b,')}, checkers_only: 1}}]",
        backend(f"{EXECUTOR}, languages: [java, pascal, go, rust, javascript, python2]"),
        languages("java: 62, java17: {file: Main.java, label: Java 17}"),
        languages("lua: {id: 64, file: main.lua, probe: probe.lua}"),
    ],
)
def test_accepts(check, text):
    assert check(text) == []


MISTAKES = [
    (section("stat_dir: x"), "stat_dir is an unknown key", '"state_dir"?'),
    (section("Runner: {}"), "Runner is an unknown key", '"runner"?'),
    (section("jobs: {PATIENCE: 1s}"), "jobs.PATIENCE is an unknown key", '"patience"?'),
    (section("jobs: {zzzzzz: 1s}"), "unknown key", "patience, stop_grace, max_parked, history"),
    (section("jobs: 5m"), "jobs must be a map", "patience:"),
    (section("jobs: {patience: 30}"), '"30" is not a duration', "ms, s, m, h and d"),
    (section("jobs: {patience: 1h30m}"), "not a duration", "30s"),
    (section("jobs: {patience: 1e3s}"), "not a duration", "30s"),
    (section("jobs: {patience: 1.2.3s}"), "not a duration", "30s"),
    (section("jobs: {patience: s}"), "not a duration", "30s"),
    (section("jobs: {patience: -5s}"), "out of range", "1ms to 30d"),
    (section("jobs: {history: " + "9" * 400 + "d}"), "out of range", "1s to 3650d"),
    (section("jobs: {patience: [1s]}"), "must be a single value", "one value"),
    (section("cache: {max_size: 10}"), "not a size", "GiB"),
    (section("log: {level: loud}"), '"loud" is unknown', "debug, info, warning, error"),
    (section("state_dir: jobe.key"), "is not a folder", "folder"),
    (section("state_dir: ~/aj"), "state_dir starts with ~", "${HOME}"),
    (section("runner: {key_path: $HOME/aj.key}"), "key_path starts with $", "${HOME}"),
    (backend(f"{GRADER}, command: [~/judge]"), "command[0] starts with ~", "${HOME}"),
    (section("runner: {external: maybe}"), "not a boolean", "true or false"),
    (section("runner: {name: ''}"), "runner.name is empty", "value"),
    (section("runner: {name: " + "x" * 129 + "}"), "longer than 128", "shorten"),
    (section("runner: {tags: lab}"), "must be a list", "brackets"),
    (section("runner: {tags: [Łab]}"), "capital letter", "lower case"),
    (section("runner: {tags: [a, a]}"), "twice", "remove"),
    (section("runner: {tags: [" + "x" * 65 + "]}"), "longer than 64", "shorten"),
    (section(f"runner: {{tags: {list(range(17))}}}"), "16 tags", "remove"),
    (section(f"runner: {{tags: {list(range(1001))}}}"), "more than 1000", "remove"),
    (section("runner: {name: '${UNSET}'}"), "UNSET, which is not set", "${NAME:-default}"),
    (section("runner: {name: '${A:-${B}}'}"), "neither ${NAME} nor", "$${"),
    (section("http: {token: &abc def}"), "takes for an anchor", "in quotes"),
    (section("http: {listen: 9410}"), "not a host and a port", "HOST:PORT"),
    (section("http: {listen: 'localhost:65536'}"), "not a host and a port", "HOST:PORT"),
    (section("http: {listen: 'localhost:80/'}"), "not a host and a port", "HOST:PORT"),
    (section("http: {listen: '0.0.0.0:9410'}"), "needs a token", "token_file:"),
    (section("http: {listen: '[::]:9410', token: '${UNSET:-}'}"), "needs a token", "127.0.0.1"),
    (section(f"http: {{token: {SECRET}ż}}"), "ASCII", "openssl rand"),
    (section("redis: {namespace: 'a:b'}"), "not a valid name", "letters"),
    (section(f"redis: {{password: {SECRET}}}"), "redis.url is missing", "private Redis"),
    (section("redis: {sentinels: [a]}"), "redis.master is missing", "sentinel monitor"),
    (section("redis: {sentinels: [], master: m}"), "1 to 16", "HOST:PORT"),
    (section("redis: {sentinels: a, master: m}"), "list", "brackets"),
    (section("redis: {sentinels: ['redis://a'], master: m}"), "not an address", "HOST:PORT"),
    (section("redis: {sentinels: [a], master: m, url: 'redis://a'}"), "together", "keep one"),
    (section("redis: {sentinels: [a], master: m, sentinel_username: u}"), "no password", "add"),
    (section("redis: {master: m}"), "only for Sentinels", "sentinels:"),
    (section("redis: {url: 'redis://a', tls: true}"), "only for Sentinels", "rediss://"),
    (section("redis: {url: 'redis://a', ca_file: jobe.key}"), "only for TLS", "rediss://"),
    (section(f"redis: {{url: 'http://:{SECRET}@localhost'}}"), "not a Redis URL", "redis://"),
    (section(f"redis: {{url: 'redis://:{SECRET}@localhost/x'}}"), "database", "redis://"),
    (section(f"redis: {{url: 'redis://:{SECRET}/@localhost'}}"), "not a usable", "password:"),
    (section("redis: {url: 'redis://:a%00b@localhost'}"), "control character", "redis://"),
    (section(f"redis: {{url: 'redis://{SECRET}@localhost'}}"), "no password", ":PASSWORD@"),
    (section("redis: {url: 'redis://:a@localhost', password: b}"), "its own key", "keep one"),
    (section("redis: {url: 'redis:///0'}"), "no host", "redis://"),
    (section("redis: {url: 'redis://localhost:0'}"), "port", "redis://"),
    (section("redis: {url: 'unix://redis.sock'}"), "absolute path", "unix:///"),
    (section("redis: {url: 'unix:///" + "x" * 107 + "'}"), "107 bytes", "move"),
    (server(""), "server.url is missing", "url:"),
    (server("url: '127.0.0.1:9'"), "no scheme", "http://"),
    (server("url: 'ftp://127.0.0.1'"), "not an http", "http://"),
    (server("url: 'http://'"), "not a usable URL", "http://"),
    (server(f"url: 'http://127.0.0.1/?key={SECRET}'"), "query", "http://"),
    (server(f"url: 'http://me:{SECRET}@127.0.0.1'"), "password", "@"),
    (server("url: 'http://127.0.0.1', lease: 61m"), "out of range", "1s to 1h"),
    (server("url: 'http://127.0.0.1', ca_file: ."), "not a readable file", "path"),
    (server(f"url: 'http://127.0.0.1', proxy: 'ftp://a:{SECRET}@127.0.0.1'"), "proxy", "http://"),
    (SERVER + "backends:", "backends is missing", "- name:"),
    (SERVER + "backends: []", "backends is empty", "- name:"),
    (SERVER + f"backends: {{{JOBE}}}", "must be a list", "- name:"),
    (SERVER + "backends: [jobe]", "backends[0] must be a map", "- name:"),
    (SERVER + f"backends: [{{{JOBE}}}, {{{JOBE}}}]", "earlier backend", "name of its own"),
    (backend("name: a"), "adapter is missing", "jobe"),
    (backend("name: a, adapter: pc2, url: x"), '"pc2" is an unknown adapter', "command, "),
    (backend("name: a, adapter: jobe"), "backends[0].url is missing", "url:"),
    (backend("adapter: jobe, url: 'http://127.0.0.1'"), "name is missing", "name:"),
    (backend(JOBE.replace("name: a", "name: ../a")), "not a valid name", "letters"),
    (backend(f"{JOBE}, group: 'a b'"), "not a valid name", "letters"),
    (backend(f"{JOBE}, slots: 0"), "out of range", "1 to 10000"),
    (backend(f"{JOBE}, slots: 10s"), "not a whole number", "digits"),
    (backend(f"{JOBE}, slots: 1.5"), "not a whole number", "digits"),
    (backend(f"{JOBE}, apikey: {SECRET}"), "unknown key", '"api_key"?'),
    (backend(f"{JOBE}, api_key:{SECRET}"), "unknown key", "api_key"),
    (backend(f"{JOBE}, api_key: '{SECRET}${{'"), "never closed", "$${"),
    (backend(f'{JOBE}, api_key: "{SECRET}\\r\\nX: y"'), "control character", "one line"),
    (backend(f"{JOBE}, api_key: {SECRET}, api_key_file: jobe.key"), "together", "keep one"),
    (backend(f"{JOBE}, api_key_file: gone.key"), "gone.key: No such file", "relative"),
    (backend(f"{JOBE}, api_key_file: empty.key"), "is empty", "one line"),
    (backend(f"{JOBE}, api_key_file: two-lines.key"), "several lines", "one line"),
    (backend(f"{JOBE}, api_key_file: nul.key"), "not UTF-16", "one line"),
    (backend(f"{JOBE}, api_key_file: powershell.key"), "not UTF-16", "one line"),
    (backend(f"{JOBE}, problem_types: [uva@1]"), "uva@1", "only standard-io@1"),
    (backend(f"{JOBE}, problem_types: []"), "is empty", "remove the key"),
    (backend(f"{JOBE}, languages: []"), "is empty", "remove the key"),
    (backend(f"{JOBE}, languages: python3"), "must be a list", "or a map"),
    (backend(f"{JOBE}, languages: [cpp17]"), '"cpp17" is not a language', '"cpp17-gcc"?'),
    (backend(f"{JOBE}, languages: [python, python3]"), "python3 a second time", "remove"),
    (backend(f"{JOBE}, languages: {{cpp: {{fiel: a}}}}"), "unknown key", '"file"?'),
    (backend(f"{JOBE}, languages: {{cpp: {{file: ../a}}}}"), "not a file's name", "folder"),
    (backend(f"{GRADER}, command: [sh], languages: [{'x' * 65}]"), "64 characters", "id"),
    (backend("name: a, adapter: command, command: [sh]"), "kind is missing", "grader, executor"),
    (
        backend("name: a, adapter: command, kind: gradr, command: [sh], languages: [java]"),
        '"gradr" is unknown',
        "grader, executor",
    ),
    (backend(f"{GRADER}, command: ./judge --json"), "must be a list", "[/opt/grader/judge, --"),
    (backend(f"{GRADER}, command: [./judge --json]"), "has a space", "[/opt/grader/judge, --"),
    (backend(f"{GRADER}, command: []"), "is empty", "list"),
    (backend(f"{GRADER}, command: [judge]"), "not found on PATH", "./NAME"),
    (backend(f"{GRADER}, command: [./jobe.key]"), "not executable", "chmod +x"),
    (backend(f"{GRADER}, command: [sh], probe: [./gone]"), "gone is not found", "relative"),
    (backend(f"{GRADER}, command: [sh], env: [A={SECRET}]"), "must be a map", "NAME: value"),
    (backend(f"{GRADER}, command: [sh], env: {{A={SECRET}}}"), "variable's name", "NAME: value"),
    (section("judging: {retries: 101}"), "101 is out of range", "0 to 100"),
    (section("judging: {trials: true}\nrunner: {external: true}"), "no trials", "runner.external"),
    (
        f"{SERVER}judging: {{output_only: false}}\n"
        f"backends: [{{{JOBE}, problem_types: [output-only@1]}}]",
        "an executor lists that type",
        "problem_types",
    ),
    (backend(f"{JOBE}, time_factor: 0.09"), "0.09 is out of range", "0.1 to 10"),
    (backend(f"{JOBE}, time_factor: 10.01"), "10.01 is out of range", "0.1 to 10"),
    (backend(f"{JOBE}, time_factor: 2x"), '"2x" is not a number', "1.5"),
    (backend(f"{JOBE}, checkers_only: true"), "are all checkers_only", "runs solutions"),
    (backend(f"{GRADER}, command: [sh], time_factor: 2"), "only for an executor", "remove"),
    (backend(f"{GRADER}, command: [sh], checkers_only: 1"), "only for an executor", "remove"),
    (backend(f"{GRADER}, command: [sh], languages: {{go: {{build: x}}}}"), "only for", "remove"),
    (languages("cpp: {build: make}"), "only for an executor's unofficial language", "remove"),
    (languages("jaav: 62"), '"jaav" is not a language', '"java"?'),
    (languages("java17: {label: Java}"), '"java17" is not a language', "file: Main.java"),
    (languages("java: [62]"), "must be a map, not a list", "the judge's id"),
    (languages("java: {file: 'a;b.java'}"), "not fit for a command line", "letters"),
    (languages("lua: {file: main.lua}"), "probe is missing", "sum of the bytes"),
    (languages("lua: {file: lua, probe: gone.lua}"), "not a readable file", "relative"),
    (languages("lua: {file: a.lua, probe: nul.key}"), "is not text", "sum of the bytes"),
    (languages("lua: {file: a.lua, probe: probe.lua, start: x}"), "only one of", "both"),
    (section("server: {}"), "already on line 1", "YAML"),
    (section("\tlog: {}"), "tab", "YAML"),
]


@pytest.mark.parametrize("text, message, remedy", MISTAKES, ids=[row[1] for row in MISTAKES])
def test_one_mistake_is_one_problem(check, text, message, remedy):
    [problem] = check(text)
    assert problem["line"] == 2
    assert message in problem["message"]
    assert remedy in problem["remedy"]


def test_every_problem_is_listed_in_the_order_of_its_line(tmp_path):
    (tmp_path / "bad.yml").write_text(
        "colour: red\n"
        "backends:\n"
        "  - name: a\n"
        "    adapter: jobe\n"
        "    slots: many\n"
        "    languages:\n"
        "      - python3\n"
        "      - cobol\n"
        "server:\n"
        "  lease: 600\n"
        "  url: nowhere\n"
    )
    done = aj("check", "-c", "bad.yml", cwd=tmp_path)
    assert done.returncode == 2
    assert re.findall(r"^\S*bad.yml:(\d+): (\S+) .*\n\s+\S", done.stderr, re.MULTILINE) == [
        ("1", "colour"),
        ("3", "backends[0].url"),
        ("5", "backends[0].slots"),
        ("8", "backends[0].languages[1]"),
        ("10", "server.lease"),
        ("11", "server.url"),
    ]


@pytest.mark.parametrize(
    "written, expanded",
    [
        ("a${SET}b${SET}", "axbx"),
        ("${SET:-y}", "x"),
        ("${UNSET:-y}", "y"),
        ("${EMPTY:-y}", "y"),
        ("a${EMPTY}", "a"),
        ("$${SET} $SET $", "${SET} $SET $"),
        ("${NESTED}", "${SET}"),
    ],
)
def test_variables(check, written, expanded):
    text = section(f"log: {{level: '{written}'}}")
    [problem] = check(text, SET="x", EMPTY="", NESTED="${SET}")
    assert problem["message"] == f'log.level "{expanded}" is unknown'


@pytest.mark.parametrize("value, message", [("", "is empty"), ("\udcff", "is not UTF-8")])
def test_a_useless_variable_is_no_default(check, value, message):
    [problem] = check(section("redis: {url: '${REDIS}'}"), REDIS=value)
    assert problem["message"] == f"redis.url {message}"


@pytest.mark.parametrize("value, message", [("a,redis://b", "not an address"), (",", "1 to 16")])
def test_sentinels_from_a_variable_are_checked(check, value, message):
    [problem] = check(section("redis: {sentinels: '${SOME}', master: m}"), SOME=value)
    assert message in problem["message"]


@pytest.mark.quick
def test_a_key_cannot_control_the_terminal(check):
    [problem] = check(section('"a\\e[2J\\nb": 1'))
    assert problem["message"].isprintable()


@pytest.mark.parametrize(
    "contents, messages",
    [
        ("", ["server.url is missing", "backends is missing"]),
        ("- server\n", ["must be a map"]),
        (section("").encode("utf-16"), ["UTF-16"]),
        (section("runner: {name: Łódź}").encode("cp1250"), ["save the file as UTF-8"]),
        (section("#" * 1024 * 1024), ["larger than 1048576 bytes"]),
    ],
    ids=["empty", "list", "utf-16", "cp1250", "huge"],
)
def test_a_file_that_is_no_configuration(check, contents, messages):
    problems = check(contents)
    assert len(problems) == len(messages)
    for problem, message in zip(problems, messages):
        assert message in problem["message"]


@pytest.mark.parametrize(
    "saved, warning",
    [
        ("\ufeffhasło i spacja\r\n \t\r\n".encode(), None),
        (b"as-cmd-echoes \r\n", "starts or ends with a space"),
        ("hasło\r\n".encode("cp1250"), "is not UTF-8"),
    ],
)
def test_a_secret_that_looks_like_an_accident_is_named(tmp_path, saved, warning):
    (tmp_path / "a.key").write_bytes(saved)
    (tmp_path / "a.yml").write_text(backend(f"{JOBE}, api_key_file: a.key"))
    done = aj("check", "-c", tmp_path / "a.yml")
    assert done.returncode == 0
    assert f"a.key {warning}" in done.stderr if warning else done.stderr == ""


def test_a_missing_file_points_to_init(tmp_path):
    done = aj("check", "-c", tmp_path / "gone.yml")
    assert done.returncode == 2
    assert "gone.yml" in done.stderr and "aj-gateway init" in done.stderr


def test_paths_are_relative_to_the_file_and_check_changes_nothing(tmp_path):
    folder = tmp_path / "etc"
    folder.mkdir()
    (folder / "jobe.key").write_text(SECRET)
    (folder / "a.yml").write_text(backend(f"{JOBE}, api_key_file: jobe.key"))
    before = sorted(tmp_path.rglob("*"))
    assert aj("check", "-c", "etc/a.yml", cwd=tmp_path).returncode == 0
    assert sorted(tmp_path.rglob("*")) == before


def test_init_writes_a_private_file_that_passes_and_names_only_this_machine(tmp_path):
    assert aj("init", cwd=tmp_path).returncode == 0
    path = tmp_path / "aj-gateway.yml"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert aj("check", cwd=tmp_path).returncode == 0
    active = re.sub(r"#.*", "", path.read_text())
    assert re.findall(r"://([^:/]+)", active) == ["127.0.0.1", "127.0.0.1"]


def test_init_never_overwrites(tmp_path):
    path = tmp_path / "mine.yml"
    path.write_text("mine")
    assert aj("init", "-c", path).returncode == 2
    assert path.read_text() == "mine"


def test_the_template_passes_with_its_examples_switched_on(tmp_path, check):
    aj("init", "-c", tmp_path / "template.yml")
    (tmp_path / "campus-ca.pem").touch()
    template = (tmp_path / "template.yml").read_text()
    switched_on = re.sub(r"^( *)#(?=\S|  )", r"\1", template, flags=re.MULTILINE)
    assert "\nredis:\n  url:" in switched_on
    assert check(switched_on) == []
