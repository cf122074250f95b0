"""Workloads as a spec states them, the examples of their page, and the ready configs."""

import re
from pathlib import Path

import numpy
import pytest

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/reference/workloads.md").read_text(), re.DOTALL)


def spec(source, **workload):
    return {
        "replications": 1,
        "cluster": {"nodes": [{"count": 4, "gpus": 8}]},
        "sources": {"toy": source},
        "workload": {"jobs": 20000, "load": 0.3, "mix": {"toy": 1}, **workload},
        "record": {"jobs": "all"},
    }


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_documented_examples_reach_their_load(farm, example):
    runs = farm.table(farm.run(example))
    assert runs.offered_load.mean() == pytest.approx(0.6, abs=0.05)
    assert runs.jobs_rejected.sum() == 0


@pytest.mark.parametrize(
    ("duration", "mean"),
    [
        ("2min", 120),
        ({"uniform": ["1min", "3min"]}, 120),
        ({"exponential": "2min"}, 120),
        ({"lognormal": {"median": "1min", "sigma": 1}}, 60 * numpy.exp(0.5)),
        ({"weibull": {"scale": "1min", "shape": 0.5}}, 120),
        ({"pareto": {"minimum": "1min", "shape": 3}}, 90),
        ({"empirical": ["1min", "1min", "4min"]}, 120),
        ({"quantiles": {"0": "1s", "0.5": "1min", "1": "1h", "mean": "5min"}}, 300),
    ],
)
def test_run_times_have_the_mean_of_their_distribution(farm, duration, mean):
    jobs = farm.table(farm.run(spec({"duration": duration})), "jobs")
    assert (jobs.end - jobs.start).mean() == pytest.approx(mean, rel=0.06)


def test_daily_arrivals_peak_in_the_afternoon(farm):
    jobs = farm.table(farm.run(spec({"duration": "1h", "arrivals": "daily"})), "jobs")
    by_hour = numpy.bincount((jobs.arrival // 3600 % 24).astype(int))
    assert by_hour[13:16].sum() / by_hour[1:4].sum() == pytest.approx(3, rel=0.15)


def test_windows_set_the_number_of_replications(farm):
    trace = ROOT / "configs/made-up-jobs.csv"
    workload = {"trace": trace, "windows": "4d", "load": 0.5}
    runs = farm.table(farm.run({"cluster": {"nodes": [{"count": 4, "gpus": 8}]}, "workload": workload}))
    assert list(runs.offered_load) == pytest.approx([0.5] * 3)
    assert runs.jobs.sum() == 400


@pytest.mark.parametrize(
    ("source", "key"),
    [
        ({"duration": "1h", "gpus": 1.5}, "sources.toy.gpus"),
        ({"duration": {"pareto": {"minimum": 1, "shape": 1}}}, "sources.toy.duration"),
        ({"sizes": [{"duration": "1h"}, {"duration": {"uniform": [2, 1]}}]}, "sources.toy.sizes[1].duration"),
        ({"duration": "1h", "gpus": 64}, "workload.load"),
    ],
)
def test_an_impossible_source_is_refused_with_its_key_and_line(farm, source, key):
    message = farm.refusal(spec(source))
    assert key in message
    assert re.search(r"spec\.yaml:\d+", message)


@pytest.mark.parametrize("name", ["sweep", "replay"])
def test_ready_configs_run_and_backfilling_helps(farm, name):
    runs = farm.table(farm.run(ROOT / f"configs/{name}.yaml", "--set", "replications=2"))
    waits = runs.groupby("policy").wait_mean.mean()
    assert waits["easy"] < waits["fifo"]


def test_a_short_trace_is_shifted_by_a_hundredth_of_its_span(farm):
    trace = farm.write("jobs.csv", "arrival,duration,gpus\n" + "".join(f"{10 * job},5,1\n" for job in range(31)))
    spec = {
        "replications": 5,
        "cluster": {"nodes": [{"gpus": 1}]},
        "workload": {"trace": trace},
        "record": {"jobs": "all"},
    }
    arrivals = farm.table(farm.run(spec), "jobs").pivot(index="id", columns="run", values="arrival")
    assert 2 < arrivals.sub(arrivals[0], axis=0).abs().to_numpy().max() <= 3
