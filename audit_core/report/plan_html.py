"""A plan as HTML: a report of its own, or the sections that stand in another."""

from markupsafe import Markup

from audit_core.report import plan_charts, plan_words
from audit_core.report.html import _svg, _templates
from audit_core.report.records import Record


def plan_sections(record: Record) -> Markup:
    """The risk and the accuracy, each under an h2, with charts and tables. They need the style of page.html.j2."""
    pictures = {caption: _svg(plot, f"plan-{name}") for name, (caption, plot) in plan_charts.plots_of(record).items()}
    template = _templates().get_template("plan_sections.html.j2")
    return Markup(template.render(plan=record, words=plan_words, pictures=pictures))


def plan_html(record: Record) -> str:
    """One file that opens offline."""
    template = _templates().get_template("plan.html.j2")
    return template.render(result=record, title="a plan", sections=plan_sections(record))
