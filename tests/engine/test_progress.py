"""A bar appears for long work on a terminal, and for nothing else."""

import io
import sys
import threading
import time

import pytest

import riskcut as rc
from tests.engine.internals import runtime


class Terminal(io.StringIO):
    def isatty(self):
        return True


def wait_for(text, stream):
    for _ in range(1000):
        if text in stream.getvalue():
            return True
        time.sleep(0.01)
    return False


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(runtime, "BAR_DELAY_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")


def test_long_work_shows_its_share_and_hides_that_of_its_parts(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    threads = threading.active_count()
    with runtime.progress("Whole", 4) as advance, runtime.progress("Part", 2):
        advance(1)
        assert wait_for("25%", terminal)
    assert "Whole" in terminal.getvalue()
    assert "Part" not in terminal.getvalue()
    assert threading.active_count() == threads


def test_a_pass_shows_a_bar(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    data = rc.demo_data(500).lazy()
    slow = data.map_batches(lambda frame: frame if wait_for("Reading", terminal) else frame.clear())
    assert rc.fit_bins(slow, "bad").outcome.rows == 500


def test_quick_work_shows_and_imports_nothing(monkeypatch):
    monkeypatch.setattr(runtime, "BAR_DELAY_SECONDS", 600)
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.delitem(sys.modules, "rich.progress", raising=False)
    rc.screen(rc.demo_data(500), "bad")
    assert not terminal.getvalue()
    assert "rich.progress" not in sys.modules


def test_nothing_is_shown_to_a_file(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setattr(sys, "stderr", file := io.StringIO())
    with runtime.progress("Whole"):
        time.sleep(0.2)
    assert not file.getvalue()
