"""Training profiles and the policies that resize jobs, against schedules worked by hand and the authors' results."""

import pytest
from conftest import ROOT

POLICIES = ["tiresias-scatter", "optimus", "pollux", "sia", "gpu-aware-elastic"]

# Two epochs of 1,000 steps at a batch of 8. The gradient's noise is 3 in the first and 7 in the second.
EPOCHS = "progress,iteration,grad_sqr,grad_var\n1000,1000,1,3\n2000,2000,1,7\n"
PLACEMENTS = """placement,local_bsz,step_time,sync_time
1,4,0.5,0
1,8,1,0
2,4,0.7,0.2
2,8,1.2,0.2
11,4,1.5,1
11,8,2,1
"""
SCALABILITY = "num_nodes,num_replicas,local_bsz,step_time,sync_time\n4,4,4,3.5,3\n4,4,8,4,3\n"


def steps_at(batch):
    return sum(1000 * (noise * 8 / batch + 1) / (noise + 1) for noise in (3, 7))


def profiled(farm, rows, nodes=None, **more):
    files = {"validation-8": EPOCHS, "validation-32": EPOCHS, "placements": PLACEMENTS, "scalability": SCALABILITY}
    for name, content in files.items():
        farm.write(f"profiles/toy/{name}.csv", content)
    farm.write("jobs.csv", "name,time,application,num_replicas,batch_size\n" + rows)
    cluster = {"nodes": nodes or [{"count": 1, "gpus": 2}]}
    return {"cluster": cluster, "workload": {"trace": "jobs.csv"}, "profiles": "profiles", "policy": "fifo", **more}


def plain(farm, rows, policy, nodes=None, **hardware):
    farm.write("jobs.csv", "arrival,gpus,duration,class\n" + rows)
    return {
        "cluster": {"nodes": nodes or [{"count": 2, "gpus": 4}]},
        "workload": {"trace": "jobs.csv", "elastic": True, "estimates": "exact"},
        "hardware": hardware,
        "policy": policy,
    }


def ends(farm, spec):
    results = farm.run({**spec, "replications": 1, "record": {"jobs": "all"}}, "--overwrite")
    return list(farm.table(results, "jobs").end)


@pytest.mark.parametrize(
    ("gpus", "batch", "node_gpus", "step_time"),
    [
        (1, 8, 2, 1),
        (2, 16, 2, 1.2),
        (2, 12, 2, 0.95),  # Between two measured batch sizes.
        (2, 32, 2, 1.2 + 1),  # Two passes, which synchronise once.
        (2, 16, 1, 2),
        (3, 24, 1, 3),  # Between two and four nodes.
    ],
)
def test_a_run_time_is_the_steps_of_each_epoch_times_the_step_time(farm, gpus, batch, node_gpus, step_time):
    spec = profiled(farm, f"a,0,toy,{gpus},{batch}\n", [{"count": 4, "gpus": node_gpus}])
    assert ends(farm, spec) == pytest.approx([30 + steps_at(batch) * step_time])


def test_a_job_that_is_split_over_nodes_is_slower(farm):
    spec = profiled(farm, "a,0,toy,1,8\nb,0,toy,1,8\nc,0,toy,2,16\n", [{"count": 2, "gpus": 2}])
    assert ends(farm, spec)[2] == pytest.approx(30 + steps_at(16) * 1.2)
    assert ends(farm, {**spec, "policy": "tiresias-scatter"})[2] == pytest.approx(30 + steps_at(16) * 2)


def test_a_given_duration_stretches_the_profile(farm):
    spec = profiled(farm, "")
    farm.write("jobs.csv", "arrival,gpus,duration,class,global_batch\n0,2,500,toy,16\n")
    assert ends(farm, spec) == pytest.approx([530])


def best_epoch(noise):
    """The seconds of an epoch on two GPUs, at the batch size with the most goodput."""
    step_times = {2 * samples: samples / 8 + 0.2 for samples in range(4, 9)}
    step_times |= {4 * samples: samples / 4 + 0.2 for samples in range(5, 9)}
    return min(1000 * (noise * 8 / batch + 1) / (noise + 1) * time for batch, time in step_times.items())


@pytest.mark.parametrize(("tunes", "seconds"), [(True, best_epoch(3) + best_epoch(7)), (False, steps_at(32) * 2.2)])
def test_a_policy_in_python_may_let_jobs_pick_their_batch_size(farm, tunes, seconds):
    starts_all = "lambda view: [view.try_start(job) for job in view.waiting]"
    plugin = farm.write("mine.py", f"import farm\nfarm.policy({starts_all}, name='mine', tunes_batches={tunes})")
    spec = profiled(farm, "a,0,toy,2,32\n", policy="mine", record={"jobs": "all"})
    assert list(farm.table(farm.run(spec, "--plugin", plugin), "jobs").end) == pytest.approx([30 + seconds])


@pytest.mark.parametrize(("rigid", "sizes"), [(True, "2 to 2"), (False, "1 to 4")])
def test_a_policy_in_python_keeps_to_the_sizes_that_a_profile_allows(farm, rigid, sizes):
    code = """
import farm

@farm.policy(resizes=True)
def grows(view):
    for job in view.waiting:
        print(f"told {job.min_gpus} to {job.max_gpus}", flush=True)
        view.resize(job, 6)
"""
    spec = profiled(farm, "a,0,toy,2,32\n", nodes=[{"count": 4, "gpus": 2}], policy="grows")
    spec["workload"]["elastic"] = True
    spec["profiles"] = {"folders": "profiles", "applications": {"toy": {"rigid": rigid}}}
    ran = farm("run", farm.write("spec.yaml", spec), "--plugin", farm.write("mine.py", code), status=1)
    assert f"told {sizes}" in ran.stdout + ran.stderr
    assert f"6 GPUs, but its profile allows {sizes}" in ran.stderr


def test_a_job_picks_the_batch_size_with_the_most_goodput_in_each_epoch(farm):
    spec = profiled(farm, "a,0,toy,2,32\n", policy="pollux")
    assert ends(farm, spec) == pytest.approx([30 + best_epoch(3) + best_epoch(7)])
    # These step times follow the formula that a job fits, so it soon learns the same.
    learned = {**spec, "profiles": {"folders": "profiles", "speeds": "learned"}}
    assert ends(farm, learned) == pytest.approx([30 + best_epoch(3) + best_epoch(7)], rel=0.03)


def test_each_model_has_its_own_files_in_any_of_the_folders(farm):
    nodes = [{"count": 1, "gpus": 1, "model": model} for model in ("old", "new")]
    spec = profiled(farm, "a,0,toy,1,8\nb,0,toy,1,8\n", nodes)
    assert 'no step times for the model "old"' in farm.refusal(spec)
    farm.write("more/toy/placements-new.csv", "local_bsz,step_time,sync_time,placement\n8,0.25,0,1\n")
    spec["profiles"] = {
        "folders": ["absent", "more", "profiles"],
        "measured_on": "old",
        "applications": {"toy": {"slowdown": 2, "restart": "10s"}},
    }
    assert sorted(ends(farm, spec)) == pytest.approx([1010, 4010])


def test_a_changed_profile_is_another_scenario(farm):
    spec = profiled(farm, "a,0,toy,1,8\n", replications=1)
    farm.run(spec)
    farm.write("profiles/toy/placements.csv", PLACEMENTS.replace("1,8,1,0", "1,8,2,0"))
    assert "profiles.folders" in farm("run", "spec.yaml", "-o", "out.h5", status=2).stderr


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("jobs.csv", "arrival,gpus,class,global_batch\n0,1,tyo,8\n", 'no profile of the job class "tyo"'),
        ("jobs.csv", "arrival,gpus,class,global_batch\n0,1,toy,64\n", "its profile covers 8 to 32"),
        ("jobs.csv", "arrival,gpus,duration\n0,1,8\n", "some jobs have no class"),
        ("profiles/toy/placements.csv", PLACEMENTS + "2x,8,1,0\n", "placements.csv:8"),
        ("profiles/toy/placements.csv", PLACEMENTS + "2,8,1,1\n", "not below step_time"),
        ("profiles/toy/validation-8.csv", EPOCHS + "2000,3000,1,1\n", "not above that of the epoch before"),
        ("profiles/toy/validation-big.csv", EPOCHS, "gives no batch size"),
    ],
)
def test_bad_profiles_are_refused(farm, file, content, message):
    spec = profiled(farm, "a,0,toy,1,8\n")
    farm.write(file, content)
    assert message in farm.refusal(spec)


def test_missing_profiles_are_named(farm):
    spec = profiled(farm, "a,0,toy,1,8\n")
    assert "there are no profiles in" in farm.refusal({**spec, "profiles": "absent"})
    del spec["profiles"]
    assert "need the key profiles" in farm.refusal(spec)


@pytest.mark.parametrize("policy", ["pollux", "sia"])
def test_a_job_doubles_in_each_round(farm, policy):
    # 60 s on one GPU, then 50 s on each of 2 and 4, leave 8,000 of its 8,360 GPU-seconds for 8 GPUs from 190 s.
    assert ends(farm, plain(farm, "0,1,8360,a\n", policy, resize_cost="10s")) == pytest.approx([1190])


def test_optimus_gives_each_gpu_where_it_cuts_the_most_time(farm):
    # Of 8 GPUs, 6 and 2 give the least sum of 300 / a + 40 / b.
    assert ends(farm, plain(farm, "0,1,300,a\n0,1,40,a\n", "optimus")) == pytest.approx([50, 20])


@pytest.mark.parametrize("policy", ["pollux", {"sia": {"slow_start": False}}, "gpu-aware-elastic"])
def test_the_fast_model_goes_to_the_job_that_gains_most(farm, policy):
    nodes = [{"count": 1, "gpus": 1, "model": model} for model in ("fast", "slow")]
    speeds = {("a", "slow"): 1, ("a", "fast"): 1.05, ("b", "slow"): 1, ("b", "fast"): 4}
    table = [{"class": name, "model": model, "speed": speed} for (name, model), speed in speeds.items()]
    spec = plain(farm, "0,1,20,a\n0,1,40,b\n", policy, nodes, speeds=table)
    spec["workload"]["measured_on"] = "slow"
    assert ends(farm, spec) == pytest.approx([20, 10])


def test_gpu_aware_elastic_learns_which_class_is_short(farm):
    rows = "0,1,80,short\n100,1,80000,long\n20000,1,80000,long\n20100,1,80,short\n"
    spec = plain(farm, rows, "gpu-aware-elastic", resize_cost="0s")
    spec["workload"]["estimates"] = "none"
    # The second short job takes all 8 GPUs from the long one as it arrives.
    assert ends(farm, spec) == pytest.approx([10, 10100, 30010, 20110])


def test_tiresias_scatter_demotes_in_rounds(farm):
    spec = plain(farm, "0,8,600,a\n10,8,100,a\n", {"tiresias-scatter": {"threshold": "900s"}})
    # The first job is past 900 GPU-seconds at 120 s. It restarts at 240 s, the round after the second ends.
    assert ends(farm, spec) == pytest.approx([240 + 30 + 480, 220])


def test_every_job_ends_among_quotas_faults_shares_and_mixed_nodes(farm):
    spec = {
        "cluster": {
            "nodes": [
                {"count": 2, "gpus": 4, "model": "V100", "cpus": 8},
                {"count": 2, "gpus": 4, "model": "V100", "cpus": 32},
                {"count": 1, "gpus": 8, "model": "A100", "cpus": 64},
            ]
        },
        "sources": {
            "packed": {"gpus": {0: 1, 0.5: 1, 1: 2, 6: 1}, "cpus": 6, "duration": "20min", "project": {"a": 1, "b": 1}},
            "wide": {"gpus": 20, "min_gpus": 20, "workers": 20, "duration": "5min", "project": "b"},
        },
        "projects": {"a": {"quota": 6, "borrowing_limit": 0}, "b": {"quota": 18}},
        "failures": {"node_rate": 3000, "repair": "10min"},
        "hardware": {"speeds": {"serial": 0.1, "across_nodes": 1.2}},
        "workload": {"mix": {"packed": 20, "wide": 1}, "jobs": 150, "load": 0.5, "elastic": 4, "cpu_jobs": "measure"},
        "replications": 2,
        "sweep": {"policy": POLICIES},
    }
    spec["workload"]["measured_on"] = "V100"
    runs = farm.table(farm.run(spec))
    assert (runs.status == "ok").all()
    assert (runs.jobs_rejected == 0).all()


@pytest.mark.parametrize(
    ("paper", "workloads", "policy", "published", "within"),
    [
        ("pollux", "load-1.0", "tiresias", 4038.2, 0.02),
        ("pollux", "load-1.0", "optimus", 5681.9, 0.02),
        ("pollux", "load-1.0", "pollux", 2751.1, 0.05),
        ("sia", "philly", "sia", 2382.1, 0.05),
    ],
)
def test_the_authors_mean_completion_times(farm, real_trace, paper, workloads, policy, published, within):
    real_trace(f"{paper}/workloads/{workloads}")
    options = [f"--set=policy={policy}", "--set=replications=1"]
    runs = farm.table(farm.run(ROOT / f"configs/{paper}-paper.yaml", *options))
    assert runs.jct_mean.mean() == pytest.approx(published, rel=within)
