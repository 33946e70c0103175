"""The `dpmm` engine's savings: deterministic steps are done once, and inference is cut short.

Nothing here changes dpmm's modules or classes, only single objects, so none of it can reach
`dpmm-stock`, even from another thread.
"""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import lru_cache
from types import FunctionType, MethodType
from typing import Any

import pandas as pd
from dpmm.models.base.mbi import Dataset, FactoredInference

from audit_core.arrays import Floats
from audit_core.generators.dpmm_adapter.construct import construct
from audit_core.scenario import Scenario
from audit_core.tables import worst_case

_SELECTION_STEPS = 1
_FINAL_STEPS = 8


class CountedOnce(Dataset):  # type: ignore[misc]
    """A table that remembers the projections and counts that dpmm has made of it."""

    def __init__(self, df: pd.DataFrame, domain: Any) -> None:
        super().__init__(df, domain)
        self._projections: dict[str, CountedOnce] = {}
        self._counts: dict[bool, Floats] = {}

    def project(self, cols: Any) -> "CountedOnce":
        if (key := repr(cols)) not in self._projections:
            projection = super().project(cols)
            self._projections[key] = CountedOnce(projection.df, projection.domain)
        return self._projections[key]

    def datavector(self, flatten: bool = True) -> Floats:
        if flatten not in self._counts:
            self._counts[flatten] = super().datavector(flatten)
        return self._counts[flatten].copy()


@lru_cache(maxsize=8)
def _prototype(scenario: Scenario) -> Any:
    return construct(scenario)


def constructed_once(scenario: Scenario) -> Any:
    """A copy of what dpmm constructed before: its constructors spend most of a second on ρ."""
    return deepcopy(_prototype(replace(scenario, tables=worst_case(), order=1)))


def _rebind(mechanism: Any, method: str, **names: Any) -> None:
    """Let one object run dpmm's own code for `method`, with some of its global names meaning other things."""
    own = getattr(type(mechanism), method)
    function = FunctionType(own.__code__, own.__globals__ | names, own.__name__, own.__defaults__, own.__closure__)
    setattr(mechanism, method, MethodType(function, mechanism))


def _inference(steps: int) -> Callable[..., Any]:
    return lambda *args, **kwargs: FactoredInference(*args, **kwargs | {"iters": steps})


def cut_short(mechanism: Any, dataset: Callable[[pd.DataFrame, Any], Any]) -> None:
    """Inference only post-processes noisy values, so stopping it early leaves the guarantee as it is."""
    mechanism.n_iters = _SELECTION_STEPS
    _rebind(mechanism, "fit", FactoredInference=_inference(_FINAL_STEPS), Dataset=dataset)
    if hasattr(mechanism, "select"):
        _rebind(mechanism, "select", FactoredInference=_inference(_SELECTION_STEPS))
