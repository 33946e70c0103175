"""What every HTML report is made with. A report has no script and nothing to fetch, so its charts are drawn here."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from audit_core.present.pictures import picture
from audit_core.present.plot import Plot


@cache
def _templates() -> Environment:
    return Environment(loader=PackageLoader("audit_core", "."), autoescape=True, undefined=StrictUndefined)


def render(template: str, **values: Any) -> str:
    """Fill one of this package's templates. Every value is escaped."""
    return _templates().get_template(template).render(**values)


def _svg(plot: Plot, name: str) -> Markup:
    """Matplotlib escapes the labels. Each picture's ids get a prefix, since one page holds several."""
    drawn = picture(plot).decode()
    return Markup(re.sub(r'( id="|href="#|url\(#)', rf"\1{name}-", drawn[drawn.index("<svg") :]))


def pictures(plots: Mapping[str, tuple[str, Plot]]) -> dict[str, Markup]:
    """Each plot as SVG, by its caption."""
    return {caption: _svg(plot, name) for name, (caption, plot) in plots.items()}
