"""What the figures share: a panel for each scenario, a style for each policy, and the marks of doubt."""

import math
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy
import pandas
from matplotlib import pyplot, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from farm.labels import Key, plain, swept_keys
from farm.program import FarmError
from farm.results import Results

MOST_PANELS = 24
PAGE_WIDTH = 7.0
"""Inches: both columns of a paper."""

# Okabe and Ito's colours, which colour-blind readers can tell apart, and three more. Markers and dashes serve grey.
_COLOURS = [
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#000000",
    "#999999",
    "#882255",
    "#999933",
]
_MARKERS = "osD^v<>*"  # No crosses, which mean saturated.
_DASHES = ["-", "--", "-.", ":"]

DOUBTS: dict[str, dict[str, Any]] = {
    "saturated": {"marker": "x", "markersize": 6, "linestyle": ""},
    "near capacity": {"marker": "o", "markersize": 8, "fillstyle": "none", "markeredgewidth": 0.6, "linestyle": ""},
}
"""How a point is marked whose policy cannot, or perhaps cannot, carry the load."""
NO_VERDICT = "hollow: no verdict"

STYLE = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "grid.color": "0.92",
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "figure.dpi": 150,
}


def decades(values: Iterable[float]) -> float:
    """How many powers of ten the values span; none if they do not suit a logarithmic axis."""
    known = pandas.Series(list(values), dtype=float).dropna()
    return float(numpy.log10(known.max() / known.min())) if known.min() > 0 else 0.0


def suits_log(values: Iterable[float]) -> bool:
    return decades(values) > 1.1


def plain_log_ticks(axis: Axis, limits: Iterable[float]) -> None:
    """Round numbers in place of powers of ten."""
    span = decades(limits)
    steps = (1,) if span > 2.2 else (1, 3) if span > 1.4 else (1, 2, 5)
    axis.set_major_locator(
        ticker.LogLocator(subs=steps, numticks=6) if span > 0.7 else ticker.MaxNLocator(4, steps=[1, 2, 5, 10])
    )
    axis.set_major_formatter(ticker.StrMethodFormatter("{x:,.12g}"))
    axis.set_minor_locator(ticker.NullLocator())


def keys_along(results: Results, along: str | None) -> list[str]:
    """The keys that tell the lines of a panel apart: as in `farm compare`, the first is the one compared along."""
    along = along and results.column_of(along)
    policy = ["policy", *(key for key, dotted in results.dotted_keys.items() if dotted.startswith("policy."))]
    others = [key for key in results.keys if key not in policy]
    cells = results.runs.drop_duplicates("cell")
    sweeps_policy = cells.duplicated(others).any() if others else len(cells) > 1
    if "variant" in others and not sweeps_policy and along in (None, "variant"):
        return ["variant", *policy]
    return policy if along is None or along == "policy" else [along]


def _wrapped(text: str, letters: int) -> str:
    return textwrap.fill(text, letters, break_on_hyphens=False, break_long_words=False)


def _phrases(rows: pandas.DataFrame, keys: Sequence[Key]) -> list[list[str]]:
    """For each row, what the keys are there. An option that its policy lacks is left out."""
    columns = [key.of(rows).map(key.phrase) for key in keys]
    return [list(filter(None, row)) for row in zip(*columns, strict=True)] if keys else [[]] * len(rows)


def _labels(rows: pandas.DataFrame, keys: Sequence[Key]) -> pandas.Series:
    """The first key's value, with those of a policy's options."""
    phrases = _phrases(rows, keys if keys and keys[0].name == "policy" else keys[:1])
    return pandas.Series([plain(", ".join(row) or "no such option") for row in phrases], index=rows.index)


@dataclass(frozen=True)
class Line:
    """The rows of one policy in one panel."""

    label: str
    rows: pandas.DataFrame
    place: int
    """Among all the file's policies, so that each looks the same in every figure."""

    @property
    def colour(self) -> str:
        return _COLOURS[self.place % len(_COLOURS)]

    @property
    def marked(self) -> dict[str, Any]:
        return {"color": self.colour, "marker": _MARKERS[self.place % len(_MARKERS)], "label": self.label}

    @property
    def dashed(self) -> dict[str, Any]:
        dash = _DASHES[(self.place + self.place // (2 * len(_COLOURS))) % len(_DASHES)]
        return {"color": self.colour, "linestyle": dash, "label": self.label}

    @property
    def doubt(self) -> str:
        """Of a line that is one cell: a key of DOUBTS, or nothing."""
        return str(doubts(self.rows).iloc[0])


def doubts(rows: pandas.DataFrame) -> pandas.Series:
    """For each run or row of a comparison: a key of DOUBTS, or nothing."""
    flags = rows.reindex(columns=["saturated", "near_capacity"]).eq(1)
    return pandas.Series(numpy.select(flags.to_numpy().T, list(DOUBTS), ""), index=rows.index)


def draw_intervals(draw: Callable[..., Any], *places_lows_highs: pandas.Series, **style: Any) -> None:
    """Calls `hlines` or `vlines` for the intervals that exist."""
    table = numpy.array(places_lows_highs, dtype=float)
    draw(*table[:, ~numpy.isnan(table).any(axis=0)], **style)


class Panels:
    """Rows of runs or comparisons, split into a panel for each scenario and a line for each policy.

    Every swept key tells panels or lines apart, unless it is `free`: the figure then gives it an axis. So no line mixes
    cells unasked. With `lines=False` each policy has panels of its own.
    """

    def __init__(
        self, results: Results, rows: pandas.DataFrame, along: str | None, free: Sequence[str] = (), lines: bool = True
    ) -> None:
        self.keys = swept_keys(results, rows)
        line_keys = [self.keys[name] for name in keys_along(results, along) if lines and name not in free]
        others = [key for name, key in self.keys.items() if name not in free and key not in line_keys]
        others.sort(key=lambda key: key.dotted.startswith("policy."))  # Options follow their policy.
        self._keys = [key for key in others if key.of(rows).nunique(dropna=False) > 1]
        fixed = [key for key in others if key not in self._keys]
        self.remarks: list[str] = [", ".join(_phrases(rows.head(1), fixed)[0])]
        """What holds for the whole figure, such as the values that `where` has fixed."""
        if (rows["replication"].nunique() if "replication" in rows else rows["n"].max()) < 2:
            self.remarks.append("one replication")
        self._rows = rows
        self._titles = pandas.Series(["\n".join(row) for row in _phrases(rows, self._keys)], index=rows.index)
        self._labels = _labels(rows, line_keys)
        self._order = list(_labels(results.runs.drop_duplicates("cell"), line_keys).unique())
        self.labels = [label for label in self._order if label in set(self._labels.unique())]
        self.count: int = self._titles.nunique()
        if self.count > MOST_PANELS:
            names = ", ".join(key.name for key in self._keys)
            raise FarmError(f"{self.count} scenarios are too many for one figure; pick with where= on {names}")

    def draw(
        self, height: float = 1.8, stacked: int = 1, share: str = "all", most_columns: int = 4
    ) -> Iterator[tuple[list[Axes], list[Line]]]:
        """Makes `self.figure`, and gives each scenario's axes, from the top down, with its lines."""
        natural = self._keys[-1].of(self._rows).nunique(dropna=False) if self._keys else 1
        fitting = range(min(natural, most_columns), 0, -1)
        columns = next((count for count in fitting if count > 1 and natural % count == 0), fitting[0])
        rows = math.ceil(self.count / columns)
        is_crowded = len(self.labels) > 6
        height = max(height, 2.6) if is_crowded and stacked == 1 and columns == 1 else height
        size = (
            PAGE_WIDTH if columns > 1 or most_columns == 1 or is_crowded else PAGE_WIDTH * 0.6,
            rows * (height * stacked + 0.15 * len(self._keys)) + 0.5,
        )
        self.figure: Figure = pyplot.figure(figsize=size, constrained_layout=True)
        grid = self.figure.subplots(rows * stacked, columns, squeeze=False, sharex=stacked == 1, sharey=share)
        stacks = [list(stack) for band in numpy.split(grid, rows) for stack in band.T]
        for stack in stacks[self.count :]:
            for axes in stack:
                axes.set_visible(False)
        fits_a_line = self._titles.str.len().max() * columns < 90
        for stack, title in zip(stacks, self._titles.unique(), strict=False):
            parts = [title.replace("\n", ", ")] if fits_a_line else title.split("\n")
            stack[0].set_title(plain("\n".join(_wrapped(part, 90 // columns) for part in parts)))
            stack[-1].tick_params(labelbottom=True)
            here = self._titles == title
            lines = [
                Line(label, self._rows[here & (self._labels == label)], self._order.index(label))
                for label in self.labels
            ]
            yield stack, [line for line in lines if not line.rows.empty]

    def name_below(self, axes: Axes, groups: dict[str, list[str]]) -> None:
        """Says which lines of a panel are missing or in doubt, by the reason."""
        letters = int(20 * self.figure.get_figwidth() / axes.get_gridspec().ncols) - 4
        notes = [f"{why}: {', '.join(names)}" for why, names in groups.items() if names]
        axes.set_xlabel("\n".join(_wrapped(note, letters) for note in notes), size="x-small", color="0.3", labelpad=2)

    def finish(self, x_label: str, y_label: str = "", legend: bool = True) -> Figure:
        """Labels the axes, and puts one legend and the remarks above all panels."""
        width, height = self.figure.get_size_inches()
        height += 0.09 * max(axes.get_xlabel().count("\n") for axes in self.figure.axes)
        self.figure.set_figheight(height)
        self.figure.supxlabel(plain(textwrap.fill(x_label, int(16 * width))), fontsize="medium")
        self.figure.supylabel(plain(textwrap.fill(y_label, int(16 * height))), fontsize="medium", ma="center")
        lines = {line.get_label(): line for axes in self.figure.axes for line in axes.lines}
        labels = [label for label in (*(self.labels if legend else ()), *DOUBTS, NO_VERDICT) if label in lines]
        columns = max(1, int(width / (0.5 + 0.06 * max(map(len, labels), default=0))))
        legend_rows = math.ceil(len(labels) / columns)
        if labels:
            handles = [lines[label] for label in labels]
            columns = math.ceil(len(labels) / legend_rows)
            self.figure.legend(handles, labels, loc="upper center", ncol=columns, borderaxespad=0.2, columnspacing=1.2)
        # The layout leaves no room for a figure's legend, but does for a title, whose first lines are left blank.
        heading = [" "] * legend_rows + textwrap.wrap("; ".join(filter(None, self.remarks)), int(16 * width))
        if heading:
            self.figure.set_size_inches(width, height + 0.17 * len(heading))
            self.figure.suptitle(plain("\n".join(heading)), fontsize="medium", linespacing=1.7)
        return self.figure
