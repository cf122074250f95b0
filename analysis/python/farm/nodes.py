"""Nodes as NumPy arrays."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy
from numpy.typing import NDArray

if TYPE_CHECKING:
    from farm._native import Job, View


class Nodes:
    """Some nodes as they were when asked for, with an array for each property. What is not counted is infinite."""

    gpus: NDArray[numpy.float64]
    free_gpus: NDArray[numpy.float64]
    """With what is left of shared GPUs."""
    idle_gpus: NDArray[numpy.float64]
    """Those that nothing holds."""
    free_cpus: NDArray[numpy.float64]
    free_memory: NDArray[numpy.float64]
    """In MiB."""

    def __init__(self, table: bytearray, view: "View", wanted_gpus: float = 0) -> None:
        columns = numpy.frombuffer(table).reshape(-1, 7).T
        numbers, self._types, self.gpus, self.free_gpus, self.idle_gpus, self.free_cpus, self.free_memory = columns
        self.number: NDArray[numpy.int64] = numbers.astype(numpy.int64)
        self.wanted_gpus = wanted_gpus
        """For a placement, what the piece of the job would take on one of these nodes."""
        self._view = view

    def __len__(self) -> int:
        return len(self.number)

    @property
    def model(self) -> NDArray[numpy.str_]:
        return numpy.asarray(numpy.take(self._view._models(), self._types.astype(int)))


def ranking(name: str, score: Callable[..., Any]) -> Callable[..., list[int]]:
    """Makes of a placement what the native module calls, which gives the best node, or all of them from the best."""

    def rank(job: "Job", table: bytearray, gpus: float, wants_several: bool, view: "View") -> list[int]:
        nodes = Nodes(table, view, gpus)
        numbers = nodes.number.tolist()
        scores = numpy.asarray(score(job, nodes, view), dtype=float)
        if scores.shape != (len(numbers),) or numpy.isnan(scores).any():
            raise ValueError(f'the placement "{name}" must give a number for each of {len(numbers)} nodes: {scores}')
        if not wants_several:
            return [numbers[scores.argmax()]]
        return [numbers[place] for place in numpy.argsort(-scores, kind="stable")]

    return rank
