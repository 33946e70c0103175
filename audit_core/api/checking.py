"""`check` and `split`: one synthetic table from any generator, and the random split that it needs."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from audit_core.api.results import File, Reported
from audit_core.checking.judging import Question, run_check
from audit_core.checking.pool import HOLDOUT, SYNTHETIC, TRAINING, matched
from audit_core.checking.reading import Table, about, open_source, read_cells
from audit_core.checking.splitting import Part, split_at_random
from audit_core.checks import InputError, check_choice, check_count, check_probability, given, refuse
from audit_core.console import for_console
from audit_core.outputs import written_whole
from audit_core.privacy.claims import ADD_REMOVE, RELATIONS, Claim
from audit_core.report import check_records, check_words
from audit_core.report.records import Record
from audit_core.tables.line_numbers import Lines, write_lines
from audit_core.tables.own_table import Data, Source
from audit_core.tables.sheet import Sheet
from audit_core.version import FORMAT_VERSION

USUAL_DELTA = 1e-6
_MOST_SEED = 2**32 - 1


class CheckResult(Reported):
    """What one synthetic table gives away. Print it for the whole story. It holds row numbers, and no values.

    Attributes:
        verdict: "violation", "none-found" or "inconclusive"; None if there is a bound but no ε was claimed.
        epsilon_emp: A 90% lower bound on ε at δ; None without a holdout, or with one that is not random.
    """

    def __init__(self, record: Record) -> None:
        super().__init__(record)
        self.verdict: str | None = record["verdict"]
        self.epsilon_emp: float | None = record["epsilon_emp"]

    def __repr__(self) -> str:
        bound = None if self.epsilon_emp is None else round(self.epsilon_emp, 4)
        return f"CheckResult(verdict={self.verdict!r}, epsilon_emp={bound})"

    @property
    def at_risk(self) -> pd.DataFrame:
        """The training rows most at risk: `row`, `score`, `copy` and `synthetic_row`. Rows count from 1."""
        return pd.DataFrame(self._record["at_risk"], columns=["row", "score", "copy", "synthetic_row"])


def question_of(settings: Mapping[str, Any]) -> Question:
    """What these arguments of `check` ask, once they are known to be usable."""
    delta, relation = settings.get("delta", USUAL_DELTA), settings.get("relation", ADD_REMOVE)
    check_probability("δ (delta)", delta, or_zero=True)
    check_choice("relation", relation, RELATIONS)
    check_count("seed", seed := settings.get("seed", 0), 0, _MOST_SEED)
    if "epsilon" not in settings:
        refuse("without epsilon", claim=settings.get("claim"))
        return Question(None, delta, relation, seed)
    check_choice("claim", kind := settings.get("claim", "approx"), ("approx", "gdp"))
    claim = Claim(kind=kind, epsilon=settings["epsilon"], delta=delta, relation=relation)
    return Question(claim, delta, relation, seed)


def check_tables(tables: Mapping[str, Table], settings: Mapping[str, Any]) -> CheckResult:
    """`check` for tables that have been read, from files or from uploads. `settings` are its arguments."""
    chosen = matched(tables, settings.get("columns", ()))
    added = 0 if "columns" in settings else len(tables[SYNTHETIC]) - len(chosen[SYNTHETIC])
    found = run_check(chosen[TRAINING], chosen.get(HOLDOUT), chosen[SYNTHETIC], question_of(settings))
    return CheckResult(check_records.check_record(found, settings, added_columns=added))


def _name_of(table: Data | None, stand_in: str) -> str | None:
    """A DataFrame stands in a command as the file that it would be saved to."""
    if table is None:
        return None
    return stand_in if isinstance(table, pd.DataFrame) else str(table)


def _written(lines: Lines | None) -> str | None:
    return lines if lines is None or isinstance(lines, str) else write_lines(lines)


def check(
    synthetic: Data,
    data: Data,
    holdout: Data | None = None,
    *,
    epsilon: float | None = None,
    delta: float | None = None,
    relation: str | None = None,
    claim: str | None = None,
    columns: Sequence[str] | None = None,
    decimal: str | None = None,
    keep_lines: Lines | None = None,
    drop_lines: Lines | None = None,
    holdout_keep_lines: Lines | None = None,
    holdout_drop_lines: Lines | None = None,
    seed: int = 0,
) -> CheckResult:
    """Test whether one synthetic table gives away who it was trained on. It proves gross leaks, and clears nothing.

    Args:
        synthetic: The generator's output. Each table is the path of a CSV or Parquet file, or a DataFrame.
        data: The table that the generator was trained on.
        holdout: Rows that were split off at random before the fit. Without them the copies are listed, and no more.
        epsilon: The claimed ε. Without it the result is a bound alone.
        delta: The claimed δ, by default 1e-6; 0 for pure ε-DP.
        relation: "add-remove", the default, or "replace" if the number of rows is public.
        claim: "approx", the default, or "gdp" if the generator promises a Gaussian curve.
        columns: The names of the columns to check; by default all.
        decimal: "point" or "comma", where a file leaves its decimal mark open.
        keep_lines: Lines of the file `data` that look like totals or notes, but are records, as in "42,45-47".
        drop_lines: Lines of the file `data` to leave out.
        holdout_keep_lines: As `keep_lines`, for the holdout.
        holdout_drop_lines: As `drop_lines`, for the holdout.
        seed: Breaks ties and steers the search for neighbours. Trying several and keeping the worst voids the test.
    """
    asked = given(epsilon=epsilon, delta=delta, relation=relation, claim=claim, seed=seed)
    question_of(asked)  # before any file is read
    if columns is not None and (isinstance(columns, str) or not isinstance(columns, Sequence | pd.Index)):
        raise InputError(f"columns must be a list of column names; got {columns!r}.")
    if holdout is None:
        refuse("without a holdout", holdout_keep_lines=holdout_keep_lines, holdout_drop_lines=holdout_drop_lines)

    tables, mark = {}, decimal or ""
    with about(TRAINING):
        tables[TRAINING] = read_cells(open_source(data, keep_lines=keep_lines, drop_lines=drop_lines), mark)
    if holdout is not None:
        with about(HOLDOUT, option_prefix="holdout-"):
            lines = {"keep_lines": holdout_keep_lines, "drop_lines": holdout_drop_lines}
            tables[HOLDOUT] = read_cells(open_source(holdout, doubt=True, **lines), mark)
    with about(SYNTHETIC):  # whatever a generator wrote is part of its release, however odd
        tables[SYNTHETIC] = read_cells(open_source(synthetic, doubt=False), mark)

    settings = given(
        synthetic=_name_of(synthetic, "SYNTHETIC.parquet"),
        data=_name_of(data, "TRAINING.parquet"),
        holdout=_name_of(holdout, "HOLDOUT.parquet"),
        columns=None if columns is None else [str(name) for name in columns],
        decimal=decimal,
        keep_lines=_written(keep_lines),
        drop_lines=_written(drop_lines),
        holdout_keep_lines=_written(holdout_keep_lines),
        holdout_drop_lines=_written(holdout_drop_lines),
    )
    return check_tables(tables, settings | asked)


class Split:
    """A table split at random. `training` and `holdout` are DataFrames of your rows; from a CSV file, as its text."""

    def __init__(self, source: Source, *, holdout_share: float, plant: int, decimal: str, seed: int | None) -> None:
        if seed is not None:
            check_count("seed", seed, 0, _MOST_SEED)
        self._training, self._holdout = split_at_random(
            source, holdout_share=holdout_share, plant=plant, decimal=decimal, rng=np.random.default_rng(seed)
        )
        self._delimiter = source.delimiter if isinstance(source, Sheet) else ","
        self.training: pd.DataFrame = self._training.frame
        self.holdout: pd.DataFrame = self._holdout.frame

    def to_dict(self) -> dict[str, Any]:
        """All that `--json` prints: the sizes, and the numbers of the planted rows."""

        def planted(part: Part) -> list[int]:
            return (np.flatnonzero(part.is_planted) + 1).tolist()

        return {
            "format_version": FORMAT_VERSION,
            "training_rows": len(self.training),
            "holdout_rows": len(self.holdout),
            "planted_in_training": planted(self._training),
            "planted_in_holdout": planted(self._holdout),
        }

    def __str__(self) -> str:
        planted = int(self._training.is_planted.sum() + self._holdout.is_planted.sum())
        return for_console(check_words.split_text(len(self.training), len(self.holdout), planted))

    def as_csv(self, side: pd.DataFrame) -> bytes:
        """`training` or `holdout` as a CSV file, with the separator that the whole table had."""
        file = io.BytesIO()
        side.to_csv(file, index=False, sep=self._delimiter)
        return file.getvalue()

    def _save(self, side: pd.DataFrame, path: File) -> None:
        if Path(path).suffix.lower() == ".parquet":
            raise InputError(f"A split is saved as CSV; got {Path(path).name}.")
        with written_whole(path) as file:
            file.write(self.as_csv(side))

    def save_training(self, path: File) -> None:
        """Write the training table as CSV. It holds your real rows."""
        self._save(self.training, path)

    def save_holdout(self, path: File) -> None:
        """Write the holdout as CSV. It holds your real rows."""
        self._save(self.holdout, path)


def split(
    data: Data,
    *,
    holdout_share: float = 0.5,
    plant: int = 0,
    decimal: str | None = None,
    keep_lines: Lines | None = None,
    drop_lines: Lines | None = None,
    seed: int | None = None,
) -> Split:
    """Split a table at random, before the generator is fitted, so that `check` can judge its output. Writes nothing.

    Args:
        data: The path of a CSV or Parquet file, or a DataFrame.
        holdout_share: The share of rows to hold out. Half makes the check strongest.
        plant: How many made-up records to add first. Each has labels and extreme values of its own.
        decimal: As in `check`.
        keep_lines: As in `check`.
        drop_lines: As in `check`.
        seed: Repeats a split. By default each is new.
    """
    source = open_source(data, keep_lines=keep_lines, drop_lines=drop_lines)
    return Split(source, holdout_share=holdout_share, plant=plant, decimal=decimal or "", seed=seed)
