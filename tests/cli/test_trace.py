"""`farm trace`, and the spec keys that read and shape traces. Every fixture is made up."""

import bz2
import csv
import gzip
import io
import json
import lzma
import tarfile
import zipfile
from pathlib import Path

import numpy
import pandas
import pytest

CONFIGS = Path(__file__).resolve().parents[2] / "configs"
SMALL = "id,arrival,duration,gpus\na,0,3600,2\nb,1800,7200,0.5\nc,3600,60,16\nd,3600,0,1\ne,3600,5,0\n"


def profile(farm, *arguments):
    return json.loads(farm("trace", *arguments, "--format", "json").stdout)


def random_jobs(count):
    random = numpy.random.default_rng(1)
    return pandas.DataFrame(
        {
            "arrival": random.exponential(200, count).cumsum().round(3),
            "duration": random.lognormal(7, 1.2, count).round(3),
            "gpus": random.choice([0.25, 1, 2, 8], count, p=[0.2, 0.5, 0.2, 0.1]),
        }
    )


def test_describes_a_trace_worked_by_hand(farm):
    found = profile(farm, farm.write("jobs.csv", SMALL), "--cluster", "1x8")
    assert (found["rows"], found["gpu_jobs"], found["cpu_jobs"], sum(found["skipped"].values())) == (5, 3, 1, 1)
    assert found["gpu_hours"] == pytest.approx(2 + 1 + 16 / 60)
    assert (found["offered_load"], found["jobs_rejected"]) == (pytest.approx(2.25 / 8), 1)
    assert {size: part["jobs"] for size, part in found["sizes"].items()} == {"under 1": 1, "2": 1, "9 to 16": 1}
    assert "0.281 on 8 GPUs" in farm("trace", "jobs.csv", "--cluster", "1x8").stdout


def test_npu_jobs_are_counted_apart_from_gpu_jobs(farm):
    farm.write(
        "jobs.csv", "arrival,duration,gpus,accelerator\n0,3600,2,gpu\n0,3600,4,npu\n3600,1800,2,gpu\n7200,9,4,npu\n"
    )
    nodes = [{"count": 1, "gpus": 8}, {"count": 1, "gpus": 4, "accelerator": "npu"}]
    spec = farm.write("spec.yaml", {"cluster": {"nodes": nodes}, "workload": {"trace": "jobs.csv"}, "policy": "easy"})
    found = profile(farm, spec)
    assert (found["gpu_jobs"], found["npu_jobs"], found["skipped"]) == (2, 2, {})
    assert (found["gpu_hours"], found["offered_load"]) == pytest.approx((3, 2 / 8))
    alone = profile(farm, spec, "--set", "workload.where.accelerator=npu")
    assert (alone["gpu_jobs"], alone["offered_load"]) == (2, pytest.approx(0.5))


def test_statistics_agree_with_numpy(farm):
    jobs = random_jobs(20_000)
    found = profile(farm, farm.write("jobs.csv", jobs.sample(frac=1, random_state=1).to_csv(index=False)))
    ranked = numpy.sort(jobs.duration)
    for percent in (10, 50, 90, 99):
        assert found["run_time"][f"p{percent}"] == ranked[200 * percent - 1]
    gaps = numpy.diff(jobs.arrival)
    hourly = numpy.bincount((jobs.arrival // 3600).astype(int))
    by_hour = pandas.Series(hourly).groupby(numpy.arange(len(hourly)) % 24).mean()
    assert found["gap_variation"] == pytest.approx(gaps.std() / gaps.mean())
    assert found["hourly_dispersion"] == pytest.approx(hourly.var() / hourly.mean())
    assert found["daily_cycle"] == pytest.approx(list(by_hour / by_hour.mean()))


def test_reads_compressed_files_and_archive_members_in_place(farm):
    expected = profile(farm, farm.write("jobs.csv", SMALL))
    for module in (gzip, bz2, lzma):
        assert profile(farm, farm.write("packed", module.compress(SMALL.encode()))) == expected
    with tarfile.open(farm.folder / "one.tar.gz", "w:gz") as archive:
        archive.add(farm.folder / "jobs.csv", "./logs/jobs.csv")
    with zipfile.ZipFile(farm.folder / "two.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("README", "words")
        archive.writestr("logs/jobs.csv", SMALL)
    for name in ("one.tar.gz", "one.tar.gz/logs/jobs.csv", "two.zip/logs/jobs.csv"):
        assert profile(farm, name) == expected
    assert "logs/jobs.csv" in farm("trace", "two.zip", status=2).stderr
    assert 'did you mean "logs/jobs.csv"' in farm("trace", "two.zip/log/jobs.csv", status=2).stderr


def test_refuses_a_download_that_was_cut_short(farm):
    packed = gzip.compress(random_jobs(20_000).to_csv(index=False).encode())
    assert "cut short" in farm("trace", farm.write("jobs.csv.gz", packed[:-5000]), status=2).stderr


def test_conversion_keeps_every_field_and_text_stays_text(farm):
    farm.write(
        "jobs.csv",
        "id,arrival,duration,gpus,gpu_memory,cpus,memory,workers,models,limit,priority,type,user,wait\n"
        '=1+1,0.000001,1.5h,0.125,2GiB,0.5,1GiB,1,T4|A10,2h,-3,inference,"@a, ""b""",0\n'
        "-x,7,20,8,,,,,,,,,,\n",
    )
    farm("trace", "jobs.csv", "--convert", "once.csv")
    once = (farm.folder / "once.csv").read_text()
    first = next(csv.DictReader(io.StringIO(once)))
    assert list(first.values()) == [
        *["'=1+1", "0.000001", "5400", "0.125", "2048MiB", "0.5", "1024MiB", "1", "A10|T4", "7200", "-3"],
        *["inference", '\'@a, "b"', "0"],
    ]
    assert farm("trace", "once.csv", "--convert", "-").stdout == once


def test_conversion_replaces_no_file_unasked(farm):
    farm.write("jobs.csv", SMALL)
    farm.write("notes.csv", "precious")
    farm("trace", "jobs.csv", "--convert", "notes.csv", status=2)
    farm("trace", "jobs.csv", "--convert", "./jobs.csv", "--overwrite", status=2)
    assert (farm.folder / "notes.csv").read_text() == "precious"
    farm("trace", "jobs.csv", "--convert", "notes.csv", "--overwrite")
    assert (farm.folder / "notes.csv").read_text() == SMALL


@pytest.mark.parametrize(
    "name", ["slurm/sacct-xdmod.txt.gz", "swf/KTH-SP2.swf.gz", "mit_supercloud/slurm-log-queueing-clean.csv"]
)
def test_a_converted_log_has_the_same_profile(farm, real_trace, name):
    before = profile(farm, real_trace(name), "--convert", "own.csv")
    after = profile(farm, "own.csv")
    for key in ("gpu_jobs", "cpu_jobs", "gpu_hours", "run_time", "recorded_wait", "jobs_over_limit", "sizes"):
        assert after[key] == before[key]


def test_a_fitted_source_runs_in_a_spec_and_names_nobody(farm):
    jobs = random_jobs(20_000).assign(user="somebody", memory="3GiB")
    jobs = jobs.assign(estimate=2 * jobs.duration)
    real = profile(farm, farm.write("jobs.csv", jobs.to_csv(index=False)))
    fitted = farm("trace", "jobs.csv", "--fit").stdout
    assert "somebody" not in fitted
    assert "Every statistic above is matched" in fitted
    spec = fitted + "cluster: {nodes: [{count: 4, gpus: 8}]}\nworkload: {jobs: 50000, rate: 18, mix: {fitted: 1}}\n"
    drawn = profile(farm, farm.write("spec.yaml", spec))
    assert drawn["mean_demand"] == pytest.approx(real["mean_demand"], rel=0.1)
    assert drawn["run_time"]["p50"] == pytest.approx(real["run_time"]["p50"], rel=0.05)


def test_a_poor_fit_says_so(farm):
    jobs = random_jobs(5000)
    jobs.loc[:10, "arrival"] = 0
    jobs.loc[11:, "arrival"] += 1e7
    assert "Off by over 25%: gap variation" in farm("trace", farm.write("jobs.csv", jobs.to_csv()), "--fit").stdout


def test_a_spec_reads_shapes_and_sweeps_any_table(farm):
    rows = [f"{day:02}/03/2025 09:00;{day},5;{2 + day % 2};{'done' if day != 4 else 'lost'}" for day in range(1, 11)]
    farm.write("jobs.csv", "When;Hours;Cards;State\n" + "\n".join(rows))
    workload = {
        "trace": "jobs.csv",
        "columns": {"arrival": "When", "duration": "Hours", "gpus": "Cards"},
        "units": {"duration": "h"},
        "date_format": "%d/%m/%Y",
        "decimal_mark": "comma",
        "where": {"State": "done", "gpus": "< 3"},
        "from": "2d",
        "until": "2025-03-10",
    }
    spec = {"cluster": {"nodes": [{"count": 1, "gpus": 8}]}, "workload": workload, "sweep": {"workload.scale": [1, 2]}}
    runs = farm.table(farm.run(spec))
    assert list(runs.jobs) == [2, 4]
    assert runs.jct_mean[0] == 7.5 * 3600
    assert profile(farm, "spec.yaml")["gpu_hours"] == 2 * (6.5 + 8.5)
    assert "spec.yaml:" in farm.refusal({**spec, "workload": {**workload, "from": "soon"}})


def test_set_gives_those_keys_for_plain_files(farm):
    farm.write("jobs.csv", SMALL.replace("gpus", "cards"))
    assert "columns:" in farm("trace", "jobs.csv", status=2).stderr
    found = profile(farm, "jobs.csv", "--set", "columns.gpus=cards", "--set", "where.id=[a, c]", "--set", "until=1h")
    assert found["gpu_hours"] == 2
    assert 'did you mean "columns' in farm("trace", "jobs.csv", "--set", "colums.gpus=cards", status=2).stderr


def site(farm, second_start):
    """Two jobs that each fill the one node of their partition for 600 s, so the second waits 590 s."""
    farm.write("nodes.txt", "NODELIST|PARTITION|GRES|CPUS|MEMORY\na|gpu|gpu:t4:2|8|9000\nb|other|gpu:t4:2|8|9000\n")
    tres = "cpu=8,gres/gpu=2,mem=8000M,node=1"
    farm.write(
        "jobs.txt",
        "JobID|Partition|Submit|Eligible|Start|Elapsed|Timelimit|AllocTRES\n"
        f"1|gpu|2025-03-01T00:00:00|2025-03-01T00:00:00|2025-03-01T00:00:00|10:00|01:00:00|{tres}\n"
        f"2|gpu|2025-03-01T00:00:05|2025-03-01T00:00:10|2025-03-01T{second_start}|10:00|01:00:00|{tres}\n",
    )
    return farm.write("site.yaml", {"cluster": {"file": "nodes.txt"}, "workload": {"trace": "jobs.txt"}})


def test_a_site_replays_on_its_partitions_with_its_recorded_waits(farm):
    runs = farm.table(farm.run(site(farm, "00:10:10")))
    assert (runs.wait_mean[0], runs.recorded_wait_mean[0]) == (295, 300)
    stretched = farm.table(farm.run(site(farm, "00:10:10"), "--set", "workload.rate=1", output="other.h5"))
    assert "recorded_wait_mean" not in stretched


def test_pending_jobs_count_in_the_recorded_wait_of_their_window(farm):
    farm.write(
        "jobs.txt",
        "JobID|State|Submit|Start|End|ReqTRES\n"
        "1|COMPLETED|2025-03-01T00:00|2025-03-01T00:00|2025-03-01T01:00|gres/gpu=1\n"
        "2|COMPLETED|2025-03-02T20:00|2025-03-02T20:00|2025-03-02T23:00|gres/gpu=1\n"
        "3|PENDING|2025-03-02T21:00|Unknown|Unknown|gres/gpu=1\n"
        "4|PENDING|2025-03-02T05:00|Unknown|Unknown|cpu=1\n"
        "5|PENDING|2025-03-02T05:00|Unknown|Unknown|gres/gpu=64\n",
    )
    before = profile(farm, "jobs.txt", "--convert", "own.csv")
    assert profile(farm, "own.csv")["recorded_wait"] == before["recorded_wait"]
    for trace in ("jobs.txt", "own.csv"):
        spec = {"cluster": {"nodes": [{"gpus": 1}]}, "workload": {"trace": trace, "windows": "1d"}}
        assert list(farm.table(farm.run(spec, output=f"{trace}.h5")).recorded_wait_mean) == [0, 3600]


def test_a_site_that_does_not_track_gpus_is_told_so(farm):
    farm.write("jobs.txt", "JobID|Submit|Start|Elapsed|AllocTRES\n1|2025-03-01T00:00|2025-03-01T00:00|10:00|cpu=8\n")
    assert "AccountingStorageTRES" in farm("trace", "jobs.txt").stdout
    assert "AccountingStorageTRES" in farm.refusal(
        {"cluster": {"nodes": [{"gpus": 1}]}, "workload": {"trace": "jobs.txt"}}
    )


def test_the_cause_of_a_rejection_is_given(farm):
    spec = site(farm, "00:10:10")
    farm.write("nodes.txt", "NODELIST|PARTITION|GRES|CPUS|MEMORY\na|gpu|gpu:t4:2|8|4000\n")
    (cause,) = profile(farm, spec)["rejections"]
    assert (cause["ask_for"], cause["jobs"], cause["first"]) == ("too much memory", 2, "1")
    assert "too much memory could never run" in farm("trace", spec).stdout


def test_the_supercloud_study_takes_the_sample_only_without_the_log(farm):
    log = "id_job,time_submit,time_start,time_end,tres_alloc\n1,5,6,3606,1002={}\n"
    for name, gpus in (("slurm-log-queueing-clean.csv", 1), ("slurm-log.csv", 2)):
        farm.write(f"store/mit_supercloud/{name}", log.format(gpus))
        shown = farm("trace", "mit_supercloud/slurm-log.csv", env={"FARM_TRACES": "store"}).stdout
        assert ("thinned sample" in shown) == (gpus == 1)


def test_nodes_that_name_no_model_take_any_job(farm):
    farm.write("jobs.csv", "arrival,duration,gpus,models\n0,5,1,T4\n1,5,1,A10\n")
    spec = {"workload": {"trace": "jobs.csv"}, "cluster": {"nodes": [{"name": "all", "gpus": 1}]}}
    runs = farm.table(farm.run({**spec, "variants": {"any": {}, "named": {"cluster.nodes.all.model": "T4"}}}))
    assert list(runs.jobs_rejected) == [0, 1]


@pytest.mark.parametrize(
    ("name", "trace"),
    [
        ("itp", "microsoft_itp_2021/cluster04.csv"),
        ("alibaba-2023", "alibaba_2023/openb_pod_list_default.csv"),
        ("supercloud", "mit_supercloud/slurm-log-queueing-clean.csv"),
    ],
)
def test_ready_studies_have_contention(farm, real_trace, name, trace):
    runs = farm.table(farm.run(CONFIGS / f"{name}.yaml", "--set", f"workload.trace={real_trace(trace)}"))
    assert runs.groupby("cell").wait_mean.mean().min() > 60
    assert runs.jobs_rejected.sum() < 0.01 * runs.jobs.sum()


def test_the_pai_study_runs_on_tables_packed_as_published(farm):
    arrival = 400.0 * numpy.arange(6048)  # Four weeks.
    jobs = pandas.DataFrame({"arrival": arrival, "start": arrival + 5, "end": arrival + 1e5})
    tables = {
        "job": [f"j{job.Index},i,u,Terminated,{job.arrival},{job.end}" for job in jobs.itertuples()],
        "task": [f"j{job.Index},w,2.0,Terminated,{job.start},{job.end},100.0,1.0,50.0,T4" for job in jobs.itertuples()],
    }
    farm.write("store/alibaba_pai_2020/pai_machine_spec.csv", "".join(f"{n:024x},T4,96,512,2\n" for n in range(50)))
    for name, rows in tables.items():
        with tarfile.open(farm.folder / f"store/alibaba_pai_2020/pai_{name}_table.tar.gz", "w:gz") as archive:
            archive.add(farm.write("table.csv", "\n".join(rows)), f"pai_{name}_table.csv")
    farm("run", CONFIGS / "alibaba-pai.yaml", "-o", "out.h5", env={"FARM_TRACES": "store"})
    runs = farm.table(farm.folder / "out.h5")
    assert runs.groupby("cell").jobs.sum().eq(3024).all()
    assert list(runs.offered_load) == pytest.approx(list(runs.load))


@pytest.mark.parametrize(("second_start", "is_far"), [("00:19:00", False), ("00:21:00", True), ("00:04:00", True)])
def test_the_summary_says_when_recorded_waits_differ_twofold(farm, second_start, is_far):
    summary = " ".join(farm("run", site(farm, second_start)).stdout.split())
    assert "recorded_wait_mean" in summary and "recorded mean wait is" in summary
    assert ("more than twofold" in summary) == is_far


def test_recorded_waits_are_set_beside_the_baseline_and_not_a_variant_that_comes_nearer(farm):
    summary = farm("run", site(farm, "00:12:10"), "--set", "policy.interval=[0s, 6min]").stdout
    assert "recorded mean wait is 6.00 min; the simulated one is 4.92 min" in " ".join(summary.split())


def test_a_spec_may_have_any_line_ends(farm):
    farm.write("jobs.csv", SMALL)
    for end in ("\r\n", "\r"):
        farm.write("spec.yaml", end.join(["# mine", "cluster: {nodes: [{gpus: 8}]}", "workload: {trace: jobs.csv}"]))
        assert profile(farm, "spec.yaml")["gpu_jobs"] == 3
