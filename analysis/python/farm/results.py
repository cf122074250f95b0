"""A results file as DataFrames."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import h5py
import numpy
import pandas

from farm.parts import METRICS, PARTS
from farm.program import FarmError, ask

FORMAT_VERSION = 2

Value = str | float
Where = Mapping[str, Value | Sequence[Value]]
"""Swept keys, each with the value or values to keep."""


@dataclass(frozen=True)
class Quantity:
    """What the file says of a dataset."""

    units: str
    description: str


def _text(value: bytes | str) -> str:
    return value.decode() if isinstance(value, bytes) else value


def _values(wanted: Value | Sequence[Value]) -> list[Value]:
    return numpy.array(wanted, dtype=object, ndmin=1).tolist()  # type: ignore[no-any-return]


def _names(parent: h5py.Group, group: str) -> list[str]:
    if group not in parent:
        return []
    members = parent[group]
    # On damage this raises an error, where the sorted listing can crash inside HDF5.
    members.id.links.iterate(lambda _: None, order=h5py.h5.ITER_NATIVE)
    return list(members)


def _column(column: h5py.Dataset) -> Any:
    if "checked_copy" in column.attrs:
        copy = column.file[_text(column.attrs["checked_copy"])]
        joined, ends = copy["bytes"][:].tobytes(), copy["ends"][:].tolist()
        return [joined[start:end].decode() for start, end in zip([0, *ends], ends, strict=False)]
    return column.asstr("utf-8")[:] if h5py.check_string_dtype(column.dtype) else column[:]


def _table(file: h5py.File, group: str) -> pandas.DataFrame:
    return pandas.DataFrame({name: _column(file[group][name]) for name in _names(file, group)})


class Results:
    """One results file. Every table's index, or its column `run`, is the run's number. The file is never held open.

    `runs` has a row for each run, and `keys` names its columns that are swept keys, with `policy`.
    """

    summary = ""
    """What `farm run` printed, if these came from `farm.run`."""
    _context: Sequence[str] = ()  # The options with which their runs can be made again.
    _scratch: object = None  # The temporary folder that holds the file.

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        with self._open() as file:
            self.runs: pandas.DataFrame = _table(file, "runs")
            self.dotted_keys: dict[str, str] = {
                name: _text(column.attrs["key"]) for name, column in file["runs"].items() if column.attrs.get("key")
            }
            self.keys = list(self.dotted_keys)
            self.series_names: list[str] = _names(file, "series")
            self.histogram_names: list[str] = _names(file, "histograms")
            self.has_jobs = "jobs" in file

    def means(self) -> pandas.DataFrame:
        """A row for each cell: its runs, those that did not finish, and the means of the main metrics and your own."""
        usual = ["wait_mean", "wait_p95", "jct_mean", "makespan", "gpu_utilization", *METRICS]
        cells = self.runs.assign(failed=self.runs["status"] != "ok").groupby("cell", sort=False)
        means = cells[[name for name in usual if name in self.runs]].mean().dropna(axis=1, how="all")
        return pandas.concat([cells[self.keys].first(), cells.size().rename("runs"), cells.failed.sum(), means], axis=1)

    def __repr__(self) -> str:
        return f"{self.path}\n{self.means()!r}"

    def _repr_html_(self) -> str:
        return str(self.means().to_html(index=False, max_rows=60, float_format=lambda value: f"{value:,.6g}"))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Copies the file to one that does not exist yet."""
        with self.path.open("rb") as source, open(path, "xb") as copy:
            shutil.copyfileobj(source, copy)

    def _ask(self, *words: str) -> str:
        if not self._context and not (PARTS and find_spec("farm._native")):
            return ask(*words)
        from farm.studies import command  # A comparison may make runs again, with their parts.

        return command([*words, *self._context])

    @contextmanager
    def _open(self) -> Iterator[h5py.File]:
        try:
            # Given a path, HDF5 would lock it, which some cluster file systems refuse.
            with self.path.open("rb") as stream, h5py.File(stream, "r") as file:
                if "runs" not in file or "format_version" not in file.attrs:
                    raise FarmError(f"{self.path} is not a results file of farm")
                if file.attrs["format_version"] > FORMAT_VERSION:
                    raise FarmError(f"{self.path} was written by a newer farm; update this package")
                yield file
        except FileNotFoundError:
            raise FarmError(f"there is no file {self.path}") from None
        except (PermissionError, IsADirectoryError) as fault:
            raise FarmError(f"cannot read {self.path}: {fault.strerror}") from None
        except (OSError, KeyError, RuntimeError) as fault:
            raise FarmError(f"{self.path} is damaged, or is not an HDF5 file: {fault}") from fault

    def _member(self, file: h5py.File, group: str, name: str) -> Any:
        known = _names(file, group)
        if name not in known:
            raise FarmError(f'{self.path} has no "{name}" in /{group}, which holds: {", ".join(known) or "nothing"}')
        return file[group][name]

    @cached_property
    def jobs(self) -> pandas.DataFrame:
        """A row for each recorded job, read on first use."""
        with self._open() as file:
            if not self.has_jobs:
                raise FarmError(f"{self.path} holds no jobs; run with --set record.jobs=first, or all")
            return _table(file, "jobs")

    def series(self, name: str) -> pandas.DataFrame:
        """A row for each run, and a column for each point."""
        with self._open() as file:
            return pandas.DataFrame(self._member(file, "series", name)[:])

    def histogram(self, name: str) -> pandas.DataFrame:
        """A row for each run, and a column for each bin, which is named by its interval."""
        with self._open() as file:
            group = self._member(file, "histograms", name)
            bins = pandas.IntervalIndex.from_breaks(group["edges"][:], closed="left")
            return pandas.DataFrame(group["counts"][:], columns=bins)

    def quantity(self, name: str, group: str = "runs") -> Quantity:
        """The units and meaning of a column or a series."""
        with self._open() as file:
            attributes = self._member(file, group, name).attrs
            return Quantity(_text(attributes.get("units", "")), _text(attributes.get("description", "")))

    def column_of(self, key: str) -> str:
        """The column of a swept key, which may be given by its dotted name."""
        for name, dotted in self.dotted_keys.items():
            if key in (name, dotted):
                return name
        raise FarmError(f'"{key}" is not swept; choose from: {", ".join(self.keys)}')

    def select(self, where: Where | None = None) -> pandas.DataFrame:
        """The finished runs that have the given values, or whose policy lacks the option that is named."""
        runs = self.runs[self.runs["status"] == "ok"]
        for named, wanted in (where or {}).items():
            key = self.column_of(named)
            lacks_option = runs[key].isna() | (runs[key] == "")
            has_value = runs[key].isin(_values(wanted))
            runs = runs[has_value | (lacks_option & has_value.any())]
        if runs.empty:
            raise FarmError(f"no finished run has {dict(where)}" if where else "no run finished")
        return runs

    def compare(
        self,
        metric: str | Sequence[str] = (),
        *,
        along: str | None = None,
        baseline: Value | None = None,
        where: Where | None = None,
        margin: float | None = None,
    ) -> pandas.DataFrame:
        """What `farm compare` says, a row for each cell and metric. Its findings are in `attrs["notes"]`.

        `attrs["captions"]` has the words and the unit with which to show each metric and key.
        """
        options = [f"--metric={name}" for name in _values(metric)]
        options += [f"--where={key}={value}" for key, wanted in (where or {}).items() for value in _values(wanted)]
        named = {"along": along, "baseline": baseline, "margin": margin}
        options += [f"--{name}={value}" for name, value in named.items() if value is not None]
        answer = json.loads(self._ask("compare", str(self.path), "--format=json", *options))
        table = pandas.DataFrame(
            [{name: numpy.nan if value is None else value for name, value in row.items()} for row in answer["rows"]]
        )
        table.attrs.update(notes=answer["notes"], captions=answer["captions"], along=answer["along"])
        return table

    @cached_property
    def compared_key(self) -> str:
        """What `compare` is along by default: in a study of one policy, that can be another key."""
        try:
            return str(self.compare().attrs["along"])
        except FarmError:
            return "policy"

    @cached_property
    def key_captions(self) -> dict[str, dict[str, Any]]:
        """As in `compare`. Where the program cannot be asked, a key goes by its column's name."""
        try:
            captions = self.compare().attrs["captions"]
        except FarmError:
            captions = {key: {"words": key, "unit": self.quantity(key).units} for key in self.keys}
        return {key: captions[key] for key in self.keys}


def load(path: str | os.PathLike[str]) -> Results:
    """Reads a results file. Raises FarmError if it is missing, damaged or not farm's."""
    return Results(path)
