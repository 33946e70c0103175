"""Measuring one row of a survey: two traces, a hunt that plays their leads first, and a look into the pickled model."""

import math
import time
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from audit_core.errors import InputError
from audit_core.game.play.deadline import Deadline
from audit_core.game.play.workers import Workers
from audit_core.present.progress import follow, prepare
from audit_core.privacy.claims import RELATIONS, Claim
from audit_core.privacy.verdict import Verdict
from audit_core.questions.hunt.hunt import Hunt
from audit_core.questions.hunt.status import hunt_status
from audit_core.questions.survey.request import SurveyRequest
from audit_core.questions.survey.rows import (
    RowFacts,
    RowFinding,
    RowHunt,
    RowMeasurements,
    RowTrace,
    SurveyRow,
    on_stock,
)
from audit_core.questions.survey.store import adapter_digest, engine_digest, kept_or_measured
from audit_core.questions.trace.answer import inquiry_for
from audit_core.questions.trace.inquiry import Inquiry, leads_by_kind
from audit_core.questions.trace.request import TraceRequest
from audit_core.questions.trace.result import known_cause
from audit_core.questions.trace.status import trace_status
from audit_core.subjects.leaks import LeakKind
from audit_core.subjects.libraries.dpmm.subject import Dpmm
from audit_core.subjects.libraries.library import Algorithm, Cause, Library
from audit_core.subjects.libraries.model_contents import Holdings, holdings_of, quickly_untouched
from audit_core.subjects.libraries.recipe import EXAMPLE, recipe_script
from audit_core.subjects.libraries.subject import Installed
from audit_core.subjects.option_text import Option
from audit_core.subjects.registry import library_subject
from audit_core.tracer.examination import Task, examine
from audit_core.tracer.ledger import Standing
from audit_core.tracer.traceable import Traceable

# Of a row's time, at most. The hunt has whatever the traces leave.
_SHARE_OF_TRACE, _SHARE_OF_TRACE_WITH_A_LEAD = 0.85, 0.25
_SECONDS_OF_OTHER_TRACE, _FITS_OF_OTHER_TRACE = 20, 60  # enough for the most telling pairs
_FITS_OF_A_SLOW_TRACE = 8  # enough for one pair
_FITS_TO_CONFIRM = 16  # an escape shows before the costly checks of a ledger begin
# A trace that found nothing has already tested more finely than a game can.
_SHARE_OF_RUNS_WHEN_CLEARED, _SECONDS_OF_HUNT_WHEN_CLEARED = 1 / 16, 20
_ROWS_OF_CODE = 1000
_KIND = "approx"  # every row is held to ε and δ alone, though some libraries account in ρ


class Interrupted(Exception):
    """The user stopped the survey within a row."""


@dataclass(frozen=True)
class Entry:
    """One row of a survey, before it is measured."""

    library: Library
    algorithm: str
    options: Mapping[str, Option]

    @property
    def name(self) -> str:
        """As `library=` takes it."""
        return f"{self.library.name}:{self.algorithm}"

    @property
    def facts(self) -> Algorithm:
        """What is known of its algorithm."""
        return self.library.algorithms[self.algorithm]

    @property
    def other_relation(self) -> str | None:
        """The second one to trace, unless its documentation and its noise agree on one."""
        if self.library.promise.relation == self.library.calibrated_for or self.facts.is_slow:
            return None
        return next(relation for relation in RELATIONS if relation != self.library.relation)


def _within(steps: Generator[Hunt, None, None], most_runs: float, *, until_proved: bool) -> Generator[Hunt, None, None]:
    """After so many runs in all, or its first proof, the hunt ends as it would for lack of time."""
    with closing(steps):
        for hunt in steps:
            if hunt.runs >= most_runs or (until_proved and hunt.tested.found_fault):
                hunt.plays.deadline = Deadline.after(0)
            yield hunt


def _causes(entry: Entry, findings: Sequence[RowFinding], settings: Mapping[str, Option]) -> list[Cause]:
    """Of those findings whose hunt named none."""
    causes = (entry.library.cause_of(LeakKind(each.kind), settings) for each in findings if not each.cause)
    return list(filter(None, causes))


def _cause_lines(inquiry: Inquiry, subject: Dpmm | Installed) -> list[str]:
    causes = [subject.cause_of(each.kind, each.trial.pair, each.trial.pair_kind) for each in inquiry.proofs]
    causes += [known_cause(each, subject) for each in inquiry.trace.findings if each.standing is Standing.FINDING]
    return list(dict.fromkeys(cause.line for cause in causes if cause))


def _holdings(subject: Dpmm | Installed, measured: RowMeasurements) -> Holdings:
    if not measured.traces:  # so that a refused or failed download is not tried again
        raise InputError("The library did not run.")
    prepare(subject)
    return holdings_of(subject)


@dataclass(frozen=True)
class Surveyor:
    """What all rows of one survey share."""

    request: SurveyRequest  # with its δ filled in
    workers: Workers = field(default_factory=lambda: Workers(1))  # rows are measured side by side, each on one

    def row(self, entry: Entry, seconds: float) -> SurveyRow:
        """All that a survey says of it, but for the remedies. One that cannot be measured gives the reason."""
        asked = self.request
        subject = self._subject(entry)
        claim = subject.claim(entry.library.relation, _KIND)
        called = subject.settings(), adapter_digest(subject.library)
        work = (
            engine_digest(),
            claim,
            entry.facts.rows_needed(entry.options),
            asked.seed,
            asked.confirm_minutes,
            asked.fits,
            asked.runs,
        )
        try:
            measure = partial(self._traced_and_hunted, entry, subject, seconds)
            measured = kept_or_measured(RowMeasurements, (called, work), measure, seconds=seconds, fresh=asked.fresh)
        except InputError as error:
            measured = RowMeasurements(**dict(RowHunt.unplayed(str(error))), standing=Verdict.INCONCLUSIVE)
        try:
            look = partial(_holdings, subject, measured)
            holdings, problem = kept_or_measured(Holdings, ("holdings", called), look, fresh=asked.fresh), ""
        except InputError as error:
            holdings, problem = None, str(error)
        facts = RowFacts.known(entry.library, entry.algorithm, entry.options, claim, subject.engine)
        settings = {"algorithm": entry.algorithm, **entry.options}
        findings = [finding.with_cause(entry.library, settings) for finding in measured.findings]
        fields: dict[str, Any] = dict(facts) | dict(measured) | {"findings": findings}
        lines = {*measured.cause_lines, *(cause.line for cause in _causes(entry, measured.breaking, settings))}
        scripts = {cause.line: cause.script for cause in entry.library.causes if cause.line in lines}
        fields |= {"cause_lines": list(scripts), "scripts": scripts, "code": self._code(entry, measured, claim)}
        return SurveyRow(**fields, holdings=holdings, holdings_problem=problem)

    def _subject(self, entry: Entry) -> Dpmm | Installed:
        """One that spends something on top of the ε that it is given gets that much less."""
        epsilon, delta = self.request.epsilon, self.request.delta
        subject = library_subject(entry.name, entry.options, epsilon=epsilon, delta=delta)
        on_top = subject.claim(entry.library.relation).epsilon - epsilon
        return replace(subject, epsilon=round(epsilon - on_top, 10)) if 0 < on_top < epsilon else subject

    @staticmethod
    def _code(entry: Entry, measured: RowMeasurements, claim: Claim) -> str | None:
        recipe = entry.facts.recipe if entry.options else entry.facts.default_recipe
        if measured.standing is not Verdict.NONE_FOUND or not recipe:
            return None
        budget, file = (claim.epsilon, claim.delta), f"with_{entry.library.name}.py"
        return recipe_script(
            entry.library, entry.algorithm, EXAMPLE, recipe=recipe, file=file, budget=budget, rows=_ROWS_OF_CODE
        )

    def _inquiry(self, entry: Entry, relation: str, *, fits: int | None, seconds: float) -> Inquiry:
        request = TraceRequest(
            library=entry.name,
            options=entry.options,
            epsilon=self._subject(entry).epsilon,
            claim=_KIND,
            delta=self.request.delta,
            relation=relation,
            fits=fits,
            probe="float",
            seed=self.request.seed,
        )
        inquiry = inquiry_for(request)
        inquiry.follows_leads, inquiry.trace.seconds, inquiry.trace.seconds_for_first = False, seconds, 0
        return inquiry

    def _finish(self, inquiry: Inquiry) -> None:
        follow(inquiry.steps(self.workers, fresh=self.request.fresh), trace_status, progress=False)
        if not inquiry.complete:
            raise Interrupted

    def _traced_and_hunted(self, entry: Entry, subject: Dpmm | Installed, seconds: float) -> RowMeasurements:
        prepare(subject)
        start = time.monotonic()
        fits = _FITS_OF_A_SLOW_TRACE if entry.facts.is_slow else self.request.fits
        main = self._inquiry(entry, entry.library.relation, fits=fits, seconds=_SHARE_OF_TRACE * seconds)
        main.trace.seconds_with_a_lead = _SHARE_OF_TRACE_WITH_A_LEAD * seconds
        self._finish(main)
        traces = [RowTrace.of(main)]
        if relation := entry.other_relation:
            traces.append(self._other_trace(entry, main, relation))
        left = max((1 - _SHARE_OF_TRACE) * seconds, seconds - (time.monotonic() - start))
        hunted = self._hunted(main, subject, left, until_proved=entry.facts.is_slow)
        return RowMeasurements(
            **dict(hunted),
            standing=main.verdict,
            traces=traces,
            cause_lines=_cause_lines(main, subject),
            seconds=round(time.monotonic() - start, 1),
        )

    def _other_trace(self, entry: Entry, main: Inquiry, relation: str) -> RowTrace:
        """It is held to the same ε and δ. No command repeats that for dpmm, whose claim we else double there."""
        fits = min(self.request.fits or _FITS_OF_OTHER_TRACE, _FITS_OF_OTHER_TRACE)
        other = self._inquiry(entry, relation, fits=fits, seconds=_SECONDS_OF_OTHER_TRACE)
        other.trace.code = main.trace.code  # the same host, which has the library loaded
        other.trace.claim = replace(main.trace.claim, relation=relation)
        self._finish(other)
        return RowTrace.of(other).model_copy(update={"command": ""})

    def _hunted(self, traced: Inquiry, subject: Dpmm | Installed, seconds: float, *, until_proved: bool) -> RowHunt:
        """As in a review, the trace's leads are played first, and then every kind of pair."""
        plan, most_runs = replace(traced.template.plan, leads=leads_by_kind(traced.trace)), math.inf
        is_decided = traced.trace.verdict in (Verdict.NONE_FOUND, Verdict.OVERSPENT)
        if is_decided:
            seconds = min(seconds, _SECONDS_OF_HUNT_WHEN_CLEARED)
        if runs := self.request.runs:
            plan, most_runs = replace(plan, most_runs=runs), runs * (_SHARE_OF_RUNS_WHEN_CLEARED if is_decided else 1)
        hunt = traced.hunt = replace(traced.template, plan=plan, seconds=seconds, origin={}, locates=False)
        try:
            steps = hunt.steps(self.workers, fresh=self.request.fresh)
            follow(_within(steps, most_runs, until_proved=until_proved), hunt_status, progress=False)
        except InputError as error:
            return RowHunt.unplayed(str(error))
        if not (hunt.complete or hunt.plays.halt):
            raise Interrupted
        kept = RowHunt.of(hunt)
        if subject.untouched() and self.request.confirm_minutes:
            return kept.model_copy(update={"findings": self._confirmed(hunt, kept.findings, subject)})
        return kept

    def _confirmed(self, hunt: Hunt, shown: list[RowFinding], subject: Dpmm | Installed) -> list[RowFinding]:
        """A few traced fits of the untouched library show the same escape, where a game would take hundreds."""
        code, confirmed = Traceable.of(quickly_untouched(subject)), list(shown)
        for at, finding in enumerate(hunt.findings):
            if not finding.breaks_claim:
                continue
            trial, deadline = finding.trial, Deadline.after(60 * self.request.confirm_minutes)
            task = Task(
                code=code,
                claim=trial.claim,
                pair=trial.pair,
                pair_kind=trial.pair_kind,
                seed=[self.request.seed],
                deadline=deadline,
                most_fits=_FITS_TO_CONFIRM,
            )
            traced = examine(task)
            confirmed[at] = shown[at].model_copy(update={"on_stock": on_stock(finding.kind, traced)})
            if traced.is_cut_short and not traced.findings:  # the next would take as long
                break
        return confirmed
