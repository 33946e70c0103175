"""A plan on a page: from the controls to its work, and from its record to what is drawn."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial

import streamlit as st

from audit_core.api.planning import own_epsilon, planning_for, with_default_delta
from audit_core.api.requests import Request, set_up
from audit_core.game.workers import Workers
from audit_core.report import plan_charts, plan_words, study_charts
from audit_core.report.records import Record
from audit_core.studies.plans import Planning
from audit_core.studies.risks import Risks, Stakes
from audit_core.subjects.registry import SubjectRequest
from audit_core.ui import downloads, games, results, work
from audit_core.ui.settings import Values
from audit_core.ui.tables import Chosen
from audit_core.ui.text import bullets, chart, command, plain, table

_SLOT = "page"
_CURVE_CONTROLS = ("plan_engine", "generator", "table_rows", "minutes", "seed")


def planning_of(chosen: Chosen, values: Values) -> Planning:
    """The plan that these settings ask for, on the visitor's table."""
    from_risk, engine = values["plan_from"] == "risk", values["plan_engine"]
    stakes = Stakes(
        rows_per_person=values["rows_per_person"],
        releases=values["releases"],
        base_rate=round(values["base_rate"] / 100, 10),
        tolerable_accuracy=round(values["accuracy"] / 100, 10) if from_risk else None,
    )
    asked = SubjectRequest(
        engine="simulated" if engine == "simulated" else "dpmm",
        interface="pipeline" if engine == "pipeline" else None,
        generator=values["generator"],
        graph="adaptive",
        delta=values["delta"],
    )
    setup = set_up(Request(asked, games.tables_of(chosen), seed=values["seed"]))
    if values["delta_from"] == "table":
        setup = with_default_delta(setup)
    risks = Risks(delta=setup.subject.delta, stakes=stakes, subject=setup.subject)
    epsilon = own_epsilon(None if from_risk else values["epsilon"], risks)
    planning = planning_for(
        replace(setup, subject=replace(setup.subject, epsilon=epsilon)),
        stakes,
        synthetic_rows=values["table_rows"] or None,
        seconds=60 * values["minutes"],
        seed=values["seed"],
    )
    return replace(planning, origin={**planning.origin, "bins": values["bins"]})


def follow(planning: Planning, chosen: Chosen, values: Values) -> work.Ticket:
    """Start its fits, unless they are under way. A change of ε alone keeps those that were made."""
    assert planning.curve
    of_curve: Hashable = (chosen.key, planning.risks.delta, *(values[name] for name in _CURVE_CONTROLS))
    key, ticket = (of_curve, planning.epsilon), work.held(_SLOT)
    earlier = ticket.job.latest if ticket and ticket.job else None
    if ticket and isinstance(earlier, Planning) and earlier.curve and ticket.key == (of_curve, earlier.epsilon):
        planning.curve.take_over(earlier.curve)
    # Light jobs share one thread, which a slow fit would keep from everybody else.
    workers = Workers(1) if planning.curve.is_quick else work.WORKERS
    if not planning.curve.is_quick and not (ticket and ticket.job and ticket.key == key):
        work.start(_SLOT, key, planning.steps(workers), heavy=True, private=True)
    return work.follow(key, partial(planning.steps, workers), private=True, slot=_SLOT)


def show_figures(record: Record) -> None:
    """The budget, its risk and its error."""
    point, tolerable = plan_words.own_point(record), record["tolerable"]
    with st.container(horizontal=True):
        if tolerable and tolerable["accuracy"] and tolerable["epsilon"] in (None, record["epsilon"]):
            words = "The largest ε whose guarantee holds every attacker to the tolerable accuracy, for every person."
            found = f"{tolerable['epsilon']:g}" if tolerable["epsilon"] else "none"
            st.metric(f"ε for {100 * tolerable['accuracy']:g}%", found, help=words)
        else:
            st.metric("ε", f"{record['epsilon']:g}", help="The budget that the generator is given.")
        st.metric("δ", f"{record['delta']:g}", help="The slack in (ε, δ)-DP.")
        words = "How often any attacker can tell at most whether a person is in the table. A coin is right 50%."
        st.metric("Membership", plan_words.percent(record["accuracy"]), help=words)
        if record["table_rows"]:
            words = "The share of rows that would have to move to make a two-way marginal right, on average."
            st.metric("Error", plan_words.percent(point["error"]) if point else "–", help=words)


def _show_plot(record: Record, name: str) -> None:
    if found := plan_charts.plots_of(record).get(name):
        chart(found[1], found[0])
        st.caption(found[0])


def show_plan(record: Record) -> None:
    """All of a plan, from its record alone."""
    show_risk_and_accuracy(record)
    bullets(record["notes"])
    downloads.offer(downloads.of_record(record, report_name="plan", json_name="plan"))
    command(record["command"])


def show_risk_and_accuracy(record: Record) -> None:
    """The part of a plan that a review shows too."""
    show_figures(record)
    for column, name in zip(st.columns(2, gap="medium"), ("error", "trade_off"), strict=True):
        with column:
            _show_plot(record, name)
    if record["engine"]:
        results.engine_badge(record["engine"])
    st.subheader(plan_words.RISK_TITLE, anchor=False)
    bullets(plan_words.risk_lines(record))
    if record["table_rows"]:
        st.subheader(plan_words.ACCURACY_TITLE, anchor=False)
        bullets(plan_words.accuracy_lines(record))
        side_by_side, groups = st.columns([3, 2], gap="medium")
        if record["marginal"]:
            with side_by_side:
                st.caption(plain(plan_words.marginal_title(record)))
                bars = study_charts.marginal_chart(record)
                chart(bars, "A real and a synthetic marginal, side by side", plan_charts.source_of(record))
        with groups:
            _show_plot(record, "groups")
    if record["points"]:
        with st.expander("The figures"):
            table(dict(row) for row in plan_words.point_rows(record))
