"""Losses, killed and rejected jobs, the main metric, and short labels."""

import re

import numpy
import pytest
from test_compare import compared, study


def summary_of(farm, spec, *options):
    return " ".join(farm("run", farm.write("spec.yaml", spec), "-o", "out.h5", *options).stdout.split())


def test_a_winners_longer_longest_wait_is_told_everywhere(farm):
    sweep = {"workload.load": [0.6], "policy": ["easy", "sjf+skip", "priority+easy"]}
    summary = summary_of(farm, study(replications=40, sweep=sweep))
    logs = numpy.log(farm.table(farm.folder / "out.h5").groupby(["policy", "replication"]).wait_max.max())
    figure = f"({numpy.exp((logs['sjf+skip'] - logs['easy']).mean()):.1f}x)"
    loss = f"but worse on wait_max {figure}"
    assert f"better, {loss}" in summary
    assert re.search(rf"sjf\+skip is better than easy by .*, but worse on longest wait {re.escape(figure)}", summary)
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


def test_sides_that_reject_equally_many_jobs_are_compared_on_the_rest(farm):
    # Each cluster rejects one of the first two jobs. The other two run for 100 s and 300 s, at once.
    farm.write("jobs.csv", "arrival,duration,gpus,cpus\n0,9000,1,64\n0,5000,16,1\n20000,100,1,1\n30000,300,1,1\n")
    nodes = {"cpus": {"count": 1, "gpus": 8, "cpus": 64}, "gpus": {"count": 1, "gpus": 16, "cpus": 32}}
    variants = {name: {"cluster.nodes": [group]} for name, group in nodes.items()}
    results = farm.run(study(replications=3, workload={"trace": "jobs.csv"}, sweep={}, variants=variants))
    assert set(farm.table(results).jobs_rejected) == {1}
    rows = compared(farm, results, "--metric", "jct_mean")
    assert list(rows["mean"]) == [200, 200] and rows.verdict[1] == "equivalent"
    assert compared(farm, results, "--metric", "gpu_utilization").reason[1] == "different jobs"


def test_the_star_follows_the_verdict_on_common_jobs(farm):
    # Only the bigger cluster runs the first job, which then holds up the others.
    farm.write("jobs.csv", "arrival,duration,gpus\n0,90000,16\n20000,100,1\n30000,300,1\n")
    variants = {name: {"cluster.nodes": [{"count": 1, "gpus": gpus}]} for name, gpus in [("today", 8), ("bigger", 16)]}
    spec = study(replications=5, workload={"trace": "jobs.csv"}, sweep={}, variants=variants, metrics=["jct_mean"])
    summary = summary_of(farm, spec)
    assert "today has the lowest" in summary and "but better on jobs_rejected" in summary
    rows = compared(farm, "out.h5")
    assert list(rows.verdict) == ["baseline", "worse"] and list(rows.could_be_best) == [True, False]


def test_killing_jobs_does_not_hide_saturation(farm):
    spec = study(
        replications=3,
        cluster={"nodes": [{"count": 1, "gpus": 8}]},
        sources={
            "killed": {"gpus": 5, "duration": "1h", "limit": "59min"},
            "completed": {"gpus": 5, "duration": "1h"},
        },
        workload={"jobs": 2000, "load": 0.75, "mix": {"killed": 0.998, "completed": 0.002}},
        sweep={"policy": ["fifo"]},
    )
    runs = farm.table(farm.run(spec))
    assert runs.saturated.all() and runs.capacity.tolist() == pytest.approx([5 / 8] * 3, abs=0.02)


def test_many_scenarios_that_agree_get_a_row_for_each_side(farm):
    sweep = {"workload.load": [0.5, 0.52, 0.54, 0.56, 0.58, 0.6, 0.62], "policy": ["fifo", "easy", "sjf+skip"]}
    lines = farm(
        "run", farm.write("spec.yaml", study(replications=20, sweep=sweep)), "-o", "out.h5"
    ).stdout.splitlines()
    assert max(map(len, lines)) <= 120
    rows = compared(farm, "out.h5")
    table = "\n".join(lines).split("\n\n")[1].splitlines()[1:]
    assert len(table) < 10 and sum(int(re.search(r"  (\d+)  ", row)[1]) for row in table) == len(rows)
    ratios = rows.query("policy == 'sjf+skip' and verdict == 'better'").ratio
    low, high = re.search(r"  ([\d.]+) to ([\d.]+)  better", table[-1]).groups()
    assert [float(low), float(high)] == pytest.approx([ratios.min(), ratios.max()], rel=0.01)
    sweep["workload.load"].append(0.98)
    assert "Ranges" not in summary_of(farm, study(replications=20, sweep=sweep))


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
