from functools import partial

import streamlit as st

from audit_core.analysis import Analysis
from audit_core.report import charts, comparing, lesson_charts, saved
from audit_core.report.records import Record
from audit_core.ui import audits, checks, findings, games, plans, results, reviews, shell, surveys, traces, uploads
from audit_core.ui.settings import defaults
from audit_core.ui.text import chart, heading, plain, table

shell.enter(__file__)
heading("Reopen and compare results", "Notice that two audits of the same generator differ too, by luck.")
opened: dict[str, Record] = {}
for column, which in zip(st.columns(2, gap="medium"), ("first", "second"), strict=True):
    with column:
        words = "A Result (JSON) download, or what the command printed with its JSON option, from any release."
        file = uploads.upload(which, f"The {which} result, as JSON", words, ["json"])
        if file:
            opened[f"{which.capitalize()}: {file.name}"] = uploads.kept(
                which, file.identity, partial(saved.read_result, file.data, file.name)
            )
if not opened:
    st.caption("Until you upload one, these are two simulated audits that differ only in their seed.")
    for seed in (0, 1):
        values = defaults() | {"seed": seed}
        play = audits.quick_play(games.game_of(values), values["runs"])
        opened[f"Seed {seed}"] = audits.judged(play, Analysis()).record

if len(opened) == 2 and (why_not := comparing.why_not(*opened.values())):
    st.info(why_not)
elif len(opened) == 2:
    comparison = comparing.comparison_record(*opened.values())
    st.info(plain(comparison["summary"]))
    figures, picture = st.columns(2, gap="medium")
    with figures:
        table(
            {"Figure": name, **dict(zip(opened, cells, strict=True))}
            for name, *cells in comparing.comparison_rows(comparison)
        )
    curves = {place: (name, each["curve"]) for place, (name, each) in enumerate(opened.items()) if each.get("curve")}
    if curves:
        with picture:
            sources = dict.fromkeys(charts.source_of(each) for each in opened.values() if each.get("curve"))
            source = " · second: ".join(sources)
            chart(lesson_charts.overlay_plot(curves), "Both tradeoff curves", source)
names = list(opened)
in_full = names[0]
if len(names) > 1:
    in_full = st.radio("In full", names, format_func=plain, horizontal=True, help="The result to show below.")
record = opened[in_full]
kind = saved.kind_of(record)
if kind == saved.HUNT:
    findings.show_hunt(record)
elif kind == saved.TRACE:
    traces.show_trace(record)
elif kind == saved.REVIEW:
    reviews.show_review(record)
elif kind == saved.PLAN:
    plans.show_plan(record)
elif kind == saved.CHECK:
    checks.show_check(record)
elif kind == saved.SURVEY:
    surveys.show_survey(record)
elif kind == saved.BOUND:
    st.info(plain(saved.text_of(record)))
else:
    results.engine_badge(record["engine"])
    results.show_verdict(record)
    results.show_figures(record)
    results.show_charts(record)
    results.show_details(record)
