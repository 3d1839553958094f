"""The figures of a grid: ablation bars, heat maps and curves. No window and no global state are used."""

import math
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from gpm.errors import InputError
from gpm.experiments.report.grid import Grid, Key, describe
from gpm.experiments.report.tables import cell, speedups, times
from gpm.experiments.text import figure, spell

# No name is read as a formula, and a PDF embeds TrueType fonts, as publishers ask.
STYLE: Any = {"text.parse_math": False, "pdf.fonttype": 42, "font.size": 9, "axes.titlesize": 9}
BLUE, GREY, ORANGE = "#0072b2", "#999999", "#e69f00"
PANELS_ACROSS = 2


def draw(grid: Grid, kind: str, title: str, baseline: Key | None, x: str | None, folder: Path) -> Path:
    """Write the figure as PNG and PDF, and return the path of the first."""
    with matplotlib.rc_context(STYLE):
        page = _bars(grid, baseline) if kind == "bars" else _heatmap(grid) if kind == "heatmap" else _curve(grid, x)
        page.suptitle(title, wrap=True)
        page.savefig(folder / f"{kind}.png", dpi=130)
        page.savefig(folder / f"{kind}.pdf", metadata={"CreationDate": None})
    return folder / f"{kind}.png"


def _panels(grid: Grid, height: float) -> tuple[Figure, list]:
    """A panel for each row."""
    across = min(PANELS_ACROSS, len(grid.rows))
    down = math.ceil(len(grid.rows) / across)
    page = Figure(figsize=(1.6 + 3.6 * across, 0.7 + height * down), layout="constrained")
    panels = [page.add_subplot(down, across, n + 1) for n in range(len(grid.rows))]
    for axes, row in zip(panels, grid.rows, strict=True):
        axes.set_title(grid.row_name(row))
    return page, panels


def _bars(grid: Grid, baseline: Key | None) -> Figure:
    """The time by column, with the range of the samples, and the speed-up if there is a baseline."""
    page, panels = _panels(grid, 0.7 + 0.26 * len(grid.columns))
    ratios = {} if baseline is None else speedups(grid, baseline)
    for number, (axes, row) in enumerate(zip(panels, grid.rows, strict=True)):
        good = {column: record for column in grid.columns if (record := grid.timed(row, column))}
        medians = {column: grid.time.value(record) for column, record in good.items()}
        low, high = min(medians.values(), default=1), max((max(grid.time.samples(r)) for r in good.values()), default=1)
        if high > 50 * low:
            axes.set(xscale="log", xlim=(low / 3, high * (high / low) ** 0.55))
            _plain_ticks(axes.xaxis, high / low)
        else:
            axes.set_xlim(0, 1.5 * high)
            axes.locator_params("x", nbins=5)
        for place, column in enumerate(grid.columns):
            if column in good:
                value, samples = medians[column], grid.time.samples(good[column])
                colour = ORANGE if value == low else GREY if column == baseline else BLUE
                axes.barh(place, value, color=colour, xerr=[[value - min(samples)], [max(samples) - value]])
                gain = f" ({times(ratios[row, column])})" if (row, column) in ratios and column != baseline else ""
                axes.text(max(samples), place, f" {figure(value)}{gain}", va="center", size=8)
            elif record := grid.cells.get((row, column)):
                axes.text(axes.get_xlim()[0], place, f" {cell(record, grid.time)}", va="center", style="italic", size=8)
        names = [grid.column_name(column) if number % PANELS_ACROSS == 0 else "" for column in grid.columns]
        axes.set_yticks(range(len(names)), names)
        axes.set_ylim(len(names) - 0.4, -0.6)
        axes.spines[["top", "right"]].set_visible(False)
    gains = "" if baseline is None else f", with the speed-up over {grid.column_name(baseline)}"
    page.supxlabel(grid.time.title + gains, size=9)
    return page


def _heatmap(grid: Grid) -> Figure:
    """The time over two swept fields, shaded by its distance from the panel's best."""
    if len(grid.column_fields) != 2:
        raise InputError(f"a heat map needs two column fields, and this report has {len(grid.column_fields)}")
    down, across = (list(dict.fromkeys(values)) for values in zip(*grid.columns, strict=True))
    page, panels = _panels(grid, 0.9 + 0.42 * len(down))
    values = [
        np.array([[grid.time.value(r) if (r := grid.timed(row, (y, x))) else np.nan for x in across] for y in down])
        for row in grid.rows
    ]
    slowdowns = [value / np.nanmin(value, initial=np.inf) for value in values]
    scale = LogNorm(1, np.nanmax(slowdowns, initial=2))
    for axes, row, value, slowdown in zip(panels, grid.rows, values, slowdowns, strict=True):
        image = axes.imshow(slowdown, norm=scale, cmap="YlOrBr", aspect="auto")
        for (y, x), time in np.ndenumerate(value):
            if record := grid.cells.get((row, (down[y], across[x]))):
                text = (
                    figure(time)
                    if grid.timed(row, (down[y], across[x]))
                    else cell(record, grid.time).replace(" ", "\n")
                )
                colour = "white" if slowdown[y, x] > scale.inverse(0.65) else "black"
                weight = "bold" if slowdown[y, x] == 1 else "normal"
                axes.text(x, y, text, ha="center", va="center", color=colour, weight=weight, size=8)
        axes.set_xticks(range(len(across)), map(spell, across))
        axes.set_yticks(range(len(down)), map(spell, down))
        axes.set(ylabel=grid.column_fields[0], xlabel=grid.column_fields[1])
    _plain_ticks(page.colorbar(image, ax=panels, label="over the best").ax.yaxis, scale.vmax or 1)
    page.supxlabel(f"Cells show {grid.time.title}.", size=9)
    return page


def _curve(grid: Grid, x: str | None) -> Figure:
    """The time against a setting, or against the graph's edges with one line for each family of graphs."""
    x = x or "edges"
    fields = grid.row_fields + grid.column_fields
    if x != "edges" and not any(type(record.settings.get(x)) in (int, float) for record in grid.records):
        raise InputError(f"a curve's x must be edges or a setting that is a number, not {x!r}")
    lines: dict[str, list[Any]] = defaultdict(list)
    for row, column in ((row, column) for row in grid.rows for column in grid.columns):
        if record := grid.timed(row, column):
            line = {name: value for name, value in zip(fields, row + column, strict=True) if name != x}
            position = record.graph.get("edges") if x == "edges" else record.settings.get(x)
            if x == "edges" and "data" in line:
                line["data"] = family[1] if (family := re.fullmatch(r"([a-z]+)-\d+", line["data"])) else None
            if type(position) in (int, float):
                samples = grid.time.samples(record)
                point = (position, grid.time.value(record), min(samples), max(samples))
                lines[describe(list(line), tuple(line.values()))].append(point)
    page = Figure(figsize=(7, 3.8), layout="constrained")
    axes = page.add_subplot(xlabel=x, ylabel=grid.time.title, yscale="log")
    handles = []
    for number, points in enumerate(lines.values()):
        at, value, low, high = np.array(sorted(points)).T
        handles.append(axes.errorbar(at, value, [value - low, high - value], marker="os^vD"[number % 5], markersize=4))
    positions = sorted({point[0] for points in lines.values() for point in points})
    if positions and (x == "edges" or positions[-1] > 50 * positions[0] > 0):
        axes.set_xscale("log")
        _plain_ticks(axes.xaxis, positions[-1] / max(positions[0], 1))
    else:
        axes.set_xticks(positions)
    _plain_ticks(axes.yaxis, axes.get_ylim()[1] / axes.get_ylim()[0])
    axes.grid(alpha=0.3)
    if any(lines):
        axes.legend(handles, list(lines), loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return page


def _plain_ticks(axis: matplotlib.axis.Axis, span: float) -> None:
    """Label a logarithmic axis with ordinary numbers."""
    axis.set_major_locator(LogLocator(subs=(1,) if span > 50 else (1, 2, 5)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}" if value >= 10 else f"{value:.3g}"))
    axis.set_minor_formatter(NullFormatter())
