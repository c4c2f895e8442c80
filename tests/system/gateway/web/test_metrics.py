"""/metrics, the probes and the JSON log; and deploy/monitoring on a real Prometheus."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from urllib.parse import urlencode

import pytest
import yaml

from practice.gateway import reserved_port
from support.cli import ROOT, aj
from support.puppet import Exit, failing
from support.waiting import wait_until
from support.web import Site, fetch

MONITORING = ROOT / "deploy/monitoring"
RULES = yaml.safe_load((MONITORING / "alerts.yml").read_text())["groups"][0]["rules"]
GRAFANA = json.loads((MONITORING / "grafana.json").read_text())


def program(name):
    """deploy/install-packages unpacks Prometheus, unless the machine has it."""
    found = shutil.which(name, path=f"{ROOT}/build-test/unpacked/usr/bin:{os.environ['PATH']}")
    assert found, "run deploy/install-packages test"
    return found


def promtool(*arguments, text=""):
    done = subprocess.run(
        [program("promtool"), *arguments], input=text, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


class Prometheus:
    """With the configuration from deploy/, but quick, and aimed at the test's gateway alone."""

    def __init__(self, rig, site):
        config = yaml.safe_load((MONITORING / "prometheus.yml").read_text())
        config["global"] = {"scrape_interval": "500ms", "evaluation_interval": "500ms"}
        config["rule_files"] = [str(MONITORING / name) for name in config["rule_files"]]
        (job,) = config["scrape_configs"]
        job["static_configs"] = [{"targets": [f"127.0.0.1:{site.port}"]}]
        (rig.folder / "prometheus.yml").write_text(json.dumps(config))

        self.port = rig.enter_context(reserved_port())
        process = rig.enter_context(subprocess.Popen(
            [program("prometheus"), f"--config.file={rig.folder}/prometheus.yml",
             f"--storage.tsdb.path={rig.folder}/data",
             f"--web.listen-address=127.0.0.1:{self.port}"],
        ))
        rig.callback(process.kill)
        wait_until(self._is_ready)

    def _is_ready(self):
        try:
            return fetch(self.port, "/-/ready").status == 200
        except ConnectionError:
            return False

    def ask(self, path, **parameters):
        response = fetch(self.port, f"/api/v1/{path}?{urlencode(parameters)}")
        assert response.status == 200, response.text
        return json.loads(response.text)["data"]

    def values(self, query):
        values = [series["value"][1] for series in self.ask("query", query=query)["result"]]
        return [float(value) for value in values if value != "NaN"]

    def alerts(self):
        """Those whose condition holds, however briefly."""
        alerts = self.ask("alerts")["alerts"]
        assert "error expanding template" not in json.dumps(alerts)
        return {alert["labels"]["alertname"] for alert in alerts}


def stall(site):
    """Longer than the idle pulse, by more than a second."""
    site.gateway.process.send_signal(signal.SIGSTOP)
    time.sleep(2.2)
    site.gateway.process.send_signal(signal.SIGCONT)


@pytest.mark.quick
def test_the_metrics_follow_the_jobs(rig):
    judge = rig.judge(kind="grader", slots=3, group="lab")
    judge.hold()
    site = Site(rig, judge)
    jobs = [rig.submit(verdict) for verdict in ["Accepted", "wrong ANSWER", 'a"b\\{']]
    wait_until(lambda: len(judge.jobs) == 3)
    metrics = site.metrics()
    assert metrics['jobs{state="judging"}'] == metrics['backend_busy_slots{backend="judge"}'] == 3
    assert metrics['backend_info{backend="judge",adapter="command",group="lab"}'] == 1
    assert metrics['backend_state{backend="judge",state="up"}'] == 1
    assert metrics['session_state{state="ready"}'] == metrics["ready"] == 1
    assert 0 < metrics["oldest_job_age_seconds"] < 600

    judge.release()
    stories = [rig.history(job)[0] for job in jobs]
    metrics = site.metrics()
    assert {name: n for name, n in metrics.items() if name.startswith("verdicts") and n} == {
        f'verdicts_total{{verdict="{name}"}}': 1 for name in ["Accepted", "Wrong answer", "other"]
    }
    assert metrics['jobs_ended_total{end="delivered"}'] == 3
    assert metrics['backend_results_total{backend="judge"}'] == 3
    assert metrics['time_to_verdict_seconds_bucket{le="900"}'] == 3
    least, most = (
        sum(story["steps"][i]["at"] - story["claimedAt"] for story in stories) for i in (-2, -1)
    )
    assert least <= round(metrics["time_to_verdict_seconds_sum"] * 1000) <= most
    assert metrics["oldest_job_age_seconds"] == metrics["last_failure_timestamp_seconds"] == 0
    assert 2**20 < metrics["process_resident_memory_bytes"] <= site.gateway.peak_memory + 2**22
    assert metrics["process_cpu_seconds_total"] > 0

    text = site.ask("/metrics").text
    promtool("check", "metrics", text=text)
    manual = (ROOT / "docs/reference/metrics.md").read_text()
    for name in re.findall(r"# TYPE (?:aj_gateway_)?(\w+)", text):
        assert f"`{name}`" in manual


def test_without_redis_the_gateway_is_alive_and_not_ready(rig):
    site = Site(rig).wait_until_ready()
    rig.redis_server.stop()
    wait_until(lambda: site.ask("/readyz").status == 503)
    assert site.ask("/readyz").text == "not ready: Redis is away\n"
    assert site.ask("/healthz").status == 200
    assert site.metrics()["redis_up"] == 0
    rig.redis_server.start()
    site.wait_until_ready()


def test_the_log_as_json_keeps_a_judge_s_words_as_text(rig):
    def complain(question):
        raise Exit(1, 'a "quote"\n\x1b[2J \udcff')

    judge = rig.judge()
    judge.behave = complain
    gateway = rig.start(judge, log={"format": "json"})
    gateway.wait_for_log("quote")
    entries = [json.loads(line) for line in gateway.log.splitlines()]
    assert all(entry.keys() == {"time", "level", "message"} for entry in entries)
    complaint = next(entry for entry in entries if '"quote"' in entry["message"])
    assert complaint["level"] in ("warning", "error") and complaint["message"].isprintable()
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]+Z", complaint["time"])


def test_the_shipped_configuration_is_valid():
    promtool("check", "config", MONITORING / "prometheus.yml")


@pytest.fixture
def watched(rig):
    judge = rig.judge()
    site = Site(rig, judge).wait_until_ready()
    prometheus = Prometheus(rig, site)
    wait_until(lambda: prometheus.values("aj_gateway_ready") == [1])
    return judge, site, prometheus


def test_every_query_has_an_answer(rig, watched):
    _, site, prometheus = watched
    assert rig.verdict(rig.submit()) == "Accepted"

    plotted = [target["expr"] for panel in GRAFANA["panels"] for target in panel["targets"]]
    # A rule less its threshold.
    measured = [re.fullmatch(r"(.*) [=<>]+ \d+", rule["expr"])[1] for rule in RULES]
    for query in plotted + measured:
        query = re.sub(r"\$__\w+", "10m", query).replace("$instance", ".+")
        print(query)
        wait_until(lambda: prometheus.values(query))
        for name in re.findall(r"aj_gateway_\w+", query):
            assert prometheus.values(name), name

    (variable,) = (each for each in GRAFANA["templating"]["list"] if each["type"] == "query")
    series, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", variable["query"]).groups()
    found = prometheus.ask(f"label/{label}/values", **{"match[]": series})
    assert found == [f"127.0.0.1:{site.port}"]
    # An overloaded machine can cause these two.
    assert prometheus.alerts() <= {"AjLoopStalled", "AjGatewayDown"}


def test_trouble_raises_its_alert(rig, watched):
    judge, site, prometheus = watched

    def expect(*alerts):
        wait_until(lambda: prometheus.alerts() >= set(alerts))

    rig.failure(rig.submit(package=b"no zip"))
    judge.behave = failing()
    rig.submit()
    stall(site)
    expect("AjJobFailed", "AjBackendDown", "AjNoBackend", "AjLoopStalled")

    aj("pause", "-c", site.gateway.config)
    aj("drain", "judge", "-c", site.gateway.config)
    expect("AjPaused")
    wait_until(lambda: "AjBackendDown" not in prometheus.alerts())

    rig.redis_server.stop()
    expect("AjRedisAway")
    site.gateway.stop()
    expect("AjGatewayDown")
    rig.server.set_maintenance("closed")
    site.start()
    expect("AjNoSession", "AjJobFailed")
