"""The report of a check: one HTML file with no script, nothing to fetch and no value of any table."""

from audit_core.report import check_records
from audit_core.report.html import _svg, _templates
from audit_core.report.records import Record


def check_html(record: Record) -> str:
    """The verdict, the charts and the rows most at risk."""
    pictures = {caption: _svg(plot, name) for name, (caption, plot) in check_records.plots_of(record).items()}
    template = _templates().get_template("check.html.j2")
    return template.render(result=record, title=check_records.title(record), pictures=pictures, checks=check_records)
