"""Following long work on standard error, and turning Ctrl-C into an orderly stop."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple, TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from audit_core.console import for_console
from audit_core.game.play.play import Play, finish
from audit_core.present.text import printable
from audit_core.present.words import duration
from audit_core.subjects.base import Subject
from audit_core.subjects.libraries.library import PublicLibrary

Work = TypeVar("Work")
_LONG_SECONDS = 10
_SECONDS_BETWEEN_LINES = 15


class Status(NamedTuple):
    """How far some work has got."""

    share: float  # from 0 to 1
    words: str  # what it is doing
    news: Sequence[str] = ()  # all that it has found so far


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


def follow(steps: Generator[Work, None, None], status: Callable[[Work], Status], *, progress: bool) -> None:
    """Run any work to its end. With `progress`, show its status, say its news once, and let Ctrl-C stop it."""
    if not progress:
        finish(steps)
        return
    said: set[str] = set()
    console = Console(stderr=True)
    columns = BarColumn(bar_width=24), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    with _stop_on_interrupt() as stop, bar, closing(steps):
        task, last_line = bar.add_task("Starting", total=1), time.monotonic()
        for work in steps:
            share, words, news = status(work)
            for line in news:
                if line not in said:
                    said.add(line)
                    say(printable([line]))
            words = printable([words])
            bar.update(task, completed=share, description=words)
            if not console.is_terminal and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                say(words)
            if stop.is_set():
                break


def follow_play(steps: Generator[Play, None, None], *, progress: bool) -> None:
    """Play to the end. With `progress`, a long game first says how long it will take."""
    announced, start = False, time.monotonic()

    def status(play: Play) -> Status:
        nonlocal announced
        words = f"{play.done:,} of {play.planned:,} runs"
        if play.seconds_left is not None:
            if not announced and play.seconds_left > _LONG_SECONDS:
                announced = True
                plan = f"Playing {play.planned - play.done:,} runs will take about {duration(play.seconds_left)}."
                limit = f" The game ends after {duration(play.seconds)}; --minutes sets that time."
                say(plan + limit if play.seconds < play.seconds_left else plan)
            words += f", about {duration(min(play.seconds_left, start + play.seconds - time.monotonic()))} left"
        return Status(play.done / max(1, play.planned), words)

    follow(steps, status, progress=progress)
