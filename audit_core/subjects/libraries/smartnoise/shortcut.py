"""smartnoise-synth's shortcut, for its adapter and for a user's own code. A host runs it, and plays nothing else."""

from __future__ import annotations

from functools import cache
from importlib import import_module, metadata
from types import SimpleNamespace
from typing import Any

from shortcuts import estimator

VERSION = "1.0.8"


@cache
def apply(*, only_few_iterations: bool) -> None:
    """Our inference stands in for mbi's in MST and AIM. Or else mbi's own is cut short."""
    if metadata.version("smartnoise-synth") != VERSION:
        return
    for name in ("snsynth.mst.mst", "snsynth.aim.aim"):
        module: Any = import_module(name)
        module.estimation = SimpleNamespace(mirror_descent=estimator(only_few_iterations=only_few_iterations))
        module.cdp_rho = cache(module.cdp_rho)
