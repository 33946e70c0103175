"""The tables of a made-up pair differ in the target alone, whatever types the user's table has."""

import numpy as np
import pandas as pd
import pytest

from audit_core import trace
from audit_core.options.groups import FitRequest
from audit_core.options.setup import set_up
from audit_core.tables.battery import pairs_by_kind


def counts_ages(table, rng):
    counts = np.histogram(table["age"].dropna().clip(18, 90), np.linspace(18, 90, 33))[0]
    return pd.DataFrame({"age": [18]}), counts + rng.laplace(0, 1, 32)


@pytest.mark.parametrize("dtype", ["int64", "uint8", "Int16", "float32", "float64"])
@pytest.mark.parametrize("declared", [{}, {"whole": True}, {"missing": True}, {"min": 17.5, "max": 90.5}])
def test_the_shared_rows_are_the_same_and_within_the_schema(dtype, declared):
    table = pd.DataFrame({"age": pd.array([20, 30, 41], dtype), "owns": [True, False, True]})
    schema = {"age": {"min": 18, "max": 90} | declared, "owns": {"labels": [False, True]}}
    battery = set_up(FitRequest(synthesizer=counts_ages, data=table, schema=schema), searching=True).battery
    for pair in (pair for pairs in pairs_by_kind(battery).values() for pair in pairs):
        without, shared = pair.table(0), pair.table(1).drop(index=pair.places)
        np.testing.assert_array_equal(*(each.to_numpy(float, na_value=np.nan) for each in (without, shared)))
        assert without["age"].dropna().between(schema["age"]["min"], schema["age"]["max"]).all()


def test_a_gap_in_a_column_of_integers_accuses_no_correct_code():
    tables = {"data": pd.DataFrame({"age": range(20, 60)}), "schema": {"age": {"min": 18, "max": 90}}}
    result = trace(synthesizer=counts_ages, **tables, pair="missing", delta=0, runs=0, jobs=1)
    assert result.verdict == "none-found"
