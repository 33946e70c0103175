"""Any result as one HTML file that opens offline."""

from markupsafe import Markup

from audit_core.report import (
    check_records,
    hunt_records,
    ledgers,
    plan_charts,
    plan_words,
    recipe,
    reviews,
    saved,
    surveys,
    text,
)
from audit_core.report.records import Record, figures
from audit_core.report.rendering import pictures, render
from audit_core.report.wording import VERDICT_TITLES

# For each kind of result with a verdict on code: the whole report, and the part that can stand in another page.
_TEMPLATES = {
    saved.AUDIT: ("report.html.j2", "summary.html.j2"),
    saved.HUNT: ("report.html.j2", "summary.html.j2"),
    saved.TRACE: ("trace.html.j2", "trace_summary.html.j2"),
    saved.REVIEW: ("review.html.j2", "review_summary.html.j2"),
}


def report_html(record: Record, *, brief: bool = False) -> str:
    """`brief` gives the verdict, the figures and one chart, to stand in another page."""
    kind = saved.kind_of(record)
    if kind == saved.PLAN:
        sections = _plan_sections(record)
        return str(sections) if brief else render("plan.html.j2", result=record, title="a plan", sections=sections)
    if kind == saved.CHECK:
        drawn, title = pictures(saved.plots_of(record)), check_records.title(record)
        return render("check.html.j2", result=record, title=title, pictures=drawn, checks=check_records)
    plots = saved.plots_of(record["trace"] if kind == saved.REVIEW else record)
    whole, summary = _TEMPLATES[kind]
    return render(
        summary if brief else whole,
        result=record,
        title=VERDICT_TITLES[record["verdict"]],
        figures=figures,
        pictures=pictures(dict(list(plots.items())[: 1 if brief else None])),
        python=recipe.python(record),
        text=text,
        hunts=hunt_records,
        ledgers=ledgers,
        reviews=reviews,
        plan_sections=_plan_sections,
    )


def _plan_sections(record: Record) -> Markup:
    """The risk and the accuracy, which stand in a plan's report and in a review's."""
    drawn = pictures(plan_charts.plots_of(record))
    return Markup(render("plan_sections.html.j2", plan=record, words=plan_words, pictures=drawn))


def survey_html(record: Record) -> str:
    """The table of a survey, and every row's findings."""
    return render("survey.html.j2", result=record, title="a survey of libraries", surveys=surveys)
