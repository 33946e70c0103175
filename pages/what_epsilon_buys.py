from dataclasses import replace

import streamlit as st

from audit_core.errors import InputError
from audit_core.game.play.chunks import Game
from audit_core.game.scenario import Scenario
from audit_core.present.words import delta_warning
from audit_core.questions.audit import charts
from audit_core.questions.audit.studies import exposure, repeats, study_charts
from audit_core.questions.plan.plan import Planning
from audit_core.questions.plan.result import PlanResult
from audit_core.subjects.simulated import Simulated
from audit_core.tables.targets import own_pair
from audit_core.ui import shell
from audit_core.ui.files import tables
from audit_core.ui.jobs import work
from audit_core.ui.views import plans
from audit_core.ui.widgets import controls
from audit_core.ui.widgets.text import chart, heading, plain

_SHOWN_ROWS = 10

shell.enter(__file__)
main = [controls.budget_start(), "delta", "rows_per_person", "releases", "base_rate", "generator"]
more = ["plan_engine", "minutes", "table_rows", "decimal", "seed"]
values = {**controls.sidebar([*main, "bins"], more, delta_by_table="delta"), "plan_from": controls.current("plan_from")}

heading("What ε buys", "Notice that the first steps of risk buy most of the accuracy, and the last ones next to none.")
chosen = tables.choose_folded_table(is_open=bool(controls.current("uploads")))
planning = plans.planning_of(chosen, values)
assert planning.curve
controls.offer_epsilon(planning.epsilon)
synthetic_rows = planning.curve.subject.synthetic_rows  # for the error and the exposure alike
if warning := delta_warning(planning.risks.delta, len(chosen.binned.codes)):
    st.warning(plain(warning))


def show_so_far(played: Planning) -> None:
    """The fits may have begun under other stakes, which change the risk alone."""
    plans.show_plan(PlanResult.of(replace(planning, curve=played.curve)))


work.watch(plans.follow(planning, chosen, values), show_so_far)

if chosen.raw.schema.person:  # the ranking is of single rows
    work.release("second")
    st.stop()

st.subheader(f"Who is most exposed at ε = {planning.epsilon:g}?", anchor=False)
chain = Simulated(epsilon=planning.epsilon, delta=planning.risks.delta, synthetic_rows=synthetic_rows, order=2)
scenario = Scenario(chain, own_pair(chosen.binned, 1))


def show_exposure(partial: repeats.Partial) -> None:
    """Once the study has ended, draw every row's exposure and list the most exposed rows."""
    if not partial.complete:
        return
    picture, people = st.columns([2, 3], gap="medium")
    with picture:
        chart(
            study_charts.exposure_plot(partial.rows, scenario.claim().mu_implied),
            "Every row's exposure, in order",
            charts.source("simulated", scenario.claim()),
        )
    top = partial.rows.head(_SHOWN_ROWS)
    shown = (
        chosen.raw.frame.iloc[top["row"] - 1]
        .astype(str)
        .mask(chosen.raw.frame.isna(), "missing")
        .reset_index(drop=True)
    )
    figures = {
        "Row №": top["row"],
        "Exposure μ": [f"{each.mu:.3f} ± {2 * each.error:.3f}" for each in top.itertuples()],
        "Rows binned alike": top["twins"],
    }
    for place, (name, column) in enumerate(figures.items()):
        shown.insert(place, name, column, allow_duplicates=True)
    people.table(shown.map(str).map(plain).rename(columns=plain), hide_index=True)
    st.caption(
        f"For an attacker who sees only the {synthetic_rows:,} synthetic rows of one release, with "
        "simulated MST on a fixed chain of two-way marginals. Rows whose ranges overlap may stand in either order. "
        "These real rows are on this screen only."
    )


try:
    Game(scenario)
except InputError as error:
    work.release("second")
    st.caption(plain(f"Rows are ranked on smaller tables only. {error}"))
else:
    key = ("exposure", chosen.key, scenario, values["seed"])
    ticket = work.follow(key, lambda: exposure.exposures(scenario, values["seed"]), private=True, slot="second")
    work.watch(ticket, show_exposure)
