"""`report`, about a short exam with an outage."""

import html
import re

from support.console import complaint, shown
from support.puppet import Exit, judge_well
from support.waiting import wait_until

MARKUP = "<script>alert(1)</script>"


def sections(page):
    parts = re.split(r"<h2>(.*?)</h2>", page)
    texts = (" ".join(html.unescape(re.sub(r"<[^>]*>", " ", part)).split()) for part in parts[2::2])
    return dict(zip(parts[1::2], texts))


def test_it_tells_what_happened_and_what_was_done_even_after_the_gateway_has_stopped(rig):
    def complain(question):
        raise Exit(1, f"{MARKUP}\x1b[2J")

    judge = rig.judge("lab-1")
    judge.behave = complain
    gateway = rig.start(judge, redis=None)
    gateway.wait_for_log("lab-1 is down")
    wait_until(lambda: "down" in str(gateway.status().get("backends")))
    judge.behave = judge_well
    assert [rig.verdict(rig.submit(source)) for source in ("right", "wrong")]
    dismissed, left = (rig.submit(package=b"no zip") for _ in range(2))
    wait_until(lambda: gateway.status()["needRejudge"] == 2)
    shown(gateway.config, "dismiss", dismissed.submission_id, "--reason", "a test")
    shown(gateway.config, "drain", "lab-1")
    gateway.stop()

    page = shown(gateway.config, "report", "--since", "5h")
    said = sections(page)
    assert "Verdicts delivered: 2." in said["In short"] and "rejudge: 1." in said["In short"]
    assert "no figures for 5h" in said["In short"]
    assert "lab-1 2 " in said["Load"] and "Accepted 1 Wrong answer 1" in said["Load"]
    assert "running 6ms" in said["Waits"]
    assert re.search(rf"\dm?s lab-1 was down: .*{re.escape(MARKUP)}", said["Outages"])
    assert f"{left.submission_id} needs a rejudge" in said["Failures"]
    assert f"{dismissed.submission_id} dismissed by" in said["Failures"]
    assert "drain lab-1" in said["What the operators did"]
    assert "<script" not in page and "\x1b" not in page and "http" not in said["Load"]

    path = rig.folder / "earlier.html"
    assert shown(gateway.config, "report", "--since", "9d", "--until", "8d", "--output", path) == ""
    earlier = sections(path.read_text())
    assert "delivered: 0." in earlier["In short"] and "No submission failed" in earlier["Failures"]
    assert "No outage" in earlier["Outages"]
    assert "no/such" in complaint(gateway.config, "report", "--output", rig.folder / "no/such")
    assert "--since takes" in complaint(gateway.config, "report", "--since", "soon", status=2)
