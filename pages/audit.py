import streamlit as st

from audit_core.game.play.play import Play, check_runs
from audit_core.ui import shell
from audit_core.ui.jobs import audits, dpmm_game, games, work
from audit_core.ui.views import results
from audit_core.ui.widgets import controls

shell.enter(__file__)
whole = controls.current("graph") == "adaptive"
searched = whole and controls.current("tables") == "searched"
graph, generator, *steering = games.algorithm_controls(controls.current)
main_controls = [graph, generator, "epsilon", "delta", "runs", "threat"]
if whole:
    main_controls.append("tables")
if not searched:
    main_controls.append("out_size")
# Beside a tight bound stands the paper's own recipe, as in a report. Its alternatives belong to its method.
of_method = ["test"] if controls.current("method") == "tight" else ["attack", "threshold", "estimator"]
values = controls.sidebar(
    [*main_controls, *steering],
    ["relation", "method", *of_method, "claim", "columns", "synthetic_rows", "seed"],
    lambda values: games.is_playable(values) and games.can_be_judged(values),
)
top = st.container(horizontal=True, vertical_alignment="center")
top.title("Does it keep its promise?", anchor=False, width="content")
with st.container():
    dpmm_game.show_game_elsewhere(values)  # before anything that these settings could make fail
analyses = games.analyses_of(values, values["claim"])
if searched:
    with st.spinner("Searching for the tables on which selection leaks most"):
        game = games.game_of(values)
    origin = {"pair": "searched", "columns": values["columns"]}
else:
    game = games.game_of(values)
    origin = {}
check_runs(game, values["runs"])  # before a button could start it
on_dpmm = dpmm_game.ticket_for(values)


def is_decided() -> bool:
    """Whether the sequential test has ended the game on dpmm."""
    job = on_dpmm.job if on_dpmm and not on_dpmm.live and values["test"] == "sequential" else None
    if not (job and job.latest and job.latest.done) or job.error:
        return False
    return bool(audits.judged(job.latest, analyses[values["method"]], on_dpmm, **origin).audit.runs_to_verdict)


with top:
    if on_dpmm and on_dpmm.live:  # this is not drawn anew until the game ends
        st.badge("dpmm engine: playing", color="blue")
    else:
        so_far = on_dpmm.job.latest if on_dpmm and on_dpmm.job else None
        results.engine_badge("dpmm" if on_dpmm else "simulated", has_run=bool(so_far and so_far.done))
    st.space("stretch")
    dpmm_game.buttons(values, on_dpmm, is_decided=is_decided())


def show(play: Play) -> None:
    """Judge the runs so far and draw the result. The downloads wait until the game has ended."""
    ticket = on_dpmm or work.held("page")
    playing = bool(ticket and ticket.live)
    if not (play.done or playing):
        st.warning("This server holds no runs of that game on dpmm. Press *Play on dpmm*.")
        return
    judged = audits.judged(play, analyses[values["method"]], ticket, **origin)
    result = judged.result
    if on_dpmm and on_dpmm.stopped_at is None and playing and result.runs_to_verdict:
        on_dpmm.stop()  # the sequential test has decided, and further runs would change nothing
    results.show_verdict(result, playing=playing)
    if not result.runs_in_bound:
        return
    if not (playing or whole):
        result = judged.beside(analyses["paper"])
    results.show_figures(result)
    results.show_charts(result)
    if not playing:
        results.show_details(result, judged.audit)


if on_dpmm:
    work.release("page")
    work.watch(on_dpmm, show, label="Playing on dpmm")
else:
    audits.with_simulated(game, values["runs"], show)
