"""Preemption, gpu-aware, projects and QOS as a spec states them, and on real traces."""

from pathlib import Path

import pytest

CONFIGS = Path(__file__).resolve().parents[2] / "configs"
TEAMS = {
    "cluster": {"nodes": [{"count": 2, "gpus": 8}]},
    "sources": {"toy": {"gpus": 2, "duration": "1h", "project": {"a": 1, "b": 1}, "qos": "high"}},
    "workload": {"jobs": 200, "load": 0.5, "mix": "toy"},
    "replications": 1,
}


def test_srtf_and_tiresias_agree_with_lucids_simulator(farm, real_trace):
    spec = {
        "cluster": {"nodes": [{"count": 20, "gpus": 8}]},
        "workload": {"trace": real_trace("microsoft_itp_2021/cluster06.csv"), "estimate_error": 1},
        "sweep": {"policy": ["srtf+rerank", "tiresias+rerank"]},
    }
    runs = farm.table(farm.run(spec))
    assert list(runs.jct_mean) == pytest.approx([26799.349, 40411.997], rel=0.001)
    assert list(runs.preemptions) == pytest.approx([402, 1172], rel=0.01)


def test_gpu_aware_waits_less_than_easy_and_patience_bounds_its_longest_wait(farm, real_trace):
    spec = {
        "replications": 10,
        "cluster": {"nodes": [{"count": 14, "gpus": 8}]},
        "workload": {"trace": real_trace("microsoft_itp_2021/cluster06.csv")},
        "sweep": {
            "policy": {
                "easy": "easy",
                "usual": "gpu-aware",
                "long": {"gpu-aware": {"patience": "1000d"}},
                "brief": {"gpu-aware": {"patience": "4d"}},
            }
        },
    }
    waits = farm.table(farm.run(spec)).groupby("policy")[["wait_mean", "wait_max"]].mean()
    assert waits.wait_mean["usual"] < 0.4 * waits.wait_mean["easy"]
    assert waits.wait_mean["long"] < waits.wait_mean["usual"] < waits.wait_mean["brief"] < waits.wait_mean["easy"]
    assert waits.wait_max["brief"] < 1.5 * waits.wait_max["easy"] < waits.wait_max["long"]
    assert waits.wait_max["usual"] < waits.wait_max["long"]


def test_gpu_aware_takes_the_faster_model_for_one_gpu_and_for_a_gang(farm):
    farm.write("jobs.csv", "arrival,duration,gpus\n0,1000,1\n2000,1000,16\n")
    spec = {
        "replications": 1,
        "hardware": {"models": {"double": {"like": "V100", "speed": 2}}},
        "cluster": {"nodes": [{"count": 2, "gpus": 8, "model": model} for model in ("V100", "double")]},
        "workload": {"trace": "jobs.csv", "measured_on": "V100"},
        "sweep": {"policy": ["easy", "gpu-aware"]},
    }
    assert list(farm.table(farm.run(spec)).jct_mean) == [1000, 500]


@pytest.mark.parametrize("name", ["gpu-aware", "preemption", "orders", "projects", "slurm", "kueue"])
def test_ready_configs_run_and_their_policies_differ(farm, name):
    # A batch needs no probe of capacity, which would take far longer than the runs.
    brief = ["--set", "replications=1", "--set", "workload.jobs=400", "--set", "workload.mode=batch"]
    runs = farm.table(farm.run(CONFIGS / f"{name}.yaml", *brief))
    assert (runs.jobs_rejected == 0).all()
    assert runs.fingerprint.nunique() > 2


def test_a_cap_binds_and_each_project_gets_its_columns(farm):
    runs = farm.table(farm.run({**TEAMS, "projects": {"a": {"quota": 2, "borrowing_limit": 0}, "b": 14}}))
    assert runs.project_wait_mean_a[0] > 10 * runs.project_wait_mean_b[0]
    assert runs.project_gpu_hours_a[0] + runs.project_gpu_hours_b[0] == pytest.approx(2 * runs.jobs[0])


def test_names_that_match_nothing_are_pointed_out(farm):
    farm.write("spec.yaml", {**TEAMS, "projects": {"a": 8, "bb": 8}, "qos": {"hihg": {"priority": 1}}})
    notes = farm("run", "spec.yaml", "--dry-run").stderr
    assert 'no job belongs to the project "bb"' in notes
    assert 'the project "b" is not under projects' in notes
    assert 'no job has the QOS "hihg"' in notes


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"projects": {"a": {"borrowing_limit": 4}}}, "projects.a.borrowing_limit needs a quota"),
        ({"projects": {"a": {"quota": -1}}}, "projects.a.quota"),
        ({"qos": {"high": {"preempts": "lwo"}, "low": {}}}, 'did you mean "low"'),
        ({"qos": {"high": {"preempts": "low"}, "low": {"preempts": "high"}}}, "would preempt itself"),
        ({"policy": {"slurm": {"bf_window": "1d"}}}, "bf_window"),
    ],
)
def test_bad_rules_are_refused(farm, keys, words):
    assert words in farm.refusal({**TEAMS, **keys})
