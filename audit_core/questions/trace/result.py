"""A trace's result: its fields, and how each is made. What was measured on real rows passes through `disclosure`."""

import math
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from audit_core.options import repeat_command
from audit_core.present.saved import Count, File, Part, Plots, Points
from audit_core.present.shared_fields import CodeVerdict, claim_fields, versions
from audit_core.present.words import place
from audit_core.questions.hunt import traced_leaks
from audit_core.questions.hunt import words as leak_words
from audit_core.questions.hunt.findings import Proof
from audit_core.questions.hunt.result import HuntResult
from audit_core.questions.hunt.settings import search_settings
from audit_core.questions.trace import summary, text
from audit_core.questions.trace.inquiry import Inquiry
from audit_core.questions.trace.request import TraceRequest
from audit_core.questions.trace.search import KindSummary, Trace
from audit_core.questions.trace.words import FINDING_WORDS, UNBOUNDED, UNBOUNDED_REMEDY
from audit_core.subjects.base import Subject
from audit_core.subjects.libraries import library
from audit_core.tables import disclosure
from audit_core.tables.pair import Pair
from audit_core.tracer.ledger import Finding, Ledger, RuleName, Standing, Step, StepKind, Symptom

_MOST_POINTS = 200


def _share(share: float, pair: Pair) -> float:
    return min(disclosure.shown_share(share, pair), UNBOUNDED)


def _share_at_least(ledger: Ledger) -> float:
    return min(disclosure.shown_share(ledger.spent_at_least, ledger.pair, is_lower_end=True), UNBOUNDED)


def known_cause(finding: Finding, subject: Subject) -> library.Cause | None:
    """The cause in a public library's source that fits this finding's tables and settings, if one does."""
    if not isinstance(subject, library.PublicLibrary):
        return None
    causes = (subject.cause_of(kind, finding.pair, finding.pair_kind) for kind in traced_leaks.kinds_of_leak(finding))
    return next(filter(None, causes), None)


class LedgerStep(Part):
    """All that one noisy line did, when reached through the same calls."""

    where: list[str]
    """FILE:LINE, and then the lines that called it."""
    source: str
    """The text of its line."""
    kind: StepKind
    calls: Count
    moved_calls: Count
    """Those whose input the target moved."""
    scale: Annotated[list[float], Field(min_length=2, max_length=2)] | None
    """The least and the greatest σ or b. None for a choice by weights, and on real rows."""
    moved: float | None
    """How far the target moved its input, at most, in one call. None on real rows."""
    share: float
    """Of the budget. A million stands for a step that no budget would cover."""
    doubtful: bool
    """It may truly cost less, so it accuses nobody."""
    rule: RuleName | None = None
    """What priced it. None in a file from before there were Rules."""

    @classmethod
    def of(cls, step: Step, pair: Pair) -> Self:
        """With no more than may be shown of this pair."""
        is_shown = disclosure.may_show_measures(pair)
        return cls(
            where=list(step.where),
            source=step.source,
            kind=step.kind,
            calls=disclosure.shown_calls(step.calls, pair),
            moved_calls=disclosure.shown_calls(step.moved_calls, pair),
            scale=list(step.raw_scale) if is_shown and step.raw_scale else None,
            moved=step.raw_moved if is_shown else None,
            share=_share(step.share, pair),
            doubtful=step.is_doubtful,
            rule=step.rule,
        )


class RunningTotal(Points):
    """The share of the budget that was spent after so many of the calls that the target moved."""

    calls: list[Count]
    share: list[float]

    @classmethod
    def of(cls, ledger: Ledger) -> Self:
        """At evenly spaced calls, and no more of them than a chart needs."""
        totals = [0.0, *(_share(entry.total, ledger.pair) for entry in ledger.running_total)]
        moved = len(totals) - 1
        shown = disclosure.shown_calls(moved, ledger.pair)
        calls = np.unique(np.linspace(0, shown, _MOST_POINTS).round().astype(int)).tolist()
        return cls(calls=calls, share=[totals[round(call * moved / (shown or 1))] for call in calls])


class LeadProof(Part):
    """The event by which a hunt proved a lead."""

    event: str
    count_out: Count
    """In how many runs without the target it was seen."""
    count_in: Count
    """In how many runs with it."""
    runs_each: Count
    visible_in: str
    """The part of the release that shows it."""

    @classmethod
    def of(cls, proof: Proof) -> Self:
        """From one of the hunt's findings."""
        return cls(
            event=leak_words.event_words(proof.event, proof.trial.pair),
            count_out=proof.count_out,
            count_in=proof.count_in,
            runs_each=proof.runs_each,
            visible_in=proof.visible_in,
        )


class TraceFinding(Part):
    """An overspend, a lead, or a lead that a hunt has proved."""

    standing: Standing
    kind: Symptom
    title: str
    """What happens there, as a clause."""
    where: list[str]
    """FILE:LINE, and then the lines that called it."""
    at_branch: bool
    """`where` begins with the branch that only one fit took, and goes on with where that showed."""
    source: str
    """The text of its line."""
    also_at: list[str]
    """The other use of reused or exposed noise."""
    pair: str
    """The kind of pair that showed it."""
    tables: str
    outside_domain: bool
    """It needs a record outside the declared domain."""
    on_rare_path: bool
    """It showed only when a draw was forced to a rare outcome."""
    spent: float | None
    """The share of the budget on these tables, where that is the point."""
    found_after: Count
    """Fits, in the whole trace."""
    cause: str | None
    """In a public library's source, if one is known."""
    remedy: str
    proof: LeadProof | None

    @classmethod
    def of(cls, finding: Finding, subject: Subject, proof: Proof | None) -> Self:
        """`proof` is what the hunt made of it, if anything."""
        words, cause = FINDING_WORDS[finding.symptom], known_cause(finding, subject)
        is_unbounded = finding.symptom == Symptom.OVERSPENT and finding.spent == math.inf
        remedy = cause.remedy if cause else UNBOUNDED_REMEDY if is_unbounded else words.remedy
        if proof and not traced_leaks.kinds_of_leak(finding):  # the trace only lost its way, so the hunt knows better
            remedy = leak_words.remedy(proof, None)
        return cls(
            standing=Standing.VIOLATION if proof else finding.standing,
            kind=finding.symptom,
            title=words.title,
            where=list(finding.where),
            at_branch=finding.at_branch,
            source=finding.source,
            also_at=list(finding.also_at),
            pair=finding.pair_kind,
            tables=finding.pair.description,
            outside_domain=finding.outside_domain,
            on_rare_path=finding.on_rare_path,
            spent=None if finding.spent is None else _share(finding.spent, finding.pair),
            found_after=finding.found_after,
            cause=f"{cause.source} {cause.warning}".strip() if cause else None,
            remedy=remedy,
            proof=LeadProof.of(proof) if proof else None,
        )

    @property
    def sentence(self) -> str:
        """Its line, and what happens there."""
        return f"At {place(self.where)}, {self.title}."


class TracedPairs(Part):
    """What the pairs of one kind showed."""

    kind: str
    planned: Count
    traced: Count
    failed: Count
    """Those on both of whose tables the code raised an exception."""
    leads: Count
    """Those that gave a lead."""
    spent: float | None
    """The largest share of the budget; None if no pair gave a ledger."""

    @classmethod
    def of(cls, kind: KindSummary, trace: Trace) -> Self:
        """With its share as it may be shown."""
        dearest = (ledger for ledger in trace.ledgers if ledger.pair_kind == kind.kind and ledger.spent == kind.spent)
        spent = next((_share(ledger.spent, ledger.pair) for ledger in dearest), None)
        return cls.model_validate(asdict(kind) | {"spent": spent})


class TraceResult(CodeVerdict):
    """A trace's verdict and its ledger. Print it for the whole story."""

    kind: Literal["trace"] = "trace"
    spent: float | None
    """The largest share of the budget on any pair, at most: of ρ, or of ε under an (ε, δ) claim. None if unknown."""
    spent_at_least: float | None = None
    """The lower end on that pair: what a witness has shown. It is 0 where none was needed or found."""
    would_catch: float | None = None
    """The least multiple of the budget that could not have passed on these pairs."""
    searched: Count = 0
    """Further pairs that a random search looked at, with one fit each."""
    fits: Count
    """How often the generator was fitted for the trace."""
    findings: list[TraceFinding]
    """Proved leads come first."""
    steps: list[LedgerStep]
    """The ledger of the pair that spends most."""
    running_total: RunningTotal | None
    pair: str | None
    """The kind of that pair."""
    tables: str | None
    """That pair, in words."""
    pairs: list[TracedPairs]
    runs: Count
    """Of the hunt on its leads."""
    hunt: HuntResult | None = None
    """That hunt. A review holds it beside its trace."""

    @classmethod
    def of(cls, inquiry: Inquiry, *, scripts: bool = True, with_hunt: bool = True) -> Self:
        """All that is ever shown or saved of a trace, which may still be under way."""
        trace, ledger, verdict = inquiry.trace, inquiry.trace.ledger, inquiry.verdict
        scope, findings = trace.subject.scope(trace.claim.relation), _findings(inquiry)
        spent = _share(ledger.spent, ledger.pair) if ledger else None
        settings = search_settings(inquiry.template, TraceRequest)
        return cls(
            verdict=verdict,
            summary=summary.summary(inquiry, verdict, findings, spent),
            spent=spent,
            spent_at_least=_share_at_least(ledger) if ledger else None,
            would_catch=trace.would_catch,
            searched=len(trace.sweep.glances),
            fits=trace.fits,
            findings=findings,
            steps=[LedgerStep.of(step, ledger.pair) for step in ledger.steps] if ledger else [],
            running_total=RunningTotal.of(ledger) if ledger and ledger.running_total else None,
            pair=ledger.pair_kind if ledger else None,
            tables=ledger.pair.description if ledger else None,
            pairs=[TracedPairs.of(kind, trace) for kind in trace.summaries],
            **claim_fields(trace.claim),
            engine=trace.subject.engine,
            evidence_about=scope.evidence_about,
            provisional=not inquiry.complete,
            caveats=scope.caveats,
            notes=summary.notes(inquiry),
            not_tested=summary.not_tested(trace),
            settings=settings,
            command=repeat_command.command(TraceRequest, settings),
            versions=versions(trace.versions),
            runs=inquiry.hunt.runs if inquiry.hunt else 0,
            hunt=HuntResult.of(inquiry.hunt, scripts=scripts) if inquiry.hunt and with_hunt else None,
        )

    @property
    def traced_pairs(self) -> int:
        """How many pairs of tables were traced, of all kinds."""
        return sum(kind.traced for kind in self.pairs)

    @property
    def unit(self) -> str:
        """What its shares are shares of."""
        return "ε" if self.claim == "approx" else "ρ"

    @property
    def scope(self) -> dict[str, str]:
        """With the tables that its ledger is of."""
        return super().scope | ({"Tables": self.tables} if self.tables else {})

    def _text(self) -> str:
        return text.trace_text(self)

    def plots(self) -> Plots:
        """The running total, if anything was spent."""
        return text.ledger_plots(self)

    def html(self, *, brief: bool = False) -> str:
        """One file that opens offline. `brief` gives the verdict, the findings and the ledger, for another page."""
        from audit_core.present.page import pictures, render  # Matplotlib is slow to load

        template = f"questions/trace/{'summary' if brief else 'report'}.html.j2"
        python = repeat_command.python(self.command, self.settings)
        return render(
            template, result=self, title=self.title, pictures=pictures(self.plots()), python=python, ledgers=text
        )

    def save_scripts(self, folder: File) -> list[Path]:
        """Write a script for each leak that the hunt proved, which shows it without this package."""
        return self.hunt.save_scripts(folder) if self.hunt else []

    def __repr__(self) -> str:
        spent = None if self.spent is None else round(self.spent, 4)
        return f"TraceResult(verdict={self.verdict.value!r}, spent={spent}, fits={self.fits})"


def _findings(inquiry: Inquiry) -> list[TraceFinding]:
    """Proved leads first. A proof that no line accounts for goes to a lead on its pair that may hide its line."""
    trace = inquiry.trace
    proofs: dict[int, Proof] = {}
    for proof in inquiry.proofs:
        on_its_pair = (
            lead for lead in trace.leads if lead.pair == proof.trial.pair and traced_leaks.may_hide_more(lead)
        )
        lead = inquiry.lead_behind(proof) or next(on_its_pair, None)
        proofs.setdefault(id(lead), proof)
    listed = [each for each in trace.findings if each.standing != Standing.NOTE or id(each) in proofs]
    listed.sort(key=lambda finding: id(finding) not in proofs)
    return [TraceFinding.of(finding, trace.subject, proofs.get(id(finding))) for finding in listed]
