"""Draws every figure that suits a results file."""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from matplotlib import pyplot
from matplotlib.figure import Figure

from farm import FarmError, Results, load, plots
from farm.results import Value


def figures_for(results: Results) -> dict[str, Callable[..., Figure]]:
    """By file name."""
    figures: dict[str, Callable[..., Figure]] = {"ratios": plots.ratios}
    if "load" in results.keys:
        figures["against_load"] = plots.metric_against
    if "wait" in results.histogram_names:
        figures |= {"wait_cdf": plots.wait_cdf, "over_time": plots.over_time}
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
        is_number = key in results.keys and results.runs[key].dtype.kind in "if"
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
    try:
        results = load(arguments.file)
        where = conditions(results, arguments.where)
        for name, draw in figures_for(results).items():
            figure = draw(results, where=where)
            folder.mkdir(parents=True, exist_ok=True)
            path = folder / f"{name}.{arguments.format}"
            figure.savefig(path)
            pyplot.close(figure)
            print(path)
    except (FarmError, ValueError, OSError) as fault:
        print(f"error: {fault}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
