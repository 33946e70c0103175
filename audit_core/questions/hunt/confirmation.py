"""Whether the untouched library shows a finding that was made with a shortcut through it."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from audit_core.game.attacks.online import enriched
from audit_core.game.play.chunks import Game
from audit_core.game.play.deadline import Deadline
from audit_core.game.play.play import Play
from audit_core.game.play.streams import Stream
from audit_core.game.play.workers import Workers
from audit_core.game.scenario import Scenario
from audit_core.questions.hunt.findings import OnStock, Proof
from audit_core.subjects.base import Subject
from audit_core.threads import one_thread

DEFAULT_MINUTES = 10.0  # for each finding
# The verdict stands without this test, which asks one question that was fixed before its runs. A run takes seconds.
LEVEL = 0.05
# Of the runs that made the finding. With its attack known, and at this level, about a quarter of them is usual.
_LEAST_SHARE, _MOST_TIMES_THE_RUNS = 1 / 8, 3
_SHARE_OF_THE_HUNT = 1 / 3


@dataclass(frozen=True)
class ConfirmationPlan:
    """On what a hunt confirms its findings, and for how long."""

    stock: Subject
    seconds_each: float
    within_the_hunt: bool = False  # whether this time counts against the hunt's own limit

    def leave_time(self, end: Deadline, hunt_seconds: float) -> Deadline:
        """When a hunt that has something to confirm must stop searching."""
        if not self.within_the_hunt:
            return end
        kept = _SHARE_OF_THE_HUNT * hunt_seconds
        return Deadline(end.last_start - kept, end.last_end - kept)

    def seconds_for_next(self, end: Deadline, *, waiting: int) -> float:
        """The time for one of the findings that are still `waiting`."""
        return min(self.seconds_each, end.seconds_left / waiting) if self.within_the_hunt else self.seconds_each


def _is_hopeless(runs: int, elapsed: float, *, found_with: int, seconds: float) -> bool:
    """Judged only after a twentieth of the time, since the first runs include the library's start."""
    return elapsed > seconds / 20 and 0 < runs * seconds < _LEAST_SHARE * found_with * elapsed


def confirm(finding: Proof, stock: Subject, workers: Workers, seconds: float, *, fresh: bool) -> Iterator[None]:
    """The attack that made the finding bets again, from a stake of 1 and on stock runs alone. Sets `on_stock`."""
    trial, start = finding.trial, time.monotonic()
    attack = trial.attacks[finding.channel].restarted(LEVEL)
    learned_from = attack.test.duels
    play = Play(Game(Scenario(stock, trial.pair), trial.play.game.seed, Stream.CONFIRM, thorough=True), 0)
    while not (attack.test.decided_at or play.halt) and play.done < 2 * _MOST_TIMES_THE_RUNS * learned_from:
        play.planned = play.done + 2 * workers.jobs * max(1, play.done // (16 * workers.jobs))
        elapsed = time.monotonic() - start
        if elapsed >= seconds or _is_hopeless(play.done, elapsed, found_with=2 * learned_from, seconds=seconds):
            finding.on_stock = replace(finding.on_stock or OnStock(), out_of_time=True)
            break
        play.seconds = seconds - elapsed
        for _ in play.steps(workers, fresh=fresh, tidy=False):
            yield
        if new := play.next_runs(2 * (attack.test.duels - learned_from)):
            with one_thread():
                attack.feed(enriched(new, play.game.scenario, probe=trial.probe))
        happened = finding.event.happens(attack.seen)[2 * learned_from :]
        counts = int(happened[0::2].sum()), int(happened[1::2].sum()), len(happened) // 2
        finding.on_stock = OnStock(bool(attack.test.decided_at), *counts)
    play.tidy(finished=True)
