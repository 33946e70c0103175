"""The frequentist test of a claim: ranks for a leak in every run, tails for a rare and total one."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import bdtri, ndtr, ndtri

from audit_core.arrays import Floats, Ints
from audit_core.game.analysis import FALSE_ALARMS
from audit_core.game.bounds.at_threshold import mu_from_errors, rate_upper
from audit_core.game.bounds.rank import WrongShare
from audit_core.game.bounds.scores import Scores, tail_ranks
from audit_core.privacy.claims import Claim
from audit_core.privacy.curves import FPR_NODES

POWER = 0.8
# Half of the false alarms go to the ranks and half to the tails.
_RANK_SHARE = 0.5 / 2  # two directions
_TAIL_SHARE = 0.5 / 4  # two tails in two directions
_NORMAL_FROM = 200  # runs on the smaller side


@dataclass(frozen=True, kw_only=True)
class RankEvidence:
    """The two sides' scores are further apart than the claim allows, by a Mann–Whitney test against its curve."""

    auc: float
    auc_allowed: float
    p_value: float


@dataclass(frozen=True, kw_only=True)
class TailEvidence:
    """Scores beyond a threshold are commoner on one side than the claim allows, by Clopper–Pearson limits."""

    side: str  # "above" or "below"
    threshold: float
    count_out: int
    runs_out: int
    count_in: int
    runs_in: int
    rate_at_least: float  # of the event, on the side where it is commoner
    rate_allowed: float
    mu_at_least: float


@dataclass(frozen=True, kw_only=True)
class BettingEvidence:
    """The sequential test's stake reached its line, after so many pairs of runs."""

    pairs: int
    odds: float  # what a stake of 1 had grown to


Refutation = RankEvidence | TailEvidence | BettingEvidence


@dataclass(frozen=True, kw_only=True)
class ClaimTest:
    """What came of testing a claim: any `evidence` against it, and whether the runs could have given some.

    `advertised_broken` says whether even the plain (ε, δ) was shown broken, which is weaker than a gdp or zcdp claim.
    `detectable_mu` and `detectable_share` are the least leaks that the test would catch with probability POWER: a
    Gaussian separation, and a share of runs that give the target away. None means that it would catch no such leak.
    """

    evidence: tuple[Refutation, ...] = ()
    catches_total_leak: bool = False
    advertised_broken: bool = False
    detectable_mu: float | None = None
    detectable_share: float | None = None


def judge(scores: Scores, claim: Claim, level: float = FALSE_ALARMS) -> ClaimTest:
    """Test `claim` on scores that were fixed without seeing these runs, with at most `level` false alarms."""
    evidence, sizes = evidence_against(scores, claim, level), scores.sizes
    return ClaimTest(
        evidence=evidence,
        catches_total_leak=catches_total_leak(claim, *sizes, level),
        # Asked only after a violation, so it adds no false alarms.
        advertised_broken=bool(evidence and evidence_against(scores, replace(claim, kind="approx"), level)),
        detectable_mu=detectable_mu(claim, *sizes, level),
        detectable_share=_detectable_share(claim, *sizes, level),
    )


def evidence_against(scores: Scores, claim: Claim, level: float = FALSE_ALARMS) -> tuple[Refutation, ...]:
    """What the ranks and the tails show against `claim`. If it holds: nothing, with probability 1 − `level` or more.

    A score is post-processing, so its ROC lies within the claim's curve. The ranks test the area under it, and the
    tails single points of it. Their levels add up to `level`, so a union bound covers them all.
    """
    found = (
        _rank_evidence(scores, claim, level * _RANK_SHARE),
        _tail_evidence(scores, claim, level * _TAIL_SHARE),
    )
    return tuple(evidence for evidence in found if evidence)


def catches_total_leak(claim: Claim, n_out: int, n_in: int, level: float = FALSE_ALARMS) -> bool:
    """Whether so many runs would show a violation if every one of them gave the target away."""
    return bool(evidence_against(Scores(np.zeros(n_out), np.ones(n_in)), claim, level))


def _rank_p(share: float, claim: Claim, n_out: int, n_in: int) -> float:
    """The chance of so small a `share` of wrong pairs if the ROC is the claim's own curve, the best that it allows.

    Hoeffding's bound holds at every size. The normal approximation is sharper, and is used only with many runs.
    """
    law = WrongShare.on_curve(claim.fnr_at_nodes, n_out, n_in)
    if law.smaller_side < _NORMAL_FROM:
        return law.hoeffding_p(share)
    return min(law.hoeffding_p(share), law.normal_p(share + 0.5 / (n_out * n_in)))


def _rank_evidence(scores: Scores, claim: Claim, level: float) -> RankEvidence | None:
    n_out, n_in = scores.sizes
    share = scores.wrong_pairs() / (n_out * n_in)
    p_value = _rank_p(min(share, 1 - share), claim, n_out, n_in)
    if p_value > level:
        return None
    allowed = 1 - WrongShare.on_curve(claim.fnr_at_nodes, n_out, n_in).mean
    return RankEvidence(auc=1 - share, auc_allowed=allowed, p_value=p_value)


@lru_cache(maxsize=256)
def _tail_plan(claim: Claim, n_rare: int, level: float) -> tuple[Ints, Floats, Floats, float]:
    """Thresholds sit at the 1st, 2nd, 4th, … highest score of the side where the event is rare.

    The ranks are fixed beforehand, so each has an exact limit on that side's rate, and the count
    on the other side is binomial given the threshold. Each of those limits gets an equal share.
    """
    ranks = tail_ranks(n_rare)
    each = level / (2 * len(ranks))
    rare_rates = rate_upper(ranks - 1, n_rare, each)
    return ranks, rare_rates, claim.least_fnr(rare_rates), each


def _tail_evidence(scores: Scores, claim: Claim, level: float) -> TailEvidence | None:
    found = []
    for side, sign, signed in (("above", 1, scores), ("below", -1, scores.negated())):
        for rare_first in (signed, signed.swapped()):
            n_rare, n_common = rare_first.sizes
            ranks, rare_rates, least_misses, each = _tail_plan(claim, n_rare, level)
            thresholds = rare_first.outs[-ranks]
            misses = rate_upper(n_common - rare_first.above(thresholds)[1], n_common, each)
            for step in np.flatnonzero(misses < least_misses):
                counts = signed.counts(thresholds[step])
                found.append(
                    TailEvidence(
                        side=side,
                        threshold=float(sign * thresholds[step]),
                        count_out=counts.fp,
                        runs_out=len(scores.outs),
                        count_in=counts.tp,
                        runs_in=len(scores.ins),
                        rate_at_least=float(1 - misses[step]),
                        rate_allowed=float(1 - least_misses[step]),
                        mu_at_least=mu_from_errors(fpr=rare_rates[step], fnr=misses[step]),
                    )
                )
    return max(found, key=lambda evidence: evidence.mu_at_least, default=None)


def detectable_mu(claim: Claim, n_out: int, n_in: int, level: float = FALSE_ALARMS) -> float | None:
    """The least Gaussian separation of the scores that the rank test catches with probability POWER."""

    def excess(mu: float) -> float:
        law = WrongShare.gaussian(mu, n_out, n_in)
        return _rank_p(min(law.mean + ndtri(POWER) * law.sd, 1.0), claim, n_out, n_in) - level * _RANK_SHARE

    return float(brentq(excess, 0, 15, xtol=1e-6)) if excess(15) < 0 else None


def rank_power(claim: Claim, mus: Floats, duels: int, level: float = FALSE_ALARMS) -> Floats:
    """For each Gaussian separation in `mus`, the probability that the rank test catches it in so many pairs of runs."""

    def excess(share: float) -> float:
        return _rank_p(share, claim, duels, duels) - level * _RANK_SHARE

    if excess(0) >= 0:
        return np.zeros(len(mus))
    most_wrong = brentq(excess, 0, 0.5, xtol=1e-10)
    laws = [WrongShare.gaussian(min(mu, 15), duels, duels) for mu in mus]
    return np.array([ndtr((most_wrong - law.mean) / max(law.sd, 1e-12)) for law in laws])


def catches_laplace(claim: Claim, epsilon: float, duels: int, level: float) -> bool:
    """Whether the rank test catches Laplace noise that spends this ε, with probability POWER."""
    rates, odds = FPR_NODES, np.exp(epsilon)
    misses = np.select(
        [rates < 0.5 / odds, rates < 0.5], [1 - odds * rates, 1 / (4 * odds * rates)], (1 - rates) / odds
    )
    law = WrongShare.on_curve(misses, duels, duels)
    return _rank_p(min(law.mean + ndtri(POWER) * law.sd, 1.0), claim, duels, duels) <= level * _RANK_SHARE


def _detectable_share(claim: Claim, n_out: int, n_in: int, level: float) -> float | None:
    """The least share of runs that must give the target away for the tails to show it with probability POWER."""
    _, _, least_misses, each = _tail_plan(claim, n_out, level * _TAIL_SHARE)

    def is_violation(hits: int) -> bool:
        return bool(rate_upper(n_in - hits, n_in, each) < least_misses[0])

    needed = bisect_left(range(n_in + 1), True, key=is_violation)
    return float(bdtri(needed - 1, n_in, 1 - POWER)) if needed <= n_in else None
