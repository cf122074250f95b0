"""`farm submit` and `farm status`, with stand-ins for Slurm's commands. The jobs' scripts are run for real."""

import json
import os
import re
import subprocess
import sys

import pytest
from sweeps import assert_same_results, small_sweep

SBATCH = """#!{python} -S
import json, sys
with open({calls!r}, "a+") as calls:
    print(json.dumps(sys.argv[1:]), file=calls)
print(41)
"""


class Queue:
    def __init__(self, farm):
        self.farm = farm
        self.calls = farm.write("bin/calls", "")
        self.env = {"PATH": f"{self.calls.parent}:{os.environ['PATH']}"}
        farm.write("bin/sbatch", SBATCH.format(python=sys.executable, calls=str(self.calls))).chmod(0o755)
        self.stand_in("scontrol", "echo 'MaxArraySize            = 1001'")
        self.stand_in("squeue", "true")

    def stand_in(self, name, line):
        self.farm.write(f"bin/{name}", f"#!/bin/sh\n{line}\n").chmod(0o755)

    def submit(self, *options, spec="spec.yaml", output="out.h5", status=0):
        self.calls.write_text("")
        return self.farm("submit", spec, "-o", output, *options, env=self.env, status=status)

    def jobs(self):
        return [json.loads(line) for line in self.calls.read_text().splitlines()]

    def tasks(self):
        ranges = [word[len("--array=") :] for word in self.jobs()[0] if word.startswith("--array=")]
        ends = [part.split("-") for part in ranges[0].split(",")] if ranges else []
        return [task for end in ends for task in range(int(end[0]), int(end[-1]) + 1)]

    def work(self, skip=()):
        """Runs the queued jobs in another folder, and gives their messages."""
        runs = [(self.jobs()[0][-1], task) for task in self.tasks() if task not in skip] + [(self.jobs()[-1][-1], "")]
        return "".join(
            subprocess.run(
                ["bash", script],
                cwd=self.calls.parent,
                env={**os.environ, **self.env, "SLURM_ARRAY_TASK_ID": str(task)},
                capture_output=True,
                text=True,
                check=False,
            ).stderr
            for script, task in runs
        )


@pytest.fixture
def queue(farm):
    farm.write("spec.yaml", small_sweep())
    return Queue(farm)


def new_runs(log):
    return sum(map(int, re.findall(r"\((\d+) new", log)))


def test_options_reach_sbatch(queue):
    queue.submit("-p", "gpu", "-A", "lab", "-t", "1:00", "--cpus", 4, "--at-once", 2, "--sbatch=--qos high")
    array, merge = queue.jobs()
    shared = {"--partition=gpu", "--account=lab", "--time=1:00", "--qos", "high"}
    assert {*array} >= shared | {"--cpus-per-task=4", "--array=0-2%2"}
    assert {*merge} >= shared | {"--dependency=afterany:41"}


@pytest.mark.parametrize("limit", ["MaxArraySize = 4", "MaxArraySize = 99\nSchedulerParameters = max_array_tasks=4"])
def test_the_array_keeps_to_the_sites_limit(queue, limit):
    queue.stand_in("scontrol", f"echo '{limit}'")
    queue.submit("--shards", 10)
    assert queue.tasks() == [0, 1, 2, 3]


def memory_asked(queue, *options):
    queue.submit(*options)
    return [[word for word in job if word.startswith("--mem")] for job in queue.jobs()]


def test_memory_follows_the_size_of_runs_and_the_threads(queue):
    def mebibytes(*options):
        return [int(word.removeprefix("--mem=").removesuffix("M")) for (word,) in memory_asked(queue, *options)]

    assert all(256 <= size <= 2048 for size in mebibytes())
    task, merge = mebibytes("--set=workload.jobs=5000000", "--cpus", 4)
    run = 5_000_000 * 170 / 2**20
    assert task * 0.8 > 4 * run
    assert run < merge < task / 2


def test_the_users_choice_of_memory_stands_alone(queue):
    assert memory_asked(queue, "--mem", "3G") == [["--mem=3G"]] * 2
    assert memory_asked(queue, "--sbatch=--mem-per-cpu=1G") == [["--mem-per-cpu=1G"]] * 2
    assert memory_asked(queue, "--mem", "site") == [[], []]
    queue.env["SBATCH_MEM_PER_CPU"] = "1G"
    assert memory_asked(queue) == [[], []]


@pytest.mark.parametrize(("sizes", "options"), [("1 1", 0), ("1 64000 1", 1)])
def test_no_memory_is_asked_of_a_site_that_declares_none(queue, sizes, options):
    queue.stand_in("scontrol", f"printf '   RealMemory=%s AllocMem=0\\n' {sizes}")
    assert [len(words) for words in memory_asked(queue)] == [options] * 2


@pytest.mark.parametrize("variable", ["SQUEUE_PARTITION", "SQUEUE_STATES", "SLURM_CLUSTERS"])
def test_defaults_in_the_environment_hide_no_job(farm, queue, variable):
    queue.submit()
    queue.stand_in("squeue", f'[ -n "${variable}" ] || echo 41 RUNNING')
    queue.env[variable] = "other"
    assert "array job 41: 1 running" in farm("status", "out.h5", env=queue.env).stdout
    assert "still in the queue" in queue.submit(status=2).stderr


def test_sbatch_gets_the_users_account_but_no_array_or_wait(farm, queue):
    queue.stand_in("sbatch", "env | grep ^SBATCH_ > seen; echo 41")
    queue.env |= {"SBATCH_ACCOUNT": "lab", "SBATCH_ARRAY_INX": "1-9", "SBATCH_WAIT": "1"}
    queue.submit()
    assert (farm.folder / "seen").read_text() == "SBATCH_ACCOUNT=lab\n"


def test_a_dry_run_and_bad_input_queue_and_write_nothing(farm, queue):
    script = queue.submit("--dry-run", "-p", "gpu").stdout
    assert script.startswith("#!/bin/bash\n# sbatch ")
    assert "--partition=gpu" in script
    for fault in ["--set=workload.jbos=5", "--sbatch=qos=high", "--sbatch=--array=1-5"]:
        queue.submit(fault, status=2)
        assert not queue.jobs()
    assert not list(farm.folder.glob("out*"))


def test_paths_and_settings_stay_text(farm, queue):
    odd = "a b'$(touch x)`touch x`\"*\n#SBATCH"
    spec = farm.write(f"{odd}/spec.yaml", small_sweep())
    setting = '--set=cluster.nodes.0.model="$(touch x);"'
    queue.submit("--shards", 2, setting, f"--sbatch=--comment={odd}\ntouch x", spec=spec, output=f"{odd}/{odd}.h5")
    queue.work()
    assert not list(farm.folder.rglob("x"))
    assert_same_results(spec.parent / f"{odd}.h5", farm.run(spec, setting))


def test_an_edited_spec_cannot_reach_jobs_and_an_edited_trace_stops_them(farm, queue):
    spec = {"cluster": {"nodes": [{"count": 1, "gpus": 8}]}, "workload": {"trace": "jobs.csv"}, "policy": "fifo"}
    farm.write("study/jobs.csv", "arrival,duration,gpus\n0,10,8\n1,10,8\n")
    path = farm.write("study/spec.yaml", spec)
    queue.submit(spec=path)
    farm.write("study/spec.yaml", "broken")
    queue.work()
    assert list(farm.table(farm.folder / "out.h5").wait_mean) == [4.5]
    queue.submit(spec=farm.write("study/spec.yaml", spec), output="second.h5")
    farm.write("study/jobs.csv", "arrival,duration,gpus\n0,99,8\n")
    assert "has changed since" in queue.work()
    assert not (farm.folder / "second.h5").exists()


def test_submitting_again_runs_only_what_is_missing(farm, queue):
    queue.submit("--shards", 4)
    assert "missing: shards 1,3 of 4" in queue.work(skip=[1, 3])
    assert "6 of 12 (50%) done\nshards: 2 written" in farm("status", "spec.yaml", "-o", "out.h5", env=queue.env).stdout
    queue.submit()
    assert queue.tasks() == [1, 3]
    assert new_runs(queue.work()) == 6
    assert "nothing to submit" in queue.submit().stdout
    assert not queue.jobs()

    grown = "--set=workload.load=[0.3, 0.5, 0.7]"
    queue.submit(grown)
    first = new_runs(queue.work(skip=[0, 1]))
    queue.submit(grown, "--shards", 3)
    assert first + new_runs(queue.work()) == 6
    assert_same_results(farm.folder / "out.h5", farm.run(small_sweep(), grown, output="local.h5"))
    assert not list(farm.folder.glob("out.h5.slurm/*.h5*"))


def test_stored_runs_are_dropped_only_on_request(farm, queue):
    farm.run(small_sweep(4))
    assert "replications: 4 there, 3 now" in queue.submit("--set=replications=3", status=2).stderr
    queue.submit("--set=replications=3", "--overwrite", "--shards", 2)
    assert new_runs(queue.work()) == 0
    assert len(farm.table(farm.folder / "out.h5")) == 12


def test_a_refusal_by_slurm_is_passed_on(queue):
    queue.stand_in("sbatch", "echo 'invalid partition' >&2; exit 1")
    assert "invalid partition\nfarm: error: sbatch failed" in queue.submit(status=1).stderr


def test_status_counts_shards_that_were_run_by_hand(farm):
    farm.write("spec.yaml", small_sweep())
    assert "nothing has been run" in farm("status", "results/small.h5", status=2).stderr
    farm("run", "spec.yaml", "--shard", "0/3")
    expected = "results/small.h5: not written\nruns: 4 of 12 (33%) done\nshards: 1 written\n"
    assert farm("status", "spec.yaml").stdout == expected
