import tempfile

import numpy as np
import pytest

from audit_core import InputError, audit
from audit_core.tables.binning import bin_table
from audit_core.tables.own_table import open_table, own_table
from audit_core.tables.targets import own_pair, suggestions

CLEAN = "petal length (cm),kind,price\n" + "".join(
    f"{length},{kind},{price}\n"
    for length, kind, price in zip(
        [1.5, 2.5, 10.5, 4.5, 5.5, 6.5, 7.5, ""],
        ["oak", "oak", "ash", "oak", "elm", "ash", "yew", "oak"],
        [900, 1200, 0, 0, 0, 0, 0, 2500],
        strict=True,
    )
)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeffTrees;;\r\n\r\n"
        + CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200").replace("\n", "\r\n"),
        CLEAN.replace("2.5,oak", "2.5, OAK ").replace("\n,oak", "\nN/A,oak"),
        CLEAN.replace("1200", '"$1,200"').replace("2500", "2 500 €"),
        CLEAN.replace(".5,", ".5 cm,"),
    ],
)
def test_bins(text):
    table = bin_table(own_table(open_table(text.encode()), few=3), bins=3)
    assert table.levels == {
        "petal length (cm)": ["1.5 to 4.5", "5.5 to 6.5", "7.5 to 10.5", "missing"],
        "kind": ["oak", "ash", "2 others"],
        "price": ["0", "900 to 2500"],
    }
    assert table.codes.T.tolist() == [[0, 0, 2, 0, 1, 1, 2, 3], [0, 0, 1, 0, 2, 1, 2, 0], [1, 1, 0, 0, 0, 0, 0, 1]]


def test_text_that_bins_badly_is_named(tmp_path):
    rows = "".join(f"2024-01-{day:02},{day}{'cm' if day % 2 else 'mm'},{day % 5}x{day % 5}\n" for day in range(1, 21))
    (path := tmp_path / "table.csv").write_text(f"day,length,kind\n{rows}")
    notes = audit(engine="simulated", data=path, runs=100).to_dict()["notes"]
    assert [note.split()[0] for note in notes if "read as text" in note] == ["length"]


def test_a_table_in_place_of_a_path_is_not_quoted():
    with pytest.raises(InputError, match=r"^Give the path of a file, not a dict\.$"):
        audit(engine="simulated", data={"name": ["secret"]})


def test_the_target_leaves_d_out_and_the_rarest_is_suggested_first():
    table = bin_table(own_table(open_table(CLEAN.encode()), ["PETAL length (cm)", "price"]), bins=3)
    assert suggestions(table)[0].row == 8
    tables = own_pair(table, 8)
    assert tuple(tables.target) == (3, 1) and np.array_equal(tables.table(1), table.codes)
    assert np.array_equal(tables.table(0), table.codes[:7])


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (CLEAN.replace("4.5", "4.5cm"), {}, "Line 5.*'4.5cm'"),
        (CLEAN + "Total,,4600\n", {}, "summary row"),
        (CLEAN, {"columns": ["height"]}, "no column 'height'"),
        (CLEAN, {"bins": 1}, "from 2 to 20"),
        (CLEAN, {"target_row": 9}, "from 1 to 8"),
        (",".join(f"c{n}" for n in range(30)) + ("\n" + "1," * 29 + "1") * 3, {}, "at most 26"),
    ],
)
def test_refusals(tmp_path, text, settings, message):
    (tmp_path / "table.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        audit(engine="simulated", data=tmp_path / "table.csv", **settings)


@pytest.mark.parametrize("engine", ["simulated", "dpmm"])
def test_nothing_of_a_table_reaches_the_disk_or_the_report(tmp_path, cache, monkeypatch, engine):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    (file := tmp_path / "table.csv").write_text(CLEAN.replace("kind", "<script>x</script>").replace("oak", "quercus"))
    result = audit(engine=engine, data=file, runs=100, jobs=1)
    assert not cache.exists() and not list(scratch.iterdir())
    result.save_report(tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text()
    assert "quercus" not in report and "<script" not in report and "&lt;script&gt;" in report
    assert "binning is treated as public" in report


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"threat": "black-box", "synthetic_rows": 200},
        {"order": 2, "columns": ["LOAN", "VALUE", "JOB", "YOJ", "DEBTINC"]},
    ],
)
def test_hmeq(shared_data, settings):
    result = audit(engine="simulated", data=shared_data / "hmeq.csv", runs=4000, jobs=1, **settings)
    assert result.verdict == "none-found"
    assert (0.0 if "threat" in settings else 0.3) < result.mu_emp < 0.55
