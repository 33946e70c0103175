import errno
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from audit_core import CheckResult, InputError, check, load_result, split
from audit_core.questions.check.check import attack_scores
from audit_core.questions.check.examples import halves, noisy_histograms, people, with_copies
from audit_core.questions.check.pool import pooled
from audit_core.questions.check.values import read_cells
from benchmarks.checking import DISGUISES, leaky_tables
from tests.helpers import ROOT

CLAIM = {"epsilon": 1, "delta": 1e-6}


@pytest.fixture
def table():
    return people(700, np.random.default_rng(0))


def leaky(table, share=0.4):
    return leaky_tables(table, share, DISGUISES["exact"], 0)


def as_files(folder, tables):
    words = []
    for option, frame in zip(("synthetic", "data", "holdout"), tables, strict=False):
        frame.to_csv(folder / f"{option}.csv", index=False)
        words += [f"--{option}", folder / f"{option}.csv"]
    return words


def test_copies_are_a_violation_and_are_named_by_their_rows(table):
    synthetic, training, holdout = leaky(table)
    result = check(synthetic, training, holdout, **CLAIM)
    assert result.verdict == "violation" and result.epsilon_emp > 1
    assert result.to_dict()["copies"]["exact"] == list(range(1, 141))
    first = result.at_risk.iloc[0]
    assert training.iloc[first["row"] - 1].tolist() == synthetic.iloc[first["synthetic_row"] - 1].tolist()


def test_what_it_says_it_would_catch_is_caught(table):
    record = check(*leaky(table, 0), **CLAIM).to_dict()
    assert record["verdict"] == "none-found" and record["verdict_reason"].startswith(record["power"])
    assert check(*leaky(table, record["catchable_copies"] / 350), **CLAIM).verdict == "violation"


def test_the_scores_do_not_depend_on_which_rows_were_trained_on(table):
    synthetic, scores = read_cells(leaky(table)[0]), []
    for seed in (1, 2):
        order = np.random.default_rng(seed).permutation(len(table))
        real = [read_cells(table.iloc[part]) for part in (order[: 200 * seed], order[200 * seed :])]
        scores.append(attack_scores(pooled(real, synthetic, np.argsort(order)), np.random.default_rng(0))[1])
    assert all(np.array_equal(scores[0][attack], scores[1][attack]) for attack in scores[0])


def test_ties_and_duplicates_accuse_nobody(table):
    """Each real row is in the synthetic table, so every score ties. Training rows must not come first."""
    training, holdout = halves(pd.concat([table[:350]] * 2), np.random.default_rng(0))
    assert check(table, training, holdout, **CLAIM).verdict != "violation"
    assert check(table, *halves(table, np.random.default_rng(0)), **CLAIM).verdict == "none-found"
    few = [side[["work", "region"]] for side in (training, training, holdout)]
    assert check(*few, **CLAIM).to_dict()["obstacle"] == "no-power"


SPOILED = {
    "range": lambda table: (table.sort_values("age")[:350], table.sort_values("age")[350:]),
    "digits": lambda table: (table[:350], table[350:].round({"rent": -1})),
    "missing": lambda table: (table[:350], table[350:].assign(income=table.income.where(table.index % 4 > 0))),
    "duplicates": lambda table: (table[:350], table[:350]),
    "shared": lambda table: (table.assign(home=table.index // 2 * 37 % 350)[part] for part in np.s_[:350, 350:]),
}


@pytest.mark.parametrize("sign", SPOILED)
def test_a_split_that_is_not_random_is_inconclusive_whatever_the_synthetic_table(table, sign):
    training, holdout = SPOILED[sign](table)
    first, second = (check(each, training, holdout, **CLAIM).to_dict() for each in (training, holdout[:5]))
    assert (first["verdict"], first["epsilon_emp"]) == ("inconclusive", None)
    assert first["holdout"]["imbalances"] == second["holdout"]["imbalances"]
    assert sign in [each["sign"] for each in first["holdout"]["imbalances"]]


def test_files_may_differ_in_order_case_and_type(table, tmp_path):
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(table.age * 13, unit="D")
    training, holdout = halves(table.assign(since=days, owns=table.rent > 700), np.random.default_rng(0))
    synthetic = training.assign(work=training.work.str.upper(), age=training.age.astype(str), owns=training.owns * 1)
    synthetic[training.columns[::-1]].rename(columns=str.upper).to_csv(tmp_path / "s.csv", sep=";", decimal=",")
    holdout.astype({"commute": "float32", "region": "category", "age": "Int64"}).to_parquet(tmp_path / "h.parquet")
    record = check(tmp_path / "s.csv", training, tmp_path / "h.parquet", **CLAIM).to_dict()
    assert (record["verdict"], len(record["copies"]["exact"])) == ("violation", 350)


def test_a_missing_column_is_named_and_an_unreadable_one_is_no_pass(table):
    synthetic, training, holdout = leaky(table, 0)
    with pytest.raises(InputError, match="The synthetic table has no column 'rent'"):
        check(synthetic.drop(columns="rent"), training, holdout)
    with pytest.raises(InputError, match="The training table has no column 'rent'"):
        check(synthetic, training.drop(columns="rent"), holdout)
    assert check(synthetic.assign(rent="high"), training, holdout, **CLAIM).to_dict()["obstacle"] == "unlike"
    assert check(synthetic[["rent", "income"]], training, holdout, columns=["RENT", "income"]).verdict is None


def test_fifty_columns_and_odd_ones():
    rng = np.random.default_rng(0)
    wide = pd.DataFrame(rng.normal(size=(300, 46))).assign(
        empty=np.nan, same=1, huge=rng.normal(0, 1e200, 300), word="a"
    )
    training, holdout = halves(wide, rng)
    assert check(training, training, holdout, **CLAIM).verdict == "violation"
    assert check(wide[:1], wide[:1], wide[1:2], **CLAIM).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("share", "files", "claim", "status", "words"),
    [
        (0.4, 3, "--epsilon 1", 3, "δ = 1e-06 was assumed"),
        (0, 3, "--epsilon 1 --delta 0 --relation replace", 0, "clears nothing"),
        (0.4, 3, "", 0, "a bound and no verdict"),
        (0.4, 2, "--epsilon 1", 4, "No verdict is possible without a holdout"),
        (1, 3, "--epsilon 1 --delta 0.01", 4, "publish its whole training table"),
        (1, 3, "--epsilon 1 --delta 0.01 --claim gdp", 3, "μ_emp"),
    ],
)
def test_the_command_and_its_saved_result(here, table, tmp_path, share, files, claim, status, words):
    code, output, _ = here("check", *as_files(tmp_path, leaky(table, share)[:files]), *claim.split(), "--json")
    (tmp_path / "result.json").write_text(output)
    again, text, _ = here("show", tmp_path / "result.json")
    assert (code, again) == (status, status) and words in text
    assert isinstance(load_result(tmp_path / "result.json"), CheckResult)
    (tmp_path / "result.json").write_text(json.dumps(json.loads(output) | {"attacks": []}))
    assert here("show", tmp_path / "result.json")[0] == 2


@pytest.mark.parametrize(
    ("chart", "key", "values"),
    [("scores", "members", []), ("scores", "others", [0.5]), ("guesses", "count", [10]), ("guesses", "count", [])],
)
def test_a_damaged_chart_of_any_attack_is_refused_at_load(tmp_path, chart, key, values):
    """The page draws whichever attack its visitor picks, and not only the leading one."""
    saved = json.loads((ROOT / "tests/release/0a541fd/check.json").read_text(encoding="utf-8"))
    next(each for each in saved["attacks"] if each["attack"] != saved["lead_attack"])[chart][key] = values
    (tmp_path / "result.json").write_text(json.dumps(saved))
    with pytest.raises(InputError, match=rf"not a whole result.*attacks\[\d\].{chart}"):
        load_result(tmp_path / "result.json")


def test_nothing_written_holds_a_value(here, table, tmp_path):
    table = table.assign(name=[f"Zyxwv{row}q" for row in table.index], savings=table.savings + 7654300000)
    synthetic, training, holdout = leaky(table)
    words = as_files(tmp_path, [synthetic.assign(Zyxwv3q=1), training, holdout])
    written = [
        *here("check", *words, "--epsilon", 1, "--report", tmp_path / "r.html"),
        *here("check", *words, "--json"),
    ]
    assert written[0] == 3
    refused = here("check", *as_files(tmp_path, [synthetic[["work"]].assign(rent="765,430"), training, holdout]))
    assert refused[0] == 2 and "--decimal" in refused[2]
    everything = str([*written, *refused, (tmp_path / "r.html").read_text()]).lower()
    assert not any(value in everything for value in ("zyxwv", "76543", "765,430", "7.6543"))


def test_doubtful_lines_of_the_holdout_have_their_own_options(here, table, tmp_path):
    words = as_files(tmp_path, leaky(table, 0))
    with (tmp_path / "holdout.csv").open("a") as file:
        file.write("End of the export\n")
    assert "--holdout-drop-lines 352" in here("check", *words)[2]
    assert here("check", *words, "--holdout-drop-lines", 352)[0] == 0


def test_a_split_keeps_every_row_and_overwrites_nothing(here, table, tmp_path):
    table.to_csv(tmp_path / "all.csv", index=False, sep=";")
    words = ["split", "--data", tmp_path / "all.csv", "--training", tmp_path / "a.csv", "--holdout", tmp_path / "b.csv"]
    code, output, _ = here(*words, "--holdout-share", 0.25, "--plant", 100, "--seed", 0, "--json")
    made, real = json.loads(output), []
    for name, side in (("a", "training"), ("b", "holdout")):
        lines = (tmp_path / f"{name}.csv").read_text().splitlines()[1:]
        real += [line for row, line in enumerate(lines, start=1) if row not in made[f"planted_in_{side}"]]
    assert (code, made["holdout_rows"]) == (0, 200)
    assert sorted(real) == sorted((tmp_path / "all.csv").read_text().splitlines()[1:])
    assert here(*words)[0] == 2


@pytest.mark.parametrize(("plant", "verdict"), [(0, "none-found"), (400, "violation")])
def test_planted_records_expose_labels_that_are_read_from_the_data(table, plant, verdict):
    made, rng = split(table, plant=plant, seed=0), np.random.default_rng(1)
    leaking = noisy_histograms(made.training, made.training, 1, 1000, rng)
    correct = noisy_histograms(made.training, pd.concat([made.training, made.holdout]), 1, 1000, rng)
    assert check(leaking, made.training, made.holdout, **CLAIM).verdict == verdict
    assert check(correct, made.training, made.holdout, **CLAIM).verdict == "none-found"


def test_an_unequal_split_has_a_verdict_too():
    made, rng = (
        split(table := people(1500, np.random.default_rng(0)), holdout_share=0.1, seed=0),
        np.random.default_rng(1),
    )
    correct = noisy_histograms(made.training, table, 1, 1350, rng)
    assert check(correct, made.training, made.holdout, **CLAIM).verdict == "none-found"
    assert (
        check(with_copies(correct, made.training[:1000], rng), made.training, made.holdout, **CLAIM).verdict
        == "violation"
    )


@pytest.mark.parametrize(
    "disguise",
    ["jitter of 1% of a deviation", *(pytest.param(name, marks=pytest.mark.long) for name in list(DISGUISES)[:3])],
)
def test_five_percent_of_hmeq_is_a_violation(shared_data, disguise):
    tables = leaky_tables(pd.read_csv(shared_data / "hmeq.csv"), 0.05, DISGUISES[disguise], 0)
    assert check(*tables, **CLAIM).verdict == "violation"


@pytest.mark.parametrize("full", ["a.csv", "b.csv"])
@pytest.mark.parametrize("step", ["open", "replace"])
def test_a_split_is_written_whole_or_not_at_all(here, table, tmp_path, monkeypatch, full, step):
    table.to_csv(tmp_path / "all.csv", index=False)
    real, calls = getattr(Path, step), []

    def failing(path, *arguments, **settings):
        if path.suffix == ".part":
            calls.append(path)
            if len(calls) == 1 + (full == "b.csv"):
                raise OSError(errno.ENOSPC, "No space left on device")
        return real(path, *arguments, **settings)

    monkeypatch.setattr(Path, step, failing)
    words = ["split", "--data", tmp_path / "all.csv", "--training", tmp_path / "a.csv", "--holdout", tmp_path / "b.csv"]
    code, output, errors = here(*words)
    assert (code, output) == (2, "") and "No space left" in errors
    assert [path.name for path in tmp_path.iterdir()] == ["all.csv"]


@pytest.mark.parametrize("gap", ["\n", "\r\n", "\r", "  "])
def test_a_split_keeps_the_breaks_in_names_and_cells(tmp_path, gap):
    rows = "".join(f'{row},"a{gap}{row % 2}"\n' for row in range(20))
    (tmp_path / "all.csv").write_bytes(f'"pay{gap}(EUR)",job\n{rows}'.encode())
    paths = [tmp_path / name for name in ("all.csv", "a.csv", "b.csv")]
    split(paths[0], plant=0).save(*paths[1:])
    whole, *halves = (pd.read_csv(path) for path in paths)
    assert list(whole) == [f"pay{gap}(EUR)", "job"]
    assert pd.concat(halves).sort_values(whole.columns[0], ignore_index=True).equals(whole)
