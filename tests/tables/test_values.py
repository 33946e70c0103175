"""Currencies, and dates and numbers at the edge of what can be held."""

import datetime
import io
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from audit_core import InputError, audit
from audit_core.privacy.claims import ADD_REMOVE
from audit_core.tables import disclosure
from audit_core.tables.battery import Battery
from audit_core.tables.bins import bin_table
from audit_core.tables.own_table import open_table, own_table
from audit_core.tables.schema_source import parse_schema, read_schema


def column(*cells):
    return own_table(open_table(("job;value\n" + "".join(f"a;{cell}\n" for cell in cells)).encode())).frame["value"]


@pytest.mark.parametrize(
    "cells",
    [
        ("₹12,34,567.50", "-₹950", "₹ 0"),
        ("Rs. 12,34,567.50", "Rs. -950", "Rs 0"),
        ("R$ 1.234.567,50", "-R$ 950,00", "R$ 0,00"),
        ("CHF 1'234'567.50", "CHF -950.–", "CHF 0.–"),
        ("CHF1234567.5", "CHF950-", "0"),
        ("1 234 567,50 kr", "−950 kr", "0 kr."),
        ("kr 1\u00a0234\u00a0567,50", "kr -950,-", "kr 0"),
        ("1\u202f234\u202f567,50\u00a0zł", "-950 zł", "0 zł"),
        ("US$1,234,567.50", "(US$950)", "US$0"),
        ("1,234,567.50 US$", "(950) US$", "0 US$"),
        ("₩1,234,567.5", "₩(950)", "₩0"),
        ("1234567.5₺", "-950₺", "0₺"),
        (" $1,234,567.50 ", " $(950.00)", " $-   "),
        (" 1.234.567,50 € ", "-950,00 € ", " -   € "),
        (" CHF 1'234'567.50 ", " CHF -950.00 ", " CHF -   "),
        (" 1,234,567.50 ", " (950.00)", " -   "),
        ("R 1 234 567,50", "-R950,00", "R 0"),
    ],
)
def test_amounts_in_any_currency_are_numbers(cells):
    assert column(*cells).tolist() == [1234567.5, -950, 0]


@pytest.mark.parametrize(
    "cells",
    [
        ("$5", "€6", "$7"),
        ("CHF 5", "6 EUR", "CHF 7"),
        ("US$5", "HK$6", "US$7"),
        ("A123", "A124", "A7"),
        ("R123", "R124", "R7"),
        ("Person07", "Person11", "Person12"),
        ("INV 120", "INV 121", "INV 7"),
        ("PEN001", "PEN002", "PEN017"),
    ],
)
def test_mixed_currencies_and_identifiers_are_text(cells):
    assert tuple(column(*cells)) == cells


def test_a_label_that_ends_like_the_bin_of_rare_ones_is_no_such_bin():
    table = own_table(pd.DataFrame({"with": ["alone"] * 3 + ["with others"] * 9}), schema=None)
    declared = read_schema({"with": {"labels": ["alone", "with others"]}})
    assert not bin_table(table).warnings and not bin_table(own_table(table.frame, schema=declared)).warnings


def parquet(values, **settings):
    pq.write_table(pa.table({"end": values, "age": [1, 2, 3]}), file := io.BytesIO(), **settings)
    return file.getvalue()


@pytest.mark.parametrize("schema", [None, {"end": {"min": "2000-01-01", "max": "2030-01-01", "missing": True}}])
@pytest.mark.parametrize("far", ["9999-12-31", "0001-01-01", "2999-01-01"])
def test_a_far_date_is_named_by_its_place(far, schema):
    texts = ["2020-01-31", None, far]
    days = [text and datetime.date.fromisoformat(text) for text in texts]
    times = [text and datetime.datetime.fromisoformat(text) for text in texts]
    frames = [pd.DataFrame({"end": values, "age": [1, 2, 3]}) for values in (days, times, np.array(texts, "M8[s]"))]
    zoned = pa.array(times, pa.timestamp("us", "UTC"))
    files = [parquet(days), parquet(times), parquet(zoned), parquet(times, use_deprecated_int96_timestamps=True)]
    year, month, day = far.split("-")
    sheets = [f"end,age\n2020-01-31,1\n{far} 00:00,3\n", f"end,age\n31.01.2020,1\n{day}.{month}.{year},3\n"]
    for data in (*frames, *files, *map(str.encode, sheets)):
        with pytest.raises(InputError, match=r"(Row|Line) 3, column 'end': the date lies outside the years 1679 to"):
            own_table(open_table(data), schema=schema and read_schema(schema))
        assert len(own_table(open_table(data), ["age"]).frame) > 1


def test_a_date_that_python_cannot_hold():
    with pytest.raises(InputError, match="beyond the year 9999"):
        open_table(parquet(pa.array([0, 1, 2**31 - 1], pa.date32())))


@pytest.mark.parametrize("value", [10**400, Decimal("1e400"), 1.7e308, -np.inf], ids=["int", "decimal", "float", "inf"])
def test_a_huge_number_is_named_by_its_place(value):
    values = pd.Series([type(value)(1), value], dtype=float if isinstance(value, float) else object)
    with pytest.raises(InputError, match="Row 2, column 'x': the number is infinite, or beyond"):
        own_table(open_table(pd.DataFrame({"x": values})))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    "values",
    [
        [datetime.date(1679, 1, 1), datetime.date(2261, 12, 31)],
        pd.to_datetime(["1679-01-02", "2261-12-30"]).tz_localize("UTC").tz_convert("Asia/Tokyo"),
        [-1e300, 1e300],
        [1e-300, 2e-300],
        [1 - 2**63, 2**63 - 1],
        np.array([-3e38, 3e38], dtype=np.float32),
    ],
)
def test_made_up_rows_on_and_beyond_the_widest_bounds(values):
    schema = own_table(open_table(pd.DataFrame({"x": values}))).schema
    battery = Battery(schema, ADD_REMOVE)
    for pair in (*battery.ordinary(), *battery.paper(), *battery.outlier()):
        seen = schema.numbers(pair.table(1))
        assert np.isfinite(seen).all() and np.sign(seen[pair.position]) == np.sign(pair.target)
        assert disclosure.shown_value(schema.columns[0], pair.target[0]) is not None


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ('{"min": 0, "max": 1%s}' % ("0" * 400), "max must be a number from 0 to 1e.300; got a number of over"),
        ('{"min": -1e400, "max": 0}', "min must be a number"),
        ('{"labels": [1, 1%s]}' % ("0" * 400), "labels must be"),
        ('{"labels": [1, 1e400]}', "labels must be"),
        ('{"min": "2000-01-01", "max": "9999-12-31"}', "within the years 1679 to 2261; got 9999-12-31"),
        ('{"min": "0001-01-01", "max": "2000-01-01"}', "within the years"),
        ('{"min": 0, "max": 5, "max": 9}', "^The schema has the key 'max' 2 times"),
        ('{"min": 0, "max": 5}, "x": {"min": 0, "max": 9}', "^The schema has the key 'x' 2 times"),
    ],
    ids=lambda text: text[:40],
)
def test_a_schema_that_cannot_be_used(entry, message):
    with pytest.raises(InputError, match=message):
        parse_schema(f'{{"x": {entry}}}'.encode(), "schema.json")


def test_whole_numbers_beyond_64_bits_keep_their_size():
    assert read_schema({"x": {"min": 0, "max": 10**30, "whole": True}}).table(np.array([[1e30]]))["x"][0] == 1e30


@pytest.mark.parametrize("name", ["epsilon", "delta", "runs", "confidence", "seed"])
def test_a_huge_setting(name):
    with pytest.raises(InputError, match="over 300 digits"):
        audit(engine="simulated", **{name: 10**5000})
