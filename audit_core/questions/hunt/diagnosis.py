"""From a test that has decided to a Proof: which event shows the leak, and what kind of leak that is."""

import numpy as np

from audit_core.arrays import Floats
from audit_core.game.attacks.online import enriched
from audit_core.game.observe.aspects import Aspect, Channel
from audit_core.game.observe.features import LEARNED, RAISED, SAVED_ROW_COUNT, SAVED_VALUE, kind_of
from audit_core.game.observe.observer import shows_row_count
from audit_core.game.observe.runs import Runs
from audit_core.questions.hunt.events import FeatureEvent, plainest_event
from audit_core.questions.hunt.false_alarms import level_of_bounds
from audit_core.questions.hunt.findings import UNSPECIFIC, Proof
from audit_core.questions.hunt.trial import Trial
from audit_core.subjects.leaks import LeakKind

_NEARLY_ALWAYS = 0.9
_CLEAR_DIFFERENCE = 3.0  # standard errors
# Every other aspect shows the kind of leak of the same name.
_KIND_SHOWN_BY = {Aspect.REPEATED_NUMBERS: LeakKind.REPEATED_OUTPUT, Aspect.FILES: LeakKind.FILE_CONTENTS}


def diagnose(trial: Trial, channel: Channel, *, found_after: int) -> Proof:
    """The finding of the test on this channel. `found_after` is the runs of the whole hunt so far."""
    attack, pair = trial.attacks[channel], trial.pair
    runs, played = attack.seen, trial.play.runs(2 * attack.test.duels)
    # A failure now and then is no refusal, and must not excuse a leak in the other runs.
    refused = pair.outside_domain and played.failed[played.member].mean() >= _NEARLY_ALWAYS
    names = list(runs.names)
    if refused:  # all that a refused record leaves unreleased would look like a leak
        runs, channel = enriched(played, None, probe=False), Channel.ROWS
        names = [name for name in runs.names if kind_of(name) is RAISED]
    elif channel == Channel.FLOAT_BITS:  # a learned score would only say that one of several numbers has odd bits
        names = [name for name in names if kind_of(name) is not LEARNED]
    event = plainest_event(runs, trial.claim, names)
    aspect, kind = _classified(event, channel, runs)

    bounds = [
        each.test.bounds(level_of_bounds(trial.share, decided))
        for decided, each in trial.attacks.items()
        if each.test.decided_at
    ]
    shows_size = trial.pair_kind == "boundary" or event.feature.kind is SAVED_ROW_COUNT or shows_row_count(played, pair)
    happened = event.happens(runs)
    return Proof(
        trial=trial,
        channel=channel,
        aspect=aspect,
        kind=kind,
        event=event,
        count_out=int(happened[0::2].sum()),
        count_in=int(happened[1::2].sum()),
        runs_each=len(runs) // 2,
        mu_at_least=max(mu for mu, _ in bounds),
        epsilon_at_least=max(epsilon for _, epsilon in bounds),
        found_after=found_after,
        breaks_claim=not refused,
        needs_other_size=pair.substitute is None and kind not in UNSPECIFIC and shows_size,
        echoes_size=kind == LeakKind.FLOAT_BITS and _echoes_size(event, runs, played),
    )


def _classified(event: FeatureEvent, channel: Channel, runs: Runs) -> tuple[Aspect, LeakKind]:
    aspect = event.feature.kind.aspect
    if event.feature.kind is LEARNED:
        aspect = Aspect.VALUES if channel == Channel.ROWS else Aspect.MEASUREMENTS
    if event.feature.kind is SAVED_VALUE:
        return aspect, LeakKind.SAVED_VALUES
    if channel == Channel.FLOAT_BITS and event.is_mere_existence:  # the number tells, and not its bits
        return Aspect.MEASUREMENT_SHAPE, LeakKind.MEASUREMENT_SHAPE
    if aspect in (Aspect.VALUES, Aspect.MEASUREMENTS) and _varies_alike(event.values(runs)):
        return (Aspect.COUNTS if channel == Channel.ROWS else aspect), LeakKind.TOO_LITTLE_NOISE
    return aspect, _KIND_SHOWN_BY.get(aspect) or LeakKind[aspect.name]


def _varies_alike(values: Floats) -> bool:
    """As a noisy number does, whose two sides overlap."""
    outs, ins = (side[~np.isnan(side)] for side in (values[0::2], values[1::2]))
    return min(len(np.unique(outs)), len(np.unique(ins))) > 2 and outs.min() < ins.max() and ins.min() < outs.max()


def _echoes_size(event: FeatureEvent, runs: Runs, played: Runs) -> bool:
    """Whether the bits tell the sides apart only because larger floats are coarser.

    Among numbers of the same sign and power of two, the event is then as common on either side. This is the
    Mantel–Haenszel test of that.
    """
    numbers, happened = played.columns([event.feature.of])[:, 0], event.happens(runs)
    sizes = 3 * np.frexp(np.nan_to_num(numbers))[1] + np.sign(np.nan_to_num(numbers))
    surplus, variance = 0.0, 0.0
    for size in np.unique(sizes):
        here, members = happened[sizes == size], runs.member[sizes == size]
        if len(here) > 1:
            surplus += here[members].sum() - here.mean() * members.sum()
            variance += here.var() * members.var() * len(here) ** 2 / (len(here) - 1)
    return bool(surplus**2 <= _CLEAR_DIFFERENCE**2 * variance)
