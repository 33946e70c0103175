"""The `dpmm` engine's savings: deterministic steps are done once, and our inference stands in for dpmm's.

Nothing here changes dpmm's modules or classes, only single objects, so none of it can reach
`dpmm-stock`, even from another thread.
"""

from collections.abc import Callable
from copy import deepcopy
from functools import lru_cache, partial
from types import FunctionType, MethodType
from typing import Any

import numpy as np
import pandas as pd
from dpmm.models.base.mbi import Dataset

from audit_core.arrays import Floats
from audit_core.subjects.libraries.dpmm.constructors import construct
from audit_core.subjects.libraries.dpmm.inference import Fits
from audit_core.subjects.libraries.dpmm.settings import DpmmSettings


class CountedOnce(Dataset):  # type: ignore[misc]
    """A table that remembers the projections and counts that dpmm has made of it."""

    def __init__(self, df: pd.DataFrame, domain: Any) -> None:
        super().__init__(df, domain)
        self._projections: dict[str, CountedOnce] = {}
        self._counts: dict[bool, Floats] = {}

    def project(self, cols: Any) -> "CountedOnce":
        """As dpmm's, once for each list of columns."""
        if (key := repr(cols)) not in self._projections:
            projection = super().project(cols)
            self._projections[key] = CountedOnce(projection.df, projection.domain)
        return self._projections[key]

    def datavector(self, flatten: bool = True) -> Floats:
        """As dpmm's, but counted only once."""
        if flatten not in self._counts:
            self._counts[flatten] = super().datavector(flatten)
        return self._counts[flatten].copy()


_prototype = lru_cache(maxsize=8)(construct)


def constructed_once(subject: DpmmSettings) -> Any:
    """A copy of what dpmm constructed before: its constructors spend most of a second on ρ."""
    fitted = deepcopy(_prototype(subject))
    mechanism = (fitted.gen if subject.is_pipeline else fitted).generator
    # Or every copy, and its compressor, would begin with the prototype's random numbers.
    mechanism.set_random_state(np.random.RandomState())
    return fitted


@lru_cache(maxsize=64)
def _once(function: Callable[..., float], epsilon: float, delta: float) -> float:
    return function(epsilon, delta)


def rebind(mechanism: Any, method: str, **names: Any) -> None:
    """Let one object run dpmm's own code for `method`, with ρ remembered and some global names meaning other things."""
    own = getattr(type(mechanism), method)
    if "cdp_rho" in own.__globals__:
        names["cdp_rho"] = partial(_once, own.__globals__["cdp_rho"])
    function = FunctionType(own.__code__, own.__globals__ | names, own.__name__, own.__defaults__, own.__closure__)
    setattr(mechanism, method, MethodType(function, mechanism))


def speed_up(mechanism: Any, fits: Fits, dataset: Callable[[pd.DataFrame, Any], Any]) -> None:
    """Inference only post-processes noisy values, so another way to the same fit leaves the guarantee as it is."""
    rebind(mechanism, "fit", FactoredInference=partial(fits.engine, final=True), Dataset=dataset)
    rebind(mechanism, "_fit", FactoredInference=fits.engine, filter_candidates=fits.filter_candidates)
    if hasattr(mechanism, "select"):
        rebind(mechanism, "select", FactoredInference=fits.engine)
