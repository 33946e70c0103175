"""The search for the pair of tables on which MST's or AIM's selection leaks most.

Noisy counts leak alike on every pair. Selection leaks only where the target moves the scores of marginals that are
near a tie, and in opposite directions. The search plays the simulated engine on a stream of its own, so it never sees
a run that an audit judges.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product

import numpy as np

from audit_core.arrays import Array
from audit_core.errors import InputError, check_count
from audit_core.game.play.streams import Stream, generator_for
from audit_core.game.scenario import Scenario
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
    """Rows of zeros and a second kind of row, with a target. Columns are alike, so only how many are ones matters.

    The second kind has `ones` ones. The target has `inside` ones among those columns, and `outside` among the rest.
    """
    paper = worst_case(columns=columns, relation=relation)
    yield paper
    places = np.arange(columns)
    numbers_of_ones = {columns, columns - 1, 2} - {1}
    for size, ones, inside, outside in product(_SIZES, numbers_of_ones, range(columns + 1), range(columns + 1)):
        if inside > min(ones // 2 + 1, ones) or outside > min(columns - ones, 1):
            continue
        count = int(np.clip(size / mu, 1, 20_000))
        zeros, other = np.zeros(columns, dtype=bool), places < ones
        target = (places < inside) | ((places >= ones) & (places < ones + outside))
        words = f"{count:,} rows of {_digits(zeros)} and {count:,} of {_digits(other)}; the target is {_digits(target)}"
        substitute = None
        if relation == REPLACE:
            words += ", in place of its opposite"
            substitute = ~target
        rows = np.repeat([zeros, other], count, axis=0)
        yield Pair.around(paper.schema, rows, target, f"{words}. A search found this pair", substitute=substitute)


def _digits(row: Array) -> str:
    return "".join(map(str, row.astype(int)))


def _leak(subject: Subject, pair: Pair, runs: int, seed: int, turn: int) -> float:
    """About μ² of the selections alone: a faint leak's log-likelihood ratio has that variance."""
    batch = subject.player(pair).release(0, runs, generator_for(seed, Stream.SEARCH, scope=pair.digest, place=(turn,)))
    assert isinstance(batch, Batch)
    ratios = [values for name, values in batch.derived.items() if name.startswith(REVEALED + SELECTION)]
    return float(np.var(np.sum(ratios, axis=0) if ratios else batch.derived[LIKELIHOOD_RATIO]))


@lru_cache(maxsize=64)
def _search(twin: MarginalSubject, columns: int, relation: str, seed: int) -> Pair:
    """Successive halving: each turn keeps the better third, and gives each survivor more runs."""
    pairs = list(_candidates(columns, twin.claim(ADD_REMOVE).mu_implied, relation))
    runs, turn = _FIRST_RUNS, 0
    while len(pairs) > 1:
        pairs.sort(key=lambda pair: -_leak(twin, pair, runs, seed, turn))
        fewest_kept = _FINALISTS if len(pairs) > _FINALISTS else 1
        pairs = pairs[: max(len(pairs) // 3, fewest_kept)]
        runs *= 3
        turn += 1
    return pairs[0]


def searched_pair(subject: Subject, *, columns: int = 3, relation: str = ADD_REMOVE, seed: int = 0) -> Pair:
    """The pair of tables, of so many binary `columns`, on which the subject's selection leaks most among those tried.

    The same seed finds the same pair. Any subject but the whole of MST or AIM is an InputError.
    """
    check_count("With a searched pair, columns", columns, 2, MOST_COLUMNS)
    twin = Scenario(subject, worst_case(columns=columns, relation=relation)).twin
    if not isinstance(twin, MarginalSubject) or twin.graph != "adaptive":
        raise InputError(
            "A pair can be searched only for the whole of MST or AIM: an adaptive graph, with a given domain."
        )
    return _search(twin, columns, relation, seed)
