"""The runs file: `member`, and a `score`, features or both. docs/your-data.md has the layout."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from audit_core.arrays import Bools, Floats
from audit_core.errors import InputError
from audit_core.game.analysis import ATTACKS, ESTIMATORS, METHODS, PROBES, THREATS, THRESHOLD_RULES
from audit_core.game.observe.runs import BLACK_BOX, MAX_VALUES, WHITE_BOX, Runs
from audit_core.limits import CLAIMS
from audit_core.privacy.claims import RELATIONS
from audit_core.tables.files.numbers import NumberReader, is_missing
from audit_core.tables.files.sheet import Limits, Sheet, read_sheet

LIMITS = Limits(megabytes=400, rows=2_000_000, columns=6_000, cells=MAX_VALUES)
# What a file may say about its runs, with the pattern of each text. The others are numbers.
STATED = {
    "epsilon": "",
    "delta": "",
    "claim": "|".join(CLAIMS),
    "relation": "|".join(RELATIONS),
    "engine": r"[a-z][\w:-]{0,39}",
}
# How the audit that saved a file judged it. The prefix keeps these apart from a user's own "seed" or "method".
_PREFIX = "audit_"
_SETTINGS = {
    "threat": "|".join(THREATS),
    "method": "|".join(METHODS),
    "attack": "|".join(ATTACKS),
    "estimator": "|".join(ESTIMATORS),
    "threshold": "|".join(THRESHOLD_RULES),
    "probe": "|".join(PROBES),
    "test": "sequential",  # a word, since a spreadsheet translates True
    **dict.fromkeys(("confidence", "false_alarm_rate", "must_catch", "seed", "planned"), ""),
}
_ORDER, _BETS = "audit_run", ("audit_gain", "audit_miss", "audit_alarm")
_MOST_GAIN = 600  # as a logarithm. No duel gains or loses so much, and a float could not hold much more
_MOST_LISTED = 20
_MEMBER = r"(?i)^(1([.,]0*)?|true|t|yes|y|in)$"
_NON_MEMBER = r"(?i)^(0([.,]0*)?|false|f|no|n|out)$"
_NO_ERROR = r"(?i)^(0([.,]0*)?|false|no|none)$"


@dataclass(frozen=True)
class Recorded:
    """What a runs file holds."""

    runs: Runs = field(repr=False)
    warnings: list[str]  # about whatever in the file was not used
    stated: dict[str, Any]  # those of STATED that the file has
    settings: dict[str, Any] = field(default_factory=dict)  # the seed and the Analysis' keywords, where not the usual
    planned: int = 0  # the runs of a game that ended before it had them all
    bets: Floats | None = field(default=None, repr=False)  # of a sequential test, as its `settled` gives them


def write_runs(
    file: IO[bytes],
    runs: Runs,
    scores: Floats | None,
    stated: Mapping[str, Any],
    *,
    settings: Mapping[str, Any] | None = None,
    bets: Floats | None = None,
) -> None:
    """Every header starts with a fixed word and every error with "raised", so no cell is a formula.

    `stated` fills ordinary columns, the same in every row, so that it survives sorting and saving in a spreadsheet.
    So do the `settings`. A sequential test's `bets` stand on both runs of their duel, and the runs are numbered.
    """
    judged = {_PREFIX + name: value for name, value in (settings or {}).items()}
    if judged.pop(f"{_PREFIX}sequential", False):
        judged[f"{_PREFIX}test"] = "sequential"
    if bets is not None:
        judged |= {_ORDER: np.arange(1, len(runs) + 1), **dict(zip(_BETS, bets.repeat(2, axis=0).T, strict=True))}
    frame = pd.DataFrame(runs.values, columns=list(runs.names))
    frame = frame.astype({name: "Int64" for name in runs.visible_to("black-box") if _is_whole(frame[name])})
    first = pd.DataFrame({"member": runs.member.astype(int), "score": np.nan if scores is None else scores})
    frame = pd.concat([first, frame, pd.DataFrame({"error": runs.errors, **stated, **judged})], axis=1)
    frame.to_csv(file, index=False, lineterminator="\n", encoding="utf-8", errors="replace")


def _is_whole(values: pd.Series) -> bool:
    return bool(((values.dropna() % 1 == 0) & (values.dropna().abs() < 2**53)).all())


def read_runs(data: bytes, *, decimal: str = "") -> Recorded:
    """From the bytes of a CSV file. `decimal` is needed only where the file leaves the decimal mark open."""
    sheet = read_sheet(data, LIMITS)
    if sheet.ragged:
        raise InputError(sheet.ragged_problem(min(sheet.ragged)))
    named = {name.casefold(): name for name in sheet.columns}
    if "member" not in named:
        raise InputError(f"A runs file needs a member column. This one has: {_listed(list(sheet.columns))}.")
    features = {
        prefix + name[len(prefix) :]: name
        for name in sheet.columns
        for prefix in (BLACK_BOX, WHITE_BOX)
        if name.casefold().replace(" ", "_").startswith(prefix)
    }
    # A run's numbers may be anything, so only `member` can tell that a line is no run.
    member = _membership(sheet, named["member"])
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
    patterns = {_PREFIX + name: pattern for name, pattern in _SETTINGS.items()}
    known = ("member", "score", "error", *STATED, *patterns, _ORDER, *_BETS)
    used = {*features.values(), *map(named.get, known)}
    unused = [name for name in sheet.columns if name not in used]
    warnings = [f"These columns were not used: {_listed(unused)}."] if unused else []
    runs = Runs(member=member, names=tuple(features), values=values, errors=errors, score=score)
    stated, judged = (_stated(sheet, named, numbers, each, warnings) for each in (STATED, patterns))
    settings = {key.removeprefix(_PREFIX): value for key, value in judged.items()}
    if settings.pop("test", ""):
        settings["sequential"] = True
    if settings.get("seed", math.nan) % 1 == 0:
        settings["seed"] = int(settings["seed"])
    planned, bets = int(np.clip(settings.pop("planned", 0), 0, MAX_VALUES)), None
    if all(name in named for name in (_ORDER, *_BETS)):
        runs, bets = _in_order(runs, *(numbers.read(named[name]) for name in (_ORDER, *_BETS)))
    return Recorded(runs, warnings, stated, settings, planned, bets)


def _in_order(runs: Runs, places: Floats, *columns: Floats) -> tuple[Runs, Floats]:
    """The runs as they were played, however a spreadsheet has sorted them, and the bets by duel."""
    order, turns = np.argsort(places), np.arange(len(runs))
    runs, bets = runs.take(order), np.column_stack(columns)[order][1::2]
    is_whole = len(runs) % 2 == 0 and np.array_equal(places[order], turns + 1) and (runs.member == turns % 2).all()
    errors = bets[~np.isnan(bets[:, 1:]).all(axis=1), 1:]
    if not (is_whole and (np.abs(bets[:, 0]) < _MOST_GAIN).all() and np.isin(errors, (0, 1)).all()):
        raise InputError(
            "The file was saved by a sequential test, and its runs or bets have been changed since. Use it as it was "
            f"saved, or remove its {_PREFIX}* columns to have it judged anew."
        )
    return runs, bets


def _stated(
    sheet: Sheet, named: dict[str, str], numbers: NumberReader, patterns: dict[str, str], warnings: list[str]
) -> dict[str, Any]:
    """A column of such a name that holds anything else is somebody's own, and is left alone."""
    stated: dict[str, Any] = {}
    for key, name in ((key, named[key]) for key in patterns if key in named):
        text, values = sheet.columns[name], []
        with suppress(InputError):
            read = pc.utf8_lower(text.filter(~is_missing(text))).to_numpy() if patterns[key] else numbers.read(name)
            values = [str(each) if patterns[key] else float(each) for each in pd.unique(read[~pd.isna(read)])]
        if len(values) == 1 and (not patterns[key] or re.fullmatch(patterns[key], str(values[0]))):
            stated[key] = values[0]
        else:
            warnings.append(f"The column {name} was not used, because it does not hold one {key} for all runs.")
    return stated


def _listed(names: list[str]) -> str:
    return ", ".join(names[:_MOST_LISTED]) + (
        f" and {len(names) - _MOST_LISTED:,} more" if names[_MOST_LISTED:] else ""
    )


def _membership(sheet: Sheet, name: str) -> Bools:
    ins, outs = (pc.match_substring_regex(sheet.columns[name], form).to_numpy() for form in (_MEMBER, _NON_MEMBER))
    if (neither := np.flatnonzero(~ins & ~outs)).size:
        advice = "Remove a row of totals, a row of units or a note."
        raise sheet.complain(name, neither[0], f"must be 1 or 0 (or True or False). {advice}")
    if ins.all() or outs.all():
        raise InputError(f"Every run has member {int(ins.all())}. An audit needs runs of both sides.")
    return ins
