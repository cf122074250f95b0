"""`farm compare --by`, against figures worked out from the runs' job records."""

import io
import json

import numpy
import pandas
import pytest


def two_users(farm):
    """One GPU, and three days as replications. Each day a blocker runs for 100 s, while a long job and then three short
    ones arrive. Shortest-job-first lets the short ones pass."""
    rows = ["arrival,duration,gpus,user,project"]
    for day, short in enumerate([10, 11, 12]):
        at = day * 1000
        rows += [f"{at},100,1,blocker,p", f"{at + 1},200,1,long,p"]
        rows += [f"{at + 2},{short},1,short,q"] * 3 + [f"{at + 900},1,1,once{day},q"]
    farm.write("jobs.csv", "\n".join(rows) + "\n")
    workload = {"trace": "jobs.csv", "windows": "1000s", "estimates": "exact"}
    return farm.run({"cluster": {"nodes": [{"gpus": 1}]}, "workload": workload, "sweep": {"policy": ["fifo", "sjf"]}})


def by(farm, results, group, *options):
    text = farm("compare", results, "--by", group, "--format", "csv", *options).stdout
    return pandas.read_csv(io.StringIO(text)).set_index(group)


def test_the_worst_hit_comes_first_with_its_change_worked_by_hand(farm):
    results = two_users(farm)
    users = by(farm, results, "user")
    assert (users.index[0], users.index[-1]) == ("long", "short")
    assert users.loc["long", ["baseline_mean", "mean", "difference", "n", "jobs"]].tolist() == [99, 132, 33, 3, 1]
    assert users.loc["long", "ci_low"] <= 33 - 4.302 * 3 / 3**0.5
    assert users.difference["short"] == -200
    assert users.verdict[["long", "short", "blocker", "once0"]].tolist() == ["worse", "better", "equivalent", "none"]
    assert users.reason["once0"] == "one replication"
    assert by(farm, results, "project").difference.to_dict() == {"p": 16.5, "q": -150}
    assert farm("compare", results, "--by", "account").stdout == farm("compare", results, "--by", "project").stdout
    text = " ".join(farm("compare", results, "--by", "user").stdout.split())
    assert "1 worse, 1 better, 1 equivalent, 3 without a verdict" in text
    assert "corrected for 3 tests" in text
    assert " long 1 3 99.0 s " in text


def test_a_user_whose_jobs_are_rejected_is_the_worst_hit(farm):
    farm.write("jobs.csv", "arrival,duration,gpus,user\n0,100,2,narrow\n1,100,2,narrow\n2,100,4,wide\n")
    spec = {
        "cluster": {"nodes": [{"name": "a", "gpus": 4}]},
        "workload": {"trace": "jobs.csv", "jitter": "0s"},
        "replications": 2,
        "variants": {"today": {}, "smaller": {"cluster.nodes.a.gpus": 2}},
    }
    results = farm.run(spec)
    assert "none (1 more job rejected)" in farm("compare", results, "--by", "user").stdout
    users = by(farm, results, "user")
    assert list(users.index) == ["wide", "narrow"]
    assert users.loc["wide", ["extra_rejected", "verdict"]].tolist() == [1, "none"]
    assert users.difference["narrow"] == 49.5


def test_many_users_match_the_job_records_and_chance_gives_no_verdict(farm):
    random = numpy.random.default_rng(1)
    jobs = pandas.DataFrame(
        {
            "arrival": random.exponential(30, 1500).cumsum().round(),
            "duration": random.integers(10, 200, 1500),
            "gpus": 1,
            "user": [f"u{user}" for user in random.integers(0, 300, 1500)],
        }
    )
    farm.write("jobs.csv", jobs.to_csv(index=False))
    spec = {
        "cluster": {"nodes": [{"gpus": 4}]},
        "workload": {"trace": "jobs.csv"},
        "replications": 8,
        "record": {"jobs": "all"},
        "variants": {"one": {"seed": 1}, "other": {"seed": 2}},
    }
    results = farm.run(spec)
    users = by(farm, results, "user")
    records = farm.table(results, "jobs").merge(farm.table(results)[["run", "variant"]])
    waits = (records.start - records.arrival).groupby([records.variant, records.user]).mean()
    assert users.difference.to_dict() == pytest.approx((waits["other"] - waits["one"]).to_dict(), abs=1e-6)
    assert users.difference.is_monotonic_decreasing
    assert ((users.ci_low > 0) | (users.ci_high < 0)).any()
    assert not users.verdict.isin(["better", "worse"]).any()
    text = farm("compare", results, "--by", "user").stdout
    assert f"({len(users) - 20} more)" in text
    assert "The worst measured change is +" in " ".join(text.split())
    assert len(json.loads(farm("compare", results, "--by", "user", "--format", "json").stdout)["rows"]) == len(users)


def test_what_cannot_be_split_is_refused(farm):
    results = two_users(farm)
    assert "names a qos" in farm("compare", results, "--by", "qos", status=2).stderr
    assert "cannot split" in farm("compare", results, "--by", "user", "--metric", "gpu_utilization", status=2).stderr
    assert "user" in farm("compare", results, "--by", "users", status=2).stderr
    assert "two sides" in farm("compare", results, "--by", "user", "--where", "policy=fifo", status=2).stderr
