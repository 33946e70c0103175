"""From a user's code to the file that they publish."""

import hashlib
import re
import shlex

import pandas as pd
import pytest

from audit_core import InputError, plan, review
from audit_core.subjects.libraries.catalogue import LIBRARIES
from audit_core.subjects.libraries.in_host.public_schema import decode, encode, with_fine_edges
from benchmarks.browser import chromium, find_chromium
from tests.helpers import cli_json

GENERATOR = """import numpy as np
import pandas as pd
def make(table, rng):
    counts = table["job"].value_counts().reindex(["a", "b"], fill_value=0).to_numpy()
    weights = np.maximum(counts + rng.normal(0, {sigma}, 2), 0) + 1e-9
    return pd.DataFrame(dict(job=rng.choice(["a", "b"], 200, p=weights / weights.sum())))
"""


def reviewed(folder, table, sigma, name):
    (folder / "code.py").write_text(GENERATOR.format(sigma=sigma))
    code = f"{folder / 'code.py'}:make"
    return review(synthesizer=code, **table, release=folder / name, runs=0, epsilons=[], jobs=1, seed=7)


def sheets(html):
    """How many the report's first page takes in print."""
    with chromium() as browser:
        page = browser.new_page()
        page.set_content(html)
        page.evaluate("for (const each of document.querySelectorAll('.first-page ~ *')) each.remove()")
        return len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="Letter")))


def test_a_script_and_a_real_table_lead_to_a_released_file_whose_hash_is_in_the_report(tmp_path, cases, hmeq):
    file = tmp_path / "synthetic.csv"
    result = review(script=f"{cases / 'script.py'} {{data}} {{out}}", **hmeq, release=file, runs=0, jobs=1)

    digest = hashlib.sha256(file.read_bytes()).hexdigest()
    assert result.verdict == "none-found"
    assert result.to_dict()["release"] == {"file": str(file), "rows": 1000, "sha256": digest}
    assert pd.read_csv(file).shape == (1000, 1)
    html = result.html()
    assert all(words in html for words in (digest, "hmeq.csv", "script.py", "ε = 1", "spends the budget"))
    if find_chromium():
        assert sheets(html) == 1


def test_a_release_takes_no_seed_and_overwrites_nothing_and_gaussian_code_gets_both_risks(tmp_path, jobs_table):
    first, second = (reviewed(tmp_path, jobs_table, 6, name) for name in ("first.csv", "second.csv"))
    assert first.release.sha256 != second.release.sha256
    assert first.stronger_accuracy == pytest.approx(plan(epsilon=1).accuracy) and first.plan.accuracy > 0.7

    kept = (tmp_path / "first.csv").read_bytes()
    with pytest.raises(InputError, match="spends the budget again"):
        reviewed(tmp_path, jobs_table, 6, "first.csv")
    assert (tmp_path / "first.csv").read_bytes() == kept


def test_code_that_overspends_releases_nothing(tmp_path, jobs_table):
    result = reviewed(tmp_path, jobs_table, 1, "synthetic.csv")
    assert result.verdict == "overspent" and result.to_dict()["release"] is None
    assert not (tmp_path / "synthetic.csv").exists() and "not cleared" in result.not_released


def test_the_number_of_rows_never_comes_from_the_table(tmp_path, jobs_table):
    with pytest.raises(InputError, match="how many rows"):
        review(library="dpmm:mst", options={"public_schema": True}, **jobs_table, release=tmp_path / "synthetic.csv")


def test_a_value_comes_back_from_its_fine_bin_and_a_date_as_a_whole_day():
    born = {"type": "date", "min": "1950-01-01", "max": "2014-01-01", "missing": False}
    schema = with_fine_edges({"born": born, "pay": {"type": "number", "min": 0, "max": 1000, "missing": False}})
    codes, _ = encode(pd.DataFrame({"born": pd.to_datetime(["1980-06-01"]), "pay": [300]}), schema)
    seconds, pay = decode(codes, schema).iloc[0]
    assert pd.Timestamp(seconds, unit="s") == pd.Timestamp("1980-12-31") and pay == pytest.approx(300, abs=16)


@pytest.mark.long
@pytest.mark.parametrize("library", ["datasynthesizer:independent", "dpmm:mst"])
def test_a_library_releases_fine_bins_in_each_columns_own_type(tmp_path, library):
    days = pd.date_range("1980-01-01", periods=400, freq="D")
    table = pd.DataFrame({"born": days, "pay": [300, 320] * 200})
    schema = {"born": {"min": "1950-01-01", "max": "2014-01-01"}, "pay": {"min": 0, "max": 1000, "whole": True}}
    options = LIBRARIES[library.partition(":")[0]].adjusted
    settings = {
        "data": table,
        "schema": schema,
        "epsilon": 30,
        "pair": "ordinary",
        "runs": 0,
        "epsilons": [],
        "jobs": 1,
    }
    review(library=library, options=options, **settings, synthetic_rows=50, release=tmp_path / "made.csv")

    made = pd.read_csv(tmp_path / "made.csv")
    assert made["born"].mode()[0] in ("1980-12-31", "1981-01-01") and made["pay"].dtype == int
    assert made["pay"].median() == pytest.approx(310, abs=32)


@pytest.mark.long
def test_dpmms_pipeline_leads_through_the_remedy_to_a_released_file(tmp_path, hmeq, monkeypatch):
    refused = review(interface="pipeline", **hmeq, minutes=1.5)
    assert refused.publish["rows"] != "nothing-found"
    refused.save_scripts(tmp_path)
    monkeypatch.chdir(tmp_path)

    words = shlex.split(refused.remedy.command)[1:]
    result = cli_json(*words, "--release", "synthetic.csv", "--runs", 0, timeout=1800)

    assert result["verdict"] == "none-found"
    assert result["release"]["sha256"] == hashlib.sha256((tmp_path / "synthetic.csv").read_bytes()).hexdigest()
    assert list(pd.read_csv(tmp_path / "synthetic.csv")) == list(pd.read_csv(hmeq["data"]))
