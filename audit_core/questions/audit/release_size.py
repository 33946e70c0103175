"""Choosing the size of a game's releases, where the size that is published is too large for thousands of fits."""

import time
from collections.abc import Generator, Sequence
from dataclasses import replace

from audit_core.game.analysis import Analysis
from audit_core.game.observe.doubts import doubt_about
from audit_core.game.play.play import Play
from audit_core.game.play.streams import Stream
from audit_core.game.play.workers import Workers
from audit_core.game.scenario import Scenario
from audit_core.questions.audit.audit import online_attack, until_decided
from audit_core.tables.pair import Pair

_LEAST_RUNS = 80  # on each pair
_SHARE_OF_WORK = 0.25  # of the game's time, and of the rows that it releases
_LEVEL = 0.02  # a false alarm costs time alone
_LARGEST_EPSILON = 1.0  # a looser claim would excuse even a total leak in so few runs

Steps = Generator[Play, None, None]


def after_pilots(steps: Steps, play: Play, full_size: Sequence[Pair], analysis: Analysis, workers: Workers) -> Steps:
    """A short game on each pair at the published size, and then the `steps` of `play`, which must not have begun.

    A pilot is no evidence, and only chooses the game. `play` keeps its own if every pilot ended, could read its
    releases and saw no leak. Otherwise it takes that of the first pilot that did not. Pilots have a stream of their
    own, so this choice leaves the verdict's false alarms as they are.
    """
    start, small, played = time.monotonic(), play.game.scenario, 0
    claim = small.claim(analysis.claim)
    claim, share = replace(claim, epsilon=min(claim.epsilon, _LARGEST_EPSILON)), _SHARE_OF_WORK / len(full_size)
    for pair in full_size:
        game = replace(play.game, scenario=Scenario(small.subject, pair))
        rows = game.scenario.subject.synthetic_rows
        duels = round(share * small.subject.synthetic_rows / rows * play.planned / 2)
        pilot = Play(replace(game, stream=Stream.SEARCH), max(_LEAST_RUNS, 2 * duels), share * play.seconds)
        online = online_attack(replace(analysis, false_alarm_rate=_LEVEL), claim, game.seed)
        yield from until_decided(pilot.steps(workers), online, analysis)
        played += pilot.done
        if pilot.done < _LEAST_RUNS or pilot.halt or online.test.decided_at or doubt_about(pilot.runs()):
            # As --synthetic-rows would give it, so that the result's command plays the same runs.
            play.game = replace(game, scenario=Scenario(game.scenario.subject, replace(pair, synthetic_rows=None)))
            break
    else:
        play.warnings.append(
            f"{played:,} further runs were asked for {rows:,} rows each, as many as your table has. They showed no "
            "gross leak."
        )
    play.seconds = max(play.seconds - (time.monotonic() - start), 0)
    yield from steps
