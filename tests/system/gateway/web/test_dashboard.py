"""The dashboard in a real browser."""

import contextlib
import http.server
import threading

import pytest

from support.browser import Browser
from support.cli import aj
from support.puppet import Exit
from support.waiting import wait_until
from support.web import TOKEN, Site

pytestmark = pytest.mark.xdist_group("browser")

MARKUP = "<img src=x onerror=alert(1)>"
BACKGROUND = "return getComputedStyle(document.body).backgroundColor"
OVERFLOW = "return document.documentElement.scrollWidth - document.documentElement.clientWidth"


@pytest.fixture(scope="module")
def chromium():
    with contextlib.closing(Browser()) as browser:
        yield browser


@pytest.fixture
def page(chromium):
    chromium.emulate()
    yield chromium
    chromium.driver.get("about:blank")
    assert chromium.errors() == []


def test_it_follows_a_job_from_claim_to_history(rig, page):
    judge = rig.judge("jobe-1", slots=2)
    judge.hold()
    site = Site(rig, judge, runner={"name": "lab-pool"})
    page.driver.get(site.link)
    page.expect("#summary", "All is well", "1 of 1 backend at work, with 2 slots")
    page.expect(".top", "lab-pool", "Read-only")

    job = rig.submit("right, and private")
    page.expect("#jobs", job.submission_id[-8:], "judging", "python3", "jobe-1")
    page.expect("#backends", "jobe-1", "up", "1 / 2")
    page.expect("#plots", "1 in use", "usable 2")
    assert page.text("[data-command]") == ""

    judge.release()
    page.expect("#results", job.submission_id[-8:], "Accepted")
    page.expect("#jobs", "No job is held")
    wait_until(lambda: not page.text(".figure").startswith("0 a minute"))
    assert "–" not in page.text("#plots")
    page.click("#results a")
    page.expect("#story", job.id, "Accepted", "judging", "jobe-1", "timesMs")
    assert "private" not in page.driver.page_source

    page.click("#story button")
    wait_until(lambda: "#" not in page.driver.current_url)
    page.enter("#search input", "no/such")
    page.expect("#story", "No job or submission")
    loaded = page.run("return performance.getEntriesByType('resource').map(entry => entry.name)")
    assert all(address.startswith(site.url) for address in loaded)


def test_trouble_is_the_headline_and_its_words_stay_text(rig, page):
    def complain(question):
        raise Exit(1, f"{MARKUP} {'long' * 100}")

    sick, well = rig.judge("sick"), rig.judge("well", kind="grader")
    sick.behave = complain
    site = Site(rig, sick, well)
    page.driver.get(site.link)
    page.expect("h1", "sick is down")
    page.expect("#backends", MARKUP)
    page.expect("#activity", "sick down", MARKUP)
    assert page.driver.title.startswith("sick is down")

    job = rig.submit(MARKUP)
    page.expect("#results", MARKUP)
    light = page.run(BACKGROUND)
    page.emulate(360, 740, "dark")
    assert page.run(OVERFLOW) == 0 and page.run(BACKGROUND) != light
    page.enter("#search input", job.id)
    page.expect("#story", MARKUP)
    assert page.run("return document.images.length") == 1  # the logo

    aj("drain", "sick", "-c", site.gateway.config)
    rig.failure(rig.submit(package=b"no zip"))
    page.click("#story button")
    page.expect("#failures", "needs a rejudge", "×5", "package")
    page.expect("h1", "1 submission could not be judged")


def test_it_says_what_it_has_lost(rig, page):
    site = Site(rig)
    page.driver.get(site.link)
    page.expect("h1", "All is well")
    rig.redis_server.stop()
    page.expect("h1", "Redis is away")
    page.driver.refresh()
    page.expect("h1", "Redis is away")
    rig.redis_server.start()
    page.expect("h1", "All is well")
    site.gateway.stop()
    page.expect("#summary", "Lost contact with the gateway", "What you see is from")
    site.start()
    page.expect("h1", "All is well")


def test_it_shows_the_jobs_of_a_replica(rig, page):
    judge = rig.judge()
    judge.hold()
    rig.start_replica("other", judge)
    job = rig.submit()
    rig.wait_for_state(job, "judging")
    page.driver.get(Site(rig, judge, runner={"key_path": str(rig.folder / "shared.key")}).link)
    page.expect("#summary", "REPLICA connected")
    page.expect("#jobs", job.submission_id[-8:], "judging")
    page.expect("#backends", "1 / 1")


def test_the_token_unlocks_the_buttons(rig, page):
    judge = rig.judge(slots=2)
    judge.hold()
    site = Site(rig, judge, http={"token": TOKEN})
    job = rig.submit()
    page.driver.get(site.url)
    page.expect("h1", "Locked")
    assert page.text("[data-command]") == ""
    page.click("[data-do=unlock]")
    page.enter("#unlock input", "żółw")
    page.expect("#unlock", "That is not the token")
    page.enter("#unlock input", TOKEN)
    wait_until(lambda: page.text("#unlock") == "")

    wait_until(lambda: len(judge.jobs) == 1)
    page.click(f"[data-command='jobs/{job.id}/retry']")
    wait_until(lambda: len(judge.jobs) == 2)
    page.click("[data-command=pause]")
    page.expect("#summary", "Paused", "By web@127.0.0.1")
    page.click("[data-command=resume]")
    page.expect("h1", "All is well")
    page.click("[data-command='backends/judge/drain']")
    page.expect("#backends", "draining")
    page.click("[data-command='backends/judge/enable']")
    page.expect("#activity", "enable by web@127.0.0.1")

    assert page.driver.get_cookies() == []
    page.click("[data-do=lock]")
    wait_until(lambda: page.text("[data-command]") == "")


@pytest.mark.parametrize("host", ["127.0.0.1", "gateway.test"])
def test_it_shows_nothing_without_the_token(rig, page, host):
    site = Site(rig)
    address = f"http://{host}:{site.port}/"
    page.driver.get(address)
    page.expect("h1", "Locked")
    assert page.text("#board") == ""
    page.driver.get(f"{address}#token={site.token}")
    page.expect("h1", "All is well")
    assert page.driver.current_url == address


class BlankPage(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()


def test_another_site_can_neither_read_nor_control_nor_frame_it(rig, page):
    site = Site(rig, http={"token": TOKEN})
    page.driver.get(f"{site.url}#token={TOKEN}")
    page.expect(".top", "Pause")
    other = rig.enter_context(http.server.ThreadingHTTPServer(("127.0.0.1", 0), BlankPage))
    threading.Thread(target=other.serve_forever, args=(0.02,), daemon=True).start()
    rig.callback(other.shutdown)
    page.driver.get(f"http://127.0.0.1:{other.server_port}/")

    def answers(address, **options):
        script = "return fetch(...arguments).then(() => true, () => false)"
        return page.run(script, address, options)

    assert answers("/")
    assert not answers(f"{site.url}api/status")
    assert not answers(f"{site.url}api/pause", method="POST", mode="no-cors", credentials="include")
    assert not answers(
        f"{site.url}api/pause", method="POST", headers={"Authorization": f"Bearer {TOKEN}"}
    )
    assert site.metrics()["paused"] == 0
    page.run(
        "const frame = document.body.appendChild(document.createElement('iframe'));"
        "frame.src = arguments[0];"
        "return new Promise(resolve => { frame.onload = () => resolve(); })",
        site.url,
    )
    assert any("frame-ancestors" in error for error in page.errors())
