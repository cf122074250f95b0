"""Runs farm's studies, adds policies to them, and reads and draws their results.

`run` runs a spec and `load` reads its results. `order`, `placement`, `policy` and `metric` declare parts in Python, and
`Simulation` steps one run. `farm.gym` trains agents, `farm.plots` draws, and `farm.optimum` finds the best schedule.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from farm.parts import metric, order, placement, policy
from farm.program import FarmError

if TYPE_CHECKING:
    from farm._native import Job, View
    from farm.nodes import Nodes
    from farm.results import Results, load
    from farm.simulation import Scenario, Simulation
    from farm.studies import run

__all__ = [
    "FarmError",
    "Job",
    "Nodes",
    "Results",
    "Scenario",
    "Simulation",
    "View",
    "load",
    "metric",
    "order",
    "placement",
    "policy",
    "run",
]

# Imported on first use: pandas takes longer to load than most plug-ins take to run, and reading needs no native module.
_HOMES = {
    "Job": "_native",
    "View": "_native",
    "Nodes": "nodes",
    "Results": "results",
    "load": "results",
    "Scenario": "simulation",
    "Simulation": "simulation",
    "run": "studies",
}


def _import_on_use(name: str) -> Any:
    if name in ("gym", "results"):
        return import_module(f"farm.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'farm' has no attribute '{name}'")
    try:
        globals()[name] = getattr(import_module(f"farm.{_HOMES[name]}"), name)
    except ModuleNotFoundError as missing:
        if missing.name != "farm._native":
            raise
        raise ImportError(
            f"farm.{name} needs the native module, built for this Python: run `pip install .` in farm's checkout,"
            " or scripts/build and set PYTHONPATH=build/python"
        ) from None
    return globals()[name]


if not TYPE_CHECKING:
    __getattr__ = _import_on_use
