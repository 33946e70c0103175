"""The options that several questions share. A question's own are in its `request.py`."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from audit_core import limits
from audit_core.errors import InputError, check_probability
from audit_core.game.analysis import PROBES
from audit_core.options.declaration import Declared, Options, Request, Settings, Topic
from audit_core.subjects.option_text import Option, read_option, write_option

if TYPE_CHECKING:
    from pandas import DataFrame

    from audit_core.options.tables import ReadTable

File = str | PathLike[str]
Lines = str | Sequence[int]
USUAL_DELTA = "1e-6, or less above 10,000 rows"


def _read_pairs(pairs: list[str], _: Settings) -> dict[str, Option]:
    """Each KEY=VALUE, with its value read as a number, a flag, none or text."""
    parsed = {}
    for pair in pairs:
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not (key and equals):
            raise InputError(f"--option must look like KEY=VALUE; got {pair!r}.")
        parsed[key] = read_option(text)
    return parsed


def _write_pairs(options: Mapping[str, Option]) -> list[str]:
    return [f"{key}={write_option(value)}" for key, value in options.items()]


def _read_columns(text: str, flags: Settings) -> Any:
    """A list of names where a file has some, or else how many columns there are."""
    has_names = flags.get("data") or flags.get("schema")
    return next(csv.reader([text], skipinitialspace=True), []) if has_names else read_option(text)


# Those of questions that have no group in common.
# fmt: off
SEED = Declared(
    Topic.WORK, "Fixes every random choice but dpmm's noise. Another seed is another, independent audit.",
    always_said=True, limits=(0, 2**32 - 1), label="Seed", stops=tuple(range(10)))
COLUMNS = Declared(
    Topic.TABLES, "The names of the columns to keep; on the command line, joined by commas.",
    usual_words="all", flag_type=str, read=_read_columns)
PERSON = Declared(
    Topic.TABLES, "The unit of privacy: all rows that share this column's value are one person's.",
    usual_words="each row is a person", metavar="COLUMN")
PROBE = Declared(Topic.JUDGING, "Whether the low-order bits of released floats are read too.", choices=PROBES)
MUST_CATCH = Declared(
    Topic.JUDGING,
    "A multiple of the claim, such as 1.2. Unless a leak of that size would have been caught, the verdict is "
    "inconclusive, and says how many runs would catch it.",
    limits=(1.001, 1000), metavar="RATIO")
FITS = Declared(
    Topic.WORK, "The most fits in a trace. The most telling pair comes first.", limits=(limits.LEAST_FITS, 10**6))
CONFIRM_MINUTES = Declared(
    Topic.WORK,
    "The most time for showing each finding on a library's untouched code, where a shortcut made it; 0 tries none.",
    always_said=True, limits=(0, 1e6))


@dataclass(frozen=True, kw_only=True)
class BudgetOptions(Options):
    """The budget that a generator is given."""

    epsilon: Annotated[float | None, Declared(
        Topic.CLAIM, "The ε that the generator is given. Smaller means more noise.",
        usual=1.0, always_said=True, limits=limits.EPSILON_RANGE, called="ε (epsilon)",
        label="ε", stops=(0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 3.0, 5.0, 10.0, 20.0))] = None
    delta: Annotated[float | None, Declared(
        Topic.CLAIM, "The slack in (ε, δ)-DP, below 1; 0 for pure ε-DP.",
        usual_words=f"{USUAL_DELTA}; 0.01 in the paper's game",
        check=partial(check_probability, or_zero=True), called="δ (delta)",
        label="δ", stops=(1e-12, 1e-9, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1))] = None


@dataclass(frozen=True, kw_only=True)
class ClaimOptions(BudgetOptions):
    """The promise that is tested."""

    relation: Annotated[str | None, Declared(
        Topic.CLAIM, "The tables differ by one added record or, if the number of rows is public, by one replaced.",
        usual=lambda others: None if "library" in others else "add-remove",
        usual_words="add-remove, or a library's own",
        choices={"add-remove": "Add or remove", "replace": "Replace"}, label="Neighbours")] = None
    claim: Annotated[str | None, Declared(
        Topic.CLAIM, "A fixed graph promises μ-GDP, and the whole algorithm ρ-zCDP. Plain (ε, δ) is weaker.",
        usual_words="the strongest that applies", choices={"gdp": "μ-GDP", "zcdp": "ρ-zCDP", "approx": "(ε, δ)"},
        label="Claim to test", unset=("auto", "The one that applies"))] = None


@dataclass(frozen=True)
class SubjectOptions(BudgetOptions):
    """What is audited."""

    mechanism: Annotated[Any, Declared(
        Topic.SUBJECT,
        "Your function of integer codes, or FILE.py:FUNCTION. It is called with (data, domain, epsilon, delta, rng).",
        metavar="FILE.py:FUNCTION")] = None
    _: KW_ONLY
    synthesizer: Annotated[Any, Declared(
        Topic.SUBJECT,
        "Your function of a raw table, or your class with fit(table) and sample(rows); or FILE.py:NAME. It is passed "
        "those of epsilon, delta, schema, rng and folder that it declares.",
        metavar="FILE.py:NAME")] = None
    script: Annotated[File | None, Declared(
        Topic.SUBJECT,
        "Your script or notebook, and its arguments. {data} stands for the table's file and {out} for the synthetic "
        "one; {epsilon}, {delta} and {rows} are filled in too.",
        metavar='"make.py {data} {out}"')] = None
    library: Annotated[str | None, Declared(
        Topic.SUBJECT, "A public library, as NAME:ALGORITHM. It is installed on first use.",
        metavar="NAME[:ALGORITHM]")] = None
    engine: Annotated[str | None, Declared(
        Topic.SUBJECT, "What plays, without your own code. dpmm-stock is untouched, and slow.",
        usual="dpmm", always_said=True, choices=("simulated", "dpmm", "dpmm-stock"))] = None
    generator: Annotated[str | None, Declared(
        Topic.SUBJECT,
        "On a fixed graph MST measures a chain of marginals and AIM all; at order 1 they are alike. "
        "PrivBayes runs only whole, on dpmm.",
        usual="mst", always_said=True, choices={"mst": "MST", "aim": "AIM", "privbayes": "PrivBayes"},
        label="Generator")] = None
    graph: Annotated[str | None, Declared(
        Topic.SUBJECT,
        "The paper fixes which marginals are measured. The whole, adaptive algorithm selects them from the data.",
        usual="fixed", choices={"fixed": "Fixed graph", "adaptive": "Whole"}, label="Algorithm")] = None
    order: Annotated[int | None, Declared(
        Topic.SUBJECT, "The widest marginals of a fixed graph: single columns, pairs or triples.",
        usual=1, limits=(1, 3), label="Marginal order")] = None
    interface: Annotated[str | None, Declared(
        Topic.SUBJECT, "dpmm's model takes integer codes. Its pipeline also bins and encodes a raw table.",
        usual="model", always_said=True, choices=("model", "pipeline"), label="Interface")] = None
    domain: Annotated[str | None, Declared(
        Topic.SUBJECT, "Whether dpmm is told the possible values or reads them from the data.",
        usual="given", always_said=True, choices=("given", "inferred"), label="Domain")] = None
    synthetic_rows: Annotated[int | None, Declared(
        Topic.SUBJECT, "Rows in each release. Few rows blur what a black-box attacker sees.",
        usual=lambda others: None if "data" in others else 50,
        usual_words="50; with `data` its rows, but 1,000 in most fits",
        limits=(1, limits.MAX_SYNTHETIC_ROWS), called="synthetic rows",
        label="Synthetic rows", stops=(5, 10, 20, 50, 100, 300, 1000))] = None
    options: Annotated[Mapping[str, Option] | None, Declared(
        Topic.SUBJECT, "Further settings of the generator by their names, such as rounds=1.",
        flag="--option", metavar="KEY=VALUE", flag_type=list[str], read=_read_pairs, write=_write_pairs)] = None
    python: Annotated[File | None, Declared(
        Topic.SUBJECT, "Another interpreter for your code. It needs NumPy and pandas only.", metavar="PATH")] = None
    timeout: Annotated[float | None, Declared(
        Topic.SUBJECT, "Seconds after which one run of your code counts as hung.",
        usual=limits.DEFAULT_TIMEOUT, limits=limits.TIMEOUT_RANGE)] = None

    @property
    def names_code(self) -> bool:
        """Whether it names a user's code or a library, and not one of the paper's engines. dpmm's pipeline is one."""
        named = (self.mechanism, self.synthesizer, self.script, self.library)
        return self.interface == "pipeline" or any(code is not None for code in named)


@dataclass(frozen=True, kw_only=True)
class DecimalOptions(Options):
    """How the numbers in any CSV file are read."""

    decimal: Annotated[str | None, Declared(
        Topic.TABLES, "The decimal mark. Needed only where the file leaves it open, as with 1,234.",
        choices=("point", "comma"), label="Decimal mark", unset=("auto", "From the file"))] = None


@dataclass(frozen=True, kw_only=True)
class FileOptions(DecimalOptions):
    """How the file of a user's table is read."""

    keep_lines: Annotated[Lines | None, Declared(
        Topic.TABLES, "Lines of `data` that look like totals or notes but are people, such as 42,45-47.",
        metavar="LINES")] = None
    drop_lines: Annotated[Lines | None, Declared(Topic.TABLES, "Lines of `data` to leave out.", metavar="LINES")] = None


@dataclass(frozen=True, kw_only=True)
class DataOptions(Options):
    """A user's table, and what is taken from it."""

    data: Annotated["File | DataFrame | ReadTable | None", Declared(
        Topic.TABLES, "Your own table: a CSV, Parquet, Excel or Stata file or, in Python, a DataFrame.",
        metavar="TABLE.csv", flag_type=Path)] = None
    schema: Annotated[File | Mapping[str, Any] | None, Declared(
        Topic.TABLES, "Each column's labels or range: a JSON file or, in Python, a dict.",
        usual_words="read from `data`", metavar="FILE.json", flag_type=Path)] = None
    columns: Annotated[int | Sequence[str] | None, COLUMNS] = None
    person: Annotated[str | None, PERSON] = None
    bins: Annotated[int | None, Declared(
        Topic.TABLES,
        "Levels in each column, where codes are needed: quantiles of numbers, or the commonest categories. "
        "Missing is one more.",
        usual=limits.DEFAULT_BINS, always_said=True, limits=limits.BINS_RANGE,
        label="Bins", stops=(2, 3, 4, 5, 6, 8, 10, 20))] = None


@dataclass(frozen=True, kw_only=True)
class TableOptions(FileOptions, DataOptions):
    """All about a user's table."""


@dataclass(frozen=True, kw_only=True)
class WorkOptions(Options):
    """How long fits are made, and where."""

    minutes: Annotated[float | None, Declared(
        Topic.WORK, "Work no longer than this, and judge what was finished by then.",
        usual_words="10, unless `runs` is given", always_said=True, limits=(0.01, 1e6))] = None
    seed: Annotated[int, SEED] = 0
    jobs: Annotated[int | None, Declared(Topic.WORK, "Worker processes.", usual_words="one for each core")] = None
    scheduler: Annotated[str | None, Declared(
        Topic.WORK, "The address of a Dask scheduler to play on.", metavar="ADDRESS")] = None
    progress: Annotated[bool, Declared(Topic.WORK, "Show progress on standard error.", flag=None)] = False


@dataclass(frozen=True, kw_only=True)
class GameOptions(WorkOptions):
    """The work of playing the game."""

    runs: Annotated[int | None, Declared(
        Topic.WORK, "Fits of both tables together. Four times the runs halve the uncertainty.",
        usual=limits.DEFAULT_RUNS, usual_words="10,000, or as many as ten minutes allow", always_said=True,
        limits=(limits.MIN_RUNS, limits.MAX_RUNS),
        label="Runs", stops=(100, 300, 1000, 3000, 10_000, 30_000, 100_000, 300_000, 1_000_000))] = None
    fresh: Annotated[bool, Declared(Topic.WORK, "Play anew, and use no cached run.")] = False
# fmt: on


@dataclass(frozen=True, kw_only=True)
class FitRequest(WorkOptions, TableOptions, ClaimOptions, SubjectOptions, Request):
    """What every question has that fits a generator. `setup.set_up` turns it into a Subject and its tables."""
