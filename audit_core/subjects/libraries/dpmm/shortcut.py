"""dpmm's shortcut for a user's own code. A host runs this file before that code, and plays nothing else afterwards."""

from __future__ import annotations

from functools import cache
from importlib import import_module, metadata
from typing import Any

VERSION = "0.1.9"
_FEW_ITERATIONS = 3


class _OneProcess:
    """In place of a pool. Its workers draw only OpenDP's noise, which is the same here."""

    def __init__(self, *_: Any) -> None:
        self.starmap = lambda function, tasks: [function(*task) for task in tasks]

    def __enter__(self) -> _OneProcess:
        return self

    def __exit__(self, *_: Any) -> None:
        pass


def _brief(engine: Any) -> Any:
    return lambda domain, **settings: engine(domain, **settings | {"iters": _FEW_ITERATIONS})


def apply(*, only_few_iterations: bool) -> None:
    """Our inference stands in for dpmm's. Or else dpmm's own is cut short, and nothing of ours feeds its selection."""
    if metadata.version("dpmm") != VERSION:
        return
    names = ("base.mechanisms.mechanism", "mst", "aim", "priv_bayes")
    modules: list[Any] = [import_module(f"dpmm.models.{name}") for name in names]
    mechanism, mst, aim, _ = modules
    rho = cache(mechanism.cdp_rho)
    for module in modules:
        vars(module).update(Pool=_OneProcess, cdp_rho=rho)
    if only_few_iterations:
        for module in (mechanism, mst, aim):
            module.FactoredInference = _brief(module.FactoredInference)
        return

    import_module("shortcuts").load_auditor()
    from audit_core.subjects.libraries.dpmm.inference import Fits

    def ours(*, final: bool) -> Any:
        return lambda domain, **settings: Fits().engine(domain, final=final, **settings)

    mechanism.FactoredInference, aim.filter_candidates = ours(final=True), Fits.filter_candidates
    mst.FactoredInference = aim.FactoredInference = ours(final=False)
