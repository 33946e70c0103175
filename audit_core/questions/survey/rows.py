"""A row of a survey: what is known of the library, and what was measured."""

import datetime
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any, Self

from pydantic import Field, model_validator

from audit_core.present.saved import Count, Part
from audit_core.privacy.claims import Claim
from audit_core.privacy.verdict import Verdict
from audit_core.questions.hunt import traced_leaks
from audit_core.questions.hunt.hunt import Hunt
from audit_core.questions.hunt.result import HuntResult
from audit_core.questions.survey.words import place_words
from audit_core.questions.trace.inquiry import Inquiry
from audit_core.questions.trace.result import TraceResult
from audit_core.questions.trace.words import FINDING_WORDS, UNBOUNDED
from audit_core.subjects.leaks import LeakKind
from audit_core.subjects.libraries.library import Library, Promise
from audit_core.subjects.libraries.model_contents import Holdings
from audit_core.subjects.option_text import Option
from audit_core.tracer.examination import Examination
from audit_core.tracer.ledger import SUSPICIONS, Standing, StepKind, Symptom

_INSTALLED_IN = "/site-packages/"


def _line(where: Sequence[str]) -> str | None:
    """The innermost line that is the library's own, without this machine's folders."""
    places = [place.replace("\\", "/") for place in where]
    installed = [place.rpartition(_INSTALLED_IN)[2] for place in places if _INSTALLED_IN in place]
    own = [place for place in installed if not place.startswith(("audit_core/", "opacus/"))] or installed
    return own[0] if own else None


def _finite(share: float) -> float | None:
    return share if share < UNBOUNDED else None


class RowSettings(StrEnum):
    """How a library was called. Neither is a verdict."""

    DEFAULTS = "defaults"  # its first documented call
    ADJUSTED = "adjusted"  # with what a careful user would change


class RowStep(Part):
    """One noisy line of a ledger."""

    where: str | None
    """The innermost line that is the library's own; None within compiled or untraced code."""
    kind: StepKind
    calls: Count
    share: float | None
    """Of the budget; None where no budget would do."""


class RowLead(Part):
    """An overspend or a lead that a trace saw."""

    where: str | None
    kind: Symptom
    pair: str
    outside_domain: bool
    words: str
    is_escape: bool
    """Whether it points to a fault. Any other lead only shows code that a trace cannot judge."""


class RowTrace(Part):
    """What a row keeps of a trace: its dearest ledger, its findings and its leads."""

    relation: str
    verdict: Verdict
    summary: str
    fits: Count
    command: str
    pairs: Count
    """How many pairs of tables were traced."""
    spent: float | None
    """The ledger's share of the budget; None if there is no ledger, or no budget would do."""
    pair: str | None
    """The kind of pair that the ledger is of."""
    is_settled: bool
    """Whether both fits stayed together to the end, and nothing casts doubt on `spent`."""
    steps: list[RowStep]
    findings: list[RowLead]

    @classmethod
    def of(cls, inquiry: Inquiry) -> Self:
        """What a row keeps of a finished trace."""
        result, ledger = TraceResult.of(inquiry, scripts=False), inquiry.trace.ledger
        if ledger and not ledger.is_settled:  # then none is to be preferred, and the dearest says most
            ledger = max(inquiry.trace.ledgers, key=lambda each: (not each.pair.outside_domain, each.spent))
        steps = [
            RowStep(where=_line(step.where), kind=step.kind, calls=step.calls, share=_finite(step.share))
            for step in (ledger.steps if ledger else ())
        ]
        findings = [
            RowLead(
                where=_line(finding.where),
                kind=finding.kind,
                pair=finding.pair,
                outside_domain=finding.outside_domain,
                words=finding.title,
                is_escape=finding.kind in SUSPICIONS,
            )
            for finding in result.findings
        ]
        return cls(
            relation=result.relation,
            verdict=result.verdict,
            summary=result.summary,
            fits=result.fits,
            command=result.command,
            pairs=result.traced_pairs,
            spent=_finite(ledger.spent) if ledger else None,
            pair=ledger.pair_kind if ledger else None,
            is_settled=bool(ledger and ledger.is_settled),
            steps=steps,
            findings=findings,
        )


class RowFinding(Part):
    """What a row keeps of one of its hunt's findings. The fields mean what they mean there."""

    pair: str
    event: str
    count_out: Count
    count_in: Count
    runs_each: Count
    visible_in: str
    outside_domain: bool
    breaks_claim: bool
    remedy: str
    kind: str
    cause: str | None
    on_stock: str | None
    command: str

    def with_cause(self, library: Library, settings: Mapping[str, Option]) -> Self:
        """With the cause that is known today, unless its hunt named one from the tables themselves."""
        cause = None if self.cause else library.cause_of(LeakKind(self.kind), settings)
        return self.model_copy(update={"cause": f"{cause.source} {cause.warning}".strip()}) if cause else self


class RowPower(Part):
    """What a row's hunt would have caught, on the kind of pair where that is least."""

    kind: str
    mu: float | None
    """The faintest leak in every run."""
    share: float | None
    """The rarest total leak, as a share of the runs."""
    multiple: float | None = None
    """The least multiple of the claim."""


class RowFacts(Part):
    """All that a row says without any measurement. A survey from before traces lacks those that have a default."""

    library: str
    algorithm: str
    version: str
    options: dict[str, Option]
    settings: RowSettings
    caveat: str | None
    promise: Promise | None = None
    """What the library claims, in its own words."""
    calibrated_for: str | None = None
    """The relation that its noise is sized for."""
    call: str | None = None
    departures: list[str] = Field(default_factory=list)
    """Where the call departs from the library's documentation."""
    saves: str | None = None
    """What it saves, and how."""
    invites_pickling: bool | None = None
    claim: str
    """What it was held to."""
    relation: str
    engine: str

    @classmethod
    def known(cls, library: Library, algorithm: str, options: Mapping[str, Option], claim: Claim, engine: str) -> Self:
        """From what the catalogue says of it."""
        own = library.algorithms[algorithm]
        return cls(
            library=library.name,
            algorithm=algorithm,
            version=library.version,
            options=dict(options),
            settings=RowSettings.ADJUSTED if options else RowSettings.DEFAULTS,
            caveat=own.caveat,
            promise=library.promise,
            calibrated_for=library.calibrated_for,
            call=(library.adjusted_call if options else library.call).replace("{}", own.class_name),
            departures=library.departures_of(algorithm, options),
            saves=(library.adjusted_saves if options else "") or library.saves,
            invites_pickling=library.invites_pickling or own.invites_pickling,
            claim=claim.label,
            relation=claim.relation,
            engine=engine,
        )

    @property
    def name(self) -> str:
        """As `library=` takes it."""
        return f"{self.library}:{self.algorithm}"

    @property
    def is_adjusted(self) -> bool:
        """Whether it is not the library's first documented call."""
        return self.settings is RowSettings.ADJUSTED

    @property
    def has_shortcut(self) -> bool:
        """Whether our inference stood in for the library's."""
        return not self.engine.endswith("-stock")


class RowHunt(Part):
    """What a row keeps of its hunt."""

    verdict: Verdict
    """Of the hunt alone."""
    reason: str
    findings: list[RowFinding]
    epsilon_emp: float | None
    runs: Count
    would_catch: RowPower | None

    @classmethod
    def of(cls, hunt: Hunt) -> Self:
        """What a row keeps of a finished hunt."""
        result = HuntResult.of(hunt, scripts=False)
        best = min((power for power in result.powers if power.share), key=lambda power: power.share or 0, default=None)
        return cls(
            verdict=result.verdict,
            reason=result.summary,
            findings=[
                RowFinding(**finding.model_dump(include=set(RowFinding.model_fields))) for finding in result.findings
            ],
            epsilon_emp=result.epsilon_emp,
            runs=result.runs,
            would_catch=RowPower(kind=best.kind, mu=best.mu, share=best.share, multiple=result.would_catch)
            if best
            else None,
        )

    @classmethod
    def unplayed(cls, reason: str) -> Self:
        """Where no game was played."""
        reason = reason.partition("\n")[0].strip()  # a traceback would name this machine's folders
        return cls(verdict=Verdict.INCONCLUSIVE, reason=reason, findings=[], epsilon_emp=0.0, runs=0, would_catch=None)

    @property
    def breaking(self) -> list[RowFinding]:
        """The findings that contradict the claim."""
        return [finding for finding in self.findings if finding.breaks_claim]


class RowMeasurements(RowHunt):
    """Its hunt and its traces."""

    standing: Verdict
    """Of the trace and the hunt together. A row from before traces has the hunt's."""
    traces: list[RowTrace] = Field(default_factory=list)
    """For the relation that is claimed, and then perhaps for the other."""
    cause_lines: list[str] = Field(default_factory=list)
    """FILE:LINE of each known cause behind its findings."""
    seconds: float = 0.0
    date: str = Field(default_factory=lambda: datetime.date.today().isoformat())

    @model_validator(mode="before")
    @classmethod
    def _stands_by_its_hunt(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and "verdict" in fields and not fields.get("traces"):
            return {"standing": fields["verdict"], **fields}
        return fields


class SurveyRow(RowMeasurements, RowFacts):
    """One algorithm at one of its settings."""

    holdings: Holdings | None = None
    """What its pickled model and its saved files hold."""
    holdings_problem: str = ""
    """Why those were not tested."""
    code: str | None = None
    """If nothing was found: a whole script that calls the library so, from a public schema."""
    scripts: dict[str, str] = Field(default_factory=dict)
    """For each of `cause_lines`: a few lines that show that leak on the untouched library."""


def on_stock(kind: LeakKind, traced: Examination) -> str:
    """What a trace of the untouched library showed on the pair of a finding of this kind."""
    lead = traced_leaks.behind(kind, [each for each in traced.findings if each.standing != Standing.NOTE])
    if lead:
        return f"confirmed by a trace ({place_words(_line(lead.where))}: {FINDING_WORDS[lead.symptom].title})"
    return "not confirmed for lack of time" if traced.is_cut_short else "not confirmed by a trace"


def with_remedies(rows: Sequence[SurveyRow]) -> list[SurveyRow]:
    """A finding's remedy is the same algorithm's adjusted call, and only if this survey found nothing in that."""
    clean = {row.name: f"{row.call}." for row in rows if row.is_adjusted and row.standing is Verdict.NONE_FOUND}
    remedied = []
    for row in rows:
        remedy = clean.get(row.name, "None came out clean in this survey.")
        findings = [finding.model_copy(update={"remedy": remedy}) for finding in row.findings]
        remedied.append(row.model_copy(update={"findings": findings}))
    return remedied
