"""Turns a spec and its settings, as Python holds them, into the files and words that the program reads."""

import hashlib
import json
import os
from collections.abc import Mapping
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from farm.program import FarmError

Spec = str | os.PathLike[str] | Mapping[str, Any]
"""A file, or what it would hold. A DataFrame may stand wherever the name of a table's file does."""
Settings = Mapping[str, Any]
"""Dotted keys, as for --set. A list sweeps its key."""


def _write_table(table: Any, folder: Path) -> Path:
    table = table.copy()
    for name, column in table.items():
        if column.dtype.kind == "m":
            table[name] = column.dt.total_seconds()
        elif column.dtype.kind == "O":
            table[name] = column.map(lambda cell: "|".join(cell) if isinstance(cell, list | tuple) else cell)
    content = table.to_csv(index=any(table.index.names)).encode()
    file = folder.absolute() / f"table-{hashlib.sha256(content).hexdigest()[:12]}.csv"
    folder.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
    return file


def _as_json(value: Any, tables: Path) -> str:
    def plain(other: Any) -> Any:
        if hasattr(other, "columns") and hasattr(other, "to_csv"):
            return _write_table(other, tables)
        if isinstance(other, os.PathLike | date):
            return str(other)
        if isinstance(other, timedelta):
            return f"{other.total_seconds()}s"
        if isinstance(other, Mapping | range):
            return dict(other) if isinstance(other, Mapping) else list(other)
        if hasattr(other, "tolist"):
            return other.tolist()
        raise FarmError(f'a spec cannot hold {other!r}; a part is named by a text, such as "mine+easy"')

    return json.dumps(value, default=plain, ensure_ascii=False, indent=1)


def written(spec: Spec, settings: Settings | None, scratch: Path, tables: Path) -> tuple[Path, list[str], Path]:
    """The spec's file, each KEY=VALUE, and the folder from which its relative paths start."""
    overrides = [f"{key}={_as_json(value, tables)}" for key, value in (settings or {}).items()]
    if not isinstance(spec, Mapping):
        return Path(spec), overrides, Path(spec).parent
    file = scratch / "study.yaml"
    file.write_text(_as_json(spec, tables), encoding="utf-8")
    return file, overrides, Path()
