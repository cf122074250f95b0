"""Device models, topology and failures as a spec states them, the examples of their pages, and their configs."""

import json
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = (ROOT / "docs/reference/hardware.md").read_text() + (ROOT / "docs/reference/failures.md").read_text()
EXAMPLES = re.findall(r"```yaml\n(.*?)```", PAGES, re.DOTALL)
ONE_JOB = "arrival,duration,gpus\n0,100,1\n"


def replay(farm, jobs=ONE_JOB, nodes=None, cluster=None, workload=None, **keys):
    farm.write("jobs.csv", jobs)
    return {
        "cluster": {"nodes": nodes or [{"name": "n", "gpus": 1, "model": "V100"}], **(cluster or {})},
        "workload": {"trace": "jobs.csv", **(workload or {})},
        "policy": "fifo",
        "record": {"jobs": "all"},
        **keys,
    }


def ends(farm, spec):
    return list(farm.table(farm.run(spec, "--overwrite"), "jobs").end)


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_documented_examples_run(farm, example):
    assert (farm.table(farm.run(example, "--set", "replications=2")).goodput > 0).all()


@pytest.mark.parametrize(
    ("name", "metric", "along", "better", "worse"),
    [
        ("topology", "goodput", "policy", "easy+compact", "easy"),
        ("mixed-accelerators", "goodput", "policy", "easy+fastest", "easy"),
        ("npu-inference", "wait_target_met", "policy", "sjf+skip", "fifo"),
        ("inference-beside-training", "wait_target_met", "policy", "priority+easy+preempt", "easy"),
        ("failures", "goodput", "interval", "optimal", "30min"),
    ],
)
def test_ready_configs_show_their_point(farm, name, metric, along, better, worse):
    runs = farm.table(farm.run(ROOT / f"configs/{name}.yaml", "--set", "replications=2"))
    means = runs.groupby(along)[metric].mean()
    assert means[better] > means[worse]


def test_naming_a_model_changes_nothing_until_asked(farm):
    jobs = "arrival,duration,gpus,gpu_memory\n0,100,1,1GiB\n0,100,1,40GiB\n"
    nodes = [{"gpus": 2, "model": "t4"}]
    assert ends(farm, replay(farm, jobs, nodes)) == [100, 100]
    spec = replay(farm, jobs, nodes, workload={"measured_on": "mine"})
    spec["hardware"] = {"memory_from_model": True, "models": {"mine": {"like": "V100", "speed": 0.72}}}
    assert ends(farm, spec) == pytest.approx([200, float("nan")], nan_ok=True)


@pytest.mark.parametrize("mix", [{"gpu": 1, "npu": 2}, {"npu": 1}])
def test_load_counts_one_sort_of_device(farm, mix):
    spec = {
        "replications": 4,
        "cluster": {"nodes": [{"count": 4, "gpus": 8}, {"count": 16, "gpus": 8, "accelerator": "npu"}]},
        "sources": {"gpu": {"duration": "1h"}, "npu": {"duration": "1h", "accelerator": "npu"}},
        "workload": {"load": 0.6, "mix": mix},
    }
    runs = farm.table(farm.run(spec)).mean(numeric_only=True)
    gpus, npus = (0.6, 0.3) if "gpu" in mix else (0, 0.6)
    assert runs.offered_load == pytest.approx(0.6, abs=0.02)
    assert runs.gpu_utilization == pytest.approx(gpus, abs=0.02)
    assert runs.npu_offered_load == pytest.approx(npus, abs=0.02)
    assert runs.npu_utilization == pytest.approx(npus, abs=0.02)


def test_a_fill_counts_npus_apart(farm):
    spec = {
        "replications": 1,
        "cluster": {"nodes": [{"count": 10, "gpus": 8}, {"count": 1, "gpus": 8, "accelerator": "npu"}]},
        "sources": {"gpu": {"gpus": 1}, "npu": {"accelerator": "npu"}},
        "workload": {"mode": "fill", "load": 0.5, "mix": {"gpu": 1, "npu": 1}},
    }
    run = farm.table(farm.run(spec)).iloc[0]
    assert (run.gpu_utilization, run.gpu_idle, run.npu_utilization) == (0.5, 0.5, 1)


@pytest.mark.parametrize(
    ("faults", "keys"),
    [
        ("node,start,end\n0,40,60\n", {}),
        ("\ufeffNode;Start;Duration (min);Device\r\nn;40;0,33333333333;0\r\n", {"decimal_mark": "comma"}),
        (
            "host,from,to,kind\n0,10,30,disk\n0,40,60,gpu\n",
            {"columns": {"node": "host", "start": "from", "end": "to"}, "where": {"kind": "gpu"}},
        ),
        (
            json.dumps(
                [
                    {"node_id": "x", "event_time": 40 / 86400, "event_type": "fault_start"},
                    {"node_id": "x", "event_time": 60 / 86400, "event_type": "fault_end"},
                ]
            ),
            {"trace_nodes": 1},
        ),
    ],
)
def test_fault_traces_in_each_spelling(farm, faults, keys):
    farm.write("faults.txt", faults)
    assert ends(farm, replay(farm, failures={"trace": "faults.txt", "restart": 5, **keys})) == pytest.approx([165])


def test_dated_faults_follow_the_calendar_of_the_jobs(farm):
    farm.write(
        "faults.csv", "node,start,end\n0,2024-01-01 00:00,2024-01-02 00:00\n0,2024-03-01 10:01,2024-03-01 10:02\n"
    )
    jobs = "arrival,duration,gpus\n2024-03-01 10:00,100,1\n"
    assert ends(farm, replay(farm, jobs, failures={"trace": "faults.csv", "restart": 0})) == [220]


def test_numbered_faults_follow_the_clock_of_the_jobs(farm):
    farm.write("faults.csv", "node,start,end\n0,5060,5120\n")
    jobs = "arrival,duration,gpus\n5000,100,1\n"
    assert ends(farm, replay(farm, jobs, failures={"trace": "faults.csv", "restart": 0})) == [5220]


@pytest.mark.parametrize("nodes", [400, 1200])
def test_the_infinitehbd_trace_keeps_its_rate_on_any_cluster(farm, real_trace, nodes):
    failures = {"trace": real_trace("node_failures/fault_trace.json"), "trace_nodes": 400}
    spec = replay(farm, ONE_JOB + "349d,1,1\n", [{"count": nodes, "gpus": 8}], failures=failures)
    run = farm.table(farm.run(spec)).iloc[0]
    assert run.faults == 584 * nodes / 400
    assert run.devices_down == pytest.approx(0.023, abs=0.002)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"workload": {"measured_on": "V10"}}, 'did you mean "V100"'),
        ({"workload": {"measured_on": "V100"}, "nodes": [{"gpus": 1}]}, "give every node group a model"),
        ({"workload": {"measured_on": "V100"}, "nodes": [{"gpus": 1, "model": "B200"}]}, "hardware.models"),
        ({"workload": {"wait_target": {"serving": 1}}}, "there is no mix"),
        ({"hardware": {"sharing": 0.5}}, "hardware.sharing"),
        ({"hardware": {"models": {"T4": {"idle_watts": 100}}}}, "max_watts"),
        ({"cluster": {"topology": {"racks_per_group": 2}}}, "nodes_per_rack"),
        ({"cluster": {"downtime": [{"start": 1, "duration": 5, "every": 5}]}}, "never come back"),
        ({"cluster": {"downtime": [{"start": 1, "duration": 5, "group": "m"}]}}, "unknown node group"),
        ({"cluster": {"downtime": [{"start": 1, "duration": 5, "nodes": 2}]}}, "past the last"),
        ({"cluster": {"downtime": [{"start": 1, "duration": 5, "group": "n", "drain": True}]}}, "only the whole"),
        ({"failures": {"node_rate": 1, "node_factor": 0}}, "failures.node_factor"),
        ({"failures": {"trace": "other.csv"}}, "failures.trace_nodes"),
        ({"failures": {"trace": "other.csv", "trace_nodes": 1}}, "faults of 2 nodes"),
        ({"failures": {"trace": "backwards.csv"}}, "backwards.csv:3"),
        ({"failures": {"trace": "jobs.csv"}}, "node"),
    ],
)
def test_refusals_name_their_cause(farm, keys, words):
    farm.write("other.csv", "node,start,end\nx,1,2\ny,1,2\n")
    farm.write("backwards.csv", "node,start,end\n0,1,2\n0,5,3\n")
    assert words in farm.refusal(replay(farm, **keys))


def test_settings_that_do_less_than_they_seem_to_are_noted(farm):
    spec = replay(farm, failures={"node_rate": 1}, hardware={"sharing": {"classes": {"typo": 2}}})
    done = farm("run", farm.write("spec.yaml", spec), "--dry-run")
    assert "starts again from its beginning" in done.stdout + done.stderr
    assert 'no job has the class "typo"' in done.stdout + done.stderr


BOTH_SORTS = [{"name": "g", "gpus": 8}, {"name": "n", "gpus": 4, "accelerator": "npu"}]


def test_srtf_stops_only_jobs_on_the_sort_of_device_that_is_wanted(farm):
    jobs = "arrival,duration,gpus,accelerator\n0,1000,8,gpu\n0,5000,4,npu\n10,100,4,gpu\n"
    spec = replay(farm, jobs, BOTH_SORTS, workload={"estimate_error": 1}, policy="srtf+rerank")
    assert ends(farm, spec) == [1140, 5000, 110]


@pytest.mark.parametrize(("mix", "capacity", "loads"), [({"g": 1, "n": 1}, 0.5, [0.3, 0.7]), ("n", 1, [0.5, 1.2])])
def test_full_npus_saturate_a_cluster_of_both_sorts(farm, mix, capacity, loads):
    spec = {
        "replications": 1,
        "cluster": {"nodes": BOTH_SORTS},
        "sources": {"g": {"duration": "1h"}, "n": {"duration": "1h", "accelerator": "npu"}},
        "workload": {"jobs": 200, "mix": mix},
        "sweep": {"workload.load": loads},
        "policy": "skip",
    }
    runs = farm.table(farm.run(spec))
    assert list(runs.capacity) == pytest.approx([capacity] * 2, abs=0.03)
    assert list(runs.saturated) == [0, 1]


def test_a_job_that_needs_a_node_that_is_never_repaired_stalls(farm):
    farm.write("faults.csv", "node,start,end\n0,10,\n")
    assert list(farm.table(farm.run(replay(farm, failures={"trace": "faults.csv"}), status=1)).status) == ["stalled"]


@pytest.mark.parametrize(("keys", "end"), [({}, 160), ({"drain": False}, 115), ({"group": "n"}, 115)])
def test_the_whole_cluster_is_drained_for_downtime(farm, keys, end):
    cluster = {"downtime": [{"start": 50, "duration": 10, **keys}]}
    assert ends(farm, replay(farm, cluster=cluster, failures={"restart": 5})) == [end]


def test_npus_do_not_use_up_a_gpu_quota(farm):
    jobs = "arrival,duration,gpus,accelerator,project\n0,100,4,npu,a\n0,100,1,gpu,a\n0,100,1,gpu,a\n"
    nodes = [{"gpus": 4}, {"gpus": 4, "accelerator": "npu"}]
    projects = {"a": {"quota": 1, "borrowing_limit": 0}}
    assert ends(farm, replay(farm, jobs, nodes, projects=projects)) == [100, 100, 200]


HALF_SPEED = {"nodes": [{"gpus": 1, "model": "half"}], "hardware": {"models": {"half": {"speed": 0.5}}}}


@pytest.mark.parametrize(("limit", "end"), [(200, 360), (190, 350)])
def test_the_time_spent_on_lost_work_is_not_held_against_a_limit(farm, limit, end):
    # It runs for 150 s, gives way for 10 s, and needs 200 s again.
    jobs = f"arrival,duration,gpus,limit,priority\n0,100,1,{limit},0\n150,5,1,,1\n"
    policy = {"order": "priority", "preemption": {"preempt": {"lose_work": True, "restart": 0}}}
    assert ends(farm, replay(farm, jobs, workload={"measured_on": "V100"}, policy=policy, **HALF_SPEED)) == [end, 160]


def test_history_learns_the_time_that_jobs_were_seen_to_take(farm):
    workload = {"measured_on": "V100", "estimates": "history"}
    spec = replay(farm, ONE_JOB + "500,7,1\n", workload=workload, **HALF_SPEED)
    assert farm.table(farm.run(spec), "jobs").estimate[1] == 200


@pytest.mark.parametrize(("estimates", "centre"), [("given", 900), ("exact", 100)])
def test_noise_errs_both_ways_on_a_log_with_estimates(farm, estimates, centre):
    jobs = "arrival,duration,gpus,estimate\n" + "0,100,1,900\n" * 2000
    spec = replay(farm, jobs, workload={"estimates": estimates, "estimate_noise": 4})
    factors = farm.table(farm.run(spec), "jobs").estimate / centre
    assert list(factors.quantile([0, 0.25, 0.5, 0.75, 1])) == pytest.approx([0.25, 0.5, 1, 2, 4], rel=0.1)


@pytest.mark.parametrize(
    "node", [{"model": "V100", "gpu_memory": "32GiB"}, {"gpu_memory": "16GiB"}, {"accelerator": "npu"}]
)
def test_a_device_without_mig_takes_no_layout(farm, node):
    assert "has no MIG" in farm.refusal(replay(farm, nodes=[{"gpus": 1, "mig": "on-demand", **node}]))


@pytest.mark.parametrize("node", [{"gpu_memory": "24GB", "model": "A30"}, {"model": "big"}])
def test_four_slices_follow_from_the_memory_or_the_model(farm, node):
    hardware = {"memory_from_model": True, "models": {"big": {"memory": "96GB", "mig_slices": 4}}}
    nodes = [{"gpus": 1, "mig": "on-demand", "mig_change": 0, **node}]
    spec = replay(farm, "arrival,duration,gpus\n" + "0,100,0.25\n" * 5, nodes, hardware=hardware)
    assert ends(farm, spec) == [100] * 4 + [200]


def test_the_energy_bound_holds_where_jobs_ask_for_more_cpus_than_draw_power(farm):
    power = {"bound": True, "variation": {"gpu": 0, "cpu": 0}}
    spec = replay(farm, "arrival,duration,gpus,cpus\n0,100,1,500\n", power=power)
    runs = farm.table(farm.run(spec))
    assert runs.energy_bound[0] == pytest.approx(runs.energy[0])


@pytest.mark.parametrize(
    "policy", ["reshuffle", {"order": "las", "preemption": {"preempt": {"restart": 0, "checkpoint": 0}}}]
)
def test_jobs_that_take_turns_outlast_their_transfers(farm, policy):
    spec = {
        "cluster": {"nodes": [{"count": 2, "gpus": 1}]},
        "sources": {"a": {"duration": 60}},
        "workload": {"mode": "batch", "jobs": 3, "mix": "a"},
        "replications": 1,
        "grid": {"task_data": "1MiB"},
        "policy": policy,
    }
    assert list(farm.table(farm.run(spec)).jobs) == [3]
