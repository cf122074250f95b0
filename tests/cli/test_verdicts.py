"""Losses, killed and rejected jobs, the main metric, and short labels."""

import numpy
import pytest
from test_compare import compared, study


def summary_of(farm, spec, *options):
    return " ".join(farm("run", farm.write("spec.yaml", spec), "-o", "out.h5", *options).stdout.split())


def test_a_winners_longer_longest_wait_is_told_everywhere(farm):
    sweep = {"workload.load": [0.6], "policy": ["easy", "sjf+skip", "priority+easy"]}
    summary = summary_of(farm, study(replications=40, sweep=sweep))
    logs = numpy.log(farm.table(farm.folder / "out.h5").groupby(["policy", "replication"]).wait_max.max())
    loss = f"but worse on wait_max ({numpy.exp((logs['sjf+skip'] - logs['easy']).mean()):.1f}x)"
    assert f"better, {loss}" in summary and f"sjf+skip is better than easy, {loss}" in summary
    assert f"better, {loss}" in farm("compare", "out.h5").stdout
    rows = compared(farm, "out.h5").set_index("policy")
    assert "wait_max" in rows.worse_on["sjf+skip"].split()
    assert rows.worse_on.count() == 1


def test_killed_jobs_are_no_gain(farm):
    nodes = [{"count": 2, "gpus": 8, "model": model} for model in ["T4", "V100"]]
    spec = study(
        cluster={"shuffle": False, "nodes": nodes},
        sources={"toy": {"gpus": 1, "duration": "1h", "limit": "61min"}},
        workload={"jobs": 300, "load": 0.2, "mix": "toy", "measured_on": "V100"},
        sweep={"policy": ["fastest", "first-fit"]},
    )
    rows = compared(farm, farm.run(spec), "--metric", "throughput,jct_mean,wait_mean").query("policy == 'first-fit'")
    assert list(rows.verdict) == ["worse", "none", "none"]
    assert not rows.could_be_best.any() and rows.worse_on.str.contains("jobs_killed").all()


def more_nodes(farm):
    rows = "".join(f"{100 * job},{500 + 37 * (job % 11)},{24 if job % 9 == 4 else 4}\n" for job in range(90))
    farm.write("jobs.csv", "arrival,duration,gpus\n" + rows)
    variants = {"today": {}, "bigger": {"cluster.nodes.a.count": 8}}
    return study(replications=5, workload={"trace": "jobs.csv"}, sweep={}, variants=variants, record={"jobs": "all"})


def test_sides_that_reject_different_jobs_are_compared_on_the_rest(farm):
    summary = summary_of(farm, more_nodes(farm))
    assert "jobs that all sides run" in summary and "11.1%" in summary
    results = farm.folder / "out.h5"
    jobs = farm.table(results, "jobs").query("gpus < 24")
    jobs["variant"] = farm.table(results).variant[jobs.run].to_numpy()
    jobs["jct"] = jobs.end - jobs.arrival
    by_run = jobs.groupby(["variant", "run"])
    p95 = by_run.jct.agg(lambda times: numpy.percentile(times, 95, method="inverted_cdf"))
    for metric, expected in {"wait_mean": by_run.wait.mean(), "jct_p95": p95}.items():
        rows = compared(farm, results, "--metric", metric).set_index("variant")
        assert rows["mean"].to_dict() == pytest.approx(expected.groupby("variant").mean().to_dict())
        assert rows.verdict["bigger"] == "better"
    assert compared(farm, results, "--metric", "gpu_utilization").reason[1] == "different jobs"


def test_without_the_trace_there_is_no_verdict_on_different_jobs(farm):
    results = farm.run(more_nodes(farm))
    (farm.folder / "jobs.csv").unlink()
    assert list(compared(farm, results).verdict) == ["baseline", "none"]
    assert "--spec-folder" in farm("compare", results).stdout


MODELS = {"nodes": [{"count": 1, "gpus": 8, "model": model, "cpus": 64} for model in ["V100", "A100"]]}


@pytest.mark.parametrize(
    ("changes", "metric"),
    [
        ({}, "wait_mean"),
        ({"power": {}}, "energy"),
        ({"failures": {"node_rate": 5}}, "goodput"),
        ({"variants": {"sound": {}, "failing": {"failures.node_rate": 5}}}, "jct_mean"),
        ({"workload": {"jobs": 100, "load": 0.3, "mix": "toy", "measured_on": "V100"}}, "jct_mean"),
        ({"power": {}, "metrics": ["jct_p99", "energy"]}, "jct_p99"),
    ],
)
def test_the_main_metric_follows_the_spec(farm, changes, metric):
    workload = {"jobs": 100, "load": 0.3, "mix": "toy", "measured_on": "any"}
    spec = study(replications=2, cluster=MODELS, workload=workload, sweep={"policy": ["fifo", "easy"]})
    assert f"{metric} (" in summary_of(farm, {**spec, **changes})
    assert set(compared(farm, "out.h5").metric) == {metric}


def test_other_metrics_need_no_new_runs(farm):
    summary_of(farm, study(replications=2))
    again = farm("run", "spec.yaml", "-o", "out.h5", "--set", "metrics=[jct_p50, wait_p95]")
    assert "(0 new)" in again.stderr and "jct_p50 (lower" in again.stdout
    assert "cannot vary" in farm.refusal(study(sweep={"metrics": [["wait_mean"], ["jct_mean"]]}))


def test_long_labels_are_cut_to_what_varies(farm):
    policies = [{"order": {"las": {"threshold": limit}}, "admission": "skip"} for limit in ["1h", "5h"]]
    summary = summary_of(farm, study(replications=2, sweep={"policy": policies}))
    assert "las+skip threshold=5h" in summary and "admission" not in summary
    written = farm.table(farm.folder / "out.h5").policy.iloc[-1]
    for name in [written, "las+skip threshold=5h"]:
        assert compared(farm, "out.h5", "--baseline", name).verdict[1] == "baseline"
