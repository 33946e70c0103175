"""`plan`: the risk of a budget, and the accuracy that it buys on a user's table."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from audit_core.errors import InputError, given, refuse
from audit_core.game.play.play import seconds_allowed
from audit_core.game.play.workers import open_workers
from audit_core.limits import EPSILON_RANGE, MOST_ROWS_PER_PERSON
from audit_core.options.groups import BudgetOptions, FitRequest, SubjectOptions, TableOptions
from audit_core.options.keywords import with_keywords_of
from audit_core.options.setup import Setup, set_up
from audit_core.options.tables import ReadTable, read_once
from audit_core.present.progress import Status, follow, prepare
from audit_core.privacy.claims import ADD_REMOVE
from audit_core.privacy.risk import default_delta
from audit_core.questions.plan.accuracy import EPSILONS, AccuracyCurve
from audit_core.questions.plan.measure import Measure
from audit_core.questions.plan.plan import Planning
from audit_core.questions.plan.request import PlanRequest, ReleaseRequest, Stakes
from audit_core.questions.plan.result import PlanResult
from audit_core.questions.plan.risks import Risks
from audit_core.subjects.hosted.subject import Hosted
from audit_core.subjects.schema_use import declared_by
from audit_core.tables import disclosure
from audit_core.tables.targets import largest_release


def _risks(setup: Setup, stakes: Stakes, claim: str | None) -> Risks:
    """Only a user's own code can promise its budget for a person. Any other protects a row, of which they have more."""
    subject, table = setup.subject, setup.tables.table if setup.tables else None
    if subject.per_person and isinstance(subject, Hosted):
        refuse("with a person, for whom your code must keep its whole budget", rows_per_person=stakes.rows_per_person)
    elif subject.per_person:
        most = disclosure.shown_rows_of_a_person(int(np.bincount(table.raw.owners).max())) if table else 1
        if most > MOST_ROWS_PER_PERSON:
            raise InputError(
                f"Somebody has over {MOST_ROWS_PER_PERSON:,} rows, and this generator caps nobody's. Cap them first."
            )
        subject, stakes = (
            replace(subject, per_person=False),
            replace(stakes, rows_per_person=max(most, stakes.rows_each)),
        )
    return Risks(delta=subject.delta, stakes=stakes, subject=subject, relation=setup.relation, kind=claim or "")


def planning_for(
    setup: Setup,
    stakes: Stakes,
    *,
    claim: str | None = None,
    epsilons: Sequence[float] = EPSILONS,
    synthetic_rows: int | None = None,
    seconds: float = math.inf,
    seed: int = 0,
) -> Planning:
    """A plan that has not begun, at the subject's own budget.

    With a table, the subject is fitted at its own ε first and then at the other `epsilons`, if it takes one, for at
    most `seconds`. Each release has `synthetic_rows`, by default as many as the table.
    """
    subject, table, curve = setup.subject, setup.tables.table if setup.tables else None, None
    origin, warnings = (setup.origin | {"seed": seed}) if table else {}, setup.warnings
    if table and tuple(epsilons) != EPSILONS:
        origin["epsilons"] = [float(each) for each in epsilons or [subject.epsilon]]
    if table:
        if "epsilon" not in declared_by(subject):
            epsilons = ()
            warnings.append("The code takes no ε from us, so its accuracy was measured at its own budget alone.")
        rows = largest_release(table.binned) if synthetic_rows is None else synthetic_rows
        subject, coded = replace(subject, synthetic_rows=rows), subject.takes_codes
        pair = table.pair(table.suggested(coded=True)[0].row, setup.relation, coded=coded)
        curve = AccuracyCurve(subject, pair, Measure.of(table), (subject.epsilon, *epsilons), seconds, seed)
        if left_out := [name for name in pair.schema.names if name not in curve.binned.levels]:
            warnings.append(f"These look like identifiers, and were left out of the accuracy: {', '.join(left_out)}.")
    risks = _risks(replace(setup, subject=subject), stakes, claim)
    return Planning(risks=risks, epsilon=subject.epsilon, curve=curve, origin=origin, warnings=warnings)


def _quick_by_default(asked: PlanRequest) -> PlanRequest:
    """A plan takes the whole algorithm, and simulates it unless the settings need dpmm itself."""
    if asked.names_code:
        return asked
    needs_dpmm = asked.generator == "privbayes" or asked.interface == "pipeline" or asked.domain == "inferred"
    engine = asked.engine or ("dpmm" if needs_dpmm else "simulated")
    return replace(asked, engine=engine, graph=asked.graph or ("adaptive" if asked.order is None else "fixed"))


def own_epsilon(epsilon: float | None, risks: Risks) -> float:
    """As given, or else the largest for the tolerable risk (the least of all if none meets it), or else 1."""
    if epsilon is not None:
        return epsilon
    if not risks.stakes.has_tolerance:
        return BudgetOptions.declared()["epsilon"].usual
    return risks.tolerable_epsilon() or EPSILON_RANGE[0]


def set_up_release(request: ReleaseRequest) -> Setup:
    """Its subject has the ε that was given, or that the tolerable risk leads to."""
    setup = set_up(request, searching=True, for_release=True)
    risks = _risks(setup, request.part(Stakes), request.claim)
    return replace(setup, subject=replace(setup.subject, epsilon=own_epsilon(request.epsilon, risks)))


def plan_for(request: PlanRequest) -> Planning:
    """A plan that has not begun. Without a generator or a table, it is about the budget alone."""
    request, stakes = replace(request, options=request.options or None), request.part(Stakes)
    if request.data is None:
        tables = request.part(TableOptions).beyond()
        refuse("without data", **tables, synthetic_rows=request.synthetic_rows, epsilons=request.epsilons)
    if request.data is None and not request.part(SubjectOptions).beyond(BudgetOptions):
        delta = default_delta() if request.delta is None else request.delta
        risks = Risks(delta=delta, stakes=stakes, relation=request.relation or ADD_REMOVE, kind=request.claim or "")
        return Planning(risks=risks, epsilon=own_epsilon(request.epsilon, risks))

    read = read_once(_quick_by_default(request))
    if isinstance(read.data, ReadTable) and not read.names_code:  # a few bins of equal width would hide what ε buys
        read = replace(read, data=read.data.finely_binned)
    planning = planning_for(
        set_up_release(read),
        stakes,
        claim=request.claim,
        epsilons=EPSILONS if request.epsilons is None else list(request.epsilons),
        synthetic_rows=request.synthetic_rows,
        seconds=seconds_allowed(None, request.minutes),
        seed=request.seed,
    )
    own = given(bins=request.bins, minutes=request.minutes) | request.beyond(FitRequest, Stakes, but=["epsilons"])
    planning.origin = {**planning.origin, **own}
    return planning


@with_keywords_of(PlanRequest)
def plan(request: PlanRequest) -> PlanResult:
    """Say what a budget risks and, with `data`, how accurate the synthetic table is at that ε and at others.

    It tests no code: the risk is what the promise allows.
    """
    planning = plan_for(request)
    if planning.curve:
        prepare(planning.curve.subject)
        with open_workers(request.jobs, request.scheduler or "") as workers:
            follow(planning.steps(workers), _status, progress=request.progress)
    return PlanResult.of(planning)


def _status(planning: Planning) -> Status:
    return Status(planning.done / max(1, planning.planned), f"{planning.done:,} of {planning.planned:,} fits")
