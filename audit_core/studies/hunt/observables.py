"""Everything observable in a release, as named numbers. Nothing here knows a library or a fault.

A name is "aspect|words". Words that end in "?" are a statement, and its number is 1 where it is true.
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, combinations_with_replacement

import numpy as np
import pandas as pd

from audit_core.arrays import Array, Floats
from audit_core.attacks.inputs import finest_bit
from audit_core.game.features import as_numbers, cell_names, error_text
from audit_core.game.runs import Runs
from audit_core.generators.releases import Batch, Release
from audit_core.scenario import Scenario
from audit_core.tables import Neighbours

ROWS, MODEL, MEASUREMENTS = "rows", "model", "raw measurements"
_MORE_NOISE = "Check the noise scale, and that all steps together stay within the budget."
_MOST_VALUES = 64  # read one by one from each released array


@dataclass(frozen=True)
class Aspect:
    visible_in: str
    remedy: str
    is_shape: bool = False  # may step with the number of rows


# In order of preference, where several aspects show the same event.
ASPECTS = {
    "exception": Aspect(ROWS, "Make every table in the domain succeed: no step may fail because of the data."),
    "row count": Aspect(ROWS, "Release a public number of rows, or one estimated from noisy counts.", True),
    "types": Aspect(ROWS, "Take columns and their types from a public schema, not from the data."),
    "missing values": Aspect(ROWS, "Declare missing as a level in advance, whether or not the data has any."),
    "repeated output": Aspect(ROWS, "Draw fresh randomness for every run; do not fix the seed."),
    "constant column": Aspect(ROWS, "Treat every column alike, whatever its values; declare its domain in advance."),
    "values": Aspect(ROWS, "Declare the domain in advance, clip records to it, and check the noise scale."),
    "row order": Aspect(ROWS, "Shuffle the synthetic rows, and do not build them from the real ones."),
    "counts": Aspect(ROWS, _MORE_NOISE),
    "graph": Aspect(MODEL, "Check the sensitivity of the score by which marginals are selected."),
    "model shape": Aspect(MODEL, "Fix sizes and bin counts in advance, or derive them from noisy values.", True),
    "model values": Aspect(MODEL, "Take bounds and bin edges from public knowledge, or pay budget for them."),
    "measurement shape": Aspect(MEASUREMENTS, "Take the number of cells from a public domain.", True),
    "measurements": Aspect(MEASUREMENTS, _MORE_NOISE),
    "float bits": Aspect(
        MEASUREMENTS, "Let the noise library take the count itself, or round noisy values to a coarse grid."
    ),
}


def aspect_of(name: str) -> str:
    return name.partition("|")[0]


def words_of(name: str) -> str:
    return name.partition("|")[2]


@lru_cache(maxsize=4)
def _real_rows(tables: Neighbours) -> Floats:
    return tables.table(1).T.astype(float)


def _fingerprint(arrays: Sequence[Array]) -> float:
    content = b"".join(a.tobytes() if a.dtype.kind in "biuf" else repr(a.tolist()).encode() for a in arrays)
    return float(int.from_bytes(hashlib.blake2b(content, digest_size=6).digest()))


def _of_columns(release: Release, rows: Floats, columns: Sequence[str]) -> Iterator[tuple[str, float]]:
    yield "row count|the number of synthetic rows", rows.shape[1]
    yield f"types|the columns are {', '.join(release.rows)}?", 1
    for column, kind in release.types.items():
        yield f"types|{column} has type {kind}?", 1
    for column, values in release.rows.items():
        yield (
            f"missing values|{column} has a missing value?",
            values.dtype.kind in "fO" and pd.isna(values).any(),
        )
    if not rows.size:
        return
    ordered = np.sort(rows, axis=1)  # NaN last
    distinct = 1 + (ordered[:, 1:] > ordered[:, :-1]).sum(axis=1)
    largest, fractional = np.fmax.reduce(rows, axis=1), (rows != np.floor(rows)).any(axis=1)
    yield "constant column|every column is constant?", distinct.max() == 1
    for at, column in enumerate(columns):
        yield f"constant column|{column} is constant?", distinct[at] == 1
        yield f"values|the largest value of {column}", largest[at]
        yield f"values|the smallest value of {column}", ordered[at, 0]
        yield f"values|the number of distinct values of {column}", distinct[at]
        if fractional[at]:
            yield f"values|the finest binary digit of {column}", np.fmin.reduce(finest_bit(rows[at]))
    if distinct.max() > 1:  # a table of one repeated row comes up again by chance
        yield "repeated output|the whole synthetic table", _fingerprint(list(release.rows.values()))


def _of_likeness(rows: Floats, tables: Neighbours) -> Iterator[tuple[str, float]]:
    """How the synthetic rows resemble the target and the real rows, which an attacker knows."""
    real = _real_rows(tables)
    agrees = rows == real[:, -1:]
    together = (agrees.astype(float) @ agrees.T).tolist()
    for (first, a), (second, b) in combinations_with_replacement(enumerate(tables.columns), 2):
        yield (
            f"values|the number of rows with the target's {a if a == b else f'{a} and {b}'}",
            together[first][second],
        )
    yield "values|the number of rows equal to the target", agrees.all(axis=0).sum()
    if count := rows.shape[1]:
        shared = min(count, real.shape[1])
        place = min(len(tables.rows), count - 1)
        for words, position in (("first row", 0), ("last row", -1), ("row in the target's place", place)):
            yield f"row order|the number of the target's values in the {words}", agrees[:, position].sum()
        in_place = (rows[:, :shared] == real[:, :shared]).sum()
        yield "row order|the number of values equal to the real one in the same place", in_place
        yield (
            "row order|the number of rows equal to the one before",
            (rows[:, 1:] == rows[:, :-1]).all(axis=0).sum(),
        )


def _of_model(release: Release) -> Iterator[tuple[str, float]]:
    for label in release.graph:
        yield f"graph|the marginal {label} is selected?", 1
    for label, values in release.model.items():
        if values.size == 1:
            yield f"model shape|the number of {label}", values.item()
            continue
        yield f"model shape|the number of {label}", values.size
        yield f"model values|the last of the {label}", values[-1]
        for position, value in enumerate(values[:_MOST_VALUES], start=1):
            yield f"model values|number {position} of the {label}", value


def _of_measurements(release: Release) -> Iterator[tuple[str, float]]:
    if not release.measured:
        return
    everything = np.concatenate([values.ravel() for values in release.measured.values()])
    yield "measurement shape|the number of released numbers", everything.size
    yield "measurements|the sum of the released numbers", everything.sum()
    bits = finest_bit(everything)
    yield "float bits|some released number", np.fmin.reduce(bits)
    cells = [cell for label, values in release.measured.items() for cell in cell_names(label, values.shape)]
    for cell, value, bit in list(zip(cells, everything.tolist(), bits.tolist(), strict=True))[: 4 * _MOST_VALUES]:
        yield f"measurements|the released number {cell}", value
        yield f"float bits|the released number {cell}", bit


def observe(releases: Batch | Sequence[Release], member: int, scenario: Scenario) -> Runs:
    """`member` only labels the runs. No observable depends on it."""
    records, errors, tables = [], [], scenario.tables
    for release in releases:
        errors.append(error_text(release))
        if release.error:
            records.append({f"exception|the run raises {release.error}?": 1.0})
        else:
            columns = list(dict.fromkeys((*tables.columns, *release.rows)))  # the table's own, then any others
            rows = np.array([as_numbers(release.rows[column]) for column in columns])
            own = rows[: len(tables.columns)]
            parts = _of_columns(release, rows, columns), _of_likeness(own, tables), _of_model(release)
            with np.errstate(invalid="ignore", over="ignore"):
                records.append(dict(chain(*parts, _of_measurements(release))))
    return Runs.from_records(member, records, errors)
