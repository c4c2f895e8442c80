"""The dashboard in a real browser."""

import contextlib
import http.server
import threading

import pytest
from selenium.webdriver import ActionChains, Keys

from support.browser import Browser
from support.cli import aj
from support.packages import package_files, zip_of
from support.puppet import Exit, failing, judge_well
from support.waiting import wait_until
from support.web import TOKEN, Site

pytestmark = pytest.mark.xdist_group("browser")

MARKUP = "<img src=x onerror=alert(1)>"
BACKGROUND = "return getComputedStyle(document.body).backgroundColor"
OVERFLOW = "return document.documentElement.scrollWidth - document.documentElement.clientWidth"


CUT_OFF = """return [...document.querySelectorAll(arguments[0])].filter(node => {
    const [inner, card] = [node, node.closest(".card")].map(each => each.getBoundingClientRect());
    return node.scrollHeight > node.clientHeight + 1 || node.scrollWidth > node.clientWidth + 1
        || inner.right > card.right;
}).length"""
FOCUS = """const node = document.activeElement;
    return [node.innerText, Math.round(node.getBoundingClientRect().top)]"""


def press(page, *keys):
    ActionChains(page.driver).send_keys(*keys).perform()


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
    page.expect("#plots", "usable 2")
    wait_until(lambda: not page.text(".plot.teal .figure").startswith("0 in use"))
    assert page.text("[data-command]") == ""

    judge.release()
    page.expect("#results", job.submission_id[-8:], "Accepted")
    page.expect("#jobs", "No job is held")
    wait_until(lambda: not page.text(".figure").startswith("0 a minute"))
    assert "–" not in page.text("#plots")
    page.expect("#summary", "From claim to verdict takes", "running 6 ms")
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

    sick, well = rig.judge("sick", priority=1), rig.judge("well", kind="grader")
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
    page.expect("h1", "1 submission needs a rejudge")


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
    page.driver.get(f"{address}#token=wrong")
    page.expect("h1", "Wrong token")
    page.driver.get(f"{address}#token={site.token}")
    page.expect("h1", "All is well")
    assert page.driver.current_url == address


def test_the_history_is_searched_and_a_backend_has_its_own_page(rig, page):
    python = rig.judge("python", languages=["python3"])
    site = Site(rig, python, rig.judge("native", languages=["cpp17-gcc"]))
    right, wrong, other = rig.submit(), rig.submit("wrong"), rig.submit(language="cpp17-gcc")
    ends = [job.submission_id[-8:] for job in (right, wrong, other)]
    page.driver.get(site.link)
    page.expect("#results", *ends)

    page.enter("#filters [name=verdict]", "wrong ANSWER")
    page.expect("#results", "1 found", ends[1])
    page.click("#filters [type=reset]")
    page.expect("#results", "Recent results", *ends)

    page.click("#backends [data-key=python] a")
    page.expect("#backends", "Languages python3", "2 verdicts", "Accepted: 1, Wrong answer: 1")
    assert "native" not in page.text("#backends") and ends[2] not in page.text("#results")
    page.click(".ranges a:nth-child(5)")
    page.expect(".ranges [aria-current]", "7d")
    page.expect("#backends", "2 verdicts")
    page.click("#results a")
    page.click("#story button")
    wait_until(lambda: page.driver.current_url.endswith("#backend=python&range=7d"))

    for text in f"…{ends[0]}", right.submission_id[:8], right.id.upper():
        page.run("document.querySelector('#search').reset()")
        page.enter("#search input", text)
        page.expect("#story", right.id, "Accepted")
        page.click("#story button")


def test_failures_are_grouped_by_cause_and_can_be_dismissed(rig, page):
    site = Site(rig, http={"token": TOKEN})
    jobs = [rig.submit(package=b"no zip") for _ in range(2)] + [rig.submit(language="cobol")]
    page.driver.get(site.link)
    page.expect("h1", "3 submissions need a rejudge")
    page.expect(".causes", "2 submissions", "1 submission", "aj-gateway rejudge --failed --since")
    page.expect("#failures", "3 need a rejudge", *(job.submission_id for job in jobs))

    page.click(f"[data-command='failed/{jobs[2].submission_id}/dismiss']")
    page.expect("#failures", "2 need a rejudge", "Dismissed by web@127.0.0.1")
    assert "cobol" not in page.text(".causes")
    page.click("#activity a")
    page.expect("#story", jobs[2].id)


def test_the_keyboard_reaches_an_order_and_nothing_moves_under_it(rig, page):
    judge, spare = rig.judge(slots=3), rig.judge("spare", priority=1)
    site = Site(rig, judge, spare, http={"token": TOKEN})
    first = rig.submit()
    page.driver.get(site.link)
    page.expect("#results", first.submission_id[-8:])

    press(page, "2", Keys.TAB, Keys.TAB, Keys.ENTER)
    wait_until(lambda: page.run(FOCUS)[0] == "Enable")
    press(page, Keys.ENTER)
    wait_until(lambda: page.run(FOCUS)[0] == "Drain")

    press(page, "6")
    page.run("document.querySelector('#results a').focus()")
    page.expect("#results", "kept still")
    before = page.run(FOCUS)
    second = rig.submit()
    rig.failure(rig.submit(package=b"no zip"))
    page.expect("#failures", "needs a rejudge")
    assert page.run(FOCUS) == [before[0], pytest.approx(before[1], abs=1)]
    assert second.submission_id[-8:] not in page.text("#results")
    press(page, "1")
    page.expect("#results", second.submission_id[-8:])


@pytest.mark.parametrize("width", [360, 1020])
def test_a_long_name_and_a_long_error_can_be_read_whole(rig, page, width):
    def complain(question):
        raise Exit(1, f"{'word ' * 30}{'long' * 20} the end")

    judge = rig.judge("x" * 60)
    judge.behave = complain
    page.emulate(width)
    page.driver.get(Site(rig, judge, http={"token": TOKEN}).link)
    page.expect("#backends", "x" * 60, "the end")
    page.expect("#activity", "the end")
    assert page.run(OVERFLOW) == page.run(CUT_OFF, "td.name, td.text, td button, .prose") == 0


def test_it_shows_a_trial_and_a_shadow_that_disagrees(rig, page):
    judge, shadow = rig.judge(), rig.judge("new", shadow=True)
    shadow.behave = lambda question: judge_well({**question, "text": "wrong"})
    page.driver.get(Site(rig, judge, shadow).link)
    rig.wait_for_backend("new", "up")
    rig.submit()
    page.expect("#differences", "judge: Accepted, 20 of 20", "new: Wrong answer, 0 of 20")

    judge.hold()
    model = [{"source": "model.py", "language": "python3"}]
    files = package_files({"1a": ("x", "x")}, modelSolutions=model)
    trial = rig.server.submit_trial(zip_of({**files, "model.py": "right"}))
    page.expect("#jobs", f"trial …{trial.id[-8:]}", "judging")


def test_it_shows_the_runners_of_a_pool_and_a_planned_absence(rig, page):
    judge, spare = rig.judge(), rig.judge("spare", priority=1)
    judge.hold()
    spare.behave = failing()
    keys = {"runner": {"name": "exam"}, "pool": {"name": "lab", "priority": -1, "max_slots": 5}}
    site = Site(rig, judge, spare, **keys).wait_until_ready()
    aj("drain", "spare", "--until", "2h", "--reason", MARKUP, "-c", site.gateway.config)
    job = rig.submit()
    page.driver.get(site.link)
    page.expect("#runners", "exam", "priority -1", "at most 5", f"judge: job …{job.id[-8:]}")
    page.expect("#backends", MARKUP, "back at")
    page.expect("h1", "All is well")
    page.click("#runners a")
    page.expect("#story", job.submission_id, "judging")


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
