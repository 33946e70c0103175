"""Whether the untouched library shows a finding that was made with a shortcut through it."""

import time
from collections.abc import Iterator

from audit_core.attacks.online import enriched
from audit_core.game.chunks import Game
from audit_core.game.play import Play
from audit_core.game.streams import Stream
from audit_core.game.workers import Workers
from audit_core.hunting.findings import Finding, OnStock
from audit_core.scenario import Scenario
from audit_core.subjects.base import Subject
from audit_core.threads import one_thread

DEFAULT_MINUTES = 30.0
# The verdict stands without this test, which asks one question that was fixed before its runs. A run takes seconds.
LEVEL = 0.05
_MOST_TIMES_THE_RUNS = 3


def confirm(finding: Finding, stock: Subject, workers: Workers, seconds: float, *, fresh: bool) -> Iterator[None]:
    """The attack that made the finding bets again, from a stake of 1 and on stock runs alone. Sets `on_stock`."""
    trial, deadline = finding.trial, time.monotonic() + seconds
    attack = trial.attacks[finding.channel].restarted(LEVEL)
    learned_from = attack.test.pairs
    play = Play(Game(Scenario(stock, trial.pair), trial.play.game.seed, Stream.CONFIRM, thorough=True), 0)
    while not (attack.test.decided_at or play.halt) and play.done < 2 * _MOST_TIMES_THE_RUNS * learned_from:
        play.planned = play.done + 2 * max(workers.jobs, play.done // 16)
        if (left := deadline - time.monotonic()) <= 0:
            break
        play.seconds = left
        for _ in play.steps(workers, fresh=fresh, tidy=False):
            yield
        if new := play.next_runs(2 * (attack.test.pairs - learned_from)):
            with one_thread():
                attack.feed(enriched(new, play.game.scenario, probe=trial.probe))
        happened = finding.event.happens(attack.seen)[2 * learned_from :]
        counts = int(happened[0::2].sum()), int(happened[1::2].sum()), len(happened) // 2
        finding.on_stock = OnStock(bool(attack.test.decided_at), *counts)
    play.tidy(finished=True)
