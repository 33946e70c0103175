"""Files that a visitor can take away. Each is made only once its button is pressed."""

import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import streamlit as st

from audit_core.present.saved import Reported
from audit_core.questions.audit.audit import Audit


@dataclass(frozen=True)
class Download:
    """One button, with what makes its file."""

    label: str
    file_name: str
    help: str
    make: Callable[[], str | bytes]


def _picture(result: Reported, form: str, *, log_axes: bool) -> bytes:
    from audit_core.present.pictures import picture

    plots = result.plots()
    _, shown = plots["tradeoff_log"] if log_axes and "tradeoff_log" in plots else next(iter(plots.values()))
    return picture(shown, form)


def _runs_csv(audit: Audit) -> bytes:
    file = io.BytesIO()
    audit.write_runs(file)
    return file.getvalue()


def of_result(result: Reported, *, report_name: str = "report", json_name: str = "result") -> list[Download]:
    """The report and the JSON, which every kind of result has."""
    offline, reopened = "One file that opens offline.", "Saved results reopens it."
    return [
        Download("Report (HTML)", f"tight-audit-{report_name}.html", offline, result.html),
        Download("Result (JSON)", f"tight-audit-{json_name}.json", reopened, result.to_json),
    ]


def of_runs(audit: Audit) -> Download:
    """The runs that an audit judged."""
    return Download(
        "Runs (CSV)", "tight-audit-runs.csv", "The tab Judge recorded runs opens it.", partial(_runs_csv, audit)
    )


def of_main_chart(result: Reported, *, log_axes: bool) -> list[Download]:
    """The first of the result's plots, in each format."""
    words = "The main chart, for slides. Every chart also has a download at its upper right corner."
    draw = partial(_picture, result, log_axes=log_axes)
    return [
        Download(f"Chart ({form.upper()})", f"tight-audit-chart.{form}", words, partial(draw, form))
        for form in ("svg", "png")
    ]


def offer(downloads: Iterable[Download]) -> None:
    """Draw their buttons in a row."""
    with st.container(horizontal=True):
        for each in downloads:
            st.download_button(
                each.label,
                each.make,
                each.file_name,
                help=each.help,
                on_click="ignore",
                icon=":material/download:",
                key=f"download:{each.file_name}",
            )
