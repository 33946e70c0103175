"""A room: twenty sessions on one server on loopback, for a bounded number of steps.

Everyone opens the Audit page and moves ε, in turn and then all at once. Then four visitors share a game on dpmm,
while others go on with simulated what-ifs. Each visitor has a seed of their own, so no what-if is cached.
"""

import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import Locator, Page, expect

from benchmarks.browser import chromium, server
from benchmarks.tables import header, row
from benchmarks.visitor import Visitor

_VISITORS, _PLAYERS, _PAINTED = 20, 4, 5
_PATIENCE_MS = 300_000
_CHECKOUT = Path(__file__).resolve().parents[1]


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


def _figure(page: Page) -> Locator:
    return page.get_by_test_id("stMetric").filter(has_text="Implied μ").get_by_test_id("stMetricValue")


def _settled(page: Page) -> None:
    expect(page.get_by_text("What was not tested")).to_be_attached()
    expect(page.get_by_test_id("stProgress")).to_have_count(0)


def _painted(*pages: Page) -> float:
    """Seconds from moving ε to the last finished result."""
    before, start = [_figure(page).text_content() or "" for page in pages], time.perf_counter()
    for page in pages:
        page.get_by_role("group", name="ε", exact=True).get_by_role("slider").press("ArrowRight")
    for page, old in zip(pages, before, strict=True):
        expect(_figure(page)).not_to_have_text(old)
        _settled(page)
    return time.perf_counter() - start


def _received(epsilon: str, *visitors: Visitor) -> float:
    """Seconds from moving ε until the last visitor has the whole page."""

    def what_if(visitor: Visitor) -> None:
        before = visitor.figure("Implied μ")
        visitor.slide("ε", epsilon)
        visitor.settle()
        assert visitor.figure("Implied μ") != before and not visitor.shown("exception")

    start = time.perf_counter()
    with ThreadPoolExecutor(len(visitors)) as threads:
        list(threads.map(what_if, visitors))
    return time.perf_counter() - start


def _in_turn(epsilon: str, visitors: list[Visitor]) -> float:
    return float(np.median([_received(epsilon, visitor) for visitor in visitors]))


def _painted_in_turn(pages: list[Page]) -> float:
    seconds = []
    for page in pages:
        seconds.append(_painted(page))
        page.wait_for_timeout(1500)  # for its charts, which the next visitor should not wait for
    return float(np.median(seconds))


@contextmanager
def _game_on_dpmm(address: str) -> Iterator[None]:
    players, ended = [Visitor(address, "runs=100000") for _ in range(_PLAYERS)], threading.Event()

    def watch(player: Visitor) -> None:
        while not ended.is_set():
            player.poll()

    def is_playing(player: Visitor) -> bool:
        return any("Playing on dpmm" in bar.text and bar.value for bar in player.shown("progress"))

    for player in players:
        player.settle()
        player.press("Play on dpmm")
    while not is_playing(players[0]):
        players[0].poll()
    with ThreadPoolExecutor(_PLAYERS) as threads:
        watching = threads.map(watch, players)
        try:
            yield
        finally:
            ended.set()
        list(watching)
    assert all(map(is_playing, players)), "The game ended before the what-ifs did."


def _server_seconds(pid: int) -> float:
    return sum(psutil.Process(pid).cpu_times()[:2])


def _unpainted_room(visitors: list[Visitor], pid: int) -> dict[str, float]:
    _in_turn("2", visitors)  # the first of each kind of work loads its libraries
    before, idle = _server_seconds(pid), _in_turn("0.5", visitors)
    return {
        "The server's CPU time for a what-if": (_server_seconds(pid) - before) / len(visitors),
        "A what-if": idle,
        "The last of twenty at once": float(np.median([_received(each, *visitors) for each in ("3", "0.2", "5")])),
    }


def _painted_room(pages: list[Page], address: str) -> dict[str, float]:
    for seed, page in enumerate(pages, start=_VISITORS + 1):
        page.set_default_timeout(_PATIENCE_MS)
        page.goto(f"{address}/?seed={seed}&epsilon=0.05", wait_until="commit")
    for page in pages:
        _settled(page)
    _painted(*pages)
    pages[0].wait_for_timeout(10_000)
    seconds = {"Painted: the last of twenty at once": _painted(*pages)}
    for page in pages[_PAINTED:]:
        assert not page.locator("[data-testid=stException], [data-testid=stAlertContentError]").count()
        page.close()
    pages[0].wait_for_timeout(5000)
    return {"Painted: a what-if": _painted_in_turn(pages[:_PAINTED]), **seconds}


def _room() -> dict[str, float]:
    command = ["env", f"PYTHONPATH={_CHECKOUT}", sys.executable, "-m", "audit_core"]
    with (
        tempfile.TemporaryDirectory() as folder,
        server(command, Path(folder)) as (address, pid),
        _memory_samples(pid) as samples,
        chromium() as browser,
    ):
        visitors = [Visitor(address, f"seed={seed + 1}") for seed in range(_VISITORS)]
        seconds = _unpainted_room(visitors, pid)
        pages = [browser.new_context(viewport={"width": 1280, "height": 720}).new_page() for _ in range(_VISITORS)]
        seconds |= _painted_room(pages, address)
        with _game_on_dpmm(address):
            seconds["A what-if while dpmm plays"] = _in_turn("0.1", visitors[_PLAYERS:])
            seconds["Painted: a what-if while dpmm plays"] = _painted_in_turn(pages[:_PAINTED])
        tracebacks = (Path(folder) / "server.log").read_text().count("Traceback")
        print(f"Tracebacks in the log: {tracebacks}. Peak memory with the workers: {max(samples) / 2**20:,.0f} MB.")
    return seconds


def main() -> None:
    """Print the seconds that a what-if takes under each load, first without painting and then in Chromium."""
    expect.set_options(timeout=_PATIENCE_MS)
    seconds = _room()
    header(f"{_VISITORS} sessions", "Time")
    for name in sorted(seconds, key=lambda name: name.startswith("Painted")):
        row(name, f"{seconds[name]:.2f} s")
