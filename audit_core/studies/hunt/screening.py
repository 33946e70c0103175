"""Screening: from one set of runs, the few events worth testing on fresh ones. It proves nothing itself."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from audit_core.arrays import Bools, Floats
from audit_core.attacks.classifiers import linear
from audit_core.game.runs import Runs
from audit_core.privacy.claims import Claim
from audit_core.privacy.curves import FPR_NODES
from audit_core.studies.hunt.observables import aspect_of, words_of

_LEAST_PROMISE = 1.5  # standard errors beyond the claim
_LEAST_ONE_SIDED = 0.25
_SAME_EVENT = 0.9  # share of runs on which two events agree
_MOST_THRESHOLDS = 40
_RELATIONS: dict[str, np.ufunc] = {"at least": np.greater_equal, "at most": np.less_equal, "exactly": np.equal}
# The aspect of a weighted sum, the aspect whose observables it sums, and those in words.
_SUMS = (
    ("counts", "values", "counts in the synthetic rows"),
    ("measurements", "measurements", "released numbers"),
)


@dataclass(frozen=True)
class Candidate:
    aspect: str
    words: str
    happens: Callable[[Runs], Bools]
    score: Callable[[Runs], Floats] | None = None  # for a faint leak in every run, which ranks test better


@dataclass(frozen=True)
class _Event:
    name: str
    relation: str
    value: float

    def of(self, values: Floats) -> Bools:
        return _RELATIONS[self.relation](values, self.value)

    def __call__(self, runs: Runs) -> Bools:
        return self.of(runs.columns([self.name])[:, 0])

    def __str__(self) -> str:
        aspect, words = aspect_of(self.name), words_of(self.name)
        if words.endswith("?"):
            return words[:-1]
        if aspect == "repeated output":
            return f"{words} is one particular table, which came up again and again"
        if aspect == "float bits":
            return f"{words} is no multiple of 2^{self.value + 1:g}"
        return f"{words} is {self.relation} {self.value:.6g}"


def _events(name: str, values: Floats) -> Iterator[_Event]:
    if words_of(name).endswith("?"):
        yield _Event(name, "exactly", 1)
        return
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    if aspect_of(name) != "float bits":
        commonest = np.argsort(-counts, kind="stable")[:3]
        yield from (_Event(name, "exactly", distinct[at]) for at in commonest if counts[at] > 1)
    if aspect_of(name) != "repeated output":
        for threshold in distinct[:: len(distinct) // _MOST_THRESHOLDS + 1]:
            yield _Event(name, "at most", threshold)
            if aspect_of(name) != "float bits":
                yield _Event(name, "at least", threshold)


def promise(happened: Bools, member: Bools, claim: Claim) -> Floats:
    """For each row of `happened`, roughly how many standard errors its rates lie beyond the claim."""
    sizes = np.array([np.sum(~member), np.sum(member)])[:, np.newaxis]
    rates = (np.array([happened[:, ~member].sum(axis=1), happened[:, member].sum(axis=1)]) + 0.3) / (sizes + 0.6)
    low, high = np.sort(rates, axis=0)
    # The curve is symmetric. Read it where it is flat, so that the noisier rate is not magnified.
    small, large = np.sort([low, 1 - high], axis=0)
    gap = np.interp(large, FPR_NODES, claim.fnr_at_nodes) - small
    slope = np.interp(large, FPR_NODES[1:], -np.diff(claim.fnr_at_nodes) / (np.diff(FPR_NODES) + 1e-300))
    return gap / np.sqrt((small * (1 - small) + slope**2 * large * (1 - large)) / sizes.min())


def _best_event(runs: Runs, aspect: str, claim: Claim, always_released: bool) -> _Event | None:
    columns = [(name, runs.values[:, at]) for at, name in enumerate(runs.names) if aspect_of(name) == aspect]
    if always_released:
        columns = [(name, values) for name, values in columns if not np.isnan(values[~runs.failed]).any()]
    events = [(event, event.of(values)) for name, values in columns for event in _events(name, values)]
    if not events:
        return None
    happened = np.array([happened for _, happened in events])
    promises, one_sided = promise(happened, runs.member, claim), _one_sided_share(happened, runs.member)
    if promises.max() > _LEAST_PROMISE:
        return events[int(np.argmax(promises))][0]
    # A large ε allows rates so near 0 that these few runs cannot look beyond the claim, even in a total leak.
    return events[int(np.argmax(one_sided))][0] if one_sided.max() >= _LEAST_ONE_SIDED else None


def _one_sided_share(happened: Bools, member: Bools) -> Floats:
    """How far apart each event's two rates are, if one of them is 0 or 1."""
    rates = np.array([happened[:, side].mean(axis=1) for side in (~member, member)])
    return np.where((rates % 1 == 0).any(axis=0), np.ptp(rates, axis=0), 0)


def _weighted_sum(runs: Runs, aspect: str, summed: str, words: str, seed: int, sparse: bool) -> Candidate | None:
    names = [
        name
        for name, values in zip(runs.names, runs.values.T, strict=True)
        if aspect_of(name) == summed and np.isfinite(values).mean() > 0.9
    ]
    if not names:
        return None

    def inputs(some: Runs) -> Floats:
        return np.clip(some.columns(names), -1e30, 1e30)

    trained = linear(inputs(runs), runs.member, seed, sparse=sparse)
    middle = np.median(trained.score(inputs(runs)))
    return Candidate(
        aspect,
        f"a weighted sum of the {words} is above its median",
        happens=lambda fresh: trained.score(inputs(fresh)) > middle,
        score=lambda fresh: trained.score(inputs(fresh)),
    )


def screen(runs: Runs, claim: Claim, aspects: list[str], *, weighted_sums: bool, seed: int) -> list[Candidate]:
    """The most promising event of each aspect, unless an earlier aspect already shows the same thing."""
    candidates: list[Candidate] = []
    for aspect in aspects:
        # If selection leaks, a number that is released only when it is selected echoes that.
        selection_leaks = any(earlier.aspect == "graph" for earlier in candidates)
        if event := _best_event(runs, aspect, claim, always_released=selection_leaks):
            agreements = [np.mean(event(runs) == earlier.happens(runs)) for earlier in candidates]
            if all(max(share, 1 - share) < _SAME_EVENT for share in agreements):
                candidates.append(Candidate(aspect, str(event), event))
    if weighted_sums:
        sums = (_weighted_sum(runs, *kind, seed, sparse) for kind in _SUMS for sparse in (True, False))
        candidates += filter(None, sums)
    return candidates
