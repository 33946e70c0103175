"""Files and schemas in the forms that other tools write."""

import json

import numpy as np
import pandas as pd
import pytest

from audit_core import InputError, plan
from audit_core.tables.bins import bin_table
from audit_core.tables.own_table import open_table, own_table
from audit_core.tables.schema_source import read_schema

TABLE = pd.DataFrame({"job": list("abc") * 10, "age": np.arange(20, 50), "pay": [1.5, np.nan, 2.25] * 10})
WRITERS = {
    "t.csv.gz": lambda path: TABLE.to_csv(path, index=False),
    "t.xlsx": lambda path: TABLE.to_excel(path, index=False),
    "t.dta": lambda path: TABLE.to_stata(path, write_index=False),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_table_that_a_csv_file_does(name, tmp_path):
    TABLE.to_csv(tmp_path / "t.csv", index=False)
    WRITERS[name](path := tmp_path / name)
    clean = own_table(open_table(tmp_path / "t.csv"))
    for given in (path, path.read_bytes()):
        table = own_table(open_table(given))
        assert table.schema.described() == clean.schema.described()
        pd.testing.assert_frame_equal(table.frame, clean.frame, check_dtype=False)  # Stata has narrower integers


@pytest.mark.parametrize("name", WRITERS)
def test_a_cut_file_gets_a_clear_error(name, tmp_path):
    WRITERS[name](path := tmp_path / name)
    with pytest.raises(InputError):
        open_table(path.read_bytes()[:-60] if name != "t.dta" else path.read_bytes()[:300])


def test_a_schemas_edges_and_markers_decide_the_bins(tmp_path):
    (tmp_path / "t.csv").write_text("age\n" + "17\n18\n64\n65\nN\n?\n-999\n" * 3)
    schema = read_schema({"age": {"edges": [0, 18, 65, 100], "missing": ["N", "?", -999]}})
    binned = bin_table(own_table(open_table(tmp_path / "t.csv"), schema=schema), 4)
    assert binned.codes[:7, 0].tolist() == [0, 1, 1, 2, 3, 3, 3]


def test_the_domain_files_of_mbi_and_dpmm_are_schemas(shared_data):
    sizes = json.loads((shared_data / "adult_domain.json").read_text())
    of_mbi = read_schema(shared_data / "adult_domain.json")
    assert list(of_mbi.names) == list(sizes)
    of_dpmm = read_schema({"job": {"categories": ["a", "b"]}, "age": {"lower": 0, "upper": 99}}).described()
    assert of_dpmm["job"]["labels"] == ["a", "b"] and (of_dpmm["age"]["min"], of_dpmm["age"]["max"]) == (0, 99)


def test_nists_table_is_read_with_its_own_dictionary(shared_data):
    schema = read_schema(shared_data / "ma2019_dictionary.json")
    table = own_table(open_table(shared_data / "ma2019.csv"), schema=schema)
    assert len(table.frame) == len(pd.read_csv(shared_data / "ma2019.csv")) and not table.schema.from_table


def test_the_bins_of_the_accuracy_do_not_depend_on_a_schema():
    rng = np.random.default_rng(0)
    pay = rng.lognormal(size=2000)
    table = pd.DataFrame({"pay": pay, "tax": pay * rng.random(2000)})
    declared = {name: {"min": 0, "max": 1000} for name in table}
    first, second = (plan(data=table, schema=schema, epsilons=[], jobs=1) for schema in (None, declared))
    assert first.independent_error == pytest.approx(second.independent_error) and first.independent_error > 0.2
