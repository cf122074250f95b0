"""Speed tables, ranges of sizes and `gavel`, from spec to results."""

import pytest
from conftest import ROOT

CLUSTER = {"nodes": [{"gpus": 2, "model": "K80"}, {"gpus": 2, "model": "V100"}], "shuffle": False}
ROWS = [("cnn", "K80", 1, 10), ("cnn", "V100", 1, 40), ("cnn", "K80", 2, 0), ("cnn", "V100", 2, 50)]
TABLE = [dict(zip(["class", "model", "gpus", "speed"], row, strict=True)) for row in ROWS]
SPEED_FILES = {
    "speeds.csv": "class,model,gpus,speed\n" + "".join(",".join(map(str, row)) + "\n" for row in ROWS),
    "speeds.json": {
        model.lower(): {
            f"('cnn', {gpus})": {"null": speed, "('cnn', 1)": [1, 1]} for _, on, gpus, speed in ROWS if on == model
        }
        for model in ("K80", "V100")
    },
}


def spec_of(farm, jobs, policy="first-fit", cluster=CLUSTER, workload=None, **hardware):
    farm.write("jobs.csv", jobs)
    workload = {"trace": "jobs.csv", **(workload or {})}
    return {"replications": 1, "cluster": cluster, "hardware": hardware, "workload": workload, "policy": policy}


def ends(farm, spec):
    results = farm.run(spec, "--overwrite", "--set", "record.jobs=all")
    return pytest.approx(list(farm.table(results, "jobs").end), abs=1e-3)


@pytest.mark.parametrize("speeds", [TABLE, *SPEED_FILES])
def test_a_table_sets_speeds_and_keeps_jobs_off_models_where_they_cannot_run(farm, speeds):
    for name, content in SPEED_FILES.items():
        farm.write(name, content)
    jobs = "arrival,duration,gpus,class\n0,100,2,cnn\n0,100,1,cnn\n"
    assert ends(farm, spec_of(farm, jobs, speeds=speeds)) == [100, 400]
    assert ends(farm, spec_of(farm, jobs, speeds=speeds, workload={"measured_on": "K80"})) == [100, 100]


@pytest.mark.parametrize(
    "jobs",
    [
        "job,job_type,gpus,total_steps,weight,arrival_s\n0,cnn,2,1000,1,5\n",
        "cnn\tpython3 main.py\tvision\t--num_steps\t1\t1000\t2\t1\t-1.000000\t5\n",
        "cnn\tcd %s && python3 main.py\t-n\t1\t1000\t5.000000\t2\n",
    ],
)
def test_gavels_traces_count_steps(farm, jobs):
    assert ends(farm, spec_of(farm, jobs, speeds=TABLE)) == [5 + 1000 / 50]
    assert "is given in steps" in farm.refusal(spec_of(farm, jobs))


@pytest.mark.parametrize(
    ("jobs", "speeds", "cause"),
    [
        ("arrival,duration,gpus,min_gpus\n0,1,2,4\n", TABLE, "not between its min_gpus and max_gpus"),
        ("arrival,duration,gpus,max_gpus\n0,1,0.5,4\n", TABLE, "no whole GPUs"),
        ("arrival,duration,gpus,class\n0,1,1,cnn\n", TABLE[:1], 'no row for the class "cnn" on the model "V100"'),
        ("arrival,duration,gpus\n0,1,1\n", TABLE + TABLE[:1], "of an earlier row"),
    ],
)
def test_refuses(farm, jobs, speeds, cause):
    assert cause in farm.refusal(spec_of(farm, jobs, speeds=speeds))


def test_a_range_survives_conversion(farm):
    jobs = "id,arrival,duration,gpus,min_gpus,max_gpus\na,0,1,2,1,8\nb,0,1,2,,\n"
    farm("trace", farm.write("jobs.csv", jobs), "--convert", "copy.csv")
    assert (farm.folder / "copy.csv").read_text() == jobs


def test_a_rigid_policy_runs_elastic_jobs_as_they_ask(farm):
    spec = {
        "replications": 1,
        "cluster": {"nodes": [{"count": 16, "gpus": 8}]},
        "workload": {"mix": "training", "load": 0.9, "jobs": 500},
        "policy": "easy",
        "sweep": {"workload.elastic": [False, 4, True]},
    }
    table = farm.table(farm.run(spec))
    assert table.fingerprint.nunique() == 1
    assert list(table.resizes.fillna(-1)) == [-1, 0, 0]


def test_a_limit_kills_a_job_at_another_size_after_the_same_work(farm):
    """Each job gets twice the GPUs that it asks for, so 1,000 s of work take 500 s."""
    jobs = "id,arrival,duration,gpus,max_gpus,limit\nover,0,3600,1,2,1000\nwithin,0,1000,1,2,1000\n"
    spec = spec_of(farm, jobs, "optimus", {"nodes": [{"gpus": 4}]})
    table = farm.table(farm.run(spec, "--set", "record.jobs=all"), "jobs")
    assert list(table.end) == pytest.approx([500, 500], abs=1e-3)
    assert list(table.outcome) == ["killed", "finished"]
    assert list(table.duration) == [3600, 1000]


def test_gavel_takes_turns_and_pays_for_each_return(farm):
    """a runs from 0, 200 and 400, and b from 100 and 300 and again when a ends, each less 10 s after the first."""
    jobs = "id,arrival,duration,gpus\na,0,230,1\nb,0,230,1\n"
    spec = spec_of(farm, jobs, {"gavel": {"round": "100s"}}, {"nodes": [{"gpus": 1}]}, resize_cost="10s")
    assert ends(farm, spec) == [450, 500]


def test_gavel_gives_the_fast_model_to_the_job_that_gains_from_it(farm):
    table = [*TABLE, {"class": "rnn", "speed": 1}]
    cluster = {"nodes": [{"gpus": 1, "model": "V100"}, {"gpus": 1, "model": "K80"}]}
    jobs = "id,arrival,duration,gpus,class\nflat,0,3600,1,rnn\nsteep,0,3600,1,cnn\n"
    assert ends(farm, spec_of(farm, jobs, "gavel", cluster, speeds=table)) == [3600, 3600]


def test_explain_tells_of_a_move(farm):
    jobs = "id,arrival,duration,gpus,class\na,0,100,2,cnn\nb,0,1000,1,cnn\n"
    results = farm.run(spec_of(farm, jobs, {"gavel": {"objective": "fifo"}}, speeds=TABLE))
    assert "runs on node 0 until moved" in farm("explain", results, "--run", 0, "--job", "b").stdout


def test_gavel_runs_every_kind_of_job_through_faults_and_quotas(farm):
    lab = {
        "gpus": {0: 1, 0.5: 2, 1: 2, 6: 1},
        "cpus": 6,
        "duration": {"exponential": "1h"},
        "project": {"a": 1, "b": 1},
    }
    spec = {
        "replications": 2,
        "cluster": {"nodes": [{"count": 4, "gpus": 4, "cpus": 16}]},
        "sources": {"lab": lab},
        "workload": {"mix": "lab", "load": 0.6, "jobs": 200, "warmup": 0, "cpu_jobs": "measure"},
        "projects": {"a": {"quota": 6, "borrowing_limit": 0}},
        "failures": {"node_rate": 500, "repair": "1h"},
        "sweep": {"policy": {name: {"gavel": {"objective": name}} for name in ("max-min", "finish-time")}},
    }
    assert (farm.table(farm.run(spec)).jobs == 200).all()


def test_gavel_matches_its_authors_simulator(farm, real_trace):
    real_trace("gavel/max_min_fairness.csv")
    table = farm.table(farm.run(ROOT / "configs/gavel-paper.yaml", "--set", "replications=1")).set_index("policy")
    theirs = {"max_min_fairness": 20003, "max_min_fairness_perf": 14623, "finish_time_fairness": 19749}
    theirs |= {"finish_time_fairness_perf": 15010, "fifo_perf": 19527}
    assert table.jct_mean[list(theirs)].to_dict() == pytest.approx(theirs, rel=0.04)
