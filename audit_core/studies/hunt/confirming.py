"""Confirming: an exact test of a screened event on runs that screening never saw."""

from dataclasses import dataclass

import numpy as np

from audit_core.bounds.at_threshold import error_limits, mu_from_errors
from audit_core.bounds.rank import WrongShare, rank_bound
from audit_core.bounds.scores import Counts, Scores
from audit_core.bounds.verdict import evidence_against
from audit_core.game.runs import Runs
from audit_core.privacy.claims import Claim
from audit_core.studies.hunt.screening import Candidate, promise

# In standard errors beyond the claim.
_NEEDED_AT_LAST = 4.5
_BAD_LUCK = 2.0


@dataclass(frozen=True, kw_only=True)
class Confirmed:
    count_out: int
    count_in: int
    runs_each: int
    mu_at_least: float
    confidence: float


def confirm(candidate: Candidate, runs: Runs, claim: Claim, level: float) -> Confirmed | None:
    """None with probability at least 1 − `level` if the claim holds."""
    happened, each = candidate.happens(runs), len(runs) // 2
    count_out, count_in = int(happened[~runs.member].sum()), int(happened[runs.member].sum())
    if candidate.score:
        scores = _scores(candidate, runs)
        if not (evidence := evidence_against(scores, claim, level)):
            return None
        by_rank = [rank_bound(side, 1 - level / 2) for side in (scores, scores.swapped())]
        mu = max(*by_rank, *(getattr(item, "mu_at_least", 0.0) for item in evidence))
    else:
        rare, common = sorted((count_out, count_in))
        # Half of the level for each side that might be the commoner.
        fpr, fnr = error_limits(Counts(tp=common, fn=each - common, fp=rare, tn=each - rare), level / 2)
        if fnr >= claim.least_fnr(fpr):
            return None
        mu = mu_from_errors(fpr=fpr, fnr=fnr)
    return Confirmed(count_out=count_out, count_in=count_in, runs_each=each, mu_at_least=mu, confidence=1 - 2 * level)


def worth_more_runs(candidate: Candidate, runs: Runs, claim: Claim, most_runs: int) -> bool:
    """Giving up early can only miss a leak; it cannot raise a false alarm."""
    if candidate.score:
        scores = _scores(candidate, runs)
        law = WrongShare.on_curve(claim.fnr_at_nodes, *scores.sizes)
        beyond = (law.mean - scores.wrong_pairs() / np.prod(scores.sizes)) / law.sd
    else:
        beyond = promise(candidate.happens(runs)[np.newaxis], runs.member, claim)[0]
    # A leak that the last look could confirm would show this much by now.
    return bool(beyond > _NEEDED_AT_LAST * (len(runs) / most_runs) ** 0.5 - _BAD_LUCK)


def _scores(candidate: Candidate, runs: Runs) -> Scores:
    assert candidate.score
    scores = candidate.score(runs)
    return Scores.of(scores[~runs.member], scores[runs.member])
