"""One HTML file with no script and nothing to fetch: the charts are drawn here, as SVG."""

import vl_convert
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from audit_core.auditing import Audit
from audit_core.report import charts, recipe, style
from audit_core.report.records import audit_record
from audit_core.report.wording import VERDICT_TITLES


def _svg(chart: style.Chart) -> Markup:
    # These charts hold numbers and our own labels only, so their markup is trusted.
    return Markup(vl_convert.vegalite_to_svg(chart.properties(width=360, height=300).to_json(), allowed_base_urls=[]))


def audit_html(audit: Audit) -> str:
    figures = {}
    if audit.bound:
        band = f"The band holds everywhere at once with {100 * audit.analysis.confidence:.6g}% confidence."
        figures[f"The tradeoff curve. Lower is leakier. {band}"] = _svg(charts.tradeoff_chart(audit))
        figures["The same on log axes, where a rare leak shows. Higher is leakier."] = _svg(
            charts.tradeoff_chart(audit, log_axes=True)
        )
        if cut := audit.bound.cut:
            figures["The choice of threshold."] = _svg(charts.threshold_chart(cut))
    templates = Environment(loader=PackageLoader("audit_core.report", "."), autoescape=True, undefined=StrictUndefined)
    return templates.get_template("report.html.j2").render(
        **audit_record(audit),
        title=VERDICT_TITLES[audit.verdict.outcome],
        figures=figures,
        python=recipe.audit_python(audit),
    )
