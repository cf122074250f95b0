"""One run, stepped by its caller, who is the policy."""

import tempfile
from pathlib import Path
from typing import Any

import farm._native as _native
from farm.parts import METRICS, declared_parts, job_table, measure
from farm.program import FarmError
from farm.specs import Settings, Spec, written


class Scenario(_native.Scenario):
    """A spec's cluster and workload, read once for any number of simulations. Only its policy may be swept."""

    def __init__(self, spec: Spec, *, set: Settings | None = None) -> None:
        with tempfile.TemporaryDirectory(prefix="farm-") as scratch:
            file, overrides, folder = written(spec, set, Path(scratch), Path(scratch))
            super().__init__(declared_parts(), bytes(file), overrides, bytes(folder) if folder.parts else b"")


def scenario_of(spec: Spec | Scenario, settings: Settings | None) -> Scenario:
    if not isinstance(spec, Scenario):
        return Scenario(spec, set=settings)
    if settings:
        raise FarmError("a Scenario has been read already; give set= to it instead")
    return spec


class Simulation(_native.Run):
    """A replication, with the same jobs and faults that every policy of a sweep meets in it.

    `advance` goes to the next decision. It is then a `View` of the run, with the actions of a whole policy.
    """

    def __init__(
        self,
        spec: Spec | Scenario,
        replication: int = 0,
        *,
        set: Settings | None = None,
        placement: str = "best-fit",
        resizes: bool = False,
        record_jobs: bool = False,
    ) -> None:
        scenario = scenario_of(spec, set)
        super().__init__(scenario, replication, placement, resizes, record_jobs or bool(METRICS))
        self._labels = {**scenario._columns(), "replication": replication, "status": "ok", "error": ""}
        self._records_jobs = record_jobs
        self.jobs: Any = None
        """With `record_jobs`, a DataFrame of the jobs once it has finished."""

    def finish(self) -> dict[str, Any]:
        """Ends the run, and gives its row of `/runs`. The metrics of jobs are left out if it was cut short."""
        row, jobs = self._finish()
        if jobs and METRICS:
            row.update(zip(METRICS, measure(jobs), strict=True))
        if self._records_jobs:
            self.jobs = job_table(jobs)
        return {**self._labels, **row}
