"""The shortcut must offer AIM exactly the candidates that dpmm's own filter would."""

from itertools import combinations

import numpy as np
import pytest
from dpmm.models.aim import filter_candidates
from dpmm.models.base.mbi import Domain, GraphicalModel

from audit_core.subjects.libraries.dpmm.inference import Fits, graph_of


@pytest.mark.parametrize("seed", range(6))
def test_the_same_candidates_are_kept_as_by_dpmm(seed):
    rng, names = np.random.default_rng(seed), list("abcdefgh")
    sizes = dict(zip(names, rng.integers(2, 7, len(names)).tolist(), strict=True))
    pairs = list(combinations(names, 2))
    measured = [(name,) for name in names] + [pairs[at] for at in rng.choice(len(pairs), 4 + 2 * seed, replace=False)]
    model = GraphicalModel(Domain(names, list(sizes.values())), measured)
    graph = graph_of(model.domain, measured)
    assert sorted(sorted(graph.names(block)) for block in graph.blocks) == sorted(map(sorted, model.cliques))

    candidates, megabytes = dict.fromkeys(pairs, 1), 1.15 * model.size * 8 / 2**20
    kept = Fits.filter_candidates(candidates, model, megabytes)
    assert kept == filter_candidates(candidates, model, megabytes) and 0 < len(kept) < len(candidates)
