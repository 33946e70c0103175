"""What each step of one dpmm fit spent and revealed, worked out from its measurements and both tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from audit_core.arrays import Floats
from audit_core.subjects.libraries.dpmm.inference import Fits, graph_of, in_order
from audit_core.subjects.marginals import evidence
from audit_core.subjects.marginals.adaptive import compressed_codes
from audit_core.subjects.marginals.evidence import FIRST, MEASUREMENT, SELECTION, StepAccounts
from audit_core.subjects.marginals.graphs import Clique


class Steps:
    """Books one fit's steps in `ledger`."""

    def __init__(self, mechanism: Any, tables: Sequence[pd.DataFrame], fits: Fits) -> None:
        """`tables` are D_out and D_in as the model would be given them."""
        self._mechanism, self._fits, self._domain = mechanism, fits, mechanism.model.domain
        names = tuple(self._domain.attrs)
        self._graph = graph_of(self._domain, ())
        self._codes = [np.column_stack([table[name].to_numpy(dtype=int) for name in names]) for table in tables]
        if mechanism.compress:
            supports = [mechanism.compressor.supports[name] for name in names]
            self._codes = [compressed_codes(codes, supports) for codes in self._codes]
        self.ledger = StepAccounts(1)

    def _positions(self, clique: Sequence[str]) -> Clique:
        return tuple(sorted(map(self._graph.columns.index, clique)))

    def true(self, clique: Clique) -> list[Floats]:
        """A marginal's exact counts in D_out and in D_in."""
        return [self._graph.count(codes, clique) for codes in self._codes]

    def _measured(self, at: int, step: str, noise: float, turn: int = 0) -> None:
        """`noise` is the noise added, as a multiple of the σ that dpmm reports."""
        measure = self._mechanism.measures[at]
        clique, counts, weights = in_order(measure, self._domain)
        scale = np.sqrt(weights.ravel()) / noise
        true = [each * scale for each in self.true(self._positions(clique))]
        ratio = evidence.measurement_ratio(counts.reshape(1, -1) * scale, true, 1)
        self.ledger.book(step, 0.5 / (noise * measure[2]) ** 2, ratio, turn=turn)

    def _candidates(self, known: int, cliques: list[Clique]) -> tuple[list[Sequence[Floats]], list[Floats]] | None:
        """Both tables' counts, and those of the model fitted to the first `known` measurements."""
        few = 2 <= len(self._graph.columns) <= evidence.MOST_TREE_COLUMNS
        if not (few and (fitted := self._fits.fit(self._domain, self._mechanism.measures[:known]))):
            return None
        counts = [fitted.project(self._graph.names(clique)).datavector()[np.newaxis] for clique in cliques]
        return list(zip(*map(self.true, cliques), strict=True)), counts

    def of_mst(self) -> None:
        """The first marginals, the selection of the tree, and its marginals."""
        measures, columns = self._mechanism.measures, len(self._graph.columns)
        edges, rho, ratio = evidence.edges(columns), self._mechanism.rho / 3, np.zeros(1)
        for at in range(columns):
            self._measured(at, FIRST, columns**0.5)
        if known := self._candidates(columns, edges):
            tree = np.array([[edges.index(self._positions(measure[3])) for measure in measures[columns:]]])
            scores = (evidence.tree_scores(side, known[1], rho, columns) for side in known[0])
            without, within = (evidence.tree_log_probability(side, tree) for side in scores)
            ratio = within - without
        self.ledger.book(SELECTION, rho, ratio, turn=1)
        for at in range(columns, len(measures)):
            self._measured(at, MEASUREMENT, columns**0.5, turn=1)

    def of_aim(self) -> None:
        """The first marginals, and then each round's selection and measurement."""
        measures, columns = self._mechanism.measures, len(self._graph.columns)
        candidates = evidence.aim_candidates(columns)
        usual = self._mechanism.degree == 2 and self._mechanism.num_marginals is None
        for at, (_, _, sigma, clique) in enumerate(measures):
            turn, ratio = at - columns + 1, np.zeros(1)
            if turn < 1:
                self._measured(at, FIRST, 1)
                continue
            if usual and (known := self._candidates(at, candidates)):
                odds = [evidence.aim_log_probabilities(side, known[1], np.array([sigma]), columns) for side in known[0]]
                ratio = (odds[1] - odds[0])[:, candidates.index(self._positions(clique))]
            self.ledger.book(SELECTION, evidence.aim_costs(np.array([sigma]))[0], ratio, turn=turn)
            self._measured(at, MEASUREMENT, 1, turn)
