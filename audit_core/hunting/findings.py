"""From a test that has decided to a Finding: the plainest event that shows the leak, and one Finding for each cause."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from audit_core.arrays import Bools, Floats
from audit_core.attacks.online import LEARNED, RAISED, enriched
from audit_core.bounds import events
from audit_core.bounds.sequential import hindsight
from audit_core.hunting import aspects
from audit_core.hunting.aspects import ASPECTS, CHANNELS, FILES, FLOAT_BITS, NOISE, ROWS
from audit_core.hunting.trial import Trial
from audit_core.observe.names import FINGERPRINT, STATEMENT, key_of, meaning_of, plainness
from audit_core.observe.observer import shows_row_count
from audit_core.observe.runs import Runs
from audit_core.tables.battery import TRAITS
from audit_core.tables.pair import Pair

CONFIDENCE = 0.9
_NEARLY_AS_GOOD, _NEARLY_ALWAYS = 0.6, 0.9
_RAW_VALUES = "measured_file_holds_target_in_"
_COUNTS = ("number of", "count of")
_WHEREVER = ("repeated output", "row count")  # causes that show on any pair, in any channel


@dataclass(frozen=True)
class Event:
    """A feature lies from `low` to `high`."""

    name: str
    low: float
    high: float

    def happens(self, runs: Runs) -> Bools:
        values = runs.columns([self.name])[:, 0]
        return (values >= self.low) & (values <= self.high)

    def words(self, *, private: bool) -> str:
        if self.name.startswith(RAISED):
            return f"the run raises {self.name.removeprefix(RAISED).removeprefix('raised ')}"
        if self.name.startswith(LEARNED):
            return "a learned score of all these numbers is high"
        meaning = meaning_of(self.name)
        words, low, high = meaning.words, self.low, self.high
        if meaning.form == STATEMENT:
            return words
        if math.isinf(low) and math.isinf(high):
            return (
                f"{words.replace('the number of times that ', '')}"
                if meaning.aspect == "graph"
                else f"{words} exists at all"
            )
        if meaning.form == FINGERPRINT:
            return f"{words} is one and the same, run after run"
        if meaning.aspect == "float bits":
            return f"{words} is no multiple of 2^{math.floor(high) + 1}"
        if any(word in words for word in _COUNTS):
            low, high = np.ceil(low), np.floor(high)
            if (low, high) == (1, math.inf) and key_of(self.name) == _RAW_VALUES:
                return words.replace("the number of times that ", "")
        elif private:  # a threshold may be somebody's value
            return f"{words} is {'high' if math.isinf(high) else 'low' if math.isinf(low) else 'in a certain range'}"
        if low == high:
            return f"{words} is exactly {low:.5g}"
        if math.isinf(low) or math.isinf(high):
            return f"{words} is at least {low:.5g}" if math.isinf(high) else f"{words} is at most {high:.5g}"
        return f"{words} is between {low:.5g} and {high:.5g}"


@dataclass(frozen=True)
class OnStock:
    """What the untouched library showed of a finding's event."""

    confirmed: bool
    count_out: int
    count_in: int
    runs_each: int
    out_of_time: bool = False


@dataclass(eq=False, kw_only=True)
class Finding:
    trial: Trial = field(repr=False)
    channel: str
    aspect: str
    cause: str
    event: Event
    count_out: int
    count_in: int
    runs_each: int
    mu_at_least: float
    epsilon_at_least: float
    found_after: int  # runs of the whole hunt
    breaks_claim: bool  # a generator that refuses a record outside its domain has promised nothing about that record
    needs_other_size: bool
    smallest: tuple[Pair, Event] | None = None
    on_stock: OnStock | None = None

    @property
    def visible_in(self) -> str:
        return aspects.MEASUREMENTS if self.channel == FLOAT_BITS else self.channel

    @property
    def may_show_in_rows(self) -> bool:
        return self.breaks_claim and self.channel in (aspects.MODEL, aspects.MEASUREMENTS) and self.cause != NOISE

    @property
    def remedy(self) -> str:
        pair, subject = self.trial.pair, self.trial.play.game.scenario.subject
        if pair.outside_domain and self.cause not in (*_WHEREVER, FILES, FLOAT_BITS):
            return aspects.CLIP
        return subject.remedy(self.cause, pair) or (
            aspects.MORE_NOISE if self.cause == NOISE else ASPECTS[self.aspect].remedy
        )

    def explains(self, trial: Trial, channel: str, cause: str = "") -> bool:
        """Whether a leak there, with that cause if it is known yet, would be taken for this one again."""
        same_pair, order = trial is self.trial, list(CHANNELS)
        if not self.breaks_claim:
            return trial.kind == self.trial.kind and (same_pair or cause == "exception")
        if self.cause in (FILES, FLOAT_BITS):
            return channel == self.channel
        if cause == FILES or (channel == FILES and not cause):
            return False
        if self.cause == NOISE:
            return cause == NOISE or (same_pair and channel != FLOAT_BITS and bool(cause or channel != ROWS))
        if self.cause in _WHEREVER and self.trial.kind not in ("boundary", "threshold"):
            return True
        if channel == FLOAT_BITS and not same_pair and not cause:
            return not TRAITS[self.trial.kind]
        return (
            TRAITS[self.trial.kind] <= TRAITS[trial.kind]
            and order.index(self.channel) <= order.index(channel)
            and (same_pair or cause != FLOAT_BITS or not TRAITS[self.trial.kind])
        )


def distinct(findings: Iterable[Finding]) -> list[Finding]:
    """One for each cause: that on the least special pair, in the most visible channel."""

    def rank(finding: Finding) -> tuple[object, ...]:
        trial, is_lesser = finding.trial, finding.cause in (NOISE, FLOAT_BITS)
        traits = -1 if is_lesser and trial.kind == "paper" else len(TRAITS[trial.kind])
        return is_lesser, trial.pair.outside_domain, traits, list(CHANNELS).index(finding.channel)

    kept: list[Finding] = []
    for finding in sorted(findings, key=rank):
        if not any(other.explains(finding.trial, finding.channel, finding.cause) for other in kept):
            kept.append(finding)
    return sorted(kept, key=lambda finding: (not finding.breaks_claim, list(CHANNELS).index(finding.channel)))


def plainest_event(runs: Runs, trial: Trial, names: list[str]) -> Event:
    """Of those nearly as telling as the best. `runs` alternate: out, in, out, in."""
    values, pairs = runs.columns(names), len(runs) // 2
    _, gains, found = hindsight(events.events_in(values[0::2], values[1::2]), pairs, trial.claim, most=10**5)
    best = gains.max(axis=1)

    def preference(at: int) -> tuple[object, ...]:
        name, kind = names[found.column[at]], found.kind[at]
        if name.startswith(LEARNED):
            return len(ASPECTS), -best[at]
        # If a number is released on one side only, that is the event, whatever its value.
        return (
            list(ASPECTS).index(aspects.aspect_of(name)),
            not name.startswith(RAISED),
            plainness(name),
            kind != events.EXISTS,
            -best[at],
        )

    telling = np.flatnonzero(best >= min(best.max(), _NEARLY_AS_GOOD * best.max()))
    usable = [
        at for at in telling if _can_be_told(names[found.column[at]], values[:, found.column[at]], found.kind[at])
    ]
    at = min(usable or telling, key=preference)
    name, low, high = names[found.column[at]], float(found.low[at]), float(found.high[at])
    column = values[:, found.column[at]]
    if name.startswith((RAISED, LEARNED)) or found.kind[at] == events.EXISTS:
        return Event(name, low, high)
    if meaning_of(name).form == STATEMENT:
        return Event(name, 1, 1)
    if meaning_of(name).form == FINGERPRINT:
        inside = column[(column >= low) & (column <= high)]
        return Event(name, inside[0], inside[0])
    return (
        Event(name, -math.inf, low if math.isinf(high) else high)
        if aspects.aspect_of(name) == "float bits"
        else Event(name, low, high)
    )


def _can_be_told(name: str, values: Floats, kind: int) -> bool:
    """A fingerprint has no order, so it shows something only by repeating."""
    if name.startswith((RAISED, LEARNED)) or meaning_of(name).form != FINGERPRINT:
        return True
    return bool(kind != events.EXISTS and not np.isnan(values).any() and len(np.unique(values)) <= 2)


def _varies_alike(values: Floats) -> bool:
    """As a noisy number does, whose two sides overlap."""
    outs, ins = (side[~np.isnan(side)] for side in (values[0::2], values[1::2]))
    return min(len(np.unique(outs)), len(np.unique(ins))) > 2 and outs.min() < ins.max() and ins.min() < outs.max()


def diagnose(trial: Trial, channel: str, *, hunt_level: float, found_after: int) -> Finding:
    attack, pair = trial.attacks[channel], trial.pair
    runs, played = attack.seen, trial.play.runs(2 * attack.test.pairs)
    # Of bits, a learned score only says that one of several numbers has odd ones.
    event = plainest_event(runs, trial, [n for n in runs.names if channel != FLOAT_BITS or not n.startswith(LEARNED)])
    learned = event.name.startswith(LEARNED)
    aspect = {ROWS: "values"}.get(channel, "measurements") if learned else aspects.aspect_of(event.name)
    cause = {"repeated numbers": "repeated output", "files": "file contents"}.get(aspect, aspect)
    if key_of(event.name) == _RAW_VALUES:
        cause = FILES
    elif channel == FLOAT_BITS and math.isinf(event.low) and math.isinf(event.high):  # the number, not its bits
        aspect = cause = "measurement shape"
    elif aspect in ("values", "measurements") and _varies_alike(runs.columns([event.name])[:, 0]):
        cause, aspect = NOISE, "counts" if channel == ROWS else aspect
    # A failure now and then is no refusal, and must not excuse a leak in the other runs.
    refused = pair.outside_domain and played.failed[played.member].mean() >= _NEARLY_ALWAYS
    if refused:  # all that a refused record leaves unreleased would look like a leak
        runs, channel, aspect, cause = enriched(played, None, probe=False), ROWS, "exception", "exception"
        event = plainest_event(runs, trial, [name for name in runs.names if name.startswith(RAISED)])
    happened = event.happens(runs)
    # Each test takes the same share of the bounds' level as of the verdict's, so that all the bounds hold together.
    tests = {name: each.test for name, each in trial.attacks.items() if each.test.decided_at}
    bounds = [test.bounds((1 - CONFIDENCE) * trial.level * CHANNELS[name] / hunt_level) for name, test in tests.items()]
    mu, epsilon = map(max, zip(*bounds, strict=True))
    return Finding(
        trial=trial,
        channel=channel,
        aspect=aspect,
        cause=cause,
        event=event,
        count_out=int(happened[0::2].sum()),
        count_in=int(happened[1::2].sum()),
        runs_each=len(runs) // 2,
        mu_at_least=mu,
        epsilon_at_least=epsilon,
        found_after=found_after,
        breaks_claim=not refused,
        needs_other_size=pair.substitute is None
        and cause not in (FILES, FLOAT_BITS, NOISE)
        and (trial.kind == "boundary" or "number of rows of" in event.name or shows_row_count(played, pair)),
    )
