"""A Plot: lines on two axes, described once. Browsers get it as Vega-Lite, and files as a picture."""

import json
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from audit_core.present import style
from audit_core.present.legends import legend, wrapping_pixels

Spec = dict[str, Any]
BOLD = 5.0  # wide enough to show on both sides of a line that lies on it
_SOURCE_LETTERS = 58  # as many as fit on a phone
_BETWEEN_PARTS = " · "
_MARKER_LETTER_PIXELS = 6


def rounded(values: ArrayLike) -> list[float]:
    """To five significant digits, which is finer than any screen."""
    return [float(f"{value:.5g}") for value in np.asarray(values, dtype=float).tolist()]


@dataclass(frozen=True)
class Axis:
    """One axis of a Plot. Without a `domain` it fits the data, and without `ticks` the renderer picks them."""

    title: str
    domain: tuple[float, float] | None = None
    log: bool = False
    ticks: Sequence[float] = ()
    form: str = ",~f"  # d3's
    labels: Sequence[str] = ()  # in place of the ticks 0, 1, 2, …


@dataclass(frozen=True)
class Line:
    """A curve with an entry in the legend. With a `dot_size`, an area in square pixels, each point gets a dot."""

    label: str
    x: ArrayLike
    y: ArrayLike
    colour: str
    dash: Sequence[int] = style.SOLID
    width: float = 1.8
    dot_size: int = 0


@dataclass(frozen=True)
class Band:
    """A shaded range from `low` to `high`. If `stepped`, each value holds until the next `x`."""

    x: ArrayLike
    low: ArrayLike
    high: ArrayLike
    colour: str
    stepped: bool = False


@dataclass(frozen=True)
class Marker:
    """A labelled vertical line. `row` lifts the label clear of another's."""

    at: float
    label: str
    colour: str
    dash: Sequence[int] = style.SOLID
    row: int = 0

    def layers(self) -> list[Spec]:
        """The line and its label as two Vega-Lite layers."""
        shared = {"data": {"values": [{"at": self.at, "label": self.label}]}}
        x = {"x": {"field": "at", "type": "quantitative"}}
        rule = {"type": "rule", "color": self.colour, "strokeWidth": 2, "strokeDash": list(self.dash)}
        # Near an edge, a centred label would be cut off.
        place, half = "scale('x', datum.at)", _MARKER_LETTER_PIXELS * len(self.label) / 2
        text = {
            "type": "text",
            "color": self.colour,
            "align": {"expr": f"{place} < {half} ? 'left' : {place} > width - {half} ? 'right' : 'center'"},
            "baseline": "bottom",
            "dy": -3 - 14 * self.row,
            "fontSize": 12,
            "fontWeight": "bold",
        }
        return [
            shared | {"mark": rule, "encoding": x},
            shared | {"mark": text, "encoding": x | {"y": {"value": 0}, "text": {"field": "label"}}},
        ]


@dataclass(frozen=True)
class Plot:
    """Lines, with bands behind them and markers in front, independent of what draws them.

    `source` says where the figures come from, so that a picture of the plot can stand alone. `legend_columns` is for
    pictures; in a browser the legend follows the width.
    """

    x: Axis
    y: Axis
    lines: Sequence[Line]
    bands: Sequence[Band] = ()
    markers: Sequence[Marker] = ()
    legend_columns: int = 3
    source: str = ""

    def spec(self) -> Spec:
        """The plot as Vega-Lite, in plain data: building it through Altair would take most of a what-if's time."""
        place = {"x": _channel("x", self.x), "y": _channel("y", self.y)}
        labels = [line.label for line in self.lines]
        shown = legend(labels, max((marker.row + 1 for marker in self.markers), default=0)) | {
            "symbolType": "stroke",
            "symbolSize": 400,
            "symbolStrokeWidth": 2.5,
        }

        def by_line(values: list[Any], key: Spec | None) -> Spec:
            scale = {"type": "ordinal", "domain": labels, "range": values}
            return {"field": "line", "type": "nominal", "scale": scale, "legend": key}

        colour = {"color": by_line([line.colour for line in self.lines], shown)}
        dashes = {"strokeDash": by_line([list(line.dash) for line in self.lines], shown)}
        widths = {"strokeWidth": by_line([line.width for line in self.lines], None)}
        tips = [
            {"field": "line", "title": "Curve"},
            style.tip("x", self.x.title, ",.4~g"),
            style.tip("y", self.y.title, ".3~g"),
        ]
        layers = [_band_layer(band, place) for band in self.bands]
        rows = [{"line": line.label, "x": rounded(line.x), "y": rounded(line.y)} for line in self.lines]
        curves = [
            {"mark": {"type": "line", "clip": True}, "encoding": place | colour | dashes | widths},
            {"mark": {"type": "circle", "opacity": 0, "size": 90, "clip": True}, "encoding": place | {"tooltip": tips}},
        ]
        layers.append(_flattened(rows) | {"layer": curves})
        for line, row in zip(self.lines, rows, strict=True):
            if line.dot_size:
                mark = {"type": "circle", "color": line.colour, "opacity": 1, "size": line.dot_size}
                layers.append(_flattened([row]) | {"mark": mark, "encoding": place | {"tooltip": tips}})
        return {
            "layer": layers + [layer for marker in self.markers for layer in marker.layers()],
            "height": style.HEIGHT + wrapping_pixels(labels),
            **source_title(self.source),
        }

    def altair(self) -> style.Chart:
        """The plot as an Altair chart, for a notebook to show or change."""
        import altair as alt

        return alt.LayerChart.from_dict(self.spec() | {"width": 420})


def source_lines(source: str) -> list[str]:
    """A chart's source, broken into lines that fit under it: between its parts, unless one alone is too long."""
    lines: list[str] = []
    for part in source.split(_BETWEEN_PARTS):
        if lines and len(lines[-1] + _BETWEEN_PARTS + part) <= _SOURCE_LETTERS:
            lines[-1] += _BETWEEN_PARTS + part
        else:
            lines += textwrap.wrap(part, _SOURCE_LETTERS)
    return lines


def source_title(source: str) -> Spec:
    """The part of a Vega-Lite chart that writes its source under it. Empty if there is no source."""
    if not source:
        return {}
    look = {"orient": "bottom", "anchor": "start", "frame": "bounds", "offset": 4, "fontSize": 11, "fontWeight": 400}
    return {"title": {"text": source_lines(source), **look}}


def _band_layer(band: Band, place: Spec) -> Spec:
    data = _flattened([{"x": rounded(band.x), "y": rounded(band.low), "y2": rounded(band.high)}])
    mark = {
        "type": "area",
        "color": band.colour,
        "opacity": 0.2,
        "clip": True,
        "interpolate": "step-after" if band.stepped else "linear",
    }
    return data | {"mark": mark, "encoding": place | {"y2": {"field": "y2"}}}


def _flattened(rows: Sequence[Mapping[str, Any]]) -> Spec:
    """Data with a list in each field, which the browser unfolds into points. That is far less to send."""
    return {"data": {"values": rows}, "transform": [{"flatten": [key for key in rows[0] if key != "line"]}]}


def _channel(field: str, axis: Axis) -> Spec:
    scale: Spec = {"type": "log", "nice": False} if axis.log else {"zero": field == "y", "nice": field == "y"}
    if axis.domain:
        scale |= {"domain": list(axis.domain), "nice": False, "zero": False}
    ticks: Spec = {"values": list(axis.ticks)} if axis.ticks else {"tickCount": 5}
    ticks |= {"format": axis.form, "labelOverlap": True, "labelSeparation": 6}
    if axis.labels:
        ticks |= {
            "labelExpr": f"{json.dumps(list(axis.labels))}[datum.value]",
            "labelAngle": -50,
            "labelSeparation": 0,
            "labelOverlap": False,
        }
    return {"field": field, "type": "quantitative", "title": axis.title, "scale": scale, "axis": ticks}
