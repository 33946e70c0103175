"""An audit's result: its fields, and how each is made from the Audit."""

from dataclasses import asdict
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, field_validator

from audit_core.errors import InputError
from audit_core.game.analysis import Analysis
from audit_core.game.bounds import empirical
from audit_core.game.bounds.claim_test import BettingEvidence, RankEvidence, TailEvidence
from audit_core.game.bounds.sequential import SequentialTest
from audit_core.outputs import written_whole
from audit_core.present.plot import rounded
from audit_core.present.saved import Count, Figure, File, Part, Plots, Points
from audit_core.present.shared_fields import CodeVerdict, claim_fields, versions
from audit_core.questions.audit import budget_steps, charts, text, words
from audit_core.questions.audit.audit import Audit, by_the_paper
from audit_core.questions.audit.budget_steps import BudgetStep, SelectedMarginal
from audit_core.questions.audit.settings import audit_command, audit_settings

_TESTS: dict[type, Any] = {RankEvidence: "rank", TailEvidence: "tail", BettingEvidence: "sequential"}


class EvidencePath(Points):
    """How a sequential test's evidence grew."""

    label: str
    runs: list[Count]
    progress: list[float]
    """The evidence after so many runs, as a share of what decides the test."""

    @classmethod
    def of(cls, label: str, test: SequentialTest) -> Self:
        """The path of this test so far."""
        duels, stakes = np.array(test.path).T
        return cls(label=label, runs=(2 * duels).astype(int).tolist(), progress=rounded(stakes / test.line))


class TradeoffCurve(Points):
    """The attack's error rates at each threshold, with a band that holds everywhere at once."""

    fpr: list[float]
    fnr: list[float]
    fnr_low: list[float]
    fnr_high: list[float]


class ThresholdCurve(Points):
    """The attack's error rates on the validation runs, by threshold."""

    threshold: list[float]
    fpr: list[float]
    fnr: list[float]
    advantage: list[float]


class ChosenThreshold(Part):
    """The paper's threshold, with the attack's confusion matrix on the test runs."""

    value: Figure
    tp: Count
    fn: Count
    fp: Count
    tn: Count


class PaperBound(Part):
    """The bound of the paper's recipe."""

    mu_emp: float
    threshold: ChosenThreshold | None
    threshold_curve: ThresholdCurve | None


class Rejection(Part):
    """What one test saw that contradicts the claim. Its further keys are that test's figures."""

    test: Literal["rank", "tail", "sequential"]
    words: str

    @property
    def tail(self) -> str | None:
        """For the tail test, the side of its threshold on which the scores lie: "above" or "below"."""
        return getattr(self, "side", None)


class AttackResult(CodeVerdict):
    """What the results of an audit and of a hunt share."""

    mu_emp: float
    """A lower bound on μ, the distance between the two tables' releases in standard deviations."""
    epsilon_emp: Figure = None
    """A lower bound on ε at the claimed δ. It assumes nothing about the noise."""
    runs: Count
    """How many runs were judged, on both sides together."""
    runs_cached: Count = 0
    """How many of them came from the cache."""
    runs_to_verdict: Count | None = None
    """The runs after which a sequential test found a violation, or None."""
    would_catch: Figure = None
    """The least multiple of the claim that these runs would probably have caught, or None."""
    detectable_mu: Figure = None
    """The faintest leak in every run that they would probably have caught, or None."""
    paths: list[EvidencePath] = Field(default_factory=list)
    """How the evidence of each sequential test grew."""

    @property
    def source(self) -> str:
        """What its charts name, so that they can stand alone."""
        return charts.source(self.engine, self.tested_claim, self.runs)

    def figures(self, digits: int = 4) -> text.ShownFigures:
        """The measured leak beside the promised one, as text: each figure's name, value and meaning."""
        return text.figures(self, digits)

    def __repr__(self) -> str:
        names = ("epsilon_emp", "epsilon") if self.claim == "approx" else ("mu_emp", "mu_implied")
        figures = "".join(f"{name}={value:.4f}, " for name in names if (value := getattr(self, name)) is not None)
        return f"{type(self).__name__}(verdict='{self.verdict}', {figures}runs={self.runs}, engine={self.engine!r})"


class Result(AttackResult):
    """An audit's verdict and figures. Print it for the whole story."""

    kind: Literal["audit"] = "audit"
    verdict_reason: str
    """Why the verdict is what it is."""
    evidence: list[Rejection]
    """Each test that found a violation."""
    advertised: str
    """Whether the plain (ε, δ), which is weaker than a claim in μ or ρ, was shown broken."""
    runs_planned: Count
    """How many runs the game was to have."""
    runs_in_bound: Count
    """How many runs `mu_emp` rests on. The others trained the attack."""
    detectable_share: Figure = None
    """The rarest total leak that these runs would probably have caught, as a share of the runs, or None."""
    power: str | None
    """What these runs would probably have caught, in words."""
    risk: list[str]
    """What the claim allows an attacker, and what the measured leak means."""
    how: str | None
    """Which attack and which bound gave the figures."""
    tables: str | None
    """The pair of tables, in words; None for recorded runs."""
    steps: list[BudgetStep] = Field(default_factory=list)
    """For the whole MST or AIM: what each step spends, and the leak up to it."""
    selected: list[SelectedMarginal] = Field(default_factory=list)
    """For the whole MST or AIM: how often each marginal is selected."""
    threshold: ChosenThreshold | None
    """None for a bound that needs no threshold."""
    threshold_curve: ThresholdCurve | None = None
    """The curve on which `threshold` was chosen."""
    tradeoff: Annotated[TradeoffCurve | None, Field(alias="curve")] = None
    """The measured tradeoff curve; None if there are too few runs."""
    paper: PaperBound | None = None
    """The paper's bound on the same runs, beside a tight one. Only the app saves it."""

    _audit: Audit | None = None

    @field_validator("settings")
    @classmethod
    def _names_its_confidence(cls, settings: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(settings.get("confidence"), float):
            raise ValueError("the confidence must be a number")
        return settings

    @classmethod
    def of(cls, audit: Audit) -> Self:
        """For an audit that has just been made. It keeps the runs."""
        tested, scores, confidence = audit.claim_test, audit.scores, audit.analysis.confidence
        stepwise = audit.runs if audit.scenario and audit.bound and audit.claim.kind == "zcdp" else None
        steps = budget_steps.steps(stepwise, confidence) if stepwise else []
        sequential: dict[str, Any] = {"runs_to_verdict": audit.runs_to_verdict} if audit.analysis.sequential else {}
        settings = audit_settings(audit)
        result = cls(
            verdict=audit.verdict,
            summary=words.headline(audit),
            provisional=not audit.complete,
            **claim_fields(audit.claim),
            notes=words.notes(audit),
            not_tested=words.not_tested(audit),
            settings=settings,
            command=audit_command(audit),
            versions=versions(audit.versions),
            engine=audit.engine,
            evidence_about=words.evidence_about(audit),
            caveats=words.caveats(audit),
            mu_emp=audit.mu_emp,
            epsilon_emp=audit.epsilon_emp,
            runs=audit.run_count,
            runs_cached=audit.cached,
            **sequential,
            would_catch=audit.would_catch,
            detectable_mu=tested.detectable_mu,
            paths=[EvidencePath.of("The sequential test", audit.test)] if audit.test and audit.test.duels else [],
            verdict_reason=words.verdict_sentence(audit),
            evidence=[
                Rejection(test=_TESTS[type(item)], words=words.evidence_words(item), **asdict(item))
                for item in tested.evidence
            ],
            advertised=words.advertised(audit),
            runs_planned=audit.planned,
            runs_in_bound=audit.bound.runs if audit.bound else 0,
            detectable_share=tested.detectable_share,
            power=words.power(audit),
            risk=words.risk(audit),
            how=words.method(audit),
            tables=audit.scenario.pair.description if audit.scenario else None,
            steps=steps,
            selected=budget_steps.selected(stepwise) if stepwise else [],
            **_threshold_fields(audit),
            tradeoff=TradeoffCurve.from_frame(empirical.tradeoff_curve(scores, confidence)) if scores else None,
        )
        result._audit = audit
        return result

    def without_runs(self, paper: Audit | None = None) -> Self:
        """As it would be reopened. `paper` is the same runs judged by the paper's recipe, to stand beside it."""
        beside = {"paper": PaperBound(mu_emp=paper.mu_emp, **_threshold_fields(paper))} if paper else {}
        result = self.model_copy(update=beside)
        result._audit = None
        return result

    def _with_paper(self) -> Self:
        """A report sets the paper's bound beside a tight one. That trains a classifier, so it waits until then."""
        if not (audit := self._audit):
            return self
        analysis = Analysis(method="paper", threat=audit.analysis.threat, confidence=audit.analysis.confidence)
        return self.without_runs(by_the_paper(audit, analysis))

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it. Only a sequential audit has `runs_to_verdict`."""
        absent = {"runs_to_verdict", "paper"} - self.model_fields_set
        return {key: value for key, value in super().to_dict().items() if key not in absent}

    def _text(self) -> str:
        return text.audit_text(self)

    def plots(self) -> Plots:
        """What `charts` and the report are drawn from."""
        return charts.plots_of(self._with_paper())

    def html(self, *, brief: bool = False) -> str:
        """One file that opens offline. `brief` gives the verdict and one chart, to stand in another page."""
        shown = self.without_runs() if brief else self._with_paper()
        return text.report(shown, "questions/audit/report.html.j2", brief=brief, text=text)

    def save_chart(self, path: File, name: str | None = None) -> None:
        """Write one of `charts`, by default the first, as SVG, PNG or PDF according to the ending of `path`."""
        super(Result, self if name else self.without_runs()).save_chart(path, name)

    @property
    def confidence(self) -> float:
        """The level of its bounds."""
        return self.settings["confidence"]

    @property
    def scope(self) -> dict[str, str]:
        """The relation, the engine and the tables, by their titles."""
        return super().scope | ({"Tables": self.tables} if self.tables else {})

    def figures(self, digits: int = 4) -> text.ShownFigures:
        """The measured leak beside the promised one, as text: each figure's name, value and meaning."""
        return text.figures(self, digits, self.paper, self.advertised)

    def share_of_budget(self, rho: float) -> float:
        """So much ρ, as a share of the claimed ρ. It is asked only of a result with `steps`, which has one."""
        if not self.rho:
            raise ValueError("it has steps, but no ρ")
        return rho / self.rho

    @property
    def is_overspent(self) -> bool:
        """Whether its steps spend more than the whole of ρ."""
        return bool(self.steps and self.rho and budget_steps.overspend(self.steps, self.rho))

    def _played(self) -> Audit:
        if not self._audit:
            raise InputError("A reopened result holds no runs. Save them with it, and use analyze.")
        if not self._audit.runs:
            raise InputError("No run was finished, so there is none to save.")
        return self._audit

    @property
    def curve(self) -> pd.DataFrame:
        """The attack's errors at each threshold: `fpr` and `fnr`, with a band from `fnr_low` to `fnr_high`."""
        return pd.DataFrame(self.tradeoff.to_dict() if self.tradeoff else None, columns=[*TradeoffCurve.model_fields])

    @property
    def scores(self) -> pd.DataFrame:
        """One row for each run: `member`, and its `score`, which is NaN if the attack was trained on that run."""
        audit = self._played()
        assert audit.runs
        return pd.DataFrame(
            {"member": audit.runs.member, "score": audit.attack.scores if audit.attack else float("nan")}
        )

    def save_runs(self, path: File) -> None:
        """Write the runs as CSV, with their budget and claim, in the layout that `analyze` reads.

        Runs on your own table hold none of its values, but they depend on its rows. Do not publish them.
        """
        audit = self._played()
        with written_whole(path) as file:
            audit.write_runs(file)


def _threshold_fields(audit: Audit) -> dict[str, Any]:
    if not (cut := audit.bound and audit.bound.cut):
        return {"threshold": None, "threshold_curve": None}
    curve = empirical.threshold_curve(cut.validation, cut.threshold)
    return {
        "threshold": ChosenThreshold(value=cut.threshold, **asdict(cut.test)),
        "threshold_curve": ThresholdCurve.from_frame(curve) if len(curve) else None,
    }
