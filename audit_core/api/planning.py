"""`plan`: the risk of a budget, and the accuracy that it buys on a user's table."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from audit_core.api.following import follow, prepare
from audit_core.api.requests import Request, Setup, set_up
from audit_core.api.results import File, Reported
from audit_core.api.tables import Lines, TableRequest
from audit_core.checks import InputError, check_between, given, refuse
from audit_core.game.play import finish, seconds_allowed
from audit_core.game.workers import open_workers
from audit_core.option_text import Option
from audit_core.privacy.accounting import EPSILON_RANGE
from audit_core.privacy.claims import ADD_REMOVE
from audit_core.privacy.risk import default_delta
from audit_core.report.plan_records import plan_record
from audit_core.report.records import Record
from audit_core.studies.plans import Planning
from audit_core.studies.risks import DEFAULT_BASE_RATE, Risks, Stakes
from audit_core.studies.usefulness import EPSILONS, Curve
from audit_core.subjects.base import MAX_SYNTHETIC_ROWS
from audit_core.subjects.registry import SubjectRequest
from audit_core.tables.own_table import Data
from audit_core.tables.schema_source import Declaration

_USUAL_EPSILON, _USUAL_DELTA = SubjectRequest.epsilon, SubjectRequest.delta


class PlanResult(Reported):
    """The risk of a budget and, with a table, the accuracy that it buys. Print it for the whole story.

    Attributes:
        epsilon: The ε that the figures are for.
        delta: Its δ.
        mu: μ for one person over all releases; None unless the claim is "gdp".
        accuracy: How often any attacker can tell at most whether a person is in the table.
        inference: The most that an attacker can reach who would otherwise be right at the base rate.
        singling_out: The same for a base rate of one over the table's rows, or of 1 in 10,000 without a table.
        tolerable_epsilon: The largest ε for the tolerable risk; None if none was given or no ε is small enough.
        columns: The names of the table's columns.
        points: A dict for each ε that was fitted, with `epsilon`, `error` and more.
    """

    def __init__(self, record: Record) -> None:
        super().__init__(record)
        self.epsilon: float = record["epsilon"]
        self.delta: float = record["delta"]
        self.mu: float | None = record["mu"]
        self.accuracy: float = record["accuracy"]
        self.inference: float = record["inference"]
        self.singling_out: float = record["singling_out"]
        self.tolerable_epsilon: float | None = record["tolerable"]["epsilon"] if record["tolerable"] else None
        self.columns: list[str] = record["columns"]
        self.points: list[dict[str, Any]] = record["points"]

    def __repr__(self) -> str:
        figures = f"accuracy={self.accuracy:.4f}, inference={self.inference:.4f}, points={len(self.points)}"
        return f"PlanResult(epsilon={self.epsilon:g}, delta={self.delta:g}, {figures})"

    @property
    def curve(self) -> pd.DataFrame:
        """One row for each ε that was fitted, with its error and its risk."""
        names = ["epsilon", "error", "error_low", "error_high", "accuracy", "inference", "fits"]
        return pd.DataFrame(self.points, columns=names)


def with_default_delta(setup: Setup) -> Setup:
    """For a request that gave no δ. With a user's table, the subject gets one that is well below one over its rows."""
    if not (setup.tables and setup.tables.table):
        return setup
    return replace(setup, subject=replace(setup.subject, delta=default_delta(len(setup.tables.table.binned.codes))))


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
        curve = Curve(subject, pair, table.binned, (subject.epsilon, *epsilons), seconds, seed)
    origin = (setup.origin | {"seed": seed}) if table else {}
    if table and tuple(epsilons) != EPSILONS:
        origin["epsilons"] = [float(each) for each in epsilons or [subject.epsilon]]
    risks = Risks(delta=subject.delta, stakes=stakes, subject=subject, relation=setup.relation, kind=claim or "")
    return Planning(risks=risks, epsilon=subject.epsilon, curve=curve, origin=origin, warnings=setup.warnings)


def _quick_by_default(asked: SubjectRequest) -> SubjectRequest:
    """A plan takes the whole algorithm, and simulates it unless the settings need dpmm itself."""
    if given(mechanism=asked.mechanism, synthesizer=asked.synthesizer, library=asked.library):
        return asked
    needs_dpmm = asked.generator == "privbayes" or asked.interface == "pipeline" or asked.domain == "inferred"
    engine = asked.engine or ("dpmm" if needs_dpmm else "simulated")
    return replace(asked, engine=engine, graph=asked.graph or ("adaptive" if asked.order is None else "fixed"))


def own_epsilon(epsilon: float | None, risks: Risks) -> float:
    """As given, or else the largest for the tolerable risk (the least of all if none meets it), or else 1."""
    if epsilon is not None:
        return epsilon
    if not risks.stakes.has_tolerance:
        return _USUAL_EPSILON
    return risks.tolerable_epsilon() or EPSILON_RANGE[0]


def plan(
    mechanism: Any = None,
    *,
    epsilon: float | None = None,
    delta: float | None = None,
    claim: str | None = None,
    relation: str | None = None,
    rows_per_person: int = 1,
    releases: int = 1,
    base_rate: float = DEFAULT_BASE_RATE,
    tolerable_accuracy: float | None = None,
    tolerable_inference: float | None = None,
    data: Data | None = None,
    schema: Declaration | None = None,
    columns: Sequence[str] | None = None,
    bins: int | None = None,
    decimal: str | None = None,
    keep_lines: Lines | None = None,
    drop_lines: Lines | None = None,
    synthesizer: Any = None,
    library: str | None = None,
    engine: str | None = None,
    generator: str | None = None,
    graph: str | None = None,
    order: int | None = None,
    interface: str | None = None,
    domain: str | None = None,
    synthetic_rows: int | None = None,
    options: Mapping[str, Option] | None = None,
    python: File | None = None,
    timeout: float | None = None,
    epsilons: Sequence[float] | None = None,
    minutes: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> PlanResult:
    """Say what a budget risks and, with `data`, how accurate the synthetic table is at that ε and at others.

    It tests no code: the risk is what the promise allows. Arguments that are not listed here are those of `audit`.

    Args:
        epsilon: The default is the largest for the tolerable risk, if one is given, or else 1.
        delta: The default is well below one over the rows of `data`, or 0.01 without it.
        claim: "gdp", "zcdp" or "approx". The default is the generator's strongest, or "zcdp" if none is named.
        rows_per_person: The most rows that one person has in the table.
        releases: How many tables are made from the same people, each with this budget.
        base_rate: How often an attacker would guess a person's attribute right without that person's rows.
        tolerable_accuracy: Find the largest ε at which membership is told at most this often, such as 0.6.
        tolerable_inference: Find the largest ε at which that attribute is guessed right at most this often.
        bins: Levels in each column, in which the error is measured; 4 by default.
        engine: The default is "simulated", or "dpmm" where the other settings need it.
        graph: The default is "adaptive", or "fixed" if an `order` is given.
        synthetic_rows: Rows in each release. The default is the table's own number.
        epsilons: The values of ε to fit besides `epsilon`; by default eight, from 0.01 to 10.
        minutes: Fit no longer than this; ten by default. The result says how far it got.
    """
    stakes = Stakes(
        rows_per_person=rows_per_person,
        releases=releases,
        base_rate=base_rate,
        tolerable_accuracy=tolerable_accuracy,
        tolerable_inference=tolerable_inference,
    )
    asked = SubjectRequest(
        mechanism=mechanism,
        synthesizer=synthesizer,
        library=library,
        engine=engine,
        generator=generator,
        graph=graph,
        order=order,
        interface=interface,
        domain=domain,
        options=options or None,
        python=python,
        timeout=timeout,
    )
    tables = TableRequest(
        data=data,
        schema=schema,
        columns=columns,
        bins=bins,
        decimal=decimal,
        keep_lines=keep_lines,
        drop_lines=drop_lines,
    )
    seconds = seconds_allowed(None, minutes)
    if data is None:
        refuse("without data", **vars(tables), synthetic_rows=synthetic_rows, epsilons=epsilons)
    if data is None and asked == SubjectRequest():
        delta = _USUAL_DELTA if delta is None else delta
        risks = Risks(delta=delta, stakes=stakes, relation=relation or ADD_REMOVE, kind=claim or "")
        return PlanResult(plan_record(Planning(risks=risks, epsilon=own_epsilon(epsilon, risks))))

    asked = replace(_quick_by_default(asked), **given(delta=delta, synthetic_rows=synthetic_rows))
    setup = set_up(Request(asked, tables.read_once(), relation, seed), searching=True)
    if delta is None:
        setup = with_default_delta(setup)
    subject = setup.subject
    risks = Risks(delta=subject.delta, stakes=stakes, subject=subject, relation=setup.relation, kind=claim or "")
    planning = planning_for(
        replace(setup, subject=replace(subject, epsilon=own_epsilon(epsilon, risks))),
        stakes,
        claim=claim,
        epsilons=EPSILONS if epsilons is None else checked_epsilons(epsilons),
        synthetic_rows=synthetic_rows,
        seconds=seconds,
        seed=seed,
    )
    planning.origin = {**planning.origin, **given(bins=bins, minutes=minutes)}
    if planning.curve:
        prepare(subject)
        with open_workers(jobs, scheduler or "") as workers:
            if progress:
                follow(planning.steps(workers), _status)
            else:
                finish(planning.steps(workers))
    return PlanResult(plan_record(planning))


def checked_epsilons(epsilons: Any) -> list[float]:
    """As a list, if each is a budget."""
    if isinstance(epsilons, str) or not hasattr(epsilons, "__iter__"):
        raise InputError(f"epsilons must be a list of numbers; got {epsilons!r}.")
    values = list(epsilons)
    for value in values:
        check_between("Each of epsilons", value, *EPSILON_RANGE)
    return values


def _status(planning: Planning) -> tuple[float, str]:
    return planning.done / max(1, planning.planned), f"{planning.done:,} of {planning.planned:,} fits"
