"""Measuring one row of a survey: two traces, a hunt that plays their leads first, and a look into the pickled model."""

import math
import time
from collections.abc import Generator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from audit_core.errors import InputError
from audit_core.game.play.deadline import Deadline
from audit_core.game.play.workers import Workers
from audit_core.present.progress import follow, prepare
from audit_core.privacy.claims import RELATIONS
from audit_core.privacy.verdict import Gap, Verdict, verdict_of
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
from audit_core.questions.trace.status import trace_status
from audit_core.subjects.libraries.dpmm.subject import Dpmm
from audit_core.subjects.libraries.library import Algorithm, Library
from audit_core.subjects.libraries.model_contents import Holdings, holdings_of, quickly_untouched
from audit_core.subjects.libraries.subject import Installed
from audit_core.subjects.option_text import Option
from audit_core.subjects.registry import library_subject
from audit_core.tracer.examination import Task, examine
from audit_core.tracer.traceable import Traceable

# Of a row's time. The hunt also has whatever the traces leave.
_SHARE_OF_TRACE, _SHARE_OF_OTHER_TRACE, _SHARE_OF_HUNT = 0.55, 0.2, 0.25
_FITS_OF_OTHER_TRACE = 60  # enough for the most telling pairs
_FITS_OF_A_SLOW_TRACE = 7  # enough for one pair
_SHARE_OF_RUNS_WHEN_CLEARED = 1 / 16  # a trace that found nothing has already tested more finely than a game can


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
        if self.library.promise.relation == self.library.calibrated_for:
            return None
        return next(relation for relation in RELATIONS if relation != self.library.relation)


def _within(steps: Generator[Hunt, None, None], most_runs: float) -> Generator[Hunt, None, None]:
    """After so many runs in all, the hunt ends as it would for lack of time."""
    with closing(steps):
        for hunt in steps:
            if hunt.runs >= most_runs:
                hunt.plays.deadline = Deadline.after(0)
            yield hunt


def _holdings(subject: Dpmm | Installed, measured: RowMeasurements) -> Holdings:
    if not measured.traces:  # so that a refused or failed download is not tried again
        raise InputError("The library did not run.")
    prepare(subject)
    return holdings_of(subject)


@dataclass(frozen=True)
class Surveyor:
    """What all rows of one survey share."""

    request: SurveyRequest  # with its δ filled in
    workers: Workers

    def row(self, entry: Entry, seconds: float) -> SurveyRow:
        """All that a survey says of it, but for the remedies. One that cannot be measured gives the reason."""
        asked = self.request
        subject = library_subject(entry.name, entry.options, epsilon=asked.epsilon, delta=asked.delta)
        claim = subject.claim(entry.library.relation)
        called = subject.settings(), adapter_digest(subject.library)
        work = engine_digest(), claim, entry.facts.least_rows, asked.seed, asked.confirm_minutes, asked.fits, asked.runs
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
        return SurveyRow(**fields, holdings=holdings, holdings_problem=problem)

    def _inquiry(self, entry: Entry, relation: str, *, fits: int | None, seconds: float) -> Inquiry:
        pair = "ordinary" if entry.facts.is_too_slow_for_a_game else None
        request = TraceRequest(
            library=entry.name,
            options=entry.options,
            epsilon=self.request.epsilon,
            delta=self.request.delta,
            relation=relation,
            fits=fits,
            pair=pair,
            probe="float",
            seed=self.request.seed,
        )
        inquiry = inquiry_for(request)
        inquiry.follows_leads, inquiry.trace.seconds = False, seconds
        return inquiry

    def _finish(self, inquiry: Inquiry) -> None:
        follow(inquiry.steps(self.workers, fresh=self.request.fresh), trace_status, progress=self.request.progress)
        if not inquiry.complete:
            raise Interrupted

    def _traced_and_hunted(self, entry: Entry, subject: Dpmm | Installed, seconds: float) -> RowMeasurements:
        prepare(subject)
        start, is_slow = time.monotonic(), entry.facts.is_too_slow_for_a_game
        fits, share = self.request.fits, _SHARE_OF_TRACE
        if is_slow:
            fits, share = _FITS_OF_A_SLOW_TRACE, _SHARE_OF_TRACE + _SHARE_OF_HUNT
        main = self._inquiry(entry, entry.library.relation, fits=fits, seconds=share * seconds)
        self._finish(main)
        others = []
        if relation := entry.other_relation:
            fits = min(fits or _FITS_OF_OTHER_TRACE, _FITS_OF_OTHER_TRACE)
            others.append(self._inquiry(entry, relation, fits=fits, seconds=_SHARE_OF_OTHER_TRACE * seconds))
            others[0].trace.code = main.trace.code  # the same host, which has the library loaded
            self._finish(others[0])
        traces = [RowTrace.of(inquiry) for inquiry in (main, *others)]
        if is_slow:
            hunted = RowHunt.unplayed("A fit takes too long for a game, so it was only traced.")
        else:
            hunted = self._hunted(main, subject, max(_SHARE_OF_HUNT * seconds, seconds - (time.monotonic() - start)))
        # A slow generator is traced on one kind of pair alone, which can convict it and cannot clear it.
        standing = verdict_of(replace(main.evidence, is_stopped=is_slow))
        spent = round(time.monotonic() - start, 1)
        return RowMeasurements(**dict(hunted), standing=standing, traces=traces, seconds=spent)

    def _hunted(self, traced: Inquiry, subject: Dpmm | Installed, seconds: float) -> RowHunt:
        # Where the trace saw the target escape, the runs go to proving that.
        has_escape = Gap.SUSPICION in traced.trace.tested.gaps
        plan = replace(traced.template.plan, leads=leads_by_kind(traced.trace), only_leads=has_escape)
        most_runs = math.inf
        if runs := self.request.runs:
            plan = replace(plan, most_runs=runs)
            most_runs = runs * (_SHARE_OF_RUNS_WHEN_CLEARED if traced.trace.verdict == Verdict.NONE_FOUND else 1)
        hunt = traced.hunt = replace(traced.template, plan=plan, seconds=seconds, origin={}, locates=False)
        try:
            steps = hunt.steps(self.workers, fresh=self.request.fresh)
            follow(_within(steps, most_runs), hunt_status, progress=self.request.progress)
        except InputError as error:
            return RowHunt.unplayed(str(error))
        if not (hunt.complete or hunt.plays.halt):
            raise Interrupted
        kept = RowHunt.of(hunt)
        if subject.untouched() and self.request.confirm_minutes:
            return kept.model_copy(update={"findings": self._confirmed(hunt, kept.findings, subject)})
        return kept

    def _confirmed(self, hunt: Hunt, shown: list[RowFinding], subject: Dpmm | Installed) -> list[RowFinding]:
        """Three traced fits of the untouched library show the same escape, where a game would take hundreds."""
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
            )
            traced = examine(task)
            confirmed[at] = shown[at].model_copy(update={"on_stock": on_stock(finding.kind, traced)})
            if traced.is_cut_short and not traced.findings:  # the next would take as long
                break
        return confirmed
