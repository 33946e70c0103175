"""Following long work on standard error, and turning Ctrl-C into an orderly stop."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from audit_core.console import for_console
from audit_core.game.play import Play, finish
from audit_core.hunting.inquiry import Inquiry
from audit_core.hunting.search import Hunt
from audit_core.report.leak_words import event_words
from audit_core.report.text import printable
from audit_core.report.trace_words import FINDING_WORDS, place
from audit_core.report.wording import activity, duration
from audit_core.reviewing import Review
from audit_core.subjects.base import Subject
from audit_core.subjects.libraries.library import PublicLibrary
from audit_core.tracing.ledger import Standing

Work = TypeVar("Work")
_LONG_SECONDS = 10
_SECONDS_BETWEEN_LINES = 15


def say(message: str) -> None:
    """One line on standard error, which leaves standard output to the result."""
    print(for_console(message), file=sys.stderr, flush=True)


def prepare(subject: Subject) -> None:
    """Install a public library if need be, after saying what will be downloaded."""
    if isinstance(subject, PublicLibrary):
        subject.prepare(say)


@contextmanager
def _stop_on_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C lets the chunks under way finish; the second does not wait."""
    stop = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield stop
        return

    def interrupted(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()
        say("\nStopping after the runs under way. Press Ctrl-C again not to wait.")

    previous = signal.signal(signal.SIGINT, interrupted)
    try:
        with suppress(KeyboardInterrupt):
            yield stop
    finally:
        signal.signal(signal.SIGINT, previous)


def follow(steps: Generator[Work, None, None], status: Callable[[Work], tuple[float, str]]) -> None:
    """Run any work to its end or to Ctrl-C. `status` gives its progress, from 0 to 1, and words for it."""
    console = Console(stderr=True)
    columns = BarColumn(bar_width=24), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    with _stop_on_interrupt() as stop, bar, closing(steps):
        task, last_line = bar.add_task("Starting", total=1), time.monotonic()
        for work in steps:
            share, words = status(work)
            bar.update(task, completed=share, description=words)
            if not console.is_terminal and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                say(words)
            if stop.is_set():
                break


def follow_play(steps: Generator[Play, None, None], *, progress: bool) -> None:
    """Play to the end. With `progress`, a long game first says how long it will take."""
    announced, start = False, time.monotonic()

    def status(play: Play) -> tuple[float, str]:
        nonlocal announced
        words = f"{play.done:,} of {play.planned:,} runs"
        if play.seconds_left is not None:
            if not announced and play.seconds_left > _LONG_SECONDS:
                announced = True
                plan = f"Playing {play.planned - play.done:,} runs will take about {duration(play.seconds_left)}."
                limit = f" The game ends after {duration(play.seconds)}; --minutes sets that time."
                say(plan + limit if play.seconds < play.seconds_left else plan)
            words += f", about {duration(min(play.seconds_left, start + play.seconds - time.monotonic()))} left"
        return play.done / max(1, play.planned), words

    if progress:
        follow(steps, status)
    else:
        finish(steps)


def follow_hunt(steps: Generator[Hunt, None, None], *, progress: bool) -> None:
    """Hunt to the end. With `progress`, each finding is named as soon as it is made."""
    shown: set[object] = set()

    def status(hunt: Hunt) -> tuple[float, str]:
        for finding in set(hunt.findings) - shown:
            shown.add(finding)
            event = event_words(finding.event, finding.trial.pair)
            say(printable([f"Found on the {finding.trial.pair_kind} pair: {event}"]))
        return hunt.progress, printable([activity(hunt)])

    if progress:
        follow(steps, status)
    else:
        finish(steps)


def _name_new_leads(inquiry: Inquiry, shown: set[str]) -> None:
    for finding in inquiry.trace.findings:
        words = f"At {place(list(finding.where))}, {FINDING_WORDS[finding.symptom].title}."
        if finding.standing != Standing.NOTE and words not in shown:
            shown.add(words)
            say(printable([words]))


def follow_inquiry(steps: Generator[Inquiry | Review, None, None], *, progress: bool) -> None:
    """Trace to the end, and hunt, alone or in a Review. With `progress`, each lead is named as soon as it is found."""
    shown: set[str] = set()

    def status(work: Inquiry | Review) -> tuple[float, str]:
        _name_new_leads(work.inquiry if isinstance(work, Review) else work, shown)
        return work.progress, printable([activity(work)])

    if progress:
        follow(steps, status)
    else:
        finish(steps)
