"""A room: twenty browser sessions on one server on loopback, for a bounded number of steps.

Everyone opens the Audit page and moves ε, in turn and then all at once. Then four visitors share a game on dpmm,
while others go on with simulated what-ifs.
"""

import re
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import Locator, Page, expect

from benchmarks.browser import chromium, server
from benchmarks.release import RELEASE, ROOT, released
from benchmarks.tables import header, row

_VISITORS, _PLAYERS, _TIMED = 20, 4, 5
_PATIENCE_MS = 300_000
_PLAYING = re.compile(r"Playing on dpmm: [1-9].* left")


def _family(pid: int) -> list[psutil.Process]:
    return [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]


@contextmanager
def _memory_samples(pid: int) -> Iterator[list[int]]:
    samples: list[int] = []
    ended = threading.Event()

    def sample() -> None:
        while not ended.wait(1):
            with suppress(psutil.Error):
                samples.append(sum(process.memory_info().rss for process in _family(pid)))

    threading.Thread(target=sample, daemon=True).start()
    try:
        yield samples
    finally:
        ended.set()


@contextmanager
def _unpainted(pages: list[Page]) -> Iterator[None]:
    """They go on polling the server. In a real room each is painted by its visitor's own device."""
    styles = [page.add_style_tag(content="[data-testid=stMain] { display: none }") for page in pages]
    yield
    for style in styles:
        style.evaluate("style => style.remove()")


def _figure(page: Page) -> Locator:
    return page.get_by_test_id("stMetric").filter(has_text="Implied μ").get_by_test_id("stMetricValue")


def _settled(page: Page) -> None:
    expect(page.get_by_text("What was not tested")).to_be_attached()
    expect(page.get_by_test_id("stProgress")).to_have_count(0)


def _what_if(*pages: Page) -> float:
    """Seconds from moving ε to the last finished result. Each visitor has a seed of their own, so none is cached."""
    before, start = [_figure(page).text_content() or "" for page in pages], time.perf_counter()
    for page in pages:
        page.get_by_role("group", name="ε", exact=True).get_by_role("slider").press("ArrowRight")
    for page, old in zip(pages, before, strict=True):
        expect(_figure(page)).not_to_have_text(old)
        _settled(page)
    return time.perf_counter() - start


def _errors(pages: list[Page]) -> int:
    shown = "[data-testid=stException], [data-testid=stAlertContentError]"
    return sum(page.locator(shown).count() for page in pages if not page.is_closed())


def _server_seconds(pid: int) -> float:
    return sum(psutil.Process(pid).cpu_times()[:2])


def _idle_room(pages: list[Page], address: str, pid: int) -> dict[str, float]:
    for seed, page in enumerate(pages):
        page.goto(f"{address}/?seed={seed + 1}", wait_until="commit")
    for page in pages:
        _settled(page)
    before, idle = _server_seconds(pid), [_what_if(page) for page in pages[-_TIMED:]]
    seconds = {"The server's CPU time for a what-if": (_server_seconds(pid) - before) / len(idle)}
    seconds |= {"A what-if, from the slider to the paint": float(np.median(idle))}
    return seconds | {"The last of twenty at once": _what_if(*pages)}


def _during_a_game(pages: list[Page], address: str) -> float:
    for page in (players := pages[:_PLAYERS]):
        page.goto(f"{address}/?runs=100000")
        page.get_by_role("button", name="Play on dpmm").click()
    for page in players:
        expect(page.get_by_text(_PLAYING)).to_be_visible()
    with _unpainted(players):
        return float(np.median([_what_if(page) for page in pages[-_TIMED:]]))


def _room(checkout: Path) -> dict[str, float]:
    command = ["env", f"PYTHONPATH={checkout}", sys.executable, "-m", "audit_core"]
    with (
        tempfile.TemporaryDirectory() as folder,
        server(command, Path(folder)) as (address, pid),
        _memory_samples(pid) as samples,
        chromium() as browser,
    ):
        pages = [browser.new_context(viewport={"width": 1280, "height": 720}).new_page() for _ in range(_VISITORS)]
        for page in pages:
            page.set_default_timeout(_PATIENCE_MS)
        seconds = _idle_room(pages, address, pid)
        seconds["A what-if while dpmm plays"] = _during_a_game(pages, address)
        print(f"{seconds}. Errors shown to visitors: {_errors(pages)}.", flush=True)
        tracebacks = (Path(folder) / "server.log").read_text().count("Traceback")
        print(f"Tracebacks in the log: {tracebacks}. Peak memory with the workers: {max(samples) / 2**20:,.0f} MB.")
    return seconds


def main() -> None:
    expect.set_options(timeout=_PATIENCE_MS)
    with released() as old:
        now, before = _room(ROOT), _room(old)
    header(f"{_VISITORS} browser sessions", f"Release {RELEASE}", "Now", "Ratio")
    for name, seconds in now.items():
        row(name, f"{before[name]:.2f} s", f"{seconds:.2f} s", f"{seconds / before[name]:.2f}")
