"""The settings that may be passed on to dpmm, which itself takes many bad values in silence."""

from collections.abc import Callable, Mapping
from functools import partial

from audit_core.errors import InputError, check_between, check_choice, check_count, check_flag
from audit_core.subjects.option_text import Option

Check = Callable[[str, Option], None]


def _bins(name: str, value: Option) -> None:
    if value != "auto":
        check_count(f"{name}, unless it is auto,", value, 2, 1000)


def _binning_epsilon(name: str, value: Option) -> None:
    if value is not None:
        check_between(f"{name}, unless it is none,", value, 0.001, 100)


_positive: Check = partial(check_count, low=1, high=10**6)
_SHARED: dict[str, Check] = {"compress": check_flag, "max_model_size": partial(check_between, low=1e-6, high=1e6)}
_BY_GENERATOR: dict[str, dict[str, Check]] = {
    "mst": {},
    "aim": dict.fromkeys(("rounds", "degree", "num_marginals", "max_cells"), _positive),
    "privbayes": {"degree": _positive},
}
PIPELINE_OPTIONS: dict[str, Check] = {
    "n_bins": _bins,
    "proc_epsilon": _binning_epsilon,
    "binner_type": partial(check_choice, choices=("priv-tree", "uniform")),
}


# Those that steer how dpmm is called, and are not passed on to it.
OUR_OPTIONS = ("store", "public_schema")


def check_options(options: Mapping[str, Option], *, generator: str, graph: str, pipeline: bool, stock: bool) -> None:
    """Refuse an option that this way of calling dpmm does not have, or a value that it cannot take."""
    allowed: dict[str, Check] = {}
    if graph == "adaptive":
        allowed |= _SHARED | _BY_GENERATOR[generator]
    if pipeline:
        allowed |= PIPELINE_OPTIONS | {"store": check_flag}
    elif graph == "adaptive":
        allowed["public_schema"] = check_flag
    if stock:
        allowed["n_iters"] = _positive
    for name, value in options.items():
        if name not in allowed:
            hint = " Options that steer selection need graph adaptive." if graph == "fixed" else ""
            raise InputError(
                f"dpmm's {generator} with a {graph} graph has no option {name!r}; "
                f"it takes {', '.join(allowed) or 'none'}.{hint}"
            )
        allowed[name](name, value)
