"""OpenDP's shortcut, for its adapter and for a user's own code. A host runs it, and plays nothing else."""

from __future__ import annotations

from functools import cache
from importlib import import_module, metadata
from typing import Any

from shortcuts import estimator, once

VERSION = "0.16.0"


def _remembering_scales(dp: Any) -> Any:
    """OpenDP searches anew for each noise scale. One found before is taken if OpenDP finds it enough, and only just."""
    scales: dict[object, float] = {}

    def remembered(make: Any, d_in: Any, d_out: float, **settings: Any) -> Any:
        key = (make.__code__, repr(d_in), f"{d_out:.9g}")
        if key not in scales or not d_out * (1 - 1e-9) < make(scales[key]).map(d_in) <= d_out:
            scales[key] = dp.binary_search_param(make, d_in, d_out, **settings) * (1 + 1e-12)
        return make(scales[key])

    return remembered


def _remembering_oneway(make: Any) -> Any:
    """The measurement of single columns takes a second to calibrate, and depends on no row."""
    made: dict[str, Any] = {}

    def remembered(domain: Any, *spaces: Any, plan: Any, keys: dict[str, Any], **settings: Any) -> Any:
        listed = {name: values.to_list() for name, values in keys.items()}
        if (key := repr([str(domain), *map(str, spaces), listed, settings])) not in made:
            made[key] = make(domain, *spaces, plan=plan, keys=keys, **settings)
        return made[key]

    return remembered


@cache
def apply(*, only_few_iterations: bool) -> None:
    """Our inference stands in for mbi's, and calibrations are remembered. Or else mbi's own is only cut short."""
    if metadata.version("opendp") != VERSION:
        return
    modules: list[Any] = [
        import_module(f"opendp.extras.mbi.{name}") for name in ("_aim", "_mst", "_table", "_utilities")
    ]
    aim, mst, table, utilities = modules
    mbi: Any = import_module("mbi")
    mbi.estimation.mirror_descent = estimator(only_few_iterations=only_few_iterations)
    if only_few_iterations:
        return
    # Both are asked the same in every round, and neither sees a row.
    mbi.junction_tree.hypothetical_model_size = once(mbi.junction_tree.hypothetical_model_size)
    utilities._get_bound = once(utilities._get_bound)
    aim.binary_search_chain = mst.binary_search_chain = _remembering_scales(import_module("opendp.prelude"))
    table._make_oneway_marginals = _remembering_oneway(table._make_oneway_marginals)
