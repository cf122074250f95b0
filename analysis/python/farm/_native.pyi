"""The engine. Times are seconds, and memory is MiB."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, final, overload

from farm.nodes import Nodes
from farm.parts import Part

@final
class Job:
    """A job that has arrived, as it is now. It has no run time. It may be a key of a dict, and lasts for its run."""

    @property
    def number(self) -> int:
        """Its row in the run's job table."""
    @property
    def arrival(self) -> float: ...
    @property
    def estimate(self) -> float: ...
    @property
    def limit(self) -> float:
        """Infinite if it has none."""
    @property
    def priority(self) -> int:
        """Higher goes first."""
    @property
    def user(self) -> str: ...
    @property
    def project(self) -> str: ...
    @property
    def qos(self) -> str: ...
    @property
    def job_class(self) -> str: ...
    @property
    def type(self) -> str:
        """Either training or inference."""
    @property
    def gpus(self) -> float:
        """What it asks for, in all."""
    @property
    def min_gpus(self) -> int:
        """The least size that it may be given; a share counts as one."""
    @property
    def max_gpus(self) -> int: ...
    @property
    def held_gpus(self) -> float: ...
    @property
    def gpu_seconds(self) -> float:
        """The service that it has had so far, at whatever sizes."""
    @property
    def work_left(self) -> float:
        """By its estimate, in seconds at speed 1."""
    @property
    def resize_cost(self) -> float: ...
    @property
    def cpus(self) -> float: ...
    @property
    def memory(self) -> int: ...
    @property
    def gpu_memory(self) -> int:
        """On each GPU; 0 if it does not say."""
    @property
    def workers(self) -> int: ...
    @property
    def models(self) -> list[str]:
        """The GPU models allowed; empty allows all."""
    @property
    def pool(self) -> str: ...
    @property
    def is_waiting(self) -> bool: ...
    @property
    def is_running(self) -> bool: ...
    @property
    def wait(self) -> float:
        """Its time off the GPUs so far, until it ends."""
    @property
    def time_run(self) -> float:
        """Its time on the GPUs so far."""
    @property
    def time_left(self) -> float:
        """By its estimate."""
    @property
    def start(self) -> float | None:
        """Of its current attempt, if it is running."""
    @property
    def nodes(self) -> dict[int, float]:
        """The GPUs that it holds on each node."""
    def column(self, name: str, /) -> str:
        """Its cell in one of the trace's `extra_columns`."""

@final
class Waiting:
    """The waiting jobs in arrival order, always up to date. Jobs may be started while going through them."""

    def __iter__(self) -> Iterator[Job]: ...
    def __len__(self) -> int: ...
    @overload
    def __getitem__(self, place: int, /) -> Job: ...
    @overload
    def __getitem__(self, places: slice, /) -> list[Job]: ...

class View:
    """What a scheduler may know of its run. Only a whole policy, in `decide`, and a Simulation can act on it."""

    @property
    def now(self) -> float: ...
    @property
    def gpus(self) -> float:
        """Of the whole cluster."""
    @property
    def free_gpus(self) -> float: ...
    @property
    def seed(self) -> int:
        """For a generator of the part's own; the same for every policy in a replication."""
    @property
    def waiting(self) -> Waiting: ...
    @property
    def running(self) -> list[Job]:
        """By their starts."""
    @property
    def nodes(self) -> Nodes: ...
    def can_start(self, job: Job, /) -> bool:
        """Whether it waits, has room, and passes quotas and other limits."""
    def try_start(self, job: Job, nodes: Sequence[int] | None = None) -> bool:
        """Starts a waiting job if it can: where the placement puts it, or on the first of `nodes` with room."""
    def stop(self, job: Job, *, restart: float = 0, lose_work: bool = False) -> None:
        """Sends a running job back to the queue. It spends `restart` on the GPUs when it next starts."""
    def resize(self, job: Job, size: float | Mapping[int, float]) -> bool:
        """Gives a waiting or running job that many GPUs, or those GPUs by node, if it can. With none it waits."""
    def reallocate(self, nodes_by_job: dict[Job, Mapping[int, float]]) -> None:
        """The same for several jobs at once, so that they may swap GPUs."""
    def speed(self, job: Job, gpus: int, *, like_node: int = 0, nodes: int | None = None) -> float:
        """Its work in a second on that many GPUs of that node's type: 1 as it asks for, and 0 where it cannot run.

        With profiles it is the speed in the job's present epoch, and 1 is its mean speed as it asks for.
        """
    def wake_at(self, time: float) -> None:
        """Asks for a decision at a later time."""
    def _models(self) -> list[str]: ...
    def _has_choice(self, slots: int, /) -> bool: ...
    def _act(self, slots: int, action: int, /) -> bool: ...
    def _observe(self, features: Any, mask: Any, /) -> None: ...

class Scenario:
    def __init__(self, parts: Iterable[Part], spec: bytes, overrides: list[str], folder: bytes, /) -> None: ...
    @property
    def replications(self) -> int:
        """How many a sweep of the spec runs, from 0."""
    @property
    def windows(self) -> int | None:
        """How many replications there are, if they are windows of a trace."""
    @property
    def notes(self) -> list[str]:
        """What the program would say of the spec, such as how many rows of a trace it skipped."""
    def _columns(self) -> dict[str, Any]: ...

class Run(View):
    def __init__(
        self, scenario: Scenario, replication: int, placement: str, resizes: bool, record_jobs: bool, /
    ) -> None: ...
    def advance(self) -> bool:
        """Goes to the next instant at which something happens. False once every job has ended."""
    def _step(self, action: int | None, features: Any, mask: Any, /) -> tuple[bool, float, float, float]: ...
    def _finish(self) -> tuple[dict[str, Any], dict[str, bytearray | list[str]]]: ...

def run_program(program: bytes, words: list[bytes], /) -> tuple[int, bytes]: ...
