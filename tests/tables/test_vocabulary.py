"""The list of what may leave, of the text that a generator makes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from audit_core.subjects.hosted.code import load_code
from audit_core.tables.disclosure import Vocabulary, without_hash
from audit_core.tables.pair import Pair, worst_case
from audit_core.tables.schema_source import schema_of_table

JOBS = ["Sales"] * 10 + ["Manager"] * 10 + ["Sales Manager", "Île-de-Ré pilot", "+++", "--", "Key"]
SCHEMA = schema_of_table(pd.DataFrame({"job title": JOBS, "q17": range(len(JOBS))}))
MADE_UP = Pair.around(SCHEMA, np.zeros((2, 2)), np.ones(2), "")
REAL = replace(MADE_UP, real_rows=True)
LITERALS = ("n_", "mean of ", "model.bin", "sales")


@pytest.mark.parametrize(
    ("text", "on_made_up_rows", "on_real_rows"),
    [
        ("mean of q17", "mean of q17", "mean of q17"),
        ("n_job_title", "n_job_title", "n_job_title"),
        ("model.bin", "model.bin", "model.bin"),
        ("KeyError", "KeyError", "KeyError"),
        ("n_sales", "n_sales", "n_…"),
        ("n_3", "n_3", "n_…"),
        ("n_17", "n_…", "n_…"),
        ("n_title", "n_…", "n_…"),
        ("n_SalesManager", "n_…", "n_…"),
        ("n_ile_de_re_pilot", "n_…", "n_…"),
        ("n_+++", "n_…", "n_…"),
        ("n_--", "n_…", "n_…"),
        ("mean of Smith, John (q17)", "mean of … (q17)", "mean of … (q17)"),
    ],
)
def test_what_leaves(text, on_made_up_rows, on_real_rows):
    assert Vocabulary(MADE_UP, LITERALS).shown_text(text) == on_made_up_rows
    assert Vocabulary(REAL, LITERALS).shown_text(text) == on_real_rows
    assert Vocabulary(worst_case(), LITERALS).shown_text(text) == text


@given(st.text(st.characters(min_codepoint=0x100, categories=["L", "N", "S", "P"]), min_size=1, max_size=9))
def test_a_text_that_is_on_no_list_leaves_no_trace(text):
    assert Vocabulary(REAL, LITERALS).shown_text(f"mean of {text} q17") == "mean of … q17"


def test_names_that_are_left_out_stay_distinct():
    names = {Vocabulary(REAL).shown_name(f"x{at}") for at in range(50)}
    assert len(names) == 50 and set(map(without_hash, names)) == {"…"}


def test_a_files_literals_take_in_its_neighbours_but_no_number(tmp_path):
    (tmp_path / "main.py").write_text("import near\nLIMIT = 4711\nf = lambda t: {f'n_{t}': 1, 'sum of %s' % t: 2}")
    (tmp_path / "near.py").write_text("NAME = 'total of {}'")
    (tmp_path / "unused.py").write_text("NAME = 'Astronaut'")
    literals = load_code("synthesizer", f"{tmp_path / 'main.py'}:f").literals
    assert {"n_", "sum of ", "total of "} <= literals and not {"4711", "Astronaut"} & literals


def test_a_live_functions_literals_leave_out_what_it_holds():
    held = ["Astronaut"]
    literals = load_code("synthesizer", lambda table: {"total": held}).literals
    assert "total" in literals and "Astronaut" not in literals
