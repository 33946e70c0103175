"""SciPy's distributions. Those that are not named here are draws with no rule of their own."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import numpy as np

from .. import draws, laws, terms
from .. import fit as fits
from ..fit import Fit
from ..laws import Law
from . import numpy

_FAMILIES = {
    "norm_gen": terms.GAUSSIAN,
    "laplace_gen": terms.LAPLACE,
    "gumbel_r_gen": terms.GUMBEL,
    "expon_gen": terms.EXPONENTIAL,
    "uniform_gen": terms.UNIFORM,
}


def _followed(
    fit: Fit,
    distribution: Any,
    sample: Callable[[], Any],
    shapes: Any,
    centre: Any,
    scale: Any,
    stream: draws.DrawStream,
) -> Any:
    name = type(distribution).__name__
    if name in _FAMILIES:
        return draws.noise(fit, _FAMILIES[name], sample, centre, scale, stream=stream)
    if name == "dlaplace_gen":
        return draws.noise(fit, terms.LAPLACE, sample, centre, 1 / shapes[0], grid=1.0, stream=stream)
    if name == "geom_gen":
        scale = -1 / np.log1p(-shapes[0])
        return draws.noise(fit, terms.EXPONENTIAL, sample, centre, scale, grid=1.0, stream=stream)
    # A table of probabilities is a parameter too.
    table = (getattr(distribution, "xk", 0), getattr(distribution, "pk", 0))
    law = None
    if hasattr(distribution, "pdf"):
        law = Law(lambda chances: distribution.ppf(chances, *shapes) * scale + centre)
    elif name == "bernoulli_gen" and np.size(shapes[0]) == 1 and not np.any(centre):
        law = laws.of_weights([1 - np.sum(shapes[0]), np.sum(shapes[0])])
    return draws.other(fit, name, sample, (*shapes, centre, scale, *table), stream=stream, law=law)


def prepare(module: Any) -> None:
    """Wrap the method through which every distribution draws, frozen or not."""
    own = module.rv_generic.rvs

    @wraps(own)
    def rvs(self: Any, *arguments: Any, **keywords: Any) -> Any:
        sample = partial(own, self, *arguments, **keywords)
        if not (fit := fits.drawing()):
            return sample()
        settings = {key: value for key, value in keywords.items() if key not in ("discrete", "random_state")}
        shapes, centre, scale, _ = self._parse_args_rvs(*arguments, **settings)
        given = keywords.get("random_state")
        generator = self._random_state if given is None else module.check_random_state(given)
        return numpy.drawn_from(generator, fit, partial(_followed, fit, self, sample, shapes, centre, scale))

    module.rv_generic.rvs = rvs
