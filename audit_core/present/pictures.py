"""A Plot as SVG, PNG or PDF.

Matplotlib draws it. Vega's own renderer is a JavaScript engine that reserves more address space than shared hosts
allow, and ends the process where it cannot.
"""

import io
import threading

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from audit_core.present.plot import Plot, source_lines

_SETTINGS = {
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,
    "svg.hashsalt": "-",
}
_drawing = threading.Lock()  # Matplotlib's settings are global


def picture(plot: Plot, form: str = "svg") -> bytes:
    """The bytes of a file in the format `form`: "svg", "png" or "pdf". Any thread may call it."""
    with _drawing, matplotlib.rc_context(_SETTINGS):  # type: ignore[arg-type]
        figure = Figure(figsize=(5.2, 4.6), layout="constrained")
        axes = figure.subplots()
        for band in plot.bands:
            axes.fill_between(
                band.x,
                band.low,
                band.high,
                color=band.colour,
                alpha=0.2,
                linewidth=0,
                step="post" if band.stepped else None,
            )
        for line in plot.lines:
            dashes = (0, [length / line.width for length in line.dash]) if line.dash[-1] else "-"
            dots = {"marker": "o", "markersize": line.dot_size**0.5 * 0.7} if line.dot_size else {}
            axes.plot(
                line.x,
                line.y,
                label=line.label,
                color=line.colour,
                linewidth=line.width * 0.75,
                linestyle=dashes,
                **dots,
            )
        for marker in plot.markers:
            axes.axvline(marker.at, color=marker.colour)
            axes.text(
                marker.at,
                1.01 + 0.05 * marker.row,
                marker.label,
                color=marker.colour,
                ha="center",
                transform=axes.get_xaxis_transform(),
            )
        for name, axis, drawn in (("x", plot.x, axes.xaxis), ("y", plot.y, axes.yaxis)):
            axes.set(**{f"{name}label": axis.title, f"{name}scale": "log" if axis.log else "linear"})
            if axis.ticks:
                drawn.set_ticks(axis.ticks)
            if axis.domain:
                axes.set(**{f"{name}lim": axis.domain})
            drawn.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
            if axis.labels:
                drawn.set_ticklabels(axis.labels, rotation=35, ha="right")
            drawn.set_minor_locator(NullLocator())
        axes.grid(alpha=0.25)
        if plot.source:
            figure.suptitle("\n".join(source_lines(plot.source)), fontsize="medium")
        figure.legend(loc="outside lower center", ncols=min(2, plot.legend_columns), frameon=False, handlelength=3)
        # None leaves an entry out, so that the same plot always gives the same SVG.
        metadata = dict.fromkeys(["Date", "Creator", "Type", "Format"]) if form == "svg" else None
        file = io.BytesIO()
        figure.savefig(file, format=form, dpi=200, metadata=metadata)
    return file.getvalue()
