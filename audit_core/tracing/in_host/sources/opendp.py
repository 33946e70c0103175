"""OpenDP's measurements. Its noise is drawn in compiled code, so each is known by how it was constructed."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import numpy as np

from .. import draws, terms
from .. import fit as fits
from ..containers import numbers_in, plain
from ..fit import Fit

# Given a fit, the real measurement, the constructor's arguments and the input, a rule gives the outcome.
Rule = Callable[[Fit, Callable[[Any], Any], dict[str, Any], Any], Any]
_RECASTINGS = ("make_zCDP_to_approxDP", "make_fix_delta", "make_pureDP_to_zCDP", "make_approximate")


def _unknown(fit: Fit, real: Callable[[Any], Any], made_with: dict[str, Any], value: Any) -> Any:
    fits.note_foreign(terms.COMPILED)
    return real(value)


def _noise(family: str) -> Rule:
    def rule(fit: Fit, real: Callable[[Any], Any], made_with: dict[str, Any], value: Any) -> Any:
        centre = numbers_in(value)
        if centre is None or made_with.get("bounds") is not None:
            return _unknown(fit, real, made_with, value)
        grid = float(centre.dtype.kind != "f" and "f" not in str(made_with["input_domain"].carrier_type))
        sample = partial(real, value)
        return draws.noise(fit, family, sample, centre, made_with["scale"], grid=grid, is_hardened=True)

    return rule


def _gumbel_max(fit: Fit, real: Callable[[Any], Any], made_with: dict[str, Any], value: Any) -> Any:
    # Newer versions permute and flip under pure ε, and use Gumbel noise under zCDP only.
    if "Max" in str(made_with.get("output_measure", "")) or not made_with["scale"]:
        return _unknown(fit, real, made_with, value)
    is_least = made_with.get("negate") or str(made_with.get("optimize")).lower() == "min"
    scores = np.asarray(value, dtype=float) / made_with["scale"] * (-1 if is_least else 1)
    return draws.choice(fit, partial(real, value), np.exp(scores - scores.max()))


def _composed(fit: Fit, real: Callable[[Any], Any], made_with: dict[str, Any], value: Any) -> Any:
    return [measurement(value) for measurement in made_with["measurements"]]


_MEASUREMENTS: dict[str, Rule] = {
    "make_gaussian": _noise(terms.GAUSSIAN),
    **dict.fromkeys(("make_laplace", "make_geometric"), _noise(terms.LAPLACE)),
    **dict.fromkeys(("make_report_noisy_max_gumbel", "make_noisy_max"), _gumbel_max),
}
# A chain is run link by link, which is all that OpenDP does with it.
_COMBINATORS: dict[str, Rule] = {
    "make_chain_mt": lambda fit, real, made, value: made["measurement1"](made["transformation0"](value)),
    "make_chain_pm": lambda fit, real, made, value: made["postprocess1"](plain(made["measurement0"](value))),
    **dict.fromkeys(("make_basic_composition", "make_composition"), _composed),
    **dict.fromkeys(_RECASTINGS, lambda fit, real, made, value: made["measurement"](value)),
}


def _labelling(constructor: Callable[..., Any], rule: Rule) -> Callable[..., Any]:
    signature = inspect.signature(constructor)

    @wraps(constructor)
    def construct(*arguments: Any, **keywords: Any) -> Any:
        measurement, made_with = constructor(*arguments, **keywords), signature.bind(*arguments, **keywords).arguments
        links = [*made_with.values(), *made_with.get("measurements", ())]
        if all(hasattr(link, "_traced") for link in links if isinstance(link, type(measurement))):
            measurement._traced = rule, made_with
        return measurement

    return construct


def _label(module: Any, rules: dict[str, Rule]) -> None:
    for name, rule in rules.items():
        if hasattr(module, name):
            setattr(module, name, _labelling(getattr(module, name), rule))


def prepare_measurements(module: Any) -> None:
    """Have each constructor leave its rule on the measurement."""
    _label(module, _MEASUREMENTS)


def prepare_combinators(module: Any) -> None:
    """A combination has a rule if all of its measurements have one."""
    _label(module, _COMBINATORS)


def _calling(own: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    @wraps(own)
    def call(self: Any, arg: Any) -> Any:
        if not (fit := fits.drawing()):
            return own(self, arg)
        rule, made_with = getattr(self, "_traced", (_unknown, {}))
        return rule(fit, partial(own, self), made_with, plain(arg))

    return call


def prepare_calls(module: Any) -> None:
    """Wrap the ways to run a measurement, or to put a query to an interactive one."""
    for kind, name in (
        (module.Measurement, "__call__"),
        (module.Measurement, "invoke"),
        (module.Queryable, "__call__"),
    ):
        setattr(kind, name, _calling(getattr(kind, name)))
