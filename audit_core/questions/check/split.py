"""A random split for a later check, with made-up records planted in it if asked for."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from audit_core.arrays import Array, Floats
from audit_core.console import for_console
from audit_core.errors import InputError
from audit_core.outputs import write_together
from audit_core.present.saved import File
from audit_core.questions.check.values import Cells, read_cells, rows_of
from audit_core.questions.check.words import split_text
from audit_core.tables import disclosure
from audit_core.tables.files.sheet import Sheet
from audit_core.tables.own_table import Source
from audit_core.version import FORMAT_VERSION

_FEW_VALUES = 10  # a column of numbers with no more than these holds codes, which have no extremes


def _extreme_numbers(numbers: Floats, count: int, rng: np.random.Generator) -> Array:
    """About half lie above every real number, and the others anywhere in the range."""
    low, high = disclosure.public_range(numbers)
    drawn = low + 2 * (high - low) * rng.random(count)
    if (numbers % 1 == 0).all() and high - low < 2**52 and abs(high) < 2**52:
        return drawn.round().astype(np.int64)
    return drawn.round(5 - math.floor(math.log10(high - low or 1)))


def _planted_column(values: pd.Series, cells: Cells, count: int, rng: np.random.Generator) -> pd.Series | None:
    """None for a column in which nothing extreme can be written as the column is: codes, dates, amounts with units."""
    numbers = cells.numbers[~np.isnan(cells.numbers)]
    if cells.words is not None and cells.words.notna().sum() > len(numbers):
        return pd.Series([f"planted-{number:08x}" for number in rng.choice(2**32, count, replace=False)])
    if cells.holds_dates or len(np.unique(numbers)) <= _FEW_VALUES:
        return None
    if pd.api.types.is_numeric_dtype(values):
        return pd.Series(_extreme_numbers(numbers, count, rng))
    as_written = pd.to_numeric(values, errors="coerce").to_numpy(dtype=float)
    if np.allclose(as_written, cells.numbers, equal_nan=True):
        return pd.Series(_extreme_numbers(numbers, count, rng)).map(str)
    return None


def _planted(source: Source, frame: pd.DataFrame, count: int, decimal: str, rng: np.random.Generator) -> pd.DataFrame:
    table = read_cells(source, decimal)
    columns = {name: _planted_column(frame[name], table[name], count, rng) for name in frame}
    if all(values is None for values in columns.values()):
        raise InputError("No record can be planted: the table has no column of labels or of plain amounts.")
    for name in [name for name, values in columns.items() if values is None]:
        columns[name] = frame[name].iloc[rng.integers(len(frame), size=count)].reset_index(drop=True)
    return pd.DataFrame(columns)


class Split:
    """A table split at random. `training` and `holdout` are DataFrames of your rows; from a CSV file, as its text."""

    def __init__(
        self,
        source: Source,
        *,
        holdout_share: float,
        plant: int,
        decimal: str,
        seed: int | None,
        people: pd.Series | None = None,
    ) -> None:
        """Records are planted first, so they are split like any other. Each of the `people` goes to one side, whole."""
        rng = np.random.default_rng(seed)
        rows = len(source.lines) if isinstance(source, Sheet) else len(source)
        frame = rows_of(source, np.arange(rows))
        if plant:
            planted = _planted(source, frame, plant, decimal, rng)
            if people is not None:
                is_number = pd.api.types.is_numeric_dtype(people)
                names = np.arange(1, plant + 1) + (people.max() if is_number else 0)
                planted[people.name] = names if is_number else [f"planted-{name}" for name in names]
            frame = pd.concat([frame, planted], ignore_index=True)
        if isinstance(source, Sheet):
            frame = frame.rename(columns=source.written_names)
        owners = np.arange(rows) if people is None else pd.factorize(people)[0]
        owners = np.r_[owners, owners.max() + 1 + np.arange(plant)]
        count, unit = owners.max() + 1, "rows" if people is None else "people"
        if not 0 < round(holdout_share * count) < count:
            raise InputError(f"With {count:,} {unit}, a share of {holdout_share:g} leaves one side of the split empty.")
        turns = np.argsort(rng.permutation(count))[owners]
        order, held = np.argsort(turns, kind="stable"), np.count_nonzero(turns < round(holdout_share * count))
        self.training: pd.DataFrame = frame.iloc[order[held:]].reset_index(drop=True)
        self.holdout: pd.DataFrame = frame.iloc[order[:held]].reset_index(drop=True)
        self._planted_in_training: list[int] = (np.flatnonzero(order[held:] >= rows) + 1).tolist()
        self._planted_in_holdout: list[int] = (np.flatnonzero(order[:held] >= rows) + 1).tolist()
        self._delimiter = source.delimiter if isinstance(source, Sheet) else ","

    def to_dict(self) -> dict[str, Any]:
        """All that `--json` prints: the sizes, and the numbers of the planted rows."""
        return {
            "format_version": FORMAT_VERSION,
            "training_rows": len(self.training),
            "holdout_rows": len(self.holdout),
            "planted_in_training": list(self._planted_in_training),
            "planted_in_holdout": list(self._planted_in_holdout),
        }

    def to_json(self) -> str:
        """`to_dict()` as text."""
        return json.dumps(self.to_dict(), indent=2)

    def __str__(self) -> str:
        planted = len(self._planted_in_training) + len(self._planted_in_holdout)
        return for_console(split_text(len(self.training), len(self.holdout), planted))

    def as_csv(self, side: pd.DataFrame) -> bytes:
        """`training` or `holdout` as a CSV file, with the separator that the whole table had."""
        # The writer quotes only the characters that end its lines, and a cell may hold either.
        text: str = side.to_csv(index=False, sep=self._delimiter, lineterminator="\n")
        if "\r" in text:
            text = side.to_csv(index=False, sep=self._delimiter, lineterminator="\r\n")
        return text.encode()

    def _save(self, *sides: tuple[File, pd.DataFrame]) -> None:
        for path, _ in sides:
            if Path(path).suffix.lower() == ".parquet":
                raise InputError(f"A split is saved as CSV; got {Path(path).name}.")
        write_together([(path, self.as_csv(side)) for path, side in sides])

    def save(self, training: File, holdout: File) -> None:
        """Write both tables as CSV, or neither if one cannot be written. They hold your real rows."""
        if Path(training).resolve() == Path(holdout).resolve():
            raise InputError("The training table and the holdout need a file each.")
        self._save((training, self.training), (holdout, self.holdout))

    def save_training(self, path: File) -> None:
        """Write the training table alone."""
        self._save((path, self.training))

    def save_holdout(self, path: File) -> None:
        """Write the holdout alone."""
        self._save((path, self.holdout))
