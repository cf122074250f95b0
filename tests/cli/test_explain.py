"""farm explain, against schedules worked by hand and against the results file."""

import io
import json
import re

import h5py
import pandas
import pytest
from conftest import ROOT
from sweeps import small_sweep

TWO_NODES = [{"count": 2, "gpus": 4}]


def replay(farm, rows, nodes, policy="fifo", columns="", **keys):
    farm.write("in/jobs.csv", "\n".join([f"id,arrival,duration,gpus{columns}", *rows]))
    workload = {"trace": "jobs.csv", "estimate_error": 1}
    spec = farm.write("in/spec.yaml", {"cluster": {"nodes": nodes}, "workload": workload, "policy": policy, **keys})
    return farm.run(spec.relative_to(farm.folder))


def rows_of(farm, *options):
    return json.loads(farm("explain", "out.h5", "--format", "json", *options).stdout)["rows"]


def waits(farm, job, *options):
    rows = rows_of(farm, "--job", job, *options)
    return [(row["start"], row["end"], row["cause"], row["other_job"]) for row in rows if row["state"] == "waiting"]


def trace_events(farm):
    return json.loads((farm.folder / "trace.json").read_text())["traceEvents"]


def test_scattered_gpus_hold_up_a_job_and_those_behind_it(farm):
    replay(farm, ["a,0,100,3", "b,0,200,3", "c,10,50,2", "d,20,10,1"], TWO_NODES)
    assert waits(farm, "c") == [(10, 100, "fragmented", "")]
    assert waits(farm, "d") == [(20, 100, "behind", "c")]
    assert {row["cause"]: row["seconds"] for row in rows_of(farm)} == {"fragmented": 90, "behind": 80}
    story = farm("explain", "out.h5", "--job", "d").stdout
    assert "waited 80.0 s" in story and "waits: behind job c" in story and "runs on node 1 until finished" in story


def test_a_backfill_waits_for_the_reservation_and_then_for_gpus(farm):
    replay(farm, ["a,0,100,6", "b,1,50,8", "c,2,200,2"], [{"gpus": 8}], "easy")
    assert waits(farm, "b") == [(1, 100, "too few GPUs", "")]
    assert waits(farm, "c") == [(2, 100, "reservation", "b"), (100, 150, "too few GPUs", "")]


@pytest.mark.parametrize(
    ("column", "node", "need", "cause"),
    [("gpu_memory", "80GiB", "60GiB", "memory"), ("memory", "80GiB", "60GiB", "memory"), ("cpus", 8, 6, "CPUs")],
)
def test_a_lack_of_something_other_than_gpus_is_named(farm, column, node, need, cause):
    replay(farm, [f"a,0,100,0.5,{need}", f"b,5,10,0.5,{need}"], [{"gpus": 1, column: node}], columns=f",{column}")
    assert waits(farm, "b") == [(5, 100, cause, "")]


def test_idle_gpus_of_another_model_do_not_count(farm):
    nodes = [{"gpus": 2, "model": "T4"}, {"gpus": 8, "model": "A100"}]
    replay(farm, ["a,0,100,1,T4", "b,5,10,2,T4"], nodes, columns=",models")
    assert waits(farm, "b") == [(5, 100, "too few GPUs", "")]


def test_scattered_gpus_that_are_too_small_for_a_job_are_not_fragmentation(farm):
    nodes = [{"gpus": 4, "gpu_memory": "80GiB"}, {"count": 3, "gpus": 4, "gpu_memory": "16GiB"}]
    rows = ["a,0,100,4,60GiB", "s,0,200,3,1GiB", "t,0,200,3,1GiB", "u,0,200,2,1GiB", "b,5,10,4,60GiB"]
    replay(farm, rows, nodes, columns=",gpu_memory")
    assert waits(farm, "b") == [(5, 100, "too few GPUs", "")]


@pytest.mark.parametrize(
    ("policy", "first_round", "cause"),
    [
        ({"interval": "60s"}, 60, "behind"),
        ({"admission": "easy", "interval": "60s"}, 60, "reservation"),
        ("slurm", 30, "reservation"),
    ],
)
def test_an_arrival_between_rounds_leaves_the_cause_that_the_last_round_found(farm, policy, first_round, cause):
    replay(farm, ["a,0,1000,6", "b,1,500,8", "c,2,2000,2", "late,130,10,7"], [{"gpus": 8}], policy)
    assert waits(farm, "c")[:2] == [(2, first_round, "round", ""), (first_round, 1000, cause, "b")]


def test_a_scattered_gang_names_its_first_nodes_and_counts_the_rest(farm):
    rows = [f"j{node},0,{10 if node % 2 else 99},1" for node in range(20)]
    replay(farm, [*rows, "gang,20,10,10"], [{"count": 20, "gpus": 1}])
    assert "on nodes 1, 3, 5, 7, 9, 11 and 4 more until" in farm("explain", "out.h5", "--job", "gang").stdout


def test_a_downtime_is_the_cause_only_while_its_nodes_would_have_made_room(farm):
    cluster = {"nodes": TWO_NODES, "downtime": [{"start": 5, "duration": 195, "first_node": 1}]}
    replay(farm, ["a,0,100,4", "b,10,10,8"], TWO_NODES, cluster=cluster)
    assert waits(farm, "b") == [(10, 100, "too few GPUs", ""), (100, 200, "downtime", "")]


def test_a_fault_and_a_downtime_of_one_node_are_told_apart(farm):
    farm.write("in/faults.csv", "node,start,duration\n1,5,295\n")
    cluster = {"nodes": TWO_NODES, "downtime": [{"start": 100, "duration": 100, "first_node": 1}]}
    replay(farm, ["a,0,1,1", "b,10,10,8"], TWO_NODES, cluster=cluster, failures={"trace": "faults.csv"})
    causes = [(10, 100, "failed devices", ""), (100, 200, "downtime", ""), (200, 300, "failed devices", "")]
    assert waits(farm, "b", "--perfetto", "trace.json") == causes
    slices = [one["name"] for one in trace_events(farm) if one["ph"] == "X" and not one["name"].startswith("job")]
    assert slices == ["failed", "in downtime", "failed"]


def test_npus_are_named_and_counted_apart(farm):
    nodes = [{"gpus": 2, "accelerator": "npu"}, {"gpus": 8}]
    replay(farm, ["a,0,100,1,npu", "b,5,10,2,npu", "c,0,10,2,gpu"], nodes, columns=",accelerator")
    assert waits(farm, "b") == [(5, 100, "too few NPUs", "")]
    sizes = re.findall(r"^(\d.*?PUs?) +1 ", farm("explain", "out.h5").stdout, re.MULTILINE)
    assert sizes == ["2 to 8 GPUs", "1 NPU", "2 to 8 NPUs"]


def test_a_desktop_that_its_owner_keeps_has_not_failed(farm):
    options = ["replications=1", "workload.search.queries=40", "grid.sharing=fine-grained"]
    results = farm.run(ROOT / "configs/cycle-sharing.yaml", *(f"--set={option}" for option in options))
    causes = {row["cause"]: row["seconds_per_job"] for row in rows_of(farm, "--perfetto", "trace.json")}
    assert "owners" in causes and "failed devices" not in causes
    assert sum(causes.values()) == pytest.approx(farm.table(results).wait_mean[0])
    names = {event["name"] for event in trace_events(farm)}
    assert "kept by owner" in names and "failed" not in names


@pytest.mark.parametrize(
    ("gpus", "keys", "cause"),
    [
        (9, {}, "too many GPUs"),
        (4, {"projects": {"lab": {"quota": 2}}}, 'more than the quota of the project "lab"'),
        (4, {"qos": {"low": {"max_gpus_per_user": 2}}}, 'more than the QOS "low" allows one user'),
        (4, {"power": {"budget": 1200, "draw": "full"}}, "more than the power budget leaves"),
    ],
)
def test_the_cause_of_a_rejection_is_given(farm, gpus, keys, cause):
    rows = ["a,0,10,1,lab,low", f"b,1,10,{gpus},lab,low", f"c,2,10,{gpus},lab,low"]
    replay(farm, rows, [{"gpus": 8, "model": "A100"}], columns=",project,qos", **keys)

    def said(*options):
        return " ".join(farm("explain", "out.h5", *options).stdout.split())

    assert f"Job b and 1 more were rejected for asking for {cause}" in said()
    assert f"at 00:00:02 (2 s), and was rejected for asking for {cause}" in said("--job", "c")
    assert "rejected" not in said("--job", "a")
    assert rows_of(farm, "--job", "c") == []
    run = farm("run", "in/spec.yaml", "-o", "out.h5")
    assert "rejected: farm explain out.h5 --run 0" in run.stderr
    assert f"In run 0, they asked for {cause}" in " ".join((run.stdout + run.stderr).split())


def test_a_power_budget_holds_a_job_that_has_room(farm):
    # Two A100s idle at 60 W each and work at 400 W, so one job fits under the budget and two do not.
    power = {"budget": 650, "draw": "full", "variation": {"gpu": 0, "cpu": 0}}
    replay(farm, ["a,0,100,1", "b,10,10,1"], [{"gpus": 2, "model": "A100"}], power=power)
    assert waits(farm, "b") == [(10, 100, "power", "")]
    assert "power budget" in farm("explain", "out.h5").stdout


def test_jobs_that_share_an_id_each_have_a_story(farm):
    replay(farm, ["a,0,100,8", "a,10,10,8", "a#3,20,10,8", "a,30,10,8"], TWO_NODES)
    assert [waits(farm, job)[-1][1] for job in ["a#2", "a#3", "a#4"]] == [100, 110, 120]
    assert '"a#2"' in farm("explain", "out.h5", "--job", "a").stderr


def test_a_quota_holds_a_job_that_has_room(farm):
    projects = {"p": {"quota": 2, "borrowing_limit": 0}}
    replay(farm, ["a,0,100,2,p", "b,10,10,1,p"], TWO_NODES, columns=",project", projects=projects)
    assert waits(farm, "b") == [(10, 100, "quota", "")]


@pytest.mark.parametrize(
    "policy",
    ["easy", {"admission": {"conservative": {"depth": 3}}}, "srtf", "tiresias", "gpu-aware", "fair-share+skip+spread"],
)
def test_the_spans_sum_to_the_recorded_waits(farm, policy):
    spec = small_sweep(replications=1, jobs=400) | {"sweep": {"workload.load": [0.9]}, "policy": policy}
    spec["sources"]["toy"] |= {"gpus": {"0.5": 2, "1": 3, "4": 2, "16": 1}, "user": {"u": 1, "v": 1}}
    results = farm.run(spec | {"record": {"jobs": "all"}, "failures": {"node_rate": 300, "repair": "2h"}})
    causes = pandas.read_csv(io.StringIO(farm("explain", results, "--format", "csv").stdout))
    assert causes.seconds_per_job.sum() == pytest.approx(farm.table(results).wait_mean[0])
    for job in farm.table(results, "jobs").nlargest(2, "wait").itertuples():
        rows = rows_of(farm, "--job", job.id)
        assert [row["start"] for row in rows] + [job.end] == [job.arrival] + [row["end"] for row in rows]
        assert sum(row["end"] - row["start"] for row in rows if row["state"] == "waiting") == pytest.approx(job.wait)


def test_the_perfetto_trace_holds_every_stay_wait_and_count(farm):
    replay(farm, ["a,0,100,3", "b,0,200,3", "c,10,50,2"], TWO_NODES)
    farm("explain", "out.h5", "--perfetto", "trace.json")
    events = trace_events(farm)
    names = {event["pid"]: event["args"]["name"] for event in events if event["name"] == "process_name"}
    slices = [(names[one["pid"]], one["name"], one["ts"] / 1e6, one["dur"] / 1e6) for one in events if one["ph"] == "X"]
    assert sorted(slices) == [
        ("Node 0", "job a", 0, 100),
        ("Node 0", "job c", 100, 50),
        ("Node 1", "job b", 0, 200),
        ("Queue", "job c", 10, 90),
    ]
    assert [event["args"]["held"] for event in events if event["name"] == "GPUs"] == [6, 5, 3, 0]
    assert "another sort" in farm("explain", "out.h5", "--perfetto", farm.write("notes", "mine"), status=2).stderr


def test_perfetto_slices_of_one_thread_never_overlap(farm):
    spec = small_sweep(replications=1) | {"sweep": {"workload.load": [0.9]}, "policy": "srtf"}
    spec["sources"]["toy"]["gpus"] = {"0.5": 2, "1": 3, "16": 1}
    farm("explain", farm.run(spec | {"failures": {"device_rate": 300, "repair": "2h"}}), "--perfetto", "trace.json")
    slices = pandas.DataFrame(event for event in trace_events(farm) if event["ph"] == "X").sort_values(["ts", "dur"])
    assert len(slices) > 200 and not set(slices.tid) & set(slices.pid)
    for _, thread in slices.groupby("tid"):
        assert thread.pid.nunique() == 1 and not (thread.ts < (thread.ts + thread.dur).shift()).any()


def test_a_replay_must_be_the_stored_run(farm):
    results = replay(farm, ["a,0,100,8", "b,1,50,8"], TWO_NODES)
    (farm.folder / "in").rename(farm.folder / "moved")
    assert "--spec-folder" in farm("explain", results, status=2).stderr
    assert waits(farm, "b", "--spec-folder", "moved") == [(1, 100, "too few GPUs", "")]

    farm.write("in/jobs.csv", "arrival,duration,gpus\n0,1,1\n")
    assert "jobs.csv has changed" in farm("explain", results, status=2).stderr

    with h5py.File(results, "r+") as file:
        file["runs/fingerprint"][0] = "0" * 16
    assert "fingerprint" in farm("explain", results, "--spec-folder", "moved", status=2).stderr


def test_unknown_runs_and_jobs_are_refused(farm):
    results = farm.run(small_sweep(replications=2))
    assert "--run N" in farm("explain", results, status=2).stderr
    assert "from 0 to 7" in farm("explain", results, "--run", 8, status=2).stderr
    assert 'no job "x"' in farm("explain", results, "--run", 7, "--job", "x", status=2).stderr
