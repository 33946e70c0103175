"""What ε buys: the error of a table's synthetic marginals beside the attacker's success, for the whole MST and AIM."""

import math
from collections.abc import Generator
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

from audit_core.arrays import Floats, Ints
from audit_core.game.streams import Stream, generator_for
from audit_core.privacy.accounting import EPSILON_RANGE
from audit_core.privacy.claims import Claim
from audit_core.scenario import Scenario
from audit_core.studies.repeats import Partial
from audit_core.subjects.base import MAX_SYNTHETIC_ROWS
from audit_core.subjects.marginals.sampling import count_by_run
from audit_core.subjects.releases import LIKELIHOOD_RATIO, Batch
from audit_core.subjects.simulated import Simulated
from audit_core.tables.pair import Pair

EPSILONS = (0.01, 0.03, 0.1, 0.3, 1.0, 2.0, 4.0, 10.0)
GENERATORS = ("mst", "aim")
_SECONDS_A_POINT, _RUNS_A_SIDE = 0.5, (10, 100)


def marginal_error(rows: Ints, table: Ints, sizes: tuple[int, ...]) -> Floats:
    """For each run, the total variation between its two-way marginals and the table's, averaged over all of them."""
    errors = []
    for first, second in combinations(range(len(sizes)), 2):
        synthetic, real = (
            count_by_run(codes[:, first].astype(int) * sizes[second] + codes[:, second], sizes[first] * sizes[second])
            / codes.shape[2]
            for codes in (rows, table.T[np.newaxis])
        )
        errors.append(np.abs(synthetic - real).sum(axis=1) / 2)
    return np.mean(errors, axis=0)


def scenarios(pair: Pair, delta: float) -> list[Scenario]:
    """The whole of MST and of AIM on this pair, at each of EPSILONS, with about as many synthetic rows as real ones."""
    rows = min(len(pair.values), MAX_SYNTHETIC_ROWS)
    return [
        Scenario(
            Simulated(generator=generator, graph="adaptive", epsilon=epsilon, delta=delta, synthetic_rows=rows), pair
        )
        for epsilon in EPSILONS
        for generator in GENERATORS
    ]


def trade_off(pair: Pair, delta: float, seed: int) -> Generator[Partial, None, None]:
    """Play each of the `scenarios`, and yield the rows so far: one for each ε and generator.

    `error` is the mean `marginal_error`, and 8 runs in 10 lie from `low` to `high`. `allowed` is the accuracy that the
    claim allows any attacker on any row; `measured` is what the best attacker reaches on this target.
    """
    rows, planned = [], scenarios(pair, delta)
    for scenario in planned:
        runs = int(np.clip(_SECONDS_A_POINT / 2 / (scenario.player.seconds_per_run or 1), *_RUNS_A_SIDE))
        errors, ratios = [], []
        for member in (0, 1):
            rng = generator_for(seed, Stream.DEMONSTRATE, scope=scenario.digest, place=(member,))
            batch = scenario.player.release(member, runs, rng)
            assert isinstance(batch, Batch)
            errors.append(marginal_error(batch.rows, pair.codes(member), pair.schema.sizes))
            ratios.append(batch.derived[LIKELIHOOD_RATIO])
        low, high = np.quantile(errors, [0.1, 0.9])
        rows.append(
            {
                "generator": scenario.subject.settings()["generator"],
                "epsilon": scenario.subject.epsilon,
                "error": np.mean(errors),
                "low": low,
                "high": high,
                "allowed": scenario.claim().best_accuracy,
                # Given a release, the best guess is right with its posterior probability.
                "measured": expit(np.abs(ratios)).mean(),
            }
        )
        yield Partial(pd.DataFrame(rows), len(rows), len(planned))


def epsilon_for_risk(*, accuracy: float, delta: float) -> float | None:
    """The largest ε whose zCDP guarantee holds every attacker to this accuracy; None if no ε is small enough."""

    def slack(log_epsilon: float) -> float:
        claim = Claim(kind="zcdp", epsilon=float(np.clip(math.exp(log_epsilon), *EPSILON_RANGE)), delta=delta)
        return float(claim.least_fnr(1 - accuracy)) - (1 - accuracy)

    low, high = np.log(EPSILON_RANGE)
    if slack(low) < 0:
        return None
    if slack(high) > 0:
        return EPSILON_RANGE[1]
    return math.exp(brentq(slack, low, high, xtol=1e-6))


def error_at(rows: pd.DataFrame, generator: str, epsilon: float) -> float | None:
    """A generator's error at `epsilon`, interpolated in log ε from the rows of `trade_off`; None beyond them."""
    own = rows[rows["generator"] == generator]
    if not own["epsilon"].min() <= epsilon <= own["epsilon"].max():
        return None
    return float(np.interp(math.log(epsilon), np.log(own["epsilon"]), own["error"]))
