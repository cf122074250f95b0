"""A plug-in in Python serves every command, and its runs are known by its code."""

import shutil
import subprocess

import pytest

SPEC = {
    "name": "study",
    "replications": 2,
    "cluster": {"nodes": [{"count": 2, "gpus": 8}]},
    "workload": {"jobs": 200, "mode": "batch", "mix": {"inference": 1}},
    "sweep": {"policy": ["sjf", "short", "wide"]},
}
PLUGIN = """
import farm
from helper import sign

NAMES = {"a", "b", "c", "d"}

@farm.order
def short(job, view):
    "Shortest first"
    return sign() * job.estimate + (job.user in NAMES)

@farm.order
def wide(job, view):
    return -job.gpus
"""
METRIC = "\n@farm.metric\ndef latest(jobs):\n    return jobs.end.max()\n"
WITH = ["--plugin", "code/mine.py"]


@pytest.fixture(autouse=True)
def files(farm, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    farm.write("code/mine.py", PLUGIN)
    farm.write("code/helper.py", "def sign():\n    return 1\n")
    farm.write("hashlib.py", "raise SystemExit('the working directory is no source of code')")


def test_it_is_listed_sharded_explained_and_reported(farm):
    assert "Shortest first" in farm("list", "policies", *WITH).stdout
    runs = farm.table(farm.run(SPEC, *WITH))
    assert runs.fingerprint[:2].tolist() == runs.fingerprint[2:4].tolist()
    shards = [farm.run(SPEC, *WITH, "--shard", f"{part}/2", output=f"{part}.h5") for part in range(2)]
    farm("merge", *shards, "-o", "merged.h5")
    assert farm.table(farm.folder / "merged.h5").fingerprint.equals(runs.fingerprint)
    assert "short" in farm("explain", "out.h5", "--run", 2, *WITH).stdout
    if shutil.which("npm"):
        farm("report", "out.h5", "-o", "page.html", *WITH)


def test_a_change_redoes_only_the_runs_that_it_can_alter(farm):
    again = ["run", farm.write("spec.yaml", SPEC), *WITH]
    farm(*again)
    farm.write("code/mine.py", "# A comment.\n" + PLUGIN)
    assert "(0 new)" in farm(*again).stderr
    for file, text in {"mine": PLUGIN.replace("-job", "job"), "helper": "def sign():\n    return -1\n"}.items():
        farm.write(f"code/{file}.py", text)
        assert "the plug-in changed" in farm(*again, status=2).stderr
        assert "(2 new)" in farm(*again, "--overwrite").stderr


def test_a_metric_is_part_of_every_run_and_of_no_replay(farm):
    farm.write("code/mine.py", PLUGIN + METRIC)
    runs = farm.table(farm.run(SPEC, *WITH))
    assert runs.latest.tolist() == pytest.approx(runs.makespan.tolist())
    farm.write("code/mine.py", PLUGIN + METRIC.replace("max", "min"))
    farm("explain", "out.h5", "--run", 0, *WITH)
    assert "the plug-in changed" in farm("run", "spec.yaml", "-o", "out.h5", *WITH, status=2).stderr


def test_a_submitted_task_runs_a_copy_with_the_modules_beside_the_original(farm, monkeypatch):
    for name, script in {"sbatch": "echo 7", "squeue": "true", "scontrol": "echo MaxArraySize = 1001"}.items():
        farm.write(f"bin/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(farm.folder / "bin"), prepend=":")
    farm("submit", farm.write("spec.yaml", SPEC), *WITH, "--shards", 1)
    farm.write("code/mine.py", "edited meanwhile")
    monkeypatch.setenv("SLURM_ARRAY_TASK_ID", "0")
    subprocess.run(["bash", next(farm.folder.rglob("task*.sh"))], cwd=farm.folder, check=True)
    assert farm.table(next(farm.folder.rglob("*shard-0-of-1.h5"))).status.tolist() == ["ok"] * 6


def test_a_bad_plugin_is_refused_with_its_cause(farm):
    cases = {
        "import farm\n1 / 0": 'File "bad.py", line 2',
        "def f(:": "SyntaxError",
        "import farm\nfarm.order(len, name='sjf')": "already a policy part",
        "import farm\nfarm.order(len, name='wide')": "already in code/mine.py",
        "import farm\nfarm.metric(len, name='wait_mean')": "already a metric",
        "import farm\nfarm.order(len, sizes=[1])": "must be a number",
    }
    for text, cause in cases.items():
        farm.write("bad.py", text)
        assert cause in farm("list", *WITH, "--plugin", "bad.py", status=2).stderr
    assert "FARM_PYTHON" in farm("list", *WITH, env={"FARM_PYTHON": "absent"}, status=2).stderr


def test_global_generators_depend_on_the_run_alone(farm):
    plugin = """
import random
import farm

@farm.order
def plain(job, view):
    return random.random()

@farm.order
def late(job, view):
    import numpy
    return numpy.random.random()

@farm.metric
def luck(jobs):
    return random.random()
"""
    farm.write("code/mine.py", plugin)
    # Every replication has the same jobs, so only the generators tell them apart.
    farm.write("jobs.csv", "arrival,duration,estimate,gpus\n" + "".join(f"0,{run},99,8\n" for run in range(1, 30)))
    workload = {"trace": "jobs.csv", "jitter": "0s"}
    spec = {**SPEC, "replications": 3, "workload": workload, "sweep": {"policy": ["plain", "late", "fifo"]}}
    one, three = (farm.table(farm.run(spec, *WITH, "--threads", n, output=f"{n}.h5")) for n in (1, 3))
    assert one[["fingerprint", "luck"]].equals(three[["fingerprint", "luck"]])
    assert one.fingerprint[:6].nunique() == 6
