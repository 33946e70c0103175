"""One audit on a page: its verdict, its details and the ways to take it away."""

import io

import streamlit as st

from audit_core.auditing import Audit
from audit_core.bounds.verdict import INCONCLUSIVE, VIOLATION, TailEvidence
from audit_core.files.runs_file import write_runs
from audit_core.report import charts, recipe, records, wording
from audit_core.report.html import audit_html
from audit_core.ui import controls
from audit_core.ui.text import bullets, plain, shared_chart

_ENGINE_BADGES = {
    "simulated": "Simulated engine: no dpmm code ran",
    "dpmm": "dpmm engine: its real calibration, counting and noise",
    "recorded": "Recorded runs",
}


def engine_badge(engine: str) -> None:
    st.badge(
        _ENGINE_BADGES[engine],
        color="blue" if engine == "dpmm" else "gray",
        help=f"This is evidence about {wording.engine_evidence(engine)}.",
    )


def verdict_box(verdict: str, words: str) -> None:
    """Never green: no audit shows that a generator is safe."""
    box = {VIOLATION: st.error, INCONCLUSIVE: st.warning}.get(verdict, st.info)
    box(f"**{wording.VERDICT_TITLES[verdict]}.** {plain(words)}")


def show_verdict(audit: Audit, *, playing: bool = False) -> None:
    if playing:
        st.info(f"**Provisional.** {plain(wording.headline(audit))} The verdict comes at the end.")
    elif audit.verdict.outcome in (VIOLATION, INCONCLUSIVE):
        reasons = [
            wording.verdict_sentence(audit),
            *map(str, audit.verdict.evidence),
            wording.headline(audit),
        ]
        verdict_box(audit.verdict.outcome, " ".join(reasons))
    else:
        verdict_box(audit.verdict.outcome, f"{wording.headline(audit)} {wording.above_implied(audit)}")


def show_figures(measured: dict[str, Audit]) -> None:
    claim = next(iter(measured.values())).claim
    with st.container(horizontal=True):
        for label, audit in measured.items():
            st.metric(
                label,
                f"{audit.mu_emp:.3f}",
                help=plain(f"A lower bound on the leak. {wording.method(audit)}"),
            )
        st.metric(
            "Implied μ",
            f"{claim.mu_implied:.3f}",
            help="What the generator's accounting allows: (ε, δ) → ρ → μ.",
        )
        st.metric("Direct μ", f"{claim.mu_direct:.3f}", help="What (ε, δ) would allow without the detour through ρ.")


def show_tradeoff(audit: Audit, notice: str = "") -> None:
    log_axes = controls.current("axes") == "log"
    st.markdown(
        f"**{'Higher' if log_axes else 'Lower'} is leakier.** {notice}",
        help=(
            "Each point is one threshold of the attack. The band holds the attack's true curve everywhere at once, "
            "with 90% confidence. No attack may cross the claim's curve."
        ),
    )
    shared_chart(
        audit,
        f"log axes {log_axes}",
        lambda: charts.tradeoff_chart(audit, log_axes=log_axes),
        "The measured tradeoff curve and the theoretical ones",
    )
    for item in audit.verdict.evidence:
        if isinstance(item, TailEvidence) and not log_axes:
            where = "left edge, which log axes spread out" if item.side == "above" else "right edge"
            st.caption(f"The evidence lies in a tail of the scores, at the chart's {where}.")


def show_details(audit: Audit) -> None:
    for note in wording.notes(audit):
        if note != wording.above_implied(audit):
            st.caption(plain(note))
    meaning, gaps = st.columns(2)
    with meaning:
        st.subheader("What it means", anchor=False)
        promise = f"The advertised (ε, δ) is {wording.advertised(audit)}."
        bullets(filter(None, (wording.verdict_sentence(audit), promise, *wording.risk(audit), wording.power(audit))))
    with gaps:
        st.subheader("What was not tested", anchor=False)
        bullets(wording.not_tested(audit))
    _show_take_away(audit)


def _runs_csv(audit: Audit) -> str:
    assert audit.runs
    write_runs(file := io.StringIO(), audit.runs, audit.attack.scores if audit.attack else None)
    return file.getvalue()


def _show_take_away(audit: Audit) -> None:
    st.subheader("Take it away", anchor=False)
    downloads = (
        ("Report (HTML)", "report.html", "text/html", "One file that opens offline.", lambda: audit_html(audit)),
        ("Result (JSON)", "result.json", "application/json", "Every figure and setting.",
         lambda: records.to_json(records.audit_record(audit))),
        ("Runs (CSV)", "runs.csv", "text/csv", "One row for each run.", lambda: _runs_csv(audit)),
    )  # fmt: skip
    with st.container(horizontal=True):
        for label, name, mime, words, make in downloads if audit.runs else downloads[:2]:
            st.download_button(
                label,
                make,
                f"tight-audit-{name}",
                mime,
                help=words,
                on_click="ignore",
                icon=":material/download:",
            )
    command, python = st.tabs(["Command", "Python"])
    command.code(recipe.audit_command(audit), language="bash", wrap_lines=True)
    python.code(recipe.audit_python(audit), language="python")
