"""`aj-gateway init` with addresses. test_config.py has the plain one."""

import dataclasses
import json
import os
import re
import ssl
import stat

import pytest
from standins.domjudge import Domjudge
from standins.ejudge import Ejudge
from standins.go_judge import GoJudge
from standins.jobe import Jobe
from standins.judge import HTML, Judge, Reply, json_reply
from standins.judge0 import Judge0
from standins.qingdao import Qingdao
from support.certificates import make_certificate
from support.cli import aj, judge
from support.packages import make_package
from support.redis_server import reserve_port

STAND_INS = {
    "jobe": Jobe,
    "judge0": Judge0,
    "qingdao": Qingdao,
    "go-judge": GoJudge,
    "domjudge": Domjudge,
    "ejudge": Ejudge,
}
SECRET = "hunter2hunter2"


class Stranger(Judge):
    """A site that is no judge."""

    def __init__(self, answer):
        super().__init__("stranger")
        self._answer = answer

    def answer(self, request):
        return self._answer(request)


def redirecting_to(origin):
    return Stranger(lambda request: Reply(301, headers={"Location": origin + request.path}))


def root_of(site):
    return re.match(r"http://[^/]+", site.url)[0]


class Init:
    def __init__(self, rig):
        self.rig = rig
        self.path = rig.folder / "aj-gateway.yml"

    def start(self, site):
        return self.rig.enter_context(site)

    def run(self, *judges, server=None):
        self.path.unlink(missing_ok=True)
        return aj("init", server or self.rig.server.origin, *judges, "-c", self.path)

    def backends(self, *judges, **options):
        """The keys in force of each backend that is written."""
        done = self.run(*judges, **options)
        assert done.returncode == 0, done.stderr
        self.output = done.stdout
        entries = re.findall(r"^  - (.*\n(?:    .*\n)*)", self.path.read_text(), re.MULTILINE)
        return [dict(re.findall(r"^ *(\w+): ?(.*)", entry, re.MULTILINE)) for entry in entries]

    def refusal(self, *judges, status=1, **options):
        done = self.run(*judges, **options)
        assert (done.returncode, done.stdout) == (status, "")
        assert not self.path.exists()
        return done.stderr

    def problems(self):
        return json.loads(aj("check", "--json", "-c", self.path).stdout)["problems"]

    def do_the_chores(self, **values):
        """Does what the output says is left, and nothing else."""
        files = re.findall(r": put .* in the file (.*\.(\w+))\n", self.output)
        keys = re.findall(r", set `(\w+)` to ", self.output)
        assert len(self.problems()) == len(files) + len(keys)
        for path, key in files:
            with open(path, "x") as file:
                print(values[key], file=file)
        for key in keys:
            self.path.write_text(
                self.path.read_text().replace(f"    {key}:\n", f"    {key}: {values[key]}\n")
            )
        assert self.problems() == []


@pytest.fixture
def init(rig):
    return Init(rig)


@pytest.mark.parametrize("adapter", STAND_INS)
def test_a_judge_is_known_however_its_address_is_pasted(init, adapter):
    site = init.start(STAND_INS[adapter]())
    root = root_of(site)
    for address in (
        site.url,
        f"{root}/",
        root.removeprefix("http://"),
        f" {site.url.replace('http', 'HTTP')}/languages/?tab=2#top\r\n",
    ):
        (backend,) = init.backends(address)
        assert (backend["adapter"], backend["url"]) == (adapter, site.url), address

    assert all(each.method == "GET" or each.path.endswith("/ping") for each in site.requests)
    assert {request.body for request in site.requests} <= {b"", b"{}"}


@pytest.mark.parametrize("adapter", ["jobe", "judge0", "qingdao", "go-judge"])
def test_what_is_written_for_an_executor_judges(init, adapter):
    site = init.start(STAND_INS[adapter]())
    if adapter == "judge0":
        site.authn = ("X-Auth-Token", SECRET)
    init.backends(root_of(site))
    assert stat.S_IMODE(init.path.stat().st_mode) == 0o600
    init.do_the_chores(auth_token=SECRET, token=getattr(site, "token", None))
    package = make_package({"1a": ("1\n", "1\n")}, time_ms=10000)
    assert judge(init.path, package, "print(input())", "python3")["verdict"] == "Accepted"


def test_what_is_written_for_graders_reaches_them(init):
    domjudge, ejudge = init.start(Domjudge()), init.start(Ejudge())
    page = f"{ejudge.url}/cgi-bin/new-judge?SID={SECRET}&contest_id={ejudge.contest}"
    backends = init.backends(f"{domjudge.url}/jury/problems", page)
    assert backends[1]["contest"] == str(ejudge.contest)
    assert not any("priority" in backend or "group" in backend for backend in backends)
    assert SECRET not in init.output + init.path.read_text()
    assert not any(SECRET in request.path for request in ejudge.requests)

    init.do_the_chores(
        username=domjudge.username,
        password=domjudge.password,
        contest=domjudge.contest.id,
        token=ejudge.token,
    )
    report = json.loads(aj("doctor", "--json", "-c", init.path).stdout)
    assert [backend["state"] for backend in report["backends"]] == ["ok", "ok"], report


@pytest.mark.parametrize("page", ["/cgi-bin/new-judge", "/ej/client/main-page"])
def test_a_page_of_ejudge_is_not_taken_for_its_site(init, page):
    ejudge = init.start(Ejudge())
    ejudge.fault = lambda request: ejudge.answer(
        dataclasses.replace(request, path=request.path.removeprefix(page))
    )
    assert init.backends(ejudge.url + page)[0]["url"] == ejudge.url


def test_a_secret_is_asked_for_only_where_one_is_needed(init):
    sandbox = init.start(GoJudge())
    sandbox.fault = lambda request: Reply(404) if request.path.startswith("/file/") else None
    init.backends(sandbox.url, init.start(Judge0()).url, init.start(Jobe()).url)
    assert "Left to do" not in init.output and init.problems() == []


def test_languages_are_named_and_can_be_switched_on(init):
    jobe = init.start(Jobe())
    jobe.languages = ["c", "java", "octave", "python3"]
    init.backends(jobe.url, init.start(Judge0()).url, init.start(Domjudge()).url)
    on_jobe, on_judge0, on_domjudge = re.findall("languages: (.*)", init.output)
    assert on_jobe == "c89-gcc, c99-gcc, c11-gcc, c23-gcc, python3, java"
    assert "cpp17-gcc" in on_judge0 and "pypy3" not in on_judge0
    assert "cpp17-clang" in on_domjudge

    init.do_the_chores(username="a", password="b", contest="c")
    text = init.path.read_text()
    assert f"    #languages: [{on_jobe}]\n" in text
    init.path.write_text(text.replace("    #languages:", "    languages:"))
    assert init.problems() == []


def test_unlike_judges_get_priorities_and_like_ones_a_group(init):
    sites = [init.start(kind()) for kind in (Jobe, Domjudge, Judge0, Jobe, Jobe, Judge0)]
    sites[3].languages = ["c", "cpp"]
    backends = init.backends(*(site.url for site in sites))
    assert [(each["name"], each.get("priority"), each.get("group")) for each in backends] == [
        ("jobe-1", "0", "like-jobe-1"),
        ("domjudge-1", None, None),
        ("judge0-1", "1", "like-judge0-1"),
        ("jobe-2", "2", None),
        ("jobe-3", "0", "like-jobe-1"),
        ("judge0-2", "1", "like-judge0-1"),
    ]


@pytest.mark.every_generation
def test_the_server_alone(init, rig):
    for address in (rig.server.url, f"{rig.server.origin}/activities/lab-1/"):
        init.backends(server=address)
        assert f"\n  url: {rig.server.origin}\n" in init.path.read_text()
        assert "put your judges under `backends`" in init.output and init.problems() == []
    assert rig.server.runners == []


@pytest.mark.parametrize(
    "reply, words",
    [
        (Reply(200, b"<html>Welcome</html>", HTML), "does not answer as a judge that `init` knows"),
        (json_reply(200, []), "check the port and the path"),
        (json_reply(200, [{"id": 1, "name": "English"}]), "check the port and the path"),
        (json_reply(200, [["en", "English"], 1, None]), "check the port and the path"),
        (Reply(200, b" " * (2 << 20)), "check the port and the path"),
        (Reply(401), "it answers HTTP 401"),
        (Reply(502, b"\x1b[2J"), "it answers HTTP 502"),
    ],
)
def test_a_stranger_is_no_judge(init, reply, words):
    stranger = init.start(Stranger(lambda request: reply))
    said = init.refusal(init.start(Jobe()).url, stranger.url)
    assert f"the judge {stranger.url.removeprefix('http://')}: " in said and words in said
    assert "nothing was written" in said


def test_every_wrong_address_is_named(init, rig):
    jobe = init.start(Jobe())
    closed = f"127.0.0.1:{init.start(reserve_port()).getsockname()[1]}"
    said = init.refusal(closed, jobe.url, root_of(jobe), server=jobe.url).splitlines()
    assert "does not answer as an AlgoJudge Server does" in said[0]
    assert f"the judge {closed}: cannot reach it" in said[1]
    assert "address 3 leads to the same judge" in said[2]


@pytest.mark.parametrize(
    "address, words",
    [
        (f"http://me:{SECRET}@127.0.0.1:9/", "a secret belongs in a file"),
        (f"me:{SECRET}@127.0.0.1:9", "a secret belongs in a file"),
        ("ftp://127.0.0.1:9", "not an http or https address"),
        ("127.0.0.1:9 127.0.0.1:9", "an argument of its own"),
        ("127.0.0.1:port", "address 2 is unusable"),
        ("", "it has no host"),
    ],
)
def test_an_unusable_address_is_refused_before_anything_is_asked(init, address, words):
    stranger = init.start(Stranger(lambda request: Reply(404)))
    said = init.refusal(address, server=stranger.url, status=2)
    assert words in said and SECRET not in said
    assert stranger.requests == []


def test_a_redirect_is_followed_on_the_same_host_only(init):
    jobe = init.start(Jobe())
    elsewhere = root_of(jobe).replace("127.0.0.1", "localhost")
    said = init.refusal(init.start(redirecting_to(elsewhere)).url)
    assert f"redirects to another host, {elsewhere};" in said
    assert jobe.requests == []

    moved = init.start(redirecting_to(root_of(jobe)))
    assert init.backends(moved.url)[0]["url"] == jobe.url
    assert "a second time" in init.refusal(init.start(redirecting_to(moved.url)).url)


def test_a_bad_certificate_is_no_reason_to_try_http(init, rig):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*make_certificate(rig.folder, "jobe", "IP:127.0.0.1"))
    jobe = Jobe()
    jobe.use_tls(context)
    said = init.refusal(init.start(jobe).url.removeprefix("http://"))
    assert "certificate" in said and "set ca_file" in said


@pytest.mark.parametrize("adapter", ["jobe", "judge0", "qingdao", "go-judge", "ejudge"])
def test_a_real_judge_is_known_by_its_host_and_port(init, adapter):
    url = os.environ.get(f"AJ_TEST_{adapter.upper().replace('-', '_')}_URL")
    if not url:
        pytest.skip("no real one is named")
    (backend,) = init.backends(url.split("/")[2], server=os.environ.get("AJ_TEST_SERVER_URL"))
    assert (backend["adapter"], backend["url"]) == (adapter, url.rstrip("/"))
