from typing import Any

import streamlit as st

from audit_core.errors import InputError, given
from audit_core.game.observe.runs_file import read_runs
from audit_core.questions.audit.recorded_runs import judge_recorded, recorded_claim
from audit_core.questions.audit.studies.samples import sample_runs
from audit_core.ui import shell
from audit_core.ui.files import uploads
from audit_core.ui.jobs import games
from audit_core.ui.jobs.audits import Judged
from audit_core.ui.views import results
from audit_core.ui.widgets import controls
from audit_core.ui.widgets.control_kinds import FROM_FILE
from audit_core.ui.widgets.text import heading, plain

_STATED = {name: f"file_{name}" for name in ("epsilon", "delta", "claim", "relation")}

shell.enter(__file__)


def chosen_settings(*, file_has_some: bool) -> dict[str, Any]:
    """Draw the sidebar. It gives nothing while the file's own settings are kept."""
    if file_has_some and controls.current("file_settings") == FROM_FILE:
        controls.sidebar(["file_settings"], ["file_decimal"])
        return {}
    of_method = ["attack", "threshold", "estimator"] if controls.current("method") == "paper" else ["test"]
    main = [*["file_settings"] * file_has_some, "file_threat", "probe", "method", *of_method]
    values = controls.sidebar(main, ["file_decimal", "seed"], games.can_be_judged)
    chosen = {name: values[name] for name in ("probe", "method", "seed")}
    chosen["sequential"] = values["test"] == "sequential"
    if values["file_threat"] != "score":
        chosen["threat"] = values["file_threat"]
    if values["method"] == "paper":
        chosen |= {"threshold": values["threshold"], "estimator": values["estimator"]}
        if "threat" in chosen or chosen["probe"] != "none":
            chosen["attack"] = values["attack"]
    return chosen


heading(
    "Audit runs made anywhere", "Notice what the float probe does: the same runs can pass one attack and fail another."
)
verdict = st.container()
choices, outcome = st.columns(2, gap="medium")
with choices:
    layout = "A `member` column of 0 and 1, and a `score` column, `synthetic_*` and `measured_*` features, or both."
    words = f"{layout} The file is never written to disk."
    belongings = [*_STATED.values(), "file_decimal", "file_settings"]
    own = uploads.upload("runs", "Your runs, as CSV", words, uploads.TEXT_ENDINGS, belongings)
    file = own or uploads.Upload("sample-runs.csv", "", sample_runs())
    if not own:
        st.caption(f"Until you upload some, these are simulated runs with a floating-point fault. {layout}")
    decimal = uploads.decimal_mark("file_decimal")
    reading = (file.identity, decimal)
    try:
        recorded = uploads.kept("runs", reading, lambda: read_runs(file.data, decimal=decimal))
    except InputError:
        chosen_settings(file_has_some=False)  # the message may ask for the decimal mark
        raise
    settings = chosen_settings(file_has_some=bool(recorded.settings))
    stated = ", ".join(f"{name} = {value}" for name, value in (recorded.stated | recorded.settings).items())
    st.markdown(plain(f"The file states: {stated}." if stated else "The file does not state its budget."))
    with st.container(horizontal=True):
        chosen = {}
        for name, control in _STATED.items():
            value = controls.control(control)
            if value != FROM_FILE:
                chosen[name] = value
    if not {"epsilon", "delta"} <= (recorded.stated | chosen).keys():
        st.info("Type the ε and δ that these runs were made with. No verdict can be given without them.")
        st.stop()
    for difference in recorded_claim(recorded, **chosen)[1]:
        st.warning(plain(difference))
    origin = given(path=file.name, decimal=decimal or None)
    judged = uploads.kept(
        "recorded audit",
        (reading, chosen, settings),
        lambda: Judged(judge_recorded(recorded, origin, **chosen, **settings)),
    )
    results.engine_badge("recorded")
    results.show_figures(judged.result)
with verdict:
    results.show_verdict(judged.result)
with outcome:
    results.show_evidence(judged.result)
    results.show_tradeoff(judged.result)
    results.show_threshold(judged.result)
results.show_details(judged.result, judged.audit)
