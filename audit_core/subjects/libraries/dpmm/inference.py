"""Our inference, in the shape that dpmm's MST, AIM and PrivBayes expect of their own."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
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


def graph_of(domain: Any, cliques: Iterable[Iterable[str]]) -> Graph:
    """dpmm's `domain` and cliques as a Graph, whose blocks are the maximal cliques of dpmm's junction tree."""
    positions = (tuple(sorted(map(domain.attrs.index, clique))) for clique in cliques)
    return Graph.of(domain.attrs, domain.shape, positions)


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
            graph = graph_of(domain, (each[3] for each in measures))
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
        held = graph_of(model.domain, model.measured if isinstance(model, _Fitted) else model.cliques)
        blocks = held.blocks if isinstance(model, _Fitted) else held.cliques

        def is_allowed(candidate: Any) -> bool:
            clique = tuple(map(held.columns.index, candidate))
            if any(set(clique) <= set(block) for block in blocks):
                return True
            return replace(held, cliques=(*blocks, clique)).model_cells <= megabytes * _MEGABYTE_CELLS

        return {candidate: weight for candidate, weight in candidates.items() if is_allowed(candidate)}
