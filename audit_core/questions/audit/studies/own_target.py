"""A target in a user's table, beside the worst case with the same settings."""

import math
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field, replace

from audit_core.game.play.chunks import Game
from audit_core.game.play.play import Play, check_runs
from audit_core.game.play.workers import Workers
from audit_core.game.scenario import Scenario
from audit_core.subjects.base import Subject
from audit_core.tables.pair import worst_case

YOURS, WORST = "Your target", "Worst case"


@dataclass(eq=False)
class BesideWorstCase:
    """Two games of `runs` runs each, in `plays`: the user's own, and the worst case with the same settings.

    The worst case is the paper's pair, so a subject that takes raw tables has none.
    """

    game: Game
    runs: int
    seconds: float = math.inf  # for each of the two games
    plays: dict[str, Play] = field(init=False)

    def __post_init__(self) -> None:
        check_runs(self.game, self.runs)
        own = self.game.scenario
        self.plays = {YOURS: Play(self.game, self.runs, self.seconds)}
        if own.subject.takes_codes:
            pair = worst_case(columns=len(own.pair.schema), relation=own.pair.relation)
            worst = Scenario(replace(own.subject, synthetic_rows=Subject.synthetic_rows), pair)
            self.plays[WORST] = Play(replace(self.game, scenario=worst), self.runs, self.seconds)

    @property
    def done(self) -> int:
        """The runs played so far, in both games together."""
        return sum(play.done for play in self.plays.values())

    @property
    def planned(self) -> int:
        """The runs to be played, in both games together."""
        return sum(play.planned for play in self.plays.values())

    @property
    def nbytes(self) -> int:
        """The memory that both games' runs take."""
        return sum(play.nbytes for play in self.plays.values())

    def steps(self, workers: Workers) -> Generator["BesideWorstCase", None, None]:
        """Play one game and then the other, and yield after each chunk. Nothing goes to the cache."""
        for play in self.plays.values():
            with closing(play.steps(workers, cache=False)) as chunks:
                for _ in chunks:
                    yield self
