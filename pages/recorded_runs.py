from dataclasses import replace

import streamlit as st

from audit_core.auditing import audit_recorded, recorded_claim
from audit_core.checks import given
from audit_core.observe.runs_file import read_runs
from audit_core.studies.samples import sample_runs
from audit_core.ui import controls, games, results, shell, uploads
from audit_core.ui.audits import Judged
from audit_core.ui.control_kinds import FROM_FILE
from audit_core.ui.text import heading, plain

_STATED = {name: f"file_{name}" for name in ("epsilon", "delta", "claim", "relation")}

shell.enter(__file__)
of_method = ["attack", "threshold", "estimator"] if controls.current("method") == "paper" else ["test"]
values = controls.sidebar(["file_threat", "probe", "method", *of_method], ["file_decimal", "seed"], games.can_be_judged)
heading(
    "Audit runs made anywhere", "Notice what the float probe does: the same runs can pass one attack and fail another."
)
choices, outcome = st.columns(2, gap="medium")
with choices:
    layout = "A `member` column of 0 and 1, and a `score` column, `synthetic_*` and `measured_*` features, or both."
    words, belongings = f"{layout} The file is never written to disk.", [*_STATED.values(), "file_decimal"]
    own = uploads.upload("runs", "Your runs, as CSV", words, uploads.TEXT_ENDINGS, belongings)
    file = own or uploads.Upload("sample-runs.csv", "", sample_runs())
    if not own:
        st.caption(f"Until you upload some, these are simulated runs with a floating-point fault. {layout}")
    decimal = uploads.decimal_mark("file_decimal")
    reading = (file.identity, decimal)
    recorded = uploads.kept("runs", reading, lambda: read_runs(file.data, decimal=decimal))
    stated = ", ".join(f"{name} = {value}" for name, value in recorded.stated.items())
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
    claim, differences = recorded_claim(recorded, **chosen)
    for difference in differences:
        st.warning(plain(difference))
    threat = values["file_threat"]
    settings = {**values, "threat": "hybrid" if threat == "score" else threat}
    analysis = games.analyses_of(settings, probe=values["probe"])[values["method"]]
    use_score = threat == "score" and values["probe"] == "none"

    def judge() -> Judged:
        """Audit the file. The result names it, and warns where the visitor's claim differs from the file's."""
        audit = audit_recorded(recorded, analysis, claim, values["seed"], use_score=use_score)
        origin = given(path=file.name, decimal=decimal or None)
        return Judged(replace(audit, origin=origin, warnings=(*differences, *audit.warnings)))

    judged = uploads.kept("recorded audit", (reading, analysis, claim, values["seed"], use_score), judge)
    results.engine_badge("recorded")
    results.show_figures(judged.record)
with outcome:
    results.show_verdict(judged.record)
    results.show_evidence(judged.record)
    results.show_tradeoff(judged.record)
    results.show_threshold(judged.record)
results.show_details(judged.record, judged.audit)
