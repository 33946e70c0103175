"""A room: twenty browser sessions on one server on loopback, for a bounded number of steps.

Everyone opens the Audit page and moves ε, in turn and then all at once. Then twelve visitors
start three different dpmm games, four to a game, while the other eight go on with simulated what-ifs.
One player stops, and the players of the last game close their tabs.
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

_VISITORS, _GAMES, _PLAYERS_A_GAME = 20, 3, 4
_RUNS = (40_000, 4000, 1_000_000)  # the last would take many minutes, if it were not abandoned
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


def _seconds_until_workers_rest(pid: int) -> float:
    start, before = time.perf_counter(), -1.0
    while (now := sum(worker.cpu_times().user for worker in _family(pid)[1:])) > before + 0.2:
        if time.perf_counter() - start > _PATIENCE_MS / 1000:
            raise TimeoutError("An abandoned game plays on.")
        before = now
        time.sleep(3)
    return time.perf_counter() - start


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


def _visit(pages: list[Page], address: str, pid: int, *, to_the_end: bool) -> dict[str, float]:
    for seed, page in enumerate(pages):
        page.goto(f"{address}/?seed={seed + 1}")
        _settled(page)
    players, others = pages[: _GAMES * _PLAYERS_A_GAME], pages[_GAMES * _PLAYERS_A_GAME :]
    before, idle = _server_seconds(pid), [_what_if(page) for page in others]
    seconds = {"The server's CPU time for a what-if": (_server_seconds(pid) - before) / len(idle)}
    seconds |= {"A what-if, from the slider to the paint": float(np.median(idle))}
    seconds |= {"The last of twenty at once, all painted on these cores": _what_if(*pages)}
    with _unpainted(pages[:-1]):
        seconds |= {"The same, with only the last one painted here": _what_if(*pages)}

    groups = [pages[game * _PLAYERS_A_GAME : (game + 1) * _PLAYERS_A_GAME] for game in range(_GAMES)]
    for group, runs in zip(groups, _RUNS, strict=True):
        for page in group:
            page.goto(f"{address}/?runs={runs}")
            _settled(page)
    for ahead, group in enumerate(groups):
        for page in group:
            page.get_by_role("button", name="Play on dpmm").click()
        for page in group:
            expect(page.get_by_text("Queued behind" if ahead else _PLAYING)).to_be_visible()
    leaver, *stayers = groups[0]
    leaver.get_by_test_id("stMainBlockContainer").get_by_role("button", name="Stop").click()
    expect(leaver.get_by_text("Inconclusive.")).to_be_visible()
    with _unpainted(players):
        seconds |= {
            "A what-if while dpmm plays and eleven visitors watch": float(np.median([_what_if(p) for p in others]))
        }
    if to_the_end:
        for page in (*stayers, *groups[1]):
            expect(page.get_by_role("button", name="Play fresh runs")).to_be_enabled()
        expect(groups[-1][0].get_by_text(_PLAYING)).to_be_visible()
        print(f"One of four players stopped, and the others saw the end. Errors shown to visitors: {_errors(pages)}.")
        for page in groups[-1]:
            page.close()
        print(f"With all tabs closed, the workers rested after {_seconds_until_workers_rest(pid):.0f} s.")
    return seconds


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
        seconds = _visit(pages, address, pid, to_the_end=checkout == ROOT)
        tracebacks = (Path(folder) / "server.log").read_text().count("Traceback")
        print(f"Tracebacks in the log: {tracebacks}. Peak memory with the workers: {max(samples) / 2**20:,.0f} MB.")
    return seconds


def main() -> None:
    expect.set_options(timeout=_PATIENCE_MS)
    with released() as old:
        before, now = _room(old), _room(ROOT)
    header(f"{_VISITORS} browser sessions", f"Release {RELEASE}", "Now", "Ratio")
    for name, seconds in now.items():
        row(name, f"{before[name]:.2f} s", f"{seconds:.2f} s", f"{seconds / before[name]:.2f}")
