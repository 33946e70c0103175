"""`plan`: the risk of a budget, and the accuracy that it buys on a user's table."""

import math
from collections.abc import Sequence
from dataclasses import replace

from audit_core.errors import given, refuse
from audit_core.game.play.play import seconds_allowed
from audit_core.game.play.workers import open_workers
from audit_core.limits import EPSILON_RANGE, MAX_SYNTHETIC_ROWS
from audit_core.options.groups import BudgetOptions, FitRequest, SubjectOptions, TableOptions
from audit_core.options.keywords import with_keywords_of
from audit_core.options.setup import Setup, set_up
from audit_core.options.tables import read_once
from audit_core.present.progress import Status, follow, prepare
from audit_core.privacy.claims import ADD_REMOVE
from audit_core.privacy.risk import default_delta
from audit_core.questions.plan.accuracy import EPSILONS, AccuracyCurve
from audit_core.questions.plan.plan import Planning
from audit_core.questions.plan.request import PlanRequest, ReleaseRequest, Stakes
from audit_core.questions.plan.result import PlanResult
from audit_core.questions.plan.risks import Risks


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

    With a table, the subject is fitted at its own ε first and then at the other `epsilons`, for at most `seconds`. Each
    release has `synthetic_rows`, by default as many as the table.
    """
    subject, table, curve = setup.subject, setup.tables.table if setup.tables else None, None
    if table:
        rows = min(len(table.binned.codes), MAX_SYNTHETIC_ROWS) if synthetic_rows is None else synthetic_rows
        subject, coded = replace(subject, synthetic_rows=rows), subject.takes_codes
        pair = table.pair(table.suggested(coded=True)[0].row, setup.relation, coded=coded)
        curve = AccuracyCurve(subject, pair, table.binned, (subject.epsilon, *epsilons), seconds, seed)
    origin = (setup.origin | {"seed": seed}) if table else {}
    if table and tuple(epsilons) != EPSILONS:
        origin["epsilons"] = [float(each) for each in epsilons or [subject.epsilon]]
    risks = Risks(delta=subject.delta, stakes=stakes, subject=subject, relation=setup.relation, kind=claim or "")
    return Planning(risks=risks, epsilon=subject.epsilon, curve=curve, origin=origin, warnings=setup.warnings)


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
    subject, stakes = setup.subject, request.part(Stakes)
    risks = Risks(
        delta=subject.delta, stakes=stakes, subject=subject, relation=setup.relation, kind=request.claim or ""
    )
    return replace(setup, subject=replace(subject, epsilon=own_epsilon(request.epsilon, risks)))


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

    planning = planning_for(
        set_up_release(read_once(_quick_by_default(request))),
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
