"""farm tune: what it finds, what it refuses to call a gain, and that nothing but its input changes the answer."""

import json
import math
import subprocess
import time

import pytest
import yaml

ONE_GPU = {"nodes": [{"count": 1, "gpus": 1}]}
ORDERS = {"policy.order": ["fifo", "sjf"]}
SAMPLED = {
    "cluster": {"nodes": [{"count": 2, "gpus": 8}]},
    "sources": {"lab": {"gpus": {1: 4, 4: 2, 16: 1}, "duration": {"exponential": "1h"}, "user": {"a": 1, "b": 3}}},
    "workload": {"mix": "lab", "jobs": 200, "load": 0.6},
    "replications": 6,
    "policy": "slurm",
    "tune": {
        "keys": {
            "policy.slurm.PriorityWeightAge": {"from": 0, "to": 100000},
            "policy.slurm.PriorityMaxAge": {"from": "1h", "to": "14d"},
            "policy.slurm.PriorityFavorSmall": [True, False],
            "policy.slurm.bf_interval": {"from": "10s", "to": "10min"},
        },
        "budget": 80,
    },
}


def tune(farm, spec, *options, output="out.h5"):
    path = farm.write("spec.yaml", spec)
    return json.loads(farm("tune", path, "-o", output, "--format", "json", *options).stdout)


def days_of_bursts(farm, long_hours):
    """Each day a job blocks the GPU for 10 s, while ann submits a long job and then bob two of 100 s.

    Under fifo they wait 9, 8 + long and 107 + long; under sjf, 209, 8 and 107.
    """
    rows = ["arrival,duration,estimate,gpus,user,project"]
    for day, hours in enumerate(long_hours):
        jobs = [(10, "bob"), (round(3600 * hours), "ann"), (100, "bob"), (100, "bob")]
        rows += [f"{86400 * day + at},{run},{run},1,{user},of-{user}" for at, (run, user) in enumerate(jobs)]
    farm.write("jobs.csv", "\n".join(rows) + "\n")
    return {"cluster": ONE_GPU, "workload": {"trace": "jobs.csv", "windows": "10d"}, "tune": {"keys": ORDERS}}


def test_the_verdict_is_that_of_the_later_windows(farm):
    found = tune(farm, days_of_bursts(farm, [1] * 40 + [2] * 40))
    assert (found["best"], found["verdict"], found["n"]) == ({"policy.order": "sjf"}, "better", 4)
    assert found["ratio"] == pytest.approx((209 + 8 + 107) / (9 + 8 + 107 + 2 * 7200))
    assert set(farm.table(farm.folder / "out.h5").replication) == {4, 5, 6, 7}
    tuned = json.loads(farm("compare", "out.h5", "--format", "json").stdout)["rows"][1]
    assert all(tuned[name] == found[name] for name in ("ratio", "ci_low", "ci_high", "verdict"))


def test_the_search_does_not_see_the_later_windows(farm):
    """Only there is the long job longer than the others."""
    found = tune(farm, days_of_bursts(farm, [0.01] * 40 + [2] * 40))
    assert (found["best"], found["ratio"], found["verdict"]) == ({"policy.order": "fifo"}, 1, "equivalent")
    assert "No gain" in farm("tune", "spec.yaml", "-o", "out.h5").stdout


def test_a_gain_that_ends_with_the_searched_windows_is_none(farm):
    spec = days_of_bursts(farm, [2] * 40 + [0.01] * 40)
    del spec["workload"]["windows"]
    found = tune(farm, spec)
    assert (found["best"], found["verdict"]) == ({"policy.order": "sjf"}, "equivalent")
    assert "windows of 5d" in found["notes"][0]


@pytest.mark.parametrize("key", ["load", "rate"])
def test_windows_are_stretched_only_if_the_spec_has_them(farm, key):
    spec = days_of_bursts(farm, [1] * 80)
    spec["workload"][key] = 0.1
    assert tune(farm, spec)["n"] == 4
    del spec["workload"]["windows"]
    error = farm("tune", farm.write("spec.yaml", spec), "-o", "other.h5", status=2).stderr
    assert f"workload.{key} would stretch each" in error and "set workload.windows" in error


@pytest.mark.parametrize(
    ("limits", "order"),
    [
        ({"per_user": {"wait_mean": "100s"}}, "sjf"),  # Both break it, and fifo by far more.
        ({"per_user": {"jct_mean": "1.05x"}}, "fifo"),  # ann's 3,609 s become 3,809 s.
        ({"per_user": {"jct_mean": "1.06x"}}, "sjf"),
        ({"per_project": {"jct_mean": "1.05x"}}, "fifo"),
        ({"jct_p99": "0.5x", "wait_max": "1x"}, None),
        ({"wait_max": "209s"}, "sjf"),
    ],
)
def test_limits_decide_the_choice(farm, limits, order):
    spec = days_of_bursts(farm, [1] * 80)
    spec["tune"]["limits"] = limits
    found = tune(farm, spec)
    can_be_met = order is not None and "100s" not in str(limits)
    assert all(limit["met"] for limit in found["limits"].values()) == can_be_met
    assert (found["verdict"] == "better") == (can_be_met and order == "sjf")
    assert order in (None, found["best"]["policy.order"])


def test_a_limit_that_breaks_on_the_later_windows_denies_the_gain(farm):
    spec = days_of_bursts(farm, [2] * 40 + [1] * 40)
    spec["tune"]["limits"] = {"per_user": {"jct_mean": "1.05x"}}
    found = tune(farm, spec)
    assert (found["verdict"], found["reason"]) == ("none", "breaks the limit on per_user.jct_mean")
    assert found["limits"]["per_user.jct_mean"] == {
        "mean": 3809,
        "baseline_mean": 3609,
        "bound": pytest.approx(1.05 * 3609),
        "met": False,
        "worst_hit": "ann",
    }


def test_rejecting_jobs_is_no_way_to_gain(farm):
    spec = {**SAMPLED, "policy": "fifo", "workload": {"mix": "lab", "jobs": 200, "rate": 2}}
    found = tune(farm, {**spec, "tune": {"keys": {"cluster.nodes.0.count": [1, 2]}, "budget": 40}})
    assert found["best"] == {"cluster.nodes.0.count": 2}


def test_it_finds_youngs_checkpoint_interval(farm):
    """The best interval is near the root of 2 x cost x time between failures, here 2 h."""
    spec = {
        "cluster": ONE_GPU,
        "sources": {"long": {"duration": "100d"}},
        "workload": {"mode": "batch", "mix": "long", "jobs": 2},
        "failures": {"node_rate": 1000, "repair": "1s", "restart": "1s"},
        "checkpoints": {"cost": "5min", "interval": "10min"},
        "replications": 4,
        "tune": {"metric": "goodput", "keys": {"checkpoints.interval": {"from": "5min", "to": "2d"}}, "budget": 200},
    }
    found = tune(farm, spec)
    best = found["best"]["checkpoints.interval"]
    minutes = 60 * float(best[:-1]) if best.endswith("h") else float(best.removesuffix("min"))
    assert minutes == pytest.approx(math.sqrt(2 * 5 * 1440), rel=0.25)
    assert found["verdict"] == "better"
    assert 1 < found["ci_low"] < found["ratio"] < found["ci_high"]
    assert found["runs"] <= 200


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_tuning_noise_is_no_gain(farm, seed):
    asked = {"keys": {"policy.interval": {"from": "1ms", "to": "900ms"}}, "budget": 60}
    spec = {**SAMPLED, "seed": seed, "policy": {"admission": "easy", "interval": "5ms"}, "tune": asked}
    assert tune(farm, spec)["verdict"] in ("equivalent", "undecided")


def test_the_printed_settings_are_those_that_were_judged(farm):
    found = tune(farm, SAMPLED, "--set", "policy.slurm.PriorityWeightJobSize=500")
    text = farm("tune", "spec.yaml", "-o", "out.h5", "--set", "policy.slurm.PriorityWeightJobSize=500").stdout
    fragment = yaml.safe_load(text.split("\n\n")[3])
    again = farm.table(farm.run({**SAMPLED, **fragment}, output="again.h5"))
    assert again.wait_mean.mean() == pytest.approx(found["mean"])
    assert "\n".join(found["slurm_conf"]) in text
    assert f"PriorityWeightAge={found['best']['policy.slurm.PriorityWeightAge']}" in found["slurm_conf"]


def test_set_picks_one_cell_of_a_sweep(farm):
    spec = days_of_bursts(farm, [1] * 80)
    expected = tune(farm, spec, output="plain.h5")
    spec["sweep"] = {"policy.admission": ["strict", "skip"], "seed": [1, 2]}
    spec["exclude"] = [{"seed": 2, "policy.admission": "skip"}]
    assert tune(farm, spec, "--set", "policy.admission=strict", "--set", "seed=1") == expected


def test_slurm_conf_has_slurms_spelling(farm):
    keys = {"PriorityMaxAge": ["36h"], "PriorityFavorSmall": [False], "bf_interval": ["2min"], "bf_max_job_test": [9]}
    options = {name: values[0] for name, values in keys.items()}
    asked = {"keys": {f"policy.slurm.{name}": values for name, values in keys.items()}, "budget": 20}
    lines = tune(farm, {**SAMPLED, "policy": {"slurm": options}, "tune": asked})["slurm_conf"]
    assert [line for line in lines if not line.startswith("#")] == [
        "PriorityMaxAge=1-12:00:00",
        "PriorityFavorSmall=NO",
        "SchedulerParameters=bf_interval=120,bf_max_job_test=9",
    ]


def test_threads_and_a_kill_change_nothing(farm):
    options = ("--set", "tune.budget=300", "--set", "tune.limits.per_user={wait_mean: 1.5x}")
    expected = tune(farm, SAMPLED, *options, "--threads", 1, output="whole.h5")
    command = [farm.binary, "tune", "spec.yaml", "-o", "out.h5", *options]
    journal = farm.folder / "out.h5.search.journal"
    with subprocess.Popen(command, cwd=farm.folder, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (journal.exists() and journal.stat().st_size > 30_000):
            time.sleep(0.002)
        process.kill()
    resumed = farm("tune", "spec.yaml", "-o", "out.h5", "--format", "json", "--threads", 3, *options)
    assert "resuming" in resumed.stderr
    assert json.loads(resumed.stdout) == expected
    assert sorted(file.name for file in farm.folder.iterdir()) == ["out.h5", "spec.yaml", "whole.h5"]


def test_an_output_with_other_runs_is_kept(farm):
    spec = days_of_bursts(farm, [1] * 80)
    before = farm.run(spec).read_bytes()
    assert "windows that the search would see" in farm("tune", "spec.yaml", "-o", "out.h5", status=2).stderr
    assert (farm.folder / "out.h5").read_bytes() == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tune": None}, "does not say what to tune"),
        ({"tune": {"keys": {"policy.ordr": ["sjf"]}}}, 'did you mean "policy.order"'),
        ({"tune": {"keys": {"policy.order": {"from": 1, "to": 2}}}}, "list its values"),
        ({"tune": {"keys": {"policy.interval": {"from": "1s"}}}}, "to"),
        ({"tune": {"keys": {"seed": [1, 2]}}}, "seed cannot be tuned"),
        ({"tune": {"keys": {"policy.conservative.depth": [1, 2]}}}, "no policy uses conservative"),
        ({"tune": {"keys": {"cluster.nodes.new.count": [1, 2]}}}, 'nothing is named "new"'),
        ({"tune": {"keys": ORDERS, "metric": "wait_maen"}}, 'did you mean "wait_mean"'),
        ({"tune": {"keys": ORDERS, "metric": "energy"}}, "energy does not apply"),
        ({"tune": {"keys": ORDERS, "limits": {"wait_max": 1.2}}}, "such as 1.2x"),
        ({"tune": {"keys": ORDERS, "limits": {"per_project": {"wait_max": "2x"}}}}, "no job has a project"),
        ({"sweep": {"workload.load": [0.5, 0.6]}}, "--set workload.load=0.5"),
        ({"tune": {"keys": {"cluster.nodes.0.count": [2, 3]}}}, "workload.load_on is missing"),
        ({"replications": 1}, "at least 2 replications"),
    ],
)
def test_bad_input_is_refused(farm, change, message):
    farm.write("spec.yaml", {**SAMPLED, **change})
    assert message in farm("tune", "spec.yaml", "-o", "out.h5", status=2).stderr
    assert [file.name for file in farm.folder.iterdir()] == ["spec.yaml"]


PLUGIN = """
import farm

@farm.order(sign=-1.0)
def signed(job, view, sign):
    return sign * job.estimate

@farm.metric(units="s", better="lower")
def total_wait(jobs):
    return jobs.wait.sum()
"""


@pytest.mark.parametrize("threads", [1, 2])
def test_an_option_in_python_is_tuned_for_a_metric_in_python(farm, threads):
    """A sign of -1 gives the schedule of fifo here, and 1 that of sjf."""
    spec = {**days_of_bursts(farm, [1] * 80), "policy": "signed"}
    spec["tune"] = {"metric": "total_wait", "keys": {"policy.signed.sign": [-1, 1]}, "limits": {"total_wait": "1x"}}
    found = tune(farm, spec, "--plugin", farm.write("mine.py", PLUGIN), "--threads", threads)
    assert (found["best"], found["verdict"]) == ({"policy.signed.sign": 1}, "better")
    assert (found["mean"], found["baseline_mean"]) == (10 * (209 + 8 + 107), 10 * (9 + 8 + 107 + 2 * 3600))
    assert found["limits"]["total_wait"]["met"]
