"""One colour for each meaning, readable on white and on near-black, and with any colour blindness.

Lines that share a chart differ in their dashes too.
"""

from collections.abc import Mapping
from typing import Any

import altair as alt

MEASURED = "#2B83C6"  # also the tight method
PAPER = "#C98A00"
PROMISED = "#D55E00"
ZCDP = "#009E73"
APPROX = "#CC79A7"
NEUTRAL = "#8A8F98"  # also the table without the target
MEMBER = "#8B6CE0"
METHOD_COLOURS = {"tight": MEASURED, "paper": PAPER}
WITHOUT, WITH = "Target out", "Target in"
SIDE_COLOURS = {WITHOUT: NEUTRAL, WITH: MEMBER}

SOLID, DASHED, DOTTED, DASH_DOT = [1, 0], [7, 4], [2, 3], [8, 3, 2, 3]
HEIGHT = 370

Chart = Any  # Altair has a class for each way of composing charts
Lines = Mapping[str, tuple[str, list[int]]]


def legend(columns: int = 2, **settings: Any) -> alt.Legend:
    return alt.Legend(title=None, orient="bottom", columns=columns, labelLimit=220, **settings)


def colours(field: str, by_name: Mapping[str, str], columns: int = 2) -> alt.Color:
    scale = alt.Scale(domain=list(by_name), range=list(by_name.values()))
    return alt.Color(f"{field}:N", scale=scale, legend=legend(columns, symbolOpacity=1))


def line_styles(lines: Lines, columns: int = 2) -> dict[str, Any]:
    """Encodings that draw the field `line` with these colours and dashes, under one legend."""
    names, shared = list(lines), legend(columns, symbolType="stroke", symbolSize=400, symbolStrokeWidth=2.5)
    inks, dashes = zip(*lines.values(), strict=True)
    return {
        "color": alt.Color("line:N", scale=alt.Scale(domain=names, range=list(inks)), legend=shared),
        "strokeDash": alt.StrokeDash("line:N", scale=alt.Scale(domain=names, range=list(dashes)), legend=shared),
    }


def tip(field: str, title: str, form: str = ".3f") -> alt.Tooltip:
    return alt.Tooltip(f"{field}:Q", title=title, format=form)


def marker(value: float, label: str, colour: str, dash: list[int] = SOLID) -> Chart:
    """A labelled vertical line."""
    base = alt.Chart(alt.Data(values=[{"at": value, "label": label}])).encode(x="at:Q")  # type: ignore[no-untyped-call]
    rule = base.mark_rule(color=colour, strokeWidth=2, strokeDash=dash).encode(tooltip=[tip("at", label, ".4g")])
    text = base.mark_text(color=colour, baseline="bottom", dy=-3, fontSize=12, fontWeight="bold")
    return rule + text.encode(text="label:N", y=alt.value(0))
