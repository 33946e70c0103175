"""The tests of a hunt that have decided, and the distinct leaks among them."""

from dataclasses import dataclass, field

from audit_core.game.observe.aspects import Channel
from audit_core.questions.hunt.diagnosis import diagnose
from audit_core.questions.hunt.findings import Proof, distinct
from audit_core.questions.hunt.trial import Trial

# A leak in the model stands whatever the rows show. Whether they show it too is asked at this level.
_LEVEL_FOR_ROWS = 0.02


@dataclass(eq=False)
class Decisions:
    """One thread may call `update` while others read."""

    findings: list[Proof] = field(default_factory=list)  # one for each leak
    _decided: dict[tuple[Trial, Channel], Proof] = field(default_factory=dict, repr=False)

    @property
    def runs_to_verdict(self) -> int | None:
        """The runs of the whole hunt after which a violation was first certain."""
        return min((each.found_after for each in self._decided.copy().values() if each.breaks_claim), default=None)

    @property
    def leaking_kinds(self) -> set[str]:
        """The kinds of pair on which some test has decided, whether or not its finding was a new one."""
        return {trial.pair_kind for trial, _ in self._decided.copy()}

    def open_channels(self, trial: Trial) -> list[Channel]:
        """Those whose test has not decided, and in which a leak would be a new one."""
        return [
            channel
            for channel in trial.attacks
            if (trial, channel) not in self._decided
            and not any(each.explains(trial, channel) for each in self.findings)
        ]

    def update(self, trial: Trial, runs_so_far: int) -> None:
        """Let this trial's tests bet on its new runs. `runs_so_far` counts those of the whole hunt."""
        channels = self.open_channels(trial)
        trial.catch_up(channels)
        for channel in reversed(channels):  # the rows last, since a deeper finding lowers their line
            if not trial.attacks[channel].test.decided_at:
                continue
            found_after = runs_so_far
            if channel == Channel.ROWS:
                deeper = [each for each in self.findings if each.trial is trial and each.may_show_in_rows]
                found_after = min((each.found_after for each in deeper), default=runs_so_far)
            finding = self._decided[trial, channel] = diagnose(trial, channel, found_after=found_after)
            if finding.may_show_in_rows:
                trial.attacks[Channel.ROWS].test.lower_line(_LEVEL_FOR_ROWS)
        self.findings = distinct(self._decided.values())
