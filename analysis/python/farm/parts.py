"""Declares orders, placements, whole policies and metrics, which every later run of this process may then use."""

import inspect
import random
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import Any, Literal, TypeVar, get_args, overload

from farm.program import FarmError

Code = TypeVar("Code", bound=Callable[..., Any])
Option = bool | int | float | str | timedelta
HOOKS = ("on_arrival", "on_start", "on_stop")


@dataclass(eq=False)
class Part:
    """What the native module reads of a part."""

    kind: Literal["order", "placement", "policy"]
    code: Callable[..., Any]
    name: str
    summary: str
    options: dict[str, Option]
    changes_with_time: bool = False
    placement: str = "best-fit"
    resizes: bool = False
    tunes_batches: bool = False
    build: str = field(default="", repr=False)

    def make(self, options: Mapping[str, Any]) -> tuple[Callable[..., Any], tuple[Any, ...] | None]:
        """What one run calls, and its hooks."""
        hooks: tuple[Any, ...] = ()
        if inspect.isclass(self.code):
            instance = self.code(**options)
            call = instance.decide if self.kind == "policy" else instance
            hooks = tuple(getattr(instance, hook, None) for hook in HOOKS)
        else:
            call = partial(self.code, **options) if options else self.code
        if self.kind == "placement":
            from farm.nodes import ranking

            call = ranking(self.name, call)
        return call, hooks if any(hooks) else None


@dataclass(eq=False)
class Metric:
    """What the native module reads of a metric."""

    code: Callable[..., Any]
    name: str
    summary: str
    units: str
    better: str
    all_jobs: bool
    build: str = field(default="", repr=False)


# By name. Declaring one again replaces it, as running a notebook's cell again should.
PARTS: dict[str, Part] = {}
METRICS: dict[str, Metric] = {}


def seed_generators(seed: int) -> None:
    """Seeds `random` and `numpy.random`, so that a run does not depend on those that its process made before."""
    import numpy.random

    random.seed(seed)
    numpy.random.seed([random.getrandbits(32) for _ in range(4)])  # The same seed would give both the same numbers.


def declared_parts() -> list[Part]:
    """Whole policies last, since they name placements."""
    return sorted(PARTS.values(), key=lambda part: part.kind == "policy")


def _name_and_summary(code: Callable[..., Any], name: str | None) -> tuple[str, str]:
    name = name or str(getattr(code, "__name__", ""))
    if not (name.isascii() and name.replace("-", "_").isidentifier()):
        raise FarmError(f'"{name}" cannot name a part or a metric: give name=, of letters, digits, - and _')
    return name, (inspect.getdoc(code) or "Written in Python").splitlines()[0]


def _part(kind: Any, code: Any, name: str | None, options: dict[str, Option], **traits: Any) -> Any:
    if code is None:
        return lambda later: _part(kind, later, name, options, **traits)
    if not callable(code):
        raise FarmError(f"@farm.{kind} takes only keywords, such as name={code!r}")
    part = Part(kind, code, *_name_and_summary(code, name), options, **traits)
    for option, preset in options.items():
        if not isinstance(preset, get_args(Option)):
            raise FarmError(f'option "{option}" of {part.name} must be a number, a text, a bool or a timedelta')
    method = "decide" if kind == "policy" else "__call__"
    if inspect.isclass(code) and method not in dir(code):
        raise FarmError(f"the class {part.name} needs a method {method}")
    PARTS[part.name] = part
    return code


@overload
def order(code: Code, /, *, name: str | None = ..., changes_with_time: bool = ..., **options: Option) -> Code: ...
@overload
def order(*, name: str | None = ..., changes_with_time: bool = ..., **options: Option) -> Callable[[Code], Code]: ...
def order(code: Any = None, /, *, name: str | None = None, changes_with_time: bool = False, **options: Option) -> Any:
    """Declares `code(job, view, **options)`, which gives a number; the lowest goes first.

    It is asked as a job joins the queue, or with `changes_with_time` at every decision. A class is made for each run,
    with the options; its instance is called, and may have the hooks of a policy.
    """
    return _part("order", code, name, options, changes_with_time=changes_with_time)


@overload
def placement(code: Code, /, *, name: str | None = ..., **options: Option) -> Code: ...
@overload
def placement(*, name: str | None = ..., **options: Option) -> Callable[[Code], Code]: ...
def placement(code: Any = None, /, *, name: str | None = None, **options: Option) -> Any:
    """Declares `code(job, nodes, view, **options)`, which scores each of the `Nodes` with room; the highest wins."""
    return _part("placement", code, name, options)


@overload
def policy(
    code: Code,
    /,
    *,
    name: str | None = ...,
    placement: str = ...,
    resizes: bool = ...,
    tunes_batches: bool = ...,
    **options: Option,
) -> Code: ...
@overload
def policy(
    *, name: str | None = ..., placement: str = ..., resizes: bool = ..., tunes_batches: bool = ..., **options: Option
) -> Callable[[Code], Code]: ...
def policy(
    code: Any = None,
    /,
    *,
    name: str | None = None,
    placement: str = "best-fit",
    resizes: bool = False,
    tunes_batches: bool = False,
    **options: Option,
) -> Any:
    """Declares a class with `decide(view)`, which is made for each run with the options, or just such a function.

    It may have the hooks `on_arrival(job, view)`, `on_start(job, view)` and `on_stop(job, view, reason)`. With
    `resizes`, an elastic job is rejected only if even its least size could never run. With `tunes_batches`, a job
    that has a profile takes the batch size with the most goodput, as it does under `pollux`.
    """
    return _part("policy", code, name, options, placement=placement, resizes=resizes, tunes_batches=tunes_batches)


Better = Literal["lower", "higher", "neither"]


@overload
def metric(
    code: Code, /, *, name: str | None = ..., units: str = ..., better: Better = ..., all_jobs: bool = ...
) -> Code: ...
@overload
def metric(
    *, name: str | None = ..., units: str = ..., better: Better = ..., all_jobs: bool = ...
) -> Callable[[Code], Code]: ...
def metric(
    code: Any = None, /, *, name: str | None = None, units: str = "", better: Better = "neither", all_jobs: bool = False
) -> Any:
    """Declares `code(jobs)`, which gives a number from a DataFrame of a run's measured jobs, or of `all_jobs`."""
    if better not in ("lower", "higher", "neither"):
        raise FarmError(f'better is "{better}"; choose from: lower, higher, neither')

    def declare(code: Code) -> Code:
        declared = Metric(code, *_name_and_summary(code, name), units, better, all_jobs)
        METRICS[declared.name] = declared
        return code

    return declare if code is None else declare(code)


def job_table(columns: Mapping[str, bytearray | list[str]]) -> Any:
    """A DataFrame of what the native module gives."""
    import numpy
    import pandas

    return pandas.DataFrame(
        {name: cells if isinstance(cells, list) else numpy.frombuffer(cells) for name, cells in columns.items()}
    )


def measure(columns: Mapping[str, bytearray | list[str]]) -> list[float]:
    """The value of each metric. Each gets a table of its own, which it may change."""
    jobs = job_table(columns)
    return [float(own.code((jobs if own.all_jobs else jobs[jobs.measured == 1]).copy())) for own in METRICS.values()]


def traceback_text(error: BaseException, trace: TracebackType | None) -> str:
    """From the first frame that is not farm's own."""
    while trace and Path(trace.tb_frame.f_code.co_filename).parent == Path(__file__).parent:
        trace = trace.tb_next
    text = "".join(traceback.format_exception(type(error), error, trace)).strip()
    return text.encode(errors="replace").decode().replace("\0", "")
