from dataclasses import replace

import streamlit as st

from audit_core.files import own_table
from audit_core.game.chunks import Game
from audit_core.game.workers import Workers
from audit_core.generators.dpmm_adapter import why_absent
from audit_core.report import study_charts
from audit_core.studies.own_target import YOURS, Comparison
from audit_core.studies.samples import sample_table
from audit_core.tables import MAX_COLUMNS
from audit_core.ui import controls, results, settings, shell, uploads, work
from audit_core.ui.text import chart, heading, plain

shell.enter(__file__)
values = controls.sidebar(["epsilon", "delta", "runs", "bins", "threat", "order", "generator"], ["decimal", "seed"])
heading(
    "How exposed is a row of your table?",
    "Notice that with the noisy counts in view every row is as exposed as the worst case.",
)

choices, outcome = st.columns(2, gap="medium")
with choices:
    words = "It stays in this server's memory, for you alone. The audit's figures depend on it and are not private."
    file = uploads.upload("Your table, as CSV", words, "made-up-table.csv", sample_table)
    if file.is_sample:
        st.caption("Until you upload one, this is a made-up table of 200 rows.")
    sheet = uploads.kept("sheet", file.identity, lambda: own_table.read_table(file.data))
    names = list(sheet.columns)
    columns = st.multiselect(
        "Columns",
        names,
        names[:MAX_COLUMNS],
        wrap=True,
        key=f"columns:{file.identity}",
        help="The columns that the generator gets.",
    )
    if not columns:
        st.info("Choose at least one column.")
        st.stop()
    binning = (file.identity, tuple(columns), values["bins"], decimal := uploads.decimal_mark())
    table = uploads.kept(
        "binned", binning, lambda: own_table.bin_table(sheet, columns, bins=values["bins"], decimal=decimal)
    )
    reasons = {suggestion.row: suggestion.reason for suggestion in uploads.kept("targets", binning, table.suggestions)}
    row = st.radio(
        "Target",
        [*reasons, 0],
        format_func=lambda row: plain(f"Row {row}: {reasons[row]}") if row else "Another row",
        help="The record whose presence the attacker tries to detect. Rows count from 1, below the header.",
    ) or int(st.number_input("Row", 1, len(table.codes), help="Counted from 1, below the header."))
    with st.expander("The bins, and the target's"):
        levels = [
            {"Column": name, "Target": level, "Levels": " | ".join(table.levels[name])}
            for name, level in table.describe(row).items()
        ]
        st.dataframe(levels, hide_index=True)
    for warning in table.warnings:
        st.warning(plain(warning))

simulated = replace(
    settings.scenario_of({**values, "columns": 3}),
    tables=table.neighbours(row),
    synthetic_rows=table.synthetic_rows,
)
key = (simulated, values["runs"], values["seed"])
origin = {"data": file.name, "columns": columns, "bins": values["bins"], "target_row": row}


def compare(engine: str) -> Comparison:
    return Comparison(Game(replace(simulated, engine=engine), values["seed"]), values["runs"])


def show(comparison: Comparison) -> None:
    results.engine_badge(comparison.game.scenario.engine)
    if comparison.audits:
        chart(study_charts.risk_chart(comparison.rows), "The target's leak beside the worst case")
        st.caption(
            f"Luck moves each bar by about ±{comparison.luck:.2g}. The worst case is the paper's pair; "
            "to a black-box attacker a real row can show more."
        )
    if comparison.complete:
        results.show_verdict(comparison.audits[YOURS, values["threat"]])


with outcome:
    on_dpmm = work.held("table")
    if on_dpmm and on_dpmm.job and on_dpmm.key == key:
        ticket = on_dpmm
    else:
        ticket = work.follow(key, lambda: compare("simulated").steps(Workers(1)), private=True)
        if on_dpmm and on_dpmm.live:
            work.watch(on_dpmm, lambda _: None, label="Your dpmm game, with other settings")
    work.watch(ticket, show)
    busy = bool(why_absent() or (on_dpmm and on_dpmm.live))
    if st.button("Play on dpmm", disabled=busy, help=why_absent() or "The same comparison with dpmm's real code."):
        work.start("table", key, compare("dpmm").steps(Workers()), heavy=True, private=True)
        st.rerun()
if (job := ticket.job) and job.finished:
    audit = job.latest.audits[YOURS, values["threat"]]
    results.show_details(replace(audit, origin=origin | ({"decimal": decimal} if decimal else {})))
