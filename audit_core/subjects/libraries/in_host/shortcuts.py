"""Our inference in place of mbi's, for the libraries that are built on it. mbi's own code still draws the rows.

These change modules of the library, but only in a host that plays nothing else.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np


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


def estimate(domain: Any, measurements: list[Any], known_total: float | None = None, **settings: Any) -> Any:
    """What `mbi.estimation.mirror_descent` converges to. A model too large for our inference is left to that."""
    import mbi
    from mbi.clique_utils import maximal_subset

    load_auditor()
    from audit_core.subjects.marginals.graphs import Graph
    from audit_core.subjects.marginals.inference import Measurement, infer, is_tractable

    measured = []
    for each in measurements:
        places = [domain.attrs.index(name) for name in each.clique]
        counts = np.asarray(each.noisy_measurement, dtype=float).reshape([domain.shape[at] for at in places])
        ordered = counts.transpose(np.argsort(places)).reshape(1, -1)
        measured.append(Measurement(tuple(sorted(places)), ordered, float(each.stddev) ** -2))
    graph = Graph.of(domain.attrs, domain.shape, (each.clique for each in measured))
    if not is_tractable(graph):
        return mbi.estimation.mirror_descent(
            domain, measurements, known_total=known_total, **settings | {"potentials": None}
        )
    fitted = infer(graph, measured, None if known_total is None else np.array([known_total]))
    return _model_class()(fitted, domain, maximal_subset([each.clique for each in measurements]))
