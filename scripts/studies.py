"""The tables and figures of docs/studies/. Started by scripts/studies, at the top of the repository."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import farm
import pandas
from farm import plots
from farm.labels import shown, time_unit
from farm.panels import STYLE, Panels
from farm.program import ask
from farm.results import Results
from matplotlib import rc_context
from matplotlib.figure import Figure

TRACES = {
    "alibaba-2023": "alibaba_2023/openb_pod_list_default.csv",
    "itp": "microsoft_itp_2021/cluster07.csv",
}
"""The files that the studies read, by their names in `farm fetch`."""

CAUSES = {
    "idle_too_few_gpus": ("too few GPUs on the node", "#0072B2"),
    "idle_too_small_share": ("too small a share of the GPU", "#D55E00"),
    "idle_no_cpus": ("too few CPUs", "#009E73"),
    "idle_no_gpu_memory": ("too little GPU memory", "#CC79A7"),
    "idle_wrong_model": ("wrong model", "#E69F00"),
}


def run(name: str, needs: Sequence[str] = ()) -> Results | None:
    """Runs what is missing of a config, unless a trace that it needs is absent."""
    folder = os.environ.get("FARM_TRACES")
    if missing := [trace for trace in needs if not (folder and Path(folder, TRACES[trace]).exists())]:
        print(f"\nskipped {name}: set FARM_TRACES, and run " + "; ".join(f"farm fetch {trace}" for trace in missing))
        return None
    print(f"\n## configs/studies/{name}.yaml", flush=True)
    output = f"results/studies/{name}.h5"
    ask("run", f"configs/studies/{name}.yaml", "-o", output, "--overwrite")
    return farm.load(output)


def readable(value: float, units: str) -> str:
    if units == "s":
        name, size = time_unit(value)
        return f"{value / size:.3g} {name}"
    return {"share": f"{value:.1%}", "jobs/s": f"{value * 3600:.1f}/h"}[units]


def print_means(results: Results, metrics: Sequence[str]) -> None:
    """A row for each cell, with a star on what could be the best of its scenario."""
    table = results.compare(metrics)
    units = {metric: results.quantity(metric).units for metric in metrics}

    def cell(row: pandas.Series) -> str:
        if pandas.isna(row["mean"]):
            return "saturated" if row["verdict"] == "saturated" else ""
        return readable(row["mean"], units[row["metric"]]) + " *" * (row["could_be_best"] is True)

    print("\n| " + " | ".join([*results.keys, *metrics, "capacity"]) + " |")
    for values, rows in table.groupby(results.keys, sort=False):
        capacity = "".join(f"{load:.2f}" for load in rows["capacity"].dropna().head(1))
        print("| " + " | ".join([*map(shown, values), *rows.apply(cell, axis="columns"), capacity]) + " |")


def save(figure: Figure, name: str) -> None:
    figure.savefig(f"docs/images/{name}.png", dpi=110)
    print(f"\nwrote docs/images/{name}.png")


@rc_context(STYLE)
def stranded_by_cause(results: Results) -> Figure:
    """A bar for each variant, split by why the typical request cannot use the idle GPUs."""
    panels = Panels(results, results.select(), "variant")
    causes = [cause for cause in CAUSES if results.select()[cause].mean() > 1e-4]  # Less would not show.
    for (axes,), lines in panels.draw(height=1.3):
        means = pandas.DataFrame({line.label: 100 * line.rows[causes].mean() for line in lines})
        for cause in causes:
            label, colour = CAUSES[cause]
            widths = means.loc[cause]
            axes.barh(means.columns, widths, left=means.cumsum().loc[cause] - widths, color=colour, label=label)
        axes.set_ylim(len(lines) - 0.5, -0.5)
        axes.grid(False, axis="y")
    axes.legend(loc="upper right", fontsize="small")
    return panels.finish("stranded (% of all GPUs)", legend=False)


def policies() -> None:
    metrics = ["wait_mean", "wait_max", "gpu_utilization", "throughput", "makespan"]
    for name, needs, timed in [("policies", (), ["steady"]), ("policies-traces", tuple(TRACES), ["alibaba", "itp"])]:
        if results := run(name, needs):
            print_means(results, metrics)
            save(plots.wait_cdf(results, where={"variant": timed}), name)


def fragmentation() -> None:
    metrics = ["stranded_mean", "wait_mean", "wait_mean_1_gpu", "wait_mean_2_to_8_gpus", "gpu_utilization"]
    for name, needs in [("fragmentation-cost", ()), ("fragmentation-cost-traces", ("alibaba-2023",))]:
        if results := run(name, needs):
            print_means(results, metrics if needs else [*metrics, "wait_mean_over_8_gpus"])
            save(stranded_by_cause(results), name)


def ranking() -> None:
    for name, needs in [("ranking", ()), ("ranking-traces", tuple(TRACES))]:
        if results := run(name, needs):
            print_means(results, ["wait_mean", "wait_max"])
            save(plots.metric_against(results, "wait_mean"), name)


STUDIES: dict[str, Callable[[], None]] = {"policies": policies, "fragmentation": fragmentation, "ranking": ranking}


def main(names: Sequence[str]) -> int:
    try:
        if unknown := [name for name in names if name not in STUDIES]:
            raise farm.FarmError(f'there is no study "{unknown[0]}"; choose from: {", ".join(STUDIES)}')
        for name in names or STUDIES:
            STUDIES[name]()
    except farm.FarmError as fault:
        print(f"studies: {fault}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
