"""The search for the pair of tables on which MST's or AIM's selection leaks most.

Noisy counts leak alike on every pair. Selection leaks only where the target moves the scores of marginals that are
near a tie, and in opposite directions. The search plays the simulated engine on a stream of its own, so it never sees
a run that an audit judges.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product

import numpy as np

from audit_core.checks import InputError, check_count
from audit_core.game.streams import Stream, generator_for
from audit_core.privacy.claims import ADD_REMOVE, REPLACE
from audit_core.subjects.base import Subject
from audit_core.subjects.marginals.evidence import SELECTION
from audit_core.subjects.marginals.subject import MarginalSubject
from audit_core.subjects.releases import LIKELIHOOD_RATIO, REVEALED, Batch
from audit_core.tables.pair import Pair, worst_case

MOST_COLUMNS = 6
_FIRST_RUNS, _FINALISTS = 150, 2
_SIZES = (6, 60)  # of each group of rows, in units of 1/μ: noise about as large as the counts, and far smaller


def _candidates(columns: int, mu: float, relation: str) -> Iterator[Pair]:
    """Rows of zeros and a second kind of row, with a target. Columns are alike, so only how many are ones matters."""
    paper = worst_case(columns=columns, relation=relation)
    yield paper
    for size, ones, (inside, outside) in product(
        _SIZES, {columns, columns - 1, 2} - {1}, product(range(columns + 1), repeat=2)
    ):
        if inside <= ones // 2 + 1 and inside <= ones and outside <= min(columns - ones, 1):
            count, places = int(np.clip(size / mu, 1, 20_000)), np.arange(columns)
            other, target = places < ones, (places < inside) | ((places >= ones) & (places < ones + outside))
            written = ["".join(map(str, row.astype(int))) for row in (other & False, other, target)]
            words = f"{count:,} rows of {written[0]} and {count:,} of {written[1]}; the target is {written[2]}"
            replaces = relation == REPLACE
            yield Pair.around(
                paper.schema,
                np.repeat([other & False, other], count, axis=0),
                target,
                words + ", in place of its opposite" * replaces + ". A search found this pair",
                substitute=~target if replaces else None,
            )


def _leak(subject: Subject, pair: Pair, runs: int, seed: int, turn: int) -> float:
    """About μ² of the selections alone: a faint leak's log-likelihood ratio has that variance."""
    batch = subject.player(pair).release(0, runs, generator_for(seed, Stream.SEARCH, scope=pair.digest, place=(turn,)))
    assert isinstance(batch, Batch)
    ratios = [values for name, values in batch.derived.items() if name.startswith(REVEALED + SELECTION)]
    return float(np.var(np.sum(ratios, axis=0) if ratios else batch.derived[LIKELIHOOD_RATIO]))


@lru_cache(maxsize=64)
def _search(twin: MarginalSubject, columns: int, relation: str, seed: int) -> Pair:
    """Successive halving: each turn keeps the better third, and gives each survivor more runs."""
    pairs, runs, turn = list(_candidates(columns, twin.claim(ADD_REMOVE).mu_implied, relation)), _FIRST_RUNS, 0
    while len(pairs) > 1:
        pairs.sort(key=lambda pair: -_leak(twin, pair, runs, seed, turn))
        pairs, runs, turn = (
            pairs[: max(len(pairs) // 3, _FINALISTS if len(pairs) > _FINALISTS else 1)],
            3 * runs,
            turn + 1,
        )
    return pairs[0]


def searched_pair(subject: Subject, *, columns: int = 3, relation: str = ADD_REMOVE, seed: int = 0) -> Pair:
    check_count("With a searched pair, columns", columns, 2, MOST_COLUMNS)
    twin = subject.twin(worst_case(columns=columns, relation=relation))
    if not isinstance(twin, MarginalSubject) or twin.graph != "adaptive":
        raise InputError(
            "A pair can be searched only for the whole of MST or AIM: an adaptive graph, with a given domain."
        )
    return _search(twin, columns, relation, seed)
