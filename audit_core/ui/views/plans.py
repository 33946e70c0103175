"""A plan on a page: from the controls to its work, and from its result to what is drawn."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial

import altair as alt
import pandas as pd
import streamlit as st

from audit_core.game.play.play import DEFAULT_MINUTES
from audit_core.game.play.workers import Workers
from audit_core.present import style
from audit_core.present.saved import Plots
from audit_core.questions.plan import charts as plan_charts
from audit_core.questions.plan import words as plan_words
from audit_core.questions.plan.answer import plan_for
from audit_core.questions.plan.plan import Planning
from audit_core.questions.plan.request import PlanRequest
from audit_core.questions.plan.result import PlanResult, WorstMarginal
from audit_core.ui.files import downloads
from audit_core.ui.files.tables import Chosen
from audit_core.ui.jobs import games, work
from audit_core.ui.views import results
from audit_core.ui.widgets.settings import Values
from audit_core.ui.widgets.text import bullets, chart, command, plain, table

_SLOT = "page"
_CURVE_CONTROLS = ("plan_engine", "generator", "table_rows", "minutes", "seed")


def stakes_of(values: Values) -> Values:
    """The options of a plan or a review that say where its budget comes from."""
    from_risk = values["plan_from"] == "risk"
    return {
        "epsilon": None if from_risk else values["epsilon"],
        "tolerable_accuracy": round(values["accuracy"] / 100, 10) if from_risk else None,
        "base_rate": round(values["base_rate"] / 100, 10),
    }


def planning_of(chosen: Chosen, values: Values) -> Planning:
    """The plan that these settings ask for, on the visitor's table."""
    engine = values["plan_engine"]
    request = games.request_of(
        PlanRequest,
        values,
        chosen,
        engine="simulated" if engine == "simulated" else "dpmm",
        interface="pipeline" if engine == "pipeline" else None,
        **stakes_of(values),
        synthetic_rows=values["table_rows"] or None,
        minutes=None if values["minutes"] == DEFAULT_MINUTES else values["minutes"],
    )
    planning = plan_for(request)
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


def show_figures(plan: PlanResult) -> None:
    """The budget, its risk and its error."""
    point, tolerable = plan.own_point, plan.tolerable
    with st.container(horizontal=True):
        if tolerable and tolerable.accuracy and tolerable.epsilon in (None, plan.epsilon):
            words = "The largest ε whose guarantee holds every attacker to the tolerable accuracy, for every person."
            found = f"{tolerable.epsilon:g}" if tolerable.epsilon else "none"
            st.metric(f"ε for {100 * tolerable.accuracy:g}%", found, help=words)
        else:
            st.metric("ε", f"{plan.epsilon:g}", help="The budget that the generator is given.")
        st.metric("δ", f"{plan.delta:g}", help="The slack in (ε, δ)-DP.")
        words = "How often any attacker can tell at most whether a person is in the table. A coin is right 50%."
        st.metric("Membership", plan_words.percent(plan.accuracy), help=words)
        if plan.table_rows:
            words = "The share of rows that would have to move to make a two-way marginal right, on average."
            st.metric("Error", plan_words.percent(point.error) if point else "–", help=words)


def _marginal_bars(marginal: WorstMarginal) -> style.Chart:
    """For each cell, a bar for the real table beside one for a synthetic table."""
    colours = {"Real": style.NEUTRAL, "Synthetic": style.MEASURED}
    rows = pd.DataFrame(
        {"cell": plan_words.cell_name(cell), "table": table, "share": share}
        for cell in marginal.cells
        for table, share in zip(colours, (cell.real, cell.synthetic), strict=True)
    )
    return (
        alt.Chart(rows)
        .mark_bar()
        .encode(
            alt.X("share:Q", title="Share of the rows", axis=alt.Axis(format="~%", tickCount=4)),
            alt.Y("cell:N", title=None, sort=None, axis=alt.Axis(labelLimit=200, labelOverlap=False)),
            alt.YOffset("table:N"),
            color=style.colours("table", colours),
            tooltip=["cell:N", "table:N", style.tip("share", "Share", ".1%")],
        )
        .properties(height=90 + 20 * len(marginal.cells))
    )


def _show_plot(plots: Plots, name: str) -> None:
    if found := plots.get(name):
        chart(found[1], found[0])
        st.caption(found[0])


def show_plan(plan: PlanResult) -> None:
    """All of a plan, from its result alone."""
    show_risk_and_accuracy(plan)
    bullets(plan.notes)
    downloads.offer(downloads.of_result(plan, report_name="plan", json_name="plan"))
    command(plan.command)


def show_risk_and_accuracy(plan: PlanResult) -> None:
    """The part of a plan that a review shows too."""
    show_figures(plan)
    plots = plan.plots()
    for column, name in zip(st.columns(2, gap="medium"), ("error", "trade_off"), strict=True):
        with column:
            _show_plot(plots, name)
    if plan.engine:
        results.engine_badge(plan.engine, has_run=bool(plan.points))
    st.subheader(plan_words.RISK_TITLE, anchor=False)
    bullets(plan_words.risk_lines(plan))
    if plan.table_rows:
        st.subheader(plan_words.ACCURACY_TITLE, anchor=False)
        bullets(plan_words.accuracy_lines(plan))
        side_by_side, groups = st.columns([3, 2], gap="medium")
        if plan.marginal:
            with side_by_side:
                st.caption(plain(plan_words.marginal_title(plan.marginal, plan.epsilon)))
                bars = _marginal_bars(plan.marginal)
                chart(bars, "A real and a synthetic marginal, side by side", plan_charts.source_of(plan))
        with groups:
            _show_plot(plots, "groups")
    if plan.points:
        with st.expander("The figures"):
            table(dict(row) for row in plan_words.point_rows(plan))
