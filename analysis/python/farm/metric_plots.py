"""Figures of the metrics of cells. Their means, intervals and verdicts come from `farm compare`."""

import textwrap
from dataclasses import replace
from typing import Any, Literal

import numpy
import pandas
from matplotlib import colors, rc_context
from matplotlib.artist import setp
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.transforms import Bbox

from farm.labels import Caption, Key, metric_caption, plain
from farm.panels import (
    DOUBTS,
    NO_VERDICT,
    STYLE,
    Line,
    Panels,
    doubts,
    draw_intervals,
    keys_along,
    plain_log_ticks,
    suits_log,
)
from farm.program import FarmError
from farm.results import Results, Value, Where

_ESTIMATE = ["mean", "mean_low", "mean_high"]
_MOST_TICKS = 8
_MOST_BANDS = 4  # More would blur into one; the whiskers remain.


def _means(results: Results, metric: str, where: Where | None) -> tuple[pandas.DataFrame, Caption]:
    """A row for each cell, with its mean and interval in the caption's unit."""
    table = results.compare(metric or (), where=where)
    caption = metric_caption(table)
    table[_ESTIMATE] /= caption.unit_size
    return table, caption


def _fit_scale(axes: Axes, side: Literal["x", "y"], table: pandas.DataFrame) -> bool:
    """Makes an axis logarithmic if the means call for it, and says whether they did."""
    if not suits_log(table["mean"]):
        return False
    # An interval that reaches down to zero runs off the axis.
    least = max(table[_ESTIMATE].min().min(), table["mean"].min() / 3)
    limits = (least / 1.3, table[_ESTIMATE].max().max() * 1.3)
    axes.set(**{f"{side}scale": "log", f"{side}lim": limits})
    plain_log_ticks(axes.xaxis if side == "x" else axes.yaxis, limits)
    return True


def _mark(axes: Axes, doubt: str, x: Any, y: Any, **style: Any) -> None:
    if len(x):
        axes.plot(x, y, **DOUBTS[doubt], **style)
        axes.plot([], [], **DOUBTS[doubt], color="0.3", label=doubt)


def _mark_doubts(axes: Axes, line: Line, x: pandas.Series, y: pandas.Series) -> None:
    for doubt in DOUBTS:
        marked = (doubts(line.rows) == doubt) & x.notna() & y.notna()
        _mark(axes, doubt, x[marked], y[marked], color=line.colour)


def _draw_against(axes: Axes, line: Line, x: pandas.Series, joined: bool, banded: bool) -> None:
    rows = line.rows.loc[x.sort_values().index]
    mean, low, high = (rows[column] for column in _ESTIMATE)
    if x.isna().all():  # A policy that lacks the option is the same at every value of it.
        axes.axhline(mean.iloc[0], color=line.colour, linestyle="--", lw=1, label=line.label)
        if low.notna().all():
            axes.axhspan(low.iloc[0], high.iloc[0], color=line.colour, alpha=0.1, lw=0)
        if line.doubt and mean.notna().all():
            label = f"{line.label} ({line.doubt})"
            axes.text(0.01, mean.iloc[0], label, transform=axes.get_yaxis_transform(), va="bottom", size="x-small")
        return
    axes.plot(x[rows.index], mean, **line.marked, linestyle="-" if joined else "")
    if joined and banded:
        axes.fill_between(x[rows.index], low, high, color=line.colour, alpha=0.12, lw=0)
    draw_intervals(axes.vlines, x[rows.index], low, high, color=line.colour, lw=0.7)
    _mark_doubts(axes, line, x, line.rows["mean"])


def _is_geometric(values: list[float]) -> bool:
    """Whether rising values stand much more evenly on a logarithmic axis."""
    if len(values) < 3 or values[0] <= 0:
        return False
    linear, log = (numpy.diff(places).min() / numpy.ptp(places) for places in (numpy.array(values), numpy.log(values)))
    return bool(log > 2 * linear)


def _tick_values(axes: Axes, key: Key, table: pandas.DataFrame) -> bool:
    """Puts the key's values on the x axis, and says whether that is logarithmic."""
    values = key.values(table)
    log = key.is_number(table) and _is_geometric(values)
    if log:
        axes.set_xscale("log")
        axes.minorticks_off()
    if not key.is_number(table):
        axes.set_xticks(range(len(values)), [plain(key.text(value)) for value in values])
        axes.set_xlim(-0.5, len(values) - 0.5)
        return False
    places = numpy.log(values) if log else numpy.array(values)
    ticks = [0]
    for index, place in enumerate(places):
        if place - places[ticks[-1]] > (places[-1] - places[0]) / _MOST_TICKS:
            ticks.append(index)
    axes.set_xticks([values[index] for index in ticks], [key.text(values[index]) for index in ticks])
    return log


def _slant_crowded_ticks(figure: Figure) -> None:
    """Slants the x ticks if they would run into one another, and makes room for that."""
    first = figure.axes[0]
    texts = first.get_xticklabels()
    longest = 0.062 * max(len(text.get_text()) + 1 for text in texts)  # In inches.
    if longest * len(texts) > first.get_position().width * figure.get_figwidth():
        for axes in figure.axes:
            setp(axes.get_xticklabels(), rotation=35, ha="right", rotation_mode="anchor")
        figure.set_figheight(figure.get_figheight() + 0.5 * longest * first.get_gridspec().nrows)


def _add_strip(panels: Panels, share: float) -> None:
    """Keeps that share of each panel's height, at the top and off the scale, for the crosses of withheld figures."""
    axes = panels.figure.axes[0]
    limits, scale = axes.get_ylim(), axes.yaxis.get_transform()
    axes.set_yticks([tick for tick in axes.get_yticks() if limits[0] <= tick <= limits[1]])
    low, high = scale.transform(numpy.array(limits))
    top = scale.inverted().transform(numpy.array([low + (high - low) / (1 - share)]))[0]
    axes.set_ylim(limits[0], top)
    for each in panels.figure.axes:
        each.axhspan(limits[1], top, color="0.94", lw=0, zorder=0)


def _default_x(results: Results) -> str:
    keys = [key for key in results.keys if key != "policy"]
    if not keys:
        raise FarmError("no key but the policy is swept; plots.ratios compares policies")
    return "load" if "load" in keys else keys[0]


@rc_context(STYLE)
def metric_against(
    results: Results, metric: str = "", x: str = "", *, along: str | None = None, where: Where | None = None
) -> Figure:
    """A metric's mean against a swept key or option, by default the load, with 95% intervals.

    A cross marks a saturated cell, and stands at the top if its figure is withheld.
    """
    x = results.column_of(x or _default_x(results))
    if x == "policy" or (along and x == results.column_of(along)):
        raise FarmError(f'"{x}" cannot both have the x axis and tell the lines apart')
    table, caption = _means(results, metric, where)
    panels = Panels(results, table, along, free=[x])
    key = panels.keys[x]
    joined, values = key.is_number(table), key.values(table)
    if not values:
        raise FarmError(f"none of the chosen policies has the option {key.dotted}")
    places = key.of(table) if joined else key.of(table).map(values.index, na_action="ignore").astype(float)
    withheld = table["saturated"] & table["mean"].isna()
    most_withheld = 0
    for (axes,), lines in panels.draw():
        top, stack = axes.get_xaxis_transform(), 0
        dotted = [] if joined else [line.label for line in lines if places[line.rows.index].notna().any()]
        shifts = {label: 0.6 * ((index + 0.5) / len(dotted) - 0.5) for index, label in enumerate(dotted)}
        for line in lines:
            at = places[line.rows.index] + shifts.get(line.label, 0)
            _draw_against(axes, line, at, joined, banded=len(lines) <= _MOST_BANDS)
            if len(over := at[withheld[at.index]]):
                over = over if over.notna().all() else places.dropna().unique()
                _mark(axes, "saturated", over, [0.97 - 0.045 * stack] * len(over), color=line.colour, transform=top)
                stack += 1
        most_withheld = max(most_withheld, stack)
    x_log, y_log = _tick_values(axes, key, table), _fit_scale(axes, "y", table)
    if most_withheld:
        _add_strip(panels, min(0.02 + 0.045 * most_withheld, 0.6))
    _slant_crowded_ticks(panels.figure)
    return panels.finish(key.title(x_log), caption.title(y_log))


def _draw_change(axes: Axes, line: Line, y: int, column: str, unit: float) -> None:
    row = line.rows.iloc[0]
    if pandas.isna(row[column]) or row["scale"] != column:
        reason = row["reason"] or ("" if pandas.isna(row["ci_low"]) else "as a difference")
        words = f"{row['verdict']} ({reason})" if reason else row["verdict"]
        style = {"ha": "center", "va": "center", "color": "0.35", "size": "small", "bbox": {"color": "white", "pad": 1}}
        axes.text(0.5, y, words, transform=axes.get_yaxis_transform(), in_layout=False, **style)
        return
    decided = row["verdict"] not in ("undecided", "none", "saturated")
    axes.plot([row["ci_low"] / unit, row["ci_high"] / unit], [y, y], color=line.colour)
    axes.plot(row[column] / unit, y, **line.marked, ms=4.5, markerfacecolor=line.colour if decided else "white")
    if not decided:
        axes.plot([], [], "s", color="0.3", markerfacecolor="white", label=NO_VERDICT)
    if line.doubt:
        _mark(axes, line.doubt, [row[column] / unit], [y], color=line.colour)


@rc_context(STYLE)
def ratios(
    results: Results,
    metric: str = "",
    *,
    along: str | None = None,
    baseline: Value | None = None,
    where: Where | None = None,
) -> Figure:
    """Each policy's ratio to the baseline, or its difference, with the 95% interval. A hollow mark is undecided."""
    along = along or results.compared_key
    table = results.compare(metric or (), along=keys_along(results, along)[0], baseline=baseline, where=where)
    panels = Panels(results, table, along)
    if len(panels.labels) < 2:
        raise FarmError(f"there is no second {along} to compare with; choose another key with along=")
    caption = metric_caption(table)
    against = table["baseline"].iloc[0]
    if table["baseline"].nunique() > 1:  # Another stands in where the study's baseline did not run.
        against = "each panel's baseline"
    elif (key := panels.keys[keys_along(results, along)[0]]).is_number(table):
        own = key.of(table)[table["verdict"] == "baseline"]
        against = key.phrase(own.iloc[0] if len(own) else against)
    column = "ratio" if table["ratio"].notna().any() or table["difference"].isna().all() else "difference"
    if column == "ratio":
        caption = Caption(f"{caption.words}: ratio to {against}")
    else:
        unit = "percentage points" if caption.unit == "%" else caption.unit
        caption = replace(caption, words=f"{caption.words}: difference from {against}", unit=unit)
    for (axes,), lines in panels.draw(height=0.35 + 0.2 * len(panels.labels)):
        axes.axvline(1 if column == "ratio" else 0, color="0.3", lw=0.8, zorder=1)
        axes.grid(False, axis="y")
        for line in lines:
            _draw_change(axes, line, panels.labels.index(line.label), column, caption.unit_size)
    axes.set_yticks(range(len(panels.labels)), panels.labels)
    axes.set_ylim(len(panels.labels) - 0.5, -0.5)
    if column == "ratio":
        axes.set_xscale("log")
        plain_log_ticks(axes.xaxis, axes.get_xlim())
    return panels.finish(caption.title(log=column == "ratio"), legend=False)


def _cell_text(row: pandas.Series, doubt: str) -> str:
    if pandas.isna(row["mean"]):
        return doubt or "no value"
    decimals = max(0, 2 - int(numpy.floor(numpy.log10(abs(row["mean"]) or 100))))
    mean, low, high = (f"{row[column]:.{decimals}f}" for column in _ESTIMATE)
    return "\n".join(filter(None, [mean, f"[{low}, {high}]" * bool(pandas.notna(row["mean_low"])), doubt]))


def _span(values: list[Any], value: Any) -> tuple[int, int]:
    """The first place and the size of a cell. A policy that lacks the option is the same at every value of it."""
    return (0, len(values)) if pandas.isna(value) else (values.index(value), 1)


@rc_context(STYLE)
def heat_map(results: Results, metric: str = "", *, x: str, y: str, where: Where | None = None) -> Figure:
    """A metric's mean and its 95% interval over two swept keys, with a panel for each policy unless that is one."""
    x, y = results.column_of(x), results.column_of(y)
    if x == y:
        raise FarmError(f'a heat map needs two keys, and both are "{x}"')
    table, caption = _means(results, metric, where)
    panels = Panels(results, table, None, free=[x, y], lines=False)
    across, up = panels.keys[x], panels.keys[y]
    columns, rows = across.values(table), up.values(table)
    if not (columns and rows):
        raise FarmError(f"none of the chosen policies has the option {(up if columns else across).dotted}")
    log = suits_log(table["mean"])
    known = table["mean"].dropna() if table["mean"].notna().any() else pandas.Series([0, 1])
    shades = ScalarMappable((colors.LogNorm if log else colors.Normalize)(known.min(), known.max()), "viridis")
    texts = {index: _cell_text(row, doubts(table.loc[[index]]).iloc[0]) for index, row in table.iterrows()}
    letters = len(columns) * (1.5 + max(len(part) for text in texts.values() for part in text.split("\n")))
    size = min(6, 700 / letters)  # In points, so that one panel fits the page.
    for (axes,), (line,) in panels.draw(0.3 + 0.36 * len(rows), most_columns=int(numpy.clip(120 // letters, 1, 4))):
        for index, mean in line.rows["mean"].items():
            (left, width), (low, height) = _span(columns, across.of(table)[index]), _span(rows, up.of(table)[index])
            colour = colors.to_rgba("0.93") if pandas.isna(mean) else shades.to_rgba(mean)
            axes.add_patch(Rectangle((left, low), width, height, facecolor=colour, edgecolor="white"))
            ink = "black" if numpy.dot(colour[:3], [0.3, 0.59, 0.11]) > 0.5 else "white"
            axes.text(left + width / 2, low + height / 2, texts[index], ha="center", va="center", color=ink, size=size)
        axes.grid(False)
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
    for axis, key, values in [(axes.xaxis, across, columns), (axes.yaxis, up, rows)]:
        axis.set_ticks(numpy.arange(len(values)) + 0.5, [plain(key.text(value)) for value in values])
    axes.set(xlim=(0, len(columns)), ylim=(0, len(rows)) if up.is_number(table) else (len(rows), 0))
    height = panels.figure.get_figheight()
    _slant_crowded_ticks(panels.figure)
    bar = panels.figure.colorbar(shades, ax=panels.figure.axes, aspect=9 * height, pad=0.02)
    bar.set_label(plain(textwrap.fill(caption.title(log), int(12 * height))))
    if log:
        plain_log_ticks(bar.ax.yaxis, known)
    return panels.finish(across.title(), up.title(), legend=False)


def _annotate_apart(values: list[tuple[Axes, tuple[float, float], str, str]]) -> None:
    """Writes each text, in its colour, beside its point, unless another text stands there."""
    taken: list[Bbox] = []
    for axes, point, text, colour in values:
        axes.autoscale_view()
        corner, scale = axes.transData.transform(point), axes.figure.dpi / 72
        box = Bbox.from_bounds(*corner, 4 * len(text) * scale, 6 * scale)
        if not box.count_overlaps(taken):
            taken.append(box)
            axes.annotate(
                text, point, (3, 3), textcoords="offset points", size="x-small", color=colour, in_layout=False
            )


@rc_context(STYLE)
def trade_off(
    results: Results,
    x: str,
    y: str,
    *,
    through: str | None = None,
    along: str | None = None,
    where: Where | None = None,
) -> Figure:
    """One metric against another, with the 95% intervals of both.

    A line joins a policy's cells over the values of the key `through`, by default its one swept option.
    """
    (xs, x_caption), (ys, y_caption) = _means(results, x, where), _means(results, y, where)
    first, *options = keys_along(results, along)
    free = [results.column_of(through)] if through else options if first == "policy" and len(options) == 1 else []
    if first in free:
        raise FarmError(f'"{first}" cannot both run along the lines and tell them apart')
    panels = Panels(results, ys, along, free=free)
    key = panels.keys[free[0]] if free else None
    values = []
    for (axes,), lines in panels.draw(height=2.1):
        missing: dict[str, list[str]] = {"saturated": [], "no value": []}
        for line in lines:
            order = line.rows.index
            if key and key.is_number(ys):
                order = key.of(line.rows).sort_values().index
            across, up = xs.loc[order], ys.loc[order]
            axes.plot(across["mean"], up["mean"], **line.marked, lw=0.9, linestyle="-" if key else "")
            draw_intervals(
                axes.hlines, up["mean"], across["mean_low"], across["mean_high"], color=line.colour, lw=0.6, alpha=0.6
            )
            draw_intervals(
                axes.vlines, across["mean"], up["mean_low"], up["mean_high"], color=line.colour, lw=0.6, alpha=0.6
            )
            _mark_doubts(axes, line, xs["mean"][line.rows.index], line.rows["mean"])
            for index in order:
                value = key.of(ys)[index] if key else numpy.nan
                text = plain(key.text(value)) if key and pandas.notna(value) else ""
                point = (xs["mean"][index], ys["mean"][index])
                if numpy.isnan(point).any():
                    why = "saturated" if ys["saturated"][index] else "no value"
                    missing[why].append(f"{line.label} at {text}" if text else line.label)
                elif text:
                    values.append((axes, point, text, line.colour))
        panels.name_below(axes, missing)
    x_log, y_log = _fit_scale(axes, "x", xs), _fit_scale(axes, "y", ys)
    if key:
        _annotate_apart(values)
        panels.remarks.append(f"beside the points: {key.title()}")
    return panels.finish(x_caption.title(x_log), y_caption.title(y_log))
