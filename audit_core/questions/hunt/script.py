"""A short script that shows a finding without this package, and without any private row."""

import math
from dataclasses import dataclass

import numpy as np

from audit_core.arrays import Floats
from audit_core.game.observe.aspects import Channel
from audit_core.game.observe.expressions import Terms
from audit_core.game.observe.features import ABSENT, CHECKSUM, RAISED, ROW_COUNT, SPELLING, Form, kind_of
from audit_core.game.observe.runs import RAISED_WORD, Runs
from audit_core.game.scenario import Scenario
from audit_core.questions.hunt.events import FeatureEvent, plainest_event
from audit_core.questions.hunt.findings import Proof
from audit_core.questions.hunt.script_tables import tables_in_python
from audit_core.questions.hunt.words import event_words
from audit_core.subjects.leaks import LeakKind
from audit_core.tables import disclosure
from audit_core.tables.pair import Pair

_MOST_TERMS = 8
_NEARLY_AS_GOOD = 0.6

_TEMPLATE = '''"""Two tables that differ by {relation}, and an event that tells them apart too well.

The event: {event}.
The claim: {claim}.
It fits the generator {fits:,} times, and shows how long that will take as it goes.
"""

from __future__ import annotations

import logging
import sys
import tempfile
import time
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
    released = {{}}
    for name, values in numbers.items():
        joint = "_" if max(np.shape(values), default=0) > 10 else ""
        for cell in np.ndindex(np.shape(values)):
            released[name + joint.join(map(str, cell))] = np.asarray(values)[cell]
    return {value}


{tables}

warnings.simplefilter("ignore")
logging.disable(logging.WARNING)
runs, start, seen = {runs}, time.monotonic(), {{side: [] for side in tables}}
for done in range(1, runs + 1):
    for side, table in tables.items():
        seen[side].append(observe(pd.DataFrame(table, columns=columns)))
    minutes = (time.monotonic() - start) / done * (runs - done) / 60
    print(f"\\r{{2 * done}} of {{2 * runs}} fits, about {{minutes:.1f}} minutes left ", end="", file=sys.stderr)
print(file=sys.stderr)
for side, values in seen.items():
{tally}
'''
_COUNT = """\
    print(f"{{side}} the target: the event happened in {{sum({test} for value in values)}} of {{len(values)}} runs")
print("The claim allows a rate of at most {allowed:.1%} on one side if it is {rare:.1%} on the other.")"""
_REPEATS = """    print(f"{side} the target: {len(set(values))} different releases in {len(values)} runs")"""
_SHOW = """    print(f"{side} the target, the first release:", values[0], sep="\\n")"""


@dataclass(frozen=True)
class _Shown:
    """What a script counts: whether the value of `python` lies from `low` to `high`."""

    pair: Pair
    words: str
    python: str | None  # None if nothing simple shows the leak; the script then prints a release of each table
    rates: Floats  # in the hunt's runs, without the target and with it
    low: float = -math.inf
    high: float = math.inf
    counts_repeats: bool = False
    error: str = ""  # the type of exception, if that is the event


def script_for(finding: Proof) -> str | None:
    """None for a finding on real rows."""
    trial = finding.trial
    pair, event = finding.smallest or (trial.pair, finding.event)
    if not disclosure.may_show_rows(pair):
        return None
    rates = np.array([finding.count_out, finding.count_in]) / finding.runs_each
    shown = _of_event(event, pair, _expressions(finding, pair, [event.feature.name]), rates)
    if not shown.python or finding.kind == LeakKind.TOO_LITTLE_NOISE:
        runs = trial.attacks[finding.channel].seen
        expressions = _expressions(finding, trial.pair, list(runs.names))
        shown = _stand_in(finding, runs, expressions, rates) or _of_event(finding.event, trial.pair, expressions, rates)
    return _written(finding, shown)


def _expressions(finding: Proof, pair: Pair, names: list[str]) -> dict[str, str]:
    """Python for those of the named features that have some."""
    seen = finding.trial.attacks[finding.channel].seen.names
    if any(kind_of(name) in (SPELLING, ABSENT) for name in seen):
        # A script reads the rows as they are, so it cannot follow other labels or other column names.
        names = [
            name
            for name in names
            if kind_of(name) in (ROW_COUNT, CHECKSUM, RAISED) or kind_of(name).aspect.channel != Channel.ROWS
        ]
    terms = Terms(Scenario(finding.trial.play.game.scenario.subject, pair))
    return {name: python for name in names if (python := terms.python(name))}


def _of_event(event: FeatureEvent, pair: Pair, expressions: dict[str, str], rates: Floats) -> _Shown:
    feature = event.feature
    return _Shown(
        pair,
        event_words(event, pair),
        expressions.get(feature.name),
        rates,
        event.low,
        event.high,
        counts_repeats=feature.kind.form == Form.FINGERPRINT,
        error=feature.of.removeprefix(RAISED_WORD) if feature.kind is RAISED else "",
    )


def _stand_in(finding: Proof, runs: Runs, expressions: dict[str, str], rates: Floats) -> _Shown | None:
    """Something that a script can count, and that shows the leak about as well as the finding's own event."""
    trial = finding.trial
    if finding.kind == LeakKind.TOO_LITTLE_NOISE and (summed := _weighted_sum(trial.pair, runs, expressions)):
        return summed
    varied = [name for name in expressions if len(np.unique(runs.columns([name]))) > 1]
    if not varied:
        return None
    event = plainest_event(runs, trial.claim, varied)
    its_rates = event.happens(runs).reshape(-1, 2).mean(axis=0)
    if np.ptp(its_rates) < _NEARLY_AS_GOOD * np.ptp(rates):
        return None
    return _of_event(event, trial.pair, expressions, its_rates)


def _weighted_sum(pair: Pair, runs: Runs, expressions: dict[str, str]) -> _Shown | None:
    """Of the features that differ most. A faint leak shows in no single one."""
    names = [name for name in expressions if kind_of(name).form != Form.FINGERPRINT]
    names = [name for name in names if np.isfinite(column := runs.columns([name])).all() and column.std()]
    if not names:
        return None
    values = runs.columns(names)
    shifts = np.abs(values[1::2].mean(axis=0) - values[0::2].mean(axis=0)) / values.std(axis=0)
    chosen = [at for at in np.argsort(-shifts)[:_MOST_TERMS] if shifts[at] > shifts.max() / 2]
    if not chosen:
        return None
    design = values[:, chosen] - values[:, chosen].mean(axis=0)
    weights = np.linalg.lstsq(design, runs.member - 0.5, rcond=1e-6)[0]
    weights = (weights / np.abs(weights).max()).round(2)
    sums = values[:, chosen] @ weights
    middle = round(float(np.median(sums)), 2)
    python = " + ".join(f"{weight} * ({expressions[names[at]]})" for at, weight in zip(chosen, weights, strict=True))
    rates = (sums >= middle).reshape(-1, 2).mean(axis=0)
    return _Shown(pair, "a weighted sum of released values is above its median", python, rates, low=middle)


def _tally(finding: Proof, shown: _Shown) -> str:
    if not shown.python:
        return _SHOW
    if shown.counts_repeats:
        return _REPEATS
    limits = []
    if math.isfinite(shown.low):
        limits.append(f"value >= {float(shown.low)!r}")
    if math.isfinite(shown.high):
        limits.append(f"value <= {float(shown.high)!r}")
    rare = max(float(shown.rates.min()), 0.01)
    allowed = 1 - float(finding.trial.claim.least_fnr(rare))
    return _COUNT.format(test=" and ".join(limits) or "value == value", allowed=allowed, rare=rare)


def _runs_a_side(finding: Proof, shown: _Shown) -> int:
    gap = float(np.ptp(shown.rates))
    if not shown.python:
        return 1
    if gap > 0.9:
        return 10
    return max(30, min(finding.runs_each, round(30 / (gap or 1) ** 2)))


def _difference(pair: Pair) -> str:
    unit = "person" if pair.schema.person else "record"
    return f"one {unit}" if pair.substitute is None else f"one replaced {unit}"


def _written(finding: Proof, shown: _Shown) -> str:
    on_error = "nan" if shown.python else "error"
    if shown.error and disclosure.may_quote(shown.pair):
        on_error = f"1.0 if type(error).__name__ == {shown.error!r} else nan"
    elif shown.error:  # which may stand for a class below it
        on_error = f"1.0 if {shown.error!r} in [kind.__name__ for kind in type(error).__mro__] else nan"
    runs = _runs_a_side(finding, shown)
    return _TEMPLATE.format(
        relation=_difference(shown.pair),
        event=shown.words.replace("\\", "\\\\").replace('"', "'"),
        claim=finding.trial.claim.label,
        fits=2 * runs,
        play=finding.trial.play.game.scenario.subject.script(shown.pair),
        on_error=on_error,
        value=shown.python or "rows, numbers, files",
        tables=tables_in_python(shown.pair),
        runs=runs,
        tally=_tally(finding, shown),
    )
