"""Studies on a page: they start by themselves and fill in as audits finish."""

from collections.abc import Callable, Sequence

import pandas as pd
import streamlit as st

from audit_core.errors import InputError
from audit_core.questions.audit import charts
from audit_core.questions.audit.studies import repeats
from audit_core.ui import limits
from audit_core.ui.jobs import work
from audit_core.ui.jobs.games import MOST_STUDY_RUNS, game_of, suits_a_study
from audit_core.ui.views import results
from audit_core.ui.widgets import controls
from audit_core.ui.widgets.settings import Values


def sidebar(main: Sequence[str], more: Sequence[str]) -> Values:
    """`controls.sidebar` for a page that plays many audits, and so takes fewer runs than another page may have set."""
    if controls.current("runs") > MOST_STUDY_RUNS:
        controls.change(runs=MOST_STUDY_RUNS)
        st.toast(f"Runs was lowered to {MOST_STUDY_RUNS:,}, the most that this page takes.", duration="long")
    return controls.sidebar(main, more, suits_a_study)


def source(values: Values) -> str:
    """What a study's chart names, so that it can stand alone."""
    return charts.source("simulated", game_of(values).scenario.claim(), values["runs"]) + " an audit"


def fill_in(points: list[repeats.StudyPoint], count: int, seed: int, show: Callable[[pd.DataFrame], None]) -> None:
    """Audit each point `count` times in the background, and call `show` with the rows so far as they come in.

    Points with more runs than the server allows are left out.
    """
    points = [point for point in points if point.runs <= min(limits.most_runs(), MOST_STUDY_RUNS)]
    if not points:
        raise InputError("These settings leave nothing to play. Try a lower order or fewer columns.")
    key = (tuple((point.scenario, point.analysis, point.runs) for point in points), count, seed)
    ticket = work.follow(key, lambda: repeats.study(points, count, seed))

    def show_so_far(partial: repeats.Partial) -> None:
        if partial.done:
            show(partial.rows)
            if (partial.rows["mu_emp"] > partial.rows["mu_implied"]).any():
                st.caption("Some audits lie above the implied μ. A 90% bound may, in up to one honest audit of ten.")

    work.watch(ticket, show_so_far)
    results.engine_badge("simulated")


def spread_table(rows: pd.DataFrame, by: list[str]) -> None:
    """A folded table of μ_emp's mean and spread over the repeats, with a line for each value of the columns `by`."""
    titles = {"mean": "Mean", "sd": "Standard deviation", "low": "Lowest", "high": "Highest"}
    config = {name: st.column_config.NumberColumn(title, format="%.3f") for name, title in titles.items()}
    names = {name: name.capitalize() for name in (*by, "repeats")}
    with st.expander("The figures"):
        st.dataframe(repeats.spread(rows, by), hide_index=True, column_config={**config, **names})
