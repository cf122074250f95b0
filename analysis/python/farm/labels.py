"""The words and units on figures. Those of metrics and swept keys come from `farm compare`."""

from dataclasses import dataclass, field
from typing import Any

import pandas

from farm.results import Results

_TIME_UNITS = [("d", 86400.0), ("h", 3600.0), ("min", 60.0), ("s", 1.0)]


def plain(text: str) -> str:
    """Keeps matplotlib from reading a label as mathematics, or as hidden."""
    return " " * text.startswith("_") + text.replace("$", r"\$")


def shown(value: object) -> str:
    """A swept value as a spec would give it."""
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def time_unit(seconds: float) -> tuple[str, float]:
    """The name and size of the unit that suits a time."""
    return next(((name, size) for name, size in _TIME_UNITS if seconds >= 2 * size), _TIME_UNITS[-1])


def whole_time(seconds: float) -> str:
    """In the largest unit that leaves no fraction: "90 min"."""
    name, size = next((unit for unit in _TIME_UNITS if seconds and seconds % unit[1] == 0), _TIME_UNITS[-1])
    return f"{shown(seconds / size)} {name}"


@dataclass(frozen=True)
class Caption:
    """How to show a quantity: its stored values are divided by `unit_size`."""

    words: str
    unit: str = ""
    unit_size: float = 1.0
    labels: dict[str, str] = field(default_factory=dict)
    """Shorter names for a key's long values."""

    def title(self, log: bool = False) -> str:
        """Such as "mean wait (h, log scale)"."""
        remarks = ", ".join(filter(None, [self.unit, "log scale" * log]))
        return f"{self.words} ({remarks})" if remarks else self.words


def metric_caption(table: pandas.DataFrame) -> Caption:
    """Of a comparison by one metric."""
    return Caption(**table.attrs["captions"][table["metric"].iloc[0]])


@dataclass(frozen=True)
class Key:
    """A swept key."""

    name: str
    dotted: str
    caption: Caption

    def of(self, rows: pandas.DataFrame) -> pandas.Series:
        """Its values; NaN for an option that a row's policy lacks."""
        values = rows[self.dotted if self.dotted in rows else self.name]  # A comparison may have a use for the name.
        return values.where(values != "")

    def values(self, rows: pandas.DataFrame) -> list[Any]:
        """Each once: numbers rising, and texts as the spec lists them."""
        values = self.of(rows).dropna().drop_duplicates()
        return list(values.sort_values() if self.is_number(rows) else values)

    def is_number(self, rows: pandas.DataFrame) -> bool:
        return self.of(rows).dtype.kind in "if"

    def text(self, value: Any) -> str:
        """A value, with its unit if it is a time."""
        if isinstance(value, str):
            return self.caption.labels.get(value, value)
        return whole_time(float(value)) if self.caption.unit == "s" else shown(value)

    def phrase(self, value: Any) -> str:
        """Such as "load 0.7"; the name of a policy or a variant speaks for itself."""
        if pandas.isna(value):
            return ""
        if self.name in ("policy", "variant"):
            return self.text(value)
        # An option follows its policy's name, which need not be said twice.
        words = self.name.replace("_", " ") if self.dotted.startswith("policy.") else self.caption.words
        unit = "" if isinstance(value, str) else self.unit
        return f"{words} {self.text(value)} {unit}".strip()

    @property
    def unit(self) -> str:
        """What `text` leaves unsaid."""
        return (
            "" if self.caption.unit in ("s", "share") or self.caption.unit in self.caption.words else self.caption.unit
        )

    def title(self, log: bool = False) -> str:
        """For an axis whose ticks are its `text`."""
        return Caption(self.caption.words, self.unit).title(log)


def swept_keys(results: Results, rows: pandas.DataFrame) -> dict[str, Key]:
    """By column. Rows that come from a comparison bring their captions."""
    captions = rows.attrs.get("captions") or results.key_captions
    return {name: Key(name, dotted, Caption(**captions[name])) for name, dotted in results.dotted_keys.items()}
