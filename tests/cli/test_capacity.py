"""farm capacity against Erlang's formula and cases worked by hand."""

import io
import math
import signal
import subprocess
import time

import pandas
import pytest
from scipy import optimize


def erlang_wait(servers, offered):
    """The mean wait of M/M/c in seconds, for jobs of an hour."""
    top = offered**servers / math.factorial(servers) / (1 - offered / servers)
    return top / (top + sum(offered**k / math.factorial(k) for k in range(servers))) * 3600 / (servers - offered)


def pool(servers, **workload):
    return {
        "replications": 12,
        "cluster": {"nodes": [{"count": servers, "gpus": 1, "price": 3}]},
        "sources": {"mmc": {"gpus": {"1": 1}, "duration": {"exponential": "1h"}, "arrivals": "poisson"}},
        "workload": {"jobs": 10_000, "mix": {"mmc": 1}, **workload},
    }


def searched(farm, spec, target, *options):
    done = farm("capacity", farm.write("spec.yaml", spec), "--target", target, "--format", "csv", *options)
    return pandas.read_csv(io.StringIO(done.stdout))


def test_the_highest_load_agrees_with_erlang(farm):
    exact = optimize.brentq(lambda load: erlang_wait(4, 4 * load) - 1200, 0.1, 0.99)
    row = searched(farm, pool(4), "wait_mean<20min").iloc[0]
    assert row.ci_low <= exact <= row.ci_high < row.ci_low + 0.04
    assert row.ci_low <= row.load <= row.ci_high


def test_farm_run_confirms_the_answer_which_threads_do_not_change(farm):
    spec = {**pool(4, jobs=2000), "sweep": {"workload.load": [0.2, 0.3], "policy": ["fifo", "sjf"]}}
    table = searched(farm, spec, "wait_p95 <= 1h", "--threads", 1)
    assert table.equals(searched(farm, spec, "wait_p95<=3600", "--threads", 3))
    assert list(table.policy) == ["fifo", "sjf"]
    load = table.load[0]
    runs = farm.table(farm.run(spec, "--set", f"workload.load=[{load}, {load + 0.005}]")).query("policy == 'fifo'")
    at, above = runs.groupby("load").wait_p95.mean()
    assert at == pytest.approx(table.wait_p95_mean[0]) and at <= 3600 < above


@pytest.mark.parametrize("servers", [4, 40])
def test_the_fewest_nodes_and_their_cost_agree_with_erlang_from_any_size(farm, servers):
    exact = next(count for count in range(7, 99) if erlang_wait(count, 6) < 400)
    row = searched(farm, pool(servers, load=6 / servers), "wait_mean<400s", "--vary", "nodes").iloc[0]
    assert row.nodes == exact
    assert row.cost_per_hour == 3 * exact
    assert row.cost_per_job == pytest.approx(3 * exact / 6, rel=0.02)


@pytest.mark.parametrize("count", [1, 9])
def test_a_size_that_rejects_a_job_misses(farm, count):
    farm.write("jobs.csv", "arrival,duration,gpus\n0,10,1\n100,10,32\n200,10,1\n")
    spec = {"cluster": {"nodes": [{"name": "a", "count": count, "gpus": 8}]}, "workload": {"trace": "jobs.csv"}}
    row = searched(farm, spec, "wait_max<1s", "--vary", "cluster.nodes.a.count").iloc[0]
    assert (row.nodes, row.limited_by) == (4, "rejected jobs")
    assert math.isnan(row.ci_low)


def test_a_loose_target_ends_at_the_capacity_and_an_impossible_one_has_no_answer(farm):
    spec = pool(1, jobs=300)
    spec["cluster"]["nodes"][0]["gpus"] = 8
    spec["sources"]["mmc"]["gpus"] = {"5": 1}
    row = searched(farm, spec, "wait_mean<1000d").iloc[0]
    assert (row.load, row.limited_by) == (0.62, "saturation")
    assert math.isnan(searched(farm, spec, "jct_mean<1s").load[0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "no target"),
        (["--target", "wait_p95"], "quote it"),
        (["--target", "wiat_p95<1h"], 'did you mean "wait_p95"'),
        (["--target", "wait_p95<soon"], "such as 30min"),
        (["--target", "wait_p95>1h"], "cannot be counted on"),
        (["--target", "wait_p95<1h", "--vary", "seed"], "cannot vary"),
        (["--target", "wait_p95<1h", "--vary", "cluster.nodes.b.count"], "no node group"),
        (["--target", "wait_mean_inference<1h"], "does not apply"),
    ],
)
def test_a_bad_question_is_refused(farm, options, message):
    assert message in farm("capacity", farm.write("spec.yaml", pool(4, load=0.5)), *options, status=2).stderr


def test_faster_devices_carry_more_than_full_load(farm):
    spec = {**pool(4, jobs=2000, load=1.5, measured_on="V100"), "replications": 4}
    spec["hardware"] = {"models": {"double": {"like": "V100", "speed": 2}}}
    spec["cluster"]["nodes"][0]["model"] = "double"
    exact = optimize.brentq(lambda load: erlang_wait(4, 2 * load) / 2 - 1200, 0.1, 1.99)
    assert searched(farm, spec, "wait_mean<20min").load[0] == pytest.approx(exact, abs=0.1)
    assert searched(farm, spec, "wait_mean<1h", "--vary", "nodes").nodes[0] == 4


def test_idle_npus_do_not_change_the_fewest_gpu_nodes(farm):
    spec = {**pool(8, jobs=1000, load=0.4), "replications": 2}
    spec["cluster"]["nodes"].append({"gpus": 64, "accelerator": "npu"})
    row = searched(farm, spec, "wait_mean<1000d", "--vary", "cluster.nodes.0.count").iloc[0]
    assert (row.nodes, row.limited_by) == (4, "saturation")


def test_targets_on_a_project_and_on_the_share_that_meets_its_wait_target(farm):
    spec = {**pool(4, jobs=1000, load=0.5, wait_target="10min"), "replications": 2, "projects": {"a": 4}}
    spec["sources"]["mmc"].update(project="a", type="inference")
    assert searched(farm, spec, "project_wait_mean_a<10min").load[0] == searched(farm, spec, "wait_mean<10min").load[0]
    by_percentile = searched(farm, spec, "wait_p95<10min").load[0]
    assert searched(farm, spec, "wait_target_met>95%").load[0] == pytest.approx(by_percentile, abs=0.03)
    assert "cannot be counted on" in farm("capacity", "spec.yaml", "--target", "wait_target_met<95%", status=2).stderr


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_a_stopped_search_resumes_with_its_finished_runs_and_leaves_no_file(farm, stop):
    command = ["capacity", farm.write("spec.yaml", pool(4)), "--target", "wait_mean<20min", "--threads", "1"]
    expected = farm(*command).stdout
    with subprocess.Popen([farm.binary, *command], cwd=farm.folder) as process:
        while sum(journal.stat().st_size for journal in farm.folder.glob("*.journal")) < 20_000:
            assert process.poll() is None
            time.sleep(0.002)
        process.send_signal(signal.SIGSTOP)
        beside = farm(*command)
        process.send_signal(stop)
        process.send_signal(signal.SIGCONT)
    assert process.returncode == (-stop if stop == signal.SIGKILL else 128 + stop)
    assert beside.stdout == expected and "cannot be resumed" in beside.stderr
    resumed = farm(*command)
    assert resumed.stdout == expected and "resuming, with" in resumed.stderr
    assert [file.name for file in farm.folder.iterdir()] == ["spec.yaml"]


def test_capacity_is_in_the_terms_of_the_load(farm):
    row = searched(farm, pool(8, load_on=4), "wait_mean<20min").iloc[0]
    assert 1 < row.load < row.capacity == pytest.approx(2, abs=0.1)
