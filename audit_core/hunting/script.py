"""A short script that shows a finding without this package, and without any private row."""

import math
import pprint
from itertools import groupby
from typing import Any

import numpy as np

from audit_core.arrays import Floats
from audit_core.attacks.online import RAISED
from audit_core.hunting.aspects import NOISE
from audit_core.hunting.findings import Event, Finding, plainest_event
from audit_core.observe.counts import cell_names, has_few_cells, matched_cliques
from audit_core.observe.names import FINEST_BIT, FINGERPRINT, meaning_of
from audit_core.observe.rows import RowObserver
from audit_core.observe.runs import BLACK_BOX, WHITE_BOX
from audit_core.scenario import Scenario
from audit_core.subjects.releases import SELECTED, clique_label
from audit_core.tables.battery import step_of, varied
from audit_core.tables.pair import Pair
from audit_core.tables.schema import CATEGORY, DATE, NUMBER, Column, date_of

_MOST_LITERAL_ROWS = 30
_MOST_TERMS = 8
_TEMPLATE = '''"""Two tables that differ by {relation}, and an event that tells them apart too well.

The event: {event}.
The claim: {claim}.
"""
from __future__ import annotations


import logging
import struct
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd


def label(*names):
    return "".join(names) if all(len(name) == 1 and name.isalpha() for name in names) else f"[{{' × '.join(names)}}]"


{play}

def observe(table):
    with tempfile.TemporaryDirectory() as folder:
        try:
            rows, numbers = play(table.copy(), schema, Path(folder))
        except Exception as error:
            return {on_error}
        files = b"".join(path.read_bytes() for path in sorted(Path(folder).rglob("*")) if path.is_file())
    released = {{name + ("_" * (max(np.shape(values)) > 10)).join(map(str, cell)): np.asarray(values)[cell]
                for name, values in numbers.items() for cell in np.ndindex(np.shape(values))}}
    return {value}


schema = {schema}
nan = float("nan")
{rows}
target = {target}
tables = {{"without": {without}, "with": shared[:{position}] + [target] + shared[{position}:]}}

warnings.simplefilter("ignore")
logging.disable(logging.WARNING)
for side, table in tables.items():
    values = [observe(pd.DataFrame(table, columns=list(schema))) for _ in range({runs})]
{tally}
'''
_COUNT = """\
    print(f"{side} the target: the event happened in {{sum({test} for value in values)}} of {{len(values)}} runs")
print("The claim allows a rate of at most {allowed} on one side if it is {rare} on the other.")"""
_REPEATS = """    print(f"{side} the target: {len(set(values))} different releases in {len(values)} runs")"""
_SHOW = """    print(f"{side} the target, the first release:", values[0], sep="\\n")"""


def shown_value(column: Column, value: float) -> Any:
    """As it may be shown: a label that few real rows hold is replaced."""
    if math.isnan(value):
        return None
    if column.kind == DATE:
        return date_of(value).isoformat()
    if column.kind == CATEGORY and not column.is_coded:
        label = column.labels[int(value)]
        return f"label {int(value)}" if label in column.rare else label
    return int(value) if column.whole or column.is_coded else float(value)


def _literal(column: Column, value: float) -> str:
    shown = shown_value(column, value)
    return "nan" if shown is None else f"pd.Timestamp({shown!r})" if column.kind == DATE else repr(shown)


def _row(pair: Pair, values: Floats | tuple[float, ...]) -> str:
    return f"[{', '.join(map(_literal, pair.schema, values))}]"


def _formula(column: Column, at: int) -> str:
    share, (low, high) = f"i * {step_of(at)!r} % 1", column.span
    if column.kind == CATEGORY:
        return f"schema[{column.name!r}]['labels'][int({share} * {min(len(column.labels), 8)})]"
    value = f"{low!r} + {share} * {high - low!r}"
    if column.kind == NUMBER:
        digits = 4 - math.floor(math.log10(high - low or 1))
        return f"round({value})" if column.whole else f"np.clip(round({value}, {digits}), {low!r}, {high!r})"
    return f"pd.Timestamp(round({value}), unit='s')"


def _shared_rows(pair: Pair) -> str:
    if len(pair.rows) > _MOST_LITERAL_ROWS and np.array_equal(pair.rows, varied(pair.schema, len(pair.rows))):
        formulas = ", ".join(_formula(column, at) for at, column in enumerate(pair.schema))
        return f"shared = [[{formulas}] for i in range({len(pair.rows)})]"
    repeats = [(row, len(list(same))) for row, same in groupby(_row(pair, values) for values in pair.rows)]
    return "shared = [\n" + "".join(f"    {row if n == 1 else f'*[{row}] * {n}'},\n" for row, n in repeats) + "]"


def _expressions(scenario: Scenario) -> dict[str, str]:
    """Python for each feature that is simple enough."""
    pair, edges = scenario.pair, RowObserver(scenario).edges
    found, alike = {"rows": "len(rows)", "checksum": "rows.to_csv()"}, []
    for at, (column, value) in enumerate(zip(pair.schema, pair.target, strict=True)):
        name, own, literal = column.name, f"rows[{column.name!r}]", _literal(column, value)
        found |= {f"missing_in_{name}": f"{own}.isna().sum()", f"distinct_in_{name}": f"{own}.nunique()"}
        found |= {
            f"constant_in_{name}": f"{own}.nunique(dropna=False) == 1",
            f"equal_to_target_in_{name}": f"({own} == {literal}).sum()",
        }
        if column.is_coded or column.kind == NUMBER:
            found |= {
                f"{key}_{name}": f"{own}.{how}()"
                for key, how in (("largest_in", "max"), ("smallest_in", "min"), ("sum_of", "sum"))
            }
        if math.isnan(value):
            alike.append(f"{own}.isna()")
        elif column.kind == CATEGORY:
            alike.append(f"({own}{'.round()' * column.is_coded} == {literal})")
        else:
            low, high = np.r_[-1e10 * (1 + abs(value)), edges[at], 1e10 * (1 + abs(value))][
                np.searchsorted(edges[at], value) :
            ][:2]
            alike.append(f"{own}.between({float(low)!r}, {float(high)!r})" if column.kind == NUMBER else "")
    for clique in matched_cliques(scenario):
        if all(tests := [alike[at] for at in clique]):
            found[f"like_target_in_{clique_label([pair.schema.names[at] for at in clique])}"] = (
                f"({' & '.join(tests)}).sum()"
            )
    if all(alike):
        found[f"like_target_in_{len(alike)}_columns"] = f"({' & '.join(alike)}).sum()"
        found["like_target_overall"] = " + ".join(f"{test}.sum()" for test in alike)
        for words, place in (("first row", 0), ("last row", -1)):
            found[f"order_values like the target's in the {words}"] = " + ".join(
                f"int({test}.iloc[{place}])" for test in alike
            )
    if has_few_cells(pair.schema):
        for name, cell in zip(cell_names("", pair.schema.sizes), np.ndindex(pair.schema.sizes), strict=True):
            found[name] = f"(rows[list(schema)].round() == {list(cell)}).all(axis=1).sum()"
    return {BLACK_BOX + key: code for key, code in found.items()}


def _expression(name: str, known: dict[str, str], pair: Pair) -> str | None:
    key = name.removeprefix(WHITE_BOX)
    if name.startswith(RAISED):
        return "nan"
    if name.startswith(FINEST_BIT):
        return (
            inner := _expression(name.removeprefix(FINEST_BIT), known, pair)
        ) and f"-np.log2(float(np.nan_to_num({inner})).as_integer_ratio()[1])"
    if meaning_of(name).words.startswith("the released number") and "#" not in name:
        return f"released.get({key!r}, nan)"
    if key.startswith(SELECTED):
        return f"numbers['selected'].count({key.removeprefix(SELECTED)!r}) or nan"
    if key.startswith("model_size_bins or levels"):
        return f"numbers.get({key.removeprefix('model_size_')!r}, [nan])[0]"
    for column, value in zip(pair.schema, pair.target, strict=True):
        if key == f"file_holds_target_in_{column.name}" and column.kind != DATE:
            literal = _literal(column, value)
            packed = f", *(struct.pack(form, {literal}) for form in {('<d', '>d', '<f', '<q')[: 3 + column.whole]})" * (
                column.kind == NUMBER
            )
            return f"sum(map(files.count, [str({literal}).encode(){packed}]))"
    plain = {
        "checksum": "repr(released)",
        "count": "len(released)",
        "file_size": "len(files)",
        "file_checksum": "files",
    }
    return known.get(name, plain.get(key) if name.startswith(WHITE_BOX) else None)


def _weighted_sum(finding: Finding, known: dict[str, str]) -> tuple[str, Event, Floats] | None:
    """Of the features that differ most. A faint leak shows in no single one."""
    runs, pair = finding.trial.attacks[finding.channel].seen, finding.trial.pair
    names = [name for name in runs.names if _expression(name, known, pair) and meaning_of(name).form != FINGERPRINT]
    names = [name for name in names if np.isfinite(column := runs.columns([name])).all() and column.std()]
    if not names:
        return None
    values = runs.columns(names)
    shifts = (values[1::2].mean(axis=0) - values[0::2].mean(axis=0)) / values.std(axis=0)
    chosen = [at for at in np.argsort(-np.abs(shifts))[:_MOST_TERMS] if abs(shifts[at]) > np.abs(shifts).max() / 2]
    design = values[:, chosen] - values[:, chosen].mean(axis=0)
    weights = np.linalg.lstsq(design, runs.member - 0.5, rcond=1e-6)[0]
    weights = (weights / np.abs(weights).max()).round(2)
    sums = values[:, chosen] @ weights
    code = " + ".join(
        f"{weight} * ({_expression(names[at], known, pair)})" for at, weight in zip(chosen, weights, strict=True)
    )
    middle = round(float(np.median(sums)), 2)
    return code, Event("", middle, math.inf), (sums >= middle).reshape(-1, 2).mean(axis=0)


def script_for(finding: Finding) -> str | None:
    """None for a finding on real rows."""
    trial = finding.trial
    pair, event = finding.smallest or (trial.pair, finding.event)
    if pair.real_rows:
        return None
    subject, runs = trial.play.game.scenario.subject, trial.attacks[finding.channel].seen
    known = _expressions(Scenario(subject, pair))
    if any(name.startswith((f"{BLACK_BOX}spelling_", f"{BLACK_BOX}absent_")) for name in runs.names):
        known = {name: code for name, code in known.items() if name in (f"{BLACK_BOX}rows", f"{BLACK_BOX}checksum")}
    value, words = _expression(event.name, known, pair), event.words(private=pair.private)
    rates = np.array([finding.count_out, finding.count_in]) / finding.runs_each
    if not value or finding.cause == NOISE:
        pair, value = trial.pair, None
        known = {
            name: code
            for name, code in _expressions(Scenario(subject, pair)).items()
            if name in known or len(known) > 2
        }
        if finding.cause == NOISE and (summed := _weighted_sum(finding, known)):
            (value, event, rates), words = summed, "a weighted sum of released values is above its median"
        elif names := [
            n
            for n in runs.names
            if _expression(n, known, pair) and len(np.unique(np.nan_to_num(runs.columns([n]), nan=-1e9))) > 1
        ]:
            other = plainest_event(runs, trial, names)
            other_rates = other.happens(runs).reshape(-1, 2).mean(axis=0)
            if np.ptp(other_rates) >= 0.6 * np.ptp(rates):
                value, event, rates, words = (
                    _expression(other.name, known, pair),
                    other,
                    other_rates,
                    other.words(private=pair.private),
                )
    return _written(finding, pair, value, event, words, rates)


def _written(finding: Finding, pair: Pair, value: str | None, event: Event, words: str, rates: Floats) -> str:
    claim, rare = finding.trial.claim, float(rates.min())
    if not value:
        tally = _SHOW
    elif event.name and meaning_of(event.name).form == FINGERPRINT:
        tally = _REPEATS
    else:
        test = " <= ".join(
            [
                *([repr(float(event.low))] * math.isfinite(event.low)),
                "value",
                *([repr(float(event.high))] * math.isfinite(event.high)),
            ]
        )
        allowed = f"{1 - float(claim.least_fnr(max(rare, 0.01))):.1%}"
        tally = _COUNT.format(
            side="{side}",
            test="value == value" if test == "value" else test,
            allowed=allowed,
            rare=f"{max(rare, 0.01):.1%}",
        )
    schema = pair.schema.described()
    for column in pair.schema:
        if column.kind == CATEGORY:
            schema[column.name]["labels"] = [shown_value(column, at) for at in range(len(column.labels))]
    at, raises = pair.position, event.name.startswith(RAISED)
    return _TEMPLATE.format(
        relation="one record" if pair.substitute is None else "one replaced record",
        event=words.replace("\\", "\\\\").replace('"', "'"),
        claim=claim.label,
        play=finding.trial.play.game.scenario.subject.script(pair),
        on_error=f"1.0 if type(error).__name__ == {event.name.rpartition(' ')[2]!r} else nan"
        if raises
        else "nan"
        if value
        else "error",
        value=value or "rows, numbers, files",
        schema=pprint.pformat(schema, width=110, sort_dicts=False, compact=True),
        rows=_shared_rows(pair),
        target=_row(pair, pair.target),
        without="shared"
        if pair.substitute is None
        else f"shared[:{at}] + [{_row(pair, pair.substitute)}] + shared[{at}:]",
        position=at,
        runs=1
        if not value
        else 10
        if np.ptp(rates) > 0.9
        else max(30, min(finding.runs_each, round(30 / (np.ptp(rates) or 1) ** 2))),
        tally=tally,
    )
