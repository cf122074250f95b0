"""Simulation, the learning environment, and the examples that use them."""

import os
import subprocess
import sys
from pathlib import Path

import farm
import numpy
import pytest
from farm.gym import SchedulingEnv
from test_parts import busy_log, replay

SPEC = {
    "replications": 2,
    "cluster": {"nodes": [{"count": 2, "gpus": 8}]},
    "sources": {"toy": {"gpus": {"0.5": 0.2, "1": 0.4, "4": 0.25, "8": 0.15}, "duration": {"exponential": "1h"}}},
    "workload": {"jobs": 200, "load": 0.7, "mix": {"toy": 1}},
}


def test_stepping_gives_the_row_of_the_built_in_policy():
    simulation = farm.Simulation(SPEC, replication=1)
    while simulation.advance():
        all(simulation.try_start(job) for job in simulation.waiting)
    row, stored = simulation.finish(), farm.run(SPEC).runs.iloc[1]
    assert {"fingerprint", "wait_mean", "replication"} <= row.keys()
    assert row == pytest.approx(stored[list(row)].to_dict(), nan_ok=True)


def test_the_view_and_starting_on_given_nodes():
    simulation = farm.Simulation(replay([(0, 5, 1), (0, 5, 4), (0, 5, 2), (9, 1, 1)], nodes=3), record_jobs=True)
    simulation.advance()
    small, gang, pair = simulation.waiting
    assert (simulation.waiting[-1], simulation.waiting[:2], len(simulation.waiting)) == (pair, [small, gang], 3)
    assert simulation.try_start(small, nodes=[1])
    assert not simulation.try_start(gang, nodes=[0, 0, 1])
    assert simulation.try_start(gang, nodes=[2, 0])
    assert (gang.nodes, simulation.nodes.free_gpus.tolist()) == ({0: 2, 2: 2}, [0, 1, 0])
    assert simulation.running == [small, gang] and not simulation.can_start(pair)
    while simulation.advance():
        all(simulation.try_start(job) for job in simulation.waiting)
    simulation.finish()
    assert simulation.jobs.start.tolist() == [0, 0, 5, 9]


def test_misuse_is_refused():
    simulation, other = farm.Simulation(SPEC), farm.Simulation(SPEC)
    assert simulation.advance() and other.advance()
    job = simulation.waiting[0]
    refusals = {
        "another run": lambda: other.try_start(job),
        "no node 7": lambda: simulation.try_start(job, nodes=[7]),
        "not running": lambda: simulation.stop(job),
        "no time": lambda: simulation.wake_at(float("nan")),
        "2 scenarios": lambda: farm.Simulation(SPEC, set={"workload.load": [0.5, 0.6]}),
        "no replication": lambda: farm.Simulation(SPEC, -1),
        'mean "best-fit"': lambda: farm.Simulation(SPEC, placement="bestfit"),
        "has finished": lambda: (simulation.finish(), simulation.advance()),
    }
    for cause, misuse in refusals.items():
        with pytest.raises(farm.FarmError, match=cause):
            misuse()
    kept = other.waiting[0]
    other = None
    with pytest.raises(farm.FarmError, match="has ended"):
        print(kept.gpus)


def shortest(observation, mask):
    if mask[-1] and observation[:, 0].sum() == 3:
        return len(mask) - 1
    return numpy.where(mask[:-1], observation[:, 3], 2).argmin()


def episode(env, **arguments):
    observation, info = env.reset(**arguments)
    total, ended = 0, False
    while not ended:
        observation, reward, ended, _, info = env.step(shortest(observation, info["action_mask"]))
        total += reward
    return total, info["row"]


def test_an_agent_in_a_sweep_makes_the_schedule_of_its_episode():
    farm.gym.agent(shortest, slots=8)
    rows = [episode(SchedulingEnv(SPEC, slots=8), options={"replication": number})[1] for number in range(2)]
    assert [row["fingerprint"] for row in rows] == farm.run({**SPEC, "policy": "shortest"}).runs.fingerprint.tolist()


def test_rewards_add_up_to_their_metrics():
    farm.gym.agent(shortest)
    jobs = farm.run({**busy_log(), "policy": "shortest"}).jobs
    expected = {
        "wait": jobs.wait.sum() / 3600,
        "jct": (jobs.end - jobs.arrival).sum() / 3600,
        "slowdown": (jobs.wait / jobs.duration.clip(lower=10)).sum(),
        (lambda row: -row["wait_mean"]): jobs.wait.mean(),
    }
    for reward, total in expected.items():
        assert episode(SchedulingEnv(busy_log(), reward=reward), options={"replication": 0})[0] == pytest.approx(-total)


def test_an_observation_worked_by_hand():
    env = SchedulingEnv(replay([(0, 3600, 1), (0, 10800, 2), (0, 1200, 1)]), slots=4)
    assert env.reset(options={"replication": 0})[1]["action_mask"].tolist() == [1, 1, 1, 0, 0]
    observation, reward, *_ = env.step(0)
    assert observation[:3].tolist() == [[1, 0, 0, 0.75, 1, 0.5], [1, 1, 0, 0.25, 0.5, 0.5], [0] * 6]
    assert (reward, env.action_masks().tolist()) == (0, [False, True, False, False, True])
    observation, reward, *_ = env.step(4)
    assert (reward, observation[:2, 2].tolist()) == (-2, [0.5, 0.5])


@pytest.mark.parametrize("vector", ["SyncVectorEnv", "AsyncVectorEnv"])
def test_gymnasium_accepts_the_environment(vector):
    gymnasium = pytest.importorskip("gymnasium")
    from gymnasium.utils.env_checker import check_env

    check_env(gymnasium.make("farm/Scheduling-v0", spec=SPEC).unwrapped)
    envs = getattr(gymnasium.vector, vector)([lambda: SchedulingEnv(SPEC)] * 2)
    _, info = envs.reset(seed=1)
    ends = 0
    for _ in range(600):
        _, _, ended, _, info = envs.step(info["action_mask"].argmax(axis=1))
        ends += ended.sum()
    envs.close()
    assert ends >= 2


@pytest.mark.parametrize(("example", "policy"), [("predictor", "predicted+easy"), ("agent", "agent")])
def test_an_example_is_judged_beside_the_baselines(example, policy, tmp_path):
    script = Path(__file__).resolve().parents[3] / f"examples/learning/{example}.py"
    env = {**os.environ, "PYTHONPATH": str(Path(farm.__file__).parents[1])}
    done = subprocess.run([sys.executable, "-B", script], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert all(name in done.stdout for name in (policy, "wfp3", "unicep", "f1", "verdict"))


def test_stepping_leaves_the_global_generators_alone():
    @farm.placement
    def emptiest(job, nodes, view):
        return nodes.free_gpus

    numpy.random.seed(1)
    farm.Simulation(SPEC, placement="emptiest")
    assert numpy.random.random() == numpy.random.RandomState(1).random()


def test_training_meets_no_window_that_a_sweep_judges():
    def drawn(spec, **arguments):
        env = SchedulingEnv(spec, **arguments)
        return {env.reset(seed=seed)[1]["replication"] for seed in range(40)}

    spec = replay([(100 * window + at, 5, 1) for window in range(5) for at in (0, 60)])
    spec["workload"]["windows"] = "100s"
    part = {**spec, "replications": 3}
    assert (set(farm.run(part, progress=False).runs.replication), drawn(part)) == ({0, 1, 2}, {3, 4})
    assert drawn(spec, windows=range(2)) == {0, 1}
    assert SchedulingEnv(spec).reset(options={"replication": 0})[1]["replication"] == 0
    with pytest.raises(farm.FarmError, match="judges all 5 windows"):
        drawn(spec)
    with pytest.raises(farm.FarmError, match="from 0 to 4"):
        drawn(spec, windows=[5])


def test_no_error_advises_showing_a_policy_the_run_times():
    simulation = farm.Simulation(replay([(0, 5, 1)]))
    simulation.advance()
    with pytest.raises(farm.FarmError, match="not for run times, starts or ends") as refusal:
        simulation.waiting[0].column("duration")
    assert "[duration]" not in str(refusal.value)
