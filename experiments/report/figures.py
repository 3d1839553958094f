"""Drawing a chart at the size at which it will be printed. No window and no global state are used.

Series differ in hatching or in marker and dashes as well as in colour, so a figure can be read in grey.
"""

import math
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, FuncFormatter, LogLocator, NullFormatter

from gpm.experiments.files import write_text
from gpm.experiments.records import Status
from gpm.experiments.report.charts import Chart, Point
from gpm.experiments.report.formats import escape_latex, latex_label
from gpm.experiments.report.layout import WIDTHS, Layout
from gpm.experiments.text import figure, printable

STYLE: Any = {
    "text.parse_math": False,  # No name is read as a formula.
    "pdf.fonttype": 42,  # Publishers ask for embedded fonts, and refuse matplotlib's default, Type 3.
    **dict.fromkeys(("font.size", "axes.titlesize", "figure.labelsize"), 8),
    **dict.fromkeys(("xtick.labelsize", "ytick.labelsize", "legend.fontsize"), 7),
    **dict.fromkeys(("axes.linewidth", "hatch.linewidth", "patch.linewidth"), 0.5),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "legend.frameon"), False),
    "axes.axisbelow": True,
    "errorbar.capsize": 1.5,
    "lines.markeredgewidth": 0.7,
    "lines.linewidth": 1,
    "lines.markersize": 3.5,
}
# Okabe and Ito's colours, which the colour-blind can tell apart. The cycles differ in length, so pairs seldom repeat.
FILLS = ("#dddddd", "#0072b2", "#e69f00", "#56b4e9", "#d55e00", "#f0e442", "#009e73")
HATCHES = ("", "", "/////", "....", "xxxxx", "\\\\\\\\\\", "----", "++++", "oo")
INKS = ("#0072b2", "#d55e00", "#009e73", "#000000", "#cc79a7", "#e69f00", "#56b4e9")
MARKERS, DASHES = "os^vDP<>", ("-", "--", ":", "-.")
LETTER = 0.06  # The width of a letter of 7 points, in inches.
LOG_SPAN = 30  # An axis is logarithmic if its largest value is so many times its smallest.


def draw(chart: Chart, layout: Layout, folder: Path, label: str) -> Path:
    """Write the figure as PNG, as PDF and as a LaTeX float, and return the path of the first."""
    with matplotlib.rc_context(STYLE):
        page = _Page(chart, layout).figure
        page.savefig(folder / f"{chart.name}.png", dpi=200)
        page.savefig(folder / f"{chart.name}.pdf", metadata={"CreationDate": None})
    kind = "figure*" if page.get_figwidth() > 1.2 * WIDTHS["column"] else "figure"
    lines = [
        f"\\begin{{{kind}}}[tp]",
        r"\centering",
        rf"\resizebox{{\ifdim\width>\linewidth\linewidth\else\width\fi}}{{!}}{{\includegraphics{{{chart.name}.pdf}}}}",
        f"\\caption{{{escape_latex(chart.caption)}}}" + latex_label("fig", label),
        f"\\end{{{kind}}}",
    ]
    write_text(folder / f"{chart.name}.tex", "\n".join(lines) + "\n")
    return folder / f"{chart.name}.png"


class _Page:
    """One figure: a panel for each of a chart's, with shared labels and one legend."""

    def __init__(self, chart: Chart, layout: Layout) -> None:
        self.chart = chart
        panels, self.xs = _distinct(p.panel for p in chart.points), _distinct(p.x for p in chart.points)
        self.series = _distinct(p.series for p in chart.points if p.samples or chart.kind != "phases")
        samples = [sample for point in chart.points for sample in point.samples]
        self.low, self.high = min(samples), max(samples)
        wide_span = chart.kind != "phases" and self.high > LOG_SPAN * self.low > 0
        self.log = self.high > 0 and (layout.scale == "log" if layout.scale else wide_span)
        self.legend: dict[str, Any] = {}

        least_width, panel_height = self._panel_size()
        width = layout.width or ("column" if least_width * len(panels) <= WIDTHS["column"] - 0.4 else "page")
        inches = WIDTHS[width] if isinstance(width, str) else width
        down = math.ceil(len(panels) / max(int((inches - 0.4) / least_width), 1))
        across = math.ceil(len(panels) / down)
        self.panel_width = (inches - 0.5) / across
        entry = 0.45 + LETTER * max(map(len, [*self.series, "timeout"]))
        legend_rows = math.ceil((len(self.series) + (chart.kind == "curve")) / max(int(inches / entry), 1))
        height = 0.35 + panel_height * down + (0.15 * legend_rows if chart.kind != "heatmap" else 0)
        self.figure = Figure(figsize=(inches, layout.height or height), layout="constrained")

        shared = None
        for number, panel in enumerate(panels):
            axes = self.figure.add_subplot(down, across, number + 1, sharey=shared)
            shared = shared or axes
            axes.set_title(_wrapped(panel, self.panel_width / 1.15))
            getattr(self, f"_{chart.kind}")(axes, [point for point in chart.points if point.panel == panel])
            axes.tick_params(labelleft=number % across == 0)
        self._label_axes(shared if len(panels) == 1 else None)
        if len(self.legend) > 1 or any(self.legend):
            names = [
                *(name for name in self.series if name),
                *(name for name in self.legend if name not in self.series),
            ]
            handles, columns = [self.legend[name] for name in names], math.ceil(len(names) / legend_rows)
            options = {"ncols": columns, "columnspacing": 1, "handletextpad": 0.4, "borderaxespad": 0.1}
            self.figure.legend(handles, list(map(printable, names)), loc="outside upper center", **options)

    def _panel_size(self) -> tuple[float, float]:
        """The least width at which a panel can be read, and its height, in inches."""
        xs, series = len(self.xs), len(self.series)
        if self.chart.kind == "curve":
            return 1.3, 1.55
        if self.chart.kind == "heatmap":
            return 0.5 + 0.36 * xs, 0.45 + 0.24 * series
        if self.chart.kind == "phases":
            return 2.6, 0.45 + 0.17 * xs
        return max(0.1 * xs * (series + 1), 1.1), 1.5 + min(0.5 * LETTER * max(map(len, self.xs)), 0.9)

    def _label_axes(self, only: Axes | None) -> None:
        chart = self.chart
        x, y = {"phases": (chart.quantity, ""), "heatmap": (chart.x_label, chart.series_label)}.get(
            chart.kind, (chart.x_label, chart.quantity)
        )
        y = _wrapped(y, 0.62 * self.figure.get_figheight())
        if only:
            only.set(xlabel=x, ylabel=y)
        for text, label in ((x, self.figure.supxlabel), (y, self.figure.supylabel)) if not only else ():
            if text:
                label(text)
        if chart.kind == "heatmap":
            title = _wrapped(chart.quantity, 0.62 * self.figure.get_figheight())
            bar = self.figure.colorbar(self.figure.axes[0].images[0], ax=self.figure.axes, label=title, pad=0.02)
            self._ticks(bar.ax.yaxis)

    def _bars(self, axes: Axes, points: Sequence[Point]) -> None:
        """Grouped bars. A timeout is an empty bar that reaches the top, and any failure is named where its bar is."""
        self._value_axis(axes, from_zero=True)
        step = 0.8 / len(self.series)
        for point in points:
            number = self.series.index(point.series)
            x = self.xs.index(point.x) - 0.4 + (number + 0.5) * step
            self.legend[point.series] = Patch(**_fill(number))
            if point.samples:
                spread = _spread([point]) if len(point.samples) > 1 else None
                axes.bar(x, point.value, step, yerr=spread, error_kw={"elinewidth": 0.7}, **_fill(number))
            elif point.failure:
                upright: dict[str, Any] = {"transform": axes.get_xaxis_transform()}
                if point.failure == Status.TIMEOUT:
                    axes.bar(x, 1, step, fill=False, linestyle="--", **upright)
                axes.text(x, 0.03, point.failure, rotation=90, ha="center", va="bottom", size=6, **upright)
        crowded = LETTER * max(map(len, self.xs)) > 0.95 * self.panel_width / len(self.xs)
        slant: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
        axes.set_xticks(range(len(self.xs)), self.xs, **slant)
        axes.set_xlim(-0.55, len(self.xs) - 0.45)
        if self.chart.shows == "speedup":
            axes.axhline(1, color="black", linewidth=0.5, zorder=0.9)

    def _curve(self, axes: Axes, points: Sequence[Point]) -> None:
        """A line for each series, which a failure breaks. The failure is the series' marker, empty, at the top edge."""
        self._value_axis(axes, from_zero=False)
        for number, name in enumerate(self.series):
            line = sorted((point for point in points if point.series == name), key=lambda point: point.x)
            style: dict[str, Any] = {"color": _cycle(INKS, number), "marker": _cycle(MARKERS, number)}
            self.legend[name] = Line2D([], [], linestyle=_cycle(DASHES, number), **style)
            values = [point.value if point.samples else np.nan for point in line]
            if line:
                axes.errorbar([p.x for p in line], values, _spread(line), linestyle=_cycle(DASHES, number), **style)
            for point in (point for point in line if point.failure):
                top: dict[str, Any] = {"transform": axes.get_xaxis_transform(), "clip_on": False}
                axes.plot(point.x, 1, markerfacecolor="none", markersize=6, **style, **top)
                mark = "x" if point.failure == Status.TIMEOUT else "_"
                axes.plot(point.x, 1, marker=mark, color="black", **top)
                key = "timeout" if point.failure == Status.TIMEOUT else "failed"
                self.legend[key] = Line2D([], [], marker=mark, color="black", linestyle="")
        first, last = min(self.xs), max(self.xs)
        if last > 10 * first > 0:
            axes.set_xscale("log")
            axes.xaxis.set_major_locator(LogLocator(subs=(1,) if last > 30 * first else (1, 2, 5), numticks=6))
            axes.xaxis.set_minor_formatter(NullFormatter())
        else:
            axes.set_xticks(sorted(self.xs)[:: math.ceil(len(self.xs) * 0.15 / self.panel_width)])
        axes.xaxis.set_major_formatter(EngFormatter(sep="") if last >= 1e4 else FuncFormatter(_plain))
        axes.update_datalim([(first, 1), (last, 1)], updatey=False)
        axes.autoscale_view(scaley=False)

    def _heatmap(self, axes: Axes, points: Sequence[Point]) -> None:
        """Cells on one scale for all panels, with the best of each panel in bold."""
        medians = [point.value for point in self.chart.points if point.samples]
        least = min((value for value in medians if value > 0), default=1)
        scale = LogNorm(least, max(medians)) if self.log else Normalize(min(medians), max(medians))
        image = np.full((len(self.series), len(self.xs)), np.nan)
        measured = [point.value for point in points if point.samples]
        best = self.chart.best(measured) if self.chart.best and measured else None
        for point in points:
            y, x = self.series.index(point.series), self.xs.index(point.x)
            style: dict[str, Any] = {"size": 5, "style": "italic"}
            text = point.failure.replace(" of ", " of\n")
            if point.samples:
                image[y, x], text = point.value, figure(point.value)
                dark = point.value > scale.inverse(0.65)
                style = {
                    "size": 6,
                    "color": "white" if dark else "black",
                    "weight": 700 if point.value == best else 400,
                }
            axes.text(x, y, text, ha="center", va="center", **style)
        axes.imshow(image, norm=scale, cmap="YlOrBr", aspect="auto", interpolation="none")
        axes.set_xticks(range(len(self.xs)), self.xs)
        axes.set_yticks(range(len(self.series)), self.series)

    def _phases(self, axes: Axes, points: Sequence[Point]) -> None:
        """A bar for each job, with its phases laid end to end."""
        ends = dict.fromkeys(self.xs, 0.0)
        for point in sorted(points, key=lambda point: self.series.index(point.series) if point.samples else 0):
            y = self.xs.index(point.x)
            if point.samples:
                fill = _fill(self.series.index(point.series))
                self.legend[point.series] = axes.barh(y, point.value, 0.7, ends[point.x], **fill)
                ends[point.x] += point.value
            else:
                axes.text(0.01, y, point.failure, va="center", size=6, transform=axes.get_yaxis_transform())
        axes.set_yticks(range(len(self.xs)), self.xs)
        axes.set(ylim=(len(self.xs) - 0.5, -0.5), xscale="log" if self.log else "linear")
        axes.set_xlim(None if self.log else 0, 1.03 * max(ends.values()) or 1)

    def _value_axis(self, axes: Axes, from_zero: bool) -> None:
        if self.log:
            least = min(sample for point in self.chart.points for sample in point.samples if sample > 0)
            axes.set(
                yscale="log", ylim=(least / (2 if from_zero else 1.5), self.high * (2 + self.high / least) ** 0.12)
            )
        else:
            axes.set_ylim(min(0, 1.1 * self.low), max(1.12 * self.high, 0) or 1)
        self._ticks(axes.yaxis)
        axes.grid(axis="y", color="#dddddd", linewidth=0.4)

    def _ticks(self, axis: matplotlib.axis.Axis) -> None:
        if self.log:
            axis.set_major_locator(LogLocator(subs=(1,) if self.high > LOG_SPAN * self.low else (1, 2, 5), numticks=9))
            axis.set_minor_formatter(NullFormatter())
        long = self.high >= 1e5 or (self.log and 0 < self.low < 1e-3)
        axis.set_major_formatter(FuncFormatter(_scientific if long else _plain))


def _plain(value: float, _: Any) -> str:
    return f"{value:,g}"


def _scientific(value: float, _: Any) -> str:
    digits, _, power = f"{value:.2e}".partition("e")
    raised = str(int(power)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return f"{float(digits):g}×10{raised}".removeprefix("1×") if value else "0"


def _fill(number: int) -> dict[str, Any]:
    return {"facecolor": _cycle(FILLS, number), "hatch": _cycle(HATCHES, number), "edgecolor": "black"}


def _spread(points: Sequence[Point]) -> np.ndarray:
    """How far each point's samples reach below and above its median."""
    return np.array([(p.value - min(p.samples), max(p.samples) - p.value) if p.samples else (0, 0) for p in points]).T


def _wrapped(text: str, inches: float) -> str:
    return textwrap.fill(printable(text), max(int(inches / LETTER), 8), break_on_hyphens=False, break_long_words=False)


def _cycle(choices: Sequence[str], number: int) -> Any:
    return choices[number % len(choices)]


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(values))
