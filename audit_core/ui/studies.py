"""Studies on a page: they start by themselves and fill in as audits finish."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from audit_core.checks import InputError
from audit_core.studies import repeats
from audit_core.ui import limits, results, work

MOST_RUNS = 100_000


def check_study_runs(runs: int) -> None:
    if runs > MOST_RUNS:
        raise InputError(f"This page plays many audits, so it takes at most {MOST_RUNS:,} runs each; got {runs:,}.")


def fill_in(points: list[repeats.Point], count: int, seed: int, show: Callable[[pd.DataFrame], None]) -> None:
    points = [point for point in points if point.runs <= limits.most_runs()]
    if not points:
        raise InputError("These settings leave nothing to play. Try a lower order or fewer columns.")
    check_study_runs(max(point.runs for point in points))
    key = (tuple((point.scenario, point.analysis, point.runs) for point in points), count, seed)
    ticket = work.follow(key, lambda: repeats.study(points, count, seed))

    def show_so_far(partial: repeats.Partial) -> None:
        if partial.done:
            show(partial.rows)
            if (partial.rows["mu_emp"] > partial.rows["mu_implied"]).any():
                st.caption("Some dots lie above the implied μ. A 90% bound may, in up to one honest audit of ten.")

    work.watch(ticket, show_so_far)
    results.engine_badge("simulated")


def spread_table(rows: pd.DataFrame, by: list[str]) -> None:
    titles = {"mean": "Mean", "sd": "Standard deviation", "low": "Lowest", "high": "Highest"}
    config = {name: st.column_config.NumberColumn(title, format="%.3f") for name, title in titles.items()}
    names = {name: name.capitalize() for name in (*by, "repeats")}
    with st.expander("The figures"):
        st.dataframe(repeats.spread(rows, by), hide_index=True, column_config={**config, **names})
