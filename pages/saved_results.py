from functools import partial

import streamlit as st

from audit_core.game.analysis import Analysis
from audit_core.present.saved import Saved
from audit_core.questions.audit.result import Result
from audit_core.questions.audit.studies import lesson_charts
from audit_core.questions.check.result import CheckResult
from audit_core.questions.comparison import Comparison, why_not
from audit_core.questions.hunt.result import HuntResult
from audit_core.questions.plan.result import PlanResult
from audit_core.questions.reopen import LIMITS, read_result
from audit_core.questions.review.result import ReviewResult
from audit_core.questions.survey.result import Survey
from audit_core.questions.trace.result import TraceResult
from audit_core.ui import shell
from audit_core.ui.files import uploads
from audit_core.ui.jobs import audits, games
from audit_core.ui.views import checks, findings, plans, results, reviews, surveys, traces
from audit_core.ui.widgets.settings import defaults
from audit_core.ui.widgets.text import chart, errors_shown_here, heading, plain, table

shell.enter(__file__)
heading("Reopen and compare results", "Notice that two audits of the same generator differ too, by luck.")
opened: dict[str, Saved] = {}
for column, which in zip(st.columns(2, gap="medium"), ("first", "second"), strict=True):
    with column, errors_shown_here():
        words = "A Result (JSON) download, or what the command printed with its JSON option, from any release."
        file = uploads.upload(which, f"The {which} result, as JSON", words, ["json"], megabytes=LIMITS.megabytes)
        if file:
            opened[f"{which.capitalize()}: {file.name}"] = uploads.kept(
                which, file.identity, partial(read_result, file.data, file.name)
            )
if not opened and (uploads.held("first") or uploads.held("second")):
    st.stop()
if not opened:
    st.caption("Until you upload one, these are two simulated audits that differ only in their seed.")
    for seed in (0, 1):
        values = defaults() | {"seed": seed}
        play = audits.quick_play(games.game_of(values), values["runs"])
        opened[f"Seed {seed}"] = audits.judged(play, Analysis()).result

if len(opened) == 2 and (refusal := why_not(*opened.values())):
    st.info(refusal)
elif len(opened) == 2:
    comparison = Comparison.of(*opened.values())
    figures, picture = st.columns(2, gap="medium")
    with figures:
        st.info(plain(comparison.summary))
        table({"Figure": name, **dict(zip(opened, cells, strict=True))} for name, *cells in comparison.rows)
    curves, sources = {}, []
    for place, (name, each) in enumerate(opened.items()):
        if isinstance(each, Result) and each.tradeoff:
            curves[place] = name, each.tradeoff
            sources.append(each.source)
    if curves:
        with picture:
            source = " · second: ".join(dict.fromkeys(sources))
            chart(lesson_charts.overlay_plot(curves), "Both tradeoff curves", source)
names = list(opened)
in_full = names[0]
if len(names) > 1:
    in_full = st.radio("In full", names, format_func=plain, horizontal=True, help="The result to show below.")
match result := opened[in_full]:
    case Result():
        results.engine_badge(result.engine)
        results.show_verdict(result)
        results.show_figures(result)
        results.show_charts(result)
        results.show_details(result)
    case HuntResult():
        findings.show_hunt(result)
    case TraceResult():
        traces.show_trace(result)
    case ReviewResult():
        reviews.show_review(result)
    case Survey():
        surveys.show_survey(result)
    case Comparison():
        st.info(plain(result.summary))
        table({"Figure": name, "First": first, "Second": second} for name, first, second in result.rows)
    case PlanResult():
        plans.show_plan(result)
    case CheckResult():
        checks.show_check(result)
    case _:
        st.info(plain(str(result)))
