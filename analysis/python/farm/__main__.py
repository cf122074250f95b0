"""Draws every figure that suits a results file."""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from matplotlib import pyplot
from matplotlib.figure import Figure

from farm import FarmError, Results, load, plots
from farm.panels import keys_along
from farm.results import Value


def figures_for(results: Results) -> dict[str, Callable[..., Figure]]:
    """By file name."""
    figures: dict[str, Callable[..., Figure]] = {}
    if len(results.runs.drop_duplicates(keys_along(results, results.compared_key))) > 1:
        figures["ratios"] = plots.ratios
    numbers = [key for key in results.keys if results.runs[key].dtype.kind in "if"]
    for key in numbers:
        figures[f"against_{key}"] = partial(plots.metric_against, x=key)
    if len(numbers) > 1:
        figures["heat_map"] = partial(plots.heat_map, x=numbers[0], y=numbers[1])
    if "wait" in results.histogram_names:
        figures |= {"wait_cdf": plots.wait_cdf, "over_time": plots.over_time}
        figures["trade_off"] = partial(plots.trade_off, x="wait_mean", y="wait_max")
        if results.has_jobs:
            figures["jct_cdf"] = plots.cdf
    else:
        figures["allocation"] = plots.allocation
    for name in results.histogram_names:
        if name in plots.HISTOGRAM_AXES:
            figures[name] = partial(plots.histogram, name=name)
    return figures


def conditions(results: Results, typed: list[str]) -> dict[str, list[Value]]:
    """From KEY=VALUE texts."""
    where: dict[str, list[Value]] = {}
    for key, _, value in (text.partition("=") for text in typed):
        is_number = results.runs[results.column_of(key)].dtype.kind in "if"
        where.setdefault(key, []).append(float(value) if is_number else value)
    return where


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m farm", description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("-o", "--output", type=Path, help="the folder for the figures (default: the file's name)")
    parser.add_argument("--format", choices=["pdf", "png", "svg"], default="pdf")
    parser.add_argument("--where", action="append", default=[], metavar="KEY=VALUE", help="keep only these cells")
    arguments = parser.parse_args()
    pyplot.switch_backend("agg")
    pyplot.rcParams["pdf.fonttype"] = 42  # Publishers refuse the default Type 3 fonts.
    folder = arguments.output or arguments.file.with_suffix("")
    faults = []
    try:
        results = load(arguments.file)
        where = conditions(results, arguments.where)
        results.select(where)  # Refuses a bad condition once, and not for each figure.
        for name, draw in figures_for(results).items():
            try:
                figure = draw(results, where=where)
            except FarmError as fault:
                faults.append(f"{name}: {fault}")
                continue
            folder.mkdir(parents=True, exist_ok=True)
            path = folder / f"{name}.{arguments.format}"
            figure.savefig(path)
            pyplot.close(figure)
            print(path)
    except (FarmError, ValueError, OSError) as fault:
        faults.append(str(fault))
    for message in faults:
        print(f"error: {message}", file=sys.stderr)
    return 2 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
