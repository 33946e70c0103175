"""Our inference, in the shape that dpmm's MST, AIM and PrivBayes expect of their own."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import numpy as np
from dpmm.models.base.mbi import CliqueVector, Factor, FactoredInference, GraphicalModel

from audit_core.arrays import Floats
from audit_core.subjects.marginals import junction
from audit_core.subjects.marginals.graphs import Graph
from audit_core.subjects.marginals.inference import Measurement, Model, infer, is_tractable

Measure = tuple[Any, Floats, float, tuple[str, ...]]  # dpmm's: a diagonal matrix, noisy counts, σ and the clique
_MEGABYTE_CELLS = 2**20 / 8


def in_order(measure: Measure, domain: Any) -> tuple[tuple[str, ...], Floats, Floats]:
    """The clique in the domain's order, its noisy counts with an axis for each column, and their weights."""
    query, noisy, sigma, clique = measure
    scale = query.diagonal() if hasattr(query, "diagonal") else np.ones(noisy.size)
    ordered, shape = domain.canonical(clique), [domain[column] for column in clique]
    axes = [clique.index(column) for column in ordered]
    counts, weights = (
        np.reshape(each, shape).transpose(axes) for each in (noisy.ravel() / scale, (scale / sigma) ** 2)
    )
    return ordered, counts, weights


def _cells(sizes: Mapping[str, int], clique: Iterable[str]) -> int:
    return math.prod(sizes[column] for column in clique)


def maximal_cliques(sizes: Mapping[str, int], cliques: Iterable[Iterable[str]]) -> list[set[str]]:
    """Those of dpmm's junction tree, which always takes out the column whose neighbours have the fewest cells."""
    around = {column: {column} for column in sizes}
    for clique in map(set, cliques):
        for column in clique:
            around[column] |= clique
    found: list[set[str]] = []
    while around:
        column = min(around, key=lambda each: _cells(sizes, around[each]))
        clique = around.pop(column)
        for neighbour in clique - {column}:
            around[neighbour] = (around[neighbour] | clique) - {column}
        if not any(clique <= earlier for earlier in found):
            found.append(clique)
    return found


@dataclass(frozen=True)
class _Fitted:
    model: Model
    domain: Any
    measured: list[tuple[str, ...]]
    projected: dict[tuple[str, ...], Any] = field(default_factory=dict)

    def project(self, columns: Sequence[str]) -> Any:
        if (key := tuple(columns)) not in self.projected:
            counts = self.model.counts([self.domain.attrs.index(column) for column in key])
            self.projected[key] = Factor(self.domain.project(key), counts[0])
        return self.projected[key]

    def as_dpmms(self, prng: Any = None) -> Any:
        """For dpmm's own sampling and saving."""
        own = GraphicalModel(self.domain, self.measured, float(self.model.total[0]), prng=prng)
        # No cell is quite empty in dpmm's fit either, and its logarithms rely on that.
        own.marginals = CliqueVector({clique: self.project(clique) + 1e-12 for clique in own.cliques})
        own.potentials = own.mle(own.marginals)
        return own


@dataclass
class Fits:
    """The fits of one run, by the number of measurements that each was made from."""

    made: dict[int, _Fitted] = field(default_factory=dict)

    def fit(self, domain: Any, measures: Sequence[Measure]) -> _Fitted | None:
        """None where the model is large and has marginals of three columns or more, which our inference lacks."""
        if len(measures) not in self.made:
            measured = [
                Measurement(tuple(map(domain.attrs.index, clique)), counts.reshape(1, -1), weights.reshape(1, -1))
                for clique, counts, weights in (in_order(measure, domain) for measure in measures)
            ]
            cliques = tuple(sorted({each.clique for each in measured}, key=lambda clique: (len(clique), clique)))
            graph = Graph(tuple(domain.attrs), tuple(map(int, domain.shape)), cliques)
            if is_tractable(graph):
                model = infer(graph, measured)
            elif junction.suits(graph):
                model = junction.infer_on_tree(graph, measured)
            else:
                return None
            self.made[len(measures)] = _Fitted(model, domain, [each[3] for each in measures])
        return self.made[len(measures)]

    def engine(self, domain: Any, *, final: bool = False, **settings: Any) -> Any:
        """Stands in for dpmm's FactoredInference. The `final` model is turned into one of dpmm's own."""
        theirs = FactoredInference(domain, **settings)

        def estimate(measures: list[Measure]) -> Any:
            if not (fitted := self.fit(domain, measures)):
                return theirs.estimate(measures)
            return fitted.as_dpmms(settings.get("prng")) if final else fitted

        return SimpleNamespace(estimate=estimate)

    @staticmethod
    def filter_candidates(candidates: dict[Any, int], model: Any, megabytes: float | None) -> dict[Any, int]:
        """The same as dpmm keeps. It builds a junction tree for each, which takes most of a fit on a wide table."""
        if megabytes is None or np.prod(model.domain.shape, dtype=float) <= megabytes * _MEGABYTE_CELLS:
            return candidates
        sizes = dict(zip(model.domain.attrs, map(int, model.domain.shape), strict=True))
        held = maximal_cliques(sizes, model.measured) if isinstance(model, _Fitted) else list(map(set, model.cliques))

        def is_allowed(candidate: Any) -> bool:
            cells = sum(_cells(sizes, clique) for clique in maximal_cliques(sizes, [*held, candidate]))
            return cells <= megabytes * _MEGABYTE_CELLS or any(clique.issuperset(candidate) for clique in held)

        return {candidate: weight for candidate, weight in candidates.items() if is_allowed(candidate)}
