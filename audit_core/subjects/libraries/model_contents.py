"""What a fitted model gives away if it is pickled, and what its saved files hold. One fit of the untouched library."""

import sys
from dataclasses import dataclass, replace

import numpy as np

from audit_core.errors import InputError
from audit_core.subjects.hosted.code import load_code
from audit_core.subjects.hosted.subject import Hosted
from audit_core.subjects.libraries.dpmm.subject import Dpmm
from audit_core.subjects.libraries.hosted_adapter import IN_HOST
from audit_core.subjects.libraries.subject import Installed
from audit_core.subjects.releases import Halt, Release
from audit_core.tables.battery import usual_schema
from audit_core.tables.pair import Pair

PROGRAM = IN_HOST / "model_contents.py"
ROWS = 1013  # enough for every library, and the size of nothing else in a model
_DPMM_ITERATIONS = 30  # of 5,000. They change the model's numbers, and not what it keeps


@dataclass(frozen=True, kw_only=True)
class Holdings:
    """Finding nothing clears nothing: a pickle may hold the number of rows, or the state of a random generator."""

    can_be_pickled: bool
    model_has_rows: bool  # an array in the pickle follows one of the table's columns, row by row
    values_in_model: int  # of the table's raw numbers
    files: int
    values_in_files: int
    values: int  # how many raw numbers the table has


def _made_up_pair() -> Pair:
    """Each number in it has so many digits that it cannot turn up by chance."""
    schema, rng = usual_schema(coded=False), np.random.default_rng(0)
    columns = [
        rng.integers(len(column.labels), size=ROWS) if column.labels else rng.uniform(*column.span, size=ROWS).round(9)
        for column in schema
    ]
    rows = np.column_stack(columns)
    return Pair.around(schema, rows[:-1], rows[-1], f"{ROWS:,} random rows")


def quickly_untouched(subject: Dpmm | Installed) -> Dpmm | Installed:
    """With all of the library's own code. Where we have a shortcut, its inference is only cut to a few steps."""
    if isinstance(subject, Installed):
        stock = subject.untouched()
        return replace(stock, options=(*stock.options, ("few_iterations", True))) if stock else subject
    return replace(subject, stock=True, options=(*subject.options, ("n_iters", _DPMM_ITERATIONS)))


def _untouched_adapter(subject: Dpmm | Installed) -> Hosted:
    if isinstance(subject, Dpmm) and subject.as_library and not subject.is_elsewhere:
        subject = replace(subject, as_library=replace(subject.as_library, python=sys.executable))
    return quickly_untouched(subject).hosted()


def holdings_of(subject: Dpmm | Installed) -> Holdings:
    """Raises InputError if the fit fails."""
    adapter = _untouched_adapter(subject)
    program = load_code("synthesizer", f"{PROGRAM}:examine", python=adapter.code.python, timeout=adapter.code.timeout)
    program = replace(program, search_path=adapter.code.search_path, shortcut="")
    hosted = replace(adapter, code=program, options=(*adapter.options, ("adapter", adapter.code.path)))
    try:
        (release,) = hosted.player(_made_up_pair()).release(1, 1, np.random.default_rng(0))  # type: ignore[misc]
    except Halt as halt:
        raise InputError(str(halt)) from None
    assert isinstance(release, Release)
    if release.error:
        raise InputError(f"The fit raised {release.error}: {release.message}")
    can_be_pickled, has_rows, in_model, files, in_files, values = map(int, release.measured[""])
    return Holdings(
        can_be_pickled=bool(can_be_pickled),
        model_has_rows=bool(has_rows),
        values_in_model=in_model,
        files=files,
        values_in_files=in_files,
        values=values,
    )
