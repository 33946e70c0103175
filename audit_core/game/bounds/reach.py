"""How large a leak some runs would have caught, as a multiple of the claim, and how many runs a smaller one needs.

A multiple is of μ under a claim in μ or ρ, and of ε under one in (ε, δ). The leak is that of Gaussian noise or, where
δ is 0, of Laplace noise. All of it assumes that the attack's score shows the whole leak.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from audit_core.errors import check_between
from audit_core.game.bounds import claim_test, sequential
from audit_core.privacy import conversions
from audit_core.privacy.claims import Claim

_ROUND_DUELS = sorted({lead * 10**power for lead in range(10, 100) for power in range(7)})
_LARGEST_EPSILON = 60.0


def check_must_catch(ratio: float | None) -> None:
    """A leak within the claim is none, so it can never be caught."""
    if ratio is not None:
        check_between("must-catch", ratio, 1.001, 1000)


@dataclass(frozen=True)
class Reach:
    """The least multiple of `claim` that a test of this `level` catches with probability POWER."""

    claim: Claim
    level: float
    is_sequential: bool
    scored_share: float = 1.0  # of the runs; the others train the attack

    def multiple(self, duels: int) -> float | None:
        """After this many runs a side. None if no leak of that shape would be caught."""
        claim, scored = self.claim, round(duels * self.scored_share)
        if scored < 1:
            return None
        if not claim.delta:
            return self._laplace_multiple(scored)
        if self.is_sequential:
            mu = sequential.detectable_mu(claim, scored, self.level)
        else:
            mu = claim_test.detectable_mu(claim, scored, scored, self.level)
        if mu is None:
            return None
        if claim.kind == "approx":
            return conversions.epsilon_from_mu(mu=mu, delta=claim.delta) / claim.epsilon
        return mu / claim.mu_implied

    def runs_for(self, multiple: float) -> int | None:
        """The runs, both sides together, that would catch this multiple. None if no game could be that long."""
        at = bisect_left(_ROUND_DUELS, True, key=lambda duels: (self.multiple(duels) or np.inf) <= multiple)
        return 2 * _ROUND_DUELS[at] if at < len(_ROUND_DUELS) else None

    def _laplace_multiple(self, duels: int) -> float | None:
        catches: Callable[[Claim, float, int, float], bool]
        catches = sequential.catches_laplace if self.is_sequential else claim_test.catches_laplace

        def side(epsilon: float) -> float:
            return 1.0 if catches(self.claim, epsilon, duels, self.level) else -1.0

        if self.claim.epsilon >= _LARGEST_EPSILON or side(_LARGEST_EPSILON) < 0:
            return None
        least = brentq(side, self.claim.epsilon, _LARGEST_EPSILON, rtol=1e-4)
        return float(least) / self.claim.epsilon
