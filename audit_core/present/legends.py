"""Legends that fit their chart, however narrow a browser makes it."""

import json
import textwrap
from collections.abc import Sequence
from typing import Any

_MOST_LETTERS = 36  # on one line of a label
_ROW_PIXELS = 15
_LETTER_PIXELS, _SYMBOL_PIXELS, _AXIS_PIXELS = 6.2, 38, 55


def wrapping_pixels(labels: Sequence[str]) -> int:
    """The height that these labels take beyond one line each."""
    return _ROW_PIXELS * sum(len(textwrap.wrap(label, _MOST_LETTERS)[1:]) for label in labels)


def legend(labels: Sequence[str], marker_rows: int = 0) -> dict[str, Any]:
    """Vega-Lite's settings for an untitled legend above the chart, where it is seen without scrolling.

    Vega neither wraps a legend nor shrinks it. So long labels are broken, and the columns follow the chart's width.
    It leaves room for so many rows of markers' labels.
    """
    lines = {label: textwrap.wrap(label, _MOST_LETTERS) or [""] for label in labels}
    longest = max((len(line) for broken in lines.values() for line in broken), default=0)
    entry_pixels = _SYMBOL_PIXELS + round(_LETTER_PIXELS * longest)
    return {
        "title": None,
        "orient": "top",
        "columns": {"expr": f"max(1, floor(((containerSize()[0] || width) - {_AXIS_PIXELS}) / {entry_pixels}))"},
        "labelExpr": f"{json.dumps(list(lines.values()))}[indexof({json.dumps(list(lines))}, datum.label)]",
        "offset": 6 + _ROW_PIXELS * marker_rows,
        "labelLimit": 0,
        "labelFontSize": 13,
        "columnPadding": 10,
        "rowPadding": 1,
        "symbolOpacity": 1,
    }
