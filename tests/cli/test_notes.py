"""The notes of a run: each appears where it is true and not elsewhere, and its advice can be followed."""

import re
import shlex

import pytest

TOY = {"toy": {"gpus": {1: 3, 4: 1}, "duration": {"exponential": "1h"}}}
LOG = "arrival,duration,gpus,estimate" + "".join(
    f"\n{10 * job},{5 + job * 37 % 31},{1 + job * 5 % 8},{40 + job * 7 % 50}" for job in range(80)
)
BY_NODES = ["--vary", "nodes", "--target", "wait_mean<1h"]
POLICIES = {"policy": ["fifo", "sjf+skip"]}


def sample(workload=None, nodes=None, **keys):
    return {
        "replications": 3,
        "cluster": {"nodes": nodes or [{"count": 2, "gpus": 8}]},
        "sources": TOY,
        "workload": {"jobs": 300, "load": 0.6, "mix": {"toy": 1}, **(workload or {})},
        **keys,
    }


def replay(farm, workload=None, **keys):
    farm.write("my jobs.csv", LOG)
    return {"cluster": {"nodes": [{"gpus": 8}]}, "workload": {"trace": "my jobs.csv", **(workload or {})}, **keys}


def run(farm, spec, *options):
    farm.write("my spec.yaml", spec)
    done = farm("run", "my spec.yaml", "-o", "my runs.h5", *options)
    return done.stdout + done.stderr


def said(text):
    return " ".join(text.split())


def commands_in(text):
    return [shlex.split(line)[1:] for line in re.findall(r"^ +(farm .*)$", text, re.MULTILINE)]


def test_a_key_that_changes_nothing_is_named(farm):
    spec = replay(farm, policy="easy", sweep={"workload.estimate_error": [1, 100], "workload.load": [0.6, 0.8]})
    note = "Changing workload.estimate_error had no effect"
    assert note in said(run(farm, spec))
    assert note in said(farm("compare", "my runs.h5", "--along", "load").stdout)


def test_two_names_for_one_schedule_are_pointed_out(farm):
    assert "Changing policy had no effect" in said(run(farm, sample(sweep={"policy": ["fifo", "priority+strict"]})))


@pytest.mark.parametrize(
    "sweep",
    [
        pytest.param({"workload.estimate_error": [1, 100], "policy": ["fifo", "sjf+skip"]}, id="on one policy"),
        pytest.param({"cluster.nodes.all.price": [1, 2]}, id="on a metric alone"),
    ],
)
def test_a_key_with_any_effect_is_not_named(farm, sweep):
    assert "no effect" not in said(run(farm, sample(nodes=[{"name": "all", "count": 2, "gpus": 8}], sweep=sweep)))


def test_nodes_that_no_job_can_use_are_named(farm):
    nodes = [{"count": 2, "gpus": 8}, {"name": "small", "count": 3, "gpus": 8, "gpu_memory": "16GiB"}]
    spec = sample(nodes=nodes, sources={"toy": {**TOY["toy"], "gpu_memory": "40GiB"}})
    assert "note: no job can use 3 of the 5 nodes (3 with 8 x GPU)" in run(farm, spec, "--dry-run")
    key = "--set=cluster.nodes.small.gpu_memory="
    assert "in some scenarios, no job can use 3" in run(farm, spec, "--dry-run", key + "[16GiB,80GiB]")
    assert "no job can use" not in run(farm, spec, "--dry-run", key + "80GiB")


@pytest.mark.parametrize(("least", "fate"), [(4, "run only under a policy that shrinks them"), (12, "are rejected")])
def test_an_elastic_job_is_called_rejected_only_if_no_size_fits(farm, least, fate):
    farm.write("wide.csv", f"arrival,duration,gpus,min_gpus\n0,100,16,{least}\n1,100,1,1\n")
    spec = {"cluster": {"nodes": [{"gpus": 8}]}, "workload": {"trace": "wide.csv"}, "policy": "pollux"}
    assert f"too many GPUs {fate}" in said(run(farm, spec, "--dry-run"))


def test_a_nearly_empty_cluster_is_named(farm):
    notes = said(run(farm, sample(sweep={"workload.load": [0.01, 0.3]})))
    assert "stays nearly empty in the cell at load 0.01:" in notes


def test_busy_npus_beside_idle_gpus_are_no_empty_cluster(farm):
    nodes = [{"count": 2, "gpus": 8}, {"count": 2, "gpus": 8, "accelerator": "npu"}]
    notes = said(run(farm, sample(nodes=nodes, sources={"toy": {**TOY["toy"], "accelerator": "npu"}})))
    assert "nearly empty" not in notes
    assert "no job can use 2 of the 4 nodes" in notes


@pytest.mark.parametrize("mode", ["sample", "batch", "replay"])
def test_the_command_for_more_replications_works(farm, mode):
    spec = replay(farm, sweep=POLICIES) if mode == "replay" else sample({"mode": mode}, sweep=POLICIES)
    (command,) = commands_in(run(farm, spec, "--set", "replications=1"))
    assert commands_in(farm("compare", "my runs.h5").stdout) == [command]
    assert "One replication" not in farm(*command).stdout
    assert len(farm.table(farm.folder / "my runs.h5")) == 60


def test_one_window_gets_no_command_that_would_be_refused(farm):
    notes = run(farm, replay(farm, {"windows": "1d"}, sweep=POLICIES))
    assert "One replication" in notes and not commands_in(notes)
    advice = said(farm("capacity", farm.write("one.yaml", replay(farm, {"windows": "1d"})), *BY_NODES).stdout)
    assert "One replication" in advice and "--set" not in advice


def test_windows_in_a_later_cell_limit_the_replications_too(farm):
    variants = {"whole": {}, "cut": {"workload.windows": "1d"}}
    notes = run(farm, replay(farm, sweep=POLICIES, variants=variants))
    assert "One replication" in notes and not commands_in(notes)


def test_the_command_for_longer_runs_works(farm):
    workload = {"jobs": 1000, "load": 0.5, "mix": "training"}
    notes = run(farm, sample(workload, [{"count": 16, "gpus": 8}], replications=30, sweep=POLICIES))
    assert "The runs are too short" in notes
    (command,) = commands_in(notes)
    farm(*command)
    assert set(farm.table(farm.folder / "my runs.h5").jobs) == {3600}


def test_light_tails_are_not_called_too_short(farm):
    assert "too short" not in said(run(farm, sample({"jobs": 2000}, replications=30, sweep=POLICIES)))


def test_the_option_for_another_comparison_works(farm):
    run(farm, sample(sweep={"workload.load": [0.4, 0.6]}))
    (option,) = re.findall(r"Try farm compare with (--along \w+)", said(farm("compare", "my runs.h5").stdout))
    assert "baseline" in farm("compare", "my runs.h5", *option.split()).stdout


def test_a_percentile_needs_ten_jobs_above_it(farm):
    run(farm, sample(sweep=POLICIES))

    def notes(metric):
        return said(farm("compare", "my runs.h5", "--metric", metric).stdout)

    # Of 300 jobs, 3 lie above the 99th percentile and 15 above the 95th.
    assert "too few jobs for wait_p99" in notes("wait_p99")
    assert "Measure at least 1,000 jobs" in notes("jct_p99")
    assert "too few jobs" not in notes("wait_p95") + notes("wait_p50")
