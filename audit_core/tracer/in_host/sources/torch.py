"""PyTorch. A function mode sees each call on tensors, so none of PyTorch's own code is rewritten.

A draw is replayed by giving its generator the recorded state. Gaussian noise is marked on its tensor, and followed
through scaling and reshaping to the sum that it hides. Randomness that goes any other way counts as public.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np

from .. import draws, tensors, terms
from .. import fit as fits
from ..draws import DrawStream
from ..events import Draw
from ..fit import Fit

_GAUSSIAN = {"normal", "normal_", "randn", "randn_like"}
# A tensor that these are given only lends its shape.
_FILLS = {
    *("rand", "rand_like", "randint", "randint_like", "randperm", "random_", "uniform_", "exponential_"),
    *("cauchy_", "geometric_", "log_normal_", *_GAUSSIAN),
}
_DRAWS = {
    *_FILLS,
    *("bernoulli", "bernoulli_", "binomial", "poisson", "gumbel_softmax", "_standard_gamma", "_sample_dirichlet"),
    *("dropout", "dropout1d", "dropout2d", "dropout3d", "alpha_dropout", "feature_alpha_dropout", "rrelu"),
}


class _Sampler:
    """Reports PyTorch's draws to the running fit."""

    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self._fit: Fit | None = None
        self._fresh_seeds = {torch.initial_seed()}  # PyTorch takes its first seed from the system
        self._streams: dict[bytes, DrawStream] = {}  # by the state at which each has arrived

    def begin(self, fit: Fit) -> None:
        """Make the shared generator follow the fit's seed, unless the code has given it one."""
        if fit is not self._fit:
            self._fit = fit
            if self._torch.initial_seed() in self._fresh_seeds:
                self._fresh_seeds = {seed := int(fit.entropy.integers(2**62))}
                self._torch.default_generator.manual_seed(seed)

    def _stream(self, fit: Fit, generator: Any) -> DrawStream:
        state = _digest(generator)
        is_fresh = generator.initial_seed() in self._fresh_seeds
        return self._streams.pop(state, None) or DrawStream(state.hex(), is_fresh, fit.token)

    def drawn(self, fit: Fit, event: Draw, generator: Any, sample: Callable[[], Any], *, is_public: bool) -> Any:
        """Call the sampler from the state that its twin began in. A public draw is never made anew."""
        event.stream = self._stream(fit, generator)
        fit.log(event)
        if fit.role() == terms.SAMPLER:
            fit.sampler_draws.append(event.index)
        if fit.is_redrawn(event) and not is_public:
            generator.manual_seed(int(fit.rng.integers(2**62)))
        elif event.twin and event.twin.index <= fit.plan.held_until:
            generator.set_state(event.twin.outcome)
        event.outcome = generator.get_state()
        with fit:
            result = sample()
        self._streams[_digest(generator)] = event.stream
        return result

    def call(self, fit: Fit, name: str, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """Make one draw, and mark it if it is noise or a batch."""
        torch, is_start = self._torch, getattr(function, "__module__", "") == "torch.nn.init"
        generator = keywords.get("generator") or torch.default_generator

        def sample() -> Any:
            return function(*arguments, **keywords)

        if name == "multinomial":
            named = {**dict(zip(("input", "num_samples", "replacement"), arguments, strict=False)), **keywords}
            stream = self._stream(fit, generator)
            picks = _multinomial(fit, sample, named, stream)
            self._streams[_digest(generator)] = stream
            return picks
        if name == "rand" and _size(arguments, keywords) == (fit.table_rows,):
            batch = tensors.BatchDraw(sampler=terms.BATCH, shape=())
            return tensors.for_each_row(fit, batch, self.drawn(fit, batch, generator, sample, is_public=True))

        given = [each for each in (*arguments, *keywords.values()) if isinstance(each, (torch.Tensor, int, float))]
        if name in _GAUSSIAN and not is_start:
            given = []  # its centre and its scale are compared once it has met the data
        elif name in _FILLS or is_start:
            given = [each for each in given if not isinstance(each, torch.Tensor)]
        event = Draw(sampler=name, shape=(), parameters=tuple(np.array(tensors.numbers(each)) for each in given))
        event.is_shuffle = name == "randperm"
        event.is_pick = name in ("randperm", "randint")
        if event.is_pick:
            event.population = max((each for each in given if isinstance(each, int)), default=0)
        result = self.drawn(fit, event, generator, sample, is_public=is_start)
        event.shape = tuple(result.shape)
        if event.twin:
            event.mismatch = event.differs_from(event.twin)
        if name in _GAUSSIAN and not is_start and not fit.role():
            return tensors.gaussian(fit, event, result, *_centre_and_scale(name, arguments, keywords))
        return result


def _multinomial(fit: Fit, sample: Callable[[], Any], named: dict[str, Any], stream: DrawStream) -> Any:
    """Each row of weights is a choice of its own, so that it is charged and steered alone."""
    with fit:
        drawn = sample()
    weights, picks = np.atleast_2d(tensors.numbers(named["input"])), np.atleast_2d(tensors.numbers(drawn)).copy()
    replace = picks.shape[1] == 1 or bool(named.get("replacement"))
    anew = cache(lambda: np.atleast_2d(tensors.numbers(sample())))

    def tries(row: int) -> Iterator[Any]:
        """A choice asks a second time if it is to come out anew."""
        yield picks[row].copy()
        yield anew()[row].copy()

    for row, own in enumerate(weights):
        picks[row] = draws.choice(fit, tries(row).__next__, own, replace=replace, stream=stream)
    return drawn.copy_(drawn.new_tensor(picks).reshape(drawn.shape))


def _digest(generator: Any) -> bytes:
    return hashlib.sha256(generator.get_state().numpy().tobytes()).digest()[:12]


def _size(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[int, ...]:
    size = keywords.get("size", arguments)
    return tuple(size[0] if len(size) == 1 and not isinstance(size[0], int) else size)


def _centre_and_scale(name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, Any]:
    positional = {"normal": arguments, "normal_": arguments[1:]}.get(name, ())
    settings = {"mean": 0.0, "std": 1.0, **dict(zip(("mean", "std"), positional, strict=False)), **keywords}
    return settings["mean"], settings["std"]


def _is_draw(name: str, function: Any, keywords: dict[str, Any]) -> bool:
    if getattr(function, "__module__", "") == "torch.nn.init":
        return "uniform" in name or "normal" in name
    if "dropout" in name and not (keywords.get("training", True) and keywords.get("p", 1)):
        return False
    return name in _DRAWS or name == "multinomial"


def prepare(torch: Any) -> None:
    """From now on, every call on tensors in this thread passes the tracer."""
    sampler = _Sampler(torch)

    def follow(mode: Any, function: Any, types: Any, arguments: tuple[Any, ...] = (), keywords: Any = None) -> Any:
        keywords, fit = keywords or {}, fits.current()
        if not fit:
            return function(*arguments, **keywords)
        sampler.begin(fit)
        name = getattr(function, "__name__", "")
        if _is_draw(name, function, keywords):
            return sampler.call(fit, name, function, arguments, keywords)
        return tensors.operation(fit, name, function, arguments, keywords)

    type("Following", (torch.overrides.TorchFunctionMode,), {"__torch_function__": follow})().__enter__()
