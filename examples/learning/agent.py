"""Trains a linear agent on one half of a log by the cross-entropy method, and judges it on the other half."""

from functools import partial

import farm
import numpy
from farm.gym import Mask, Observation, SchedulingEnv
from logs import two_specs
from numpy.typing import NDArray

SLOTS, GENERATIONS, CANDIDATES, SURVIVORS = 64, 8, 16, 4


def choose(weights: NDArray[numpy.float64], observation: Observation, mask: Mask) -> int:
    """Starts the job that scores highest on the logarithms of its wait, its estimate and its GPUs."""
    allowed = mask[:-1].nonzero()[0]
    if len(allowed) == 1:
        return int(allowed[0])
    return int(allowed[(numpy.log(observation[allowed, 2:5] + 1e-3) @ weights).argmax()])


def reward_of(weights: NDArray[numpy.float64], env: SchedulingEnv, seed: int) -> float:
    observation, info = env.reset(seed=seed)
    total, ended = 0.0, False
    while not ended:
        observation, reward, ended, _, info = env.step(choose(weights, observation, info["action_mask"]))
        total += reward
    return total


def train(env: SchedulingEnv) -> NDArray[numpy.float64]:
    random = numpy.random.default_rng(0)
    mean, spread = numpy.zeros(3), numpy.ones(3)
    for generation in range(GENERATIONS):
        candidates = random.normal(mean, spread, (CANDIDATES, 3))
        rewards = numpy.array([reward_of(weights, env, seed=generation) for weights in candidates])
        best = candidates[rewards.argsort()[-SURVIVORS:]]
        mean, spread = best.mean(axis=0), best.std(axis=0) + 0.05
        print(f"generation {generation}: jobs waited {-rewards.mean():.0f} hours in all")
    return mean


training, test = two_specs(__doc__)
farm.gym.agent(partial(choose, train(SchedulingEnv(training, slots=SLOTS))), name="agent", slots=SLOTS)
# The agent may start any job that fits, so the baselines may too.
baselines = [f"{order}+skip" for order in ("fifo", "sjf", "wfp3", "unicep", "f1")]
print(farm.run(test, set={"policy": [*baselines, "agent"]}).summary)
