"""Tracing one Pair: record a fit, replay it on the other table, run the control, and judge what differs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from audit_core.game.play.deadline import Deadline, OutOfTime
from audit_core.privacy.claims import Claim
from audit_core.subjects.base import Subject
from audit_core.subjects.releases import Halt
from audit_core.tables import disclosure
from audit_core.tables.battery import Family
from audit_core.tables.pair import Pair
from audit_core.tracer.accounts import Account, Logged
from audit_core.tracer.case import WITH, WITHOUT, Case, Learnt
from audit_core.tracer.charges.bookings import Booking, ledger_of, spent_by
from audit_core.tracer.checks import cheaper_readings, escapes, paths, randomness
from audit_core.tracer.fitter import RECORD, Fitter, NoMoreFits
from audit_core.tracer.in_host import terms
from audit_core.tracer.ledger import TOLERANCE, Finding, Ledger, Symptom
from audit_core.tracer.traceable import Traceable

_VARIED_FROM = 8  # different rows. Among fewer, two shuffles may agree by chance
_BASE = "base"


@dataclass(frozen=True, kw_only=True)
class Task:
    """One piece of work for a worker."""

    code: Traceable
    claim: Claim
    pair: Pair
    pair_kind: str
    seed: Sequence[int]
    family: Family | None = None  # if it has such a point, the Pair there is traced in place of `pair`
    tries_rare_paths: bool = False
    is_first: bool = True  # of its trace
    deadline: Deadline = field(default_factory=Deadline)
    most_fits: float = math.inf
    learnt: Learnt = field(default_factory=Learnt)


@dataclass(kw_only=True)
class Examination:
    """What came of a Task."""

    pair: Pair = field(repr=False)
    pair_kind: str
    ledger: Ledger | None = None  # None if the charges say nothing, or the work was not finished
    findings: Sequence[Finding] = ()
    fits: int = 0
    seconds: float = 0.0
    unmoved: Finding | None = None  # if it has noisy steps, and the target moved none. That counts if no Pair does
    below_step: Family | None = field(default=None, repr=False)  # the rest of its Family, if it was found at a step
    is_judged: bool = False
    is_cut_short: bool = False  # by the time or the number of fits
    failure: str | None = None  # the code raised on both tables: what, as far as it may be shown
    halt: Halt | None = None
    versions: dict[str, str] = field(default_factory=dict)
    learnt: Learnt = field(default_factory=Learnt)


def trace_pair(
    subject: Subject, claim: Claim, pair: Pair, *, pair_kind: str = "", seed: int = 0, seconds: float = math.inf
) -> Examination:
    """Trace one given Pair in this process's host. It takes three fits, and a few more if something is amiss."""
    code, deadline = Traceable.of(subject), Deadline.after(seconds)
    return examine(Task(code=code, claim=claim, pair=pair, pair_kind=pair_kind, seed=[seed], deadline=deadline))


def examine(task: Task) -> Examination:
    """Do the Task. Whatever stops it, what was learnt until then is kept."""
    sized = replace(task.code, subject=task.code.subject.sized_for(task.pair))
    fitter = Fitter(sized, task.seed, task.deadline, task.most_fits)
    result = Examination(pair=task.pair, pair_kind=task.pair_kind, learnt=task.learnt | Learnt())
    try:
        with task.deadline.enforced():
            if task.family and (step := _seek_step(fitter, task.family)) is not None:
                result.pair, result.below_step = task.family.pair_at(step), replace(task.family, most=step)
                record = fitter.fit(result.pair, WITH, against=_BASE, keep=RECORD)
            else:
                record = fitter.fit(task.pair, WITH, keep=RECORD)
            case = Case(
                code=task.code,
                claim=task.claim,
                pair=result.pair,
                pair_kind=task.pair_kind,
                fitter=fitter,
                record=record,
                learnt=result.learnt,
            )
            result.findings = case.findings
            _judge(task, case, result)
    except (NoMoreFits, OutOfTime):
        result.is_cut_short = True
    except Halt as halt:
        result.halt = halt
    result.versions = fitter.finish(with_versions=task.is_first)
    result.fits, result.seconds = fitter.fits, fitter.seconds
    return result


def _seek_step(fitter: Fitter, family: Family) -> int | None:
    """With all outcomes held, any table must give the recorded release. So bisect for the last one that does not."""

    def parts(point: int) -> bool:
        replay = fitter.fit(family.pair_at(point), WITHOUT, against=_BASE)
        partings = [each for each in replay.partings if not each.is_loose or each.size < family.least]
        return bool(partings) or any(escape.part != terms.FILE for escape in replay.escapes)

    low, high = family.least, family.most
    # The largest table is the one to record: it drowns the noise, and so takes the code furthest.
    fitter.fit(family.pair_at(high), WITHOUT, keep=_BASE)
    if not parts(low):
        return None
    while high - low > 1:
        # By ratios first, since small tables are the quicker.
        middle = min(max(round(math.sqrt(low * high)), low + 1), high - 1)
        low, high = (middle, high) if parts(middle) else (low, middle)
    return low


def _judge(task: Task, case: Case, result: Examination) -> None:
    record, neighbour = case.record, case.replay(WITHOUT, is_neighbour=True)
    if record.error and neighbour.error and record.error[0] == neighbour.error[0] and not neighbour.foreign:
        kind = disclosure.Vocabulary(case.pair, case.code.subject.literals).shown_text(record.error[0])
        result.failure = ": ".join(record.error) if disclosure.may_quote(case.pair) else kind
        if case.stays_together(neighbour) or case.pair.outside_domain:
            result.is_judged = True
            return
    own = randomness.control(case, neighbour)
    if case.is_void:
        result.is_judged = True
        return
    if not record.is_readable:
        case.find(Symptom.UNREADABLE, record.ended_at)
    row_draws = randomness.excuse_row_draws(case, neighbour) + randomness.check_row_draws(case, neighbour)
    if not case.is_void:
        escapes.find_escape(case, own, neighbour)
    if not case.is_void:
        randomness.find_reuse(case, neighbour)
        _book(case, neighbour, result, row_draws)
        _look_further(task, case, neighbour, result)
    result.is_judged = not result.is_cut_short


def _book(case: Case, neighbour: Account, result: Examination, row_draws: Sequence[Logged]) -> None:
    bookings = cheaper_readings.moved_steps(case, neighbour)
    _note_floats(case, bookings)
    steps = [event for event in case.record.events if event.kind == terms.ADDITION and not event.is_bare]
    if steps and not bookings:
        result.unmoved = case.finding(Symptom.UNMOVED, case.where(steps[0]))
    hearing = cheaper_readings.Hearing()
    try:
        bookings = cheaper_readings.bookings_of(case, neighbour)
        if case.is_settled and spent_by(bookings, case.claim) > 1 + TOLERANCE:
            hearing = _hear(case, bookings, row_draws)
    except (NoMoreFits, OutOfTime):
        result.is_cut_short = True
        if spent_by(bookings, case.claim) > 1 + TOLERANCE:
            hearing.doubts[max(bookings, key=lambda each: each.charge.rho).event.site] = Symptom.UNCONFIRMED

    is_doubted = bool(hearing.doubts) and not hearing.witness
    result.ledger = ledger = ledger_of(
        bookings,
        case.record,
        claim=case.claim,
        pair=case.pair,
        pair_kind=case.pair_kind,
        is_settled=case.is_settled and not is_doubted,
        doubtful_sites=hearing.doubts,
        source_of=case.source_of,
    )
    if hearing.witness:
        case.learnt.sure |= {case.where(each.event) for each in hearing.witness}
        dearest = max((step for step in ledger.steps if step.where in case.learnt.sure), key=lambda step: step.share)
        case.find(Symptom.OVERSPENT, dearest.where, spent=ledger.spent)
    elif is_doubted:
        site, symptom = next(iter(hearing.doubts.items()))
        case.find(symptom, case.record.stacks[site], spent=ledger.spent)


def _hear(case: Case, bookings: Sequence[Booking], row_draws: Sequence[Logged]) -> cheaper_readings.Hearing:
    if row_draws and len(np.unique(np.nan_to_num(case.pair.values), axis=0)) < _VARIED_FROM:
        dearest = max(bookings, key=lambda each: each.charge.rho)
        return cheaper_readings.Hearing(doubts={dearest.event.site: Symptom.DOUBTFUL_STEP})
    is_known = all(case.where(each.event) in case.learnt.sure for each in bookings)
    if row_draws and not is_known and randomness.rows_matter(case, row_draws, {each.event.index for each in bookings}):
        return cheaper_readings.Hearing(doubts={row_draws[0].site: Symptom.ROW_DRAWS})
    hearing = cheaper_readings.hear(case, bookings)
    checks = (paths.holds_on_dearest_path, paths.is_beyond_delta)
    if hearing.witness and not is_known and not all(check(case, hearing.witness) for check in checks):
        dearest = max(hearing.witness, key=lambda each: each.charge.rho)
        return cheaper_readings.Hearing(doubts={dearest.event.site: Symptom.DEAR_PATH})
    return hearing


def _note_floats(case: Case, bookings: Sequence[Booking]) -> None:
    """The last bits of a sum of floats can tell what was added."""
    for booking in bookings:
        event = booking.event
        if event.kind == terms.ADDITION and not event.grid and not event.is_hardened:
            case.find(Symptom.FLOATING_POINT, case.where(event))
            return


def _look_further(task: Task, case: Case, neighbour: Account, result: Examination) -> None:
    """The checks that not every Pair needs."""
    is_within = result.ledger and result.ledger.is_settled and not result.ledger.is_over
    if task.tries_rare_paths and is_within:
        paths.try_rare_paths(case, neighbour)
    if task.tries_rare_paths and is_within and case.record.has_files and not neighbour.escapes:
        randomness.check_saved_generators(case, neighbour)
    if task.is_first and is_within and case.code.is_users:
        randomness.check_kept_state(case, neighbour)
    if seeded := randomness.seeded_draws(case, neighbour):
        randomness.check_seeds(case, seeded)
