"""A feature's Python in a script gives what the observer measured."""

import struct

import numpy as np
import pandas as pd
import pytest

from audit_core.game.observe import features
from audit_core.game.observe.expressions import Terms
from audit_core.game.observe.features import Form, kind_of
from audit_core.game.observe.observer import Observer
from audit_core.subjects.releases import Release
from audit_core.tables.battery import Battery, usual_schema, varied
from tests.helpers import mechanism, scenario

# These are given as what is hashed, or are made by the script's own handler of exceptions.
NOT_NUMBERS = {kind for kind in features._KINDS.values() if kind.form == Form.FINGERPRINT} | {features.RAISED}


def compared_kinds(coded, pair_kind, seed):
    rng, schema = np.random.default_rng(seed), usual_schema(coded=coded)
    pair = getattr(Battery(schema, "add-remove"), pair_kind)()[-1]
    values = np.vstack([rng.permutation(varied(schema, 30))[: rng.integers(1, 30)], pair.target])
    rows, numbers = schema.table(rng.permutation(values)), rng.normal(size=3)
    files = rows.to_csv().encode() + struct.pack("<d", pair.target[-1])
    release = Release(
        rows=[(name, column.to_numpy()) for name, column in rows.items()],
        types=list(map(str, rows.dtypes)),
        model={"bins or levels of A": np.array([3.0])},
        measured={"": numbers},
        derived={"selected_AB": 2},
        files={"saved": files},
    )
    played = scenario(pair, mechanism=mechanism("honest"))
    runs, terms = Observer(played, thorough=True).observe([release], 1), Terms(played)
    names = {"np": np, "pd": pd, "nan": np.nan, "schema": schema.described(), "rows": rows}
    names |= {"files": files, "released": dict(zip("012", numbers, strict=True))}
    names |= {"numbers": {"selected": ["AB", "AB"], "bins or levels of A": [3]}}
    for name, measured in zip(runs.names, runs.values[0], strict=True):
        if (python := terms.python(name)) and kind_of(name) not in NOT_NUMBERS:
            assert float(eval(python, names)) == pytest.approx(measured, nan_ok=True), python
            yield kind_of(name)
    assert eval(terms.python(features.FINEST_BIT.key + "measured_0"), names | {"released": {"0": 0.375}}) == -3
    yield features.FINEST_BIT


def test_every_expression_agrees_with_the_observer():
    compared = {
        kind
        for coded, pair_kind in ((True, "ordinary"), (True, "unseen"), (False, "unseen"), (False, "missing"))
        for seed in range(3)
        for kind in compared_kinds(coded, pair_kind, seed)
    }
    assert compared == {kind for kind in features._KINDS.values() if kind.python} - NOT_NUMBERS
