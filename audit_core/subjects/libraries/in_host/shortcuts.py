"""Our inference in place of mbi's, for the libraries that are built on it. mbi's own code still draws the rows.

These change modules of the library, but only in a host that plays nothing else.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np

_FEW_ITERATIONS = 3
_NO_WEIGHT = 1e-9


def load_auditor() -> None:
    """Make this package importable, without the other packages that are installed beside it."""
    if "audit_core" not in sys.modules:
        root = Path(__file__).resolve().parents[3]
        spec = spec_from_file_location("audit_core", root / "__init__.py", submodule_search_locations=[str(root)])
        assert spec and spec.loader
        spec.loader.exec_module(sys.modules.setdefault("audit_core", module_from_spec(spec)))


def once(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a function of its arguments alone, which cannot be hashed."""
    answers: dict[str, Any] = {}

    def answer(*arguments: Any, **keywords: Any) -> Any:
        if (key := _spelled([*arguments, *keywords.items()])) not in answers:
            answers[key] = function(*arguments, **keywords)
        return answers[key]

    return answer


def _spelled(value: Any) -> str:
    return f"[{', '.join(map(_spelled, value))}]" if isinstance(value, list | tuple) else str(value)


@cache
def _model_class() -> Any:
    from mbi import MarkovRandomField

    own = MarkovRandomField.synthetic_data
    oracles = SimpleNamespace(message_passing_stable=lambda model: model)
    sample = FunctionType(
        own.__code__, {**own.__globals__, "marginal_oracles": oracles}, own.__name__, own.__defaults__
    )

    def start(self: Any, fitted: Any, domain: Any, cliques: list[tuple[str, ...]]) -> None:
        potentials = SimpleNamespace(domain=domain, cliques=cliques, expand=lambda _: self)
        vars(self).update(fitted=fitted, potentials=potentials, total=float(fitted.total[0]))

    def project(self: Any, columns: str | Sequence[str]) -> Any:
        names = [columns] if isinstance(columns, str) else list(columns)
        values = self.fitted.shares([self.domain.attrs.index(name) for name in names])[0] * self.total
        return SimpleNamespace(values=values, datavector=lambda flatten=True: values.ravel() if flatten else values)

    return type("Fitted", (MarkovRandomField,), {"__init__": start, "project": project, "synthetic_data": sample})


def estimator(*, only_few_iterations: bool) -> Callable[..., Any]:
    """In place of `mbi.estimation.mirror_descent`: our inference, or else that function with only a few steps."""
    from mbi.estimation import mirror_descent

    def brief(*arguments: Any, **settings: Any) -> Any:
        return mirror_descent(*arguments, **settings | {"iters": _FEW_ITERATIONS})

    return brief if only_few_iterations else partial(_estimate, mirror_descent)


def _estimate(own: Any, domain: Any, measurements: list[Any], known_total: float | None = None, **settings: Any) -> Any:
    """What mbi's `own` converges to. A model too large for our inference is left to that.

    OpenDP measures only the first cells of a column whose labels it has chosen. The others count as empty.
    """
    from mbi.clique_utils import maximal_subset

    load_auditor()
    from audit_core.subjects.marginals.graphs import Graph
    from audit_core.subjects.marginals.inference import Measurement, infer, is_tractable

    measured = []
    for each in measurements:
        places, noisy = [domain.attrs.index(name) for name in each.clique], np.ravel(each.noisy_measurement)
        counts = np.zeros([domain.shape[at] for at in places])
        counts.flat[: noisy.size] = noisy
        if places:
            ordered = counts.transpose(np.argsort(places)).reshape(1, -1)
            measured.append(Measurement(tuple(sorted(places)), ordered, float(each.stddev) ** -2))
    for at in sorted(set(range(len(domain.attrs))) - {place for each in measured for place in each.clique}):
        measured.append(Measurement((at,), np.zeros((1, domain.shape[at])), _NO_WEIGHT))
    graph = Graph.of(domain.attrs, domain.shape, (each.clique for each in measured))
    if not is_tractable(graph):
        return own(domain, measurements, known_total=known_total, **settings | {"potentials": None})
    fitted = infer(graph, measured, None if known_total is None else np.array([known_total]))
    cliques = [tuple(each.clique) for each in measurements if each.clique]
    cliques += [(name,) for name in domain.attrs if not any(name in clique for clique in cliques)]
    return _model_class()(fitted, domain, maximal_subset(cliques))
