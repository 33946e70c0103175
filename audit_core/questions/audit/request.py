"""The options of `audit`, which is the command `run`, and of `analyze`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Annotated, ClassVar

from audit_core.game.analysis import ATTACKS, ESTIMATORS, METHODS, THREATS, THRESHOLD_RULES, Analysis
from audit_core.limits import MAX_COLUMNS, MAX_ROWS
from audit_core.options.declaration import Declared, Differs, Options, Request, Topic
from audit_core.options.groups import (
    MUST_CATCH,
    PROBE,
    SEED,
    ClaimOptions,
    DecimalOptions,
    File,
    FitRequest,
    GameOptions,
)


# fmt: off
@dataclass(frozen=True, kw_only=True)
class JudgingOptions(Options):
    """How runs are judged. Each is a field of an Analysis."""

    threat: Annotated[str | None, Declared(
        Topic.JUDGING,
        "What the attacker sees: the synthetic rows (black-box), all else, such as noisy counts (white-box), or both.",
        usual=Analysis.threat, always_said=True, choices=THREATS, label="Threat model")] = None
    method: Annotated[str | None, Declared(
        Topic.JUDGING,
        "Tight: the best attack and a bound from ranks. Paper: XGBoost, one threshold and a Bayesian bound.",
        usual=Analysis.method, always_said=True, choices=tuple(METHODS), label="Method")] = None
    attack: Annotated[str | None, Declared(
        Topic.JUDGING, "What scores a run.", usual_words="the method's", choices=ATTACKS)] = None
    estimator: Annotated[str | None, Declared(
        Topic.JUDGING, "What turns scores into μ_emp.", usual_words="the method's", choices=ESTIMATORS)] = None
    threshold: Annotated[str | None, Declared(
        Topic.JUDGING, "What the paper's threshold maximises on the validation runs.",
        usual=Analysis.threshold, choices=dict(zip(THRESHOLD_RULES, ("Advantage", "μ̂"), strict=True)),
        label="Paper's threshold")] = None
    confidence: Annotated[float | None, Declared(
        Topic.JUDGING, "Of the lower bounds μ_emp and ε_emp.", usual=Analysis.confidence)] = None
    probe: Annotated[str | None, replace(
        PROBE, usual=Analysis.probe, choices={"none": "Off", "float": "On"}, label="Float probe")] = None
    sequential: Annotated[bool | None, Declared(
        Topic.JUDGING, "Test after every pair of runs, and stop at a violation.", usual=Analysis.sequential)] = None
    false_alarm_rate: Annotated[float | None, Declared(
        Topic.JUDGING, "The greatest chance of accusing correct code.", usual=Analysis.false_alarm_rate)] = None
    must_catch: Annotated[float | None, MUST_CATCH] = None


@dataclass(frozen=True, kw_only=True)
class AuditRequest(GameOptions, JudgingOptions, FitRequest):
    """One game on one pair of tables."""

    verb: ClassVar[str] = "run"

    pair: Annotated[str | None, Declared(
        Topic.TABLES, "The paper's tables, or those on which an adaptive graph's selection leaks most.",
        usual="paper", choices=("paper", "searched"))] = None
    out_size: Annotated[int | None, Declared(
        Topic.TABLES, "Identical rows in the paper's table without the target.",
        usual=10, limits=(1, MAX_ROWS), called="D_out size (out-size)",
        label="D_out size", stops=(1, 2, 5, 10, 30, 100, 1000))] = None
    columns: Annotated[int | Sequence[str] | None, Differs(
        help=f"How many binary columns, up to {MAX_COLUMNS}. With `data` or `schema`, the names of those to keep; "
        "on the command line, joined by commas.",
        usual=3, usual_words="3, or all")] = None
    target_row: Annotated[int | None, Declared(
        Topic.TABLES, "The row of `data` to detect, counted from 1.", usual_words="the rarest")] = None


@dataclass(frozen=True)
class RunsFile(Options):
    """The one argument of `analyze` that needs no name."""

    path: Annotated[File, Declared(
        Topic.TABLES, "Runs made anywhere: a CSV file with a member column, and a score or features.",
        flag="RUNS.csv", flag_type=Path)]


@dataclass(frozen=True, kw_only=True)
class AnalyzeRequest(JudgingOptions, ClaimOptions, DecimalOptions, RunsFile, Request):
    """Judging runs that were recorded."""

    verb: ClassVar[str] = "analyze"

    epsilon: Annotated[float | None, Differs(help="The ε that the runs were made with.", usual=None)] = None
    delta: Annotated[float | None, Differs(help="Their δ; 0 for pure ε-DP.", usual_words="")] = None
    relation: Annotated[str | None, Differs(usual_words="")] = None
    claim: Annotated[str | None, Differs(usual_words="approx")] = None
    threat: Annotated[str | None, Differs(
        help="Learn a score from the features that this attacker sees, in place of the file's own.", usual=None)] = None
    seed: Annotated[int | None, replace(SEED, help="Fixes every random choice.", usual=0)] = None
    # fmt: on

    @classmethod
    @cache
    def declared(cls) -> Mapping[str, Declared]:
        """What the file states comes before each usual default."""
        options = dict(super().declared())
        for name in options.keys() - {"path", "decimal"}:
            words = ", or ".join(filter(None, ["the file's", options[name].default_words]))
            options[name] = replace(options[name], usual=None, usual_words=words)
        return options
