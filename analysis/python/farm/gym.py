"""Scheduling as a reinforcement-learning problem, and a trained agent as a policy.

With Gymnasium installed, `SchedulingEnv` is one of its environments. Without, it only lacks the two spaces.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy
from numpy.typing import NDArray

from farm import Scenario, Simulation, View
from farm.parts import policy
from farm.program import FarmError
from farm.simulation import scenario_of
from farm.specs import Settings, Spec

if TYPE_CHECKING:
    gymnasium: Any
    Env = object
else:
    try:
        import gymnasium
    except ModuleNotFoundError:
        gymnasium = None
    Env = gymnasium.Env if gymnasium else object

FEATURES = ("is_job", "can_start", "wait", "estimate", "gpus", "free_gpus")
"""The columns of an observation, each from 0 to 1. A time t is t / (t + 1 h), and GPUs are shares of the cluster."""
REWARDS = {"wait": 3600, "jct": 3600, "slowdown": 1}
"""What each total of the native module is divided by, in their order."""
FIRST_TRAINING_REPLICATION = 10_000_000
"""No sweep has this many, so training never meets the jobs on which an agent is judged."""

Observation = NDArray[numpy.float32]
Mask = NDArray[numpy.int8]
Agent = TypeVar("Agent", bound=Callable[[Observation, Mask], Any])


def _blank(slots: int) -> tuple[Observation, Mask]:
    return numpy.zeros((slots, len(FEATURES)), numpy.float32), numpy.zeros(slots + 1, numpy.int8)


def _checked(action: Any, slots: int) -> int:
    number = operator.index(action)
    if not 0 <= number <= slots:
        raise FarmError(f"the action is {number}, and must be from 0 to {slots}")
    return number


def _training_replications(scenario: Scenario, windows: Iterable[int] | None) -> Sequence[int]:
    count = scenario.windows
    if windows is None:
        return range(scenario.replications, count) if count else range(FIRST_TRAINING_REPLICATION, 2**31 - 1)
    if not count:
        raise FarmError("windows= needs a replay with workload.windows")
    chosen = [operator.index(window) for window in windows]
    if not chosen or not all(0 <= window < count for window in chosen):
        raise FarmError(f"windows is {chosen}, and must hold some of the numbers from 0 to {count - 1}")
    return chosen


class SchedulingEnv(Env):
    """An episode is one run. The agent sees the first `slots` waiting jobs by arrival, whenever one of them can start.

    Action i starts the job in row i, and action `slots` waits until something happens. `reward` is one of `REWARDS`, or
    a function of the run's row, which is paid at the end. `windows` are those of a replay to train on; by default,
    those that a sweep of the spec leaves out.
    """

    metadata: dict[str, Any] = {"render_modes": []}

    def __init__(
        self,
        spec: Spec | Scenario,
        *,
        set: Settings | None = None,
        slots: int = 128,
        reward: str | Callable[[dict[str, Any]], float] = "wait",
        placement: str = "best-fit",
        windows: Iterable[int] | None = None,
    ) -> None:
        if not callable(reward) and reward not in REWARDS:
            raise FarmError(f'unknown reward "{reward}"; give a function, or choose from: {", ".join(REWARDS)}')
        if slots < 1:
            raise FarmError(f"slots is {slots}, and must be at least 1")
        self.scenario = scenario_of(spec, set)
        self._training = _training_replications(self.scenario, windows)
        self.slots = slots
        self.simulation: Simulation | None = None
        self._placement = placement
        self._final_reward = reward if callable(reward) else None
        self._total, self._unit = (0, numpy.inf) if callable(reward) else ([*REWARDS].index(reward), REWARDS[reward])
        self._paid = 0.0
        self._mask: Mask = numpy.zeros(slots + 1, numpy.int8)
        if gymnasium:
            self.observation_space = gymnasium.spaces.Box(0, 1, (slots, len(FEATURES)), numpy.float32)
            self.action_space = gymnasium.spaces.Discrete(slots + 1)
        else:
            self.np_random = numpy.random.default_rng()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Begins a replication drawn by `seed`, or the one in `options={"replication": n}`."""
        if gymnasium:
            gymnasium.Env.reset(self, seed=seed)
        elif seed is not None:
            self.np_random = numpy.random.default_rng(seed)
        replication = (options or {}).get("replication")
        if replication is None:
            if not self._training:
                raise FarmError(
                    f"a sweep of this spec judges all {self.scenario.windows} windows, so none is left to train on\n"
                    "  lower the spec's replications, and training gets the later windows; "
                    "or, if you judge on other jobs, name those to train on with windows="
                )
            replication = self._training[int(self.np_random.integers(len(self._training)))]
        self.simulation = Simulation(self.scenario, replication, placement=self._placement)
        self._paid = 0.0
        observation, self._mask = _blank(self.slots)
        self.simulation._step(None, observation, self._mask)
        return observation, {"action_mask": self._mask, "replication": replication}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """An action that the mask forbids waits, or starts the first job that can if waiting is forbidden too."""
        simulation = self.simulation
        if simulation is None:
            raise FarmError("call reset before step")
        action = _checked(action, self.slots)
        observation, self._mask = _blank(self.slots)
        goes_on, *totals = simulation._step(action, observation, self._mask)
        total = totals[self._total]
        reward, self._paid = (self._paid - total) / self._unit, total
        if goes_on:
            return observation, reward, False, False, {"action_mask": self._mask}
        row = simulation.finish()
        if self._final_reward:
            reward = float(self._final_reward(row))
        return observation, reward, True, False, {"action_mask": self._mask, "row": row}

    def action_masks(self) -> NDArray[numpy.bool_]:
        """The actions that are allowed now, as maskable agents ask for them."""
        return self._mask.astype(bool)


def agent(act: Agent, /, *, name: str | None = None, slots: int = 128, placement: str = "best-fit") -> Agent:
    """Declares `act(observation, mask)`, which gives an action, as a whole policy that sweeps can name."""

    def decide(view: View) -> None:
        while view._has_choice(slots):
            observation, mask = _blank(slots)
            view._observe(observation, mask)
            if not view._act(slots, _checked(act(observation, mask), slots)):
                return

    decide.__doc__ = act.__doc__
    policy(decide, name=name or getattr(act, "__name__", "agent"), placement=placement)
    return act


if gymnasium:
    gymnasium.register("farm/Scheduling-v0", entry_point="farm.gym:SchedulingEnv")
