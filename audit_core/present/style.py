"""One colour for each meaning, readable on white and on near-black, and with any colour blindness.

Lines that share a chart differ in their dashes too.
"""

from collections.abc import Mapping
from typing import Any

from audit_core.present.legends import legend

MEASURED = "#2B83C6"  # also the tight method
PAPER = "#009E73"
PROMISED = "#D55E00"
WEAKER = "#CC79A7"  # promises that follow from the one tested
NEUTRAL = "#8A8F98"  # also the table without the target
MEMBER = "#8B6CE0"

METHOD_COLOURS = {"tight": MEASURED, "paper": PAPER}
WITHOUT, WITH = "Target out", "Target in"
SIDE_COLOURS = {WITHOUT: NEUTRAL, WITH: MEMBER}
SOLID, DASHED, DOTTED, DASH_DOT = (1, 0), (7, 4), (2, 3), (8, 3, 2, 3)
# For curves that differ in nothing but their settings.
SERIES = (
    (MEASURED, SOLID),
    (PROMISED, DASHED),
    (PAPER, DASH_DOT),
    (MEMBER, (14, 4)),
    (WEAKER, (4, 2)),
    ("#A68A00", (14, 3, 2, 3, 2, 3)),
)
HEIGHT = 340

Chart = Any  # Altair has a class for each way of composing charts


def colours(field: str, by_name: Mapping[str, str]) -> dict[str, Any]:
    """A Vega-Lite colour channel that paints each value of `field` as `by_name` says, with a legend."""
    scale = {"domain": list(by_name), "range": list(by_name.values())}
    return {"field": field, "type": "nominal", "scale": scale, "legend": legend(list(by_name), marker_rows=1)}


def tip(field: str, title: str, form: str = ".3f") -> dict[str, str]:
    """One line of a Vega-Lite tooltip, for a numeric `field` in the d3 format `form`."""
    return {"field": field, "type": "quantitative", "title": title, "format": form}
