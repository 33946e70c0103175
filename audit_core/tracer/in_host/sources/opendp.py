"""OpenDP's measurements. Its noise is drawn in compiled code, so each is known by how it was constructed.

A constructor's name does not tell its law, nor does its privacy map, which is the same for both kinds of selection. So
each rule is limited to the releases whose samples bear it out, and any other measurement is a lead.
"""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import numpy as np

from .. import draws, terms
from .. import fit as fits
from ..containers import numbers_in, plain
from ..fit import Fit
from .permute_and_flip import permute_and_flip
from .versions import Version, version_of

# Given a fit, the real measurement, the constructor's arguments and the input, a rule gives the outcome.
Rule = Callable[[Fit, Callable[[Any], Any], dict[str, Any], Any], Any]
_RECASTINGS = ("make_zCDP_to_approxDP", "make_fix_delta", "make_pureDP_to_zCDP", "make_approximate")
_OLDEST, _NEWEST = (0, 9, 2), (0, 16, 0)
_FINE_BITS = 40  # a lattice that is so many bits finer than the noise changes no charge


def _unknown(fit: Fit, real: Callable[[Any], Any], made_with: dict[str, Any], value: Any) -> Any:
    fits.note_foreign(terms.COMPILED)
    return real(value)


def _as_received(value: Any, made_with: dict[str, Any]) -> Any:
    """The numbers that the compiled code gets. Rounding to single precision can widen a move."""
    numbers = numbers_in(value)
    is_single = numbers is not None and "f32" in str(made_with["input_domain"].carrier_type)
    return numbers.astype(np.float32).astype(float) if is_single else numbers


def _noise(family: str) -> Rule:
    def rule(fit: Fit, real: Callable[[Any], Any], made_with: dict[str, Any], value: Any) -> Any:
        centre, scale, k = _as_received(value, made_with), made_with["scale"], made_with.get("k")
        # With `k`, the input is rounded to a multiple of 2^k, and the noise is discrete.
        is_coarse = k is not None and k > math.frexp(scale)[1] - _FINE_BITS
        if centre is None or is_coarse or made_with.get("bounds") is not None:
            return _unknown(fit, real, made_with, value)
        grid = float(centre.dtype.kind != "f" and "f" not in str(made_with["input_domain"].carrier_type))
        return draws.noise(fit, family, partial(real, value), centre, scale, grid=grid, is_hardened=True)

    return rule


def _exponential_mechanism(fit: Fit, sample: Callable[[], Any], scores: Any) -> Any:
    return draws.choice(fit, sample, np.exp(scores - scores.max()))


def _selection(select: Callable[[Fit, Callable[[], Any], Any], Any]) -> Rule:
    def rule(fit: Fit, real: Callable[[Any], Any], made_with: dict[str, Any], value: Any) -> Any:
        numbers = _as_received(value, made_with)
        # `make_noisy_max` is the exponential mechanism under zCDP alone.
        is_other = "output_measure" in made_with and "ZeroConcentrated" not in str(made_with["output_measure"])
        if numbers is None or is_other or not made_with["scale"]:
            return _unknown(fit, real, made_with, value)
        is_least = made_with.get("negate") or str(made_with.get("optimize")).lower() == "min"
        return select(fit, partial(real, value), numbers / made_with["scale"] * (-1 if is_least else 1))

    return rule


def _composed(fit: Fit, real: Callable[[Any], Any], made_with: dict[str, Any], value: Any) -> Any:
    return [measurement(value) for measurement in made_with["measurements"]]


# Each constructor, with the first and the last release in which it follows the rule.
_MEASUREMENTS: list[tuple[str, Version, Version, Rule]] = [
    ("make_gaussian", _OLDEST, _NEWEST, _noise(terms.GAUSSIAN)),
    ("make_laplace", _OLDEST, _NEWEST, _noise(terms.LAPLACE)),
    ("make_geometric", _OLDEST, _NEWEST, _noise(terms.LAPLACE)),
    ("make_noisy_max", (0, 14, 0), _NEWEST, _selection(_exponential_mechanism)),
    ("make_report_noisy_max_gumbel", _OLDEST, (0, 13, 0), _selection(_exponential_mechanism)),
    # In 0.14 and 0.15 it favours the least score when it is asked for the greatest, and has no rule.
    ("make_report_noisy_max_gumbel", (0, 16, 0), _NEWEST, _selection(permute_and_flip)),
]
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
    version = version_of(module)
    _label(module, {name: rule for name, first, last, rule in _MEASUREMENTS if first <= version <= last})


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
