"""`aj-gateway export`, and what `judge` and `doctor` do with a grader's own problems."""

import hashlib
import json
import os
import pty
import re
import signal
import socket
import subprocess
import threading
import time
import zipfile

import pytest
from standins import ejudge, library
from standins.domjudge_contest import Problem
from standins.judge import HANG_UP, HTML, Reply
from standins.library import LOGIN, PASSWORD, File, Library, Version
from support.cli import BINARY, ENVIRONMENT, aj, write_config
from support.dmoj import Bridge
from support.domjudge_site import DomjudgeSite
from support.ejudge_site import EjudgeSite
from support.uva_site import UvaSite
from support.waiting import wait_until

REMOTE = "standard-io@remote"
PUSH = ["--push", "--login", LOGIN]
PDF = b"%PDF-1.4\r\n\xff\x00--\r\n"


class Desk:
    """A DOMjudge as the backend `dj`, a Server, and a folder to run commands in."""

    def __init__(self, rig):
        self.folder = rig.folder
        self.temporary = rig.folder / "tmp"
        self.temporary.mkdir()
        self.site = rig.enter_context(DomjudgeSite())
        self.judge = self.site.judge
        self.server = rig.enter_context(Library())
        self.offer("a", "b")
        self.configure()

    def configure(self, *backends, **sections):
        usual = {"name": "dj", "group": "school", "poll_interval": "100ms", **self.site.keys}
        server = {"url": self.server.url}
        write_config(self.folder, server=server, backends=list(backends or [usual]), **sections)

    def offer(self, *ids):
        self.problems = self.site.contest.problems = [
            Problem(number, id, f"Żółw {id}", 1.5, PDF + id.encode())
            for number, id in enumerate(ids, 1)
        ]

    def run(self, *arguments, **env):
        done = aj(*arguments, cwd=self.folder, env={"TMPDIR": str(self.temporary), **env})
        assert PASSWORD not in done.stdout + done.stderr
        assert not list(self.temporary.iterdir())
        return done

    def export(self, *options, backend="dj"):
        done = self.run("export", backend, "--json", *options, AJ_MANAGER_PASSWORD=PASSWORD)
        assert done.stdout, done.stderr
        report = json.loads(done.stdout)
        assert done.returncode == (0 if report["ok"] else 1)
        return report

    def push(self, *options):
        return results(self.export(*PUSH, *options))

    def start(self, *options, **streams):
        environment = {**ENVIRONMENT, "TMPDIR": str(self.temporary)}
        command = [BINARY, "export", "dj", *options]
        return subprocess.Popen(command, cwd=self.folder, env=environment, **streams)

    def bundle(self, name="dj-problems.zip"):
        """Its problems by slug, under the checks of the Client's importer."""
        with zipfile.ZipFile(self.folder / name) as archive:
            manifest = json.loads(archive.read("bundle.json"))
            assert (manifest["type"], manifest["kind"]) == ("algojudge-bundle@1", "problem")
            for problem in manifest["problems"]:
                listed, problem["files"] = problem["files"], {}
                for file in listed:
                    content = archive.read(f"files/{file['sha256']}")
                    assert hashlib.sha256(content).hexdigest() == file["sha256"]
                    assert file["scope"] == "participant"
                    problem["files"][file["name"]] = content
        return {problem["slug"]: problem for problem in manifest["problems"]}

    @property
    def fetched(self):
        paths = (request.path for request in self.judge.requests)
        return [path.split("/")[-2] for path in paths if path.endswith("/statement")]

    @property
    def versions(self):
        return {problem.slug: len(problem.versions) for problem in self.server.problems}


@pytest.fixture
def desk(rig):
    return Desk(rig)


def results(report):
    return [problem["result"] for problem in report["problems"]]


def props(problem, judge="dj"):
    return {"type": REMOTE, "remote": {"judge": judge, "problem": problem}}


def answering(ending, reply, times=1000, method="GET"):
    """A fault for the first requests whose path has this ending. `reply` may be a function."""
    left = iter(range(times))

    def fault(request):
        if request.method == method and request.path.endswith(ending):
            if next(left, None) is not None:
                return reply(request) if callable(reply) else reply

    return fault


@pytest.mark.quick
def test_a_bundle_has_names_props_and_statements(desk):
    desk.problems[1].statement = None
    done = desk.run("export", "dj")

    assert done.returncode == 0 and re.search(r"a +dj-a +pdf +bundled +Żółw a\n", done.stdout)
    assert "2 bundled." in done.stdout and '"python3"' in done.stdout
    first, second = desk.bundle().values()
    assert first == {
        "slug": "dj-a",
        "name": "Żółw a",
        "type": REMOTE,
        "external": False,
        "note": "Exported by aj-gateway",
        "props": props("a"),
        "files": {
            "content.md": b'---\ntype: "content@1"\n---\n\nTime limit: 1.5 s\n\n'
            b"[Download the statement](statement.pdf)\n\n![The statement](statement.pdf)\n",
            "statement.pdf": PDF + b"a",
        },
    }
    assert list(second["files"]) == ["content.md"]
    assert not desk.server.requests and not desk.site.contest.submissions


def test_a_group_a_prefix_and_an_external_runner(desk):
    desk.configure(runner={"external": True})
    (desk.folder / "out.zip").write_text("an older file")
    report = desk.export("--prefix", "Y30", "--output", "out.zip", backend="school")

    problem = desk.bundle(report["bundle"])["Y30-a"]
    assert (problem["props"], problem["external"]) == (props("a", "school"), True)


def test_html_is_a_download_that_no_browser_will_run(rig, desk):
    site = rig.enter_context(EjudgeSite())
    desk.configure({"name": "dj", **site.keys})

    assert desk.push("--only", "A") == ["created"]
    html = desk.server["dj-A"].versions[0].files["statement.html"]
    assert html.media_type == "application/octet-stream" and "Задача A".encode() in html.content


def test_slugs_are_stable_and_names_fit_the_server(rig, desk, monkeypatch):
    long = "a-very-long-identifier-of-a-problem"
    names = {"x" * 29: "ż" * 200, f"{long}-1": "n" * 300, f"{long}-2": " ", "a.b": "1", "a-b": "2"}
    monkeypatch.setattr(ejudge, "PROBLEMS", names)
    desk.configure({"name": "dj", **rig.enter_context(EjudgeSite()).keys})

    assert desk.push() == ["created"] * 5
    assert [(problem.slug, problem.name) for problem in desk.server.problems] == [
        ("dj-" + "x" * 29, "ż" * 200),
        ("dj-a-very-long-identifi-44981510", "n" * 199 + "…"),
        ("dj-a-very-long-identifi-09362367", f"{long}-2"),
        ("dj-a-b-b3a8c792", "1"),
        ("dj-a-b", "2"),
    ]


def test_a_name_is_measured_in_the_servers_units_and_not_in_bytes(desk):
    names = {"ż" * 200: "ż" * 200, "ż" * 255: "ż" * 199 + "…", "𝔸" * 101: "𝔸" * 99 + "…"}
    desk.offer("a", "b", "c")
    for problem, name in zip(desk.problems, names):
        problem.name = name
    assert [problem["name"] for problem in desk.export()["problems"]] == list(names.values())


def test_ids_that_differ_only_in_case_never_share_a_slug(desk):
    desk.offer("a", "A")
    report = desk.export()

    assert results(report) == ["bundled", "failed"] and "--prefix" in report["problems"][1]["error"]
    assert desk.push("--only", "a") == ["created"]
    assert desk.push("--only", "A") == ["failed"]
    assert desk.push("--only", "A", "--prefix", "big") == ["created"]


@pytest.mark.parametrize(
    "only, chosen",
    [
        (["Sum"], ["sum"]),
        (["100, 9,", "sum,9"], ["9", "100", "sum"]),
        (["9-99"], ["9", "10"]),
        (["1-9"], ["1-9"]),
        (["1*0"], ["10", "100"]),
    ],
)
def test_only_the_chosen_statements_are_fetched(desk, only, chosen):
    desk.offer("9", "10", "100", "1-9", "sum")
    desk.export(*(f"--only={items}" for items in only))
    assert desk.fetched == chosen and list(desk.bundle()) == [f"dj-{id}" for id in chosen]


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        (["nobody"], 'no backend or group called "nobody"'),
        (["runs"], "has no problems of its own"),
        (["script"], "script cannot list its"),
        (["dj", "--only", "a,c"], 'none of the judge\'s 2 problems matches "c"'),
        (["dj", "--only", ","], "--only names no problem"),
        (["dj", "--prefix", "a/b"], "--prefix takes"),
        (["dj", "--output", "missing/a.zip"], "cannot write missing/a.zip"),
        (["dj", "--output", "tmp"], "not a regular file"),
        (["dj", "--push"], "--push needs --login"),
        (["dj", "--login", LOGIN], "go with --push"),
        (["dj", *PUSH, "--output", "a.zip"], "--push writes no bundle"),
        (["dj", *PUSH], "no terminal to ask for the password on"),
        (["dj", *PUSH, "--password", PASSWORD], "[--password-file FILE]"),
        (["dj", *PUSH, "--password-file", "missing"], "missing"),
        (["dj", *PUSH, "--password-file", "aj-gateway.yml"], "has several lines"),
    ],
)
def test_wrong_usage_changes_nothing(desk, arguments, complaint):
    script = {"adapter": "command", "command": ["true"]}
    desk.configure(
        {"name": "dj", **desk.site.keys},
        {"name": "runs", "kind": "executor", **script},
        {"name": "script", "kind": "grader", **script},
    )
    done = desk.run("export", *arguments, "--json")

    assert (done.returncode, done.stdout) == (2, "") and complaint in done.stderr
    assert not desk.fetched and not desk.server.requests and not list(desk.folder.glob("*.zip"))


def test_a_bundle_too_large_to_import_is_refused(desk):
    def large(request):
        return Reply(200, (PDF + request.path.encode()).ljust(30 << 20), "application/pdf")

    desk.offer(*"abcdefghij")
    desk.judge.fault = answering("/statement", large)
    assert "256 MiB at most" in desk.export()["error"] and desk.fetched == list("abcdefghi")
    assert not list(desk.folder.glob("*.zip*"))


def test_one_bad_statement_leaves_the_others(desk):
    desk.problems[0].statement = b"<h1>Oops</h1>"
    done = desk.run("export", "dj")

    assert done.returncode == 1 and "a: cannot fetch the statement" in done.stdout
    assert list(desk.bundle()) == ["dj-b"]


def test_a_judge_that_goes_away_stops_the_export(desk):
    desk.offer("a", "b", "c")
    desk.judge.fault = lambda request: HANG_UP if "b" in desk.fetched else None
    (desk.folder / "dj-problems.zip").write_text("an older file")
    report = desk.export()

    assert "cannot reach dj" in report["error"] and "bundle" not in report
    assert (desk.folder / "dj-problems.zip").read_text() == "an older file"


def test_retry_after_is_kept_but_not_past_the_patience(desk):
    times = []

    def refuse(request):
        times.append(time.monotonic())
        return Reply(429, headers={"Retry-After": "1"}) if len(times) == 1 else None

    desk.judge.fault = answering("/statement", refuse)
    assert desk.export()["ok"] and times[1] - times[0] >= 1

    desk.configure(jobs={"patience": "30s"})
    desk.judge.fault = answering("/statement", Reply(429, headers={"Retry-After": "60"}))
    assert "jobs.patience" in desk.export()["error"]
    assert desk.judge.requests[-1].path.endswith("/a/statement")


def test_an_interrupted_export_leaves_nothing(desk):
    released = threading.Event()
    desk.judge.fault = answering("/b/statement", lambda request: released.wait(60) and HANG_UP)
    with desk.start(stderr=subprocess.PIPE) as process:
        wait_until(lambda: "b" in desk.fetched)
        process.send_signal(signal.SIGINT)
        assert b"interrupted" in process.stderr.read() and process.wait() == 1
    released.set()
    assert not list(desk.temporary.iterdir()) and not list(desk.folder.glob("*.zip*"))


def test_a_judge_that_dials_in_is_awaited_for_a_bounded_time(rig, desk):
    desk.configure(Bridge(rig, "stand-in").backend(name="dj"), jobs={"patience": "200ms"})
    done = desk.run("export", "dj")
    assert done.returncode == 1 and "waiting up to 200ms for a judge to dial in" in done.stderr


@pytest.mark.parametrize("is_silent", [False, True], ids=["refusing", "silent"])
def test_a_port_in_use_is_explained_without_waiting(rig, desk, is_silent):
    occupant = rig.enter_context(socket.socket())
    occupant.bind(("127.0.0.1", 0))
    if is_silent:
        occupant.listen()
    taken = f"127.0.0.1:{occupant.getsockname()[1]}"
    desk.configure(Bridge(rig, "stand-in").backend(name="dj", listen=taken))
    for command in (["export", "dj"], ["doctor"]):
        done = desk.run(*command)
        assert "stop what has the port" in done.stdout + done.stderr
        assert ("no packet for 3s" in done.stdout + done.stderr) == is_silent
        assert "waiting up to" not in done.stderr


def test_a_push_gives_what_the_bundle_has_and_can_be_repeated(desk):
    desk.export()
    assert desk.push() == ["created"] * 2
    desk.server.requests.clear()
    assert desk.push() == ["unchanged"] * 2

    assert [request.method for request in desk.server.requests].count("POST") == 1  # the login
    for slug, bundled in desk.bundle().items():
        problem = desk.server[slug]
        (version,) = problem.versions
        files = {name: file.content for name, file in version.files.items()}
        assert (problem.name, problem.type) == (bundled["name"], REMOTE)
        assert (version.props, files) == (bundled["props"], bundled["files"])
        assert version.files["statement.pdf"].media_type == "application/pdf"


def test_a_changed_statement_is_published_unless_that_would_lose_something(desk):
    desk.offer("changed", "edited", "archived", "hidden")
    desk.push()
    edited = {"content.md": File("text/markdown", b"by a manager")}
    desk.server["dj-edited"].versions.append(Version("Typos", props("edited"), edited))
    desk.server["dj-archived"].archived = True
    for problem in desk.problems:
        problem.statement = None if problem.external_id == "hidden" else PDF

    assert desk.push() == ["updated", "kept", "kept", "kept"]
    assert list(desk.versions.values()) == [2, 2, 1, 1]
    assert desk.server["dj-changed"].versions[1].files["statement.pdf"].content == PDF


@pytest.mark.parametrize(
    "stranger, reason",
    [
        ({"type": "standard-io@1"}, "a problem of another type"),
        ({"external": True}, "runner.external"),
        ({"visible": False}, "this account cannot see"),
        ({"versions": [Version(None, props("a", "elsewhere"), {})]}, "another problem"),
    ],
)
def test_somebody_elses_problem_is_left_alone(desk, stranger, reason):
    desk.server.problems.append(library.Problem("DJ-A", "Theirs", **{"type": REMOTE, **stranger}))
    before = desk.versions
    report = desk.export(*PUSH)

    assert results(report) == ["failed", "created"] and reason in report["problems"][0]["error"]
    assert desk.versions == {**before, "dj-b": 1}


def test_a_problem_from_the_clients_own_uva_import_is_recognised(rig, desk):
    site = rig.enter_context(UvaSite())
    desk.configure({"name": "uva", **site.keys}, **site.sections)
    version = Version("Imported", site.job_options(100)["problem_version_props"], {})
    desk.server.problems.append(library.Problem("UVa-100", "", "uva@1", True, versions=[version]))

    report = desk.export(*PUSH, "--only", "100,13000", backend="uva")
    assert results(report) == ["kept", "created"]
    assert desk.versions == {"UVa-100": 1, "uva-13000": 1} and desk.server["uva-13000"].external


def test_a_problem_pushed_from_uva_has_its_statement_and_can_be_solved(rig, desk):
    site = rig.enter_context(UvaSite())
    backend = {"name": "uva", "poll_interval": "20ms", **site.keys}
    desk.configure(backend, **site.sections)
    for result in "created", "unchanged":
        assert results(desk.export(*PUSH, "--only", "13000", backend="uva")) == [result]
    problem = desk.server["uva-13000"]
    (version,) = problem.versions
    assert version.files["statement.pdf"].content == site.judge.statements[13000]

    rig.configure(backend, **site.sections).start()
    pushed = {"problem_type": problem.type, "problem_version_props": version.props}
    job = rig.submit("# verdict=70", "python3", None, "a.py", external=problem.external, **pushed)
    assert rig.verdict(job) == "WrongAnswer"
    assert job.details["external"]["problemNumber"] == 13000


def test_a_problem_is_found_among_many_of_a_like_slug(desk):
    desk.push()
    desk.server.problems += [library.Problem(f"dj-a{n}", "", REMOTE) for n in range(450)]
    assert desk.push() == ["unchanged"] * 2


@pytest.mark.parametrize("ending", ["/problems", "/files", "/versions"])
@pytest.mark.parametrize("is_carried_out", [False, True])
def test_a_lost_answer_doubles_nothing(desk, ending, is_carried_out):
    def lose(request):
        if is_carried_out:
            desk.server.answer(request)
        return HANG_UP

    desk.server.fault = answering(ending, lose, times=1, method="POST")
    assert desk.push() == ["created"] * 2
    assert desk.versions == {"dj-a": 1, "dj-b": 1}


def test_a_push_that_was_cut_off_is_finished_by_the_next(desk):
    desk.configure(jobs={"patience": "1ms"})
    desk.server.fault = answering("/versions", Reply(502, b"<h1>Bad</h1>", HTML), method="POST")
    assert "502" in desk.export(*PUSH)["error"] and desk.versions == {"dj-a": 0}

    desk.server.fault = lambda request: None
    assert desk.push() == ["created"] * 2 and desk.versions == {"dj-a": 1, "dj-b": 1}


def test_a_statement_too_large_for_a_proxy_fails_alone(desk):
    desk.server.fault = answering("/files", Reply(413, b"<h1>Large</h1>", HTML), 1, "POST")
    assert desk.push() == ["failed", "created"]


def test_a_token_that_runs_out_is_replaced(desk):
    desk.server.fault = answering("/files", lambda request: desk.server.tokens.clear(), 1, "POST")
    assert desk.push() == ["created"] * 2


def test_a_missing_permission_stops_the_push(desk):
    desk.server.may_create = False
    report = desk.export(*PUSH)
    assert results(report) == ["failed"] and "problem:create" in report["error"]


@pytest.mark.parametrize("failed, reason", [(0, "password is wrong"), (10, "account is locked")])
def test_a_refused_password_is_tried_once(desk, failed, reason):
    desk.server.failed_logins = failed
    done = desk.run("export", "dj", *PUSH, AJ_MANAGER_PASSWORD="mistyped")

    assert done.returncode == 1 and reason in done.stderr and "mistyped" not in done.stderr
    assert len(desk.server.requests) == 1 and not desk.judge.requests


def test_a_password_file_as_notepad_saves_it(desk):
    (desk.folder / "password").write_text(f"\ufeff{PASSWORD}\r\n")
    done = desk.run("export", "dj", *PUSH, "--password-file", "password", AJ_MANAGER_PASSWORD="no")
    assert done.returncode == 0 and "2 created." in done.stdout


def test_a_terminal_gets_a_silent_prompt_and_a_bar(desk):
    desk.problems[1].name = "\x1b[2Jb"
    screen, terminal = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    shown = b""
    with desk.start(*PUSH, start_new_session=True, **streams) as process:
        os.close(terminal)
        while b"password for teacher: " not in shown:
            shown += os.read(screen, 4096)
        os.write(screen, f"{PASSWORD}\n".encode())
        while b"2 created." not in shown:
            shown += os.read(screen, 4096)
        assert process.wait() == 0
    os.close(screen)
    assert f"\r[{'#' * 15:30}] 1/2 b".encode() in shown
    assert PASSWORD.encode() not in shown and b"\x1b[2J" not in shown


def test_judge_sends_a_source_to_the_graders_own_problem(desk):
    (desk.folder / "main.py").write_text(desk.site.source("Wrong answer", "tag"))
    options = ["--backend", "school", "--language", "python3", "--json", "main.py"]
    done = desk.run("judge", "--problem", "b", *options)

    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (0, "Wrong answer")
    assert [each.problem.external_id for each in desk.site.contest.submissions] == ["b"]
    done = desk.run("judge", "--problem", "missing", *options)
    assert done.returncode == 1 and "missing" in json.loads(done.stdout)["failureReason"]


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        (["--language", "python3", "main.py"], "--problem needs --backend"),
        (["--backend", "dj", "main.py"], "--language ID"),
        (["--backend", "dj", "--language", "python3", "package.zip", "main.py"], "usage:"),
        (["--backend", "dj", "--language", "python3", "missing.py"], "missing.py"),
    ],
)
def test_judge_names_what_a_problem_lacks(desk, arguments, complaint):
    done = desk.run("judge", "--problem", "a", *arguments)
    assert done.returncode == 2 and complaint in done.stderr and not desk.judge.requests


def test_doctor_counts_problems_passes_advice_on_and_submits_nothing(desk):
    desk.configure({"name": "dj", "languages": ["python3", "rust"], **desk.site.keys})
    report = json.loads(desk.run("doctor", "--json").stdout)
    (backend,) = report["backends"]
    advice = [each for each in report["findings"] if each["subject"] == "dj"]
    text = desk.run("doctor").stdout

    assert (backend["state"], backend["problemCount"]) == ("ok", 2)
    assert backend["judgeLanguages"] == ["python3"]
    assert "dj has 2 problems; languages: python3\n" in text and "to do: \n" not in text
    assert advice and all(f"warning: dj: {each['message']}\n" in text for each in advice)
    assert {request.method for request in desk.judge.requests} == {"GET"}
