"""Figures of what runs record beside their metrics: jobs, histograms and series.

The replication is the unit: a curve is the mean of the replications' own curves, with a 95% band at each point.
"""

from collections.abc import Callable
from functools import cache

import numpy
import pandas
from matplotlib import rc_context, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from farm.labels import Caption, time_unit, whole_time
from farm.panels import DOUBTS, STYLE, Line, Panels, draw_intervals, plain_log_ticks, suits_log
from farm.program import FarmError
from farm.results import Results, Where

HISTOGRAM_AXES = {
    "fragmentation": ("free GPU capacity that the typical request cannot use (%)", "time"),
    "free_gpus_per_node": ("idle GPUs on a node", "nodes"),
    "free_share_per_gpu": ("free share of a partly used GPU (%)", "GPUs"),
}
"""What each histogram's bins are, and what it counts."""

_TIME_TICKS = [0.001, 1, 10, 60, 600, 3600, 6 * 3600, 86400, 7 * 86400, 30 * 86400, 365 * 86400]
_MOST_STEPS = 500


def _slowdown(jobs: pandas.DataFrame) -> pandas.Series:
    completion = jobs["end"] - jobs["arrival"]
    return (completion / (completion - jobs["wait"]).clip(lower=10)).clip(lower=1)


_DERIVED: dict[str, tuple[Caption, Callable[[pandas.DataFrame], pandas.Series]]] = {
    "jct": (Caption("completion time", "s"), lambda jobs: jobs["end"] - jobs["arrival"]),
    "slowdown": (Caption("slowdown"), _slowdown),
}
"""What `jct_mean` and `slowdown_mean` are the means of. The file has no column for them."""


@cache
def _critical_t(count: int) -> float:
    """Student's two-sided 95% point. With t = sqrt(n - 1) tan(a), the density of a is cos(a)^(n - 2)."""
    angles = numpy.linspace(0, numpy.pi / 2, 20_001)
    mass = numpy.append(0, numpy.cumsum(numpy.cos((angles[1:] + angles[:-1]) / 2) ** (count - 2)))
    return float(numpy.sqrt(count - 1) * numpy.tan(numpy.interp(0.95, mass / mass[-1], angles)))


def _mean_curve(percents: pandas.DataFrame) -> tuple[pandas.Series, pandas.Series, pandas.Series]:
    """From a row for each replication: the mean of each column, and the ends of its interval.

    The interval is that of a share in `farm compare` (`mean_with_interval`). Plain Student's is too short in a tail.
    """
    mean, counts = percents.mean(), percents.count()
    reach = percents.sem() * counts.map(lambda count: _critical_t(count) if count > 1 else numpy.nan)
    skew = ((percents - mean) ** 3).mean() / percents.std(ddof=0) ** 3
    presumed_skew = 4 * percents.std() / mean.where(mean <= 50, mean - 100)
    skews = pandas.DataFrame([skew, presumed_skew]).replace([numpy.nan, numpy.inf, -numpy.inf], 0)
    below, above = (reach * (1 + side.clip(lower=0) / counts**0.5) for side in (-skews.min(), skews.max()))
    return mean, (mean - below).clip(lower=0), (mean + above).clip(upper=100)


def _draw_curve(axes: Axes, line: Line, percents: pandas.DataFrame, steps: bool = False) -> pandas.Series:
    """The columns are named by their place on the x axis. Gives the mean."""
    mean, low, high = _mean_curve(percents.dropna(axis="columns", how="all"))
    axes.plot(mean.index, mean, **line.dashed, drawstyle="steps-post" if steps else "default")
    axes.fill_between(mean.index, low, high, color=line.colour, alpha=0.15, lw=0, step="post" if steps else None)
    return mean


def _name_doubts(panels: Panels, axes: Axes, lines: list[Line]) -> None:
    groups = {doubt: [line.label for line in lines if line.doubt == doubt] for doubt in DOUBTS}
    # Such jobs flatter a curve: the one kind ends early, and the other is not in it.
    for column, words in [("jobs_killed", "over 1% killed"), ("jobs_rejected", "over 1% rejected")]:
        lost = [
            line for line in lines if column in line.rows and line.rows[column].sum() > line.rows["jobs"].sum() / 100
        ]
        groups[words] = [line.label for line in lost]
    panels.name_below(axes, groups)


def _tick_times(axes: Axes, least: float, most: float) -> None:
    """On a logarithmic axis, with each tick's unit."""
    ticks = [time for time in _TIME_TICKS if least <= time <= most]
    sparse = [time for time in ticks if time in (0.001, 1, 60, 3600, 86400, 30 * 86400)]
    ticks = sparse if len(sparse) > 2 else ticks
    axes.set_xticks(ticks, [whole_time(time) for time in ticks])
    axes.xaxis.set_minor_locator(ticker.NullLocator())


def _cdf_figure(
    panels: Panels, caption: Caption, shares_of: Callable[[Line], pandas.DataFrame], y_label: str, steps: bool
) -> Figure:
    """`shares_of` gives a line's cumulative percentages, a row for each run. Saturated cells are left out."""
    ends: list[float] = []
    for (axes,), lines in panels.draw():
        for line in lines:
            if line.doubt != "saturated" and not (shares := shares_of(line).dropna()).empty:
                mean = _draw_curve(axes, line, shares, steps)
                inner = mean.index[(mean.index > 0) & (mean > 0.1) & (mean.shift(fill_value=0) < 99.9)]
                ends += [inner.min(), inner.max()] if len(inner) else []
        _name_doubts(panels, axes, lines)
    axes.set_ylim(top=101.5)
    log = suits_log(ends)
    if log:
        limits = (min(ends) / (1.2 if steps else 1), max(ends) * 1.5)
        axes.set(xscale="log", xlim=limits)
        if caption.unit == "s":
            _tick_times(axes, *limits)
            caption = Caption(caption.words)
        else:
            plain_log_ticks(axes.xaxis, limits)
    elif caption.unit == "s":
        name, size = time_unit(most := 1.05 * max(ends, default=1))
        ticks = ticker.MaxNLocator(5).tick_values(0, most / size)
        axes.set_xticks(ticks * size, [f"{tick:g}" for tick in ticks])
        axes.set_xlim(0, most)
        caption = Caption(caption.words, name)
    return panels.finish(caption.title(log), y_label)


@rc_context(STYLE)
def wait_cdf(results: Results, *, along: str | None = None, where: Where | None = None) -> Figure:
    """The share of jobs that waited less than a time. It needs no recorded jobs, and is exact at every bin's edge."""
    counts = results.histogram("wait")
    shares = 100 * counts.cumsum(axis="columns").div(counts.sum(axis="columns"), axis="index")
    shares = shares.set_axis(counts.columns.right, axis="columns").iloc[:, :-1]  # The last bin has no upper edge.
    panels = Panels(results, results.select(where), along)
    return _cdf_figure(
        panels, Caption("wait", "s"), lambda line: shares.loc[line.rows.index], "jobs that waited less (%)", steps=False
    )


def _job_quantity(results: Results, name: str) -> tuple[pandas.Series, Caption]:
    """For each measured job that has it, by its run."""
    jobs = results.jobs[results.jobs["measured"] == 1].set_index("run")
    if name in _DERIVED:
        caption, derive = _DERIVED[name]
        return derive(jobs).dropna(), caption
    numbers = [column for column in jobs.select_dtypes("number") if column != "measured"]
    if name not in numbers:
        raise FarmError(f'jobs have no quantity "{name}"; choose from: {", ".join([*_DERIVED, *numbers])}')
    words, units = name.replace("_", " ").replace("gpu", "GPU"), results.quantity(name, "jobs").units
    return jobs[name].dropna(), Caption(words, "" if units in words else units)


@rc_context(STYLE)
def cdf(results: Results, quantity: str = "jct", *, along: str | None = None, where: Where | None = None) -> Figure:
    """The share of measured jobs up to each value of `jct`, `slowdown` or a column of `results.jobs`."""
    values, caption = _job_quantity(results, quantity)
    runs = results.select(where)
    runs = runs[runs.index.isin(values.index)]
    if runs.empty:
        raise FarmError(f'no recorded job of these runs has a value for "{quantity}"')
    by_run = {run: numpy.sort(some.to_numpy()) for run, some in values.groupby(level=0)}

    def shares_of(line: Line) -> pandas.DataFrame:
        samples = [by_run[run] for run in line.rows.index]
        pooled = numpy.sort(numpy.concatenate(samples))
        chosen = pooled[numpy.linspace(0, len(pooled) - 1, min(len(pooled), _MOST_STEPS)).round().astype(int)]
        # The value just before each keeps the foot of every step in its place.
        points = numpy.union1d(chosen, numpy.nextafter(chosen.astype(float), -numpy.inf))
        return pandas.DataFrame([100 * one.searchsorted(points, "right") / len(one) for one in samples], columns=points)

    return _cdf_figure(Panels(results, runs, along), caption, shares_of, "cumulative share of jobs (%)", steps=True)


def _is_fill(runs: pandas.DataFrame) -> bool:
    return "mode" in runs and bool(runs["mode"].eq("fill").all())


def _bin_places(name: str, bins: pandas.IntervalIndex) -> pandas.Series:
    """The middles of the bars, by their bins."""
    if name == "free_gpus_per_node":
        return pandas.Series(bins.mid - 0.5, index=bins)
    middles = pandas.Series(100 * bins.mid, index=bins)
    return middles.iloc[1:-1] if name == "free_share_per_gpu" else middles  # Full and idle GPUs would dwarf the rest.


@rc_context(STYLE)
def histogram(
    results: Results, name: str = "fragmentation", *, along: str | None = None, where: Where | None = None
) -> Figure:
    """`fragmentation`, `free_gpus_per_node` or `free_share_per_gpu`: a row of bars for each policy, on one scale."""
    if name not in HISTOGRAM_AXES:
        raise FarmError(f'cannot draw the histogram "{name}"; choose from: {", ".join(HISTOGRAM_AXES)}')
    runs, counts = results.select(where), results.histogram(name)
    shares = 100 * counts.div(counts.sum(axis="columns"), axis="index").loc[runs.index]
    places = _bin_places(name, counts.columns)
    step = places.diff().median() if len(places) > 1 else 1
    tallest = max(
        _mean_curve(cell[places.index])[2].fillna(cell.mean()).max() for _, cell in shares.groupby(runs["cell"])
    )
    scale = next((top for top in (1, 2, *range(5, 100, 5)) if tallest <= top), 100)
    pitch = 1.35 * scale
    panels = Panels(results, runs, along)
    for (axes,), lines in panels.draw(height=0.3 + max(0.9, 0.45 * len(panels.labels))):
        for line in lines:
            base = -pitch * panels.labels.index(line.label)
            mean, low, high = (part[places.index] for part in _mean_curve(shares.loc[line.rows.index]))
            axes.bar(places, mean, 0.9 * step, base, color=line.colour, alpha=0.8, label=line.label)
            draw_intervals(axes.vlines, places, base + low, base + high, color="0.15", lw=0.6)
            axes.axhline(base, color="0.5", lw=0.5)
            notes = [line.doubt]
            if name == "free_share_per_gpu":
                full, *_, idle = shares.loc[line.rows.index].mean()
                notes.append(f"full {full:.0f}%, idle {idle:.0f}%")
            style = {"ha": "right", "va": "top", "size": "x-small", "color": line.colour, "in_layout": False}
            axes.text(
                0.93, base + 0.95 * scale, "; ".join(filter(None, notes)), transform=axes.get_yaxis_transform(), **style
            )
        axes.spines["left"].set_visible(False)
        axes.tick_params(axis="y", which="both", length=0)
    bases = -pitch * numpy.arange(len(panels.labels))
    axes.set_yticks(bases + scale, [f"{scale}%"] * len(bases))
    axes.set_yticks(bases + 0.4 * scale, panels.labels, minor=True)
    axes.set_ylim(bases[-1], pitch)
    for any_axes in panels.figure.axes:
        any_axes.tick_params(axis="y", which="major", labelsize="xx-small", labelcolor="0.4")
    axes.xaxis.set_major_locator(ticker.MaxNLocator(5, integer=True, steps=[1, 2, 4, 5, 10]))
    axes.set_xlim(places.iloc[0] - step / 2, places.iloc[-1] + step / 2)
    bins, counted = HISTOGRAM_AXES[name]
    if counted == "time" and _is_fill(runs):
        counted = "arrivals"
    return panels.finish(bins, f"share of the {counted} (%)", legend=False)


@rc_context(STYLE)
def allocation(results: Results, *, along: str | None = None, where: Where | None = None) -> Figure:
    """Of a fill: the GPUs allocated as requests arrive, and how far that falls short of a perfect packing."""
    runs = results.select(where)
    if not _is_fill(runs):
        raise FarmError("allocation curves need workload.mode: fill")
    allocated = 100 * results.series("gpu_utilization")
    shortfall = (numpy.minimum(allocated.columns.to_numpy(), 100) - allocated).clip(lower=0)
    panels = Panels(results, runs, along)
    for (whole, lost), lines in panels.draw(height=1.4, stacked=2, share="row"):
        for line in lines:
            _draw_curve(whole, line, allocated.loc[line.rows.index])
            _draw_curve(lost, line, shortfall.loc[line.rows.index])
        if whole.get_subplotspec().is_first_col():
            whole.set_ylabel("GPUs allocated\n(% of capacity)")
            lost.set_ylabel("shortfall\n(% of capacity)")
    return panels.finish("GPUs requested (% of capacity)")


@rc_context(STYLE)
def over_time(
    results: Results, replication: int = 0, *, along: str | None = None, where: Where | None = None
) -> Figure:
    """The queue and the GPUs in use through one replication, in which all policies met the same jobs."""
    runs = results.select(where)
    runs = runs[runs["replication"] == replication]
    if runs.empty:
        raise FarmError(f"no run of replication {replication} finished")
    times, queue, used = (results.series(name) for name in ("time", "queue_length", "gpu_utilization"))
    name, unit = time_unit(times.loc[runs.index].max(axis="columns").median())
    panels = Panels(results, runs, along)
    for (top, bottom), lines in panels.draw(height=1.1, stacked=2, share="none"):
        for line in lines:
            run = line.rows.index[0]
            top.plot(times.loc[run] / unit, queue.loc[run], **line.dashed, lw=1)
            bottom.plot(times.loc[run] / unit, 100 * used.loc[run], **line.dashed, lw=1)
        _name_doubts(panels, bottom, lines)
        top.tick_params(labelbottom=False)
        top.set_ylim(0, max(1, top.get_ylim()[1]))
        bottom.set_ylim(0, 103)
        if top.get_subplotspec().is_first_col():
            top.set_ylabel("jobs waiting")
            bottom.set_ylabel("GPUs in use (%)")
    return panels.finish(f"time since measuring began ({name})")
