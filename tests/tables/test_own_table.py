import tempfile

import numpy as np
import pytest

from audit_core import InputError, audit
from audit_core.tables.bins import bin_table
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
        CLEAN.replace("1200", '"$1,200"').replace("2500", "2 500 $"),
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
        (CLEAN.replace("4.5", "4.5cm"), {}, "Line 5, column 'petal length .cm.': the value is not a number"),
        (CLEAN + "Total,,4600\n", {}, "Line 10 does not fit"),
        (CLEAN, {"columns": ["height"]}, "no column 'height'"),
        (CLEAN, {"bins": 1}, "from 2 to 20"),
        (CLEAN, {"target_row": 9}, "from 1 to 8"),
        (",".join(f"c{n}" for n in range(101)) + ("\n" + "1," * 100 + "1") * 3, {}, "at most 100"),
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
    result = audit(engine="simulated", data=shared_data / "hmeq.csv", delta=0.01, runs=4000, jobs=1, **settings)
    assert result.verdict == "none-found"
    assert (0.0 if "threat" in settings else 0.3) < result.mu_emp < 0.55


LOANS = [(950 + 70 * row * (row % 3), row % 7, "abc"[row % 3]) for row in range(20)]
BODY = "".join(f"{loan},{years},{job}\n" for loan, years, job in LOANS)
HEADER = "loan,years,job\n"
TOTALS = sum(row[0] for row in LOANS), sum(row[1] for row in LOANS)
LABELS = "job,reason\n" + "a,x\nb,y\nc,x\n" * 5


def read(text, **settings):
    return own_table(open_table(text.encode()), **settings).frame


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        (HEADER + "-,-,-\n" + BODY, HEADER + BODY),
        (HEADER + "-----,---,\n" + BODY + "====,====,====\n", HEADER + BODY),
        ("Loans,2026-01-31,\n" + HEADER + BODY, HEADER + BODY),
        ("Loans,by branch,\n" + HEADER + BODY, HEADER + BODY),
        ("Staff list,31.01.2026\n" + LABELS, LABELS),
        ("Staff list,Printed 3 March 2026\n\n" + LABELS, LABELS),
        ("Staff list,2026\n" + LABELS, LABELS),
    ],
)
def test_titles_and_rules_are_no_records(text, clean):
    assert read(text).equals(read(clean))


@pytest.mark.parametrize("header", ["2021,2022,job", "2024-01-31,2024-02-29,job"])
def test_years_and_dates_can_be_names(header):
    table = read(f"{header}\n{BODY}")
    assert (list(table), len(table)) == (header.split(","), 20)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + BODY + "{},{},Gesamt\n".format(*TOTALS), "Line 22 does not fit"),
        (HEADER + BODY + f"{TOTALS[0]},,合计\n{TOTALS[0] / 20:.0f},3,Moyenne\n", "Lines 22-23 do not fit"),
        (HEADER + "{},{},\n".format(*TOTALS) + BODY, "Line 2 does not fit"),
        ("job;rate\n" + "a;1,25\nb;2,5\nc;0,33\n" * 3 + "Summe;12,2\n", "Line 11 does not fit"),
        (HEADER + "EUR,years,-\n" + BODY, "Line 2 does not fit.*row of units"),
        (HEADER + "[€],[a],[-]\n" + BODY, "Line 2 does not fit.*row of units"),
        (
            HEADER + BODY.replace("1020,", "1.020,"),
            "Line 3, column 'loan': the value may have a decimal mark or a thousands mark",
        ),
        ("loan,job\n1.300,a\n2.500,b\n12.000,a\n", "thousands mark"),
        ("1999,2000,a\n2004,2001,b\n2010,1998,c\n", "only if that line is a record"),
        ("List,2026-01-31\nname,town\nAnn,Rome\nBo,Oslo\nCy,Bern\n", "may be a title"),
    ],
)
def test_what_is_no_record_or_could_be_read_two_ways_is_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("last", ["900,1,Total\n", "-,-,a\n", "99999,0,b\n"])
def test_an_odd_record_is_still_a_record(last):
    assert len(read(HEADER + BODY + last)) == len(read(HEADER + last + BODY)) == 21


def test_three_decimals_need_no_question():
    assert read("x,y\n1.234,a\n2.500,b\n7.001,a\n")["x"].tolist() == [1.234, 2.5, 7.001]


def test_the_shared_cases(shared_data):
    def frame(name, **settings):
        return own_table(open_table(shared_data.parent / "cases" / "files" / f"{name}.csv"), **settings).frame

    assert frame("labels_title_and_date").equals(frame("labels")) and len(frame("labels")) == 40
    assert frame("loans_units_row").equals(frame("loans")) and len(frame("loans")) == 40
    assert frame("loans_thousands_dots", decimal="comma").equals(frame("loans"))
    assert (list(frame("years")), len(frame("years"))) == (["JOB", "2021", "2022", "2023"], 40)
    for name, message in (("loans_thousands_dots", "decimal"), ("loans_total_row", "total")):
        with pytest.raises(InputError, match=message):
            frame(name)
