"""One HTML file with no script and nothing to fetch: the charts are drawn here, as SVG."""

import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from audit_core.report import hunt_records, ledgers, recipe, saved, surveys, text
from audit_core.report.pictures import picture
from audit_core.report.plot import Plot
from audit_core.report.records import Record, figures
from audit_core.report.wording import VERDICT_TITLES

# For each kind of result: the whole report, and the part that can stand in another page.
_TEMPLATES = {
    saved.AUDIT: ("report.html.j2", "summary.html.j2"),
    saved.HUNT: ("report.html.j2", "summary.html.j2"),
    saved.TRACE: ("trace.html.j2", "trace_summary.html.j2"),
}


@cache
def _templates() -> Environment:
    return Environment(loader=PackageLoader("audit_core.report", "."), autoescape=True, undefined=StrictUndefined)


def _svg(plot: Plot, name: str) -> Markup:
    """Matplotlib escapes the labels. Each picture's ids get a prefix, since one page holds several."""
    drawn = picture(plot).decode()
    return Markup(re.sub(r'( id="|href="#|url\(#)', rf"\1{name}-", drawn[drawn.index("<svg") :]))


def report_html(record: Record, *, brief: bool = False) -> str:
    """`brief` gives the verdict, the figures and one chart, to stand in another page."""
    plots = list(saved.plots_of(record).items())[: 1 if brief else None]
    whole, summary = _TEMPLATES[saved.kind_of(record)]
    return (
        _templates()
        .get_template(summary if brief else whole)
        .render(
            result=record,
            title=VERDICT_TITLES[record["verdict"]],
            figures=figures,
            pictures={caption: _svg(plot, name) for name, (caption, plot) in plots},
            python=recipe.python(record),
            text=text,
            hunts=hunt_records,
            ledgers=ledgers,
        )
    )


def survey_html(record: Record) -> str:
    """The table of a survey, and every row's findings."""
    return (
        _templates()
        .get_template("survey.html.j2")
        .render(result=record, title="a survey of libraries", surveys=surveys)
    )
