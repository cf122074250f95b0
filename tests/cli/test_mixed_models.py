"""Clusters of several models: when speeds must be stated, and that the order of node groups decides nothing."""

import pytest

A100 = {"name": "a", "count": 6, "gpus": 4, "model": "A100"}
H100 = {"name": "h", "count": 2, "gpus": 4, "model": "H100"}
NPU = {"name": "n", "count": 1, "gpus": 4, "model": "RBLN-CA12", "accelerator": "npu"}
DRAWN = {"jobs": 200, "rate": 5, "mix": "toy"}
LOG = {"trace": "jobs.csv"}


def study(farm, nodes, workload, cluster=None, jobs="0,100,1\n", **keys):
    farm.write("jobs.csv", "arrival,duration,gpus\n" + jobs)
    return {
        "replications": 3,
        "cluster": {"nodes": nodes, **(cluster or {})},
        "sources": {"toy": {"gpus": {1: 4, 2: 2, 8: 1}, "duration": {"exponential": "1h"}}},
        "workload": workload,
        "record": {"jobs": "all"},
        **keys,
    }


def table(farm, spec, group="runs"):
    return farm.table(farm.run(spec, "--overwrite"), group)


@pytest.mark.parametrize(
    ("nodes", "workload", "variants"),
    [
        ([A100, H100], DRAWN, {"one": {}}),
        ([A100, H100], {**DRAWN, "mode": "batch"}, {"one": {}}),
        ([A100], DRAWN, {"one": {}, "other": {"cluster.nodes.a.model": "T4"}}),
        ([A100, H100], LOG, {"one": {}, "other": {"cluster.nodes.h.count": 0}}),
        ([A100, H100], LOG, {"one": {"cluster.nodes.a.count": 8}, "other": {"cluster.nodes.h.count": 4}}),
    ],
)
def test_speeds_must_be_stated_where_they_could_decide(farm, nodes, workload, variants):
    assert "measured_on: any" in farm.refusal(study(farm, nodes, workload, variants=variants))
    farm.run(study(farm, nodes, {**workload, "measured_on": "any"}, variants=variants))


@pytest.mark.parametrize(
    ("nodes", "workload", "sweep"),
    [
        ([A100, H100], LOG, {"cluster.nodes.h.count": [2, 4]}),
        ([A100, H100], {"mode": "fill", "mix": "toy"}, {"seed": [1]}),
        ([A100, NPU], DRAWN, {"cluster.nodes.n.count": [0, 1]}),
        ([A100, {**H100, "model": "a100"}], DRAWN, {"seed": [1]}),
    ],
)
def test_other_specs_need_no_speeds(farm, nodes, workload, sweep):
    assert (table(farm, study(farm, nodes, workload, sweep=sweep)).status == "ok").all()


def test_any_model_runs_a_job_as_measured(farm):
    assert set(table(farm, study(farm, [H100], {**LOG, "measured_on": "any"})).jct_mean) == {100}


@pytest.mark.parametrize("cluster", [{}, {"topology": {"nodes_per_rack": 2}}])
def test_the_order_of_groups_matters_only_without_a_shuffle(farm, cluster):
    def fingerprints(nodes, **more):
        workload = {**DRAWN, "measured_on": "A100"}
        spec = study(farm, nodes, workload, cluster | more, sweep={"policy": ["easy", "random", "compact"]})
        return list(table(farm, spec).fingerprint)

    assert fingerprints([A100, H100]) == fingerprints([H100, A100])
    assert fingerprints([A100, H100], shuffle=False) != fingerprints([H100, A100], shuffle=False)


def test_an_idle_npu_node_does_not_change_the_shuffle(farm):
    spec = study(farm, [NPU, A100, H100], {**DRAWN, "measured_on": "A100"}, sweep={"cluster.nodes.n.count": [0, 1]})
    assert table(farm, spec).fingerprint.nunique() == 3


def test_node_numbers_are_those_written(farm):
    downtime = [{"start": 0, "duration": "1d", "first_node": 1, "nodes": 6}]
    spec = study(farm, [H100, A100], {**LOG, "measured_on": "A100"}, {"downtime": downtime}, jobs="0,100,4\n" * 4)
    jobs = table(farm, spec, "jobs")
    assert set(zip(jobs.nodes, jobs.model, strict=True)) == {("0", "H100"), ("7", "A100")}


def test_racks_keep_their_nodes_under_a_shuffle(farm):
    cluster = {"shuffle": True, "topology": {"nodes_per_rack": [3, 2, 1], "across_racks": 2}}
    jobs = table(farm, study(farm, [A100], LOG, cluster, jobs="0,100,12\n0,100,8\n", policy="compact"), "jobs")
    assert set(jobs.nodes) == {"0-2", "3-4"}
    assert list(jobs.end - jobs.start) == pytest.approx([100] * 6)


def test_measurements_in_order_stay_with_their_devices(farm):
    farm.write("times.csv", "value\n1\n2\n3\n6\n")
    power = {"variation": {"speed": {"file": "times.csv", "in_order": True}}}
    nodes = [{"count": 4, "gpus": 1, "model": "A100"}]
    jobs = table(farm, study(farm, nodes, LOG, {"shuffle": True}, jobs="0,100,1\n" * 4, power=power), "jobs")
    ratios = (jobs.end - jobs.start) / jobs.nodes.map({"0": 1, "1": 2, "2": 3, "3": 6})
    assert list(ratios) == pytest.approx([ratios[0]] * 12)
