"""A target in a user's table, beside the worst case with the same settings."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field, replace

import pandas as pd

from audit_core.analysis import Analysis
from audit_core.auditing import Audit, audit_play
from audit_core.game.chunks import Game
from audit_core.game.play import Play, check_runs
from audit_core.game.workers import Workers
from audit_core.scenario import Scenario
from audit_core.tables import worst_case

YOURS, WORST = "Your target", "Worst case"
_THREATS = ("hybrid", "white-box", "black-box")


@dataclass(eq=False)
class Comparison:
    game: Game
    runs: int
    done: int = 0
    audits: dict[tuple[str, str], Audit] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_runs(self.game, self.runs)

    @property
    def planned(self) -> int:
        return 2 * self.runs

    @property
    def complete(self) -> bool:
        return len(self.audits) == 2 * len(_THREATS)

    @property
    def luck(self) -> float:
        """Roughly the standard deviation of one bound: that of a difference between two means."""
        return 2 / self.runs**0.5

    def steps(self, workers: Workers) -> Generator["Comparison", None, None]:
        own = self.game.scenario
        tables = worst_case(columns=len(own.tables.columns))
        worst = replace(own, tables=tables, synthetic_rows=Scenario.synthetic_rows)
        for name, scenario in ((YOURS, own), (WORST, worst)):
            play, before = Play(replace(self.game, scenario=scenario), self.runs), self.done
            with closing(play.steps(workers, cache=False)) as chunks:
                for _ in chunks:
                    self.done = before + play.done
                    yield self
            for threat in _THREATS:
                self.audits = self.audits | {(name, threat): audit_play(play, Analysis(threat=threat))}
                yield self

    @property
    def rows(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"variant": f"{name}, {threat}", "mu_emp": audit.mu_emp, "mu_implied": audit.claim.mu_implied}
            for threat in _THREATS
            for (name, judged_by), audit in self.audits.items()
            if judged_by == threat != "white-box"  # which has the same score as hybrid
        )
