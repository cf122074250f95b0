"""A window of a log opens with the jobs and the usage that the log shows at that moment."""

import numpy
import pytest


def windows(farm, rows, policy, gpus=1, output="out.h5", **workload):
    """Each row is arrival, start, duration, gpus and user."""
    farm.write("jobs.csv", "arrival,start,duration,gpus,user\n" + "".join(",".join(map(str, r)) + "\n" for r in rows))
    workload = {"trace": "jobs.csv", "windows": "1000s", "estimates": "exact", **workload}
    spec = {"cluster": {"nodes": [{"gpus": gpus}]}, "workload": workload, "policy": policy}
    return farm.run(spec, output=output)


BACKLOG = [(0, 0, 1200, 1, "a"), (500, 1200, 300, 1, "a"), (1000, 1500, 10, 1, "b"), (1900, 1900, 10, 1, "b")]


def test_a_window_waits_for_what_runs_and_for_what_is_ahead(farm):
    results = windows(farm, BACKLOG, "fifo")
    runs = farm.table(results)
    assert runs.jobs.tolist() == [2, 2]
    assert runs.wait_mean.tolist() == runs.recorded_wait_mean.tolist() == [350, 250]


def test_a_wait_from_before_the_opening_is_not_blamed_on_the_policy(farm):
    results = windows(farm, BACKLOG, "easy", gpus=2)
    assert "before the window" in farm("explain", results, "--run", 1, "--job", 2).stdout


def test_the_policy_orders_the_jobs_that_wait_at_the_opening(farm):
    assert farm.table(windows(farm, BACKLOG, "sjf")).wait_mean[1] == 100


def test_a_stretched_window_opens_empty(farm):
    assert farm.table(windows(farm, BACKLOG, "fifo", rate=4)).wait_mean[1] == 0


@pytest.mark.parametrize("policy", ["fair-share", "multifactor", {"slurm": {"PriorityWeightFairshare": 1000}}])
def test_usage_from_before_the_window_counts(farm, policy):
    rows = [(0, 0, 900, 1, "heavy"), (950, 950, 10, 1, "light"), (1000, 1000, 400, 1, "other")]
    rows += [(1001, 1400, 100, 1, "heavy"), (1002, 1500, 10, 1, "light"), (1900, 1900, 1, 1, "other")]
    assert farm.table(windows(farm, rows, policy)).wait_mean[1] == (398 + 409) / 4


def test_the_windows_of_a_busy_log_add_up_to_the_whole(farm):
    random, free, start, rows = numpy.random.default_rng(2), [0] * 8, 0, []
    for arrival in range(0, 10_000, 20):
        gpus, duration = int(random.choice([1, 2, 4, 8])), int(random.integers(5, 70))
        free.sort()
        start = max(start, arrival, free[gpus - 1])
        free[:gpus] = [start + duration] * gpus
        rows.append((arrival, start, duration, gpus, "a"))
    runs = farm.table(windows(farm, rows, "fifo", gpus=8))
    assert runs.recorded_wait_mean.iloc[-1] > 500
    assert runs.wait_mean.tolist() == pytest.approx(runs.recorded_wait_mean.tolist())
    for place, policy in enumerate(["easy", "conservative", "slurm", "gpu-aware", "kueue", "drf+skip"]):
        assert farm.table(windows(farm, rows, policy, gpus=8, output=f"{place}.h5")).jobs.sum() == len(rows)
