"""farm compare, saturation and stopping at a precision."""

import io
import json
import shlex

import h5py
import numpy
import pandas
import pytest
from scipy import stats
from sweeps import made

TOY = {"gpus": {"1": 0.6, "4": 0.25, "8": 0.15}, "duration": {"exponential": "1h"}, "arrivals": "poisson"}


def study(**changes):
    return {
        "replications": 12,
        "cluster": {"nodes": [{"name": "a", "count": 2, "gpus": 8}]},
        "sources": {"toy": TOY},
        "workload": {"jobs": 600, "load": 0.5, "mix": {"toy": 1}},
        "sweep": {"workload.load": [0.5, 0.6], "policy": ["fifo", "easy", "sjf+skip"]},
        **changes,
    }


def compared(farm, results, *options):
    return pandas.read_csv(io.StringIO(farm("compare", results, "--format", "csv", *options).stdout))


def test_ratios_intervals_and_holm_agree_with_scipy(farm):
    results = farm.run(study())
    logs = numpy.log(farm.table(results).set_index(["load", "policy", "replication"]).jct_mean.sort_index())
    rows = compared(farm, results, "--metric", "jct_mean", "--baseline", "easy").query("policy != 'easy'")
    raw = []
    for row in rows.itertuples():
        paired = logs[row.load, row.policy] - logs[row.load, "easy"]
        interval = stats.t.interval(0.95, len(paired) - 1, paired.mean(), paired.sem())
        assert [row.ratio, row.ci_low, row.ci_high] == pytest.approx(numpy.exp([paired.mean(), *interval]), rel=1e-9)
        raw.append(stats.ttest_1samp(paired, 0).pvalue)
    holm = numpy.minimum(1, numpy.maximum.accumulate(numpy.sort(raw) * [4, 3, 2, 1]))
    assert sorted(rows.p_adjusted) == pytest.approx(holm, rel=1e-6)


def test_every_format_holds_every_metric(farm):
    results = farm.run(study())
    options = ["--metric", "wait_mean", "--metric", "gpu_utilization", "--where", "load=0.60"]
    table = compared(farm, results, *options)
    assert list(table.scale) == ["ratio"] * 3 + ["difference"] * 3
    answer = json.loads(farm("compare", results, *options, "--format", "json").stdout)
    assert [row["mean"] for row in answer["rows"]] == pytest.approx(list(table["mean"]))
    assert any("arrivals largely fix" in note for note in answer["notes"])
    assert farm("compare", results, *options, "--format", "latex").stdout.count(r"\begin{tabular}") == 2
    assert farm("compare", results, *options, "--format", "markdown").stdout.count("| sjf+skip") == 2


def test_run_ends_with_the_comparison_of_variants(farm):
    variants = {"today": {}, "new-policy": {"policy": "easy"}, "more-nodes": {"cluster.nodes.a.count": 4}}
    spec = study(variants=variants, workload={"jobs": 600, "load": 0.6, "load_on": 16, "mix": {"toy": 1}})
    del spec["sweep"]
    assert "by variant, against today" in farm("run", farm.write("spec.yaml", spec), "-o", "out.h5").stdout
    table = compared(farm, "out.h5", "--along", "variant")
    assert list(table.verdict) == ["baseline", "better", "better"]
    assert list(table.could_be_best) == [False, False, True]


def test_one_replication_prints_a_command_that_brings_verdicts(farm):
    results = farm.run(study(), "--set", "replications=1", output="my runs.h5")
    assert set(compared(farm, results).verdict) == {"baseline", "none"}
    command = shlex.split(farm("compare", results).stdout.splitlines()[-1])
    farm(*command[1:])
    assert "better" in set(compared(farm, results).verdict)


def test_waits_that_are_all_zero_are_equivalent(farm):
    results = farm.run(study(), "--set", "workload.load=0.01", "--set", "cluster.nodes.a.count=200")
    assert list(compared(farm, results).verdict) == ["baseline", "equivalent", "equivalent"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--metric", "wait_mena"], 'did you mean "wait_mean"'),
        (["--baseline", "esay"], 'did you mean "easy"'),
        (["--along", "laod"], 'did you mean "load"'),
        (["--where", "load"], "KEY=VALUE"),
        (["--where", "load=0.3"], "choose from: 0.5, 0.6"),
        (["--metric", "npu_utilization"], "not measured in these runs"),
        (["--margin", "wide"], "such as 5%"),
        (["--metric", "wait_mean_inference"], "does not apply"),
    ],
)
def test_a_bad_question_is_refused(farm, options, message):
    assert message in farm("compare", farm.run(study(replications=2)), *options, status=2).stderr


def test_a_missing_truncated_or_foreign_file_is_refused(farm):
    whole = farm.run(study(replications=2)).read_bytes()
    farm.write("cut.h5", whole[: len(whole) // 2])
    with h5py.File(farm.folder / "foreign.h5", "w") as file:
        file["runs"] = [1, 2]
    for name in ["missing.h5", "cut.h5", "foreign.h5", "spec.yaml"]:
        assert name in farm("compare", name, status=2).stderr


def test_a_probe_finds_the_capacity_that_geometry_dictates(farm):
    # A node of 8 GPUs holds one job of 5, whatever the policy.
    spec = study(sources={"toy": {**TOY, "gpus": {"5": 1}}}, sweep={"workload.load": [0.6, 0.65]})
    results = farm.run(spec)
    assert farm.table(results).capacity.to_numpy() == pytest.approx(5 / 8)
    assert farm.table(results, "probes").settings.nunique() == 1
    table = compared(farm, results)
    assert list(table.verdict) == ["baseline", "saturated"]
    assert numpy.isnan(table["mean"][1])


def test_saturated_waits_grow_with_the_run_and_others_do_not(farm):
    sweep = {"workload.jobs": [4000, 16000], "policy": ["fifo", "easy"]}
    runs = farm.table(farm.run(study(sweep=sweep), "--set", "workload.load=0.82"))
    waits = runs.groupby(["saturated", "workload.jobs"]).wait_mean.mean()
    assert runs.groupby("policy").saturated.max().to_dict() == {"fifo": 1, "easy": 0}
    assert waits[1, 16000] > 2.5 * waits[1, 4000]
    assert waits[0, 16000] < 1.5 * waits[0, 4000]


def test_a_rough_probe_is_repeated_at_the_length_of_the_cells_runs(farm):
    def probe(replications):
        spec = {
            "replications": replications,
            "policy": "easy",
            "cluster": {"nodes": [{"count": 96, "gpus": 8}]},
            "workload": {"mix": "llm-training", "load": 0.7, "jobs": 8000},
        }
        return farm.table(farm.run(spec, output=f"{replications}.h5"), "probes").set_index("metric").value

    # A quarter of the jobs of either is within the 8,000 that every probe draws.
    brief, thorough = probe(1), probe(4)
    assert thorough.capacity - thorough.capacity_low < brief.capacity - brief.capacity_low


def test_a_probe_fills_even_a_large_cluster(farm):
    spec = study(replications=1, cluster={"nodes": [{"count": 40_000, "gpus": 8}]}, sweep={"policy": ["fifo"]})
    assert farm.table(farm.run(spec, "--set", "sources.toy.gpus={8: 1}")).capacity[0] == pytest.approx(1)


def test_a_policy_that_lets_jobs_overtake_is_not_called_saturated_at_a_load_that_it_carries(farm):
    # Arrivals that stop at a fixed queue length would fill it with the largest gangs, and give 0.81 or less.
    workload = {"jobs": 200_000, "load": 0.84, "mix": {"training": 0.3, "inference": 0.7}}
    spec = study(replications=2, cluster={"nodes": [{"count": 64, "gpus": 8}]}, workload=workload)
    runs = farm.table(farm.run({**spec, "sweep": {"policy": ["sjf+skip"]}}))
    assert runs.gpu_utilization.mean() > runs.offered_load.mean() - 0.02
    assert not runs.saturated.any()


def test_a_policy_that_starves_a_few_large_jobs_is_saturated_however_much_else_it_carries(farm):
    # Spreading leaves no node empty, and nothing is reserved, so jobs of 8 GPUs start only once the arrivals end.
    workload = {"load": 0.7, "mix": {"inference": 1}}
    spec = study(replications=2, cluster={"nodes": [{"count": 32, "gpus": 8}]}, workload=workload)
    runs = farm.table(farm.run({**spec, "sweep": {"workload.jobs": [60_000], "policy": ["skip+spread", "skip"]}}))
    runs["longest"] = runs.wait_max * runs.throughput / runs.jobs
    means = runs.groupby("policy")[["saturated", "longest"]].mean()
    assert means.longest["skip+spread"] > 0.9 > 0.5 > means.longest["skip"]
    assert means.saturated.to_dict() == {"skip+spread": 1, "skip": 0}


def test_a_policy_that_starves_only_the_longest_of_a_size_is_saturated(farm):
    sources = {"toy": {**TOY, "gpus": {"1": 0.9, "8": 0.1}}}
    spec = study(replications=2, cluster={"nodes": [{"count": 1, "gpus": 8}]}, sources=sources)
    sweep = {"workload.jobs": [20_000, 200_000], "workload.load": [0.45, 0.56], "policy": ["sjf+skip"]}
    runs = farm.table(farm.run({**spec, "workload": {"mix": "toy"}, "sweep": sweep}))
    waits = runs.groupby(["load", "workload.jobs"]).wait_mean.mean().unstack()
    growth = waits[200_000] / waits[20_000]
    assert growth[0.45] < 2 < 5 < growth[0.56]
    assert runs.groupby("load").saturated.mean().to_dict() == {0.45: 0, 0.56: 1}


@pytest.mark.parametrize("policy", ["skip", "easy", "sjf+skip"])
def test_the_capacity_is_that_of_the_fullest_pool(farm, policy):
    # A quarter of the GPUs must do half of the work, so they are full at a load of 0.5.
    nodes = [{"count": 1, "gpus": 8, "model": "V100"}, {"count": 3, "gpus": 8, "model": "A100"}]
    sources = {model: {**TOY, "gpus": 1, "models": [model]} for model in ("V100", "A100")}
    workload = {"jobs": 2000, "load": 0.6, "mix": {"V100": 1, "A100": 1}}
    spec = study(replications=1, cluster={"nodes": nodes}, sources=sources, workload=workload)
    runs = farm.table(farm.run({**spec, "sweep": {"policy": [policy]}}))
    assert runs.capacity[0] == pytest.approx(0.5, abs=0.03)


def test_waits_that_last_as_long_as_the_run_are_pointed_out(farm):
    # The node that is reserved for a job of 8 GPUs takes weeks to empty, which 20,000 jobs do not last.
    workload = {"jobs": 20_000, "load": 0.7, "mix": {"inference": 1}}
    spec = study(replications=3, cluster={"nodes": [{"count": 32, "gpus": 8}]}, workload=workload)
    farm.write("spec.yaml", {**spec, "sweep": {"policy": ["easy", "easy+spread"]}})
    summary = " ".join(farm("run", "spec.yaml").stdout.split())
    assert "as long as the run lasts in easy+spread." in summary


def test_a_mix_for_npus_alone_has_a_capacity_beside_idle_gpus(farm):
    nodes = [{"count": 2, "gpus": 8}, {"count": 2, "gpus": 8, "accelerator": "npu"}]
    sources = {"toy": {**TOY, "gpus": 5, "accelerator": "npu"}}
    runs = farm.table(farm.run(study(replications=1, cluster={"nodes": nodes}, sources=sources)))
    assert runs.capacity.to_numpy() == pytest.approx(5 / 8)


def test_a_capacity_does_not_depend_on_the_rest_of_the_sweep(farm):
    whole = farm.table(farm.run(study(replications=1), "--threads", 2)).query("policy == 'sjf+skip'")
    alone = study(replications=2, sweep={"workload.load": [0.9], "policy": ["sjf+skip"]})
    assert set(whole.capacity) == set(farm.table(farm.run(alone, "--threads", 1, output="alone.h5")).capacity)


def test_exact_estimates_are_not_called_invented(farm):
    farm.write("spec.yaml", study(replications=2))
    assert "Invented" in farm("run", "spec.yaml").stdout
    assert "Invented" not in farm("run", "spec.yaml", "--overwrite", "--set", "workload.estimate_error=1").stdout


def test_one_schedule_has_one_capacity_whatever_its_name(farm):
    runs = farm.table(farm.run(study(replications=2, sweep={"policy": ["fifo+strict", "priority+strict"]})))
    assert runs.fingerprint.nunique() == 2 and runs.capacity.nunique() == 1


def test_runs_in_which_no_job_waits_overrule_the_probe_also_when_split_over_shards(farm):
    # One job in 500 blocks FIFO until the whole cluster is empty, which runs of 5 jobs hardly ever see.
    spec = study(
        replications=5,
        cluster={"nodes": [{"gpus": 200}]},
        sources={"toy": {"gpus": {"1": 0.998, "200": 0.002}, "duration": "1h", "arrivals": "poisson"}},
        workload={"jobs": 5, "load": 0.9, "mix": "toy"},
        sweep={"policy": ["fifo"]},
    )
    results = farm.run(spec)
    runs, probe = farm.table(results), farm.table(results, "probes").set_index("metric").value
    assert runs.wait_max.median() == 0 and probe.capacity_high < 0.9
    assert not runs.saturated.any() and (runs.capacity_low > 0.9).all()
    shards = [farm.run(spec, "--shard", f"{index}/5", output=f"{index}.h5") for index in range(5)]
    assert sum(farm.table(shard).capacity.notna().any() for shard in shards) == 1
    farm("merge", "-o", results.with_name("merged.h5"), *shards)
    assert farm.table(results.with_name("merged.h5")).equals(runs)


def test_the_interval_covers_the_capacity_and_a_load_inside_it_is_near_capacity(farm):
    # Under FIFO, a full queue of jobs of 1 and 2 GPUs, equally common, holds 2 GPUs as 1+1, 1 (blocked) or 2. The chain
    # of these states carries 6/7 of the GPUs.
    spec = study(
        replications=2,
        cluster={"nodes": [{"gpus": 2}]},
        sources={"toy": {**TOY, "gpus": {"1": 0.5, "2": 0.5}}},
        policy="fifo",
        sweep={"workload.load": [0.7, 6 / 7, 0.95]},
    )
    tables = [farm.table(farm.run({**spec, "seed": seed}, output=f"{seed}.h5")) for seed in range(10)]
    runs = pandas.concat(tables).query("replication == 0")
    assert (runs.capacity_high - runs.capacity_low).max() < 0.05
    marks = runs.groupby("load")[["near_capacity", "saturated"]].sum().to_numpy()
    assert marks[[0, 2]].tolist() == [[0, 0], [0, 10]] and marks[1, 0] >= 8
    seed = next(seed for seed, table in enumerate(tables) if table.near_capacity.any())
    assert "Near capacity: " in farm("compare", f"{seed}.h5").stdout


def test_a_replay_is_never_saturated(farm):
    farm.write("jobs.csv", "arrival,duration,gpus\n" + "".join(f"{second},1000,8\n" for second in range(50)))
    runs = farm.table(farm.run(study(workload={"trace": "jobs.csv"}, sweep={"policy": ["fifo", "easy"]})))
    assert runs.offered_load.min() > 1
    assert runs.capacity.isna().all() and not runs.saturated.any()


PRECISE = study(
    replications={"precision": "3%", "max": 400},
    sweep={"workload.load": [0.3, 0.6, 0.95], "policy": ["fifo", "fifo+first-fit", "easy"]},
)


def test_precision_spends_runs_only_where_they_are_needed(farm):
    results = farm.run(PRECISE)
    table = compared(farm, results)
    assert set(table.query("verdict == 'saturated'").n) == {30}
    ratios = table.dropna(subset=["ratio"])
    assert len(ratios) == 4 and ratios.n.nunique() > 1
    assert (ratios.ci_high / ratios.ratio <= 1.03).all()
    # The cell that took longest was not precise one batch earlier.
    slowest = ratios.loc[ratios.n.idxmax()]
    logs = numpy.log(farm.table(results).set_index(["load", "policy", "replication"]).wait_mean.sort_index())
    earlier = (logs[slowest.load, slowest.policy] - logs[slowest.load, "fifo"])[: slowest.n - 10]
    assert stats.t.ppf(0.975, len(earlier) - 1) * earlier.sem() > numpy.log(1.03)


def test_precision_gives_the_same_runs_on_any_threads_or_shards_and_after_a_stop(farm):
    def runs(results):
        return farm.table(results)[["cell", "replication", "fingerprint"]]

    whole = runs(farm.run(PRECISE, "--threads", 1, output="whole.h5"))
    early = farm("run", "spec.yaml", "-o", "out.h5", "--set", "replications.max=35")
    assert "Short of the precision" in early.stdout
    assert made(early) + made(farm("run", "spec.yaml", "-o", "out.h5", "--threads", 3)) == len(whole)
    assert runs(farm.folder / "out.h5").equals(whole)
    farm("merge", "-o", "merged.h5", *(farm.run(PRECISE, "--shard", f"{i}/2", output=f"{i}.h5") for i in range(2)))
    assert runs(farm.folder / "merged.h5").equals(whole)


def test_a_bad_precision_is_refused(farm):
    assert "precision" in farm.refusal(study(replications={"precision": 5}))
    assert "precision" in farm.refusal(study(replications={"metric": "wait_mean"}))
    assert "wait_mean" in farm.refusal(study(replications={"precision": "5%", "metric": "wait_mena"}))


def test_a_condition_on_an_option_keeps_the_policies_that_lack_it(farm):
    sweep = {"workload.load": [0.5, 0.6], "policy": ["fifo", "fgd"], "policy.fgd.popularity": [0.5, 0.9]}
    results = farm.run(study(replications=2, sweep=sweep))
    rows = compared(farm, results, "--where", "popularity=0.9", "--where", "load=60%")
    assert list(zip(rows.load, rows.policy, strict=True)) == [(0.6, "fifo"), (0.6, "fgd")]


def test_the_waits_of_a_project_are_withheld_under_saturation(farm):
    spec = study(replications=2, sources={"toy": {**TOY, "project": "a"}}, projects={"a": 16})
    results = farm.run(spec, "--set", "workload.load=1.2")
    assert set(compared(farm, results, "--metric", "project_wait_mean_a").verdict) == {"saturated"}
