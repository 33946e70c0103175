"""Lines that are no people are all named, and people are never refused."""

import io
import re

import numpy as np
import pandas as pd
import pytest

from audit_core import InputError, audit, check
from audit_core.tables.files.header import UnclearHeader
from audit_core.tables.files.line_choice import DoubtfulLines
from audit_core.tables.own_table import open_table, own_table
from tests.helpers import long_case

REGIONS = ["North", "South", "East", "New West"]
FIRST, LAST = ["Ann", "Bo", "Cy", "Dana", "Eli", "Fay", "Gus"], ["Lee", "Dahl", "Roy", "Kim", "Diaz", "Berg", "Oku"]


def staff(rows=40, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "region": [REGIONS[4 * row // rows] for row in range(rows)],
            "name": [f"{FIRST[row % 7]} {LAST[row // 7 % 7]}" for row in range(rows)],
            "id": [f"Person{row:02}" for row in range(rows)],
            "age": random.integers(20, 65, rows),
            "pay": random.integers(900, 5200, rows),
            "hours": random.integers(80, 420, rows) / 10,
            "joined": pd.Timestamp("2000-01-01") + pd.to_timedelta(random.integers(0, 9000, rows), "D"),
        }
    )


STAFF = staff()
PAY, HOURS, AGE = STAFF["pay"], STAFF["hours"], STAFF["age"]
USUAL = "region,age,pay,hours"


def lines_of(names, table=STAFF):
    return table[names.split(",")].to_csv(index=False).splitlines()


def doubted(lines):
    try:
        open_table("\n".join(lines).encode())
    except DoubtfulLines as error:
        return list(error.lines)
    return []


@pytest.mark.parametrize("place", [long_case(1), long_case(20), 41])
@pytest.mark.parametrize(
    ("names", "line"),
    [
        (USUAL, f"Total,,{PAY.sum() - 2},"),
        (USUAL, f"合计,{AGE.sum()},{PAY.sum()},{HOURS.sum():.0f}"),
        (USUAL, f"Итого,,{round(PAY.sum(), -3)},"),
        (USUAL, f",,{PAY.sum()},"),
        (USUAL, f"Alle,{AGE.mean():.0f},{PAY.sum()},{HOURS.mean():.1f}"),
        (USUAL, f"Moyenne,{AGE.mean():.1f},{PAY.mean():.0f},{HOURS.mean():.1f}"),
        (USUAL, f"Average,,{PAY.mean():.2f},"),
        (USUAL, f"Median,{AGE.median()},{PAY.median()},{HOURS.median()}"),
        (USUAL, f"Max,{AGE.max()},{PAY.max()},{HOURS.max()}"),
        (USUAL, "Count,40,40,40"),
        (USUAL, "Total of those shown,,88000,"),
        (USUAL, '"Source: payroll, March 2024",,,'),
        (USUAL, "Confidential"),
        (USUAL, "Retirement age,65,,"),
        (USUAL, "Minimum wage,,1500,"),
        (USUAL, "Full time,,2400,38.5"),
        ("name,age,pay", "Retirement age,65,"),
        ("id,age,pay", "Threshold,,3000"),
        (USUAL, "Source: a, b, c, d, e"),
        (USUAL, "Printed,2024-03-31,,"),
        (USUAL, ",,* estimated,"),
        (USUAL, ",years,EUR,h/week"),
        ("region,pay", f"Summe,{PAY.sum()}"),
        ("pay", f"{PAY.sum()}"),
        ("name,pay", f"Grand Total,{PAY.sum()}"),
        ("name,pay", "Source: payroll,"),
        ("name,age,pay", "Confidential,,"),
        ("id,joined,pay", f"Total,2024-03-31,{PAY.sum()}"),
        ("age,pay", f"Total,{PAY.sum()}"),
        ("region,name", "Exported on 3 May 2024,"),
    ],
)
def test_a_line_that_is_no_person_is_named_wherever_it_stands(names, line, place):
    lines = lines_of(names)
    lines.insert(place, line)
    assert doubted(lines) == [place + 1]


@pytest.mark.parametrize("above", [False, True])
@pytest.mark.parametrize(
    ("names", "form"),
    [
        (USUAL, "{region} total,,{pay},"),
        (USUAL, "{region},,{pay},"),
        (USUAL, "Zwischensumme,{age},{pay},{hours:.1f}"),
        (USUAL, ",,{pay},{hours:.0f}"),
        ("region,pay", "{region} total,{pay}"),
        ("region,pay", "Subtotal,{pay}"),
        ("region,name,pay", "{region},Total,{pay}"),
    ],
)
def test_all_subtotals_are_named(names, form, above):
    lines, expected = [names], []
    for region, group in STAFF.groupby("region", sort=False):
        subtotal = form.format(region=region, **{name: group[name].sum() for name in ("age", "pay", "hours")})
        expected.append(len(lines) + (1 if above else len(group) + 1))
        lines += [subtotal, *lines_of(names, group)[1:]] if above else [*lines_of(names, group)[1:], subtotal]
    lines.append(form.format(region="", pay=PAY.sum(), age=AGE.sum(), hours=HOURS.sum()))
    assert doubted(lines) == [*expected, 46]


@pytest.mark.parametrize("at_the_end", [False, True])
@pytest.mark.parametrize(
    "summary",
    [
        lambda region, group: f"{region} average,,{group['pay'].mean():.2f},",
        lambda region, group: f"{region} mean,{group['age'].mean():.0f},{group['pay'].mean():.0f},",
        lambda region, group: f"Subtotal,,{round(group['pay'].sum(), -2)},",
    ],
)
def test_means_and_round_sums_of_groups_are_named(summary, at_the_end):
    lines, summaries = [USUAL], []
    for region, group in STAFF.groupby("region"):
        summaries.append(summary(region, group))
        lines += lines_of(USUAL, group)[1:] if at_the_end else [*lines_of(USUAL, group)[1:], summaries[-1]]
    if at_the_end:
        assert doubted(lines + summaries) == [42, 43, 44, 45]
    else:
        assert doubted(lines) == [12, 23, 34, 45]


def test_several_statistics_are_named():
    figures = STAFF[["age", "pay", "hours"]].agg(["sum", "mean", "min", "max", "std"]).round(1)
    assert doubted(lines_of(USUAL) + figures.to_csv(header=False).splitlines()) == [42, 43, 44, 45, 46]


def test_a_whole_footer_is_named_without_its_values():
    footer = [f"Mean,,{PAY.mean():.1f},", f"Total,,{PAY.sum()},", "", "Source: payroll,,,", "Secret"]
    with pytest.raises(DoubtfulLines, match=r"--drop-lines 42-43,45-46\).*--keep-lines 42-43,45-46") as raised:
        open_table("\n".join(lines_of(USUAL) + footer).encode())
    assert not re.search(f"Mean|Total|payroll|Secret|{PAY.sum()}", str(raised.value))


@pytest.mark.parametrize("place", [long_case(1), long_case(20), 41])
@pytest.mark.parametrize(
    ("names", "line"),
    [
        (USUAL, "East,,,"),
        (USUAL, ",,3111,"),
        (USUAL, "East,,950000,"),
        (USUAL, "Overseas,97,950000,168.0"),
        (USUAL, f"East,33,{PAY.sum()},20.5"),
        (USUAL, f"East,33,{PAY.mean():.0f},20.5"),
        ("region,pay", "Overseas,950000"),
        ("name,age,pay", "Zoe O'Neil,,"),
        ("id,age,pay", "Person99,,"),
        ("id,joined,pay", "X-1,2003-04-05,"),
    ],
)
def test_an_odd_person_is_a_person(names, line, place):
    lines = lines_of(names)
    lines.insert(place, line)
    assert doubted(lines) == []


@pytest.mark.parametrize("names", ["region,age,claims,paid", "region,claims", "name,claims", "claims"])
def test_a_sparse_column_may_add_up_by_chance(names):
    claims = np.isin(np.arange(40), [5, 17, 23]) + 3 * (np.arange(40) == 39)
    assert doubted(lines_of(names, STAFF.assign(claims=claims, paid=250 * claims))) == []


@pytest.mark.parametrize("seed", [0, 1, 2, *map(long_case, range(3, 12))])
def test_tables_with_gaps_rare_labels_and_long_tails_read_clean(seed):
    random, rows = np.random.default_rng(seed), [12, 60, 2000][seed % 3]
    table = staff(rows, seed).assign(town=[f"Town {chr(97 + at % 26)}" for at in random.zipf(1.6, rows)])
    table["loan"] = random.lognormal(8, 1.5, rows).round()
    table[["age", "hours"]] = table[["age", "hours"]].mask(random.random((rows, 2)) < 0.3)
    for names in ("town,age,loan", "name,loan", "id,hours,loan", "region,town,age,pay,hours,joined,loan"):
        assert doubted(lines_of(names, table)) == []


def test_a_total_is_found_in_any_notation():
    rows = [
        f"{region};{pay:,} €".replace(",", ".") for region, pay in [*STAFF[["region", "pay"]].values, ("Σ", PAY.sum())]
    ]
    assert doubted(["region;pay", *rows]) == [42]


FOOTED = "\n".join(["Staff", "", *lines_of(USUAL), f"Total,,{PAY.sum()},", "", "A note", "a,b,c,d,e"]).encode()


@pytest.mark.parametrize("drop", ["44-47", " 44, 46 - 47", [44, 46, 47], np.array([1, 44, 46, 47])])
def test_dropped_lines_give_the_clean_table(drop):
    assert own_table(open_table(FOOTED, drop_lines=drop)).frame.equals(STAFF[USUAL.split(",")])


def test_lines_can_be_kept_and_any_record_dropped():
    frame = own_table(open_table(FOOTED, keep_lines="44,46", drop_lines="4,47")).frame
    assert frame["region"].tolist() == [*STAFF["region"][1:], "Total", "A note"]


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"drop_lines": "44"}, r"Lines 46-47 .*\(--drop-lines 44,46-47\).*\(--keep-lines 46-47\)"),
        ({"drop_lines": "44-47", "keep_lines": [44]}, "both kept and dropped: 44"),
        ({"keep_lines": "44-47"}, "Line 47 has 5 cells"),
        ({"drop_lines": "3"}, "Line 3 is the header"),
        ({"keep_lines": "1"}, "Line 3 is the header"),
        ({"drop_lines": "4-47"}, "at least 2 rows"),
        *(({"drop_lines": lines}, "from 1 to 47") for lines in ("48", "0", "1-99999999999", [-1], [4.5], [True])),
        *(({"keep_lines": lines}, "such as 42,45-47") for lines in ("", "last", "47-44", "4,,5", "-4", 44, "9" * 5000)),
    ],
)
def test_a_choice_that_cannot_be_followed(choice, message):
    with pytest.raises(InputError, match=message):
        open_table(FOOTED, **choice)


def test_a_dataframe_or_parquet_file_is_never_doubted():
    table = pd.DataFrame({"job": [*STAFF["region"], "Total"], "pay": [*PAY, PAY.sum()]})
    table.to_parquet(file := io.BytesIO())
    for data in (table, file.getvalue()):
        assert open_table(data).equals(table)
        with pytest.raises(InputError, match="drop-lines cannot be used with a"):
            open_table(data, drop_lines="42")


@pytest.mark.parametrize(
    "text",
    [
        *(
            "\n".join(lines_of(names)[1:])
            for names in ("id,pay,joined,region", "name,region", "name,id", "name", "region")
        ),
        *("\n".join(lines_of(names)[1:]) for names in ("name,joined", "region,name,hours", "region,region")),
        "Zoe Quux,Overseas,3111\n" + "\n".join(lines_of("name,region,pay")[1:]),
        "Zoe Quux,unknown,3111,North\n" + "\n".join(lines_of("name,age,pay,region")[1:]),
        "Zoe Quux,,\n" + "\n".join(lines_of("name,region,pay")[1:]),
        "Zoe Quux,Rome\nAnn Lee,Oslo\nBo Dahl,Bern\nCy Roy,Lima",
        "zoe@x.org,Rome\nann@y.org,Oslo\nbo.d@z.org,Bern",
        "Zoe,CHF 120\nAnn,CHF 90\nBo,CHF 75",
        "Zoe,North,2021\n" + "\n".join(lines_of("name,region,pay")[1:]),
        "Falconer,under investigation,north\n" + "office,late payer,north\nretired,on time,south\n" * 9,
        "Falconer,under investigation,overseas\n" + "office,late payer,north\nretired,on time,south\n" * 9,
        "FALCONER,Mumps\n" + "office,flu\nretired,cold\n" * 9,
        "Zoe,unknown,Overseas\n" + "\n".join(lines_of("name,age,region")[1:]),
        "Zoe,Panama City\nAnn,Mexico City\nBo,Oslo\nCy,Bern",
        "Falconer\noffice\nretired\noffice",
        "P1,P2\nP3,P4\nP5,P6\nP7,P8",
        "Quux,yes\n" + "Mumps,no\nQuux,yes\n" * 9,
    ],
)
def test_a_file_without_a_header_is_refused_without_a_word_of_it(text):
    with pytest.raises(InputError, match="should hold the column names") as raised:
        open_table(text.encode())
    assert not any(cell in str(raised.value) for cell in text.split("\n")[0].split(",") if cell)


@pytest.mark.parametrize(
    "text",
    [
        "Name,Town\nAnn,Rome\nBo,Oslo\nCy,Bern",
        "Full Name,Region\n" + "\n".join(lines_of("name,region")[1:]),
        "name,2021\n" + "\n".join(lines_of("name,pay")[1:]),
        "id1,Q1,Q2\n" + "\n".join(lines_of("id,age,pay")[1:]),
        "Q1,Q2,Q3\n" + "yes,no,no\nno,no,yes\n" * 5,
        "A,B\n" + "a,b\nb,b\n" * 5,
        "smoker,age\n" + "smoker,30\nnever,41\n" * 5,
        "job,0,1,2,3\n" + "a,5,0,2,1\nb,0,1,7,3\nc,2,9,4,4\n" * 3,
        "job,reason\na,x\nb,y\nc,x\n" * 2,
    ],
)
def test_a_header_that_is_a_little_like_its_columns_is_a_header(text):
    assert list(open_table(text.encode()).columns) == text.split("\n")[0].split(",")


GERMAN = "Beruf,Wohnort\n" + "Koch,Bonn\nArzt,Ulm\nKoch,Ulm\n" * 9


def test_a_header_in_doubt_is_confirmed_by_its_line_or_by_its_names(tmp_path):
    (path := tmp_path / "table.csv").write_text(f"Liste\n\n{GERMAN}")
    with pytest.raises(UnclearHeader, match=r"^Line 3 .*\(--keep-lines 3\)"):
        open_table(path)
    with pytest.raises(UnclearHeader):
        open_table(path, names=["Beruf", "Alter"])
    schema = {"Beruf": {"labels": ["Koch", "Arzt"]}, "Wohnort": {"labels": ["Bonn", "Ulm"]}}
    for settings in ({"keep_lines": "3"}, {"columns": ["beruf", "wohnort"]}, {"schema": schema}):
        result = audit(engine="simulated", data=path, runs=20, jobs=1, **settings)
        assert "Beruf" in result.to_dict()["command"]
    assert check(path, path, keep_lines="3").to_dict()["columns"] == ["Beruf", "Wohnort"]


def test_a_footer_below_a_blank_line_needs_no_caption():
    assert doubted([*lines_of("name,age,pay"), ",,", "Pension Age,65,"]) == [43]


def test_the_shared_tables(shared_data):
    cases = shared_data.parent / "cases" / "tables"
    clean = [cases / f"{name}.csv" for name in ("staff", "sparse_claims", "one_outlier", "rare_label", "wide")]
    for path in (*shared_data.glob("*.csv"), *clean):
        assert len(open_table(path).lines) == len(pd.read_csv(path))
    named = {"rounded_total": [42], "subtotals": [14, 26, 37, 45, 46], "footer": [43], "note_with_number": [43]}
    for name, lines in named.items():
        assert doubted((cases / f"staff_{name}.csv").read_text().splitlines()) == lines
    for name in ("no_header", "no_header_text"):
        with pytest.raises(UnclearHeader):
            open_table(cases / f"{name}.csv")
    assert own_table(open_table(cases / "accounting_zero.csv")).frame["Bonus"][:2].tolist() == [0, 3444]
