"""Figures for a paper. Each has a panel for every scenario that `where` keeps, and a line for every policy, or for
every value of the key `along`. Intervals and verdicts come from `farm compare`.
"""

import numpy
import pandas
from matplotlib import rc_context, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from farm.panels import STYLE, Line, Panels, in_units, keys_along, time_unit
from farm.program import FarmError
from farm.results import Results, Value, Where

_TIME_TICKS = {1: "1 s", 60: "1 min", 3600: "1 h", 86400: "1 d", 30 * 86400: "30 d"}
HISTOGRAM_AXES = {
    "fragmentation": ("share of the free GPUs that the typical request cannot use", "share of the time (%)"),
    "free_gpus_per_node": ("idle GPUs on a node", "share of the nodes (%)"),
    "free_share_per_gpu": ("free share of a GPU", "share of the GPUs (%)"),
}


def _plain_log_ticks(axis: ticker.TickHelper, decades: float) -> None:
    steps = (1,) if decades > 2.5 else (1, 3) if decades > 1.4 else (1, 2, 5)
    axis.set_major_locator(ticker.LogLocator(subs=steps) if decades > 0.7 else ticker.MaxNLocator(4))
    axis.set_major_formatter(ticker.StrMethodFormatter("{x:,g}"))
    axis.set_minor_locator(ticker.NullLocator())


def _decades(values: pandas.Series) -> float:
    """How many powers of ten the values span; none if they do not suit a logarithmic axis."""
    return float(numpy.log10(values.max() / values.min())) if values.min() > 0 else 0.0


def _is_saturated(line: Line) -> bool:
    return "saturated" in line.rows and bool(line.rows["saturated"].eq(1).any())


def _name_saturated(axes: Axes, lines: list[Line]) -> None:
    if names := [line.label for line in lines if _is_saturated(line)]:
        axes.text(0.98, 0.03, "saturated:\n" + "\n".join(names), transform=axes.transAxes, ha="right", size="small")


@rc_context(STYLE)
def metric_against(
    results: Results, metric: str = "", x: str = "load", *, along: str | None = None, where: Where | None = None
) -> Figure:
    """A metric's mean against a swept number, with 95% bands. A cross at the top marks a saturated policy."""
    if x not in results.keys or results.runs[x].dtype.kind not in "if":
        raise FarmError(f'"{x}" is not a swept number; the swept keys are: {", ".join(results.keys)}')
    table = results.compare(metric or (), where=where)
    metric = table["metric"].iloc[0]
    label, unit = in_units(metric, results.quantity(metric).units, table["mean"].median())
    panels = Panels(results, table, along, free=[x])
    for (axes,), lines in panels.draw():
        for stacked, line in enumerate(lines):
            rows = line.rows.sort_values(x)
            axes.plot(rows[x], rows["mean"] / unit, **line.marked)
            axes.fill_between(
                rows[x], rows["mean_low"] / unit, rows["mean_high"] / unit, color=line.colour, alpha=0.15, lw=0
            )
            over = rows[x][rows["verdict"] == "saturated"]
            if not over.empty:
                top = axes.get_xaxis_transform()
                axes.plot(over, [0.97 - 0.04 * stacked] * len(over), "x", color=line.colour, transform=top, ms=5)
                axes.plot([], [], "x", color="0.3", ms=5, label="saturated")
    if (decades := _decades(table["mean"])) > 1.4:
        axes.set_yscale("log")
        axes.set_ylim(table["mean"].min() / unit / 3, table["mean"].max() / unit * 4)
        _plain_log_ticks(axes.yaxis, decades + 1)
    return panels.finish(x, label)


def _draw_change(axes: Axes, line: Line, y: int, column: str, unit: float) -> None:
    row = line.rows.iloc[0]
    if pandas.isna(row[column]) or row["scale"] != column:
        reason = row["reason"] or ("" if pandas.isna(row["ci_low"]) else "as a difference")
        words = f"{row['verdict']} ({reason})" if reason else row["verdict"]
        axes.text(
            0.5,
            y,
            words,
            transform=axes.get_yaxis_transform(),
            ha="center",
            va="center",
            color="0.35",
            size="small",
            bbox={"color": "white", "pad": 1},
        )
        return
    decided = row["verdict"] not in ("undecided", "none")
    axes.plot([row["ci_low"] / unit, row["ci_high"] / unit], [y, y], color=line.colour)
    axes.plot(row[column] / unit, y, **line.marked, ms=4.5, markerfacecolor=line.colour if decided else "white")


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
    table = results.compare(metric or (), along=keys_along(results, along)[0], baseline=baseline, where=where)
    metric, against = table["metric"].iloc[0], table["baseline"].mode().iloc[0]
    column = "ratio" if table["ratio"].notna().any() or table["difference"].isna().all() else "difference"
    label, unit = f"{metric}: ratio to {against}", 1.0
    if column == "difference":
        label, unit = in_units(
            f"{metric}: difference from {against}", results.quantity(metric).units, table[column].abs().max()
        )
        label = label.replace("(%)", "(percentage points)")
    panels = Panels(results, table, along)
    for (axes,), lines in panels.draw(height=0.35 + 0.2 * len(panels.labels)):
        axes.axvline(1 if column == "ratio" else 0, color="0.3", lw=0.8, zorder=1)
        axes.grid(False, axis="y")
        for line in lines:
            _draw_change(axes, line, panels.labels.index(line.label), column, unit)
    axes.set_yticks(range(len(panels.labels)), panels.labels)
    axes.set_ylim(len(panels.labels) - 0.5, -0.5)
    if column == "ratio":
        axes.set_xscale("log")
        _plain_log_ticks(axes.xaxis, _decades(pandas.Series(axes.get_xlim())))
    return panels.finish(label, legend=False)


@rc_context(STYLE)
def wait_cdf(results: Results, *, along: str | None = None, where: Where | None = None) -> Figure:
    """The share of jobs that waited less than a time, over all replications. It is exact at every bin's edge."""
    counts = results.histogram("wait")
    panels = Panels(results, results.select(where), along)
    longest = 60.0
    for (axes,), lines in panels.draw():
        for line in lines:
            if not _is_saturated(line):
                jobs = counts.loc[line.rows.index].sum()
                share = 100 * jobs.cumsum().to_numpy()[:-1] / max(jobs.sum(), 1)  # The last bin has no upper edge.
                axes.plot(counts.columns.right[:-1], share, **line.dashed)
                longest = max(longest, counts.columns.right[numpy.searchsorted(share, 99.9)])
        _name_saturated(axes, lines)
    axes.set_xscale("log")
    axes.set_xticks(list(_TIME_TICKS), list(_TIME_TICKS.values()))
    axes.xaxis.set_minor_locator(ticker.NullLocator())
    axes.set_xlim(1, longest * 1.5)
    return panels.finish("wait", "jobs that waited less (%)")


@rc_context(STYLE)
def histogram(
    results: Results, name: str = "fragmentation", *, along: str | None = None, where: Where | None = None
) -> Figure:
    """`fragmentation`, `free_gpus_per_node` or `free_share_per_gpu`, weighted by time, over all replications."""
    if name not in HISTOGRAM_AXES:
        raise FarmError(f'cannot draw the histogram "{name}"; choose from: {", ".join(HISTOGRAM_AXES)}')
    counts = results.histogram(name)
    panels = Panels(results, results.select(where), along)
    width = 0.85 / len(panels.labels)
    bins = numpy.arange(len(counts.columns))
    for (axes,), lines in panels.draw():
        for line in lines:
            amounts = counts.loc[line.rows.index].sum()
            offset = (panels.labels.index(line.label) + 0.5) * width - 0.425
            axes.bar(bins + offset, 100 * amounts.to_numpy() / amounts.sum(), width, color=line.colour)
            axes.plot([], [], color=line.colour, lw=5, label=line.label)
        axes.grid(False, axis="x")
    if name == "free_share_per_gpu":
        # Full and idle GPUs would dwarf the shared ones.
        axes.set_yscale("log")
        axes.set_ylim(0.01, 100)
        _plain_log_ticks(axes.yaxis, 4)
        axes.set_xticks(
            [0, *bins[3:-2:3], bins[-1]], ["full", *(f"{edge:.2g}" for edge in counts.columns.mid[3:-2:3]), "idle"]
        )
    elif name == "fragmentation":
        axes.set_xticks(numpy.linspace(-0.5, len(bins) - 0.5, 5), ["0", "0.25", "0.5", "0.75", "1"])
    else:
        every = 1 + len(bins) // 10
        axes.set_xticks(bins[::every], [f"{edge:g}" for edge in counts.columns.left[::every]])
    return panels.finish(*HISTOGRAM_AXES[name])


@rc_context(STYLE)
def allocation(results: Results, *, along: str | None = None, where: Where | None = None) -> Figure:
    """Of a fill: the GPUs left unallocated as requests arrive, against what a perfect packing would leave."""
    runs = results.select(where)
    if (runs["mode"] != "fill").any():
        raise FarmError("allocation curves need workload.mode: fill")
    allocated = 100 * results.series("gpu_utilization")
    panels = Panels(results, runs, along)
    for (whole, lost), lines in panels.draw(height=1.4, stacked=2, share="row"):
        for line in lines:
            mean = allocated.loc[line.rows.index].mean().dropna()
            whole.plot(mean.index, mean, **line.dashed)
            lost.plot(mean.index, numpy.maximum(numpy.minimum(mean.index, 100) - mean.to_numpy(), 0), **line.dashed)
        if whole.get_subplotspec().is_first_col():
            whole.set_ylabel("allocated (%)")
            lost.set_ylabel("shortfall (points)")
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
        top.tick_params(labelbottom=False)
        top.set_ylim(0, max(1, top.get_ylim()[1]))
        bottom.set_ylim(0, 103)
        if top.get_subplotspec().is_first_col():
            top.set_ylabel("jobs waiting")
            bottom.set_ylabel("GPUs in use (%)")
    return panels.finish(f"time ({name})")
