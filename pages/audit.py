import streamlit as st

from audit_core.game.play import Play
from audit_core.report import charts
from audit_core.ui import audits, controls, dpmm_game, results, settings, shell, work
from audit_core.ui.text import shared_chart

shell.enter(__file__)
values = controls.sidebar(
    ["epsilon", "delta", "runs", "out_size", "threat", "order", "generator"],
    ["method", "attack", "threshold", "estimator", "claim", "columns", "synthetic_rows", "seed"],
)
analyses = settings.analyses_of(values)
game = settings.game_of(values)
on_dpmm = dpmm_game.ticket_for(values)

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Does it keep its promise?", anchor=False, width="content")
    results.engine_badge("dpmm" if on_dpmm else "simulated")
    st.space("stretch")
    dpmm_game.play_button(values)
with st.container():
    dpmm_game.show_game_elsewhere(values)


def show(play: Play) -> None:
    ticket = on_dpmm or work.held("page")
    both = {name: audits.judged(play, each, ticket.stopped_at if ticket else None) for name, each in analyses.items()}
    audit, playing = both[values["method"]], bool(ticket and ticket.live)
    results.show_verdict(audit, playing=playing)
    if not audit.bound:
        return
    results.show_figures({"μ_emp, tight": both["tight"], "μ_emp, paper's recipe": both["paper"]})
    left, right = st.columns(2)
    with left:
        results.show_tradeoff(audit, "Notice any gap to the implied μ.")
        controls.control("axes")
    with right:
        if (bound := both["paper"].bound) and (cut := bound.cut):
            words = "The paper's recipe picks τ* on validation runs, then counts its errors on test runs."
            st.markdown("**The paper's threshold.** The tight bound needs none.", help=words)
            shared_chart(both["paper"], "", lambda: charts.threshold_chart(cut), "Errors and advantage by threshold")
        else:
            st.caption("The χ² baseline uses no threshold.")
    if not playing:
        results.show_details(audit)


if on_dpmm:
    work.release("page")
    work.watch(on_dpmm, show, label="Playing on dpmm")
else:
    audits.with_simulated(game, values["runs"], show)
