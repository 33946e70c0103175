"""The runs file: `member`, and a `score`, features or both. docs/your-data.md has the layout."""

from typing import IO

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from audit_core.arrays import Bools, Floats
from audit_core.checks import InputError
from audit_core.files.numbers import NumberReader, is_missing
from audit_core.files.sheet import Limits, Sheet, read_sheet
from audit_core.game.runs import BLACK_BOX, MAX_VALUES, WHITE_BOX, Runs

LIMITS = Limits(megabytes=400, rows=2_000_000, columns=6_000, cells=MAX_VALUES)
_MEMBER = r"(?i)^(1([.,]0*)?|true|t|yes|y|in)$"
_NON_MEMBER = r"(?i)^(0([.,]0*)?|false|f|no|n|out)$"
_NO_ERROR = r"(?i)^(0([.,]0*)?|false|no|none)$"


def write_runs(file: IO[str], runs: Runs, scores: Floats | None) -> None:
    """Every header starts with a fixed word and every error with "raised", so no cell is a formula."""
    frame = pd.DataFrame(runs.values, columns=list(runs.names))
    frame = frame.astype({name: "Int64" for name in runs.visible_to("black-box") if _is_whole(frame[name])})
    frame.insert(0, "score", np.nan if scores is None else scores)
    frame.insert(0, "member", runs.member.astype(int))
    frame["error"] = runs.errors
    frame.to_csv(file, index=False, lineterminator="\n")


def _is_whole(values: pd.Series) -> bool:
    return bool(((values.dropna() % 1 == 0) & (values.dropna().abs() < 2**53)).all())


def read_runs(data: bytes, *, decimal: str = "") -> tuple[Runs, list[str]]:
    """The runs, and warnings about whatever in the file was not used."""
    sheet = read_sheet(data, LIMITS)
    named = {name.casefold(): name for name in sheet.columns}
    if "member" not in named:
        raise InputError(f"A runs file needs a member column. This one has: {_listed(list(sheet.columns))}.")
    features = {
        prefix + name[len(prefix) :]: name
        for name in sheet.columns
        for prefix in (BLACK_BOX, WHITE_BOX)
        if name.casefold().replace(" ", "_").startswith(prefix)
    }
    numbers = NumberReader(sheet, decimal)
    score = numbers.read(named["score"]) if "score" in named else None
    if score is not None and np.isnan(score).all():
        score = None
    if score is None and not features:
        raise InputError(f"A runs file needs scores in a score column, or {BLACK_BOX}* or {WHITE_BOX}* columns.")
    values = np.empty((len(sheet.lines), len(features)))
    for position, name in enumerate(features.values()):
        values[:, position] = numbers.read(name)
    errors = np.full(len(sheet.lines), "", dtype=object)
    if "error" in named:
        text = sheet.columns[named["error"]]
        failed = ~is_missing(text) & ~pc.match_substring_regex(text, _NO_ERROR).to_numpy()
        errors = np.where(failed, text.to_numpy(), errors)
    member = _membership(sheet, named["member"])
    used = {*features.values(), *(named.get(name) for name in ("member", "score", "error"))}
    unused = [name for name in sheet.columns if name not in used]
    warnings = [f"These columns were not used: {_listed(unused)}."] if unused else []
    return Runs(member=member, names=tuple(features), values=values, errors=errors, score=score), warnings


def _listed(names: list[str], most: int = 20) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def _membership(sheet: Sheet, name: str) -> Bools:
    ins, outs = (pc.match_substring_regex(sheet.columns[name], form).to_numpy() for form in (_MEMBER, _NON_MEMBER))
    if (neither := np.flatnonzero(~ins & ~outs)).size:
        raise sheet.complain(name, neither[0], "must be 1 or 0 (or True or False).")
    if ins.all() or outs.all():
        raise InputError(f"Every run has member {int(ins.all())}. An audit needs runs of both sides.")
    return ins
