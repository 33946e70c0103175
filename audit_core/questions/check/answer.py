"""`check` and `split`: one synthetic table from any generator, and the random split that it needs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from audit_core.errors import InputError, given
from audit_core.options.declaration import Settings
from audit_core.options.keywords import with_keywords_of
from audit_core.privacy.claims import ADD_REMOVE, Claim
from audit_core.privacy.risk import default_delta
from audit_core.questions.check.check import Question, run_check
from audit_core.questions.check.pool import HOLDOUT, SYNTHETIC, TRAINING, matched, owners_of, rows_in, spelling
from audit_core.questions.check.request import CheckRequest, SplitRequest
from audit_core.questions.check.result import CheckResult
from audit_core.questions.check.split import Split
from audit_core.questions.check.values import Table, about, read_cells
from audit_core.tables.files.line_numbers import Lines, write_lines
from audit_core.tables.own_table import LIMITS as OWN_LIMITS
from audit_core.tables.own_table import Data, open_table, people_in

LIMITS = replace(OWN_LIMITS, least_rows=1)


def _question(request: CheckRequest, rows: int) -> Question:
    """What it asks of so many training rows."""
    delta, relation = default_delta(rows) if request.delta is None else request.delta, request.relation or ADD_REMOVE
    if request.epsilon is None:
        return Question(None, delta, relation, request.seed)
    claim = Claim(
        kind=request.claim or "approx",
        epsilon=request.epsilon,
        delta=delta,
        relation=relation,
        per_person=bool(request.person),
    )
    return Question(claim, delta, relation, request.seed)


def _settings(request: CheckRequest) -> Settings:
    """The arguments that repeat it."""
    tables = given(
        synthetic=_name_of(request.synthetic, "SYNTHETIC.parquet"),
        data=_name_of(request.data, "TRAINING.parquet"),
        holdout=_name_of(request.holdout, "HOLDOUT.parquet"),
        columns=None if request.columns is None else [str(name) for name in request.columns],
    )
    others = given(**{name: getattr(request, name) for name in request.declared() if name not in tables})
    return tables | {name: _written(value) if name.endswith("_lines") else value for name, value in others.items()}


def check_tables(tables: Mapping[str, Table], request: CheckRequest) -> CheckResult:
    """`check` for tables that have been read, from the files that the request names or from uploads."""
    settings = _settings(request)
    owners = None
    if person := request.person:
        real = {which: table for which, table in tables.items() if which != SYNTHETIC}
        owners = owners_of([next(iter(table.values())) for table in matched(real, [person], advice="").values()])
        tables = {
            which: {name: cells for name, cells in table.items() if not spelling(person, [name])}
            for which, table in tables.items()
        }
    chosen = matched(
        tables, [name for name in settings.get("columns", ()) if not (person and spelling(person, [name]))]
    )
    added = 0 if "columns" in settings else len(tables[SYNTHETIC]) - len(chosen[SYNTHETIC])
    rows = max(1, rows_in(chosen[TRAINING]))
    found = run_check(chosen[TRAINING], chosen.get(HOLDOUT), chosen[SYNTHETIC], _question(request, rows), owners)
    return CheckResult.of(found, settings, added_columns=added)


def _name_of(table: Data | None, stand_in: str) -> str | None:
    """A DataFrame stands in a command as the file that it would be saved to."""
    if table is None:
        return None
    return stand_in if isinstance(table, pd.DataFrame) else str(table)


def _written(lines: Lines | None) -> str | None:
    return lines if lines is None or isinstance(lines, str) else write_lines(lines)


@with_keywords_of(CheckRequest)
def check(request: CheckRequest) -> CheckResult:
    """Test whether one synthetic table gives away who it was trained on. It proves gross leaks, and clears nothing."""
    _question(request, rows=1)  # before any file is read
    columns = request.columns
    if columns is not None and (isinstance(columns, str) or not isinstance(columns, Sequence | pd.Index)):
        raise InputError(f"columns must be a list of column names; got {columns!r}.")

    tables, mark, names = {}, request.decimal or "", [] if columns is None else list(columns)
    with about(TRAINING):
        keep, drop = request.keep_lines, request.drop_lines
        source = open_table(request.data, LIMITS, keep_lines=keep, drop_lines=drop, names=names)
        tables[TRAINING] = read_cells(source, mark)
    names = names or list(tables[TRAINING])
    if request.holdout is not None:
        with about(HOLDOUT, option_prefix="holdout-"):
            keep, drop = request.holdout_keep_lines, request.holdout_drop_lines
            source = open_table(request.holdout, LIMITS, keep_lines=keep, drop_lines=drop, names=names)
            tables[HOLDOUT] = read_cells(source, mark)
    with about(SYNTHETIC):  # whatever a generator wrote is part of its release, however odd
        source = open_table(request.synthetic, LIMITS, names=names, ask=False)
        tables[SYNTHETIC] = read_cells(source, mark)
    del source
    return check_tables(tables, request)


@with_keywords_of(SplitRequest)
def split(request: SplitRequest) -> Split:
    """Split a table at random, before the generator is fitted, so that `check` can judge its output. Writes nothing."""
    source = open_table(request.data, LIMITS, keep_lines=request.keep_lines, drop_lines=request.drop_lines)
    decimal = request.decimal or ""
    people = people_in(source, request.person) if request.person else None
    return Split(
        source,
        people=people,
        holdout_share=request.holdout_share,
        plant=request.plant,
        decimal=decimal,
        seed=request.seed,
    )
