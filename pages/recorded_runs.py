from dataclasses import replace

import streamlit as st

from audit_core.analysis import Analysis
from audit_core.auditing import audit_recorded
from audit_core.files.runs_file import read_runs
from audit_core.privacy.claims import Claim
from audit_core.report import wording
from audit_core.studies.samples import sample_runs
from audit_core.ui import controls, results, shell, uploads
from audit_core.ui.text import heading, plain

shell.enter(__file__)
values = controls.sidebar(["epsilon", "delta", "file_claim", "file_threat", "probe", "method"], ["decimal", "seed"])
heading(
    "Audit runs made anywhere",
    "Notice what the float probe does: the same runs can pass one attack and fail another.",
)

choices, outcome = st.columns(2, gap="medium")
with choices:
    layout = "A `member` column of 0 and 1, and a `score` column, `synthetic_*` and `measured_*` features, or both."
    file = uploads.upload(
        "Your runs, as CSV", f"{layout} The file is never written to disk.", "sample-runs.csv", sample_runs
    )
    if file.is_sample:
        st.caption(
            f"Until you upload some, these are simulated runs at ε = 1, δ = 0.01 with a floating-point fault. {layout}"
        )
    reading = (file.identity, decimal := uploads.decimal_mark())
    recorded = uploads.kept("runs", reading, lambda: read_runs(file.data, decimal=decimal))

    threat = values["file_threat"]
    use_score = threat == "score" and values["probe"] == "none"
    analysis = Analysis(
        threat="hybrid" if threat == "score" else threat, method=values["method"], probe=values["probe"]
    )
    claim = Claim(kind=values["file_claim"], epsilon=values["epsilon"], delta=values["delta"])
    audit = uploads.kept(
        "recorded audit",
        (reading, analysis, claim, values["seed"], use_score),
        lambda: audit_recorded(recorded, analysis, claim, values["seed"], use_score=use_score),
    )
    results.engine_badge("recorded")
    results.show_verdict(audit)
    results.show_figures({"μ_emp": audit})
    st.caption(plain(wording.method(audit)))
with outcome:
    results.show_tradeoff(audit)
    controls.control("axes")
results.show_details(replace(audit, origin={"path": file.name} | ({"decimal": decimal} if decimal else {})))
