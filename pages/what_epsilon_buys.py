import streamlit as st

from audit_core.game.chunks import Game
from audit_core.report import study_charts
from audit_core.scenario import Scenario
from audit_core.studies import exposure, planning, repeats, usefulness
from audit_core.subjects.simulated import Simulated
from audit_core.tables.targets import own_pair
from audit_core.ui import controls, results, shell, tables, work
from audit_core.ui.text import chart, errors_shown_here, heading, plain, table

_USUAL_COLUMNS, _SHOWN_ROWS = 4, 10

shell.enter(__file__)
values = controls.sidebar(["accuracy", "delta", "bins"], ["table_rows", "decimal", "seed"])
heading("What ε buys", "Notice that the first steps of risk buy most of the accuracy, and the last ones next to none.")
choices, outcome = st.columns([2, 3], gap="medium")
with choices:
    chosen = tables.choose_table(_USUAL_COLUMNS)
row = chosen.suggested[0].row
pair = own_pair(chosen.binned, row)
risk = values["accuracy"] / 100
largest = usefulness.epsilon_for_risk(accuracy=risk, delta=values["delta"])
epsilon = planning.rounded_down(largest) if largest else None


def show_trade_off(partial: repeats.Partial) -> None:
    """Draw the ε for the tolerable risk, the error at that ε, and the curves as far as they have been played."""
    with st.container(horizontal=True):
        words = "The largest ε whose guarantee holds every attacker to the tolerable accuracy, for every row."
        st.metric(f"ε for {values['accuracy']:g}%", f"{epsilon:g}" if epsilon else "none", help=words)
        for generator in usefulness.GENERATORS:
            error = usefulness.error_at(partial.rows, generator, epsilon) if epsilon else None
            words = "The share of rows that would have to move to make a two-way marginal right, on average."
            st.metric(f"{generator.upper()}'s error there", f"about {error:.1%}" if error else "–", help=words)
    chart(study_charts.usefulness_plot(partial.rows, risk), "The error against the attacker's success, as ε grows")
    st.caption(
        f"From the left, the dots are ε = {', '.join(f'{each:g}' for each in usefulness.EPSILONS)}. Bands hold 8 runs "
        f"in 10. *Measured* is an attacker on row {row} who sees every measurement and selection."
    )
    with st.expander("The figures"):
        table(
            {
                "ε": f"{each.epsilon:g}",
                "Generator": each.generator.upper(),
                "Error": f"{each.error:.1%}",
                "Guaranteed": f"{each.allowed:.1%}",
                "Measured": f"{each.measured:.1%}",
            }
            for each in partial.rows.itertuples()
        )


with outcome, errors_shown_here():
    Game(usefulness.scenarios(pair, values["delta"])[0])  # refuses a table that is too wide
    key = ("trade-off", chosen.key, values["delta"], values["seed"])
    work.watch(
        work.follow(key, lambda: usefulness.trade_off(pair, values["delta"], values["seed"]), private=True),
        show_trade_off,
    )
    results.engine_badge("simulated")

if epsilon:
    st.subheader(f"Who is most exposed at ε = {epsilon:g}?", anchor=False)
    settings = {"epsilon": epsilon, "delta": values["delta"], "synthetic_rows": chosen.synthetic_rows(values)}
    scenario = Scenario(Simulated(**settings, order=min(2, len(pair.schema))), pair)

    def show_exposure(partial: repeats.Partial) -> None:
        """Once the study has ended, draw every row's exposure and list the most exposed rows."""
        if not partial.complete:
            return
        picture, people = st.columns([2, 3], gap="medium")
        with picture:
            chart(
                study_charts.exposure_plot(partial.rows, scenario.claim().mu_implied), "Every row's exposure, in order"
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
            "For an attacker who sees only the synthetic rows, with MST on a fixed chain of two-way marginals. Rows "
            "whose ranges overlap may stand in either order. These real rows are on this screen only."
        )

    ticket = work.follow(
        ("exposure", chosen.key, scenario, values["seed"]),
        lambda: exposure.exposures(Game(scenario).scenario, values["seed"]),
        private=True,
        slot="second",
    )
    work.watch(ticket, show_exposure)
