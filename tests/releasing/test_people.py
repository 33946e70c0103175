"""A person with several rows as the unit of privacy."""

import numpy as np
import pandas as pd
import pytest

from audit_core import check, plan, review, split, trace
from audit_core.tables.own_table import open_table, own_table


@pytest.fixture
def visits(cases):
    return {"data": cases / "visits.csv", "schema": cases / "visits.schema.json", "jobs": 1}


@pytest.mark.parametrize(
    ("name", "verdict"), [pytest.param("capped", "none-found", marks=pytest.mark.long), ("uncapped", "overspent")]
)
def test_only_code_that_caps_a_persons_rows_passes(name, verdict, cases, visits):
    result = trace(synthesizer=f"{cases / 'visits.py'}:{name}", person="person_id", **visits, runs=0)
    assert result.verdict == verdict and "--person person_id" in result.command


def test_a_review_asks_about_a_repeated_identifier_and_does_not_pass(cases, visits):
    code = f"{cases / 'visits.py'}:uncapped"
    result = review(synthesizer=code, **visits, runs=0, epsilons=[])
    assert result.verdict == "inconclusive" and "Is person_id a person?" in result.summary
    assert result.publish["rows"] == "not-cleared"


@pytest.mark.parametrize("name", ["hmeq.csv", "ma2019.csv"])
def test_no_column_of_a_real_table_is_taken_for_a_repeated_identifier(name, shared_data):
    assert not own_table(open_table(shared_data / name)).identifiers.repeated


def people(count, rng):
    owners = np.repeat(np.arange(count), rng.integers(1, 6, count))
    values = {name: rng.normal(size=count)[owners] + rng.normal(0, 0.1, len(owners)) for name in "abc"}
    return pd.DataFrame({"customer_id": owners, **values}).round(3)


def test_an_identifier_is_left_out_of_the_accuracy():
    result = plan(data=people(400, np.random.default_rng(0)), epsilons=[], jobs=1)
    assert "left out of the accuracy: customer_id" in " ".join(result.notes)


def test_a_split_keeps_each_person_whole_and_a_check_judges_people():
    rng = np.random.default_rng(0)
    made = split(people(600, rng), person="customer_id", seed=0)
    assert set(made.training["customer_id"]).isdisjoint(made.holdout["customer_id"])
    assert made.training["customer_id"].nunique() == 300

    def verdict(synthetic):
        rows = synthetic.drop(columns="customer_id")
        return check(rows, made.training, made.holdout, person="customer_id", epsilon=1).verdict

    assert (verdict(made.training), verdict(people(300, rng))) == ("violation", "none-found")
