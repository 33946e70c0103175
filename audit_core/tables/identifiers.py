"""Columns that name a person.

One that repeats means that a person has several rows, which a user must be asked about.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from audit_core.arrays import Ints

SAMPLE_ROWS = 50_000
_LEAST_VALUES, _LEAST_SHARE = 10, 0.01  # of different values, and as a share of the rows
_LEAST_REPEATS, _MOST_REPEATS = 20, 2000  # that are compared
_NEARLY_ALWAYS, _FAR_BY_CHANCE = 0.95, 0.7
_PEOPLE = "person|patient|customer|client|user|member|subject|participant|respondent|employee|student|household|account"
_NAME = re.compile(
    rf"(^|_)(id|uid|uuid|guid|ssn|mrn|nino|email|surname|({_PEOPLE})_?(id|no|nr|number|key|code|name)?)$"
)


@dataclass(frozen=True)
class Identifiers:
    """The names of a table's columns that look like identifiers."""

    repeated: tuple[str, ...] = ()
    unique: tuple[str, ...] = ()


def _is_named_so(name: str) -> bool:
    words = re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)).strip("_").lower()
    return _NAME.search(words) is not None


def _repeats(codes: Ints) -> tuple[Ints, Ints]:
    """Some pairs of rows that share a value."""
    order = np.argsort(codes, kind="stable")
    at = np.flatnonzero((np.diff(codes[order]) == 0) & (codes[order[1:]] >= 0))
    at = at[:: 1 + len(at) // _MOST_REPEATS]
    return order[at], order[at + 1]


def _brings_traits(name: str, codes: Mapping[str, Ints], by_chance: Mapping[str, float]) -> bool:
    """Whether its rows agree in two other columns, as a person's do in sex and birth, but not in all."""
    first, second = _repeats(codes[name])
    if len(first) < _LEAST_REPEATS:
        return False
    varied = [own for other, own in codes.items() if other != name and by_chance[other] < _FAR_BY_CHANCE]
    agreeing = sum(np.mean(own[first] == own[second]) >= _NEARLY_ALWAYS for own in varied)
    return bool(2 <= agreeing < len(varied))


def find_identifiers(sample: pd.DataFrame) -> Identifiers:
    """By their names, or by how the other columns follow them. `sample` has every column, with NaN for gaps."""
    codes, distinct, by_chance, is_text = {}, {}, {}, {}
    for name, values in sample.items():
        texts = values.astype(str).mask(values.isna()) if values.dtype == object else values
        codes[name], levels = pd.factorize(texts)
        distinct[name], by_chance[name] = len(levels), float(np.sum((np.bincount(codes[name] + 1) / len(sample)) ** 2))
        is_text[name] = values.dtype == object and bool(levels.str.contains(r"[^\W\d]").any())

    repeated, unique = [], []
    for name, own in codes.items():
        present = np.count_nonzero(own >= 0)
        if distinct[name] < max(_LEAST_VALUES, _LEAST_SHARE * present):
            continue
        if distinct[name] < present and (_is_named_so(name) or _brings_traits(name, codes, by_chance)):
            repeated.append(name)
        elif _is_named_so(name) or (is_text[name] and 2 * distinct[name] > present > 2 * _LEAST_VALUES):
            unique.append(name)
    return Identifiers(tuple(repeated), tuple(unique))
