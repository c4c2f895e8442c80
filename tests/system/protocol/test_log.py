"""A reader of the log that is stuck, slow or gone."""

import contextlib
import os
import re
import socket

import pytest

from practice.gateway import reserved_port
from support.cli import aj
from support.web import fetch

DROPPED = re.compile(r"^aj_gateway_log_dropped_lines_total (\d+)$", re.MULTILINE)


def socket_pair():
    """What the journal gives a service."""
    return [end.detach() for end in socket.socketpair()]


def start_with_full_log(rig, make_stream=os.pipe, blocks=True):
    """A gateway that has judged a job, its port, and the end from which its log can be read."""
    reading, writing = make_stream()
    os.set_blocking(writing, False)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(writing, b"\n" * 4096)
    os.set_blocking(writing, blocks)
    port = rig.enter_context(reserved_port())
    gateway = rig.configure(rig.judge(), http={"listen": f"127.0.0.1:{port}"})
    gateway.start(stderr=writing)
    rig.callback(gateway.process.kill)
    os.close(writing)
    reader = rig.enter_context(open(reading, encoding="utf-8"))
    assert rig.verdict(rig.submit()) == "Accepted"
    return gateway, port, reader


def dropped_lines(port):
    return int(DROPPED.search(fetch(port, "/metrics").text)[1])


@pytest.mark.parametrize("make_stream", [os.pipe, socket_pair])
def test_a_stuck_reader_holds_up_neither_jobs_nor_a_stop(rig, make_stream):
    gateway, port, _ = start_with_full_log(rig, make_stream)
    assert fetch(port, "/healthz").status == 200
    gateway.stop()


@pytest.mark.parametrize("blocks", [True, False])
def test_a_late_reader_gets_every_line(rig, blocks):
    gateway, port, reader = start_with_full_log(rig, blocks=blocks)
    assert dropped_lines(port) == 0
    gateway.process.terminate()
    lines = reader.read().strip().splitlines()
    assert gateway.wait() == 0
    assert "created a new key" in lines[0] and lines[-1].endswith(" stopped")


def test_lines_beyond_the_cap_are_counted_and_the_gap_is_marked(rig):
    gateway, port, reader = start_with_full_log(rig)
    config = gateway.config.read_text()
    mistakes = "".join(f'"{"x" * 100}{n}": 1,' for n in range(900))
    broken = gateway.config.with_name("broken.yml")
    broken.write_text(config)
    gateway.config.write_text(config.replace("{", "{" + mistakes, 1))
    for _ in range(100):  # each logs all the mistakes
        assert aj("reload", "-c", broken).returncode == 1
        if dropped_lines(port):
            break
    gap = next(line for line in reader if "dropped here" in line)
    assert f" {dropped_lines(port)} lines of the log" in gap and dropped_lines(port) > 0
    gateway.process.terminate()
    assert reader.read().endswith(" stopped\n") and gateway.wait() == 0


def test_a_reader_that_has_gone_costs_only_the_lines(rig):
    gateway, port, reader = start_with_full_log(rig)
    reader.close()
    assert rig.verdict(rig.submit()) == "Accepted" and dropped_lines(port) > 0
    gateway.stop()
