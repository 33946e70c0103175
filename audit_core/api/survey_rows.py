"""Measuring one row of a survey: two traces, a hunt that plays their leads first, and a look into the pickled model."""

import datetime
import math
import time
from collections.abc import Generator, Mapping
from contextlib import closing
from dataclasses import asdict, dataclass, replace

from audit_core.api.following import follow_hunt, follow_inquiry, prepare
from audit_core.api.requests import Request, inquiry_for
from audit_core.api.survey_store import Store, adapter_digest, engine_digest
from audit_core.bounds.verdict import NONE_FOUND
from audit_core.checks import InputError
from audit_core.game.deadline import Deadline
from audit_core.game.workers import Workers
from audit_core.hunting.inquiry import Inquiry, leads_by_kind
from audit_core.hunting.search import Hunt
from audit_core.option_text import Option
from audit_core.privacy.claims import RELATIONS
from audit_core.report import survey_records
from audit_core.report.records import Record
from audit_core.subjects.libraries.dpmm.subject import Dpmm
from audit_core.subjects.libraries.holdings import holdings_of, quickly_untouched
from audit_core.subjects.libraries.library import Algorithm, Library
from audit_core.subjects.libraries.subject import Installed
from audit_core.subjects.registry import SubjectRequest, library_subject
from audit_core.tracing.examining import Task, examine
from audit_core.tracing.traceable import Traceable

# Of a row's time. The hunt also has whatever the traces leave.
_SHARE_OF_TRACE, _SHARE_OF_OTHER_TRACE, _SHARE_OF_HUNT = 0.55, 0.2, 0.25
_FITS_OF_OTHER_TRACE = 12  # enough for the most telling pairs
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


@dataclass(frozen=True, kw_only=True)
class Surveyor:
    """What all rows of one survey share."""

    epsilon: float
    delta: float
    seed: int
    confirm_minutes: float
    fits: int | None
    runs: int | None
    workers: Workers
    fresh: bool
    progress: bool

    def row(self, entry: Entry, seconds: float) -> Record:
        """All that a survey says of it, but for the remedies. One that cannot be measured gives the reason."""
        subject = library_subject(entry.name, entry.options, epsilon=self.epsilon, delta=self.delta)
        claim, store = subject.claim(entry.library.relation), Store(self.fresh)
        row = survey_records.facts_of(entry.library, entry.algorithm, entry.options)
        row |= {"claim": claim.label, "relation": claim.relation, "engine": subject.engine}
        row |= {"traces": [], "holdings": None, "holdings_problem": "", "seconds": 0.0}
        row |= {"date": datetime.date.today().isoformat()}
        key = subject.settings(), adapter_digest(subject.library)
        try:
            whole_key = (
                *key,
                engine_digest(),
                claim,
                entry.facts.least_rows,
                self.seed,
                self.confirm_minutes,
                self.fits,
                self.runs,
            )
            row |= store.part(whole_key, seconds, lambda: self._traced_and_hunted(entry, subject, seconds))
        except InputError as error:
            row |= survey_records.no_hunt(str(error))
        try:
            row["holdings"] = store.part(("holdings", *key), 0, lambda: self._holdings(subject, row))
        except InputError as error:
            row["holdings_problem"] = str(error)
        settings = {"algorithm": entry.algorithm, **entry.options}
        row["findings"] = survey_records.with_causes(row["findings"], entry.library, settings)
        return row | {"standing": survey_records.standing_of(row)}

    def _holdings(self, subject: Dpmm | Installed, row: Record) -> Record:
        if not row["traces"]:  # so that a refused or failed download is not tried again
            raise InputError("The library did not run.")
        prepare(subject)
        return asdict(holdings_of(subject))

    def _inquiry(self, entry: Entry, relation: str, *, fits: int | None, seconds: float) -> Inquiry:
        asked = SubjectRequest(library=entry.name, options=entry.options, epsilon=self.epsilon, delta=self.delta)
        pair = "ordinary" if entry.facts.is_too_slow_for_a_game else None
        inquiry = inquiry_for(Request(asked, relation=relation, seed=self.seed), fits=fits, pair=pair, probe="float")
        inquiry.follows_leads, inquiry.trace.seconds = False, seconds
        return inquiry

    def _finish(self, inquiry: Inquiry) -> None:
        follow_inquiry(inquiry.steps(self.workers, fresh=self.fresh), progress=self.progress)
        if not inquiry.complete:
            raise Interrupted

    def _traced_and_hunted(self, entry: Entry, subject: Dpmm | Installed, seconds: float) -> Record:
        prepare(subject)
        start, is_slow = time.monotonic(), entry.facts.is_too_slow_for_a_game
        fits, share = self.fits, _SHARE_OF_TRACE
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
        traces = [survey_records.trace_part(inquiry) for inquiry in (main, *others)]
        if is_slow:
            hunted = survey_records.no_hunt("A fit takes too long for a game, so it was only traced.")
        else:
            hunted = self._hunted(main, subject, max(_SHARE_OF_HUNT * seconds, seconds - (time.monotonic() - start)))
        return hunted | {
            "traces": traces,
            "seconds": round(time.monotonic() - start, 1),
            "date": datetime.date.today().isoformat(),
        }

    def _hunted(self, traced: Inquiry, subject: Dpmm | Installed, seconds: float) -> Record:
        # Where the trace saw the target escape, the runs go to proving that.
        has_escape = any(lead.symptom in survey_records.OF_THE_LIBRARY for lead in traced.trace.leads)
        plan = replace(traced.template.plan, leads=leads_by_kind(traced.trace), only_leads=has_escape)
        most_runs = math.inf
        if self.runs:
            plan = replace(plan, most_runs=self.runs)
            most_runs = self.runs * (_SHARE_OF_RUNS_WHEN_CLEARED if traced.trace.verdict == NONE_FOUND else 1)
        hunt = replace(traced.template, plan=plan, seconds=seconds, origin={}, locates=False)
        try:
            follow_hunt(_within(hunt.steps(self.workers, fresh=self.fresh), most_runs), progress=self.progress)
        except InputError as error:
            return survey_records.no_hunt(str(error))
        if not (hunt.complete or hunt.plays.halt):
            raise Interrupted
        part = survey_records.hunt_part(hunt)
        if subject.untouched() and self.confirm_minutes:
            self._confirm(hunt, part["findings"], subject)
        return part

    def _confirm(self, hunt: Hunt, shown: list[Record], subject: Dpmm | Installed) -> None:
        """Three traced fits of the untouched library show the same escape, where a game would take hundreds."""
        code = Traceable.of(quickly_untouched(subject))
        for finding, record in zip(hunt.findings, shown, strict=True):
            if not finding.breaks_claim:
                continue
            trial, deadline = finding.trial, Deadline.after(60 * self.confirm_minutes)
            task = Task(
                code=code,
                claim=trial.claim,
                pair=trial.pair,
                pair_kind=trial.pair_kind,
                seed=[self.seed],
                deadline=deadline,
            )
            traced = examine(task)
            record["on_stock"] = survey_records.on_stock(finding.kind, traced)
            if traced.is_cut_short and not traced.findings:  # the next would take as long
                return
