"""A HuntPlan: which pairs a hunt will play, and how many runs and false alarms each gets. It plays nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from audit_core.errors import check_choice, check_count
from audit_core.game.analysis import FALSE_ALARMS, PROBES
from audit_core.game.play.chunks import Game
from audit_core.game.play.play import Play
from audit_core.game.scenario import Scenario
from audit_core.limits import DEFAULT_HUNT_RUNS, HUNT_RUNS_RANGE
from audit_core.privacy.claims import Claim
from audit_core.questions.hunt.false_alarms import DEEP, share_of_false_alarms
from audit_core.questions.hunt.trial import Trial
from audit_core.subjects.base import Subject
from audit_core.tables.battery import Battery, Family, pairs_by_kind
from audit_core.tables.pair import Pair

_DEEP_WEIGHT = 16
_LEAST_AT_FULL_SIZE = 40  # duels
_MOST_FULLY_PLAYED = 6  # pairs of one kind; with more, all but the first get fewer runs


@dataclass(frozen=True, kw_only=True, eq=False)
class HuntPlan:
    """Making one raises InputError if there is no pair to play, or the subject cannot play them."""

    subject: Subject
    claim: Claim
    battery: Battery
    exposed: Sequence[Pair] = field(default=(), repr=False)  # from the user's own rows
    only_kind: str = ""  # of pair; empty for all
    leads: Mapping[str, Sequence[Pair]] = field(default_factory=dict, repr=False)  # of a trace, by kind of pair
    only_leads: bool = False
    probe: str = "float"
    most_runs: int = DEFAULT_HUNT_RUNS  # on one pair
    seed: int = 0
    false_alarm_rate: float = FALSE_ALARMS

    def __post_init__(self) -> None:
        check_choice("probe", self.probe, PROBES)
        check_count("runs", self.most_runs, *HUNT_RUNS_RANGE)
        assert self.pairs
        Game(Scenario(self.subject, self.battery.ordinary()[-1]), self.seed)

    @cached_property
    def pairs(self) -> dict[str, list[Pair]]:
        """By kind. The leads come first. A kind whose pairs must be sought in `families` has none here."""
        usual = {} if self.only_leads else pairs_by_kind(self.battery, self.exposed, self.only_kind)
        return {
            kind: list(dict.fromkeys([*self.leads.get(kind, ()), *usual.get(kind, ())]))
            for kind in (*self.leads, *usual)
        }

    @cached_property
    def families(self) -> dict[str, list[Family]]:
        """By kind of pair: the growing tables in which a step is sought."""
        return {kind: families for kind, families in self.battery.families().items() if self.pairs.get(kind) == []}

    def count_of(self, pair_kind: str) -> int:
        """The most pairs of this kind that may be played."""
        return len(self.pairs[pair_kind] or self.families[pair_kind])

    @property
    def usual_seconds(self) -> float:
        """A rough CPU time for a hunt that finds nothing; 0 if the subject's cost is unknown."""
        return sum(
            Game(Scenario(self.subject, pair)).seconds(2 * self._usual_duels(kind)) or 0
            for kind, pairs in self.pairs.items()
            for pair in pairs or self.battery.ordinary()
        )

    def trial(self, pair_kind: str, play: Play, *, first_of_kind: bool, must_catch: float | None = None) -> Trial:
        """The tests for one pair, with its shares of the false alarms and of the runs."""
        count, usual_duels, weight = self.count_of(pair_kind), self._usual_duels(pair_kind), 1.0
        if pair_kind == DEEP:
            weight = _DEEP_WEIGHT
        elif not first_of_kind:
            weight = 1 / count
        if self.only_leads and first_of_kind and pair_kind == next(iter(self.leads)):
            usual_duels = self._deep_duels
        if not first_of_kind and count > _MOST_FULLY_PLAYED:
            usual_duels = max(100, usual_duels * _MOST_FULLY_PLAYED // count)
        trial = Trial(
            pair_kind=pair_kind,
            play=play,
            claim=self.claim,
            share=share_of_false_alarms(pair_kind, self.pairs, count),
            false_alarm_rate=self.false_alarm_rate,
            weight=weight,
            first_of_kind=first_of_kind,
            usual_duels=usual_duels,
            most_duels=self.most_runs // 2,
            probe=self.probe == "float",
        )
        if full_size := trial.pair.synthetic_rows:  # as many rows in all as another pair releases
            least = min(usual_duels, max(trial.duels_to_show_a_total_leak, _LEAST_AT_FULL_SIZE))
            trial.usual_duels = max(usual_duels * self.subject.synthetic_rows // full_size, least)
        if must_catch and first_of_kind and pair_kind in (DEEP, self.only_kind):
            needed = (trial.reach.runs_for(must_catch) or 0) // 2
            trial.usual_duels = max(usual_duels, min(needed, trial.most_duels))
        return trial

    @property
    def _deep_duels(self) -> int:
        """For the pair on which faint or rare leaks are sought."""
        most = self.most_runs // 2
        return max(most // 4, min(most, 2000))

    def _usual_duels(self, pair_kind: str) -> int:
        """What a pair gets if nothing on it looks promising."""
        most = self.most_runs // 2
        if pair_kind == DEEP and not self.only_leads:
            return self._deep_duels
        return max(most // (16 if self.only_kind or self.only_leads else 64), min(most, 100))
