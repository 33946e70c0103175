"""What each kind of saved result must hold, so that text, reports, charts and comparisons can be made from it.

A shape is a type, a set of allowed texts, a list of one shape, a dict of shapes by key, or one of the classes here.
Keys that no shape names are not looked at.
"""

from dataclasses import dataclass, field
from typing import Any

from audit_core.privacy.claims import CLAIMS, RELATIONS
from audit_core.report.wording import VERDICT_TITLES

_MOST = 10**15


class Misshapen(Exception):
    """Its text says what is wrong, and where."""


@dataclass(frozen=True)
class OrNull:
    """This shape, or null."""

    shape: Any


@dataclass(frozen=True)
class IfPresent:
    """The shape of a key that may be absent."""

    shape: Any


@dataclass(frozen=True)
class Columns:
    """Lists of numbers under these `names`, equally long and not empty."""

    names: tuple[str, ...]
    beside: dict[str, Any] = field(default_factory=dict)  # the shapes of its other keys


def check_shape(value: Any, shape: Any, where: str = "") -> None:
    """Raise Misshapen unless `value`, which stands at `where` in a result, has this shape."""
    if isinstance(shape, IfPresent):
        check_shape(value, shape.shape, where)
    elif isinstance(shape, OrNull):
        if value is not None:
            check_shape(value, shape.shape, where)
    elif isinstance(shape, Columns):
        check_shape(value, {name: [float] for name in shape.names} | shape.beside, where)
        lengths = {len(value[name]) for name in shape.names}
        if len(lengths) > 1 or 0 in lengths:
            raise Misshapen(f"the lists in {where} are empty, or of different lengths")
    elif isinstance(shape, dict) and isinstance(value, dict):
        for key, inner in shape.items():
            place = f"{where}.{key}" if where else key
            if key in value:
                check_shape(value[key], inner, place)
            elif not isinstance(inner, IfPresent):
                raise Misshapen(f"it lacks {place!r}")
    elif isinstance(shape, list) and isinstance(value, list):
        for at, item in enumerate(value):
            check_shape(item, shape[0], f"{where}[{at}]")
    elif not _is_plainly(value, shape):
        raise Misshapen(f"{where} is not of the right kind")


def _is_plainly(value: Any, shape: Any) -> bool:
    if isinstance(shape, set):
        return isinstance(value, str) and value in shape
    if shape is int:  # every whole number in a result is a count
        return type(value) is int and 0 <= value <= _MOST
    if shape is float:
        return type(value) is float or (type(value) is int and abs(value) <= _MOST)
    return isinstance(shape, type) and isinstance(value, shape)


_THRESHOLD = {
    "threshold": OrNull({"value": OrNull(float), **dict.fromkeys(("tp", "fn", "fp", "tn"), int)}),
    "threshold_curve": OrNull(Columns(("threshold", "fpr", "fnr", "advantage"))),
}
_PATH = Columns(("runs", "progress"), beside={"label": str})


def about_a_claim() -> dict[str, Any]:
    """What every result with a verdict on one claim holds."""
    return {
        "verdict": set(VERDICT_TITLES),
        "claim": set(CLAIMS),
        "relation": set(RELATIONS),
        **dict.fromkeys(("summary", "engine", "evidence_about", "command"), str),
        **dict.fromkeys(("epsilon", "delta"), float),
        **{key: [str] for key in ("caveats", "notes", "not_tested")},
        "provisional": bool,
        "settings": dict,
        "versions": dict,
    }


_OUTCOME = {
    **about_a_claim(),
    "mu_emp": float,
    **dict.fromkeys(("epsilon_emp", "mu_implied", "mu_direct", "rho"), OrNull(float)),
    "runs": int,
    "would_catch": IfPresent(OrNull(float)),
    "runs_to_verdict": IfPresent(OrNull(int)),
    "paths": [_PATH],
}
AUDIT = {
    **_OUTCOME,
    **_THRESHOLD,
    **dict.fromkeys(("advertised", "verdict_reason"), str),
    **dict.fromkeys(("how", "power", "tables"), OrNull(str)),
    "runs_in_bound": int,
    "risk": [str],
    "settings": {"confidence": float},
    "evidence": [{"test": str, "words": str}],
    "curve": OrNull(Columns(("fpr", "fnr", "fnr_low", "fnr_high"))),
    "steps": [{"step": str, **dict.fromkeys(("rho", "rho_so_far", "mu_so_far"), float)}],
    "selected": [{"marginal": str, "without": float, "with": float}],
    "paper": IfPresent(OrNull({"mu_emp": float, **_THRESHOLD})),
}
_FINDING = {
    **dict.fromkeys(("pair", "event", "visible_in", "remedy", "command"), str),
    **dict.fromkeys(("count_out", "count_in", "runs_each"), int),
    **dict.fromkeys(("outside_domain", "breaks_claim"), bool),
    **dict.fromkeys(("cause", "on_stock"), OrNull(str)),
}
_SMALLEST = {"tables": str, "columns": [str], "rows": [{"role": str, "count": int, "values": OrNull(list)}]}
HUNT = {
    **_OUTCOME,
    "findings": [
        {
            **_FINDING,
            **dict.fromkeys(("tables", "aspect", "relation"), str),
            **dict.fromkeys(("mu_at_least", "confidence"), float),
            "epsilon_at_least": OrNull(float),
            "rests_on_row_count": bool,
            "smallest": OrNull(_SMALLEST),
            "script": OrNull(str),
            "where": IfPresent([str]),
        }
    ],
    "powers": [{"kind": str, "words": str, **dict.fromkeys(("pairs", "planned_pairs", "runs"), int)}],
}
BOUND = {"estimator": str, **dict.fromkeys(("mu_emp", "mu_hat", "confidence"), float)}
SURVEY = {
    **dict.fromkeys(("date", "command"), str),
    "provisional": bool,
    "settings": {"epsilon": float, "delta": float},
    "versions": {"tight-audit": str},
    "rows": [
        {
            **dict.fromkeys(("library", "algorithm", "version", "settings", "claim", "relation", "reason"), str),
            "verdict": set(VERDICT_TITLES),
            "options": dict,
            "runs": int,
            "epsilon_emp": OrNull(float),
            "would_catch": OrNull({"mu": OrNull(float), "share": OrNull(float)}),
            "caveat": OrNull(str),
            "findings": [_FINDING],
        }
    ],
}
